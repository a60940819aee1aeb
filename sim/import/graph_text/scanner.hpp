#pragma once

// The tokens of a .graph file. Line breaks are spaces, but for ending a comment.

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace mlasim::graph_text {

struct Token {
  enum class Kind : std::uint8_t { kWord, kNumber, kString, kMark, kEnd };

  Kind kind = Kind::kEnd;
  std::string_view text;  ///< As typed, so a string has its quotes.
  std::size_t line = 1;

  bool is(char mark) const { return kind == Kind::kMark && text.front() == mark; }
  /// In any letter case.
  bool is(std::string_view word) const;
  bool is_name() const { return kind == Kind::kWord || kind == Kind::kString; }
  /// A string without its quotes and escapes, and anything else as typed.
  std::string value() const;
};

class Scanner {
 public:
  /// `text` outlives this and its tokens.
  explicit Scanner(std::string_view text);

  const Token& peek() const { return ahead_[0]; }
  const Token& peek_second() const { return ahead_[1]; }
  Token take();

  /// Takes the next token if it is this mark or word.
  template <class What>
  bool accept(What what) {
    if (!peek().is(what)) return false;
    take();
    return true;
  }
  void expect(char mark);
  /// Refuses the next token, in place of which `wanted` should have come.
  [[noreturn]] void reject(std::string_view wanted);

  /// Of the last token that was taken or rejected.
  std::size_t line() const { return taken_line_; }

 private:
  void skip_space();
  Token scan();

  std::string_view rest_;
  std::size_t line_ = 1;
  std::size_t taken_line_ = 1;
  std::array<Token, 2> ahead_;
};

/// Whether `text` is one word, so needs no quotes.
bool is_word(std::string_view text);
/// A string token for any bytes, in printable ASCII.
std::string quote(std::string_view text);

}  // namespace mlasim::graph_text
