// A program that is read must survive being written as text, and is run if it is small.

#include <zlib.h>

#include <cstring>
#include <sstream>

#include "isa/machine/description.hpp"
#include "isa/program/footprint.hpp"
#include "isa/program/unit_cycles.hpp"
#include "kernels/core/error.hpp"
#include "sim/run/program_input.hpp"
#include "sim/run/run.hpp"
#include "testbench/fuzz/targets/target.hpp"

namespace mlasim::fuzz {
namespace {

/// Bytes, elements and multiply-accumulates that a sanitized run gets through quickly.
constexpr double kMostWork = 200'000;

double work_of(const Operation& operation) {
  constexpr double kInstruction = 400;
  double work = kInstruction;
  if (std::holds_alternative<Sync>(operation)) return work;
  if (unit_of(operation) == UnitKind::kArray) work += static_cast<double>(array_macs(operation));
  if (unit_of(operation) == UnitKind::kVector)
    work += static_cast<double>(vector_elements(operation));
  for (const Access& access : Footprint(operation))
    work += static_cast<double>(access.traffic.count);
  return work;
}

double work_of(const Program& program) {
  double work = 0;
  for (const ProgramTensor& tensor : program.tensors)
    work += static_cast<double>(tensor.byte_size());
  for (const Stream& stream : program.streams) {
    for (const Instruction& instruction : stream.instructions)
      work += work_of(instruction.operation);
  }
  return work;
}

void exercise(const Program& program) {
  if (work_of(program) > kMostWork) return;
  std::ostringstream text;
  disassemble(program, text);
  try {
    assemble(text.str(), "disassembly");
  } catch (const InputError& error) {
    expect(false, std::string("a disassembly assembles: ") + error.what());
  }
  run(program, program.machine, random_inputs(inputs_of(program), 0),
      {.mode = Mode::kFunctional, .loop_limit = 200});
}

/// Mends the checksum of the body, or no change would get past it.
std::string with_valid_checksum(std::string_view bytes) {
  constexpr std::size_t kChecksumAt = 12;
  constexpr std::size_t kSizeAt = 16;
  constexpr std::size_t kBodyAt = 24;
  std::string file(bytes);
  if (file.size() <= kBodyAt) return file;
  std::uint64_t size = 0;
  std::memcpy(&size, &file[kSizeAt], sizeof size);
  const std::string_view body = bytes.substr(kBodyAt, size);
  const auto checksum = static_cast<std::uint32_t>(
      crc32_z(0, reinterpret_cast<const Bytef*>(body.data()), body.size()));
  std::memcpy(&file[kChecksumAt], &checksum, sizeof checksum);
  return file;
}

void read_program(std::string_view bytes) {
  exercise(read_program_file(scratch_file("program.mla", with_valid_checksum(bytes))).program);
}

void read_assembly(std::string_view text) {
  exercise(read_program_file(scratch_file("program.s", text)).program);
}

void read_machine(std::string_view text) {
  const std::string written = to_toml(parse_machine(text, "machine"));
  try {
    expect(to_toml(parse_machine(written, "machine")) == written, "a machine reads back the same");
  } catch (const InputError& error) {
    expect(false, std::string("a machine reads back: ") + error.what());
  }
}

}  // namespace

std::vector<Target> program_targets() {
  return {{"program", read_program}, {"assembly", read_assembly}, {"machine", read_machine}};
}

}  // namespace mlasim::fuzz
