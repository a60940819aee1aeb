#include "sim/run/input_files.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "kernels/core/error.hpp"
#include "kernels/core/file.hpp"
#include "sim/import/npy.hpp"
#include "sim/run/frame_stack.hpp"

namespace mlasim {
namespace {

std::string describe(const TensorInfo& input) {
  return fmt::format("\"{}\" ({})", input.name, mlasim::describe(input.type, input.shape));
}

std::string list(std::span<const TensorInfo> inputs) {
  if (inputs.empty()) return "the network has no inputs";
  std::vector<std::string> items;
  for (const TensorInfo& input : inputs) items.push_back(describe(input));
  return fmt::format("the network takes {}", fmt::join(items, ", "));
}

/// Whether an array of shape `held` is `frames` frames of shape `frame`.
bool holds_frames(const Shape& held, const Shape& frame, int frames) {
  if (held == stacked_shape(frame, frames)) return true;
  if (frame.empty()) return frames == 1 && held.empty();
  const Shape sample(frame.begin() + 1, frame.end());
  const std::int64_t samples = frame.front() * frames;
  return held == stacked_shape(sample, samples) || (samples == 1 && held == sample);
}

SharedBytes array_bytes(const Tensor& array, const TensorInfo& input, int frames) {
  const bool fits =
      array.type() == input.type && (holds_frames(array.shape(), input.shape, 1) ||
                                     holds_frames(array.shape(), input.shape, frames));
  require(fits, "it holds {}{}", mlasim::describe(array.type(), array.shape()),
          frames > 1 ? fmt::format(", which is neither one frame nor {}", frames) : " instead");
  return array.storage();
}

SharedBytes raw_bytes(const SharedBytes& file, const TensorInfo& input, int frames) {
  const auto size = static_cast<std::int64_t>(file.size());
  const std::int64_t frame = input.byte_size();
  require(size == frame || (size % frames == 0 && size / frames == frame),
          "it is no .npy file or image, and its {} bytes are not the {} of raw data{}", size, frame,
          frames > 1 ? fmt::format(", nor {} times that", frames) : "");
  for (std::int64_t start = 0; start < size; start += frame) {
    require_valid_elements({input.type, input.shape, file.slice(start, frame)});
  }
  return file;
}

/// Each of `contents` is one frame of its input, or all of them.
InputSource frames_of(std::vector<SharedBytes> contents, std::span<const TensorInfo> inputs) {
  return [contents = std::move(contents),
          infos = std::vector(inputs.begin(), inputs.end())](int frame) {
    std::vector<Tensor> tensors;
    for (std::size_t i = 0; i < infos.size(); ++i) {
      const auto size = static_cast<std::size_t>(infos[i].byte_size());
      const std::size_t offset = contents[i].size() == size ? 0 : frame * size;
      tensors.emplace_back(infos[i].type, infos[i].shape, contents[i].slice(offset, size));
    }
    return tensors;
  };
}

/// Whether FILE or NAME=FILE is an array without elements.
bool is_empty_array(const std::string& argument) {
  for (const std::string& path : {argument, argument.substr(argument.find('=') + 1)}) {
    std::error_code ignored;
    if (!std::filesystem::is_regular_file(path, ignored)) continue;
    return within(path, [&] { return empty_npy_shape(map_file(path)).has_value(); });
  }
  return false;
}

}  // namespace

std::vector<std::filesystem::path> assign_files(std::span<const std::string> given,
                                                std::span<const TensorInfo> inputs) {
  // Such an array has told a model its shapes, and is no input of the network.
  std::vector arguments(given.begin(), given.end());
  if (arguments.size() > inputs.size()) std::erase_if(arguments, is_empty_array);
  require(arguments.size() == inputs.size(), "too {} inputs: {} given, but {}",
          arguments.size() < inputs.size() ? "few" : "many", arguments.size(), list(inputs));

  std::vector<std::filesystem::path> files(inputs.size());
  std::vector<std::string> unnamed;
  for (const std::string& argument : arguments) {
    require(!argument.empty() && !argument.ends_with('='), "input '{}' names no file", argument);
    const auto named = std::ranges::find_if(
        inputs, [&](const TensorInfo& input) { return argument.starts_with(input.name + '='); });
    if (named != inputs.end()) {
      std::filesystem::path& file = files[named - inputs.begin()];
      require(file.empty(), "input \"{}\" is given twice", named->name);
      file = argument.substr(named->name.size() + 1);
    } else {
      // A file's own name may have an equals sign in it.
      const std::size_t equals = argument.find('=');
      std::error_code ignored;
      require(equals == std::string::npos || std::filesystem::exists(argument, ignored),
              "unknown input \"{}\"; {}", argument.substr(0, equals), list(inputs));
      unnamed.push_back(argument);
    }
  }
  auto next = unnamed.begin();
  for (std::filesystem::path& file : files) {
    if (file.empty()) file = *next++;
  }
  return files;
}

LoadedInputs load_inputs(std::span<const std::filesystem::path> files,
                         std::span<const TensorInfo> inputs, int frames,
                         const std::optional<Normalization>& normalization) {
  LoadedInputs loaded;
  std::vector<SharedBytes> contents;
  bool has_image = false;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const std::filesystem::path& path = files[i];
    const TensorInfo& input = inputs[i];
    const SharedBytes file = map_file(path);
    std::string note;
    contents.push_back(within(fmt::format("{}, for input {}", path.string(), describe(input)), [&] {
      if (is_npy(file) || path.extension() == ".npy") {
        return array_bytes(parse_npy(file, input, &note), input, frames);
      }
      if (!is_image_name(path)) return raw_bytes(file, input, frames);
      const ImageInput image = decode_image(file, input, normalization);
      has_image = true;
      note = image.conversion;
      return image.tensor.storage();
    }));
    if (!note.empty()) loaded.notes.push_back(fmt::format("{}: {}", path.string(), note));
  }
  require(!normalization || has_image, "--mean and --std need an image as an input");

  loaded.source = frames_of(std::move(contents), inputs);
  return loaded;
}

InputSource array_inputs(std::span<const Tensor> arrays, std::span<const TensorInfo> inputs,
                         int frames) {
  std::vector<SharedBytes> contents;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    contents.push_back(within("input " + describe(inputs[i]),
                              [&] { return array_bytes(arrays[i], inputs[i], frames); }));
  }
  return frames_of(std::move(contents), inputs);
}

}  // namespace mlasim
