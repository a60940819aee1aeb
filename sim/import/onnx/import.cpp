#include "sim/import/onnx/import.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sim/import/onnx/walk.hpp"

namespace mlasim::onnx {
namespace {

constexpr std::int64_t kMaxNodes = std::int64_t{1} << 20;

using Extents = std::map<std::string, std::int64_t>;

/// What --dim calls it.
std::string name_of(const Port& port, std::size_t axis) {
  const std::string& own = port.shape->at(axis).name;
  return own.empty() ? fmt::format("{}:{}", port.name, axis) : own;
}

void check_names(const std::vector<Port>& ports, const Extents& asked) {
  std::set<std::string> open;
  for (const Port& port : ports) {
    for (std::size_t axis = 0; port.shape && axis < port.shape->size(); ++axis) {
      if (!port.shape->at(axis).extent) open.insert(name_of(port, axis));
    }
  }
  for (const auto& [name, extent] : asked) {
    require(open.contains(name), "it has no symbolic dimension '{}'{}{}", name,
            open.empty() ? "" : "; it has ", fmt::join(open, ", "));
  }
}

/// Refuses an array whose frames are of another rank.
Shape frame_of(const Port& port, const GivenArray& array, std::int64_t frames) {
  if (!port.shape) return array.shape;
  Shape frame = array.frame_shape(port.shape->size(), frames);
  require(frame.size() == port.shape->size(), "input \"{}\" has {} axes, but its array is {}",
          port.name, port.shape->size(), to_string(array.shape));
  return frame;
}

/// `own` is the shape that the user's array has. Exporters reuse a name for unequal extents, so
/// that comes before what other inputs say.
Shape shape_of(const Port& port, const std::optional<Shape>& own, const Extents& seen,
               const ShapeHints& hints) {
  require(port.shape || own, "input \"{}\" has no shape: give it with --input, as .npy", port.name);
  if (!port.shape) return *own;
  Shape shape;
  for (const Dimension& dimension : *port.shape) {
    const std::size_t axis = shape.size();
    const std::string name = name_of(port, axis);
    if (dimension.extent) {
      shape.push_back(*dimension.extent);
    } else if (hints.dimensions.contains(name)) {
      shape.push_back(hints.dimensions.at(name));
    } else if (own || seen.contains(name)) {
      shape.push_back(own ? own->at(axis) : seen.at(name));
    } else {
      require(axis == 0, "dimension '{0}' of input \"{1}\" is not set: use --dim {0}=N, or --input",
              name, port.name);
      shape.push_back(hints.batch);
    }
  }
  return shape;
}

/// The first frame of `array`, if it is of the input's type and size.
std::optional<Tensor> values_for(const TensorInfo& input, const std::optional<GivenArray>& given) {
  const std::optional<Tensor> array = given ? given->values : std::nullopt;
  if (!array || array->type() != input.type || array->size() % element_count(input.shape) != 0) {
    return std::nullopt;
  }
  return Tensor(input.type, input.shape, array->storage().slice(0, input.byte_size()));
}

/// An input without elements is none of the graph's.
Operands add_inputs(Builder& builder, const std::vector<Port>& ports, const ShapeHints& hints) {
  check_names(ports, hints.dimensions);
  std::vector<TensorInfo> infos;
  for (const Port& port : ports) infos.push_back({port.name, port.type});
  std::vector<std::optional<GivenArray>> arrays(ports.size());
  if (hints.given) arrays = hints.given(infos);

  std::vector<std::optional<Shape>> shapes(ports.size());
  Extents seen;
  for (std::size_t i = 0; i < ports.size(); ++i) {
    if (!arrays[i]) continue;
    const Shape& own = shapes[i].emplace(frame_of(ports[i], *arrays[i], hints.frames));
    for (std::size_t axis = 0; ports[i].shape && axis < own.size(); ++axis) {
      seen.emplace(name_of(ports[i], axis), own[axis]);
    }
  }
  Operands inputs;
  for (std::size_t i = 0; i < ports.size(); ++i) {
    TensorInfo& info = infos[i];
    info.shape = shape_of(ports[i], shapes[i], seen, hints);
    if (std::ranges::count(info.shape, 0) > 0) {
      inputs.emplace_back(empty_value(info.type, info.shape))->name = info.name;
      continue;
    }
    within(fmt::format("input \"{}\"", info.name), [&] { validate(info.shape); });
    inputs.emplace_back(builder.add_input(info, values_for(info, arrays[i])));
  }
  return inputs;
}

}  // namespace

Graph import_model(const std::filesystem::path& path, const ShapeHints& hints) {
  const ModelFile file = read_model_file(path);
  require(file.opset <= kNewestOpset, "opset {} is newer than {}, the newest that is supported",
          file.opset, kNewestOpset);
  require(!file.graph.outputs.empty(), "the model has no outputs");
  Graph graph;
  Builder builder(graph, {file.graph.outputs.begin(), file.graph.outputs.end()});
  std::int64_t budget = kMaxNodes;
  const Values outputs = walk({file, builder, budget, file.opset == 0 ? kNewestOpset : file.opset},
                              file.graph, add_inputs(builder, file.ports, hints));
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const std::string& name = file.graph.outputs[i];
    if (outputs[i].empty() && hints.empty_outputs != nullptr) {
      (*hints.empty_outputs)[i] = {name, outputs[i].type, outputs[i].shape};
    } else {
      builder.add_output(outputs[i], name);
    }
  }
  return graph;
}

}  // namespace mlasim::onnx
