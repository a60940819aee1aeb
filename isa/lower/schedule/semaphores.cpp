#include "isa/lower/schedule/semaphores.hpp"

#include <algorithm>

namespace mlasim::lowering {

// The last wait must be over before the new signals come, or it could take them; and before the new
// wait begins, or that could take the old signals.
std::optional<int> SemaphorePool::take(std::span<const VectorClock> senders,
                                       const VectorClock& waiter) {
  LastUse next{waiter.event()};
  if (senders.size() == 1) next.sole_sender = senders.front().event().unit;
  auto use = std::ranges::find_if(uses_, [&](const LastUse& last) {
    const auto follows = [&](const VectorClock& clock) { return clock.follows(last.wait); };
    const bool same_sender = last.sole_sender && last.sole_sender == next.sole_sender;
    return follows(waiter) && (same_sender || std::ranges::all_of(senders, follows));
  });
  if (use == uses_.end()) {
    if (semaphores::kPool + std::ssize(uses_) == semaphores::kArrival) return std::nullopt;
    use = uses_.emplace(use);
  }
  *use = next;
  return semaphores::kPool + static_cast<int>(use - uses_.begin());
}

}  // namespace mlasim::lowering
