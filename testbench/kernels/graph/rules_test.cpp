// One case for each way in which a tensor or an operator is refused.

#include <catch2/catch.hpp>

#include "kernels/core/error.hpp"
#include "testbench/support/one_node.hpp"

namespace mlasim::testing {
namespace {

using enum ElementType;

void refuses(const std::string& reason, const std::string& op, const std::vector<Operand>& operands,
             const Attributes& attributes = {}, const Operand& result = int8()) {
  try {
    one_node(op, operands, attributes, result);
    FAIL_CHECK(op << " was not refused with: " << reason);
  } catch (const InputError& error) {
    CHECK_THAT(error.what(), Catch::Contains(reason));
  }
}

const Operand kImage = int8({1, 4, 4, 6});
const Operand kFilters = weights({2, 3, 3, 6});

TEST_CASE("a quantization must describe its tensor") {
  const auto refused = [](const std::string& reason, ElementType type, const Quantization& given) {
    refuses(reason, "reshape", {{type, {2, 3}, given}});
  };
  refused("float32 cannot be quantized", kFloat32, {{1}, {0}});
  refused("3 scales, but 2 zero points", kInt8, {{1, 1, 1}, {0, 0}, 1});
  refused("scale 0 is not", kInt8, {{0}, {0}});
  refused("scale -1 is not", kInt8, {{-1}, {0}});
  refused("scale inf is not", kInt8, {{HUGE_VALF}, {0}});
  refused("zero point 128 does not fit in int8", kInt8, {{1}, {128}});
  refused("2 scales along axis 1, but the shape is [2,3]", kInt8, {{1, 1}, {0}, 1});
  refused("2 scales along axis 2", kInt8, {{1, 1}, {0}, 2});
}

TEST_CASE("a node must match its row of the table") {
  refuses("unknown operator 'tflite.fft'", "fft", {kImage});
  refuses("1 inputs, but it takes (a, b)", "add", {kImage});
  refuses("2 inputs, but it takes (input)", "logistic", {kImage, kImage});
  refuses("0 inputs", "concatenation", {});
  refuses("has no attribute 'alpha'", "softmax", {kImage}, {{"alpha", 1.0}});
  refuses("'beta' must be a number, not a string", "softmax", {kImage}, {{"beta", "one"}});
  refuses("the choices are none, relu", "add", {kImage, kImage}, {{"activation", "tanh"}});
  CHECK_THROWS_WITH(Graph().add_node("tflite.logistic", {7}, {}, {}), "there is no tensor 7");
  CHECK_THROWS_WITH(Graph().add_output(0), "there is no tensor 0");
}

TEST_CASE("weights and biases are checked") {
  const auto refused = [](const std::string& reason, const std::vector<Operand>& operands) {
    refuses(reason, "conv_2d", operands);
  };
  const Shape& shape = kFilters.shape;
  refused("the input must be one of int8, uint8, int16, float32, not int32",
          {{kInt32, kImage.shape}, kFilters});
  refused("the input must have one scale, not 0", {{kInt8, kImage.shape}, kFilters});
  refused("the result must be uint8, not int8", {uint8(kImage.shape), kFilters});
  refused("the weights must be int8, not uint8", {kImage, uint8(shape)});
  refused("the weights must have 4 dimensions", {kImage, weights({2, 6})});

  refused("the weights must be quantized", {kImage, weights(shape, {})});
  refused("must lie along axis 0, not 1", {kImage, weights(shape, {{1, 1, 1}, {0}, 1})});
  refused("must share one zero point", {kImage, weights(shape, {{1, 1}, {0, 1}})});
  refused("the bias must be int32, not int8", {kImage, kFilters, weights({2})});

  refused("2 output channels, but the bias has 3", {kImage, kFilters, bias(3)});
  refused("outside [0, 2^31)", {kImage, weights(shape, {{1e10F}, {0}})});
}

TEST_CASE("channels must agree") {
  refuses("the input must have 4 dimensions", "conv_2d", {int8({4, 6}), kFilters});
  refuses("6 input channels, but the weights have 4", "conv_2d", {kImage, weights({2, 1, 1, 4})});
  refuses("do not divide into 3 groups", "conv_2d", {kImage, weights({2, 1, 1, 2})});
  refuses("must be [1,rows,columns,channels]", "depthwise_conv_2d", {kImage, kFilters});
  refuses("the weights' 8 are no multiple", "depthwise_conv_2d", {kImage, weights({1, 1, 1, 8})});
  refuses("take rows of 5", "fully_connected", {kImage, weights({2, 5})});
  refuses("take rows of 12", "fully_connected", {kImage, weights({2, 12})}, {{"keep_dims", true}});
}

TEST_CASE("windows are bounded") {
  refuses("the stride is [0,1]", "conv_2d", {kImage, kFilters}, {{"stride", Shape{0, 1}}});
  refuses("the dilation is [2]", "conv_2d", {kImage, kFilters}, {{"dilation", Shape{2}}});
  refuses("the window is [1,65536]", "max_pool_2d", {kImage}, {{"window", Shape{1, 65536}}});
  refuses("spans 5 rows, but the input has 4", "conv_2d", {kImage, kFilters},
          {{"dilation", Shape{2, 1}}});
  refuses("spans 80001 columns, but the limit is 65535", "conv_2d", {kImage, kFilters},
          {{"dilation", Shape{1, 40000}}, {"padding", "same"}});
  refuses("the input must have 4 dimensions", "average_pool_2d", {int8({4, 4})});
}

TEST_CASE("elementwise operands must broadcast") {
  refuses("shapes [1,4,4,6] and [4] do not broadcast", "sub", {kImage, int8({4})});
  refuses("the second input must be int8, not uint8", "mul", {kImage, uint8()});
  refuses("past the limit", "add", {int8({1 << 16, 1}), int8({1 << 16})});
}

TEST_CASE("axes must exist") {
  refuses("has no axis 4", "mean", {kImage}, {{"axes", Shape{4}}});
  refuses("has no axis -5", "concatenation", {kImage}, {{"axis", -5}});
  refuses("the input must have a dimension", "softmax", {int8()}, {}, probabilities());
}

TEST_CASE("probabilities have one quantization") {
  refuses("must have scale 1/256 and zero point -128", "softmax", {kImage});
  refuses("must have scale 1/256 and zero point -128", "logistic", {kImage}, {},
          int8({}, 1.0F / 256));
  refuses("the result must be int8 or int16", "softmax", {kImage}, {}, uint8());
  refuses("must be at least 2^-26", "softmax", {kImage}, {{"beta", 0}}, probabilities());
}

TEST_CASE("movements keep every element") {
  const Operand row = int8({6});
  refuses("cannot reshape [6] to [-1,4]", "reshape", {row}, {{"shape", Shape{-1, 4}}});
  refuses("extent under 1", "reshape", {row}, {{"shape", Shape{-1, -1}}});
  refuses("the result must be uint8", "reshape", {uint8()});
  refuses("must not be quantized per channel", "reshape", {weights({2}, {{1, 2}, {0}})});
  refuses("'before' is []", "pad", {row}, {{"after", Shape{1}}});
  refuses("'after' is [-1]", "pad", {row}, {{"before", Shape{1}}, {"after", Shape{-1}}});
  refuses("cannot pad int8 with 200", "pad", {int8()}, {{"value", 200}});
  refuses("cannot be joined along axis 0", "concatenation", {int8({1, 2}), int8({1, 3})});
  refuses("only uint8 is rescaled", "concatenation", {row, int8({6}, 2)});
  refuses("a rescaled input must have one scale", "concatenation", {{kUint8, {6}}}, {}, uint8());
}

TEST_CASE("conversions take only their types") {
  refuses("not float64", "quantize", {{kFloat64, {}}});
  refuses("the input must have one scale", "quantize", {{kInt32, {}}});
  refuses("the result must be int8 or uint8 or int16, not", "quantize", {float32()}, {}, float32());
  refuses("the result must have one scale", "quantize", {float32()}, {}, {kInt8, {}});
  refuses("not float32", "dequantize", {float32()}, {}, float32());
  refuses("the result must be float32", "dequantize", {int8()});
}

}  // namespace
}  // namespace mlasim::testing
