// Operators that rank, count or select elements.

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "kernels/golden/arg_extreme.hpp"
#include "kernels/golden/detection.hpp"
#include "kernels/golden/onnx/definitions.hpp"

namespace mlasim::golden::onnx {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr ElementType kIndex = ElementType::kInt64;

template <Fold kOp>
Tensors position(const Call& call) {
  const Tensor found =
      arg_extreme(kOp, call.inputs[0], axis_of(call), integer_of(call, "select_last_index") != 0);
  return {Tensor::of_integers(kIndex, call.result().shape, found.integers())};
}

template <class T>
Tensors ranked(const Call& call, const Tensor& rows, const std::vector<T>& values) {
  const bool largest = integer_of(call, "largest") != 0;
  const auto key = [&](std::int64_t at) -> T {
    if constexpr (std::is_floating_point_v<T>) {
      return std::isnan(values[at]) ? kInfinity : values[at];
    }
    return values[at];
  };
  Shape shape = rows.shape();
  const std::int64_t length = std::exchange(shape.back(), call.result().shape[axis_of(call)]);
  const std::size_t size = size_of(rows.type());
  std::vector<std::byte> best;
  Shape positions;
  for (std::int64_t start = 0; start < rows.size(); start += length) {
    Shape order(length);
    std::iota(order.begin(), order.end(), start);
    std::ranges::stable_sort(
        order, [&](auto a, auto b) { return largest ? key(a) > key(b) : key(a) < key(b); });
    for (const std::int64_t at : std::span(order).first(shape.back())) {
      std::ranges::copy(rows.bytes().subspan(at * size, size), std::back_inserter(best));
      positions.push_back(at - start);
    }
  }
  const auto back = [&](const Tensor& x) {
    return with_axis_moved(x, std::ssize(shape) - 1, axis_of(call));
  };
  return {back({rows.type(), shape, SharedBytes(std::move(best))}),
          back(Tensor::of_integers(kIndex, shape, positions))};
}

Tensors top_k(const Call& call) {
  const Tensor& x = call.inputs[0];
  const Tensor rows = with_axis_moved(x, axis_of(call), std::ssize(x.shape()) - 1);
  return is_float(x.type()) ? ranked(call, rows, rows.reals())
                            : ranked(call, rows, rows.integers());
}

/// Floats are added in the expansion's order, which is a tree.
Tensors running_sums(const Call& call) {
  const Tensor& x = call.inputs[0];
  if (is_float(x.type())) return call.expanded();
  const std::int64_t last = std::ssize(x.shape()) - 1;
  const std::int64_t axis = (call.inputs[1].integers().front() + last + 1) % (last + 1);
  const Tensor rows = with_axis_moved(x, axis, last);
  Shape values = rows.integers();
  if (integer_of(call, "reverse") != 0) std::ranges::reverse(values);
  const bool exclusive = integer_of(call, "exclusive") != 0;
  std::uint64_t sum = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (i % rows.shape().back() == 0) sum = 0;
    const std::uint64_t before = std::exchange(sum, sum + values[i]);
    values[i] = static_cast<std::int64_t>(exclusive ? before : sum);
  }
  if (integer_of(call, "reverse") != 0) std::ranges::reverse(values);
  return {with_axis_moved(Tensor::of_integers(x.type(), rows.shape(), values), last, axis)};
}

Tensors counted(const Shape& shape, Shape values) {
  const std::int64_t count = std::ssize(values) / shape[1];
  values.resize(element_count(shape));
  return {Tensor::of_integers(kIndex, shape, values),
          Tensor::of_integers(kIndex, {}, Shape{count})};
}

Tensors non_zero(const Call& call) {
  const Tensor& x = call.inputs[0];
  const Reals values = x.reals();
  Shape coordinates;
  for (std::int64_t i = 0; i < x.size(); ++i) {
    if (values[i] != 0) std::ranges::copy(unflatten(i, x.shape()), std::back_inserter(coordinates));
  }
  Tensors results = counted({x.size(), std::ssize(x.shape())}, coordinates);
  results[0] = with_axis_moved(results[0], 0, 1);
  return results;
}

std::vector<Box> boxes_of(const Call& call) {
  const std::vector<float> numbers = call.inputs[0].to<float>();
  const bool centred = integer_of(call, "center_point_box") != 0;
  std::vector<Box> boxes;
  for (std::size_t i = 0; i < numbers.size(); i += 4) {
    const float* n = &numbers[i];
    boxes.push_back(centred
                        ? Box{n[0] - n[2] / 2, n[1] - n[3] / 2, n[0] + n[2] / 2, n[1] + n[3] / 2}
                        : spanned_by(n));
  }
  return boxes;
}

Tensors suppression(const Call& call) {
  const auto threshold = [&](std::size_t position, double fallback) {
    const Tensor* given = optional_input(call, position);
    return static_cast<float>(given != nullptr ? given->reals().front() : fallback);
  };
  const float overlap_limit = threshold(3, 0);
  const float least_score = threshold(4, -kInfinity);
  const std::int64_t most = call.inputs[2].integers().front();
  const std::vector<Box> boxes = boxes_of(call);
  const std::vector<float> scores = call.inputs[1].to<float>();
  const std::int64_t classes = call.inputs[1].shape()[1];
  const std::int64_t length = call.inputs[1].shape()[2];
  Shape found;
  for (std::int64_t row = 0; row < std::ssize(scores) / length; ++row) {
    const auto score = [&](std::int64_t i) { return scores[row * length + i]; };
    const auto box = [&](std::int64_t i) { return boxes[row / classes * length + i]; };
    Shape order;
    for (std::int64_t i = 0; i < length; ++i) {
      if (score(i) > least_score) order.push_back(i);
    }
    std::ranges::stable_sort(order, std::greater(), score);
    Shape kept;
    for (const std::int64_t i : order) {
      const auto hides = [&](std::int64_t better) {
        return overlap(box(better), box(i)) > overlap_limit;
      };
      if (std::ssize(kept) == most || std::ranges::any_of(kept, hides)) continue;
      kept.push_back(i);
      found.insert(found.end(), {row / classes, row % classes, i});
    }
  }
  return counted(call.result().shape, found);
}

}  // namespace

std::vector<Definition> ordering_definitions() {
  return {{"onnx.ArgMax", position<Fold::kMax>},
          {"onnx.ArgMin", position<Fold::kMin>},
          {"onnx.TopK", top_k},
          {"onnx.CumSum", running_sums},
          {"onnx.NonZero", non_zero},
          {"onnx.NonMaxSuppression", suppression}};
}

}  // namespace mlasim::golden::onnx
