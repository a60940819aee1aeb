#include "sim/import/graph_text/scanner.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "kernels/core/error.hpp"
#include "kernels/core/text.hpp"
#include "sim/import/operator_names.hpp"

namespace mlasim::graph_text {
namespace {

constexpr std::string_view kEscapes = "\"'\\/bfnrt";
constexpr std::string_view kEscaped = "\"'\\/\b\f\n\r\t";

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }
bool is_printable(char c) { return c >= ' ' && c <= '~'; }
bool in_word(char c) { return is_letter(c) || is_digit(c) || c == '.' || c == '/' || c == '-'; }
bool in_number(char c) { return is_letter(c) || is_digit(c) || c == '.' || c == '+' || c == '-'; }

std::size_t run_length(std::string_view text, bool (*belongs)(char)) {
  return std::ranges::find_if_not(text, belongs) - text.begin();
}

/// With both quotes; 0 if the line ends first.
std::size_t string_length(std::string_view text) {
  bool escaped = false;
  for (std::size_t i = 1; i < text.size() && text[i] != '\n'; ++i) {
    if (!escaped && text[i] == text.front()) return i + 1;
    escaped = !escaped && text[i] == '\\';
  }
  return 0;
}

std::uint32_t take_hex(std::string_view& text, std::size_t digits) {
  const std::string_view part = text.substr(0, digits);
  const auto value = to_number<std::uint32_t>(part, 16);
  if (!value || part.size() < digits) {
    refuse("an escape needs {} hexadecimal digits, not '{}'", digits, part);
  }
  text.remove_prefix(digits);
  return *value;
}

/// In UTF-8, what follows a \u. JSON spells a character past U+FFFF as two of those.
std::string take_character(std::string_view& text) {
  std::uint32_t code = take_hex(text, 4);
  if (code >> 10 == 0x36 && text.starts_with("\\u")) {
    text.remove_prefix(2);
    code = 0x10000 + ((code & 0x3FF) << 10) + (take_hex(text, 4) & 0x3FF);
  }
  if (code < 0x80) return {static_cast<char>(code)};
  std::string bytes;
  std::uint32_t room = 0x40;  // Of the leading byte, which shrinks with each that follows it.
  for (; code >= room; code >>= 6, room /= 2) {
    bytes.insert(bytes.begin(), static_cast<char>(0x80 | (code & 0x3F)));
  }
  return static_cast<char>(0x100 - 2 * room + code) + bytes;
}

std::string take_escape(std::string_view& text) {
  const char letter = text.front();
  text.remove_prefix(1);
  if (letter == 'u') return take_character(text);
  if (letter == 'x') return {static_cast<char>(take_hex(text, 2))};
  require(kEscapes.find(letter) != std::string_view::npos,
          R"(unknown escape '\{}'; a backslash is written '\\')", letter);
  return {kEscaped[kEscapes.find(letter)]};
}

std::string describe(const Token& token) {
  if (token.kind == Token::Kind::kEnd) return "the text ends";
  if (token.is('"') || token.is('\'')) return "a string starts that does not end on its line";
  if (is_printable(token.text.front())) return fmt::format("found '{:.40}'", token.text);
  return fmt::format("found the byte {:#04x}; only strings and comments may hold more than ASCII",
                     static_cast<unsigned char>(token.text.front()));
}

}  // namespace

bool Token::is(std::string_view word) const {
  return kind == Kind::kWord && same_but_for_case(text, word);
}

std::string Token::value() const {
  if (kind != Kind::kString) return std::string(text);
  std::string value;
  for (std::string_view rest = text.substr(1, text.size() - 2); !rest.empty();) {
    const char letter = rest.front();
    rest.remove_prefix(1);
    value += letter == '\\' ? take_escape(rest) : std::string{letter};
  }
  return value;
}

Scanner::Scanner(std::string_view text) : rest_(without_byte_order_mark(text)) {
  for (Token& token : ahead_) token = scan();
}

Token Scanner::take() {
  const Token token = ahead_[0];
  ahead_ = {ahead_[1], scan()};
  taken_line_ = token.line;
  return token;
}

void Scanner::expect(char mark) {
  if (!accept(mark)) reject(fmt::format("'{}'", mark));
}

void Scanner::reject(std::string_view wanted) {
  if (peek().kind != Token::Kind::kEnd) taken_line_ = peek().line;
  refuse("expected {}, but {}", wanted, describe(peek()));
}

void Scanner::skip_space() {
  while (!rest_.empty()) {
    if (rest_.starts_with('#') || rest_.starts_with("//")) {
      rest_.remove_prefix(std::min(rest_.find_first_of("\r\n"), rest_.size()));
      continue;
    }
    if (std::string_view(" \t\r\n\f").find(rest_.front()) == std::string_view::npos) return;
    if (rest_.starts_with('\n') || (rest_.starts_with('\r') && !rest_.starts_with("\r\n"))) ++line_;
    rest_.remove_prefix(1);
  }
}

Token Scanner::scan() {
  using enum Token::Kind;
  skip_space();
  if (rest_.empty()) return {kEnd, {}, line_};
  const char first = rest_.front();
  Token token{kMark, rest_.substr(0, 1), line_};
  if (is_letter(first)) {
    token = {kWord, rest_.substr(0, run_length(rest_, in_word)), line_};
  } else if (in_number(first)) {
    token = {kNumber, rest_.substr(0, run_length(rest_, in_number)), line_};
  } else if ((first == '"' || first == '\'') && string_length(rest_) > 0) {
    token = {kString, rest_.substr(0, string_length(rest_)), line_};
  }
  rest_.remove_prefix(token.text.size());
  return token;
}

bool is_word(std::string_view text) {
  return !text.empty() && is_letter(text.front()) && std::ranges::all_of(text, in_word);
}

std::string quote(std::string_view text) {
  std::string quoted = "\"";
  for (const char letter : text) {
    if (letter == '"' || letter == '\\') quoted += '\\';
    quoted += is_printable(letter) ? std::string{letter}
                                   : fmt::format("\\x{:02x}", static_cast<unsigned char>(letter));
  }
  return quoted + '"';
}

}  // namespace mlasim::graph_text
