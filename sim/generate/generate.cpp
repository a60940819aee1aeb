#include "sim/generate/generate.hpp"

#include "isa/program/verifier.hpp"
#include "kernels/core/error.hpp"
#include "sim/generate/cases.hpp"

namespace mlasim {
namespace {

/// Each chosen opcode, and more than once if it has much to get wrong.
std::vector<std::size_t> deck_of(const InstructionSet& instructions) {
  std::vector<std::size_t> deck;
  for (std::size_t opcode = 0; opcode < kOpcodes; ++opcode) {
    const bool rich =
        opcode == kOpcodeOf<Conv> || opcode == kOpcodeOf<Rescale> || opcode == kOpcodeOf<Alu>;
    if (instructions[opcode]) deck.insert(deck.end(), rich ? 3 : 1, opcode);
  }
  return deck;
}

void add_any_case(generation::Workspace& /*space*/, const HostCall& /*op*/) {
  refuse("a random program cannot call the host");
}

template <class Op>
void add_any_case(generation::Workspace& space, const Op& op) {
  constexpr bool kSyncs = std::is_same_v<Op, Sync>;
  space.begin_case(Op::kName, kSyncs ? UnitKind::kArray : unit_of(op));
  const bool may_loop = space.options.allows<Scalar>() && space.options.allows<Branch>() &&
                        !std::is_same_v<Op, Branch>;
  if (may_loop && space.dice.one_in(16)) {
    generation::add_loop(space, [&] { generation::add_case(space, op); });
  } else {
    generation::add_case(space, op);
  }
  space.end_case();
}

}  // namespace

InstructionSet integer_instructions() {
  return InstructionSet().set().reset(kOpcodeOf<Convert>).reset(kOpcodeOf<HostCall>);
}

Program generate(const GenerateOptions& options, std::uint64_t seed) {
  require(options.instructions.any(), "no instruction is left to test");
  generation::Workspace space(options, seed);
  // Dealt from a deck, so that a short program does not spend itself on one instruction.
  std::vector<std::size_t> deck;
  for (int count = 0; count < options.cases; ++count) {
    if (deck.empty()) {
      deck = deck_of(options.instructions);
      space.dice.shuffle(deck);
    }
    std::visit([&](const auto& op) { add_any_case(space, op); }, kDefaultOperations[deck.back()]);
    deck.pop_back();
  }
  Program program = std::move(space).finish();
  verify(program, options.machine);
  return program;
}

}  // namespace mlasim
