// What the fuzzers have found stays fixed, and their targets do reach the readers.

#include <catch2/catch.hpp>

#include "kernels/core/file.hpp"
#include "testbench/fuzz/targets/target.hpp"

namespace mlasim::fuzz {
namespace {

namespace fs = std::filesystem;

fs::path testbench() { return MLASIM_SOURCE_DIR "/testbench"; }

TEST_CASE("each input that once did harm is now read or refused") {
  int inputs = 0;
  for (const auto& folder : fs::directory_iterator(testbench() / "fuzz/found")) {
    const Target target = find_target(folder.path().filename().string());
    for (const auto& file : fs::directory_iterator(folder)) {
      INFO(file.path());
      CHECK_NOTHROW(target.accepts(read_text(file.path())));
      ++inputs;
    }
  }
  CHECK(inputs > 0);
}

TEST_CASE("a sample is read whole, and read or refused if it is cut") {
  const auto [name, sample] = GENERATE(table<const char*, const char*>({
      {"program", "v1/program.directed.mla"},
      {"assembly", "v1/program.directed.s"},
      {"machine", "v1/machine.toml"},
      {"graph", "v1/network.graph"},
      {"trace", "v1/run.trace"},
      {"npy", "v1/network.bias.npy"},
      {"settings", "v1/arithmetic.toml"},
      {"settings", "v1/energy.toml"},
      {"settings", "v1/layout.toml"},
      {"settings", "v1/suite.toml"},
      {"json", "v1/report.json"},
      {"json", "v1/export/manifest.json"},
  }));
  const Target target = find_target(name);
  const std::string bytes = read_text(testbench() / "formats" / sample);
  INFO(sample);
  CHECK(target.accepts(bytes));
  constexpr std::size_t kCuts = 40;
  int refused = 0;
  for (std::size_t cut = 0; cut < kCuts; ++cut) {
    if (!target.accepts(bytes.substr(0, bytes.size() * cut / kCuts))) ++refused;
  }
  CHECK((refused > 0 || target.name == "trace"));  // A cut trace is compared as far as it goes.
}

}  // namespace
}  // namespace mlasim::fuzz
