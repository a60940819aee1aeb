find_package(Catch2 2.13 REQUIRED)
include(Catch)

add_subdirectory(fuzz/targets)

# A precompiled header suits only what is compiled as it was, and a program would get -fPIE.
set(CMAKE_POSITION_INDEPENDENT_CODE OFF)

add_library(mlasim_test_main STATIC main.cpp)
target_link_libraries(mlasim_test_main PUBLIC Catch2::Catch2)
target_compile_options(mlasim_test_main PRIVATE -O0)

add_library(mlasim_test_headers OBJECT ${PROJECT_BINARY_DIR}/empty.cpp)
target_link_libraries(mlasim_test_headers PRIVATE Catch2::Catch2 fmt::fmt)
target_compile_options(mlasim_test_headers PRIVATE -O0)
target_precompile_headers(mlasim_test_headers PRIVATE ${MLASIM_COMMON_HEADERS} <catch2/catch.hpp>)

# Builds the tests in testbench/<folder> as test_<last part of folder>, linked to the other
# arguments. Tests are compiled without optimization, which halves their build time.
function(mlasim_tests folder)
  get_filename_component(name ${folder} NAME)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(test_${name} ${sources} $<TARGET_OBJECTS:mlasim_test_main>)
  target_link_libraries(test_${name} PRIVATE Catch2::Catch2 ${ARGN})
  target_compile_options(test_${name} PRIVATE -O0)
  target_precompile_headers(test_${name} REUSE_FROM mlasim_test_headers)
  target_compile_definitions(test_${name} PRIVATE MLASIM_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  catch_discover_tests(test_${name} TEST_PREFIX "${name}: ")
endfunction()

mlasim_tests(kernels/core mlasim::core)
mlasim_tests(kernels/graph mlasim::graph)
mlasim_tests(kernels/golden mlasim::golden)
mlasim_tests(isa/machine mlasim::machine)
mlasim_tests(isa/program mlasim::program)
mlasim_tests(isa/lower mlasim::run)
mlasim_tests(models/datapath mlasim::datapath)
mlasim_tests(models/soc mlasim::soc)
mlasim_tests(sim/import mlasim::import mlasim::golden)
mlasim_tests(sim/quantize mlasim::quantize mlasim::golden)
mlasim_tests(sim/run mlasim::report)
mlasim_tests(sim/explore mlasim::explore)
mlasim_tests(sim/dpi mlasim::platform mlasim::program)
mlasim_tests(fuzz mlasim::fuzz_targets)
