#include "sim/run/image.hpp"

#include <fmt/format.h>
#include <stb/stb_image.h>
#include <stb/stb_image_resize.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <memory>
#include <new>

#include "kernels/core/error.hpp"
#include "kernels/core/text.hpp"

namespace mlasim {
namespace {

constexpr std::int64_t kMaxPixels = std::int64_t{1} << 27;

struct Picture {
  int width = 0;
  int height = 0;
  int channels = 0;
  std::vector<std::uint8_t> pixels;

  std::size_t size() const { return static_cast<std::size_t>(width) * height * channels; }
};

/// Decodes `file` with `filler` after its end.
Picture decode_padded(const SharedBytes& file, int channels, std::byte filler) {
  std::vector<std::byte> padded(file.span().begin(), file.span().end());
  padded.resize(file.size() + 16, filler);
  require(padded.size() <= std::numeric_limits<int>::max(), "too large for an image");
  const auto* bytes = reinterpret_cast<const stbi_uc*>(padded.data());
  const auto size = static_cast<int>(padded.size());

  Picture picture{.channels = channels};
  require(stbi_info_from_memory(bytes, size, &picture.width, &picture.height, nullptr) != 0,
          "not a PNG, JPEG, BMP, GIF, PNM or TGA image");
  require(std::abs(std::int64_t{picture.width} * picture.height) <= kMaxPixels,
          "the image is past the limit of {} pixels", kMaxPixels);
  const std::unique_ptr<stbi_uc, void (*)(void*)> pixels(
      stbi_load_from_memory(bytes, size, &picture.width, &picture.height, nullptr, channels),
      stbi_image_free);
  require(pixels && picture.size() > 0, "the image is damaged or cut short");
  picture.pixels.assign(pixels.get(), pixels.get() + picture.size());
  return picture;
}

Picture decode(const SharedBytes& file, int channels) {
  // stb makes up the pixels that a cut file lacks. Only then do they depend on what follows it.
  Picture picture = decode_padded(file, channels, std::byte{0x00});
  require(picture.pixels == decode_padded(file, channels, std::byte{0xF0}).pixels,
          "the image is damaged or cut short");
  return picture;
}

Picture resized(const Picture& from, int width, int height) {
  Picture to{width, height, from.channels};
  to.pixels.resize(to.size());
  if (stbir_resize_uint8(from.pixels.data(), from.width, from.height, 0, to.pixels.data(), width,
                         height, 0, to.channels) == 0) {
    throw std::bad_alloc();
  }
  return to;
}

/// Where an input has its channels. One whose last axis cannot be them has them before its rows.
struct Layout {
  int height = 0;
  int width = 0;
  int channels = 0;
  std::size_t channel_stride = 1;

  std::size_t channel_at(std::size_t position) const {
    return position / channel_stride % channels;
  }
};

bool are_channels(std::int64_t extent) { return extent == 1 || extent == 3; }

Layout layout_of(const Shape& shape) {
  require(is_image_shape(shape),
          "an image needs an input of rows, columns and 1 or 3 channels, last or first");
  const auto axis = [&](int from_end) { return static_cast<int>(shape.end()[from_end]); };
  if (are_channels(shape.back())) return {axis(-3), axis(-2), axis(-1)};
  return {axis(-2), axis(-1), axis(-3), static_cast<std::size_t>(axis(-2)) * axis(-1)};
}

/// stored = (pixel - mean) / deviation / scale + zero point, rounded and clamped if an integer.
struct PixelRule {
  Normalization normalization;
  double scale = 1;
  double zero_point = 0;
  std::string text;

  double apply(std::uint8_t pixel, std::size_t channel) const {
    const auto& [mean, deviation] = normalization;
    const double real =
        (pixel - mean[channel % mean.size()]) / deviation[channel % deviation.size()];
    return real / scale;
  }
};

PixelRule default_rule(ElementType type) {
  if (is_float(type)) return {.scale = 255, .text = "pixel / 255"};
  if (type == ElementType::kInt8) return {.zero_point = -128, .text = "pixel - 128"};
  require(type == ElementType::kUint8, "an image needs a mean and a deviation to become {}",
          name_of(type));
  return {.text = "the pixel"};
}

PixelRule normalized_rule(const TensorInfo& input, int channels,
                          const Normalization& normalization) {
  const auto& [mean, deviation] = normalization;
  for (const auto* values : {&mean, &deviation}) {
    require(values->size() == 1 || std::ssize(*values) == channels,
            "{} means or deviations, but the number of channels is {}", values->size(), channels);
    require(std::ranges::all_of(*values, [](double value) { return std::isfinite(value); }),
            "a mean or deviation is not finite");
  }
  require(std::ranges::min(deviation) > 0, "a deviation is not positive");

  PixelRule rule{normalization};
  rule.text = fmt::format("(pixel - {}) / {}", fmt::join(mean, ","), fmt::join(deviation, ","));
  if (const Quantization& quantization = input.quantization;
      !is_float(input.type) && !quantization.scales.empty()) {
    require(quantization.scales.size() == 1, "an image cannot be quantized by channel");
    rule.scale = quantization.scales.front();
    rule.zero_point = quantization.zero_points.at(0);
    rule.text += ", quantized";
  }
  return rule;
}

/// The picture's pixels, in the order of an input with this layout.
std::vector<std::uint8_t> laid_out(const Picture& picture, const Layout& layout) {
  if (layout.channel_stride == 1) return picture.pixels;
  std::vector<std::uint8_t> planes(picture.size());
  for (std::size_t i = 0; i < planes.size(); ++i) {
    planes[i] = picture.pixels[i % layout.channel_stride * layout.channels + layout.channel_at(i)];
  }
  return planes;
}

/// Repeats `pixels` until they fill the input.
Tensor store(std::span<const std::uint8_t> pixels, const PixelRule& rule, const TensorInfo& input) {
  const Layout layout = layout_of(input.shape);
  const IntegerRange range = range_of(input.type);
  std::vector<double> values(element_count(input.shape));
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double value = rule.apply(pixels[i % pixels.size()], layout.channel_at(i));
    values[i] = is_float(input.type)
                    ? value
                    : std::clamp<double>(std::round(value) + rule.zero_point, range.min, range.max);
  }
  return Tensor::from(input.type, input.shape, values);
}

}  // namespace

bool is_image_name(const std::filesystem::path& path) {
  constexpr std::array kExtensions{".png", ".jpg", ".jpeg", ".bmp", ".gif",
                                   ".pnm", ".ppm", ".pgm",  ".tga"};
  const std::string extension = lower_case(path.extension().string());
  return std::ranges::find(kExtensions, extension) != kExtensions.end();
}

bool is_image_shape(const Shape& shape) {
  return shape.size() >= 3 && (are_channels(shape.back()) || are_channels(shape.end()[-3]));
}

Shape image_size(const SharedBytes& file) {
  const Picture picture = decode_padded(file, 1, std::byte{0});
  return {picture.height, picture.width};
}

ImageInput decode_image(const SharedBytes& file, const TensorInfo& input,
                        const std::optional<Normalization>& normalization) {
  const Layout layout = layout_of(input.shape);
  const auto [height, width, channels, stride] = layout;
  const PixelRule rule =
      normalization ? normalized_rule(input, channels, *normalization) : default_rule(input.type);

  Picture picture = decode(file, channels);
  std::string conversion = fmt::format("{}x{} read as {}", picture.width, picture.height,
                                       channels == 1 ? "grey" : "RGB");
  if (picture.width != width || picture.height != height) {
    picture = resized(picture, width, height);
    conversion += fmt::format(", resized to {}x{}", width, height);
  }
  return {store(laid_out(picture, layout), rule, input),
          fmt::format("{}, stored as {}", conversion, rule.text)};
}

Tensor normalize_pixels(std::span<const std::uint8_t> pixels, const TensorInfo& input,
                        const Normalization& normalization) {
  return store(pixels, normalized_rule(input, layout_of(input.shape).channels, normalization),
               input);
}

Tensor with_channels_reversed(const Tensor& image) {
  const Layout layout = layout_of(image.shape());
  const std::vector<double> values = image.reals();
  std::vector<double> reversed(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::size_t channel = layout.channel_at(i);
    const std::size_t first = i - channel * layout.channel_stride;
    reversed[first + (layout.channels - 1 - channel) * layout.channel_stride] = values[i];
  }
  return Tensor::of_reals(image.type(), image.shape(), reversed);
}

}  // namespace mlasim
