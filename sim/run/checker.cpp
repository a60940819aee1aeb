#include "sim/run/checker.hpp"

#include <algorithm>

#include "kernels/core/error.hpp"
#include "sim/run/inputs.hpp"

namespace mlasim {
namespace {

void require_alike(const TensorInfo& in_program, const TensorInfo& in_model) {
  if (in_program.type != in_model.type || in_program.shape != in_model.shape) {
    refuse("the program's \"{}\" is {}, but the model's \"{}\" is {}", in_program.name,
           describe(in_program.type, in_program.shape), in_model.name,
           describe(in_model.type, in_model.shape));
  }
}

void require_alike(std::string_view what, const std::vector<TensorInfo>& in_program,
                   const std::vector<TensorInfo>& in_model) {
  require(in_program.size() == in_model.size(),
          "the number of {} is {} in the program, but {} in the model", what, in_program.size(),
          in_model.size());
  for (std::size_t i = 0; i < in_program.size(); ++i) require_alike(in_program[i], in_model[i]);
}

/// Whether `slice` has the element at `position` in its tensor's row-major order.
bool holds(const Slice& slice, std::int64_t position) {
  const Shape index = unflatten(position, {slice.frame.begin(), slice.frame.end()});
  for (std::size_t axis = 0; axis < index.size(); ++axis) {
    const std::int64_t offset = index[axis] - slice.origin[axis];
    if (offset < 0 || offset >= slice.extents[axis]) return false;
  }
  return true;
}

/// The last instruction to write an element.
std::optional<Writer> find_writer(const Program& program, const Frame& frame, std::uint32_t tensor,
                                  std::int64_t position) {
  std::optional<Writer> last;
  for (std::size_t s = 0; s < program.streams.size(); ++s) {
    const Stream& stream = program.streams[s];
    for (std::size_t i = 0; i < stream.instructions.size(); ++i) {
      if (stream.instructions[i].slice == kNoIndex) continue;
      const Slice& slice = stream.slices[stream.instructions[i].slice];
      if (slice.tensor != tensor || !holds(slice, position)) continue;
      const Cycle finished_at = frame.finished_at[s][i];
      if (last && finished_at <= last->finished_at) continue;
      last = Writer{stream.core, i, finished_at, source_location(program, stream.instructions[i])};
    }
  }
  return last;
}

Mismatch locate(const Program& program, const Frame& frame, std::uint32_t id,
                const Difference& difference) {
  const ProgramTensor& tensor = program.tensors[id];
  Mismatch mismatch{.frame = frame.index, .tensor = tensor.name, .difference = difference};
  if (tensor.layer != kNoIndex) mismatch.layer = tensor.layer;
  if (difference.actual) {
    mismatch.writer = find_writer(program, frame, original_of(program, id),
                                  flat_position(difference.first, tensor.shape));
  }
  return mismatch;
}

}  // namespace

Checker::Checker(const Program& program, const Graph& graph) : program_(program), graph_(graph) {
  within("the model does not correspond to the program", [&] {
    require_alike("inputs", inputs_of(program), inputs_of(graph));
    require_alike("outputs", outputs_of(program), outputs_of(graph));
    for (const ProgramTensor& tensor : program.tensors) {
      if (tensor.source == kNoIndex) continue;
      require(tensor.source < graph.tensors().size(), "the model has no tensor for \"{}\"",
              tensor.name);
      require_alike(tensor, graph.tensor(tensor.source));
    }
  });
}

Checker::Verdict Checker::check(const Frame& frame, const Recorder& recorder,
                                const std::vector<Tensor>& golden) const {
  std::int64_t checked = 0;
  for (std::uint32_t id = 0; id < program_.tensors.size(); ++id) {
    const ProgramTensor& tensor = program_.tensors[id];
    const auto is_port = [&](const Port& port) { return port.tensor == id; };
    const std::optional<Tensor> value = recorder.value(id);
    const bool is_result =
        value && tensor.source != kNoIndex && std::ranges::none_of(program_.inputs, is_port);
    if (!is_result && std::ranges::none_of(program_.outputs, is_port)) continue;

    ++checked;
    if (is_result) {
      if (const auto difference = compare(*value, golden[tensor.source], recorder.written(id))) {
        return {checked, locate(program_, frame, id, *difference)};
      }
    }
    for (std::size_t i = 0; i < program_.outputs.size(); ++i) {
      if (!is_port(program_.outputs[i])) continue;
      if (const auto difference = compare(frame.outputs[i], golden[graph_.outputs()[i]])) {
        return {checked, Mismatch{.frame = frame.index,
                                  .tensor = tensor.name,
                                  .output = i,
                                  .difference = *difference}};
      }
    }
  }
  return {checked, std::nullopt};
}

std::vector<std::string> Checker::unseen(const Recorder& recorder) const {
  std::vector<bool> seen(graph_.tensors().size());
  for (const TensorId id : graph_.outputs()) seen[id] = true;
  for (std::uint32_t id = 0; id < program_.tensors.size(); ++id) {
    const TensorId source = program_.tensors[id].source;
    if (source != kNoIndex && recorder.value(id)) seen[source] = true;
  }
  std::vector<std::string> names;
  for (const Node& node : graph_.nodes()) {
    for (const TensorId id : node.outputs) {
      if (!seen[id]) names.push_back(graph_.tensor(id).name);
    }
  }
  return names;
}

}  // namespace mlasim
