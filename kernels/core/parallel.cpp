#include "kernels/core/parallel.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>

#ifdef __linux__
#include <sched.h>
#endif

#include "kernels/core/cancellation.hpp"
#include "kernels/core/error.hpp"

namespace mlasim {
namespace {

constexpr int kMaxThreads = 1024;

std::atomic<int> chosen_threads = 0;

int usable_cores() {
#ifdef __linux__
  cpu_set_t mask;
  if (sched_getaffinity(0, sizeof mask, &mask) == 0) return CPU_COUNT(&mask);
#endif
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

/// One call of parallel_for. Indices are taken in ascending order and always finished, so the
/// failure that is kept, the lowest, is the one that a plain loop would have met.
class Loop {
 public:
  Loop(std::size_t count, const std::function<void(std::size_t)>& work)
      : count_(count), work_(work), failed_at_(count) {}

  /// Works until no index is left to take.
  void take_part() {
    const CancellationScope scope(token_);
    for (std::size_t index = next_++; index < count_; index = next_++) {
      try {
        check_cancellation();
        work_(index);
      } catch (...) {
        next_ = count_;
        const std::lock_guard lock(mutex_);
        if (index < failed_at_) {
          failed_at_ = index;
          failure_ = std::current_exception();
        }
      }
    }
  }

  void rethrow_failure() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  std::size_t count_;
  const std::function<void(std::size_t)>& work_;
  std::stop_token token_ = cancellation_token();
  std::atomic<std::size_t> next_ = 0;
  std::mutex mutex_;
  std::size_t failed_at_;
  std::exception_ptr failure_;
};

/// Threads that join in one loop at a time. The caller waits only for those that have joined, so a
/// worker that is given no core delays nobody.
class Workers {
 public:
  /// Runs `loop` on this thread and, unless they have another, on up to `wanted` workers.
  void run(Loop& loop, int wanted) {
    const bool shared = offer(loop, wanted);
    loop.take_part();
    if (!shared) return;
    seats_ = 0;
    auto lock = wait_until([this] { return working_ == 0; });
    loop_ = nullptr;
  }

 private:
  bool offer(Loop& loop, int wanted) {
    const std::lock_guard lock(mutex_);
    if (loop_ != nullptr) return false;
    try {
      for (; started_ < wanted; ++started_) std::thread([this] { serve(); }).detach();
    } catch (const std::system_error&) {
      wanted = started_;  // The host has no more threads to give, and fewer will do.
    }
    loop_ = &loop;
    seats_ = wanted;
    changed_.notify_all();
    return true;
  }

  [[noreturn]] void serve() {
    while (true) {
      auto lock = wait_until([this] { return seats_ > 0; });
      --seats_;
      ++working_;
      Loop& loop = *loop_;
      lock.unlock();
      loop.take_part();
      lock.lock();
      seats_ = 0;
      if (--working_ == 0) changed_.notify_all();
    }
  }

  /// Polls briefly before sleeping, as loops come in bursts and waking a thread can take longer
  /// than a loop. Polling yields, so it takes little from other processes on the same cores.
  template <class Condition>
  std::unique_lock<std::mutex> wait_until(Condition holds) {
    using Clock = std::chrono::steady_clock;
    const auto give_up = Clock::now() + std::chrono::microseconds(50);
    while (!holds() && Clock::now() < give_up) std::this_thread::yield();
    std::unique_lock lock(mutex_);
    changed_.wait(lock, holds);
    return lock;
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  Loop* loop_ = nullptr;
  int started_ = 0;
  std::atomic<int> seats_ = 0;  ///< How many more workers may join the loop.
  std::atomic<int> working_ = 0;
};

}  // namespace

int host_threads() {
  const int chosen = chosen_threads;
  return chosen > 0 ? chosen : usable_cores();
}

void set_host_threads(int count) {
  require(count >= 0 && count <= kMaxThreads, "{} host threads is outside 0 to {}", count,
          kMaxThreads);
  chosen_threads = count;
}

void parallel_for(std::size_t count, const std::function<void(std::size_t)>& work) {
  parallel_for(count, count > 1 ? host_threads() : 1, work);
}

void parallel_for(std::size_t count, int threads, const std::function<void(std::size_t)>& work) {
  if (count <= 1 || threads <= 1) {
    for (std::size_t index = 0; index < count; ++index) {
      check_cancellation();
      work(index);
    }
    return;
  }
  // Never destroyed: its threads last as long as the process, and a forked child has none to join.
  static Workers& workers = *new Workers;
  Loop loop(count, work);
  workers.run(loop, static_cast<int>(std::min<std::size_t>(count, threads)) - 1);
  loop.rethrow_failure();
}

}  // namespace mlasim
