#include <fmt/format.h>

#include <algorithm>
#include <string_view>

#include "kernels/core/text.hpp"
#include "sim/report/generation_report.hpp"
#include "sim/report/report.hpp"
#include "sim/report/sheet.hpp"
#include "sim/report/table.hpp"
#include "sim/report/text.hpp"
#include "sim/run/dram_use.hpp"
#include "sim/run/float_run.hpp"
#include "sim/run/ledger.hpp"

namespace mlasim {
namespace {

constexpr auto kRight = TextTable::Align::kRight;

std::string percent(double part, double whole = 1) {
  return fmt::format("{:.1f}%", whole > 0 ? 100 * part / whole : 0);
}

std::vector<std::string> layer_cells(std::size_t index, const LayerResult& layer) {
  return {fmt::to_string(index), short_name(layer.name), printable(layer.op),
          std::string(layer.unit ? name_of(*layer.unit) : "-")};
}

std::string timed_table(const RunResult& result, const Machine& machine) {
  TextTable table({{"#", kRight},
                   {"layer"},
                   {"op"},
                   {"unit"},
                   {"cycles", kRight},
                   {"share", kRight},
                   {"MAC util", kRight},
                   {"DRAM bytes", kRight},
                   {"bound"}});
  const auto cycles = static_cast<double>(result.cycles.count);
  const auto add_row = [&](std::vector<std::string> cells, const LayerResult& cost) {
    cells.push_back(fmt::to_string(cost.share.count));
    cells.push_back(percent(static_cast<double>(cost.share.count), cycles));
    cells.push_back(cost.macs > 0 ? percent(cost.mac_utilization) : "-");
    cells.push_back(
        fmt::to_string(cost.actions[Action::kDramRead] + cost.actions[Action::kDramWritten]));
    cells.emplace_back(cost.bound ? name_of(*cost.bound) : "-");
    table.add_row(std::move(cells));
  };
  for (std::size_t i = 0; i < result.layers.size(); ++i) {
    add_row(layer_cells(i, result.layers[i]), result.layers[i]);
  }
  add_row({"", "total", "", ""}, total_of(result, machine));
  return table.text();
}

std::string untimed_table(const RunResult& result) {
  TextTable table({{"#", kRight}, {"layer"}, {"op"}, {"unit"}, {"MACs", kRight}});
  for (std::size_t i = 0; i < result.layers.size(); ++i) {
    std::vector<std::string> cells = layer_cells(i, result.layers[i]);
    cells.push_back(fmt::to_string(result.layers[i].macs));
    table.add_row(std::move(cells));
  }
  table.add_row({"", "total", "", "", fmt::to_string(result.macs())});
  return table.text();
}

std::string snr_text(const Deviation& deviation) {
  const std::optional<double> decibels = snr_decibels(deviation);
  return decibels ? fmt::format("{:.1f} dB", *decibels) : "-";
}

std::string error_text(const Deviation& deviation) {
  return deviation.in_steps ? fmt::format("{:.2f} steps", deviation.largest)
                            : fmt::format("{:.3g}", deviation.largest);
}

std::string float_table(const RunResult& result) {
  TextTable table(
      {{"#", kRight}, {"layer"}, {"op"}, {"form"}, {"SNR", kRight}, {"largest error", kRight}});
  for (std::size_t i = 0; i < result.layers.size(); ++i) {
    const Deviation deviation = result.layers[i].deviation.value_or(Deviation{});
    std::vector<std::string> cells = layer_cells(i, result.layers[i]);
    cells.back() = deviation.in_floats ? "float" : "exact";
    cells.push_back(snr_text(deviation));
    cells.push_back(error_text(deviation));
    table.add_row(std::move(cells));
  }
  return table.text();
}

std::string layer_table(const RunSetup& setup, const RunResult& result) {
  if (result.generation) return layer_table(setup, with_blocks_folded(result));
  if (result.mode == Mode::kFloat) return float_table(result);
  return result.timed() ? timed_table(result, setup.machine) : untimed_table(result);
}

std::string output_lines(const RunResult& result) {
  std::string text;
  for (std::size_t i = 0; i < result.output_deviations.size(); ++i) {
    const Deviation& deviation = result.output_deviations[i];
    text += deviation.noise == 0
                ? fmt::format("output {} equals the exact one\n", i)
                : fmt::format("output {} differs from the exact one by up to {}, SNR {}\n", i,
                              error_text(deviation), snr_text(deviation));
  }
  return text;
}

std::string stage_table(const RunSetup& setup, const RunResult& result) {
  if (!result.timed() || result.stages.empty()) return "";
  TextTable table({{"stage"}, {"unit"}, {"cycles a frame", kRight}, {"us", kRight}, {""}});
  for (const StageResult& stage : result.stages) {
    table.add_row({std::string(name_of(stage.stage)), std::string(name_of(stage.unit)),
                   fmt::to_string(stage.time.count / stage.frames),
                   fmt::format("{:.1f}", setup.microseconds(stage.time) / stage.frames),
                   &stage == &bottleneck_of(result) ? "the bottleneck" : ""});
  }
  const std::string text = '\n' + table.text();
  if (!result.overlap) return text + (result.frames > 1 ? "one frame at a time\n" : "");
  return text + fmt::format("{} frames overlap in {} steps; the longest latency is {:.1f} us\n",
                            result.frames, result.overlap->steps,
                            setup.microseconds(result.overlap->longest_latency));
}

std::string class_table(const RunSetup& setup, const RunResult& result) {
  if (!setup.classifier) return "";
  const std::vector<Classifier::Ranking> rankings = setup.classifier->rank(result.outputs);
  if (rankings.empty()) return "";
  const bool has_frames = rankings.back().frame > 0;
  const bool has_samples = rankings.back().sample > 0;
  std::vector<TextTable::Column> columns = {{"class", kRight}, {"score", kRight}, {"label"}};
  if (has_samples) columns.insert(columns.begin(), {"sample", kRight});
  if (has_frames) columns.insert(columns.begin(), {"frame", kRight});
  TextTable table(columns);
  for (const auto& [frame, sample, classes] : rankings) {
    for (const auto& [index, label, score] : classes) {
      std::vector cells = {fmt::to_string(index), fmt::format("{:.4g}", score), printable(label)};
      if (has_samples) cells.insert(cells.begin(), fmt::to_string(sample));
      if (has_frames) cells.insert(cells.begin(), fmt::to_string(frame));
      table.add_row(std::move(cells));
    }
  }
  return '\n' + table.text();
}

std::string detection_table(const RunSetup& setup, const RunResult& result) {
  if (!setup.detector) return "";
  const std::vector<Detection> detections = setup.detector->list(result.outputs);
  if (detections.empty()) return "\nno detections\n";
  std::vector<TextTable::Column> columns;
  for (const char* heading :
       {"frame", "sample", "left", "top", "right", "bottom", "class", "score"}) {
    columns.push_back({heading, kRight});
  }
  columns.push_back({"label"});
  const bool has_samples = std::ranges::any_of(detections, &Detection::sample);
  const auto shown = [&](auto cells) {
    if (!has_samples) cells.erase(cells.begin() + 1);
    if (result.frames == 1) cells.erase(cells.begin());
    return cells;
  };
  const auto pixel = [](double at) { return fmt::format("{:.0f}", at); };
  TextTable table(shown(columns));
  for (const auto& [frame, sample, index, label, score, left, top, right, bottom] : detections) {
    table.add_row(shown(std::vector{fmt::to_string(frame), fmt::to_string(sample), pixel(left),
                                    pixel(top), pixel(right), pixel(bottom), fmt::to_string(index),
                                    fmt::format("{:.3f}", score), printable(label)}));
  }
  return '\n' + table.text();
}

std::string heading(const RunSetup& setup, Mode mode) {
  std::string text = printable(setup.network);
  if (has_program(mode)) text += " on " + printable(setup.machine.name);
  text += fmt::format(", {} mode", name_of(mode));
  if (setup.arithmetic) text += fmt::format(", {} arithmetic", printable(*setup.arithmetic));
  text += '\n';
  if (setup.seed) text += fmt::format("no input given: using random data, seed {}\n", *setup.seed);
  for (const std::string& note : setup.notes) text += printable(note) + '\n';
  return text;
}

std::string fused_line(const std::vector<std::string>& names) {
  if (names.empty()) return "";
  constexpr std::size_t kMostShown = 10;
  std::vector<std::string> shown;
  for (const std::string& name : names) {
    if (shown.size() < kMostShown) shown.push_back(short_name(name));
  }
  if (names.size() > kMostShown) shown.emplace_back("and others that --json lists");
  return fmt::format("{} fused away, so in no memory to check: {}\n",
                     counted(std::ssize(names), "tensor"), fmt::join(shown, ", "));
}

std::string host_line(const RunResult& result) {
  std::vector<std::string> shown;
  for (const LayerResult& layer : result.layers) {
    if (layer.unit == Processor::kHost) shown.push_back(short_name(layer.name));
  }
  if (shown.empty()) return "";
  return fmt::format("{} with custom operators, which the host runs: {}\n",
                     counted(std::ssize(shown), "layer"), fmt::join(shown, ", "));
}

std::string labelled_lines(std::string_view label, const std::vector<std::string>& lines) {
  std::string text;
  for (const std::string& line : lines) text += fmt::format("{}: {}\n", label, printable(line));
  return text;
}

std::string effort_line(const RunResult& result) {
  if (!has_program(result.mode)) return "";
  std::string text = counted(result.instructions, "instruction");
  if (result.timed()) text += ", " + counted(result.kernel_activations, "kernel activation");
  return text + '\n';
}

std::string size_text(Bytes bytes) {
  constexpr std::array kUnits = {"B", "KiB", "MiB", "GiB", "TiB"};
  auto size = static_cast<double>(bytes.count);
  std::size_t unit = 0;
  for (; size >= 1024 && unit + 1 < kUnits.size(); ++unit) size /= 1024;
  return fmt::format("{:.{}f} {}", size, unit == 0 ? 0 : 1, kUnits[unit]);
}

std::string dram_lines(const RunSetup& setup, const RunResult& result) {
  if (!has_program(result.mode)) return "";
  const auto& [weights, activations, state, program] = result.footprint;
  std::string text =
      fmt::format("DRAM footprint {} of {}: weights {}, activations {}, state {}, program {}\n",
                  size_text(result.footprint.total()), size_text(setup.machine.dram.bytes),
                  size_text(weights), size_text(activations), size_text(state), size_text(program));
  if (!result.timed()) return text;
  const auto [mean, busiest] = dram_rates(result, setup.machine);
  text += fmt::format("DRAM traffic: mean {:.1f} GB/s, peak {:.1f} GB/s over {} us", mean, busiest,
                      kDramWindowMicroseconds);
  if (const std::int64_t background = setup.machine.dram.background_mb_per_s; background > 0) {
    text +=
        fmt::format(", beside {:g} GB/s in the background", static_cast<double>(background) / 1e3);
  }
  return text + '\n';
}

std::string path_line(const RunResult& result) {
  if (!result.timed() || !result.path) return "";
  const PathTime& path = *result.path;
  auto resources = PathTime::kKeys;
  std::ranges::stable_sort(resources, std::greater{}, [&](Resource each) { return path[each]; });
  std::vector<std::string> parts;
  for (const Resource resource : resources) {
    if (path[resource] * 200 <= path.total()) break;
    parts.push_back(fmt::format(
        "{} {}", name_of(resource),
        percent(static_cast<double>(path[resource]), static_cast<double>(path.total()))));
  }
  return parts.empty() ? "" : fmt::format("critical path: {}\n", fmt::join(parts, ", "));
}

std::string rate_line(const RunSetup& setup, const RunResult& result) {
  if (result.generation) return generation_lines(setup, result);
  if (!result.timed() || result.cycles == Cycle{}) return "";
  const double rate = frames_per_second(setup, result);
  std::string text =
      fmt::format("latency {:.1f} us, {:.1f} frames/s", setup.microseconds(result.latency), rate);
  if (result.samples_per_frame > 1) {
    text +=
        fmt::format(" or {:.1f} samples/s", rate * static_cast<double>(result.samples_per_frame));
  }
  return text + fmt::format(", an estimated {:.1f} uJ a frame\n",
                            setup.energy.microjoules(result.actions) / result.frames);
}

std::string time_phrase(const RunSetup& setup, const RunResult& result) {
  const std::string frames = result.frames > 1 ? fmt::format("{} frames, ", result.frames) : "";
  if (!result.timed()) return frames + "not timed";
  const auto megahertz = static_cast<double>(setup.machine.clock_mhz);
  return fmt::format("{}{} cycles, {:.1f} us at {}", frames, result.cycles.count,
                     setup.microseconds(result.cycles),
                     megahertz < 1000 ? fmt::format("{:g} MHz", megahertz)
                                      : fmt::format("{:g} GHz", megahertz / 1000));
}

std::string verdict(const RunSetup& setup, const RunResult& result) {
  if (!result.checked()) return "not checked";
  const bool files = result.mismatch ? result.mismatch->difference.from_file
                                     : std::ranges::count(setup.notes, kComparedWithFiles) > 0;
  const std::string reference = files ? "the expected values" : "the golden model";
  if (result.mismatch) return "MISMATCH with " + reference;
  return counted(result.tensors_checked, "tensor") + " bit-exact against " + reference;
}

}  // namespace

double frames_per_second(const RunSetup& setup, const RunResult& result) {
  if (result.overlap) return 1e6 / (setup.microseconds(Cycle{1}) * result.overlap->period);
  if (result.frames == 1) return 1e6 / setup.microseconds(result.latency);
  return 1e6 * (result.frames - 1) / setup.microseconds(result.cycles - result.latency);
}

std::string report_text(const RunSetup& setup, const RunResult& result) {
  std::string text = heading(setup, result.mode);
  // An unpredictable result, such as an index outside its table, may be what a fault came of.
  const std::string unpredictable = labelled_lines("unpredictable", result.unpredictable);
  if (result.fault || result.stopped) return text + unpredictable;
  if (!result.layers.empty()) text += '\n' + layer_table(setup, result);
  text += stage_table(setup, result) + class_table(setup, result) + detection_table(setup, result);
  text += '\n' + output_lines(result) + fused_line(result.fused_tensors) + host_line(result) +
          unpredictable + labelled_lines("caveat", result.caveats) + dram_lines(setup, result);
  return fmt::format("{}{}{}{}{}; {}\n", text, path_line(result), rate_line(setup, result),
                     effort_line(result), time_phrase(setup, result), verdict(setup, result));
}

std::optional<std::string> failure_text(const RunResult& result) {
  if (const auto& fault = result.fault) {
    return fmt::format("fault: {}: {}", name_of(fault->kind), printable_message(fault->message));
  }
  if (!result.mismatch) return std::nullopt;
  Mismatch shown = *result.mismatch;
  shown.tensor = printable(shown.tensor);
  if (shown.writer) shown.writer->source = printable(shown.writer->source);
  return "mismatch: " + to_string(shown);
}

}  // namespace mlasim
