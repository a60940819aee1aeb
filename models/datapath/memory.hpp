#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "kernels/core/tensor.hpp"

namespace mlasim::datapath {

/// The bytes from `begin` up to `end`.
struct Bounds {
  std::int64_t begin = 0;
  std::int64_t end = 0;

  std::int64_t size() const { return end - begin; }
};

/// The contents of one memory. It starts as zeros, and costs the host only what is written.
///
/// Overlays lie over its own bytes and hide them. They are read-only and held in common with other
/// memories, so a weight passes from DRAM through L2 to every tile without being copied. A part of
/// an overlay is copied only when it is written to, or is needed in one piece with its neighbours.
class Memory {
 public:
  /// Own bytes are kept in pages of this size, each made when it is first used.
  explicit Memory(std::int64_t page_bytes) : page_bytes_(page_bytes) {}

  void read(std::int64_t offset, std::span<std::byte> into);
  void write(std::int64_t offset, std::span<const std::byte> bytes);

  /// As read and write, but with no copy where the bytes are, or can stay, an overlay.
  SharedBytes share(Bounds bounds);
  void overlay(std::int64_t offset, const SharedBytes& bytes);

  bool has_overlay(Bounds bounds) const;
  bool in_one_page(Bounds bounds) const;
  /// Whether view() would copy nothing.
  bool in_one_piece(Bounds bounds) const;

  /// The byte at `offset`, from which all of `bounds` can be reached until the next overlay().
  /// They lie in one page or, for view(), in one piece.
  const std::byte* view(std::int64_t offset, Bounds bounds);
  std::byte* edit(std::int64_t offset, Bounds bounds);

 private:
  struct Overlay : Bounds {
    SharedBytes bytes;

    bool covers(Bounds part) const { return begin <= part.begin && part.end <= end; }
    const std::byte* at(std::int64_t offset) const { return &bytes.span()[offset - begin]; }
    Overlay slice(Bounds part) const {
      return {part, bytes.slice(part.begin - begin, part.size())};
    }
  };
  struct Unmap {
    std::size_t size;
    void operator()(std::byte* page) const;
  };

  std::span<const Overlay> overlays_in(Bounds bounds) const;
  void remove_overlays(Bounds bounds);

  std::byte* own(std::int64_t offset);
  void read_own(std::int64_t offset, std::span<std::byte> into);
  void write_own(std::int64_t offset, std::span<const std::byte> bytes);

  std::int64_t page_bytes_;
  std::byte* first_page_ = nullptr;  ///< All of a core's memory, found without a search.
  std::map<std::int64_t, std::unique_ptr<std::byte, Unmap>> pages_;
  std::vector<Overlay> overlays_;  ///< Ascending, and apart.
  std::vector<Overlay> removed_;   ///< Kept for the views that may still point into them.
};

}  // namespace mlasim::datapath
