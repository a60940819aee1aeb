#include <algorithm>
#include <numeric>

#include "kernels/core/real_math.hpp"
#include "kernels/golden/tflite/definitions.hpp"

namespace mlasim::golden::tflite {
namespace {

using enum ElementType;
using enum lite::Gate;
using enum lite::Slot;
using lite::fixed16;

std::int32_t to_int16(std::int64_t value) { return saturate(value, range_of(kInt16)); }

/// The product of two 16-bit fixed-point numbers.
std::int32_t times(std::int64_t a, std::int64_t b) {
  return to_int16(round_shift(a * b, 15, Rounding::kSingle));
}

/// exp_of_negative() in 16 bits, for an x below zero.
std::int32_t short_exponential(std::int32_t x, int integer_bits) {
  const std::int32_t quarter = 1 << (13 - integer_bits);
  if (x < -128 * quarter) return 0;
  const std::int32_t rest = (x & (quarter - 1)) - quarter;
  const std::int32_t t = rest * (1 << integer_bits) + fixed16(1.0 / 8);
  const std::int32_t square = times(t, t);
  const std::int32_t higher =
      times(halved(times(square, square), 2) + times(square, t), fixed16(1.0 / 3));
  constexpr std::int32_t kMiddle = fixed16(lite::kExpOfMinusEighth);
  std::int32_t result = to_int16(kMiddle + times(kMiddle, t + halved(higher + square, 1)));
  std::int32_t quarters = (rest - x) / quarter;
  for (const double factor : lite::kExpOfBits) {
    if (quarters % 2 != 0) result = times(result, fixed16(factor));
    quarters /= 2;
  }
  return result;
}

/// 2 / (1 + e^-|x|) in Q2, by three of Newton's steps.
std::int32_t short_sigmoid(std::int32_t x, int integer_bits) {
  const std::int32_t half = (short_exponential(-std::abs(x), integer_bits) + 32768) / 2;
  std::int32_t r = fixed16(48.0 / 17, 2) + times(half, fixed16(-32.0 / 17, 2));
  for (int step = 0; step < 3; ++step) r += 4 * times(r, fixed16(1, 2) - times(half, r));
  return r;
}

std::int32_t gate_logistic(std::int32_t q3, bool litert) {
  if (!litert) return lite::sampled_logistic(q3, lite::lstm_curve_multiplier(3));
  if (q3 == 0) return fixed16(0.5);
  const std::int32_t upper = to_int16(std::int64_t{2} * short_sigmoid(q3, 3));
  return q3 > 0 ? upper : 32767 - upper;
}

std::int32_t gate_tanh(std::int32_t x, int integer_bits, bool litert) {
  if (!litert) return lite::sampled_tanh(x, lite::lstm_curve_multiplier(integer_bits));
  if (x == 0) return 0;
  const std::int32_t upper =
      to_int16(std::int64_t{4} * (short_sigmoid(x, integer_bits + 1) - fixed16(1, 2)));
  return x > 0 ? upper : -upper;
}

template <class T>
T dot(std::span<const T> x, const std::vector<T>& weights, std::size_t row) {
  return std::inner_product(x.begin(), x.end(), &weights[row * x.size()], T{});
}

template <class T>
std::vector<T> values_of(const Tensor& tensor) {
  if constexpr (std::is_integral_v<T>) {
    return tensor.integers();
  } else {
    const std::vector<double> reals = tensor.reals();
    return {reals.begin(), reals.end()};
  }
}

/// An LSTM's parameters by their slots. One that is absent is empty.
template <class T>
std::array<std::vector<T>, 24> parameters_of(const Call& call) {
  std::array<std::vector<T>, 24> all;
  for (int slot = 0; slot < std::ssize(all); ++slot) {
    if (const auto position = lite::find_slot(call.node, slot)) {
      all[slot] = values_of<T>(call.inputs[*position]);
    }
  }
  return all;
}

/// Runs each sample through time. `cell_step(input, last output, unit, its cell)` gives its output.
template <class T>
Results run_through_time(const Call& call, const auto& cell_step) {
  const Shape& shape = call.info(0).shape;
  const bool time_major = call.node.get<bool>("time_major");
  const std::int64_t batch = shape[time_major ? 1 : 0];
  const std::int64_t steps = shape[time_major ? 0 : 1];
  const std::int64_t units = call.result().shape[2];
  const std::vector<T> input = values_of<T>(call.inputs[0]);
  std::vector<T> state = values_of<T>(call.inputs[1]);
  std::vector<T> cells = values_of<T>(call.inputs[2]);
  std::vector<T> outputs(steps * batch * units);
  for (std::int64_t sample = 0; sample < batch; ++sample) {
    for (std::int64_t step = 0; step < steps; ++step) {
      const std::int64_t row = time_major ? step * batch + sample : sample * steps + step;
      const std::span<const T> x(&input[row * shape[2]], shape[2]);
      const std::span<const T> last(&state[sample * units], units);
      for (std::int64_t unit = 0; unit < units; ++unit) {
        outputs[row * units + unit] = cell_step(x, last, unit, cells[sample * units + unit]);
      }
      std::copy_n(&outputs[row * units], units, &state[sample * units]);
    }
  }
  return {result_of(call, outputs).front(),
          Tensor::from(call.info(1).type, call.info(1).shape, state),
          Tensor::from(call.info(2).type, call.info(2).shape, cells)};
}

Results integer_lstm(const Call& call) {
  using Values = std::span<const std::int64_t>;
  const Use use = use_of(call);
  const bool litert = use.follows_litert();
  const lite::LstmScaling by = lite::lstm_scaling(use);
  const auto parameters = parameters_of<std::int64_t>(call);
  const auto weighted = [&](Values x, std::size_t operand, int slot, std::int64_t unit) {
    const std::int64_t* weights = &parameters[slot][unit * x.size()];
    return dot(x, parameters[slot], unit) -
           use.zero_point(operand) * std::accumulate(weights, weights + x.size(), std::int64_t{0});
  };
  const auto to_gate = [&](std::int64_t sum, Multiplier multiplier) {
    if (use.input().type == kInt8) {
      return scale(static_cast<std::int32_t>(sum), multiplier, Rounding::kDouble);
    }
    // The multiplier has only 16 bits.
    constexpr std::int64_t kFar = std::int64_t{1} << 47;
    return round_shift(std::clamp(sum, -kFar, kFar) * (multiplier.value >> 16),
                       std::max(multiplier.shift - 16, 0), Rounding::kSingle);
  };
  return run_through_time<std::int64_t>(call, [&](Values x, Values last, std::int64_t unit,
                                                  std::int64_t& cell) {
    const auto sum = [&](int gate) {
      const std::int64_t input =
          weighted(x, 0, kInputWeights + gate, unit) + parameters[kGateBiases + gate][unit];
      const std::int64_t state =
          to_gate(weighted(last, 1, kRecurrentWeights + gate, unit), by.from_state[gate]);
      return to_int16(to_int16(to_gate(input, by.from_input[gate])) +
                      (litert ? state : to_int16(state)));
    };
    const std::int32_t forget = gate_logistic(sum(kForgetGate), litert);
    const std::int32_t admit =
        parameters[kInputWeights].empty() ? 32767 - forget : gate_logistic(sum(kInputGate), litert);
    const std::int64_t kept = scale(forget * saturate(cell), by.forgetting, by.cell_rounding);
    const std::int64_t added =
        scale(admit * gate_tanh(sum(kCellGate), 3, litert), by.admitting, by.cell_rounding);
    cell = saturate(kept + to_int16(added), by.cell_range);
    const std::int32_t shown = gate_logistic(sum(kOutputGate), litert) *
                               gate_tanh(saturate(cell), by.cell_integer_bits, litert);
    return saturate(scale(shown, by.to_output, Rounding::kDouble) + use.zero_point(1),
                    range_of(use.input().type));
  });
}

Results float_lstm(const Call& call) {
  using Values = std::span<const float>;
  const auto parameters = parameters_of<float>(call);
  const auto clip = static_cast<float>(call.node.get<double>("cell_clip"));
  return run_through_time<float>(call, [&](Values x, Values last, std::int64_t unit, float& cell) {
    const auto value_of = [&](int gate) {
      float sum =
          dot(x, parameters[kInputWeights + gate], unit) + parameters[kGateBiases + gate][unit];
      sum += dot(last, parameters[kRecurrentWeights + gate], unit);
      if (gate == kCellGate) return in_float32(RealFunction::kTanh, sum);
      const std::vector<float>& peephole = parameters[kPeepholeWeights + std::min(gate, 2)];
      return in_float32(RealFunction::kSigmoid,
                        peephole.empty() ? sum : sum + cell * peephole[unit]);
    };
    const float forget = value_of(kForgetGate);
    const float admit = parameters[kInputWeights].empty() ? 1 - forget : value_of(kInputGate);
    cell = forget * cell + admit * value_of(kCellGate);
    if (clip > 0) cell = std::clamp(cell, -clip, clip);
    return in_float32(RealFunction::kTanh, cell) * value_of(kOutputGate);
  });
}

/// `remember` turns a feature into what the state holds of it, which counts from `zero_point`.
template <class T>
std::pair<std::vector<T>, Tensor> filtered(const Call& call, const std::vector<T>& input,
                                           T zero_point, const auto& remember) {
  const std::int64_t features = call.info(0).shape[1];
  const std::int64_t filters = call.info(3).shape[0];
  const std::int64_t memory = call.info(3).shape[1];
  const std::int64_t rank = call.node.get<std::int64_t>("rank");
  const std::vector<T> of_features = values_of<T>(call.inputs[2]);
  const std::vector<T> over_time = values_of<T>(call.inputs[3]);
  std::vector<T> state = values_of<T>(call.inputs[1]);
  std::vector<T> sums(element_count(call.result().shape));
  for (std::int64_t line = 0; line < std::ssize(state) / memory; ++line) {
    const std::span history(&state[line * memory], memory);
    std::shift_left(history.begin(), history.end(), 1);
    history.back() = remember(dot(std::span<const T>(&input[line / filters * features], features),
                                  of_features, line % filters));
    T sum = 0;
    for (std::int64_t age = 0; age < memory; ++age) {
      sum += (history[age] - zero_point) * over_time[line % filters * memory + age];
    }
    sums[line / rank] += sum;
  }
  if (call.inputs.size() > 4) {
    const std::vector<T> bias = values_of<T>(call.inputs[4]);
    for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += bias[i % bias.size()];
  }
  return {sums, Tensor::from(call.info(1).type, call.info(1).shape, state)};
}

}  // namespace

Results lstm(const Call& call) {
  if (use_of(call).quantized()) return integer_lstm(call);
  // A projection, a normalization and integer weights all tie the units together.
  const auto is_real = [](const Tensor& tensor) { return tensor.type() == kFloat32; };
  const bool separate = std::ranges::max(call.node.get<Integers>("slots")) < kProjectionWeights &&
                        std::ranges::all_of(call.inputs, is_real);
  return separate ? float_lstm(call) : call.expanded();
}

Results svdf(const Call& call) {
  const Use use = use_of(call);
  if (call.info(0).type == kFloat32) {
    auto [sums, state] = filtered(call, reals_of(call, 0), 0.0F, std::identity{});
    for (float& sum : sums) sum = activated(use, sum);
    return {result_of(call, sums).front(), state};
  }
  const auto by = lite::svdf_multipliers(use);
  const ElementType type = call.info(1).type;
  auto [sums, state] =
      filtered<std::int64_t>(call, steps_of(call, 0), use.zero_point(1), [&](std::int64_t sum) {
        const std::int64_t feature =
            scale(static_cast<std::int32_t>(sum), by[0], Rounding::kDouble);
        return wrap_to(type, saturate(feature, range_of(type)) + use.zero_point(1));
      });
  for (std::int64_t& sum : sums) sum = wrap_to(kInt32, sum);
  const Requantization to{std::vector{by[1]}, Rounding::kDouble, use.result_zero_point(),
                          range_of(kInt8)};
  return {requantized(call, sums, to).front(), state};
}

}  // namespace mlasim::golden::tflite
