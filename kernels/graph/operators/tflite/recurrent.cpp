// Layers with a memory. Each takes its states as operands, and gives their new values after its
// result.

#include <algorithm>

#include "kernels/graph/compose/floats.hpp"
#include "kernels/graph/operators/tflite/formulas.hpp"

namespace mlasim::lite {
namespace {

constexpr std::int64_t kMaxSteps = 1024;

// LiteRT's LSTM has its curves in 16-bit fixed point: the recipes of fixed_point_math.hpp, with
// each product rounded to 16 bits. The numbers are held in int32.

constexpr std::int32_t kOne16 = 32767;

Expr times(const Expr& a, const Expr& b) { return mul_high(a, b << 16); }
Expr times(const Expr& a, std::int32_t b) { return mul_high(a, b * 65536); }

/// e^-magnitude, for one with `integer_bits`.
Expr decay(const Expr& magnitude, int integer_bits) {
  const int quarter_bit = 13 - integer_bits;
  const Expr rest = (-magnitude & ((1 << quarter_bit) - 1)) - (1 << quarter_bit);
  const Expr quarters = rest + magnitude;
  const Expr t = (rest << integer_bits) + fixed16(1.0 / 8);
  const Expr t2 = times(t, t);
  const Expr inner = round_right(times(t2, t2), 2) + times(t2, t);
  const Expr tail = round_right(times(inner, fixed16(1.0 / 3)) + t2, 1);
  Expr result =
      minimum(times(t + tail, fixed16(kExpOfMinusEighth)) + fixed16(kExpOfMinusEighth), kOne16);
  for (int bit = 0; bit < std::min(integer_bits + 2, 7); ++bit) {
    const Expr clear = equal(quarters & (1 << (quarter_bit + bit)), 0);
    result = select(clear, result, times(result, fixed16(kExpOfBits[bit])));
  }
  return integer_bits > 5 ? select(magnitude > (32 << (15 - integer_bits)), 0, result) : result;
}

/// 2 / (1 + x) in Q2.
Expr twice_reciprocal(const Expr& x) {
  const Expr half = ((x + 32768) >> 1) << 16;
  Expr r = mul_high(half, fixed16(-32.0 / 17, 2)) + fixed16(48.0 / 17, 2);
  for (int step = 0; step < 3; ++step) r = r + (times(r, fixed16(1, 2) - mul_high(half, r)) << 2);
  return r;
}

Expr short_logistic(const Expr& q3) {
  const Expr upper = minimum(twice_reciprocal(decay(abs(q3), 3)) << 1, kOne16);
  return select(equal(q3, 0), fixed16(0.5), select(q3 > 0, upper, kOne16 - upper));
}

Expr short_tanh(const Expr& x, int integer_bits) {
  const Expr r = twice_reciprocal(decay(abs(x), integer_bits + 1));
  return sign(x) * minimum((r - fixed16(1, 2)) << 2, kOne16);
}

Expr saturated(const Expr& x) { return clamp(x, least_of(kInt16), greatest_of(kInt16)); }

/// An LSTM's steps. The inputs' part of every gate is worked out for all of them at once.
class Lstm {
 public:
  Lstm(const Expansion& node, const Use& use) : node_(node), use_(use) {
    coupled_ = !parameter(kInputWeights);
    if (use.quantized()) scaling_ = lstm_scaling(use);
  }

  /// [rows, gates x cells], from [rows, features].
  Expr from_inputs(const Expr& x) const {
    if (!scaling_) return for_gates([&](int gate) { return product(x, kInputWeights + gate); });
    const Expr biases = for_gates([&](int gate) { return needed(kGateBiases + gate); });
    return integer_product(x, 0, kInputWeights, biases, scaling_->from_input, kInt16);
  }

  /// Replaces the output and the cell state.
  void step(const Expr& from_input, Expr& output, Expr& cell) const {
    if (scaling_) {
      integer_step(*scaling_, from_input, output, cell);
    } else {
      float_step(from_input, output, cell);
    }
  }

 private:
  std::optional<Expr> parameter(int slot) const {
    const auto position = find_slot(node_.node(), slot);
    return position ? std::optional(node_.operand(*position)) : std::nullopt;
  }
  Expr needed(int slot) const { return node_.operand(slot_position(node_.node(), slot)); }
  int first_gate() const { return coupled_ ? kForgetGate : kInputGate; }

  Expr for_gates(const std::function<Expr(int)>& make, std::int64_t axis = -1) const {
    Exprs parts;
    for (int gate = first_gate(); gate <= kOutputGate; ++gate) parts.push_back(make(gate));
    return concat(parts, axis);
  }

  Expr part(const Expr& gates, int gate) const {
    const std::int64_t cells = gates.extent(1) / (4 - first_gate());
    return slice_axis(gates, 1, (gate - first_gate()) * cells, cells);
  }

  Expr product(const Expr& x, int slot) const {
    const Expr weights = needed(slot);
    if (weights.type() == kFloat32) return matmul(x, weights, {.accumulator = kFloat32}, true);
    return hybrid_product(x, {1}, use_.flag("asymmetric_inputs"),
                          node_.info(slot_position(node_.node(), slot)),
                          [&](const Expr& steps) { return matmul(steps, weights, {}, true); });
  }

  Expr real_parameter(int slot) const {
    return dequantized(needed(slot), node_.info(slot_position(node_.node(), slot)).quantization);
  }

  void float_step(const Expr& from_input, Expr& output, Expr& cell) const {
    const auto clipped = [&](const Expr& x, std::string_view attribute) {
      const double bound = node_.get<double>(attribute);
      return bound > 0 ? clamp(x, -bound, bound) : x;
    };
    const auto sum = [&](int gate) {
      const bool normalized = parameter(kNormWeights + gate).has_value();
      const Expr bias = needed(kGateBiases + gate);
      const Expr start = normalized ? part(from_input, gate) : part(from_input, gate) + bias;
      Expr total = start + product(output, kRecurrentWeights + gate);
      const int peephole = kPeepholeWeights + std::min(gate, 2);
      if (gate != kCellGate && parameter(peephole)) total = total + cell * real_parameter(peephole);
      return normalized ? standardize(total, {1}, 1e-8) * needed(kNormWeights + gate) + bias
                        : total;
    };
    const Expr forget = sigmoid(sum(kForgetGate));
    const Expr admit = coupled_ ? 1 - forget : sigmoid(sum(kInputGate));
    cell = clipped(forget * cell + admit * tanh(sum(kCellGate)), "cell_clip");
    output = tanh(cell) * sigmoid(sum(kOutputGate));
    if (!parameter(kProjectionWeights)) return;
    output = product(output, kProjectionWeights);
    if (const auto bias = parameter(kProjectionBias)) output = output + *bias;
    output = clipped(output, "proj_clip");
  }

  Expr integer_product(const Expr& x, std::size_t operand, int slot, std::optional<Expr> bias,
                       const std::array<Multiplier, 4>& by, ElementType type) const {
    const bool wide = x.type() == kInt16;
    if (!joined_[operand]) {
      joined_[operand] = for_gates([&](int gate) { return needed(slot + gate); }, 0);
    }
    const Expr weights = joined_[operand].value();
    FixedScaling scaling{.multipliers = {},
                         .rounding = wide ? Rounding::kSingle : Rounding::kDouble};
    for (int gate = first_gate(); gate <= kOutputGate; ++gate) {
      scaling.multipliers.insert(scaling.multipliers.end(), needed(slot + gate).extent(0),
                                 by[gate]);
    }
    const Product product{wide ? kInt64 : kInt32, use_.zero_point(operand), 0, std::move(bias)};
    return cast(rescale(matmul(x, weights, product, true), scaling, type), kInt32);
  }

  void integer_step(const LstmScaling& scaling, const Expr& from_input, Expr& output,
                    Expr& cell) const {
    const bool litert = use_.follows_litert();
    const auto curve = [&](const Expr& x, int bits) {
      return litert ? short_tanh(x, bits) : sampled_tanh(x, lstm_curve_multiplier(bits));
    };
    // Micro saturates the state's part before it adds that.
    const Expr sums =
        saturated(from_input + integer_product(output, 1, kRecurrentWeights, {}, scaling.from_state,
                                               litert ? kInt32 : kInt16));
    const Expr gates =
        litert ? short_logistic(sums) : sampled_logistic(sums, lstm_curve_multiplier(3));
    const Expr forget = part(gates, kForgetGate);
    const Expr admit = coupled_ ? kOne16 - forget : part(gates, kInputGate);
    const Expr kept =
        rescaled(forget * cast(cell, kInt32), scaling.forgetting, scaling.cell_rounding);
    const Expr added =
        rescaled(admit * curve(part(sums, kCellGate), 3), scaling.admitting, scaling.cell_rounding);
    const Expr next =
        clamp(kept + saturated(added), scaling.cell_range.min, scaling.cell_range.max);
    cell = cast(next, kInt16);
    output = rescale(part(gates, kOutputGate) * curve(next, scaling.cell_integer_bits),
                     {.multipliers = {scaling.to_output},
                      .rounding = Rounding::kDouble,
                      .output_zero_point = use_.zero_point(1)},
                     output.type());
  }

  const Expansion& node_;
  const Use& use_;
  bool coupled_ = false;
  std::optional<LstmScaling> scaling_;
  /// All the gates' weights for the input, and for the state, which the steps share.
  mutable std::array<std::optional<Expr>, 2> joined_;
};

/// Refuses a parameter that is not what its slot takes.
void check_parameter(const Use& use, std::int64_t slot, const GraphTensor& tensor,
                     const Shape& sizes) {
  const std::int64_t features = sizes[0];
  const std::int64_t outputs = sizes[1];
  const std::int64_t cells = sizes[2];
  Shape shape{cells};
  if (slot < kPeepholeWeights) shape.push_back(slot < kRecurrentWeights ? features : outputs);
  if (slot == kProjectionWeights) shape = {outputs, cells};
  if (slot == kProjectionBias) shape = {outputs};
  require(tensor.shape == shape, "input {} must be {}, not {}", slot, to_string(shape),
          to_string(tensor.shape));
  if (!use.quantized()) return;
  const bool is_bias = slot >= kGateBiases && slot < kProjectionWeights;
  require(slot < kPeepholeWeights || is_bias,
          "an integer LSTM cannot have peepholes, a projection or layer normalization");
  const ElementType sum = use.input().type == kInt16 ? kInt64 : kInt32;
  require_type(fmt::format("input {}", slot), tensor.type, {is_bias ? sum : kInt8});
}

Exprs sequence_lstm(const Expansion& node) {
  const Use use = use_of(node, node.info(1).quantization);
  require_rank("the input", use.input(), 3);
  const Expr x = use.flag("time_major") ? node.operand(0) : transpose(node.operand(0), {1, 0, 2});
  const std::int64_t steps = x.extent(0);
  const std::int64_t batch = x.extent(1);
  require(steps <= kMaxSteps, "{} time steps, but the limit is {}", steps, kMaxSteps);
  if (!is_float(x.type())) use.scale();
  require_type("the output state", use.input(1).type, {x.type()});
  require_type("the cell state", use.input(2).type, {use.quantized() ? kInt16 : kFloat32});
  Expr output = reshape(node.operand(1), {batch, -1});
  Expr cell = reshape(node.operand(2), {batch, -1});

  const auto& slots = node.get<Integers>("slots");
  require(slots.size() + 3 == node.node().inputs.size(),
          "'slots' must have a number for each parameter");
  for (std::size_t i = 0; i < slots.size(); ++i) {
    check_parameter(use, slots[i], use.input(i + 3),
                    {x.extent(2), output.extent(1), cell.extent(1)});
  }
  require(find_slot(use.node, kProjectionWeights) || output.shape() == cell.shape(),
          "without a projection, the two states must be of one size");

  const Lstm lstm(node, use);
  const Expr from_inputs = lstm.from_inputs(reshape(x, {steps * batch, -1}));
  Exprs outputs;
  for (std::int64_t step = 0; step < steps; ++step) {
    lstm.step(slice_axis(from_inputs, 0, step * batch, batch), output, cell);
    outputs.push_back(output);
  }
  for (const std::size_t state : {1, 2}) {
    node.declared(state).quantization = use.input(state).quantization;
  }
  return {stack(outputs, use.flag("time_major") ? 0 : 1), reshape(output, use.input(1).shape),
          reshape(cell, use.input(2).shape)};
}

/// Each filter's newest feature joins its history, which is then weighted over time.
Exprs svdf(const Expansion& node) {
  const Use use = use_of(node);
  for (const std::size_t i : {0, 2, 3}) {
    require_rank(fmt::format("\"{}\"", use.input(i).name), use.input(i), 2);
  }
  const Expr x = node.operand(0);
  const Expr over_time = node.operand(3);
  const std::int64_t batch = x.extent(0);
  const std::int64_t filters = over_time.extent(0);
  const std::int64_t memory = over_time.extent(1);
  const std::int64_t rank = node.get<std::int64_t>("rank");
  require(rank >= 1 && filters % rank == 0, "{} filters do not divide by rank {}", filters, rank);
  const Shape units{filters / rank};
  const Expr state = reshape(node.operand(1), {batch, filters, memory});
  const auto remember = [&](const Expr& features) {
    const Expr newest = reshape(features, {batch, filters, 1});
    return memory == 1 ? newest : concat({slice_axis(state, 2, 1, memory - 1), newest}, 2);
  };
  const auto total = [&](const Expr& terms) {
    const Expr of_filters = reshape(reduce(Fold::kSum, terms, {2}), {batch, units[0], rank});
    const Expr sum = squeeze(reduce(Fold::kSum, of_filters, {2}), {2});
    return node.has(4) ? sum + reshape(node.operand(4), units) : sum;
  };
  node.declared(1).quantization = use.input(1).quantization;
  if (is_float(x.type())) {
    for (const std::size_t i : {1, 2, 3}) {
      require_type("the state and weights", use.input(i).type, {kFloat32});
    }
    const Expr history = remember(matmul(x, node.operand(2), {.accumulator = kFloat32}, true));
    return {activated(use, total(history * over_time)), reshape(history, use.input(1).shape)};
  }

  require_type("the state", state.type(), {kInt8, kInt16});
  require_type("the time weights", over_time.type(), {state.type()});
  const auto [to_state, to_result] = svdf_multipliers(use);
  const Expr sums = matmul(x, node.operand(2), {.input_zero_point = use.zero_point()}, true);
  // The runtimes clamp a feature before they add the zero point, so that it may wrap.
  const Expr feature = rescaled(sums, to_state, Rounding::kDouble, state.type());
  const Expr history = remember(cast(centered(feature, -use.zero_point(1)), state.type()));
  const Expr sum = total(centered(history, use.zero_point(1)) * cast(over_time, kInt32));
  const Requantization to{std::vector{to_result}, Rounding::kDouble, use.result_zero_point(),
                          range_of(kInt8)};
  return {requantize(sum, to, kInt8), reshape(history, use.input(1).shape)};
}

}  // namespace

void add_recurrent(Rows& rows) {
  constexpr std::array<std::int64_t, 12> kUsual{1, 2, 3, 4, 5, 6, 7, 8, 12, 13, 14, 15};
  add_row(rows, "tflite.unidirectional_sequence_lstm",
          "An LSTM over a sequence. Gives every step's output, and the two new states.",
          {"input", "output_state", "cell_state", "parameters..."}, "int8, int16, float32",
          sequence_lstm,
          {{"slots", Integers(kUsual.begin(), kUsual.end()),
            "each parameter's position among TFLite's 24 inputs"},
           flag_attribute("time_major",
                          "the input is [steps,batch,features], not [batch,steps,features]"),
           {"cell_clip", 0.0, "the greatest magnitude of a cell, if over 0"},
           {"proj_clip", 0.0, "the greatest magnitude of a projected output, if over 0"},
           flag_attribute("asymmetric_inputs", "give floats a zero point, to meet integer weights"),
           runtime_attribute(),
           operators::scale_precision_attribute()});
  add_row(rows, "tflite.svdf", "Filters features over time. Gives its result and the new state.",
          {"input", "state", "feature_weights", "time_weights", "bias?"}, "int8, float32", svdf,
          {integer_attribute("rank", 1, "the filters that add up to one result"),
           operators::activation_attribute(), operators::scale_precision_attribute()});
}

}  // namespace mlasim::lite
