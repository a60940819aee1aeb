# build/rtl/isa_pkg.sv, and with Verilator build/mlasim_tile.so. The target `mlasim` brings both.

set(rtl ${PROJECT_SOURCE_DIR}/testbench/rtl)
set(package ${PROJECT_BINARY_DIR}/rtl/isa_pkg.sv)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/rtl)

add_executable(write_isa_package write_isa_package.cpp)
target_link_libraries(write_isa_package PRIVATE mlasim::core)
target_compile_options(write_isa_package PRIVATE -O0)
# An unchanged package keeps its time, and so is not Verilated again.
add_custom_command(OUTPUT ${package}
  COMMAND write_isa_package > isa_pkg.sv
  COMMAND ${CMAKE_COMMAND} -E copy_if_different isa_pkg.sv ${package}
  DEPENDS write_isa_package)
set(products ${package})

find_program(VERILATOR verilator)
if(VERILATOR)
  set(plugin ${PROJECT_BINARY_DIR}/mlasim_tile.so)
  list(JOIN CMAKE_CXX_COMPILER_LAUNCHER " " launcher)
  file(GLOB sources CONFIGURE_DEPENDS ${rtl}/*)
  add_custom_command(OUTPUT ${plugin}
    COMMAND ${CMAKE_COMMAND} -E env "OBJCACHE=${launcher}"
            ${CMAKE_CURRENT_SOURCE_DIR}/build-plugin ${plugin} ${package} -F ${rtl}/tile.f
    DEPENDS ${package} ${sources} build-plugin plugin.cpp
            ${PROJECT_SOURCE_DIR}/sim/cosim/plugin_interface.hpp
    COMMENT "Verilating the tile" VERBATIM)
  list(APPEND products ${plugin})
else()
  message(STATUS "Verilator is not installed, so `mlasim cosim` will have no tile")
endif()

add_custom_target(rtl_tile DEPENDS ${products})
add_dependencies(mlasim rtl_tile)
