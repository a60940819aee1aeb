#include "sim/run/expectations.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "kernels/core/error.hpp"
#include "kernels/core/file.hpp"
#include "kernels/golden/interpreter.hpp"
#include "sim/import/npy.hpp"

namespace mlasim {
namespace {

std::int64_t tiles_of(const Buffer& buffer) { return buffer.place.rows * buffer.place.columns; }

/// Whether `held` is arrays of shape `own`, stacked on new axes or along its first. A flat one
/// passes for any, but a transpose does not.
bool stacks(const Shape& held, const Shape& own) {
  const Shape outer = without_unit_axes(held);
  const Shape inner = without_unit_axes(own);
  if (outer.size() <= 1 || inner.size() <= 1) return true;
  return outer.size() >= inner.size() &&
         std::equal(inner.rbegin(), inner.rend() - 1, outer.rbegin());
}

std::string list_names(const Program& program) {
  std::vector<std::string> names;
  for (const Buffer& array : named_arrays(program)) names.push_back(array.name);
  return names.empty() ? "none" : fmt::to_string(fmt::join(names, ", "));
}

bool is_port(const Program& program, const Buffer& buffer) {
  const auto same = [&](const Port& port) { return buffer_of(program, port) == buffer; };
  return std::ranges::any_of(program.inputs, same) || std::ranges::any_of(program.outputs, same);
}

}  // namespace

void Expectations::add(const Buffer& buffer, std::function<SharedBytes(int)> expected,
                       bool from_file) {
  Entry& entry = entries_.emplace_back(Entry{
      .tiles = ArrayMirror::of(buffer), .expected = std::move(expected), .from_file = from_file});
  for (std::size_t i = 0; i < program_.outputs.size() && !entry.output; ++i) {
    if (buffer_of(program_, program_.outputs[i]) == buffer) entry.output = i;
  }
}

std::vector<std::string> Expectations::expect_model(const Graph& model, InputSource inputs) {
  std::vector<std::string> unmatched;
  std::multimap<TensorId, const Buffer*> matches;  // The model's order, so causes come first.
  for (const Buffer& buffer : program_.buffers) {
    if (is_port(program_, buffer)) continue;
    const auto tensor = std::ranges::find(model.tensors(), buffer.name, &GraphTensor::name);
    if (tensor == model.tensors().end()) {
      unmatched.push_back(buffer.name);
      continue;
    }
    const std::int64_t size = tensor->byte_size();
    require(tensor->type == buffer.type && stacks(tensor->shape, buffer.shape) &&
                (size == buffer.byte_size() || size == buffer.byte_size() * tiles_of(buffer)),
            "the buffer \"{}\" is {}, but the model's tensor of that name is {}", buffer.name,
            describe(buffer.type, buffer.shape), describe(tensor->type, tensor->shape));
    matches.emplace(tensor - model.tensors().begin(), &buffer);
  }
  for (const auto& [tensor, buffer] : matches) {
    add(*buffer, [this, id = tensor](int) { return golden_[id].storage(); }, false);
  }
  if (!matches.empty()) {
    interpret_ = [interpreter = golden::Interpreter(model), source = std::move(inputs)](
                     int frame) mutable { return interpreter.next_frame(source(frame)); };
  }
  for (const Port& port : program_.outputs) add(buffer_of(program_, port), {}, false);
  return unmatched;
}

void Expectations::expect_files(std::span<const std::string> arguments, int frames) {
  std::vector<Buffer> outputs;
  for (const Port& port : program_.outputs) outputs.push_back(buffer_of(program_, port));
  std::vector<std::string> unnamed;
  for (const std::string& argument : arguments) {
    // Either a name or a file may have an equals sign of its own.
    std::size_t equals = argument.find('=');
    std::optional<Buffer> array;
    while (equals != std::string::npos) {
      array = find_array(program_, argument.substr(0, equals));
      if (array) break;
      equals = argument.find('=', equals + 1);
    }
    if (array) {
      require(equals + 1 < argument.size(), "'{}' names no file", argument);
      expect_file(*array, argument.substr(equals + 1), frames);
      std::erase(outputs, *array);
      continue;
    }
    std::error_code ignored;
    require(argument.find('=') == std::string::npos || std::filesystem::exists(argument, ignored),
            "no output or buffer is named \"{}\"; the program has {}",
            argument.substr(0, argument.find('=')), list_names(program_));
    unnamed.push_back(argument);
  }
  require(unnamed.size() <= outputs.size(),
          "{} files have no name, but {} outputs are left for them", unnamed.size(),
          outputs.size());
  for (std::size_t i = 0; i < unnamed.size(); ++i) expect_file(outputs[i], unnamed[i], frames);
}

void Expectations::expect_file(const Buffer& buffer, const std::string& path, int frames) {
  SharedBytes bytes = map_file(path);
  std::string held = fmt::format("{} raw bytes", bytes.size());
  bool fits = true;
  if (is_npy(bytes) || path.ends_with(".npy")) {
    const Tensor array = within(path, [&] { return parse_npy(bytes, buffer.info()); });
    held = describe(array.type(), array.shape());
    fits = array.type() == buffer.type && stacks(array.shape(), buffer.shape);
    bytes = array.storage();
  }
  const std::int64_t one = buffer.byte_size();
  const std::int64_t all = one * tiles_of(buffer);
  const auto size = static_cast<std::int64_t>(bytes.size());
  const bool repeats = size == one || size == all;
  require(fits && (repeats || size == one * frames || size == all * frames),
          "{} holds {}, but \"{}\" is {}", path, held, buffer.name,
          describe(buffer.type, buffer.shape));
  const std::int64_t each = repeats ? size : size / frames;
  add(buffer, [=](int frame) { return bytes.slice(repeats ? 0 : frame * each, each); }, true);
}

void Expectations::on_frame(int index, Cycle /*start*/, const ChipView& chip) {
  if (index > 0) check_frame();
  frame_ = index;
  for (Entry& entry : entries_) {
    for (ArrayMirror& tile : entry.tiles) tile.start_frame(chip);
  }
}

bool Expectations::on_commit(const Commit& commit, const ChipView& chip) {
  for (Entry& entry : entries_) {
    for (ArrayMirror& tile : entry.tiles) tile.follow(commit, chip);
  }
  return true;
}

void Expectations::on_end(bool finished, const ChipView& /*chip*/) {
  if (finished) check_frame();
}

void Expectations::check_frame() {
  checked_ = true;
  if (interpret_ && !mismatch_) golden_ = interpret_(frame_);
  for (const Entry& entry : entries_) {
    if (entry.expected && !mismatch_) mismatch_ = check(entry);
  }
}

std::optional<Mismatch> Expectations::check(const Entry& entry) const {
  const SharedBytes bytes = entry.expected(frame_);
  for (std::size_t i = 0; i < entry.tiles.size(); ++i) {
    const ArrayMirror& tile = entry.tiles[i];
    const Buffer& array = tile.array();
    const auto size = static_cast<std::size_t>(array.byte_size());
    const Tensor expected(array.type, array.shape,
                          bytes.slice(bytes.size() == size ? 0 : i * size, size));
    std::optional<Difference> difference = compare(tile.value(), expected, tile.written());
    if (!difference) continue;
    difference->from_file = entry.from_file;
    return Mismatch{.frame = frame_,
                    .tensor = array.name,
                    .output = entry.output,
                    .writer = tile.writer(program_, flat_position(difference->first, array.shape)),
                    .difference = *difference};
  }
  return std::nullopt;
}

void Expectations::report(RunResult& result) const {
  std::optional<Mismatch>& first = result.mismatch;
  // The run ended with the frame of its own mismatch, so the mirrors still show that frame.
  for (const Entry& entry : entries_) {
    if (!first || !first->output || entry.output != first->output) continue;
    const ArrayMirror& output = entry.tiles.front();
    first->writer =
        output.writer(program_, flat_position(first->difference.first, output.array().shape));
  }
  if (mismatch_ && (!first || first->output || mismatch_->frame < first->frame)) first = mismatch_;

  const bool outputs_counted = result.tensors_checked > 0;
  for (const Entry& entry : entries_) {
    if (checked_ && entry.expected && !(entry.output && outputs_counted)) ++result.tensors_checked;
  }
}

}  // namespace mlasim
