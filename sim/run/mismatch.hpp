#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "isa/machine/units.hpp"
#include "isa/program/operands.hpp"
#include "kernels/core/tensor.hpp"

namespace mlasim {

/// How a tensor departs from the one expected. Values are text, which holds those of every type.
struct Difference {
  std::int64_t count = 0;
  std::int64_t elements = 0;
  Shape first;
  std::optional<std::string> actual;  ///< None if the first was never written.
  std::string expected;
  bool from_file = false;  ///< That is what was expected, and not the golden model's value.
};

/// The note of a run that has been compared with a user's files.
constexpr std::string_view kComparedWithFiles = "compared with the files of --expect";

/// A stored element's value. A NaN shows its bits, since two that differ are a mismatch.
std::string element_text(ElementType type, const std::byte* element);

/// Where the element at `index` comes in row-major order.
std::int64_t flat_position(const Shape& index, const Shape& shape);

/// Compares the bits of two tensors of one type and shape. If `written` is given, an element for
/// which it is 0 differs whatever it holds.
std::optional<Difference> compare(const Tensor& actual, const Tensor& expected,
                                  std::span<const std::uint8_t> written = {});

/// The instruction that wrote an element.
struct Writer {
  Place core;
  std::size_t instruction = 0;
  Cycle finished_at;
  std::string source;  ///< Its file and line; empty if they are not known.
};

/// The first tensor, in layer order, in which the modelled hardware departs from the golden model.
struct Mismatch {
  int frame = 0;
  std::string tensor;
  std::optional<std::uint32_t> layer;  ///< In Program::layers; none if no layer writes it.
  /// Set if the tensor went wrong only on its way to this output in DRAM.
  std::optional<std::size_t> output;
  std::optional<Writer> writer;
  Difference difference;
};

/// As in:
///
///     layer 7 (block2/add), tile(3,1), instruction 1182, cycle 40213:
///       3 of 12544 elements differ; first at [0,5,2,17]: model -12, golden -11
std::string to_string(const Mismatch& mismatch);

}  // namespace mlasim
