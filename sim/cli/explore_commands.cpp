// The commands that compare machines and runs.

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <iostream>

#include "kernels/core/error.hpp"
#include "kernels/core/file.hpp"
#include "sim/cli/cluster_option.hpp"
#include "sim/cli/commands.hpp"
#include "sim/cli/destinations.hpp"
#include "sim/cli/progress.hpp"
#include "sim/cli/sweep_request.hpp"
#include "sim/explore/diff.hpp"
#include "sim/explore/sizing_report.hpp"
#include "sim/report/page.hpp"
#include "sim/report/text.hpp"

namespace mlasim::cli {
namespace {

constexpr std::int64_t kMaxSeconds = 1'000'000;
constexpr std::string_view kDefaultFolder = "mlasim-sweep";

std::string outcome_text(const Point& point, const PointResult& result) {
  const std::string outcome =
      result.status == PointStatus::kOk
          ? fmt::format("{:.1f} us", number_in(result.run["latency_us"]).value_or(0))
          : fmt::format("{}: {}", name_of(result.status), result.message);
  return printable(
      fmt::format("{}: {}{}", point.label(), outcome, result.resumed ? " (resumed)" : ""));
}

std::vector<PointResult> run_points(const Arguments& arguments, const std::vector<Point>& points,
                                    const std::filesystem::path& folder, std::ostream& log,
                                    decltype(SweepOptions::is_enough) is_enough) {
  StepLog steps(log, points.size());
  SweepOptions options{.program = own_program(),
                       .folder = folder / "points",
                       .jobs = chosen_jobs(arguments),
                       .cluster = chosen_cluster(arguments),
                       .on_result =
                           [&](const Point& point, const PointResult& result) {
                             steps.step(outcome_text(point, result),
                                        point.machine && !result.resumed);
                           },
                       .is_enough = std::move(is_enough)};
  if (const auto seconds = arguments.integer("timeout", 1, kMaxSeconds)) {
    options.timeout = Seconds(*seconds);
  }
  return run_sweep(points, options);
}

std::string front_text(const std::vector<Point>& points, const Sheet& sheet,
                       std::span<const Metric> objectives) {
  Sheet front;
  for (std::size_t i = 0; i < points.size(); ++i) {
    if (sheet[i]["pareto"] != Cell(true)) continue;
    Record& row = front.emplace_back();
    row.add("point", points[i].label());
    for (const Metric& metric : objectives) row.add(metric.key, sheet[i][metric.key]);
  }
  return front.empty() ? "" : "\nthe Pareto front:\n" + table_text(front);
}

std::string tally_text(const std::vector<PointResult>& results) {
  std::vector<std::string> parts;
  for (std::size_t i = 0; i < names(PointStatus{}).size(); ++i) {
    const auto status = static_cast<PointStatus>(i);
    const auto count = std::ranges::count(results, status, &PointResult::status);
    if (count > 0) parts.push_back(fmt::format("{} {}", count, name_of(status)));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

void write_files(const Destinations& files, const Sheet& sheet, const std::string& json) {
  files.write("csv", [&](std::ostream& out) { out << csv_text(sheet); });
  files.write("report", [&](std::ostream& out) { out << page_text(Page::kSweep, {json}); });
  files.write("json", [&](std::ostream& out) { out << json; });
}

/// An impossible or slow point is a finding. A wrong one is a failure.
ExitStatus sweep_status(const std::vector<Point>& points, const std::vector<PointResult>& results) {
  struct Failure {
    PointStatus status;
    ExitStatus exit;
    std::string_view label;
  };
  for (const auto& [status, exit, label] :
       {Failure{PointStatus::kCrash, ExitStatus::kInternalError, "internal error"},
        Failure{PointStatus::kFault, ExitStatus::kFault, "fault"},
        Failure{PointStatus::kMismatch, ExitStatus::kMismatch, "mismatch"}}) {
    const auto found = std::ranges::find(results, status, &PointResult::status);
    if (found == results.end()) continue;
    const Point& point = points[found - results.begin()];
    std::cerr << printable(fmt::format("{}: {}: {}", label, point.label(), found->message)) << '\n';
    return exit;
  }
  require(any_ran(results), "no point could run; the first: {}", results.front().message);
  return ExitStatus::kSuccess;
}

/// A goal with no machines to choose among gets the standard ones, unless it only asks whether a
/// named machine passes.
bool needs_machines(const Arguments& arguments, const SweepRequest& request) {
  const auto varies_machine = [](const Axis& axis) {
    return std::ranges::any_of(axis.keys, is_of_machine);
  };
  return std::ranges::none_of(request.axes, varies_machine) &&
         (arguments.has("minimize") || (arguments.has("require") && !arguments.has("machine")));
}

/// For points that sort_by_cost() has ordered: whether the last machine so far is done and passes.
bool ends_in_winner(const Goal& goal, const Figures& figures, std::span<const Point> points,
                    std::span<const PointResult> results) {
  const std::size_t count = results.size();
  if (count < points.size() && points[count].machine_label() == points[count - 1].machine_label()) {
    return false;
  }
  return size_up(goal, points.first(count), results, figures).machines.back().passes;
}

std::string search_text(std::span<const Axis> axes, bool stops_early) {
  std::string text = "no machine is varied, so trying";
  for (const Axis& axis : axes) {
    text += fmt::format(" --vary {}={}", fmt::join(axis.keys, "+"), fmt::join(axis.values, ","));
  }
  return text + (stops_early ? ", from the cheapest until one passes\n" : "\n");
}

ExitStatus sweep(const Arguments& arguments) {
  Figures figures = chosen_figures(arguments);
  const std::vector<Metric> objectives =
      parse_objectives(arguments.text("pareto").value_or(std::string(kDefaultObjectives)));
  for (const Metric& objective : objectives) figures.add(objective.key);
  const std::optional<Goal> goal = chosen_goal(arguments, figures);
  SweepRequest request = chosen_sweep(arguments);
  std::vector<Axis> added;
  if (needs_machines(arguments, request)) added = standard_axes(request);
  std::ranges::copy(added, std::back_inserter(request.axes));
  std::vector<Point> points = plan_points(request);
  const std::filesystem::path folder = arguments.text("out").value_or(std::string(kDefaultFolder));
  const Destinations files(arguments, {"csv", "report", "json"},
                           {{"csv", folder / "sweep.csv"}, {"report", folder / "sweep.html"}});
  std::ostream& log = files.take_standard_output() ? std::cerr : std::cout;

  const bool stops_early = goal && !added.empty() && sort_by_cost(*goal, points, figures);
  if (!added.empty()) log << search_text(added, stops_early);
  const std::vector<PointResult> results =
      run_points(arguments, points, folder, log, [&](std::span<const PointResult> first) {
        return stops_early && ends_in_winner(*goal, figures, points, first);
      });
  points.resize(results.size());

  const Sheet columns = column_sheet(points.front(), objectives, figures);
  const Sheet sheet = sweep_sheet(points, results, objectives, figures);
  const std::optional<SizingReport> answer = answer_to(goal, points, results, sheet, figures);
  if (!goal || arguments.has("pareto")) log << front_text(points, sheet, objectives);
  if (answer) log << answer->text();
  write_files(
      files, answer ? answer->points() : sheet,
      answer ? answer->json(columns) : json_text({{"columns", columns}, {"points", sheet}}));
  log << fmt::format("\n{}; wrote {} and {}\n", tally_text(results), printable(files.path("csv")),
                     printable(files.path("report")));
  const ExitStatus status = sweep_status(points, results);
  if (status != ExitStatus::kSuccess || !answer || answer->has_winner()) return status;
  std::cerr << "no machine meets the requirements\n";
  return ExitStatus::kMismatch;
}

SavedReport load_report(const std::string& path) {
  const std::string text = read_text(path);
  return within(path, [&] { return parse_report(text); });
}

ExitStatus diff(const Arguments& arguments) {
  const Destinations files(arguments, {"csv", "json"});
  const std::span<const std::string> paths = arguments.operands();
  const SavedReport first = load_report(paths[0]);
  const ReportDiff changes = diff_reports(first, load_report(paths[1]));
  if (!files.take_standard_output()) {
    std::cout << fmt::format("a: {}\nb: {}\n\n{}", printable(paths[0]), printable(paths[1]),
                             diff_text(changes));
  }
  files.write("csv", [&](std::ostream& out) { out << csv_text(changes.layers); });
  files.write("json", [&](std::ostream& out) {
    out << json_text(
        {{"settings", changes.settings}, {"totals", changes.totals}, {"layers", changes.layers}});
  });
  return ExitStatus::kSuccess;
}

std::vector<Option> sweep_options() {
  std::vector<std::string_view> keys;
  for (const Metric& metric : metrics()) keys.push_back(metric.key);
  return {
      {"jobs,j", "N", "points to run at once (default one for each core)"},
      scheduler_option(),
      {"timeout", "SECONDS", "give up on a point after this long"},
      {"pareto", "KEY,KEY",
       fmt::format("the front's objectives, of {} (default {})", fmt::join(keys, ", "),
                   boost::replace_all_copy(std::string(kDefaultObjectives), ",", ", "))},
      {"out", "DIR",
       fmt::format("keep each point's report here, and resume from them (default {})",
                   kDefaultFolder)},
      {"csv", "FILE", "a row for each point (default DIR/sweep.csv)"},
      {"report", "FILE", "a page with the Pareto front (default DIR/sweep.html)"},
      {"json", "FILE", "write the points as JSON too"},
  };
}

}  // namespace

std::vector<Command> explore_commands() {
  return {
      {.name = "sweep",
       .operand = "MODEL...",
       .summary = "Times networks on many machines, and finds the Pareto front or the cheapest.",
       .options = joined({point_options(), goal_options(), sweep_options()}),
       .run = sweep},
      {.name = "diff",
       .operand = "A.json B.json",
       .summary = "Sets two reports of 'run --json' side by side, by layer.",
       .options = {{"csv", "FILE", "write the layers for a spreadsheet; - for standard output"},
                   {"json", "FILE", "write all of it as JSON; - for standard output"}},
       .run = diff}};
}

}  // namespace mlasim::cli
