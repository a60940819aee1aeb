#include <cstring>
#include <numeric>

#include "kernels/core/error.hpp"
#include "kernels/golden/core/core.hpp"
#include "kernels/golden/indexing.hpp"

namespace mlasim::golden {
namespace {

using Results = std::vector<Tensor>;
using Buffer = std::vector<std::byte>;

/// Calls `copy(dense, strided, size)` with the offsets of each element's bytes in an array of
/// `shape`, and in one that has it at start + index . strides.
template <class Copy>
void pair_up(ElementType type, const Shape& shape, const Strides& strides, std::int64_t start,
             Copy copy) {
  dispatch(type, [&]<class T>(T) {
    std::size_t dense = 0;
    for_each_offset(shape, strides, start, [&](std::int64_t strided) {
      copy(dense++ * sizeof(T), strided * sizeof(T), sizeof(T));
    });
  });
}

Tensor picked(const Tensor& x, const Shape& shape, const Strides& strides, std::int64_t start) {
  Buffer bytes(element_count(shape) * size_of(x.type()));
  pair_up(x.type(), shape, strides, start,
          [to = bytes.data(), from = x.bytes().data()](auto dense, auto strided, auto size) {
            std::memcpy(to + dense, from + strided, size);
          });
  return {x.type(), shape, SharedBytes(std::move(bytes))};
}

/// Copies `block` into `whole`, a tensor of `shape`, with its first element at index `corner`.
void paste(const Tensor& block, const Shape& corner, Buffer& whole, const Shape& shape) {
  const Strides strides = strides_of(shape, shape.size());
  pair_up(block.type(), block.shape(), strides,
          std::inner_product(corner.begin(), corner.end(), strides.begin(), std::int64_t{0}),
          [to = whole.data(), from = block.bytes().data()](auto dense, auto strided, auto size) {
            std::memcpy(to + strided, from + dense, size);
          });
}

Buffer copy_of(const Tensor& x) { return {x.bytes().begin(), x.bytes().end()}; }

Results result_of(const Call& call, Buffer bytes) {
  return {Tensor(call.result().type, call.result().shape, SharedBytes(std::move(bytes)))};
}

/// Calls `visit(packed, in the table, size)` with the offsets of each row that the indices pick.
template <class Visit>
void for_each_picked_row(const Call& call, Visit visit) {
  const Shape& table = call.info(0).shape;
  const std::size_t size = table.back() * size_of(call.result().type);
  std::size_t row = 0;
  for (const std::int32_t index : call.inputs[1].elements<std::int32_t>()) {
    require(index >= 0 && index < table.front(), "an index is {}, but the table has {} rows", index,
            table.front());
    visit(row++ * size, index * size, size);
  }
}

Results reshaped(const Call& call) { return {call.inputs[0].reshaped(call.result().shape)}; }

Results view(const Call& call) {
  return {picked(call.inputs[0], call.result().shape, call.node.get<Shape>("strides"),
                 call.node.get<std::int64_t>("offset"))};
}

Results concat(const Call& call) {
  const Shape& shape = call.result().shape;
  const std::size_t axis = axis_of(call.graph, call.node);
  Buffer bytes(call.result().byte_size());
  Shape corner(shape.size());
  for (const Tensor& input : call.inputs) {
    paste(input, corner, bytes, shape);
    corner[axis] += input.shape()[axis];
  }
  return result_of(call, std::move(bytes));
}

Results padded(const Call& call) {
  Buffer bytes = copy_of(broadcast(call.inputs[1].reshaped({}), call.result().shape));
  paste(call.inputs[0], call.node.get<Shape>("before"), bytes, call.result().shape);
  return result_of(call, std::move(bytes));
}

Results gather(const Call& call) {
  Buffer bytes(call.result().byte_size());
  for_each_picked_row(call, [&](std::size_t packed, std::size_t in_table, std::size_t size) {
    std::memcpy(&bytes[packed], &call.inputs[0].bytes()[in_table], size);
  });
  return result_of(call, std::move(bytes));
}

Results scatter(const Call& call) {
  Buffer bytes = copy_of(call.inputs[0]);
  for_each_picked_row(call, [&](std::size_t packed, std::size_t in_table, std::size_t size) {
    std::memcpy(&bytes[in_table], &call.inputs[2].bytes()[packed], size);
  });
  return result_of(call, std::move(bytes));
}

}  // namespace

Tensor broadcast(const Tensor& x, const Shape& shape) {
  if (x.size() == element_count(shape)) return x.reshaped(shape);
  return picked(x, shape, strides_of(x.shape(), shape.size()), 0);
}

std::vector<Definition> core_moving() {
  return {{"core.reshape", reshaped}, {"core.view", view},     {"core.concat", concat},
          {"core.pad", padded},       {"core.gather", gather}, {"core.scatter", scatter}};
}

}  // namespace mlasim::golden
