#include "kernels/core/staged_file.hpp"

#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <memory>
#include <optional>
#include <random>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <algorithm>
#include "kernels/core/error.hpp"

namespace mlasim {
namespace {

namespace fs = std::filesystem;
using Draft = StagedFile::Draft;

/// The process's drafts, to one thread or signal handler at a time. A handler cannot wait for a
/// mutex, so this spins; and signals are held meanwhile, so that no handler waits for its own
/// thread.
class Drafts {
 public:
  Drafts() {
    sigset_t all;
    ::sigfillset(&all);
    ::pthread_sigmask(SIG_BLOCK, &all, &usual_mask_);
    while (taken().test_and_set()) continue;
  }
  ~Drafts() {
    taken().clear();
    ::pthread_sigmask(SIG_SETMASK, &usual_mask_, nullptr);
  }
  Drafts(const Drafts&) = delete;
  Drafts& operator=(const Drafts&) = delete;

  std::set<std::string>* operator->() const { return &paths(); }

  void remove_all() const {
    for (const std::string& path : paths()) ::unlink(path.c_str());
  }

 private:
  static std::atomic_flag& taken() {
    static std::atomic_flag flag;
    return flag;
  }
  /// Never destroyed, as a signal may come while the process exits.
  static std::set<std::string>& paths() {
    static auto& all = *new std::set<std::string>;
    return all;
  }

  sigset_t usual_mask_{};
};

void discard(const Draft& draft) {
  ::unlink(draft.path.c_str());
  Drafts()->erase(draft.path);
  for (const fs::path& folder : draft.new_folders) ::rmdir(folder.c_str());
}

/// Finished drafts, which are removed unless they are published.
class Batch {
 public:
  Batch() = default;
  ~Batch() { std::for_each(files_.rbegin(), files_.rend(), discard); }
  Batch(const Batch&) = delete;
  Batch& operator=(const Batch&) = delete;

  void add(Draft draft) { files_.push_back(std::move(draft)); }

  void publish() {
    const Drafts drafts;  // A signal waits for the last of them.
    for (const Draft& draft : files_) {
      std::error_code error;
      fs::rename(draft.path, draft.target, error);
      require(!error, "{}: cannot write: {}", draft.target.string(), error.message());
      drafts->erase(draft.path);
    }
    files_.clear();
  }

 private:
  std::vector<Draft> files_;
};

thread_local Batch* open_batch = nullptr;

/// The file that a write to `path` reaches, if a rename can replace that. /dev/stdout is a link
/// through /proc to a file that the shell holds open, and would lose.
std::optional<fs::path> replaceable_file(fs::path path) {
  constexpr int kMostLinks = 40;
  for (int links = 0; links < kMostLinks; ++links) {
    std::error_code ignored;
    const fs::file_status status = fs::symlink_status(path, ignored);
    if (!fs::exists(status) || fs::is_regular_file(status)) return path;
    const fs::path folder = fs::canonical(path.parent_path() / ".", ignored);
    if (!fs::is_symlink(status) || folder.string().starts_with("/proc/")) break;
    path = folder / fs::read_symlink(path, ignored);
  }
  return std::nullopt;
}

std::vector<fs::path> missing_folders(fs::path folder) {
  std::vector<fs::path> missing;
  for (std::error_code ignored; folder.has_relative_path() && !fs::exists(folder, ignored);
       folder = folder.parent_path()) {
    missing.push_back(folder);
  }
  return missing;
}

/// Random, since several hosts may write to one folder.
std::string draft_name() {
  std::random_device device;
  return fmt::format(".mlasim-{:08x}{:08x}.tmp", device(), device());
}

void end_by_signal(int number) {
  const Drafts drafts;
  drafts.remove_all();
  sigset_t only;
  ::sigemptyset(&only);
  ::sigaddset(&only, number);
  std::signal(number, SIG_DFL);
  ::pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
  std::raise(number);
  ::_exit(128 + number);  // A container's first process is not ended by its own signal.
}

}  // namespace

StagedFile::StagedFile(fs::path path) : path_(std::move(path)), draft_{path_} {
  const std::optional<fs::path> target = replaceable_file(path_);
  if (!target) return;
  const fs::path folder = target->parent_path();
  draft_ = {folder / draft_name(), *target, missing_folders(folder)};
  if (!folder.empty()) {
    std::error_code error;
    fs::create_directories(folder, error);
    require(!error, "{}: cannot make its folder: {}", path_.string(), error.message());
  }
  Drafts()->insert(draft_.path);
}

StagedFile::~StagedFile() {
  if (!draft_.target.empty()) discard(draft_);
}

void StagedFile::commit() {
  if (draft_.target.empty()) return;
  std::error_code absent;
  const fs::perms permissions = fs::status(draft_.target, absent).permissions();
  if (!absent) fs::permissions(draft_.path, permissions, absent);
  write_together([&] { open_batch->add(std::exchange(draft_, {})); });
}

void StagedFile::refuse_write() const {
  const int cause = errno;
  refuse("{}: cannot write: {}", path_.string(), std::generic_category().message(cause));
}

void write_together(const std::function<void()>& write) {
  if (open_batch != nullptr) return write();
  Batch batch;
  {
    const auto close = [](Batch*) { open_batch = nullptr; };
    const std::unique_ptr<Batch, decltype(close)> opened(open_batch = &batch);
    write();
  }
  batch.publish();
}

void remove_drafts_on_signals() {
  Drafts().remove_all();  // There is none yet, but a handler could not allocate their set.
  for (const int number : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE, SIGXCPU}) {
    // One that is ignored, as under nohup, stays so.
    if (std::signal(number, end_by_signal) == SIG_IGN) std::signal(number, SIG_IGN);
  }
  // A handler, since the programs that we start would inherit SIG_IGN.
  std::signal(SIGXFSZ, [](int /*number*/) {});
}

}  // namespace mlasim
