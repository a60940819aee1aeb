#pragma once

namespace mlasim::cli {

/// Has the first part of the heap backed by huge pages, and kept once it is freed. A short run
/// otherwise spends a fifth of its time on page faults. It is for the whole process, so only the
/// command asks for it.
void prepare_heap();

}  // namespace mlasim::cli
