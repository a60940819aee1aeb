#include "sim/cli/quantize_commands.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <iostream>

#include "kernels/core/error.hpp"
#include "kernels/core/text.hpp"
#include "sim/cli/custom_options.hpp"
#include "sim/cli/destinations.hpp"
#include "sim/cli/progress.hpp"
#include "sim/cli/quantize_report.hpp"
#include "sim/cli/sample_folder.hpp"
#include "sim/cli/shared_options.hpp"
#include "sim/import/graph_text/import.hpp"
#include "sim/import/padded_lists.hpp"
#include "sim/quantize/quantizer.hpp"
#include "sim/report/page.hpp"
#include "sim/report/sheet.hpp"
#include "sim/report/text.hpp"
#include "sim/run/program_input.hpp"

namespace mlasim::cli {
namespace {

using namespace quantize;

constexpr std::string_view kRandom = "random";
constexpr std::size_t kRandomSamples = 2;
constexpr double kPoorSnr = 10;
constexpr std::int64_t kMeasuredSamples = 8;
constexpr std::int64_t kMostSamples = 1'000'000'000;

enum class Target : std::uint8_t { kMla, kTflite };
constexpr auto names(Target /*tag*/) { return std::array{"mla", "tflite"}; }

std::optional<double> number_of(const Arguments& arguments, const char* option, double least,
                                double most) {
  const auto numbers = arguments.numbers(option);
  if (!numbers) return std::nullopt;
  require(numbers->size() == 1 && numbers->front() >= least && numbers->front() <= most,
          "--{} must be one number from {} to {}", option, least, most);
  return numbers->front();
}

Graph float_model(const Arguments& arguments) {
  require(!names_program(arguments.operand()), "{} is a program, which cannot be quantized",
          arguments.operand());
  load_custom_operators(arguments);
  return chosen_model(arguments, arguments.operand());
}

Samples chosen_samples(const Arguments& arguments, const std::string& source, const Graph& model,
                       std::vector<std::string>& notes, const Samples* given = nullptr) {
  if (source == kRandom) {
    notes.emplace_back("calibrated on random data: the cycles hold, but accuracy is meaningless");
    return {kRandomSamples, [inputs = random_inputs_for(model, 0)](std::size_t index) {
              return inputs(static_cast<int>(index));
            }};
  }
  Samples samples = given != nullptr
                        ? *given
                        : samples_in(source, inputs_of(model), chosen_picture_format(arguments));
  notes.push_back(
      fmt::format("calibrated on {} from {}", counted(samples.count, "sample"), source));
  return samples;
}

Options chosen_options(const Arguments& arguments, ProgressLine& progress) {
  Options options;
  CalibrationOptions& calibration = options.calibration;
  calibration.method = arguments.choice("method", calibration.method);
  require(!arguments.has("percentile") || calibration.method == Calibration::kPercentile,
          "--percentile needs --method percentile");
  calibration.percentile =
      number_of(arguments, "percentile", 50, 100).value_or(calibration.percentile);
  options.rewrite = {.requantize = arguments.choice("requantize", Requantize::kMultiplier),
                     .per_channel = !arguments.has("per-tensor"),
                     .bias_correction = !arguments.has("no-bias-correction")};
  options.progress = [&progress](std::string_view task, double done) {
    progress.update(done, task);
  };
  return options;
}

/// A name matches itself, whatever a pattern would make of its characters.
void pin_layers(const Quantizer& quantizer, const std::string& setting, Plan& plan) {
  const std::size_t equals = setting.rfind('=');
  require(equals != std::string::npos, "it must be PATTERN=PRECISION");
  const std::string pattern = setting.substr(0, equals);
  const Mask mask = quantizer.only(setting.substr(equals + 1));
  const auto matches = [&](const std::string& text) {
    return text == pattern || ::fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
  };
  bool found = false;
  for (std::size_t i = 0; i < plan.size(); ++i) {
    const quantize::Layer& layer = quantizer.network().layers[i];
    if (!matches(layer.name) && !matches(layer.op) && pattern != name_of(layer.kind)) continue;
    plan[i] = {mask, true};
    found = true;
  }
  require(found, "no layer has that name, operator or kind");
}

/// The time of a branch, a loop or a computed index depends on values.
RunResult timed(const Quantizer& quantizer, const Graph& graph, const Machine& machine) {
  const bool needs_values =
      std::ranges::count(quantizer.network().layers, Kind::kOpaque, &quantize::Layer::kind) > 0;
  RunResult result = run(graph, machine, [&](int /*frame*/) { return quantizer.samples().read(0); },
                         {.mode = needs_values ? Mode::kTimed : Mode::kTiming});
  if (const auto failure = failure_text(result)) {
    refuse("its cycles cannot be counted: {}", *failure);
  }
  return result;
}

std::string explanations(const Arguments& arguments, const Quantizer& quantizer, const Plan& plan) {
  const ConstraintGraph graph = quantizer.constraints(plan);
  const auto candidates = quantizer.target().candidate_types();
  const std::vector<Decision> decisions = solve(graph, candidates);
  std::string text;
  for (const std::string& tensor : arguments.texts("explain")) {
    const std::string lines =
        within("--explain", [&] { return explain(graph, candidates, decisions, tensor); });
    text += '\n';
    for (std::size_t start = 0; start < lines.size();) {
      const std::size_t end = lines.find('\n', start);
      text += printable(lines.substr(start, end - start)) + '\n';
      start = end + 1;
    }
  }
  return text;
}

std::unique_ptr<TargetConfiguration> chosen_target(const Arguments& arguments,
                                                   const Machine& machine) {
  if (arguments.choice("target", Target::kMla) == Target::kMla) {
    return std::make_unique<MlaConfiguration>(machine);
  }
  return std::make_unique<TfliteConfiguration>();
}

/// Refuses an unknown precision before the time of calibration is spent.
std::string chosen_precision(const Arguments& arguments, const char* option,
                             const TargetConfiguration& target) {
  std::vector<const char*> choices;
  for (const Candidate& candidate : target.candidate_types()) {
    choices.push_back(candidate.name.c_str());
  }
  return choices[choose(fmt::format("--{}", option), arguments.text(option).value_or("int8"),
                        choices)];
}

ExitStatus quantize_model(const Arguments& arguments) {
  const std::string path = chosen_graph_path(arguments);
  const Destinations files(arguments, {"output", "json", "report", "csv"});
  const Machine machine = chosen_machine(arguments);
  const QuantizedModel quantized = quantize_as_asked(arguments, float_model(arguments), machine);
  graph_text::save_graph(quantized.graph, path);

  if (!files.take_standard_output()) std::cout << quantized.text;
  (files.take_standard_output() ? std::cerr : std::cout) << quantized.explanations;
  files.write("json", [&](std::ostream& out) { out << quantized.json; });
  files.write("csv", [&](std::ostream& out) { out << quantized.csv; });
  files.write("report",
              [&](std::ostream& out) { out << page_text(Page::kQuantize, {quantized.json}); });
  return ExitStatus::kSuccess;
}

std::vector<Option> quantize_options() {
  const CalibrationOptions defaults;
  const std::vector<Option> own = {
      {"output,o", "OUT.graph", "the file to write (required)"},
      {"calibrate", "DIR|random", "a folder of .npy files, .npz files or pictures (required)"},
      {"method", "NAME", "of choosing ranges: " + choices_help(defaults.method)},
      {"percentile", "P", fmt::format("for that method (default {})", defaults.percentile)},
      {"precision", "NAME", "int8, 16x8 or bf16 (default int8)"},
      {"layer", "PATTERN=PRECISION...", "another for the layers of this name, operator or kind"},
      {"snr", "DB", "mix precisions for the fewest cycles that give every output this SNR"},
      {"requantize", "STYLE", choices_help(Requantize::kMultiplier)},
      {"target", "NAME", "whose rules: " + choices_help(Target::kMla)},
      {"per-tensor", "", "one scale for a layer's weights, not one for each channel"},
      {"no-bias-correction", "", "leave the mean error of rounded weights in the results"},
      {"measure", "N",
       fmt::format("measure SNR on the first N samples (default {})", kMeasuredSamples)},
      {"explain", "TENSOR...", "say why a tensor has its type and scale"},
      {"json", "FILE", "write the report as JSON too; with -, instead of the table"},
      {"report", "FILE", "write a self-contained HTML page"},
      {"csv", "FILE", "write a row for each layer, for a spreadsheet"}};
  return joined({own,
                 picture_options(),
                 {machine_option(), set_option(), batch_option(), dim_option(), custom_option()}});
}

}  // namespace

QuantizedModel quantize_as_asked(const Arguments& arguments, const Graph& model,
                                 const Machine& machine, const Samples* given) {
  const std::string source = arguments.required_text("calibrate");
  const std::optional<double> goal = number_of(arguments, "snr", 0, 200);
  require(!goal || !arguments.has("precision"),
          "--snr chooses the precisions, so --precision cannot");
  require(!goal || source != kRandom, "--snr needs real samples to calibrate on");
  const auto target = chosen_target(arguments, machine);
  const std::string precision = chosen_precision(arguments, "precision", *target);
  const std::size_t most = arguments.integer("measure", 1, kMostSamples).value_or(kMeasuredSamples);

  ProgressLine progress;
  const Options options = chosen_options(arguments, progress);
  std::vector<std::string> notes = padded_list_notes(model);
  const Samples samples = chosen_samples(arguments, source, model, notes, given);
  const Quantizer quantizer =
      within(arguments.operand(), [&] { return Quantizer(model, *target, samples, options); });
  const std::size_t measured = std::min(most, samples.count);
  notes.push_back(fmt::format("SNR and clipping are of the first {}", measured));

  Mix mix{quantizer.uniform(precision)};
  for (const std::string& setting : arguments.texts("layer")) {
    within("--layer " + setting, [&] { pin_layers(quantizer, setting, mix.plan); });
  }
  if (goal) {
    mix = automatic_mix(quantizer, mix.plan, *goal, measured, [&](const Graph& graph) {
      return timed(quantizer, graph, machine).cycles.count;
    });
  }
  std::string explained = explanations(arguments, quantizer, mix.plan);
  Quantized quantized = quantizer.quantize(mix.plan);
  const Accuracy accuracy = quantizer.measure(quantized, measured);
  const RunResult result = timed(quantizer, quantized.graph, machine);

  note_float_layers(quantized, notes);
  if (accuracy.snr_db() < kPoorSnr) {
    notes.push_back(
        fmt::format("an output's SNR is under {} dB: see where the table's first falls", kPoorSnr));
  }
  QuantizeReport report{.layers = layer_sheet(quantized, accuracy, result)};
  report.summary = {{{{"model", arguments.operand()},
                      {"output", arguments.required_text("output")},
                      {"machine", machine.name},
                      {"precision", goal || arguments.has("layer") ? "mixed precision" : precision},
                      {"samples", static_cast<std::int64_t>(samples.count)},
                      {"accuracy_is_meaningful", source != kRandom},
                      {"snr_db", if_finite(accuracy.snr_db())},
                      {"cycles", result.cycles.count},
                      {"float_layers", float_layers(quantized)}}}};
  for (const Loss& loss : accuracy.outputs) {
    report.outputs.push_back({{{"name", quantizer.network().output_names[report.outputs.size()]},
                               {"snr_db", if_finite(loss.snr_db())}}});
  }
  for (const Trial& trial : mix.trials) {
    report.trials.push_back({{{"precision", trial.name},
                              {"snr_db", if_finite(trial.snr_db)},
                              {"cycles", trial.cycles}}});
  }
  for (const std::string& note : notes) report.notes.emplace_back().add("note", note);
  return {std::move(quantized.graph), report.text(), std::move(explained), report.json(),
          csv_text(report.layers)};
}

std::vector<Command> quantize_commands() {
  return {{.name = "quantize",
           .operand = "MODEL",
           .summary = "Quantizes a float model, and tells what each layer loses and costs.",
           .options = quantize_options(),
           .run = quantize_model},
          evaluate_command()};
}

std::vector<Option> run_quantize_options() {
  return {{"quantize", "PRECISION", "quantize a float model first: int8, 16x8 or bf16"},
          {"calibrate", "DIR|random", "the samples for that (default random)"}};
}

std::optional<ReadyModel> quantized_for_run(const Arguments& arguments,
                                            std::vector<std::string>& notes) {
  require(arguments.has("quantize") || !arguments.has("calibrate"), "--calibrate needs --quantize");
  if (!arguments.has("quantize")) return std::nullopt;
  arguments.forbid({"against", "camera", "bgr"},
                   "needs a model from 'mlasim quantize', not --quantize");
  const MlaConfiguration target(chosen_machine(arguments));
  const std::string precision = chosen_precision(arguments, "quantize", target);
  const Graph model = float_model(arguments);
  notes.push_back("quantized to " + precision);
  const Samples samples = chosen_samples(
      arguments, arguments.text("calibrate").value_or(std::string(kRandom)), model, notes);
  ProgressLine progress;
  const Options options = chosen_options(arguments, progress);
  Quantized quantized = within(arguments.operand(), [&] {
    const Quantizer quantizer(model, target, samples, options);
    return quantizer.quantize(quantizer.uniform(precision));
  });
  note_float_layers(quantized, notes);
  const auto inputs = arguments.texts("input");
  return ReadyModel{
      arguments.operand(), std::move(quantized.graph), {inputs.begin(), inputs.end()}};
}

}  // namespace mlasim::cli
