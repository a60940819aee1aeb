#include "sim/quantize/forms.hpp"

#include <algorithm>
#include <numeric>

#include "kernels/core/error.hpp"
#include "kernels/graph/compose/expr.hpp"
#include "kernels/graph/operator_table.hpp"
#include "sim/quantize/target.hpp"

namespace mlasim::quantize {
namespace {

using compose::Expr;
using compose::Exprs;
using enum ElementType;

using Formula = std::function<Expr(const Exprs& operands)>;

Graph graph_of(const std::vector<TensorInfo>& operands, const Formula& formula) {
  Graph body;
  Exprs inputs;
  for (const TensorInfo& info : operands) inputs.emplace_back(body, body.add_input(info));
  body.add_output(formula(inputs).id());
  return body;
}

/// One node for a whole formula, so that the compiler keeps its steps out of memory.
TensorId fused(Graph& graph, const std::vector<TensorId>& operands, const Encoding& encoding,
               const std::string& name, const Formula& formula, bool on_ev = false) {
  std::vector<TensorInfo> infos;
  for (const TensorId id : operands) infos.push_back(graph.tensor(id).info());
  const Subgraph body = std::make_shared<Graph>(graph_of(infos, formula));
  return graph.add_node(on_ev ? "core.fused_ev" : "core.fused", operands, {{"body", body}},
                        {name, encoding.type, encoding.quantization()});
}

TensorId fused(const Site& site, const Formula& formula) {
  // Only float32 has an encoding to choose. A comparison, say, gives its own type.
  const ElementType own = site.network.graph.tensor(site.layer.results.front()).type;
  return fused(site.graph, site.operands, own == kFloat32 ? site.encoding : Encoding{own},
               site.name, formula);
}

Expr real(const Expr& x) {
  const Encoding encoding = encoding_of(x.graph().tensor(x.id()));
  if (encoding.scale == 0) return is_small_float(x.type()) ? cast(x, kFloat32) : x;
  const Expr steps = cast(x, kFloat32);
  return (encoding.zero_point == 0 ? steps : steps - encoding.zero_point) * encoding.scale;
}

Expr stored(const Expr& x, const Encoding& encoding) {
  if (is_float(encoding.type)) return cast(x, encoding.type);
  const Expr steps = x * (1.0 / encoding.scale);
  return cast(encoding.zero_point == 0 ? steps : steps + encoding.zero_point, encoding.type);
}

Form through_floats(const Site& site) {
  const auto formula = [&](Exprs operands) {
    // The arrays take bfloat16 as it is, and faster than float32.
    const bool multiplies = site.layer.kind == Kind::kMatmul && is_float(operands[0].type()) &&
                            is_float(operands[1].type());
    for (std::size_t i = 0; i < operands.size() && !multiplies; ++i) {
      const ElementType own = site.network.graph.tensor(site.layer.operands[i]).type;
      if (own == kFloat32) operands[i] = real(operands[i]);
    }
    const Expr result = replayed(site.network, site.layer, operands);
    return result.type() == kFloat32 ? stored(result, site.encoding) : result;
  };
  return {fused(site, formula), true};
}

const Shape& result_shape(const Site& site) {
  return site.network.graph.tensor(site.layer.results.front()).shape;
}

Encoding input_encoding(const Site& site, std::size_t position = 0) {
  return encoding_of(site.graph.tensor(site.operands[position]));
}

/// An operator that requantizes, and then a reshape if the layer ends in one.
Form scaled(const Site& site, std::string_view op, const std::vector<TensorId>& operands,
            Attributes attributes) {
  attributes["rounding"] = std::string(name_of(site.options.rounding));
  if (site.layer.activation != Activation::kNone) {
    attributes["activation"] = std::string(name_of(site.layer.activation));
  }
  const Shape& own =
      site.network.graph.tensor(site.network.first_node(site.layer).outputs[0]).shape;
  const bool reshapes = own != result_shape(site);
  ResultInfo info{site.name + (reshapes ? "/unshaped" : ""), site.encoding.type,
                  site.encoding.quantization()};
  const TensorId result = site.graph.add_node(op, operands, std::move(attributes), info);
  if (!reshapes) return {result};
  info.name = site.name;
  return {site.graph.add_node("tflite.reshape", {result}, {{"shape", result_shape(site)}}, info)};
}

struct Weights {
  std::vector<std::int8_t> steps;
  std::vector<float> scales;
  std::vector<std::int64_t> bias;
};

/// A scale for each channel. A channel with next to no weights gets a coarser one, which leaves
/// room for its bias in the accumulator and keeps its multiplier above zero.
std::vector<float> weight_scales(const Site& site) {
  const Layer& layer = site.layer;
  const double input = input_encoding(site).scale;
  const double unit = site.encoding.scale / input;
  const double most_bias = site.encoding.type == kInt8 ? 0x1p30 : 0x1p38;
  const std::size_t row = layer.weights.size() / layer.bias.size();
  std::vector<float> scales;
  for (std::size_t c = 0; c < layer.bias.size(); ++c) {
    const auto [least, greatest] =
        std::ranges::minmax(std::span(layer.weights).subspan(c * row, row));
    double scale = std::max({std::max(-least, greatest) / 127.0,
                             std::abs(layer.bias[c]) / input / most_bias, unit * 0x1p-30});
    if (site.options.requantize == Requantize::kShift) {
      int exponent = 0;
      std::frexp(scale / unit, &exponent);
      scale = std::ldexp(unit, exponent);
    }
    scales.push_back(static_cast<float>(scale));
  }
  if (!site.options.per_channel) std::ranges::fill(scales, std::ranges::max(scales));
  return scales;
}

Weights quantized_weights(const Site& site) {
  const Layer& layer = site.layer;
  Weights weights{.scales = weight_scales(site)};
  const double input = input_encoding(site).scale;
  const std::size_t row = layer.weights.size() / layer.bias.size();
  const std::size_t per_group = layer.bias.size() / (site.mean_patch.size() / row);
  for (std::size_t c = 0; c < layer.bias.size(); ++c) {
    const double scale = weights.scales[c];
    double mean_error = 0;
    for (std::size_t k = 0; k < row; ++k) {
      const double weight = layer.weights[c * row + k];
      const double steps = std::clamp(std::round(weight / scale), -127.0, 127.0);
      weights.steps.push_back(static_cast<std::int8_t>(steps));
      mean_error += (steps * scale - weight) * site.mean_patch[c / per_group * row + k];
    }
    const double bias = layer.bias[c] - (site.options.bias_correction ? mean_error : 0);
    weights.bias.push_back(std::llround(bias / (input * scale)));
  }
  if (!site.options.per_channel) weights.scales.resize(1);
  return weights;
}

/// TFLite's operators pad as "same" or not at all, so any other padding is a node of its own.
TensorId padded(const Site& site, const Shape& taps, Attributes& attributes) {
  const Node& node = site.network.first_node(site.layer);
  const TensorId x = site.operands.front();
  const TensorInfo input = site.graph.tensor(x).info();
  const auto& before = node.get<Shape>("before");
  const auto& after = node.get<Shape>("after");
  attributes["stride"] = node.get<Shape>("stride");
  attributes["dilation"] = node.get<Shape>("dilation");
  if (before == Shape{0, 0} && after == before) return x;
  const Shape& result = site.network.graph.tensor(node.outputs[0]).shape;
  const auto is_same = [&](std::size_t axis) {
    const std::int64_t stride = node.get<Shape>("stride")[axis];
    const std::int64_t outputs = ceil_div(input.shape[axis + 1], stride);
    const std::int64_t reach =
        (outputs - 1) * stride + (taps[axis] - 1) * node.get<Shape>("dilation")[axis] + 1;
    return outputs == result[axis + 1] &&
           before[axis] == std::max<std::int64_t>(reach - input.shape[axis + 1], 0) / 2;
  };
  if (is_same(0) && is_same(1)) {
    attributes["padding"] = std::string("same");
    return x;
  }
  return site.graph.add_node("tflite.pad", {x},
                             {{"before", Shape{0, before[0], before[1], 0}},
                              {"after", Shape{0, after[0], after[1], 0}},
                              {"value", std::int64_t{input_encoding(site).zero_point}}},
                             {site.name + "/padded", input.type, input.quantization});
}

/// With a row for each output channel.
Shape weights_shape(const Site& site) {
  const Node& node = site.network.first_node(site.layer);
  const std::int64_t channels = std::ssize(site.layer.bias);
  if (node.op->name == "core.conv") return site.network.graph.tensor(node.inputs[1]).shape;
  return {channels, std::ssize(site.layer.weights) / channels};
}

Form integer_product(const Site& site) {
  auto [steps, scales, bias] = quantized_weights(site);
  Shape shape = weights_shape(site);
  const std::int64_t channels = shape.front();
  TensorId x = site.operands.front();
  const bool depthwise = shape.size() == 4 && shape[3] == 1 && site.graph.tensor(x).shape[3] > 1;
  std::string_view op = "tflite.fully_connected";
  Attributes attributes;
  if (shape.size() == 4) {
    op = depthwise ? "tflite.depthwise_conv_2d" : "tflite.conv_2d";
    x = padded(site, {shape[1], shape[2]}, attributes);
  } else {
    attributes["keep_dims"] = true;
  }
  if (depthwise) {
    const std::vector<std::int8_t> rows = steps;
    const std::size_t taps = rows.size() / channels;
    for (std::size_t k = 0; k < rows.size(); ++k) steps[k % taps * channels + k / taps] = rows[k];
    std::swap(shape[0], shape[3]);
  }
  // A multiplier of one bit and a sign is a power of two.
  if (site.options.requantize == Requantize::kShift) {
    attributes["multiplier_bits"] = std::int64_t{2};
  }

  std::vector<float> bias_scales = scales;
  for (float& scale : bias_scales) scale *= input_encoding(site).scale;
  const TensorId weights_id = site.graph.add_constant(
      site.name + "/weights", Tensor::from(kInt8, shape, steps), {scales, {0}, depthwise ? 3 : 0});
  const ElementType bias_type = site.encoding.type == kInt8 ? kInt32 : kInt64;
  const TensorId bias_id = site.graph.add_constant(
      site.name + "/bias", Tensor::of_integers(bias_type, {channels}, bias), {bias_scales, {0}});
  return scaled(site, op, {x, weights_id, bias_id}, std::move(attributes));
}

Form bfloat_product(const Site& site) {
  const Layer& layer = site.layer;
  const Node& node = site.network.first_node(layer);
  return {fused(site, [&](const Exprs& operands) {
    Graph& body = operands[0].graph();
    Attributes attributes = node.attributes;
    if (node.op->name == "core.matmul") attributes["transposed"] = true;
    const Expr weights =
        compose::constant(body, Tensor::from(kBfloat16, weights_shape(site), layer.weights));
    const Expr bias =
        compose::constant(body, Tensor::of_reals(kFloat32, {std::ssize(layer.bias)}, layer.bias));
    Expr sum = compose::apply(node.op->name, {operands[0], weights, bias}, attributes,
                              {{.type = kFloat32}})[0];
    const auto [least, greatest] = bounds_of(layer.activation);
    if (std::isfinite(least)) sum = maximum(sum, least);
    if (std::isfinite(greatest)) sum = minimum(sum, greatest);
    return reshape(cast(sum, kBfloat16), result_shape(site));
  })};
}

/// The layer's float result for each of the 256 inputs.
Form table(const Site& site) {
  Shape steps(256);
  std::iota(steps.begin(), steps.end(), -128);
  const Tensor inputs = Tensor::of_integers(kInt8, {256}, steps);
  const Tensor reals =
      function_values(site.network, site.layer, decoded(inputs, input_encoding(site)));
  const TensorId entries =
      site.graph.add_constant(site.name + "/table", encoded(reals, site.encoding));
  return {site.graph.add_node("core.table", {site.operands[0], entries}, {},
                              {site.name, site.encoding.type, site.encoding.quantization()})};
}

/// TFLite's recipe spreads [0, 1) over its result's type. Long rows have only small probabilities,
/// so for any other scale it gives 16 bits, which are then rescaled.
Form softmax(const Site& site) {
  constexpr Encoding kWide{kInt16, 0x1p-16F, -32768};
  const bool direct = site.encoding == kProbability;
  const Encoding& own = direct ? kProbability : kWide;
  const TensorId result =
      site.graph.add_node("tflite.softmax", site.operands, {{"beta", site.layer.factor}},
                          {site.name + (direct ? "" : "/wide"), own.type, own.quantization()});
  return {direct ? result : add_conversion(site.graph, result, site.encoding, site.name, false)};
}

/// Sums stored values, where padding is the zero point, and rescales once.
Form average(const Site& site) {
  constexpr std::int64_t kMostTerms = 65535;
  const Node& node = site.network.first_node(site.layer);
  const Encoding input = input_encoding(site);
  const bool pools = site.layer.kind == Kind::kAveragePool;
  const Graph& from = site.network.graph;
  const std::int64_t terms =
      pools ? element_count(node.get<Shape>("size"))
            : element_count(from.tensor(node.inputs[0]).shape) / element_count(result_shape(site));
  if (terms > kMostTerms) return through_floats(site);
  return {fused(site, [&](const Exprs& operands) {
    Expr x = operands[0];
    Attributes attributes = node.attributes;
    if (pools && input.zero_point != 0) {
      const auto around = [&](const char* side) {
        attributes[side] = Shape{0, 0};
        return Shape{0, node.get<Shape>(side)[0], node.get<Shape>(side)[1], 0};
      };
      const Shape before = around("before");
      const Shape after = around("after");
      if (before != Shape(4) || after != before) x = pad(x, before, after, input.zero_point);
    }
    const Expr sum = compose::apply(node.op->name, {x}, attributes, {{.type = kInt32}})[0];
    const double factor = site.layer.factor * input.scale / site.encoding.scale;
    const compose::FixedScaling scaling{
        .multipliers = {to_multiplier(factor)},
        .rounding = Rounding::kTiesToEven,
        .input_zero_point = static_cast<std::int32_t>(terms * input.zero_point),
        .output_zero_point = site.encoding.zero_point};
    return reshape(rescale(sum, scaling, site.encoding.type), result_shape(site));
  })};
}

Form moved(const Site& site) {
  const Node& node = site.network.first_node(site.layer);
  return {site.graph.add_node(node.op->name, site.operands, node.attributes,
                              {site.name, site.encoding.type, site.encoding.quantization()})};
}

Form in_integers(const Site& site) {
  const bool narrow = site.encoding.type == kInt8;
  switch (site.layer.kind) {
    case Kind::kProduct:
      return integer_product(site);
    case Kind::kMatmul:
      return scaled(site, "tflite.batch_matmul", site.operands,
                    {{"adj_y", site.network.first_node(site.layer).get<bool>("transposed")}});
    case Kind::kAdd:
    case Kind::kSub:
    case Kind::kMul:
      return scaled(site, "tflite." + std::string(name_of(site.layer.kind)), site.operands, {});
    case Kind::kAveragePool:
    case Kind::kMean:
      return average(site);
    case Kind::kFunction:
      return narrow ? table(site) : through_floats(site);
    case Kind::kSoftmax:
      return narrow ? softmax(site) : through_floats(site);
    default:
      return through_floats(site);
  }
}

/// Each integer operator has its own limits on scales, and refuses what is past them. A graph
/// cannot take nodes back, so `form` is tried on one of its own, with stand-ins for the operands.
bool is_accepted(const Graph& graph, const std::vector<TensorId>& operands,
                 const std::function<void(Graph&, std::vector<TensorId>)>& form) {
  Graph trial;
  std::vector<TensorId> ids;
  for (const TensorId id : operands) {
    const GraphTensor& tensor = graph.tensor(id);
    ids.push_back(tensor.constant
                      ? trial.add_constant(tensor.name, *tensor.constant, tensor.quantization)
                      : trial.add_input(tensor.info()));
  }
  try {
    form(trial, std::move(ids));
  } catch (const InputError&) {
    return false;
  }
  return true;
}

bool fits_integers(const Site& site) {
  return is_accepted(site.graph, site.operands, [&](Graph& trial, std::vector<TensorId> operands) {
    in_integers({site.network, site.layer, site.options, site.mean_patch, trial,
                 std::move(operands), site.encoding, site.name});
  });
}

}  // namespace

// A target's handlers may mix types or scales as they like: the form through floats takes any.
Form add_layer(const Site& site) {
  const Kind kind = site.layer.kind;
  const bool copies = kind == Kind::kMove || kind == Kind::kMaximum;
  for (std::size_t i = 0; i < site.operands.size(); ++i) {
    if (site.network.graph.tensor(site.layer.operands[i]).type != kFloat32) continue;
    const Encoding input = input_encoding(site, i);
    if (copies ? input != site.encoding : input.type != site.encoding.type) {
      return through_floats(site);
    }
  }
  if (copies) return moved(site);
  if (!is_float(site.encoding.type)) {
    return fits_integers(site) ? in_integers(site) : through_floats(site);
  }
  if (kind == Kind::kProduct && site.encoding.type == kBfloat16) return bfloat_product(site);
  return through_floats(site);
}

TensorId add_conversion(Graph& graph, TensorId x, const Encoding& encoding, const std::string& name,
                        bool is_port) {
  const bool from_float = is_float(graph.tensor(x).type);
  const auto requantize = [&](Graph& to, std::vector<TensorId> operands) {
    return to.add_node("tflite.quantize", std::move(operands),
                       {{"rounding", std::string("single")}},
                       {name, encoding.type, encoding.quantization()});
  };
  if (!from_float && !is_float(encoding.type) && is_accepted(graph, {x}, requantize)) {
    return requantize(graph, {x});
  }
  if (is_port && from_float != is_float(encoding.type)) {
    return graph.add_node(is_float(encoding.type) ? "tflite.dequantize" : "tflite.quantize", {x},
                          {}, {name, encoding.type, encoding.quantization()});
  }
  const auto formula = [&](const Exprs& operands) { return stored(real(operands[0]), encoding); };
  return fused(graph, {x}, encoding, name, formula, is_port);
}

}  // namespace mlasim::quantize
