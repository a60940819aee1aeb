#include <bit>

#include "kernels/core/parallel.hpp"
#include "kernels/core/rounding.hpp"
#include "kernels/golden/functions.hpp"
#include "kernels/graph/operators/llm/llm.hpp"

namespace mlasim::golden {
namespace {

using operators::MatrixForm;

/// Outputs that are summed side by side. Each sum is in order, so only these can share the lanes.
constexpr std::int64_t kPanel = 16;
using Lanes = std::array<float, kPanel>;

/// Calls `put(column, weight)` along one row, with the weights as the array sees them.
template <class Put>
void read_row(const Call& call, const MatrixForm& form, std::int64_t row, Put put) {
  const Tensor& weights = call.inputs[1];
  const auto put_integer = [&](std::int64_t column, int weight) {
    put(column, static_cast<float>(weight) / MatrixForm::kMxInt8Factor);
  };
  const std::int64_t first = row * form.columns;
  if (form.group > 0) {
    const auto bytes = weights.elements<std::int8_t>().subspan(first / 2);
    const auto steps = call.inputs[3].elements<std::int8_t>().subspan(first / form.group);
    for (std::int64_t group = 0; group < form.columns / form.group; ++group) {
      for (std::int64_t k = group * form.group; k < (group + 1) * form.group; k += 2) {
        const int low = static_cast<std::int8_t>(bytes[k / 2] << 4) >> 4;
        put_integer(k, std::clamp(low * steps[group], -128, 127));
        put_integer(k + 1, std::clamp((bytes[k / 2] >> 4) * steps[group], -128, 127));
      }
    }
  } else if (form.is_scaled) {
    const auto all = weights.elements<std::int8_t>();
    for (std::int64_t k = 0; k < form.columns; ++k) put_integer(k, all[first + k]);
  } else if (weights.type() == ElementType::kBfloat16) {  // The top half of a float32.
    const auto all = weights.elements<std::uint16_t>();
    for (std::int64_t k = 0; k < form.columns; ++k) {
      put(k, std::bit_cast<float>(std::uint32_t{all[first + k]} << 16));
    }
  } else {
    const std::size_t size = size_of(weights.type());
    const Tensor one(weights.type(), {form.columns},
                     weights.storage().slice(first * size, form.columns * size));
    std::int64_t k = 0;
    for (const float weight : one.to<float>()) put(k++, weight);
  }
}

std::vector<Tensor> linear(const Call& call) {
  const MatrixForm form = operators::matrix_form_of(call.graph, call.node);
  const std::vector<float> x = call.inputs[0].to<float>();
  const std::int64_t tokens = call.info(0).shape.front();
  std::vector<double> results(tokens * form.rows);
  parallel_for(ceil_div(form.rows, kPanel), [&](std::size_t number) {
    const std::int64_t first = static_cast<std::int64_t>(number) * kPanel;
    const std::int64_t outputs = std::min(kPanel, form.rows - first);
    std::vector<Lanes> panel(form.columns);
    Lanes scales{};
    for (std::int64_t i = 0; i < outputs; ++i) {
      read_row(call, form, first + i, [&](std::int64_t k, float weight) { panel[k][i] = weight; });
      scales[i] = form.is_scaled
                      ? call.inputs[2].elements<float>()[first + i] * MatrixForm::kMxInt8Factor
                      : 1;
    }
    for (std::int64_t token = 0; token < tokens; ++token) {
      Lanes sums{};
      for (std::int64_t k = 0; k < form.columns; ++k) {
        const float input = x[token * form.columns + k];
#pragma GCC unroll 16
        for (std::int64_t i = 0; i < kPanel; ++i) sums[i] += input * panel[k][i];
      }
      for (std::int64_t i = 0; i < outputs; ++i) {
        results[token * form.rows + first + i] = double{sums[i]} * scales[i];
      }
    }
  });
  return {Tensor::of_reals(call.result().type, call.result().shape, results)};
}

}  // namespace

std::vector<Definition> llm_definitions() { return {{"llm.linear", linear}}; }

}  // namespace mlasim::golden
