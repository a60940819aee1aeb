#include "sim/cli/quantize_report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "sim/report/table.hpp"
#include "sim/report/text.hpp"

namespace mlasim::cli {
namespace {

using namespace quantize;

Cell text_cell(std::string_view text) { return text.empty() ? Cell() : Cell(std::string(text)); }

bool stays_float(const Step& step) { return step.note.starts_with("stays float"); }

std::string decibel_text(const Cell& snr) {
  const std::optional<double> number = number_in(snr);
  return number ? fmt::format("{:.1f}", *number) : "-";
}

std::string layer_table(const Sheet& layers) {
  constexpr auto kRight = TextTable::Align::kRight;
  TextTable table({{"layer"},
                   {"kind"},
                   {"type"},
                   {"scale", kRight},
                   {"zero", kRight},
                   {"SNR dB", kRight},
                   {"clipped", kRight},
                   {"cycles", kRight},
                   {"note"}});
  for (const Record& layer : layers) {
    const std::optional<double> scale = number_in(layer["scale"]);
    table.add_row({printable(short_name(text_in(layer["name"]))), text_in(layer["kind"]),
                   text_in(layer["type"]), scale ? fmt::format("{:.4g}", *scale) : "",
                   text_in(layer["zero_point"]), decibel_text(layer["snr_db"]),
                   fmt::format("{:.3f}%", 100 * number_in(layer["clipped_fraction"]).value_or(0)),
                   text_in(layer["cycles"]), text_in(layer["note"])});
  }
  return table.text();
}

}  // namespace

std::int64_t float_layers(const Quantized& quantized) {
  return std::ranges::count_if(quantized.steps, stays_float);
}

void note_float_layers(const Quantized& quantized, std::vector<std::string>& notes) {
  std::set<std::string> ops;
  for (const Step& step : quantized.steps) {
    if (stays_float(step)) ops.insert(step.op);
  }
  if (!ops.empty()) {
    notes.push_back(fmt::format("layers left in float: {} ({})", float_layers(quantized),
                                fmt::join(ops, ", ")));
  }
}

Sheet layer_sheet(const Quantized& quantized, const Accuracy& accuracy, const RunResult& result) {
  Sheet sheet;
  std::size_t node = 0;
  for (const Step& step : quantized.steps) {
    const Loss& loss = accuracy.steps[sheet.size()];
    const Encoding encoding = encoding_of(quantized.graph.tensor(step.result));
    std::int64_t cycles = 0;
    for (; node < step.end_node; ++node) cycles += result.layers.at(node).share.count;
    const bool scales = encoding.scale != 0;
    sheet.push_back({{{"name", step.name},
                      {"op", text_cell(step.op)},
                      {"kind", text_cell(step.kind)},
                      {"type", text_cell(name_of(encoding.type))},
                      {"scale", scales ? Cell(double{encoding.scale}) : Cell()},
                      {"zero_point", scales ? Cell(std::int64_t{encoding.zero_point}) : Cell()},
                      {"snr_db", if_finite(loss.snr_db())},
                      {"clipped_fraction",
                       static_cast<double>(loss.clipped) / static_cast<double>(loss.values)},
                      {"cycles", cycles},
                      {"note", text_cell(step.note)}}});
  }
  return sheet;
}

std::string QuantizeReport::json() const {
  return json_text({{"summary", summary},
                    {"outputs", outputs},
                    {"layers", layers},
                    {"trials", trials},
                    {"notes", notes}});
}

std::string QuantizeReport::text() const {
  std::string text = layer_table(layers) + '\n';
  for (const Record& note : notes) text += printable(text_in(note["note"])) + '\n';
  for (const Record& trial : trials) {
    text += fmt::format("{}: {} dB in {} cycles\n", text_in(trial["precision"]),
                        decibel_text(trial["snr_db"]), text_in(trial["cycles"]));
  }
  for (const Record& output : outputs) {
    text += fmt::format("output {}: SNR {} dB\n", printable(text_in(output["name"])),
                        decibel_text(output["snr_db"]));
  }
  const Record& all = summary.front();
  return text +
         printable(fmt::format("{}: {}, {} cycles on {}", text_in(all["output"]),
                               text_in(all["precision"]), text_in(all["cycles"]),
                               text_in(all["machine"]))) +
         '\n';
}

}  // namespace mlasim::cli
