#include "sim/run/drawing.hpp"

#include <fmt/format.h>
#include <stb/stb_easy_font.h>
#include <stb/stb_image_write.h>

#include <algorithm>
#include <cmath>
#include <new>
#include <ostream>

namespace mlasim {
namespace {

using Colour = std::array<std::uint8_t, 3>;

/// Light enough for black text.
constexpr std::array<Colour, 8> kPalette{{{255, 196, 0},
                                          {86, 200, 255},
                                          {96, 230, 120},
                                          {255, 128, 112},
                                          {208, 160, 255},
                                          {64, 232, 216},
                                          {255, 144, 208},
                                          {224, 240, 80}}};
constexpr Colour kBlack{};

/// In pixels. `right` and `bottom` are just outside.
struct Rectangle {
  int left = 0;
  int top = 0;
  int right = 0;
  int bottom = 0;
};

class Canvas {
 public:
  explicit Canvas(const Tensor& picture)
      : height_(static_cast<int>(picture.shape()[0])),
        width_(static_cast<int>(picture.shape()[1])),
        pen_(1 + std::min(height_, width_) / 400),
        pixels_(picture.to<std::uint8_t>()) {}

  void outline(const Rectangle& box, Colour colour) {
    const int line = 1 + pen_;
    fill({box.left, box.top, box.right, box.top + line}, colour);
    fill({box.left, box.bottom - line, box.right, box.bottom}, colour);
    fill({box.left, box.top, box.left + line, box.bottom}, colour);
    fill({box.right - line, box.top, box.right, box.bottom}, colour);
  }

  /// Above `box`, but moved into the picture if it would leave that.
  void caption(const Rectangle& box, std::string text, Colour colour) {
    constexpr int kMargin = 2;
    constexpr int kLineHeight = 12;
    const int width = (stb_easy_font_width(text.data()) + 2 * kMargin) * pen_;
    const int left = std::max(std::min(box.left, width_ - width), 0);
    const int top = std::max(box.top - kLineHeight * pen_, 0);
    fill({left, top, left + width, top + kLineHeight * pen_}, colour);

    // The font gives each stroke as four corners, from the top left round to the bottom left.
    struct Corner {
      float x, y, z;
      std::uint32_t colour;
    };
    constexpr std::size_t kMostStrokesInALetter = 16;
    std::vector<std::array<Corner, 4>> strokes(text.size() * kMostStrokesInALetter);
    strokes.resize(stb_easy_font_print(kMargin, kMargin, text.data(), nullptr, strokes.data(),
                                       static_cast<int>(std::span(strokes).size_bytes())));
    const auto scaled = [&](float at) { return static_cast<int>(at) * pen_; };
    for (const auto& stroke : strokes) {
      fill({left + scaled(stroke[0].x), top + scaled(stroke[0].y), left + scaled(stroke[2].x),
            top + scaled(stroke[2].y)},
           kBlack);
    }
  }

  void write_png(std::ostream& out) const {
    const auto append = [](void* stream, void* bytes, int size) {
      static_cast<std::ostream*>(stream)->write(static_cast<const char*>(bytes), size);
    };
    if (stbi_write_png_to_func(append, &out, width_, height_, 3, pixels_.data(), 0) == 0) {
      throw std::bad_alloc();
    }
  }

 private:
  void fill(const Rectangle& area, Colour colour) {
    for (std::int64_t y = std::max(area.top, 0); y < std::min(area.bottom, height_); ++y) {
      for (std::int64_t x = std::max(area.left, 0); x < std::min(area.right, width_); ++x) {
        std::ranges::copy(colour, pixels_.begin() + 3 * (y * width_ + x));
      }
    }
  }

  int height_;
  int width_;
  int pen_;  ///< The pixels in a stroke of text.
  std::vector<std::uint8_t> pixels_;
};

/// The font has only the printable characters of ASCII.
std::string caption_of(const Detection& detection) {
  constexpr std::size_t kLongestLabel = 40;
  std::string label = detection.label.empty()
                          ? fmt::format("class {}", detection.index)
                          : std::string(detection.label.substr(0, kLongestLabel));
  std::ranges::replace_if(
      label, [](unsigned char letter) { return letter < ' ' || letter > '~'; }, '?');
  return fmt::format("{} {:.2f}", label, detection.score);
}

}  // namespace

void write_with_boxes(const Tensor& picture, std::span<const Detection> detections,
                      std::ostream& out) {
  Canvas canvas(picture);
  const auto pixel = [](double at) { return static_cast<int>(std::lround(at)); };
  // The best are drawn last, so nothing covers them.
  for (std::size_t i = detections.size(); i-- > 0;) {
    const Detection& each = detections[i];
    if (each.frame > 0 || each.sample > 0) continue;
    const Rectangle box{pixel(each.left), pixel(each.top), pixel(each.right), pixel(each.bottom)};
    const Colour colour = kPalette.at(each.index % kPalette.size());
    canvas.outline(box, colour);
    canvas.caption(box, caption_of(each), colour);
  }
  canvas.write_png(out);
}

}  // namespace mlasim
