#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "sim/cli/sweep_request.hpp"
#include "sim/explore/sizing_report.hpp"
#include "sim/python/conversions.hpp"
#include "sim/python/options.hpp"
#include "sim/report/page.hpp"
#include "sim/report/saved_report.hpp"

namespace mlasim::python {
namespace {

/// The points that Python has run, to be told as the command tells its own.
class SweepRecord {
 public:
  /// `goal` is the models' names, with any --require, --minimize and --area.
  SweepRecord(const std::optional<std::string>& objectives, const nb::list& goal)
      : objectives_(parse_objectives(objectives ? *objectives : kDefaultObjectives)) {
    const cli::Arguments arguments = parse_options("sweep", goal);
    figures_ = Figures(cli::chosen_area(arguments));
    goal_ = cli::chosen_goal(arguments, figures_);
  }

  /// `outcome` is the run's JSON if the point is ok, and otherwise a message.
  void add(std::string model, decltype(Point::choices) choices, std::optional<Machine> machine,
           const std::string& status, const std::string& outcome) {
    PointResult result{.status = from_name<PointStatus>("status", status)};
    if (result.status == PointStatus::kOk) {
      result.run = parse_report(outcome).run;
    } else {
      result.message = outcome;
    }
    results_.push_back(std::move(result));
    points_.push_back(
        {.model = std::move(model), .choices = std::move(choices), .machine = std::move(machine)});
  }

  /// As JSON, a table, a page and a spreadsheet.
  nb::tuple views() const {
    Sheet sheet = sweep_sheet(points_, results_, objectives_, figures_);
    for (Record& record : sheet) {
      std::erase_if(record.cells, [](const auto& cell) { return cell.first == "report"; });
    }
    const Sheet columns = column_sheet(points_.at(0), objectives_, figures_);
    const std::optional<SizingReport> answer = answer_to(goal_, points_, results_, sheet, figures_);
    if (answer) sheet = answer->points();
    const std::string json =
        answer ? answer->json(columns) : json_text({{"columns", columns}, {"points", sheet}});
    return nb::make_tuple(to_str(json), to_str(table_text(sheet) + (answer ? answer->text() : "")),
                          to_str(page_text(Page::kSweep, {json})), to_str(csv_text(sheet)));
  }

 private:
  std::vector<Metric> objectives_;
  Figures figures_;
  std::optional<Goal> goal_;
  std::vector<Point> points_;
  std::vector<PointResult> results_;
};

}  // namespace

void bind_sweep(nb::module_& module) {
  nb::class_<SweepRecord>(module, "SweepRecord")
      .def(nb::init<std::optional<std::string>, nb::list>(), nb::arg().none(), nb::arg())
      .def("add", &SweepRecord::add, nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg())
      .def("views", &SweepRecord::views);
  module.def("varied_keys", [](const std::string& keys) { return parse_axis(keys + "=0").keys; });
  module.attr("MAX_POINTS") = kMaxPoints;
}

}  // namespace mlasim::python
