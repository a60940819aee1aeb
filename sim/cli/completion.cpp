#include "sim/cli/completion.hpp"

#include <algorithm>
#include <iostream>

#include "isa/machine/description.hpp"
#include "isa/machine/parameters.hpp"
#include "kernels/core/error.hpp"
#include "kernels/graph/operator_table.hpp"
#include "sim/import/model.hpp"

namespace mlasim::cli {
namespace {

struct Script {
  std::string_view shell;
  std::string_view text;
};
constexpr std::array kScripts{
#include "completion_scripts.inc"
};

ExitStatus print_script(const Arguments& arguments) {
  const std::string shell = arguments.operand();
  const auto* script = std::ranges::find(kScripts, shell, &Script::shell);
  require(script != kScripts.end(), "there is no completion for '{}'; see 'mlasim completion -h'",
          shell);
  std::cout << script->text;
  return ExitStatus::kSuccess;
}

/// Gathers the candidates that start with what was typed.
class Offer {
 public:
  explicit Offer(std::string_view word) : typed_(word.substr(word.rfind('=') + 1)) {}

  void add(std::string_view candidate, std::string_view help = {}) {
    if (candidate.starts_with(typed_)) lines_ += fmt::format("{}\t{}\n", candidate, help);
  }
  void add_each(std::span<const std::string_view> candidates) {
    for (const std::string_view candidate : candidates) add(candidate);
  }
  void add_files() { paths_ = "file"; }
  void add_directories() { paths_ = "directory"; }

  std::string text() const { return fmt::format("{}\n{}", paths_, lines_); }

 private:
  std::string_view typed_;
  std::string_view paths_ = "none";
  std::string lines_;
};

bool mentions(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

/// The pieces of `text` between any of the `separators`, but for empty ones.
std::vector<std::string_view> pieces(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> found;
  while (!text.empty()) {
    const std::string_view piece = text.substr(0, text.find_first_of(separators));
    if (!piece.empty()) found.push_back(piece);
    text.remove_prefix(std::min(piece.size() + 1, text.size()));
  }
  return found;
}

/// The first list of single words in an option's help, such as "int8, 16x8 or bf16".
std::vector<std::string_view> listed_choices(std::string_view help) {
  for (const std::string_view clause : pieces(help.substr(0, help.find('(')), ":;")) {
    const std::vector<std::string_view> words = pieces(clause, " ");
    std::vector<std::string_view> list;
    for (std::size_t i = 0; i < words.size(); ++i) {
      const std::string_view next = i + 1 < words.size() ? words[i + 1] : "";
      if (words[i] == "or") continue;
      if (words[i].ends_with(',') || next == "or" || next.empty()) {
        list.push_back(words[i].substr(0, words[i].find(',')));
      } else if (list.size() > 1) {
        break;
      } else {
        list.clear();
      }
    }
    if (list.size() > 1) return list;
  }
  return {};
}

void offer_operators(Offer& offer) {
  for (const Operator& op : operator_table()) offer.add(op.name, op.summary);
}

/// For a word of a usage line, such as "MODEL|PROGRAM", "DIR|random" or "[NAME=]FILE...".
void offer_placeholder(std::string_view placeholder, Offer& offer) {
  for (const std::string_view word : pieces(placeholder, "|[]=")) {
    const std::string_view kind = word.substr(0, word.find("..."));
    if (kind == "MODEL") offer.add_each(builtin_workloads());
    if (kind == "OPERATOR") offer_operators(offer);
    if (kind == "DIR") offer.add_directories();
    if (kind == "FILE" || kind == "MODEL" || mentions(kind, ".")) offer.add_files();
    if (!kind.empty() && kind.front() >= 'a' && kind.front() <= 'z') offer.add(kind);
  }
}

void offer_value(const Option& option, std::string_view typed, Offer& offer) {
  offer_placeholder(option.value, offer);
  if (option.value.starts_with("KEY=")) {
    if (mentions(typed, "=")) return;
    for (const MachineParameter& parameter : list_parameters(load_preset(kDefaultMachine))) {
      offer.add(fmt::format("{}=", parameter.key), parameter.help);
    }
    return;
  }
  const std::string_view kind = pieces(option.value, "|[]=.").front();
  const bool is_choice = !mentions(option.value, "=") && !option.value.ends_with("...") &&
                         kind != "N" && kind != "FILE" && kind != "DIR";
  if (is_choice) offer.add_each(listed_choices(option.help));
}

void offer_operand(const Command& command, std::size_t position, Offer& offer) {
  const std::vector<std::string_view> usage = pieces(command.operand, " ");
  if (position >= usage.size() && !command.operand.ends_with("...")) return;
  if (command.name == "op" || command.name == "ops") {
    offer_operators(offer);
    return;
  }
  if (command.name == "machines") offer.add_each(preset_names());
  const std::string_view placeholder = usage[std::min(position, usage.size() - 1)];
  offer_placeholder(placeholder, offer);
  // Every other operand in capitals is a path.
  if (placeholder.front() >= 'A' && placeholder.front() <= 'Z') offer.add_files();
}

/// The option that `word` spells in its long or short form, if that takes a value.
const Option* option_with_value(const Command& command, std::string_view word) {
  for (const Option& option : command.options) {
    for (const std::string_view name : pieces(option.name, ",")) {
      const std::string spelled = fmt::format("{}{}", name.size() == 1 ? "-" : "--", name);
      if (word == spelled && !option.value.empty()) return &option;
    }
  }
  return nullptr;
}

void offer_argument(const Command& command, std::span<const std::string> before,
                    std::string_view typed, Offer& offer) {
  const Option* awaited = nullptr;
  std::size_t operands = 0;
  for (const std::string& word : before) {
    if (awaited == nullptr && !word.starts_with('-')) ++operands;
    awaited = option_with_value(command, word);
  }
  if (!typed.starts_with('-')) {
    if (awaited != nullptr) {
      offer_value(*awaited, typed, offer);
    } else {
      offer_operand(command, operands, offer);
    }
  } else if (const std::size_t equals = typed.find('='); equals != std::string_view::npos) {
    const Option* option = option_with_value(command, typed.substr(0, equals));
    if (option != nullptr) offer_value(*option, typed.substr(equals + 1), offer);
  } else {
    for (const Option& option : command.options) {
      offer.add(fmt::format("--{}", pieces(option.name, ",").front()), option.help);
    }
    offer.add("--help", "show the options");
  }
}

}  // namespace

Command completion_command() {
  return {.name = "completion",
          .operand = "bash|zsh|fish",
          .summary = "Prints a script with which that shell completes mlasim's arguments.",
          .run = print_script};
}

std::string completions(std::span<const Command> commands, std::span<const std::string> words) {
  require(!words.empty(), "--complete needs the words that were typed");
  const std::string& typed = words.back();
  Offer offer(typed);
  if (words.size() > 1) {
    const auto command = std::ranges::find(commands, words.front(), &Command::name);
    if (command != commands.end()) {
      offer_argument(*command, words.subspan(1, words.size() - 2), typed, offer);
    }
  } else if (typed.starts_with('-')) {
    for (const char* option : {"--help", "--version", "--manual"}) offer.add(option);
  } else {
    for (const Command& command : commands) offer.add(command.name, command.summary);
  }
  return offer.text();
}

}  // namespace mlasim::cli
