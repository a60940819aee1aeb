#include "sim/cli/manual_page.hpp"

#include <fmt/format.h>

namespace mlasim::cli {
namespace {

/// Roff that prints `text` as it would be typed, and takes none of its lines for a request.
std::string escaped(std::string_view text) {
  std::string roff;
  for (const char letter : text) {
    if (letter == '.' && (roff.empty() || roff.ends_with('\n'))) roff += "\\&";
    switch (letter) {
      case '\\':
        roff += "\\e";
        break;
      case '-':
        roff += "\\-";
        break;
      case '\'':
        roff += "\\(aq";
        break;
      case '`':
        roff += "\\(ga";
        break;
      case '^':
        roff += "\\(ha";
        break;
      case '~':
        roff += "\\(ti";
        break;
      default:
        roff += letter;
    }
  }
  return roff;
}

std::string option_entry(const Option& option) {
  const std::string_view names = option.name;
  const std::size_t comma = names.find(',');
  std::string entry = ".TP\n";
  if (comma != std::string_view::npos) entry += fmt::format(R"(\fB\-{}\fR, )", names[comma + 1]);
  entry += fmt::format(R"(\fB\-\-{}\fR)", escaped(names.substr(0, comma)));
  if (!option.value.empty()) {
    const std::string value = fmt::format(R"(\fI{}\fR)", escaped(option.value));
    entry += option.implied.empty() ? fmt::format(" {}", value) : fmt::format(" [{}]", value);
  }
  return fmt::format("{}\n{}\n", entry, escaped(option.help));
}

std::string command_section(const Command& command) {
  std::string section = fmt::format(".SS mlasim {}{}{}\n{}\n", escaped(command.name),
                                    command.operand.empty() ? "" : " ", escaped(command.operand),
                                    escaped(command.summary));
  for (const Option& option : command.options) section += option_entry(option);
  return section;
}

}  // namespace

std::string manual_page(std::string_view version, std::string_view summary, std::string_view notes,
                        std::span<const Command> commands) {
  std::string sections;
  for (const Command& command : commands) sections += command_section(command);
  return fmt::format(R"(.TH MLASIM 1 "" "mlasim {}" "User Commands"
.nh
.ad l
.SH NAME
mlasim \- {}
.SH SYNOPSIS
\fBmlasim\fR \fICOMMAND\fR [\fIoptions\fR]
.br
\fBmlasim\fR [\fICOMMAND\fR] \fB\-\-help\fR
.br
\fBmlasim \-\-version\fR | \fB\-\-manual\fR
.SH DESCRIPTION
{}.PP
An option whose value ends in three dots may be repeated.
.SH COMMANDS
{}.SH SEE ALSO
The full manual is the folder \fIdocs\fR of the source, which is installed as \fIshare/doc/mlasim\fR.
)",
                     version, escaped(summary), escaped(notes), sections);
}

}  // namespace mlasim::cli
