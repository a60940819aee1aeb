// Recurrent layers, unrolled over time.

#include <algorithm>
#include <functional>
#include <ranges>

#include "kernels/graph/compose/floats.hpp"
#include "kernels/graph/operators/onnx/rows.hpp"

namespace mlasim::operators::onnx {
namespace {

/// Each step is some twenty operators of its own.
constexpr std::int64_t kMaxSteps = 4096;

using Squash = std::function<Expr(const Expr&)>;

/// The node's activations, in order. Those that have parameters take the next of each list.
std::vector<Squash> activations_of(const Expansion& node) {
  constexpr std::array kPlain = {"Sigmoid", "Tanh", "Relu", "Softsign", "Softplus"};
  constexpr std::array kAll = {"Sigmoid",  "Tanh",        "Relu",           "Softsign",
                               "Softplus", "HardSigmoid", "Affine",         "ScaledTanh",
                               "Elu",      "LeakyRelu",   "ThresholdedRelu"};
  std::span<const double> alphas = node.get<std::vector<double>>("activation_alpha");
  std::span<const double> betas = node.get<std::vector<double>>("activation_beta");
  const auto next = [](std::span<const double>& left, const char* key, Attributes& into) {
    if (left.empty()) return;
    into[key] = left.front();
    left = left.subspan(1);
  };
  std::vector<Squash> all;
  for (const auto part : std::views::split(node.get<std::string>("activations"), ',')) {
    const std::size_t index = choose("activation", std::string(part.begin(), part.end()), kAll);
    const std::string name = kAll.at(index);
    Attributes given;
    if (index >= kPlain.size()) next(alphas, "alpha", given);
    if (index >= kPlain.size() && index < kPlain.size() + 3) next(betas, "beta", given);
    all.emplace_back([=](const Expr& x) {
      if (name != "Affine" && name != "ScaledTanh") {
        return compose::apply("onnx." + name, {x}, given).front();
      }
      require(given.size() == 2, "{} needs an alpha and a beta", name);
      const double alpha = std::get<double>(given.at("alpha"));
      const double beta = std::get<double>(given.at("beta"));
      return name == "Affine" ? x * alpha + beta : tanh(x * beta) * alpha;
    });
  }
  return all;
}

/// ONNX Runtime's DynamicQuantizeLSTM has its weights' scales and zero points from this input on.
constexpr std::size_t kFirstScale = 8;

bool is_quantized(const Expansion& node) { return node.node().op->inputs.size() > kFirstScale; }

/// `x`, quantized over its own range, times one direction of the integers of input `position`.
Expr quantized_product(const Expansion& node, std::size_t position, std::int64_t direction,
                       const Expr& x) {
  const auto part = [&](std::size_t which) {
    const std::optional<Expr> all = optional_operand(node, which);
    require(all.has_value(), "input {} is missing", which);
    return squeeze(slice_axis(*all, 0, direction, 1), {0});
  };
  const std::size_t scale = kFirstScale + 2 * (position - 1);
  const Exprs stored = compose::apply("onnx.DynamicQuantizeLinear", {x});
  const Exprs sums =
      compose::apply("onnx.MatMulInteger", {stored[0], part(position), stored[2], part(scale + 1)});
  return cast(sums.front(), x.type()) * (stored[1] * part(scale));
}

/// One direction of a recurrent layer. Its states are [batch, hidden].
struct Cell {
  const Expansion& node;
  std::span<const Squash> activations;
  std::int64_t direction;
  std::optional<Expr> recurrence;  ///< [gates x hidden, hidden], unless it is quantized.
  Expr recurrence_bias;
  std::optional<Expr> peepholes;

  Expr activated(std::size_t which, const Expr& x) const {
    if (!node.given("clip")) return activations[which](x);
    return activations[which](clamp(x, -node.get<double>("clip"), node.get<double>("clip")));
  }

  /// What the state `h` adds to `count` gates from `first` on.
  Expr recurred(const Expr& h, std::int64_t first, std::int64_t count) const {
    if (!recurrence) return quantized_product(node, 2, direction, h) + recurrence_bias;
    const std::int64_t hidden = h.extent(1);
    Product product = product_for(h.type());
    product.bias = slice_axis(recurrence_bias, 0, first * hidden, count * hidden);
    return matmul(h, slice_axis(*recurrence, 0, first * hidden, count * hidden), product, true);
  }
};

/// The next states, from the input's share of the gates.
using Step = Exprs (*)(const Cell& cell, const Expr& fed, const Exprs& states);

Exprs simple_step(const Cell& cell, const Expr& fed, const Exprs& states) {
  return {cell.activated(0, fed + cell.recurred(states[0], 0, 1))};
}

/// The gates are update, reset and candidate.
Exprs gru_step(const Cell& cell, const Expr& fed, const Exprs& states) {
  const Expr& h = states[0];
  const std::int64_t hidden = h.extent(1);
  const Exprs inputs = split(fed, 1, {2 * hidden, hidden});
  const Exprs gates =
      split(cell.activated(0, inputs[0] + cell.recurred(h, 0, 2)), 1, {hidden, hidden});
  const Expr kept = is_set(cell.node, "linear_before_reset") ? gates[1] * cell.recurred(h, 2, 1)
                                                             : cell.recurred(gates[1] * h, 2, 1);
  return {(1 - gates[0]) * cell.activated(1, inputs[1] + kept) + gates[0] * h};
}

/// The gates are input, output, forget and candidate.
Exprs lstm_step(const Cell& cell, const Expr& fed, const Exprs& states) {
  const std::int64_t hidden = states[0].extent(1);
  const Exprs sums = split(fed + cell.recurred(states[0], 0, 4), 1, Shape(4, hidden));
  const auto gate = [&](std::int64_t which, const Expr& memory) {
    if (!cell.peepholes) return cell.activated(0, sums[which]);
    return cell.activated(
        0, sums[which] + slice_axis(*cell.peepholes, 0, which * hidden, hidden) * memory);
  };
  const Expr input = gate(0, states[1]);
  const Expr forget = is_set(cell.node, "input_forget") ? 1 - input : gate(2, states[1]);
  const Expr memory = forget * states[1] + input * cell.activated(1, sums[3]);
  return {gate(1, memory) * cell.activations[2](memory), memory};
}

struct Layer {
  Step step;
  std::int64_t gates;
  std::size_t states;
  std::size_t activations;
};

/// Input `position` for one direction, where it has `shape`. Zeros, if it is left out.
Expr of_direction(const Expansion& node, std::size_t position, std::int64_t direction, Shape shape,
                  ElementType type) {
  const std::optional<Expr> all = optional_operand(node, position);
  if (!all) return full(node.graph(), type, shape, 0);
  const std::int64_t axis = (position == 5 || position == 6) && is_set(node, "layout") ? 1 : 0;
  shape.insert(shape.begin() + axis, says(node, "direction", "bidirectional") ? 2 : 1);
  require(all->shape() == shape, "input {} is {}, not {}", position, to_string(all->shape()),
          to_string(shape));
  return cast(squeeze(slice_axis(*all, axis, direction, 1), {axis}), type);
}

/// Every step's output, and then the last states. `x` is [steps, batch, features].
Exprs run_direction(const Expansion& node, const Layer& layer, const Expr& x,
                    std::int64_t direction, std::span<const Squash> activations) {
  const std::int64_t hidden = node.operand(2).extent(is_quantized(node) ? 1 : -1);
  const std::int64_t width = layer.gates * hidden;
  const auto input = [&](std::size_t position, const Shape& shape) {
    return of_direction(node, position, direction, shape, x.type());
  };
  const Exprs biases = split(input(3, {2 * width}), 0, {width, width});
  Cell cell{node, activations, direction, std::nullopt, biases[1]};
  if (!is_quantized(node)) cell.recurrence = input(2, {width, hidden});
  if (layer.states == 2 && optional_operand(node, 7)) cell.peepholes = input(7, {3 * hidden});
  Product product = product_for(x.type());
  product.bias = biases[0];
  const Expr fed = is_quantized(node) ? quantized_product(node, 1, direction, x) + biases[0]
                                      : matmul(x, input(1, {width, x.extent(2)}), product, true);
  const std::optional<Expr> lengths = optional_operand(node, 4);

  Exprs states;
  for (std::size_t i = 0; i < layer.states; ++i) {
    states.push_back(input(5 + i, {x.extent(1), hidden}));
  }
  const bool backward = direction == 1 || says(node, "direction", "reverse");
  Exprs outputs;
  for (std::int64_t i = 0; i < x.extent(0); ++i) {
    const std::int64_t time = backward ? x.extent(0) - 1 - i : i;
    Exprs next = layer.step(cell, squeeze(slice_axis(fed, 0, time, 1), {0}), states);
    outputs.push_back(next.front());
    if (lengths) {
      const Expr live = reshape(*lengths, {x.extent(1), 1}) > time;
      outputs.back() = select(live, next.front(), 0);
      for (std::size_t j = 0; j < next.size(); ++j) next[j] = select(live, next[j], states[j]);
    }
    states = std::move(next);
  }
  if (backward) std::ranges::reverse(outputs);
  states.insert(states.begin(), stack(outputs, 0));
  return states;
}

Exprs recurrent(const Expansion& node, const Layer& layer) {
  const Expr input = float_operand(node);
  require(input.rank() == 3, "X is {}, but it needs three axes", to_string(input.shape()));
  const bool batch_first = is_set(node, "layout");
  const Expr x = move_axis(widened(input), batch_first ? 1 : 0, 0);
  require(x.extent(0) <= kMaxSteps, "{} steps are more than {}", x.extent(0), kMaxSteps);
  const std::vector<Squash> all = activations_of(node);
  require(all.size() == layer.activations || all.size() == 2 * layer.activations,
          "{} activations, but a direction has {}", all.size(), layer.activations);

  std::vector<Exprs> parts(layer.states + 1);
  for (int direction = 0; direction < (says(node, "direction", "bidirectional") ? 2 : 1);
       ++direction) {
    const Exprs made =
        run_direction(node, layer, x, direction,
                      std::span(all).subspan(direction * layer.activations % all.size()));
    for (std::size_t i = 0; i < made.size(); ++i) parts[i].push_back(made[i]);
  }
  Exprs results;
  for (const Exprs& part : parts) {
    const Expr both = stack(part, -3);
    results.push_back(cast(batch_first ? move_axis(both, -2, 0) : both, input.type()));
  }
  if (node.declared_count() == 0) return results;
  return as_asked(node, results);
}

Exprs rnn(const Expansion& node) { return recurrent(node, {simple_step, 1, 1, 1}); }
Exprs gru(const Expansion& node) { return recurrent(node, {gru_step, 3, 1, 2}); }
Exprs lstm(const Expansion& node) { return recurrent(node, {lstm_step, 4, 2, 3}); }

AttributeDefinitions recurrent_attributes(const char* activations,
                                          const AttributeDefinitions& own) {
  static constexpr std::array kDirections = {"forward", "reverse", "bidirectional"};
  const std::vector<double> none;
  return joined({{word("direction", kDirections, "which way time runs"),
                  integer_attribute("hidden_size", 0, "has no effect: R's shape says it"),
                  flag("layout", false, "the batch is the first axis"),
                  {"activations", std::string(activations), "their names, with commas between"},
                  {"activation_alpha", none, "for each activation that has an alpha"},
                  {"activation_beta", none, "for each activation that has a beta"},
                  optional_attribute("clip", 0.0, "the greatest magnitude of a gate's sum")},
                 own});
}

}  // namespace

Rows recurrent_rows() {
  constexpr auto kInputs = "X W R B? sequence_lens? initial_h?";
  const AttributeDefinitions of_lstm = recurrent_attributes(
      "Sigmoid,Tanh,Tanh", {flag("input_forget", false, "forget is 1 less the input gate")});
  return {
      row("onnx.RNN", "simple recurrent layer", kInputs, kFloats, rnn,
          recurrent_attributes("Tanh", {})),
      row("onnx.GRU", "gated recurrent layer", kInputs, kFloats, gru,
          recurrent_attributes("Sigmoid,Tanh", {flag("linear_before_reset", false,
                                                     "the reset gate comes after the product")})),
      row("onnx.LSTM", "long short-term memory layer",
          "X W R B? sequence_lens? initial_h? initial_c? P?", kFloats, lstm, of_lstm),
      row("onnx.DynamicQuantizeLSTM",
          "LSTM with integer weights, which quantizes what they multiply",
          "X W R B? sequence_lens? initial_h? initial_c? P? W_scale? W_zero_point? R_scale? "
          "R_zero_point?",
          kFloats, lstm, of_lstm),
  };
}

}  // namespace mlasim::operators::onnx
