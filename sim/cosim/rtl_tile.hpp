#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>

#include "isa/program/program.hpp"
#include "sim/cosim/plugin_interface.hpp"

namespace mlasim::cosim {

/// The RTL hung, or broke the rules of a port.
class RtlFailure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A Verilated tile, loaded from its plug-in.
class RtlTile {
 public:
  static constexpr const char* kOurs = "mlasim_tile.so";

  /// With no `plugin`, loads kOurs. Refuses a file that is not a plug-in of this release.
  RtlTile(const std::optional<std::filesystem::path>& plugin,
          std::span<const std::string> plusargs);

  /// Refuses, by name, a parameter that the RTL does not share and an instruction that it lacks.
  void require_machine(const Machine& machine) const;
  void require_instructions(const Program& program) const;

  /// The outputs last until the next call. Throws RtlFailure if the design ends the simulation.
  const TileOutputs& cycle(const TileInputs& inputs);

 private:
  const TilePlugin& plugin_;
  std::unique_ptr<void, void (*)(void*)> instance_;
  TileOutputs outputs_;
};

}  // namespace mlasim::cosim
