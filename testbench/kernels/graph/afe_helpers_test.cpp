#include <catch2/catch.hpp>
#include <numeric>

#include "kernels/core/error.hpp"
#include "kernels/graph/operators/afe/helpers.hpp"

namespace mlasim::afe {
namespace {

using enum ElementType;

TEST_CASE("a weight's groups join its outputs, which may then come first") {
  Shape values(12);
  std::iota(values.begin(), values.end(), 0);
  const Tensor weight = Tensor::of_integers(kInt16, {1, 1, 2, 3, 2}, values);
  CHECK(prepare_weight_tensor(weight, false) == weight.reshaped({1, 1, 2, 6}));
  CHECK(prepare_weight_tensor(weight, true) ==
        Tensor::of_integers(kInt16, {6, 1, 1, 2}, Shape{0, 6, 1, 7, 2, 8, 3, 9, 4, 10, 5, 11}));
  CHECK_THROWS_AS(prepare_weight_tensor(weight.reshaped({3, 4}), true), InputError);
}

TEST_CASE("a strided slice takes whole the axes that it leaves out") {
  const Shape input = {4, 5, 6};
  CHECK(expand_strided_slice_indices_to_shape_length({{1}, {3}, {2}}, std::nullopt, input) ==
        StridedSlice{{1, 0, 0}, {3, 5, 6}, {2, 1, 1}});
  CHECK(expand_strided_slice_indices_to_shape_length({{1}, {3}, {2}}, Shape{-1}, input) ==
        StridedSlice{{0, 0, 1}, {4, 5, 3}, {1, 1, 2}});
  CHECK_THROWS_AS(expand_strided_slice_indices_to_shape_length({{1, 1}}, Shape{0}, input),
                  InputError);
}

TEST_CASE("a strided slice has the shape that Python's has") {
  const auto length = [](const StridedSlice& slice) {
    return get_strided_slice_out_shape(slice, std::nullopt, {10}).front();
  };
  CHECK(length({{1}, {8}, {3}}) == 3);
  CHECK(length({{-3}, {99}, {1}}) == 3);
  CHECK(length({{99}, {-99}, {-4}}) == 3);
  CHECK(length({{}, {}, {-1}}) == 10);
  CHECK(length({{5}, {2}, {1}}) == 0);
}

TEST_CASE("tessellated frames have the published sizes") {
  const auto size = [](ElementType type, const Shape& frame, const Shape& slice, bool align) {
    return calculate_tessellated_tensor_shape({{}, type, frame}, slice, align);
  };
  CHECK(size(kInt8, {1, 640, 640, 3}, {32, 128, 3}, false) == BufferShape{1, 1'228'800});
  CHECK(size(kInt8, {1, 1, 1, 1000}, {1, 1, 1000}, true) == BufferShape{1, 1008});
  CHECK(size(kBfloat16, {1, 213}, {1, 1, 213}, true) == BufferShape{1, 448});
  CHECK(size(kBfloat16, {1, 2, 3, 7}, {2, 3, 7}, true) == BufferShape{1, 192});
  CHECK(size(kBfloat16, {1, 10, 7}, {1, 10, 7}, true) == BufferShape{1, 320});
  // Tiles of 27, 18, 9 and 6 bytes.
  CHECK(size(kInt8, {2, 4, 5, 3}, {3, 3, 3}, false) == BufferShape{2, 32 + 32 + 16 + 16});
}

TEST_CASE("a padded pixel is a multiple of 16 bytes") {
  CHECK(get_channel_aligned_shape({2, 3, 5, 17}, 1) == Shape{2, 3, 5, 32});
  CHECK(get_channel_aligned_shape({2, 3, 5, 17}, 2) == Shape{2, 3, 5, 24});
  CHECK(get_mla_padded_2d_shape({2, 3, 5, 17}, 4) == BufferShape{2, 15 * 80});
  CHECK_THROWS_AS(get_mla_padded_2d_shape({2, 3}, 3), InputError);
}

TEST_CASE("either a scale or a zero point calls for requantizing") {
  CHECK_FALSE(do_requantize(0.5, 0.5, 3, 3));
  CHECK(do_requantize(0.5, 0.25, 3, 3));
  CHECK(do_requantize(0.5, 0.5, 3, 4));
}

}  // namespace
}  // namespace mlasim::afe
