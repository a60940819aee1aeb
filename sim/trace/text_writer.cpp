#include <fmt/compile.h>

#include <algorithm>
#include <iterator>

#include "kernels/core/names.hpp"
#include "sim/trace/numbers.hpp"
#include "sim/trace/text_format.hpp"

namespace mlasim::trace {
namespace {

void append_word(std::string_view word, std::string& line) {
  const auto is_plain = [](unsigned char letter) {
    return letter > ' ' && letter != '"' && letter != '#' && letter != '=' && letter != 0x7F;
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) {
    line += word;
    return;
  }
  line += '"';
  for (const unsigned char letter : word) {
    if (letter < ' ' || letter == '"' || letter == '\\' || letter == 0x7F) {
      line += fmt::format("\\x{:02x}", letter);
    } else {
      line += static_cast<char>(letter);
    }
  }
  line += '"';
}

void append_name(std::string_view name, std::string& line) {
  line += ' ';
  append_word(name.empty() ? "-" : name, line);
}

void append_count(std::int64_t count, std::string& line) {
  line += ' ';
  line += count == kNone ? "-" : fmt::format_int(count).c_str();
}

void append_transaction(const Event& event, std::string& line) {
  append_name(event.memory, line);
  fmt::format_to(std::back_inserter(line), FMT_COMPILE(" {:x} "), event.address);
  append_hex(event.bytes, line);
  if (std::ranges::all_of(event.bytes, &TraceByte::enabled)) return;
  std::vector<TraceByte> strobe((event.bytes.size() + 7) / 8);
  for (std::size_t i = 0; i < event.bytes.size(); ++i) {
    if (event.bytes[i].enabled) strobe[i / 8].value |= 1U << (i % 8);
  }
  line += ' ';
  append_hex(strobe, line);
}

void append_line(const Event& event, std::string& line) {
  line += name_of(event.kind);
  if (!event.is_fact()) append_count(event.cycle, line);
  if (event.kind != EventKind::kEnd) append_name(event.name, line);
  if (event.is_sequenced()) append_count(event.sequence, line);
  if (event.is_transaction()) append_transaction(event, line);
  for (const auto& [key, value] : event.fields) {
    append_name(key, line);
    line += '=';
    append_word(value, line);
  }
}

}  // namespace

std::string version_line() { return fmt::format("{} {}", kTraceMagic, kTraceVersion); }

std::string to_line(const Event& event) {
  std::string line;
  append_line(event, line);
  return line;
}

TraceWriter::TraceWriter(const std::filesystem::path& path) : output_(path) {
  output_.write(version_line() + '\n');
}

void TraceWriter::put(const Event& event) {
  line_.clear();
  append_line(event, line_);
  line_ += '\n';
  output_.write(line_);
}

}  // namespace mlasim::trace
