#include "sim/trace/waveform/fst.hpp"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <system_error>

#include "kernels/core/error.hpp"
#include "kernels/core/launcher.hpp"

namespace mlasim::trace {
namespace {

class Converter {
 public:
  /// Returns the pipe's end to read.
  int start(const std::string& path) {
    std::array<int, 2> ends{};
    if (::pipe2(ends.data(), O_CLOEXEC) != 0) {
      throw std::system_error(errno, std::generic_category());
    }
    pid_t id = 0;
    const int error = Launcher()
                          .connect(STDOUT_FILENO, ends[1])
                          .open(STDERR_FILENO, "/dev/null", O_WRONLY)
                          .start(id, {"fst2vcd", "-f", path});
    ::close(ends[1]);
    if (error != 0) {
      ::close(ends[0]);
      refuse("{}: FST is read through fst2vcd, which cannot be run ({}); install gtkwave", path,
             std::generic_category().message(error));
    }
    id_ = id;
    return ends[0];
  }

  /// Waits for it.
  bool has_succeeded() {
    if (id_ != 0) ::waitpid(std::exchange(id_, 0), &status_, 0);
    return status_ == 0;
  }

  Converter() = default;
  Converter(const Converter&) = delete;
  Converter& operator=(const Converter&) = delete;
  ~Converter() {
    if (id_ != 0) ::kill(id_, SIGKILL);
    has_succeeded();
  }

 private:
  pid_t id_ = 0;
  int status_ = 0;
};

}  // namespace

Input read_fst(const std::string& path) {
  std::error_code ignored;
  require(std::filesystem::is_regular_file(path, ignored),
          "{}: FST cannot be read from a pipe; name its file", path);
  const auto converter = std::make_shared<Converter>();
  return {converter->start(path), path, [converter, path] {
            require(converter->has_succeeded(), "{}: is damaged or cut: fst2vcd cannot read it",
                    path);
          }};
}

}  // namespace mlasim::trace
