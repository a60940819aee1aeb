#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "models/memory/dram.hpp"
#include "models/mla/cores.hpp"

namespace mlasim {

/// The whole chip: every core and memory of a machine, joined by the interconnect.
class Soc : public sc_core::sc_module {
 public:
  Soc(const sc_core::sc_module_name& name, const Machine& machine, Execution& execution,
      Journal& journal, bool ideal_dram);

  /// Makes every core fetch from `start` on, once the kernel runs.
  void start_frame(Cycle start);
  const Chip& chip() const { return chip_; }
  const Dram& dram() const { return dram_; }

 private:
  Interconnect interconnect_;
  Chip chip_;
  Dram dram_;
  std::optional<BankedMemory> l2_;
  std::vector<std::unique_ptr<Core>> cores_;
};

}  // namespace mlasim
