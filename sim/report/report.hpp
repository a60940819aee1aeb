#pragma once

// A run, told to a person and to a script.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "isa/machine/machine.hpp"
#include "sim/run/classifier.hpp"
#include "sim/run/detector.hpp"
#include "sim/run/energy.hpp"
#include "sim/run/result.hpp"

namespace mlasim {

/// What was run, on what, and with which data.
struct RunSetup {
  std::string network;  ///< A model's or program's path, or a workload's name.
  Machine machine;
  std::optional<std::string> arithmetic;  ///< None for a program without its model.
  std::optional<std::uint64_t> seed;      ///< Set if the inputs were random.
  std::vector<std::string> notes;         ///< Anything else that the reader should know.
  EnergyTable energy;
  std::optional<Classifier> classifier;
  std::optional<Detector> detector;

  double microseconds(Cycle cycles) const {
    return static_cast<double>(cycles.count) / static_cast<double>(machine.clock_mhz);
  }
};

/// Once the first frame is over, if there are more. Where frames overlap, one for each period.
double frames_per_second(const RunSetup& setup, const RunResult& result);

/// The setup, a table of the layers, and a closing line such as:
///
///     612345 cycles, 612.3 us at 1 GHz; 75 tensors bit-exact against the golden model
std::string report_text(const RunSetup& setup, const RunResult& result);

/// The run's fault or mismatch as a message that starts with that word, if it had either.
std::optional<std::string> failure_text(const RunResult& result);

/// The document that docs/command.md describes.
std::string report_json(const RunSetup& setup, const RunResult& result);

}  // namespace mlasim
