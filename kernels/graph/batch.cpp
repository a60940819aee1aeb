// A tensor that depends on the inputs holds its samples one after another along its first axis.
// Changing the batch scales that axis. An operator takes the whole batch where that is sure to
// treat each sample as before. Otherwise it is applied to each sample, if the network took one.

#include <algorithm>

#include "kernels/core/error.hpp"
#include "kernels/graph/batch_rules.hpp"
#include "kernels/graph/compose/shapes.hpp"
#include "kernels/graph/operator_table.hpp"

namespace mlasim {
namespace {

constexpr auto kMixesSamples = "it mixes the samples of a batch";
constexpr std::int64_t kMostSeparateSamples = 256;

std::int64_t batch_of(const Graph& graph) {
  require(!graph.inputs().empty(), "the network has no input to batch");
  const GraphTensor& first = graph.tensor(graph.inputs().front());
  for (const TensorId id : graph.inputs()) {
    const GraphTensor& input = graph.tensor(id);
    require(!input.shape.empty(), "input \"{}\" is a scalar, so it has no batch", input.name);
    require(input.shape[0] == first.shape[0], "inputs {} and {} do not begin with the same batch",
            to_string(first.shape), to_string(input.shape));
  }
  return first.shape[0];
}

/// For each tensor, whether it depends on the inputs, of this frame or of earlier ones.
std::vector<bool> batched_tensors(const Graph& graph) {
  std::vector<bool> batched(graph.tensors().size());
  for (const TensorId id : graph.inputs()) batched[id] = true;
  for (bool grew = true; grew;) {
    for (const Node& node : graph.nodes()) {
      if (std::ranges::none_of(node.inputs, [&](TensorId id) -> bool { return batched[id]; })) {
        continue;
      }
      for (const TensorId id : node.outputs) batched[id] = true;
    }
    grew = false;
    for (const State& state : graph.states()) {
      if (batched[state.current] || !batched[state.next]) continue;
      batched[state.current] = grew = true;
    }
  }
  return batched;
}

/// What a node is applied to.
struct Arguments {
  std::vector<GraphTensor> operands;
  Attributes attributes;
};

class Rebatcher {
 public:
  Rebatcher(const Graph& graph, BatchChange change)
      : old_(graph), change_(change), batched_(batched_tensors(graph)) {}

  Graph build() && {
    for (const Node& node : old_.nodes()) {
      for (const TensorId id : node.inputs) add_sources_before(id + 1);
      if (!node.outputs.empty()) add_sources_before(node.outputs.front());
      const std::string name = node.outputs.empty() ? "" : old_.tensor(node.outputs[0]).name;
      within(fmt::format("cannot change the batch of {} \"{}\"", node.op->name, name),
             [&] { std::ranges::copy(add_node(node), std::back_inserter(ids_)); });
    }
    add_sources_before(old_.tensors().size());
    for (const State& state : old_.states()) new_.set_next(ids_[state.current], ids_[state.next]);
    for (const TensorId id : old_.outputs()) new_.add_output(ids_[id]);
    return std::move(new_);
  }

 private:
  /// A scalar of each sample becomes a list.
  Shape rebatched(const Shape& shape) const {
    const std::optional<Shape> scaled = change_.applied_to(shape.empty() ? Shape{1} : shape);
    if (!scaled) refuse(kMixesSamples);
    validate(*scaled);
    return *scaled;
  }

  /// A state's first value for the new batch, whose samples all start alike.
  Tensor repeated(const Tensor& initial) const {
    const Shape shape = rebatched(initial.shape());
    const std::span<const std::byte> all = initial.bytes();
    const std::span<const std::byte> sample = all.first(all.size() / change_.from);
    require(std::ranges::equal(all.subspan(sample.size()), all.first(all.size() - sample.size())),
            "its samples start from different values");
    std::vector<std::byte> bytes;
    for (std::int64_t i = 0; i < change_.to; ++i) {
      bytes.insert(bytes.end(), sample.begin(), sample.end());
    }
    return {initial.type(), shape, SharedBytes(std::move(bytes))};
  }

  /// An input, a constant or a state.
  TensorId add_source(TensorId id) {
    const GraphTensor& tensor = old_.tensor(id);
    if (tensor.constant) {
      return new_.add_constant(tensor.name, *tensor.constant, tensor.quantization);
    }
    const auto state = std::ranges::find(old_.states(), id, &State::current);
    if (state == old_.states().end()) {
      return new_.add_input(
          {tensor.name, tensor.type, rebatched(tensor.shape), tensor.quantization});
    }
    return within(fmt::format("cannot change the batch of the state \"{}\"", tensor.name), [&] {
      return new_.add_state(tensor.name, batched_[id] ? repeated(state->initial) : state->initial,
                            tensor.quantization);
    });
  }

  void add_sources_before(std::size_t end) {
    while (ids_.size() < end) ids_.push_back(add_source(static_cast<TensorId>(ids_.size())));
  }

  std::vector<TensorId> operands_of(const Node& node) const {
    std::vector<TensorId> ids(node.inputs.size());
    std::ranges::transform(node.inputs, ids.begin(), [&](TensorId id) { return ids_[id]; });
    return ids;
  }

  std::vector<Declared> results_of(const Node& node, bool for_batch,
                                   std::string_view suffix = {}) const {
    std::vector<Declared> results;
    for (const TensorId id : node.outputs) {
      const GraphTensor& result = old_.tensor(id);
      results.push_back({result.name + std::string(suffix), result.type,
                         for_batch ? rebatched(result.shape) : result.shape, result.quantization});
    }
    return results;
  }

  /// The node's arguments as they are, and then with each list that may be a shape scaled.
  std::vector<Arguments> guesses_for(const Node& node) const {
    Arguments plain{.attributes = node.attributes};
    for (const TensorId id : operands_of(node)) plain.operands.push_back(new_.tensor(id));
    std::vector guesses{plain};
    const auto scaled = [&](const Shape& list) {
      const bool may_be_shape = !list.empty() && list[0] > 0 && list[0] <= kMaxElements;
      return may_be_shape ? change_.applied_to(list) : std::nullopt;
    };
    for (const auto& [name, value] : node.attributes) {
      const auto* list = std::get_if<Shape>(&value);
      if (const auto shape = list != nullptr ? scaled(*list) : std::nullopt) {
        guesses.emplace_back(plain).attributes[name] = *shape;
      }
    }
    for (std::size_t i = 0; i < plain.operands.size(); ++i) {
      const std::optional<Tensor>& value = plain.operands[i].constant;
      if (!value || is_float(value->type()) || value->size() > std::int64_t{kMaxRank}) continue;
      if (const auto shape = scaled(value->integers())) {
        guesses.emplace_back(plain).operands[i].constant =
            Tensor::of_integers(value->type(), value->shape(), *shape);
      }
    }
    return guesses;
  }

  bool will_do(const Node& node, const Arguments& guess, const std::vector<bool>& batched) const {
    Graph trial;
    std::vector<TensorId> ids;
    for (const GraphTensor& operand : guess.operands) {
      ids.push_back(operand.constant
                        ? trial.add_constant(operand.name, *operand.constant, operand.quantization)
                        : trial.add_input(operand.info()));
    }
    for (std::size_t i = 0; i < batched.size(); ++i) {
      if (batched[i] && old_.tensor(node.inputs[i]).shape.empty()) return false;
    }
    try {
      trial.apply(node.op->name, ids, guess.attributes, results_of(node, true));
    } catch (const InputError&) {
      return false;
    }
    return does_the_same({old_, node}, {trial, trial.nodes().front()}, batched, change_);
  }

  std::vector<TensorId> add_whole(const Node& node, const Arguments& arguments) {
    std::vector<TensorId> ids = operands_of(node);
    for (std::size_t i = 0; i < ids.size(); ++i) {
      const GraphTensor& operand = arguments.operands[i];
      if (!operand.constant || operand.constant == new_.tensor(ids[i]).constant) continue;
      ids[i] = new_.add_constant(operand.name, *operand.constant, operand.quantization);
    }
    return new_.apply(node.op->name, ids, arguments.attributes, results_of(node, true));
  }

  TensorId sample_of(TensorId old_id, std::int64_t sample, const std::string& suffix) {
    const GraphTensor& one = old_.tensor(old_id);
    const Shape strides = compose::dense_strides(one.shape);
    return new_.add_node(
        "core.view", {ids_[old_id]},
        {{"shape", one.shape}, {"strides", strides}, {"offset", sample * element_count(one.shape)}},
        {one.name + suffix, one.type, one.quantization});
  }

  TensorId joined(std::vector<TensorId> samples, const GraphTensor& one) {
    const ResultInfo result{one.name, one.type, one.quantization};
    for (TensorId& sample : samples) {
      if (!one.shape.empty()) break;
      sample = new_.add_node("core.reshape", {sample}, {{"shape", Shape{1}}},
                             {new_.tensor(sample).name + "/listed", one.type, one.quantization});
    }
    return new_.add_node("core.concat", std::move(samples), {}, result);
  }

  std::vector<TensorId> add_for_each_sample(const Node& node) {
    require(change_.from == 1, "it may be that {}", kMixesSamples);
    require(change_.to <= kMostSeparateSamples,
            "it takes one sample at a time, for which the limit is {}", kMostSeparateSamples);
    std::vector<std::vector<TensorId>> samples(node.outputs.size());
    for (std::int64_t sample = 0; sample < change_.to; ++sample) {
      const std::string suffix = fmt::format("/sample{}", sample);
      std::vector<TensorId> operands;
      for (const TensorId id : node.inputs) {
        operands.push_back(batched_[id] ? sample_of(id, sample, suffix) : ids_[id]);
      }
      const std::vector<TensorId> results =
          new_.apply(node.op->name, operands, node.attributes, results_of(node, false, suffix));
      for (std::size_t i = 0; i < results.size(); ++i) samples[i].push_back(results[i]);
    }
    std::vector<TensorId> results;
    for (std::size_t i = 0; i < samples.size(); ++i) {
      results.push_back(joined(std::move(samples[i]), old_.tensor(node.outputs[i])));
    }
    return results;
  }

  std::vector<TensorId> add_node(const Node& node) {
    std::vector<bool> batched;
    for (const TensorId id : node.inputs) batched.push_back(batched_[id]);
    if (std::ranges::count(batched, true) == 0) {
      return new_.apply(node.op->name, operands_of(node), node.attributes, results_of(node, false));
    }
    require(!mixes_samples({old_, node}, batched, change_.from), kMixesSamples);
    for (const TensorId id : node.outputs) rebatched(old_.tensor(id).shape);
    for (const Arguments& guess : guesses_for(node)) {
      if (will_do(node, guess, batched)) return add_whole(node, guess);
    }
    return add_for_each_sample(node);
  }

  const Graph& old_;
  BatchChange change_;
  std::vector<bool> batched_;
  Graph new_;
  std::vector<TensorId> ids_;  ///< In the new graph, of each old tensor so far.
};

}  // namespace

Graph with_batch(const Graph& graph, std::int64_t batch) {
  require(batch >= 1 && batch <= kMaxElements, "the batch must be from 1 to {}, not {}",
          kMaxElements, batch);
  const std::int64_t old_batch = batch_of(graph);
  return batch == old_batch ? graph : Rebatcher(graph, {old_batch, batch}).build();
}

}  // namespace mlasim
