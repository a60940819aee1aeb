#include "isa/lower/head.hpp"

#include <cstring>
#include <utility>

namespace mlasim::lowering {
namespace {

std::int64_t taps(const Index& part) { return part[kRows] * part[kColumns]; }

constexpr std::int64_t kQuad = Conv::kInputBlock;
constexpr std::int64_t kSquare = kQuad * kQuad;

/// Transposes four quads of each of four output channels.
void turn_square(const std::byte* from, std::int64_t stride, std::byte* into) {
  using Quads [[gnu::vector_size(kSquare)]] = std::uint32_t;
  const auto row = [&](int output) {
    Quads quads;
    std::memcpy(&quads, from + output * stride, kSquare);
    return quads;
  };
  const auto low = [](Quads a, Quads b) { return __builtin_shufflevector(a, b, 0, 4, 1, 5); };
  const auto high = [](Quads a, Quads b) { return __builtin_shufflevector(a, b, 2, 6, 3, 7); };
  const auto put = [&](int quad, Quads quads) {
    std::memcpy(into + quad * kQuad * Conv::kOutputBlock, &quads, kSquare);
  };
  const Quads a = low(row(0), row(2));
  const Quads b = low(row(1), row(3));
  const Quads c = high(row(0), row(2));
  const Quads d = high(row(1), row(3));
  put(0, low(a, b));
  put(1, high(a, b));
  put(2, low(c, d));
  put(3, high(c, d));
}

/// One tap of up to 16 output channels, whose weights lie `stride` apart.
void interleave(const std::byte* from, std::int64_t stride, std::int64_t outputs,
                std::int64_t inputs, std::byte* into) {
  const std::int64_t whole = inputs / kQuad * kQuad;
  std::int64_t output = 0;
  for (; whole % kSquare == 0 && output + kQuad <= outputs; output += kQuad) {
    for (std::int64_t input = 0; input < whole; input += kSquare) {
      turn_square(from + output * stride + input, stride,
                  into + input * Conv::kOutputBlock + output * kQuad);
    }
  }
  for (; output < outputs; ++output) {
    for (std::int64_t input = 0; input < whole; input += kQuad) {
      std::memcpy(into + input * Conv::kOutputBlock + output * kQuad,
                  from + output * stride + input, kQuad);
    }
  }
  for (output = 0; whole < inputs && output < outputs; ++output) {
    std::copy_n(from + output * stride + whole, inputs - whole,
                into + whole * Conv::kOutputBlock + output * kQuad);
  }
}

/// The same for weights of any size, which lie `strides` elements apart by output and by input.
void interleave(const std::byte* from, std::int64_t size, std::array<std::int64_t, 2> strides,
                std::int64_t outputs, std::int64_t inputs, std::byte* into) {
  for (std::int64_t input = 0; input < inputs; ++input) {
    std::byte* const first =
        into + (input / kQuad * kQuad * Conv::kOutputBlock + input % kQuad) * size;
    for (std::int64_t output = 0; output < outputs; ++output) {
      std::copy_n(from + (output * strides[0] + input * strides[1]) * size, size,
                  first + output * kQuad * size);
    }
  }
}

std::int64_t weight_count(const Head& head, std::int64_t channels, const Index& part) {
  return head.is<Conv>() ? Conv::weight_count(channels, taps(part), part[kChannels])
                         : channels * taps(part);
}

/// In the array's order, but each in whole bytes.
void reorder_weights(const Head& head, const Box& block, const Box& part, std::byte* next) {
  const std::int64_t size = size_of(head.weights->type());
  const std::int64_t each = volume(head.reduction().extents);
  const std::int64_t all_outputs = head.weights->size() / each;
  const bool by_output =
      head.layout == Head::Layout::kFilters || head.layout == Head::Layout::kRows;
  const std::array strides = by_output ? std::array<std::int64_t, 2>{each, 1}
                                       : std::array<std::int64_t, 2>{1, all_outputs};
  const std::int64_t inputs = part.extents[kChannels];
  const std::int64_t step = head.is<Conv>() ? Conv::kOutputBlock : block.extents[kChannels];
  for (std::int64_t first = block.origin[kChannels]; first < block.end(kChannels); first += step) {
    const std::int64_t outputs = std::min(step, block.end(kChannels) - first);
    for_each_box(part, {1, 1, 1, inputs}, [&](const Box& tap) {
      const std::int64_t input =
          (tap.origin[kRows] * head.window[1].size + tap.origin[kColumns]) * head.group_inputs +
          tap.origin[kChannels];
      const std::byte* from =
          &head.weights->bytes()[(first * strides[0] + input * strides[1]) * size];
      if (!head.is<Conv>()) {
        for (std::int64_t i = 0; i < outputs; ++i) {
          std::copy_n(from + i * strides[0] * size, size, next + i * size);
        }
      } else if (size == 1 && by_output) {
        interleave(from, each, outputs, inputs, next);
      } else {
        interleave(from, size, strides, outputs, inputs, next);
      }
      next += weight_count(head, outputs, tap.extents) * size;
    });
  }
}

void bind_rows(IndexedTransfer& op, const Head& head, const Box& block,
               const Head::Operands& operands) {
  const int size = size_of(head.sums_type.value());
  op = {.count = static_cast<std::uint32_t>(block.extents[kColumns]),
        .row_bytes = static_cast<std::uint32_t>(block.extents[kChannels] * size),
        .indices = operands.input.address,
        .table = operands.table,
        .table_rows = static_cast<std::uint32_t>(operands.table_rows),
        .table_stride = static_cast<std::uint32_t>(head.group_outputs * size),
        .packed = {.offset =
                       (head.is<Gather>() ? operands.output.address : operands.weights).offset}};
}

Window window_of(const Head& head, const Box& reach, const Box& input, const Box& part) {
  const auto narrow = [](std::int64_t value) { return static_cast<std::uint16_t>(value); };
  Window window;
  for (const Axis axis : {kRows, kColumns}) {
    const int i = axis - kRows;
    window.size[i] = narrow(part.extents[axis]);
    window.stride[i] = narrow(head.window[i].stride);
    window.dilation[i] = narrow(head.window[i].dilation);
    window.input[i] = input.empty() ? 0 : narrow(input.extents[axis]);
    window.pad[i] = input.empty() ? 0 : narrow(input.origin[axis] - reach.origin[axis]);
  }
  return window;
}

}  // namespace

const ArrayProduct& Head::product() const {
  if (is<Conv>()) return std::get<Conv>(operation);
  return std::get<Depthwise>(operation);
}

ArrayProduct& Head::product() { return const_cast<ArrayProduct&>(std::as_const(*this).product()); }

Box Head::reach(const Box& block, const Box& part) const {
  Box box = block;
  for (const Axis axis : {kRows, kColumns}) {
    const WindowAxis& along = window[axis - kRows];
    box.origin[axis] =
        block.origin[axis] * along.stride + part.origin[axis] * along.dilation - along.pad_before;
    box.extents[axis] =
        (block.extents[axis] - 1) * along.stride + (part.extents[axis] - 1) * along.dilation + 1;
  }
  const std::int64_t first_group = block.origin[kChannels] / group_outputs;
  const std::int64_t last_group = (block.end(kChannels) - 1) / group_outputs;
  return box.with(kChannels, first_group * group_inputs + part.origin[kChannels],
                  (last_group - first_group) * group_inputs + part.extents[kChannels]);
}

Box Head::weights_for(const Box& block, const Box& part) const {
  const auto along = [](const Box& box, Axis to, const Box& channels) {
    return box.with(to, channels.origin[kChannels], channels.extents[kChannels]);
  };
  if (layout == Layout::kFilters) return along(part, kBatch, block);
  return layout == Layout::kColumns ? along(block, kColumns, part)
                                    : along(along(block, kColumns, block), kChannels, part);
}

std::int64_t Head::weight_bytes(std::int64_t channels, const Index& part) const {
  return weights ? product().weight_bytes(weight_count(*this, channels, part)) : 0;
}

void Head::pack_weights(const Box& block, const Box& part, std::span<std::byte> into) const {
  if (!weights) return;
  if (bits_of(weights->type()) != 4) return reorder_weights(*this, block, part, into.data());
  std::vector<std::byte> loose(weight_count(*this, block.extents[kChannels], part.extents));
  reorder_weights(*this, block, part, loose.data());
  for (std::size_t i = 0; i < loose.size(); ++i) {
    into[i / 2] |= (loose[i] & std::byte{0xF}) << (i % 2 * 4);
  }
}

Operation Head::bind(const Box& block, const Box& part, const Operands& operands) const {
  const Box reached = reach(block, part);
  const auto channels = static_cast<std::uint32_t>(reached.extents[kChannels]);
  const bool continues = part.origin != Index{};
  Operation bound = operation;
  std::visit(
      [&]<class Op>(Op& op) {
        if constexpr (requires { op.window; } || std::is_same_v<Op, Reduce>) {
          op.shape = to_extents(block.extents);
          op.input = operands.input;
          op.output = operands.output;
          op.input.type = input_type.value_or(op.input.type);
          op.output.type = sums_type.value_or(op.output.type);
        }
        if constexpr (std::is_base_of_v<IndexedTransfer, Op>) bind_rows(op, *this, block, operands);
        if constexpr (requires { op.window; }) {
          op.window = window_of(*this, reached, operands.input_box, part);
        }
        if constexpr (requires { op.accumulate; }) op.accumulate = continues;
        if constexpr (std::is_base_of_v<ArrayProduct, Op>) {
          op.weights = operands.weights;
          if (continues) op.start = Start::kOutput;
          if (op.start == Start::kBias) op.bias = operands.bias;
        }
        if constexpr (std::is_same_v<Op, Conv>) op.input_channels = channels;
        if constexpr (std::is_same_v<Op, Depthwise>) op.multiplier = op.shape[kChannels] / channels;
        if constexpr (std::is_same_v<Op, Reduce>) op.shape[kChannels] = channels;
      },
      bound);
  return bound;
}

}  // namespace mlasim::lowering
