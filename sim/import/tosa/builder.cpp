// Turns a description into a graph. Variables become the graph's states. A block's graph can use
// nothing but its inputs, so the outer values and the variables that it uses become further ones.

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "kernels/core/error.hpp"
#include "kernels/graph/control.hpp"
#include "kernels/graph/operator_table.hpp"
#include "sim/import/operator_names.hpp"
#include "sim/import/tosa/description.hpp"
#include "sim/import/zeros.hpp"

namespace mlasim::tosa {
namespace {

using ValueIds = std::vector<ValueId>;

/// A variable with no initial value takes no room in the file.
constexpr std::int64_t kMostZeroBytes = std::int64_t{1} << 30;

bool is_constant(const Value& value) {
  return !value.is_variable && (value.data || (value.is_shape && value.shape == Shape{0}));
}

bool is_open(const Value& value) {
  return !value.shape || std::ranges::any_of(*value.shape, [](auto extent) { return extent < 0; });
}

/// An open extent is as --dim says, or else as in the user's array. A batch with neither is 1.
/// Those that are used are taken out of `dimensions`.
Shape settled(const Value& input, const std::optional<GivenArray>& array, std::int64_t frames,
              std::map<std::string, std::int64_t>& dimensions) {
  if (!input.shape) {
    if (!array) refuse("input \"{}\" has no rank: give it with --input, as .npy", input.name);
    return array->shape;
  }
  Shape shape = *input.shape;
  const Shape held = array ? array->frame_shape(shape.size(), frames) : Shape{};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] >= 0) continue;
    const std::string name = fmt::format("{}:{}", input.name, axis);
    if (const auto said = dimensions.extract(name)) {
      shape[axis] = said.mapped();
    } else if (held.size() == shape.size()) {
      shape[axis] = held[axis];
    } else {
      require(axis == 0,
              "axis {} of input \"{}\" is open: use --dim {}=N, or an --input of rank {}", axis,
              input.name, name, shape.size());
      shape[axis] = 1;
    }
  }
  return shape;
}

std::vector<TensorInfo> settled_inputs(const Description& model, const ShapeHints& hints) {
  const ValueIds& ids = model.blocks.at(model.entry).inputs;
  std::vector<TensorInfo> inputs;
  bool any_open = false;
  for (const ValueId id : ids) {
    inputs.push_back({model.values.at(id).name, model.values[id].type});
    any_open = any_open || is_open(model.values[id]);
  }
  std::vector<std::optional<GivenArray>> arrays(ids.size());
  if (any_open && hints.given) arrays = hints.given(inputs);
  auto dimensions = hints.dimensions;
  for (std::size_t i = 0; i < ids.size(); ++i) {
    inputs[i].shape = settled(model.values[ids[i]], arrays[i], hints.frames, dimensions);
  }
  if (!dimensions.empty()) {
    refuse("--dim {}: that is not INPUT:AXIS of an open axis", dimensions.begin()->first);
  }
  return inputs;
}

void require_fit(const Value& value, const TensorInfo& tensor) {
  const auto fits = [](std::int64_t said, std::int64_t is) { return said < 0 || said == is; };
  require(value.type == tensor.type &&
              (!value.shape || std::ranges::equal(*value.shape, tensor.shape, fits)),
          "\"{}\" is declared as {} {}, but is {} {}", value.name, name_of(value.type),
          value.shape ? to_string(*value.shape) : "of any shape", name_of(tensor.type),
          to_string(tensor.shape));
}

Tensor initial_value(const Value& variable) {
  if (variable.data) return *variable.data;
  if (!variable.shape) refuse("the variable \"{}\" has no rank", variable.name);
  TensorInfo info{variable.name, variable.type, *variable.shape};
  if (!info.shape.empty() && info.shape.front() < 0) info.shape.front() = 1;
  validate(info.shape);
  require(info.byte_size() <= kMostZeroBytes, "the variable \"{}\" is past {} bytes", info.name,
          kMostZeroBytes);
  return untouched_zeros(info);
}

/// What a block needs from around it.
struct Reach {
  std::set<ValueId> used;     ///< But for constants, which it can have of its own.
  std::set<ValueId> written;  ///< The variables among those that it changes.
};

/// What the builders of all the blocks share.
class Model {
 public:
  explicit Model(const Description& description) : description_(description) {}

  const Value& value(ValueId id) const { return description_.values.at(id); }
  const Block& block(BlockId id) const { return description_.blocks.at(id); }

  void count_operation() {
    require(++operations_ <= kMostOperations, "the model has more than {} operators",
            kMostOperations);
  }

  /// Of all of an operation's blocks.
  Reach reach_of(const Operation& operation, int depth) {
    require(operation.blocks.empty() || depth < kMostNesting,
            "branches and loops are nested more than {} deep", kMostNesting);
    Reach all;
    for (const BlockId id : operation.blocks) {
      if (!reaches_.contains(id)) reaches_.emplace(id, reach_of(block(id), depth + 1));
      Reach one = reaches_.at(id);
      all.used.merge(one.used);
      all.written.merge(one.written);
    }
    return all;
  }
  bool writes_variables(BlockId id) const { return !reaches_.at(id).written.empty(); }

 private:
  Reach reach_of(const Block& block, int depth) {
    Reach reach{{block.outputs.begin(), block.outputs.end()}, {}};
    std::set<ValueId> own(block.inputs.begin(), block.inputs.end());
    for (const Operation& operation : block.operations) {
      Reach inner = reach_of(operation, depth);
      reach.used.merge(inner.used);
      reach.written.merge(inner.written);
      reach.used.insert(operation.operands.begin(), operation.operands.end());
      for (const ValueId id : operation.results) {
        (value(id).is_variable ? reach.written : own).insert(id);
      }
    }
    std::erase_if(reach.used,
                  [&](ValueId id) { return own.contains(id) || is_constant(value(id)); });
    reach.used.insert(reach.written.begin(), reach.written.end());
    return reach;
  }

  const Description& description_;
  std::map<BlockId, Reach> reaches_;
  std::int64_t operations_ = 0;
};

/// Builds the graph of one block.
class Builder {
 public:
  Builder(Model& model, int depth) : model_(model), depth_(depth) {}

  Graph outermost(const Description& description, std::span<const TensorInfo> inputs) && {
    const Block& block = model_.block(description.entry);
    for (std::size_t i = 0; i < inputs.size(); ++i) add_input(block.inputs[i], inputs[i]);
    std::map<ValueId, TensorId> states;
    for (ValueId id = 0; id < description.values.size(); ++id) {
      const Value& value = description.values[id];
      if (!value.is_variable) continue;
      states[id] = tensors_[id] = graph_.add_state(value.name, initial_value(value));
    }
    add_operations(block);
    require(!block.outputs.empty(), "the model has no outputs");
    for (const ValueId id : block.outputs) graph_.add_output(computed(id));
    for (const auto& [id, state] : states) graph_.set_next(state, tensors_[id]);
    return std::move(graph_);
  }

 private:
  void add_input(ValueId id, TensorInfo info) {
    const Value& value = model_.value(id);
    require(!value.is_shape, "the shape \"{}\" must be constant", value.name);
    require_fit(value, info);
    info.name = value.name;
    tensors_[id] = graph_.add_input(std::move(info));
  }

  TensorId tensor_of(ValueId id) {
    if (const auto found = tensors_.find(id); found != tensors_.end()) return found->second;
    const Value& value = model_.value(id);
    require(value.shape != Shape{0}, "\"{}\" is empty, so it can only be a reshape's shape",
            value.name);
    require(value.data.has_value(), "nothing gives \"{}\" a value", value.name);
    return tensors_[id] = graph_.add_constant(value.name, *value.data);
  }

  /// An output has to be written by a layer, even if it is a constant or an input.
  TensorId computed(ValueId id) {
    const TensorId tensor = tensor_of(id);
    const bool constant = graph_.tensor(tensor).constant.has_value();
    if (!constant && std::ranges::count(graph_.inputs(), tensor) == 0) return tensor;
    const char* of_constant = model_.value(id).is_shape ? "tosa.const_shape" : "tosa.const";
    return graph_
        .apply(constant ? of_constant : "tosa.identity", {tensor}, {}, {{model_.value(id).name}})
        .front();
  }

  void add_operations(const Block& block) {
    for (const Operation& operation : block.operations) {
      model_.count_operation();
      const std::string name =
          operation.results.empty() ? "" : " \"" + model_.value(operation.results[0]).name + "\"";
      within(fmt::format("{} ({}{})", operation.place, operation.name, name),
             [&] { add(operation); });
    }
  }

  void add(const Operation& operation) {
    if (operation.name == "tosa.const" || operation.name == "tosa.const_shape") {
      require(operation.operands.empty() && operation.results.size() == 1,
              "it takes no operands and has one result, but is given {} and {}",
              operation.operands.size(), operation.results.size());
      require(is_constant(model_.value(operation.results.front())), "it holds no values");
    } else if (!operation.blocks.empty()) {
      add_control(operation);
    } else if (const std::vector<TensorId> operands = operands_of(operation);
               !renames_constant(operation, operands)) {
      bind(operation.results, apply(graph_, operation, operands));
    }
  }

  /// An empty shape is left off, since no tensor can hold one.
  std::vector<TensorId> operands_of(const Operation& operation) {
    const std::vector<OperandSlot> slots = operand_slots(find_operator(operation.name));
    std::vector<TensorId> operands;
    for (std::size_t i = 0; i < operation.operands.size(); ++i) {
      const Value& value = model_.value(operation.operands[i]);
      if (i < slots.size()) {
        require(value.is_shape == slots[i].is_fixed, "'{}' must be a {}, but \"{}\" is not",
                slots[i].name, slots[i].is_fixed ? "shape" : "tensor", value.name);
      }
      if (value.is_shape && value.shape == Shape{0}) continue;
      operands.push_back(tensor_of(operation.operands[i]));
    }
    return operands;
  }

  std::vector<TensorId> apply(Graph& graph, const Operation& operation,
                              std::vector<TensorId> operands) const {
    std::vector<Declared> declared;
    for (const ValueId id : operation.results) {
      const Value& value = model_.value(id);
      require(!value.is_shape, "its result \"{}\" must be a tensor, not a shape", value.name);
      declared.push_back({value.name, value.type, is_open(value) ? std::nullopt : value.shape});
    }
    std::vector<TensorId> results =
        graph.apply(operation.name, std::move(operands), operation.attributes, std::move(declared));
    require(results.size() == operation.results.size(), "it has {} results, but {} are declared",
            results.size(), operation.results.size());
    return results;
  }

  void bind(const ValueIds& values, const std::vector<TensorId>& tensors) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      const Value& value = model_.value(values[i]);
      require_fit(value, graph_.tensor(tensors[i]));
      require(value.is_variable || !tensors_.contains(values[i]), "\"{}\" is written twice",
              value.name);
      tensors_[values[i]] = tensors[i];
    }
  }

  /// A constant in another shape is still a constant, which the operators that use it can see.
  bool renames_constant(const Operation& operation, const std::vector<TensorId>& operands) {
    const auto constant = [&](TensorId id) { return graph_.tensor(id).constant.has_value(); };
    if ((operation.name != "tosa.reshape" && operation.name != "tosa.identity") ||
        !std::ranges::all_of(operands, constant)) {
      return false;
    }
    Graph trial;
    std::vector<TensorId> copies;
    for (const TensorId id : operands) {
      copies.push_back(trial.add_constant(graph_.tensor(id).name, *graph_.tensor(id).constant));
    }
    const TensorId result = apply(trial, operation, copies).front();
    const TensorInfo& info = trial.tensor(result);
    const Tensor value = graph_.tensor(operands.front()).constant->reshaped(info.shape);
    bind(operation.results, {graph_.add_constant(info.name, value)});
    return true;
  }

  /// A block's graph. It takes `operands`, the last of which are the `outer` values, and gives
  /// those in `returned` after its own outputs.
  Subgraph block_graph(BlockId id, std::span<const TensorId> operands, const ValueIds& outer,
                       const ValueIds& returned) {
    const Block& block = model_.block(id);
    require(block.inputs.size() + outer.size() == operands.size(),
            "it takes {} inputs, but is given {}", block.inputs.size(),
            operands.size() - outer.size());
    Builder inner(model_, depth_ + 1);
    auto operand = operands.begin();
    for (const ValueIds* inputs : {&block.inputs, &outer}) {
      for (const ValueId input : *inputs) inner.add_input(input, graph_.tensor(*operand++).info());
    }
    inner.add_operations(block);
    for (const ValueIds* outputs : {&block.outputs, &returned}) {
      for (const ValueId output : *outputs) inner.graph_.add_output(inner.tensor_of(output));
    }
    return std::make_shared<const Graph>(std::move(inner.graph_));
  }

  void add_control(Operation operation) {
    const bool loops = operation.name == "tosa.while_loop";
    require(loops || !operation.operands.empty(), "it has no condition");
    const Reach reach = model_.reach_of(operation, depth_);
    require(!loops || !model_.writes_variables(operation.blocks[0]),
            "a loop's condition that writes a variable is not supported");
    const ValueIds outer(reach.used.begin(), reach.used.end());
    const ValueIds returned = loops ? outer : ValueIds(reach.written.begin(), reach.written.end());
    operation.operands.insert(operation.operands.end(), outer.begin(), outer.end());
    std::vector<TensorId> operands;
    for (const ValueId id : operation.operands) operands.push_back(tensor_of(id));

    const auto roles =
        loops ? std::array{"cond_graph", "body_graph"} : std::array{"then_graph", "else_graph"};
    for (const std::size_t i : {0, 1}) {
      operation.attributes[roles[i]] = within(roles[i], [&] {
        return block_graph(operation.blocks[i], std::span(operands).subspan(loops ? 0 : 1), outer,
                           loops && i == 0 ? ValueIds{} : returned);
      });
    }
    const ValueIds own = operation.results;
    operation.results.insert(operation.results.end(), returned.begin(), returned.end());
    const std::vector<TensorId> results = apply(graph_, operation, operands);
    bind(own, results);
    for (std::size_t i = 0; i < returned.size(); ++i) {
      if (reach.written.contains(returned[i])) tensors_[returned[i]] = results[own.size() + i];
    }
  }

  Model& model_;
  int depth_;
  Graph graph_;
  /// For a variable, what it holds at this point.
  std::map<ValueId, TensorId> tensors_;
};

}  // namespace

Graph build_graph(const Description& model, const ShapeHints& hints) {
  Model shared(model);
  return Builder(shared, 0).outermost(model, settled_inputs(model, hints));
}

}  // namespace mlasim::tosa
