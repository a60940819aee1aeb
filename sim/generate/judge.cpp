#include "sim/generate/judge.hpp"

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <cstring>
#include <sstream>

#include "isa/program/program_file.hpp"
#include "kernels/core/error.hpp"

namespace mlasim {
namespace {

constexpr std::string_view kPlaceholder = "{}";

/// The words of the first line that is not blank. Those with a digit are left out, since numbers,
/// addresses and line numbers all change as a program shrinks.
std::vector<std::string> headline(const std::string& text) {
  std::string line;
  std::istringstream stream(text);
  std::getline(stream >> std::ws, line);
  std::ranges::replace_if(
      line, [](unsigned char letter) { return std::isalnum(letter) == 0; }, ' ');
  std::vector<std::string> words;
  stream = std::istringstream(line);
  for (std::string word; stream >> word;) {
    if (word.find_first_of("0123456789") == std::string::npos) words.push_back(word);
  }
  return words;
}

}  // namespace

Judge::Judge(JudgeOptions options, const Program& program)
    : options_(std::move(options)),
      folder_(std::filesystem::temp_directory_path(), "mlasim-shrink") {
  const auto names_program = [](const std::string& word) {
    return word.find(kPlaceholder) != std::string::npos;
  };
  if (std::ranges::none_of(options_.command, names_program)) {
    options_.command.emplace_back(kPlaceholder);
  }
  first_ = run_process(prepare(program, 0));
  require(first_.ending != ProcessResult::Ending::kNotStarted, "the command '{}' {}",
          options_.command.front(), first_.describe());
  require(options_.match || !first_.exited_with(0),
          "the command passes on the program, so there is no failure to keep");
  require(fails_alike(first_), "the command {}, but did not print \"{}\"", first_.describe(),
          options_.match.value_or(""));
}

ProcessRequest Judge::prepare(const Program& program, std::size_t slot) const {
  const std::string path = folder_.path() / std::to_string(slot) / options_.file_name;
  write_program_file(program, path);
  ProcessRequest request{options_.command, options_.timeout};
  for (std::string& word : request.words) {
    for (std::size_t at = word.find(kPlaceholder); at != std::string::npos;
         at = word.find(kPlaceholder, at + path.size())) {
      word.replace(at, kPlaceholder.size(), path);
    }
  }
  return request;
}

bool Judge::fails_alike(const ProcessResult& result) const {
  if (result.ending != first_.ending || result.code != first_.code) return false;
  if (!options_.match) return headline(result.err) == headline(first_.err);
  return result.out.find(*options_.match) != std::string::npos ||
         result.err.find(*options_.match) != std::string::npos;
}

std::optional<std::size_t> Judge::first_failing(std::span<const Program> programs) const {
  if (programs.empty()) return std::nullopt;
  ProcessPool pool(static_cast<int>(programs.size()));
  for (std::size_t i = 0; i < programs.size(); ++i) pool.add(prepare(programs[i], i));
  std::optional<std::size_t> first;
  while (const std::optional<ProcessResult> result = pool.next()) {
    if (fails_alike(*result)) first = std::min(first.value_or(result->id), result->id);
  }
  return first;
}

}  // namespace mlasim
