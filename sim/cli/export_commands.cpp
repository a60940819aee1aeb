#include <algorithm>
#include <iostream>

#include "isa/program/base_subset.hpp"
#include "kernels/core/error.hpp"
#include "kernels/core/file.hpp"
#include "kernels/graph/operator_table.hpp"
#include "sim/cli/commands.hpp"
#include "sim/cli/run_request.hpp"
#include "sim/cli/shared_options.hpp"
#include "sim/export/program_files.hpp"
#include "sim/export/vector_files.hpp"
#include "sim/import/npy.hpp"
#include "sim/import/single_operator.hpp"
#include "sim/report/text.hpp"
#include "sim/trace/text_format.hpp"
#include "sim/trace/tracer.hpp"

namespace mlasim::cli {
namespace {

using namespace stimulus;
namespace fs = std::filesystem;

constexpr int kDefaultDramWordBytes = 16;

std::optional<int> chosen_word_bytes(const Arguments& arguments) {
  return arguments.integer("word-bytes", 1, kMaxWordBytes);
}

ExitStatus announce(const fs::path& folder, const RunSetup& setup, std::string_view what) {
  print_notes(setup.notes);
  std::cout << printable(fmt::format("{}: {}", folder.string(), what));
  if (setup.seed) std::cout << fmt::format("; random inputs from seed {}", *setup.seed);
  std::cout << '\n';
  return ExitStatus::kSuccess;
}

ExitStatus export_program(const Arguments& arguments, const fs::path& folder) {
  arguments.forbid({"layer", "layout", "attr", "type"}, "needs --vectors");
  const WordFormat word{chosen_word_bytes(arguments).value_or(kDefaultDramWordBytes)};
  RunRequest request(arguments);
  const Mode mode = request.options.mode;
  require(has_values(mode) && has_program(mode),
          "--mode {} gives no {}; use check, timed or functional", name_of(mode),
          has_values(mode) ? "program" : "values");
  const Program& program = request.network.program(request.setup.machine);
  // Nothing in the RTL would notice a type or a choice that it lacks.
  if (request.setup.machine.name == "tile") require_base_subset(program);

  trace::TraceWriter trace(folder / "expected.trace");
  trace::Tracer tracer(trace, {arguments.has("trace-reads")});
  DramReach reach;
  request.options.probes.insert(request.options.probes.end(), {&tracer, &reach});
  request.options.keep_outputs = true;
  const RunResult result = request.run();
  if (const auto failure = failure_text(result)) {
    std::cerr << *failure << '\n';
    return result.fault ? ExitStatus::kFault : ExitStatus::kMismatch;
  }
  require(!result.stopped, "the run was stopped, so it has no results to export");

  const RunSetup& setup = request.setup;
  replace_export(folder, [&] {
    trace.close();
    save_manifest(
        save_program_files(program, setup.machine, request.inputs, result, reach, word, folder),
        setup, folder);
  });
  return announce(
      folder, setup,
      fmt::format("a run of {} instructions on {}, {}", result.instructions, setup.machine.name,
                  result.checked() ? "bit-exact against the golden model" : "not checked"));
}

/// Calls `take(name, value)` for each NAME=VALUE of an option, which says if it is new.
void for_each_pair(const Arguments& arguments, std::string_view option, const auto& take) {
  for (const std::string& text : arguments.texts(option)) {
    within(fmt::format("--{} {}", option, text), [&] {
      const std::size_t equals = text.find('=');
      require(equals != std::string::npos, "needs a name and = in front");
      require(take(text.substr(0, equals), text.substr(equals + 1)), "is given twice");
    });
  }
}

Graph chosen_operator(const Arguments& arguments) {
  arguments.forbid({"layer", "seed", "mean", "std", "batch", "against", "camera"},
                   "is for a network, not for an operator");
  SingleOperator use{arguments.operand()};
  for_each_pair(arguments, "type", [&](const std::string& name, const std::string& text) {
    return use.encodings.emplace(name, parse_encoding(text)).second;
  });
  for_each_pair(arguments, "input", [&](const std::string& name, const std::string& path) {
    const SharedBytes file = map_file(path);
    const auto stated = use.encodings.find(name);
    const Tensor value = stated == use.encodings.end()
                             ? parse_npy(file)
                             : parse_npy(file, {.type = stated->second.type});
    return use.operands.emplace(name, value).second;
  });
  for_each_pair(arguments, "attr", [&](const std::string& name, const std::string& text) {
    return use.set_attribute(name, text);
  });
  return use.graph(chosen_arithmetic(arguments));
}

ExitStatus announce(const fs::path& folder, const RunSetup& setup, const Manifest& manifest) {
  if (manifest.kind == Manifest::Kind::kLayers) {
    return announce(folder, setup, fmt::format("vectors of {} layers", manifest.layers.size()));
  }
  std::vector<std::string_view> roles;
  for (const PlacedTensor& tensor : manifest.tensors) roles.emplace_back(tensor.role);
  const LayerEntry& layer = manifest.layers.front();
  return announce(
      folder, setup,
      fmt::format("{} of layer {} ({})", fmt::join(roles, ", "), layer.index, layer.op));
}

ExitStatus export_vectors(const Arguments& arguments, const fs::path& folder) {
  arguments.forbid({"frames", "trace-reads", "machine", "set"},
                   "does not apply to --vectors, which runs the golden model once");
  require(arguments.choice("mode", Mode::kGolden) == Mode::kGolden,
          "--vectors come from the golden model, so --mode can only be golden");
  const std::optional<std::string> layout_file = arguments.text("layout");
  Layout layout = layout_file ? Layout(*layout_file) : Layout();
  if (const auto bytes = chosen_word_bytes(arguments)) layout.set_word_bytes(*bytes);

  if (std::ranges::count(operator_table(), arguments.operand(), &Operator::name) > 0) {
    const RunSetup setup{.network = arguments.operand(), .arithmetic = arithmetic_name(arguments)};
    return announce(folder, setup,
                    save_vectors(chosen_operator(arguments), {}, 0, layout, setup, folder));
  }
  arguments.forbid({"attr", "type"}, "is for an operator, such as tflite.conv_2d");
  const RunRequest request(arguments);
  const Graph* model = request.network.model();
  require(model != nullptr, "--vectors needs a model, but {} is a program", arguments.operand());
  std::optional<std::size_t> layer;
  if (const auto name = arguments.text("layer")) layer = find_layer(*model, *name);
  return announce(folder, request.setup,
                  save_vectors(*model, request.inputs(0), layer, layout, request.setup, folder));
}

ExitStatus export_files(const Arguments& arguments) {
  const fs::path folder = arguments.required_text("out");
  return arguments.has("vectors") ? export_vectors(arguments, folder)
                                  : export_program(arguments, folder);
}

}  // namespace

std::vector<Command> export_commands() {
  const std::vector<Option> own{
      {"out,o", "DIR", "the folder to write (required)"},
      {"word-bytes", "N",
       "bytes in a line of hex (default 16 for DRAM, or an element of a vector)"},
      {"trace-reads", "", "also put what is read from DRAM in the expected trace"},
      {"vectors", "", "write layers' tensors and parameters instead of a program"},
      {"layer", "NAME|NUMBER", "with --vectors: only this layer"},
      {"layout", "FILE", "with --vectors: a TOML file of axis orders, strides and addresses"},
      {"attr", "NAME=VALUE...", "an OPERATOR's attribute, as in stride=[2,2]"},
      {"type", "NAME=TYPE...", "of its operand or its output, as in input=int8:0.5:-3"}};
  return {{.name = "export",
           .operand = "MODEL|PROGRAM|OPERATOR",
           .summary = "Writes stimulus and expected results for an RTL testbench.",
           .options = joined({own, run_options()}),
           .run = export_files}};
}

}  // namespace mlasim::cli
