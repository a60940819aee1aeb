find_path(STB_INCLUDE_DIR stb/stb_image.h REQUIRED)
find_library(STB_LIBRARY libstb.a REQUIRED)

mlasim_library(run
  USES mlasim::golden mlasim::import mlasim::lower mlasim::soc
  PRIVATE Threads::Threads ${STB_LIBRARY} ${CMAKE_DL_LIBS})
target_include_directories(mlasim_run SYSTEM PRIVATE ${STB_INCLUDE_DIR})

file(READ energy.toml energy_table)
file(CONFIGURE OUTPUT energy_table.inc CONTENT "R\"toml(@energy_table@)toml\"\n" @ONLY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS energy.toml)

# A custom operator's source is compiled against this copy of its header.
file(READ mlasim_custom.h custom_header)
file(CONFIGURE OUTPUT custom_header.inc CONTENT "R\"c(@custom_header@)c\"\n" @ONLY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS mlasim_custom.h)

set_source_files_properties(energy.cpp custom_library.cpp
  PROPERTIES INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})
