#include "kernels/core/launcher.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

namespace mlasim {

Launcher::Launcher() {
  ::posix_spawn_file_actions_init(&actions_);
  ::posix_spawnattr_init(&attributes_);
}

Launcher::~Launcher() {
  ::posix_spawnattr_destroy(&attributes_);
  ::posix_spawn_file_actions_destroy(&actions_);
}

Launcher& Launcher::connect(int stream, int descriptor) {
  ::posix_spawn_file_actions_adddup2(&actions_, descriptor, stream);
  return *this;
}

Launcher& Launcher::open(int stream, const std::filesystem::path& file, int flags) {
  ::posix_spawn_file_actions_addopen(&actions_, stream, file.c_str(), flags, S_IRUSR | S_IWUSR);
  return *this;
}

Launcher& Launcher::enter(const std::filesystem::path& folder) {
  ::posix_spawn_file_actions_addchdir_np(&actions_, folder.c_str());
  return *this;
}

Launcher& Launcher::join(pid_t group) {
  ::posix_spawnattr_setflags(&attributes_, POSIX_SPAWN_SETPGROUP);
  ::posix_spawnattr_setpgroup(&attributes_, group);
  return *this;
}

int Launcher::start(pid_t& child, std::vector<std::string> words) const {
  if (words.empty()) return EINVAL;
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  return ::posix_spawnp(&child, pointers[0], &actions_, &attributes_, pointers.data(), environ);
}

}  // namespace mlasim
