#include "models/datapath/memory.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <new>

namespace mlasim::datapath {
namespace {

Bounds intersection(const Bounds& a, const Bounds& b) {
  return {std::max(a.begin, b.begin), std::min(a.end, b.end)};
}

}  // namespace

void Memory::read(std::int64_t offset, std::span<std::byte> into) {
  const Bounds bounds{offset, offset + std::ssize(into)};
  std::int64_t next = offset;
  for (const Overlay& overlay : overlays_in(bounds)) {
    const Bounds part = intersection(overlay, bounds);
    read_own(next, into.subspan(next - offset, part.begin - next));
    std::memcpy(&into[part.begin - offset], overlay.at(part.begin), part.size());
    next = part.end;
  }
  read_own(next, into.subspan(next - offset));
}

void Memory::write(std::int64_t offset, std::span<const std::byte> bytes) {
  remove_overlays({offset, offset + std::ssize(bytes)});
  write_own(offset, bytes);
}

SharedBytes Memory::share(Bounds bounds) {
  const auto overlays = overlays_in(bounds);
  if (!overlays.empty() && overlays[0].covers(bounds)) return overlays[0].slice(bounds).bytes;
  std::vector<std::byte> bytes(bounds.size());
  read(bounds.begin, bytes);
  return SharedBytes(std::move(bytes));
}

void Memory::overlay(std::int64_t offset, const SharedBytes& bytes) {
  if (bytes.size() == 0) return;
  const Bounds bounds{offset, offset + std::ssize(bytes)};
  remove_overlays(bounds);
  removed_.clear();
  overlays_.insert(std::ranges::upper_bound(overlays_, offset, {}, &Overlay::end), {bounds, bytes});
}

bool Memory::has_overlay(Bounds bounds) const { return !overlays_in(bounds).empty(); }

bool Memory::in_one_page(Bounds bounds) const {
  return bounds.end <= page_bytes_ || bounds.begin / page_bytes_ == (bounds.end - 1) / page_bytes_;
}

bool Memory::in_one_piece(Bounds bounds) const {
  const auto overlays = overlays_in(bounds);
  return overlays.empty() ? in_one_page(bounds) : overlays[0].covers(bounds);
}

const std::byte* Memory::view(std::int64_t offset, Bounds bounds) {
  const auto overlays = overlays_in(bounds);
  if (overlays.empty()) return own(offset);
  return overlays[0].covers(bounds) ? overlays[0].at(offset) : edit(offset, bounds);
}

std::byte* Memory::edit(std::int64_t offset, Bounds bounds) {
  const auto overlays = overlays_in(bounds);
  for (const Overlay& overlay : overlays) {
    const Bounds part = intersection(overlay, bounds);
    write_own(part.begin, {overlay.at(part.begin), static_cast<std::size_t>(part.size())});
  }
  if (!overlays.empty()) remove_overlays(bounds);
  return own(offset);
}

std::span<const Memory::Overlay> Memory::overlays_in(Bounds bounds) const {
  if (bounds.size() <= 0 || overlays_.empty() || overlays_.back().end <= bounds.begin) return {};
  const auto first = std::ranges::upper_bound(overlays_, bounds.begin, {}, &Overlay::end);
  auto last = first;
  while (last != overlays_.end() && last->begin < bounds.end) ++last;
  return {first, last};
}

void Memory::remove_overlays(Bounds bounds) {
  const auto overlays = overlays_in(bounds);
  if (overlays.empty()) return;
  const auto first = overlays_.begin() + (overlays.data() - overlays_.data());
  const auto last = first + std::ssize(overlays);
  removed_.insert(removed_.end(), std::move_iterator(first), std::move_iterator(last));
  auto gap = overlays_.erase(first, last);

  const Overlay& low = removed_[removed_.size() - overlays.size()];
  const Overlay& high = removed_.back();
  if (bounds.end < high.end) gap = overlays_.insert(gap, high.slice({bounds.end, high.end}));
  if (low.begin < bounds.begin) overlays_.insert(gap, low.slice({low.begin, bounds.begin}));
}

void Memory::Unmap::operator()(std::byte* page) const { munmap(page, size); }

// An anonymous mapping reads as zeros, and the host backs only the parts that are written.
std::byte* Memory::own(std::int64_t offset) {
  if (first_page_ != nullptr && offset < page_bytes_) return first_page_ + offset;
  auto& page = pages_[offset / page_bytes_];
  if (!page) {
    const auto size = static_cast<std::size_t>(page_bytes_);
    void* const mapping = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                               MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapping == MAP_FAILED) throw std::bad_alloc();
    page = {static_cast<std::byte*>(mapping), Unmap{size}};
    if (offset < page_bytes_) first_page_ = page.get();
  }
  return page.get() + offset % page_bytes_;
}

void Memory::read_own(std::int64_t offset, std::span<std::byte> into) {
  while (!into.empty()) {
    const std::int64_t size = std::min(std::ssize(into), page_bytes_ - offset % page_bytes_);
    std::memcpy(into.data(), own(offset), size);
    into = into.subspan(size);
    offset += size;
  }
}

void Memory::write_own(std::int64_t offset, std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const std::int64_t size = std::min(std::ssize(bytes), page_bytes_ - offset % page_bytes_);
    std::memcpy(own(offset), bytes.data(), size);
    bytes = bytes.subspan(size);
    offset += size;
  }
}

}  // namespace mlasim::datapath
