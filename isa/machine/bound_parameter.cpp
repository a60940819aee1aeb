#include "isa/machine/bound_parameter.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <charconv>
#include <cmath>

#include "kernels/core/error.hpp"
#include "kernels/core/overloaded.hpp"
#include "kernels/core/text.hpp"

namespace mlasim {
namespace {

/// Each is 1024 of the one before.
constexpr std::array kSizeSuffixes{"B", "KiB", "MiB", "GiB", "TiB"};

std::string spell(std::int64_t number, std::string_view unit) {
  std::size_t power = 0;
  if (unit == BoundParameter::kBytes) {
    for (; number != 0 && number % 1024 == 0 && power + 1 < kSizeSuffixes.size(); ++power) {
      number /= 1024;
    }
  }
  return fmt::format("{}{}", number, power == 0 ? "" : kSizeSuffixes.at(power));
}

double bytes_in(const std::string& suffix) {
  for (std::size_t power = 1; power < kSizeSuffixes.size(); ++power) {
    const std::string_view binary = kSizeSuffixes.at(power);
    const std::string letter(binary.substr(0, 1));
    if (boost::iequals(suffix, letter) || boost::iequals(suffix, letter + "B")) {
      refuse("'{}' is ambiguous, as it may count in 1000s or 1024s; write {}, or plain bytes",
             suffix, binary);
    }
  }
  return std::ldexp(1, 10 * static_cast<int>(choose("unit", suffix, kSizeSuffixes)));
}

/// Reads 4096, 4_096, 0x1000, 4.096e3, or with `unit` after it; a size also as 4KiB or 0.5 MiB.
std::int64_t parse_number(std::string_view text, std::string_view unit) {
  std::string digits = lower_case(text);
  std::erase(digits, '_');
  const bool hex = digits.starts_with("0x");
  const char* const first = digits.c_str() + (hex ? 2 : digits.starts_with('+') ? 1 : 0);
  double number = 0;
  const auto [rest, error] =
      std::from_chars(first, digits.c_str() + digits.size(), number,
                      hex ? std::chars_format::hex : std::chars_format::general);
  const std::size_t suffix_size = digits.c_str() + digits.size() - rest;
  const auto suffix = boost::trim_copy(std::string(text.substr(text.size() - suffix_size)));
  require(error == std::errc{}, "'{}' is not a number", text);
  if (!suffix.empty() && !boost::iequals(suffix, unit)) {
    require(unit == BoundParameter::kBytes && std::ranges::all_of(suffix, boost::is_alpha()),
            "'{}' is not a plain number{}{}", text, unit.empty() ? "" : " of ", unit);
    number *= bytes_in(suffix);
  }
  require(number == std::floor(number), "'{}' is not a whole number", text);
  require(std::abs(number) < 0x1p53, "'{}' is far too large", text);
  return static_cast<std::int64_t>(number);
}

}  // namespace

MachineValue BoundParameter::value() const {
  return std::visit(Overloaded{[](SplitPolicy* choice) -> MachineValue { return name_of(*choice); },
                               [](auto* plain) -> MachineValue { return *plain; }},
                    member);
}

std::string BoundParameter::text() const {
  return std::visit(Overloaded{[&](std::int64_t number) { return spell(number, unit); },
                               [](auto other) { return fmt::to_string(other); }},
                    value());
}

std::string BoundParameter::limits_text() const {
  if (std::holds_alternative<bool*>(member)) return "true or false";
  if (std::holds_alternative<SplitPolicy*>(member)) {
    return fmt::to_string(fmt::join(names(SplitPolicy{}), " or "));
  }
  return fmt::format("{}{}{} to {}", limits.or_zero ? "0, or " : "",
                     limits.power_of_two ? "a power of two, " : "", spell(limits.min, unit),
                     spell(limits.max, unit));
}

void BoundParameter::set(std::string_view text) const {
  const Overloaded read{
      [&](std::int64_t* number) { *number = parse_number(text, unit); },
      [&](bool* on) { *on = choose("value", text, std::array{"false", "true"}) == 1; },
      [&](SplitPolicy* choice) { *choice = from_name<SplitPolicy>("value", text); }};
  within(key, [&] { std::visit(read, member); });
  check();
}

void BoundParameter::check() const {
  if (!std::holds_alternative<std::int64_t*>(member)) return;
  const std::int64_t number = *std::get<std::int64_t*>(member);
  if (number == 0 && limits.or_zero) return;
  if (number < limits.min || number > limits.max ||
      (limits.power_of_two && !std::has_single_bit(static_cast<std::uint64_t>(number)))) {
    refuse("{} is {}, but must be {}", key, text(), limits_text());
  }
}

}  // namespace mlasim
