#pragma once

#include <string_view>

#include "sim/report/sheet.hpp"

namespace mlasim {

/// What report_json() wrote, read back by key, so that a new counter needs no new code here. The
/// members of a nested object have keys such as "outer.inner". Arrays are left out.
struct SavedReport {
  Record run;
  Record machine;
  Sheet layers;
};

/// Refuses what is not a run's report, and one of a later version.
SavedReport parse_report(std::string_view text);

/// One of the sheets that json_text() wrote.
Sheet parse_sheet(std::string_view text, std::string_view name);

}  // namespace mlasim
