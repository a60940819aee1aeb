#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "sim/trace/comparison.hpp"
#include "sim/trace/numbers.hpp"

namespace mlasim::trace {

/// What the user has asked not to compare.
class Masks {
 public:
  /// What is masked in one memory.
  struct OfMemory {
    std::vector<Interval> ranges;
    std::uint64_t address_bits = 0;
    std::uint8_t data_bits = 0;  ///< Of every byte.
  };

  /// Refuses a malformed mask.
  explicit Masks(const CompareOptions& options);

  bool ignores(std::string_view name) const;
  OfMemory of_memory(std::string_view memory) const;
  /// Removes the fields that are masked whole, and clears the masked bits of the others.
  void apply(std::string_view stream, std::vector<Field>& fields) const;

 private:
  struct FieldMask {
    std::string stream;
    std::string key;
    std::vector<TraceByte> bits;  ///< Empty for all.
  };
  struct RangeMask {
    std::string memory;
    Interval range;
  };

  void add(const std::string& mask);

  std::vector<std::string> ignored_;
  std::vector<FieldMask> fields_;
  std::vector<RangeMask> ranges_;
};

}  // namespace mlasim::trace
