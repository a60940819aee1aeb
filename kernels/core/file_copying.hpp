#pragma once

#include <cstddef>

namespace mlasim {

/// For a process that may outlive a file's contents: from now on, map_file() reads a file of up to
/// this size into memory.
void copy_files_up_to(std::size_t bytes);

}  // namespace mlasim
