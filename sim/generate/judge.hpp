#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "isa/program/program.hpp"
#include "kernels/core/temporary_folder.hpp"
#include "sim/explore/processes.hpp"

namespace mlasim {

struct JudgeOptions {
  /// Each `{}` becomes the program's path, which goes at the end if there is none.
  std::vector<std::string> command;
  /// What the command calls the program. Its extension picks the format.
  std::filesystem::path file_name;
  Seconds timeout{60};
  /// Text that the failure must print. Without it, the words of its first error line must stay.
  std::optional<std::string> match;
};

/// Says whether a user's command fails on a program in the way that it did on the first.
class Judge {
 public:
  /// Refuses a command that does not fail on `program`.
  Judge(JudgeOptions options, const Program& program);

  /// Runs the command on all of them at once.
  std::optional<std::size_t> first_failing(std::span<const Program> programs) const;
  /// As in "exited with status 1".
  std::string failure() const { return first_.describe(); }

 private:
  ProcessRequest prepare(const Program& program, std::size_t slot) const;
  bool fails_alike(const ProcessResult& result) const;

  JudgeOptions options_;
  TemporaryFolder folder_;
  ProcessResult first_;
};

}  // namespace mlasim
