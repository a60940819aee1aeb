#include "isa/program/verifier.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "isa/machine/description.hpp"
#include "isa/program/instruction_rules.hpp"
#include "isa/program/length.hpp"
#include "isa/program/topology.hpp"
#include "kernels/core/parallel.hpp"

namespace mlasim {
namespace {

using List = ProgramPart::List;

void check_index(const char* what, std::uint32_t index, std::size_t count) {
  require(index < count, "refers to {} {}, but there are {}", what, index, count);
}

void check_quantization(const TensorInfo& tensor) {
  const auto& [scales, zero_points, axis] = tensor.quantization;
  require(scales.size() == zero_points.size(), "has {} scales, but {} zero points", scales.size(),
          zero_points.size());
  require(std::ranges::all_of(scales, [](float scale) { return std::isfinite(scale); }),
          "has a scale that is not finite");
  if (scales.size() <= 1) return;
  require(axis >= 0 && axis < std::ssize(tensor.shape) && tensor.shape[axis] == std::ssize(scales),
          "has {} scales, which is not its extent along axis {}", scales.size(), axis);
}

void check_info(const TensorInfo& tensor) {
  const auto type = static_cast<std::size_t>(tensor.type);
  require(type < names(tensor.type).size(), "its type holds the unknown code {}", type);
  validate(tensor.shape);
  check_quantization(tensor);
}

void check_bytes(const char* what, std::int64_t bytes, const std::vector<TensorInfo>& tensors) {
  std::int64_t declared = 0;
  for (const TensorInfo& tensor : tensors) declared += tensor.byte_size();
  require(bytes == declared, "has {} bytes of {}, but its call has {}", bytes, what, declared);
}

class Verifier {
 public:
  Verifier(const Program& program, const Machine& machine)
      : program_(program), topology_(machine), has_stream_(topology_.cores()) {}

  void run() {
    try {
      check_each(List::kLayers, program_.layers, &Verifier::check_layer);
      check_each(List::kTensors, program_.tensors, &Verifier::check_tensor);
      check_each(List::kBuffers, program_.buffers, &Verifier::check_buffer);
      check_each(List::kInputs, program_.inputs, &Verifier::check_port);
      check_each(List::kOutputs, program_.outputs, &Verifier::check_port);
      check_each(List::kConstants, program_.constants, &Verifier::check_constant);
      check_each(List::kCalls, program_.custom_calls, &Verifier::check_call);
      check_each(List::kStreams, program_.streams, &Verifier::check_stream);
    } catch (const InputError& error) {
      throw fault_in(at_, error);
    }
    parallel_for(program_.streams.size(), length_of(program_) < kLeastShared ? 1 : host_threads(),
                 [this](std::size_t stream) { check_instructions(stream); });
  }

 private:
  /// Fewer instructions are checked before another thread could join in.
  static constexpr std::int64_t kLeastShared = 1 << 12;

  /// Bytes of DRAM that hold something before the program starts.
  struct Preloaded {
    std::uint64_t end = 0;
    ProgramPart owner;
  };

  InvalidProgram fault_in(const ProgramPart& part, const InputError& error) const {
    return {part, fmt::format("{}: {}", describe(part), error.what())};
  }

  template <class Item>
  void check_each(List list, const std::vector<Item>& items, void (Verifier::*check)(const Item&)) {
    for (at_ = {list}; at_.index < items.size(); ++at_.index) (this->*check)(items[at_.index]);
  }

  void check_layer(const Layer& layer) {
    require(layer.macs >= 0, "has {} MACs", layer.macs);
    require(!__builtin_add_overflow(macs_, layer.macs, &macs_), "brings the MACs past 2^63");
  }

  void check_tensor(const ProgramTensor& tensor) {
    check_info(tensor);
    if (tensor.layer != kNoIndex) check_index("layer", tensor.layer, program_.layers.size());
    if (tensor.alias_of == kNoIndex) return;
    require(tensor.alias_of < at_.index, "is an alias of tensor {}, which does not come before it",
            tensor.alias_of);
    const ProgramTensor& original = program_.tensors[tensor.alias_of];
    require(tensor.byte_size() == original.byte_size(),
            "has {} bytes, but is an alias of \"{}\", which has {}", tensor.byte_size(),
            original.name, original.byte_size());
  }

  void check_buffer(const Buffer& buffer) {
    const auto type = static_cast<std::size_t>(buffer.type);
    require(type < names(buffer.type).size(), "its type holds the unknown code {}", type);
    validate(buffer.shape);
    const PlaceKind kind = buffer.place.kind;
    require(kind != PlaceKind::kLocal && kind != PlaceKind::kEngine && kind <= PlaceKind::kDram,
            "its place has no memory");
    require(topology_.contains(buffer.place), "the machine lacks {}", to_string(buffer.place));
    const auto capacity = static_cast<std::uint64_t>(topology_.capacity(kind).count);
    const auto size = static_cast<std::uint64_t>(buffer.byte_size());
    require(buffer.offset <= capacity && size <= capacity - buffer.offset,
            "{} bytes at {:#x} end past the {} bytes of {}", size, buffer.offset, capacity,
            to_string(buffer.place));
  }

  const ProgramTensor& stored_tensor(std::uint32_t index) const {
    check_index("tensor", index, program_.tensors.size());
    const ProgramTensor& tensor = program_.tensors[index];
    require(!tensor.fused, "\"{}\" is fused, so it is in no memory", tensor.name);
    return tensor;
  }

  void check_in_dram(std::uint64_t offset, std::uint64_t size) const {
    const auto capacity = static_cast<std::uint64_t>(topology_.capacity(PlaceKind::kDram).count);
    require(offset <= capacity && size <= capacity - offset,
            "{} bytes at {:#x} end past the machine's {} bytes of DRAM", size, offset, capacity);
  }

  void preload(std::uint64_t offset, std::uint64_t size) {
    // Those so far are apart, so only the last to begin before this one's end can reach into it.
    const auto after = preloaded_.lower_bound(offset + size);
    if (after != preloaded_.begin()) {
      const Preloaded& before = std::prev(after)->second;
      if (before.end > offset) refuse("overlaps {}", describe(before.owner));
    }
    preloaded_.emplace_hint(after, offset, Preloaded{offset + size, at_});
  }

  void check_port(const Port& port) {
    const std::int64_t size = stored_tensor(port.tensor).byte_size();
    check_in_dram(port.offset, size);
    if (at_.list == List::kInputs) preload(port.offset, size);
  }

  void check_constant(const Constant& constant) {
    require(constant.size > 0 && constant.load, "has no bytes");
    check_in_dram(constant.offset, constant.size);
    require(at_.index == 0 || program_.constants[at_.index - 1].offset <= constant.offset,
            "is listed after one at a higher address");
    preload(constant.offset, constant.size);
  }

  // NOLINTNEXTLINE(readability-convert-member-functions-to-static): check_each() takes a member.
  void check_call(const CustomCall& call) {
    require(!call.name.empty() && !call.outputs.empty(), "needs a name and a result");
    for (const TensorInfo& tensor : call.inputs) check_info(tensor);
    for (const TensorInfo& tensor : call.outputs) check_info(tensor);
  }

  void check_host_call(const HostCall& op) const {
    check_index("custom call", op.call, program_.custom_calls.size());
    check_bytes("operands", op.operand_bytes, program_.custom_calls[op.call].inputs);
    check_bytes("results", op.result_bytes, program_.custom_calls[op.call].outputs);
  }

  void check_stream(const Stream& stream) {
    const Place core = stream.core;
    require(core.kind == PlaceKind::kTile || core.kind == PlaceKind::kEv ||
                core.kind == PlaceKind::kEngine,
            "is not a core");
    require(topology_.contains(core), "the machine has no such core");
    require(core.rows == 1 && core.columns == 1, "a stream belongs to one core, not to several");
    require(!has_stream_[topology_.index(core)], "has two streams");
    has_stream_[topology_.index(core)] = true;
  }

  void check_instructions(std::size_t index) const {
    const Stream& stream = program_.streams[index];
    ProgramPart part{List::kStreams, index};
    std::size_t slices = 0;
    try {
      for (std::size_t i = 0; i < stream.instructions.size(); ++i) {
        part.instruction = i;
        check_one(stream, stream.instructions[i], slices);
      }
      part.instruction.reset();
      require(slices == stream.slices.size(), "no instruction refers to slice {}", slices);
    } catch (const InputError& error) {
      throw fault_in(part, error);
    }
  }

  /// `slices` counts those that the stream has referred to.
  void check_one(const Stream& stream, const Instruction& instruction, std::size_t& slices) const {
    check_instruction(instruction, stream.core, stream.instructions.size(), topology_);
    if (const auto* op = std::get_if<HostCall>(&instruction.operation)) check_host_call(*op);
    if (instruction.layer != kNoIndex) {
      check_index("layer", instruction.layer, program_.layers.size());
    }
    if (instruction.slice == kNoIndex) return;
    check_index("slice", instruction.slice, stream.slices.size());
    require(instruction.slice == slices, "refers to slice {}, but slice {} is next in order",
            instruction.slice, slices);
    check_slice(stream.slices[slices++], instruction.operation);
  }

  void check_slice(const Slice& slice, const Operation& operation) const {
    const ProgramTensor& tensor = stored_tensor(slice.tensor);
    require(tensor.alias_of == kNoIndex, "its slice is of \"{}\", which is only an alias",
            tensor.name);
    std::int64_t framed = 1;
    std::int64_t elements = 1;
    for (std::size_t axis = 0; axis < slice.frame.size(); ++axis) {
      require(slice.extents[axis] > 0 &&
                  std::int64_t{slice.origin[axis]} + slice.extents[axis] <= slice.frame[axis],
              "its slice is empty or leaves its frame along axis {}", axis);
      // Clamped, as four extents could overflow, and no tensor has more than kMaxElements.
      framed = std::min(framed * slice.frame[axis], kMaxElements + 1);
      elements = std::min(elements * slice.extents[axis], framed);
    }
    if (framed != element_count(tensor.shape)) {
      refuse("its slice's frame [{}] does not have the elements of \"{}\" {}",
             fmt::join(slice.frame, ","), tensor.name, to_string(tensor.shape));
    }
    const std::optional<Bytes> written = result_size(operation);
    require(written.has_value(), "has a slice, but no result for it to describe");
    const std::int64_t size = elements * size_of(tensor.type);
    require(written->count == size, "writes {} bytes, but its slice of \"{}\" has {}",
            written->count, tensor.name, size);
  }

  std::string describe(const ProgramPart& part) const {
    switch (part.list) {
      case List::kLayers:
        return fmt::format("layer {} ({})", part.index, program_.layers[part.index].name);
      case List::kTensors:
        return fmt::format("tensor {} ({})", part.index, program_.tensors[part.index].name);
      case List::kBuffers:
        return fmt::format("buffer {} ({})", part.index, program_.buffers[part.index].name);
      case List::kInputs:
        return fmt::format("input {}", part.index);
      case List::kOutputs:
        return fmt::format("output {}", part.index);
      case List::kConstants:
        return fmt::format("the constant at dram:{:#x}", program_.constants[part.index].offset);
      case List::kCalls:
        return fmt::format("custom call {} ({})", part.index,
                           program_.custom_calls[part.index].name);
      case List::kStreams:
        break;
    }
    const Stream& stream = program_.streams[part.index];
    if (stream.core.kind > PlaceKind::kDram) return fmt::format("stream {}", part.index);
    if (!part.instruction) return to_string(stream.core);
    const Instruction& instruction = stream.instructions[*part.instruction];
    const std::string layer = instruction.layer < program_.layers.size()
                                  ? describe({List::kLayers, instruction.layer}) + ", "
                                  : "";
    const std::string source = source_location(program_, instruction);
    return fmt::format("{}{}{}, instruction {} ({})", source.empty() ? "" : source + ": ", layer,
                       to_string(stream.core), *part.instruction, mnemonic(instruction.operation));
  }

  const Program& program_;
  Topology topology_;
  ProgramPart at_;
  std::int64_t macs_ = 0;
  std::vector<bool> has_stream_;
  std::map<std::uint64_t, Preloaded> preloaded_;  ///< By offset.
};

}  // namespace

void verify(const Program& program, const Machine& machine) {
  validate(machine);
  Verifier(program, machine).run();
}

}  // namespace mlasim
