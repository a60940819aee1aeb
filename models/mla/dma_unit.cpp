#include "models/mla/dma_unit.hpp"

namespace mlasim {

DmaUnit::DmaUnit(const sc_core::sc_module_name& name, Chip& chip, Sequencer& sequencer,
                 BytesPerCycle width, Target<Access>* memory)
    : Unit(name, chip, sequencer, sequencer.enlist(*this, UnitKind::kDma)),
      core_(chip.execution.topology().place(core_of(id()))),
      width_(width) {
  transfers_.bind(chip.interconnect.transfers);
  if (memory != nullptr) memory_.emplace("memory").bind(*memory);
}

Work DmaUnit::perform(const Operation& operation, const Footprint& footprint) {
  // The cost that the user states includes the host's reads and writes.
  if (const auto* call = std::get_if<HostCall>(&operation)) return {now() + Cycle{call->cycles}};
  const auto* copy = std::get_if<Copy>(&operation);
  const auto* fill = std::get_if<Fill>(&operation);
  if (copy == nullptr && fill == nullptr) {
    // The rows of a gather or a scatter start once its indices have been read.
    const Work work = Work::of(now(), memory_.value().send(footprint.front()));
    moved_at_ = work.end;
    return work;
  }
  const Extents& shape = copy != nullptr ? copy->shape : fill->shape;
  moved_at_ = std::max(moved_at_, now()) + Bytes{shape[3]} / width_ * outer_count(shape);
  Work work = Work::of(
      moved_at_,
      transfers_.send({core_, copy != nullptr ? &footprint.front() : nullptr, &footprint.back()}));
  work.end += chip().machine.dma.setup_cycles;
  return work;
}

}  // namespace mlasim
