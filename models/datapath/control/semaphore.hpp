#pragma once

#include <boost/container/small_vector.hpp>
#include <boost/smart_ptr/intrusive_ref_counter.hpp>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>

#include "isa/machine/units.hpp"
#include "isa/program/vector_clock.hpp"

namespace mlasim {

constexpr Cycle kNever{std::numeric_limits<std::int64_t>::max()};

/// The clock of an instruction that has sent a signal, which all who receive it share.
struct SentClock : VectorClock,
                   boost::intrusive_ref_counter<SentClock, boost::thread_unsafe_counter> {
  explicit SentClock(const VectorClock& clock) : VectorClock(clock) {}
};

/// A counting semaphore that remembers who signalled it, so that a wait comes to follow the
/// instructions whose signals it took.
///
/// That order is real only if the wait takes the same signals under any timing. So once the waiter
/// acts on what it took, every other signal must be certain to come later: it must follow the wait,
/// or all that the wait took. One that does neither is a rival.
class Semaphore {
 public:
  static constexpr std::int64_t kMaxCount = 0xFFFF;

  /// Two instructions whose order decides which signal a wait takes.
  struct Rivalry {
    Event wait;
    Event rival;  ///< A signal that could overtake, or a wait that could go first.
  };

  struct Pending {
    Cycle arrival;
    std::int32_t count = 0;
    Serial serial = 0;                             ///< The sender's.
    boost::intrusive_ptr<const SentClock> sender;  ///< Null if no track is kept of order.
  };

  std::int64_t count() const { return count_; }
  /// When the signals sent so far bring it to `count`, or kNever.
  Cycle reaches(std::int64_t count) const {
    if (count > count_) return kNever;
    for (const Pending& signal : pending()) {
      count -= signal.count;
      if (count <= 0) return signal.arrival;
    }
    return Cycle{};
  }

  [[nodiscard]] std::optional<Rivalry> signal(Pending signal);
  /// Takes the signals that arrive first. Without a waiter it keeps no track of order.
  [[nodiscard]] std::optional<Rivalry> take(VectorClock* waiter, std::int32_t count);
  Serial last_taken() const { return last_taken_; }
  /// The waiter is about to act on what it has taken. Until then its waits count as one, so it can
  /// collect unordered signals one by one.
  [[nodiscard]] std::optional<Rivalry> settle();

 private:
  struct Taking {
    Event wait;
    boost::container::small_vector<Event, 1> signals;

    bool precedes(const VectorClock& sender) const;
  };

  std::span<const Pending> pending() const {
    return {signals_.data() + spent_, signals_.size() - spent_};
  }

  /// Takes `count`, and calls `visit` with each signal that it takes from.
  template <class Visit>
  void spend(std::int32_t count, Visit visit);

  std::int32_t count_ = 0;
  std::uint32_t spent_ = 0;  ///< So many of the first signals have been taken.
  Serial last_taken_ = 0;
  bool mixed_ = false;  ///< Whether they may come from more than one unit.
  boost::container::small_vector<Pending, 2> signals_;  ///< By arrival.
  Taking settled_;
  Taking open_;
};

}  // namespace mlasim
