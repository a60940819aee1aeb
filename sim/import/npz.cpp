// An .npz file is a zip archive of .npy files.

#include "sim/import/npz.hpp"

#define ZLIB_CONST
#include <zlib.h>

#include "kernels/core/error.hpp"
#include "kernels/core/text.hpp"
#include "sim/import/npy.hpp"

namespace mlasim {
namespace {

constexpr std::size_t kEndSignature = 0x06054B50;
constexpr std::size_t kEntrySignature = 0x02014B50;
constexpr std::size_t kEndBytes = 22;
constexpr std::size_t kEntryBytes = 46;
constexpr std::size_t kLocalHeaderBytes = 30;
/// Deflate can do no better.
constexpr std::size_t kBestRatio = 1032;

SharedBytes part(const SharedBytes& file, std::size_t offset, std::size_t size) {
  require(offset <= file.size() && size <= file.size() - offset, "the archive is cut short");
  return file.slice(offset, size);
}

std::size_t number(const SharedBytes& file, std::size_t offset, std::size_t size) {
  const SharedBytes bytes = part(file, offset, size);
  std::size_t value = 0;
  for (std::size_t i = 0; i < size; ++i) {
    value |= std::to_integer<std::size_t>(bytes.span()[i]) << 8 * i;
  }
  return value;
}

SharedBytes inflated(const SharedBytes& packed, std::size_t size) {
  require(size <= packed.size() * kBestRatio, "its size is damaged");
  std::vector<std::byte> bytes(size);
  z_stream stream{.next_in = reinterpret_cast<const Bytef*>(packed.span().data()),
                  .avail_in = static_cast<uInt>(packed.size()),
                  .next_out = reinterpret_cast<Bytef*>(bytes.data()),
                  .avail_out = static_cast<uInt>(size)};
  const bool whole =
      inflateInit2(&stream, -MAX_WBITS) == Z_OK && inflate(&stream, Z_FINISH) == Z_STREAM_END;
  inflateEnd(&stream);
  require(whole && stream.avail_out == 0, "its compressed data is damaged");
  return SharedBytes(std::move(bytes));
}

Tensor member(const SharedBytes& file, std::size_t entry) {
  const std::size_t header = number(file, entry + 42, 4);
  const std::size_t start =
      header + kLocalHeaderBytes + number(file, header + 26, 2) + number(file, header + 28, 2);
  const SharedBytes packed = part(file, start, number(file, entry + 20, 4));
  const std::size_t method = number(file, entry + 10, 2);
  require(method == 0 || method == Z_DEFLATED, "it is compressed by method {}, not deflate",
          method);
  // A stored member is copied, since it may start at any byte.
  const SharedBytes bytes =
      method == 0 ? SharedBytes(std::vector(packed.span().begin(), packed.span().end()))
                  : inflated(packed, number(file, entry + 24, 4));
  require(crc32_z(0, reinterpret_cast<const Bytef*>(bytes.span().data()), bytes.size()) ==
              number(file, entry + 16, 4),
          "its checksum is wrong");
  return parse_npy(bytes);
}

}  // namespace

std::vector<std::pair<std::string, Tensor>> parse_npz(const SharedBytes& file) {
  require(file.size() <= UINT32_MAX, "an .npz file must be under 4 GiB");
  require(file.size() >= kEndBytes && number(file, file.size() - kEndBytes, 4) == kEndSignature,
          "it is no .npz file, or is cut short");
  const std::size_t end = file.size() - kEndBytes;
  std::vector<std::pair<std::string, Tensor>> arrays;
  std::size_t entry = number(file, end + 16, 4);
  std::size_t packed_bytes = 0;
  for (std::size_t left = number(file, end + 10, 2); left > 0; --left) {
    require(number(file, entry, 4) == kEntrySignature, "the archive's directory is damaged");
    // Members that overlap could unpack to any multiple of the file.
    packed_bytes += number(file, entry + 20, 4);
    require(packed_bytes <= file.size(), "the archive's members are larger than it is");
    const SharedBytes letters = part(file, entry + kEntryBytes, number(file, entry + 28, 2));
    std::string name(as_text(letters.span()));
    if (name.ends_with(".npy")) name.resize(name.size() - 4);
    arrays.emplace_back(name, within(name, [&] { return member(file, entry); }));
    entry +=
        kEntryBytes + letters.size() + number(file, entry + 30, 2) + number(file, entry + 32, 2);
  }
  return arrays;
}

}  // namespace mlasim
