#include "sim/run/inputs.hpp"

#include <algorithm>
#include <random>
#include <ranges>

#include "kernels/core/error.hpp"
#include "kernels/graph/operator_table.hpp"

namespace mlasim {
namespace {

std::vector<TensorInfo> infos_of(const Graph& graph, std::span<const TensorId> ids) {
  std::vector<TensorInfo> infos;
  for (const TensorId id : ids) infos.push_back(graph.tensor(id));
  return infos;
}

std::vector<TensorInfo> infos_of(const Program& program, std::span<const Port> ports) {
  std::vector<TensorInfo> infos;
  for (const Port& port : ports) infos.push_back(program.tensors.at(port.tensor));
  return infos;
}

/// The standard fixes the engine's bits but not its distributions', so values come from the bits.
Tensor random_tensor(const TensorInfo& info, std::mt19937_64& engine) {
  if (info.type == ElementType::kInt8 || info.type == ElementType::kUint8) {
    std::vector<std::byte> bytes(element_count(info.shape));
    std::ranges::generate(bytes, [&] { return static_cast<std::byte>(engine()); });
    return {info.type, info.shape, SharedBytes(std::move(bytes))};
  }
  if (!is_float(info.type)) {
    const std::uint64_t mask = info.type == ElementType::kBool ? 1 : ~std::uint64_t{0};
    std::vector<std::int64_t> values(element_count(info.shape));
    std::ranges::generate(values, [&] { return static_cast<std::int64_t>(engine() & mask); });
    return Tensor::of_integers(info.type, info.shape, values);
  }
  std::vector<double> values(element_count(info.shape));
  std::ranges::generate(values, [&] {
    if (info.type == ElementType::kFloat8E8M0) return 1.0 / (1 << engine() % 8);
    return static_cast<double>(engine() >> 40) * 0x1p-23 - 1;  // 24 bits: exact in a float.
  });
  return Tensor::of_reals(info.type, info.shape, values);
}

constexpr std::int64_t kUnlimited = std::numeric_limits<std::int64_t>::max();
constexpr std::int64_t kSmallCount = 8;

/// What the node's operand at `position` must stay under, for the node's own sake.
std::int64_t own_limit(const Graph& graph, const Node& node, std::size_t position) {
  const std::string_view op = node.op->name;
  if (op == "core.while") return kSmallCount;
  if ((op == "core.gather" || op == "core.scatter") && position == 1) {
    return graph.tensor(node.inputs.front()).shape.front();
  }
  const bool is_mask = op == "core.cast" && !is_wide_integer(graph.tensor(node.outputs[0]).type) &&
                       graph.tensor(node.outputs[0]).type != ElementType::kInt32 &&
                       graph.tensor(node.inputs[0]).type == ElementType::kInt64;
  return is_mask ? 2 : kUnlimited;
}

/// A named operator may index any axis of its operands, so only the shortest is sure to do.
std::int64_t shortest_axis(const Graph& graph, const Node& node, std::size_t except) {
  std::int64_t shortest = kUnlimited;
  for (std::size_t i = 0; i < node.inputs.size(); ++i) {
    for (const std::int64_t extent : graph.tensor(node.inputs[i]).shape) {
      if (i != except && extent > 1) shortest = std::min(shortest, extent);
    }
  }
  return shortest;
}

/// For each tensor, what the indices, counts and masks that come from it must stay under.
std::vector<std::int64_t> limits_of(const Graph& graph) {
  std::vector limits(graph.tensors().size(), kUnlimited);
  for (const Node& node : graph.nodes() | std::views::reverse) {
    std::int64_t inherited = kUnlimited;
    for (const TensorId id : node.outputs) {
      if (!is_float(graph.tensor(id).type)) inherited = std::min(inherited, limits[id]);
    }
    const auto inner = node.expansion ? limits_of(*node.expansion) : std::vector<std::int64_t>();
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
      std::int64_t limit = node.expansion ? inner[i] : own_limit(graph, node, i);
      if (node.expansion && limit != kUnlimited) {
        limit = std::min(limit, shortest_axis(graph, node, i));
      }
      limits[node.inputs[i]] = std::min({limits[node.inputs[i]], limit, inherited});
    }
  }
  return limits;
}

}  // namespace

std::vector<TensorInfo> inputs_of(const Graph& graph) { return infos_of(graph, graph.inputs()); }

std::vector<TensorInfo> outputs_of(const Graph& graph) { return infos_of(graph, graph.outputs()); }

std::vector<TensorInfo> inputs_of(const Program& program) {
  return infos_of(program, program.inputs);
}

std::vector<TensorInfo> outputs_of(const Program& program) {
  return infos_of(program, program.outputs);
}

InputSource fixed_inputs(std::vector<Tensor> tensors) {
  return [tensors = std::move(tensors)](int /*frame*/) { return tensors; };
}

InputSource random_inputs(std::vector<TensorInfo> inputs, std::uint64_t seed) {
  return [inputs = std::move(inputs), seed](int frame) {
    std::seed_seq seeds{seed, seed >> 32, static_cast<std::uint64_t>(frame)};
    std::mt19937_64 engine(seeds);
    std::vector<Tensor> tensors;
    tensors.reserve(inputs.size());
    for (const TensorInfo& input : inputs) tensors.push_back(random_tensor(input, engine));
    return tensors;
  };
}

InputSource random_inputs_for(const Graph& graph, std::uint64_t seed) {
  std::vector<std::int64_t> limits(graph.inputs().size(), kUnlimited);
  for (std::size_t i = 0; i < limits.size(); ++i) {
    const GraphTensor& input = graph.tensor(graph.inputs()[i]);
    const bool may_count =
        !is_float(input.type) && size_of(input.type) >= 4 && input.quantization.scales.empty();
    if (may_count) limits[i] = limits_of(graph)[graph.inputs()[i]];
  }
  return [limits, uniform = random_inputs(inputs_of(graph), seed)](int frame) {
    std::vector<Tensor> tensors = uniform(frame);
    for (std::size_t i = 0; i < tensors.size(); ++i) {
      if (limits[i] == kUnlimited) continue;
      std::vector<std::int64_t> values = tensors[i].integers();
      for (std::int64_t& value : values) value = (value & kUnlimited) % limits[i];
      tensors[i] = Tensor::of_integers(tensors[i].type(), tensors[i].shape(), values);
    }
    return tensors;
  };
}

std::string describe(ElementType type, const Shape& shape) {
  return fmt::format("{} {}", name_of(type), to_string(shape));
}

void require_fit(std::span<const Tensor> tensors, std::span<const TensorInfo> inputs) {
  require(tensors.size() == inputs.size(), "the number of inputs is {}, but the network has {}",
          tensors.size(), inputs.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (tensors[i].type() != inputs[i].type || tensors[i].shape() != inputs[i].shape) {
      refuse("input \"{}\" takes {}, not {}", inputs[i].name,
             describe(inputs[i].type, inputs[i].shape),
             describe(tensors[i].type(), tensors[i].shape()));
    }
  }
}

}  // namespace mlasim
