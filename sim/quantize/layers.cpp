// Groups core operators into layers, the larger patterns first.

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>

#include "kernels/core/error.hpp"
#include "kernels/graph/operator_table.hpp"
#include "kernels/graph/primitives.hpp"
#include "sim/quantize/masks.hpp"
#include "sim/quantize/network.hpp"

namespace mlasim::quantize {
namespace {

using Positions = std::vector<std::size_t>;

/// Of a function or a norm.
constexpr std::size_t kMostNodes = 48;
/// Stands among a tensor's readers for the host, or for the next frame.
constexpr std::size_t kOutside = SIZE_MAX;

bool is(const Node& node, std::string_view core) {
  return node.op->name.starts_with("core.") && node.op->name.substr(5) == core;
}

bool is_elementwise(const Node& node) {
  return is(node, "function") || is(node, "binary") || is(node, "select") || is(node, "cast");
}

std::optional<Binary> binary_of(const Node& node) {
  return is(node, "binary") ? std::optional(node.choice<Binary>("op")) : std::nullopt;
}

std::optional<Activation> activation_between(double least, double greatest) {
  // Converters write the greatest float for no bound.
  constexpr double kUnbounded = 1e38;
  if (least == 0 && greatest > kUnbounded) return Activation::kRelu;
  if (least == 0 && greatest == 6) return Activation::kRelu6;
  if (least == -1 && greatest == 1) return Activation::kReluN1To1;
  return std::nullopt;
}

class Grouper {
 public:
  explicit Grouper(const Network& network)
      : network_(network),
        graph_(network.graph),
        nodes_(graph_.nodes()),
        readers_(graph_.tensors().size()),
        writers_(graph_.tensors().size(), kOutside),
        taken_(nodes_.size()),
        masks_(find_masks(graph_)) {
    for (std::size_t i = 0; i < nodes_.size(); ++i) {
      for (const TensorId id : nodes_[i].inputs) readers_[id].push_back(i);
      for (const TensorId id : nodes_[i].outputs) writers_[id] = i;
    }
    for (const TensorId id : graph_.outputs()) readers_[id].push_back(kOutside);
    for (const State& state : graph_.states()) readers_[state.next].push_back(kOutside);
  }

  std::vector<Layer> layers() && {
    for (const auto pass :
         {&Grouper::masked_softmax, &Grouper::opaque, &Grouper::product, &Grouper::softmax,
          &Grouper::norm, &Grouper::average, &Grouper::elementwise, &Grouper::single}) {
      for (std::size_t i = 0; i < nodes_.size(); ++i) {
        if (!taken_[i]) (this->*pass)(i);
      }
    }
    std::ranges::sort(layers_, {}, [](const Layer& layer) { return layer.nodes.back(); });
    return std::move(layers_);
  }

 private:
  bool is_constant(TensorId id) const { return graph_.tensor(id).constant.has_value(); }
  bool is_real(TensorId id) const { return graph_.tensor(id).type == ElementType::kFloat32; }
  TensorId result(std::size_t node) const { return nodes_[node].outputs.front(); }
  const Shape& shape(TensorId id) const { return graph_.tensor(id).shape; }

  /// The one node that reads what `node` gives, if it is free and gives floats without a mask.
  std::optional<std::size_t> follower(std::size_t node) const {
    const Positions& readers = readers_[result(node)];
    const bool sole = readers.size() == 1 && readers[0] != kOutside && !taken_[readers[0]];
    return sole && is_real(result(readers[0])) && !masks_[result(readers[0])]
               ? std::optional(readers[0])
               : std::nullopt;
  }

  /// For a binary node of `x` and a constant with one number or `count` along the last axis.
  std::optional<std::vector<double>> other_numbers(std::size_t node, TensorId x,
                                                   std::int64_t count) const {
    const Node& binary = nodes_[node];
    if (!is(binary, "binary") || shape(result(node)) != shape(x)) return std::nullopt;
    const GraphTensor& other = graph_.tensor(binary.inputs[binary.inputs[0] == x ? 1 : 0]);
    if (!other.constant) return std::nullopt;
    const std::int64_t size = other.constant->size();
    if (size == 1) return std::vector(count, other.constant->reals().front());
    if (size != count || other.shape.back() != count) return std::nullopt;
    return other.constant->reals();
  }

  std::vector<TensorId> variables_of(const Positions& nodes) const {
    std::vector<TensorId> ids;
    for (const std::size_t node : nodes) {
      for (const TensorId id : nodes_[node].inputs) {
        const bool outside = !std::ranges::binary_search(nodes, writers_[id]);
        if (outside && !is_constant(id) && std::ranges::count(ids, id) == 0) ids.push_back(id);
      }
    }
    return ids;
  }

  /// A layer without operands gets those that its nodes read.
  void add(Layer layer) {
    for (const std::size_t node : layer.nodes) taken_[node] = true;
    if (layer.operands.empty()) layer.operands = variables_of(layer.nodes);
    layer.results = nodes_[layer.nodes.back()].outputs;
    layer.name = graph_.tensor(layer.results.front()).name;
    layer.op = network_.origins[layer.nodes.front()]->op->name;
    layer.gives_mask = masks_[layer.results.front()];
    if (layer.kind == Kind::kFormula || layer.kind == Kind::kNorm) {
      std::ranges::copy_if(layer.operands, std::back_inserter(layer.masks),
                           [&](TensorId id) { return masks_[id]; });
    }
    layers_.push_back(std::move(layer));
  }

  void opaque(std::size_t i) {
    const Node& node = nodes_[i];
    if (is_simple(node)) return;
    const std::vector<TensorId> variables = variables_of({i});
    const auto is_graph = [](const auto& entry) {
      return std::holds_alternative<Subgraph>(entry.second);
    };
    const bool is_formula =
        node.expansion && node.op->home != Home::kHost && node.outputs.size() == 1 &&
        is_real(result(i)) && !variables.empty() &&
        std::ranges::all_of(variables, [&](TensorId id) { return is_real(id); }) &&
        std::ranges::none_of(node.attributes, is_graph);
    add({.kind = is_formula ? Kind::kFormula : Kind::kOpaque, .nodes = {i}});
  }

  /// Takes in the minima and maxima that follow, as far as they make an activation.
  void absorb_clamp(Layer& layer) const {
    double least = -HUGE_VAL;
    double greatest = HUGE_VAL;
    Positions chain = layer.nodes;
    while (const auto next = follower(chain.back())) {
      const auto bound = other_numbers(*next, result(chain.back()), 1);
      const auto op = binary_of(nodes_[*next]);
      if (bound && (op == Binary::kMax || op == Binary::kMaxNumber)) {
        least = std::max(least, bound->front());
      } else if (bound && (op == Binary::kMin || op == Binary::kMinNumber)) {
        greatest = std::min(greatest, bound->front());
      } else {
        return;
      }
      chain.push_back(*next);
      if (const auto activation = activation_between(least, greatest)) {
        layer.activation = *activation;
        layer.nodes = chain;
      }
    }
  }

  /// Folds a scale or an offset for each channel, so any batch norm, into the weights and bias.
  bool absorb_affine(Layer& layer, std::size_t node, TensorId x) const {
    const auto numbers = other_numbers(node, x, std::ssize(layer.bias));
    const auto is_finite = [](double number) { return std::isfinite(number); };
    if (!numbers || !std::ranges::all_of(*numbers, is_finite)) return false;
    const Binary op = nodes_[node].choice<Binary>("op");
    const bool leads = nodes_[node].inputs[0] == x;
    if (op > Binary::kDivide) return false;
    if (op == Binary::kDivide && (!leads || std::ranges::count(*numbers, 0.0) > 0)) return false;
    const std::size_t row = layer.weights.size() / layer.bias.size();
    for (std::size_t c = 0; c < layer.bias.size(); ++c) {
      const double number = (*numbers)[c];
      double scale = op == Binary::kDivide ? 1 / number : number;
      double offset = 0;
      if (op == Binary::kAdd || op == Binary::kSub) {
        scale = op == Binary::kSub && !leads ? -1 : 1;
        offset = op == Binary::kSub && leads ? -number : number;
      }
      layer.bias[c] = layer.bias[c] * scale + offset;
      for (float& weight : std::span(layer.weights).subspan(c * row, row)) {
        weight = static_cast<float>(weight * scale);
      }
    }
    return true;
  }

  void read_weights(Layer& layer, const Node& node) const {
    const std::size_t channels = shape(node.outputs.front()).back();
    layer.weights = graph_.tensor(node.inputs[1]).constant->to<float>();
    if (is(node, "matmul") && !node.get<bool>("transposed")) {
      const std::vector<float> columns = layer.weights;
      const std::size_t row = columns.size() / channels;
      for (std::size_t k = 0; k < columns.size(); ++k) {
        layer.weights[k % channels * row + k / channels] = columns[k];
      }
    }
    layer.bias = node.inputs.size() > 2 ? graph_.tensor(node.inputs[2]).constant->reals()
                                        : std::vector<double>(channels);
    const auto is_finite = [](double number) { return std::isfinite(number); };
    require(
        std::ranges::all_of(layer.weights, is_finite) && std::ranges::all_of(layer.bias, is_finite),
        "a weight or bias of \"{}\" is NaN or infinite", graph_.tensor(node.outputs[0]).name);
  }

  void product(std::size_t i) {
    const Node& node = nodes_[i];
    const bool weighted =
        is(node, "conv") || (is(node, "matmul") && shape(node.inputs[1]).size() == 2);
    if (!weighted || !is_real(node.inputs[0]) || !is_real(result(i))) return;
    const auto constant = [&](TensorId id) { return is_constant(id); };
    if (!std::all_of(node.inputs.begin() + 1, node.inputs.end(), constant)) return;

    Layer layer{.kind = Kind::kProduct, .nodes = {i}};
    read_weights(layer, node);
    while (const auto next = follower(layer.nodes.back())) {
      const Shape& after = shape(result(*next));
      const bool keeps_channels =
          is(nodes_[*next], "reshape") && !after.empty() && after.back() == std::ssize(layer.bias);
      if (!keeps_channels && !absorb_affine(layer, *next, result(layer.nodes.back()))) break;
      layer.nodes.push_back(*next);
    }
    absorb_clamp(layer);
    add(std::move(layer));
  }

  /// The free nodes that `admits` and that are computed from `root` and constants alone.
  std::set<std::size_t> reach(TensorId root, const std::function<bool(const Node&)>& admits) const {
    std::set<std::size_t> reached;
    std::set<std::size_t> pending(readers_[root].begin(), readers_[root].end());
    const auto is_known = [&](TensorId id) {
      return id == root || is_constant(id) || reached.contains(writers_[id]);
    };
    while (!pending.empty() && reached.size() < kMostNodes) {
      const std::size_t node = pending.extract(pending.begin()).value();
      if (node == kOutside || taken_[node] || !admits(nodes_[node])) continue;
      if (!std::ranges::all_of(nodes_[node].inputs, is_known)) continue;
      reached.insert(node);
      pending.insert(readers_[result(node)].begin(), readers_[result(node)].end());
    }
    return reached;
  }

  /// The part of reach() that ends latest, holds `member`, and gives one tensor shaped as `root`.
  Positions region(TensorId root, std::size_t member,
                   const std::function<bool(const Node&)>& admits) const {
    const std::set<std::size_t> reached = reach(root, admits);
    for (auto last = reached.rbegin(); last != reached.rend(); ++last) {
      if (!is_real(result(*last)) || shape(result(*last)) != shape(root)) continue;
      std::set<std::size_t> part = {*last};
      bool closed = true;
      const auto inside = [&](std::size_t node) { return part.contains(node); };
      for (auto node = std::next(last); node != reached.rend(); ++node) {
        const Positions& readers = readers_[result(*node)];
        if (std::ranges::none_of(readers, inside)) continue;
        closed = closed && std::ranges::all_of(readers, inside);
        part.insert(*node);
      }
      if (closed && part.contains(member)) return {part.begin(), part.end()};
    }
    return {};
  }

  /// The free nodes that come from the same node of the model.
  Positions siblings(std::size_t i) const {
    const auto& origins = network_.origins;
    while (i > 0 && origins[i - 1] == origins[i]) --i;
    Positions nodes;
    for (std::size_t k = i; k < nodes_.size() && origins[k] == origins[i]; ++k) {
      if (!taken_[k]) nodes.push_back(k);
    }
    return nodes;
  }

  /// The softmax along any axes that starts with the maximum at `i`, whatever operator holds it.
  std::optional<Layer> softmax_at(std::size_t i) const {
    if (!is(nodes_[i], "reduce") || nodes_[i].choice<Fold>("op") != Fold::kMax) return std::nullopt;
    Layer layer{.kind = Kind::kSoftmax, .nodes = {i}};
    const auto last = [&] { return result(layer.nodes.back()); };
    const auto take = [&](const std::function<bool(const Node&)>& matches) {
      const Positions& readers = readers_[last()];
      const auto next = std::ranges::find_if(readers, [&](std::size_t node) {
        return node != kOutside && !taken_[node] && matches(nodes_[node]);
      });
      if (next != readers.end()) layer.nodes.push_back(*next);
      return next != readers.end();
    };
    const auto take_binary = [&](Binary op, TensorId first) {
      return take([&](const Node& node) {
        return binary_of(node) == op && node.inputs == std::vector{first, last()};
      });
    };
    const auto is_scaling = [&](const Node& node) {
      return binary_of(node) == Binary::kMul && is_constant(node.inputs[1]) &&
             element_count(shape(node.inputs[1])) == 1;
    };
    const auto is_exp = [](const Node& node) {
      return is(node, "function") && node.get<std::string>("function") == "exp";
    };
    const auto is_sum = [&](const Node& node) {
      return is(node, "reduce") && node.choice<Fold>("op") == Fold::kSum &&
             node.get<Shape>("axes") == nodes_[i].get<Shape>("axes");
    };
    const TensorId x = nodes_[i].inputs[0];
    if (!is_real(x) || !take_binary(Binary::kSub, x)) return std::nullopt;
    if (take(is_scaling)) {
      layer.factor = graph_.tensor(nodes_[layer.nodes.back()].inputs[1]).constant->reals().front();
    }
    if (!take(is_exp)) return std::nullopt;
    const TensorId powers = last();
    if (!take(is_sum) || !take_binary(Binary::kDivide, powers)) return std::nullopt;
    return is_closed(layer.nodes) && shape(last()) == shape(x) ? std::optional(layer)
                                                               : std::nullopt;
  }

  /// Takes in the nodes that mask a softmax's scores, so that the masked scores are never stored.
  void masked_softmax(std::size_t i) {
    const std::optional<Layer> plain = softmax_at(i);
    if (!plain) return;
    const TensorId x = nodes_[i].inputs[0];
    std::set<std::size_t> nodes(plain->nodes.begin(), plain->nodes.end());
    const auto inside = [&](std::size_t node) { return nodes.contains(node); };
    for (std::set pending = {x}; !pending.empty();) {
      const TensorId id = pending.extract(std::prev(pending.end())).value();
      const std::size_t writer = writers_[id];
      if (!masks_[id] || writer == kOutside || nodes_[writer].outputs.size() > 1) continue;
      // A mask that is smaller than the scores is cheaper to make apart.
      if (element_count(shape(id)) != element_count(shape(x))) continue;
      if (!std::ranges::all_of(readers_[id], inside)) continue;
      nodes.insert(writer);
      pending.insert(nodes_[writer].inputs.begin(), nodes_[writer].inputs.end());
    }
    if (masks_[x]) add({.kind = Kind::kFormula, .nodes = {nodes.begin(), nodes.end()}});
  }

  void softmax(std::size_t i) {
    std::optional<Layer> layer = softmax_at(i);
    if (!layer) return;
    const TensorId x = nodes_[i].inputs[0];
    if (nodes_[i].get<Shape>("axes") != Shape{std::ssize(shape(x)) - 1}) return;
    // Any bias may turn out to be large, and would then set the scale of the scores.
    if (const std::size_t bias = writers_[x];
        bias != kOutside && !taken_[bias] &&
        (is(nodes_[bias], "select") || binary_of(nodes_[bias]) == Binary::kAdd)) {
      Positions biased = layer->nodes;
      biased.insert(biased.begin(), bias);
      if (is_closed(biased)) return add({.kind = Kind::kFormula, .nodes = std::move(biased)});
    }
    add(std::move(*layer));
  }

  /// A norm sums its input, or else its input's squares.
  void norm(std::size_t i) {
    if (!is(nodes_[i], "reduce")) return;
    const auto admits = [](const Node& node) {
      return is_elementwise(node) || is(node, "reduce") || is(node, "reshape");
    };
    const TensorId summed = nodes_[i].inputs[0];
    std::vector roots = {summed};
    const std::size_t writer = writers_[summed];
    if (writer != kOutside && !taken_[writer]) roots.push_back(nodes_[writer].inputs[0]);
    for (const TensorId root : roots) {
      Positions nodes = is_real(root) && !is_constant(root) ? region(root, i, admits) : Positions{};
      if (nodes.empty()) continue;
      add({.kind = Kind::kNorm, .nodes = std::move(nodes)});
      return;
    }
  }

  void average(std::size_t i) {
    const Node& node = nodes_[i];
    if (!is(node, "reduce") && !is(node, "pool")) return;
    if (node.choice<Fold>("op") != Fold::kSum || !is_real(node.inputs[0])) return;
    Layer layer{.kind = is(node, "pool") ? Kind::kAveragePool : Kind::kMean, .nodes = {i}};
    auto next = follower(i);
    Positions chain = {i};
    if (next && is(nodes_[*next], "reshape")) {
      chain.push_back(*next);
      next = follower(*next);
    }
    const auto op = next ? binary_of(nodes_[*next]) : std::nullopt;
    if ((op == Binary::kDivide || op == Binary::kMul) && is_constant(nodes_[*next].inputs[1])) {
      const auto numbers = graph_.tensor(nodes_[*next].inputs[1]).constant->reals();
      const bool uniform = std::ranges::min(numbers) == std::ranges::max(numbers) &&
                           numbers[0] > 0 && shape(result(*next)) == shape(result(chain.back()));
      layer.nodes = chain;
      layer.nodes.push_back(*next);
      layer.factor = op == Binary::kMul ? numbers[0] : 1 / numbers[0];
      if (!uniform) layer.kind = Kind::kFormula;
    }
    add(std::move(layer));
  }

  void elementwise(std::size_t i) {
    const Node& node = nodes_[i];
    if (!is_elementwise(node)) return;
    // A layer should not end within one of the model's elementwise operators.
    const Positions own = siblings(i);
    const bool is_whole =
        own.front() == i && network_.origins[i]->outputs.size() == 1 &&
        std::ranges::all_of(own, [&](auto k) { return is_elementwise(nodes_[k]); }) &&
        is_closed(own);
    const auto covers = [&](const Positions& nodes) {
      return !nodes.empty() && (!is_whole || std::ranges::includes(nodes, own));
    };
    const auto on_numbers = [&](const Node& other) {
      return is_elementwise(other) && std::ranges::all_of(other.inputs, [&](TensorId id) {
               return !is_constant(id) || element_count(shape(id)) == 1;
             });
    };
    if (const auto roots = variables_of({i}); roots.size() == 1 && is_real(roots[0])) {
      if (Positions nodes = region(roots[0], i, on_numbers); covers(nodes)) {
        return add({.kind = Kind::kFunction, .nodes = std::move(nodes)});
      }
    }
    const auto op = binary_of(node);
    if (op && *op <= Binary::kMul && is_real(node.inputs[0]) && is_real(node.inputs[1]) &&
        is_real(result(i))) {
      constexpr std::array kKinds = {Kind::kAdd, Kind::kSub, Kind::kMul};
      Layer layer{
          .kind = kKinds.at(static_cast<std::size_t>(*op)), .nodes = {i}, .operands = node.inputs};
      absorb_clamp(layer);
      if (covers(layer.nodes)) return add(std::move(layer));
    }
    add({.kind = Kind::kFormula, .nodes = is_whole ? own : Positions{i}});
  }

  /// Whether nothing else reads any result of these but the last.
  bool is_closed(const Positions& nodes) const {
    const auto inside = [&](std::size_t node) { return std::ranges::binary_search(nodes, node); };
    return std::all_of(nodes.begin(), nodes.end() - 1, [&](std::size_t node) {
      return std::ranges::all_of(readers_[result(node)], inside);
    });
  }

  void single(std::size_t i) {
    const Node& node = nodes_[i];
    Kind kind = Kind::kMove;
    if (is(node, "matmul") || is(node, "conv")) {
      kind = is(node, "matmul") && node.inputs.size() == 2 ? Kind::kMatmul : Kind::kFormula;
    } else if (is(node, "reduce") || is(node, "pool")) {
      kind = node.choice<Fold>("op") <= Fold::kProduct ? Kind::kFormula : Kind::kMaximum;
    }
    if (!is_real(node.inputs[0]) || !is_real(result(i))) kind = Kind::kOpaque;
    add({.kind = kind,
         .nodes = {i},
         .operands = kind == Kind::kFormula ? std::vector<TensorId>{} : node.inputs});
  }

  const Network& network_;
  const Graph& graph_;
  const std::vector<Node>& nodes_;
  std::vector<Positions> readers_;
  Positions writers_;
  std::vector<bool> taken_;
  std::vector<bool> masks_;
  std::vector<Layer> layers_;
};

}  // namespace

Network network_of(const Graph& model) {
  Network network = in_core_operators(model);
  network.layers = Grouper(network).layers();
  return network;
}

}  // namespace mlasim::quantize
