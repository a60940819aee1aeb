#include "sim/report/report.hpp"

#include <catch2/catch.hpp>

#include "isa/machine/description.hpp"
#include "isa/program/topology.hpp"
#include "sim/report/text.hpp"

namespace mlasim {
namespace {

using Catch::Contains;
using Catch::EndsWith;

RunSetup setup_at(std::int64_t clock_mhz) {
  RunSetup setup{"net.tflite", load_preset("tile")};
  setup.machine.clock_mhz = clock_mhz;
  setup.machine.array = {.rows = 10, .columns = 10};
  return setup;
}

RunResult two_layers() {
  Actions actions;
  actions[Action::kDramRead] = 4000;
  actions[Action::kDramWritten] = 1000;
  PathTime path;
  path[Resource::kArray] = 1500;
  path[Resource::kDramChannels] = 500;
  return {.frames = 1,
          .instructions = 40,
          .layers = {{.name = "in", .op = "quantize", .unit = Processor::kEv, .share = {500}},
                     {.name = "block/conv;block/relu",
                      .op = "conv",
                      .unit = Processor::kMla,
                      .macs = 75'000,
                      .share = {1500},
                      .mac_utilization = 0.5,
                      .actions = actions,
                      .bound = Resource::kArray}},
          .cycles = {2000},
          .latency = {2000},
          .kernel_activations = 90,
          .actions = actions,
          .path = path,
          .fused_tensors = {"pad"},
          .tensors_checked = 2};
}

TEST_CASE("the report is a table of layers and a closing line") {
  RunResult result = two_layers();
  result.footprint = {.weights = {3072}, .activations = {960}, .program = {64}};
  CHECK(report_text(setup_at(1000), result) ==
        "net.tflite on tile, check mode\n"
        "\n"
        "#  layer       op        unit  cycles   share  MAC util  DRAM bytes  bound\n"
        "0  in          quantize  ev       500   25.0%         -           0  -\n"
        "1  block/conv  conv      mla     1500   75.0%     50.0%        5000  array\n"
        "   total                         2000  100.0%     37.5%        5000  array\n"
        "\n"
        "1 tensor fused away, so in no memory to check: pad\n"
        "DRAM footprint 4.0 KiB of 2.0 GiB: weights 3.0 KiB, activations 960 B, state 0 B, "
        "program 64 B\n"
        "DRAM traffic: mean 2.5 GB/s, peak 2.5 GB/s over 10 us\n"
        "critical path: array 75.0%, dram 25.0%\n"
        "latency 2.0 us, 500000.0 frames/s, an estimated 0.2 uJ a frame\n"
        "40 instructions, 90 kernel activations\n"
        "2000 cycles, 2.0 us at 1 GHz; 2 tensors bit-exact against the golden model\n");
}

TEST_CASE("the report claims only what the run did") {
  RunResult result = two_layers();
  result.tensors_checked = 0;
  result.mode = Mode::kTimed;
  CHECK_THAT(report_text(setup_at(800), result), EndsWith("2.5 us at 800 MHz; not checked\n"));
  CHECK_THAT(report_json(setup_at(800), result),
             Contains("\"bit_exact\": null") && Contains("\"latency_us\": 2.5,"));

  result.mode = Mode::kFunctional;
  CHECK_THAT(report_text(setup_at(800), result), EndsWith("\nnot timed; not checked\n"));
  CHECK_THAT(report_json(setup_at(800), result), Contains("\n  \"cycles\": null"));
}

TEST_CASE("a mismatch names the layer, the instruction and the first element") {
  const auto tensor = [](const std::vector<int>& values) {
    return Tensor::from(ElementType::kInt8, {2, 3}, values);
  };
  const auto difference = compare(tensor({1, 2, 3, -12, 5, 0}), tensor({1, 2, 3, -11, 5, 6}));
  REQUIRE(difference);
  RunResult result = two_layers();
  result.mismatch = Mismatch{.tensor = "block2/add",
                             .layer = 7,
                             .writer = Writer{tile_at(3, 1), 1182, {40213}},
                             .difference = *difference};
  CHECK(failure_text(result) ==
        "mismatch: layer 7 (block2/add), tile(3,1), instruction 1182, cycle 40213:\n"
        "  2 of 6 elements differ; first at [1,0]: model -12, golden -11");
  CHECK_THAT(report_text(setup_at(1000), result), !Contains("bit-exact"));
  CHECK_THAT(report_json(setup_at(1000), result), Contains("\"bit_exact\": false"));
}

TEST_CASE("floats are compared by their bits") {
  const auto tensor = [](float value) {
    return Tensor::from(ElementType::kFloat32, {1}, std::vector{value});
  };
  CHECK(compare(tensor(0.0F), tensor(-0.0F)));
  CHECK_FALSE(compare(tensor(NAN), tensor(NAN)));
}

TEST_CASE("a name cannot steer the terminal") {
  CHECK(printable("größe/層 \"1\"") == "größe/層 \"1\"");
  CHECK(printable("a\x1b[2J\r\n\x7f") == R"(a\x1b[2J\x0d\x0a\x7f)");
  CHECK(printable("\xc2\x9b") == R"(\xc2\x9b)");  // The one-character control sequence introducer.
  CHECK(printable_message("a\nerror: b\n  c\a") == "a\n  error: b\n  c\\x07");
}

TEST_CASE("bytes that are not UTF-8 are spelled out") {
  CHECK(as_utf8("\n\xf0\x9f\x98\x80") == "\n\xf0\x9f\x98\x80");
  CHECK(as_utf8("\xff\x80") == R"(\xff\x80)");
  CHECK(as_utf8("\xe5\xb1") == R"(\xe5\xb1)");                  // Cut short.
  CHECK(as_utf8("\xc0\xaf") == R"(\xc0\xaf)");                  // Too long for its code.
  CHECK(as_utf8("\xed\xa0\x80") == R"(\xed\xa0\x80)");          // A surrogate.
  CHECK(as_utf8("\xf4\x90\x80\x80") == R"(\xf4\x90\x80\x80)");  // Past the last code.
}

TEST_CASE("a name cannot leave its folder") {
  CHECK(file_stem("block1/conv-2.out:0") == "block1_conv-2.out_0");
  CHECK(file_stem("../up") == "_._up");
  CHECK(file_stem("-rf") == "_rf");
  CHECK(file_stem("") == "unnamed");
  CHECK(file_stem(std::string(300, 'x')).size() == 100);
}

}  // namespace
}  // namespace mlasim
