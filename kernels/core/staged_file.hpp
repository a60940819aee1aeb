#pragma once

// Results appear whole or not at all: each is written under a hidden name, and then renamed.

#include <filesystem>
#include <functional>
#include <vector>

namespace mlasim {

class StagedFile {
 public:
  struct Draft {
    std::filesystem::path path;
    std::filesystem::path target;                    ///< Empty if there is nothing to rename.
    std::vector<std::filesystem::path> new_folders;  ///< Made for it, innermost first.
  };

  /// Makes the folder of `path`. A link is followed, and stays a link.
  explicit StagedFile(std::filesystem::path path);
  /// Removes the draft and its new folders, unless it was committed.
  ~StagedFile();
  StagedFile(const StagedFile&) = delete;
  StagedFile& operator=(const StagedFile&) = delete;

  /// Where to write. A pipe or a device cannot be replaced, so it is its own draft.
  const std::filesystem::path& draft() const { return draft_.path; }
  /// Gives the draft its name, at once or else at the end of write_together().
  void commit();
  /// Names the file, and what errno says.
  [[noreturn]] void refuse_write() const;

 private:
  std::filesystem::path path_;
  Draft draft_;
};

/// The files that this thread commits within `write` all appear when that returns, in the order of
/// their commits. If it throws none does, and those that they would replace stay as they were.
void write_together(const std::function<void()>& write);

/// For a program's main(). A signal that ends the process first removes its drafts, and a write
/// past the limit on file size fails as on a full disk.
void remove_drafts_on_signals();

}  // namespace mlasim
