#include "sim/import/scalesim/csv.hpp"

#include <algorithm>
#include <array>
#include <boost/algorithm/string/replace.hpp>
#include <ranges>

#include "kernels/core/error.hpp"
#include "kernels/core/text.hpp"

namespace mlasim::scalesim {
namespace {

/// With plain line ends and spaces, and no byte-order marks.
std::string plain(std::string_view original) {
  std::string text(original);
  boost::replace_all(text, "\r\n", "\n");
  boost::replace_all(text, "\r", "\n");
  boost::replace_all(text, "\uFEFF", "");
  boost::replace_all(text, "\u00A0", " ");
  return text + '\n';
}

char separator_of(std::string_view text) {
  const auto lines_with = [&](char separator) {
    return std::ranges::count_if(std::views::split(text, '\n'), [&](const auto& line) {
      return std::ranges::count(line, separator) >= 2;
    });
  };
  const char best = std::ranges::max(std::array{',', ';', '\t', '|'}, {}, lines_with);
  return lines_with(best) > 0 ? best : ' ';
}

/// Takes cells off the front of a text that ends in a line break.
class CellReader {
 public:
  explicit CellReader(std::string_view text) : rest_(text), separator_(separator_of(text)) {}

  bool done() const { return rest_.empty(); }

  CsvRow row() {
    CsvRow row{.line = line_};
    for (char end = separator_; end != '\n'; end = take()) row.cells.push_back(cell());
    while (!row.cells.empty() && row.cells.back().empty()) row.cells.pop_back();
    return row;
  }

 private:
  char take() {
    const char letter = rest_.front();
    rest_.remove_prefix(1);
    if (letter == '\n') ++line_;
    return letter;
  }

  std::string cell() {
    while (rest_.front() == ' ') take();
    std::string text = rest_.front() == '"' ? quoted() : "";
    while (rest_.front() != separator_ && rest_.front() != '\n') {
      // A remark after a number is a cell of its own. A name may be "Conv #1".
      const bool remark = rest_.starts_with(" #") || rest_.starts_with(" //");
      if (remark && text.find_first_not_of("0123456789 ") == std::string::npos) break;
      text += take();
    }
    return std::string(trimmed(text));
  }

  /// Between quotes, a doubled quote stands for one.
  std::string quoted() {
    const int first_line = line_;
    std::string text;
    for (take();; text += take()) {
      require(!done(), "line {}: a quote is never closed", first_line);
      if (rest_.front() != '"') continue;
      take();
      if (rest_.front() != '"') return text;
    }
  }

  std::string_view rest_;
  char separator_;
  int line_ = 1;
};

}  // namespace

std::vector<CsvRow> read_csv(std::string_view text) {
  require(text.find('\0') == std::string_view::npos,
          "is UTF-16 or not text at all; save it as CSV in UTF-8");
  const std::string whole = plain(text);
  std::vector<CsvRow> rows;
  for (CellReader reader(whole); !reader.done();) {
    if (CsvRow row = reader.row(); !row.cells.empty()) rows.push_back(std::move(row));
  }
  return rows;
}

}  // namespace mlasim::scalesim
