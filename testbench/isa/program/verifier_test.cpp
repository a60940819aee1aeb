#include "isa/program/verifier.hpp"

#include <catch2/catch.hpp>

#include "isa/machine/description.hpp"
#include "isa/program/assembly.hpp"
#include "isa/program/topology.hpp"
#include "isa/program/unit_cycles.hpp"

namespace mlasim {
namespace {

using Catch::Contains;

/// On a machine of 2x2 tiles with 64 KiB each, one EV core and two engines.
Program program_with(const std::string& lines) {
  return assemble(
      ".machine small\n.set l1.bytes=64KiB\n.set dram.bytes=4GiB\n.tensor x int16 [4,8]\n"
      ".core tile(0,0)\n" +
          lines,
      "t");
}

struct Rule {
  const char* allowed;  ///< As near to the other as can be.
  const char* refused;
  const char* cause;
};

void check_rules(std::initializer_list<Rule> rules) {
  for (const auto& [allowed, refused, cause] : rules) {
    CAPTURE(allowed, refused);
    CHECK_NOTHROW(program_with(allowed));
    CHECK_THROWS_WITH(program_with(refused), Contains(cause));
  }
}

// clang-format off
TEST_CASE("the rules of registers, semaphores and control") {
  check_rules({
      {"scalar a=r15", "scalar a=r16", "a uses r16"},
      {"copy from=0+r15", "copy from=0+r16", "from uses r16"},
      {"sync wait=s127", "sync wait=s128", "wait's semaphore is 128"},
      {"sync signal=s127", "sync signal=s128", "signal's semaphore is 128"},
      {"sync signal=s0@engine(1)", "sync signal=s0@l2", "not a core"},
      {"sync signal=s0@tile(0-1,0-1)", "sync signal=s0@tile(0-2,0)", "the machine lacks"},
      {"scalar op=less", "scalar op=divide", "only the vector unit has op divide"},
      {"load type=int64", "store type=float32", "must be an integer type"},
      {"branch target=1", "branch target=2", "target is 2, but must be 0 to 1"},
  });
}

TEST_CASE("the rules of cores, units and places") {
  check_rules({
      {".core ev(0)", ".core ev(1)", "ev(1): the machine has no such core"},
      {".core engine(1)", ".core dram", "is not a core"},
      {".core tile(0-1,1)", ".core tile(0-2,1)", "the machine lacks tile(0-2,1)"},
      {".core ev(0)\nalu", ".core ev(0)\nconv", "no array unit"},
      {".core engine(0)\nsync unit=dma", ".core engine(0)\nsync unit=vector", "no vector unit"},
      {".core engine(0)\nscalar", ".core engine(0)\nload", "has no memory"},
      {".core engine(0)\nfill to=l2:0", ".core engine(0)\nfill to=0", "has no memory"},
      {"gather table=l2:0", ".core engine(0)\ngather table=l2:0 packed=l2:0", "indices is in"},
      {"copy from=ev(0):0", "copy from=engine(0):0", "has no memory"},
      {"copy to=l2:0", ".set l2.bytes=0\n.set l2.groups=0\ncopy to=l2:0", "the machine lacks"},
      {"copy to=tile(0-1,0):0", "copy from=tile(0-1,0):0", "from names several tiles"},
      {"gather packed=tile(1,0):0", "gather packed=tile(0,0-1):0", "packed names several"},
      {"scatter table=tile(1,0):0", "scatter table=tile(0,0-1):0", "table names several"},
  });
}

TEST_CASE("the rules of transfers") {
  check_rules({
      {"copy shape=1,1,1,1", "copy shape=0,1,1,1", "an extent of 0"},
      {"fill shape=65536", "fill shape=65537", "65537 bytes to write"},
      {"fill shape=0x80000000 to=dram:0", "fill shape=0x80000001 to=dram:0", "the limit"},
      {"fill shape=8192,8192,1 to=dram:0", "fill shape=8192,8193,1 to=dram:0", "runs"},
      {"copy", "copy shape=0x80000000,0x80000000,4,1", "more than 2^63 runs"},
      {"gather count=1", "gather count=0", "at least 1"},
      {"gather row_bytes=1", "gather row_bytes=0", "at least 1"},
      {"gather table_rows=1", "gather table_rows=0", "at least 1"},
      {"gather count=16384", "gather count=16385", "bytes of indices"},
      {"gather row_bytes=65536", "gather row_bytes=65537", "packed bytes"},
      {"gather row_bytes=0x80000000 packed=dram:0", "gather row_bytes=0x80000001 packed=dram:0",
       "bytes to move"},
      {"scatter table_rows=2 table_stride=40000", "scatter table_rows=3 table_stride=40000",
       "the table's last row"},
  });
}

TEST_CASE("the rules of the array") {
  check_rules({
      {"conv input=int16:0", "conv input=bfloat16:0", "weight_type is int8, but must be a float"},
      {"conv weight_type=int4", "conv weight_type=float32", "must be an integer type"},
      {"conv output=int48:0", "depthwise output=int8:0", "must be int32, int48 or int64"},
      {"conv input=float16:0 weight_type=float8e4m3 output=float32:0",
       "conv input=float16:0 weight_type=float16 output=float16:0", "must be float32 or float64"},
      {"conv input=float64:0 weight_type=float32 output=float64:0",
       "conv input=float64:0 weight_type=float32 output=float32:0", "as an operand is"},
      {"conv weight_type=int4 weight_zero_point=7", "conv weight_type=int4 weight_zero_point=8",
       "-8 to 7"},
      {"conv weight_type=int4 window.size=64,32", "conv weight_type=int4 window.size=64,33",
       "bytes of weights"},
      {"conv weight_type=int16 weight_order=by-input window.size=256,128",
       "conv weight_type=int16 weight_order=by-input window.size=256,129", "bytes of weights"},
      {".set l1.bytes=64MiB\nconv input=int16:0 shape=16384,1 window.size=1024,1024",
       ".set l1.bytes=64MiB\nconv input=int16:0 shape=16385,1 window.size=1024,1024", "MACs"},
      {"conv", "conv shape=16 output=0[4] window.size=65535,65535", "weights in whole blocks"},
      {"conv input_zero_point=127", "conv input_zero_point=128", "input_zero_point is 128"},
      {"conv weight_zero_point=-1", "conv weight_type=uint8 weight_zero_point=-1", "0 to 255"},
      {"conv input_channels=1", "conv input_channels=0", "at least 1"},
      {"conv input_channels=2 input=0[1]", "conv input_channels=2 input=0[2]", "contiguous"},
      {"conv shape=2 output=0[4]", "conv shape=2 output=0[1]", "must be 4, not 1"},
      {"conv input_channels=4096 input=0[1]", "conv input_channels=4097 input=0[1]", "weights"},
      {"conv window.size=32,32", "conv window.size=32,33", "bytes of weights"},
      {"conv shape=16384,1", "conv shape=16385,1", "bytes of output"},
      {".set l1.bytes=64MiB\nconv shape=1048576,1 window.size=1024,1024",
       ".set l1.bytes=64MiB\nconv shape=1048577,1 window.size=1024,1024", "MACs"},
      {"depthwise multiplier=1", "depthwise multiplier=0", "does not divide"},
      {"depthwise shape=3 output=0[4] multiplier=3", "depthwise shape=3 multiplier=2", "divide"},
      {"depthwise window.size=256,256", "depthwise window.size=256,257", "bytes of weights"},
      {".set l1.bytes=1MiB\ndepthwise shape=16384,1 window.size=1024,1024",
       ".set l1.bytes=1MiB\ndepthwise shape=16385,1 window.size=1024,1024", "taps in all"},
  });
}

TEST_CASE("the rules of windows") {
  check_rules({
      {"pool window.input=0,0", "pool window.size=0,1", "at least 1"},
      {"pool window.stride=1,1", "conv window.stride=1,0", "at least 1"},
      {"pool window.dilation=1,1", "depthwise window.dilation=0,1", "at least 1"},
      {"pool window.input=256,256", "pool window.input=256,257", "input pixels"},
      {"pool window.size=32769,1 window.dilation=65535,1",
       "pool window.size=32770,1 window.dilation=65535,1", "pixels under the windows"},
      {"pool shape=4,1 window.size=65535,65535", "pool shape=5,1 window.size=65535,65535", "taps"},
      {"pool shape=2 input=0[1] output=0[1]", "pool shape=2 output=0[1]", "input's channels"},
  });
}

TEST_CASE("the rules of the vector unit") {
  check_rules({
      {"rescale input=int48:0", "rescale input=float32:0", "input is float32"},
      {"rescale output=int16:0", "rescale output=float16:0", "output is float16"},
      {"rescale min=3 max=3", "rescale min=4 max=3", "min (4) is above max (3)"},
      {"rescale left_shift=31", "rescale left_shift=32", "left_shift is 32"},
      {"rescale shift=62", "rescale shift=63", "shift is 63"},
      {"rescale shape=65536", "rescale shape=65537", "bytes of output"},
      {"convert input=float64:0 output=int4:0", "convert precision=float16", "float32 or float64"},
      {"convert precision=float64", "convert precision=int32", "precision is int32"},
      {"convert factor=1e308", "convert factor=inf", "must be finite"},
      {"alu a=float32:0", "alu op=xor a=float32:0", "a is float32, but must be an integer type"},
      {"alu op=shift-left b=int64:0", "alu op=shift-left b=bfloat16:0", "for op shift-left"},
      {"alu op=divide b=int64:0 immediate=b", "alu op=divide b=int64:0", "b is int64"},
      {"alu op=mul-high output=uint16:0", "alu op=mul-high output=uint32:0", "that int32 holds"},
      {"alu op=leading-zeros b=int48:0", "alu op=leading-zeros a=int48:0", "a is int48"},
      {"alu op=function a=float16:0", "alu op=function", "must be a float type"},
      {"alu op=move immediate=a", "alu op=function a=float32:0 immediate=a", "no immediate for a"},
      {"alu shape=16,16,16,16", "alu shape=65536,65536,65536,65536", "more than 2^63"},
      {"table input=int64:0 output=float64:0", "table input=mxint8:0", "input is mxint8"},
      {"table count=1", "table count=0", "at least 1"},
      {"table count=32768 output=int16:0", "table count=32769 output=int16:0", "bytes of entries"},
      {"table shape=8192 output=int64:0", "table shape=8193 output=int64:0", "bytes of output"},
      {"reduce input=int32:0", "reduce input=float32:0", "as the input is float32"},
      {"reduce output=int64:0", "reduce output=float64:0", "output is float64"},
      {"reduce shape=1", "reduce shape=0", "an extent of 0"},
      {"reduce shape=65536 output=int32:0", "reduce shape=65537", "input elements"},
      {"reduce shape=16384,1 output=int32:0", "reduce shape=16385,1 output=int32:0", "of output"},
      {"pool input=int16:0", "pool input=float32:0", "input is float32"},
      {"pool output=int32:0", "pool output=float32:0", "output is float32"},
  });
}

TEST_CASE("a pixel takes the array as long as its slower operand does") {
  const auto [input, weights, output, each] = GENERATE(table<std::string, std::string, std::string, int>({
      {"int8", "int4", "int48", 1},
      {"int16", "int8", "int48", 3},
      {"uint16", "int16", "int64", 9},
      {"int16", "int32", "int64", 16},
      {"mxint8", "float4e2m1", "float32", 5},
      {"bfloat16", "bfloat16", "float32", 6},
      {"float16", "bfloat16", "float32", 7},
      {"float8e5m2", "float32", "float32", 8},
      {"float64", "float64", "float64", 64},
  }));
  const Program program = program_with(fmt::format(
      ".set array.int16_cycles=3\n.set array.float8_cycles=5\n.set array.bfloat16_cycles=6\n"
      ".set array.float16_cycles=7\n"
      "conv shape=10,1 window.size=3,1 input={}:0 weight_type={} output={}:0", input, weights, output));
  // 3 blocks of weights, each loaded in 1 cycle and met by 10 pixels, then a latency of 32.
  CHECK(array_cycles(program.streams[0].instructions[0].operation, program.machine.array) ==
        Cycle{3 * (10 * each + 1) + 32});
}

TEST_CASE("64-bit work and slow functions take the vector unit more passes") {
  const auto [line, passes] = GENERATE(table<std::string, int>({
      {"alu op=divide a=int32:0", 1},
      {"alu a=float32:0 b=bfloat16:0", 1},
      {"alu immediate=b b=int64:0", 1},
      {"alu output=uint32:0", 2},
      {"alu op=function function=round-away a=float64:0", 2},
      {"alu op=function function=sqrt a=float16:0", 4},
      {"alu op=remainder", 4},
      {"alu op=power a=int64:0", 8},
      {"rescale input=int48:0", 2},
      {"convert precision=float64", 1},
      {"convert output=float64:0", 2},
      {"table output=int64:0", 1},
      {"table input=int64:0", 2},
      {"reduce output=int48:0", 2},
  }));
  const Program program = program_with(line + " shape=5,33");
  const Operation& operation = program.streams[0].instructions[0].operation;
  // 5 rows of 2 groups of up to 32 lanes, then a latency of 8.
  CHECK(vector_cycles(operation, program.machine.vector) == Cycle{5 * 2 * passes + 8});
  CHECK(vector_elements(operation) == 5 * 33);
}

TEST_CASE("the rules of slices") {
  check_rules({
      {"fill shape=64 slice=x", "fill shape=32 slice=x", "writes 32 bytes, but its slice"},
      {"alu shape=32 output=int16:0 slice=x", "alu shape=32 slice=x", "writes 32 bytes"},
      {"reduce shape=64,9 slice=x", "reduce shape=64 slice=x", "writes 1 bytes"},
      {"gather count=8 row_bytes=8 slice=x", "scatter count=8 row_bytes=8 slice=x", "no result"},
      {"fill shape=2 slice=x slice.extents=1", "fill slice=x slice.extents=0", "is empty"},
      {"fill shape=2 slice=x slice.origin=7 slice.extents=1",
       "fill shape=2 slice=x slice.origin=8 slice.extents=1", "leaves its frame along axis 3"},
      {"fill shape=64 slice=x slice.frame=2,16", "fill shape=64 slice=x slice.frame=2,15",
       "does not have the elements"},
      {".tensor y int8 []\nfill slice=y", ".tensor y int8 [] fused=true\nfill slice=y", "fused"},
      {".tensor y int8 [64] alias_of=x", ".tensor y int8 [64] alias_of=x\nfill shape=64 slice=y",
       "only an alias"},
  });
}

TEST_CASE("the rules of layers, tensors, ports and constants") {
  check_rules({
      {".layer a macs=0", ".layer a macs=-1", "layer 0 (a): has -1 MACs"},
      {".layer a macs=0x7fffffffffffffff", ".layer a macs=0x7fffffffffffffff\n.layer b macs=1",
       "past 2^63"},
      {".tensor y int32 [16] alias_of=x", ".tensor y int8 [16] alias_of=x", "has 16 bytes"},
      {".tensor y int8 [] scales=1 zero_points=0", ".tensor y int8 [] scales=1", "0 zero points"},
      {".tensor y int8 []", ".tensor y int8 [] scales=nan zero_points=0", "not finite"},
      {".tensor y int8 [3,2] scales=1,2 zero_points=0,0 axis=1",
       ".tensor y int8 [3,2] scales=1,2 zero_points=0,0 axis=2", "along axis 2"},
      {".output x dram:0xffffffc0", ".output x dram:0xffffffc1", "output 0: 64 bytes at"},
      {".input x dram:0", ".input x dram:0xffffffffffffffff", "end past the machine's"},
      {".output x dram:0", ".tensor y int8 [] fused=true\n.output y dram:0", "is fused"},
      {".input x dram:64\n.input x dram:0", ".input x dram:63\n.input x dram:0", "overlaps input"},
      {".input x dram:0\n.data dram:64 int8 1", ".input x dram:0\n.data dram:63 int8 1",
       "t:7: the constant at dram:0x3f: overlaps input 0"},
      {".data dram:0 int16 1\n.data dram:2 int8 1", ".data dram:0 int16 1\n.data dram:1 int8 1",
       "overlaps the constant"},
      {".data dram:0xffffffff int8 1", ".data dram:0xffffffff int16 1", "end past"},
  });
}

TEST_CASE("the rules that assembly cannot break") {
  const Program valid = program_with(
      ".layer a\nfill shape=64 slice=x\nfill shape=64 slice=x\n.output x dram:0\n"
      ".data dram:0 int8 1\n.data dram:8 int8 1");
  const auto refuses = [&](const char* cause, const std::function<void(Program&, Stream&)>& change) {
    Program program = valid;
    change(program, program.streams[0]);
    CHECK_THROWS_WITH(verify(program, program.machine), Contains(cause));
  };
  refuses("mesh.columns is 0", [](auto& p, auto&) { p.machine.mesh.columns = 0; });
  refuses("unknown code 77", [](auto& p, auto&) { p.tensors[0].type = ElementType{77}; });
  refuses("an extent under 1", [](auto& p, auto&) { p.tensors[0].shape = {0}; });
  refuses("refers to layer 1", [](auto& p, auto&) { p.tensors[0].layer = 1; });
  refuses("does not come before", [](auto& p, auto&) { p.tensors[0].alias_of = 0; });
  refuses("refers to tensor 1", [](auto& p, auto&) { p.outputs[0].tensor = 1; });
  refuses("has no bytes", [](auto& p, auto&) { p.constants[0].size = 0; });
  refuses("has no bytes", [](auto& p, auto&) { p.constants[0].load = nullptr; });
  refuses("a higher address", [](auto& p, auto&) { p.constants[0].offset = 16; });
  refuses("has two streams", [](auto& p, auto& s) { p.streams.push_back(Stream{s.core}); });
  refuses("not to several", [](auto&, auto& s) { s.core.rows = 2; });
  refuses("stream 0: is not a core", [](auto&, auto& s) { s.core.kind = PlaceKind{9}; });
  refuses("refers to layer 1", [](auto&, auto& s) { s.instructions[1].layer = 1; });
  refuses("refers to slice 2", [](auto&, auto& s) { s.instructions[1].slice = 2; });
  refuses("slice 1 is next", [](auto&, auto& s) { s.instructions[1].slice = 0; });
  refuses("no instruction refers", [](auto&, auto& s) { s.instructions[1].slice = kNoIndex; });
  refuses("refers to tensor 1", [](auto&, auto& s) { s.slices[0].tensor = 1; });
  refuses("layer 0 (a), tile(0,0), instruction 1 (sync): unit holds the unknown code 4",
          [](auto&, auto& s) { s.instructions[1].operation = Sync{UnitKind{4}}; });
  refuses("signal holds the unknown code 6",
          [](auto&, auto& s) { s.instructions[0].signal.cores.kind = PlaceKind{6}; });
  refuses("the machine lacks", [](auto&, auto& s) { s.instructions[0].signal.cores.rows = 0; });
}
// clang-format on

TEST_CASE("a program is judged by the machine that will run it") {
  const Program program = program_with(".core tile(1,1)");
  CHECK_NOTHROW(verify(program, load_preset("modalix")));
  CHECK_THROWS_WITH(verify(program, load_preset("tile")), Contains("no such core"));
}

}  // namespace
}  // namespace mlasim
