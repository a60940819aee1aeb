#pragma once

#include <functional>
#include <iosfwd>
#include <map>
#include <string>
#include <string_view>

#include "sim/cli/command.hpp"

namespace mlasim::cli {

/// The file name that stands for standard output.
constexpr std::string_view kStandardOutput = "-";
/// Writes a file whole or not at all, or else to standard output.
void write_to(const std::string& path, const std::function<void(std::ostream&)>& write);

/// Refuses the operand's own file, which the output would replace.
void require_not_operand(const Arguments& arguments, const std::string& path);
/// That of --output, which must be a .graph file.
std::string chosen_graph_path(const Arguments& arguments);

/// The files that a command's options ask it to write.
class Destinations {
 public:
  /// Refuses two options that name one file, and one that names a file that the command reads.
  Destinations(const Arguments& arguments, std::initializer_list<const char*> options,
               std::map<std::string, std::string> defaults = {});

  /// Whether one of them is "-", so that nothing else may be printed there.
  bool take_standard_output() const;
  const std::string& path(const std::string& option) const { return paths_.at(option); }

  /// Does nothing if the option names no file.
  void write(const std::string& option, const std::function<void(std::ostream&)>& content) const;

 private:
  std::map<std::string, std::string> paths_;
};

}  // namespace mlasim::cli
