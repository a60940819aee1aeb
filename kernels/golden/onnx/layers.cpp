// Activations, softmax, norms and recurrent layers.

#include <numeric>

#include "kernels/core/real_math.hpp"
#include "kernels/golden/onnx/definitions.hpp"
#include "kernels/graph/operator_table.hpp"

namespace mlasim::golden::onnx {
namespace {

double real_of(const Call& call, std::string_view name) { return call.node.get<double>(name); }

Tensor widened(const Tensor& x) {
  return Tensor::of_reals(accumulator_for(x.type(), x.type()), x.shape(), x.reals());
}

/// x times the second input, plus the third if there is one. Those are taken to have `shape`, if
/// one is given.
Tensors scaled(const Call& call, const Tensor& x, const std::optional<Shape>& shape = {}) {
  const Working round(x.type());
  Reals values = x.reals();
  for (std::size_t position = 1; position < call.inputs.size(); ++position) {
    const Reals other = call.inputs[position].reals();
    const Shape sources =
        broadcast_sources(shape.value_or(call.inputs[position].shape()), call.result().shape);
    for (std::size_t i = 0; i < values.size(); ++i) {
      const double operand = round(other[sources[i]]);
      values[i] = round(position == 1 ? values[i] * operand : values[i] + operand);
    }
  }
  return {Tensor::of_reals(call.result().type, call.result().shape, values)};
}

Shape trailing_axes(const Call& call) {
  Shape axes(call.inputs[0].shape().size() - axis_of(call));
  std::iota(axes.begin(), axes.end(), axis_of(call));
  return axes;
}

Tensors layer_norm(const Call& call) {
  Tensors results = call.node.outputs.size() > 1 ? call.expanded() : Tensors{call.inputs[0]};
  results[0] = scaled(
      call, standardize(widened(call.inputs[0]), trailing_axes(call), real_of(call, "epsilon")))[0];
  return results;
}

Tensors rms_norm(const Call& call) {
  return scaled(
      call, rms_normalize(widened(call.inputs[0]), trailing_axes(call), real_of(call, "epsilon")));
}

Tensors group_norm(const Call& call) {
  const Shape& shape = call.inputs[0].shape();
  const bool last = integer_of(call, "channels_last") != 0;
  const std::int64_t channels = call.inputs[1].size();
  const std::int64_t groups =
      call.node.attributes.contains("num_groups") ? integer_of(call, "num_groups") : channels;
  const std::int64_t pixels = element_count(shape) / shape[0] / channels;
  const Tensor grouped = widened(call.inputs[0])
                             .reshaped(last ? Shape{shape[0], pixels, groups, channels / groups}
                                            : Shape{shape[0], groups, channels / groups, pixels});
  Shape of_channels(shape.size(), 1);
  of_channels[last ? shape.size() - 1 : 1] = channels;
  return scaled(call, standardize(grouped, {last ? 1 : 2, 3}, real_of(call, "epsilon")),
                of_channels);
}

Tensors log_probabilities(const Call& call) {
  const Tensor& x = call.inputs[0];
  const Working round(x.type());
  const Groups groups(x.shape(), {axis_of(call)});
  Reals values = groups.below_peaks(x.reals(), round);
  Reals lesser(groups.count);
  Reals ties(groups.count, -1);
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::int64_t group = groups.of[i];
    if (values[i] == 0) {
      ++ties[group];
    } else {
      lesser[group] = round(lesser[group] + round(real_function(RealFunction::kExp, values[i])));
    }
  }
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double others = round(lesser[groups.of[i]] + ties[groups.of[i]]);
    values[i] = round(values[i] - round(real_function(RealFunction::kLog1p, others)));
  }
  return {Tensor::of_reals(x.type(), x.shape(), values)};
}

/// One sample of one direction of an RNN, GRU or LSTM with the usual activations.
class Recurrence {
 public:
  Recurrence(const Call& call, std::int64_t direction, std::int64_t sample)
      : call_(call),
        round_(call.inputs[0].type()),
        hidden_(call.inputs[2].shape()[2]),
        width_(call.inputs[2].shape()[1]),
        weights_(part(1, direction, call.inputs[1].size() / call.inputs[1].shape()[0])),
        recurrence_(part(2, direction, width_ * hidden_)),
        biases_(part(3, direction, 2 * width_)),
        h_(part(5, direction * call.inputs[0].shape()[1] + sample, hidden_)),
        c_(width_ == 4 * hidden_ ? part(6, direction * call.inputs[0].shape()[1] + sample, hidden_)
                                 : Reals{}) {}

  const Reals& state(std::size_t which) const { return which == 0 ? h_ : c_; }

  void step(std::span<const double> x) {
    const auto fed = [&](std::int64_t row) { return dot(biases_[row], weights_, row, x); };
    const auto recurred = [&](std::int64_t row, const Reals& h) {
      return dot(biases_[width_ + row], recurrence_, row, h);
    };
    const Reals h = h_;
    const auto gate = [&](RealFunction function, std::int64_t which, std::int64_t j) {
      return apply(function, fed(which * hidden_ + j) + recurred(which * hidden_ + j, h));
    };
    using enum RealFunction;
    Reals reset = h;
    for (std::int64_t j = 0; j < hidden_ && width_ == 3 * hidden_; ++j) {
      reset[j] = round_(gate(kSigmoid, 1, j) * h[j]);
    }
    for (std::int64_t j = 0; j < hidden_; ++j) {
      if (width_ == hidden_) {
        h_[j] = gate(kTanh, 0, j);
      } else if (width_ == 3 * hidden_) {
        const std::int64_t row = 2 * hidden_ + j;
        const double kept = integer_of(call_, "linear_before_reset") != 0
                                ? round_(gate(kSigmoid, 1, j) * recurred(row, h))
                                : recurred(row, reset);
        const double update = gate(kSigmoid, 0, j);
        h_[j] = round_(round_(round_(1 - update) * apply(kTanh, fed(row) + kept)) +
                       round_(update * h[j]));
      } else {
        c_[j] = round_(round_(gate(kSigmoid, 2, j) * c_[j]) +
                       round_(gate(kSigmoid, 0, j) * gate(kTanh, 3, j)));
        h_[j] = round_(gate(kSigmoid, 1, j) * apply(kTanh, c_[j]));
      }
    }
  }

 private:
  /// Block `which` of `size` elements of an input, or zeros for one that is left out.
  Reals part(std::size_t position, std::int64_t which, std::int64_t size) const {
    const Tensor* all = optional_input(call_, position);
    if (all == nullptr) return Reals(size);
    const std::size_t bytes = size * size_of(all->type());
    return Tensor(all->type(), {size}, all->storage().slice(which * bytes, bytes)).reals();
  }

  double apply(RealFunction function, double x) const {
    return round_(real_function(function, round_(x)));
  }

  double dot(double sum, const Reals& matrix, std::int64_t row, std::span<const double> x) const {
    for (std::size_t i = 0; i < x.size(); ++i) {
      sum = round_(sum + round_(x[i] * matrix[row * x.size() + i]));
    }
    return sum;
  }

  const Call& call_;
  Working round_;
  std::int64_t hidden_;
  std::int64_t width_;
  Reals weights_;
  Reals recurrence_;
  Reals biases_;
  Reals h_;
  Reals c_;
};

/// The rarer options are left to the expansion.
bool is_usual(const Call& call) {
  for (const char* name : {"activations", "layout", "input_forget"}) {
    const auto row = std::ranges::find(call.node.op->attributes, name, &AttributeDefinition::name);
    if (row == call.node.op->attributes.end()) continue;
    if (call.node.attributes.at(name) != row->default_value) return false;
  }
  return call.node.op->inputs.size() < 8 || optional_input(call, 7) == nullptr;
}

Tensors recurrent(const Call& call) {
  if (!is_usual(call) || call.node.given("clip")) return call.expanded();
  const Shape& shape = call.result().shape;
  const auto [steps, directions, batch, hidden] =
      std::array{shape[0], shape[1], shape[2], shape[3]};
  const Reals x = call.inputs[0].reals();
  const std::int64_t features = call.inputs[0].shape()[2];
  const Tensor* given = optional_input(call, 4);
  const Shape lengths = given != nullptr ? given->integers() : Shape(batch, steps);
  std::array<Reals, 3> results = {Reals(element_count(shape))};
  for (std::int64_t lane = 0; lane < directions * batch; ++lane) {
    const std::int64_t sample = lane % batch;
    const bool backward = lane >= batch || call.node.get<std::string>("direction") == "reverse";
    const std::int64_t length = std::min(lengths[sample], steps);
    Recurrence cell(call, lane / batch, sample);
    for (std::int64_t i = 0; i < length; ++i) {
      const std::int64_t time = backward ? length - 1 - i : i;
      cell.step(std::span(x).subspan((time * batch + sample) * features, features));
      std::ranges::copy(cell.state(0),
                        results[0].begin() + (time * directions * batch + lane) * hidden);
    }
    for (const std::size_t which : {0, 1}) {
      std::ranges::copy(cell.state(which), std::back_inserter(results.at(which + 1)));
    }
  }
  Tensors tensors;
  for (const TensorId id : call.node.outputs) {
    tensors.push_back(Tensor::of_reals(call.result().type, call.graph.tensor(id).shape,
                                       results.at(tensors.size())));
  }
  return tensors;
}

}  // namespace

std::vector<Definition> layer_definitions() {
  return {
      {"onnx.Softmax", [](const Call& c) { return Tensors{softmax(c.inputs[0], axis_of(c))}; }},
      {"onnx.LogSoftmax", log_probabilities},
      {"onnx.Softplus", [](const Call& c) { return Tensors{softplus(c.inputs[0])}; }},
      {"onnx.HardSwish", [](const Call& c) { return Tensors{hard_swish(c.inputs[0])}; }},
      {"onnx.Elu", [](const Call& c) { return Tensors{elu(c.inputs[0], real_of(c, "alpha"))}; }},
      {"onnx.HardSigmoid",
       [](const Call& c) {
         return Tensors{hard_sigmoid(c.inputs[0], real_of(c, "alpha"), real_of(c, "beta"))};
       }},
      {"onnx.Gelu",
       [](const Call& c) {
         return Tensors{gelu(c.inputs[0], c.node.get<std::string>("approximate") == "tanh")};
       }},
      {"onnx.LayerNormalization", layer_norm},
      {"onnx.RMSNormalization", rms_norm},
      {"onnx.InstanceNormalization", group_norm},
      {"onnx.GroupNormalization", group_norm},
      {"onnx.RNN", recurrent},
      {"onnx.GRU", recurrent},
      {"onnx.LSTM", recurrent},
  };
}

}  // namespace mlasim::golden::onnx
