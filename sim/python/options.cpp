#include "sim/python/options.hpp"

#include <algorithm>

#include "kernels/core/error.hpp"
#include "sim/cli/commands.hpp"
#include "sim/cli/quantize_commands.hpp"

namespace mlasim::python {
namespace {

/// True is spelled as a switch, and an option with a value would take the next word for that.
void refuse_true_for_values(const cli::Command& command, const std::vector<std::string>& words) {
  const auto end = std::ranges::find(words, "--");
  for (const cli::Option& option : command.options) {
    if (option.value.empty() || !option.implied.empty()) continue;
    require(std::find(words.begin(), end, "--" + option.name) == end,
            "--{} takes a value, not True", option.name);
  }
}

}  // namespace

cli::Arguments parse_options(std::string_view command, const nb::list& words) {
  static const std::vector<cli::Command> commands = [] {
    std::vector all{cli::run_command()};
    for (const auto group : {cli::quantize_commands, cli::trace_commands, cli::explore_commands}) {
      std::ranges::move(group(), std::back_inserter(all));
    }
    return all;
  }();
  std::vector<std::string> texts;
  for (const nb::handle word : words) {
    const auto bytes = nb::cast<nb::bytes>(word);
    texts.emplace_back(bytes.c_str(), bytes.size());
  }
  const cli::Command& named = *std::ranges::find(commands, command, &cli::Command::name);
  refuse_true_for_values(named, texts);
  return {named, texts};
}

}  // namespace mlasim::python
