#include "sim/run/mismatch.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "isa/program/topology.hpp"
#include "kernels/core/elements.hpp"

namespace mlasim {
namespace {

std::string location_of(const Mismatch& mismatch) {
  const auto& writer = mismatch.writer;
  std::string text = writer && !writer->source.empty() ? writer->source + ": " : "";
  if (mismatch.output) {
    text += fmt::format("output {} ({}){}", *mismatch.output, mismatch.tensor,
                        writer ? "" : ", as read from DRAM");
  } else {
    text += mismatch.layer ? fmt::format("layer {} ({})", *mismatch.layer, mismatch.tensor)
                           : fmt::format("tensor ({})", mismatch.tensor);
  }
  if (writer) {
    text += fmt::format(", {}, instruction {}, cycle {}", to_string(writer->core),
                        writer->instruction, writer->finished_at.count);
  }
  return text;
}

}  // namespace

std::string element_text(ElementType type, const std::byte* element) {
  if (!is_float(type)) {
    std::int64_t whole = 0;
    read_elements(type, element, 0, std::span(&whole, 1));
    return fmt::to_string(whole);
  }
  double real = 0;
  read_elements(type, element, 0, std::span(&real, 1));
  if (std::isnan(real)) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, element, size_of(type));
    return fmt::format("nan({:#x})", bits);
  }
  return type == ElementType::kFloat64 ? fmt::to_string(real)
                                       : fmt::to_string(static_cast<float>(real));
}

std::int64_t flat_position(const Shape& index, const Shape& shape) {
  std::int64_t position = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    position = position * shape[axis] + index[axis];
  }
  return position;
}

std::optional<Difference> compare(const Tensor& actual, const Tensor& expected,
                                  std::span<const std::uint8_t> written) {
  const bool whole = written.empty() || std::memchr(written.data(), 0, written.size()) == nullptr;
  if (whole && actual == expected) return std::nullopt;

  const auto size = static_cast<std::size_t>(size_of(actual.type()));
  Difference difference{.elements = actual.size()};
  for (std::size_t i = 0; i * size < actual.bytes().size(); ++i) {
    const bool exists = whole || written[i] != 0;
    const bool same = exists && std::ranges::equal(actual.bytes().subspan(i * size, size),
                                                   expected.bytes().subspan(i * size, size));
    if (same || difference.count++ > 0) continue;
    difference.first = unflatten(static_cast<std::int64_t>(i), actual.shape());
    if (exists) difference.actual = element_text(actual.type(), &actual.bytes()[i * size]);
    difference.expected = element_text(expected.type(), &expected.bytes()[i * size]);
  }
  return difference;
}

std::string to_string(const Mismatch& mismatch) {
  const Difference& difference = mismatch.difference;
  return fmt::format("{}{}:\n  {} of {} elements differ; first at {}: {}, {} {}",
                     mismatch.frame > 0 ? fmt::format("frame {}, ", mismatch.frame) : "",
                     location_of(mismatch), difference.count, difference.elements,
                     to_string(difference.first),
                     difference.actual ? "model " + *difference.actual : "never written",
                     difference.from_file ? "expected" : "golden", difference.expected);
}

}  // namespace mlasim
