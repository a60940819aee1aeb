#include "sim/trace/numbers.hpp"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <bit>

#include "kernels/core/small_float.hpp"

namespace mlasim::trace {
namespace {

constexpr std::string_view kDigits = "0123456789abcdef";
constexpr std::uint8_t kUnknownDigit = 0x10;
constexpr std::uint8_t kNoDigit = 0x20;

constexpr auto kDigitValues = [] {
  std::array<std::uint8_t, 256> values{};
  values.fill(kNoDigit);
  for (std::uint8_t i = 0; i < 16; ++i) values[kDigits[i]] = values["0123456789ABCDEF"[i]] = i;
  values['x'] = values['X'] = values['z'] = values['Z'] = kUnknownDigit;
  return values;
}();

bool has_hex_prefix(std::string_view text) {
  return text.starts_with("0x") || text.starts_with("0X");
}

/// Without Verilog's 8'h, which no digit can be taken for.
std::string_view without_radix(std::string_view text) {
  if (const std::size_t tick = text.substr(0, 6).find('\''); tick != std::string_view::npos) {
    const std::string_view rest = text.substr(tick + 1);
    return rest.starts_with('h') || rest.starts_with('H') ? rest.substr(1) : text;
  }
  return text;
}

char digit(unsigned value, unsigned unknown) {
  return (unknown & 15) != 0 ? 'x' : kDigits[value & 15];
}

}  // namespace

std::optional<std::uint64_t> to_unsigned(std::string_view digits, int base) {
  return to_number<std::uint64_t>(digits, base);
}

std::optional<std::uint64_t> to_unsigned(std::string_view text) {
  return has_hex_prefix(text) ? to_unsigned(text.substr(2), 16) : to_unsigned(text, 10);
}

std::optional<Interval> to_interval(std::string_view text) {
  const std::size_t dash = text.find('-');
  const auto first = to_unsigned(text.substr(0, dash));
  const auto last = dash == std::string_view::npos ? first : to_unsigned(text.substr(dash + 1));
  if (!first || !last || *first > *last) return std::nullopt;
  return Interval{*first, *last};
}

bool read_hex(std::string_view text, std::vector<TraceByte>& bytes) {
  text = without_radix(text);
  bytes.resize((text.size() + 1) / 2);
  TraceByte* const out = bytes.data();
  const auto value_at = [&](std::size_t i) {
    return kDigitValues[static_cast<unsigned char>(text[i])];
  };
  std::size_t left = text.size();
  std::size_t count = 0;
  // Most numbers are nothing but plain digits, which go two at a time.
  for (; left >= 2; left -= 2, count += 2) {
    const unsigned high = value_at(left - 2);
    const unsigned low = value_at(left - 1);
    if ((high | low) >= kUnknownDigit) break;
    out[count / 2] = {static_cast<std::uint8_t>(high << 4 | low)};
  }
  while (left-- > 0) {
    if (text[left] == '_') continue;
    const std::uint8_t value = value_at(left);
    if (value == kNoDigit) return false;
    const unsigned shift = count % 2 * 4;
    TraceByte& byte = out[count++ / 2];
    if (shift == 0) byte = {};
    byte.value |= (value & 15U) << shift;
    if (value == kUnknownDigit) byte.unknown |= 15U << shift;
  }
  bytes.resize((count + 1) / 2);
  return count > 0;
}

void append_hex(std::span<const TraceByte> bytes, std::string& text) {
  std::size_t position = text.size() + 2 * bytes.size();
  text.resize(position);
  for (const TraceByte byte : bytes) {
    text[--position] = digit(byte.value, byte.unknown);
    text[--position] = digit(byte.value >> 4, byte.unknown >> 4);
  }
}

bool has_unknown(std::span<const TraceByte> bytes) {
  return std::ranges::any_of(bytes, [](TraceByte byte) { return byte.unknown != 0; });
}

std::uint64_t low_bits(std::span<const TraceByte> bytes) {
  std::uint64_t value = 0;
  for (std::size_t i = 0; i < std::min(bytes.size(), sizeof value); ++i) {
    value |= std::uint64_t{bytes[i].value} << (8 * i);
  }
  return value;
}

bool apply_strobe(std::span<const TraceByte> strobe, std::span<TraceByte> bytes) {
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    const TraceByte eight = i / 8 < strobe.size() ? strobe[i / 8] : TraceByte{};
    if ((eight.unknown >> (i % 8) & 1) != 0) return false;
    bytes[i].enabled = (eight.value >> (i % 8) & 1) != 0;
  }
  return true;
}

std::optional<std::vector<TraceByte>> field_number(std::string_view value) {
  std::vector<TraceByte> bytes;
  const bool negative = value.starts_with('-');
  if (const auto size = to_unsigned(value.substr(negative ? 1 : 0), 10)) {
    for (std::uint64_t bits = negative ? -*size : *size; bits != 0; bits >>= 8) {
      bytes.push_back({static_cast<std::uint8_t>(bits)});
    }
    return bytes;
  }
  // %d prints an unknown number as one letter.
  const bool unknown = !value.empty() && value.find_first_not_of("xXzZ") == std::string_view::npos;
  const std::string_view digits = has_hex_prefix(value) ? value.substr(2) : without_radix(value);
  if ((!unknown && digits.size() == value.size()) || !read_hex(digits, bytes)) return std::nullopt;
  while (!bytes.empty() && bytes.back() == TraceByte{}) bytes.pop_back();
  return bytes;
}

std::string spelled_element(ElementType type, std::int64_t bits) {
  if (type == ElementType::kFloat64) return fmt::format("{}", std::bit_cast<double>(bits));
  if (is_small_float(type)) return fmt::format("{}", static_cast<float>(decode_float(type, bits)));
  if (!is_float(type)) return std::to_string(bits);
  return fmt::format("{}", std::bit_cast<float>(static_cast<std::int32_t>(bits)));
}

std::vector<std::int64_t> to_list(std::string_view text) {
  std::vector<std::int64_t> list;
  while (const auto number = to_unsigned(text.substr(0, text.find(',')), 10)) {
    list.push_back(static_cast<std::int64_t>(*number));
    text.remove_prefix(std::min(text.find(','), text.size() - 1) + 1);
  }
  return list;
}

bool matches(std::string_view pattern, std::string_view text) {
  // Names are full of brackets, which fnmatch would take for sets.
  std::string escaped;
  for (const char letter : pattern) {
    if (letter != '*') escaped += '\\';
    escaped += letter;
  }
  return fnmatch(escaped.c_str(), std::string(text).c_str(), FNM_CASEFOLD) == 0;
}

}  // namespace mlasim::trace
