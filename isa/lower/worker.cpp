#include "isa/lower/worker.hpp"

#include <numeric>
#include <utility>

namespace mlasim::lowering {
namespace {

LocalAddress local(std::int64_t address) { return {.offset = static_cast<std::uint32_t>(address)}; }

Operand read_as(ElementType type, Operand operand) {
  operand.type = type;
  return operand;
}

/// The axis that takes the fewest passes if the lanes lie along it.
Axis fullest_axis(const Index& extents, std::int64_t lanes) {
  return std::ranges::min({kChannels, kColumns, kRows, kBatch}, {}, [&](Axis axis) {
    return volume(extents) / extents[axis] * ceil_div(extents[axis], lanes);
  });
}

}  // namespace

Worker::Worker(const Job& job, const Team& team, Place core)
    : job_(job),
      kernel_(job.kernel),
      team_(team),
      core_(core),
      staged_(kernel_.inputs.size()),
      inputs_(kernel_.inputs.size()) {}

void Worker::move(const Box& share) {
  const Box box = kernel_.output.box_of(share);
  job_.placement.for_each_piece(kernel_.output, box, [&](const Piece& home, const Box& /*all*/) {
    if (kernel_.inputs.empty()) {
      job_.scheduler.add(core_, fill_of(home, box, kernel_.fill, core_), slice_of(box));
      return;
    }
    const View& input = kernel_.inputs.front();
    Index offset = kernel_.output.origin;
    for (const Axis axis : kAxes) offset[axis] -= input.origin[axis];
    job_.placement.for_each_piece(input, input.box_of(share), [&](Piece source, const Box& held) {
      source.box = source.box.moved_by(offset);
      const Box moved = held.moved_by(offset);
      job_.scheduler.add(core_, copy_between(source, home, moved, core_), slice_of(moved));
    });
  });
}

// The DMA unit keeps to its order, and a store waits for its block to be computed. So the store
// comes after the next block's fetches, which can then overlap the computing.
void Worker::step(const Box& block, const Box& part, const ChunkLayout& layout,
                  std::int64_t chunk) {
  const bool finishes = kernel_.finishes(part);
  for (std::size_t i = 0; i < (finishes ? kernel_.inputs.size() : kernel_.head_inputs()); ++i) {
    if (const auto carried = layout.carried.find(i); carried != layout.carried.end()) {
      const View& view = kernel_.inputs[i];
      inputs_[i] = in_scratch(chunk + carried->second, type_of(view), {{}, view.frame})
                       .operand(view.box_of(block).origin, view.repeats);
      continue;
    }
    const Box& fetched_part = job_.tiling.fetch_whole && i == 0 ? kernel_.reduction() : part;
    inputs_[i] = fetch(i, kernel_.needs(i, block, fetched_part), kernel_.needs(i, block, part));
  }
  if (Kernel::starts(part) && !kernel_.has<Scatter>()) start_block(block);
  if (kernel_.head) {
    job_.scheduler.add(core_,
                       kernel_.head->bind(block, part, head_operands(block, part, layout, chunk)),
                       finishes && kernel_.recipe.empty() ? result_slice_ : std::nullopt);
  }
  if (finishes) run_recipe(block, layout, chunk);
}

void Worker::start_block(const Box& block) {
  store();
  const Box box = kernel_.output.box_of(block);
  if (const auto home = job_.placement.local_piece(kernel_.output, box, core_)) {
    result_ = home->operand(box.origin);
    result_slice_ = slice_of(box);
  } else {
    unstored_ = in_scratch(job_.tiling.output.at(blocks_), type_of(kernel_.output), box);
    result_ = unstored_->operand(box.origin);
  }
  sums_ = result_;
  if (job_.tiling.sums.count > 0) {
    sums_ =
        in_scratch(job_.tiling.sums.at(blocks_), kernel_.sums_type(), block).operand(block.origin);
  }
  ++blocks_;
}

Head::Operands Worker::head_operands(const Box& block, const Box& part, const ChunkLayout& layout,
                                     std::int64_t chunk) const {
  const std::size_t own = kernel_.head_inputs();
  Head::Operands operands{kernel_.needs(0, block, part), inputs_[0], sums_,
                          own > 1 ? inputs_[1].address : local(chunk),
                          own > 2 ? inputs_[2].address : local(chunk + layout.bias)};
  if (kernel_.has<Gather>() || kernel_.has<Scatter>()) {
    const View& view = kernel_.has<Gather>() ? kernel_.inputs[1] : kernel_.output;
    const Piece table = job_.placement.whole(view);
    operands.table = {
        table.memory,
        {},
        static_cast<std::uint64_t>(table.address_of({0, 0, 0, block.origin[kChannels]}))};
    operands.table_rows = view.frame[kColumns];
  }
  return operands;
}

void Worker::store() {
  if (!unstored_) return;
  const Piece result = *std::exchange(unstored_, std::nullopt);
  job_.placement.for_each_piece(kernel_.output, result.box, [&](const Piece& home, const Box& box) {
    job_.scheduler.add(core_, copy_between(result, home, box, core_), slice_of(box));
  });
}

/// Makes sure that `held` is in the core's memory, and gives the operand that starts at `used`.
Operand Worker::fetch(std::size_t input, const Box& held, const Box& used) {
  const View& view = kernel_.inputs[input];
  if (used.empty()) return in_scratch(0, type_of(view), used).operand(used.origin);
  if (view.by_address) return fetch_strided(input, used);
  const bool packed = kernel_.is_packed(input);
  const auto home = job_.placement.local_piece(view, used, core_);
  if (home && !packed) return home->operand(used.origin, view.repeats);
  auto& [staged, turns] = staged_[input];
  if (packed ? staged.box != used : !staged.box.contains(used)) {
    staged = in_scratch(job_.tiling.inputs[input].at(turns++), type_of(view), held);
    Piece to = staged;
    if (packed && team_.shares_matrix) to.memory = team_.cores;
    if (to.memory == core_ || core_ == team_.shares.front().core) {
      job_.placement.for_each_piece(view, held, [&](const Piece& from, const Box& box) {
        job_.scheduler.add(core_, copy_between(from, to, box, core_));
      });
    }
  }
  return staged.operand(used.origin, view.repeats);
}

Operand Worker::fetch_strided(std::size_t input, const Box& box) {
  const View& view = kernel_.inputs[input];
  Piece first = job_.placement.whole(view);
  first.address += size_of(first.type) * std::inner_product(box.origin.begin(), box.origin.end(),
                                                            view.strides.begin(), view.offset);
  if (first.memory == core_) return strided_operand(first, view.strides);
  auto& [staged, turns] = staged_[input];
  const bool is_there = staged.box == box;
  if (!is_there) staged = in_scratch(job_.tiling.inputs[input].at(turns++), first.type, box);
  const StridedFetch fetch(first, view.strides, box.extents, staged.address);
  if (!is_there) {
    for (const Copy& copy : fetch.copies) job_.scheduler.add(core_, copy);
  }
  return fetch.operand;
}

void Worker::run_recipe(const Box& block, const ChunkLayout& layout, std::int64_t chunk) {
  const auto temporary = [&](std::size_t step, ElementType type) {
    return in_scratch(job_.tiling.temporaries.at(job_.temporaries[step]), type, block)
        .operand(block.origin);
  };
  const auto operand = [&](const Term& term) {
    if (term.kind == Term::Kind::kStep) return temporary(term.index, term.type);
    return read_as(term.type, term.kind == Term::Kind::kSums ? sums_ : inputs_[term.index]);
  };
  const std::vector<Recipe::Step>& steps = kernel_.recipe.steps();
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const Recipe::Step& step = steps[i];
    const bool last = i + 1 == steps.size();
    Index extents = block.extents;
    std::array operands{operand(step.operands.front()), operand(step.operands.back()),
                        last ? read_as(step.type, result_) : temporary(i, step.type)};
    // An image has too few channels to fill the lanes. No slice depends on a band's order of axes.
    if (kernel_.band && !step.per_channel()) {
      const Axis axis = fullest_axis(extents, job_.ev_lanes);
      std::swap(extents[axis], extents[kChannels]);
      for (Operand& each : operands) std::swap(each.strides[axis], each.strides[kChannels]);
    }
    const auto& [a, b, result] = operands;
    job_.scheduler.add(
        core_, step.bind(to_extents(extents), a, b, result, local(chunk + layout.step_data[i])),
        last ? result_slice_ : std::nullopt);
  }
}

}  // namespace mlasim::lowering
