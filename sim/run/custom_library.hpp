#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace mlasim {

/// Registers the operators of a file that follows mlasim_custom.h, and returns their names. It is a
/// shared library, or C source whose name ends in ".c". That is compiled, unless the cache has a
/// library of the same content and `force_compile` is false. This runs the file's code.
std::vector<std::string> init_custom_op(const std::filesystem::path& file,
                                        bool force_compile = false);

}  // namespace mlasim
