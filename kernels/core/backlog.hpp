#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>

namespace mlasim {

/// Does jobs in order on a thread of its own, which starts with the first. If one throws, the rest
/// are dropped, and every later call rethrows.
class Backlog {
 public:
  Backlog() = default;
  /// Drops the jobs that have not begun.
  ~Backlog();

  /// Waits if it is far ahead, which bounds the memory that jobs hold.
  void push(std::function<void()> job);
  /// Waits until every job is done.
  void finish();

  /// Whether the pushing thread is waiting, so that its core is free.
  bool is_awaited() const { return awaited_; }

 private:
  void wait_until_at_most(std::size_t jobs, std::unique_lock<std::mutex>& lock);
  void serve();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::function<void()>> jobs_;  ///< The first is under way.
  std::exception_ptr failure_;
  bool stopping_ = false;
  std::atomic<bool> awaited_ = false;
  std::thread thread_;
};

}  // namespace mlasim
