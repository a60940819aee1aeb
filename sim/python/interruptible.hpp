#pragma once

#include <functional>
#include <optional>
#include <type_traits>

namespace mlasim::python {

/// Does `work` without the GIL, so it must touch no Python object. If a signal's handler raises
/// meanwhile, as that of Ctrl-C does, this cancels the work, waits for it, and raises the same.
/// It starts a thread, which costs about 50 us.
void run_interruptibly(const std::function<void()>& work);

/// The same, for work with a result.
template <class Work>
auto interruptibly(Work work) {
  std::optional<std::invoke_result_t<Work>> result;
  run_interruptibly([&] { result.emplace(work()); });
  return *std::move(result);
}

}  // namespace mlasim::python
