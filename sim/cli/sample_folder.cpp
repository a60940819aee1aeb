#include "sim/cli/sample_folder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <mutex>

#include "kernels/core/error.hpp"
#include "kernels/core/file.hpp"
#include "sim/cli/pipeline_options.hpp"
#include "sim/import/npy.hpp"
#include "sim/import/npz.hpp"
#include "sim/import/operator_names.hpp"
#include "sim/quantize/rewrite.hpp"
#include "sim/report/text.hpp"
#include "sim/run/inputs.hpp"

namespace mlasim::cli {
namespace {

namespace fs = std::filesystem;
using Paths = std::vector<fs::path>;

bool ends_in(const fs::path& path, std::string_view extension) {
  return same_but_for_case(path.extension().string(), extension);
}

bool is_sample(const fs::path& path) {
  return ends_in(path, ".npy") || ends_in(path, ".npz") || is_image_name(path);
}

Paths entries_of(const fs::path& folder, bool folders) {
  Paths paths;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    std::error_code ignored;
    if (entry.path().filename().string().starts_with('.')) continue;
    if (entry.is_directory(ignored) ? folders : !folders && is_sample(entry)) {
      paths.push_back(entry);
    }
  }
  require(!error, "{}: {}", folder.string(), error.message());
  std::ranges::sort(paths);
  return paths;
}

/// A folder's own samples or else, as in a data set, those of its subfolders.
Paths files_in(const fs::path& folder) {
  Paths files = entries_of(folder, false);
  for (const fs::path& inner : files.empty() ? subfolders_of(folder) : Paths{}) {
    std::ranges::move(entries_of(inner, false), std::back_inserter(files));
  }
  require(!files.empty(), "{}: it holds no .npy files, .npz files or pictures", folder.string());
  return files;
}

bool holds_pixels(const Tensor& array, const TensorInfo& input) {
  return array.type() == ElementType::kUint8 && is_image_shape(input.shape);
}

Tensor in_channel_order(const Tensor& picture, const PictureFormat& format) {
  return format.bgr ? with_channels_reversed(picture) : picture;
}

/// How many of the input's frames an array holds, on a new leading axis or along the batch axis.
std::size_t frames_in(const Tensor& array, const TensorInfo& input, const PictureFormat& format) {
  const Shape& held = array.shape();
  const Shape& frame = input.shape;
  const bool ends_alike =
      held.size() + 1 >= frame.size() && held.size() <= frame.size() + 1 &&
      (frame.empty() || std::equal(frame.rbegin(), frame.rend() - 1, held.rbegin()));
  const bool is_real = is_float(input.type) || !input.quantization.scales.empty();
  const bool suits = array.type() == input.type || is_float(array.type()) == is_real ||
                     (holds_pixels(array, input) && format.normalization);
  require(ends_alike && array.size() % element_count(frame) == 0 && suits,
          "it holds {}, but the input \"{}\" takes {}, or a stack of those{}",
          describe(array.type(), held), input.name, describe(input.type, frame),
          !suits && holds_pixels(array, input) ? "; pixels need a mean or a deviation" : "");
  return array.size() / element_count(frame);
}

/// The same for an array of each input, which must agree.
std::size_t frames_in(std::span<const Tensor> arrays, std::span<const TensorInfo> inputs,
                      const PictureFormat& format = {}) {
  const std::size_t count = frames_in(arrays[0], inputs[0], format);
  for (std::size_t i = 1; i < arrays.size(); ++i) {
    const std::size_t other = frames_in(arrays[i], inputs[i], format);
    require(other == count, "it has {} samples of \"{}\", but {} of \"{}\"", count, inputs[0].name,
            other, inputs[i].name);
  }
  return count;
}

Tensor frame_of(const Tensor& array, std::size_t index, const TensorInfo& input,
                const PictureFormat& format = {}) {
  const std::size_t size = element_count(input.shape) * size_of(array.type());
  const Tensor frame(array.type(), input.shape, array.storage().slice(index * size, size));
  if (holds_pixels(array, input) && format.normalization) {
    return in_channel_order(
        normalize_pixels(frame.elements<std::uint8_t>(), input, *format.normalization), format);
  }
  const Tensor value =
      frame.type() == input.type ? frame : quantize::encoded(frame, quantize::encoding_of(input));
  const std::vector<double> reals = (is_float(value.type()) ? value : frame).reals();
  const auto bad = std::ranges::find_if(reals, [](double real) { return !std::isfinite(real); });
  if (bad != reals.end()) {
    refuse("sample {} of \"{}\" has {} at {}", index, input.name,
           std::isnan(*bad) ? "NaN" : "an infinity",
           to_string(unflatten(bad - reals.begin(), input.shape)));
  }
  return value;
}

/// The samples of some files, each of which has a value for all of `inputs`.
class Shelf {
 public:
  Shelf(Paths files, std::vector<TensorInfo> inputs, PictureFormat format)
      : files_(std::move(files)), inputs_(std::move(inputs)), format_(std::move(format)) {
    for (std::size_t file = 0; file < files_.size(); ++file) {
      const std::size_t count = within(files_[file].string(), [&] { return count_in(file); });
      ends_.push_back(size() + count);
    }
  }

  std::size_t size() const { return ends_.empty() ? 0 : ends_.back(); }

  std::vector<Tensor> read(std::size_t index) {
    const std::size_t file = std::ranges::upper_bound(ends_, index) - ends_.begin();
    return within(files_.at(file).string(), [&] {
      if (is_image_name(files_[file])) {
        const ImageInput picture =
            decode_image(map_file(files_[file]), inputs_[0], format_.normalization);
        return std::vector{in_channel_order(picture.tensor, format_)};
      }
      std::vector<Tensor> tensors = arrays(file);
      for (std::size_t i = 0; i < tensors.size(); ++i) {
        tensors[i] =
            frame_of(tensors[i], index - (file == 0 ? 0 : ends_[file - 1]), inputs_[i], format_);
      }
      return tensors;
    });
  }

 private:
  std::size_t count_in(std::size_t file) {
    require(inputs_.size() == 1 || ends_in(files_[file], ".npz"),
            "the network has {} inputs, so it needs .npz files, or a subfolder for each input",
            inputs_.size());
    if (is_image_name(files_[file])) return 1;
    return frames_in(arrays(file), inputs_, format_);
  }

  /// Arrays go to the inputs by name, or else by NumPy's own names for unnamed ones.
  std::vector<Tensor> matched(const std::vector<std::pair<std::string, Tensor>>& named) const {
    if (named.size() == 1 && inputs_.size() == 1) return {named[0].second};
    std::vector<Tensor> tensors;
    for (const TensorInfo& input : inputs_) {
      const auto find = [&](const std::string& name) {
        return std::ranges::find(named, name, &std::pair<std::string, Tensor>::first);
      };
      auto found = find(input.name);
      if (found == named.end()) found = find(fmt::format("arr_{}", tensors.size()));
      require(found != named.end(), "it has no array called \"{}\"", input.name);
      tensors.push_back(found->second);
    }
    return tensors;
  }

  /// The last file is kept, since a stack is read a sample at a time.
  std::vector<Tensor> arrays(std::size_t file) {
    const std::scoped_lock lock(mutex_);
    if (open_.empty() || open_file_ != file) {
      const SharedBytes bytes = map_file(files_[file]);
      open_ =
          ends_in(files_[file], ".npz") ? matched(parse_npz(bytes)) : std::vector{parse_npy(bytes)};
      open_file_ = file;
    }
    return open_;
  }

  Paths files_;
  std::vector<TensorInfo> inputs_;
  PictureFormat format_;
  std::vector<std::size_t> ends_;  ///< The samples in each file and all before it.
  std::mutex mutex_;
  std::size_t open_file_ = 0;
  std::vector<Tensor> open_;
};

bool has_folder_for_each(const fs::path& folder, const std::vector<TensorInfo>& inputs) {
  return inputs.size() > 1 && entries_of(folder, false).empty();
}

fs::path folder_for(const fs::path& folder, const TensorInfo& input, std::size_t position) {
  const Paths all = subfolders_of(folder);
  for (const std::string& name : {input.name, file_stem(input.name), std::to_string(position)}) {
    const auto found = std::ranges::find_if(all, [&](const fs::path& path) {
      return same_but_for_case(path.filename().string(), name);
    });
    if (found != all.end()) return *found;
  }
  refuse("{}: it has neither .npz files, nor a subfolder \"{}\" or \"{}\" for the input \"{}\"",
         folder.string(), file_stem(input.name), position, input.name);
}

}  // namespace

std::vector<Option> picture_options() {
  return {{"mean", "X|R,G,B", "subtract this from a picture's pixels, which are 0 to 255"},
          {"std", "X|R,G,B", "then divide by this (with neither, pixels are divided by 255)"},
          {"bgr", "", "then put blue first"}};
}

PictureFormat chosen_picture_format(const Arguments& arguments) {
  return {chosen_normalization(arguments), arguments.has("bgr")};
}

std::vector<fs::path> subfolders_of(const fs::path& folder) { return entries_of(folder, true); }

std::vector<std::vector<std::string>> sample_groups(const fs::path& folder,
                                                    const std::vector<TensorInfo>& inputs) {
  std::vector<std::vector<std::string>> groups;
  if (!has_folder_for_each(folder, inputs)) {
    for (const fs::path& file : files_in(folder)) groups.push_back({file});
    return groups;
  }
  std::vector<std::string>& all = groups.emplace_back();
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    std::ranges::copy(files_in(folder_for(folder, inputs[i], i)), std::back_inserter(all));
  }
  return groups;
}

quantize::Samples samples_in(const fs::path& folder, const std::vector<TensorInfo>& inputs,
                             const PictureFormat& format) {
  require(!inputs.empty(), "the network has no inputs");
  std::vector<std::shared_ptr<Shelf>> shelves;
  std::error_code ignored;
  if (fs::is_regular_file(folder, ignored)) {
    shelves = {std::make_shared<Shelf>(Paths{folder}, inputs, format)};
  } else if (!has_folder_for_each(folder, inputs)) {
    shelves = {std::make_shared<Shelf>(files_in(folder), inputs, format)};
  } else {
    for (const TensorInfo& input : inputs) {
      const fs::path own = folder_for(folder, input, shelves.size());
      shelves.push_back(std::make_shared<Shelf>(files_in(own), std::vector{input}, format));
      require(shelves.back()->size() == shelves[0]->size(), "{}: {} samples, but \"{}\" has {}",
              own.string(), shelves.back()->size(), inputs[0].name, shelves[0]->size());
    }
  }
  return {shelves[0]->size(), [shelves](std::size_t index) {
            std::vector<Tensor> tensors;
            for (const auto& shelf : shelves) {
              std::ranges::move(shelf->read(index), std::back_inserter(tensors));
            }
            return tensors;
          }};
}

quantize::Samples samples_of(std::span<const std::vector<Tensor>> stacks,
                             const std::vector<TensorInfo>& inputs) {
  require(!inputs.empty(), "the network has no inputs");
  require(!stacks.empty(), "there are none");
  const auto samples = std::make_shared<std::vector<std::vector<Tensor>>>();
  for (const std::vector<Tensor>& arrays : stacks) {
    for (std::size_t index = 0, count = frames_in(arrays, inputs); index < count; ++index) {
      std::vector<Tensor>& sample = samples->emplace_back();
      for (const Tensor& array : arrays) {
        sample.push_back(frame_of(array, index, inputs[sample.size()]));
      }
    }
  }
  return {samples->size(), [samples](std::size_t index) { return samples->at(index); }};
}

}  // namespace mlasim::cli
