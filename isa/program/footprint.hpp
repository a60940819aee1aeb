#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "isa/machine/units.hpp"
#include "isa/program/instruction.hpp"
#include "isa/program/region.hpp"

namespace mlasim {

enum class Use : std::uint8_t { kRead, kWrite, kUpdate };

/// Bytes that an instruction touches, in one memory or in each of a rectangle of tiles.
struct Access {
  Use use = Use::kRead;
  Place place;
  Region region;
  /// Through the memory's ports. More than the region's size if a transfer repeats a run.
  Bytes traffic;
  /// A read whose elements are each replaced by their own result, which is the one way that an
  /// instruction's input may overlap its output.
  bool in_place = false;

  bool reads() const { return use != Use::kWrite; }
  bool writes() const { return use != Use::kRead; }
};

/// All that an operation touches, with what it writes last. Registers count as zero, and a gather
/// or a scatter has only its indices, since the rest depends on their values.
class Footprint {
 public:
  explicit Footprint(const Operation& operation);

  const Access* begin() const { return accesses_.data(); }
  const Access* end() const { return accesses_.data() + size_; }
  bool empty() const { return size_ == 0; }
  const Access& front() const { return accesses_.front(); }
  const Access& back() const { return accesses_[size_ - 1]; }

 private:
  void add(Use use, LocalAddress address, std::int64_t bytes);
  void add(Use use, const Operand& operand, const Extents& shape);
  void add(Use use, const Pattern& pattern, const Extents& shape);
  void add_elementwise(const Operand& input, const Operand& output, const Extents& shape);
  void add_window(const Operand& input, const Window& window, std::uint32_t batch,
                  std::uint32_t channels);
  void add_product(const ArrayProduct& op, std::uint32_t input_channels, std::int64_t weights);

  union {
    std::array<Access, 4> accesses_;  ///< Only those in use are made.
  };
  std::size_t size_ = 0;
};

}  // namespace mlasim
