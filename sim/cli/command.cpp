#include "sim/cli/command.hpp"

#include <algorithm>
#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>
#include <boost/program_options/value_semantic.hpp>
#include <ranges>
#include <sstream>

#include "kernels/core/error.hpp"
#include "kernels/core/text.hpp"

namespace mlasim::cli {
namespace {

namespace po = boost::program_options;

po::options_description describe(const Command& command) {
  constexpr unsigned kLineLength = 100;
  po::options_description options("options", kLineLength);
  for (const auto& [name, value, help, implied] : command.options) {
    if (value.empty()) {
      options.add_options()(name.c_str(), help.c_str());
      continue;
    }
    auto* const semantic = po::value<std::string>()->value_name(value);
    if (!implied.empty()) semantic->implicit_value(implied, "");
    options.add_options()(name.c_str(), semantic, help.c_str());
  }
  options.add_options()("help,h", "show this text");
  return options;
}

std::vector<po::option> parse(const Command& command, const std::vector<std::string>& words) {
  // An abbreviation that works today would break when an option is added.
  constexpr int kStyle =
      po::command_line_style::unix_style ^ po::command_line_style::allow_guessing;
  try {
    return po::command_line_parser(words).options(describe(command)).style(kStyle).run().options;
  } catch (const po::error& error) {
    refuse("{}; see 'mlasim {} --help'", error.what(), command.name);
  }
}

/// The declaration of an option that the parser accepted.
Option declaration(const Command& command, std::string_view long_name) {
  for (const Option& option : command.options) {
    if (option.name.substr(0, option.name.find(',')) == long_name) return option;
  }
  return {.name = "help"};
}

}  // namespace

std::vector<Option> joined(std::initializer_list<std::vector<Option>> groups) {
  std::vector<Option> all;
  for (const std::vector<Option>& group : groups) all.insert(all.end(), group.begin(), group.end());
  return all;
}

std::string help_text(const Command& command) {
  std::ostringstream text;
  text << "usage: mlasim " << command.name << ' ' << command.operand
       << (command.operand.empty() ? "" : " ") << "[options]\n\n"
       << command.summary << "\n\n"
       << describe(command);
  return text.str();
}

Arguments::Arguments(const Command& command, const std::vector<std::string>& words) {
  const std::string_view usage = command.operand;
  const std::ptrdiff_t declared = usage.empty() ? 0 : std::ranges::count(usage, ' ') + 1;
  for (const po::option& given : parse(command, words)) {
    if (given.position_key >= 0) {
      require(given.position_key < declared || usage.ends_with("..."),
              "unexpected argument '{}'; see 'mlasim {} --help'", given.value.front(),
              command.name);
      require(!given.value.front().empty(), "an argument of {} is empty", command.name);
      operands_.push_back(given.value.front());
      continue;
    }
    const Option option = declaration(command, given.string_key);
    std::vector<std::string>& values = values_[given.string_key];
    require(values.empty() || option.value.ends_with("..."), "--{} is given twice",
            given.string_key);
    values.push_back(given.value.empty() ? option.implied : given.value.front());
    require(option.value.empty() || !values.back().empty(), "--{} is given an empty value",
            given.string_key);
  }
  require(has("help") || std::ssize(operands_) >= declared - (usage.ends_with(']') ? 1 : 0),
          "{0} needs {1}{2}; see 'mlasim {0} --help'", command.name, declared == 1 ? "a " : "",
          usage);
}

std::span<const std::string> Arguments::texts(std::string_view option) const {
  const auto found = values_.find(option);
  if (found == values_.end()) return {};
  return found->second;
}

std::optional<std::string> Arguments::text(std::string_view option) const {
  if (!has(option)) return std::nullopt;
  return texts(option).front();
}

std::string Arguments::required_text(std::string_view option) const {
  require(has(option), "--{} is required", option);
  return texts(option).front();
}

std::optional<std::int64_t> Arguments::integer(std::string_view option, std::int64_t min,
                                               std::int64_t max) const {
  const std::optional<std::string> word = text(option);
  if (!word) return std::nullopt;
  const std::optional<std::int64_t> number = to_number<std::int64_t>(*word);
  require(number && *number >= min && *number <= max,
          "--{} takes a whole number from {} to {}, not '{}'", option, min, max, *word);
  return number;
}

std::optional<std::vector<double>> Arguments::numbers(std::string_view option) const {
  const std::optional<std::string> word = text(option);
  if (!word) return std::nullopt;
  std::vector<double> numbers;
  for (const auto part : std::views::split(*word, ',')) {
    const std::optional<double> number = to_number<double>({part.begin(), part.end()});
    if (!number) refuse("--{} takes numbers between commas, not '{}'", option, *word);
    numbers.push_back(*number);
  }
  return numbers;
}

void Arguments::forbid(std::initializer_list<std::string_view> options,
                       std::string_view why) const {
  for (const std::string_view option : options) require(!has(option), "--{} {}", option, why);
}

void Arguments::forbid(const std::vector<Option>& options, std::string_view why) const {
  for (const Option& option : options) require(!has(option.name), "--{} {}", option.name, why);
}

}  // namespace mlasim::cli
