#pragma once

// From what a sweep is asked to vary to the runs that it must make.

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "isa/machine/machine.hpp"
#include "sim/explore/axis.hpp"

namespace mlasim {

struct SweepRequest {
  std::vector<std::string> models;
  std::vector<Axis> axes;
  /// Options of `run` that all points share, without their dashes, and dimensions with their
  /// prefix. An axis overrides one.
  std::map<std::string, std::string> options;
  std::vector<std::string> settings;  ///< Each KEY=VALUE. An axis overrides one.
  /// Options that may be given several times, each with its value.
  std::vector<std::pair<std::string, std::string>> repeated;
  /// Whether an option or dimension means anything to a model. It goes only to those that take it,
  /// or if none does to all, so that they refuse it.
  std::function<bool(const std::string& model, std::string_view key)> takes;
};

struct Point {
  std::string model;
  /// Each varied key, and its value. That is empty if only other models take the key.
  std::vector<std::pair<std::string, std::string>> choices;

  /// The machine, or else why there can be no such one.
  std::optional<Machine> machine;
  std::string refusal;

  /// What follows `mlasim` to run it, and the files that it reads. Its result depends on nothing
  /// else, wherever it runs.
  std::vector<std::string> words;
  std::vector<std::string> files;

  /// As in "yolo size=s mesh.rows=4 batch=2".
  std::string label() const;
  /// The parts of that: "yolo size=s", "yolo size=s batch=2" and "mesh.rows=4".
  std::string network_label() const;
  std::string workload_label() const;
  std::string machine_label() const;
};

constexpr std::size_t kMaxPoints = 10'000;

/// Every model with every combination of values, the last axis changing fastest. Refuses what is
/// wrong with the request itself; a point that cannot be is only marked.
std::vector<Point> plan_points(const SweepRequest& request);

/// Axes of the machine that span small chips to large ones, but for what the request sets.
std::vector<Axis> standard_axes(const SweepRequest& request);

}  // namespace mlasim
