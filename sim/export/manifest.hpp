#pragma once

// manifest.json says what an exported folder holds, and plusargs.txt repeats its numbers for a
// testbench. The manifest is written last, so a folder that has one is complete.

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "sim/export/parameter.hpp"
#include "sim/export/placement.hpp"
#include "sim/report/report.hpp"

namespace mlasim::stimulus {

constexpr auto kManifestFile = "manifest.json";

/// A tensor with the files <role>.npy, <role>.bin and <role>.hex.
struct PlacedTensor : TensorInfo {
  std::string role;
  Placement placement;
};

struct StreamEntry {
  std::string core;
  std::string stem;  ///< Of its files.
  std::int64_t instructions = 0;
};

struct LayerEntry {
  std::int64_t index = 0;
  std::string name;
  std::string op;
  std::string rounding;  ///< Empty if it does not requantize.
  std::string folder;    ///< In a manifest of several layers.
};

/// Of a program, which has streams; of one layer; or of a folder for each of several layers.
struct Manifest {
  enum class Kind : std::uint8_t { kProgram, kLayer, kLayers };
  friend constexpr auto names(Kind /*tag*/) { return std::array{"program", "layer", "layers"}; }

  Kind kind = Kind::kProgram;
  std::vector<StreamEntry> streams;
  std::vector<LayerEntry> layers;
  std::vector<Parameter> parameters;
  std::vector<PlacedTensor> tensors;
};

/// The files of `write` appear together. An older manifest is removed just before they do.
void replace_export(const std::filesystem::path& folder, const std::function<void()>& write);
void save_manifest(const Manifest& manifest, const RunSetup& setup,
                   const std::filesystem::path& folder);
/// Refuses a later version, and any placement that could not have been written.
Manifest load_manifest(const std::filesystem::path& file);

}  // namespace mlasim::stimulus
