mlasim_library(explore USES mlasim::report)

file(READ area.toml area_table)
file(CONFIGURE OUTPUT area_table.inc CONTENT "R\"toml(@area_table@)toml\"\n" @ONLY)

# The scripts of --scheduler are compiled in, so that they always match the program.
set(client ${PROJECT_SOURCE_DIR}/sim/python/mlasim/_cluster_client.py)
set(worker ${PROJECT_SOURCE_DIR}/sim/python/mlasim/_cluster_worker.py)
file(READ ${client} client_script)
file(READ ${worker} worker_script)
file(CONFIGURE OUTPUT cluster_scripts.inc @ONLY CONTENT [[
constexpr std::string_view kClientScript = R"py(@client_script@)py";
constexpr std::string_view kWorkerScript = R"py(@worker_script@)py";
]])

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS area.toml ${client} ${worker})
set_source_files_properties(area.cpp cluster.cpp
  PROPERTIES INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})
