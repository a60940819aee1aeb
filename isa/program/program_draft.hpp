#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "isa/program/assembly.hpp"
#include "isa/program/scanner.hpp"
#include "isa/program/verifier.hpp"

namespace mlasim {

/// Those from kTensor on declare something of the whole program.
enum class Directive : std::uint8_t {
  kVersion,
  kMachine,
  kSet,
  kCore,
  kLayer,
  kConst,
  kRepeat,
  kIf,
  kElse,
  kEnd,
  kTensor,
  kBuffer,
  kInput,
  kOutput,
  kData,
  kCall,
  kOperand,
  kResult,
};
constexpr auto names(Directive /*tag*/) {
  return std::array{"version", "machine", "set",  "core", "layer",   "const",
                    "repeat",  "if",      "else", "end",  "tensor",  "buffer",
                    "input",   "output",  "data", "call", "operand", "result"};
}
constexpr bool is_declaration(Directive directive) { return directive >= Directive::kTensor; }

/// Names, with the positions that they stand for.
using Symbols = std::map<std::string, std::uint32_t>;

/// Reads the name of a `what` that was declared on an earlier line.
std::uint32_t read_symbol(Scanner& line, const Symbols& symbols, std::string_view what);

/// A program while it is being assembled, with the names and lines of its source.
struct ProgramDraft {
  struct Data {
    std::uint64_t offset = 0;
    std::vector<std::byte> bytes;
    std::size_t line = 0;
    const Buffer* buffer = nullptr;  ///< That it must stay in.
  };

  /// One reading of a repeat's lines, or of a range's for one tile.
  struct Pass {
    std::string description;
    std::size_t label_space = 0;
  };

  /// A branch to a label that may come later.
  struct Jump {
    ProgramPart branch;
    std::string label;
    std::vector<std::size_t> label_spaces;  ///< Innermost first.
  };

  /// Appends to one of the program's lists, and notes the line.
  template <class Item>
  std::uint32_t add(ProgramPart::List list, std::vector<Item>& items, Item item) {
    lines[{list, items.size()}] = line;
    items.push_back(std::move(item));
    return static_cast<std::uint32_t>(items.size() - 1);
  }

  Stream& current_stream();
  void enter_core(Place core, Place cores);
  void leave_core();

  /// A pass has constants of its own, and may have labels of its own.
  void open_pass(std::string description, bool own_labels = true);
  void close_pass();
  void define_label(const std::string& label);
  void add_jump(std::string label);
  void resolve_jumps();

  std::size_t line_of(const ProgramPart& part) const;

  Program program;
  std::filesystem::path source;  ///< The files that it names are in its folder.
  ArrayReader read_array;

  std::vector<Data> data;  ///< The constants, in the order of the source.
  std::int64_t array_bytes = 0;
  /// By memory: the end of all that is declared in it, where the next buffer may go.
  std::map<Place, std::uint64_t> memory_ends;
  std::vector<Jump> jumps;

  NameScope scope;
  Symbols layers;
  Symbols tensors;
  /// By stream, label space and name.
  std::map<std::tuple<std::size_t, std::size_t, std::string>, std::uint32_t> labels;
  std::vector<Pass> passes;
  std::size_t label_spaces = 0;

  std::size_t line = 0;  ///< The one being read.
  std::optional<std::size_t> stream;
  std::uint32_t layer = kNoIndex;

  std::optional<std::size_t> machine_line;   ///< The last to change the machine.
  std::map<ProgramPart, std::size_t> lines;  ///< Of all but instructions, which have their own.
};

/// Reads a directive other than those of blocks.hpp, from just after its dot.
void read_directive(Scanner& line, ProgramDraft& draft);

/// As in "int8 [4,8]".
void read_type_and_shape(Scanner& line, TensorInfo& tensor);

// From just after the directive's name.
void read_buffer(Scanner& line, ProgramDraft& draft);
void read_data(Scanner& line, ProgramDraft& draft);
Port read_port(Scanner& line, ProgramDraft& draft);

}  // namespace mlasim
