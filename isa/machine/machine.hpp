#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "isa/machine/units.hpp"

namespace mlasim {

/// How the compiler shares a layer among the tiles.
enum class SplitPolicy : std::uint8_t { kRowsColumns, kBest };
constexpr auto names(SplitPolicy /*tag*/) { return std::array{"rows-columns", "best"}; }

/// Everything that the compiler and the timing model know of a chip. parameters.cpp gives each
/// member its key, unit, limits and meaning.
struct Machine {
  std::string name;
  std::int64_t clock_mhz = 0;

  struct Mesh {
    std::int64_t rows = 0;
    std::int64_t columns = 0;
    BytesPerCycle link_bytes_per_cycle;
    Cycle hop_cycles;
  } mesh;

  struct Sequencer {
    BytesPerCycle fetch_bytes_per_cycle;
    std::int64_t queue_depth = 0;
  } sequencer;

  /// A tile's L1, or an EV core's local memory.
  struct LocalMemory {
    Bytes bytes;
    std::int64_t banks = 0;
    BytesPerCycle bank_bytes_per_cycle;
    Cycle latency_cycles;
  } l1;

  struct Array {
    std::int64_t rows = 0;
    std::int64_t columns = 0;
    Cycle weight_load_cycles;
    Cycle latency_cycles;
    bool streams_whole_rows = false;
    /// What a pixel takes with operands of each type, where int8 takes 1.
    std::int64_t int16_cycles = 1;
    std::int64_t int32_cycles = 1;
    std::int64_t float8_cycles = 1;
    std::int64_t bfloat16_cycles = 1;
    std::int64_t float16_cycles = 1;
    std::int64_t float32_cycles = 1;
    std::int64_t float64_cycles = 1;
  } array;

  struct Vector {
    std::int64_t lanes = 0;
    std::int64_t pool_lanes = 0;
    Cycle latency_cycles;
    std::int64_t function_cycles = 1;
  } vector;

  struct Dma {
    std::int64_t engines = 0;
    BytesPerCycle engine_bytes_per_cycle;
    BytesPerCycle core_bytes_per_cycle;
    Cycle setup_cycles;
  } dma;

  struct L2 {
    Bytes bytes;
    std::int64_t groups = 0;
    std::int64_t banks = 0;
    BytesPerCycle bank_bytes_per_cycle;
    Bytes interleave_bytes;
    Cycle latency_cycles;
  } l2;

  struct Dram {
    Bytes bytes;
    std::int64_t channels = 0;
    std::int64_t channel_bits = 0;
    std::int64_t megatransfers = 0;
    Bytes burst_bytes;
    Bytes interleave_bytes;
    std::int64_t banks = 0;
    Bytes row_bytes;
    Nanoseconds latency_ns;
    Nanoseconds activate_ns;
    Nanoseconds precharge_ns;
    Nanoseconds refresh_interval_ns;
    Nanoseconds refresh_ns;
    std::int64_t background_mb_per_s = 0;
  } dram;

  struct Ev {
    std::int64_t cores = 0;
    LocalMemory memory;
    Vector vector;
  } ev;

  struct Compiler {
    SplitPolicy split = SplitPolicy::kRowsColumns;
    std::int64_t row_multiple = 1;
    bool fuse_padding = true;
    bool fuse_chains = true;
  } compiler;

  std::int64_t tiles() const { return mesh.rows * mesh.columns; }
  std::int64_t peak_macs_per_cycle() const { return tiles() * array.rows * array.columns; }
};

}  // namespace mlasim
