#pragma once

// Files that are read or written once, from start to end, in bounded memory.

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>
#include "kernels/core/staged_file.hpp"

struct gzFile_s;  // NOLINT(readability-identifier-naming): zlib's own name.

namespace mlasim::trace {

struct CloseGzip {
  void operator()(gzFile_s* file) const;
};

/// A file or a pipe, plain or gzipped.
class Input {
 public:
  static constexpr std::size_t kMaxLineBytes = std::size_t{16} << 20;

  /// "-" is standard input.
  explicit Input(const std::string& path);
  /// Takes over `descriptor`. `at_end` is called when no more comes from it, and may refuse.
  Input(int descriptor, std::string name, std::function<void()> at_end = {});

  const std::string& name() const { return name_; }
  /// What has been read and not yet taken. fill() moves it.
  std::string_view window() const { return {buffer_.data() + begin_, end_ - begin_}; }
  void take(std::size_t count) { begin_ += count; }
  /// Lengthens the window, unless the file has ended. Refuses a window past kMaxLineBytes.
  bool fill();
  /// Whether the file ended in the middle of its compressed data.
  bool is_cut() const { return cut_; }

  /// The next line, without its LF, CR LF or CR. It lasts until the next call.
  std::optional<std::string_view> line();
  /// Of the latest line.
  std::int64_t line_number() const { return line_number_; }
  bool line_was_ended() const { return line_was_ended_; }

 private:
  std::string name_;
  std::function<void()> at_end_;
  std::unique_ptr<gzFile_s, CloseGzip> file_;
  std::vector<char> buffer_;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
  bool cut_ = false;
  std::int64_t line_number_ = 0;
  bool line_was_ended_ = true;
};

/// A file that appears whole, at commit(), or not at all. A name that ends in .gz compresses it.
class Output {
 public:
  explicit Output(const std::filesystem::path& path);

  void write(std::string_view text);
  void commit();

 private:
  StagedFile staged_;
  std::unique_ptr<gzFile_s, CloseGzip> file_;
};

}  // namespace mlasim::trace
