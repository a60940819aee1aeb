#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace mlasim::language {

using Tokens = std::vector<std::int64_t>;

/// One token id or more, between commas or spaces.
Tokens parse_tokens(std::string_view text);

/// From an .npy file of integers, a text file that lists them, or such a list itself.
Tokens read_prompt(const std::string& path_or_list);

}  // namespace mlasim::language
