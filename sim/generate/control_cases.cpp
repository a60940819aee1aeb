#include "sim/generate/cases.hpp"

namespace mlasim::generation {
namespace {

using enum ElementType;

constexpr auto kLoopCounter = static_cast<Register>(Workspace::kFreeRegisters);
constexpr auto kLoopEnd = static_cast<Register>(Workspace::kFreeRegisters + 1);

ElementType integer_type(Dice& dice) { return dice.one_in(4) ? kInt64 : lane_type(dice); }

/// Now and then the register is left as it is, which is zero if nothing has set it since reset.
Register holding(Workspace& space, std::int64_t value) {
  if (space.dice.one_in(8)) return {};
  const Register name = space.any_register();
  if (space.options.allows<Scalar>() && !space.dice.one_in(5)) {
    space.add(Scalar{.result = name, .value = value});
  }
  return name;
}

Register holding_corner(Workspace& space) {
  const ElementType type = space.dice.one_in(2) ? kInt64 : kInt8;
  return holding(space, corner_value(space.dice, type));
}

void show(Workspace& space, Register name) {
  if (!space.options.allows<Store>()) return;
  space.add(Store{{kInt64, name, space.destination(space.core(), size_of(kInt64)).local()}});
}

std::uint32_t next_step(const Workspace& space) {
  return static_cast<std::uint32_t>(space.steps.size());
}

/// A loop whose passes overlap: each fetches a row, works on it and stores it, at addresses that
/// move with the counter.
void add_pipeline(Workspace& space) {
  Dice& dice = space.dice;
  const std::uint32_t row = corner_count(dice, 40);
  const std::int64_t passes = dice.between(2, 6);
  const std::int64_t size = passes * row;
  const Area from = space.stage(kDram, random_bytes(dice, size));
  const Area fetched = space.scratch(size);
  const Area to = space.destination(kDram, size);
  const bool falls = dice.one_in(2);
  space.add(Scalar{.result = kLoopCounter, .value = falls ? size - row : 0});
  space.add(Scalar{.result = kLoopEnd, .value = falls ? 0 : size});

  const std::uint32_t head = next_step(space);
  const Place core = space.core();
  const auto add = [&](const Operation& operation, const Area& read, const Area& written) {
    space.steps.push_back({core,
                           operation,
                           {{Use::kRead, read.place, {read.offset, read.size}},
                            {Use::kWrite, written.place, {written.offset, written.size}}},
                           space.steps.back().layer});
  };
  const auto moving = [&](const Area& area) {
    return Pattern{{area.place == core ? kLocal : area.place, kLoopCounter, area.address().offset}};
  };
  const Extents shape{1, 1, 1, row};
  add(Copy{shape, moving(from), moving(fetched)}, from, fetched);
  if (space.options.allows<Alu>()) {
    const Operand bytes{kInt8, {kLoopCounter, fetched.local().offset}, {0, 0, 0, 1}};
    const auto value = static_cast<std::int32_t>(corner_value(dice, kInt8));
    add(Alu{AluOp::kSub, shape, bytes, {}, bytes, Immediate::kB, value}, fetched, fetched);
  }
  add(Copy{shape, moving(fetched), moving(to)}, fetched, to);
  space.add(Scalar{falls ? AluOp::kSub : AluOp::kAdd, kLoopCounter, kLoopCounter, {}, row});
  space.add(Branch{falls ? Condition::kNotLess : Condition::kLess, kLoopCounter, kLoopEnd, head});
}

}  // namespace

// More than a queue holds, now and then, so that the sequencer has to stop.
void add_case(Workspace& space, Sync op) {
  op.unit = space.dice.any<UnitKind>();
  const std::int64_t depth =
      std::min<std::int64_t>(space.options.machine.sequencer.queue_depth, 16);
  for (std::int64_t count = space.dice.pick({1, depth + 1}); count > 0; --count) space.add(op);
  add_case(space, Copy{});
}

void add_case(Workspace& space, Scalar op) {
  Dice& dice = space.dice;
  op.op = dice.any_up_to(AluOp::kLess);
  op.a = holding_corner(space);
  op.b = dice.one_in(2) ? Register{} : holding_corner(space);
  op.value = dice.pick({0, dice.between(-2, 65), corner_value(dice, kInt64)});
  op.result = dice.one_in(8) ? Register{} : space.any_register();
  space.add(op);
  show(space, op.result);
}

void add_case(Workspace& space, Load op) {
  op.type = integer_type(space.dice);
  op.value = space.dice.one_in(8) ? Register{} : space.any_register();
  const Contents element = packed(1, size_of(op.type), corner_values(space.dice, op.type));
  op.address = space.source(space.core(), element).local();
  space.add(op);
  show(space, op.value);
}

void add_case(Workspace& space, Store op) {
  op.type = integer_type(space.dice);
  op.address = space.destination(space.core(), size_of(op.type)).local();
  op.value = holding_corner(space);
  space.add(op);
}

void add_case(Workspace& space, Branch op) {
  Dice& dice = space.dice;
  const bool counts = space.options.allows<Scalar>();
  if (counts && dice.one_in(2)) return add_pipeline(space);

  const std::int64_t value = corner_value(dice, kInt64);
  op.when = dice.any<Condition>();
  op.a = holding(space, value);
  op.b = holding(space, dice.pick({value, value ^ 1, ~value, value ^ (std::int64_t{1} << 32)}));
  const Register marker = space.any_register();
  op.target = next_step(space) + (counts ? 2 : 1);
  space.add(op);
  if (counts) space.add(Scalar{AluOp::kXor, marker, marker, {}, dice.between(1, 255)});
  space.add(Sync{});
  show(space, marker);
}

void add_loop(Workspace& space, const std::function<void()>& add_body) {
  space.add(Scalar{.result = kLoopCounter, .value = space.dice.between(2, 3)});
  const std::uint32_t head = next_step(space);
  space.looping = true;
  add_body();
  space.looping = false;

  // The sequencer claims all that the pass touched, so it waits for the pass's end.
  std::vector<Access> all;
  for (const Step& step : std::span(space.steps).subspan(head)) {
    for (const Access& access : step.accesses) {
      all.push_back({Use::kWrite, access.place, access.region});
    }
  }
  space.add(Scalar{AluOp::kSub, kLoopCounter, kLoopCounter, {}, 1});
  space.steps.back().accesses = std::move(all);
  space.add(Branch{Condition::kNotEqual, kLoopCounter, {}, head});
}

}  // namespace mlasim::generation
