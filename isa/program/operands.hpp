#pragma once

// The parts that instructions are made of. A struct's `fields` is its one declaration: the binary
// word, the assembly form and the reference page all follow from it.

#include <array>
#include <compare>
#include <cstdint>

#include "kernels/core/element_type.hpp"

namespace mlasim {

constexpr int kRegisters = 16;    ///< 64-bit, in each sequencer. r0 always reads as zero.
constexpr int kSemaphores = 128;  ///< Counting, in each core.

enum class Register : std::uint8_t {};

/// The parts of a core that run concurrently. Each runs its own instructions one at a time, in
/// order. A tile has all four, an EV core has no array, and a DMA engine has only the first two.
enum class UnitKind : std::uint8_t { kSequencer, kDma, kVector, kArray };
constexpr auto names(UnitKind /*tag*/) { return std::array{"sequencer", "dma", "vector", "array"}; }
constexpr int kUnitKinds = 4;

enum class PlaceKind : std::uint8_t { kLocal, kTile, kEv, kEngine, kL2, kDram };
constexpr auto names(PlaceKind /*tag*/) {
  return std::array{"local", "tile", "ev", "engine", "l2", "dram"};
}

/// A core with its memory, a rectangle of tiles, or a shared memory. kLocal is whichever core runs
/// the instruction. EV cores and DMA engines are numbered by `column`; engines have no memory.
struct Place {
  PlaceKind kind = PlaceKind::kLocal;
  std::uint8_t row = 0;
  std::uint8_t column = 0;
  std::uint8_t rows = 1;
  std::uint8_t columns = 1;

  static void fields(auto& self, auto&& field) {
    field("kind", self.kind, "which kind of core or memory");
    field("row", self.row, "the first tile's row");
    field("column", self.column, "the first tile's column, or an EV core's or engine's number");
    field("rows", self.rows, "the height of a rectangle of tiles; otherwise 1");
    field("columns", self.columns, "its width; otherwise 1");
  }
  auto operator<=>(const Place&) const = default;
};

constexpr Place kLocal{PlaceKind::kLocal};
constexpr Place kL2{PlaceKind::kL2};
constexpr Place kDram{PlaceKind::kDram};

/// A byte of any memory.
struct Address {
  Place place;
  Register base{};
  std::uint64_t offset = 0;

  static void fields(auto& self, auto&& field) {
    field("place", self.place, "the memory");
    field("base", self.base, "a register to add to the offset");
    field("offset", self.offset, "bytes from the memory's start");
  }
  bool operator==(const Address&) const = default;
};

/// A byte of the core's own memory.
struct LocalAddress {
  Register base{};
  std::uint32_t offset = 0;

  static void fields(auto& self, auto&& field) {
    field("base", self.base, "a register to add to the offset");
    field("offset", self.offset, "bytes from the memory's start");
  }
  bool operator==(const LocalAddress&) const = default;
};

/// Counts along four axes, outermost first: for an image, batch, rows, columns and channels.
using Extents = std::array<std::uint32_t, 4>;

/// The pixels of an image, or the runs of a transfer.
constexpr std::int64_t outer_count(const Extents& shape) {
  return std::int64_t{shape[0]} * shape[1] * shape[2];
}

/// A four-dimensional array in the core's own memory. A stride of zero repeats an element.
struct Operand {
  ElementType type = ElementType::kInt8;
  LocalAddress address;
  std::array<std::int32_t, 4> strides{};

  static void fields(auto& self, auto&& field) {
    field("type", self.type, "the element type");
    field("address", self.address, "the first element");
    field("strides", self.strides, "bytes between neighbours along each axis");
  }
  bool operator==(const Operand&) const = default;
};

/// One end of a transfer: runs of bytes, repeated along three axes.
struct Pattern {
  Address address;
  std::array<std::int32_t, 3> strides{};

  static void fields(auto& self, auto&& field) {
    field("address", self.address, "the first run");
    field("strides", self.strides, "bytes between runs along each axis");
  }
  bool operator==(const Pattern&) const = default;
};

/// A sliding window; each pair is rows, then columns. Tap k of output i is input
/// i x stride + k x dilation - pad, and is padding if that lies outside [0, input).
struct Window {
  using Pair = std::array<std::uint16_t, 2>;
  Pair input{1, 1};
  Pair size{1, 1};
  Pair stride{1, 1};
  Pair dilation{1, 1};
  Pair pad{0, 0};

  constexpr std::int64_t taps() const { return std::int64_t{size[0]} * size[1]; }

  static void fields(auto& self, auto&& field) {
    field("input", self.input, "rows and columns of the input; with 0, every tap is padding");
    field("size", self.size, "taps");
    field("stride", self.stride, "input pixels between outputs");
    field("dilation", self.dilation, "input pixels between taps");
    field("pad", self.pad, "pixels of padding above and to the left");
  }
  bool operator==(const Window&) const = default;
};

/// Holds an instruction back until a semaphore of its own core reaches `count`, and takes that.
struct Wait {
  std::uint8_t semaphore = 0;
  std::uint16_t count = 0;

  static void fields(auto& self, auto&& field) {
    field("semaphore", self.semaphore, "which of the core's semaphores");
    field("count", self.count, "how much to take; 0 means no wait");
  }
  bool operator==(const Wait&) const = default;
};

/// Adds `count` to a semaphore of each of `cores` once an instruction has finished.
struct Signal {
  std::uint8_t semaphore = 0;
  std::uint8_t count = 0;
  Place cores;

  static void fields(auto& self, auto&& field) {
    field("semaphore", self.semaphore, "which of each core's semaphores");
    field("count", self.count, "how much to add; 0 means no signal");
    field("cores", self.cores, "one core, or a rectangle of tiles");
  }
  bool operator==(const Signal&) const = default;
};

}  // namespace mlasim
