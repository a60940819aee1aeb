// The pages on instructions and machines.

#include <map>

#include "isa/machine/description.hpp"
#include "isa/machine/parameters.hpp"
#include "isa/program/assembly.hpp"
#include "isa/program/fields.hpp"
#include "isa/program/spelling.hpp"
#include "isa/program/word.hpp"
#include "testbench/support/generated_pages.hpp"

namespace mlasim {
namespace {

using namespace testing;

std::string bits(std::size_t position, std::size_t size) {
  return fmt::format("{}:{}", 8 * (position + size) - 1, 8 * position);
}

/// What the page calls each type that is not a plain number.
template <class T>
constexpr const char* kTypeName = nullptr;
// clang-format off
template <> constexpr const char* kTypeName<bool> = "switch";
template <> constexpr const char* kTypeName<double> = "f64";
template <> constexpr const char* kTypeName<Register> = "register";
template <> constexpr const char* kTypeName<Place> = "place";
template <> constexpr const char* kTypeName<Address> = "address";
template <> constexpr const char* kTypeName<LocalAddress> = "local address";
template <> constexpr const char* kTypeName<Operand> = "operand";
template <> constexpr const char* kTypeName<Pattern> = "pattern";
template <> constexpr const char* kTypeName<Window> = "window";
template <> constexpr const char* kTypeName<Wait> = "wait";
template <> constexpr const char* kTypeName<Signal> = "signal";
template <> constexpr const char* kTypeName<PlaceKind> = "place kind";
template <> constexpr const char* kTypeName<UnitKind> = "unit";
template <> constexpr const char* kTypeName<ElementType> = "element type";
template <> constexpr const char* kTypeName<AluOp> = "ALU op";
template <> constexpr const char* kTypeName<Condition> = "condition";
template <> constexpr const char* kTypeName<Start> = "start";
template <> constexpr const char* kTypeName<Rounding> = "rounding";
template <> constexpr const char* kTypeName<Immediate> = "immediate";
template <> constexpr const char* kTypeName<Reduction> = "reduction";
template <> constexpr const char* kTypeName<WeightOrder> = "weight order";
template <> constexpr const char* kTypeName<RealFunction> = "function";
// clang-format on

template <class T>
std::size_t packed_size(const T& value) {
  std::size_t size = 0;
  if constexpr (HasFields<T>) {
    T::fields(value,
              [&](const char*, const auto& part, const char*) { size += packed_size(part); });
  } else {
    size = sizeof value;
  }
  return size;
}

/// Gathers the tables of the types that it meets on its way through the instructions.
struct InstructionPage {
  std::map<std::string, std::string> parts;
  std::map<std::string, std::string> choices;

  template <class T>
  std::string type_of(const T& value) {
    if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>) {
      return fmt::format("{}{}", std::is_signed_v<T> ? 'i' : 'u', 8 * sizeof value);
    } else if constexpr (requires { value.size(); }) {
      return fmt::format("{} x {}", value.size(), type_of(value[0]));
    } else {
      static_assert(kTypeName<T> != nullptr, "name the new type above");
      if constexpr (HasFields<T>) {
        parts[kTypeName<T>] = part_rows(value);
      } else if constexpr (NamedEnum<T>) {
        std::vector<std::string> coded;
        for (const char* name : names(value)) {
          coded.push_back(fmt::format("{} `{}`", coded.size(), name));
        }
        choices[kTypeName<T>] = fmt::to_string(fmt::join(coded, ", "));
      }
      return kTypeName<T>;
    }
  }

  template <class T>
  std::string part_rows(const T& part) {
    std::string rows;
    std::size_t position = 0;
    T::fields(part, [&](const char* name, const auto& value, const char* help) {
      rows += row({position == 0 ? kTypeName<T> : "", code(name),
                   bits(position, packed_size(value)), type_of(value), help});
      position += packed_size(value);
    });
    return rows;
  }

  template <class Op>
  std::string section(const Op& op) {
    const Operation operation = op;
    const std::vector<SpelledField> defaults = spell_fields(operation);
    const std::vector<WordField>& layout = word_fields(operation.index());
    std::string text =
        fmt::format("\n### {}\n\nOpcode {}, {} unit. {}\n\n", Op::kName, operation.index(),
                    std::is_same_v<Op, Sync> ? "any" : name_of(unit_of(operation)), Op::kHelp);
    text += heading_row({"Field", "Bits", "Type", "Default", "Meaning"});
    Op::fields(op, [&](const std::string& name, const auto& value, const char* help) {
      const auto first = std::ranges::find_if(layout, [&](const WordField& field) {
        return field.name == name || field.name.starts_with(name + ".");
      });
      const auto usual = std::ranges::find(defaults, name, &SpelledField::key);
      text += row({code(name), bits(first->position, packed_size(value)), type_of(value),
                   usual == defaults.end() ? "" : code(usual->value), help});
    });
    return text;
  }
};

TEST_CASE("docs/instructions.md has the current fields") {
  InstructionPage page;
  std::string instructions;
  for (const Operation& operation : kDefaultOperations) {
    instructions += std::visit([&](const auto& op) { return page.section(op); }, operation);
  }
  const std::size_t signal_at = 1 + packed_size(Wait{});
  const std::string word =
      heading_row({"Field", "Bits", "Type"}) + row({"opcode", bits(0, 1), "u8"}) +
      row({"`wait`", bits(1, packed_size(Wait{})), page.type_of(Wait{})}) +
      row({"`signal`", bits(signal_at, packed_size(Signal{})), page.type_of(Signal{})});
  std::string parts = heading_row({"Part", "Field", "Bits", "Type", "Meaning"});
  for (const auto& [name, rows] : page.parts) parts += rows;
  std::string choices = heading_row({"Choice", "Codes"});
  for (const auto& [name, codes] : page.choices) choices += row({name, codes});

  check_generated("instructions.md", "word", word);
  check_generated("instructions.md", "parts", parts);
  check_generated("instructions.md", "choices", choices);
  check_generated("instructions.md", "instructions", instructions + "\n");
}

TEST_CASE("docs/machine.md has the current parameters and presets") {
  std::string presets = heading_row({"Preset", "What it models"});
  std::vector<std::string> headings{"Key"};
  std::vector<std::vector<MachineParameter>> columns;
  for (const std::string_view name : preset_names()) {
    presets += row({code(name), preset_description(name)});
    headings.push_back(code(name));
    columns.push_back(list_parameters(load_preset(name)));
  }
  std::string parameters = heading_row({"Key", "Unit", "Limits", "Meaning"});
  std::string values = heading_row(headings);
  for (std::size_t i = 0; i < columns[0].size(); ++i) {
    const MachineParameter& each = columns[0][i];
    parameters +=
        row({code(each.key), std::string(each.unit), each.limits, std::string(each.help)});
    std::vector<std::string> cells{code(each.key)};
    for (const auto& column : columns) {
      const Provenance from = column[i].provenance.value();
      cells.push_back(column[i].text +
                      (from == Provenance::kAssumed ? "" : fmt::format(" ({})", name_of(from))));
    }
    values += row(cells);
  }
  check_generated("machine.md", "presets", presets);
  check_generated("machine.md", "parameters", parameters);
  check_generated("machine.md", "values", values);
}

/// The first fenced block in `language`.
std::string example(std::string_view page, std::string_view language) {
  const std::string text = read_text(page_path(page));
  const std::size_t start = text.find('\n', text.find(fmt::format("```{}", language)));
  return text.substr(start, text.find("```", start) - start);
}

TEST_CASE("the pages' examples are accepted") {
  CHECK(assemble(example("instructions.md", "asm"), "example").outputs.size() == 1);
  CHECK(parse_machine(example("machine.md", "toml"), "example").tiles() == 64);
}

}  // namespace
}  // namespace mlasim
