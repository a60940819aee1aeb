// The commands that make and read .mla files.

#include <iostream>

#include "isa/lower/lower.hpp"
#include "isa/program/assembly.hpp"
#include "isa/program/binary.hpp"
#include "isa/program/length.hpp"
#include "isa/program/program_file.hpp"
#include "kernels/core/error.hpp"
#include "sim/cli/commands.hpp"
#include "sim/cli/custom_options.hpp"
#include "sim/cli/destinations.hpp"
#include "sim/cli/language_options.hpp"
#include "sim/cli/pipeline_options.hpp"
#include "sim/cli/shared_options.hpp"
#include "sim/import/padded_lists.hpp"
#include "sim/report/text.hpp"
#include "sim/run/program_input.hpp"

namespace mlasim::cli {
namespace {

Option program_option() { return {"output,o", "PROGRAM.mla", "the file to write (required)"}; }

std::string output_path(const Arguments& arguments) {
  std::string path = arguments.required_text("output");
  require_not_operand(arguments, path);
  return path;
}

std::string program_path(const Arguments& arguments) {
  std::string path = output_path(arguments);
  require(path != kStandardOutput, "a program is binary, so --output needs a file");
  return path;
}

void save(const Program& program, const std::string& path) {
  save_program(program, path);

  std::uint64_t constant_bytes = 0;
  for (const Constant& constant : program.constants) constant_bytes += constant.size;
  std::cout << fmt::format("{}: {} instructions and {} bytes of constants for {}\n",
                           printable(path), length_of(program), constant_bytes,
                           printable(program.machine.name));
}

ExitStatus compile(const Arguments& arguments) {
  const std::string path = program_path(arguments);
  const Machine machine = chosen_machine(arguments);
  require_room_for_phase(arguments);
  load_custom_operators(arguments);
  const Graph model = chosen_pipeline(arguments, arguments.operand());
  save(within(arguments.operand(), [&] { return lower(model, machine); }), path);
  print_notes(padded_list_notes(model));
  return ExitStatus::kSuccess;
}

ExitStatus assemble_file(const Arguments& arguments) {
  const std::string path = program_path(arguments);
  require(!names_binary(arguments.operand()), "{}: it is already assembled", arguments.operand());
  Program program = read_program_file(arguments.operand()).program;
  if (!arguments.has("lines")) program.source_file.clear();
  save(program, path);
  return ExitStatus::kSuccess;
}

ExitStatus disassemble_file(const Arguments& arguments) {
  const Program program = load_program(arguments.operand());
  write_to(arguments.has("output") ? output_path(arguments) : std::string(kStandardOutput),
           [&](std::ostream& out) { disassemble(program, out); });
  return ExitStatus::kSuccess;
}

}  // namespace

Command compile_command() {
  return {
      .name = "compile",
      .operand = "MODEL",
      .summary = "Compiles a network to a program that runs without it.",
      .options = joined({{program_option(), machine_option(), set_option(), arithmetic_option(),
                          batch_option(), dim_option(), custom_option(), custom_cycles_option()},
                         language_options(),
                         camera_options(),
                         normalization_options()}),
      .run = compile};
}

Command asm_command() {
  return {
      .name = "asm",
      .operand = "SOURCE",
      .summary = "Assembles and verifies a program.",
      .options = {program_option(),
                  {"lines,g", "", "keep the source's name and lines, for faults and mismatches"}},
      .run = assemble_file};
}

Command disasm_command() {
  return {.name = "disasm",
          .operand = "PROGRAM",
          .summary = "Writes a program as text that assembles to the same program.",
          .options = {{"output,o", "FILE", "the file to write (default standard output)"}},
          .run = disassemble_file};
}

}  // namespace mlasim::cli
