// Changing parameters by key, and judging the result.

#include <algorithm>
#include <boost/algorithm/string/trim.hpp>
#include <utility>

#include "isa/machine/bound_parameter.hpp"
#include "isa/machine/description.hpp"
#include "kernels/core/error.hpp"
#include "kernels/core/text.hpp"

namespace mlasim {
namespace {

std::string_view nearest_key(const std::vector<BoundParameter>& parameters, std::string_view key) {
  // A key that lacks its section or its unit is nearer than its spelling suggests.
  const auto distance = [&](const BoundParameter& known) {
    return std::pair(known.key.find(key) == std::string_view::npos, edit_distance(key, known.key));
  };
  return std::ranges::min_element(parameters, {}, distance)->key;
}

void validate_banks(std::string_view key, const Machine::LocalMemory& memory) {
  require(memory.bytes.count % memory.banks == 0,
          "{0}.bytes ({1}) must be a multiple of {0}.banks ({2})", key, memory.bytes.count,
          memory.banks);
}

void validate_l2(const Machine::L2& l2) {
  require(l2.bytes > Bytes{} || l2.groups == 0,
          "l2.bytes is 0, but l2.groups is {}; for no L2, set l2.groups=0 too, or else give "
          "l2.bytes a size",
          l2.groups);
  require(l2.groups > 0 || l2.bytes == Bytes{},
          "l2.groups is 0, but l2.bytes is {}; for no L2, set l2.bytes=0 too, or else give "
          "l2.groups a count",
          l2.bytes.count);
}

/// What a sequential stream gets of DRAM: the buses' rate, less what refresh takes and what too few
/// banks cannot hide of opening rows.
double sustained_mb_per_s(const Machine::Dram& dram) {
  const double channel_rate = static_cast<double>(dram.channel_bits * dram.megatransfers) / 8;
  const double row_ns = 1e3 * static_cast<double>(dram.row_bytes.count) / channel_rate;
  const auto opening_ns = static_cast<double>((dram.precharge_ns + dram.activate_ns).count);
  double share = std::min(1.0, static_cast<double>(dram.banks) * row_ns / (row_ns + opening_ns));
  if (dram.refresh_interval_ns > Nanoseconds{}) {
    const double lost_ns = static_cast<double>(dram.refresh_ns.count) + opening_ns;
    share *= std::max(0.0, 1 - lost_ns / static_cast<double>(dram.refresh_interval_ns.count));
  }
  return static_cast<double>(dram.channels) * channel_rate * share;
}

void validate_dram(const Machine::Dram& dram) {
  require(dram.burst_bytes <= dram.interleave_bytes,
          "dram.burst_bytes ({}) must be at most dram.interleave_bytes ({})",
          dram.burst_bytes.count, dram.interleave_bytes.count);
  require(dram.interleave_bytes <= dram.row_bytes,
          "dram.interleave_bytes ({}) must be at most dram.row_bytes ({})",
          dram.interleave_bytes.count, dram.row_bytes.count);
  require(
      dram.refresh_interval_ns == Nanoseconds{} || dram.refresh_ns * 2 <= dram.refresh_interval_ns,
      "dram.refresh_ns ({}) must be at most half of dram.refresh_interval_ns ({})",
      dram.refresh_ns.count, dram.refresh_interval_ns.count);
  // Background traffic goes first, so with all of DRAM it would never let a run end.
  const double sustained = sustained_mb_per_s(dram);
  const auto most = static_cast<std::int64_t>(0.99 * sustained);
  require(dram.background_mb_per_s <= most,
          "dram.background_mb_per_s ({}) must be at most {}, which is 99% of the {:.0f} MB/s that "
          "this DRAM sustains",
          dram.background_mb_per_s, most, sustained);
}

}  // namespace

void set_parameter(Machine& machine, std::string_view key, std::string_view value) {
  const std::string plain_key = lower_case(boost::trim_copy(std::string(key)));
  if (plain_key == "name") {
    machine.name = value;
    return;
  }
  const std::vector<BoundParameter> parameters = bind_parameters(machine);
  const auto found = std::ranges::find(parameters, plain_key, &BoundParameter::key);
  if (found == parameters.end()) {
    refuse("unknown machine parameter '{}'; did you mean {}?", plain_key,
           nearest_key(parameters, plain_key));
  }
  found->set(boost::trim_copy_if(std::string(value), boost::is_any_of(" \t\"'")));
}

void set_parameters(Machine& machine, std::span<const std::string> settings) {
  for (const std::string_view setting : settings) {
    const std::size_t equals = setting.find('=');
    require(equals != std::string_view::npos, "the setting '{}' is not KEY=VALUE", setting);
    set_parameter(machine, setting.substr(0, equals), setting.substr(equals + 1));
  }
}

Machine with_settings(Machine machine, std::span<const std::string> settings) {
  set_parameters(machine, settings);
  validate(machine);
  return machine;
}

void validate(const Machine& machine) {
  Machine copy = machine;
  for (const BoundParameter& parameter : bind_parameters(copy)) parameter.check();
  validate_banks("l1", machine.l1);
  validate_banks("ev.memory", machine.ev.memory);
  validate_l2(machine.l2);
  validate_dram(machine.dram);
}

}  // namespace mlasim
