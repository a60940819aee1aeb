#include "kernels/core/named_file.hpp"

#include <algorithm>
#include <vector>

#include "kernels/core/error.hpp"

namespace mlasim {
namespace {

namespace fs = std::filesystem;

/// Empty for a path that cannot be followed, as through a loop of links.
fs::path followed(const fs::path& path) {
  std::error_code ignored;
  return fs::weakly_canonical(path, ignored);
}

bool lies_in(const fs::path& file, const fs::path& folder) {
  const fs::path way = file.lexically_relative(folder);
  return !folder.empty() && !way.empty() && *way.begin() != "..";
}

/// A snapshot is CACHE/REPOSITORY/snapshots/REVISION. Its files are links into REPOSITORY/blobs,
/// and those may be links into CACHE/blobs.
std::vector<fs::path> blob_folders(const fs::path& folder) {
  for (fs::path above = folder; above.has_relative_path(); above = above.parent_path()) {
    const fs::path repository = above.parent_path();
    if (above.filename() == "snapshots" && repository.filename().string().starts_with("models--")) {
      return {repository / "blobs", repository.parent_path() / "blobs"};
    }
  }
  return {};
}

}  // namespace

std::optional<fs::path> find_named_file(const fs::path& model, std::string_view name) {
  const fs::path folder = followed(model.parent_path() / ".");
  const fs::path file = folder / name;
  std::vector<fs::path> allowed = blob_folders(folder);
  allowed.insert(allowed.end(), {folder, followed(model).parent_path()});
  const bool inside =
      name.find('\0') == std::string_view::npos && lies_in(file.lexically_normal(), folder) &&
      std::ranges::any_of(allowed, [target = followed(file)](const fs::path& candidate) {
        return lies_in(target, candidate);
      });
  return inside ? std::optional(model.parent_path() / name) : std::nullopt;
}

fs::path named_file(const fs::path& model, std::string_view name) {
  const std::optional<fs::path> file = find_named_file(model, name);
  if (!file) refuse("'{}' lies outside the model's folder", name);
  return *file;
}

}  // namespace mlasim
