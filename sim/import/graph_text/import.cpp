#include "sim/import/graph_text/import.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <variant>

#include "kernels/core/error.hpp"
#include "kernels/core/file.hpp"
#include "kernels/core/named_file.hpp"
#include "kernels/core/text.hpp"
#include "sim/import/graph_text/literal.hpp"
#include "sim/import/npy.hpp"

namespace mlasim::graph_text {
namespace {

namespace fs = std::filesystem;

/// A tensor's name, and a number that tells it from others of that name.
struct Label {
  std::string name;
  std::int64_t number = 1;

  auto operator<=>(const Label&) const = default;
};

/// A graph that is being read. It sees no tensor of those around it.
struct Block {
  Graph graph;
  std::map<Label, TensorId> tensors;
  int depth = 0;

  void define(const Label& label, TensorId id) {
    require(tensors.emplace(label, id).second, "{} is already defined", quote(label.name));
  }

  TensorId find(const Label& label) const {
    const auto found = tensors.find(label);
    if (found != tensors.end()) return found->second;
    refuse("no tensor {}{} is defined above{}", quote(label.name),
           label.number == 1 ? "" : fmt::format("~{}", label.number),
           depth == 0 ? "" : ", within these braces");
  }
};

/// An operand that is written as a value. Its type can depend on attributes that follow it.
struct Written {
  Literal literal;
  Declared said;
};
using Operand = std::variant<TensorId, Written>;

std::int32_t int32_in(std::string_view item) {
  const std::int64_t value = integer_in(item);
  require(std::in_range<std::int32_t>(value), "int32 cannot hold {}", value);
  return static_cast<std::int32_t>(value);
}

class Reader {
 public:
  Reader(std::string_view text, fs::path path) : scanner_(text), path_(std::move(path)) {}

  Graph read_file() {
    if (scanner_.accept(kSignature)) {
      if (scanner_.peek().kind != Token::Kind::kNumber) scanner_.reject("a version");
      const std::int64_t version = integer_in(scanner_.take().text);
      require(version == kVersion, "the file is of version {}, but this mlasim reads only {}",
              version, kVersion);
    }
    Graph graph = read_block(0);
    if (scanner_.peek().kind != Token::Kind::kEnd) scanner_.reject("a statement");
    require(!graph.outputs().empty(), "the graph has no 'output'");
    return graph;
  }

  /// What a refusal is about.
  std::size_t line() const { return node_line_.value_or(scanner_.line()); }

 private:
  Graph read_block(int depth) {
    require(depth <= kMaxNesting, "graphs are nested more than {} deep", kMaxNesting);
    Block block{.depth = depth};
    while (scanner_.peek().kind != Token::Kind::kEnd && !scanner_.peek().is('}')) {
      if (!scanner_.accept(';')) read_statement(block);
    }
    return std::move(block.graph);
  }

  /// No word is reserved: one is a keyword only if a name follows it.
  bool accept_keyword(std::string_view word) {
    return scanner_.peek_second().is_name() && scanner_.accept(word);
  }

  void read_statement(Block& block) {
    if (accept_keyword("weights")) {
      require(!weights_, "the weights file is already named");
      weights_ = map_file(file_beside());
    } else if (accept_keyword("input")) {
      read_input(block);
    } else if (accept_keyword("const")) {
      read_constant(block, &Graph::add_constant);
    } else if (accept_keyword("state")) {
      read_constant(block, &Graph::add_state);
    } else if (accept_keyword("next")) {
      read_next(block);
    } else if (accept_keyword("output")) {
      for (bool more = true; more; more = scanner_.accept(',')) {
        block.graph.add_output(block.find(read_label()));
      }
    } else {
      read_node(block);
    }
  }

  Label read_label() {
    if (!scanner_.peek().is_name()) scanner_.reject("a name");
    Label label{scanner_.take().value()};
    if (scanner_.accept('~')) label.number = integer_in(read_number());
    return label;
  }

  std::string_view read_number() {
    if (scanner_.peek().kind != Token::Kind::kNumber) scanner_.reject("a number");
    return scanner_.take().text;
  }

  /// The file that the next token names. Following links, it must lie in the graph's folder.
  fs::path file_beside() {
    const std::string name = scanner_.take().value();
    const std::optional<fs::path> file = find_named_file(path_, name);
    if (!file) refuse("{} is not in the graph's folder", quote(name));
    return *file;
  }

  /// The elements that start at the offset which comes next.
  Tensor read_weights(ElementType type, const Shape& shape) {
    const std::int64_t offset = integer_in(read_number());
    if (!weights_) refuse("no line above names the weights file");
    require(offset >= 0, "the offset {} is negative", offset);
    return within("the weights file", [&, &file = *weights_] {
      Tensor value(type, shape, file.slice(offset, element_count(shape) * size_of(type)));
      require_valid_elements(value);
      return value;
    });
  }

  /// Takes `word` if a value follows it, which tells it from the name of the next result.
  bool accept_clause(std::string_view word) {
    const Token& next = scanner_.peek_second();
    return (next.kind == Token::Kind::kNumber || next.is('[') || next.is("weights")) &&
           scanner_.accept(word);
  }

  /// Scales or zero points.
  template <class Number>
  std::vector<Number> read_channels(ElementType type, const Declared& tensor,
                                    Number (*convert)(std::string_view)) {
    if (!scanner_.accept("weights")) return read_literal(scanner_).each(convert);
    const std::int32_t axis = tensor.quantization.axis;
    const Shape shape = tensor.shape.value_or(Shape{});
    require(axis >= 0 && axis < std::ssize(shape),
            "a list in the weights file needs the shape, and an axis of it, in front");
    const Tensor list = read_weights(type, {shape[axis]});
    const auto numbers = list.elements<Number>();
    return {numbers.begin(), numbers.end()};
  }

  void read_quantization(Declared& tensor) {
    auto& [scales, zero_points, axis] = tensor.quantization;
    for (bool more = true; more;) {
      if (accept_clause("axis")) {
        axis = int32_in(read_number());
        if (axis < 0 && tensor.shape) axis += static_cast<std::int32_t>(tensor.shape->size());
      } else if (scales.empty() && accept_clause("scale")) {
        scales = read_channels(ElementType::kFloat32, tensor, float_in);
      } else if (zero_points.empty() && accept_clause("zero")) {
        zero_points = read_channels(ElementType::kInt32, tensor, int32_in);
      } else {
        more = false;
      }
    }
    require(zero_points.empty() || !scales.empty(), "a zero point needs a scale");
    if (!scales.empty() && zero_points.empty()) zero_points = {0};
  }

  /// What follows a name or a literal, if that is a colon.
  Declared read_annotation(std::string name) {
    Declared tensor{std::move(name)};
    if (!scanner_.accept(':')) return tensor;
    if (scanner_.peek().kind != Token::Kind::kWord) scanner_.reject("a type");
    tensor.type = type_named(scanner_.take().text);
    if (scanner_.peek().is('[')) {
      const Literal extents = read_literal(scanner_);
      require(extents.shape.size() == 1, "a shape is one list, as in [1,8,8,3]");
      validate(tensor.shape.emplace(extents.each(integer_in)));
    }
    read_quantization(tensor);
    return tensor;
  }

  void read_input(Block& block) {
    const Label label = read_label();
    if (!scanner_.peek().is(':')) scanner_.reject("':' and a type");
    const Declared input = read_annotation(label.name);
    if (!input.type || !input.shape) refuse("an input needs a shape, as in int8[1,8] or bool[]");
    block.define(
        label, block.graph.add_input({input.name, *input.type, *input.shape, input.quantization}));
  }

  Tensor filled(const Tensor& element, const Shape& shape) {
    const std::int64_t count = element_count(shape);
    filled_bytes_ += count * size_of(element.type());
    require(filled_bytes_ <= kMaxFilledBytes,
            "constants of one repeated value are past their limit of {} bytes in all",
            kMaxFilledBytes);
    std::vector<std::byte> bytes;
    bytes.reserve(count * element.bytes().size());
    for (std::int64_t i = 0; i < count; ++i) {
      bytes.insert(bytes.end(), element.bytes().begin(), element.bytes().end());
    }
    return {element.type(), shape, SharedBytes(std::move(bytes))};
  }

  /// A flat list passes for any shape of its size, and one value for any shape at all.
  Tensor value_of(const Literal& literal, const Declared& said) {
    const Tensor value = tensor_from(literal, said.type ? *said.type : natural_type(literal));
    const Shape shape = said.shape.value_or(literal.shape);
    if (literal.shape.empty() && element_count(shape) > 1) return filled(value, shape);
    require(
        literal.shape.size() <= 1 ? value.size() == element_count(shape) : literal.shape == shape,
        "the shape is {}, but the values are {}", to_string(shape), to_string(literal.shape));
    return value.reshaped(shape);
  }

  Tensor read_array(const Declared& said) {
    const fs::path path = file_beside();
    const SharedBytes file = map_file(path);
    return within(path.string(), [&] {
      if (!said.type) return parse_npy(file);
      Tensor array = parse_npy(file, {.type = *said.type, .shape = said.shape.value_or(Shape{})});
      const Shape shape = said.shape.value_or(array.shape());
      require(array.type() == *said.type && array.shape() == shape, "it holds {} {}, not {} {}",
              name_of(array.type()), to_string(array.shape()), name_of(*said.type),
              to_string(shape));
      return array;
    });
  }

  Tensor read_value(const Declared& said) {
    if (scanner_.peek().kind == Token::Kind::kString) return read_array(said);
    if (scanner_.accept("weights")) {
      if (!said.type || !said.shape) refuse("a value in the weights file needs a type and a shape");
      return read_weights(*said.type, *said.shape);
    }
    return value_of(read_literal(scanner_), said);
  }

  void read_constant(Block& block, TensorId (Graph::*add)(std::string, Tensor, Quantization)) {
    const Label label = read_label();
    const Declared said = read_annotation(label.name);
    scanner_.expect('=');
    block.define(label, (block.graph.*add)(label.name, read_value(said), said.quantization));
  }

  void read_next(Block& block) {
    const Label label = read_label();
    const TensorId id = block.find(label);
    const std::vector<State>& states = block.graph.states();
    const auto state = std::ranges::find(states, id, &State::current);
    require(state != states.end(), "{} is not a state", quote(label.name));
    require(state->next == id, "the state {} already has its 'next'", quote(label.name));
    scanner_.expect('=');
    block.graph.set_next(id, block.find(read_label()));
  }

  void read_attribute(const Operator& op, int depth, Attributes& attributes) {
    const AttributeDefinition& definition = attribute_named(op, scanner_.take().text);
    scanner_.expect('=');
    std::optional<Attribute> value;
    if (scanner_.accept('{')) {
      value = std::make_shared<const Graph>(read_block(depth + 1));
      scanner_.expect('}');
    } else {
      value = attribute_from(read_literal(scanner_), definition);
    }
    require(!value || attributes.emplace(definition.name, *value).second, "'{}' is given twice",
            definition.name);
  }

  Operand read_operand(const Block& block) {
    const Token& next = scanner_.peek();
    const bool is_value =
        (next.is("true") || next.is("false") || next.is("inf") || next.is("nan")) &&
        !block.tensors.contains({next.value()});
    if (next.is_name() && !is_value) return block.find(read_label());
    return Written{read_literal(scanner_), read_annotation({})};
  }

  /// Each value becomes a constant that is named after its parameter.
  std::vector<TensorId> add_operands(Graph& graph, std::span<const Operand> operands,
                                     Surroundings node) {
    const std::vector<OperandSlot> slots = operand_slots(node.op);
    require(!slots.empty() || operands.empty(), "it takes no operand");
    std::vector<TensorId> ids;
    std::vector<TensorInfo> earlier;
    for (const Operand& operand : operands) {
      if (const auto* written = std::get_if<Written>(&operand)) {
        const OperandSlot& slot = slots[std::min(ids.size(), slots.size() - 1)];
        Declared said = written->said;
        node.earlier = earlier;
        imply(written->literal, slot, node, said);
        const Tensor value = within(slot.name, [&] { return value_of(written->literal, said); });
        ids.push_back(graph.add_constant(slot.name, value, said.quantization));
      } else {
        ids.push_back(std::get<TensorId>(operand));
      }
      earlier.push_back(graph.tensor(ids.back()).info());
    }
    return ids;
  }

  void read_node(Block& block) {
    if (!scanner_.peek().is_name()) scanner_.reject("a statement");
    const std::size_t first_line = scanner_.peek().line;
    std::vector<Label> labels;
    std::vector<Declared> results;
    for (bool more = !scanner_.peek_second().is('('); more;) {
      results.push_back(read_annotation(labels.emplace_back(read_label()).name));
      more = scanner_.accept(',');
      if (!more) scanner_.expect('=');
    }

    if (scanner_.peek().kind != Token::Kind::kWord) scanner_.reject("an operator");
    const Operator& op = find_operator_loosely(scanner_.take().text);
    std::vector<Operand> operands;
    Attributes attributes;
    for (scanner_.expect('('); !scanner_.accept(')');) {
      if (scanner_.peek_second().is('=')) {
        read_attribute(op, block.depth, attributes);
      } else {
        operands.push_back(read_operand(block));
      }
      if (!scanner_.accept(',') && !scanner_.peek().is(')')) scanner_.reject("',' or ')'");
    }

    node_line_ = first_line;
    const std::vector<TensorId> ids = within(op.name, [&] {
      const std::optional<ElementType> result = results.empty() ? std::nullopt : results[0].type;
      std::vector<TensorId> inputs =
          add_operands(block.graph, operands, {op, {}, attributes, result});
      return block.graph.apply(op.name, std::move(inputs), std::move(attributes),
                               std::move(results));
    });
    for (std::size_t i = 0; i < labels.size(); ++i) block.define(labels[i], ids.at(i));
    node_line_.reset();
  }

  Scanner scanner_;
  fs::path path_;
  std::optional<SharedBytes> weights_;
  std::int64_t filled_bytes_ = 0;
  std::optional<std::size_t> node_line_;  ///< Where the node that is being applied starts.
};

}  // namespace

Graph import_graph(const fs::path& path) {
  const SharedBytes file = map_file(path);
  require(file.size() <= kMaxTextBytes, "{}: the text is past the limit of {} bytes", path.string(),
          kMaxTextBytes);
  Reader reader(as_text(file.span()), path);
  try {
    return reader.read_file();
  } catch (const InputError& error) {
    refuse("{}:{}: {}", path.string(), reader.line(), error.what());
  }
}

}  // namespace mlasim::graph_text
