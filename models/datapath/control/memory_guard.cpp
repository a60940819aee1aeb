#include "models/datapath/control/memory_guard.hpp"

namespace mlasim {
namespace {

std::string_view verb(bool writes) { return writes ? "writes" : "reads"; }

std::string describe(Place place, AccessLog::Bounds bounds) {
  return fmt::format("{}:{:#x}..{:#x}", to_string(place), bounds.begin, bounds.end - 1);
}

std::string describe(Place place, const Region& region) {
  return describe(place, AccessLog::Bounds{region.begin(), region.end()});
}

Region region_of(const Program& program, const Port& port) {
  return {static_cast<std::int64_t>(port.offset), program.tensors[port.tensor].byte_size()};
}

}  // namespace

MemoryGuard::MemoryGuard(const Program& program, const Topology& topology,
                         const FaultReporter& reporter)
    : program_(program), topology_(topology), reporter_(reporter), memories_(topology.places()) {
  ByteSet& dram = memories_[topology.index(kDram)].written;
  for (const Port& port : program.inputs) dram.insert(region_of(program, port));
  for (const Constant& constant : program.constants) {
    dram.insert(
        {static_cast<std::int64_t>(constant.offset), static_cast<std::int64_t>(constant.size)});
  }
}

void MemoryGuard::start_frame() {
  for (Memory& memory : memories_) memory.log = {};
}

void MemoryGuard::check_addresses(Place core, const Event& event,
                                  const Footprint& footprint) const {
  if (footprint.empty()) return;
  for (const Access& access : footprint) {
    const PlaceKind kind = seen_from(core, access.place).kind;
    if (access.region.begin() < 0 || access.region.end() > topology_.capacity(kind).count) {
      throw out_of_range(core, event, access);
    }
  }
  // Hardware reads and writes at once, so the result would depend on its pipeline.
  const Access& output = footprint.back();
  for (const Access& input : footprint) {
    if (input.writes() || !output.writes() || input.in_place) continue;
    if (input.region.overlaps(output.region) &&
        includes(seen_from(core, output.place), seen_from(core, input.place))) {
      throw self_overlap(seen_from(core, input.place), event, input, output);
    }
  }
}

void MemoryGuard::check_order(const VectorClock& clock, const Footprint& footprint) {
  for (const Access& access : footprint) {
    topology_.for_each_index(core_of(clock.event().unit), access.place,
                             [&](int memory) { record(memory, clock, access); });
  }
}

void MemoryGuard::check_outputs() const {
  const ByteSet& dram = memories_[topology_.index(kDram)].written;
  for (std::size_t i = 0; i < program_.outputs.size(); ++i) {
    const Port& port = program_.outputs[i];
    if (const auto missing = dram.first_missing(region_of(program_, port))) {
      throw Fault{FaultKind::kUnwrittenRead,
                  fmt::format("the host reads output {} ({}), but nothing wrote dram:{:#x}", i,
                              program_.tensors[port.tensor].name, *missing),
                  i};
    }
  }
}

void MemoryGuard::record(int index, const VectorClock& clock, const Access& access) {
  Memory& memory = memories_[index];
  memory.log.record(clock, access.region, access.writes(), conflicts_);
  if (!conflicts_.empty()) throw race(topology_.place(index), clock.event(), access);
  if (access.reads() && !unwritten_read_) {
    if (const auto missing = memory.written.first_missing(access.region)) {
      unwritten_read_ = unwritten(topology_.place(index), clock.event(), access, *missing);
    }
  }
  if (access.writes()) memory.written.insert(access.region);
}

Fault MemoryGuard::out_of_range(Place core, const Event& event, const Access& access) const {
  const Place place = seen_from(core, access.place);
  return reporter_.blame(FaultKind::kOutOfRange, event, "{} {}, but that memory ends at {:#x}",
                         verb(access.writes()), describe(place, access.region),
                         topology_.capacity(place.kind).count - 1);
}

Fault MemoryGuard::self_overlap(Place place, const Event& event, const Access& input,
                                const Access& output) const {
  return reporter_.blame(FaultKind::kRace, event, "writes {}, which overlaps its own input {}",
                         describe(place, output.region), describe(place, input.region));
}

Fault MemoryGuard::race(Place place, const Event& event, const Access& access) const {
  const AccessLog::Conflict& other = conflicts_.front();
  return reporter_.blame(
      FaultKind::kRace, event, "{} {},\n  and {} {} {},\n  but no wait orders them",
      verb(access.writes()), describe(place, access.region), reporter_.describe(other.event),
      verb(other.wrote), describe(place, other.bounds));
}

Fault MemoryGuard::unwritten(Place place, const Event& event, const Access& access,
                             std::int64_t missing) const {
  return reporter_.blame(FaultKind::kUnwrittenRead, event,
                         "reads {}, but nothing has written {:#x}", describe(place, access.region),
                         missing);
}

}  // namespace mlasim
