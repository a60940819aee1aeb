#include "models/datapath/task.hpp"

#include <stdexcept>

#include "models/datapath/execute.hpp"
#include "models/datapath/layout.hpp"

namespace mlasim::datapath {
namespace {

template <class Op>
concept Transfer = requires(Op op, Memories memories) { execute(op, memories); };
template <class Op>
concept Computation = requires(Op op, Memory memory) { execute(op, memory); };

/// Calls `visit` with the instruction that `operation` holds, which is one of the datapath's.
template <class Visit>
void visit_ours(const Operation& operation, Visit visit) {
  std::visit(
      [&]<class Op>(const Op& op) {
        if constexpr (Transfer<Op> || Computation<Op>) {
          visit(op);
        } else {
          throw std::logic_error(std::string(Op::kName) + " is not the datapath's to run");
        }
      },
      operation);
}

/// What an instruction has written, packed in the order that it wrote it.
template <class Op>
std::span<const std::byte> read_back(const Op& op, Memory& memory) {
  Extents shape = op.shape;
  Layout layout;
  if constexpr (Transfer<Op>) {
    layout = layout_of(op.to);
  } else {
    layout = requires { op.window; } ? image_layout_of(op.output) : layout_of(op.output);
    if (std::is_same_v<Op, Reduce>) shape[3] = 1;
  }

  const Walk<1> walk = Walk<1>(shape, {layout.strides}).squeeze().join();
  const std::int64_t row_bytes = walk.length() * layout.element_bytes;
  const std::int64_t run = walk.step(0) == layout.element_bytes ? row_bytes : layout.element_bytes;
  const std::size_t size =
      std::size_t{shape[0]} * shape[1] * shape[2] * shape[3] * layout.element_bytes;
  thread_local std::vector<std::byte> buffer;
  if (buffer.size() < size) buffer.resize(size);
  std::span<std::byte> rest = buffer;
  walk.for_each_row([&](auto at) {
    for (std::int64_t i = 0; i * run < row_bytes; ++i, rest = rest.subspan(run)) {
      memory.read(layout.offset + at[0] + i * walk.step(0), rest.first(run));
    }
  });
  return {buffer.data(), size};
}

}  // namespace

Task::Task(Place core, const Operation& operation, const Slice* slice)
    : operation_(operation), slice_(slice), source_(core), target_(core) {
  const auto resolve = [core](Pattern& pattern) {
    return pattern.address.place = seen_from(core, pattern.address.place);
  };
  if (auto* const copy = std::get_if<Copy>(&operation_)) {
    source_ = resolve(copy->from);
    target_ = resolve(copy->to);
  } else if (auto* const fill = std::get_if<Fill>(&operation_)) {
    target_ = resolve(fill->to);
    source_ = {target_.kind, target_.row, target_.column};
  }
}

std::int64_t Task::cost() const {
  constexpr double kPerTask = 100;
  constexpr double kPerElement = 0.25;
  constexpr double kPerMac = 0.005;
  constexpr double kPerWideMac = 0.05;
  constexpr double kMost = 1e9;
  double cost = 0;
  visit_ours(operation_, [&]<class Op>(const Op& op) {
    double each = kPerElement;
    if constexpr (std::is_same_v<Op, Conv>) {
      each = (op.output.type == ElementType::kInt32 ? kPerMac : kPerWideMac) * op.input_channels;
    }
    if constexpr (requires { op.window; }) each = each * op.window.size[0] * op.window.size[1];
    cost = kPerTask + each * op.shape[0] * op.shape[1] * op.shape[2] * op.shape[3];
  });
  return static_cast<std::int64_t>(std::min(cost, kMost));
}

void Task::prepare(Memories& memories) const {
  const auto want = [&](const Pattern& pattern, const Extents& shape) {
    if (pattern.address.place == kDram) memories.want(layout_of(pattern).bounds(shape));
  };
  if (const auto* const copy = std::get_if<Copy>(&operation_)) {
    want(copy->from, copy->shape);
    want(copy->to, copy->shape);
  } else if (const auto* const fill = std::get_if<Fill>(&operation_)) {
    want(fill->to, fill->shape);
  }
}

void Task::run(Memories& memories, const WriteObserver& observer) const {
  visit_ours(operation_, [&]<class Op>(const Op& op) {
    if constexpr (Transfer<Op>) {
      execute(op, memories);
    } else {
      execute(op, memories[target_]);
    }
    if (slice_ != nullptr && observer) observer(*slice_, read_back(op, memories[target_]));
  });
}

}  // namespace mlasim::datapath
