#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

namespace mlasim {

/// The path of a file that the file `model` names, such as its weights. Nothing if that lies
/// outside the model's folder, by its name or through a link, so that a stranger's model cannot
/// read what else is on the host.
///
/// Caches are made of links, so one may also lead into the folder that `model` itself leads to, or
/// from a Hugging Face snapshot to that cache's blobs.
std::optional<std::filesystem::path> find_named_file(const std::filesystem::path& model,
                                                     std::string_view name);

/// The same, but refuses a file that lies outside.
std::filesystem::path named_file(const std::filesystem::path& model, std::string_view name);

}  // namespace mlasim
