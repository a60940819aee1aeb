#pragma once

// What a subcommand declares, and what it is given.

#include <cstdint>
#include <initializer_list>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/core/names.hpp"

namespace mlasim::cli {

enum class ExitStatus : std::uint8_t {
  kSuccess = 0,
  kMismatch = 1,
  kBadInput = 2,
  kFault = 3,
  kInternalError = 70,  ///< EX_SOFTWARE: a bug of ours, which must pass for none of the above.
};

struct Option {
  std::string name;  ///< Long, then perhaps a comma and a letter: "output,o".
  /// What help calls its value. Empty for a switch; ends in "..." if the option may be repeated.
  std::string value;
  std::string help;
  /// If not empty, the value may be left out, and is then this.
  std::string implied;
};

std::vector<Option> joined(std::initializer_list<std::vector<Option>> groups);

class Arguments;

struct Command {
  std::string_view name;
  /// A word for each operand, as in "EXPECTED ACTUAL". The last is in brackets if it is optional,
  /// and ends in "..." if it may be repeated.
  std::string_view operand;
  std::string_view summary;
  std::vector<Option> options;
  ExitStatus (*run)(const Arguments& arguments);
};

std::string help_text(const Command& command);

/// The words after a command's name. A value that will not do is refused by its option's name.
class Arguments {
 public:
  /// Refuses unknown options, and a missing or surplus operand unless help is asked for.
  Arguments(const Command& command, const std::vector<std::string>& words);

  /// The first; empty if none was given.
  std::string operand() const { return operands_.empty() ? "" : operands_.front(); }
  std::span<const std::string> operands() const { return operands_; }
  bool has(std::string_view option) const { return values_.contains(option); }

  std::span<const std::string> texts(std::string_view option) const;
  std::optional<std::string> text(std::string_view option) const;
  std::string required_text(std::string_view option) const;
  std::optional<std::int64_t> integer(std::string_view option, std::int64_t min,
                                      std::int64_t max) const;
  /// Numbers between commas.
  std::optional<std::vector<double>> numbers(std::string_view option) const;

  /// Refuses the first of `options` that is given, as in "--pad needs --camera".
  void forbid(std::initializer_list<std::string_view> options, std::string_view why) const;
  void forbid(const std::vector<Option>& options, std::string_view why) const;

  template <NamedEnum E>
  E choice(std::string_view option, E fallback) const {
    const std::optional<std::string> name = text(option);
    return name ? from_name<E>("--" + std::string(option), *name) : fallback;
  }

 private:
  std::vector<std::string> operands_;
  std::map<std::string, std::vector<std::string>, std::less<>> values_;
};

}  // namespace mlasim::cli
