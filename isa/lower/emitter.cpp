#include "isa/lower/emitter.hpp"

#include <map>

#include "isa/lower/linear/emitter.hpp"
#include "isa/lower/schedule/linker.hpp"
#include "isa/lower/weight_stream.hpp"
#include "isa/lower/worker.hpp"
#include "kernels/core/error.hpp"

namespace mlasim::lowering {
namespace {

/// The blocks of a share, counted from its corner: for each block of pixels, each block of
/// channels. Channels are counted from the kernel's first, and a block is either within a group or
/// whole groups.
template <class Visit>
void for_each_block(const Kernel& kernel, const Box& share, const Index& size, Visit visit) {
  const Box corner = Box{{}, share.extents}.with(kChannels, 0, 1);
  const bool within_groups = kernel.head && (kernel.head->mixes_channels() ||
                                             size[kChannels] < kernel.head->group_outputs);
  for_each_box(corner, size, [&](const Box& pixels) {
    for (std::int64_t first = share.origin[kChannels], end = 0; first < share.end(kChannels);
         first = end) {
      end = std::min(first + size[kChannels], share.end(kChannels));
      if (within_groups) end = std::min(end, round_up(first + 1, kernel.head->group_outputs));
      visit(pixels.with(kChannels, first, end - first));
    }
  });
}

/// A team, and the steps that its cores take together, so that one chunk serves them all.
struct Crew {
  struct Step {
    Box block;
    Box part;
  };

  Crew(const Job& job, const Team& its_team) : team(its_team) {
    workers.reserve(team.shares.size());
    for (const Share& share : team.shares) workers.emplace_back(job, team, share.core);
    for_each_block(job.kernel, team.shares.front().box, job.tiling.block, [&](const Box& block) {
      for_each_box(job.kernel.reduction(), job.tiling.part,
                   [&](const Box& part) { steps.push_back({block, part}); });
    });
  }

  void take(const Step& step, const ChunkLayout& layout, std::int64_t chunk) {
    for (std::size_t i = 0; i < workers.size(); ++i) {
      const Box& share = team.shares[i].box;
      const Box own = step.block.moved_by(share.with(kChannels, 0, 0).origin) & share;
      if (!own.empty()) workers[i].step(own, step.part, layout, chunk);
    }
  }

  const Team& team;
  std::vector<Worker> workers;
  std::vector<Step> steps;
};

class Emitter {
 public:
  Emitter(const std::shared_ptr<const Plan>& plan, Program& program)
      : plan_(plan),
        program_(program),
        splits_(split_plan(*plan, program.machine)),
        placement_(*plan, splits_, program.machine),
        scheduler_(program.machine),
        weights_(program.machine, MemoryMap(program.machine, !plan->is_language_model), scheduler_,
                 program.constants, placement_.dram_end()) {}

  void run() {
    const auto offset = [&](ValueId id) {
      return static_cast<std::uint64_t>(placement_.address(id));
    };
    for (const ValueId id : plan_->inputs) {
      program_.inputs.push_back({plan_->values[id].tensor, offset(id)});
    }
    for (const ValueId id : plan_->outputs) {
      program_.outputs.push_back({plan_->values[id].tensor, offset(id)});
    }
    for (ValueId id = 0; id < plan_->values.size(); ++id) {
      if (const auto& constant = plan_->values[id].constant) {
        program_.constants.push_back({offset(id), constant->bytes().size(),
                                      [bytes = constant->storage()] { return bytes; }});
      }
    }
    for_each_kernel(&Emitter::tile_kernel);
    for_each_kernel(&Emitter::emit_kernel);
    blocks_.push_back({scheduler_.finish()});
    program_.streams = link_blocks(std::move(blocks_), program_.machine);
  }

 private:
  void for_each_kernel(void (Emitter::*pass)(std::size_t)) {
    for (std::size_t k = 0; k < plan_->kernels.size(); ++k) {
      const std::uint32_t layer = plan_->kernels[k].layer;
      within(layer == kNoIndex ? "the states"
                               : fmt::format("layer {} ({})", layer, program_.layers[layer].name),
             [&] { (this->*pass)(k); });
    }
  }

  /// Counts the instructions that compute, so that too long a program shows before any is made.
  void tile_kernel(std::size_t index) {
    const Kernel& kernel = plan_->kernels[index];
    Tiling& tiling = tilings_.emplace_back();
    if (kernel.control || kernel.host_call || kernel.linear || kernel.only_moves()) return;
    tiling = choose_tiling(kernel, workspace_of(index), program_.machine);
    const std::int64_t parts = volume(steps_in(kernel.reduction().extents, tiling.part));
    const std::int64_t in_a_block = (kernel.head ? parts : 0) + std::ssize(kernel.recipe.steps());
    for (const Team& team : splits_[index]) {
      for (const Share& share : team.shares) {
        computing_ += volume(steps_in(share.box.extents, tiling.block)) * in_a_block;
        Scheduler::require_room_for(computing_);
      }
    }
  }

  void emit_kernel(std::size_t index) {
    const Kernel& kernel = plan_->kernels[index];
    scheduler_.set_layer(kernel.layer);
    if (kernel.control) return end_block(kernel, *kernel.control);
    if (kernel.host_call) return call_host(kernel, *kernel.host_call);
    if (kernel.linear) {
      const Split& split = splits_[index];
      const LinearTiling tiling =
          tile_linear(*plan_, kernel, split, placement_.scratch(index), program_.machine);
      return emit_linear({plan_, kernel, split, placement_, tiling}, weights_, scheduler_);
    }
    const Job job{*plan_,
                  kernel,
                  placement_,
                  scheduler_,
                  tilings_[index],
                  kernel.recipe.assign_temporaries(),
                  program_.machine.ev.vector.lanes};
    if (!kernel.only_moves()) return emit_steps(job, splits_[index]);
    for (const Team& team : splits_[index]) {
      for (const auto& [core, box] : team.shares) Worker(job, team, core).move(box);
    }
  }

  /// Of a view's first element.
  Address address_of(const View& view) const {
    Address address;
    placement_.for_each_piece(view, {{}, {1, 1, 1, 1}}, [&](const Piece& piece, const Box& box) {
      address = {piece.memory, {}, static_cast<std::uint64_t>(piece.address_of(box.origin))};
    });
    return address;
  }

  void end_block(const Kernel& kernel, Control control) {
    blocks_.push_back({scheduler_.finish(), control, kernel.layer,
                       decides(control) ? address_of(kernel.inputs[0]) : Address{}});
    for (const Stream& stream : blocks_.back().streams) {
      instructions_ += std::ssize(stream.instructions);
    }
    Scheduler::require_room_for(instructions_);
    depth_ += static_cast<int>(opens(control)) - static_cast<int>(closes(control));
    weights_.use_engines(depth_ == 0);
  }

  void call_host(const Kernel& kernel, HostCall call) {
    call.operands = address_of(kernel.inputs[0]);
    call.results = address_of(kernel.output);
    scheduler_.add(tile_at(0, 0), call);
  }

  /// The teams take turns, so that none waits for its weights until another has had all of its own.
  void emit_steps(const Job& job, const Split& split) {
    std::vector<Crew> crews;
    std::size_t turns = 0;
    for (const Team& team : split) {
      turns = std::max(turns, crews.emplace_back(job, team).steps.size());
    }
    weights_.start_kernel(split);
    for (std::size_t turn = 0; turn < turns; ++turn) {
      weights_.start_turn();
      for (std::size_t number = 0; number < crews.size(); ++number) {
        if (turn >= crews[number].steps.size()) continue;
        const Crew::Step& step = crews[number].steps[turn];
        const ChunkLayout layout(job.kernel, step.block.extents[kChannels], step.part);
        const std::int64_t chunk =
            layout.bytes == 0
                ? 0
                : weights_.deliver(stored(job.kernel, step.block, step.part, layout.bytes),
                                   layout.bytes, number);
        crews[number].take(step, layout, chunk);
      }
    }
    for (Crew& crew : crews) {
      for (Worker& worker : crew.workers) worker.store();
    }
  }

  /// The DRAM address of a step's chunk, which every block of pixels shares.
  std::int64_t stored(const Kernel& kernel, const Box& block, const Box& part, std::int64_t bytes) {
    const bool by_channel = (kernel.head && (kernel.head->weights || kernel.head->bias)) ||
                            std::ranges::any_of(kernel.recipe.steps(), &Recipe::Step::per_channel);
    const Box channels =
        by_channel ? Box{}.with(kChannels, block.origin[kChannels], block.extents[kChannels])
                   : Box{};
    const auto [chunk, is_new] = chunks_.try_emplace({kernel.original, channels, part});
    if (is_new) {
      chunk->second =
          weights_.store(bytes, [kept = std::shared_ptr<const Kernel>(plan_, &kernel), block,
                                 part] { return pack_chunk(*kept, block, part); });
    }
    return chunk->second;
  }

  Workspace workspace_of(std::size_t index) const {
    using enum Workspace::Distance;
    const Kernel& kernel = plan_->kernels[index];
    const auto operand = [&](const View& view) {
      return Workspace::Operand{plan_->values[view.value].type,
                                placement_.in_l1(view.value) || placement_.on_ev_core(view.value)
                                    ? kOwnMemory
                                : placement_.in_dram(view.value) ? kOffChip
                                                                 : kInL2};
    };
    Workspace workspace{.share = largest_share(splits_[index]),
                        .scratch = placement_.scratch(index),
                        .output = operand(kernel.output)};
    for (const View& input : kernel.inputs) workspace.inputs.push_back(operand(input));
    for (const Team& team : splits_[index]) {
      workspace.cores += std::ssize(team.shares);
      for (const auto& [core, box] : team.shares) {
        for (std::size_t i = 0; i < kernel.inputs.size(); ++i) {
          auto& distance = workspace.inputs[i].distance;
          const Box needed = kernel.needs(i, box, kernel.reduction());
          if (distance == kOwnMemory &&
              (kernel.is_packed(i) || !placement_.local_piece(kernel.inputs[i], needed, core))) {
            distance = kOtherTiles;
          }
        }
      }
    }
    if (const Team& team = splits_[index].front(); team.shares_matrix) {
      workspace.inputs[1].sharers = std::ssize(team.shares);
    }
    for (const auto& [input, data] : kernel.carried) workspace.inputs[input].distance = kOwnMemory;
    if (plan_->is_language_model) workspace.step_cycles = language_step_cycles(workspace.cores);
    return workspace;
  }

  std::shared_ptr<const Plan> plan_;
  Program& program_;
  std::vector<Split> splits_;
  Placement placement_;
  std::vector<Tiling> tilings_;  ///< By kernel.
  std::int64_t computing_ = 0;   ///< Instructions of those, on all cores.
  std::vector<Block> blocks_;
  std::int64_t instructions_ = 0;  ///< In those.
  int depth_ = 0;                  ///< Of branches and loops.
  Scheduler scheduler_;
  WeightStream weights_;
  /// The chunks so far, by original kernel, channels and part.
  std::map<std::tuple<std::size_t, Box, Box>, std::int64_t> chunks_;
};

}  // namespace

void emit(const std::shared_ptr<const Plan>& plan, Program& program) {
  Emitter(plan, program).run();
}

}  // namespace mlasim::lowering
