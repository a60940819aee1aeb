// Each rule of docs/isa.md, broken and kept, with time and without.

#include "kernels/core/parallel.hpp"
#include "testbench/models/soc/harness.hpp"

namespace mlasim {
namespace {

using Catch::Contains;

/// The fault's kind and message, or "none".
std::string plain_fault_of(const std::string& code, Fidelity fidelity, bool may_audit = false) {
  const auto fault =
      testing::run_assembly(".machine small\n" + code, {},
                            {.fidelity = fidelity, .loop_limit = 1000, .may_audit = may_audit})
          .fault;
  return fault ? std::string(name_of(fault->kind)) + ": " + fault->message : "none";
}

std::string lengthened(std::string code) {
  code += "\n.core ev(0)\n";
  for (int i = 0; i < 10'000; ++i) code += "sync unit=dma\n";
  return code;
}

/// The fault, which must not change if the program is long enough to be audited on another thread.
std::string fault_of(const std::string& code, Fidelity fidelity) {
  set_host_threads(2);
  const std::string audited = plain_fault_of(lengthened(code), fidelity, /*may_audit=*/true);
  set_host_threads(0);
  std::string fault = plain_fault_of(code, fidelity);
  // A runaway's message counts the program's instructions.
  const std::size_t compared = fault.starts_with("runaway") ? fault.find(':') : std::string::npos;
  CHECK(audited.substr(0, compared) == fault.substr(0, compared));
  return fault;
}

auto fidelities() { return GENERATE(Fidelity::kValuesAndTime, Fidelity::kValuesOnly); }

TEST_CASE("a read of unwritten memory names its layer, instruction and first byte") {
  CHECK(fault_of(R"(
    .core tile(1,0)
    .layer "first"
    fill shape=4,15 to=0x100[16]
    .layer "second"
    copy shape=64 from=0x100 to=dram:0x0)",
                 fidelities()) ==
        "unwritten read: layer 1 (second), tile(1,0), instruction 1 (copy) reads "
        "tile(1,0):0x100..0x13f, but nothing has written 0x10f");
}

TEST_CASE("an output that nothing writes is an unwritten read") {
  CHECK_THAT(fault_of(R"(
    .tensor y int8 [8]
    .output y dram:0x0
    .core tile(0,0)
    fill shape=7 to=dram:0x0)",
                      fidelities()),
             Contains("unwritten read: the host reads output 0 (y), but nothing wrote dram:0x7"));
}

TEST_CASE("accesses that no wait orders race, however far apart in time") {
  const Fidelity fidelity = fidelities();
  const auto with = [&](const std::string& signal, const std::string& wait) {
    return fault_of(R"(
      .core tile(0,0)
      .layer "writer"
      fill shape=4 to=l2:0x0 )" +
                        signal + R"(
      .core tile(1,1)
      .layer "reader"
      fill shape=60000 to=0x0
      copy shape=4 from=l2:0x0 to=0x0 )" +
                        wait,
                    fidelity);
  };
  CHECK(with("signal=s0@tile(1,1)", "wait=s0") == "none");
  CHECK(with("", "") ==
        "race: layer 1 (reader), tile(1,1), instruction 1 (copy) reads l2:0x0..0x3,\n"
        "  and layer 0 (writer), tile(0,0), instruction 0 (fill) writes l2:0x0..0x3,\n"
        "  but no wait orders them");
}

TEST_CASE("a read that comes before its writer is a race, not an unwritten read") {
  CHECK_THAT(fault_of(R"(
    .core tile(0,0)
    copy shape=4 from=l2:0x0 to=0x0
    .core tile(1,1)
    fill shape=60000 to=0x0
    fill shape=4 to=l2:0x0)",
                      fidelities()),
             Contains("race: "));
}

TEST_CASE("interleaved writes race only if they share a byte") {
  const Fidelity fidelity = fidelities();
  const std::string first = ".core tile(0,0)\n fill shape=8,4 to=l2:0x0[8]\n .core tile(0,1)\n";
  CHECK(fault_of(first + "fill shape=8,4 to=l2:0x4[8]", fidelity) == "none");
  CHECK_THAT(fault_of(first + "fill shape=8,5 to=l2:0x4[8]", fidelity), Contains("race: "));
}

TEST_CASE("order passes along a chain of waits") {
  CHECK(fault_of(R"(
    .core tile(0,0)
    fill shape=4 to=l2:0x0 signal=s0@engine(1)
    .core engine(1)
    sync unit=dma wait=s0 signal=s5@ev(0)
    .core ev(0)
    sync wait=s5
    copy shape=4 from=l2:0x0 to=0x0)",
                 fidelities()) == "none");
}

TEST_CASE("a wait that could take either of two signals is a race") {
  const Fidelity fidelity = fidelities();
  const std::string senders = R"(
    .core tile(0,0)
    fill shape=4 to=l2:0x0 signal=s0@tile(1,1)
    .core tile(0,1)
    fill shape=60000 to=0x0 signal=s0@tile(1,1)
    .core tile(1,1)
  )";
  const std::string read = "copy shape=4 from=l2:0x0 to=0x0 ";
  CHECK(fault_of(senders + read + "wait=s0*2", fidelity) == "none");
  CHECK(fault_of(senders + "sync unit=dma wait=s0\n" + read + "wait=s0", fidelity) == "none");
  CHECK_THAT(fault_of(senders + read + "wait=s0", fidelity),
             Contains("race: ") && Contains("which signal it takes"));
}

TEST_CASE("a long program that was written by hand has its waits checked in the kernel's order") {
  const std::string code = R"(
    .core tile(0,0)
    fill shape=4 to=0x1000 signal=s0
    sync unit=vector wait=s0 signal=s0
    sync unit=vector signal=s0*2
    sync unit=array signal=s1
    sync unit=vector wait=s0 signal=s0*2
    fill shape=4 to=0x6000 wait=s0*2)";
  CHECK_THAT(plain_fault_of(lengthened(code), Fidelity::kTimeOnly),
             Contains("which signal it takes"));
}

TEST_CASE("an output may overlap an input only element for element") {
  const Fidelity fidelity = fidelities();
  const std::string code = R"(
    .core tile(0,0)
    fill shape=64 to=0x0 signal=s0
    rescale wait=s0 shape=32 input=int8:0x0[1] output=int8:)";
  CHECK(fault_of(code + "0x0[1]", fidelity) == "none");
  CHECK_THAT(fault_of(code + "0x1[1]", fidelity), Contains("overlaps its own input"));
}

TEST_CASE("an address past its memory is out of range") {
  const Fidelity fidelity = fidelities();
  CHECK(fault_of(".core tile(0,0)\n fill shape=2 to=0xfffe", fidelity) == "none");
  const std::string code = GENERATE(
      "fill shape=2 to=0xffff", "fill shape=2,1 to=0x0[-1]", "fill shape=1 to=l2:0x40000",
      "fill shape=1 to=dram:0xffffffffffffffff", "scalar result=r1 value=-1\n fill shape=1 to=r1",
      "scalar result=r1 value=0x100000000\n store address=r1",
      "fill shape=4 to=0x0 value=3\n gather indices=0x0 table=0x0 table_rows=3 packed=0x40");
  CHECK_THAT(fault_of(".core tile(0,0)\n .layer \"stray\"\n" + code, fidelity),
             Contains("out of range: layer 0 (stray), tile(0,0), instruction "));
}

TEST_CASE("a deadlock says who waits for what") {
  CHECK(fault_of(R"(
    .layer "stuck"
    .core tile(0,0)
    sync unit=dma wait=s1 signal=s2@tile(0,1)
    .core tile(0,1)
    sync unit=array wait=s2*2)",
                 fidelities()) ==
        "deadlock: no unit can go on:\n"
        "  layer 0 (stuck), tile(0,0), instruction 0 (sync) waits for 1 of s1, which holds 0; no "
        "instruction ahead signals it\n"
        "  layer 0 (stuck), tile(0,1), instruction 0 (sync) waits for 2 of s2, which holds 0; "
        "layer 0 (stuck), tile(0,0), instruction 0 (sync) has yet to signal it");
}

TEST_CASE("a loop without end is stopped") {
  CHECK_THAT(fault_of(".core tile(0,0)\n again: branch target=again", fidelities()),
             Contains("runaway: "));
}

TEST_CASE("a semaphore cannot overflow") {
  CHECK_THAT(fault_of(".core tile(0,0)\n again: branch target=again signal=s0*255", fidelities()),
             Contains("raises s0 of tile(0,0) past 65535"));
}

}  // namespace
}  // namespace mlasim
