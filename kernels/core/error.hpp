#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>
#include <utility>

namespace mlasim {

/// Something that the user gave us is wrong, or beyond what we can run. Exit status 2.
class InputError : public std::runtime_error {
 public:
  /// A zero byte, as in a name from a file, is spelled \x00: what() would end there.
  explicit InputError(const std::string& message);
};

template <class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> message, Args&&... args) {
  throw InputError(fmt::format(message, std::forward<Args>(args)...));
}

template <class... Args>
void require(bool condition, fmt::format_string<Args...> message, Args&&... args) {
  if (!condition) refuse(message, std::forward<Args>(args)...);
}

/// Runs `work`. If that refuses, puts `where` (a file, an operator) in front of the message.
template <class Work>
decltype(auto) within(std::string_view where, Work&& work) {
  try {
    return std::forward<Work>(work)();
  } catch (const InputError& error) {
    refuse("{}: {}", where, error.what());
  }
}

}  // namespace mlasim
