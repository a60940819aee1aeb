#include "sim/import/tflite/translation.hpp"

#include <flatbuffers/flexbuffers.h>

#include <algorithm>
#include <cmath>

#include "kernels/core/error.hpp"
#include "kernels/core/real_math.hpp"
#include "kernels/core/text.hpp"
#include "kernels/graph/choices.hpp"

namespace mlasim::tflite {
namespace {

using enum ElementType;

/// Activation and PaddingScheme number their values as files do.
template <NamedEnum E>
std::string spelled(auto stored, std::string_view what) {
  const int code = static_cast<int>(stored);
  require(code >= 0 && code < std::ssize(names(E{})), "unsupported {} {}", what, code);
  return std::string(name_of(static_cast<E>(code)));
}

Attributes fused(const auto& options, Attributes others = {}) {
  others["activation"] = spelled<Activation>(options.activation(), "fused activation");
  return others;
}

void require_no_activation(const auto& options) {
  require(options.activation() == schema::Activation::NONE, "it cannot have a fused activation");
}

Attributes sliding(const auto& options, Attributes others) {
  others.emplace("stride", Integers{options.stride_h(), options.stride_w()});
  others["padding"] = spelled<PaddingScheme>(options.padding(), "padding");
  return fused(options, std::move(others));
}

Translation plain(const Source& source) { return {source.inputs}; }

template <class Options>
Translation binary(const Source& source) {
  return {source.inputs, fused(options_of<Options>(source.op))};
}

/// LiteRT shifts int16 operands, where the file lets it and all three scales are powers of two.
bool scales_by_shifts(const Source& source) {
  const auto is_power_of_two = [](const TensorInfo& tensor) {
    const std::vector<float>& scales = tensor.quantization.scales;
    if (tensor.type != kInt16 || scales.size() != 1) return false;
    const double exponent = real_function(RealFunction::kLog2, scales.front());
    return std::abs(exponent - std::round(exponent)) < 1e-3;
  };
  return source.arithmetic == Arithmetic::kLitert && is_power_of_two(source.input(0)) &&
         is_power_of_two(source.input(1)) && is_power_of_two(source.result());
}

template <class Options>
Translation arithmetic(const Source& source, std::string_view name) {
  Translation translation = binary<Options>(source);
  const GraphTensor first = source.input(0);
  if (source.arithmetic == Arithmetic::kOnertMicro && !first.quantization.scales.empty() &&
      (first.type == kInt8 || first.type == kInt16)) {
    translation.op = fmt::format("onert.{}", name);
  }
  if constexpr (!std::is_same_v<Options, schema::MulOptions>) {
    if (options_of<Options>(source.op).by_shifts() && scales_by_shifts(source)) {
      translation.attributes["by_shifts"] = true;
    }
  }
  return translation;
}

/// The bias's type is that of an int16 layer's sums. A layer with none may still name it.
Translation with_bias_type(const Source& source, schema::TensorType type, Translation layer) {
  if (type != schema::TensorType::INT32 || layer.operands.size() != 2) return layer;
  const Shape weights = source.known(layer.operands[1]).shape;
  if (source.known(layer.operands[0]).type == kInt16 && !weights.empty()) {
    constexpr std::int64_t kMaxChannels = 1 << 24;
    require(weights[0] <= kMaxChannels, "{} channels, but the limit is {}", weights[0],
            kMaxChannels);
    layer.appended = Tensor::of_integers(kInt32, {weights[0]}, Integers(weights[0]));
  }
  return layer;
}

template <class Options>
Translation convolution(const Source& source) {
  const auto& options = options_of<Options>(source.op);
  const Integers dilation{options.dilation_h(), options.dilation_w()};
  return {source.inputs, sliding(options, {{"dilation", dilation}})};
}

Translation conv_2d(const Source& source) {
  return with_bias_type(source, options_of<schema::Conv2DOptions>(source.op).bias_type(),
                        convolution<schema::Conv2DOptions>(source));
}

Translation conv_3d(const Source& source) {
  const auto& options = options_of<schema::Conv3DOptions>(source.op);
  const Integers stride{options.stride_d(), options.stride_h(), options.stride_w()};
  const Integers dilation{options.dilation_d(), options.dilation_h(), options.dilation_w()};
  return {source.inputs, sliding(options, {{"stride", stride}, {"dilation", dilation}})};
}

/// A transposed convolution's inputs in a file are the result's shape, the weights, the input and
/// the bias. Some of Micro's files give that shape on the result alone.
Translation transposed(const Source& source, std::size_t rank, Attributes attributes) {
  source.require_inputs(source.inputs.size() > 3 ? 4 : 3);
  const Shape shape =
      source.input(0).constant ? source.integers(0, "the shape") : source.result().shape;
  require(shape.size() == rank, "the result must have {} dimensions, not shape {}", rank,
          to_string(shape));
  std::vector operands{source.inputs[2], source.inputs[1]};
  if (source.inputs.size() > 3) operands.push_back(source.inputs[3]);
  attributes["size"] = Integers(shape.begin() + 1, shape.end() - 1);
  return {operands, attributes};
}

Translation transpose_conv(const Source& source) {
  const auto& options = options_of<schema::TransposeConvOptions>(source.op);
  return with_bias_type(source, options.bias_type(), transposed(source, 4, sliding(options, {})));
}

Translation conv_3d_transpose(const Source& source) {
  return transposed(source, 5, conv_3d(source).attributes);
}

Translation fully_connected(const Source& source) {
  const auto& options = options_of<schema::FullyConnectedOptions>(source.op);
  require(options.weights_format() == 0, "shuffled weights are not supported");
  Attributes attributes = fused(options, {{"keep_dims", options.keep_num_dims()}});
  if (options.asymmetric_inputs()) attributes["asymmetric_inputs"] = true;
  return with_bias_type(source, options.bias_type(), {source.inputs, attributes});
}

Translation batch_matmul(const Source& source) {
  const auto& options = options_of<schema::BatchMatMulOptions>(source.op);
  return {source.inputs,
          {{"adj_x", options.adj_x()},
           {"adj_y", options.adj_y()},
           {"asymmetric_inputs", options.asymmetric_inputs()}}};
}

Translation pool(const Source& source) {
  const auto& options = options_of<schema::Pool2DOptions>(source.op);
  const Integers window{options.window_h(), options.window_w()};
  return {source.inputs, sliding(options, {{"window", window}})};
}

Translation reduction(const Source& source) {
  source.require_inputs(2);
  const bool keep_dims = options_of<schema::ReducerOptions>(source.op).keep_dims();
  return {{source.inputs[0]}, {{"axes", source.integers(1, "the axes")}, {"keep_dims", keep_dims}}};
}

Translation along_axis(const Source& source) {
  source.require_inputs(2);
  return {{source.inputs[0]}, {{"axis", source.integer(1, "the axis")}}};
}

Translation cumsum(const Source& source) {
  const auto& options = options_of<schema::CumsumOptions>(source.op);
  Translation translation = along_axis(source);
  translation.attributes["exclusive"] = options.exclusive();
  translation.attributes["reverse"] = options.reverse();
  return translation;
}

Translation top_k(const Source& source) {
  source.require_inputs(2);
  return {{source.inputs[0]}, {{"k", source.integer(1, "k")}}};
}

Translation suppression(const Source& source) {
  const std::int64_t most = source.integer(2, "max_output_size");
  Translation translation{source.inputs, {{"max_output_size", most}}};
  translation.operands.erase(translation.operands.begin() + 2);
  return translation;
}

Translation softmax(const Source& source) {
  return {source.inputs, {{"beta", double{options_of<schema::SoftmaxOptions>(source.op).beta()}}}};
}

Translation leaky_relu(const Source& source) {
  return {source.inputs,
          {{"alpha", double{options_of<schema::LeakyReluOptions>(source.op).alpha()}}}};
}

Translation gelu(const Source& source) {
  return {source.inputs,
          {{"approximate", options_of<schema::GeluOptions>(source.op).approximate()}}};
}

Translation l2_normalization(const Source& source) {
  require_no_activation(options_of<schema::L2NormOptions>(source.op));
  return plain(source);
}

Translation local_response(const Source& source) {
  const auto& options = options_of<schema::ResponseNormOptions>(source.op);
  return {source.inputs,
          {{"radius", std::int64_t{options.radius()}},
           {"bias", double{options.bias()}},
           {"alpha", double{options.alpha()}},
           {"beta", double{options.beta()}}}};
}

Translation concatenation(const Source& source) {
  const auto& options = options_of<schema::ConcatenationOptions>(source.op);
  require_no_activation(options);
  return {source.inputs, {{"axis", std::int64_t{options.axis()}}}};
}

template <class Options>
Translation resize(const Source& source) {
  source.require_inputs(2);
  const auto& options = options_of<Options>(source.op);
  return {{source.inputs[0]},
          {{"size", source.integers(1, "the size")},
           {"align_corners", options.align_corners()},
           {"half_pixel_centers", options.half_pixel_centers()}}};
}

Translation lstm(const Source& source) {
  constexpr std::size_t kOutputState = 18;
  constexpr std::size_t kCellState = 19;
  const auto& options = options_of<schema::SequenceLstmOptions>(source.op);
  require(source.inputs.size() > kCellState, "{} inputs, but it takes 20 or 24",
          source.inputs.size());
  require(options.activation() == schema::Activation::TANH, "its activation must be tanh");
  require(!options.diagonal_recurrence(), "diagonal recurrent weights are not supported");
  const std::vector states{source.inputs[kOutputState], source.inputs[kCellState]};
  std::vector operands{source.inputs[0], states[0], states[1]};
  Integers slots;
  for (std::size_t slot = 1; slot < source.inputs.size(); ++slot) {
    if (source.inputs[slot] == kAbsent || slot == kOutputState || slot == kCellState) continue;
    operands.push_back(source.inputs[slot]);
    slots.push_back(static_cast<std::int64_t>(slot));
  }
  return {.operands = operands,
          .attributes = {{"slots", slots},
                         {"time_major", options.time_major()},
                         {"cell_clip", double{options.cell_clip()}},
                         {"proj_clip", double{options.proj_clip()}},
                         {"asymmetric_inputs", options.asymmetric_inputs()}},
          .states = states};
}

/// The file's inputs are the input, both weights, the bias and the state.
Translation svdf(const Source& source) {
  source.require_inputs(5);
  const auto& options = options_of<schema::SvdfOptions>(source.op);
  const std::vector<Index>& inputs = source.inputs;
  std::vector operands{inputs[0], inputs[4], inputs[1], inputs[2]};
  if (inputs[3] != kAbsent) operands.push_back(inputs[3]);
  return {.operands = operands,
          .attributes = fused(options, {{"rank", std::int64_t{options.rank()}}}),
          .states = {inputs[4]}};
}

Translation detection(const Source& source) {
  const std::vector<std::uint8_t> bytes = to_vector(source.op.custom_options());
  require(flexbuffers::VerifyBuffer(bytes.data(), bytes.size()), "its options are corrupt");
  const flexbuffers::Map options = flexbuffers::GetRoot(bytes).AsMap();
  const auto real = [&](const char* key) { return double{options[key].AsFloat()}; };
  Attributes attributes{
      {"use_regular_nms", options["use_regular_nms"].AsBool()},
      {"score_threshold", real("nms_score_threshold")},
      {"iou_threshold", real("nms_iou_threshold")},
      {"scales", std::vector{real("y_scale"), real("x_scale"), real("h_scale"), real("w_scale")}}};
  for (const char* key :
       {"num_classes", "max_detections", "max_classes_per_detection", "detections_per_class"}) {
    if (!options[key].IsNull()) attributes[key] = options[key].AsInt64();
  }
  return {source.inputs, attributes, "tflite.detection_postprocess"};
}

Rules all_rules() {
  using namespace schema;
  Rules rules = {
      {"ADD", [](const Source& source) { return arithmetic<AddOptions>(source, "add"); }},
      {"SUB", [](const Source& source) { return arithmetic<SubOptions>(source, "sub"); }},
      {"MUL", [](const Source& source) { return arithmetic<MulOptions>(source, "mul"); }},
      {"DIV", binary<DivOptions>},
      {"CONV_2D", conv_2d},
      {"CONV_3D", conv_3d},
      {"CONV_3D_TRANSPOSE", conv_3d_transpose},
      {"DEPTHWISE_CONV_2D", convolution<DepthwiseConv2DOptions>},
      {"TRANSPOSE_CONV", transpose_conv},
      {"FULLY_CONNECTED", fully_connected},
      {"BATCH_MATMUL", batch_matmul},
      {"AVERAGE_POOL_2D", pool},
      {"MAX_POOL_2D", pool},
      {"L2_POOL_2D", pool},
      {"ARG_MAX", along_axis},
      {"ARG_MIN", along_axis},
      {"CUMSUM", cumsum},
      {"TOPK_V2", top_k},
      {"NON_MAX_SUPPRESSION_V4", suppression},
      {"NON_MAX_SUPPRESSION_V5", suppression},
      {"SOFTMAX", softmax},
      {"LEAKY_RELU", leaky_relu},
      {"GELU", gelu},
      {"L2_NORMALIZATION", l2_normalization},
      {"LOCAL_RESPONSE_NORMALIZATION", local_response},
      {"CONCATENATION", concatenation},
      {"RESIZE_BILINEAR", resize<BilinearOptions>},
      {"RESIZE_NEAREST_NEIGHBOR", resize<NearestOptions>},
      {"UNIDIRECTIONAL_SEQUENCE_LSTM", lstm},
      {"SVDF", svdf},
      {"CUSTOM TFLite_Detection_PostProcess", detection}};
  for (const char* name :
       {"MEAN", "SUM", "REDUCE_PROD", "REDUCE_MAX", "REDUCE_MIN", "REDUCE_ANY", "REDUCE_ALL"}) {
    rules[name] = reduction;
  }
  for (const char* name : {"ABS",
                           "ADD_N",
                           "ATAN2",
                           "BITCAST",
                           "BITWISE_XOR",
                           "CAST",
                           "CEIL",
                           "COS",
                           "DEQUANTIZE",
                           "DYNAMIC_UPDATE_SLICE",
                           "ELU",
                           "EQUAL",
                           "EXP",
                           "FLOOR",
                           "FLOOR_DIV",
                           "FLOOR_MOD",
                           "GATHER_ND",
                           "GREATER",
                           "GREATER_EQUAL",
                           "HARD_SWISH",
                           "LESS",
                           "LESS_EQUAL",
                           "LOG",
                           "LOGICAL_AND",
                           "LOGICAL_NOT",
                           "LOGICAL_OR",
                           "LOGISTIC",
                           "LOG_SOFTMAX",
                           "MAXIMUM",
                           "MINIMUM",
                           "NEG",
                           "NOT_EQUAL",
                           "POW",
                           "PRELU",
                           "QUANTIZE",
                           "RELU",
                           "RELU6",
                           "RELU_0_TO_1",
                           "RELU_N1_TO_1",
                           "RIGHT_SHIFT",
                           "ROUND",
                           "RSQRT",
                           "SELECT",
                           "SELECT_V2",
                           "SIGN",
                           "SIN",
                           "SQRT",
                           "SQUARE",
                           "SQUARED_DIFFERENCE",
                           "TANH"}) {
    rules[name] = plain;
  }
  rules.merge(movement_rules());
  return rules;
}

const Rules& rules() {
  static const Rules table = all_rules();
  return table;
}

}  // namespace

GraphTensor Source::input(std::size_t position) const {
  require(position < inputs.size(), "{} inputs, but it takes {}", inputs.size(), position + 1);
  return known(inputs[position]);
}

void Source::require_inputs(std::size_t count) const {
  require(inputs.size() == count, "{} inputs, but it takes {}", inputs.size(), count);
}

Integers Source::integers(std::size_t position, std::string_view role) const {
  const GraphTensor tensor = input(position);
  if (std::ranges::count(tensor.shape, 0) > 0) return {};
  if (!tensor.constant || is_float(tensor.type)) refuse("{} must be constant integers", role);
  return tensor.constant->integers();
}

std::int64_t Source::integer(std::size_t position, std::string_view role) const {
  const Integers values = integers(position, role);
  require(values.size() == 1, "{} must be one number, not {}", role, values.size());
  return values.front();
}

bool can_translate(std::string_view name) { return rules().contains(name); }

Translation translate(std::string_view name, const Source& source) {
  Translation translation = rules().at(name)(source);
  if (translation.op.empty()) translation.op = "tflite." + lower_case(name);
  return translation;
}

}  // namespace mlasim::tflite
