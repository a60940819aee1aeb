#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "sim/cli/run_request.hpp"

namespace mlasim::cli {

/// The options that say what an operator is applied to. They include --input.
std::vector<Option> operator_options();

/// One operator as the command line asks for it.
struct OperatorRequest {
  explicit OperatorRequest(const Arguments& arguments);

  /// Its inputs are empty unless each of the graph's has a file.
  ReadyModel model;
  /// For each of the graph's inputs; empty for one that takes seeded data.
  std::vector<std::filesystem::path> files;
  bool has_seeded_constant = false;
  std::vector<std::string> notes;
};

}  // namespace mlasim::cli
