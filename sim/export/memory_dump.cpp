#include "sim/export/memory_dump.hpp"

#include <algorithm>

#include "kernels/core/error.hpp"
#include "kernels/core/file.hpp"
#include "kernels/core/text.hpp"
#include "sim/trace/numbers.hpp"

namespace mlasim::stimulus {
namespace {

constexpr std::string_view kBlanks = " \t\r\n\f";
constexpr std::uint64_t kMaxWordAddress = std::uint64_t{1} << 48;

/// The words and @addresses of a $readmemh file, without its comments.
class Tokens {
 public:
  explicit Tokens(const SharedBytes& file)
      : text_(as_text(file.span())), rest_(without_byte_order_mark(text_)) {}

  /// Empty at the end.
  std::string_view next() {
    skip_to(rest_.find_first_not_of(kBlanks));
    while (rest_.starts_with("//") || rest_.starts_with("/*")) {
      const bool is_block = rest_.starts_with("/*");
      skip_to(is_block ? rest_.find("*/", 2) : rest_.find_first_of("\r\n"));
      if (is_block) skip_to(2);
      skip_to(rest_.find_first_not_of(kBlanks));
    }
    const std::string_view token = rest_.substr(0, rest_.find_first_of(" \t\r\n\f/", 1));
    skip_to(token.size());
    return token;
  }

  std::int64_t line() const {
    return 1 + std::ranges::count(text_.substr(0, text_.size() - rest_.size()), '\n');
  }

 private:
  void skip_to(std::size_t position) { rest_.remove_prefix(std::min(position, rest_.size())); }

  std::string_view text_;
  std::string_view rest_;
};

std::optional<std::uint64_t> address_in(std::string_view token) {
  return token.starts_with('@') ? trace::to_unsigned(token.substr(1), 16) : std::nullopt;
}

bool has_binary_name(const std::filesystem::path& path) {
  return lower_case(path.extension().string()) == ".bin";
}

trace::Event dumped_write() { return {.kind = trace::EventKind::kWrite, .memory = "dump"}; }

}  // namespace

bool MemoryDump::is_dump(const std::filesystem::path& path) {
  std::error_code ignored;
  if (has_binary_name(path) || lower_case(path.extension().string()) == ".hex") return true;
  if (!std::filesystem::is_regular_file(path, ignored)) return false;
  const SharedBytes file = map_file(path);
  const std::string_view first = Tokens(file).next();
  std::vector<trace::TraceByte> bytes;
  return address_in(first) || (!first.empty() && trace::read_hex(first, bytes));
}

MemoryDump::MemoryDump(const std::filesystem::path& path)
    : file_(map_file(path)), is_binary_(has_binary_name(path)) {
  if (is_binary_) return;
  Tokens tokens(file_);
  std::vector<trace::TraceByte> bytes;
  for (std::string_view token = tokens.next(); !token.empty(); token = tokens.next()) {
    if (address_in(token).value_or(kMaxWordAddress) < kMaxWordAddress) {
      has_addresses_ = true;
      continue;
    }
    if (!trace::read_hex(token, bytes) || std::ssize(bytes) > kMaxWordBytes) {
      refuse("{}:{}: '{}' is neither a word of hex nor an @address", path.string(), tokens.line(),
             token.substr(0, 40));
    }
    ++words_;
    const std::size_t digits = token.size() - std::ranges::count(token, '_');
    fewest_digits_ = std::min(fewest_digits_, digits);
    most_digits_ = std::max(most_digits_, digits);
    word_bytes_ = std::max(word_bytes_, static_cast<int>(bytes.size()));
  }
}

std::int64_t MemoryDump::replay(const Placement& placement, std::optional<std::int64_t> origin,
                                trace::EventSink& sink) const {
  // Words without their leading zeros do not show how wide they are.
  WordFormat word = placement.word;
  if (fewest_digits_ == most_digits_ || word_bytes_ > word.bytes) word.bytes = word_bytes_;

  const std::int64_t size = is_binary_ ? std::ssize(file_) : words_ * word.bytes;
  const bool from_zero = has_addresses_ || size >= placement.base + placement.bytes;
  const std::int64_t start = origin.value_or(from_zero ? 0 : placement.base);
  if (!is_binary_) {
    replay_hex(word, start, sink);
    return start;
  }

  trace::Event event = dumped_write();
  for (std::int64_t offset = 0; offset < size; offset += kMaxWordBytes) {
    event.address = start + offset;
    event.bytes.resize(std::min<std::int64_t>(kMaxWordBytes, size - offset));
    std::ranges::transform(
        file_.span().subspan(offset, event.bytes.size()), event.bytes.begin(),
        [](std::byte byte) { return trace::TraceByte{std::to_integer<std::uint8_t>(byte)}; });
    sink.put(event);
  }
  return start;
}

void MemoryDump::replay_hex(WordFormat word, std::int64_t origin, trace::EventSink& sink) const {
  trace::Event event = dumped_write();
  event.address = origin;
  Tokens tokens(file_);
  for (std::string_view token = tokens.next(); !token.empty(); token = tokens.next()) {
    if (const auto address = address_in(token)) {
      event.address = origin + *address * word.bytes;
      continue;
    }
    trace::read_hex(token, event.bytes);
    event.bytes.resize(word.bytes);
    if (word.order == ByteOrder::kBig) std::ranges::reverse(event.bytes);
    sink.put(event);
    event.address += word.bytes;
  }
}

}  // namespace mlasim::stimulus
