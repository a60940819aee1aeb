#include "sim/explore/requirement.hpp"

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <charconv>
#include <cmath>
#include <limits>

#include "kernels/core/error.hpp"
#include "kernels/core/names.hpp"
#include "kernels/core/text.hpp"

namespace mlasim {
namespace {

std::string stripped(std::string_view text) { return std::string(trimmed(text, " \t\n\v\f\r")); }

double parse_bound(const std::string& text, const std::string& key) {
  constexpr std::array kSizes{"B", "KiB", "MiB", "GiB"};
  double number = 0;
  const char* const end = text.data() + text.size();
  const auto [rest, error] = std::from_chars(text.data(), end, number);
  require(error == std::errc{} && std::isfinite(number), "'{}' is not a number", text);
  if (rest == end) return number;
  require(boost::icontains(key, "bytes") || boost::iequals(key, "sram"),
          "'{}' is not a plain number; a figure's name gives its unit", text);
  const std::size_t power = choose("unit", stripped({rest, end}), kSizes);
  return std::ldexp(number, 10 * static_cast<int>(power));
}

}  // namespace

bool Requirement::is_met_by(double value) const {
  if (value == bound) return relation == Relation::kAtLeast || relation == Relation::kAtMost;
  return (value > bound) == (relation == Relation::kAtLeast || relation == Relation::kAbove);
}

double Requirement::shortfall(double value) const {
  if (is_met_by(value) || value == bound) return 1;
  const auto [less, more] = std::minmax(value, bound);
  return less > 0 ? more / less : std::numeric_limits<double>::max();
}

std::string Requirement::text() const {
  return fmt::format("{}{}{} {} {}", model, model.empty() ? "" : ": ", key, name_of(relation),
                     bound);
}

Requirement parse_requirement(std::string_view text) {
  std::string plain(text);
  for (const auto& [typed, meant] :
       {std::pair("\u2265", ">="), {"\u2264", "<="}, {"=>", ">="}, {"=<", "<="}}) {
    boost::replace_all(plain, typed, meant);
  }
  const std::size_t sign = plain.find_last_of("<>");
  require(sign != std::string::npos,
          "it needs >=, <=, > or <, as in 'fps>=30'; without the quotes a shell takes > for a "
          "redirection");
  const std::size_t length = plain.compare(sign + 1, 1, "=") == 0 ? 2 : 1;
  const std::size_t colon = plain.rfind(':', sign);
  const std::size_t start = colon == std::string::npos ? 0 : colon + 1;
  Requirement requirement{.model = stripped(plain.substr(0, start == 0 ? 0 : colon)),
                          .key = stripped(plain.substr(start, sign - start)),
                          .relation = from_name<Relation>("relation", plain.substr(sign, length))};
  require(requirement.key.find_first_of("<>") == std::string::npos,
          "it takes one comparison; give --require again for another");
  requirement.bound = parse_bound(stripped(plain.substr(sign + length)), requirement.key);
  return requirement;
}

}  // namespace mlasim
