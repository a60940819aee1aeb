#include "isa/program/footprint.hpp"

#include <algorithm>
#include <new>

#include "isa/program/alu_operands.hpp"
#include "kernels/core/overloaded.hpp"

namespace mlasim {
namespace {

using enum Use;

constexpr std::int64_t kInt32Bytes = size_of(ElementType::kInt32);
constexpr std::uint64_t kPastAnyMemory = std::uint64_t{1} << 62;

}  // namespace

Footprint::Footprint(const Operation& operation) {
  std::visit(
      Overloaded{[](const Sync&) {}, [](const Scalar&) {}, [](const Branch&) {},
                 [&](const Load& op) { add(kRead, op.address, size_of(op.type)); },
                 [&](const Store& op) { add(kWrite, op.address, size_of(op.type)); },
                 [&](const Copy& op) {
                   add(kRead, op.from, op.shape);
                   add(kWrite, op.to, op.shape);
                 },
                 [&](const Fill& op) { add(kWrite, op.to, op.shape); },
                 [&](const IndexedTransfer& op) { add(kRead, op.indices, op.count * kInt32Bytes); },
                 [&](const HostCall& op) {
                   if (op.operand_bytes > 0) {
                     add(kRead, Pattern{op.operands}, {1, 1, 1, op.operand_bytes});
                   }
                   add(kWrite, Pattern{op.results}, {1, 1, 1, op.result_bytes});
                 },
                 [&](const Conv& op) { add_product(op, op.input_channels, op.stored_weights()); },
                 [&](const Depthwise& op) {
                   add_product(op, op.shape[3] / op.multiplier, op.shape[3] * op.window.taps());
                 },
                 [&](const Scaling& op) {
                   add_elementwise(op.input, op.output, op.shape);
                   if (op.per_channel) add(kRead, op.factors, op.shape[3] * Scaling::kFactorBytes);
                   add(kWrite, op.output, op.shape);
                 },
                 [&](const Alu& op) {
                   if (reads_a(op)) add_elementwise(op.a, op.output, op.shape);
                   if (reads_b(op)) add_elementwise(op.b, op.output, op.shape);
                   add(kWrite, op.output, op.shape);
                 },
                 [&](const Table& op) {
                   add_elementwise(op.input, op.output, op.shape);
                   add(kRead, op.entries, std::int64_t{op.count} * size_of(op.output.type));
                   add(kWrite, op.output, op.shape);
                 },
                 [&](const Reduce& op) {
                   add(kRead, op.input, op.shape);
                   add(op.accumulate ? kUpdate : kWrite, op.output,
                       {op.shape[0], op.shape[1], op.shape[2], 1});
                 },
                 [&](const Pool& op) {
                   add_window(op.input, op.window, op.shape[0], op.shape[3]);
                   add(op.accumulate ? kUpdate : kWrite, op.output, op.shape);
                 }},
      operation);
}

void Footprint::add(Use use, LocalAddress address, std::int64_t bytes) {
  new (&accesses_[size_++]) Access{use, kLocal, {address.offset, bytes}, {bytes}};
}

void Footprint::add(Use use, const Operand& operand, const Extents& shape) {
  const auto [n, y, x, c] = operand.strides;
  Access& access = *new (&accesses_[size_++])
                       Access{use,
                              kLocal,
                              {operand.address.offset,
                               size_of(operand.type),
                               {{{shape[0], n}, {shape[1], y}, {shape[2], x}, {shape[3], c}}}}};
  access.traffic = Bytes{access.region.size()} * (use == kUpdate ? 2 : 1);
}

void Footprint::add(Use use, const Pattern& pattern, const Extents& shape) {
  const auto [n, y, x] = pattern.strides;
  const auto first = static_cast<std::int64_t>(std::min(pattern.address.offset, kPastAnyMemory));
  new (&accesses_[size_++])
      Access{use,
             pattern.address.place,
             {first, shape[3], {{{shape[0], n}, {shape[1], y}, {shape[2], x}}}},
             Bytes{shape[3]} * outer_count(shape)};
}

void Footprint::add_elementwise(const Operand& input, const Operand& output, const Extents& shape) {
  add(kRead, input, shape);
  accesses_[size_ - 1].in_place = input.address == output.address &&
                                  input.strides == output.strides &&
                                  size_of(input.type) == size_of(output.type);
}

// All of the input counts as read, even pixels that a stride steps over.
void Footprint::add_window(const Operand& input, const Window& window, std::uint32_t batch,
                           std::uint32_t channels) {
  const auto [rows, columns] = window.input;
  if (rows > 0 && columns > 0) add(kRead, input, {batch, rows, columns, channels});
}

void Footprint::add_product(const ArrayProduct& op, std::uint32_t input_channels,
                            std::int64_t weights) {
  add_window(op.input, op.window, op.shape[0], input_channels);
  add(kRead, op.weights, op.weight_bytes(weights));
  if (op.start == Start::kBias) {
    add(kRead, op.bias, std::int64_t{op.shape[3]} * size_of(op.output.type));
  }
  add(op.start == Start::kOutput ? kUpdate : kWrite, op.output, op.shape);
}

}  // namespace mlasim
