#include <limits>

#include "kernels/core/parallel.hpp"
#include "kernels/core/small_float.hpp"
#include "kernels/core/vectorize.hpp"
#include "kernels/golden/core/core.hpp"
#include "kernels/golden/indexing.hpp"
#include "kernels/graph/operators/core/core.hpp"

namespace mlasim::golden {
namespace {

using enum ElementType;
using Results = std::vector<Tensor>;

Binary step_of(Fold op) {
  constexpr std::array kSteps{Binary::kAdd, Binary::kMul,       Binary::kMin,
                              Binary::kMax, Binary::kMinNumber, Binary::kMaxNumber};
  return kSteps.at(static_cast<std::size_t>(op));
}

/// `for_each_pair(visit)` must call `visit(result, input)` with the positions of each result's
/// elements, in their order.
template <class ForEachPair>
Results fold(const Call& call, ForEachPair for_each_pair) {
  const auto op = call.node.choice<Fold>("op");
  const Binary step = step_of(op);
  const TensorInfo& result = call.result();
  const ElementType accumulator = accumulator_for(call.info(0).type, result.type);
  const auto index = static_cast<std::size_t>(op);
  if (is_float(accumulator)) {
    constexpr double kInfinity = std::numeric_limits<double>::infinity();
    constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
    const std::vector<double> input = call.inputs[0].reals();
    std::vector totals(element_count(result.shape),
                       std::array{0.0, 1.0, kInfinity, -kInfinity, kNan, kNan}.at(index));
    for_each_pair([&](std::int64_t to, std::int64_t from) {
      totals[to] = round_to(accumulator, combine_reals(step, totals[to], input[from]));
    });
    return {Tensor::of_reals(result.type, result.shape, totals)};
  }
  const std::int64_t least = least_of(result.type);
  const std::int64_t greatest = greatest_of(result.type);
  const Shape input = call.inputs[0].integers();
  Shape totals(element_count(result.shape),
               Shape{0, 1, greatest, least, greatest, least}.at(index));
  for_each_pair([&](std::int64_t to, std::int64_t from) {
    const std::int64_t total = combine_integers(step, totals[to], input[from], 64);
    totals[to] = accumulator == kInt32 ? static_cast<std::int32_t>(total) : total;
  });
  return {Tensor::of_integers(result.type, result.shape, totals)};
}

SlidingWindow window_of(const Call& call) {
  return {operators::core_window_of(call.graph, call.node), call.info(0).shape,
          call.result().shape};
}

Results reduce(const Call& call) {
  const Shape& shape = call.info(0).shape;
  return fold(call, [&](const auto& visit) {
    std::int64_t from = 0;
    for_each_offset(shape, strides_of(call.result().shape, shape.size()), 0,
                    [&](std::int64_t to) { visit(to, from++); });
  });
}

Results pool(const Call& call) {
  const SlidingWindow window = window_of(call);
  const std::int64_t channels = call.result().shape.back();
  return fold(call, [&](const auto& visit) {
    for (std::int64_t pixel = 0; pixel < window.output_pixels(); ++pixel) {
      window.for_each_tap(pixel, [&](std::int64_t /*tap*/, std::int64_t source) {
        for (std::int64_t c = 0; c < channels; ++c) {
          visit(pixel * channels + c, source * channels + c);
        }
      });
    }
  });
}

/// The operands of a sum of products, less their zero points, and its sums. Integers are summed
/// unsigned, so that they wrap.
template <class Operand, class Sum>
class Products {
 public:
  /// The weights come as `matrices`, each with a row for each output unless `by_input`.
  Products(const Call& call, std::int64_t matrices, bool by_input)
      : call_(call),
        outputs_(call.result().shape.back()),
        input_(centred(0, "input_zero_point")),
        weights_(centred(1, "weight_zero_point")),
        sums_(element_count(call.result().shape)) {
    if (!by_input) transpose_weights(std::ssize(weights_) / matrices / outputs_);
    if (call.inputs.size() < 3) return;
    const std::vector<Sum> bias = call.inputs[2].to<Sum>();
    for (auto sum = sums_.begin(); sum != sums_.end();) sum = std::ranges::copy(bias, sum).out;
  }

  /// To `count` sums from `to` on, adds `length` inputs, each times its row of weights.
  MLASIM_FOR_EACH_HOST void add(std::int64_t to, std::int64_t count, std::int64_t input,
                                std::int64_t length, std::int64_t weight) {
    Sum* const sums = &sums_[to];
    for (std::int64_t k = 0; k < length; ++k) {
      const Operand x = input_[input + k];
      const Operand* const row = &weights_[weight + k * outputs_];
      for (std::int64_t i = 0; i < count; ++i) sums[i] += x * row[i];
    }
  }

  Results result() const {
    const TensorInfo& info = call_.result();
    if constexpr (std::is_floating_point_v<Sum>) {
      return {
          Tensor::of_reals(info.type, info.shape, std::vector<double>(sums_.begin(), sums_.end()))};
    } else {
      return {Tensor::of_integers(info.type, info.shape, Shape(sums_.begin(), sums_.end()))};
    }
  }

 private:
  std::vector<Operand> centred(std::size_t position, std::string_view name) const {
    std::vector<Operand> values = call_.inputs[position].template to<Operand>();
    if (const auto zero_point = static_cast<Operand>(call_.node.template get<std::int64_t>(name))) {
      for (Operand& value : values) value -= zero_point;
    }
    return values;
  }

  void transpose_weights(std::int64_t inputs) {
    const std::vector<Operand> given = weights_;
    auto next = weights_.begin();
    const std::int64_t each = inputs * outputs_;
    for_each_offset(Shape{std::ssize(given) / each, inputs, outputs_}, Shape{each, 1, inputs}, 0,
                    [&](std::int64_t from) { *next++ = given[from]; });
  }

  const Call& call_;
  std::int64_t outputs_;
  std::vector<Operand> input_;
  std::vector<Operand> weights_;
  std::vector<Sum> sums_;
};

template <class Work>
Results with_products(const Call& call, std::int64_t matrices, bool by_input, Work work) {
  const auto run = [&](auto products) {
    work(products);
    return products.result();
  };
  const ElementType type = call.result().type;
  if (type == kFloat32) return run(Products<float, float>(call, matrices, by_input));
  if (type == kFloat64) return run(Products<double, double>(call, matrices, by_input));
  if (type == kInt32 && size_of(call.info(0).type) == 1 && size_of(call.info(1).type) == 1) {
    return run(Products<std::int16_t, std::uint32_t>(call, matrices, by_input));
  }
  return run(Products<std::uint64_t, std::uint64_t>(call, matrices, by_input));
}

/// Calls `work` with each row of the result, on the host's threads.
template <class Work>
void for_each_row(const Call& call, Work work) {
  constexpr std::int64_t kRun = 16;
  const std::int64_t rows = element_count(call.result().shape) / call.result().shape.back();
  parallel_for(ceil_div(rows, kRun), [&](std::size_t run) {
    const std::int64_t first = static_cast<std::int64_t>(run) * kRun;
    for (std::int64_t row = first; row < std::min(first + kRun, rows); ++row) work(row);
  });
}

Results conv(const Call& call) {
  const SlidingWindow window = window_of(call);
  const std::int64_t channels = call.info(0).shape.back();
  const std::int64_t outputs = call.result().shape.back();
  const std::int64_t group_inputs = call.info(1).shape.back();
  const std::int64_t groups = channels / group_inputs;
  const std::int64_t group_outputs = outputs / groups;
  return with_products(call, 1, false, [&](auto& products) {
    for_each_row(call, [&](std::int64_t pixel) {
      window.for_each_tap(pixel, [&](std::int64_t tap, std::int64_t source) {
        for (std::int64_t group = 0; group < groups; ++group) {
          products.add(pixel * outputs + group * group_outputs, group_outputs,
                       source * channels + group * group_inputs, group_inputs,
                       tap * group_inputs * outputs + group * group_outputs);
        }
      });
    });
  });
}

Results matmul(const Call& call) {
  const std::int64_t depth = call.info(0).shape.back();
  const std::int64_t outputs = call.result().shape.back();
  const std::int64_t matrices = call.inputs[1].size() / (depth * outputs);
  const std::int64_t rows_each = call.inputs[0].size() / depth / matrices;
  return with_products(call, matrices, !call.node.get<bool>("transposed"), [&](auto& products) {
    for_each_row(call, [&](std::int64_t row) {
      products.add(row * outputs, outputs, row * depth, depth, row / rows_each * depth * outputs);
    });
  });
}

}  // namespace

std::vector<Definition> core_combining() {
  return {
      {"core.reduce", reduce}, {"core.pool", pool}, {"core.conv", conv}, {"core.matmul", matmul}};
}

}  // namespace mlasim::golden
