#pragma once

// Runs other programs in parallel, with no shell in between.

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace mlasim {

using Seconds = std::chrono::duration<double>;

struct ProcessRequest {
  /// The program, then its arguments. A name without a slash is looked up in PATH, and a relative
  /// path starts from `folder`.
  std::vector<std::string> words;
  std::optional<Seconds> timeout;
  std::filesystem::path folder;  ///< Where it runs; if empty, where we do.
};

struct ProcessResult {
  enum class Ending : std::uint8_t { kExited, kSignalled, kTimedOut, kNotStarted };

  std::size_t id = 0;  ///< What ProcessPool::add() returned.
  Ending ending = Ending::kExited;
  int code = 0;  ///< The exit status, the signal, or the errno that kept it from starting.
  /// Of more than kMaxCapturedBytes, only the end is kept.
  std::string out;
  std::string err;
  Seconds elapsed{};

  bool exited_with(int status) const { return ending == Ending::kExited && code == status; }
  /// As in "exited with status 3" or "timed out after 10.0 s".
  std::string describe() const;
  /// What mlasim said was wrong, on one line and without the word that labels it.
  std::string complaint() const;
};

constexpr std::size_t kMaxCapturedBytes = std::size_t{64} << 20;

/// Each request runs in a process group of its own, with an empty standard input. The whole group
/// is killed when its program ends or times out, when the pool is destroyed, and when this process
/// dies, even of SIGKILL.
///
///     ProcessPool pool(jobs);
///     for (const ProcessRequest& request : requests) pool.add(request);
///     while (const std::optional<ProcessResult> result = pool.next()) use(*result);
class ProcessPool {
 public:
  /// Runs at most `jobs` requests at once.
  explicit ProcessPool(int jobs);
  ~ProcessPool();
  ProcessPool(const ProcessPool&) = delete;
  ProcessPool& operator=(const ProcessPool&) = delete;

  /// Queues a request, at any time. Returns its id: 0 for the first, then 1, and so on.
  std::size_t add(ProcessRequest request);

  /// Starts what there is room for, and waits for a request to end. Nothing once all have.
  std::optional<ProcessResult> next();

 private:
  class Process;

  void wait_for_news() const;

  std::size_t jobs_;
  std::size_t started_ = 0;
  std::deque<ProcessRequest> queue_;
  std::vector<std::unique_ptr<Process>> running_;
};

/// Runs one request to its end.
ProcessResult run_process(ProcessRequest request);

/// The path of the running program, for it to start copies of itself.
std::filesystem::path own_program();

}  // namespace mlasim
