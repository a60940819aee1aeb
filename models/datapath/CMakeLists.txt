mlasim_library(datapath USES mlasim::program PRIVATE Threads::Threads)

# `#pragma omp simd` marks the inner loops that may be vectorized. It needs no OpenMP runtime.
target_compile_options(mlasim_datapath PRIVATE -fopenmp-simd)
if(CMAKE_CXX_COMPILER_ID MATCHES Clang)  # It refuses a header that was compiled without that.
  set_target_properties(mlasim_datapath PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)
endif()
# Sums vectorize best unmarked, which GCC does only from -O3.
set_source_files_properties(product.cpp convolutions.cpp
  PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
