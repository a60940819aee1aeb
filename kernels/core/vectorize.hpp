#pragma once

// Marks a function of plain loops, to be compiled for each width of x86 vectors and picked when the
// program loads. The sanitizers are not yet running then, and Clang cannot do it for templates.
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__) && \
    !defined(__SANITIZE_ADDRESS__)
#define MLASIM_FOR_EACH_HOST \
  [[gnu::target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default"), gnu::flatten]]
#else
#define MLASIM_FOR_EACH_HOST
#endif
