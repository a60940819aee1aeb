// Only Python speaks Dask's protocol, so a Python process stands between us and the scheduler.
// sim/python/mlasim/_cluster_client.py is its side of the conversation.

#include "sim/explore/cluster.hpp"

#include <fmt/format.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <system_error>

#include "kernels/core/error.hpp"
#include "kernels/core/launcher.hpp"

namespace mlasim {
namespace {

namespace fs = std::filesystem;

#include "cluster_scripts.inc"

/// Runs the first field that it is sent.
constexpr const char* kBootstrap =
    "import sys; pipe = sys.stdin.buffer; exec(pipe.read(int(pipe.readline())))";
constexpr std::string_view kAdvice =
    "it needs Python 3.11 or later with Dask, as from pip install 'mlasim[dask]'; MLASIM_PYTHON "
    "names another Python";

/// A virtual environment has its Python beside the programs that pip installs.
std::string python_program() {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing changes the environment.
  if (const char* named = std::getenv("MLASIM_PYTHON")) return named;
  const fs::path beside = own_program().replace_filename("python3");
  return fs::exists(beside) ? beside : beside.filename();
}

class Message {
 public:
  template <class T>
  void add(const T& value) {
    const std::string field = fmt::to_string(value);
    bytes_ += fmt::format("{}\n{}", field.size(), field);
  }
  void add(const std::vector<std::string>& texts) {
    add(texts.size());
    for (const std::string& text : texts) add(text);
  }
  void add(const Job& job) {
    add(job.words);
    add(job.timeout ? fmt::to_string(job.timeout->count()) : "");
    add(job.files);
    add(job.places);
    add(job.may_alter_files);
  }

  std::string_view bytes() const { return bytes_; }

 private:
  std::string bytes_;
};

/// The Python process. It has a process group of its own, so that it outlives a Ctrl-C for long
/// enough to see its input end, and to clear up.
class Client {
 public:
  Client() {
    std::array<int, 2> ends{};
    require(log_ && ::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0,
            "cannot start another process: {}", std::generic_category().message(errno));
    socket_.reset(::fdopen(ends[0], "r"));
    // With -P, no file of the user's folder passes for a module.
    const int error = Launcher()
                          .connect(STDIN_FILENO, ends[1])
                          .connect(STDOUT_FILENO, ends[1])
                          .connect(STDERR_FILENO, fileno(log_.get()))
                          .join(0)
                          .start(process_, {python_, "-P", "-c", kBootstrap});
    ::close(ends[1]);
    require(error == 0, "cannot start {}: {}; {}", python_, std::generic_category().message(error),
            kAdvice);
  }
  ~Client() {
    socket_.reset();
    ::waitpid(process_, nullptr, 0);
  }
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;

  /// If the process has ended, the next field() says why.
  void send(std::string_view bytes) {
    while (!bytes.empty()) {
      const ssize_t sent = ::send(fileno(socket_.get()), bytes.data(), bytes.size(), MSG_NOSIGNAL);
      if (sent < 0) return;
      bytes.remove_prefix(sent);
    }
  }

  std::string field() {
    const std::string length = line_of(socket_.get());
    if (length.empty() || length.find_first_not_of("0123456789") != std::string::npos) give_up();
    std::string text(std::stoul(length), '\0');
    if (std::fread(text.data(), 1, text.size(), socket_.get()) != text.size()) give_up();
    return text;
  }

 private:
  using File = std::unique_ptr<std::FILE, decltype([](std::FILE* file) { std::fclose(file); })>;

  static std::string line_of(std::FILE* file) {
    std::string line;
    for (int letter = 0; (letter = std::fgetc(file)) != EOF && letter != '\n';) {
      line += static_cast<char>(letter);
    }
    return line;
  }

  /// The last line of a traceback says what was wrong.
  [[noreturn]] void give_up() {
    std::string last = "it said nothing";
    std::fseek(log_.get(), 0, SEEK_SET);
    while (std::feof(log_.get()) == 0 && std::ferror(log_.get()) == 0) {
      if (std::string line = line_of(log_.get()); !line.empty()) last = std::move(line);
    }
    refuse("{} stopped ({}); {}", python_, last, kAdvice);
  }

  std::string python_ = python_program();
  File log_{std::tmpfile()};
  File socket_;
  pid_t process_ = 0;
};

ProcessResult read_result(Client& client) {
  using enum ProcessResult::Ending;
  ProcessResult result{.id = std::stoul(client.field())};
  const std::string ending = client.field();
  if (ending != "exited") result.ending = ending == "signalled" ? kSignalled : kTimedOut;
  result.code = std::stoi(client.field());
  result.elapsed = Seconds(std::stod(client.field()));
  result.out = client.field();
  result.err = client.field();
  return result;
}

/// Nothing once all jobs have ended.
std::optional<ProcessResult> next_result(Client& client, const Cluster& cluster) {
  for (std::string kind; (kind = client.field()) != "end";) {
    if (kind == "result") return read_result(client);
    const std::string text = client.field();
    require(kind == "notice", "{}", text);
    if (cluster.on_notice) cluster.on_notice(text);
  }
  return std::nullopt;
}

}  // namespace

void run_on_cluster(const Cluster& cluster, std::span<const Job> jobs,
                    const std::function<bool(const ProcessResult&)>& on_result) {
  Message message;
  message.add(kClientScript);
  message.add(kWorkerScript);
  message.add(cluster.scheduler);
  message.add(own_program().string());
  message.add(cluster.jobs);
  message.add(jobs.size());
  for (const Job& job : jobs) message.add(job);

  const std::string where = "--scheduler " + cluster.scheduler;
  Client client = within(where, [] { return Client(); });
  client.send(message.bytes());
  while (const auto result = within(where, [&] { return next_result(client, cluster); })) {
    if (!on_result(*result)) return;
  }
}

}  // namespace mlasim
