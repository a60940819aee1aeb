#pragma once

#include <filesystem>
#include <span>

#include "sim/import/shape_hints.hpp"
#include "sim/run/result.hpp"

namespace mlasim {

/// Writes output_0.npy, output_1.npy and so on. `outputs` take the positions that `empty` leaves.
void save_outputs(std::span<const Tensor> outputs, const std::filesystem::path& folder,
                  const EmptyOutputs& empty = {});

/// Writes each tensor to an .npy file named after it, and tensors.json, which lists them in order
/// with their exact names, files and quantization.
void dump_tensors(std::span<const CapturedTensor> tensors, const std::filesystem::path& folder);

}  // namespace mlasim
