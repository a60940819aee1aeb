#include "sim/import/language/storage.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/core/elements.hpp"
#include "kernels/core/error.hpp"
#include "kernels/core/parallel.hpp"

namespace mlasim::language {
namespace {

using enum ElementType;
using Reals = std::span<const double>;
/// A row of each of the stored parts.
using StoredRow = std::vector<std::span<std::byte>>;

constexpr double kGreatestInt8 = 127;
constexpr double kLeastInt4 = -8;
constexpr double kGreatestInt4 = 7;
/// A step times an int4 must fit in int8.
constexpr double kGreatestStep = 15;

/// The first value of the largest magnitude, with its sign.
double peak_of(Reals values) {
  return *std::ranges::max_element(values, {}, [](double value) { return std::abs(value); });
}

double in_steps(double value, double step, double least, double greatest) {
  return step == 0 ? 0 : std::clamp(std::rint(value / step), least, greatest);
}

std::byte byte_of(double whole) { return static_cast<std::byte>(static_cast<int>(whole)); }

/// Stores a scale as float32, and returns what was stored.
double put_scale(double scale, std::span<std::byte> into) {
  write_elements(Reals(&scale, 1), kFloat32, into.data(), size_of(kFloat32));
  return static_cast<float>(scale);
}

void store_int8(Reals row, const StoredRow& into) {
  const double scale = put_scale(std::abs(peak_of(row)) / kGreatestInt8, into[1]);
  std::ranges::transform(row, into[0].begin(), [&](double weight) {
    return byte_of(in_steps(weight, scale, -kGreatestInt8, kGreatestInt8));
  });
}

double squared_error(Reals group, double step) {
  double sum = 0;
  for (const double weight : group) {
    const double error = weight - step * in_steps(weight, step, kLeastInt4, kGreatestInt4);
    sum += error * error;
  }
  return sum;
}

/// Ideally a group's peak is stored as -8, whatever its sign. Of the two whole steps around that
/// ideal, this is the one with the smaller error.
double best_step(Reals group, double scale) {
  if (scale == 0) return 0;
  const double ideal =
      std::clamp(peak_of(group) / kLeastInt4 / scale, -kGreatestStep, kGreatestStep);
  const double below = std::floor(ideal);
  const double above = std::ceil(ideal);
  return squared_error(group, below * scale) <= squared_error(group, above * scale) ? below : above;
}

void store_int4(Reals row, const StoredRow& into) {
  const double scale = put_scale(std::abs(peak_of(row) / kLeastInt4) / kGreatestStep, into[1]);
  const std::size_t size = row.size() / into[2].size();
  for (std::size_t first = 0; first < row.size(); first += size) {
    const double step = best_step(row.subspan(first, size), scale);
    into[2][first / size] = byte_of(step);
    const auto nibble = [&](std::size_t i) {
      return byte_of(in_steps(row[i], step * scale, kLeastInt4, kGreatestInt4)) & std::byte{0xf};
    };
    for (std::size_t i = first; i < first + size; i += 2) {
      into[0][i / 2] = nibble(i) | nibble(i + 1) << 4;
    }
  }
}

void store_row(Reals row, const StoredRow& into, ElementType type) {
  if (type == kBfloat16) return write_elements(row, type, into[0].data(), size_of(type));
  require(std::ranges::all_of(row, [](double weight) { return std::isfinite(weight); }),
          "a value that is not finite cannot be quantized");
  type == kInt8 ? store_int8(row, into) : store_int4(row, into);
}

}  // namespace

std::vector<TensorInfo> stored_parts(const std::string& name, const Shape& shape,
                                     WeightFormat format) {
  if (shape.size() == 1 || format.type == WeightType::kBfloat16) return {{name, kBfloat16, shape}};
  const std::int64_t rows = shape[0];
  const std::int64_t columns = shape[1];
  const TensorInfo scales{name + ".scales", kFloat32, {rows, 1}};
  if (format.type == WeightType::kInt8) return {{name, kInt8, shape}, scales};

  require(columns % 2 == 0, "int4 weights are packed in pairs, but the rows of {} have {}", name,
          columns);
  std::int64_t group = std::min(format.group, columns);
  while (columns % group != 0) group -= 2;
  return {{name, kUint8, {rows, columns / 2}},
          scales,
          {name + ".steps", kInt8, {rows, columns / group}}};
}

std::vector<Tensor> stored(const Tensor& weights, WeightFormat format) {
  const std::vector<TensorInfo> parts = stored_parts("a matrix", weights.shape(), format);
  if (parts.front().type == weights.type()) return {weights};

  std::vector<std::vector<std::byte>> bytes;
  bytes.reserve(parts.size());
  for (const TensorInfo& part : parts) bytes.emplace_back(part.byte_size());
  const auto columns = static_cast<std::size_t>(weights.shape().back());
  const std::size_t rows = weights.size() / columns;
  const auto row_of = [&](auto all, std::size_t row) {
    return all.subspan(all.size() / rows * row, all.size() / rows);
  };
  parallel_for(rows, [&](std::size_t row) {
    std::vector<double> values(columns);
    read_elements(weights.type(), row_of(weights.bytes(), row).data(), size_of(weights.type()),
                  values);
    StoredRow into;
    for (std::vector<std::byte>& part : bytes) into.push_back(row_of(std::span(part), row));
    store_row(values, into, parts.front().type);
  });

  std::vector<Tensor> tensors;
  tensors.reserve(parts.size());
  for (std::size_t i = 0; i < parts.size(); ++i) {
    tensors.emplace_back(parts[i].type, parts[i].shape, SharedBytes(std::move(bytes[i])));
  }
  return tensors;
}

}  // namespace mlasim::language
