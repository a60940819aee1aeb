#pragma once

#include <spawn.h>

#include <filesystem>
#include <string>
#include <vector>

namespace mlasim {

/// Starts a program, with no shell. The child takes the steps in the order in which they were
/// given, and inherits whatever they leave alone.
class Launcher {
 public:
  Launcher();
  ~Launcher();
  Launcher(const Launcher&) = delete;
  Launcher& operator=(const Launcher&) = delete;

  /// The child's `stream` is our `descriptor`.
  Launcher& connect(int stream, int descriptor);
  /// The child's `stream` is `file`, opened with `flags`. A new file is its owner's alone.
  Launcher& open(int stream, const std::filesystem::path& file, int flags);
  Launcher& enter(const std::filesystem::path& folder);
  /// A process group; 0 is a new one.
  Launcher& join(pid_t group);

  /// Looks for the first word on the PATH. Returns 0, or the errno of what went wrong.
  int start(pid_t& child, std::vector<std::string> words) const;

 private:
  posix_spawn_file_actions_t actions_{};
  posix_spawnattr_t attributes_{};
};

}  // namespace mlasim
