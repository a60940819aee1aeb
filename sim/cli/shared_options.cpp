#include "sim/cli/shared_options.hpp"

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <functional>
#include <iostream>
#include <limits>

#include "isa/machine/description.hpp"
#include "kernels/core/error.hpp"
#include "kernels/core/file.hpp"
#include "kernels/core/text.hpp"
#include "sim/cli/language_options.hpp"
#include "sim/import/arithmetic.hpp"
#include "sim/import/arithmetic_file.hpp"
#include "sim/import/npy.hpp"
#include "sim/import/workloads/yolo.hpp"
#include "sim/report/text.hpp"
#include "sim/run/energy.hpp"
#include "sim/run/run.hpp"

namespace mlasim::cli {
namespace {

constexpr Arithmetic kDefaultArithmetic = Arithmetic::kTfliteMicro;

[[noreturn]] void refuse_dimension(std::string_view text) {
  refuse("--dim {}: it takes NAME=N, with N from 0 to {}", text, kMaxElements);
}

std::optional<GivenArray> array_in(const std::string& path, const TensorInfo& input) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return std::nullopt;
  const SharedBytes file = map_file(path);
  if (!is_npy(file)) return std::nullopt;
  return within(path, [&] {
    if (const std::optional<Shape> shape = empty_npy_shape(file)) return GivenArray{*shape};
    std::string note;
    const Tensor values = parse_npy(file, input, &note);
    return GivenArray{values.shape(), values};
  });
}

/// The .npy files among the arguments of --input. What is wrong with those is said later, when the
/// inputs have their shapes.
std::vector<std::optional<GivenArray>> given_arrays(std::span<const std::string> arguments,
                                                    std::span<const TensorInfo> inputs) {
  std::vector<std::string> paths(inputs.size());
  std::vector<std::string> unnamed;
  for (const std::string& argument : arguments) {
    const auto named = std::ranges::find_if(
        inputs, [&](const TensorInfo& input) { return argument.starts_with(input.name + '='); });
    if (named == inputs.end()) {
      unnamed.push_back(argument);
    } else {
      paths[named - inputs.begin()] = argument.substr(named->name.size() + 1);
    }
  }
  std::vector<std::optional<GivenArray>> arrays;
  auto next = unnamed.begin();
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (paths[i].empty() && next != unnamed.end()) paths[i] = *next++;
    arrays.push_back(array_in(paths[i], inputs[i]));
  }
  return arrays;
}

}  // namespace

Option machine_option() {
  return {"machine", "NAME|FILE",
          fmt::format("{}, or a TOML file (default {})", fmt::join(preset_names(), ", "),
                      kDefaultMachine)};
}

Option set_option() {
  return {"set", "KEY=VALUE...", "change a parameter; 'mlasim machines NAME' lists them"};
}

Machine chosen_machine(const Arguments& arguments, const Machine* fallback) {
  const auto base = [&] {
    if (const auto name = arguments.text("machine")) return load_machine(*name);
    return fallback != nullptr ? *fallback : load_preset(kDefaultMachine);
  };
  return with_settings(base(), arguments.texts("set"));
}

Option arithmetic_option() {
  return {"arithmetic", "NAME|FILE",
          fmt::format(
              "whose rounding to follow: {}, or a TOML file (default {}; onert-micro for .circle)",
              fmt::join(names(kDefaultArithmetic), ", "), name_of(kDefaultArithmetic))};
}

ArithmeticProfile chosen_arithmetic(const Arguments& arguments, std::string_view model) {
  return ArithmeticProfile(
      arguments.text("arithmetic").value_or(std::string(name_of(default_arithmetic(model)))));
}

std::string arithmetic_name(const Arguments& arguments) {
  return chosen_arithmetic(arguments, arguments.text("against").value_or(arguments.operand()))
      .name();
}

Option seed_option() {
  return {"seed", "N", "of the random data used without --input (default 0)"};
}

std::uint64_t chosen_seed(const Arguments& arguments) {
  return arguments.integer("seed", 0, std::numeric_limits<std::int64_t>::max()).value_or(0);
}

Option energy_option() { return {"energy", "FILE", "a TOML table of picojoules for each action"}; }

EnergyTable chosen_energy(const Arguments& arguments) {
  EnergyTable table;
  if (const auto path = arguments.text("energy")) table.read(read_text(*path), *path);
  return table;
}

Option batch_option() { return {"batch", "N", "compile for N samples at once"}; }

std::optional<std::int64_t> chosen_batch(const Arguments& arguments) {
  constexpr std::int64_t kMaxBatch = 65'535;
  return arguments.integer("batch", 1, kMaxBatch);
}

Option dim_option() {
  return {"dim", "NAME=N...", "set a symbolic dimension, or a workload's parameter"};
}

std::map<std::string, std::string> typed_dimensions(const Arguments& arguments) {
  std::map<std::string, std::string> dimensions;
  for (const std::string& text : arguments.texts("dim")) {
    const std::size_t equals = text.rfind('=');
    if (equals == std::string::npos) refuse_dimension(text);
    const std::string name = text.substr(0, equals);
    require(dimensions.emplace(name, text.substr(equals + 1)).second, "--dim {} is given twice",
            name);
  }
  return dimensions;
}

std::map<std::string, std::int64_t> chosen_dimensions(const Arguments& arguments, bool of_yolo) {
  std::map<std::string, std::int64_t> dimensions;
  for (const auto& [name, value] : typed_dimensions(arguments)) {
    std::int64_t extent = to_number<std::int64_t>(value).value_or(-1);
    if (of_yolo && name == "size" && extent < 0) {
      extent = static_cast<std::int64_t>(from_name<workloads::YoloSize>("--dim size", value));
    }
    if (extent < 0 || extent > kMaxElements) refuse_dimension(fmt::format("{}={}", name, value));
    dimensions[name] = extent;
  }
  return dimensions;
}

bool has_dimensions(std::string_view model) {
  const auto is = [&](const char* extension) { return boost::iends_with(model, extension); };
  return model == workloads::kYolo || is(".onnx") || is(".tosa") || is(".mlir");
}

Option candidates_option() {
  return {
      "candidates", "N",
      fmt::format("the boxes that timing mode takes to pass a suppression's threshold (default {})",
                  RunOptions{}.candidates)};
}

Graph chosen_model(const Arguments& arguments, const std::string& name_or_path,
                   EmptyOutputs* empty_outputs, const GivenArrays& given) {
  if (std::optional<Graph> phase = chosen_phase(arguments, name_or_path)) return std::move(*phase);
  const std::optional<std::int64_t> batch = chosen_batch(arguments);
  const ShapeHints hints{
      .dimensions = chosen_dimensions(arguments, name_or_path == workloads::kYolo),
      .batch = batch.value_or(1),
      .frames = arguments.integer("frames", 1, kMaxElements).value_or(1),
      .given = given ? given : std::bind_front(given_arrays, arguments.texts("input")),
      .empty_outputs = empty_outputs};
  require(hints.dimensions.empty() || has_dimensions(name_or_path),
          "--dim is for an ONNX or TOSA model or yolo, which {} is not", name_or_path);
  Graph graph = load_model(name_or_path, chosen_arithmetic(arguments, name_or_path), hints);
  if (!batch) return graph;
  return within(name_or_path, [&] { return with_batch(graph, *batch); });
}

void print_notes(std::span<const std::string> notes) {
  for (const std::string& note : notes) std::cout << "note: " << printable(note) << '\n';
}

}  // namespace mlasim::cli
