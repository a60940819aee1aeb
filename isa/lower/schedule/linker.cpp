#include "isa/lower/schedule/linker.hpp"

#include <map>
#include <set>

#include "isa/lower/arena.hpp"
#include "isa/lower/schedule/scheduler.hpp"
#include "isa/lower/schedule/semaphores.hpp"
#include "kernels/core/error.hpp"

namespace mlasim::lowering {
namespace {

using Cores = std::set<Place>;
/// By core, an instruction of its stream.
using Positions = std::map<Place, std::uint32_t>;

constexpr Place kLeader = tile_at(0, 0);
constexpr Register kFlag{1};
constexpr Wait kReleased{semaphores::kRelease, 1};

class Linker {
 public:
  Linker(std::vector<Block> blocks, const Machine& machine)
      : blocks_(std::move(blocks)), topology_(machine) {}

  std::vector<Stream> run() && {
    present_ = cores_of(0, 1);
    for (std::size_t i = 0; i + 1 < blocks_.size(); ++i) {
      layer_ = blocks_[i].layer;
      const std::int64_t arrivals = append(blocks_[i], /*arrives=*/true);
      if (open_.empty()) present_ = cores_of(i + 1, last_block_within(i) + 1);
      link(blocks_[i], arrivals);
      if (open_.empty()) admit(cores_of(i + 1, i + 2));
    }
    append(blocks_.back(), /*arrives=*/false);

    std::vector<Stream> streams;
    for (auto& [core, stream] : streams_) {
      stream.core = core;
      if (!stream.instructions.empty()) streams.push_back(std::move(stream));
    }
    return streams;
  }

 private:
  /// A branch or a loop that has begun.
  struct Open {
    Positions top;    ///< Where a loop starts again.
    Positions skips;  ///< Branches that go to the end of the block under way.
  };

  Cores cores_of(std::size_t first, std::size_t end) const {
    Cores cores{kLeader};
    for (std::size_t i = first; i < end; ++i) {
      for (const Stream& stream : blocks_[i].streams) cores.insert(stream.core);
    }
    return cores;
  }

  /// Of the branch or loop that comes after the block at `position`.
  std::size_t last_block_within(std::size_t position) const {
    for (int depth = 1; depth > 0;) {
      const Control next = blocks_.at(++position).next;
      depth += static_cast<int>(opens(next)) - static_cast<int>(closes(next));
    }
    return position;
  }

  void link(const Block& block, std::int64_t arrivals) {
    if (arrivals > 0) {
      require(arrivals <= 0xFFFF, "a branch cannot wait for {} units", arrivals);
      add(kLeader, Sync{}, {semaphores::kArrival, static_cast<std::uint16_t>(arrivals)});
    }
    if (decides(block.next)) {
      if (opens(block.next)) open_.emplace_back();
      open_.back().skips = skip_unless(block.condition);
      return;
    }
    release(present_);
    if (block.next == Control::kLoop) {
      open_.push_back({.top = here()});
      return;
    }
    Positions jumps;
    if (block.next != Control::kEnd) jumps = add_to_all(Branch{});
    Open& open = open_.back();
    if (block.next == Control::kRepeat) aim(jumps, open.top);
    aim(std::exchange(open.skips, jumps), here());
    if (closes(block.next)) open_.pop_back();
  }

  /// Adds a block's instructions. Returns how many signals tell the leader that they are done.
  std::int64_t append(Block& block, bool arrives) {
    std::int64_t arrivals = 0;
    Cores idle = present_;
    idle.erase(kLeader);
    for (Stream& part : block.streams) {
      idle.erase(part.core);
      if (arrives) arrivals += add_arrivals(part);
      Stream& stream = streams_[part.core];
      for (Instruction& instruction : part.instructions) {
        if (instruction.slice != kNoIndex) {
          instruction.slice += static_cast<std::uint32_t>(stream.slices.size());
        }
        stream.instructions.push_back(instruction);
      }
      stream.slices.insert(stream.slices.end(), part.slices.begin(), part.slices.end());
    }
    block.streams = {};
    if (!arrives) return 0;
    // The leader must not replace a condition that one of these has yet to load.
    for (const Place core : idle) add(core, Sync{}, {}, arrival_from(core));
    return arrivals + std::ssize(idle);
  }

  static Signal arrival_from(Place core) {
    return {semaphores::kArrival, 1, core == kLeader ? kLocal : kLeader};
  }

  /// Has each unit signal after its last instruction.
  static std::int64_t add_arrivals(Stream& part) {
    std::map<UnitKind, std::size_t> last;
    for (std::size_t i = 0; i < part.instructions.size(); ++i) {
      last[unit_of(part.instructions[i].operation)] = i;
    }
    for (auto [unit, position] : last) {
      if (part.instructions[position].signal.count > 0) {
        const std::uint32_t layer = part.instructions[position].layer;
        position = part.instructions.size();
        part.instructions.push_back({.operation = Sync{unit}, .layer = layer});
      }
      part.instructions[position].signal = arrival_from(part.core);
    }
    return std::ssize(last);
  }

  /// Lets in the cores that had no part in the branch or loop which has just ended.
  void admit(Cores cores) {
    std::erase_if(cores, [&](Place core) { return present_.contains(core); });
    release(cores);
    present_.merge(cores);
  }

  void release(Cores cores) {
    cores.erase(kLeader);
    if (cores.empty()) return;
    lead(Sync{}, cores);
    for (const Place core : cores) add(core, Sync{}, kReleased);
  }

  /// Returns the branches, which have no targets yet.
  Positions skip_unless(const Address& condition) {
    Cores tiles;
    Place rectangle = kLeader;
    for (const Place core : present_) {
      if (core.kind != PlaceKind::kTile) continue;
      tiles.insert(core);
      rectangle.rows = std::max<std::uint8_t>(rectangle.rows, core.row + 1);
      rectangle.columns = std::max<std::uint8_t>(rectangle.columns, core.column + 1);
    }
    const auto send_to = [&](Place place) {
      return Copy{.from = {condition}, .to = {{.place = place, .offset = flag_in(place)}}};
    };
    // The tiles come last. Their signal lets the leader go on, so it must follow every read.
    Cores others = present_;
    std::erase_if(others, [&](Place core) { return tiles.contains(core); });
    for (const Place core : others) lead(send_to(core), {});
    lead(send_to(rectangle), present_);
    for (const Place core : present_) {
      add(core, Load{{ElementType::kUint8, kFlag, {.offset = flag_in(core)}}}, kReleased);
    }
    return add_to_all(Branch{.when = Condition::kEqual, .a = kFlag});
  }

  std::uint32_t flag_in(Place core) const {
    return static_cast<std::uint32_t>(topology_.capacity(core.kind).count);
  }

  /// An instruction of the leader's, which then releases `cores` with as few signals as it can.
  void lead(const Operation& operation, const Cores& cores) {
    StreamBuilder builder(kLeader);
    builder.add(operation, layer_, std::nullopt);
    Synchronization releases;
    for (const Place core : cores) releases.signals.push_back({0, {semaphores::kRelease, 1, core}});
    for (const Instruction& instruction :
         std::move(builder).finish(std::move(releases)).instructions) {
      add(kLeader, instruction.operation, {}, instruction.signal);
    }
  }

  void add(Place core, const Operation& operation, Wait wait = {}, Signal signal = {}) {
    Scheduler::require_room_for(++instructions_);
    streams_[core].instructions.push_back({operation, wait, signal, layer_});
  }

  Positions add_to_all(const Operation& operation) {
    Positions positions = here();
    for (const Place core : present_) add(core, operation);
    return positions;
  }

  Positions here() {
    Positions positions;
    for (const Place core : present_) {
      positions[core] = static_cast<std::uint32_t>(streams_[core].instructions.size());
    }
    return positions;
  }

  void aim(const Positions& branches, const Positions& targets) {
    for (const auto& [core, position] : branches) {
      std::get<Branch>(streams_[core].instructions[position].operation).target = targets.at(core);
    }
  }

  std::vector<Block> blocks_;
  Topology topology_;
  std::map<Place, Stream> streams_;
  Cores present_;  ///< Those that the last barrier let through.
  std::vector<Open> open_;
  std::uint32_t layer_ = kNoIndex;
  std::int64_t instructions_ = 0;  ///< Those that it adds.
};

}  // namespace

Machine less_flags(Machine machine) {
  for (Bytes* memory : {&machine.l1.bytes, &machine.ev.memory.bytes}) {
    memory->count = std::max<std::int64_t>(memory->count - kAlignment, 0);
  }
  return machine;
}

std::vector<Stream> link_blocks(std::vector<Block> blocks, const Machine& machine) {
  if (blocks.size() == 1) return std::move(blocks.front().streams);
  return Linker(std::move(blocks), machine).run();
}

}  // namespace mlasim::lowering
