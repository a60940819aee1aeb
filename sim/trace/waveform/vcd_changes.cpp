#include <array>
#include <bit>
#include <cmath>
#include <cstring>

#include "kernels/core/error.hpp"
#include "sim/trace/numbers.hpp"
#include "sim/trace/waveform/vcd.hpp"

namespace mlasim::trace {
namespace {

constexpr std::size_t kHashes = 1 << 14;

/// What a change's first letter says of it. VHDL's nine values count as scalars.
enum class Lead : std::uint8_t { kOther, kScalar, kValueThenCode };
constexpr auto kLeads = [] {
  std::array<Lead, 256> leads{};
  for (const char letter : std::string_view("01xXzZuUwWlLhH-")) leads[letter] = Lead::kScalar;
  for (const char letter : std::string_view("bBrRsS")) leads[letter] = Lead::kValueThenCode;
  return leads;
}();

Lead lead_of(char letter) { return kLeads[static_cast<unsigned char>(letter)]; }
bool is_blank(char letter) { return static_cast<unsigned char>(letter) <= ' '; }

/// The first blank, or `end`. Nearly all of a file passes through here, eight letters at a time.
inline const char* find_blank(const char* at, const char* end) {
  constexpr std::uint64_t kEachByte = 0x0101'0101'0101'0101;
  for (; end - at >= 8; at += 8) {
    std::uint64_t word = 0;
    std::memcpy(&word, at, sizeof word);
    // A byte under 0x21 borrows, which sets a top bit that it lacked. No lower byte is disturbed.
    const std::uint64_t blanks = (word - 0x21 * kEachByte) & ~word & 0x80 * kEachByte;
    if (blanks != 0) return at + std::countr_zero(blanks) / 8;
  }
  while (at != end && !is_blank(*at)) ++at;
  return at;
}

const char* skip_blanks(const char* at, const char* end) {
  while (at != end && is_blank(*at)) ++at;
  return at;
}

std::size_t hash(std::string_view code) {
  std::size_t value = 0;
  for (const char letter : code) value = value * 97 + static_cast<unsigned char>(letter);
  return value % kHashes;
}

std::optional<VcdTime> to_time(std::string_view digits) {
  if (const auto whole = to_unsigned(digits, 10)) return VcdTime{*whole};
  const double value = to_number<double>(digits).value_or(-1);
  const bool fits = value >= 0 && value < 0x1p64;
  if (!fits) return std::nullopt;
  return VcdTime{static_cast<std::uint64_t>(value), value - std::floor(value)};
}

}  // namespace

VcdReader::VcdReader(Input input) : input_(std::move(input)), first_with_hash_(kHashes, -1) {
  read_header();
}

std::string_view VcdReader::token() {
  for (bool more = true;; more = input_.fill()) {
    const char* const start = input_.window().data();
    const char* const end = start + input_.window().size();
    const char* const first = skip_blanks(start, end);
    const char* const last = find_blank(first, end);
    const bool is_whole = last != end || !more;
    input_.take((is_whole ? last : first) - start);
    if (is_whole) return {first, last};
  }
}

int VcdReader::watch(const std::string& code) {
  int& first = first_with_hash_[hash(code)];
  for (int signal = first; signal >= 0; signal = watched_[signal].next) {
    if (watched_[signal].code == code) return signal;
  }
  watched_.push_back({code, first});
  return first = static_cast<int>(watched_.size() - 1);
}

inline void VcdReader::change(std::string_view code, std::string_view value) {
  const int candidate = first_with_hash_[hash(code)];
  if (candidate >= 0) change_watched(candidate, code, value);
}

void VcdReader::change_watched(int signal, std::string_view code, std::string_view value) {
  while (signal >= 0 && watched_[signal].code != code) signal = watched_[signal].next;
  if (signal < 0) return;
  Watched& watched = watched_[signal];
  watched.after = value;
  if (!watched.changed) changed_.push_back(signal);
  watched.changed = true;
}

bool VcdReader::step() {
  if (ended_) return false;
  for (const int signal : changed_) {
    watched_[signal].before.swap(watched_[signal].after);
    watched_[signal].changed = false;
  }
  changed_.clear();
  if (next_time_) time_ = next_time_;
  for (;;) {
    read_plain_changes();
    const std::string_view word = token();
    ended_ = word.empty();
    if (ended_ || read_any(word)) return true;
  }
}

// Stops at a timestamp, at anything unusual, and at a change that the window cuts.
void VcdReader::read_plain_changes() {
  const char* const start = input_.window().data();
  const char* const end = start + input_.window().size();
  const char* at = skip_blanks(start, end);
  while (at != end) {
    const Lead lead = lead_of(*at);
    if (lead == Lead::kOther) break;
    const char* const value = lead == Lead::kScalar ? at : at + 1;
    const char* const value_end = lead == Lead::kScalar ? at + 1 : find_blank(value, end);
    const char* const code = skip_blanks(value_end, end);
    const char* const code_end = find_blank(code, end);
    if (code_end == end) break;
    change({code, code_end}, {value, value_end});
    at = skip_blanks(code_end + 1, end);
  }
  input_.take(at - start);
}

bool VcdReader::read_any(std::string_view word) {
  const Lead lead = lead_of(word.front());
  if (word.front() == '#') return read_time(word.substr(1));
  if (word.front() == '$') {
    const std::string keyword = lower_case(word);
    if (keyword == "$comment" || keyword == "$attrbegin" || keyword == "$vcdclose") words_to_end();
  } else if (lead == Lead::kScalar && word.size() > 1) {
    change(word.substr(1), word.substr(0, 1));
  } else if (lead != Lead::kOther) {
    value_ = lead == Lead::kScalar ? word : word.substr(1);
    const std::string_view code = token();
    cut_ = cut_ || code.empty();
    change(code, value_);
  } else {
    require(word.front() == 'p', "{}: after time {}, '{:.40}' is not a change of value", name(),
            time_.value_or(VcdTime{}).whole, word);
    // A port of an extended VCD: two strengths, then the code.
    for (int i = 0; i < 3; ++i) token();
  }
  return false;
}

bool VcdReader::read_time(std::string_view digits) {
  const std::optional<VcdTime> time = to_time(digits);
  // With nothing after it, it may have lost its last digits.
  if (input_.window().empty() && (!time || time < time_)) {
    cut_ = true;
    return false;
  }
  require(time.has_value(), "{}: '#{:.40}' is not a timestamp", name(), digits);
  if (!time_) time_ = time;
  next_time_ = time;
  return time != time_;
}

}  // namespace mlasim::trace
