#include "sim/explore/processes.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <system_error>
#include <utility>

#include "kernels/core/error.hpp"
#include "kernels/core/launcher.hpp"

namespace mlasim {
namespace {

using Clock = std::chrono::steady_clock;
using Ending = ProcessResult::Ending;

std::string error_text(int error) { return std::generic_category().message(error); }

void require_resource(bool granted) {
  if (!granted) refuse("cannot start another process: {}", error_text(errno));
}

/// Neither end is inherited by a program that is not handed it.
class Pipe {
 public:
  Pipe() { require_resource(::pipe2(ends_.data(), O_CLOEXEC) == 0); }
  ~Pipe() {
    close_reader();
    close_writer();
  }
  Pipe(const Pipe&) = delete;
  Pipe& operator=(const Pipe&) = delete;

  /// -1 once closed, which poll() passes over.
  int reader() const { return ends_[0]; }
  int writer() const { return ends_[1]; }
  void close_reader() { close(ends_[0]); }
  void close_writer() { close(ends_[1]); }

  /// Appends some of what has arrived, without waiting. Returns whether there was any.
  bool read_into(std::string& text) {
    pollfd request{.fd = reader(), .events = POLLIN};
    if (::poll(&request, 1, 0) <= 0) return false;
    std::array<char, 65'536> buffer{};
    const ssize_t count = ::read(reader(), buffer.data(), buffer.size());
    if (count == 0) close_reader();
    if (count <= 0) return false;
    text.append(buffer.data(), static_cast<std::size_t>(count));
    if (text.size() > kMaxCapturedBytes) text.erase(0, text.size() - kMaxCapturedBytes / 2);
    return true;
  }

 private:
  static void close(int& end) {
    if (end >= 0) ::close(std::exchange(end, -1));
  }

  std::array<int, 2> ends_{-1, -1};
};

void reap(pid_t child) {
  while (::waitpid(child, nullptr, 0) < 0 && errno == EINTR) {
  }
}

/// A process group that cannot outlive us. Its leader only reads a pipe that we never write to, so
/// the read returns when we die, however that happens. No signal handler could promise that.
class Group {
 public:
  Group() : leader_(::fork()) {
    if (leader_ == 0) lead();
    require_resource(leader_ > 0);
    ::setpgid(leader_, leader_);  // The leader does so too, but may not have run yet.
    lifeline_.close_reader();
  }
  ~Group() {
    kill();
    reap(leader_);
  }
  Group(const Group&) = delete;
  Group& operator=(const Group&) = delete;

  pid_t id() const { return leader_; }
  void kill() const { ::kill(-leader_, SIGKILL); }

 private:
  /// Other threads may have held locks at the fork, so this makes system calls only.
  [[noreturn]] void lead() const {
    sigset_t all;
    ::sigfillset(&all);
    ::pthread_sigmask(SIG_SETMASK, &all, nullptr);
    ::setpgid(0, 0);
    ::dup2(lifeline_.reader(), STDIN_FILENO);
    ::closefrom(STDIN_FILENO + 1);
    for (char byte = 0; ::read(STDIN_FILENO, &byte, 1) > 0;) {
    }
    ::kill(-::getpid(), SIGKILL);
    ::_exit(1);
  }

  Pipe lifeline_;
  pid_t leader_;
};

}  // namespace

std::string ProcessResult::describe() const {
  if (ending == Ending::kExited) return fmt::format("exited with status {}", code);
  if (ending == Ending::kSignalled) return fmt::format("was killed by signal {}", code);
  if (ending == Ending::kTimedOut) return fmt::format("timed out after {:.1f} s", elapsed.count());
  return "could not start: " + error_text(code);
}

std::string ProcessResult::complaint() const {
  const std::size_t colon = err.find(": ");
  std::string line = err.substr(colon == std::string::npos ? 0 : colon + 2);
  std::erase(line, '\n');
  return line;
}

class ProcessPool::Process {
 public:
  Process(std::size_t id, ProcessRequest request) : timeout_(request.timeout), result_{.id = id} {
    Launcher launcher;
    launcher.connect(STDOUT_FILENO, out_.writer())
        .connect(STDERR_FILENO, err_.writer())
        .open(STDIN_FILENO, "/dev/null", O_RDONLY)
        .join(group_.id());
    if (!request.folder.empty()) launcher.enter(request.folder);
    result_.code = launcher.start(child_, std::move(request.words));
    if (result_.code != 0) {
      result_.ending = Ending::kNotStarted;
      child_ = 0;
    }
    out_.close_writer();
    err_.close_writer();
  }
  ~Process() { stop(); }
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  std::array<int, 2> outputs() const { return {out_.reader(), err_.reader()}; }
  bool outputs_closed() const { return out_.reader() < 0 && err_.reader() < 0; }

  /// Takes in some output, and gives the result if the program has ended.
  std::optional<ProcessResult> advance() {
    read_output();
    result_.elapsed = Clock::now() - start_;
    if (!has_ended()) {
      if (!timeout_ || result_.elapsed < *timeout_) return std::nullopt;
      result_.ending = Ending::kTimedOut;
    }
    stop();
    // What is left fits in the pipes. The bound is for a writer that has escaped from the group.
    constexpr int kMostReads = 32;
    for (int reads = 0; reads < kMostReads && read_output(); ++reads) {
    }
    return std::move(result_);
  }

 private:
  bool read_output() {
    const bool any = out_.read_into(result_.out);
    return err_.read_into(result_.err) || any;
  }

  bool has_ended() {
    if (child_ == 0) return true;
    int status = 0;
    const pid_t ended = ::waitpid(child_, &status, WNOHANG);
    if (ended == 0) return false;
    child_ = 0;
    if (ended < 0) refuse("cannot learn how a process ended: {}", error_text(errno));
    result_.ending = WIFSIGNALED(status) ? Ending::kSignalled : Ending::kExited;
    result_.code = WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status);
    return true;
  }

  void stop() {
    group_.kill();
    if (child_ == 0) return;
    ::kill(child_, SIGKILL);  // It may have moved to a group of its own, as timeout(1) does.
    ::kill(-child_, SIGKILL);
    reap(std::exchange(child_, 0));
  }

  Group group_;
  Pipe out_;
  Pipe err_;
  pid_t child_ = 0;  ///< 0 unless it has yet to be waited for.
  Clock::time_point start_ = Clock::now();
  std::optional<Seconds> timeout_;
  ProcessResult result_;
};

ProcessPool::ProcessPool(int jobs) : jobs_(static_cast<std::size_t>(std::max(jobs, 1))) {}

ProcessPool::~ProcessPool() = default;

std::size_t ProcessPool::add(ProcessRequest request) {
  queue_.push_back(std::move(request));
  return started_ + queue_.size() - 1;
}

std::optional<ProcessResult> ProcessPool::next() {
  while (!queue_.empty() && running_.size() < jobs_) {
    running_.push_back(std::make_unique<Process>(started_++, std::move(queue_.front())));
    queue_.pop_front();
  }
  while (!running_.empty()) {
    for (auto process = running_.begin(); process != running_.end(); ++process) {
      if (std::optional<ProcessResult> result = (*process)->advance()) {
        running_.erase(process);
        return result;
      }
    }
    wait_for_news();
  }
  return std::nullopt;
}

/// A program's outputs close just before it ends. The longer wait notices a time-out, and the end
/// of a program whose own children hold its outputs open.
void ProcessPool::wait_for_news() const {
  constexpr int kShortMilliseconds = 1;
  constexpr int kLongMilliseconds = 20;
  std::vector<pollfd> outputs;
  for (const auto& process : running_) {
    for (const int output : process->outputs()) outputs.push_back({.fd = output, .events = POLLIN});
  }
  const bool ending = std::ranges::any_of(running_, &Process::outputs_closed);
  ::poll(outputs.data(), outputs.size(), ending ? kShortMilliseconds : kLongMilliseconds);
}

ProcessResult run_process(ProcessRequest request) {
  ProcessPool pool(1);
  pool.add(std::move(request));
  return pool.next().value_or(ProcessResult{.ending = Ending::kNotStarted});
}

std::filesystem::path own_program() { return std::filesystem::read_symlink("/proc/self/exe"); }

}  // namespace mlasim
