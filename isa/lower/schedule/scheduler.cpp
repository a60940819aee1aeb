#include "isa/lower/schedule/scheduler.hpp"

#include <utility>

#include "isa/lower/schedule/synchronizer.hpp"
#include "kernels/core/backlog.hpp"
#include "kernels/core/cancellation.hpp"
#include "kernels/core/error.hpp"
#include "kernels/core/parallel.hpp"

namespace mlasim::lowering {
namespace {

/// At about 150 bytes each, and as many again for synchronisation.
constexpr Serial kMostInstructions = 1 << 24;
/// Fewer are not worth handing to another thread.
constexpr std::size_t kBatchSize = 1024;

}  // namespace

/// All that has been added since the last finish().
struct Scheduler::Block {
  explicit Block(const Topology& topology) : synchronizer(topology) {
    for (int core = 0; core < topology.cores(); ++core) streams.emplace_back(topology.place(core));
  }

  void synchronize(const std::vector<Added>& batch) {
    for (const auto& [core, position, operation] : batch)
      synchronizer.add(core, position, *operation);
  }

  std::vector<StreamBuilder> streams;  ///< By core.
  std::size_t size = 0;
  alignas(64) Synchronizer synchronizer;  ///< In cache lines that the adding thread leaves alone.
  Backlog backlog;  ///< Last, so that its thread stops before the rest is destroyed.
};

Scheduler::Scheduler(const Machine& machine)
    : topology_(machine), threads_(host_threads()), block_(std::make_unique<Block>(topology_)) {}

Scheduler::~Scheduler() = default;

void Scheduler::require_room_for(std::int64_t instructions) {
  require(instructions < kMostInstructions, "the program passes the limit of {} instructions",
          kMostInstructions);
}

void Scheduler::add(Place core, const Operation& operation, const std::optional<Slice>& slice) {
  const int index = topology_.index(core);
  StreamBuilder& stream = block_->streams[index];
  batch_.push_back({index, stream.size(), &stream.add(operation, layer_, slice)});
  if (++block_->size % kBatchSize != 0) return;

  check_cancellation();
  require_room_for(static_cast<std::int64_t>(block_->size));
  auto job = [block = block_.get(), batch = std::exchange(batch_, {})] {
    block->synchronize(batch);
  };
  if (threads_ == 1) return job();
  block_->backlog.push(std::move(job));
}

std::vector<Stream> Scheduler::finish() {
  check_cancellation();
  const std::unique_ptr<Block> block = std::exchange(block_, std::make_unique<Block>(topology_));
  block->backlog.finish();
  block->synchronize(std::exchange(batch_, {}));
  std::vector<Stream> streams(block->streams.size());
  parallel_for(streams.size(), block->size < kBatchSize ? 1 : threads_, [&](std::size_t core) {
    streams[core] =
        std::move(block->streams[core]).finish(block->synchronizer.take(static_cast<int>(core)));
  });
  std::erase_if(streams, [](const Stream& stream) { return stream.instructions.empty(); });
  return streams;
}

}  // namespace mlasim::lowering
