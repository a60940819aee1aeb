#include "isa/lower/schedule/stream_builder.hpp"

#include <algorithm>
#include <ranges>

namespace mlasim::lowering {
namespace {

/// Each makes `a` cover `b` too, if that lies next to it and the two make a rectangle of tiles.
bool widen(Place& a, Place b) {
  if (a.row != b.row || a.column + a.columns != b.column) return false;
  a.columns += b.columns;
  return true;
}

bool heighten(Place& a, Place b) {
  if (a.row + a.rows != b.row || a.column != b.column || a.columns != b.columns) return false;
  a.rows += b.rows;
  return true;
}

/// How many are not the first of their instruction.
template <class T>
std::size_t count_extra(const std::vector<Attached<T>>& sorted) {
  std::size_t count = 0;
  for (std::size_t i = 1; i < sorted.size(); ++i) {
    if (sorted[i].position == sorted[i - 1].position) ++count;
  }
  return count;
}

/// Sorts them, and joins those of an instruction that go to a rectangle of tiles.
void merge(std::vector<Attached<Signal>>& signals) {
  std::ranges::sort(signals, {}, [](const Attached<Signal>& attached) {
    const auto& [position, signal] = attached;
    const Place to = signal.cores;
    return std::uint64_t{position} << 32 | std::uint64_t{signal.semaphore} << 24 |
           static_cast<std::uint64_t>(to.kind) << 16 | std::uint64_t{to.row} << 8 | to.column;
  });
  for (const auto extend : {widen, heighten}) {
    const auto absorbs = [&](Attached<Signal>& last, const Attached<Signal>& next) {
      return last.position == next.position && last.value.semaphore == next.value.semaphore &&
             last.value.cores.kind == PlaceKind::kTile &&
             next.value.cores.kind == PlaceKind::kTile &&
             extend(last.value.cores, next.value.cores);
    };
    std::size_t kept = 0;
    for (const Attached<Signal>& signal : signals) {
      if (kept == 0 || !absorbs(signals[kept - 1], signal)) signals[kept++] = signal;
    }
    signals.resize(kept);
  }
}

}  // namespace

const Operation& StreamBuilder::add(const Operation& operation, std::uint32_t layer,
                                    const std::optional<Slice>& slice) {
  if (pages_.empty() || pages_.back().size() == pages_.back().capacity()) {
    pages_.emplace_back().reserve(16 + size_ / 4);
  }
  ++size_;
  Instruction& instruction = pages_.back().emplace_back(operation, Wait{}, Signal{}, layer);
  if (slice) {
    instruction.slice = static_cast<std::uint32_t>(stream_.slices.size());
    stream_.slices.push_back(*slice);
  }
  return instruction.operation;
}

Stream StreamBuilder::finish(Synchronization synchronization) && {
  auto& [waits, signals] = synchronization;
  merge(signals);
  std::vector<Instruction>& all = stream_.instructions;
  all.reserve(size_ + count_extra(waits) + count_extra(signals));
  auto wait = waits.begin();
  auto signal = signals.begin();
  std::uint32_t position = 0;
  for (Instruction& instruction : pages_ | std::views::join) {
    const Sync sync{unit_of(instruction.operation)};
    for (; wait != waits.end() && wait->position == position; ++wait) {
      if (instruction.wait.count > 0)
        all.emplace_back(sync, instruction.wait, Signal{}, instruction.layer);
      instruction.wait = wait->value;
    }
    all.push_back(instruction);
    for (; signal != signals.end() && signal->position == position; ++signal) {
      if (all.back().signal.count > 0) all.emplace_back(sync, Wait{}, Signal{}, instruction.layer);
      all.back().signal = signal->value;
      if (signal->value.cores == stream_.core) all.back().signal.cores = kLocal;
    }
    ++position;
  }
  pages_.clear();
  return std::move(stream_);
}

}  // namespace mlasim::lowering
