#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace mlasim {

enum class Relation : std::uint8_t { kAtLeast, kAtMost, kAbove, kBelow };
constexpr auto names(Relation /*tag*/) { return std::array{">=", "<=", ">", "<"}; }

/// A bound on one of a point's figures.
struct Requirement {
  std::string model;  ///< If empty, it is for each model that has the figure.
  std::string key;
  Relation relation = Relation::kAtLeast;
  double bound = 0;

  bool is_met_by(double value) const;
  /// By what factor a value would have to change to reach the bound. At least 1.
  double shortfall(double value) const;
  /// As in "frames_per_second >= 30".
  std::string text() const;
};

/// Reads KEY>=NUMBER or MODEL:KEY>=NUMBER, with any Relation. A size may end in KiB, MiB or GiB.
/// The key is as it was typed.
Requirement parse_requirement(std::string_view text);

}  // namespace mlasim
