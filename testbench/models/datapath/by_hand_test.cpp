#include <catch2/catch.hpp>
#include <cmath>
#include <numeric>

#include "kernels/core/small_float.hpp"
#include "testbench/models/datapath/fixtures.hpp"

namespace mlasim::test {
namespace {

using enum ElementType;
using Int8s = std::vector<std::int8_t>;
using Uint8s = std::vector<std::uint8_t>;
using Uint16s = std::vector<std::uint16_t>;
using Int64s = std::vector<std::int64_t>;
using Floats = std::vector<float>;
using Int32s = std::vector<std::int32_t>;

constexpr std::uint32_t kInput = 0;
constexpr std::uint32_t kExtra = 0x1'0000;
constexpr std::uint32_t kOutput = 0x2'0000;
constexpr std::uint32_t kWeights = 0x3'0000;

/// Rows of `channels` elements, `columns` to a line.
Operand dense(ElementType type, std::uint32_t offset, int columns = 1, int channels = 1) {
  const int size = size_of(type);
  return {type, {{}, offset}, {0, columns * channels * size, channels * size, size}};
}

struct OneTile {
  Datapath datapath{{}, machine_with(2 << 20)};

  template <class Values>
  void set(std::uint32_t offset, const Values& values) {
    put(datapath, tile_at(0, 0), offset, values);
  }

  template <class Values>
  void expect(const Operation& operation, const Values& output) {
    for (const SimdLevel level : simd_levels()) {
      CAPTURE(name_of(level));
      const Host host(1, level);
      set(kOutput, Values(output.size(), 1));
      datapath.submit(tile_at(0, 0), operation, nullptr);
      using T = typename Values::value_type;
      CHECK(get<T>(datapath, tile_at(0, 0), kOutput, output.size()) == output);
    }
  }
};

TEST_CASE_METHOD(OneTile, "conv takes off both zero points, and ignores padding and filler") {
  set(kInput, Int8s{3, 5, -1, 7});  // Two pixels; less the zero point, (2, 4) and (-2, 6).
  Int8s weights(128, 99);
  weights[0] = 4, weights[1] = 5;     // Tap 0; less the zero point, (2, 3).
  weights[64] = 12, weights[65] = 1;  // Tap 1: (10, -1).
  set(kWeights, weights);
  set(kExtra, Int32s{1000});
  const Conv conv{{.shape = {1, 1, 2, 1},
                   .input = dense(kInt8, kInput, 2, 2),
                   .output = dense(kInt32, kOutput),
                   .window = {.input = {1, 2}, .size = {1, 2}, .pad = {0, 1}},
                   .weights = {{}, kWeights},
                   .start = Start::kBias,
                   .bias = {{}, kExtra},
                   .input_zero_point = 1,
                   .weight_zero_point = 2},
                  2};
  expect(conv, Int32s{1000 + 20 - 4, 1000 + 4 + 12 - 20 - 6});
}

TEST_CASE_METHOD(OneTile, "conv never saturates, and wraps at 32 bits") {
  constexpr int kDepth = 40'000;
  set(kInput, Uint8s(kDepth, 255));
  set(kWeights, Int8s(std::size_t{kDepth} * 16, -128));
  const Conv conv{{.input = dense(kUint8, kInput),
                   .output = dense(kInt32, kOutput),
                   .weights = {{}, kWeights},
                   .weight_zero_point = 127},
                  kDepth};
  expect(conv, Int32s{-255LL * 255 * kDepth + (1LL << 32)});
}

TEST_CASE_METHOD(OneTile, "depthwise repeats each input channel, and can continue a sum") {
  set(kInput, Uint8s{130, 125});
  set(kWeights, Int8s{1, 2, 3, 4});
  const Depthwise depthwise{{.shape = {1, 1, 1, 4},
                             .input = dense(kUint8, kInput),
                             .output = dense(kInt32, kOutput),
                             .weights = {{}, kWeights},
                             .start = Start::kOutput,
                             .input_zero_point = 128},
                            2};
  expect(depthwise, Int32s{1 + 2, 1 + 4, 1 - 9, 1 - 12});
}

TEST_CASE_METHOD(OneTile, "rescale rounds, adds the zero point, then clamps") {
  set(kInput, Int32s{5, -5, 1000, -1000});
  Rescale rescale{{.shape = {1, 1, 1, 4},
                   .input = dense(kInt32, kInput),
                   .output = dense(kInt8, kOutput),
                   .output_zero_point = 10,
                   .min = -20,
                   .factors = {{}, kExtra}}};
  rescale.shift = 1;
  expect(rescale, Int8s{13, 8, 127, -20});
  rescale.rounding = Rounding::kTiesAway;
  expect(rescale, Int8s{13, 7, 127, -20});
  rescale.per_channel = true;
  set(kExtra, Int32s{3, 0, 2, -7, 1, 4, 1, 99});
  expect(rescale, Int8s{25, 0, 73, 10});
}

TEST_CASE_METHOD(OneTile, "convert quantizes and dequantizes") {
  set(kInput, std::vector<float>{1.25F, 1.75F, NAN, 1e30F});
  Convert convert{{.shape = {1, 1, 1, 4},
                   .input = dense(kFloat32, kInput),
                   .output = dense(kUint8, kOutput),
                   .rounding = Rounding::kTiesToEven,
                   .output_zero_point = 100},
                  kFloat32,
                  true,
                  0.5};
  expect(convert, Uint8s{102, 104, 100, 255});

  set(kInput, Int8s{-128, 3, 4, 127});
  convert.input = dense(kInt8, kInput);
  convert.output = dense(kFloat32, kOutput);
  convert.input_zero_point = 3;
  convert.divide = false;
  expect(convert, std::vector<float>{-65.5F, 0, 0.5F, 62});
}

TEST_CASE_METHOD(OneTile, "the ALU wraps at 32 bits, then saturates to its output") {
  set(kInput, Int32s{7, -7, 0x7FFF'FFFF});
  Alu alu{.shape = {1, 1, 1, 3},
          .a = dense(kInt32, kInput),
          .output = dense(kInt8, kOutput),
          .immediate = Immediate::kB,
          .value = 2};
  expect(alu, Int8s{9, -5, -128});
  alu.op = AluOp::kDivide;
  expect(alu, Int8s{4, -4, 127});
  alu.op = AluOp::kLeadingZeros;
  expect(alu, Int8s{29, 0, 1});
}

TEST_CASE_METHOD(OneTile, "a table starts at the input type's least value") {
  Int32s entries(256);
  for (int i = 0; i < 256; ++i) entries[i] = 1000 * i;
  set(kExtra, entries);
  set(kInput, Int8s{-128, 0, -1});
  Table table{{1, 1, 1, 3}, dense(kInt8, kInput), dense(kInt32, kOutput), {{}, kExtra}};
  expect(table, Int32s{0, 128'000, 127'000});
  table.input.type = kUint8;
  expect(table, Int32s{128'000, 0, 255'000});
}

TEST_CASE_METHOD(OneTile, "reduce and pool combine, and pool counts its padding") {
  set(kInput, Int8s{-1, -2, -3, 4, 5, -6});
  Reduce reduce{Reduction::kMax, {1, 1, 2, 3}, dense(kInt8, kInput, 2, 3), dense(kInt8, kOutput)};
  expect(reduce, Int8s{-1, 5});
  reduce.op = Reduction::kSum;
  reduce.accumulate = true;
  expect(reduce, Int8s{1 - 6, 1 + 3});

  const Pool pool{.shape = {1, 1, 2, 1},
                  .input = dense(kInt8, kInput, 3),
                  .output = dense(kInt32, kOutput),
                  .window = {.input = {2, 3}, .size = {2, 2}, .stride = {2, 2}},
                  .pad_value = 100};
  expect(pool, Int32s{-1 - 2 + 4 + 5, -3 - 6 + 200});
}

TEST_CASE_METHOD(OneTile, "a float conv rounds each step in order, and never multiplies padding") {
  // 2^24 + 1 rounds back to 2^24, so only this order gives 0. The first tap is padding.
  set(kInput, Floats{0x1p24F, 1, -0x1p24F});
  set(kWeights, Floats{INFINITY, NAN, INFINITY, 1, 1, 1});
  Conv conv{{.input = dense(kFloat32, kInput),
             .output = dense(kFloat32, kOutput),
             .window = {.size = {1, 2}, .pad = {0, 1}},
             .weight_type = kFloat32,
             .weights = {{}, kWeights},
             .weight_order = WeightOrder::kByOutput},
            3};
  expect(conv, Floats{0});

  // (1 + 2^-12)^2 rounds to 1 + 2^-11. A fused multiply-add would leave 2^-24.
  set(kInput, Floats{-1 - 0x1p-11F, 1 + 0x1p-12F, 0});
  set(kWeights, Floats{0, 0, 0, 1, 1 + 0x1p-12F, 0});
  expect(conv, Floats{0});
}

TEST_CASE_METHOD(OneTile, "weights of 4 bits lie two to a byte, and an int48 sum wraps") {
  set(kInput, std::vector<std::int16_t>{-32768, 1000});
  set(kWeights, Uint8s{0x78});  // -8, then 7.
  set(kExtra, Int64s{(1L << 47) - 1});
  const Conv conv{{.input = dense(kInt16, kInput),
                   .output = dense(kInt48, kOutput),
                   .weight_type = kInt4,
                   .weights = {{}, kWeights},
                   .start = Start::kBias,
                   .bias = {{}, kExtra}},
                  2};
  expect(conv, Int64s{-(1L << 47) - 1 + 8 * 32768 + 7000});
}

TEST_CASE_METHOD(OneTile, "16-bit inputs are exact on either side of the depth where halves wrap") {
  const std::uint32_t depth = GENERATE(65'792, 65'796);
  set(kWeights + 0x2'0000, Uint16s(depth, 65535));
  set(kWeights, Int8s(depth, -128));
  const Conv conv{{.input = dense(kUint16, kWeights + 0x2'0000),
                   .output = dense(kInt64, kOutput),
                   .weights = {{}, kWeights},
                   .weight_order = WeightOrder::kByInput},
                  depth};
  expect(conv, Int64s{-128L * 65535 * depth});
}

TEST_CASE_METHOD(OneTile, "the ALU's divisions never trap, and its output may wrap") {
  set(kInput, Int32s{INT32_MIN, -7, 300, 5});
  set(kExtra, Int32s{-1, 2, 1, 0});
  Alu alu{AluOp::kQuotient,
          {1, 1, 1, 4},
          dense(kInt32, kInput),
          dense(kInt32, kExtra),
          dense(kInt32, kOutput)};
  expect(alu, Int32s{INT32_MIN, -3, 300, 0});
  alu.output = dense(kInt64, kOutput);
  expect(alu, Int64s{1L << 31, -3, 300, 0});
  alu.output = dense(kInt4, kOutput);
  expect(alu, Int8s{-8, -3, 7, 0});
  alu.wrap = true;
  expect(alu, Int8s{0, -3, -4, 0});
  alu.op = AluOp::kRemainder;
  expect(alu, Int8s{0, -1, 0, 0});
}

TEST_CASE_METHOD(OneTile, "every 16-bit float is read exactly, and every tie is rounded once") {
  const ElementType type = GENERATE(kFloat16, kBfloat16);
  constexpr std::uint32_t kCount = 1 << 15;
  const std::uint32_t sign = GENERATE(0, 1 << 15);
  Uint16s codes(kCount);
  std::iota(codes.begin(), codes.end(), sign);
  const auto through = [&](ElementType from, const auto& values) {
    set(kWeights + 0x2'0000, values);
    return Alu{AluOp::kMove,
               {1, 1, 1, kCount},
               dense(from, kWeights + 0x2'0000),
               {},
               dense(type, kOutput)};
  };
  const auto encoded = [&](const std::vector<double>& values) {
    Uint16s bits(kCount);
    std::ranges::transform(values, bits.begin(), [&](double x) { return encode_float(type, x); });
    return bits;
  };
  std::vector<double> values(kCount);
  std::ranges::transform(codes, values.begin(),
                         [&](auto code) { return decode_float(type, code); });
  expect(through(type, codes), encoded(values));

  // The point halfway to the next value, and its two neighbours among the float64s.
  for (const double nudge : {1 - 0x1p-52, 1.0, 1 + 0x1p-52}) {
    std::vector<double> near(kCount);
    for (std::size_t i = 1; i < kCount; ++i) near[i] = (values[i - 1] + values[i]) / 2 * nudge;
    expect(through(kFloat64, near), encoded(near));
  }
}

TEST_CASE_METHOD(OneTile, "fill restarts its value in each run, and copy can reverse runs") {
  const Pattern output{{kLocal, {}, kOutput}, {0, 0, 5}};
  expect(Fill{{1, 1, 2, 5}, output, 0x0504'0302}, Int8s{2, 3, 4, 5, 2, 2, 3, 4, 5, 2});
  set(kInput, Int8s{10, 20, 30, 40});
  const Pattern backwards{{kLocal, {}, kInput + 2}, {0, 0, -2}};
  expect(Copy{{1, 1, 2, 2}, backwards, output}, Int8s{30, 40, 1, 1, 1, 10, 20});
}

}  // namespace
}  // namespace mlasim::test
