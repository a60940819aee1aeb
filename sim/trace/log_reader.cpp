#include "sim/trace/log_reader.hpp"

#include <algorithm>
#include <boost/regex.hpp>
#include <map>

#include "kernels/core/error.hpp"
#include "kernels/core/names.hpp"
#include "sim/trace/ending.hpp"
#include "sim/trace/mapped_source.hpp"
#include "sim/trace/numbers.hpp"
#include "sim/trace/text_format.hpp"

namespace mlasim::trace {
namespace {

constexpr std::array kMapKeys{"line", "period"};
constexpr std::array kLineKeys{"kind",    "pattern", "unit", "stream", "memory",    "hex",
                               "decimal", "bytes",   "base", "period", "word_bytes"};
constexpr std::array kKinds{"write", "read", "retire", "item", "end"};
/// Groups with any other name become fields.
constexpr std::array kPlaceGroups{"cycle", "unit", "stream", "sequence"};
constexpr std::array kTransactionGroups{"memory", "address", "data", "strobe"};
constexpr std::uint64_t kMaxBytes = 4096;

bool contains(const auto& list, const std::string& name) {
  return std::find(list.begin(), list.end(), name) != list.end();
}

/// The names of the groups, in either of the usual spellings; `pattern` is left with Perl's.
std::vector<std::string> group_names(std::string& pattern) {
  for (std::size_t at = 0; (at = pattern.find("(?P<", at)) != std::string::npos;) {
    pattern.erase(at + 2, 1);
  }
  std::vector<std::string> names;
  for (std::size_t at = 0; (at = pattern.find("(?<", at)) != std::string::npos;) {
    at += 3;
    const std::string name = pattern.substr(at, pattern.find('>', at) - at);
    if (!name.starts_with('=') && !name.starts_with('!') && !contains(names, name)) {
      names.push_back(name);
    }
  }
  return names;
}

/// The groups that `key` lists, in lower case, as a rule knows them.
std::vector<std::string> group_keys(const Section& table, std::string_view key) {
  std::vector<std::string> keys = table.texts(key);
  for (std::string& name : keys) name = lower_case(name);
  return keys;
}

/// Gives a negative number `size` bytes, or more if it needs them.
void extend_sign(std::vector<TraceByte>& number, std::size_t size) {
  constexpr TraceByte kOnes{0xFF};
  number.resize(std::max(number.size(), size), kOnes);
  while (number.size() > size && number.back() == kOnes && number.rbegin()[1].value >= 0x80) {
    number.pop_back();
  }
}

/// One kind of line.
class Rule {
 public:
  explicit Rule(const Section& table)
      : kind_(from_name<EventKind>("kind",
                                   kKinds.at(choose("kind", table.required_text("kind"), kKinds)))),
        hex_(group_keys(table, "hex")),
        decimal_(group_keys(table, "decimal")),
        bytes_(table.number("bytes")),
        base_(table.number("base").value_or(0)),
        period_(table.number("period").value_or(1)),
        word_bytes_(table.number("word_bytes").value_or(1)) {
    table.allow_only(kLineKeys);
    require(period_ > 0, "'period' cannot be 0");
    require(bytes_.value_or(1) - 1 < kMaxBytes, "'bytes' is 1 to {}", kMaxBytes);
    std::string pattern = table.required_text("pattern");
    for (const std::string& name : group_names(pattern)) {
      groups_.push_back({lower_case(name), name});
    }
    try {
      pattern_.assign(pattern);
    } catch (const boost::regex_error& error) {
      refuse("the pattern is malformed: {}", error.what());
    }
    for (const char* key : {"unit", "stream", "memory"}) {
      if (const auto fixed = table.text(key)) fixed_[key] = *fixed;
    }
    check_groups();
  }

  bool ends() const { return kind_ == EventKind::kEnd; }
  bool retires() const { return kind_ == EventKind::kRetire; }
  /// The memory that it writes with no instruction, if that is always the same one.
  std::string bus() const {
    const bool is_bus = kind_ == EventKind::kWrite && !has("unit") && fixed_.contains("memory");
    return is_bus ? lower_case(fixed_.at("memory")) : "";
  }

  bool read(std::string_view line, Event& event) {
    if (!search(line)) return false;
    event.reset(kind_);
    event.name = lower_case(text(kind_ == EventKind::kItem ? "stream" : "unit"));
    require(ends() || event.is_transaction() || !event.name.empty(), "its unit or stream is empty");
    event.sequence = count("sequence");
    event.cycle = count("cycle");
    if (event.cycle != kNone) event.cycle /= static_cast<std::int64_t>(period_);
    for (const auto& [key, name] : groups_) {
      if (contains(kPlaceGroups, key) || !match_[name].matched) continue;
      if (event.is_transaction() && contains(kTransactionGroups, key)) continue;
      event.fields.push_back({key, number_text(key)});
    }
    if (event.is_transaction()) read_transaction(event);
    if (ends()) has_stopped(event);
    return true;
  }

 private:
  bool has(const std::string& key) const {
    return fixed_.contains(key) || std::ranges::count(groups_, key, &Field::key) > 0;
  }

  void check_groups() const {
    std::vector<std::string> needed;
    if (kind_ == EventKind::kRetire) needed = {"unit"};
    if (kind_ == EventKind::kItem) needed = {"stream"};
    if (Event{kind_}.is_transaction()) needed = {"memory", "address", "data"};
    for (const auto* list : {&hex_, &decimal_}) {
      needed.insert(needed.end(), list->begin(), list->end());
    }
    for (const std::string& key : needed) {
      require(has(key), "the pattern needs a group (?<{}>...)", key);
    }
    require(!contains(decimal_, "data") || bytes_ || !Event{kind_}.is_transaction(),
            "decimal data needs 'bytes'");
  }

  bool search(std::string_view line) {
    try {
      return boost::regex_search(line.data(), line.data() + line.size(), match_, pattern_);
    } catch (const std::runtime_error&) {
      refuse("a pattern takes too long on this line; avoid repeats within repeats");
    }
  }

  std::string text(const std::string& key) const {
    const auto group = std::ranges::find(groups_, key, &Field::key);
    if (group != groups_.end() && match_[group->value].matched) return match_[group->value].str();
    return fixed_.contains(key) ? fixed_.at(key) : "";
  }

  /// As a field spells it.
  std::string number_text(const std::string& key) const {
    std::string digits = text(key);
    const bool has_prefix = digits.starts_with("0x") || digits.find('\'') != std::string::npos;
    return contains(hex_, key) && !has_prefix && !digits.empty() ? "0x" + digits : digits;
  }

  std::int64_t count(const std::string& key) const {
    const std::string digits = number_text(key);
    if (digits.empty()) return kNone;
    const std::uint64_t value = to_unsigned(digits).value_or(kMaxCount);
    require(value < kMaxCount, "the {} must be a whole number, not '{:.40}'", key, digits);
    return static_cast<std::int64_t>(value);
  }

  /// Without a 0x. In 0X, the X is a digit that is partly unknown.
  std::string hex_text(const std::string& key) const {
    std::string digits = text(key);
    if (!contains(decimal_, key) || digits.empty()) {
      return digits.size() > 2 && digits.starts_with("0x") ? digits.substr(2) : digits;
    }
    std::optional<std::vector<TraceByte>> number = field_number(digits);
    if (!number) refuse("the {} must be a decimal number, not '{:.40}'", key, digits);
    const std::size_t size = key == "data" ? bytes_.value_or(1) : sizeof(std::uint64_t);
    if (digits.starts_with('-') && !number->empty()) extend_sign(*number, size);
    number->resize(std::max(number->size(), size));
    digits.clear();
    append_hex(*number, digits);
    return digits;
  }

  void read_transaction(Event& event) const {
    event.memory = lower_case(text("memory"));
    set_transaction(hex_text("address"), hex_text("data"), hex_text("strobe"), event, bytes_);
    event.address = event.address * word_bytes_ - base_;
  }

  EventKind kind_;
  std::vector<std::string> hex_;
  std::vector<std::string> decimal_;
  std::optional<std::uint64_t> bytes_;
  std::uint64_t base_;
  std::uint64_t period_;
  std::uint64_t word_bytes_;
  std::vector<Field> groups_;  ///< Each name in lower case, and as the pattern has it.
  std::map<std::string, std::string> fixed_;
  boost::regex pattern_;
  boost::cmatch match_;
};

class LogReader : public MappedSource {
 public:
  LogReader(Input input, const Section& map) : input_(std::move(input)) {
    for (const Section& table : within(map.where, [&] { return map.tables("line"); })) {
      within(table.where, [&] { rules_.emplace_back(table.over(map)); });
      if (!rules_.back().bus().empty()) buses_.push_back(rules_.back().bus());
    }
    require(!rules_.empty(), "{}: has no [[line]], so cannot read the text log {}", map.where,
            input_.name());
    within(map.where, [&] { map.allow_only(kMapKeys); });
  }

  bool has_retire_rule() const override { return std::ranges::any_of(rules_, &Rule::retires); }

  bool next(Event& event) override {
    if (!buses_.empty()) {
      event = {.kind = EventKind::kBus, .name = buses_.back()};
      buses_.pop_back();
      return true;
    }
    if (ended_) return false;
    while (const auto line = input_.line()) {
      if (!read(*line, event)) continue;
      ended_ = event.kind == EventKind::kEnd;
      return true;
    }
    ended_ = true;
    event.reset(EventKind::kEnd);
    return !input_.is_cut() && std::ranges::none_of(rules_, &Rule::ends);
  }

 private:
  bool read(std::string_view line, Event& event) {
    try {
      return std::ranges::any_of(rules_, [&](Rule& rule) { return rule.read(line, event); });
    } catch (const InputError& error) {
      refuse("{}:{}: {}", input_.name(), input_.line_number(), error.what());
    }
  }

  Input input_;
  std::vector<Rule> rules_;
  std::vector<std::string> buses_;  ///< Yet to be announced.
  bool ended_ = false;
};

}  // namespace

std::unique_ptr<EventSource> read_log(Input input, const Section& map) {
  return std::make_unique<LogReader>(std::move(input), map);
}

}  // namespace mlasim::trace
