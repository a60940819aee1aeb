#pragma once

// Hugging Face's files of weights: the length of a header, the header as JSON, then the elements.

#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "kernels/core/tensor.hpp"

namespace mlasim::language {

using NamedTensors = std::map<std::string, Tensor, std::less<>>;

/// The tensors share the bytes of `file`. Refuses any type but BF16, F16 and F32, and a file whose
/// tensors do not cover its data exactly once.
NamedTensors parse_safetensors(const SharedBytes& file);

/// The model.safetensors in `folder`, or else the index of its shards, if either is there.
std::optional<std::filesystem::path> find_safetensors(const std::filesystem::path& folder);

/// What find_safetensors() found. Refuses an index that names a file outside its folder.
NamedTensors load_safetensors(const std::filesystem::path& path);

}  // namespace mlasim::language
