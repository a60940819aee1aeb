#include "sim/trace/diagnosis/patterns.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <map>

#include "kernels/core/text.hpp"
#include "sim/trace/matching/findings.hpp"

namespace mlasim::trace {
namespace {

/// Fewer wrong values than this fit too many stories.
constexpr std::int64_t kConvincing = 3;
constexpr std::int64_t kFarthestShift = 256;
constexpr int kWidestWord = 128;

using Image = std::map<std::uint64_t, std::uint8_t>;

Image image_of(std::span<const BytePair> pairs, TraceByte BytePair::* side) {
  Image image;
  for (const BytePair& pair : pairs) {
    const TraceByte byte = pair.*side;
    if (byte.enabled && byte.unknown == 0) image.emplace(pair.address, byte.value);
  }
  return image;
}

/// Whether most of the expected bytes are found where `moved` puts them, none is contradicted, and
/// they vary enough for that not to be chance.
template <class Move>
bool is_moved(const Image& expected, const Image& actual, Move moved) {
  std::size_t found = 0;
  std::int64_t changes = 0;
  std::optional<std::uint8_t> previous;
  for (const auto& [address, value] : expected) {
    const auto there = actual.find(moved(address));
    if (there == actual.end()) continue;
    if (there->second != value) return false;
    ++found;
    changes += previous && previous != value ? 1 : 0;
    previous = value;
  }
  const bool is_whole = found == expected.size() && found == actual.size();
  return 2 * found > expected.size() && (is_whole || changes >= kConvincing);
}

std::optional<Field> shifted_address(const Image& expected, const Image& actual) {
  if (expected.empty() || actual.empty()) return std::nullopt;
  std::vector shifts{static_cast<std::int64_t>(actual.begin()->first - expected.begin()->first)};
  for (std::int64_t size = 1; size <= kFarthestShift; ++size) {
    shifts.insert(shifts.end(), {size, -size});
  }
  for (const std::int64_t shift : shifts) {
    if (shift == 0 || !is_moved(expected, actual, [&](auto address) { return address + shift; })) {
      continue;
    }
    return Field{"shifted-address",
                 fmt::format("a shifted address: the data is right, but {} too {}",
                             counted(std::abs(shift), "byte"), shift > 0 ? "high" : "low")};
  }
  return std::nullopt;
}

std::optional<Field> reversed_bytes(const Image& expected, const Image& actual) {
  if (expected.empty()) return std::nullopt;
  const std::uint64_t first = expected.begin()->first;
  for (std::uint64_t width = 2; width <= kWidestWord; width *= 2) {
    const auto mirrored = [&](auto address) { return first + ((address - first) ^ (width - 1)); };
    if (is_moved(expected, actual, mirrored)) {
      return Field{"byte-order", fmt::format("byte order: each word of {} is reversed", width)};
    }
  }
  return std::nullopt;
}

bool is_stuck(std::span<const BytePair> pairs, const BytePair& first, int width) {
  const unsigned bit = first.expected.value ^ first.actual.value;
  return std::ranges::all_of(pairs, [&](const BytePair& pair) {
    if (pair.address % width != first.address % width) return pair.agrees();
    const unsigned stuck = (pair.expected.value & ~bit) | (first.actual.value & bit);
    return BytePair{0, {static_cast<std::uint8_t>(stuck), pair.expected.unknown}, pair.actual}
        .agrees();
  });
}

std::int64_t wrapped(std::int64_t value, int bits) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(value) << (64 - bits)) >> (64 - bits);
}

std::optional<Field> narrow_range(std::span<const ValuePair> values) {
  const auto [least, greatest] = std::ranges::minmax(values, {}, &ValuePair::actual);
  const auto is_clamped = [low = least.actual, high = greatest.actual](const ValuePair& pair) {
    return pair.actual == std::clamp(pair.expected, low, high);
  };
  if (least.actual < greatest.actual && std::ranges::all_of(values, is_clamped)) {
    return Field{"saturation", fmt::format("saturation: the actual values are held to {}..{}",
                                           least.actual, greatest.actual)};
  }
  for (int bits = 31; bits >= 8; --bits) {
    const auto wraps = [&](const ValuePair& pair) {
      return pair.actual == wrapped(pair.expected, bits);
    };
    if (std::ranges::all_of(values, wraps)) {
      return Field{"width", fmt::format("a narrow accumulator: the values wrap at {} bits", bits)};
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<Field> stuck_bit(std::span<const BytePair> pairs, int narrowest, int widest) {
  const auto first = std::ranges::find_if_not(pairs, &BytePair::agrees);
  if (first == pairs.end() || !first->in_both()) return std::nullopt;
  const unsigned bit = first->expected.value ^ first->actual.value;
  const std::int64_t wrong = std::ssize(pairs) - std::ranges::count_if(pairs, &BytePair::agrees);
  if (!std::has_single_bit(bit) || wrong < kConvincing) return std::nullopt;
  for (int width = narrowest; width <= widest; width *= 2) {
    if (!is_stuck(pairs, *first, width)) continue;
    return Field{"stuck-bit", fmt::format("a stuck bit: bit {} of each {}-bit word is always {}",
                                          first->address % width * 8 + std::countr_zero(bit),
                                          8 * width, (first->actual.value & bit) != 0 ? 1 : 0)};
  }
  return std::nullopt;
}

std::optional<Field> wiring_pattern(std::span<const BytePair> pairs) {
  const Image expected = image_of(pairs, &BytePair::expected);
  const Image actual = image_of(pairs, &BytePair::actual);
  if (auto fault = shifted_address(expected, actual)) return fault;
  if (auto fault = stuck_bit(pairs, 1, kWidestWord)) return fault;
  return reversed_bytes(expected, actual);
}

std::optional<Field> arithmetic_pattern(std::span<const ValuePair> values, IntegerRange clamp) {
  std::vector<ValuePair> wrong;
  std::ranges::copy_if(values, std::back_inserter(wrong),
                       [](const ValuePair& pair) { return pair.expected != pair.actual; });
  if (std::ssize(wrong) < 2) return std::nullopt;
  const auto all_wrong = [&](auto test) { return std::ranges::all_of(wrong, test); };
  const auto at_limit = [&](std::int64_t value) {
    return value == clamp.min || value == clamp.max;
  };

  // A limit that is one too narrow would also pass for an offset or a rounding.
  if (all_wrong([&](const ValuePair& pair) { return at_limit(pair.expected); })) {
    return Field{"saturation", "saturation: only values at a limit are wrong"};
  }

  const std::int64_t offset = wrong.front().actual - wrong.front().expected;
  const auto is_offset = [&](const ValuePair& pair) {
    return pair.actual - pair.expected == offset || at_limit(pair.expected) ||
           at_limit(pair.actual);
  };
  const auto by_offset = [&](const ValuePair& pair) {
    return pair.actual - pair.expected == offset;
  };
  if (std::ranges::all_of(values, is_offset) &&
      std::ranges::count_if(wrong, by_offset) >= kConvincing) {
    return Field{"offset",
                 fmt::format("a wrong zero point or bias: the values are off by {:+}", offset)};
  }
  if (all_wrong([](const ValuePair& pair) { return std::abs(pair.actual - pair.expected) == 1; })) {
    return Field{"rounding", "rounding: every wrong value is off by one"};
  }
  return narrow_range(values);
}

}  // namespace mlasim::trace
