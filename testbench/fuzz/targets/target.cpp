#include "testbench/fuzz/targets/target.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <iterator>
#include <stdexcept>

#include "kernels/core/error.hpp"

namespace mlasim::fuzz {
namespace {

namespace fs = std::filesystem;

struct ScratchFolder {
  ScratchFolder() {
    fs::remove_all(path);
    fs::create_directory(path);
    for (const char* name : {"network.weights", "network.bias.npy", "machine.toml"}) {
      fs::copy_file(fs::path(MLASIM_SOURCE_DIR "/testbench/formats/v1") / name, path / name);
    }
  }
  ~ScratchFolder() {
    std::error_code ignored;
    fs::remove_all(path, ignored);
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  fs::path path = fs::temp_directory_path() / fmt::format("mlasim-fuzz-{}", ::getpid());
};

}  // namespace

bool Target::accepts(std::string_view bytes) const {
  try {
    read(bytes);
    return true;
  } catch (const InputError&) {
    return false;
  }
}

std::vector<Target> all_targets() {
  std::vector<Target> all;
  for (const auto group : {model_targets, program_targets, data_targets, trace_targets}) {
    std::ranges::copy(group(), std::back_inserter(all));
  }
  return all;
}

Target find_target(std::string_view name) {
  const std::vector<Target> all = all_targets();
  std::vector<const char*> choices;
  std::ranges::transform(all, std::back_inserter(choices),
                         [](const Target& target) { return target.name.data(); });
  return all[choose("target", name, choices)];
}

SharedBytes copy_of(std::string_view bytes) {
  const std::span source = std::as_bytes(std::span(bytes));
  return SharedBytes(std::vector(source.begin(), source.end()));
}

fs::path scratch_file(std::string_view name, std::string_view bytes) {
  static const ScratchFolder folder;
  fs::path path = folder.path / name;
  fs::remove(path);  // File systems flush a file that is written over.
  expect(!(std::ofstream(path, std::ios::binary) << bytes << std::flush).fail(),
         "the scratch folder has room");
  return path;
}

std::pair<std::string_view, std::string_view> two_files(std::string_view bytes) {
  const std::size_t mark = std::min(bytes.find('\f'), bytes.size());
  return {bytes.substr(0, mark), bytes.substr(std::min(mark + 1, bytes.size()))};
}

void expect(bool holds, std::string_view what) {
  if (!holds) throw std::logic_error(fmt::format("expected that {}", what));
}

}  // namespace mlasim::fuzz
