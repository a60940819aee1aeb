#include "sim/explore/figures.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "isa/machine/bound_parameter.hpp"
#include "isa/machine/description.hpp"
#include "isa/machine/peaks.hpp"
#include "kernels/core/error.hpp"
#include "kernels/core/overloaded.hpp"
#include "kernels/core/text.hpp"
#include "sim/report/report.hpp"
#include "sim/report/saved_report.hpp"
#include "sim/run/generation.hpp"

namespace mlasim {
namespace {

using enum Metric::Better;

Cell array_peak(const Machine& machine, const AreaTable& /*area*/) { return peak_tops(machine); }

Cell sram_bytes(const Machine& machine, const AreaTable& /*area*/) {
  return machine.tiles() * machine.l1.bytes.count + machine.l2.bytes.count +
         machine.ev.cores * machine.ev.memory.bytes.count;
}

Cell dram_peak(const Machine& machine, const AreaTable& /*area*/) {
  return peak_dram_mb_per_s(machine) / 1e3;
}

Cell area_of(const Machine& machine, const AreaTable& area) {
  return area.square_millimetres(machine);
}

const Metric* find_metric(std::string_view key) {
  const auto found = std::ranges::find(metrics(), key, &Metric::key);
  return found == metrics().end() ? nullptr : &*found;
}

/// The keys of a run's report that may hold a number. A report of nothing has them all.
std::vector<std::string> report_keys(bool of_language_model) {
  RunResult nothing;
  if (of_language_model) nothing.generation = std::make_shared<Generation>();
  const Record run =
      parse_report(report_json({.machine = load_preset(kDefaultMachine)}, nothing)).run;
  std::vector<std::string> keys;
  for (const auto& [key, cell] : run.cells) {
    if (number_in(cell) || cell == Cell()) keys.push_back(key);
  }
  return keys;
}

/// A member of an object, such as pipeline.steps, is taken on trust.
bool is_reported(const std::string& key, bool of_language_model) {
  const std::vector<std::string> keys = report_keys(of_language_model);
  return std::ranges::count(keys, key) > 0 ||
         std::ranges::count(keys, key.substr(0, key.find('.'))) > 0;
}

std::string key_named(std::string_view name) {
  static const std::map<std::string_view, std::string_view> short_names{
      {"fps", "frames_per_second"},
      {"tps", "tokens_per_second"},
      {"ttft_us", "time_to_first_token_us"},
      {"area", kAreaKey},
      {"sram", "sram_bytes"},
      {"bandwidth", "dram_peak_gb_per_s"},
      {"energy", "estimated_energy_uj"}};
  std::string key = lower_case(name);
  std::ranges::replace(key, '-', '_');
  return short_names.contains(key) ? std::string(short_names.at(key)) : key;
}

}  // namespace

std::span<const Metric> metrics() {
  static const std::vector<Metric> all{
      {"latency_us", "time of the first frame"},
      {"samples_per_second", "steady throughput", kMore},
      {"cycles", "of all frames"},
      {"mac_utilization", "fraction of the peak", kMore},
      {"dram_read_bytes", "in all frames"},
      {"dram_written_bytes", "in all frames"},
      {"estimated_energy_uj", "of all frames"},
      {"peak_tops", "int8, with a MAC as two operations", kLess, array_peak},
      {"sram_bytes", "all L1, L2 and EV memories", kLess, sram_bytes},
      {"dram_peak_gb_per_s", "of all channels", kLess, dram_peak},
      {std::string(kAreaKey), "estimated from a table", kLess, area_of},
      {"frames_per_second", "steady rate", kMore},
      {"dram_footprint_bytes", "weights, activations, state and program"},
      {"dram_mean_gb_per_s", "over the run"},
      {"dram_busiest_gb_per_s", "over its busiest window"},
      {"time_to_first_token_us", "the whole prompt"},
      {"tokens_per_second", "of decoding", kMore},
      {"kv_cache_bytes", "for the whole context"}};
  return all;
}

bool is_cost(std::string_view key) {
  const Metric* metric = find_metric(key);
  return metric != nullptr ? metric->of_machine != nullptr : kind_of(key) == KeyKind::kParameter;
}

Figures::Figures(const AreaTable& area, bool has_language_model)
    : area_(area), has_language_model_(has_language_model) {
  const std::vector<std::string> reported = report_keys(has_language_model);
  std::ranges::copy_if(metrics(), std::back_inserter(columns_), [&](const Metric& metric) {
    return is_cost(metric.key) || std::ranges::count(reported, metric.key) > 0;
  });
}

std::string Figures::add(std::string_view name) {
  std::string key = key_named(name);
  if (std::ranges::count(columns_, key, &Metric::key) > 0) return key;
  if (!is_cost(key) && !is_reported(key, has_language_model_)) {
    require(!is_reported(key, true), "only a language model has {}", key);
    std::vector<std::string_view> usual;
    for (const Metric& column : columns_) usual.push_back(column.key);
    refuse(
        "unknown figure '{}'; give fps, area, sram, bandwidth, energy, a machine parameter, or a "
        "number of the report, such as {}",
        name, fmt::join(usual, ", "));
  }
  columns_.push_back({key, "", key.ends_with("per_second") ? kMore : kLess});
  return key;
}

Cell Figures::of(std::string_view key, const Point& point, const PointResult& result) const {
  if (!is_cost(key)) return result.run[key];
  if (!point.machine) return {};
  const Metric* metric = find_metric(key);
  return metric != nullptr ? metric->of_machine(*point.machine, area_)
                           : parameter_of(*point.machine, key);
}

Cell parameter_of(Machine machine, std::string_view key) {
  const Overloaded to_cell{[](std::string_view name) { return Cell(std::string(name)); },
                           [](auto other) { return Cell(other); }};
  for (const BoundParameter& parameter : bind_parameters(machine)) {
    if (parameter.key == key) return std::visit(to_cell, parameter.value());
  }
  return {};
}

}  // namespace mlasim
