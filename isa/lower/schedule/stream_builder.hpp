#pragma once

#include <optional>
#include <vector>

#include "isa/program/program.hpp"

namespace mlasim::lowering {

template <class T>
struct Attached {
  std::uint32_t position = 0;  ///< Of an instruction in its stream, not counting syncs.
  T value;
};

/// What one stream's instructions wait for and signal.
struct Synchronization {
  std::vector<Attached<Wait>> waits;      ///< By position.
  std::vector<Attached<Signal>> signals;  ///< In any order, and each to a single core.
};

/// A stream whose instructions can be given any number of waits and signals. A word has room for
/// one of each, and the rest become syncs on the same unit, just before and just after it.
class StreamBuilder {
 public:
  explicit StreamBuilder(Place core) : stream_{core} {}

  std::uint32_t size() const { return size_; }
  /// Returns its own copy of the operation, which stays where it is until finish().
  const Operation& add(const Operation& operation, std::uint32_t layer,
                       const std::optional<Slice>& slice);
  Stream finish(Synchronization synchronization) &&;

 private:
  Stream stream_;
  /// They grow with the stream, so that the room of a few finished streams can hold the next.
  std::vector<std::vector<Instruction>> pages_;
  std::uint32_t size_ = 0;
};

}  // namespace mlasim::lowering
