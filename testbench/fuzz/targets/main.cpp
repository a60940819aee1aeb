// libFuzzer's entry points. `mlasim_fuzz --target=NAME` takes libFuzzer's own options too, and
// with no target lists them.

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <span>

#include "kernels/core/file_copying.hpp"
#include "kernels/core/parallel.hpp"
#include "kernels/core/text.hpp"
#include "testbench/fuzz/targets/target.hpp"

namespace {

mlasim::fuzz::Target chosen;

}  // namespace

// NOLINTBEGIN(readability-identifier-naming,readability-non-const-parameter): libFuzzer's own.

extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
  constexpr std::string_view kOption = "--target=";
  mlasim::set_host_threads(1);
  mlasim::copy_files_up_to(SIZE_MAX);  // The sanitizer knows the bounds of a copy.
  for (const std::string_view word : std::span(*argv, *argc)) {
    if (!word.starts_with(kOption)) continue;
    chosen = mlasim::fuzz::find_target(word.substr(kOption.size()));
    return 0;
  }
  for (const auto& target : mlasim::fuzz::all_targets()) std::cout << target.name << '\n';
  std::cout.flush();
  std::_Exit(0);
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  chosen.accepts(mlasim::as_text(std::as_bytes(std::span(data, size))));
  return 0;
}

// NOLINTEND(readability-identifier-naming,readability-non-const-parameter)
