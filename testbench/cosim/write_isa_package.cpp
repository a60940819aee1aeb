// Prints the instruction set as the SystemVerilog package isa_pkg: the codes, a packed struct for
// each instruction, and the decoding that follows from the fields alone.

#include <fmt/format.h>

#include <algorithm>
#include <boost/core/demangle.hpp>
#include <cctype>
#include <set>
#include <string>
#include <vector>

#include "isa/program/fields.hpp"

namespace mlasim {
namespace {

constexpr int kWordBits = 8 * kWordBytes;

/// "LocalAddress" as "local_address".
template <class T>
std::string type_name() {
  const std::string qualified = boost::core::demangle(typeid(T).name());
  std::string name;
  for (const char letter : qualified.substr(qualified.rfind(':') + 1)) {
    if (std::isupper(letter) != 0 && !name.empty()) name += '_';
    name += static_cast<char>(std::tolower(letter));
  }
  return name;
}

std::string constant_name(std::string_view group, std::string_view name) {
  std::string text = fmt::format("{}_{}", group, name);
  for (char& letter : text) letter = letter == '-' ? '_' : static_cast<char>(std::toupper(letter));
  return text;
}

std::string member_name(const std::string& field) {
  static const std::set<std::string> keywords{"function",  "real",  "input", "output", "packed",
                                              "semaphore", "table", "type",  "wait"};
  return keywords.contains(field) ? field + "_" : field;
}

/// The members of a struct so far, from its lowest bit up.
struct Layout {
  std::vector<std::string> members;
  int bits = 0;
  /// Statements that add a register to each address among them.
  std::string additions;
};

class PackageWriter {
 public:
  void print() {
    fmt::print(
        "// Generated from isa/program by write_isa_package. A field whose name is a keyword ends "
        "in _.\n\n// verilator lint_off UNUSEDPARAM\npackage isa_pkg;\n\n"
        "localparam int WORD_BITS = {};\nlocalparam int REGISTERS = {};\n"
        "localparam int SEMAPHORES = {};\nlocalparam int UNITS = {};\n"
        "localparam int CONV_OUTPUT_BLOCK = {};\nlocalparam int CONV_INPUT_BLOCK = {};\n"
        "localparam int FACTOR_BYTES = {};\n\ntypedef logic [{}:0] word_t;\n\n",
        kWordBits, kRegisters, kSemaphores, kUnitKinds, Conv::kOutputBlock, Conv::kInputBlock,
        Scaling::kFactorBytes, kWordBits - 1);
    print_codes("opcode", kMnemonics);
    print_struct("header", header());
    fmt::print("localparam int HEADER_BITS = {};\n\n", header().bits);
    for (const Operation& operation : kDefaultOperations) {
      std::visit([&](const auto& op) { print_instruction(op, unit_of(operation)); }, operation);
    }
    print_functions();
    fmt::print("endpackage\n// verilator lint_on UNUSEDPARAM\n");
  }

 private:
  static void print_codes(std::string_view group, std::span<const char* const> names) {
    for (std::size_t code = 0; code < names.size(); ++code) {
      fmt::print("localparam logic [7:0] {} = 8'd{};\n", constant_name(group, names[code]), code);
    }
    fmt::print("\n");
  }

  static void print_struct(std::string_view name, const Layout& layout) {
    fmt::print("typedef struct packed {{\n  {};\n}} {}_t;\n\n",
               fmt::join(layout.members.rbegin(), layout.members.rend(), ";\n  "), name);
  }

  Layout header() {
    Layout layout;
    add(layout, "opcode", std::uint8_t{});
    add(layout, "wait", Wait{});
    add(layout, "signal", Signal{});
    return layout;
  }

  template <class T>
  void add_fields(Layout& layout, const T& record) {
    T::fields(record, [&](const char* name, const auto& value, const char* /*help*/) {
      add(layout, name, value);
    });
  }

  /// Prints whatever the member's type needs, unless that has been done.
  template <class T>
  void add(Layout& layout, const char* name, const T& value) {
    std::string type = fmt::format("logic [{}:0]", 8 * sizeof value - 1);
    if constexpr (HasFields<T>) {
      Layout part{.bits = layout.bits};
      add_fields(part, value);
      if (printed_.insert(type_name<T>()).second) print_struct(type_name<T>(), part);
      if constexpr (requires { value.base; }) part.additions = addition(part.bits, value);
      type = type_name<T>() + "_t";
      layout.bits = part.bits;
      layout.additions += part.additions;
    } else {
      if constexpr (NamedEnum<T>) {
        if (printed_.insert(type_name<T>()).second) print_codes(type_name<T>(), names(value));
      } else if constexpr (requires { value.size(); }) {
        type = fmt::format("logic [{}:0][{}:0]", value.size() - 1, 8 * sizeof value[0] - 1);
      }
      layout.bits += 8 * sizeof value;
    }
    layout.members.push_back(type + " " + member_name(name));
  }

  /// An address ends, at bit `end`, with its register and its offset.
  static std::string addition(int end, const auto& address) {
    const int width = 8 * sizeof address.offset;
    return fmt::format(
        "      sum[{0}+:{1}] = word[{0}+:{1}] + registers[64*word[{2}+:$clog2(REGISTERS)]+:{1}];\n",
        end - width, width, end - width - 8);
  }

  template <class Op>
  void print_instruction(const Op& op, UnitKind unit) {
    Layout layout = header();
    const int first_field = layout.bits;
    add_fields(layout, op);
    layout.members.push_back(fmt::format("logic [{}:0] zeros", kWordBits - layout.bits - 1));
    print_struct(Op::kName, layout);

    const std::string opcode = constant_name("opcode", Op::kName);
    units_ += fmt::format("    {}: return {};\n", opcode,
                          std::is_same_v<Op, Sync> ? fmt::format("word[{}+:8]", first_field)
                                                   : constant_name("unit_kind", name_of(unit)));
    if (!layout.additions.empty()) {
      additions_ += fmt::format("    {}: begin\n{}    end\n", opcode, layout.additions);
    }
  }

  void print_functions() const {
    fmt::print(
        "// verilator lint_off UNUSEDSIGNAL\n"
        "function automatic logic [7:0] unit_of(input word_t word);\n  case (word[7:0])\n{}"
        "    default: return UNIT_KIND_SEQUENCER;\n  endcase\nendfunction\n"
        "// verilator lint_on UNUSEDSIGNAL\n\n"
        "// The word with each address's register added to its offset.\n"
        "function automatic word_t with_registers(input word_t word,\n"
        "                                         input logic [64*REGISTERS-1:0] registers);\n"
        "  word_t sum;\n  sum = word;\n  case (word[7:0])\n{}    default: sum = word;\n  endcase\n"
        "  return sum;\nendfunction\n\n",
        units_, additions_);
  }

  std::set<std::string> printed_;
  std::string units_;
  std::string additions_;
};

}  // namespace
}  // namespace mlasim

int main() {  // NOLINT(bugprone-exception-escape): a failure to print is to fail the build.
  mlasim::PackageWriter().print();
}
