#pragma once

// SCALE-Sim's topology files, for convolutions and for GEMMs, as int8 workloads.

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/graph/graph.hpp"
#include "sim/import/model.hpp"
#include "sim/import/workloads/seeded_network.hpp"

namespace mlasim::scalesim {

/// By its extension: .csv, .tsv or .txt, in any letter case.
bool names_topology(const std::filesystem::path& path);

struct NumberedLayer {
  std::string line;
  workloads::LoneLayer layer;
};

/// What the rows say, before any weights are made.
std::vector<NumberedLayer> read_layers(std::string_view text);

/// Each row becomes a layer with seeded weights, and with an input and an output of its own.
Graph import_topology(std::string_view text, Arithmetic arithmetic);

}  // namespace mlasim::scalesim
