#include "sim/run/program_input.hpp"

#include "isa/program/binary.hpp"
#include "isa/program/program_file.hpp"
#include "kernels/core/error.hpp"
#include "kernels/core/file.hpp"
#include "sim/import/npy.hpp"

namespace mlasim {

bool names_program(const std::filesystem::path& path) {
  return names_assembly(path) || names_binary(path);
}

Listing read_program_file(const std::filesystem::path& path) {
  if (names_binary(path)) return {load_program(path)};
  return assemble_listing(read_text(path), path.string(), [](const std::filesystem::path& array) {
    const SharedBytes file = map_file(array);
    return within(array.string(), [&] { return parse_npy(file); });
  });
}

}  // namespace mlasim
