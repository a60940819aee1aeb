#include "isa/lower/placement.hpp"

#include <limits>
#include <numeric>

#include "kernels/core/error.hpp"

namespace mlasim::lowering {

Placement::Placement(const Plan& plan, std::span<const Split> splits, const Machine& machine)
    : plan_(plan),
      splits_(splits),
      topology_(machine),
      dram_size_(machine.dram.bytes),
      l2_(MemoryMap(machine, !plan.is_language_model).l2_activations),
      dram_({0, machine.dram.bytes.count}),
      homes_(plan.values.size()) {
  find_uses();
  place_in_l1(machine);
  place_on_ev_cores(machine);

  std::vector<std::vector<ValueId>> last_used_by(plan.kernels.size());
  for (ValueId id = 0; id < homes_.size(); ++id) {
    if (const auto& within = plan.values[id].within) {
      homes_[id].memory = kDram;
      homes_[id].address = address(within->first) + within->second;
    } else if (plan.values[id].is_kept()) {
      place_in_dram(id);
    } else if (!homes_[id].writers.empty() && !in_l1(id) && !touches_ev(id)) {
      // The EV's buffers are never reused, since the tiles would then have to wait for it.
      last_used_by[homes_[id].last_use].push_back(id);
    }
  }
  for (std::size_t k = 0; k < plan.kernels.size(); ++k) {
    const ValueId output = plan.kernels[k].output.value;
    if (homes_[output].memory == kLocal) spill(output);
    for (const ValueId id : last_used_by[k]) (in_dram(id) ? dram_ : l2_).release(address(id));
  }
}

void Placement::find_uses() {
  std::vector<std::size_t> loops;  // Where those that are under way began.
  for (std::size_t k = 0; k < plan_.kernels.size(); ++k) {
    const Kernel& kernel = plan_.kernels[k];
    homes_[kernel.output.value].writers.push_back(k);
    homes_[kernel.output.value].last_use = k;
    for (const View& input : kernel.inputs) {
      homes_[input.value].readers.push_back(k);
      homes_[input.value].last_use = k;
    }
    if (kernel.control == Control::kLoop) loops.push_back(k);
    if (kernel.control != Control::kRepeat) continue;
    for (std::size_t inner = loops.back(); inner < k; ++inner) {
      for (const View& input : plan_.kernels[inner].inputs) {
        Home& home = homes_[input.value];
        if (!home.writers.empty() && home.writers.front() < loops.back()) home.last_use = k;
      }
    }
    loops.pop_back();
  }
}

std::optional<Piece> Placement::local_piece(const View& view, const Box& box, Place core) const {
  const Home& home = homes_[view.value];
  if (on_ev_core(view.value)) return whole(view);
  if (home.pieces.empty() || core.kind != PlaceKind::kTile) return std::nullopt;
  const int tile = topology_.index(core);
  for (std::uint32_t i = home.first_piece[tile]; i < home.first_piece[tile + 1]; ++i) {
    if (home.pieces[i].box.contains(box)) return home.pieces[i];
  }
  return std::nullopt;
}

bool Placement::is_of_one_band(ValueId value) const {
  const Home& home = homes_[value];
  const Value& info = plan_.values[value];
  if (home.writers.empty() || info.is_kept() || info.tensor != kNoIndex) return false;
  const std::optional<std::int64_t> band = plan_.kernels[home.writers.front()].band;
  const auto is_in_it = [&](std::size_t kernel) { return plan_.kernels[kernel].band == band; };
  return band && std::ranges::all_of(home.writers, is_in_it) &&
         std::ranges::all_of(home.readers, is_in_it);
}

bool Placement::touches_ev(ValueId value) const {
  const auto on_ev = [&](std::size_t kernel) {
    return plan_.kernels[kernel].core == PlaceKind::kEv;
  };
  return std::ranges::any_of(homes_[value].writers, on_ev) ||
         std::ranges::any_of(homes_[value].readers, on_ev);
}

void Placement::spill(ValueId value) {
  const auto address = touches_ev(value) ? std::nullopt : l2_.allocate(plan_.values[value].bytes());
  if (!address) return place_in_dram(value);
  homes_[value].memory = kL2;
  homes_[value].address = *address;
}

void Placement::place_in_dram(ValueId value) {
  const std::int64_t bytes = plan_.values[value].bytes();
  // A transfer's strides are 32 bits wide.
  require(bytes <= std::numeric_limits<std::int32_t>::max(),
          "a tensor has {} bytes, but must be under 2 GiB", bytes);
  const auto address = dram_.allocate(bytes);
  if (!address) {
    refuse("the network's tensors do not fit the machine's {} bytes of DRAM", dram_size_.count);
  }
  homes_[value].memory = kDram;
  homes_[value].address = *address;
  dram_end_ = std::max(dram_end_, dram_.top());
}

void Placement::place_in_l1(const Machine& machine) {
  std::vector<Lease> leases;
  for (std::size_t k = 0; k < plan_.kernels.size(); ++k) {
    const ValueId value = plan_.kernels[k].output.value;
    if (homes_[value].writers.front() == k) ask_for_l1(value, leases);
  }
  const Area area = MemoryMap(machine).l1_activations;
  const std::vector<std::optional<std::int64_t>> addresses =
      pack(leases, area, plan_.is_language_model ? Precedence::kLongest : Precedence::kLargest);
  for (Home& home : homes_) {
    if (!home.pieces.empty() && !addresses[home.lease]) home.pieces.clear();
    for (Piece& piece : home.pieces) piece.address += addresses[home.lease].value();
    if (!home.pieces.empty()) home.memory = home.pieces.front().memory;
  }

  scratch_.assign(plan_.kernels.size(), {area.begin, machine.l1.bytes.count});
  for (std::size_t i = 0; i < leases.size(); ++i) {
    if (const auto address = addresses[i]) keep_scratch_above(leases[i], *address);
  }
}

void Placement::place_on_ev_cores(const Machine& machine) {
  const MemoryMap map(machine);
  for (std::size_t k = 0; k < plan_.kernels.size(); ++k) {
    const Kernel& kernel = plan_.kernels[k];
    if (kernel.core != PlaceKind::kEv) continue;
    scratch_[k] = {kernel.recipe.has_data() ? map.ev_chunk.end : 0, machine.ev.memory.bytes.count};
  }
  std::vector<Home*> homes;
  std::vector<Lease> leases;
  for (ValueId id = 0; id < homes_.size(); ++id) {
    if (!is_of_one_band(id)) continue;
    homes.push_back(&homes_[id]);
    leases.push_back(
        {aligned(plan_.values[id].bytes()), homes_[id].writers.front(), homes_[id].last_use});
  }
  const auto addresses = pack(leases, map.ev_band, Precedence::kLargest);
  for (std::size_t i = 0; i < leases.size(); ++i) {
    const auto address = addresses[i];
    if (!address) continue;
    homes[i]->memory = splits_[leases[i].first].front().cores;
    homes[i]->address = *address;
    keep_scratch_above(leases[i], *address);
  }
}

void Placement::keep_scratch_above(const Lease& lease, std::int64_t address) {
  for (std::size_t k = lease.first; k <= lease.last; ++k) {
    if (plan_.kernels[k].core != plan_.kernels[lease.first].core) continue;
    scratch_[k].begin = std::max(scratch_[k].begin, address + lease.bytes);
  }
}

void Placement::ask_for_l1(ValueId value, std::vector<Lease>& leases) {
  const Value& info = plan_.values[value];
  if (info.is_kept() || info.is_variable || info.joins_groups || touches_ev(value)) return;
  Home& home = homes_[value];
  std::vector<Piece> pieces;
  std::int64_t bytes = 0;
  for (const std::size_t writer : home.writers) {
    const View& view = plan_.kernels[writer].output;
    if (view.by_address) return;
    for (const Team& team : splits_[writer]) {
      for (const auto& [core, box] : team.shares) {
        pieces.push_back({core, bytes, info.type, view.box_of(box)});
      }
    }
    bytes += aligned(volume(largest_share(splits_[writer])) * size_of(info.type));
  }
  if (!is_within_reach(value, pieces)) return;
  std::ranges::stable_sort(pieces, {}, &Piece::memory);
  home.first_piece.resize(topology_.cores() + 1);
  for (const Piece& piece : pieces) ++home.first_piece[topology_.index(piece.memory) + 1];
  std::partial_sum(home.first_piece.begin(), home.first_piece.end(), home.first_piece.begin());
  home.pieces = std::move(pieces);
  if (const Home* old = input_to_overwrite(home)) {
    home.lease = old->lease;
    leases[home.lease].last = home.last_use;
  } else {
    home.lease = leases.size();
    leases.push_back({bytes, home.writers.front(), home.last_use});
  }
}

const Placement::Home* Placement::input_to_overwrite(const Home& result) const {
  const Kernel& kernel = plan_.kernels[result.writers.front()];
  if (result.writers.size() > 1 || kernel.head || kernel.only_moves()) return nullptr;
  const auto alike = [](const Piece& a, const Piece& b) {
    return a.memory == b.memory && a.address == b.address && a.box == b.box &&
           size_of(a.type) == size_of(b.type);
  };
  const Box all{{}, kernel.shape};
  for (const View& input : kernel.inputs) {
    const Home& old = homes_[input.value];
    const auto moves_elements = [&](const View& view) {
      return view.value == input.value && view.box_of(all) != kernel.output.box_of(all);
    };
    if (!old.pieces.empty() && old.last_use == result.writers.front() &&
        std::ranges::none_of(kernel.inputs, moves_elements) &&
        std::ranges::equal(old.pieces, result.pieces, alike)) {
      return &old;
    }
  }
  return nullptr;
}

// Pieces are boxes only to a reader that sees the value in the same shape, and each that it needs
// costs it a transfer. The share in the middle has the most neighbours, so it stands for all.
bool Placement::is_within_reach(ValueId value, const std::vector<Piece>& pieces) const {
  constexpr std::int64_t kMostPieces = 25;
  const Index& frame = plan_.kernels[homes_[value].writers.front()].output.frame;
  for (const std::size_t reader : homes_[value].readers) {
    const Kernel& kernel = plan_.kernels[reader];
    const std::vector<Share>& shares = splits_[reader].front().shares;
    for (std::size_t input = 0; input < kernel.inputs.size(); ++input) {
      if (kernel.inputs[input].value != value) continue;
      if (kernel.inputs[input].by_address || kernel.inputs[input].frame != frame) return false;
      const Box needed = kernel.needs(input, shares[shares.size() / 2].box, kernel.reduction());
      const auto is_needed = [&](const Piece& piece) { return !(piece.box & needed).empty(); };
      if (std::ranges::count_if(pieces, is_needed) > kMostPieces) return false;
    }
  }
  return true;
}

}  // namespace mlasim::lowering
