// Branches, loops, and calls to the host.

#include "kernels/graph/control.hpp"
#include "isa/lower/legalize/legalizations.hpp"
#include "kernels/core/custom_operators.hpp"
#include "kernels/core/error.hpp"

namespace mlasim::lowering {
namespace {

constexpr Index kOneElement{1, 1, 1, 1};

/// Bytes in DRAM that hold tensors back to back, for the host to read or write.
struct HostBuffer {
  HostBuffer(Legalizer& to, const std::vector<TensorInfo>& tensors) {
    for (const TensorInfo& tensor : tensors) bytes += tensor.byte_size();
    require(bytes <= kMaxElements, "a call's operands, and its results, must be under 2 GiB");
    whole = {to.temporary(ElementType::kUint8, {1, 1, 1, std::max<std::int64_t>(bytes, 1)}).value,
             kOneElement};
    to.value(whole).is_port = true;
    std::int64_t offset = 0;
    for (const TensorInfo& tensor : tensors) {
      Value& part = to.value(parts.emplace_back(to.temporary(tensor.type, frame_of(tensor.shape))));
      part.is_port = true;
      part.within = {whole.value, offset};
      offset += tensor.byte_size();
    }
  }

  std::int64_t bytes = 0;
  View whole;
  std::vector<View> parts;
};

// All the variables change at once, so one that another takes is copied first.
void add_moves(Legalizer& to, std::span<const FlatGraph::Move> moves) {
  std::vector<View> sources;
  for (const auto& [from, variable] : moves) {
    View& source = sources.emplace_back(to.view_of(from));
    const auto overwrites_it = [&](const FlatGraph::Move& move) {
      return to.view_of(move.variable).value == source.value;
    };
    if (std::ranges::none_of(moves, overwrites_it)) continue;
    const View copy = to.temporary(to.value(source).type, source.frame);
    to.add_kernel(copy, {source});
    source = copy;
  }
  for (std::size_t i = 0; i < moves.size(); ++i) {
    to.add_kernel(to.view_of(moves[i].variable), {sources[i]});
  }
}

}  // namespace

void add_junction(Legalizer& to, const FlatGraph::Junction& junction) {
  to.start(junction);
  add_moves(to, junction.moves);
  const View nothing = to.temporary(ElementType::kBool, kOneElement);
  to.value(nothing).is_variable = true;
  std::vector<View> inputs;
  if (junction.condition) inputs.push_back(to.view_of(*junction.condition));
  to.add_kernel(nothing, std::move(inputs)).control = junction.control;
}

void core_custom(Legalizer& to) {
  const Node& node = to.node();
  CustomCall call = custom_call_of(to.graph(), node);
  const std::optional<std::int64_t> cycles = custom_cycles(
      call, node.given("cycles") ? std::optional(node.get<std::int64_t>("cycles")) : std::nullopt);
  const HostBuffer operands(to, call.inputs);
  const HostBuffer results(to, call.outputs);

  for (std::size_t i = 0; i < node.inputs.size(); ++i) {
    to.add_kernel(operands.parts[i], {to.input(i)}).fusable = false;
  }
  Kernel& kernel = to.add_kernel(results.whole, {operands.whole});
  kernel.fusable = false;
  kernel.host_call = HostCall{.call = to.add_call(std::move(call)),
                              .operand_bytes = static_cast<std::uint32_t>(operands.bytes),
                              .result_bytes = static_cast<std::uint32_t>(results.bytes),
                              .cycles = static_cast<std::uint32_t>(cycles.value_or(0))};
  for (std::size_t i = 0; i < node.outputs.size(); ++i) {
    to.add_kernel(to.view_of(node.outputs[i]), {results.parts[i]}).fusable = false;
  }
}

}  // namespace mlasim::lowering
