// Tensors are written in the order of their ids, so that reading gives each its id again.

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <ostream>

#include "kernels/core/error.hpp"
#include "kernels/core/file.hpp"
#include "kernels/core/rounding.hpp"
#include "kernels/core/staged_file.hpp"
#include "sim/import/graph_text/import.hpp"
#include "sim/import/graph_text/literal.hpp"

namespace mlasim::graph_text {
namespace {

/// A longer list of elements, scales or zero points goes to the weights file.
constexpr std::int64_t kMostInline = 16;
constexpr std::int64_t kAlignment = 64;

/// What goes into the weights file, which holds elements as memory does and nothing else.
class Weights {
 public:
  /// How the text refers to `tensor`. Constants that share their bytes are stored once.
  std::string add(const Tensor& tensor) {
    const auto [entry, is_new] =
        offsets_.try_emplace({tensor.bytes().data(), tensor.bytes().size()}, size_);
    if (is_new) {
      parts_.push_back(tensor);
      size_ += round_up(std::ssize(tensor.bytes()), kAlignment);
    }
    return fmt::format("weights {}", entry->second);
  }

  bool empty() const { return parts_.empty(); }

  void write(std::ostream& out) const {
    for (const Tensor& part : parts_) {
      const std::int64_t size = std::ssize(part.bytes());
      out.write(reinterpret_cast<const char*>(part.bytes().data()), size);
      out << std::string(round_up(size, kAlignment) - size, '\0');
    }
  }

 private:
  std::vector<Tensor> parts_;
  std::map<std::pair<const std::byte*, std::size_t>, std::int64_t> offsets_;
  std::int64_t size_ = 0;
};

std::vector<std::string> element_texts(const Tensor& tensor) {
  std::vector<std::string> texts;
  if (!is_float(tensor.type())) {
    for (const std::int64_t whole : tensor.integers()) {
      texts.push_back(tensor.type() == ElementType::kBool ? fmt::format("{}", whole != 0)
                                                          : fmt::to_string(whole));
    }
    return texts;
  }
  for (const double real : tensor.reals()) {
    texts.push_back(tensor.type() == ElementType::kFloat64
                        ? fmt::to_string(real)
                        : fmt::to_string(static_cast<float>(real)));
  }
  return texts;
}

/// Nothing unless it reads back as the same bits, which a NaN with a payload does not.
std::optional<std::string> literal_text(const Tensor& tensor) {
  const std::vector<std::string> texts = element_texts(tensor);
  if (tensor_from({{texts.begin(), texts.end()}, tensor.shape()}, tensor.type()) != tensor) {
    return std::nullopt;
  }
  return texts.size() == 1 ? texts.front() : fmt::format("[{}]", fmt::join(texts, ", "));
}

bool repeats_one_value(const Tensor& tensor) {
  const std::span<const std::byte> rest = tensor.bytes().subspan(size_of(tensor.type()));
  return std::equal(rest.begin(), rest.end(), tensor.bytes().begin());
}

std::vector<std::string> labels_of(const Graph& graph) {
  std::map<std::string_view, int> uses;
  std::vector<std::string> labels;
  for (const GraphTensor& tensor : graph.tensors()) {
    labels.push_back(is_word(tensor.name) ? tensor.name : quote(tensor.name));
    if (const int use = ++uses[tensor.name]; use > 1) labels.back() += fmt::format("~{}", use);
  }
  return labels;
}

struct Block {
  const Graph& graph;
  std::vector<std::string> labels;
  int depth;

  std::vector<std::string> labels_for(std::span<const TensorId> ids) const {
    std::vector<std::string> chosen;
    for (const TensorId id : ids) chosen.push_back(labels[id]);
    return chosen;
  }
};

class Writer {
 public:
  std::string graph_text(const Graph& graph, int depth) {
    require(depth <= kMaxNesting, "graphs are nested more than {} deep", kMaxNesting);
    const Block block{graph, labels_of(graph), depth};
    std::string text;
    const auto add_line = [&](const std::string& line) {
      text += fmt::format("{:{}}{}\n", "", 2 * depth, line);
      require(text.size() < kMaxTextBytes, "the text is past the limit of {} bytes", kMaxTextBytes);
    };

    std::size_t written = 0;
    const auto add_sources_before = [&](std::size_t end) {
      for (; written < end; ++written) add_line(source_text(block, written));
    };
    for (const Node& node : graph.nodes()) {
      for (const TensorId id : node.inputs) add_sources_before(id + 1);
      if (!node.outputs.empty()) add_sources_before(node.outputs.front());
      add_line(node_text(block, node));
      written += node.outputs.size();
    }
    add_sources_before(graph.tensors().size());

    for (const State& state : graph.states()) {
      if (state.next == state.current) continue;
      add_line(fmt::format("next {} = {}", block.labels[state.current], block.labels[state.next]));
    }
    if (!graph.outputs().empty()) {
      add_line(fmt::format("output {}", fmt::join(block.labels_for(graph.outputs()), ", ")));
    }
    return text;
  }

  const Weights& weights() const { return weights_; }

 private:
  std::string value_text(const Tensor& tensor) {
    const std::int64_t size = std::ssize(tensor.bytes());
    std::optional<std::string> text;
    if (filled_bytes_ + size <= kMaxFilledBytes && repeats_one_value(tensor)) {
      filled_bytes_ += size;
      text = literal_text({tensor.type(), {}, tensor.storage().slice(0, size_of(tensor.type()))});
    } else if (tensor.size() <= kMostInline) {
      text = literal_text(tensor);
    }
    return text ? *text : weights_.add(tensor);
  }

  template <class Number>
  std::string channels_text(ElementType type, const std::vector<Number>& numbers) {
    if (numbers.size() == 1) return fmt::to_string(numbers.front());
    if (std::ssize(numbers) <= kMostInline) return fmt::format("[{}]", fmt::join(numbers, ", "));
    return weights_.add(Tensor::from(type, {std::ssize(numbers)}, numbers));
  }

  std::string declaration(const Block& block, TensorId id) {
    const GraphTensor& tensor = block.graph.tensor(id);
    std::string text =
        fmt::format("{}: {}{}", block.labels[id], name_of(tensor.type), to_string(tensor.shape));
    auto [scales, zero_points, axis] = tensor.quantization;
    if (scales.empty()) return text;
    if (scales.size() > 1) text += fmt::format(" axis {}", axis);
    text += " scale " + channels_text(ElementType::kFloat32, scales);
    if (std::ranges::min(zero_points) == std::ranges::max(zero_points)) zero_points.resize(1);
    if (zero_points == std::vector{0}) return text;
    return text + " zero " + channels_text(ElementType::kInt32, zero_points);
  }

  /// Of a tensor that no node gives.
  std::string source_text(const Block& block, TensorId id) {
    const std::string declared = declaration(block, id);
    if (const auto& constant = block.graph.tensor(id).constant) {
      return fmt::format("const {} = {}", declared, value_text(*constant));
    }
    const auto state = std::ranges::find(block.graph.states(), id, &State::current);
    if (state == block.graph.states().end()) return "input " + declared;
    return fmt::format("state {} = {}", declared, value_text(state->initial));
  }

  std::string node_text(const Block& block, const Node& node) {
    std::vector<std::string> results;
    results.reserve(node.outputs.size());
    for (const TensorId id : node.outputs) results.push_back(declaration(block, id));

    std::vector<std::string> arguments = block.labels_for(node.inputs);
    for (const AttributeDefinition& definition : node.op->attributes) {
      if (!node.given(definition.name)) continue;
      const Attribute& value = node.attributes.find(definition.name)->second;
      std::string text = attribute_text(value);
      if (const auto* inner = std::get_if<Subgraph>(&value); inner != nullptr && *inner) {
        text =
            fmt::format("{{\n{}{:{}}}}", graph_text(**inner, block.depth + 1), "", 2 * block.depth);
      }
      // Their texts tell -0 from 0, and find a NaN equal to itself.
      const bool is_default = definition.presence == Presence::kDefaulted &&
                              text == attribute_text(definition.default_value);
      if (!is_default) arguments.push_back(fmt::format("{}={}", definition.name, text));
    }
    return fmt::format("{}{}{}({})", fmt::join(results, ", "), results.empty() ? "" : " = ",
                       node.op->name, fmt::join(arguments, ", "));
  }

  Weights weights_;
  std::int64_t filled_bytes_ = 0;
};

}  // namespace

void save_graph(const Graph& graph, const std::filesystem::path& path) {
  Writer writer;
  const std::string text = writer.graph_text(graph, 0);
  const auto weights_path = std::filesystem::path(path).replace_extension(".weights");
  std::string heading = fmt::format("{} {}\n", kSignature, kVersion);
  write_together([&] {
    if (!writer.weights().empty()) {
      heading += fmt::format("weights {}\n", quote(weights_path.filename().string()));
      write_file(weights_path, [&](std::ostream& out) { writer.weights().write(out); });
    }
    write_file(path, [&](std::ostream& out) { out << heading << '\n' << text; });
  });
}

}  // namespace mlasim::graph_text
