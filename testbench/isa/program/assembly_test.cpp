#include "isa/program/assembly.hpp"

#include <catch2/catch.hpp>
#include <random>
#include <regex>

#include "isa/program/topology.hpp"
#include "kernels/core/error.hpp"
#include "sample_programs.hpp"

namespace mlasim {
namespace {

using Catch::Contains;
using enum ElementType;

Instruction assemble_one(const std::string& line) {
  return assemble(".machine small\n.core tile(0,0)\n" + line, "t").streams.at(0).instructions.at(0);
}

const std::string kLoop = R"(.machine small
.set mesh.rows=3  # one more
.tensor x int32 [4,8]
.input x dram:0x0
.data dram:0x2000 int16 3 -2
.core tile(2,1)
.layer "count" op=sum macs=7
again:
  scalar result=r1 a=r1 value=1
  branch when=less a=r1 b=r2 target=again
  branch target=done
  fill shape=128 to=0x40 slice=x
done:
)";

TEST_CASE("instructions assemble to the fields that they spell") {
  const Place four{PlaceKind::kTile, 0, 0, 2, 2};
  CHECK(assemble_one("copy shape=4,32 from=dram:0x100+r1[64] to=tile(0-1,0-1):0x40[32] "
                     "signal=s3@tile(0-1,0-1)") ==
        Instruction{Copy{{1, 1, 4, 32},
                         {{kDram, Register{1}, 0x100}, {0, 0, 64}},
                         {{four, {}, 0x40}, {0, 0, 32}}},
                    {},
                    {3, 1, four}});
  CHECK(assemble_one("alu op=sub shape=8 a=int32:0x40[-4] immediate=b value=0xffffffff "
                     "output=int16:r2+8[2] wait=s3*2 signal=s4") ==
        Instruction{Alu{.op = AluOp::kSub,
                        .shape = {1, 1, 1, 8},
                        .a = {kInt32, {{}, 0x40}, {0, 0, 0, -4}},
                        .output = {kInt16, {Register{2}, 8}, {0, 0, 0, 2}},
                        .immediate = Immediate::kB,
                        .value = -1},
                    {3, 2},
                    {4, 1}});
  CHECK(assemble_one("pool window.size=3,2 accumulate=true").operation ==
        Operation{Pool{.window = {.size = {3, 2}}, .accumulate = true}});
}

TEST_CASE("an operation is spelled without its defaults") {
  for (const std::string line :
       {"sync", "sync unit=array", "load type=int8 value=r2 address=0x80",
        "copy shape=4,32 from=l2:0x100+r1[64] to=0x40", "branch when=less a=r1 target=1",
        "convert input=float32:0x0[8,0] divide=true factor=0.1", "conv window.size=1,3"}) {
    CHECK(to_string(assemble_one(line).operation) == line);
  }
}

TEST_CASE("directives and labels build a program") {
  const Program program = assemble(kLoop, "t");
  CHECK(program.machine.tiles() == 6);
  CHECK(program.layers == std::vector<Layer>{{"count", "sum", 7}});
  CHECK(program.tensors == std::vector<ProgramTensor>{{{"x", kInt32, {4, 8}}}});
  CHECK(program.inputs == std::vector<Port>{{0, 0}});
  CHECK(bytes_of(program.constants.at(0)) ==
        std::vector{std::byte{3}, std::byte{0}, std::byte{0xFE}, std::byte{0xFF}});

  const Stream& stream = program.streams.at(0);
  CHECK(stream.core == tile_at(2, 1));
  CHECK(std::get<Branch>(stream.instructions.at(1).operation).target == 0);
  CHECK(std::get<Branch>(stream.instructions.at(2).operation).target == 4);
  CHECK(stream.instructions.at(3).layer == 0);
  CHECK(stream.slices == std::vector<Slice>{{0, {1, 1, 4, 8}, {}, {1, 1, 4, 8}}});
}

TEST_CASE("a core and a layer can be taken up again, and data given in any order") {
  const Program program = assemble(
      ".layer a op=x\n.core ev(0)\nsync\n.core ev(1)\n.layer b\n.core ev(0)\n.layer a "
      "op=x\nsync\n.layer\nsync\n"
      ".data dram:8 uint8 1\n.data float32 0.5, 2\n.data dram:0 hex 00ff 10",
      "t");
  CHECK(program.layers.size() == 2);
  CHECK(program.streams.at(0).instructions ==
        std::vector<Instruction>{{.layer = 0}, {.layer = 0}, {}});
  CHECK(program.constants.at(0).size == 3);
  CHECK(program.constants.at(1).size == 9);
}

TEST_CASE("text gives the same program however it was saved") {
  const auto [from, to] = GENERATE(table<std::string, std::string>({
      {"\n", "\r\n"},
      {"\n", "\r"},
      {"\n", " \t\n\n"},
      {" ", "\t"},
      {"=", " = "},
      {",", ", "},
      {"\n$", ""},
      {"^", "\xEF\xBB\xBF"},
      {"0x", "0X"},
      {"=r", "=R"},
      {"branch when=less", "BRANCH When=LESS"},
      {".machine small", ".MACHINE Small"},
      {"again:\n", "again:"},
  }));
  const std::string variant = std::regex_replace(kLoop, std::regex(from), to);
  REQUIRE(variant != kLoop);
  CHECK(difference(assemble(variant, "t"), assemble(kLoop, "t")) == "none");
}

TEST_CASE("random programs survive disassembly") {
  for (unsigned seed = 0; seed < 30; ++seed) {
    const Program program = random_program(seed);
    CAPTURE(seed);
    CHECK(difference(assemble(disassembly(program), "t"), program) == "none");
  }
}

TEST_CASE("a bad line is refused with its number and cause") {
  const auto [line, cause] = GENERATE(table<std::string, std::string>({
      {"move", "unknown instruction 'move'"},
      {"copy size=4", "unknown field 'size'; the choices are shape, from, to"},
      {"copy shape=4 shape=4", "shape is given twice"},
      {"copy shape 4", "shape: expected '=', but found '4'"},
      {"copy shape=", "expected a whole number, but the line ends"},
      {"copy shape=1,2,3,4,5", "has 5 entries, but takes at most 4"},
      {"copy shape=-1", "-1 is outside 0 to 4294967295"},
      {"copy shape=4k", "found '4k'"},
      {"copy shape=1.5", "found '1.5'"},
      {"copy from=0x10000000000000000", "is outside"},
      {"copy from=dram", "expected an address"},
      {"copy from=sram:0", "unknown place 'sram'"},
      {"copy from=0[4", "expected ']'"},
      {"copy to=tile(1-0,0):0", "1-0 is not a range"},
      {"load address=dram:0", "takes no place"},
      {"load value=3", "expected a register"},
      {"alu a=int9:0", "unknown type 'int9'"},
      {"alu value=2147483648", "is outside"},
      {"convert factor=1e999", "beyond the range of float64"},
      {"convert divide=2", "2 is outside 0 to 1"},
      {"sync wait=3", "expected a semaphore"},
      {"sync signal=s1*256", "256 is outside 0 to 255"},
      {"sync\u00a0unit=dma", "the byte 0xc2"},
      {"branch target=nowhere", "no label 'nowhere'"},
      {"here: here:", "already has a label 'here'"},
      {"fill slice=y", "no .tensor above this line declares \"y\""},
      {"fill slice.origin=1", "a slice needs its tensor"},
      {"fill shape=0", "tile(0,0), instruction 0 (fill): shape has an extent of 0"},
      {".text", "unknown directive 'text'"},
      {".version 3", "has version 3"},
      {".machine tile", "only once"},
      {".set mesh.rows=0", "mesh.rows is 0"},
      {".set l2.groups=0", "set l2.bytes=0 too"},
      {".core tile(0,1) tile(1,1)", "expected the end of the line"},
      {".layer \"open", "a quote is not closed"},
      {".layer \"a\\b\"", "a backslash must begin"},
      {".layer first macs=1", "line 2 describes the layer \"first\" differently"},
      {".tensor x int8 [1]", "declared twice"},
      {".input x l2:0", "a fixed address in DRAM"},
      {".data int8 1", "the first .data needs an address"},
      {".data dram:0 int8 128", "128 is outside -128 to 127"},
      {".data dram:0 int4 8", "8 is outside -8 to 7"},
      {".data dram:0 bool 2", "2 is outside 0 to 1"},
      {".data dram:0 float16 70000", "70000 is beyond the range of float16"},
      {".data dram:0 float8e4m3 inf", "float8e4m3 has no inf"},
      {".data dram:0 float8e8m0 -1", "float8e8m0 has no -1"},
      {".data dram:0 hex abc", "two hexadecimal digits"},
  }));
  CHECK_THROWS_WITH(
      assemble(
          ".machine small\n.layer first\r\n.tensor x int8 []\n.core tile(0,0)\n" + line + "\nsync",
          "t.s"),
      Catch::StartsWith("t.s:5: ") && Contains(cause));
}

TEST_CASE("data of each type has that type's bits") {
  const auto [values, bytes] = GENERATE(table<std::string, std::string>({
      {"bool 1 0", "0100"},
      {"int4 -8 7", "f807"},
      {"uint16 65535", "ffff"},
      {"int48 -2", "feffffffffffffff"},
      {"float16 1.5 -inf nan", "003e00fc007e"},
      {"bfloat16 -2", "00c0"},
      {"float8e4m3 448", "7e"},
      {"float4e2m1 -6", "0f"},
      {"float8e8m0 0.5", "7e"},
      {"mxint8 -1", "c0"},
  }));
  CHECK(difference(assemble(".data dram:0 " + values, "t"),
                   assemble(".data dram:0 hex " + bytes, "t")) == "none");
}

TEST_CASE("the types that version 1 lacked are still free to be names") {
  const Program program = assemble(
      ".const bool = 3\n.core tile(0,0)\n.buffer float16 int8 [8] 0x40\n"
      "alu a=bool:float16 value=bool",
      "t");
  const Alu& alu = std::get<Alu>(program.streams.at(0).instructions.at(0).operation);
  CHECK(alu.a == Operand{kBool, {{}, 0x40}, {0, 0, 0, 1}});
  CHECK(alu.value == 3);
  CHECK_THROWS_WITH(assemble(".const int8 = 3", "t"), Contains("cannot be a name"));
}

TEST_CASE("text that is no program is refused") {
  CHECK_THROWS_WITH(assemble("", "t"), "t:1: the file has no directive or instruction");
  CHECK_THROWS_WITH(assemble("sync", "t"), Contains("need a .core line"));
}

TEST_CASE("damaged text is refused, or is a program that survives disassembly") {
  std::mt19937 random(1);
  int refused = 0;
  for (int round = 0; round < 400; ++round) {
    std::string text = kLoop;
    text[random() % text.size()] = text[random() % text.size()];
    if (round % 2 == 0) text.resize(random() % text.size());
    Program program;
    try {
      program = assemble(text, "t");
    } catch (const InputError&) {
      ++refused;
      continue;
    }
    REQUIRE(difference(assemble(disassembly(program), "t"), program) == "none");
  }
  CHECK((refused > 100 && refused < 380));
}

}  // namespace
}  // namespace mlasim
