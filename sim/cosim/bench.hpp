#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "isa/program/fields.hpp"
#include "sim/cosim/axi_memory.hpp"
#include "sim/cosim/rtl_tile.hpp"
#include "sim/trace/event.hpp"

namespace mlasim::cosim {

/// How many instructions of one opcode ran, and the sum of their times from start to end.
struct Busy {
  std::int64_t instructions = 0;
  Cycle cycles;
};
using BusyByOpcode = std::array<Busy, kOpcodes>;

/// The RTL with its program and its DRAM around it. It reports what the RTL does as trace events.
class Bench {
 public:
  /// Loads the program's words and constants.
  Bench(RtlTile& tile, const Program& program, const Machine& machine,
        std::optional<std::uint64_t> back_pressure, trace::EventSink& sink);

  datapath::Memory& dram() { return memory_.contents(); }

  /// Starts a frame, whose first cycle gets the number in which the frame before ended. The first
  /// frame resets the tile.
  void launch();
  /// Runs one cycle. Throws RtlFailure.
  void step();

  bool running() const { return running_; }
  Cycle now() const { return now_; }
  Cycle last_end() const { return last_end_; }
  std::int64_t retired(UnitKind unit) const { return units_[static_cast<int>(unit)].retired; }
  /// When the unit started what it is running, if anything.
  std::optional<Cycle> started(UnitKind unit) const {
    return units_[static_cast<int>(unit)].started;
  }
  const BusyByOpcode& busy() const { return busy_; }

 private:
  struct Unit {
    std::string name;
    std::int64_t retired = 0;
    std::optional<Cycle> started;
  };

  void fetch(std::uint32_t address);
  void begin_event(trace::EventKind kind, const Unit& unit);
  void put_write(const Unit& unit, Place memory, std::int64_t address,
                 std::span<const std::byte> data, std::span<const std::uint8_t> strobes);
  void retire(int index, const TileOutputs& outputs);

  RtlTile& tile_;
  AxiMemory memory_;
  trace::EventSink& sink_;
  std::vector<std::byte> words_;
  TileInputs inputs_;
  std::array<Unit, kUnitKinds> units_;
  bool running_ = false;
  Cycle now_;
  Cycle last_end_;
  BusyByOpcode busy_;
  trace::Event event_;
};

}  // namespace mlasim::cosim
