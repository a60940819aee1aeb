#include "isa/program/vector_clock.hpp"

#include <span>
#include <utility>

#include "kernels/core/rounding.hpp"
#include "kernels/core/vectorize.hpp"

namespace mlasim {
namespace {

/// Entries come in blocks of a fixed size, which the compiler turns into vector instructions.
constexpr int kBlock = 16;

MLASIM_FOR_EACH_HOST void take_later(const Serial* from, Serial* into, std::size_t size) {
  for (std::size_t first = 0; first < size; first += kBlock) {
#pragma GCC ivdep
    for (int i = 0; i < kBlock; ++i) into[first + i] = std::max(into[first + i], from[first + i]);
  }
}

/// The first block from `first` on in which an entry of `ours` is later than that of `theirs`.
MLASIM_FOR_EACH_HOST std::size_t find_later(const Serial* ours, const Serial* theirs,
                                            std::size_t first, std::size_t size) {
  for (; first < size; first += kBlock) {
    Serial signs = 0;
    for (int i = 0; i < kBlock; ++i) signs |= theirs[first + i] - ours[first + i];
    if (signs < 0) break;
  }
  return first;
}

}  // namespace

void VectorClock::join(const VectorClock& other) {
  if (follows(other.event_)) return;
  if (table_ != other.table_ && !knows(other.table_.get())) join_table(other);
  for (int i = 0; i < other.recent_; ++i) learn(other.recent_units_[i], other.recent_serials_[i]);
  learn(other.event_.unit, other.event_.serial);
}

bool VectorClock::is_making_table() const {
  return table_ && table_->users == 1 && table_->maker.serial == event_.serial &&
         table_->maker.unit == event_.unit;
}

void VectorClock::make_table() {
  if (!table_) {
    table_ = new Table{.serials = std::vector<Serial>(round_up(units_, kBlock))};
  } else if (table_->users > 1) {
    table_ = new Table{.serials = table_->serials};
  }
  table_->maker = event_;
  for (int i = 0; i < recent_; ++i) table_->serials[recent_units_[i]] = recent_serials_[i];
  recent_ = 0;
}

// What `other` knows beyond its table, join() goes on to learn.
void VectorClock::join_table(const VectorClock& other) {
  if (other.knows(table_.get())) return adopt(other.table_);
  if (!is_making_table() && trade_for(other.table_)) return;
  make_table();
  take_later(other.table_->serials.data(), table_->serials.data(), table_->serials.size());
}

void VectorClock::adopt(const boost::intrusive_ptr<Table>& table) {
  table_ = table;
  const int before = std::exchange(recent_, 0);
  for (int i = 0; i < before; ++i) {
    if (recent_serials_[i] <= table->serials[recent_units_[i]]) continue;
    recent_units_[recent_] = recent_units_[i];
    recent_serials_[recent_++] = recent_serials_[i];
  }
}

// Without this, a unit that stays a little ahead of the one that it waits for would need a new
// table for each wait.
bool VectorClock::trade_for(const boost::intrusive_ptr<Table>& table) {
  const Serial* const ours = table_->serials.data();
  const Serial* const theirs = table->serials.data();
  const std::size_t size = table->serials.size();
  std::array<Event, kMostRecent> ahead;
  std::size_t count = 0;
  for (std::size_t first = 0; (first = find_later(ours, theirs, first, size)) < size;) {
    for (const std::size_t end = first + kBlock; first < end; ++first) {
      if (ours[first] <= theirs[first]) continue;
      if (count == ahead.size()) return false;
      ahead[count++] = {static_cast<UnitId>(first), ours[first]};
    }
  }
  adopt(table);
  for (const Event& event : std::span(ahead).first(count)) learn(event.unit, event.serial);
  return true;
}

void VectorClock::learn(UnitId unit, Serial serial) {
  if (serial <= latest(unit)) return;
  int slot = 0;
  while (slot < recent_ && recent_units_[slot] != unit) ++slot;
  if (slot == kMostRecent) make_table();
  if (is_making_table() && recent_ == 0) {
    table_->serials[unit] = serial;
    return;
  }
  recent_units_[slot] = static_cast<std::uint16_t>(unit);
  recent_serials_[slot] = serial;
  if (slot == recent_) ++recent_;
}

}  // namespace mlasim
