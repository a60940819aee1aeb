#include "sim/trace/matching/findings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "kernels/core/text.hpp"
#include "sim/trace/numbers.hpp"
#include "sim/trace/text_format.hpp"

namespace mlasim::trace {
namespace {

/// Enough to reach back over the lead that the actual trace usually has.
constexpr std::size_t kRemembered = 1024;

std::string spelled(TraceByte byte) {
  if (!byte.enabled) return "nothing";
  std::string text = "0x";
  append_hex({&byte, 1}, text);
  return text;
}

std::pair<DivergenceKind, std::string> judge(const BytePair& pair, std::int64_t wrong, bool read) {
  const std::string bytes = counted(wrong, "byte");
  const char* verb = read ? "read" : "written";
  if (!pair.actual.enabled) {
    return {DivergenceKind::kNeverWritten, fmt::format("data is never {} ({} wrong)", verb, bytes)};
  }
  if (!pair.expected.enabled) {
    return {DivergenceKind::kStrayWrite,
            fmt::format("data is written where none is expected ({} wrong)", bytes)};
  }
  if (pair.actual.unknown != 0) {
    return {DivergenceKind::kUnknown, fmt::format("X or Z is {} ({} wrong)", verb, bytes)};
  }
  return {DivergenceKind::kValue, fmt::format("other data is {} ({} wrong)", verb, bytes)};
}

}  // namespace

void Findings::remember(const Event& event, std::int64_t ordinal) {
  if (recent_.size() < kRemembered) recent_.emplace_back();
  Remembered& slot = recent_[remembered_++ % kRemembered];
  slot.ordinal = ordinal;
  slot.event = event;
}

Divergence Findings::begin(DivergenceKind kind, Stamp expected, Stamp actual) const {
  Divergence divergence{.kind = kind, .cycle = actual.cycle, .expected_cycle = expected.cycle};
  std::vector<std::string>& lines = divergence.context;
  for (std::size_t age = 1; age <= recent_.size() && std::ssize(lines) < options_.context; ++age) {
    const auto& [ordinal, event] = recent_[(remembered_ - age) % kRemembered];
    const bool is_before = actual.ordinal == kNone
                               ? expected.cycle == kNone || event.cycle <= expected.cycle
                               : ordinal < actual.ordinal;
    if (is_before) lines.push_back(to_line(event));
  }
  std::ranges::reverse(lines);
  return divergence;
}

Divergence Findings::begin(const Space& space, const BytePair& pair, std::int64_t wrong,
                           Stamp expected, Stamp actual) const {
  auto [kind, message] = judge(pair, wrong, space.is_read);
  Divergence divergence = begin(kind, expected, actual);
  divergence.message = std::move(message);
  divergence.memory = space.name;
  divergence.address = pair.address;
  divergence.expected = spelled(pair.expected);
  divergence.actual = spelled(pair.actual);
  return divergence;
}

void Findings::count_bytes(const Block& expected, std::uint64_t which) {
  std::int64_t unknown = 0;
  if (expected.unknown != decltype(expected.unknown){}) {
    for_each_bit(which, [&](int i) { unknown += expected.unknown[i] != 0 ? 1 : 0; });
  }
  totals.bytes += std::popcount(which) - unknown;
  unknown_bytes += unknown;
  expects_unknown = expects_unknown || unknown > 0;
}

bool Findings::note_field(const Field& expected) {
  // The search spares most values from being parsed.
  const std::size_t digits = expected.value.starts_with("0x") ? 2 : 0;
  if (expected.value.find_first_of("xXzZ", digits) == std::string::npos) return true;
  const auto number = field_number(expected.value);
  if (!number || !has_unknown(*number)) return true;
  expects_unknown = true;
  return false;
}

std::int64_t Findings::allowance(std::int64_t cycle) const {
  const Tolerance tolerance = options_.tolerance.value_or(Tolerance{});
  return tolerance.cycles +
         static_cast<std::int64_t>(tolerance.percent * static_cast<double>(cycle) / 100);
}

std::int64_t Findings::excess_lateness(std::int64_t earliest, std::int64_t latest,
                                       std::int64_t actual) {
  if (latest == kNone || actual == kNone) {
    ++untimed;
    return 0;
  }
  const auto lateness = [&](std::int64_t cycle) {
    return cycle - std::clamp(cycle, std::min(earliest, latest), latest);
  };
  if (!offset_) offset_ = options_.align ? lateness(actual) : 0;
  const std::int64_t late = lateness(actual - *offset_);
  if (!totals.drift || std::abs(late) > std::abs(*totals.drift)) totals.drift = late;
  return options_.tolerance && std::abs(late) > allowance(latest) ? late : 0;
}

Divergence Findings::late_event(std::int64_t late, Stamp expected, Stamp actual) const {
  Divergence divergence = begin(DivergenceKind::kTiming, expected, actual);
  divergence.message =
      fmt::format("it is {} {}, and the tolerance is {}", counted(std::abs(late), "cycle"),
                  late > 0 ? "late" : "early", allowance(expected.cycle));
  return divergence;
}

bool same_value(const std::string& expected, const std::string& actual) {
  if (expected == actual) return true;
  auto wanted = field_number(expected);
  auto found = field_number(actual);
  if (!wanted || !found) return lower_case(expected) == lower_case(actual);
  const std::size_t size = std::max(wanted->size(), found->size());
  wanted->resize(size);
  found->resize(size);
  return std::ranges::equal(*wanted, *found,
                            [](TraceByte a, TraceByte b) { return BytePair{0, a, b}.agrees(); });
}

void blame_field(const Field& expected, std::string_view actual, Divergence& divergence) {
  const auto number = field_number(actual);
  const bool unknown = number && has_unknown(*number);
  divergence.kind = unknown ? DivergenceKind::kUnknown : DivergenceKind::kValue;
  divergence.message = unknown ? "a field is X or Z" : "a field differs";
  divergence.field = expected.key;
  divergence.expected = expected.value.empty() ? "nothing" : expected.value;
  divergence.actual = actual.empty() ? "nothing" : actual;
}

}  // namespace mlasim::trace
