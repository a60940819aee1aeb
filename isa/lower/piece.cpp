#include "isa/lower/piece.hpp"

#include <cstdlib>

namespace mlasim::lowering {
namespace {

/// By ascending stride, with those that repeat an element first.
std::array<Axis, 4> storage_order(const Index& strides) {
  std::array<Axis, 4> order = kAxes;
  std::ranges::sort(order, {}, [&](Axis axis) { return std::pair(std::abs(strides[axis]), axis); });
  return order;
}

}  // namespace

Index Piece::strides() const {
  const std::int64_t pixel = box.extents[kChannels] * size_of(type);
  const std::int64_t row = box.extents[kColumns] * pixel;
  return {box.extents[kRows] * row, row, pixel, size_of(type)};
}

std::int64_t Piece::address_of(const Index& element) const {
  const Index steps = strides();
  std::int64_t offset = address;
  for (const Axis axis : kAxes) offset += (element[axis] - box.origin[axis]) * steps[axis];
  return offset;
}

Operand Piece::operand(const Index& first, const std::array<bool, 4>& repeats) const {
  Operand operand{type, {.offset = static_cast<std::uint32_t>(address_of(first))}};
  const Index steps = strides();
  for (const Axis axis : kAxes) {
    operand.strides[axis] = repeats[axis] ? 0 : static_cast<std::int32_t>(steps[axis]);
  }
  return operand;
}

Copy copy_between(const Piece& from, const Piece& to, const Box& box, Place core) {
  const auto start = [&](const Piece& piece) {
    return Pattern{{.place = piece.memory == core ? kLocal : piece.memory,
                    .offset = static_cast<std::uint64_t>(piece.address_of(box.origin))}};
  };
  Copy copy{.from = start(from), .to = start(to)};
  const Index from_strides = from.strides();
  const Index to_strides = to.strides();
  std::int64_t run = box.extents[kChannels] * size_of(from.type);
  int outer = kChannels;
  for (const Axis axis : {kColumns, kRows, kBatch}) {
    if (box.extents[axis] == 1) continue;
    if (outer == kChannels && from_strides[axis] == run && to_strides[axis] == run) {
      run *= box.extents[axis];
      continue;
    }
    copy.shape[--outer] = static_cast<std::uint32_t>(box.extents[axis]);
    copy.from.strides[outer] = static_cast<std::int32_t>(from_strides[axis]);
    copy.to.strides[outer] = static_cast<std::int32_t>(to_strides[axis]);
  }
  copy.shape[kChannels] = static_cast<std::uint32_t>(run);
  return copy;
}

Fill fill_of(const Piece& to, const Box& box, std::uint32_t value, Place core) {
  const Copy runs = copy_between(to, to, box, core);
  return {runs.shape, runs.to, value};
}

Operand strided_operand(const Piece& first, const Index& strides) {
  Operand operand{first.type, {.offset = static_cast<std::uint32_t>(first.address)}};
  for (const Axis axis : kAxes) {
    operand.strides[axis] = static_cast<std::int32_t>(strides[axis] * size_of(first.type));
  }
  return operand;
}

std::int64_t spread_of(const Index& strides) {
  constexpr std::int64_t kWidest = 8;
  for (const Axis axis : storage_order(strides)) {
    if (const std::int64_t stride = std::abs(strides[axis])) return stride <= kWidest ? stride : 1;
  }
  return 1;
}

std::int64_t strided_runs(const Index& strides, const Index& extents) {
  std::int64_t runs = volume(extents);
  std::int64_t pitch = spread_of(strides);
  for (const Axis axis : storage_order(strides)) {
    if (std::abs(strides[axis]) != pitch) continue;
    runs /= extents[axis];
    pitch *= extents[axis];
  }
  return runs;
}

StridedFetch::StridedFetch(const Piece& first, const Index& strides, const Index& extents,
                           std::int64_t buffer)
    : operand{first.type} {
  struct Outer {
    std::int64_t count = 1;
    std::int64_t from = 0;
    std::int64_t to = 0;
  };
  const std::int64_t size = size_of(first.type);
  std::vector<Outer> outer;  // Innermost first.
  std::int64_t source = first.address;
  std::int64_t start = buffer;
  std::int64_t run = size;
  std::int64_t pitch = spread_of(strides) * size;
  for (const Axis axis : storage_order(strides)) {
    const std::int64_t step = std::abs(strides[axis]) * size;
    const std::int64_t count = extents[axis];
    if (count == 1) continue;
    operand.strides[axis] = static_cast<std::int32_t>(strides[axis] < 0 ? -pitch : pitch);
    if (strides[axis] < 0) {
      source -= (count - 1) * step;
      start += (count - 1) * pitch;
    }
    if (outer.empty() && step == pitch) {
      run += (count - 1) * pitch;
    } else {
      outer.push_back({count, step, pitch});
    }
    pitch *= count;
  }
  operand.address.offset = static_cast<std::uint32_t>(start);

  outer.resize(kAxes.size());
  for (std::int64_t i = 0; i < outer.back().count; ++i) {
    Copy& copy = copies.emplace_back();
    copy.from.address = {
        first.memory, {}, static_cast<std::uint64_t>(source + i * outer.back().from)};
    copy.to.address.offset = buffer + i * outer.back().to;
    copy.shape[kChannels] = static_cast<std::uint32_t>(run);
    for (const Axis axis : {kBatch, kRows, kColumns}) {
      const Outer& along = outer[kColumns - axis];
      copy.shape[axis] = static_cast<std::uint32_t>(along.count);
      copy.from.strides[axis] = static_cast<std::int32_t>(along.from);
      copy.to.strides[axis] = static_cast<std::int32_t>(along.to);
    }
  }
}

}  // namespace mlasim::lowering
