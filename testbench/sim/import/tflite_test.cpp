#include <catch2/catch.hpp>

#include "kernels/core/error.hpp"
#include "kernels/golden/interpreter.hpp"
#include "sim/import/tflite/import.hpp"
#include "testbench/sim/import/tiny_file.hpp"
#include "testbench/support/dice.hpp"

namespace mlasim::testing {
namespace {

using Catch::Contains;

enum : std::uint8_t { kImage, kFilters, kBias, kFeatures, kAxes, kPooled, kWeights, kScores };

/// A convolution, a mean and a fully connected layer.
TinyFile network() {
  constexpr std::uint8_t kConvOptions = 1;
  constexpr std::int32_t kValid = 1;
  constexpr std::int32_t kRelu = 1;
  return {
      .tensors = {{"image", {1, 3, 3, 1}},
                  {"filters", {2, 1, 1, 1}, kFileInt8, {1, 2}, {1, 1}, {0, 0}},
                  {"bias", {2}, kFileInt32, {1, 0, 0, 0, 2, 0, 0, 0}},
                  {"block/conv", {1, 3, 2, 2}},
                  {"axes", {2}, kFileInt32, {1, 0, 0, 0, 2, 0, 0, 0}, {}, {}},
                  {"pooled", {1, 2}},
                  {"weights", {1, 2}, kFileInt8, {3, 4}},
                  {"scores", {1, 1}}},
      .operators =
          {{kConv2d, {kImage, kFilters, kBias}, {kFeatures}, kConvOptions, {kValid, 2, 1, kRelu}},
           {kMean, {kFeatures, kAxes}, {kPooled}},
           {kFullyConnected, {kPooled, kWeights, -1}, {kScores}}},
      .inputs = {kImage},
      .outputs = {kScores}};
}

Graph import_bytes(std::vector<std::byte> bytes, Arithmetic arithmetic = Arithmetic::kTfliteMicro) {
  return tflite::import_model(SharedBytes(std::move(bytes)), arithmetic);
}

/// The network's result for an image that is 2 everywhere: 3 x (2 + 1) + 4 x (4 + 2).
constexpr int kScore = 33;
int score(const TinyFile& file) {
  const Graph graph = import_bytes(file.bytes());
  const std::vector image{Tensor::from(ElementType::kInt8, {1, 3, 3, 1}, std::vector(9, 2))};
  return golden::interpret(graph, image)[graph.outputs().front()].to<int>().front();
}

void refuses(const std::string& reason, void (*change)(TinyFile&)) {
  TinyFile file = network();
  change(file);
  try {
    import_bytes(file.bytes());
    FAIL_CHECK("not refused with: " << reason);
  } catch (const InputError& error) {
    CHECK_THAT(error.what(), Contains(reason));
  }
}

TEST_CASE("options and constant inputs become attributes") {
  const Graph graph = import_bytes(network().bytes());
  REQUIRE(graph.nodes().size() == 3);
  CHECK(graph.nodes()[0].get<Shape>("stride") == Shape{1, 2});
  CHECK(graph.nodes()[0].get<std::string>("activation") == "relu");
  CHECK(graph.nodes()[1].get<Shape>("axes") == Shape{1, 2});
  CHECK(score(network()) == kScore);
}

TEST_CASE("weights stay in the file") {
  const SharedBytes bytes(network().bytes());
  const Graph graph = tflite::import_model(bytes, Arithmetic::kTfliteMicro);
  const std::byte* filters = graph.tensor(graph.nodes()[0].inputs[1]).constant->bytes().data();
  CHECK(std::less{}(&bytes.span().front(), filters));
  CHECK(std::less{}(filters, &bytes.span().back()));
}

TEST_CASE("the arithmetic chooses a fully connected layer's method") {
  const auto method = [](Arithmetic arithmetic) {
    return import_bytes(network().bytes(), arithmetic).nodes().back().get<std::string>("method");
  };
  CHECK(method(Arithmetic::kTfliteMicro) == "fixed-point");
  CHECK(method(Arithmetic::kLitert) == "float");
}

TEST_CASE("what the runtimes ignore is ignored") {
  TinyFile file = network();
  SECTION("a bias's scales") {
    file.tensors[kBias].scales = {1, 1};
    file.tensors[kBias].axis = 3;
  }
  SECTION("the zero points of int8 filters") { file.tensors[kFilters].zero_points = {5, 6}; }
  SECTION("a result's missing shape") { file.tensors[kFeatures].shape = {}; }
  SECTION("a result's axes of extent 1") { file.tensors[kPooled].shape = {1, 1, 1, 2}; }
  SECTION("tensors that nothing uses") { file.tensors.push_back({"unused", {-1}, kFileString}); }
  CHECK(score(file) == kScore);
}

TEST_CASE("a reshape with no new shape takes its result's") {
  const TinyFile file{{{"x", {6}}, {"y", {2, 3}}}, {{kReshape, {0}, {1}}}, {0}, {1}};
  CHECK(import_bytes(file.bytes()).tensors().back().shape == Shape{2, 3});
}

TEST_CASE("unsupported operators are listed together") {
  refuses(
      "unsupported operators: CUSTOM Warp, MULTINOMIAL, SKIP_GRAM (2 times), builtin 9999",
      [](TinyFile& file) {
        file.operators.insert(
            file.operators.end(),
            {{kSkipGram}, {kMultinomial}, {kSkipGram}, {9999}, {kCustom, {}, {}, 0, {}, "Warp"}});
      });
}

TEST_CASE("an error names its operator") {
  refuses("operator 0 (CONV_2D \"block/conv\"): 1 input channels, but the weights have 2",
          [](TinyFile& f) { f.tensors[kFilters] = {"w", {2, 1, 1, 2}, kFileInt8, {1, 2, 3, 4}}; });
}

TEST_CASE("a well-formed file with wrong contents is refused") {
  refuses("version 2", [](TinyFile& f) { f.version = 2; });
  refuses("the model has no outputs", [](TinyFile& f) { f.outputs = {}; });
  refuses("there is no tensor 8", [](TinyFile& f) { f.outputs = {8}; });
  refuses("there is no tensor -1", [](TinyFile& f) { f.operators[0].inputs[1] = -1; });
  refuses("\"image\" is read before anything writes it", [](TinyFile& f) { f.inputs = {}; });
  refuses("\"image\" is written twice", [](TinyFile& f) { f.inputs = {kImage, kImage}; });
  refuses("it has no inputs", [](TinyFile& f) { f.operators[1].inputs = {}; });
  refuses("1 inputs, but it takes 2", [](TinyFile& f) { f.operators[1].inputs.pop_back(); });
  refuses("operator 2: 0 outputs", [](TinyFile& f) { f.operators[2].outputs = {}; });
  refuses("unsupported type STRING", [](TinyFile& f) { f.tensors[kImage].type = kFileString; });
  refuses("extent under 1", [](TinyFile& f) { f.tensors[kImage].shape[0] = -1; });
  refuses("1 bytes, but int8 [1,2] takes 2", [](TinyFile& f) { f.tensors[kWeights].data = {1}; });
  refuses("past 32 bits", [](TinyFile& f) { f.tensors[kImage].zero_points = {1LL << 32}; });
  refuses("but the file says [1,3]", [](TinyFile& f) { f.tensors[kPooled].shape = {1, 3}; });
  refuses("the axes must be constant", [](TinyFile& f) { f.tensors[kAxes].data = {}; });
  refuses("unsupported fused activation 4", [](TinyFile& f) { f.operators[0].options[3] = 4; });
  refuses("the stride is [0,0]", [](TinyFile& f) { f.operators[0].options_type = 0; });
}

TEST_CASE("a foreign file is refused") {
  const auto bytes = std::vector(GENERATE(0, 7, 4096), std::byte{'x'});
  CHECK_THROWS_WITH(import_bytes(bytes), Contains("not a TFLite model"));
}

TEST_CASE("a file that is cut anywhere is refused") {
  const std::vector<std::byte> whole = network().bytes();
  for (auto end = whole.begin(); end != whole.end(); ++end) {
    CAPTURE(end - whole.begin());
    REQUIRE_THROWS_AS(import_bytes({whole.begin(), end}), InputError);
  }
}

TEST_CASE("a corrupt file is refused, or gives a graph that runs") {
  Dice dice(4);
  const std::vector<std::byte> whole = network().bytes();
  int refused = 0;
  int ran = 0;
  for (int trial = 0; trial < 5000; ++trial) {
    std::vector<std::byte> bytes = whole;
    for (std::int64_t flips = dice.between(1, 3); flips > 0; --flips) {
      bytes[dice.between(0, std::ssize(bytes) - 1)] ^= std::byte{1} << dice.between(0, 7);
    }
    try {
      const Graph graph = import_bytes(bytes);
      std::vector<Tensor> inputs;
      for (const TensorId id : graph.inputs()) {
        inputs.push_back(dice.tensor(graph.tensor(id).type, graph.tensor(id).shape));
      }
      golden::interpret(graph, inputs);
      ++ran;
    } catch (const InputError&) {
      ++refused;
    }
  }
  CHECK(refused > 0);
  CHECK(ran > 0);
}

}  // namespace
}  // namespace mlasim::testing
