#pragma once

#include <filesystem>
#include <string_view>

namespace mlasim {

/// A new folder that is removed, with all that is in it, when this ends.
class TemporaryFolder {
 public:
  /// Its name starts with `stem`. Refuses a `parent` in which it cannot be made.
  TemporaryFolder(const std::filesystem::path& parent, std::string_view stem);
  ~TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace mlasim
