#include "sim/generate/corners.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "sim/generate/operand_walk.hpp"

namespace mlasim::generation {
namespace {

using enum ElementType;

std::int64_t corner_float_bits(Dice& dice) {
  using Limits = std::numeric_limits<float>;
  const float special =
      dice.pick<float>({0.0F, -0.0F, Limits::infinity(), -Limits::infinity(), Limits::quiet_NaN(),
                        Limits::max(), Limits::denorm_min()});
  const float quarters = static_cast<float>(signed_value(dice, 10)) / 4;
  return std::bit_cast<std::int32_t>(dice.one_in(8) ? special : quarters);
}

}  // namespace

std::int64_t signed_value(Dice& dice, int bits) {
  const std::int64_t most = std::int64_t{1} << std::clamp(bits, 0, 61);
  return dice.between(-most, most - 1);
}

std::int64_t corner_value(Dice& dice, ElementType type) {
  const int width = 8 * size_of(type);
  const std::uint64_t least = type == kUint8 ? 0 : std::uint64_t{1} << (width - 1);
  const auto wrapped = [&](std::uint64_t bits) {
    return wrap_to(type, static_cast<std::int64_t>(bits));
  };
  const auto near = [&](std::uint64_t bits) { return wrapped(bits + dice.between(-1, 1)); };
  switch (dice.between(0, 7)) {
    case 0:
      return wrapped(least - dice.between(0, 1));
    case 1:
      return near(0);
    case 2: {
      const std::uint64_t power = std::uint64_t{1} << dice.between(0, width - 1);
      return near(dice.one_in(2) ? power : -power);
    }
    case 3:
    case 4:
      return wrapped(signed_value(dice, static_cast<int>(dice.between(2, width - 1))));
    default:
      return wrapped(dice.bits());
  }
}

std::int32_t corner_zero_point(Dice& dice, ElementType type) {
  const auto [least, most] = range_of(type);
  if (type == kInt32 && !dice.one_in(8)) return dice.one_in(2) ? 0 : signed_value(dice, 8);
  return dice.pick({0, least, most, dice.between(least, most), dice.between(least, most)});
}

ElementType byte_type(Dice& dice) { return dice.pick<ElementType>({kInt8, kUint8}); }

ElementType lane_type(Dice& dice) {
  return dice.pick<ElementType>({kInt8, kInt8, kUint8, kInt16, kInt32, kInt32});
}

std::uint32_t corner_count(Dice& dice, std::int64_t most) {
  std::int64_t count = dice.between(1, most);
  if (dice.one_in(2)) {
    const std::int64_t width = dice.pick({2, 4, 8, 16, 16, 32, 32, 64});
    const std::int64_t beside = width + dice.between(-1, 1);
    if (beside <= most) count = beside;
  }
  return dice.one_in(10) ? 1 : count;
}

Extents corner_shape(Dice& dice, std::int64_t most_elements) {
  Extents shape{1, 1, 1, corner_count(dice, dice.one_in(2) ? 9 : 70)};
  shape[3] = std::min<std::int64_t>(shape[3], most_elements);
  std::array axes{0, 1, 2};
  dice.shuffle(axes);
  for (const int axis : axes) {
    const std::int64_t room = most_elements / elements_of(shape);
    shape[axis] = dice.between(1, std::min<std::int64_t>(room, axis + 2));
  }
  return shape;
}

Layout corner_layout(Dice& dice, const Extents& shape, int element_bytes, LayoutRules rules) {
  const bool dense = dice.one_in(3);
  std::array axes{3, 2, 1, 0};
  if (!dense && dice.one_in(2)) {
    std::span movable = std::span(axes).subspan(rules.contiguous_channels ? 1 : 0);
    dice.shuffle(movable);
  }
  Layout layout{.shape = shape, .element_bytes = element_bytes, .span = element_bytes};
  for (const int axis : axes) {
    if (shape[axis] == 1) continue;
    const bool plain = dense || (axis == 3 && (rules.contiguous_channels || dice.one_in(3)));
    std::int64_t stride = layout.span;
    if (!plain && dice.one_in(2)) stride += dice.between(1, shape[axis] > 8 ? 2 : 5);
    if (!plain && !rules.written && dice.one_in(5)) stride = dice.pick({0, 0, element_bytes});
    const bool reversed = !plain && dice.one_in(3);
    const std::int64_t reach = stride * (shape[axis] - 1);
    layout.strides[axis] = static_cast<std::int32_t>(reversed ? -stride : stride);
    layout.first += reversed ? reach : 0;
    layout.span += reach;
  }
  return layout;
}

Values corner_values(Dice& dice, ElementType type) {
  if (type == kFloat32) return [&dice] { return corner_float_bits(dice); };
  return [&dice, type] { return corner_value(dice, type); };
}

Contents random_bytes(Dice& dice, std::int64_t size) {
  return packed(size, 1, [&] { return static_cast<std::int64_t>(dice.bits()); });
}

Contents laid_out(Dice& dice, const Layout& layout, const Values& values) {
  Contents bytes = random_bytes(dice, layout.span);
  for_each_element(layout.shape, layout.strides, [&](std::int64_t offset) {
    const std::int64_t bits = values();
    std::memcpy(&bytes[layout.first + offset], &bits, layout.element_bytes);
  });
  return bytes;
}

Contents packed(std::int64_t count, int element_bytes, const Values& values) {
  Contents bytes(count * element_bytes);
  for (std::int64_t i = 0; i < count; ++i) {
    const std::int64_t bits = values();
    std::memcpy(&bytes[i * element_bytes], &bits, element_bytes);
  }
  return bytes;
}

}  // namespace mlasim::generation
