#pragma once

#include <optional>

#include "kernels/graph/graph.hpp"
#include "sim/cli/command.hpp"
#include "sim/run/image.hpp"

namespace mlasim::cli {

/// --camera, and the options that need it.
std::vector<Option> camera_options();
Option no_overlap_option();
/// --mean and --std, which go with that or with a picture.
std::vector<Option> normalization_options();
/// Nothing if neither is given.
std::optional<Normalization> chosen_normalization(const Arguments& arguments);

/// Refuses the options that need --camera, if it is not given.
void require_camera(const Arguments& arguments);

/// Of the detections that are listed and drawn.
double chosen_least_score(const Arguments& arguments);

/// As chosen_model(), behind the pipeline of --camera if that is given.
Graph chosen_pipeline(const Arguments& arguments, const std::string& name_or_path);

}  // namespace mlasim::cli
