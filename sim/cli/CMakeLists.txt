mlasim_library(cli
  USES mlasim::report
  PRIVATE mlasim::cosim mlasim::export mlasim::generate mlasim::quantize Boost::program_options)

add_executable(mlasim main.cpp)
target_link_libraries(mlasim PRIVATE mlasim::cli)
target_compile_definitions(mlasim PRIVATE MLASIM_VERSION="${PROJECT_VERSION}")
set_target_properties(mlasim PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# The completion scripts are compiled in, as the initializers of an array of {shell, text}.
set(scripts "")
foreach(shell bash zsh fish)
  file(READ completion/mlasim.${shell} text)
  string(APPEND scripts "Script{\"${shell}\", R\"script(${text})script\"},\n")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS completion/mlasim.${shell})
endforeach()
file(CONFIGURE OUTPUT completion_scripts.inc CONTENT "@scripts@" @ONLY)
set_source_files_properties(completion.cpp
  PROPERTIES INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})

add_custom_command(TARGET mlasim POST_BUILD
  COMMAND mlasim --manual > ${PROJECT_BINARY_DIR}/mlasim.1
  BYPRODUCTS ${PROJECT_BINARY_DIR}/mlasim.1)
