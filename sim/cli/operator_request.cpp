#include "sim/cli/operator_request.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "kernels/core/error.hpp"
#include "kernels/core/file.hpp"
#include "sim/cli/shared_options.hpp"
#include "sim/import/graph_text/literal.hpp"
#include "sim/import/npy.hpp"
#include "sim/import/single_operator.hpp"
#include "sim/run/input_files.hpp"

namespace mlasim::cli {
namespace {

constexpr std::int64_t kMaxListed = 4096;

/// An operand's slot, and its number in that if it is a list. They sort in the operator's order.
using Position = std::pair<std::size_t, std::int64_t>;

/// What the options say of an operand. With neither a file nor a literal, it takes seeded data.
struct Operand {
  std::string file;
  std::optional<graph_text::Literal> literal;
  std::optional<Declared> said;
  bool constant = false;
  TensorInfo info;  ///< What all that comes to.
};

class OperatorReader {
 public:
  explicit OperatorReader(const Arguments& arguments)
      : arguments_(arguments),
        op_(find_operator_loosely(arguments.operand())),
        slots_(operand_slots(op_)),
        use_{std::string(op_.name)} {
    read_files();
    for_each_pair("attr", &OperatorReader::read_attribute);
    for_each_pair("type", &OperatorReader::read_type);
    share_list_types();
    for (auto& [position, operand] : operands_) describe(position, operand);
    for (const std::string& name : arguments.texts("constant")) {
      within("--constant " + name, [&] { make_constant(name); });
    }
  }

  void fill(OperatorRequest& request) {
    request.model = {use_.op, graph_with_needed_constants(request)};
    for (const auto& [position, operand] : operands_) {
      if (operand.constant) continue;
      request.files.emplace_back(operand.file);
      request.model.inputs.push_back(operand.info.name + '=' + operand.file);
    }
    if (std::ranges::count(request.files, "") > 0) request.model.inputs.clear();
  }

 private:
  void for_each_pair(std::string_view option,
                     void (OperatorReader::*read)(const std::string&, std::string_view)) {
    for (const std::string_view text : arguments_.texts(option)) {
      within(fmt::format("--{} {:.80}", option, text), [&] {
        const std::size_t equals = text.find('=');
        require(equals != std::string_view::npos, "needs a name and = in front");
        (this->*read)(std::string(text.substr(0, equals)), text.substr(equals + 1));
      });
    }
  }

  /// The slot of this name, exactly or else in any letter case.
  std::optional<std::size_t> slot_named(std::string_view name) const {
    auto found = std::ranges::find(slots_, name, &OperandSlot::name);
    if (found == slots_.end()) {
      found = std::ranges::find_if(
          slots_, [&](const OperandSlot& slot) { return same_but_for_case(slot.name, name); });
    }
    return found == slots_.end() ? std::nullopt : std::optional(found - slots_.begin());
  }

  /// A list's own name stands for the first of its members that is not yet `taken`.
  std::optional<Position> position_of(std::string_view name, bool (*taken)(const Operand&)) const {
    if (const auto slot = slot_named(name)) {
      Position position{*slot, 0};
      while (slots_[*slot].is_list && operands_.contains(position) &&
             taken(operands_.at(position))) {
        ++position.second;
      }
      return position;
    }
    const std::size_t digits = name.find_last_not_of("0123456789") + 1;
    if (digits == 0 || digits == name.size() || name[digits - 1] != '_') return std::nullopt;
    const auto slot = slot_named(name.substr(0, digits - 1));
    if (!slot || !slots_[*slot].is_list) return std::nullopt;
    return Position{*slot, std::min(graph_text::integer_in(name.substr(digits)), kMaxListed)};
  }

  Operand& operand_named(std::string_view name, bool (*taken)(const Operand&)) {
    const std::optional<Position> position = position_of(name, taken);
    if (!position) {
      refuse("{} has no operand '{}'; it takes ({})", op_.name, name, fmt::join(op_.inputs, ", "));
    }
    require(position->second < kMaxListed, "a list has at most {} operands", kMaxListed);
    require(!taken(operands_[*position]), "'{}' is given twice", name);
    return operands_[*position];
  }

  static bool has_value(const Operand& operand) { return !operand.file.empty() || operand.literal; }
  static bool has_type(const Operand& operand) { return operand.said.has_value(); }

  /// Files without a name go, in order, to the operands that no name claims.
  void read_files() {
    std::vector<std::string> unnamed;
    for (const std::string& text : arguments_.texts("input")) {
      const std::size_t equals = text.find('=');
      std::error_code ignored;
      if (equals == std::string::npos || std::filesystem::exists(text, ignored)) {
        unnamed.push_back(text);
        continue;
      }
      within("--input " + text, [&] {
        require(equals + 1 < text.size(), "names no file");
        operand_named(text.substr(0, equals), has_value).file = text.substr(equals + 1);
      });
    }
    std::size_t slot = 0;
    for (const std::string& file : unnamed) {
      while (slot < slots_.size() && !slots_[slot].is_list && operands_.contains({slot, 0})) ++slot;
      require(slot < slots_.size(), "too many inputs: {} takes ({})", op_.name,
              fmt::join(op_.inputs, ", "));
      operand_named(slots_[slot].name, has_value).file = file;
    }
  }

  void read_attribute(const std::string& name, std::string_view text) {
    if (find_attribute(op_, name) == nullptr && position_of(name, has_value)) {
      graph_text::Literal literal = graph_text::parse_literal(text);
      if (!graph_text::is_null(literal)) {
        operand_named(name, has_value).literal = std::move(literal);
      }
      return;
    }
    // In MLIR's builders a result's type is a parameter like any other.
    if (find_attribute(op_, name) == nullptr && result_named(name)) {
      read_type(name, text.starts_with('"') ? graph_text::Scanner(text).peek().value()
                                            : std::string(text));
      return;
    }
    require(use_.set_attribute(name, text), "'{}' is given twice", name);
  }

  bool is_declared(const std::string& result) const {
    return use_.encodings.contains(result) || use_.shapes.contains(result);
  }

  /// The result that `name` stands for: its own, or what TOSA's dialect calls it.
  std::optional<std::string> result_named(const std::string& name) const {
    static const std::map<std::string_view, std::size_t> of_tosa = {
        {"output1", 0}, {"output_data", 0}, {"output_real", 0},  {"values_out", 0},
        {"type_", 0},   {"output_imag", 1}, {"output_scale", 1}, {"output_list", 0}};
    if (name == "output_0") return kResultName;
    if (result_position(name)) return name;
    if (!op_.name.starts_with("tosa.") || !of_tosa.contains(name)) return std::nullopt;
    std::size_t position = of_tosa.at(name);
    while (name == "output_list" && is_declared(result_name(position))) ++position;
    return result_name(position);
  }

  void read_type(const std::string& name, std::string_view text) {
    const Declared said = parse_declaration(text);
    const std::optional<std::string> result = result_named(name);
    if (position_of(name, has_type) || !result) {
      operand_named(name, has_type).said = said;
      return;
    }
    require(!is_declared(*result), "'{}' is given twice", name);
    if (said.type) use_.encodings[*result] = {*result, *said.type, said.quantization};
    if (said.shape) use_.shapes[*result] = *said.shape;
  }

  /// A type that is given once for a list is for all of it.
  void share_list_types() {
    for (std::size_t slot = 0; slot < slots_.size(); ++slot) {
      const auto names_it = [&](const std::string& text) {
        return slot_named(text.substr(0, text.find('='))) == slot;
      };
      if (std::ranges::count_if(arguments_.texts("type"), names_it) != 1) continue;
      for (auto& [position, operand] : operands_) {
        if (position.first == slot && !operand.said) operand.said = operands_.at({slot, 0}).said;
      }
    }
  }

  void make_constant(const std::string& name) {
    const std::optional<Position> named = position_of(name, [](const Operand&) { return false; });
    require(named && operands_.contains(*named), "no operand of that name is given");
    for (auto& [position, operand] : operands_) {
      operand.constant |= position == named || position.first == slot_named(name);
    }
  }

  /// Settles an operand's name, type and shape. Those before it have theirs.
  void describe(const Position& position, Operand& operand) {
    const OperandSlot& slot = slots_[position.first];
    Declared said = operand.said.value_or(Declared{});
    said.name = slot.is_list ? fmt::format("{}_{}", slot.name, position.second) : slot.name;
    if (operand.literal) {
      const auto result = use_.encodings.find(kResultName);
      const auto type =
          result == use_.encodings.end() ? std::nullopt : std::optional(result->second.type);
      graph_text::imply(*operand.literal, slot, {op_, described_, use_.attributes, type}, said);
    } else if (!operand.file.empty() && (!said.type || !said.shape)) {
      complete_from_file(operand.file, said);
    }
    if (!said.type || !said.shape) {
      refuse("'{0}' needs an --input, or for random data a shape, as in --type {0}=int8[1,8]",
             said.name);
    }
    operand.info = {said.name, *said.type, *said.shape, said.quantization};
    described_.push_back(operand.info);
    // A model's file has TFLite's weights and bias as constants, and they are timed as such.
    const bool is_weight =
        op_.name.starts_with("tflite.") && op_.sum_rule != nullptr && position.first > 0;
    operand.constant = slot.is_fixed || operand.literal || is_weight;
  }

  static void complete_from_file(const std::string& path, Declared& said) {
    const SharedBytes file = map_file(path);
    within(path, [&] {
      require(is_npy(file), "not an .npy file, so it needs a shape, as in --type {}=int8[1,8]",
              said.name);
      std::string rounding;
      const Tensor array =
          said.type ? parse_npy(file, {.type = *said.type}, &rounding) : parse_npy(file);
      require(!said.type || said.type == array.type(), "'{}' is said to be {}, but holds {}",
              said.name, name_of(said.type.value_or(array.type())), name_of(array.type()));
      said.type = array.type();
      said.shape = said.shape.value_or(array.shape());
    });
  }

  Tensor value_of(const Position& position, const Operand& operand,
                  OperatorRequest& request) const {
    const TensorInfo& info = operand.info;
    if (operand.literal) {
      return within(info.name, [&] {
        return graph_text::tensor_from(*operand.literal, info.type).reshaped(info.shape);
      });
    }
    if (operand.file.empty()) {
      request.has_seeded_constant = true;
      // Each has a frame of its own, and no frame that is run has a negative number.
      const auto frame = -1 - std::distance(operands_.begin(), operands_.find(position));
      return random_inputs({info}, chosen_seed(arguments_))(static_cast<int>(frame)).front();
    }
    const std::filesystem::path path = operand.file;
    const LoadedInputs loaded = load_inputs({&path, 1}, {&info, 1}, 1);
    request.notes.insert(request.notes.end(), loaded.notes.begin(), loaded.notes.end());
    return loaded.source(0).front();
  }

  Graph graph(OperatorRequest& request) const {
    request.notes.clear();
    SingleOperator use = use_;
    for (const auto& [position, operand] : operands_) {
      const TensorInfo& info = operand.info;
      use.encodings[info.name] = {info.name, info.type, info.quantization};
      use.shapes[info.name] = info.shape;
      if (operand.constant) use.operands.emplace(info.name, value_of(position, operand, request));
    }
    return use.graph(chosen_arithmetic(arguments_));
  }

  /// Whether an operand must be constant can depend on the others' types and on the attributes.
  /// So if the operator is refused, those after the first are made constant, from the last on.
  Graph graph_with_needed_constants(OperatorRequest& request) {
    for (auto next = operands_.rbegin();; ++next) {
      try {
        return graph(request);
      } catch (const InputError& error) {
        const bool may_help = next != operands_.rend() && std::next(next) != operands_.rend() &&
                              std::string_view(error.what()).find("constant") != std::string::npos;
        if (!may_help) throw;
        next->second.constant = true;
      }
    }
  }

  const Arguments& arguments_;
  const Operator& op_;
  std::vector<OperandSlot> slots_;
  SingleOperator use_;
  std::map<Position, Operand> operands_;
  std::vector<TensorInfo> described_;
};

}  // namespace

std::vector<Option> operator_options() {
  return {
      {"input", "[OPERAND=]FILE...", "an operand's values; repeat it for a list of tensors"},
      {"attr", "NAME=JSON...", "an attribute, as in stride=[2,2], or a small constant operand"},
      {"type", "NAME=TYPE...",
       "of an operand, or of output, output_1...: TYPE[SHAPE]:SCALE:ZERO_POINT, as in bfloat16 or "
       "int8[1,8]:0.5:-3. An operand with a shape and no file is random."},
      {"constant", "OPERAND...", "compile it into the program, as a model's weights are"},
  };
}

OperatorRequest::OperatorRequest(const Arguments& arguments) {
  OperatorReader(arguments).fill(*this);
  if (const auto batch = chosen_batch(arguments)) {
    model.graph = within(model.name, [&] { return with_batch(model.graph, *batch); });
  }
}

}  // namespace mlasim::cli
