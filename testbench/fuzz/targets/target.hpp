#pragma once

// A target hands any bytes to one of our readers, and uses what that makes of them. It may throw
// InputError. Anything else that it throws is a bug of ours, as is whatever a sanitizer reports.

#include <filesystem>
#include <string_view>
#include <utility>
#include <vector>

#include "kernels/core/tensor.hpp"

namespace mlasim::fuzz {

struct Target {
  std::string_view name;
  void (*read)(std::string_view bytes);

  /// False if the bytes were refused.
  bool accepts(std::string_view bytes) const;
};

std::vector<Target> all_targets();
/// Refuses an unknown name, and lists the others.
Target find_target(std::string_view name);

// What the targets share.

std::vector<Target> model_targets();
std::vector<Target> program_targets();
std::vector<Target> data_targets();
std::vector<Target> trace_targets();

/// An exact copy on the heap, so that a sanitizer sees a read past its end.
SharedBytes copy_of(std::string_view bytes);
/// Writes a file in a folder of this process's own, which also has those that the samples name.
std::filesystem::path scratch_file(std::string_view name, std::string_view bytes);
/// An input that stands for two files has a form feed between them.
std::pair<std::string_view, std::string_view> two_files(std::string_view bytes);
/// Throws what no reader catches.
void expect(bool holds, std::string_view what);

}  // namespace mlasim::fuzz
