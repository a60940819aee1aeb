#include <cmath>
#include <variant>

#include "isa/machine/parameters.hpp"
#include "isa/program/topology.hpp"
#include "sim/report/generation_report.hpp"
#include "sim/report/json.hpp"
#include "sim/report/report.hpp"
#include "sim/run/dram_use.hpp"
#include "sim/run/float_run.hpp"
#include "sim/run/generation.hpp"
#include "sim/run/ledger.hpp"

namespace mlasim {
namespace {

json::object machine_json(const Machine& machine) {
  json::object object{{"name", machine.name}};
  for (const MachineParameter& parameter : list_parameters(machine)) {
    std::visit([&](auto value) { object[parameter.key] = value; }, parameter.value);
  }
  return object;
}

template <class Key>
json::object tally_json(const Tally<Key>& tally) {
  json::object object;
  for (const Key key : Tally<Key>::kKeys) object[name_of(key)] = tally[key];
  return object;
}

/// Adds what is told both of each layer and of the whole run.
void add_cost(json::object& object, const LayerResult& cost, const RunSetup& setup, bool timed) {
  object["cycles"] = if_measured(timed, cost.share.count);
  object["stall_free_cycles"] =
      if_measured(cost.stall_free.has_value(), cost.stall_free.value_or(Cycle{}).count);
  object["macs"] = cost.macs;
  object["mac_utilization"] = if_measured(timed, cost.mac_utilization);
  object["bound"] = or_null(cost.bound);
  object["critical_path_cycles"] =
      if_measured(timed && cost.path, tally_json(cost.path.value_or(PathTime{})));
  for (const Action action : Actions::kKeys) {
    object[name_of(action)] = if_measured(timed, cost.actions[action]);
  }
  const Occupancy peak = cost.peak.value_or(Occupancy{});
  for (const auto& [counter, member] : kOccupancyCounters) {
    object[counter.name] = if_measured(cost.peak.has_value(), (peak.*member).count);
  }
  object["estimated_energy_uj"] = if_measured(timed, setup.energy.microjoules(cost.actions));
}

void add_dram_use(json::object& report, const RunSetup& setup, const RunResult& result) {
  const DramFootprint& footprint = result.footprint;
  for (const auto& [key, bytes] : {std::pair("dram_footprint_bytes", footprint.total()),
                                   {"dram_weight_bytes", footprint.weights},
                                   {"dram_activation_bytes", footprint.activations},
                                   {"dram_state_bytes", footprint.state},
                                   {"dram_program_bytes", footprint.program}}) {
    report[key] = if_measured(has_program(result.mode), bytes.count);
  }
  const auto [mean, busiest] = dram_rates(result, setup.machine);
  report["dram_mean_gb_per_s"] = if_measured(result.timed(), mean);
  report["dram_busiest_gb_per_s"] = if_measured(result.timed(), busiest);
  report["dram_window_us"] = if_measured(result.timed(), kDramWindowMicroseconds);
}

json::value phase_json(const LayerResult& phase, const RunSetup& setup) {
  json::object object;
  add_cost(object, phase, setup, true);
  return if_measured(phase.share > Cycle{}, object);
}

json::array units_json(const Profile& profile) {
  json::array units;
  for (const auto& [core, kind, time] : profile.units) {
    json::object object{{"core", to_string(core)}, {"unit", name_of(kind)}};
    for (const Occupation each : UnitTime::kKeys) object[name_of(each)] = time[each];
    units.push_back(std::move(object));
  }
  return units;
}

json::array links_json(const Profile& profile) {
  json::array links;
  for (const auto& [from, to, bytes] : profile.links) {
    links.push_back(
        json::object{{"from", to_string(from)}, {"to", to_string(to)}, {"bytes", bytes.count}});
  }
  return links;
}

json::object energy_json(const EnergyTable& table) {
  json::object prices;
  for (const Action action : Actions::kKeys) prices[name_of(action)] = table.picojoules(action);
  return prices;
}

json::object deviation_json(const Deviation& deviation) {
  return {{"snr_db", or_null(snr_decibels(deviation))},
          {"largest_error_steps", if_measured(deviation.in_steps, deviation.largest)},
          {"largest_error", if_measured(!deviation.in_steps, deviation.largest)}};
}

json::value output_deviations_json(const RunResult& result) {
  json::array outputs;
  for (const Deviation& each : result.output_deviations) outputs.push_back(deviation_json(each));
  return if_measured(result.mode == Mode::kFloat, outputs);
}

json::value pipeline_json(const RunSetup& setup, const RunResult& result) {
  if (!result.timed() || result.stages.empty()) return nullptr;
  json::array stages;
  for (const auto& [stage, unit, frames, time] : result.stages) {
    stages.push_back(json::object{{"name", name_of(stage)},
                                  {"unit", name_of(unit)},
                                  {"cycles_per_frame", static_cast<double>(time.count) / frames},
                                  {"us_per_frame", setup.microseconds(time) / frames}});
  }
  const bool overlapped = result.overlap.has_value();
  const Overlap overlap = result.overlap.value_or(Overlap{});
  return json::object{
      {"stages", stages},
      {"bottleneck", name_of(bottleneck_of(result).stage)},
      {"overlapped", overlapped},
      {"steps", if_measured(overlapped, overlap.steps)},
      {"longest_latency_us", if_measured(overlapped, setup.microseconds(overlap.longest_latency))}};
}

json::value classes_json(const RunSetup& setup, const RunResult& result) {
  if (!setup.classifier) return nullptr;
  json::array rankings;
  for (const auto& [frame, sample, classes] : setup.classifier->rank(result.outputs)) {
    json::array top;
    for (const auto& [index, label, score] : classes) {
      top.push_back(json::object{
          {"class", index}, {"label", label}, {"score", if_measured(std::isfinite(score), score)}});
    }
    rankings.push_back(json::object{{"frame", frame}, {"sample", sample}, {"classes", top}});
  }
  return rankings;
}

json::value detections_json(const RunSetup& setup, const RunResult& result) {
  if (!setup.detector) return nullptr;
  json::array detections;
  for (const Detection& each : setup.detector->list(result.outputs)) {
    detections.push_back(json::object{{"frame", each.frame},
                                      {"sample", each.sample},
                                      {"class", each.index},
                                      {"label", if_measured(!each.label.empty(), each.label)},
                                      {"score", each.score},
                                      {"left", each.left},
                                      {"top", each.top},
                                      {"right", each.right},
                                      {"bottom", each.bottom}});
  }
  return detections;
}

json::array layers_json(const RunSetup& setup, const RunResult& result) {
  json::array layers;
  for (const LayerResult& layer : result.layers) {
    json::object object{{"name", layer.name},
                        {"op", layer.op},
                        {"unit", or_null(layer.unit)},
                        {"start_cycle", if_measured(result.timed(), layer.start.count)},
                        {"end_cycle", if_measured(result.timed(), layer.end.count)}};
    add_cost(object, layer, setup, result.timed());
    if (layer.deviation) {
      json::object deviation = deviation_json(*layer.deviation);
      deviation["form"] = layer.deviation->in_floats ? "float" : "exact";
      object["deviation"] = deviation;
    }
    layers.push_back(std::move(object));
  }
  return layers;
}

json::array host_layers_json(const RunResult& result) {
  json::array names;
  for (const LayerResult& layer : result.layers) {
    if (layer.unit == Processor::kHost) names.emplace_back(layer.name);
  }
  return names;
}

json::value mismatch_json(const std::optional<Mismatch>& mismatch) {
  if (!mismatch) return nullptr;
  const auto& [frame, tensor, layer, output, writer, difference] = *mismatch;
  json::value writer_json;
  if (writer) {
    writer_json = json::object{{"core", to_string(writer->core)},
                               {"instruction", writer->instruction},
                               {"cycle", writer->finished_at.count},
                               {"source", if_measured(!writer->source.empty(), writer->source)}};
  }
  return json::object{{"frame", frame},
                      {"tensor", tensor},
                      {"layer", or_null(layer)},
                      {"output", or_null(output)},
                      {"writer", writer_json},
                      {"elements", difference.elements},
                      {"elements_differing", difference.count},
                      {"first_index", array_of(difference.first)},
                      {"model_value", or_null(difference.actual)},
                      {"golden_value", difference.expected}};
}

json::value fault_json(const std::optional<Fault>& fault) {
  if (!fault) return nullptr;
  return json::object{{"kind", name_of(fault->kind)}, {"message", fault->message}};
}

}  // namespace

std::string report_json(const RunSetup& setup, const RunResult& result) {
  const bool timed = result.timed();
  const bool simulated = has_program(result.mode);
  json::object report{{"network", setup.network},
                      {"mode", name_of(result.mode)},
                      {"arithmetic", or_null(setup.arithmetic)},
                      {"seed", or_null(setup.seed)},
                      {"frames", result.frames},
                      {"batch", if_measured(simulated, result.samples_per_frame)}};
  add_cost(report, total_of(result, setup.machine), setup, timed);
  report["latency_us"] = if_measured(timed, setup.microseconds(result.latency));
  report["total_us"] = if_measured(timed, setup.microseconds(result.cycles));
  const double rate = timed ? frames_per_second(setup, result) : 0;
  report["frames_per_second"] = if_measured(timed, rate);
  report["samples_per_second"] =
      if_measured(timed, rate * static_cast<double>(result.samples_per_frame));
  add_dram_use(report, setup, result);
  if (result.generation) {
    add_generation(report, setup, result);
    report["prefill"] = phase_json(result.generation->prefill, setup);
    report["decode"] = phase_json(result.generation->decode, setup);
  }
  report["instructions"] = if_measured(simulated, result.instructions);
  report["kernel_activations"] = if_measured(timed, result.kernel_activations);
  report["bit_exact"] = if_measured(result.checked(), result.bit_exact());
  report["tensors_checked"] = result.tensors_checked;
  report["fused_tensors"] = array_of(result.fused_tensors);
  report["host_layers"] = if_measured(simulated, host_layers_json(result));
  report["unpredictable"] =
      if_measured(!simulated || result.checked() || !result.unpredictable.empty(),
                  array_of(result.unpredictable));
  report["caveats"] = array_of(result.caveats);
  report["assumed_candidates"] = or_null(result.assumed_candidates);
  report["pipeline"] = pipeline_json(setup, result);
  report["top_classes"] = classes_json(setup, result);
  report["detections"] = detections_json(setup, result);
  report["output_deviations"] = output_deviations_json(result);
  report["mismatch"] = mismatch_json(result.mismatch);
  report["fault"] = fault_json(result.fault);
  report["layers"] = layers_json(setup, result);
  report["units"] = if_measured(timed, units_json(result.profile));
  report["links"] = if_measured(timed, links_json(result.profile));
  report["energy_table_pj"] = if_measured(timed, energy_json(setup.energy));
  report["machine"] = if_measured(simulated, machine_json(setup.machine));
  return json_document(report);
}

}  // namespace mlasim
