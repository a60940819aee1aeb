#include "models/datapath/datapath.hpp"

#include <utility>

#include "kernels/core/backlog.hpp"
#include "kernels/core/parallel.hpp"
#include "models/datapath/memories.hpp"
#include "models/datapath/schedule.hpp"

namespace mlasim {

using datapath::Batch;

class Datapath::State {
 public:
  State(const Program& program, const Topology& topology, WriteObserver observer)
      : memories_(topology, program.constants),
        schedule_(topology),
        observer_(std::move(observer)) {}

  void submit(Place core, const Operation& operation, const Slice* slice) {
    batch_.emplace_back(core, operation, slice);
    if (batch_.size() < kBatchTasks) return;
    if (threads_ > 1) {
      backlog_.push(
          [this, batch = std::exchange(batch_, {})] { apply(batch, /*in_background=*/true); });
      batch_.reserve(kBatchTasks);
    } else {
      drain();
    }
  }

  /// The last, partial batch is applied here, so a short run or a program that often waits for a
  /// value hands nothing between threads.
  void drain() {
    backlog_.finish();
    if (batch_.empty()) return;
    apply(batch_, /*in_background=*/false);
    batch_.clear();
  }

  /// The memory at `place`, with `size` bytes from `offset` up to date.
  datapath::Memory& settled(Place place, std::int64_t offset, std::int64_t size) {
    drain();
    if (place == kDram) {
      memories_.want({offset, offset + size});
      memories_.load_constants(threads_);
    }
    return memories_[place];
  }

 private:
  /// Enough for several rounds over a whole mesh.
  static constexpr std::size_t kBatchTasks = 1024;
  /// Less work than this is done before another thread could join in.
  static constexpr std::int64_t kLeastSharedCost = 20'000;

  void apply(const Batch& batch, bool in_background) {
    // The submitting thread keeps a core to itself for as long as it runs.
    const auto threads = [&] { return threads_ - (in_background && !backlog_.is_awaited()); };
    for (const auto& task : batch) task.prepare(memories_);
    memories_.load_constants(threads());

    for (const auto& round : schedule_.plan(batch)) {
      for (const std::uint32_t task : round.transfers) batch[task].run(memories_, observer_);
      const auto run_lane = [&](std::size_t lane) {
        for (auto task = round.lanes[lane]; task != kNoIndex; task = schedule_.next(task)) {
          batch[task].run(memories_, observer_);
        }
      };
      const int sharers = round.lanes_cost < kLeastSharedCost ? 1 : threads();
      parallel_for(round.lanes.size(), sharers, std::cref(run_lane));
    }
  }

  int threads_ = host_threads();
  datapath::Memories memories_;
  datapath::Schedule schedule_;
  WriteObserver observer_;
  Batch batch_;
  Backlog backlog_;  ///< Last, so that its thread stops before the rest is destroyed.
};

Datapath::Datapath(const Program& program, const Machine& machine, WriteObserver observer)
    : state_(std::make_unique<State>(program, Topology(machine), std::move(observer))) {}

Datapath::~Datapath() = default;

void Datapath::submit(Place core, const Operation& operation, const Slice* slice) {
  state_->submit(core, operation, slice);
}

void Datapath::read(Place memory, std::uint64_t offset, std::span<std::byte> into) {
  const auto begin = static_cast<std::int64_t>(offset);
  state_->settled(memory, begin, std::ssize(into)).read(begin, into);
}

void Datapath::write(Place memory, std::uint64_t offset, std::span<const std::byte> bytes) {
  const auto begin = static_cast<std::int64_t>(offset);
  state_->settled(memory, begin, std::ssize(bytes)).write(begin, bytes);
}

void Datapath::drain() { state_->drain(); }

}  // namespace mlasim
