#include "sim/cosim/rtl_tile.hpp"

#include <dlfcn.h>

#include <vector>

#include "isa/machine/description.hpp"
#include "isa/machine/parameters.hpp"
#include "isa/program/base_subset.hpp"
#include "kernels/core/error.hpp"

namespace mlasim::cosim {
namespace {

/// It stays loaded, since Verilator's runtime leaves thread-local objects behind.
const TilePlugin& load(const std::optional<std::filesystem::path>& named) {
  // The loader finds a bare name through the RPATH that packaging/plugins.cmake gives the caller.
  const std::filesystem::path path = named ? std::filesystem::absolute(*named) : RtlTile::kOurs;
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    const std::string reason = dlerror();  // NOLINT(concurrency-mt-unsafe): per thread.
    require(named.has_value(),
            "cosim needs the Verilated tile, which is built only if Verilator is installed: {}\n"
            "To add it: apt install verilator make, then build or install mlasim from its source "
            "again. --plugin names another tile.",
            reason);
    refuse("cannot load the plug-in {}", reason);
  }
  const void* plugin = dlsym(library, kPluginSymbol);
  require(plugin != nullptr, "{} is not a tile's plug-in for this release: it has no {}",
          named.value_or(path).string(), kPluginSymbol);
  return *static_cast<const TilePlugin*>(plugin);
}

void* create(const TilePlugin& plugin, std::span<const std::string> plusargs) {
  std::vector<const char*> words;
  for (const std::string& plusarg : plusargs) words.push_back(plusarg.c_str());
  return plugin.create(static_cast<int>(words.size()), words.data());
}

/// The compiler's choices are not hardware, and the memory around the tile has any latency.
bool is_free(std::string_view key) {
  return key.starts_with("compiler.") || key == "dram.latency_ns";
}

}  // namespace

RtlTile::RtlTile(const std::optional<std::filesystem::path>& plugin,
                 std::span<const std::string> plusargs)
    : plugin_(load(plugin)), instance_(create(plugin_, plusargs), plugin_.destroy) {}

void RtlTile::require_machine(const Machine& machine) const {
  Machine built = load_preset("tile");
  for (const auto& [key, value] : std::span(plugin_.parameters, plugin_.parameter_count)) {
    set_parameter(built, key, std::to_string(value));
  }
  const std::vector<MachineParameter> asked = list_parameters(machine);
  const std::vector<MachineParameter> actual = list_parameters(built);
  for (std::size_t i = 0; i < asked.size(); ++i) {
    require(is_free(asked[i].key) || asked[i].value == actual[i].value,
            "the machine {} has {} = {}, but the RTL has {}; it implements the preset tile",
            machine.name, asked[i].key, asked[i].text, actual[i].text);
  }
}

void RtlTile::require_instructions(const Program& program) const {
  require_base_subset(program, plugin_.opcodes);
}

const TileOutputs& RtlTile::cycle(const TileInputs& inputs) {
  if (!plugin_.cycle(instance_.get(), &inputs, &outputs_)) throw RtlFailure("ended the simulation");
  return outputs_;
}

}  // namespace mlasim::cosim
