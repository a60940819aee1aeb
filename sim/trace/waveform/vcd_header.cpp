#include <fmt/format.h>

#include <algorithm>

#include "kernels/core/error.hpp"
#include "sim/trace/numbers.hpp"
#include "sim/trace/waveform/vcd.hpp"

namespace mlasim::trace {
namespace {

constexpr std::string_view kEnd = "$end";
constexpr std::size_t kMaxWordsKept = 4096;
/// Each variable repeats its scopes, so a small file could otherwise fill any memory.
constexpr std::size_t kMaxScopes = 256;
constexpr std::size_t kMaxNameBytes = 4096;
constexpr std::uint64_t kMaxWidth = std::uint64_t{1} << 32;

std::string joined(std::span<const std::string> words, std::string_view between) {
  return fmt::format("{}", fmt::join(words, between));
}

std::uint64_t distance(std::uint64_t a, std::uint64_t b) { return std::max(a, b) - std::min(a, b); }

/// Moves a closing [7:0] or [3] from the name to the range. An index stays if it is part of an
/// escaped name, or is on anything wider than a bit, and so an array's.
void split_range(Variable& variable) {
  std::string& name = variable.name;
  const std::size_t open = name.rfind('[');
  if (open == std::string::npos || open == 0 || !name.ends_with(']')) return;
  std::string range = name.substr(open);
  std::erase(range, ' ');
  if (range.find_first_not_of("[]:-0123456789") != std::string::npos) return;
  const bool is_apart = name[open - 1] == ' ';
  const bool is_index = range.find(':') == std::string::npos;
  if (is_index && (variable.width > 1 || (!is_apart && name.starts_with('\\')))) return;
  variable.range = range;
  name.erase(is_apart ? open - 1 : open);
}

}  // namespace

std::vector<std::string> VcdReader::words_to_end(std::size_t first_possible_end) {
  std::vector<std::string> words;
  for (std::string_view word = token(); !word.empty(); word = token()) {
    const bool may_end = words.size() >= first_possible_end;
    if (may_end && word == kEnd) return words;
    // Some tools leave no blank before it, but a name may hold it too.
    const bool is_last = may_end && first_possible_end == 0 && word.ends_with(kEnd);
    if (words.size() < kMaxWordsKept) {
      words.emplace_back(word.substr(0, word.size() - (is_last ? kEnd.size() : 0)));
    }
    if (is_last) return words;
  }
  cut_ = true;
  return words;
}

void VcdReader::read_variable(const std::vector<std::string>& scopes) {
  // The third word is the code, which may be any text at all.
  const std::vector<std::string> words = words_to_end(3);
  if (cut_) return;
  std::uint64_t width = to_unsigned(words[1], 10).value_or(kMaxWidth);
  Variable variable{
      .name = joined(std::span(words).subspan(3), " "), .type = words[0], .code = words[2]};
  // Extended VCD gives a port's range in place of its width.
  if (words[1].starts_with('[')) {
    std::string bounds = words[1].substr(1, words[1].size() - 2);
    std::ranges::replace(bounds, ':', ',');
    const std::vector<std::int64_t> ends = to_list(bounds);
    width = ends.size() == 2 ? distance(ends[0], ends[1]) + 1 : 1;
  }
  require(width < kMaxWidth, "{}: the $var '{:.60}' has the width '{:.20}'", name(), variable.name,
          words[1]);
  variable.width = static_cast<std::int64_t>(width);
  require(variable.name.size() <= kMaxNameBytes,
          "{}: the $var '{:.60}' has a name of over {} bytes", name(), variable.name,
          kMaxNameBytes);
  split_range(variable);
  for (std::size_t blank = 0; (blank = variable.name.find(" [")) != std::string::npos;) {
    variable.name.erase(blank, 1);
  }
  std::string path;
  for (const std::string& scope : scopes) path += scope.empty() ? "" : scope + '.';
  require(path.size() <= kMaxNameBytes, "{}: the scopes of '{:.60}' have over {} bytes", name(),
          variable.name, kMaxNameBytes);
  variable.name.insert(0, path);
  header_.variables.push_back(std::move(variable));
}

void VcdReader::read_header() {
  std::vector<std::string> scopes;
  for (std::string word(token()); !word.empty(); word = token()) {
    const std::string keyword = lower_case(word);
    const bool starts_values = keyword.starts_with("$dump") || keyword.starts_with('#');
    if (starts_values && !header_.variables.empty()) {
      read_any(word);
      return;
    }
    if (!keyword.starts_with('$') || keyword == kEnd) continue;
    if (keyword == "$var") {
      read_variable(scopes);
    } else if (keyword == "$scope") {
      const std::vector<std::string> words = words_to_end(1);
      require(scopes.size() < kMaxScopes, "{}: its scopes nest over {} deep", name(), kMaxScopes);
      scopes.push_back(words.empty() ? "" : joined(std::span(words).subspan(1), " "));
    } else if (keyword.starts_with("$upscope")) {
      if (!scopes.empty()) scopes.pop_back();
    } else if (keyword.starts_with("$enddefinitions")) {
      return;
    } else {
      const std::vector<std::string> words = words_to_end();
      if (keyword == "$timescale") header_.timescale = joined(words, "");
      if (keyword == "$version") header_.version = joined(words, " ");
    }
  }
  require(!header_.variables.empty(), "{}: is cut: it ends in its header, before any $var", name());
  cut_ = true;
}

}  // namespace mlasim::trace
