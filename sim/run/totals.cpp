#include "sim/run/totals.hpp"

#include <algorithm>

namespace mlasim {
namespace {

void add_new(std::vector<std::string>& lines, const std::vector<std::string>& more) {
  for (const std::string& line : more) {
    if (std::ranges::count(lines, line) == 0) lines.push_back(line);
  }
}

void add_known(std::optional<Cycle>& sum, const std::optional<Cycle>& part) {
  if (part) sum = sum.value_or(Cycle{}) + *part;
}

void add_profile(Profile& sum, const Profile& part) {
  for (std::size_t i = 0; i < part.units.size(); ++i) {
    if (i == sum.units.size()) sum.units.push_back({part.units[i].core, part.units[i].kind});
    sum.units[i].time += part.units[i].time;
  }
  for (std::size_t i = 0; i < part.links.size(); ++i) {
    if (i == sum.links.size()) sum.links.push_back({part.links[i].from, part.links[i].to});
    sum.links[i].bytes += part.links[i].bytes;
  }
}

}  // namespace

void add_cost(LayerResult& sum, const LayerResult& part) {
  const auto capacity = [](const LayerResult& layer) {
    return layer.mac_utilization > 0 ? static_cast<double>(layer.macs) / layer.mac_utilization : 0;
  };
  const double both = capacity(sum) + capacity(part);
  sum.unit = part.unit;
  sum.macs += part.macs;
  sum.mac_utilization = both > 0 ? static_cast<double>(sum.macs) / both : 0;
  sum.share += part.share;
  sum.actions += part.actions;
  add_path(sum.path, part.path);
  add_known(sum.stall_free, part.stall_free);
}

void add_totals(RunResult& sum, const RunResult& part) {
  sum.cycles += part.cycles;
  sum.instructions += part.instructions;
  sum.kernel_activations += part.kernel_activations;
  sum.busiest_dram_window = std::max(sum.busiest_dram_window, part.busiest_dram_window);
  if (part.footprint.total() > sum.footprint.total()) sum.footprint = part.footprint;
  if (part.assumed_candidates) sum.assumed_candidates = part.assumed_candidates;
  sum.actions += part.actions;
  add_path(sum.path, part.path);
  add_known(sum.stall_free, part.stall_free);
  add_profile(sum.profile, part.profile);
  add_new(sum.caveats, part.caveats);
  add_new(sum.unpredictable, part.unpredictable);
}

}  // namespace mlasim
