#pragma once

#include <filesystem>
#include <functional>
#include <iosfwd>
#include <string>
#include <string_view>
#include <vector>

#include "isa/program/program.hpp"

namespace mlasim {

/// What `.version` says in the text that disassemble() writes. Earlier ones still assemble.
constexpr int kAssemblyVersion = 2;

/// Reads an array that assembly names, such as an .npy file.
using ArrayReader = std::function<Tensor(const std::filesystem::path&)>;

/// A program, and what only its source can tell.
struct Listing {
  struct Label {
    std::string name;
    Place core;
    std::uint32_t position = 0;
  };

  Program program;
  std::vector<Label> labels;
  std::vector<std::size_t> output_lines;  ///< As Program::outputs.
};

/// As assemble(), but the program keeps `source` as its file, so that faults give their lines.
Listing assemble_listing(std::string_view text, std::string_view source,
                         const ArrayReader& read_array);

/// The result is verified for its own machine. Messages start with `source` and a line number.
Program assemble(std::string_view text, std::string_view source);

/// All of `text` as assembly reads a place, or a whole number that is not negative.
Place parse_place(std::string_view text);
std::int64_t parse_number(std::string_view text);

/// Text that assembles to the same program.
void disassemble(const Program& program, std::ostream& out);

/// One operation as assembly spells it.
std::string to_string(const Operation& operation);

}  // namespace mlasim
