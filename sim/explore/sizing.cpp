#include "sim/explore/sizing.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "kernels/core/error.hpp"

namespace mlasim {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

class Judge {
 public:
  Judge(const Goal& goal, std::span<const Point> points, std::span<const PointResult> results,
        const Figures& figures)
      : goal_(goal), points_(points), results_(results), figures_(figures) {
    for (const Requirement& requirement : goal.requirements) {
      models_.push_back(requirement.model.empty() ? models_meant_by(requirement.key)
                                                  : std::set{requirement.model});
    }
  }

  std::set<std::string> models_with(const std::string& key) const {
    std::set<std::string> models;
    for (std::size_t i = 0; i < points_.size(); ++i) {
      if (figure(key, i)) models.insert(points_[i].model);
    }
    return models;
  }

  /// A point's machine, on that point's workload alone.
  Candidate candidate_of(std::size_t index) const {
    Candidate candidate{.points = {index},
                        .cost = {figure(goal_.minimized, index).value_or(-kInfinity),
                                 figure(kAreaKey, index).value_or(kInfinity)}};
    const auto fail = [&](double shortfall, const std::string& what) {
      if (!std::exchange(candidate.passes, false) && shortfall <= candidate.shortfall) return;
      candidate.shortfall = shortfall;
      candidate.reason = fmt::format("{}: {}", points_[index].workload_label(), what);
    };
    if (const PointResult& result = results_[index]; result.status != PointStatus::kOk) {
      fail(kInfinity, fmt::format("{}: {}", name_of(result.status), result.message));
    }
    for (std::size_t i = 0; i < models_.size(); ++i) {
      const Requirement& requirement = goal_.requirements[i];
      if (!models_[i].contains(points_[index].model)) continue;
      const std::optional<double> value = figure(requirement.key, index);
      if (!value) {
        fail(kInfinity, requirement.key + " was not measured");
      } else if (!requirement.is_met_by(*value)) {
        fail(requirement.shortfall(*value),
             fmt::format("{} is {:.8g}, but must be {} {}", requirement.key, *value,
                         name_of(requirement.relation), requirement.bound));
      }
    }
    return candidate;
  }

 private:
  /// A language model's frames are its tokens, but beside a network they are not what is meant.
  std::set<std::string> models_meant_by(const std::string& key) const {
    const std::set<std::string> all = models_with(key);
    std::set<std::string> networks = all;
    for (const std::string& model : models_with("kv_cache_bytes")) networks.erase(model);
    return key == "frames_per_second" && !networks.empty() ? networks : all;
  }

  std::optional<double> figure(std::string_view key, std::size_t index) const {
    return number_in(figures_.of(key, points_[index], results_[index]));
  }

  const Goal& goal_;
  std::span<const Point> points_;
  std::span<const PointResult> results_;
  const Figures& figures_;
  std::vector<std::set<std::string>> models_;  ///< Those that each requirement is for.
};

/// The candidates whose points have the same label, in the order of the first of each.
std::vector<std::vector<Candidate>> grouped(std::span<const Candidate> candidates,
                                            std::span<const Point> points,
                                            std::string (Point::*label)() const) {
  std::vector<std::vector<Candidate>> groups;
  std::map<std::string, std::size_t> places;
  for (std::size_t i = 0; i < points.size(); ++i) {
    const auto [place, is_new] = places.emplace((points[i].*label)(), groups.size());
    if (is_new) groups.emplace_back();
    groups[place->second].push_back(candidates[i]);
  }
  return groups;
}

/// A machine is as good as it is on its worst workload.
Candidate on_all(std::span<const Candidate> parts) {
  Candidate whole = std::ranges::max(
      parts, {}, [](const Candidate& part) { return std::pair(!part.passes, part.shortfall); });
  whole.cost = std::ranges::max(parts, {}, &Candidate::cost).cost;
  whole.points.clear();
  for (const Candidate& part : parts) whole.points.push_back(part.points.front());
  return whole;
}

}  // namespace

Sizing size_up(const Goal& goal, std::span<const Point> points,
               std::span<const PointResult> results, const Figures& figures) {
  const Judge judge(goal, points, results, figures);
  Sizing sizing;
  std::vector<Candidate> each;
  for (std::size_t i = 0; i < points.size(); ++i) {
    sizing.point_passes.push_back(each.emplace_back(judge.candidate_of(i)).passes);
  }
  for (const auto& group : grouped(each, points, &Point::machine_label)) {
    sizing.machines.push_back(on_all(group));
  }
  for (const auto& group : grouped(each, points, &Point::workload_label)) {
    sizing.by_workload.push_back(best_of(group));
  }
  return sizing;
}

const Candidate& best_of(std::span<const Candidate> machines) {
  return *std::ranges::min_element(machines, {}, [](const Candidate& machine) {
    return std::tuple(!machine.passes, machine.shortfall, machine.cost);
  });
}

void require_measured(const Goal& goal, std::span<const Point> points,
                      std::span<const PointResult> results, const Figures& figures) {
  const Judge judge(goal, points, results, figures);
  const auto check = [&](const std::string& key) {
    require(!judge.models_with(key).empty(), "no point of this sweep has a number for {}", key);
  };
  for (const Requirement& requirement : goal.requirements) check(requirement.key);
  check(goal.minimized);
}

bool sort_by_cost(const Goal& goal, std::vector<Point>& points, const Figures& figures) {
  if (!is_cost(goal.minimized)) return false;
  std::multimap<std::tuple<double, double, std::string>, Point> sorted;
  for (Point& point : points) {
    const auto figure = [&](std::string_view key) {
      return number_in(figures.of(key, point, {})).value_or(kInfinity);
    };
    auto cost = std::tuple(figure(goal.minimized), figure(kAreaKey), point.machine_label());
    sorted.emplace(std::move(cost), std::move(point));
  }
  std::ranges::transform(sorted, points.begin(), [](auto& each) { return std::move(each.second); });
  return true;
}

}  // namespace mlasim
