#include "sim/report/run_views.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "sim/report/json.hpp"
#include "sim/report/page.hpp"
#include "sim/report/saved_report.hpp"

namespace mlasim {
namespace {

/// The page's size depends on this, and not on how many instructions ran.
constexpr std::int64_t kMostParts = 2048;

/// What all units of one kind did in each equal part of a frame.
class Lane {
 public:
  explicit Lane(Cycle frame)
      : parts_(std::min(frame.count, kMostParts)),
        width_(static_cast<double>(frame.count) / static_cast<double>(parts_.size())) {}

  void add_unit() { ++units_; }

  /// When within an instruction it stalled is not known, so its stalls are spread over all of it.
  void add(const TimelineEntry& entry) {
    const auto start = static_cast<double>(entry.start.count);
    const auto end = static_cast<double>(entry.end.count);
    if (end <= start) return;
    for (auto i = static_cast<std::size_t>(start / width_); i < parts_.size(); ++i) {
      const double from = static_cast<double>(i) * width_;
      if (from >= end) break;
      const double inside = std::min(end, from + width_) - std::max(start, from);
      parts_[i].running += inside;
      for (std::size_t level = 0; level < Stalls::kSize; ++level) {
        const auto stalled = static_cast<double>(entry.stalls[Stalls::kKeys[level]]);
        parts_[i].stalled[level] += inside * stalled / (end - start);
      }
    }
  }

  /// For each of an instruction's states, the percentage of the units' time in each part.
  json::object percentages() const {
    json::object states;
    const auto append = [&](std::string_view state, double cycles) {
      json::value& series = states[state];
      if (series.is_null()) series.emplace_array();
      series.get_array().push_back(std::lround(100 * cycles / (width_ * units_)));
    };
    for (const auto& [running, stalled] : parts_) {
      append("busy", running - std::reduce(stalled.begin(), stalled.end()));
      for (std::size_t level = 0; level < Stalls::kSize; ++level) {
        append(name_of(Stalls::kKeys[level]), stalled[level]);
      }
    }
    return states;
  }

 private:
  struct Part {
    double running = 0;
    std::array<double, Stalls::kSize> stalled{};
  };

  std::vector<Part> parts_;
  double width_;
  int units_ = 0;
};

json::object lanes_json(const RunResult& result) {
  json::object object;
  if (result.profile.timeline.empty() || result.latency == Cycle{}) return object;
  std::map<std::pair<PlaceKind, UnitKind>, Lane> lanes;
  for (const UnitProfile& unit : result.profile.units) {
    lanes.try_emplace({unit.core.kind, unit.kind}, result.latency).first->second.add_unit();
  }
  for (const TimelineEntry& entry : result.profile.timeline) {
    lanes.at({entry.core.kind, entry.unit}).add(entry);
  }
  for (const auto& [kinds, lane] : lanes) {
    const std::string name = std::string(name_of(kinds.first)) + ' ';
    object[name + std::string(name_of(kinds.second))] = lane.percentages();
  }
  return object;
}

json::object occupancy_json(const Profile& profile) {
  json::object object;
  for (const auto& [counter, member] : kOccupancyCounters) {
    json::array& series = object[counter.name].emplace_array();
    for (const Occupancy& part : profile.occupancy) series.push_back((part.*member).count);
  }
  return object;
}

}  // namespace

std::string report_page(const RunSetup& setup, const RunResult& result) {
  std::vector<std::string> notes = setup.notes;
  for (const std::string& why : result.unpredictable) notes.push_back("unpredictable: " + why);
  notes.insert(notes.end(), result.caveats.begin(), result.caveats.end());
  const json::object details{{"notes", array_of(notes)},
                             {"failure", or_null(failure_text(result))},
                             {"frame_cycles", result.latency.count},
                             {"lanes", lanes_json(result)},
                             {"occupancy", occupancy_json(result.profile)}};
  return page_text(Page::kRun, {report_json(setup, result), json_document(details)});
}

std::string layers_csv(const RunSetup& setup, const RunResult& result) {
  return csv_text(parse_report(report_json(setup, result)).layers);
}

}  // namespace mlasim
