// The EV's operators that lay tensors out for the MLA, and read its results back.

#include <algorithm>
#include <cctype>
#include <charconv>

#include "kernels/graph/compose/layouts.hpp"
#include "kernels/graph/operators/afe/helpers.hpp"
#include "kernels/graph/operators/afe/rows.hpp"

namespace mlasim::afe::rows {
namespace {

ElementType integer_of_size(int size) {
  if (size <= 2) return size == 1 ? kInt8 : kInt16;
  return size == 4 ? kInt32 : kInt64;
}

/// From [runs, length] to int8 [runs, bytes of an element, length], with the low bytes first.
Expr byte_planes(const Expr& x) {
  const int size = size_of(x.type());
  Expr bits = unsqueeze(bitcast(x, integer_of_size(size)), {1});
  if (size == 1) return bits;
  Reals shifts;
  for (int byte = 0; byte < size; ++byte) shifts.push_back(8 * byte);
  return cast(bits >> unsqueeze(list(x, bits.type(), shifts), {1}), kInt8);
}

/// Its inverse, for bytes of any shape.
Expr from_byte_planes(const Expr& bytes, std::int64_t length, ElementType type) {
  const int size = size_of(type);
  if (size == 1) return bitcast(bytes, type);
  const Expr planes = reshape(bytes, {-1, size, length});
  const ElementType whole = integer_of_size(size);
  const auto plane = [&](int byte) { return cast(slice_axis(planes, 1, byte, 1), whole) & 0xff; };
  Expr bits = plane(0);
  for (int byte = 1; byte < size; ++byte) bits = bits | (plane(byte) << (8 * byte));
  return bitcast(bits, type);
}

Expr zero_extended(const Expr& rows, std::int64_t length) {
  const Expr bits = bitcast(rows, integer_of_size(size_of(rows.type())));
  return pad(bits, {0, 0}, {0, length - rows.extent(1)}, 0);
}

/// The operand as int8 [samples, bytes].
Expr buffer(const Expansion& e) {
  const Expr data = e.operand(0);
  require(data.rank() == 2 && (data.type() == kInt8 || data.type() == kUint8),
          "a buffer is int8 [samples, bytes], not {} {}", name_of(data.type()),
          to_string(data.shape()));
  return bitcast(data, kInt8);
}

void require_bytes(const Expr& bytes, const BufferShape& wanted) {
  const Shape shape(wanted.begin(), wanted.end());
  require(bytes.shape() == shape, "the buffer is {}, but should be {}", to_string(bytes.shape()),
          to_string(shape));
}

ElementType unpacked_type(ElementType type) {
  require(bits_of(type) == 8 * size_of(type), "{} does not fill its bytes", name_of(type));
  return type;
}

/// Cuts frames into tiles, and puts them back. Frames are [count, depth, height, width, channels].
class Tessellation {
 public:
  Tessellation(const Expansion& e, const Shape& frame, ElementType type)
      : slice_shape_(e.given("slice_shape") ? e.get<Shape>("slice_shape") : Shape{}),
        tiling_(frame, slice_shape_),
        type_(unpacked_type(type)),
        align_(e.get<bool>("align_c16")),
        cblock_(e.get<bool>("cblock")) {
    require(align_ || !cblock_, "'cblock' needs 'align_c16'");
  }

  Expr to_bytes(const Expr& frames) const {
    return cut(reshape(frames, counted(-1, tiling_.frame)), 0);
  }
  Expr to_frames(const Expr& bytes) const {
    require_bytes(bytes, {bytes.extent(0), bytes_of(tiling_.frame)});
    return join(bytes, tiling_.frame, 0);
  }

 private:
  /// Channels, depth, height and width: the order of the tiles, outermost first.
  static constexpr std::array<std::int64_t, 4> kOrder = {3, 0, 1, 2};

  struct Slices {
    std::int64_t count = 0;
    std::int64_t extent = 0;
  };

  static Shape counted(std::int64_t count, Shape shape) {
    shape.insert(shape.begin(), count);
    return shape;
  }

  /// The full slices along an axis, and then the shorter one if there is one.
  std::vector<Slices> slices_along(std::int64_t axis) const {
    const std::int64_t extent = tiling_.slice[axis];
    std::vector<Slices> all = {{tiling_.frame[axis] / extent, extent}};
    if (const std::int64_t rest = tiling_.frame[axis] % extent) all.push_back({1, rest});
    return all;
  }

  std::int64_t bytes_of(const Shape& part) const {
    return calculate_tessellated_tensor_shape({{}, type_, counted(1, part)}, slice_shape_,
                                              align_)[1];
  }

  /// The channels that lie together, and so many times a byte of each. Wider elements stay whole.
  std::int64_t run_length(std::int64_t channels) const {
    if (size_of(type_) > 2) return 1;
    return cblock_ ? kAlignment : channels;
  }

  Expr cut(const Expr& frames, std::size_t level) const {
    if (level == kOrder.size()) return encode(frames);
    const std::int64_t axis = kOrder[level] + 1;
    const Shape steps = dense_strides(frames.shape());
    Exprs parts;
    std::int64_t first = 0;
    for (const auto [count, extent] : slices_along(kOrder[level])) {
      Shape part = frames.shape();
      part[axis] = extent;
      Shape shape = part;
      Shape strides = steps;
      shape.insert(shape.begin() + 1, count);
      strides.insert(strides.begin() + 1, steps[axis] * extent);
      part[0] *= count;
      const Expr slices = reshape(view(frames, shape, strides, first * steps[axis]), part);
      parts.push_back(reshape(cut(slices, level + 1), {frames.extent(0), -1}));
      first += count * extent;
    }
    return concat(parts, 1);
  }

  Expr encode(const Expr& tiles) const {
    const std::int64_t count = tiles.extent(0);
    const std::int64_t channels = round_up(tiles.extent(4), align_ ? kAlignment : 1);
    Expr pixels = zero_extended(reshape(tiles, {-1, tiles.extent(4)}), channels);
    if (cblock_) {
      pixels = move_axis(reshape(pixels, {count, -1, channels / kAlignment, kAlignment}), 2, 1);
    }
    const Expr bytes =
        reshape(byte_planes(reshape(pixels, {-1, run_length(channels)})), {count, -1});
    return zero_extended(bytes, round_up(bytes.extent(1), kAlignment));
  }

  Expr join(const Expr& bytes, Shape part, std::size_t level) const {
    if (level == kOrder.size()) return decode(bytes, part);
    const std::int64_t axis = kOrder[level];
    Exprs parts;
    std::int64_t first = 0;
    for (const auto [count, extent] : slices_along(axis)) {
      part[axis] = extent;
      const std::int64_t each = bytes_of(part);
      const Expr slices =
          join(reshape(slice_axis(bytes, 1, first, count * each), {-1, each}), part, level + 1);
      Shape shape = counted(-1, part);
      shape[axis + 1] *= count;
      parts.push_back(reshape(
          move_axis(reshape(slices, counted(-1, counted(count, part))), 1, axis + 1), shape));
      first += count * each;
    }
    return concat(parts, axis + 1);
  }

  Expr decode(const Expr& bytes, const Shape& tile) const {
    const std::int64_t count = bytes.extent(0);
    const std::int64_t channels = round_up(tile[3], align_ ? kAlignment : 1);
    const std::int64_t used = tile[0] * tile[1] * tile[2] * channels * size_of(type_);
    Expr pixels = from_byte_planes(slice_axis(bytes, 1, 0, used), run_length(channels), type_);
    if (cblock_) {
      pixels = move_axis(reshape(pixels, {count, channels / kAlignment, -1, kAlignment}), 1, 2);
    }
    return reshape(slice_axis(reshape(pixels, {-1, channels}), 1, 0, tile[3]),
                   counted(count, tile));
  }

  Shape slice_shape_;
  Tiling tiling_;
  ElementType type_;
  bool align_;
  bool cblock_;
};

/// The attribute, or else the result's declared shape, or else a line of all the buffer's elements.
Shape unpacked_shape(const Expansion& e, std::string_view name, ElementType type) {
  if (e.given(name)) return e.get<Shape>(name);
  const Shape& bytes = e.info(0).shape;
  return e.declared().shape.value_or(Shape{bytes[0], bytes[1] / size_of(type)});
}

Expr tessellation(const Expansion& e) {
  const Expr frames = e.operand(0);
  return Tessellation(e, frames.shape(), frames.type()).to_bytes(frames);
}

Expr detessellation(const Expansion& e) {
  const Expr bytes = buffer(e);
  const ElementType type = result_type(e, "frame_type", kInt8);
  const Shape frame = unpacked_shape(e, "frame_shape", type);
  return reshape(Tessellation(e, frame, type).to_frames(bytes), frame);
}

Expr to_padded(const Expr& x) {
  const Shape aligned = get_channel_aligned_shape(x.shape(), size_of(unpacked_type(x.type())));
  const Expr pixels = zero_extended(reshape(x, {-1, x.extent(-1)}), aligned.back());
  return reshape(byte_planes(reshape(pixels, {-1, 1})), {x.extent(0), -1});
}

Expr from_padded(const Expr& bytes, const Shape& shape, ElementType type) {
  const int size = size_of(unpacked_type(type));
  require_bytes(bytes, get_mla_padded_2d_shape(shape, size));
  const Expr pixels =
      reshape(from_byte_planes(bytes, 1, type), get_channel_aligned_shape(shape, size));
  return slice_axis(pixels, -1, 0, shape.back());
}

Expr reshape_from_padded(const Expansion& e) {
  const Expr bytes = buffer(e);
  const ElementType type = result_type(e, "tensor_type", kInt8);
  return from_padded(bytes, unpacked_shape(e, "data_shape", type), type);
}

Expr pack(const Expansion& e) {
  Exprs buffers;
  for (const Expr& part : e.operands()) buffers.push_back(to_padded(part));
  return concat(buffers, 1);
}

/// Takes the digits at the front of `text`, if it has any.
std::optional<std::int64_t> take_number(std::string_view& text) {
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{}) return std::nullopt;
  text.remove_prefix(end - text.data());
  return value;
}

/// Of a list such as "int8[1,32], bfloat16[1,2,3,7]".
std::vector<Declared> parse_types(std::string list) {
  std::erase_if(list, [](unsigned char letter) { return std::isspace(letter) != 0; });
  std::vector<Declared> all;
  for (std::string_view text = list; !text.empty();) {
    const std::size_t open = text.find('[');
    require(open != std::string_view::npos, "'tensor_types' lacks a shape, as in int8[1,32]");
    const auto type = from_name<ElementType>("type", text.substr(0, open));
    text.remove_prefix(open);
    Shape shape;
    do {
      text.remove_prefix(1);
      shape.push_back(take_number(text).value_or(0));
    } while (text.starts_with(','));
    require(text.starts_with(']'), "'tensor_types' has a shape that is not as in int8[1,32]");
    text.remove_prefix(text.starts_with("],") ? 2 : 1);
    all.push_back({.type = type, .shape = shape});
  }
  return all;
}

std::vector<Declared> unpacked_parts(const Expansion& e, const Expr& bytes) {
  require(!e.given("sizes") || !e.given("tensor_types"),
          "give 'sizes' or 'tensor_types', not both");
  if (e.given("tensor_types")) return parse_types(e.get<std::string>("tensor_types"));
  std::vector<Declared> parts;
  if (e.given("sizes")) {
    for (const std::int64_t size : e.get<Shape>("sizes")) {
      parts.push_back({.shape = Shape{bytes.extent(0), size}});
    }
    return parts;
  }
  for (std::size_t i = 0; i < std::max<std::size_t>(e.declared_count(), 1); ++i) {
    parts.push_back(e.declared(i));
  }
  return parts;
}

Exprs unpack(const Expansion& e) {
  const Expr bytes = buffer(e);
  Exprs results;
  std::int64_t first = 0;
  for (const Declared& part : unpacked_parts(e, bytes)) {
    const Shape shape = part.shape.value_or(bytes.shape());
    const ElementType type = part.type.value_or(kInt8);
    const std::int64_t size = get_mla_padded_2d_shape(shape, size_of(type))[1];
    require(first + size <= bytes.extent(1), "the parts take more than the buffer's {} bytes",
            bytes.extent(1));
    results.push_back(from_padded(slice_axis(bytes, 1, first, size), shape, type));
    first += size;
  }
  require(first == bytes.extent(1), "the parts take {} of the buffer's {} bytes", first,
          bytes.extent(1));
  return results;
}

Expr layout_transform(const Expansion& e) {
  return like_operand(e, transform_layout(e.operand(0), e.get<std::string>("src_layout"),
                                          e.get<std::string>("dst_layout")));
}

Expr reshape_to_padded(const Expansion& e) { return to_padded(e.operand(0)); }

}  // namespace

void add_layouts(Table& table) {
  const AttributeDefinitions tiles = {
      optional_attribute("slice_shape", Shape{}, "a tile's [H,W,C] or [D,H,W,C]; else the frame's"),
      {"align_c16", false, "pad each tile's channels to a multiple of 16"},
      {"cblock", false, "store each tile as [block][pixel][16 channels]"}};
  table.home = Home::kEv;
  table.types = kAnyType;
  table.add<layout_transform>("afe.layout_transform", "Changes a tensor's layout.", {"data"},
                              {{"src_layout", std::string("NHWC"), "as NHWC or NCHW16c"},
                               {"dst_layout", std::string("NCHW"), "likewise"}});
  table.add<tessellation>("afe.tessellation", "Cuts frames into tiles, as int8 [samples, bytes].",
                          {"data"});
  table.with(tiles);
  table.add<reshape_to_padded>("afe.reshape_to_mla_padded_2d_shape",
                               "As int8 [samples, bytes], with each pixel padded to 16 bytes.",
                               {"tensor"});
  table.add<pack>("afe.pack", "Lays tensors back to back, each in its padded 2-D shape.",
                  {"data..."});

  table.types = "int8, uint8";
  table.add<detessellation>("afe.detessellation", "Puts tiles back into frames.", {"data"},
                            {optional_attribute("frame_shape", Shape{}, "the result's shape"),
                             type_attribute("frame_type", "the result's type; else int8")});
  table.with(tiles);
  table.add<reshape_from_padded>("afe.reshape_from_mla_padded_2d_shape",
                                 "Reads a tensor back from its padded 2-D shape.", {"tensor"},
                                 {optional_attribute("data_shape", Shape{}, "the result's shape"),
                                  type_attribute("tensor_type", "the result's type; else int8")});
  table.add<unpack>(
      "afe.unpack", "Undoes pack.", {"data"},
      {optional_attribute("sizes", Shape{}, "the bytes of each int8 result, before its padding"),
       optional_attribute("tensor_types", std::string(),
                          "or each result's type and shape, as in int8[1,32], int16[1,2,3,7]")});
}

}  // namespace mlasim::afe::rows
