option(MLASIM_FUZZ "Build mlasim_fuzz, which needs clang and the flags of the preset `fuzz`" OFF)

find_package(ZLIB REQUIRED)

mlasim_library(fuzz_targets
  USES mlasim::core
  PRIVATE mlasim::explore mlasim::export mlasim::trace ZLIB::ZLIB)
target_compile_definitions(mlasim_fuzz_targets PRIVATE MLASIM_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

if(MLASIM_FUZZ)
  add_executable(mlasim_fuzz main.cpp)
  target_link_libraries(mlasim_fuzz PRIVATE mlasim::fuzz_targets)
  target_link_options(mlasim_fuzz PRIVATE -fsanitize=fuzzer)
  set_target_properties(mlasim_fuzz PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endif()
