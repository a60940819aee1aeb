#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sim/run/image.hpp"
#include "sim/run/inputs.hpp"

namespace mlasim {

/// A file for each of `inputs`, from arguments of the form FILE or NAME=FILE. Those without a name
/// go, in order, to the inputs that no name claims.
std::vector<std::filesystem::path> assign_files(std::span<const std::string> given,
                                                std::span<const TensorInfo> inputs);

struct LoadedInputs {
  InputSource source;
  std::vector<std::string> notes;  ///< What was done to each image or rounded array, in words.
};

/// Reads an .npy file, an image or raw bytes for each of `inputs`. A file holds one frame, which is
/// repeated, or `frames` of them, stacked on a new leading axis or along the batch axis.
LoadedInputs load_inputs(std::span<const std::filesystem::path> files,
                         std::span<const TensorInfo> inputs, int frames,
                         const std::optional<Normalization>& normalization = {});

/// The same from memory, with an array for each of `inputs`.
InputSource array_inputs(std::span<const Tensor> arrays, std::span<const TensorInfo> inputs,
                         int frames);

}  // namespace mlasim
