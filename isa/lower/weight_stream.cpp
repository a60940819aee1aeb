#include "isa/lower/weight_stream.hpp"

#include "isa/program/unit_cycles.hpp"
#include "kernels/core/error.hpp"

namespace mlasim::lowering {
namespace {

Address address_in(Place place, std::int64_t offset) {
  return {.place = place, .offset = static_cast<std::uint64_t>(offset)};
}

Copy copy(std::int64_t bytes, Address from, Address to) {
  return {{1, 1, 1, static_cast<std::uint32_t>(bytes)}, {from}, {to}};
}

}  // namespace

WeightStream::WeightStream(const Machine& machine, const MemoryMap& map, Scheduler& scheduler,
                           std::vector<Constant>& constants, std::int64_t dram_begin)
    : machine_(machine),
      scheduler_(scheduler),
      constants_(constants),
      dram_end_(dram_begin),
      map_(map) {}

std::int64_t WeightStream::store(std::int64_t bytes, std::function<SharedBytes()> load) {
  const std::int64_t address = std::exchange(dram_end_, dram_end_ + bytes);
  require(dram_end_ <= machine_.dram.bytes.count,
          "the weights do not fit the machine's {} bytes of DRAM", machine_.dram.bytes.count);
  constants_.push_back(
      {static_cast<std::uint64_t>(address), static_cast<std::uint64_t>(bytes), std::move(load)});
  return address;
}

void WeightStream::start_kernel(const Split& split) {
  split_ = &split;
  in_l1_.clear();
}

std::int64_t WeightStream::deliver(std::int64_t dram_address, std::int64_t bytes,
                                   std::size_t team) {
  if (const auto present = in_l1_.find({team, dram_address}); present != in_l1_.end()) {
    return present->second.begin;
  }
  if ((*split_)[team].cores.kind == PlaceKind::kEv) {
    slot_ = map_.ev_chunk;
  } else if (bytes > slot_.size()) {
    slot_ = l1_.allocate(bytes);
  }
  const auto first = in_l1_.lower_bound({team, 0});
  for (auto old = first; old != in_l1_.end() && old->first.first == team;) {
    const bool overwritten = old->second.begin < slot_.end && slot_.begin < old->second.end;
    old = overwritten ? in_l1_.erase(old) : std::next(old);
  }
  in_l1_[{team, dram_address}] = slot_;
  send(address_in(kDram, dram_address), bytes, team);
  return slot_.begin;
}

std::int64_t WeightStream::stream(std::span<const Area> parts, std::size_t team,
                                  std::int64_t spare) {
  std::int64_t bytes = spare;
  for (const Area& part : parts) bytes += aligned(part.size());
  if (bytes > slot_.size()) slot_ = l1_.allocate(bytes);
  const Place corner = (*split_)[team].cores;
  const Place engine = dma_engine((corner.row * machine_.mesh.columns + corner.column) *
                                  machine_.dma.engines / machine_.tiles());
  std::int64_t address = slot_.begin;
  for (const Area& part : parts) {
    send_by(engine, address_in(kDram, part.begin), {address, address + part.size()}, team);
    address += aligned(part.size());
  }
  return slot_.begin;
}

bool WeightStream::engines_serve(std::size_t team) const {
  return may_use_engines_ && machine_.dma.engines > 0 &&
         (*split_)[team].cores.kind == PlaceKind::kTile;
}

void WeightStream::send(Address source, std::int64_t bytes, std::size_t team) {
  const std::int64_t engines = machine_.dma.engines;
  const bool all_engines_send = machine_.compiler.split == SplitPolicy::kBest &&
                                split_->size() > 1 &&
                                dram_bytes_per_cycle(machine_) >
                                    static_cast<double>(machine_.dma.engine_bytes_per_cycle.count);
  Place sender = dma_engine(0);
  if (engines_serve(team) && all_engines_send) {
    sender = dma_engine(static_cast<std::int64_t>(team) % engines);
  } else if (engines_serve(team) && map_.l2_weights.size() > 0) {
    const Address staged = address_in(kL2, l2_.allocate(bytes).begin);
    scheduler_.add(dma_engine(1 + prefetches_++ % (engines - 1)), copy(bytes, source, staged));
    source = staged;
  }
  send_by(sender, source, {slot_.begin, slot_.begin + bytes}, team);
}

void WeightStream::send_by(Place engine, Address source, Area destination, std::size_t team) {
  const Place cores = (*split_)[team].cores;
  const std::vector<Share>& shares = (*split_)[team].shares;
  const auto copy_to = [&](Place place) {
    return copy(destination.size(), source, address_in(place, destination.begin));
  };
  if (machine_.dma.engines == 0 || cores.kind == PlaceKind::kEv) {
    for (const Share& share : shares) scheduler_.add(share.core, copy_to(kLocal));
  } else {
    scheduler_.add(may_use_engines_ ? engine : shares.front().core, copy_to(cores));
  }
}

}  // namespace mlasim::lowering
