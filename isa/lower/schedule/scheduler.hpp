#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "isa/lower/schedule/stream_builder.hpp"
#include "isa/program/topology.hpp"

namespace mlasim::lowering {

/// Turns instructions that are right when run one by one, in the order given, into streams that
/// give the same result with all units running at once. Nothing else in the compiler knows of
/// semaphores, and it may reuse any buffer at once.
///
/// The waits of a long program are found on another thread, while the rest is still being added.
class Scheduler {
 public:
  explicit Scheduler(const Machine& machine);
  ~Scheduler();

  /// Refuses a program that is to have more than so many instructions, if that is too many.
  static void require_room_for(std::int64_t instructions);

  /// For the instructions that are added from now on.
  void set_layer(std::uint32_t layer) { layer_ = layer; }
  void add(Place core, const Operation& operation, const std::optional<Slice>& slice = {});
  /// Gives the streams, and starts afresh.
  std::vector<Stream> finish();

 private:
  struct Added {
    int core = 0;
    std::uint32_t position = 0;
    const Operation* operation = nullptr;
  };
  struct Block;

  Topology topology_;
  int threads_;
  std::uint32_t layer_ = kNoIndex;
  std::vector<Added> batch_;  ///< Those whose waits have yet to be asked for.
  std::unique_ptr<Block> block_;
};

}  // namespace mlasim::lowering
