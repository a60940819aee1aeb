#include "sim/report/page.hpp"

#include <fmt/format.h>

#include <string_view>

namespace mlasim {
namespace {

#include "page_files.inc"

/// Only a "<" could end the script element that holds the data, and JSON has it only in strings.
std::string inert(std::string_view json) {
  std::string text;
  for (const char& letter : json) text += letter == '<' ? "\\u003c" : std::string_view(&letter, 1);
  return text;
}

}  // namespace

std::string page_text(Page page, const std::vector<std::string>& documents) {
  std::string own(page == Page::kSweep ? kSweepJs : kQuantizeJs);
  if (page == Page::kRun) own = fmt::format("{}{}", kRunChartsJs, kRunJs);
  return fmt::format(kPageHtml, fmt::arg("style", kPageCss),
                     fmt::arg("data", inert(fmt::format("[{}]", fmt::join(documents, ",")))),
                     fmt::arg("script", fmt::format("{}{}{}", kPageJs, kPlotJs, own)));
}

}  // namespace mlasim
