#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace mlasim {

enum class Page : std::uint8_t { kRun, kSweep, kQuantize };

/// One HTML file that loads nothing. It holds the JSON `documents`, and the style and scripts of
/// sim/report/page that draw them.
std::string page_text(Page page, const std::vector<std::string>& documents);

}  // namespace mlasim
