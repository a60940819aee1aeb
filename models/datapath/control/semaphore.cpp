#include "models/datapath/control/semaphore.hpp"

#include <algorithm>
#include <utility>

namespace mlasim {

bool Semaphore::Taking::precedes(const VectorClock& sender) const {
  return sender.follows(wait) ||
         std::ranges::all_of(signals, [&](const Event& signal) { return sender.follows(signal); });
}

std::optional<Semaphore::Rivalry> Semaphore::signal(Pending signal) {
  const VectorClock* const sender = signal.sender.get();
  mixed_ = sender != nullptr && count_ > 0 &&
           (mixed_ || pending().front().sender->event().unit != sender->event().unit);
  count_ += signal.count;
  if (pending().empty() || signals_.back().arrival <= signal.arrival) {
    signals_.push_back(std::move(signal));
  } else {
    const auto later = std::ranges::upper_bound(pending(), signal.arrival, {}, &Pending::arrival);
    signals_.insert(signals_.end() - (pending().end() - later), std::move(signal));
  }
  if (sender == nullptr || settled_.precedes(*sender)) return std::nullopt;
  return Rivalry{settled_.wait, sender->event()};
}

template <class Visit>
void Semaphore::spend(std::int32_t count, Visit visit) {
  count_ -= count;
  while (count > 0) {
    Pending& first = signals_[spent_];
    last_taken_ = first.serial;
    const std::int32_t taken = std::min(count, first.count);
    count -= taken;
    first.count -= taken;
    if (first.count == 0) ++spent_;
    visit(first);
  }
  if (2 * std::size_t{spent_} >= signals_.size()) {
    signals_.erase(signals_.begin(), signals_.begin() + std::exchange(spent_, 0));
  }
}

std::optional<Semaphore::Rivalry> Semaphore::take(VectorClock* waiter, std::int32_t count) {
  if (waiter == nullptr) {
    spend(count, [](const Pending&) {});
    return std::nullopt;
  }
  const Taking& before = open_.signals.empty() ? settled_ : open_;
  const Event earlier_wait = before.wait;
  const Serial earlier_signal = before.signals.empty() ? 0 : before.signals.front().serial;
  spend(count, [&](const Pending& taken) {
    waiter->join(*taken.sender);
    // A unit's signal stands for its earlier ones.
    const Event& signal = taken.sender->event();
    if (open_.signals.empty() || open_.signals.back().unit != signal.unit) {
      open_.signals.emplace_back();
    }
    open_.signals.back() = signal;
  });
  open_.wait = waiter->event();

  // Waits that nothing orders may share one signal, but with two they could swap.
  if (waiter->follows(earlier_wait) || open_.signals.back().serial == earlier_signal) {
    return std::nullopt;
  }
  return Rivalry{earlier_wait, waiter->event()};
}

std::optional<Semaphore::Rivalry> Semaphore::settle() {
  if (open_.signals.empty()) return std::nullopt;
  settled_ = open_;
  open_.signals.clear();
  for (const Pending& signal : pending()) {
    if (!settled_.precedes(*signal.sender)) return Rivalry{settled_.wait, signal.sender->event()};
    if (!mixed_) break;  // One unit's signals keep their order.
  }
  return std::nullopt;
}

}  // namespace mlasim
