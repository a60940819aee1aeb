#include "isa/program/program_file.hpp"

#include "isa/program/assembly.hpp"
#include "isa/program/binary.hpp"
#include "kernels/core/file.hpp"
#include "kernels/core/text.hpp"

namespace mlasim {
namespace {

bool has_extension(const std::filesystem::path& path, std::string_view extension) {
  return lower_case(path.extension().string()) == extension;
}

}  // namespace

bool names_assembly(const std::filesystem::path& path) {
  return has_extension(path, ".s") || has_extension(path, ".asm");
}

bool names_binary(const std::filesystem::path& path) {
  std::error_code ignored;
  return has_extension(path, ".mla") ||
         (std::filesystem::is_regular_file(path, ignored) && is_program(map_file(path)));
}

void write_program_file(const Program& program, const std::filesystem::path& path) {
  if (has_extension(path, ".mla")) return save_program(program, path);
  write_file(path, [&](std::ostream& out) { disassemble(program, out); });
}

}  // namespace mlasim
