#pragma once

// The narrow waist of the compiler. Every operator becomes a few kernels, and everything after
// that (splitting, placing, tiling, scheduling) knows only kernels.

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "isa/lower/control.hpp"
#include "isa/lower/head.hpp"
#include "isa/lower/linear/linear.hpp"
#include "isa/lower/recipe.hpp"
#include "isa/program/program.hpp"

namespace mlasim::lowering {

/// A position in Plan::values.
using ValueId = std::uint32_t;

/// An array that kernels read or write: a tensor of the network, or a temporary.
struct Value {
  ElementType type = ElementType::kInt8;
  std::int64_t elements = 0;
  std::uint32_t tensor = kNoIndex;  ///< In Program::tensors.
  std::optional<Tensor> constant;
  bool is_port = false;       ///< The host writes it or reads it.
  bool joins_groups = false;  ///< Kernels use it one group of samples at a time.
  /// If it holds only a group of its tensor's samples: the first, and how many the tensor has.
  std::int64_t first_sample = 0;
  std::optional<std::int64_t> all_samples;
  /// The layer that does its writer's work, and so does not read it.
  std::optional<std::uint32_t> absorbed_by;
  /// It is written whole in several places: a branch's result, or a loop's operand.
  bool is_variable = false;
  /// If it is a part of an earlier port: which, and from which byte.
  std::optional<std::pair<ValueId, std::int64_t>> within;

  /// Whether it has to exist even if no kernel reads it. A state is a constant that is written.
  bool is_kept() const { return is_port || constant; }
  std::int64_t bytes() const { return elements * size_of(type); }
};

/// A value as a kernel sees it: an array of shape `frame`, where the kernel's element 0 is at
/// `origin`.
struct View {
  ValueId value = 0;
  Index frame{};
  Index origin{};
  /// Axes along which one element stands for all.
  std::array<bool, 4> repeats{};
  /// The kernel works out its own addresses in the value, which must then be whole in L2 or DRAM.
  /// Unless that is a table, its element i is the value's at offset + i . strides.
  bool by_address = false;
  Index strides{};
  std::int64_t offset = 0;

  bool operator==(const View&) const = default;

  bool is_box() const { return !by_address && repeats == std::array<bool, 4>{}; }
  /// Whether a kernel of `shape` sees each element once, in its place.
  bool is_all_of(const Index& shape) const { return is_box() && frame == shape; }
  bool is_one_element() const { return !by_address && volume(frame) == 1; }

  /// The elements that go with a box of the kernel's.
  Box box_of(const Box& block) const {
    Box box = block.moved_by(origin);
    for (const Axis axis : kAxes) {
      if (repeats[axis]) box = box.with(axis, origin[axis], 1);
    }
    return box;
  }
};

inline View whole(View view) {
  view.by_address = true;
  return view;
}

/// Computes a box of one value: an optional head on input 0, then a recipe. With neither it copies
/// its input or, if it has none, writes `fill`.
struct Kernel {
  Index shape{};
  std::vector<View> inputs;
  View output;
  std::optional<Head> head;
  Recipe recipe;
  std::uint32_t fill = 0;
  PlaceKind core = PlaceKind::kTile;
  std::uint32_t layer = kNoIndex;
  /// The kernels of a band of an image all run on one EV core, which keeps what they pass each
  /// other.
  std::optional<std::int64_t> band;
  std::size_t original = 0;  ///< The same in its copies for each group of samples.
  bool fusable = false;
  /// By input: small constants that come whole with the weights, so that tiles need not fetch them.
  std::map<std::size_t, SharedBytes> carried;
  /// With either of these it computes nothing. It ends a block, by its input if it has one; or it
  /// has the host make its output from its input.
  std::optional<Control> control;
  std::optional<HostCall> host_call;
  /// With this it has no head or recipe either, and multiplies its input by the matrix.
  std::optional<Linear> linear;

  std::size_t head_inputs() const { return head ? head->inputs : 0; }
  ElementType sums_type() const { return head->sums_type.value_or(kSums.type); }
  template <class Op>
  bool has() const {
    return head && head->is<Op>();
  }
  /// Whether an instruction takes this input dense, with no strides.
  bool is_packed(std::size_t input) const { return input == 1 && head_inputs() > 1; }
  /// Whether a block's pixels must all be of one matrix, as each has weights of its own.
  bool has_many_matrices() const {
    return head_inputs() > 1 && has<Conv>() && head->layout != Head::Layout::kFilters &&
           !inputs[1].repeats[kRows];
  }
  bool only_moves() const { return !head && recipe.empty(); }
  std::int64_t weight_bytes() const {
    return head ? head->weight_bytes(shape[kChannels], reduction().extents) : 0;
  }
  /// What one output combines; a single element if there is no head.
  Box reduction() const { return head ? head->reduction() : Box{{}, {1, 1, 1, 1}}; }
  static bool starts(const Box& part) { return part.origin == Index{}; }
  bool finishes(const Box& part) const {
    return part.moved_by(part.extents).origin == reduction().extents;
  }
  /// The elements of an input that `part` of the outputs in `block` need.
  Box needs(std::size_t input, const Box& block, const Box& part) const {
    const View& view = inputs[input];
    if (input >= head_inputs() || (input == 1 && has<Scatter>()) || input == 2) {
      return view.box_of(block);
    }
    if (input == 1) return has<Gather>() ? Box{} : view.box_of(head->weights_for(block, part));
    return head->reach(block, part).moved_by({view.origin[kBatch]}) & Box{{}, view.frame};
  }
};

/// A network as kernels, in an order that they can run in.
struct Plan {
  std::vector<Value> values;
  std::vector<Kernel> kernels;
  std::vector<ValueId> inputs;
  std::vector<ValueId> outputs;
  /// It has linear kernels, which stream straight from DRAM, and many small ones between them.
  bool is_language_model = false;

  /// What an instruction that writes `box` of `view` shows to the check, if anything.
  std::optional<Slice> slice_of(const View& view, const Box& box) const {
    const Value& value = values[view.value];
    if (value.tensor == kNoIndex) return std::nullopt;
    Index frame = view.frame;
    frame[kBatch] = value.all_samples.value_or(frame[kBatch]);
    return Slice{value.tensor, to_extents(frame),
                 to_extents(box.moved_by({value.first_sample}).origin), to_extents(box.extents)};
  }
};

}  // namespace mlasim::lowering
