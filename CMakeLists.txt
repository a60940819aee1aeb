cmake_minimum_required(VERSION 3.25)
project(mlasim VERSION 0.1.0 LANGUAGES CXX
  DESCRIPTION "Bit-accurate, cycle-approximate simulator of an edge ML chip")

option(MLASIM_TESTS "Build the tests" ON)
option(MLASIM_WERROR "Treat compiler warnings as errors" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_COMPILE_WARNING_AS_ERROR ${MLASIM_WERROR})

# No result may depend on whether the host fuses a multiplication with an addition.
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers -ffp-contract=off)

# The static libraries also go into libmlasim.so. Nothing replaces their functions at load time, so
# the compiler may inline them as it would in a program.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_options(-fno-semantic-interposition)

find_package(Boost 1.81 REQUIRED COMPONENTS json program_options)
find_package(fmt REQUIRED)
find_package(Threads REQUIRED)

# Most of a source's compile time would go to the standard library and fmt, so they are compiled once.
set(MLASIM_COMMON_HEADERS
  <algorithm> <array> <bit> <charconv> <cmath> <cstring> <deque> <filesystem> <functional> <map>
  <memory> <numeric> <optional> <ranges> <set> <span> <string> <variant> <vector> <fmt/format.h>)
file(CONFIGURE OUTPUT empty.cpp CONTENT "")
add_library(mlasim_headers OBJECT ${PROJECT_BINARY_DIR}/empty.cpp)
target_link_libraries(mlasim_headers PRIVATE fmt::fmt)
target_precompile_headers(mlasim_headers PRIVATE ${MLASIM_COMMON_HEADERS})

# Makes the current folder the library mlasim::<name>. USES lists what its headers need, and
# PRIVATE what only its sources do.
function(mlasim_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;PRIVATE")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.hpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(mlasim_${name} STATIC ${sources})
  add_library(mlasim::${name} ALIAS mlasim_${name})
  target_include_directories(mlasim_${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
  target_link_libraries(mlasim_${name} PUBLIC ${arg_USES} PRIVATE ${arg_PRIVATE})
  target_precompile_headers(mlasim_${name} REUSE_FROM mlasim_headers)
  set_target_properties(mlasim_${name} PROPERTIES LINKER_LANGUAGE CXX EXPORT_NAME ${name})
  set_property(GLOBAL APPEND PROPERTY MLASIM_LIBRARIES mlasim_${name})
endfunction()

foreach(folder
    kernels/core kernels/graph kernels/golden
    isa/machine isa/program isa/lower
    models/datapath models/memory models/mla models/ev models/soc models/platform
    sim/import sim/quantize sim/run sim/report sim/cli sim/explore
    sim/trace sim/generate sim/cosim sim/export sim/dpi sim/python
    testbench/cosim)
  add_subdirectory(${folder})
endforeach()

# Not the golden model or the datapath, whose inner loops were tuned as separate files.
include(packaging/batches.cmake)
foreach(library
    graph program lower memory mla import quantize run report cli explore trace generate cosim export)
  compile_in_batches(mlasim_${library})
endforeach()

add_subdirectory(packaging)

if(MLASIM_TESTS)
  enable_testing()
  add_subdirectory(testbench)
endif()
