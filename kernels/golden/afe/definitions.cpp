// The shared steps, and the layouts.

#include "kernels/golden/afe/definitions.hpp"

#include <algorithm>
#include <array>

#include "kernels/core/real_math.hpp"
#include "kernels/graph/operators/afe/helpers.hpp"

namespace mlasim::afe::definitions {

Step step_in(const Call& call, std::size_t input) { return step_of(call.info(input).quantization); }
Step step_out(const Call& call) { return step_of(call.result().quantization); }
bool on_floats(const Call& call) { return is_float(call.info(0).type); }

Integers centered(const Call& call, std::size_t input) {
  Integers values = call.inputs[input].integers();
  const std::int64_t zero_point = step_in(call, input).zero_point;
  for (std::int64_t& value : values) value -= zero_point;
  return values;
}

Tensor reals_of(const Call& call, std::size_t input) {
  const Tensor& x = call.inputs[input];
  if (x.type() == kFloat64) return x;
  Reals values = x.reals();
  const auto [scale, zero_point] = step_in(call, input);
  for (double& value : values) value = round_to(kFloat32, value - zero_point) * scale;
  return Tensor::of_reals(kFloat32, x.shape(), values);
}

std::int64_t rounded(__int128 value, int shift, Rounding rounding) {
  constexpr __int128 kFar = std::int64_t{1} << 40;
  if (rounding == Rounding::kDouble && shift > 31) {
    return rounded((value + (1 << 30)) >> 31, shift - 31, Rounding::kTiesAway);
  }
  const __int128 one = __int128{1} << shift;
  const __int128 below = value >> shift;
  const __int128 twice_rest = 2 * (value - below * one);
  // A float with the same whole part, on the same side of a half, rounds the same way.
  double fraction = twice_rest < one ? 0.25 : 0.75;
  if (twice_rest == 0 || twice_rest == one) fraction = twice_rest == 0 ? 0 : 0.5;
  const auto near = static_cast<double>(std::clamp(below, -kFar, kFar));
  return static_cast<std::int64_t>(round_float(near + fraction, rounding));
}

Tensor saturated(const Call& call, Integers values) {
  const IntegerRange range = range_of(call.result().type);
  for (std::int64_t& value : values) value = saturate(value, range);
  return Tensor::of_integers(call.result().type, call.result().shape, values);
}

Tensor from_reals(const Call& call, const Reals& values) {
  const TensorInfo& result = call.result();
  if (is_float(result.type)) return Tensor::of_reals(result.type, result.shape, values);
  const auto [scale, zero_point] = step_out(call);
  Integers stored;
  for (const double value : values) {
    stored.push_back(
        to_integer(round_to(kFloat32, value / scale), Rounding::kTiesToEven, zero_point, {}));
  }
  return saturated(call, std::move(stored));
}

Tensor finished(const Call& call, Reals sums) {
  const Working round(call.info(0).type);
  const auto [least, greatest] = bounds_of(call.node);
  for (double& sum : sums) sum = round(real_minimum(real_maximum(sum, least), greatest));
  return from_reals(call, sums);
}

Tensor requantized(const Call& call, Integers sums, const Reals& scales) {
  const Requant requant = requant_of(call.node, scales, step_out(call));
  const IntegerRange range = bounds_of(call.node, step_out(call), call.result().type);
  for (std::size_t i = 0; i < sums.size(); ++i) {
    const auto [factor, shift] = for_channel(requant.factors, i);
    const std::int64_t correction = for_channel(requant.corrections, i);
    const __int128 product = __int128{sums[i]} * factor;
    sums[i] = saturate(requant.mode == RequantMode::kSima
                           ? rounded(product + correction, shift, requant.rounding)
                           : rounded(product, shift, requant.rounding) + correction,
                       range);
  }
  return saturated(call, std::move(sums));
}

namespace {

/// For each byte of one sample's buffer, the byte of the sample that it holds, or kPadding.
using ByteMap = Integers;
constexpr std::int64_t kPadding = -1;

void pad_to_alignment(ByteMap& map) { map.resize(round_up(std::ssize(map), kAlignment), kPadding); }

class TileWalk {
 public:
  TileWalk(const Node& node, const TensorInfo& frame)
      : tiling_(frame.shape, has(node, "slice_shape") ? node.get<Shape>("slice_shape") : Shape{}),
        size_(size_of(frame.type)),
        align_(node.get<bool>("align_c16")),
        cblock_(node.get<bool>("cblock")) {}

  ByteMap map() {
    const auto& [frame, slice] = tiling_;
    for (std::int64_t c = 0; c < frame[3]; c += slice[3]) {
      for (std::int64_t d = 0; d < frame[0]; d += slice[0]) {
        for (std::int64_t h = 0; h < frame[1]; h += slice[1]) {
          for (std::int64_t w = 0; w < frame[2]; w += slice[2]) add_tile({d, h, w, c});
        }
      }
    }
    return std::move(map_);
  }

 private:
  void add_tile(const Shape& first) {
    const auto& [frame, slice] = tiling_;
    const auto end = [&](int axis) {
      return std::min(first[axis] + tiling_.slice[axis], tiling_.frame[axis]);
    };
    const std::int64_t channels = end(3) - first[3];
    const std::int64_t stored = align_ ? round_up(channels, kAlignment) : channels;
    const std::int64_t block = cblock_ ? kAlignment : stored;
    for (std::int64_t c = 0; c < stored; c += block) {
      for (std::int64_t d = first[0]; d < end(0); ++d) {
        for (std::int64_t h = first[1]; h < end(1); ++h) {
          for (std::int64_t w = first[2]; w < end(2); ++w) {
            const std::int64_t pixel = (d * frame[1] + h) * frame[2] + w;
            add_pixel(pixel * frame[3] + first[3] + c, block, channels - c);
          }
        }
      }
    }
    pad_to_alignment(map_);
  }

  /// `count` channels from the element `first` on, of which only `real` exist.
  void add_pixel(std::int64_t first, std::int64_t count, std::int64_t real) {
    for (std::int64_t i = 0; i < count * size_; ++i) {
      const std::int64_t channel = size_ == 2 ? i % count : i / size_;
      const std::int64_t byte = size_ == 2 ? i / count : i % size_;
      map_.push_back(channel < real ? (first + channel) * size_ + byte : kPadding);
    }
  }

  Tiling tiling_;
  int size_;
  bool align_;
  bool cblock_;
  ByteMap map_;
};

ByteMap padded_map(const TensorInfo& tensor) {
  const std::int64_t pixel = tensor.shape.back() * size_of(tensor.type);
  ByteMap map;
  for (std::int64_t byte = 0; byte < tensor.byte_size() / tensor.shape.front(); ++byte) {
    map.push_back(byte);
    if ((byte + 1) % pixel == 0) pad_to_alignment(map);
  }
  return map;
}

/// The inputs' buffers, back to back in each sample.
Tensor to_buffer(const Call& call, const std::vector<ByteMap>& maps) {
  const std::int64_t samples = call.result().shape.front();
  std::vector<std::byte> bytes;
  for (std::int64_t sample = 0; sample < samples; ++sample) {
    for (std::size_t input = 0; input < maps.size(); ++input) {
      const auto all = call.inputs[input].bytes();
      const auto own = all.subspan(all.size() / samples * sample);
      for (const std::int64_t source : maps[input]) {
        bytes.push_back(source == kPadding ? std::byte{} : own[source]);
      }
    }
  }
  return {kInt8, call.result().shape, SharedBytes(std::move(bytes))};
}

/// The tensor whose buffer starts `offset` bytes into each sample of the input.
Tensor from_buffer(const Call& call, const TensorInfo& result, const ByteMap& map,
                   std::int64_t offset = 0) {
  const Shape& shape = call.info(0).shape;
  const auto buffer = call.inputs[0].bytes();
  std::vector<std::byte> bytes(result.byte_size());
  for (std::int64_t sample = 0; sample < shape[0]; ++sample) {
    for (std::int64_t i = 0; i < std::ssize(map); ++i) {
      if (map[i] == kPadding) continue;
      bytes[std::ssize(bytes) / shape[0] * sample + map[i]] =
          buffer[sample * shape[1] + offset + i];
    }
  }
  return {result.type, result.shape, SharedBytes(std::move(bytes))};
}

Tensor tessellation(const Call& call) {
  return to_buffer(call, {TileWalk(call.node, call.info(0)).map()});
}

Tensor detessellation(const Call& call) {
  return from_buffer(call, call.result(), TileWalk(call.node, call.result()).map());
}

Tensor pack(const Call& call) {
  std::vector<ByteMap> maps;
  for (std::size_t i = 0; i < call.inputs.size(); ++i) maps.push_back(padded_map(call.info(i)));
  return to_buffer(call, maps);
}

std::vector<Tensor> unpack(const Call& call) {
  std::vector<Tensor> results;
  std::int64_t offset = 0;
  for (const TensorId id : call.node.outputs) {
    const ByteMap map = padded_map(call.graph.tensor(id));
    results.push_back(from_buffer(call, call.graph.tensor(id), map, offset));
    offset += std::ssize(map);
  }
  return results;
}

Definitions layouts() {
  return {{"afe.tessellation", one<tessellation>},
          {"afe.detessellation", one<detessellation>},
          {"afe.pack", one<pack>},
          {"afe.reshape_to_mla_padded_2d_shape", one<pack>},
          {"afe.unpack", unpack},
          {"afe.reshape_from_mla_padded_2d_shape", unpack}};
}

}  // namespace
}  // namespace mlasim::afe::definitions

namespace mlasim::golden {

std::vector<Definition> afe_definitions() {
  using namespace afe::definitions;
  std::vector<Definition> all;
  for (const auto family : {elementwise, images, layouts, sums}) {
    std::ranges::copy(family(), std::back_inserter(all));
  }
  return all;
}

}  // namespace mlasim::golden
