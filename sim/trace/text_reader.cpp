#include <algorithm>

#include "kernels/core/error.hpp"
#include "kernels/core/names.hpp"
#include "sim/trace/ending.hpp"
#include "sim/trace/numbers.hpp"
#include "sim/trace/text_format.hpp"

namespace mlasim::trace {
namespace {

constexpr std::size_t kLongestShown = 40;

/// Takes the words of a line in turn.
class Words {
 public:
  explicit Words(std::string_view line) : rest_(line) {}

  bool at_end() {
    while (!rest_.empty() && is_blank(rest_.front())) rest_.remove_prefix(1);
    return rest_.empty() || rest_.front() == '#';
  }
  /// Whether the next word is there, and is not a KEY=VALUE.
  bool at_operand() { return !at_end() && Words(rest_).word("").find('=') == std::string::npos; }

  std::string_view word(std::string_view what) {
    require(!at_end(), "the line ends where {} should be", what);
    std::size_t length = 1;
    while (length < rest_.size() && !is_blank(rest_[length])) ++length;
    return take(length);
  }

  void text(std::string_view what, std::string& text) {
    if (at_end() || rest_.front() != '"') {
      text = word(what);
      return;
    }
    const std::size_t close = rest_.find('"', 1);
    require(close != std::string_view::npos, "{} has no closing quote", what);
    text = unescaped(take(close + 1).substr(1, close - 1));
  }

  std::int64_t count(std::string_view what) {
    const std::string_view digits = word(what);
    if (digits == "-") return kNone;
    const std::uint64_t value = to_unsigned(digits, 10).value_or(kMaxCount);
    require(value < kMaxCount, "{} must be a decimal number under 2^58 or a dash, not '{:.{}}'",
            what, digits, kLongestShown);
    return static_cast<std::int64_t>(value);
  }

  void field(Field& field) {
    const std::string_view first = Words(rest_).word("a field");
    const std::size_t equals = first.find('=');
    require(equals != std::string_view::npos && equals > 0, "expected KEY=VALUE, not '{:.{}}'",
            first, kLongestShown);
    field.key = lower_case(take(equals + 1).substr(0, equals));
    text("a value", field.value);
  }

 private:
  static bool is_blank(char letter) { return static_cast<unsigned char>(letter) <= ' '; }

  static std::string unescaped(std::string_view text) {
    std::string result;
    while (!text.empty()) {
      const auto code = text.starts_with("\\x") && text.size() >= 4
                            ? to_unsigned(text.substr(2, 2), 16)
                            : std::nullopt;
      result += code ? static_cast<char>(*code) : text.front();
      text.remove_prefix(code ? 4 : 1);
    }
    return result;
  }

  std::string_view take(std::size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  std::string_view rest_;
};

EventKind kind_of(std::string_view word) {
  if (word == "write") return EventKind::kWrite;
  if (word == "retire") return EventKind::kRetire;
  return from_name<EventKind>("kind of line", word.substr(0, kLongestShown));
}

void read_name(Words& words, std::string_view what, std::string& name) {
  words.text(what, name);
  if (std::ranges::any_of(name, [](char letter) { return letter >= 'A' && letter <= 'Z'; })) {
    name = lower_case(name);
  }
  if (name.size() == 1 && name.front() == '-') name.clear();
}

/// As C's %#x prints it, an address has no zeros after its 0x. Verilog's %h pads with zeros, and
/// its x is an unknown digit.
std::string_view address_digits(std::string_view word) {
  const bool has_prefix = word.size() > 2 && word.starts_with("0x") && word[2] != '0';
  return has_prefix ? word.substr(2) : word;
}

void read_transaction(Words& words, Event& event) {
  read_name(words, "the memory", event.memory);
  const std::string_view address = address_digits(words.word("the address"));
  const std::string_view data = words.word("the data");
  set_transaction(address, data, words.at_operand() ? words.word("") : "", event);
}

void require_hex(std::string_view what, std::string_view text, std::vector<TraceByte>& bytes) {
  require(read_hex(text, bytes), "{} must be hexadecimal, not '{:.{}}'", what, text, kLongestShown);
}

void require_version(std::string_view line) {
  Words words(line);
  require(lower_case(words.word("")) == kTraceMagic,
          "not a trace, which starts with '{}'; another log needs a map", version_line());
  const std::int64_t version = words.count("the version");
  require(version >= 1 && version <= kTraceVersion,
          "the trace has version {}, but this mlasim reads up to version {}", version,
          kTraceVersion);
}

}  // namespace

void set_transaction(std::string_view address, std::string_view data, std::string_view strobe,
                     Event& event, std::optional<std::size_t> size) {
  require_hex("the address", address, event.bytes);
  if (has_unknown(event.bytes)) return make_unknown("address", address, event);
  while (event.bytes.size() > sizeof event.address && event.bytes.back().value == 0) {
    event.bytes.pop_back();
  }
  require(event.bytes.size() <= sizeof event.address, "the address has over 64 bits");
  event.address = low_bits(event.bytes);

  require_hex("the data", data, event.bytes);
  if (size) {
    const std::span dropped = std::span(event.bytes).subspan(std::min(*size, event.bytes.size()));
    require(std::ranges::count(dropped, TraceByte{}) == std::ssize(dropped),
            "the data {:.{}} does not fit in 'bytes' = {}", data, kLongestShown, *size);
    event.bytes.resize(*size);
  }
  if (strobe.empty()) return;
  thread_local std::vector<TraceByte> enables;
  require_hex("the strobe", strobe, enables);
  if (!apply_strobe(enables, event.bytes)) make_unknown("strobe", strobe, event);
}

bool parse_line(std::string_view line, Event& event) {
  Words words(line);
  if (words.at_end()) return false;
  event.reset(kind_of(words.word("")));
  if (event.kind == EventKind::kEnd) {
    if (words.at_operand()) event.cycle = words.count("the cycle");
  } else {
    if (!event.is_fact()) event.cycle = words.count("the cycle");
    read_name(words, event.is_fact() ? "a name" : "the unit", event.name);
    require(event.is_transaction() || !event.name.empty(),
            "only a write or a read may lack a unit");
  }
  if (event.is_sequenced()) event.sequence = words.count("the sequence number");
  if (event.is_transaction()) read_transaction(words, event);
  while (!words.at_end()) words.field(event.fields.emplace_back());
  if (event.kind == EventKind::kEnd) has_stopped(event);
  return true;
}

TraceReader::TraceReader(Input input) : input_(std::move(input)) {
  while (const auto line = input_.line()) {
    if (Words(*line).at_end()) continue;
    if (!input_.line_was_ended() && version_line().starts_with(*line)) return;
    within(fmt::format("{}:{}", input_.name(), input_.line_number()),
           [&] { require_version(*line); });
    return;
  }
}

bool TraceReader::next(Event& event) {
  while (const auto line = input_.line()) {
    // A simulator that dies leaves part of a line, which may well look like a whole one.
    const bool whole = input_.line_was_ended();
    try {
      if (!parse_line(*line, event)) continue;
      require(!ended_, "the trace goes on after its 'end'");
    } catch (const InputError& error) {
      if (!whole && !ended_) return false;
      refuse("{}:{}: {}", input_.name(), input_.line_number(), error.what());
    }
    ended_ = event.kind == EventKind::kEnd;
    return whole || ended_;
  }
  return false;
}

}  // namespace mlasim::trace
