#include "sim/export/exported_folder.hpp"

#include <algorithm>

#include "kernels/core/error.hpp"
#include "kernels/core/file.hpp"
#include "kernels/core/named_file.hpp"
#include "sim/import/npy.hpp"
#include "sim/run/frame_stack.hpp"

namespace mlasim::stimulus {

ExportedFolder::ExportedFolder(const std::filesystem::path& path) {
  std::error_code ignored;
  const auto file = std::filesystem::is_directory(path, ignored) ? path / kManifestFile : path;
  folder_ = file.parent_path();
  manifest_ = load_manifest(file);
}

const PlacedTensor* ExportedFolder::find(std::string_view role) const {
  const auto found = std::ranges::find(manifest_.tensors, role, &PlacedTensor::role);
  return found == manifest_.tensors.end() ? nullptr : &*found;
}

Tensor ExportedFolder::value_of(const PlacedTensor& tensor) const {
  const std::filesystem::path path = named_file(folder_ / kManifestFile, tensor.role + ".npy");
  const SharedBytes file = map_file(path);
  return within(path.string(), [&] {
    const Tensor all = parse_npy(file, {.type = tensor.type});
    const std::int64_t frames = parameter("frames").value_or(1);
    const Shape shape = frames == 1 ? tensor.shape : stacked_shape(tensor.shape, frames);
    require(all.type() == tensor.type && all.shape() == shape, "is not the manifest's {} {}",
            name_of(tensor.type), to_string(shape));
    const std::int64_t size = tensor.byte_size();
    return Tensor(tensor.type, tensor.shape, all.storage().slice((frames - 1) * size, size));
  });
}

std::optional<std::int64_t> ExportedFolder::parameter(std::string_view name) const {
  const auto found = std::ranges::find(manifest_.parameters, name, &Parameter::name);
  return found == manifest_.parameters.end() ? std::nullopt : std::optional(found->value);
}

}  // namespace mlasim::stimulus
