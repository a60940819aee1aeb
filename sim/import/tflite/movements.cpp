// The translations of operators that move values, or work on shapes.

#include <algorithm>
#include <cmath>

#include "kernels/core/error.hpp"
#include "kernels/graph/compose/shapes.hpp"
#include "kernels/graph/operators/rules.hpp"
#include "sim/import/tflite/translation.hpp"

namespace mlasim::tflite {
namespace {

using operators::resolve_axis;

/// The first input, with one attribute from the second.
Translation configured(const Source& source, const std::string& attribute) {
  source.require_inputs(2);
  return {{source.inputs[0]}, {{attribute, source.integers(1, fmt::format("'{}'", attribute))}}};
}

/// "before" and "after", from an input that has a pair for each axis.
Attributes widths_of(const Source& source, std::size_t position) {
  const Integers widths = source.integers(position, "the paddings");
  Integers before;
  Integers after;
  for (std::size_t i = 0; i < widths.size(); ++i) {
    (i % 2 == 0 ? before : after).push_back(widths[i]);
  }
  return {{"before", before}, {"after", after}};
}

/// The value is a third input if there is one, and otherwise real zero.
Translation pad(const Source& source) {
  const bool has_value = source.inputs.size() > 2;
  source.require_inputs(has_value ? 3 : 2);
  Attributes attributes = widths_of(source, 1);
  if (has_value && (!source.input(2).constant || is_float(source.input(2).type))) {
    return {{source.inputs[0], source.inputs[2]}, attributes, "tflite.padv2"};
  }
  attributes["value"] = has_value ? source.integer(2, "the value") : zero_point_of(source.result());
  return {{source.inputs[0]}, attributes, "tflite.pad"};
}

Translation mirror_pad(const Source& source) {
  source.require_inputs(2);
  Attributes attributes = widths_of(source, 1);
  attributes["symmetric"] = options_of<schema::MirrorPadOptions>(source.op).symmetric();
  return {{source.inputs[0]}, attributes};
}

Translation by_blocks(const Source& source) {
  source.require_inputs(3);
  Attributes attributes = widths_of(source, 2);
  attributes["block"] = source.integers(1, "the block");
  return {{source.inputs[0]}, attributes};
}

template <class Options>
Translation by_squares(const Source& source) {
  return {source.inputs,
          {{"block_size", std::int64_t{options_of<Options>(source.op).block_size()}}}};
}

Translation reshaped(const Source& source, const Shape& shape) {
  return {{source.inputs[0]}, {{"shape", shape}}, "tflite.reshape"};
}

/// Converters have put the new shape in a second input, in the options, and on the result alone.
Translation reshape(const Source& source) {
  if (source.inputs.size() > 1) {
    source.require_inputs(2);
    // Micro never reads that input, so it need not be constant where the result has a shape.
    const bool stated =
        !source.input(1).constant && source.file.has_fixed_shape(source.outputs.front());
    if (stated) return reshaped(source, source.result().shape);
    if (source.input(1).shape.size() == 1) {
      return reshaped(source, source.integers(1, "the new shape"));
    }
  }
  const Shape option = to_integers(options_of<schema::ReshapeOptions>(source.op).new_shape());
  if (option == Shape{0}) return reshaped(source, {});  // How old files spell a scalar.
  return reshaped(source, option.empty() ? source.result().shape : option);
}

/// With no axes named, every axis of extent 1 goes.
Translation squeeze(const Source& source) {
  source.require_inputs(1);
  const Integers axes = to_integers(options_of<schema::SqueezeOptions>(source.op).squeeze_dims());
  constexpr std::int64_t kSqueezed = 0;
  Shape shape = source.input(0).shape;
  for (const std::int64_t axis : axes) {
    std::int64_t& extent = shape[resolve_axis(axis, shape)];
    require(extent <= 1, "cannot squeeze axis {} of {}", axis, to_string(source.input(0).shape));
    extent = kSqueezed;
  }
  std::erase(shape, axes.empty() ? 1 : kSqueezed);
  return reshaped(source, shape);
}

Translation expand_dims(const Source& source) {
  source.require_inputs(2);
  // The axis is one of the result's.
  Shape shape = source.input(0).shape;
  shape.push_back(1);
  const std::size_t axis = resolve_axis(source.integer(1, "the axis"), shape);
  std::rotate(shape.begin() + static_cast<std::ptrdiff_t>(axis), shape.end() - 1, shape.end());
  return reshaped(source, shape);
}

/// Where its bounds are computed, a slice has the shape that the file gives its result.
Shape declared_shape(const Source& source) {
  const Shape shape = source.result().shape;
  require(shape.empty() || source.file.has_fixed_shape(source.outputs.front()),
          "its bounds are computed, and the file leaves its shape open");
  return shape;
}

Translation slice(const Source& source) {
  source.require_inputs(3);
  if (!source.input(1).constant || !source.input(2).constant) {
    const bool sized =
        source.input(2).constant && std::ranges::count(source.integers(2, "the size"), -1) == 0;
    return {{source.inputs[0], source.inputs[1]},
            {{"size", sized ? source.integers(2, "the size") : declared_shape(source)}}};
  }
  return {{source.inputs[0]},
          {{"begin", source.integers(1, "the start")}, {"size", source.integers(2, "the size")}}};
}

Translation strided_slice(const Source& source) {
  source.require_inputs(4);
  const auto& options = options_of<schema::StridedSliceOptions>(source.op);
  const Integers strides = source.integers(3, "the strides");
  Attributes attributes{{"strides", strides},
                        {"begin_mask", std::int64_t{options.begin_mask()}},
                        {"ellipsis_mask", std::int64_t{options.ellipsis_mask()}},
                        {"new_axis_mask", std::int64_t{options.new_axis_mask()}},
                        {"shrink_axis_mask", std::int64_t{options.shrink_axis_mask()}}};
  if (source.input(1).constant && source.input(2).constant) {
    attributes.insert({{"begin", source.integers(1, "the start")},
                       {"end", source.integers(2, "the end")},
                       {"end_mask", std::int64_t{options.end_mask()}},
                       {"offset", options.offset()}});
    return {{source.inputs[0]}, attributes};
  }
  const Shape shape = declared_shape(source);
  Integers ends;
  auto next = shape.begin();
  for (std::size_t i = 0; i < std::min(strides.size(), kMaxRank); ++i) {
    const bool shrinks = ((options.shrink_axis_mask() >> i) & 1) != 0;
    ends.push_back(shrinks || next == shape.end() ? 1 : *next++);
  }
  attributes.insert({{"begin", Integers(ends.size())}, {"end", ends}});
  return {{source.inputs[0], source.inputs[1]}, attributes};
}

Translation split(const Source& source) {
  source.require_inputs(2);
  const std::int64_t axis = source.integer(0, "the axis");
  const Shape shape = source.input(1).shape;
  const std::int64_t extent = shape[resolve_axis(axis, shape)];
  const std::int64_t parts = std::ssize(source.outputs);
  require(extent % parts == 0, "an axis of {} does not divide into {} parts", extent, parts);
  return {{source.inputs[1]}, {{"axis", axis}, {"sizes", Integers(parts, extent / parts)}}};
}

Translation split_unevenly(const Source& source) {
  source.require_inputs(3);
  return {{source.inputs[0]},
          {{"axis", source.integer(2, "the axis")}, {"sizes", source.integers(1, "the sizes")}},
          "tflite.split"};
}

template <class Options>
Translation with_axis(const Source& source) {
  return {source.inputs, {{"axis", std::int64_t{options_of<Options>(source.op).axis()}}}};
}

Translation gather(const Source& source) {
  Translation translation = with_axis<schema::GatherOptions>(source);
  translation.attributes["batch_dims"] =
      std::int64_t{options_of<schema::GatherOptions>(source.op).batch_dims()};
  return translation;
}

Translation embedding_lookup(const Source& source) {
  source.require_inputs(2);
  return {{source.inputs[1], source.inputs[0]}};
}

Translation one_hot(const Source& source) {
  source.require_inputs(4);
  Translation translation = with_axis<schema::OneHotOptions>(source);
  translation.operands.erase(translation.operands.begin() + 1);
  translation.attributes["depth"] = source.integer(1, "the depth");
  return translation;
}

Translation fill(const Source& source) {
  source.require_inputs(2);
  return {{source.inputs[1]}, {{"shape", source.integers(0, "the shape")}}, "tflite.broadcast_to"};
}

Translation zeros_like(const Source& source) {
  return {.attributes = {{"shape", source.input(0).shape}},
          .op = "tflite.broadcast_to",
          .appended = Tensor::of_integers(source.input(0).type, {}, Integers{0})};
}

Translation listed(const Source& source, const Integers& values) {
  return {.value = Tensor::of_integers(source.result().type, {std::ssize(values)}, values)};
}

Translation shape_of(const Source& source) { return listed(source, source.input(0).shape); }

Translation rank_of(const Source& source) {
  return {.value = Tensor::of_integers(source.result().type, {},
                                       Integers{std::ssize(source.input(0).shape)})};
}

Translation broadcast_args(const Source& source) {
  return listed(source, compose::broadcast_shape(source.integers(0, "a shape"),
                                                 source.integers(1, "a shape")));
}

/// A float's steps are added up one by one.
Translation range(const Source& source) {
  constexpr double kMaxCount = 1 << 24;
  const auto bound = [&](std::size_t position) {
    const std::optional<Tensor> value = source.input(position).constant;
    if (!value || value->size() != 1) refuse("its bounds and step must be constant numbers");
    return value->reals().front();
  };
  const bool in_float = is_float(source.result().type);
  const auto rounded = [&](double value) { return in_float ? static_cast<float>(value) : value; };
  const double step = bound(2);
  const double count = std::ceil(rounded(rounded(bound(1) - bound(0)) / step));
  require(count >= 1 && count <= kMaxCount, "it has {} elements, but must have from 1 to {}", count,
          kMaxCount);
  std::vector values{bound(0)};
  while (static_cast<double>(values.size()) < count) {
    values.push_back(rounded(values.back() + step));
  }
  return {.value = Tensor::of_reals(source.result().type, {std::ssize(values)}, values)};
}

}  // namespace

Rules movement_rules() {
  using namespace schema;
  return {{"PAD", pad},
          {"PADV2", pad},
          {"MIRROR_PAD", mirror_pad},
          {"SPACE_TO_BATCH_ND", by_blocks},
          {"BATCH_TO_SPACE_ND", by_blocks},
          {"SPACE_TO_DEPTH", by_squares<SpaceToDepthOptions>},
          {"DEPTH_TO_SPACE", by_squares<DepthToSpaceOptions>},
          {"RESHAPE", reshape},
          {"SQUEEZE", squeeze},
          {"EXPAND_DIMS", expand_dims},
          {"TRANSPOSE", [](const Source& source) { return configured(source, "perm"); }},
          {"TILE", [](const Source& source) { return configured(source, "multiples"); }},
          {"BROADCAST_TO", [](const Source& source) { return configured(source, "shape"); }},
          {"REVERSE_V2", [](const Source& source) { return configured(source, "axes"); }},
          {"SLICE", slice},
          {"STRIDED_SLICE", strided_slice},
          {"SPLIT", split},
          {"SPLIT_V", split_unevenly},
          {"PACK", with_axis<PackOptions>},
          {"UNPACK", with_axis<UnpackOptions>},
          {"GATHER", gather},
          {"EMBEDDING_LOOKUP", embedding_lookup},
          {"ONE_HOT", one_hot},
          {"FILL", fill},
          {"ZEROS_LIKE", zeros_like},
          {"SHAPE", shape_of},
          {"RANK", rank_of},
          {"BROADCAST_ARGS", broadcast_args},
          {"RANGE", range}};
}

}  // namespace mlasim::tflite
