#include "kernels/core/file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <fstream>
#include <system_error>

#include "kernels/core/error.hpp"
#include "kernels/core/file_copying.hpp"
#include "kernels/core/staged_file.hpp"
#include "kernels/core/text.hpp"

namespace mlasim {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxTextBytes = std::size_t{4} << 30;

std::atomic<std::size_t> most_copied_bytes = 0;

std::string describe(int error) { return std::generic_category().message(error); }

}  // namespace

void copy_files_up_to(std::size_t bytes) { most_copied_bytes = bytes; }

SharedBytes map_file(const fs::path& path) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  require(!error, "{}: cannot read: {}", path.string(), error.message());
  require(!fs::is_directory(status), "{}: is a folder, not a file", path.string());
  require(fs::is_regular_file(status), "{}: is not a regular file", path.string());

  const int file = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) refuse("{}: cannot read: {}", path.string(), describe(errno));
  const auto size = static_cast<std::size_t>(::lseek(file, 0, SEEK_END));
  void* const start = size == 0 ? nullptr : ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file, 0);
  const int cause = errno;
  ::close(file);
  if (start == MAP_FAILED) refuse("{}: cannot read: {}", path.string(), describe(cause));
  if (size == 0) return {};
  SharedBytes mapped{
      std::shared_ptr<void>(start, [size](void* mapping) { ::munmap(mapping, size); }),
      {static_cast<const std::byte*>(start), size}};
  if (size > most_copied_bytes) return mapped;
  return SharedBytes(std::vector(mapped.span().begin(), mapped.span().end()));
}

std::string read_text(const fs::path& path) {
  const SharedBytes file = map_file(path);
  require(file.size() <= kMaxTextBytes, "{}: is past the limit of {} GiB for a text", path.string(),
          kMaxTextBytes >> 30);
  return std::string(as_text(file.span()));
}

void write_file(const fs::path& path, const std::function<void(std::ostream&)>& write) {
  StagedFile file(path);
  std::ofstream out(file.draft(), std::ios::binary);
  if (out) {
    write(out);
    out.close();  // A full disk may show only when the last buffer goes out.
  }
  if (!out) file.refuse_write();
  file.commit();
}

}  // namespace mlasim
