#pragma once

// Pictures as a network's input.

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "kernels/core/tensor.hpp"

namespace mlasim {

/// real = (pixel - mean) / deviation, for pixels of 0 to 255. Each list has one value, or one for
/// each of red, green and blue.
struct Normalization {
  std::vector<double> mean{0};
  std::vector<double> deviation{1};
};

struct ImageInput {
  Tensor tensor;
  std::string conversion;  ///< What was done to the picture, in words.
};

/// Whether `path` ends as the name of a PNG, JPEG, BMP, GIF, PNM or TGA file does.
bool is_image_name(const std::filesystem::path& path);

/// Whether it ends in rows, columns and 1 or 3 channels, with the channels last or first.
bool is_image_shape(const Shape& shape);

/// A picture's height and width.
Shape image_size(const SharedBytes& file);

/// Converts a picture to the size and channels of `input`, whose axes end in rows, columns and 1 or
/// 3 channels, and repeats it along any others. Normalized pixels are quantized as `input` is.
/// Without a normalization, uint8 stores the pixel, int8 pixel - 128, and floats pixel / 255.
ImageInput decode_image(const SharedBytes& file, const TensorInfo& input,
                        const std::optional<Normalization>& normalization);
/// The same for pixels that already have the input's shape.
Tensor normalize_pixels(std::span<const std::uint8_t> pixels, const TensorInfo& input,
                        const Normalization& normalization);

/// RGB as BGR, for a shape that decode_image() takes.
Tensor with_channels_reversed(const Tensor& image);

}  // namespace mlasim
