#pragma once

// Numbers and names as simulators print them.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/core/element_type.hpp"
#include "kernels/core/text.hpp"
#include "sim/trace/event.hpp"

namespace mlasim::trace {

/// Nothing unless all of `digits` is a number that fits.
std::optional<std::uint64_t> to_unsigned(std::string_view digits, int base);
/// In decimal, or in hexadecimal after 0x.
std::optional<std::uint64_t> to_unsigned(std::string_view text);

/// Both ends are included.
struct Interval {
  std::uint64_t first = 0;
  std::uint64_t last = 0;
};

/// FIRST-LAST, or a single number. Nothing if it runs backwards.
std::optional<Interval> to_interval(std::string_view text);

/// Hexadecimal digits, perhaps after 'h and with _ between them, as bytes from the least
/// significant. An x or a z makes four unknown bits, so 0x is two digits and no prefix. Returns
/// false for anything else.
bool read_hex(std::string_view text, std::vector<TraceByte>& bytes);
/// The way back, with two digits for each byte.
void append_hex(std::span<const TraceByte> bytes, std::string& text);

bool has_unknown(std::span<const TraceByte> bytes);
/// The lowest eight bytes.
std::uint64_t low_bits(std::span<const TraceByte> bytes);
/// Bit i of `strobe` enables byte i. Returns false if one of those bits is unknown.
bool apply_strobe(std::span<const TraceByte> strobe, std::span<TraceByte> bytes);

/// A field's value as a number with no leading zero bytes; nothing if it is text. A negative
/// number has 64 bits.
std::optional<std::vector<TraceByte>> field_number(std::string_view value);

/// `bits` is an integer's value, or a float's encoding.
std::string spelled_element(ElementType type, std::int64_t bits);

/// Numbers between commas, up to the first that is not one.
std::vector<std::int64_t> to_list(std::string_view text);

/// Whether `text` is `pattern`, in which `*` stands for any text.
bool matches(std::string_view pattern, std::string_view text);

}  // namespace mlasim::trace
