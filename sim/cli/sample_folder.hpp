#pragma once

// Folders of samples, for calibration and evaluation.

#include <filesystem>
#include <optional>
#include <vector>

#include "sim/cli/command.hpp"
#include "sim/quantize/calibration.hpp"
#include "sim/run/image.hpp"

namespace mlasim::cli {

/// --mean, --std and --bgr.
std::vector<Option> picture_options();

struct PictureFormat {
  std::optional<Normalization> normalization;
  bool bgr = false;
};
PictureFormat chosen_picture_format(const Arguments& arguments);

/// In the order of their names, without the hidden ones.
std::vector<std::filesystem::path> subfolders_of(const std::filesystem::path& folder);

/// The files that samples_in() reads, in groups of which it can read any without the others.
std::vector<std::vector<std::string>> sample_groups(const std::filesystem::path& folder,
                                                    const std::vector<TensorInfo>& inputs);

/// Finds the samples of a folder, or of one file, and reads each only when it is asked for. An
/// array holds one sample or a stack of them. A refusal names the file.
quantize::Samples samples_in(const std::filesystem::path& folder,
                             const std::vector<TensorInfo>& inputs, const PictureFormat& format);

/// The same from memory. Each of `stacks` has an array for each input, as an .npz file does.
quantize::Samples samples_of(std::span<const std::vector<Tensor>> stacks,
                             const std::vector<TensorInfo>& inputs);

}  // namespace mlasim::cli
