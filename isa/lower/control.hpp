#pragma once

#include <cstdint>

namespace mlasim::lowering {

/// What parts the kernels of a branch or a loop from each other:
///
///     kIf    then       kElse  otherwise  kEnd
///     kLoop  condition  kTest  body       kRepeat
enum class Control : std::uint8_t { kIf, kElse, kEnd, kLoop, kTest, kRepeat };

constexpr bool opens(Control control) {
  return control == Control::kIf || control == Control::kLoop;
}
constexpr bool closes(Control control) {
  return control == Control::kEnd || control == Control::kRepeat;
}
constexpr bool decides(Control control) {
  return control == Control::kIf || control == Control::kTest;
}

}  // namespace mlasim::lowering
