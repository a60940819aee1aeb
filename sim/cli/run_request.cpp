#include "sim/cli/run_request.hpp"

#include <limits>

#include "kernels/core/error.hpp"
#include "kernels/core/file.hpp"
#include "kernels/core/parallel.hpp"
#include "kernels/core/text.hpp"
#include "models/datapath/simd.hpp"
#include "sim/cli/custom_options.hpp"
#include "sim/cli/language_options.hpp"
#include "sim/cli/pipeline_options.hpp"
#include "sim/cli/progress.hpp"
#include "sim/cli/shared_options.hpp"
#include "sim/import/operator_names.hpp"
#include "sim/import/padded_lists.hpp"
#include "sim/import/pipeline/pipeline.hpp"
#include "sim/run/input_files.hpp"
#include "sim/run/overlap.hpp"
#include "sim/run/program_input.hpp"

namespace mlasim::cli {
namespace {

constexpr std::int64_t kLargest = std::numeric_limits<std::int64_t>::max();
constexpr std::int64_t kMaxFrames = 1'000'000;
constexpr std::int64_t kMaxThreads = 256;
constexpr std::int64_t kMaxLoopLimit = 1'000'000'000'000;

Network chosen_network(const Arguments& arguments) {
  require_camera(arguments);
  if (!arguments.has("camera")) return Network(arguments);
  const std::string name = arguments.operand();
  require(!names_program(name),
          "--camera cannot change {}, which is already compiled; give it to compile, and to "
          "convert for the model of --against",
          name);
  require(!arguments.has("against"),
          "--against is for a compiled program or assembly, which {} is not", name);
  return {name, chosen_pipeline(arguments, name)};
}

/// The files of --input, or else random data. Tells `setup` which.
InputSource chosen_inputs(const Arguments& arguments, std::span<const std::string> given,
                          const Network& network, const RunOptions& options, RunSetup& setup) {
  const std::uint64_t seed = chosen_seed(arguments);
  // Behind a camera the EV normalizes a picture, and not the host.
  const std::optional<Normalization> normalization =
      arguments.has("camera") ? std::nullopt : chosen_normalization(arguments);
  const std::vector<TensorInfo>& inputs = network.inputs();
  const Graph* model = network.model();
  LoadedInputs loaded{.source = model != nullptr ? random_inputs_for(*model, seed)
                                                 : random_inputs(inputs, seed)};
  if (!given.empty()) {
    const auto files = assign_files(given, inputs);
    loaded = load_inputs(files, inputs, options.frames, normalization);
  } else if (has_values(options.mode) && !inputs.empty()) {
    setup.seed = seed;
  }
  require(!normalization || !loaded.notes.empty() || arguments.has("calibrate"),
          "--mean and --std need an image as an input");
  setup.notes = std::move(loaded.notes);
  return std::move(loaded.source);
}

void note_background(const std::string& path, RunSetup& setup) {
  setup.notes.push_back(path +
                        ": the network has no background class, so class 0 is the second label");
}

/// Whether the run is to list boxes: it is asked to, or has the values of a detector's pipeline.
bool lists_boxes(const Arguments& arguments, const Graph* model, Mode mode) {
  if (arguments.has("boxes") || (arguments.has("min-score") && has_values(mode))) return true;
  if (model == nullptr || !Detector::recognizes(*model)) return false;
  return arguments.has("labels") || (has_values(mode) && pipeline::is_pipeline(*model));
}

void choose_detector(const Arguments& arguments, RunRequest& request) {
  const Graph* model = request.network.model();
  require(has_values(request.options.mode),
          "--labels and --boxes need values, which {} mode does not give",
          name_of(request.options.mode));
  require(model != nullptr, "--boxes needs the program's model; name it with --against");
  Detector& detector =
      request.setup.detector.emplace(*model, chosen_least_score(arguments),
                                     arguments.integer("top", 1, kLargest).value_or(kLargest));
  request.options.keep_outputs = true;
  if (const auto path = arguments.text("labels")) {
    const std::string text = read_text(*path);
    if (within(*path, [&] { return detector.name_classes(text); })) {
      note_background(*path, request.setup);
    }
  }
  if (arguments.has("boxes")) {
    request.publisher.set_picture(camera_picture(*model, request.inputs(0)));
  }
}

void choose_labels(const Arguments& arguments, Network& network, Mode mode, RunSetup& setup) {
  const std::optional<std::string> path = arguments.text("labels");
  require(path || !arguments.has("top"), "--top needs --labels");
  if (!path) return;
  require(has_values(mode), "--labels needs values, which {} mode does not give", name_of(mode));
  const std::int64_t top = arguments.integer("top", 1, kLargest).value_or(kDefaultTop);
  const std::vector<TensorInfo> outputs = network.model() != nullptr
                                              ? outputs_of(*network.model())
                                              : outputs_of(network.program(setup.machine));
  const std::string text = read_text(*path);
  within(*path, [&] { setup.classifier.emplace(text, outputs, top); });
  if (setup.classifier->skips_background()) note_background(*path, setup);
}

/// Says why the run will give less than its options may suggest.
void note_limits(const Arguments& arguments, const Network& network, const RunOptions& options,
                 RunSetup& setup) {
  if (options.mode == Mode::kCheck && network.model() == nullptr && !arguments.has("expect")) {
    setup.notes.emplace_back(
        "a program is checked only if --against names its model, or --expect its results");
  }
  if (has_values(options.mode) && arguments.has("candidates")) {
    setup.notes.emplace_back("--candidates is for timing mode; this run finds its own");
  }
  if (!has_values(options.mode) && (options.keep_outputs || options.capture_tensors)) {
    setup.notes.emplace_back("timing mode computes no values, so no tensors are written");
  }
}

}  // namespace

std::vector<Option> run_options() {
  const RunOptions defaults;
  const std::vector<Option> of_data = {
      {"input", "[NAME=]FILE...", "an .npy file, raw bytes or an image for each input"},
      seed_option(),
  };
  const std::vector<Option> of_run = {
      machine_option(),
      set_option(),
      {"mode", "MODE",
       choices_help(defaults.mode) +
           "; MLA_MODE, JAX and FAST_MODE are golden, functional and float"},
      arithmetic_option(),
      candidates_option(),
      {"frames", "N", "run N frames, one after the other (default 1)"},
      batch_option(),
      dim_option(),
      {"against", "MODEL", "check a program against this model"},
      {"threads", "N", "host threads (default one for each core)"},
      {"simd", "LEVEL", "host instructions: " + choices_help(best_simd_level())},
      {"loop-limit", "N",
       fmt::format("fault once a frame runs N more instructions than the program holds "
                   "(default {})",
                   defaults.loop_limit)},
      {"cycle-limit", "N", "fault once a frame runs for more than N cycles"},
      {"strict", "", "refuse a run with a result that its operator leaves unpredictable"},
      custom_option(),
      custom_cycles_option(),
  };
  return joined({of_data,
                 normalization_options(),
                 of_run,
                 language_options(),
                 camera_options(),
                 {no_overlap_option()}});
}

void configure_host(const Arguments& arguments) {
  if (const auto threads = arguments.integer("threads", 1, kMaxThreads)) {
    set_host_threads(static_cast<int>(*threads));
  }
  if (arguments.has("simd")) set_simd_level(arguments.choice("simd", best_simd_level()));
}

Mode chosen_mode(const Arguments& arguments) {
  constexpr std::array<std::pair<std::string_view, Mode>, 3> kVendorNames = {
      {{"MLA_MODE", Mode::kGolden}, {"JAX", Mode::kFunctional}, {"FAST_MODE", Mode::kFloat}}};
  for (const auto& [name, mode] : kVendorNames) {
    if (same_but_for_case(arguments.text("mode").value_or(""), name)) return mode;
  }
  return arguments.choice("mode", RunOptions{}.mode);
}

RunOptions chosen_options(const Arguments& arguments) {
  load_custom_operators(arguments);  // Before the model, which may insist on one.

  const RunOptions defaults;
  return {
      .mode = chosen_mode(arguments),
      .frames = static_cast<int>(arguments.integer("frames", 1, kMaxFrames).value_or(1)),
      .loop_limit = arguments.integer("loop-limit", 0, kMaxLoopLimit).value_or(defaults.loop_limit),
      .cycle_limit = arguments.integer("cycle-limit", 1, kLargest).value_or(0),
      .strict = arguments.has("strict"),
      .overlap = !arguments.has("no-overlap"),
      .candidates = arguments.integer("candidates", 0, kMaxElements).value_or(defaults.candidates)};
}

RunRequest::RunRequest(const Arguments& arguments, const Machine* default_machine,
                       const ReadyModel* ready)
    : options(chosen_options(arguments)),
      publisher(arguments, options),
      network(ready != nullptr ? Network(ready->name, ready->graph) : chosen_network(arguments)),
      setup{network.name()} {
  const Machine* compiled_for = network.compiled_for();
  prepare(arguments, compiled_for != nullptr ? compiled_for : default_machine,
          ready != nullptr ? std::span(ready->inputs) : arguments.texts("input"));
}

RunRequest::RunRequest(const Arguments& arguments, Network loaded, const Machine& machine)
    : options(chosen_options(arguments)),
      publisher(arguments, options),
      network(std::move(loaded)),
      setup{network.name()} {
  prepare(arguments, &machine, arguments.texts("input"));
}

void RunRequest::prepare(const Arguments& arguments, const Machine* default_machine,
                         std::span<const std::string> files) {
  configure_host(arguments);
  publisher.add_empty_outputs(network.empty_outputs());
  setup.machine = chosen_machine(arguments, default_machine);
  for (const std::string& setting : arguments.texts("set")) {
    require(
        network.compiled_for() == nullptr || !lower_case(trimmed(setting)).starts_with("compiler."),
        "--set {} cannot change {}, which is already compiled", setting, arguments.operand());
  }
  if (network.model() != nullptr) setup.arithmetic = arithmetic_name(arguments);
  setup.energy = chosen_energy(arguments);
  inputs = chosen_inputs(arguments, files, network, options, setup);
  if (lists_boxes(arguments, network.model(), options.mode)) {
    choose_detector(arguments, *this);
  } else {
    choose_labels(arguments, network, options.mode, setup);
  }
  note_limits(arguments, network, options, setup);
  if (network.model() != nullptr) {
    std::ranges::move(padded_list_notes(*network.model()), std::back_inserter(setup.notes));
  }
  for (const auto& [position, output] : network.empty_outputs()) {
    setup.notes.push_back(fmt::format("output {} is {}, and has no elements to compute", position,
                                      describe(output.type, output.shape)));
  }
}

RunResult RunRequest::run() {
  ProgressLine progress;
  RunOptions with_progress = options;
  with_progress.on_progress = [&](double done) { progress.update(done); };
  if (network.compiled_for() == nullptr) {
    const Graph& model = *network.model();
    if (overlaps(model, options)) {
      return within(setup.network,
                    [&] { return mlasim::run(model, setup.machine, inputs, with_progress); });
    }
    if (overlaps(model, {.mode = options.mode, .frames = options.frames}) && options.overlap) {
      setup.notes.emplace_back(
          "the frames do not overlap, since traces, dumps and expected values follow one program");
    }
  }
  return network.run(setup.machine, inputs, with_progress);
}

}  // namespace mlasim::cli
