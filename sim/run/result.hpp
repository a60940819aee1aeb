#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "isa/machine/units.hpp"
#include "isa/program/dram_footprint.hpp"
#include "isa/program/operands.hpp"
#include "kernels/core/tensor.hpp"
#include "kernels/graph/stage.hpp"
#include "models/datapath/fault.hpp"
#include "sim/run/mismatch.hpp"
#include "sim/run/profile.hpp"

namespace mlasim {

struct Generation;

enum class Mode : std::uint8_t {
  kCheck,       ///< As kTimed, with every tensor compared with the golden model's.
  kTimed,       ///< The program's values and time.
  kFunctional,  ///< The program's values.
  kTiming,      ///< The program's time.
  kGolden,      ///< The golden model's values; no program.
  kFloat,       ///< The model's values without rounding, beside the golden model's; no program.
};
constexpr auto names(Mode /*tag*/) {
  return std::array{"check", "timed", "functional", "timing", "golden", "float"};
}
constexpr bool has_program(Mode mode) { return mode != Mode::kGolden && mode != Mode::kFloat; }
constexpr bool has_time(Mode mode) { return has_program(mode) && mode != Mode::kFunctional; }
constexpr bool has_values(Mode mode) { return mode != Mode::kTiming; }

/// The part of the chip that runs a layer.
enum class Processor : std::uint8_t { kMla, kEv, kHost };
constexpr auto names(Processor /*tag*/) { return std::array{"mla", "ev", "host"}; }
constexpr Processor processor_of(PlaceKind core) {
  return core == PlaceKind::kEv ? Processor::kEv : Processor::kMla;
}

/// How far a tensor of float mode is from the exact one, over all frames.
struct Deviation {
  bool in_floats = true;  ///< If not, its layer has no float form, and ran on rounded operands.
  double signal = 0;      ///< The sum of the exact values' squares.
  double noise = 0;       ///< The sum of the differences' squares.
  double largest = 0;     ///< The largest difference, in steps if the tensor holds integers.
  bool in_steps = false;
};

/// What a layer cost, over all frames.
struct LayerResult {
  std::string name;
  std::string op;
  std::optional<Processor> unit;  ///< None without a program.
  std::int64_t macs = 0;

  // The rest is 0 without time.
  Cycle start;  ///< In the first frame.
  Cycle end;    ///< In the first frame.
  /// The time up to its end, from the last end before it. The shares add up to the run's cycles.
  Cycle share;
  /// Its MACs over the machine's peak during its share or, if that is longer, its arrays' time.
  double mac_utilization = 0;
  Actions actions;
  /// What its share went to. None if a frame had too many instructions to follow.
  std::optional<PathTime> path;
  /// The largest part of that. None if it has no share.
  std::optional<Resource> bound;

  // These need RunOptions::explain.
  std::optional<Cycle> stall_free;  ///< Its share of a run with ideal DRAM.
  std::optional<Occupancy> peak;    ///< From its start to its end.

  std::optional<Deviation> deviation;  ///< Of its first result, in float mode.
};

struct StageResult {
  Stage stage = Stage::kNetwork;
  Processor unit = Processor::kMla;
  int frames = 0;
  Cycle time;  ///< From its first layer's start to its last one's end, summed over those frames.
};

/// Of a pipeline whose stages work on consecutive frames at once.
struct Overlap {
  int steps = 0;
  /// The mean cycles of the steps in which every stage works; if there are none, the longest
  /// step's.
  double period = 0;
  Cycle longest_latency;
};

struct CapturedTensor {
  TensorInfo info;
  Tensor value;  ///< An element that nothing wrote is zero.
};

/// A run ends early after a frame with a mismatch, at a fault, or when stopped. Counts cover the
/// finished frames.
struct RunResult {
  Mode mode = Mode::kCheck;
  int frames = 0;  ///< How many were finished.
  std::int64_t instructions = 0;
  std::vector<LayerResult> layers;
  DramFootprint footprint;  ///< Empty without a program.

  // These are 0 without time.
  Cycle cycles;
  Cycle latency;  ///< Of the first frame.
  std::int64_t kernel_activations = 0;
  Actions actions;
  Bytes busiest_dram_window;  ///< As Simulation's.
  std::optional<PathTime> path;
  std::optional<Cycle> stall_free;
  Profile profile;
  std::vector<StageResult> stages;  ///< Empty but for a pipeline.
  std::optional<Overlap> overlap;
  std::shared_ptr<const Generation> generation;  ///< Null but for a language model.
  /// The first input's leading axis, if it has others.
  std::int64_t samples_per_frame = 1;

  /// If several frames were asked for, each is stacked on a new leading axis.
  std::vector<Tensor> outputs;
  /// In float mode, each output's, once it has the model's type.
  std::vector<Deviation> output_deviations;
  /// The inputs and every layer's result in the last frame, but for the fused ones.
  std::vector<CapturedTensor> tensors;
  /// The names of the tensors that exist in no memory, so can be neither checked nor captured.
  std::vector<std::string> fused_tensors;

  /// How many tensors were compared with the golden model's, however many times each.
  std::int64_t tensors_checked = 0;
  std::optional<Mismatch> mismatch;
  std::optional<Fault> fault;
  bool stopped = false;  ///< By a probe.
  /// What the golden model found that its operators' definitions leave open.
  std::vector<std::string> unpredictable;
  /// What a reader of the figures should know, such as what their time had to assume.
  std::vector<std::string> caveats;
  /// RunOptions::candidates, if the run's time rests on it.
  std::optional<std::int64_t> assumed_candidates;

  std::int64_t macs() const {
    std::int64_t total = 0;
    for (const LayerResult& layer : layers) total += layer.macs;
    return total;
  }
  bool timed() const { return has_time(mode) && frames > 0; }
  bool checked() const { return tensors_checked > 0 && !fault; }
  bool bit_exact() const { return checked() && !mismatch; }
};

}  // namespace mlasim
