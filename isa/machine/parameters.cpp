// Every machine parameter is declared here, once. Files, settings, validation, listings and the
// reference page all follow from this table.

#include "isa/machine/bound_parameter.hpp"

namespace mlasim {
namespace {

constexpr std::int64_t kKiB = 1024;
constexpr std::int64_t kMiB = 1024 * kKiB;
constexpr std::int64_t kGiB = 1024 * kMiB;

// The upper limits keep the time of the longest instruction, in picoseconds, within 63 bits.
constexpr ParameterLimits kRate{1, 65'536};
constexpr ParameterLimits kLatency{0, 100'000};
constexpr ParameterLimits kBanks{1, 256};
constexpr ParameterLimits kLanes{1, 4096};
constexpr ParameterLimits kPasses{1, 256};
constexpr ParameterLimits kLocalBytes{16 * kKiB, 64 * kMiB};
constexpr ParameterLimits kBlockBytes{.min = 1, .max = kMiB, .power_of_two = true};

constexpr std::string_view unit_name(Cycle /*tag*/) { return "cycles"; }
constexpr std::string_view unit_name(Bytes /*tag*/) { return BoundParameter::kBytes; }
constexpr std::string_view unit_name(BytesPerCycle /*tag*/) { return "bytes/cycle"; }
constexpr std::string_view unit_name(Nanoseconds /*tag*/) { return "ns"; }

template <class Unit>
BoundParameter quantity(std::string_view key, Quantity<Unit>& member, ParameterLimits limits,
                        std::string_view help) {
  return {key, &member.count, unit_name(member), limits, help};
}

BoundParameter number(std::string_view key, std::int64_t& member, ParameterLimits limits,
                      std::string_view help, std::string_view unit = {}) {
  return {key, &member, unit, limits, help};
}

BoundParameter choice(std::string_view key, auto& member, std::string_view help) {
  return {.key = key, .member = &member, .help = help};
}

}  // namespace

std::vector<BoundParameter> bind_parameters(Machine& machine) {
  auto& [name, clock_mhz, mesh, sequencer, l1, array, vector, dma, l2, dram, ev, compiler] =
      machine;
  return {
      number("clock_mhz", clock_mhz, {1, 10'000}, "the clock of everything but DRAM", "MHz"),

      number("mesh.rows", mesh.rows, {1, 32}, "rows of tiles"),
      number("mesh.columns", mesh.columns, {1, 32}, "columns of tiles"),
      quantity("mesh.link_bytes_per_cycle", mesh.link_bytes_per_cycle, kRate,
               "each direction of a link between neighbours, or of a gateway to the memory side"),
      quantity("mesh.hop_cycles", mesh.hop_cycles, kLatency, "added for each link crossed"),

      quantity("sequencer.fetch_bytes_per_cycle", sequencer.fetch_bytes_per_cycle, kRate,
               "an instruction word takes 128 / this cycles to fetch"),
      number("sequencer.queue_depth", sequencer.queue_depth, {1, 1024},
             "instructions that can wait for each unit"),

      quantity("l1.bytes", l1.bytes, kLocalBytes, "each tile's memory; a multiple of its banks"),
      number("l1.banks", l1.banks, kBanks, "contiguous address ranges, each with one port"),
      quantity("l1.bank_bytes_per_cycle", l1.bank_bytes_per_cycle, kRate, "a bank's port"),
      quantity("l1.latency_cycles", l1.latency_cycles, kLatency,
               "added to each transfer, load or store that touches L1"),

      number("array.rows", array.rows, {1, 1024}, "input channels in each cycle"),
      number("array.columns", array.columns, {1, 1024}, "output channels in each cycle"),
      quantity("array.weight_load_cycles", array.weight_load_cycles, {0, 1024},
               "to switch to the next block of rows x columns weights"),
      quantity("array.latency_cycles", array.latency_cycles, kLatency,
               "fill and drain, for each instruction"),
      choice("array.streams_whole_rows", array.streams_whole_rows,
             "the pixels that a stride steps over in a row pass through the array's port too"),
      number("array.int16_cycles", array.int16_cycles, {1, 16},
             "for each pixel, with a 16-bit integer operand; with two, the square of this",
             "cycles"),
      number("array.int32_cycles", array.int32_cycles, kPasses, "the same, with any wider integer",
             "cycles"),
      number("array.float8_cycles", array.float8_cycles, kPasses,
             "the same, with a float of 8 bits or fewer, or mxint8", "cycles"),
      number("array.bfloat16_cycles", array.bfloat16_cycles, kPasses, "the same, with bfloat16",
             "cycles"),
      number("array.float16_cycles", array.float16_cycles, kPasses, "the same, with float16",
             "cycles"),
      number("array.float32_cycles", array.float32_cycles, kPasses, "the same, with float32",
             "cycles"),
      number("array.float64_cycles", array.float64_cycles, kPasses, "the same, with float64",
             "cycles"),

      number("vector.lanes", vector.lanes, kLanes, "elements in each cycle"),
      number("vector.pool_lanes", vector.pool_lanes, kLanes, "the same, for pool"),
      quantity("vector.latency_cycles", vector.latency_cycles, kLatency,
               "added to each instruction"),
      number("vector.function_cycles", vector.function_cycles, kPasses,
             "for each pass of a quotient, remainder, power, root or transcendental function",
             "cycles"),

      number("dma.engines", dma.engines, {0, 8},
             "shared engines beside L2: engine 0 streams weights to the tiles, and the others "
             "prefetch from DRAM to L2; with none, each tile fetches its own"),
      quantity("dma.engine_bytes_per_cycle", dma.engine_bytes_per_cycle, kRate, "a shared engine"),
      quantity("dma.core_bytes_per_cycle", dma.core_bytes_per_cycle, kRate,
               "a tile's or an EV core's own DMA unit"),
      quantity("dma.setup_cycles", dma.setup_cycles, kLatency, "added to each transfer"),

      quantity("l2.bytes", l2.bytes, {.min = 16 * kKiB, .max = kGiB, .or_zero = true},
               "all groups together; 0 exactly when l2.groups is"),
      number("l2.groups", l2.groups, {0, 8}, "each is also a gateway into the mesh"),
      number("l2.banks", l2.banks, kBanks, "in each group"),
      quantity("l2.bank_bytes_per_cycle", l2.bank_bytes_per_cycle, kRate, "a bank's port"),
      quantity("l2.interleave_bytes", l2.interleave_bytes, kBlockBytes,
               "consecutive bytes in one bank"),
      quantity("l2.latency_cycles", l2.latency_cycles, kLatency,
               "added to each transfer that touches L2"),

      quantity("dram.bytes", dram.bytes, {16 * kKiB, 1024 * kGiB}, "all channels together"),
      number("dram.channels", dram.channels, {1, 64}, "independent channels"),
      number("dram.channel_bits", dram.channel_bits, {8, 4096}, "a channel's width", "bits"),
      number("dram.megatransfers", dram.megatransfers, {1, 100'000}, "a channel's data rate",
             "MT/s"),
      quantity("dram.burst_bytes", dram.burst_bytes, {.min = 1, .max = kKiB, .power_of_two = true},
               "the least that an access moves; at most dram.interleave_bytes"),
      quantity("dram.interleave_bytes", dram.interleave_bytes, kBlockBytes,
               "consecutive bytes in one channel; at most dram.row_bytes"),
      number("dram.banks", dram.banks, kBanks, "in each channel"),
      quantity("dram.row_bytes", dram.row_bytes, kBlockBytes, "what a bank holds open"),
      quantity("dram.latency_ns", dram.latency_ns, {0, 100'000},
               "from a request to its first data, on an open row"),
      quantity("dram.activate_ns", dram.activate_ns, {0, 10'000}, "to open a row"),
      quantity("dram.precharge_ns", dram.precharge_ns, {0, 10'000}, "to close a row"),
      quantity("dram.refresh_interval_ns", dram.refresh_interval_ns, {0, 1'000'000},
               "between refreshes of all banks; 0 means no refresh"),
      quantity("dram.refresh_ns", dram.refresh_ns, {0, 100'000},
               "how long a refresh takes; at most half the interval"),
      number("dram.background_mb_per_s", dram.background_mb_per_s, {0, 1'000'000'000},
             "steady traffic of the camera, display and CPU, which goes first", "MB/s"),

      number("ev.cores", ev.cores, {0, 16}, "vector cores for pre- and post-processing"),
      quantity("ev.memory.bytes", ev.memory.bytes, kLocalBytes,
               "each EV core's memory; a multiple of its banks"),
      number("ev.memory.banks", ev.memory.banks, kBanks,
             "contiguous address ranges, each with one port"),
      quantity("ev.memory.bank_bytes_per_cycle", ev.memory.bank_bytes_per_cycle, kRate,
               "a bank's port"),
      quantity("ev.memory.latency_cycles", ev.memory.latency_cycles, kLatency,
               "added to each transfer, load or store that touches it"),
      number("ev.vector.lanes", ev.vector.lanes, kLanes, "elements in each cycle"),
      number("ev.vector.pool_lanes", ev.vector.pool_lanes, kLanes, "the same, for pool"),
      quantity("ev.vector.latency_cycles", ev.vector.latency_cycles, kLatency,
               "added to each instruction"),
      number("ev.vector.function_cycles", ev.vector.function_cycles, kPasses,
             "for each pass of a quotient, remainder, power, root or transcendental function",
             "cycles"),

      choice("compiler.split", compiler.split, "how a layer is shared among the tiles"),
      number("compiler.row_multiple", compiler.row_multiple, {1, 64},
             "rows-columns gives each tile one row of an image, or a multiple of this many"),
      choice("compiler.fuse_padding", compiler.fuse_padding,
             "fold a pad operator into the convolution or pool after it"),
      choice("compiler.fuse_chains", compiler.fuse_chains,
             "run a chain of elementwise operators on each block while it is in local memory"),
  };
}

}  // namespace mlasim
