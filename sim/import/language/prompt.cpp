#include "sim/import/language/prompt.hpp"

#include <algorithm>

#include "kernels/core/error.hpp"
#include "kernels/core/file.hpp"
#include "kernels/core/text.hpp"
#include "sim/import/language/config.hpp"
#include "sim/import/npy.hpp"

namespace mlasim::language {
namespace {

constexpr std::string_view kSeparators = " \t\r\n,;[]";

void require_short(std::int64_t count) {
  require(count <= kMaxPositions, "it has more than {} token ids", kMaxPositions);
}

Tokens parse_array(const SharedBytes& file) {
  const Tensor ids = parse_npy(file);
  require(ids.shape().empty() || ids.shape().back() == ids.size(),
          "its shape is {}, but a prompt is one list of token ids", to_string(ids.shape()));
  require_short(ids.size());
  return ids.integers();
}

}  // namespace

Tokens parse_tokens(std::string_view text) {
  Tokens tokens;
  for (std::size_t begin = text.find_first_not_of(kSeparators); begin != std::string_view::npos;) {
    const std::string_view word =
        text.substr(begin, text.find_first_of(kSeparators, begin) - begin);
    const auto id = to_number<std::int64_t>(word);
    if (!id) {
      refuse("'{}' is no token id, which is a whole number; text needs a tokenizer first",
             word.substr(0, 20));
    }
    tokens.push_back(*id);
    require_short(std::ssize(tokens));
    begin = text.find_first_not_of(kSeparators, begin + word.size());
  }
  require(!tokens.empty(), "it has no token ids");
  return tokens;
}

Tokens read_prompt(const std::string& path_or_list) {
  const auto of_list = [](char letter) {
    return (letter >= '0' && letter <= '9') || letter == '-' ||
           kSeparators.find(letter) != std::string_view::npos;
  };
  std::error_code missing;
  if (std::ranges::all_of(path_or_list, of_list) &&
      !std::filesystem::is_regular_file(path_or_list, missing)) {
    return within("the prompt", [&] { return parse_tokens(path_or_list); });
  }
  require(std::filesystem::exists(path_or_list, missing),
          "{}: No such file, and no list of token ids; text needs a tokenizer first", path_or_list);
  const SharedBytes file = map_file(path_or_list);
  return within(path_or_list, [&] {
    return is_npy(file) ? parse_array(file)
                        : parse_tokens(without_byte_order_mark(as_text(file.span())));
  });
}

}  // namespace mlasim::language
