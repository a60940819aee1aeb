#pragma once

// From the options of `sweep` to what it must run, and to what it must find.

#include "sim/cli/command.hpp"
#include "sim/explore/sizing.hpp"

namespace mlasim::cli {

/// --vary, and the options of `run` that the points are given.
std::vector<Option> point_options();
/// Refuses a model that cannot be read, which is the user's mistake and no property of a point.
SweepRequest chosen_sweep(const Arguments& arguments);

/// --require, --minimize and --area.
std::vector<Option> goal_options();
AreaTable chosen_area(const Arguments& arguments);
/// Those that suit the models, with the area table of --area.
Figures chosen_figures(const Arguments& arguments);
/// Nothing without --require or --minimize. Gives `figures` a column for each figure of the goal.
std::optional<Goal> chosen_goal(const Arguments& arguments, Figures& figures);

}  // namespace mlasim::cli
