# A project of its own, which uses an installed mlasim:
#
#   cmake -S examples/cmake_project -B DIR -DCMAKE_PREFIX_PATH=PREFIX && cmake --build DIR
cmake_minimum_required(VERSION 3.25)
project(uses_mlasim LANGUAGES C CXX)

find_package(mlasim 0.1 REQUIRED)

add_executable(run_network run_network.cpp)
target_link_libraries(run_network PRIVATE mlasim::mlasim)

add_executable(run_assembly run_assembly.cpp)
target_link_libraries(run_assembly PRIVATE mlasim::isa mlasim::models)

add_executable(rescale rescale.c)
target_link_libraries(rescale PRIVATE mlasim::dpi)
