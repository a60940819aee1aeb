// From a step of any opset to one of the newest.

#include <algorithm>

#include "sim/import/onnx/step.hpp"

namespace mlasim::onnx {
namespace {

/// An attribute that later opsets have as an input.
struct Promotion {
  std::string_view ops;
  const char* attribute;
  std::size_t position;
};

constexpr auto kReductions =
    "ReduceSum ReduceProd ReduceMin ReduceMax ReduceMean ReduceL1 ReduceL2 ReduceSumSquare "
    "ReduceLogSum ReduceLogSumExp Squeeze Unsqueeze";

constexpr std::array<Promotion, 14> kPromotions = {{
    {kReductions, "axes", 1},
    {"Split", "split", 1},
    {"Reshape", "shape", 1},
    {"TopK", "k", 1},
    {"Slice", "starts", 1},
    {"Slice", "ends", 2},
    {"Slice", "axes", 3},
    {"Pad", "pads", 1},
    {"Pad", "value", 2},
    {"Clip", "min", 1},
    {"Clip", "max", 2},
    {"Upsample", "scales", 1},
    {"DFT", "axis", 2},
    {"Dropout", "ratio", 1},
}};

Value as_input(const Attribute& attribute, ElementType of_reals) {
  if (const auto* one = std::get_if<std::int64_t>(&attribute)) return list_value({*one});
  if (const auto* real = std::get_if<double>(&attribute)) return scalar_value(of_reals, *real);
  if (const auto* list = std::get_if<Shape>(&attribute)) return list_value(*list);
  const auto* reals = std::get_if<std::vector<double>>(&attribute);
  require(reals != nullptr, "an attribute is text, but must be numbers");
  return constant_value(Tensor::of_reals(ElementType::kFloat32, {std::ssize(*reals)}, *reals));
}

void promote_attributes(Step& step) {
  for (const Promotion& promotion : kPromotions) {
    if (!among(step.op, promotion.ops)) continue;
    if (const auto entry = step.attributes.extract(promotion.attribute)) {
      step.set(promotion.position, as_input(entry.mapped(), step.input(0).type));
    }
  }
}

/// Before opset 13 the axes from `axis` on count as one.
Values flat_softmax(Builder& builder, Step& step) {
  const Value x = step.input(0);
  const std::int64_t axis = x.axis(step.integer("axis", 1));
  const auto long_axes = std::count_if(x.shape.begin() + axis, x.shape.end(),
                                       [](std::int64_t extent) { return extent != 1; });
  step.attributes["axis"] = axis;
  if (long_axes == (x.shape[axis] == 1 ? 0 : 1)) return translate(builder, step);
  Shape flat(x.shape.begin(), x.shape.begin() + axis);
  flat.push_back(element_count({x.shape.begin() + axis, x.shape.end()}));
  step.set(0, builder.reshaped(x, flat));
  step.outputs = {builder.spare(step.name())};
  return {builder.reshaped(translate(builder, step).front(), x.shape)};
}

/// Upsample, and Resize of opset 10.
void adapt_old_resize(Builder& builder, Step& step) {
  const std::vector<double> scales = builder.settled(step.input(1)).reals();
  const bool shrinks = std::ranges::min(scales) < 1;
  step.op = "Resize";
  step.inputs = {step.input(0), std::nullopt, step.input(1)};
  step.attributes["coordinate_transformation_mode"] = std::string("asymmetric");
  step.attributes["nearest_mode"] = std::string(shrinks ? "ceil" : "floor");
}

/// Before opset 21 a scale and a bias are for a group, not a channel.
void spread_over_groups(Builder& builder, Step& step) {
  const std::int64_t channels = step.input(0).extent(1);
  for (const std::size_t position : {1, 2}) {
    const Value values = step.input(position);
    if (values.size() == channels || values.empty()) continue;
    const Value spread = call(builder, "Expand",
                              {builder.reshaped(values, {values.size(), 1}),
                               list_value({values.size(), channels / values.size()})},
                              values.name + "/spread");
    step.set(position, builder.reshaped(spread, {channels}));
  }
}

void adapt(std::int64_t opset, Builder& builder, Step& step) {
  if (step.op == "DFT" && opset < 20) step.attributes.try_emplace("axis", std::int64_t{1});
  promote_attributes(step);
  step.attributes.erase("consumed_inputs");
  if (step.find<std::string>("auto_pad") == "") step.attributes.erase("auto_pad");
  if (step.op == "Upsample" || (step.op == "Resize" && opset < 11)) adapt_old_resize(builder, step);
  if (step.op == "HammingWindow" && opset < 29) {
    step.attributes.insert({{"alpha", 25.0 / 46}, {"beta", 21.0 / 46}});
  }
  if (step.op == "Scatter") step.op = "ScatterElements";
  if (step.op == "GroupNormalization" && opset < 21) spread_over_groups(builder, step);
  if (step.op == "BatchNormalization") {
    require(step.take<std::int64_t>("spatial").value_or(1) == 1, "spatial = 0 is not supported");
    step.attributes.erase("is_test");
  }
  if (step.op == "RoiAlign" && opset < 16) {
    step.attributes["coordinate_transformation_mode"] = std::string("output_half_pixel");
  }
  const std::string mode =
      among(step.op, "GridSample Resize") ? step.find<std::string>("mode").value_or("") : "";
  if (mode.starts_with("bi")) step.attributes["mode"] = mode.substr(2);
}

}  // namespace

Values translate_adapted(Builder& builder, Step& step) {
  adapt(step.opset, builder, step);
  if (step.opset < 13 && among(step.op, "Softmax LogSoftmax Hardmax")) {
    return flat_softmax(builder, step);
  }
  return translate(builder, step);
}

}  // namespace mlasim::onnx
