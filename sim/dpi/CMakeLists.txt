# libmlasim.so: the C interface, and the SystemC module for virtual platforms.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(libmlasim SHARED ${sources})
target_link_libraries(libmlasim
  PRIVATE mlasim::export Threads::Threads "$<LINK_LIBRARY:WHOLE_ARCHIVE,mlasim_platform>")
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_options(libmlasim PRIVATE "LINKER:--version-script=${exports}")
set_target_properties(libmlasim PROPERTIES
  OUTPUT_NAME mlasim
  EXPORT_NAME dpi
  SOVERSION 1
  LINK_DEPENDS ${exports}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# build/include is laid out as an installation's is.
set(headers mlasim.h mlasim_pkg.sv ${PROJECT_SOURCE_DIR}/models/platform/virtual_soc.hpp
  ${PROJECT_SOURCE_DIR}/sim/run/mlasim_custom.h)
foreach(header ${headers})
  cmake_path(GET header FILENAME name)
  configure_file(${header} ${PROJECT_BINARY_DIR}/include/mlasim/${name} COPYONLY)
endforeach()
