#pragma once

// Options that several commands take, each beside the function that reads it.

#include <fmt/format.h>

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "isa/machine/machine.hpp"
#include "sim/cli/command.hpp"
#include "sim/import/model.hpp"
#include "sim/import/shape_hints.hpp"

namespace mlasim {
class ArithmeticProfile;
class EnergyTable;
}  // namespace mlasim

namespace mlasim::cli {

/// For an option's help, as in "a, b, c (default b)".
template <NamedEnum E>
std::string choices_help(E fallback) {
  return fmt::format("{} (default {})", fmt::join(names(fallback), ", "), name_of(fallback));
}

Option machine_option();
Option set_option();
/// The machine of --machine or else `fallback`, or else the default preset; changed by each --set.
Machine chosen_machine(const Arguments& arguments, const Machine* fallback = nullptr);

Option arithmetic_option();
/// Without --arithmetic, the usual one for a model of this name.
ArithmeticProfile chosen_arithmetic(const Arguments& arguments, std::string_view model = {});
/// For a report.
std::string arithmetic_name(const Arguments& arguments);

Option seed_option();
std::uint64_t chosen_seed(const Arguments& arguments);

Option energy_option();
/// The default table, changed by the file of --energy.
EnergyTable chosen_energy(const Arguments& arguments);

Option batch_option();
std::optional<std::int64_t> chosen_batch(const Arguments& arguments);

Option dim_option();
/// Each value of --dim by its name, as it was typed.
std::map<std::string, std::string> typed_dimensions(const Arguments& arguments);
/// The same as numbers. The size of `yolo` is a letter, which becomes its index.
std::map<std::string, std::int64_t> chosen_dimensions(const Arguments& arguments,
                                                      bool of_yolo = false);
/// Whether --dim can apply to a workload's name or a model's path.
bool has_dimensions(std::string_view model);

Option candidates_option();

using GivenArrays = decltype(ShapeHints::given);
/// A model file or built-in workload, with the arithmetic and batch that the options ask for.
/// Its open shapes are those of `given`, or else of the files of --input.
Graph chosen_model(const Arguments& arguments, const std::string& name_or_path,
                   EmptyOutputs* empty_outputs = nullptr, const GivenArrays& given = {});
/// For a command that has no report to hold them.
void print_notes(std::span<const std::string> notes);

}  // namespace mlasim::cli
