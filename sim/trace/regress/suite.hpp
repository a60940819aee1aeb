#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace mlasim::trace {

/// What `version` says in a suite. Earlier ones are still read.
constexpr int kSuiteVersion = 1;
constexpr double kLongestTimeout = 1e7;  ///< In seconds.

/// One test, with its placeholders filled in. Relative paths start from the suite's folder.
struct Test {
  std::string name;
  std::filesystem::path work;  ///< A folder of its own.
  std::string program;         ///< Or a model. Empty if the model is not run.
  /// The options of `mlasim generate`, if that makes the program.
  std::vector<std::string> generation;
  std::vector<std::string> run_options;
  std::vector<std::string> compare_options;

  std::vector<std::string> command;
  std::filesystem::path command_folder;
  std::vector<std::string> files;  ///< What else the command reads, for a cluster to be sent.
  bool needs_stimulus = false;
  bool is_self_checking = false;  ///< The command's exit status is all the verdict.

  std::optional<std::string> expected;  ///< A stored trace; otherwise the model's.
  std::optional<std::string> actual;    ///< Stored, or the command's; otherwise the model's.
  double timeout_seconds = 0;

  std::filesystem::path stimulus() const { return work / "stimulus"; }
  std::filesystem::path log() const { return work / "command.log"; }
};

struct Suite {
  Suite() = default;
  /// Refuses, naming the file and line, a test that could not run or could not fail.
  Suite(const std::filesystem::path& file, const std::filesystem::path& out);

  std::string name;
  std::filesystem::path folder;
  std::vector<Test> tests;
};

}  // namespace mlasim::trace
