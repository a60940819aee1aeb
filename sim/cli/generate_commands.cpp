// The commands that make random programs, and that make failing ones small.

#include <algorithm>
#include <boost/program_options/parsers.hpp>
#include <iostream>
#include <sstream>

#include "isa/machine/description.hpp"
#include "isa/program/assembly.hpp"
#include "isa/program/program_file.hpp"
#include "kernels/core/error.hpp"
#include "kernels/core/text.hpp"
#include "sim/cli/commands.hpp"
#include "sim/cli/destinations.hpp"
#include "sim/cli/progress.hpp"
#include "sim/cli/shared_options.hpp"
#include "sim/generate/coverage.hpp"
#include "sim/generate/edits.hpp"
#include "sim/generate/judge.hpp"
#include "sim/generate/shrink.hpp"
#include "sim/report/text.hpp"
#include "sim/run/input_files.hpp"
#include "sim/run/program_input.hpp"

namespace mlasim::cli {
namespace {

using std::filesystem::path;

constexpr std::int64_t kMaxPrograms = 1'000'000;
constexpr std::int64_t kMaxCases = 10'000;
constexpr std::int64_t kMaxJobs = 256;
constexpr std::int64_t kMaxTests = 100'000'000;

InstructionSet listed_instructions(const Arguments& arguments, const char* option) {
  InstructionSet set;
  for (std::string list : arguments.texts(option)) {
    std::ranges::replace(list, ',', ' ');
    std::istringstream words(list);
    for (std::string name; words >> name;) {
      if (name == "all") {
        set |= ~InstructionSet().set(kOpcodeOf<HostCall>);
      } else {
        set.set(choose("instruction", name, kMnemonics));
      }
    }
  }
  return set;
}

GenerateOptions chosen_generation(const Arguments& arguments) {
  const Machine tile = load_preset("tile");
  GenerateOptions options{chosen_machine(arguments, &tile)};
  if (arguments.has("instructions")) {
    options.instructions = listed_instructions(arguments, "instructions");
  }
  options.instructions &= ~listed_instructions(arguments, "without");
  options.cases =
      static_cast<int>(arguments.integer("cases", 1, kMaxCases).value_or(options.cases));
  return options;
}

void write_program(const Program& program, const std::string& file) {
  if (file == kStandardOutput) return disassemble(program, std::cout);
  write_program_file(program, file);
}

/// The one file to write, which is standard output if nothing else asks for that.
std::optional<std::string> single_file(const Arguments& arguments, std::int64_t count) {
  const bool prints_json = arguments.text("json") == kStandardOutput;
  std::optional<std::string> file = arguments.text("output");
  require(!file || (count == 1 && !arguments.has("out")),
          "--output takes one program; for several, give --out a folder instead");
  require(file != kStandardOutput || !prints_json, "--output and --json cannot both be -");
  if (!file && count == 1 && !arguments.has("out") && !prints_json) file = kStandardOutput;
  return file;
}

ExitStatus generate_programs(const Arguments& arguments) {
  const GenerateOptions options = chosen_generation(arguments);
  const std::uint64_t first = chosen_seed(arguments);
  const std::int64_t count = arguments.integer("count", 1, kMaxPrograms).value_or(1);
  const std::optional<std::string> folder = arguments.text("out");
  const std::optional<std::string> file = single_file(arguments, count);

  Coverage coverage(options);
  {
    ProgressLine progress;
    for (std::uint64_t seed = first; coverage.programs() < count; ++seed) {
      const Program program = generate(options, seed);
      within(fmt::format("seed {}", seed), [&] { coverage.add(program); });
      if (folder) write_program_file(program, path(*folder) / fmt::format("seed_{}.s", seed));
      if (file) write_program(program, *file);
      progress.update(static_cast<double>(coverage.programs()) / static_cast<double>(count));
    }
  }

  const std::optional<std::string> json = arguments.text("json");
  if (file != kStandardOutput && json != kStandardOutput) {
    std::cout << fmt::format("{}: {} for {}, running {} instructions in {} cycles\n\n{}",
                             printable(folder.value_or(file.value_or("not saved, without --out"))),
                             counted(count, "program"), printable(options.machine.name),
                             coverage.instructions(), coverage.cycles().count,
                             coverage_text(coverage));
  }
  if (json) {
    write_to(*json,
             [&](std::ostream& out) { out << coverage_json(coverage, options.machine, first); });
  }
  return ExitStatus::kSuccess;
}

std::vector<Tensor> chosen_inputs(const Arguments& arguments, const Program& program) {
  const std::vector<TensorInfo> inputs = inputs_of(program);
  if (!arguments.has("input")) return random_inputs(inputs, chosen_seed(arguments))(0);
  return load_inputs(assign_files(arguments.texts("input"), inputs), inputs, 1, {}).source(0);
}

std::vector<std::string> chosen_command(const Arguments& arguments) {
  const std::optional<std::string> line = arguments.text("command");
  if (!line) return {own_program(), "cosim"};
  try {
    std::vector<std::string> words = boost::program_options::split_unix(*line);
    require(!words.empty(), "it is blank");
    return words;
  } catch (const std::runtime_error& error) {
    refuse("--command: {}", error.what());
  }
}

JudgeOptions chosen_judgement(const Arguments& arguments) {
  JudgeOptions options{.command = chosen_command(arguments),
                       .file_name = names_binary(arguments.operand()) ? "program.mla" : "program.s",
                       .match = arguments.text("match")};
  if (const auto seconds = arguments.numbers("timeout")) {
    constexpr double kMostSeconds = 1e6;
    require(seconds->size() == 1 && seconds->front() > 0 && seconds->front() <= kMostSeconds,
            "--timeout must be a number of seconds above 0, and at most {}", kMostSeconds);
    options.timeout = Seconds(seconds->front());
  }
  return options;
}

ExitStatus shrink_program(const Arguments& arguments) {
  const std::string source = arguments.operand();
  const std::string output =
      arguments.text("output").value_or(path(source).replace_extension(".shrunk.s"));
  require_not_operand(arguments, output);
  const bool to_file = output != kStandardOutput;
  ShrinkOptions options;
  options.batch = arguments.integer("jobs", 1, kMaxJobs).value_or(1);
  options.most_tests = arguments.integer("max-tests", 1, kMaxTests).value_or(options.most_tests);

  const Program program = read_program_file(source).program;
  const std::vector<Tensor> inputs = chosen_inputs(arguments, program);
  const Judge judge(chosen_judgement(arguments), program);
  options.first_failing = std::bind_front(&Judge::first_failing, &judge);
  // So that an interrupted run leaves the best that it had.
  if (to_file) options.on_progress = [&](const Program& best) { write_program(best, output); };
  const Shrunk shrunk = within(source, [&] { return shrink(program, inputs, options); });

  write_program(shrunk.program, output);
  if (!to_file) return ExitStatus::kSuccess;
  std::cout << fmt::format(
      "{}: {} of {} instructions left after {} tests{}; the command still {}\n", printable(output),
      generation::instruction_count(shrunk.program), generation::instruction_count(program),
      shrunk.tests, shrunk.out_of_tests ? ", which is --max-tests" : "", judge.failure());
  return ExitStatus::kSuccess;
}

Command generate_command() {
  return {
      .name = "generate",
      .summary = "Makes legal random programs that favour corner cases, and reports coverage.",
      .options = {{"seed", "N", "of the first program; the next has N + 1 (default 0)"},
                  {"count", "N", "how many programs (default 1)"},
                  {"out", "DIR", "write seed_N.s here for each"},
                  {"output,o", "FILE",
                   "write one program, as .s or .mla (default standard output)"},
                  {"machine", "NAME|FILE", "a preset or a TOML file (default tile)"},
                  set_option(),
                  {"instructions", "LIST...", "those to test, or all (default all but convert)"},
                  {"without", "LIST...", "those to leave out"},
                  {"cases", "N",
                   fmt::format("instructions under test in each program (default {})",
                               GenerateOptions{}.cases)},
                  {"json", "FILE", "write the coverage as JSON too; with -, instead of the table"}},
      .run = generate_programs};
}

Command shrink_command() {
  return {.name = "shrink",
          .operand = "PROGRAM",
          .summary = "Reduces a program for as long as a command still fails on it.",
          .options = {{"command", "TEXT",
                       "the test, with {} for the program (default 'mlasim cosim {}')"},
                      {"output,o", "FILE", "the file to write (default NAME.shrunk.s)"},
                      {"match", "TEXT",
                       "what the failure prints (default its first error line's words)"},
                      {"timeout", "SECONDS",
                       fmt::format("for each test (default {})", JudgeOptions{}.timeout.count())},
                      {"jobs,j", "N", "tests to run at once (default 1)"},
                      {"max-tests", "N",
                       fmt::format("stop after N tests (default {})", ShrinkOptions{}.most_tests)},
                      {"input", "[NAME=]FILE...", "the inputs that the command gives the program"},
                      {"seed", "N", "of the random inputs that it gives otherwise (default 0)"}},
          .run = shrink_program};
}

}  // namespace

std::vector<Command> generate_commands() { return {generate_command(), shrink_command()}; }

}  // namespace mlasim::cli
