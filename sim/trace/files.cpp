#include "sim/trace/files.hpp"

#include <algorithm>

#include "kernels/core/error.hpp"
#include "kernels/core/text.hpp"
#include "sim/trace/log_reader.hpp"
#include "sim/trace/waveform/fst.hpp"
#include "sim/trace/waveform/sampler.hpp"
#include "sim/trace/waveform/vcd_writer.hpp"

namespace mlasim::trace {
namespace {

using namespace std::string_view_literals;

constexpr int kTextPerNull = 8;

enum class Format : std::uint8_t { kTrace, kVcd, kFst, kLog };

/// Without a last .gz.
std::string extension_of(const std::filesystem::path& path) {
  const std::string last = lower_case(path.extension().string());
  return last == ".gz" ? lower_case(path.stem().extension().string()) : last;
}

void refuse_closed_formats(const std::string& name, std::string_view head) {
  const std::string extension = extension_of(name);
  const bool has_fsdb_mark = head.find("\x04\x03\x02\x01"sv) < 16 || head.find("FSDB") < 64;
  require(extension != ".fsdb" && !has_fsdb_mark,
          "{}: FSDB is a closed format; convert it with Verdi's 'fsdb2vcd FILE.fsdb -o FILE.vcd'",
          name);
  require(extension != ".vpd", "{}: VPD is a closed format; convert it with vpd2vcd", name);
  require(extension != ".wlf", "{}: WLF is a closed format; convert it with wlf2vcd", name);
}

bool starts_as_trace(std::string_view text) {
  bool has_comment = false;
  for (;; has_comment = true) {
    text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
    if (!text.starts_with('#')) break;
    text.remove_prefix(std::min(text.find_first_of("\r\n"), text.size()));
  }
  // Every line of a ModelSim transcript starts as a comment does.
  if (text.empty()) return !has_comment;
  return kTraceMagic.starts_with(lower_case(text.substr(0, kTraceMagic.size())));
}

bool starts_as_vcd(std::string_view text) {
  const std::size_t first = text.find_first_not_of(" \t\r\n");
  if (first == std::string_view::npos) return false;
  const auto opens = [&](std::string_view word) {
    return lower_case(text.substr(first, word.size())) == word;
  };
  // Some tools print a banner first.
  return std::ranges::any_of(
             std::array{"$date", "$version", "$timescale", "$comment", "$scope", "$var"}, opens) ||
         (text.find("$var ") != std::string_view::npos &&
          text.find("$end") != std::string_view::npos);
}

Format format_of(const Input& input) {
  const std::string_view text = input.window();
  // Its first block is the header, of 329 bytes, or else a wrapper around the compressed whole.
  if (text.starts_with("\0\0\0\0\0\0\0\x01\x49"sv) || text.starts_with("\xFE\0\0"sv)) {
    return Format::kFst;
  }
  if (starts_as_trace(text)) return Format::kTrace;
  const std::string_view head = text.substr(0, 512);
  // A log may hold a few, where a simulator has printed a string that is padded with them.
  const bool is_binary = std::ranges::count(head, '\0') * kTextPerNull > std::ssize(head);
  if (!is_binary && starts_as_vcd(text)) return Format::kVcd;
  refuse_closed_formats(input.name(), is_binary ? head : "");
  require(!is_binary, "{}: is neither text nor FST; convert it to VCD", input.name());
  return Format::kLog;
}

}  // namespace

std::unique_ptr<EventSource> TraceFile::open() const {
  Input input(path);
  const Format format = format_of(input);
  if (format == Format::kTrace || (format == Format::kLog && !map)) {
    return std::make_unique<TraceReader>(std::move(input));
  }
  if (!map) refuse("{}: a waveform needs a signal map; give one with --map", input.name());
  const Section tables = Section::load(*map, kMapVersion);
  if (format == Format::kLog) return read_log(std::move(input), tables);
  require(tables.tables("line").empty(), "{}: is for a text log, but {} is a waveform", *map,
          input.name());
  return sample_waveform(format == Format::kFst ? read_fst(path) : std::move(input), tables);
}

Replay TraceFile::replay() const {
  std::error_code ignored;
  if (path == "-" || !std::filesystem::is_regular_file(path, ignored)) return {};
  return [file = *this](EventSink& sink) { copy_events(*file.open(), sink); };
}

VcdReader open_waveform(const std::string& path) {
  Input input(path);
  require(!input.window().empty(), "{}: is empty", input.name());
  const Format format = format_of(input);
  require(format == Format::kVcd || format == Format::kFst, "{}: is not a VCD or FST waveform",
          input.name());
  return VcdReader(format == Format::kFst ? read_fst(path) : std::move(input));
}

std::unique_ptr<EventFile> create_trace(const std::filesystem::path& path) {
  const std::string extension = extension_of(path);
  require(extension != ".fst" && extension != ".fsdb",
          "{}: the one waveform that can be written is VCD", path.string());
  if (extension == ".vcd") return vcd_writer(path);
  return std::make_unique<TraceWriter>(path);
}

}  // namespace mlasim::trace
