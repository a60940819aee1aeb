#include "sim/cli/sweep_request.hpp"

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>

#include "kernels/core/error.hpp"
#include "kernels/core/file.hpp"
#include "sim/cli/commands.hpp"
#include "sim/cli/custom_options.hpp"
#include "sim/cli/generation_request.hpp"
#include "sim/cli/language_options.hpp"
#include "sim/cli/pipeline_options.hpp"
#include "sim/cli/shared_options.hpp"
#include "sim/import/language/model.hpp"
#include "sim/run/energy.hpp"
#include "sim/run/program_input.hpp"
#include "sim/run/result.hpp"

namespace mlasim::cli {
namespace {

constexpr std::int64_t kMaxCount = 1'000'000;

/// The options of `run` that only a language model takes, and those that only other models do.
std::vector<Option> of_language_models() {
  return joined({language_options(), generation_options()});
}
std::vector<Option> of_networks() {
  return joined({{batch_option(), arithmetic_option(), candidates_option(), custom_option(),
                  custom_cycles_option(), no_overlap_option()},
                 camera_options(),
                 normalization_options()});
}

std::vector<Option> passed_options() {
  return joined(
      {{machine_option(),
        {"frames", "N", "run N frames at each point (default 1)"},
        {"input", "[NAME=]FILE...", "an input's shape, and in a mode with values its data"},
        seed_option(),
        energy_option()},
       of_language_models(),
       of_networks()});
}

bool takes(const std::string& model, std::string_view key) {
  const bool is_language = language::names_model(model);
  if (key.starts_with(kDimensionPrefix)) {
    key.remove_prefix(kDimensionPrefix.size());
    const bool is_languages = std::ranges::count(language::kDimensions, key) > 0;
    return is_languages ? is_language : !is_language && has_dimensions(model);
  }
  static const std::vector<Option> languages = of_language_models();
  static const std::vector<Option> networks = of_networks();
  return std::ranges::count(is_language ? networks : languages, key, &Option::name) == 0;
}

void pass_on(const Arguments& arguments, SweepRequest& request) {
  for (const Option& option : passed_options()) {
    for (const std::string& value : arguments.texts(option.name)) {
      if (option.value.ends_with("...")) {
        request.repeated.emplace_back(option.name, value);
      } else {
        request.options[option.name] = value;
      }
    }
  }
  for (const auto& [name, value] : typed_dimensions(arguments)) {
    request.options[std::string(kDimensionPrefix) + name] = value;
  }
}

/// Why the point's model cannot be read with the point's options, if it cannot.
std::optional<std::string> load_failure(const Point& point) {
  try {
    const Arguments arguments(run_command(), {point.words.begin() + 1, point.words.end()});
    if (asks_for_generation(arguments)) {
      const GenerationRequest request(arguments);
    } else {
      chosen_pipeline(arguments, point.model);
    }
    return std::nullopt;
  } catch (const InputError& error) {
    return error.what();
  }
}

/// A key that is nothing else is taken for a dimension, so a misspelt parameter ends up here.
std::string spelling_hint(const Point& point, std::string_view failure) {
  for (const auto& [key, value] : point.choices) {
    const bool is_blamed = boost::contains(failure, "--dim") || boost::contains(failure, key);
    if (full_key(key) != key && is_blamed) {
      return fmt::format("\n--vary took {} for a dimension, as it is an {}", key,
                         why_no_parameter(key));
    }
  }
  return "";
}

/// Each must load with at least one combination of the values that make a network of it.
void check_models(SweepRequest request) {
  for (Axis& axis : request.axes) {
    std::erase_if(axis.keys, [](const std::string& key) {
      return is_of_machine(key) || kind_of(key) == KeyKind::kAmount;
    });
  }
  std::erase_if(request.axes, [](const Axis& axis) { return axis.keys.empty(); });
  request.options.erase("machine");
  request.settings.clear();
  const std::vector<Point> points = plan_points(request);
  for (const std::string& model : request.models) {
    require(!names_program(model),
            "{}: sweep compiles each point anew, so it needs the model and not a program", model);
    const auto loads = [&](const Point& each) {
      return each.model == model && !load_failure(each);
    };
    if (std::ranges::any_of(points, loads)) continue;
    const Point& first = *std::ranges::find(points, model, &Point::model);
    const std::string failure = load_failure(first).value_or("");
    refuse("{}{}", failure, spelling_hint(first, failure));
  }
}

Requirement chosen_requirement(const std::string& text, std::span<const std::string> models,
                               Figures& figures) {
  Requirement requirement = parse_requirement(text);
  require(requirement.model.empty() || std::ranges::count(models, requirement.model) > 0,
          "{} is not one of the models, which are {}", requirement.model, fmt::join(models, ", "));
  requirement.key = figures.add(requirement.key);
  return requirement;
}

}  // namespace

std::vector<Option> point_options() {
  return joined(
      {{{"vary", "KEY=A,B,C...",
         "try each value of a machine parameter, of a dimension, or of machine, batch, "
         "frames, weights, cache, phase, tokens, candidates or camera; KEY+KEY changes two "
         "together"},
        {"mode", "MODE", "timing, timed or check (default timing)"},
        set_option(),
        dim_option()},
       passed_options()});
}

SweepRequest chosen_sweep(const Arguments& arguments) {
  const Mode mode = arguments.choice("mode", Mode::kTiming);
  require(has_time(mode), "a sweep needs cycles, which {} mode does not give", name_of(mode));
  SweepRequest request{.models = {arguments.operands().begin(), arguments.operands().end()},
                       .options = {{"mode", std::string(name_of(mode))}},
                       .settings = {arguments.texts("set").begin(), arguments.texts("set").end()},
                       .takes = takes};
  pass_on(arguments, request);
  load_custom_operators(arguments);
  chosen_energy(arguments);  // Refused here, and not at each point.
  for (const char* option : {"batch", "frames"}) arguments.integer(option, 1, kMaxCount);
  for (const std::string& text : arguments.texts("vary")) {
    request.axes.push_back(within("--vary", [&] { return parse_axis(text); }));
  }
  check_models(request);
  return request;
}

std::vector<Option> goal_options() {
  return {{"require", "'KEY>=N'...",
           "what a machine must reach on each workload, as in 'fps>=30' or 'latency_us<=5000'"},
          {"minimize", "KEY",
           "name the passing machine with the least area (default), sram, bandwidth, energy, or "
           "other figure"},
          {"area", "FILE", "a TOML table of square millimetres for each part"}};
}

AreaTable chosen_area(const Arguments& arguments) {
  AreaTable area;
  if (const auto path = arguments.text("area")) area.read(read_text(*path), *path);
  return area;
}

Figures chosen_figures(const Arguments& arguments) {
  return Figures(chosen_area(arguments),
                 std::ranges::any_of(arguments.operands(), language::names_model));
}

std::optional<Goal> chosen_goal(const Arguments& arguments, Figures& figures) {
  if (!arguments.has("require") && !arguments.has("minimize")) return std::nullopt;
  Goal goal;
  for (const std::string& text : arguments.texts("require")) {
    goal.requirements.push_back(within(fmt::format("--require '{}'", text), [&] {
      return chosen_requirement(text, arguments.operands(), figures);
    }));
  }
  if (const auto key = arguments.text("minimize")) {
    goal.minimized = within("--minimize", [&] { return figures.add(*key); });
  }
  return goal;
}

}  // namespace mlasim::cli
