#include "kernels/core/backlog.hpp"

#include <utility>

#include "kernels/core/cancellation.hpp"

namespace mlasim {
namespace {

constexpr std::size_t kMostJobs = 32;

}  // namespace

Backlog::~Backlog() {
  if (!thread_.joinable()) return;
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_all();
  thread_.join();
}

void Backlog::push(std::function<void()> job) {
  if (!thread_.joinable()) {
    thread_ = std::thread([this, token = cancellation_token()] {
      const CancellationScope scope(token);
      serve();
    });
  }
  std::unique_lock lock(mutex_);
  // Once it is full, half must drain: waking for every job would disturb the threads at work.
  wait_until_at_most(jobs_.size() < kMostJobs ? kMostJobs : kMostJobs / 2, lock);
  jobs_.push_back(std::move(job));
  lock.unlock();
  changed_.notify_all();
}

void Backlog::finish() {
  std::unique_lock lock(mutex_);
  wait_until_at_most(0, lock);
}

void Backlog::wait_until_at_most(std::size_t jobs, std::unique_lock<std::mutex>& lock) {
  while (!failure_ && jobs_.size() > jobs) {
    awaited_ = true;
    changed_.wait(lock);
  }
  awaited_ = false;
  if (failure_) std::rethrow_exception(failure_);
}

void Backlog::serve() {
  std::unique_lock lock(mutex_);
  while (!failure_) {
    changed_.wait(lock, [this] { return stopping_ || !jobs_.empty(); });
    if (stopping_) return;
    std::function<void()> job = std::move(jobs_.front());
    lock.unlock();
    std::exception_ptr failure;
    try {
      job();
    } catch (...) {
      failure = std::current_exception();
    }
    job = nullptr;
    lock.lock();
    failure_ = failure;
    jobs_.pop_front();
    changed_.notify_all();
  }
}

}  // namespace mlasim
