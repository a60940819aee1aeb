#include "sim/trace/byte_stream.hpp"

#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <system_error>

#include "kernels/core/cancellation.hpp"
#include "kernels/core/error.hpp"
#include "kernels/core/text.hpp"

namespace mlasim::trace {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kBlockBytes = std::size_t{256} << 10;

std::string describe(int error) { return std::generic_category().message(error); }

int open_to_read(const std::string& path) {
  std::error_code ignored;
  require(!fs::is_directory(path, ignored), "{}: is a folder, not a file", path);
  const int file = path == "-" ? ::dup(STDIN_FILENO) : ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) refuse("{}: cannot read: {}", path, describe(errno));
  return file;
}

/// The position of the first CR or LF, or else the size.
std::size_t line_length(std::string_view text) {
  // In steps, so that a file with no LF is not searched to the window's end for every line.
  constexpr std::size_t kStep = 256;
  for (std::size_t from = 0; from < text.size(); from += kStep) {
    const std::string_view part = text.substr(from, kStep);
    const std::size_t feed = part.find('\n');
    const std::size_t ending = std::min(feed, part.substr(0, feed).find('\r'));
    if (ending != std::string_view::npos) return from + ending;
  }
  return text.size();
}

}  // namespace

void CloseGzip::operator()(gzFile_s* file) const { gzclose(file); }

Input::Input(const std::string& path)
    : Input(open_to_read(path), path == "-" ? "standard input" : path) {}

Input::Input(int descriptor, std::string name, std::function<void()> at_end)
    : name_(std::move(name)), at_end_(std::move(at_end)), file_(gzdopen(descriptor, "rb")) {
  if (!file_) throw std::bad_alloc();
  fill();
  require(!window().starts_with("\xFF\xFE") && !window().starts_with("\xFE\xFF"),
          "{}: is in UTF-16; save it as UTF-8", name_);
  take(window().size() - without_byte_order_mark(window()).size());
}

bool Input::fill() {
  check_cancellation();
  const std::size_t kept = end_ - begin_;
  require(kept <= kMaxLineBytes, "{}: has a line of over {} MiB", name_, kMaxLineBytes >> 20);
  if (begin_ > 0) std::memmove(buffer_.data(), buffer_.data() + begin_, kept);
  buffer_.resize(std::max(buffer_.size(), kept + kBlockBytes));
  const int count = gzread(file_.get(), buffer_.data() + kept, kBlockBytes);
  const int cause = errno;
  int error = Z_OK;
  gzerror(file_.get(), &error);
  require(error != Z_ERRNO, "{}: cannot read: {}", name_, describe(cause));
  require(count >= 0, "{}: its compressed data is damaged", name_);
  cut_ = cut_ || error == Z_BUF_ERROR;
  begin_ = 0;
  end_ = kept + count;
  if (count == 0 && at_end_) at_end_();
  return count > 0;
}

std::optional<std::string_view> Input::line() {
  std::size_t length = line_length(window());
  // One byte more shows whether an LF follows a CR.
  while (length + 1 >= window().size() && fill()) length += line_length(window().substr(length));
  const std::string_view text = window();
  if (text.empty()) return std::nullopt;
  ++line_number_;
  line_was_ended_ = length < text.size();
  take(std::min(text.size(), length + (text.substr(length).starts_with("\r\n") ? 2 : 1)));
  return text.substr(0, length);
}

Output::Output(const fs::path& path)
    : staged_(path),
      file_(gzopen(staged_.draft().c_str(), path.extension() == ".gz" ? "wbe1" : "wbeT")) {
  if (!file_) staged_.refuse_write();
  gzbuffer(file_.get(), kBlockBytes);
}

void Output::write(std::string_view text) {
  if (gzfwrite(text.data(), 1, text.size(), file_.get()) != text.size()) staged_.refuse_write();
}

void Output::commit() {
  if (gzclose(file_.release()) != Z_OK) staged_.refuse_write();
  staged_.commit();
}

}  // namespace mlasim::trace
