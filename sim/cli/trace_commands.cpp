// The commands that read traces, logs and waveforms.

#include "sim/cli/trace_commands.hpp"

#include <filesystem>
#include <iostream>

#include "kernels/core/error.hpp"
#include "kernels/core/text.hpp"
#include "sim/cli/commands.hpp"
#include "sim/cli/destinations.hpp"
#include "sim/cli/vector_check.hpp"
#include "sim/report/text.hpp"
#include "sim/trace/comparer.hpp"
#include "sim/trace/files.hpp"
#include "sim/trace/mapped_source.hpp"
#include "sim/trace/numbers.hpp"
#include "sim/trace/waveform/inventory.hpp"

namespace mlasim::cli {
namespace {

using namespace trace;

constexpr std::int64_t kMaxContext = 1000;
constexpr double kMaxPercent = 1000;

/// N, P%, or N+P%.
Tolerance parse_tolerance(std::string text) {
  std::erase(text, ' ');
  Tolerance tolerance;
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view part = rest.substr(0, rest.find('+'));
    rest.remove_prefix(std::min(part.size() + 1, rest.size()));
    bool is_valid = false;
    if (part.ends_with('%')) {
      tolerance.percent = to_number<double>(part.substr(0, part.size() - 1)).value_or(-1);
      is_valid = tolerance.percent >= 0 && tolerance.percent <= kMaxPercent;
    } else {
      const std::uint64_t cycles = to_unsigned(part, 10).value_or(kMaxCount);
      tolerance.cycles = static_cast<std::int64_t>(cycles);
      is_valid = cycles < kMaxCount;
    }
    require(is_valid, "--tolerance takes cycles, a share or both, as in 20, 3% or 20+3%, not '{}'",
            text);
  }
  return tolerance;
}

CompareOptions chosen_comparison(const Arguments& arguments) {
  const auto list = [&](const char* option) {
    const std::span<const std::string> texts = arguments.texts(option);
    return std::vector(texts.begin(), texts.end());
  };
  CompareOptions options{.align = arguments.has("align"),
                         .masks = list("mask"),
                         .ignored = list("ignore"),
                         .reads = arguments.has("reads")};
  if (const auto text = arguments.text("tolerance")) options.tolerance = parse_tolerance(*text);
  for (const std::string& memory : list("bus")) options.buses.insert(memory);
  options.context =
      static_cast<int>(arguments.integer("context", 0, kMaxContext).value_or(options.context));
  return options;
}

Comparison compare_traces(const Arguments& arguments) {
  const std::optional<std::string> map = arguments.text("map");
  const TraceFile expected{arguments.operands()[0],
                           arguments.has("expected-map") ? arguments.text("expected-map") : map};
  const TraceFile actual{arguments.operands()[1], map};
  require(expected.path != "-" || actual.path != "-", "only one trace can be standard input");
  const CompareOptions options = chosen_comparison(arguments);
  const std::unique_ptr<EventSource> wanted = expected.open();
  return compare(*wanted, *actual.open(), options, expected.replay());
}

ExitStatus compare_files(const Arguments& arguments) {
  const Destinations files(arguments, {"json"});
  const Comparison result = compare_as_asked(arguments);
  files.write("json", [&](std::ostream& out) { out << comparison_json(result); });
  require_same_run(result);
  const Divergence* const first = result.divergence();
  if (!files.take_standard_output()) std::cout << verdicts_text(result) << std::flush;
  if (first == nullptr) return ExitStatus::kSuccess;
  std::cerr << printable_message(describe(*first)) << '\n';
  return ExitStatus::kMismatch;
}

void list_signals(const Arguments& arguments, const std::string& path) {
  const Destinations files(arguments, {"json"});
  const Inventory inventory(open_waveform(path));
  files.write("json", [&](std::ostream& out) { out << inventory.json(); });
  if (!files.take_standard_output()) std::cout << inventory.text();
}

void convert(const Arguments& arguments, const std::string& path) {
  const Destinations files(arguments, {"output"}, {{"output", std::string(kStandardOutput)}});
  const std::unique_ptr<EventSource> source = TraceFile{path, arguments.text("map")}.open();
  const std::unique_ptr<EventFile> file =
      files.take_standard_output() ? nullptr : create_trace(files.path("output"));
  if (!file) std::cout << version_line() << '\n';
  bool has_retired = false;
  for (Event event; source->next(event);) {
    has_retired = has_retired || event.kind == EventKind::kRetire;
    if (file) {
      file->put(event);
    } else {
      std::cout << to_line(event) << '\n';
    }
  }
  if (file) file->close();
  if (has_retire_rule(*source) && !has_retired) {
    std::cerr
        << "note: the map's rule for 'retire' never fires, so the result has no instructions, "
           "and a comparison with it checks none\n";
  }
}

ExitStatus inspect(const Arguments& arguments) {
  constexpr std::array kActions{"signals", "convert"};
  const bool lists = choose("action", arguments.operand(), kActions) == 0;
  for (const std::string_view option : {"json", "map", "output"}) {
    require(!arguments.has(option) || lists == (option == "json"), "--{} is not for 'trace {}'",
            option, arguments.operand());
  }
  (lists ? list_signals : convert)(arguments, arguments.operands()[1]);
  return ExitStatus::kSuccess;
}

}  // namespace

Comparison compare_as_asked(const Arguments& arguments) {
  return names_vectors(arguments) ? check_vectors(arguments) : compare_traces(arguments);
}

void require_same_run(const Comparison& comparison) {
  const Divergence* const first = comparison.divergence();
  if (first != nullptr && (first->kind == DivergenceKind::kOtherProgram ||
                           first->kind == DivergenceKind::kOtherInputs)) {
    refuse("{}", first->message);
  }
}

std::vector<Command> trace_commands() {
  const std::vector<Option> comparison{
      {"map", "FILE", "how to read a waveform or a text log"},
      {"expected-map", "FILE", "another map for EXPECTED"},
      {"tolerance", "N|P%|N+P%", "judge timing: events may be this many cycles early or late"},
      {"align", "", "count each trace's cycles from the first event that both have"},
      {"mask", "MASK...", "do not compare [STREAM.]FIELD[=BITS], or MEMORY:FIRST-LAST"},
      {"ignore", "NAME...", "leave out a unit, a stream or a memory; * is any text"},
      {"bus", "MEMORY...", "match its writes by address, not by instruction"},
      {"reads", "", "compare reads too"},
      {"context", "N", "events to show before a divergence (default 5)"},
      {"json", "FILE", "write the verdicts as JSON; - is standard output"}};
  return {{.name = "compare",
           .operand = "EXPECTED ACTUAL",
           .summary = "Finds where a trace, log or waveform first departs from another.",
           .options = joined({comparison, vector_check_options()}),
           .run = compare_files},
          regress_command(),
          {.name = "trace",
           .operand = "signals|convert FILE",
           .summary = "Lists a waveform's signals, or turns a waveform or a log into a trace.",
           .options = {{"json", "FILE", "signals: write the list as JSON; - is standard output"},
                       {"map", "FILE", "convert: how to read a waveform or a text log"},
                       {"output,o", "FILE", "convert: may end in .gz or .vcd (default -)"}},
           .run = inspect}};
}

}  // namespace mlasim::cli
