#include "isa/program/access_log.hpp"

#include <algorithm>

namespace mlasim {

[[gnu::flatten]] void AccessLog::record(const VectorClock& clock, const Region& region, bool writes,
                                        std::vector<Conflict>& conflicts) {
  History& own = bring_forward(writes ? writes_ : reads_, clock.event().unit);
  own.latest = clock.event().serial;
  search(writes_, own.writes_followed, clock, region, conflicts);
  if (writes) search(reads_, own.reads_followed, clock, region, conflicts);
  append(own, clock.event(), region);
}

AccessLog::History& AccessLog::bring_forward(Histories& histories, UnitId unit) {
  const auto history = std::ranges::find(histories, unit, &History::unit);
  if (history == histories.end()) return histories.emplace_front(History{unit});
  histories.splice(histories.begin(), histories, history);
  return *history;
}

bool AccessLog::overlaps(const Entry& entry, const Region& region) const {
  if (!entry.bounds.meet(region)) return false;
  const auto [begin, end] = entry.bounds;
  if (entry.shape != nullptr) return entry.shape->moved_to(begin).overlaps(region);
  return region.contiguous() || region.overlaps({begin, end - begin});
}

void AccessLog::search(const Histories& histories, Serial& followed, const VectorClock& clock,
                       const Region& region, std::vector<Conflict>& conflicts) const {
  const History* oldest = nullptr;
  for (const History& history : histories) {
    if (history.latest <= followed) break;
    if (history.unit == clock.event().unit) continue;
    oldest = &history;
    if (!history.bounds.meet(region)) continue;
    const Serial known = clock.latest(history.unit);
    if (history.latest <= known) continue;
    for (auto entry = history.entries.rbegin();
         entry != history.entries.rend() && entry->serial > known; ++entry) {
      if (!overlaps(*entry, region)) continue;
      conflicts.push_back(
          {{history.unit, entry->serial, entry->position}, &histories == &writes_, entry->bounds});
      break;
    }
  }
  if (oldest != nullptr && oldest->latest <= clock.latest(oldest->unit)) followed = oldest->latest;
}

const Region* AccessLog::shape_of(const Region& region) {
  if (region.contiguous()) return nullptr;
  if (last_shape_ == nullptr || !last_shape_->is_shaped_like(region)) {
    last_shape_ = &*shapes_.insert(region.moved_to(0)).first;
  }
  return last_shape_;
}

void AccessLog::append(History& history, const Event& event, const Region& region) {
  history.bounds = {std::min(history.bounds.begin, region.begin()),
                    std::max(history.bounds.end, region.end())};

  // An access stands for any earlier one to the same bytes, so a loop over a few buffers does not
  // make the log grow.
  constexpr std::ptrdiff_t kRecent = 6;
  std::vector<Entry>& entries = history.entries;
  const Entry added{{region.begin(), region.end()}, event.serial, event.position, shape_of(region)};
  const auto recent = entries.rbegin() + std::min(kRecent, std::ssize(entries));
  const auto same = std::ranges::find_if(entries.rbegin(), recent, [&](const Entry& entry) {
    return entry.bounds == added.bounds && entry.shape == added.shape;
  });
  if (same != recent) entries.erase(std::prev(same.base()));
  entries.push_back(added);
}

}  // namespace mlasim
