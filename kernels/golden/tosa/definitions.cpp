// What definitions.hpp declares, and the operators that pick elements.

#include "kernels/golden/tosa/definitions.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "kernels/golden/arg_extreme.hpp"

namespace mlasim::golden {
namespace tosa {
namespace {

using enum ElementType;

/// For each of the [N,W] indices into [N,K,C], its row among all N x K.
Integers rows_of(const Call& call) {
  const std::int64_t rows = call.info(0).shape[1];
  const std::int64_t count = call.info(1).shape[1];
  Integers indices = call.inputs[1].integers();
  const auto outside = std::ranges::find_if(indices, [&](auto i) { return i < 0 || i >= rows; });
  if (outside != indices.end()) {
    call.unpredictable(fmt::format("the index {} is outside 0 to {}", *outside, rows - 1));
  }
  for (std::int64_t i = 0; i < std::ssize(indices); ++i) {
    indices[i] = i / count * rows + std::clamp<std::int64_t>(indices[i], 0, rows - 1);
  }
  return indices;
}

std::int64_t row_bytes(const Call& call) {
  return call.result().shape[2] * size_of(call.result().type);
}

Results gather(const Call& call) {
  std::vector<std::byte> bytes;
  for (const std::int64_t row : rows_of(call)) {
    const auto source = call.inputs[0].bytes().subspan(row * row_bytes(call), row_bytes(call));
    bytes.insert(bytes.end(), source.begin(), source.end());
  }
  return {Tensor(call.result().type, call.result().shape, SharedBytes(std::move(bytes)))};
}

Results scatter(const Call& call) {
  const std::int64_t length = row_bytes(call);
  std::vector<std::byte> bytes(call.inputs[0].bytes().begin(), call.inputs[0].bytes().end());
  Integers rows = rows_of(call);
  for (std::int64_t i = 0; i < std::ssize(rows); ++i) {
    std::copy_n(&call.inputs[2].bytes()[i * length], length, &bytes[rows[i] * length]);
  }
  std::ranges::sort(rows);
  if (const auto twice = std::ranges::adjacent_find(rows); twice != rows.end()) {
    call.unpredictable(
        fmt::format("the index {} is written twice", *twice % call.info(0).shape[1]));
  }
  return {Tensor(call.result().type, call.result().shape, SharedBytes(std::move(bytes)))};
}

Results argmax(const Call& call) {
  const Fold op = ignores_nan(call.node) ? Fold::kMaxNumber : Fold::kMax;
  return result_of(call,
                   arg_extreme(op, call.inputs[0], call.node.get<std::int64_t>("axis")).integers());
}

}  // namespace

Results result_of(const Call& call, const Integers& values) {
  return {Tensor::of_integers(call.result().type, call.result().shape, values)};
}

Results result_of(const Call& call, const Reals& values) {
  return {Tensor::of_reals(call.result().type, call.result().shape, values)};
}

std::int64_t zero_point(const Call& call, std::size_t position, ElementType type) {
  const double stored = call.inputs[position].reals().front();
  const bool has_one = type == kInt8 || type == kUint8 || type == kUint16;
  const std::int64_t value = has_one ? wrap_to(type, static_cast<std::int64_t>(stored)) : 0;
  if (has_one ? type == kUint16 && value % 32768 != 0 : stored != 0) {
    call.unpredictable(fmt::format("{} cannot have the zero point {}", name_of(type),
                                   has_one ? static_cast<double>(value) : stored));
  }
  return value;
}

void report_overflow(const Call& call, const Integers& values, ElementType type) {
  const std::int64_t least = least_of(type);
  const std::int64_t greatest = greatest_of(type);
  const auto past = std::ranges::find_if(values, [&](auto v) { return v < least || v > greatest; });
  if (past == values.end()) return;
  call.unpredictable(fmt::format("{} overflows {} at {}", *past, name_of(type),
                                 to_string(unflatten(past - values.begin(), call.result().shape))));
}

}  // namespace tosa

std::vector<Definition> tosa_definitions() {
  std::vector<Definition> all = {{"tosa.gather", tosa::gather},
                                 {"tosa.scatter", tosa::scatter},
                                 {"tosa.argmax", tosa::argmax}};
  for (const auto family :
       {tosa::integer_definitions, tosa::sum_definitions, tosa::signal_definitions}) {
    std::ranges::copy(family(), std::back_inserter(all));
  }
  return all;
}

}  // namespace mlasim::golden
