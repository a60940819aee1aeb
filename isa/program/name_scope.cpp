#include "isa/program/name_scope.hpp"

#include <algorithm>
#include <cctype>

#include "kernels/core/error.hpp"

namespace mlasim {
namespace {

constexpr std::array kKeywords{"row", "column", "sizeof", "true", "false", "hex"};

/// Version 1 of the assembly reserves the types up to float64. The others are free to be names.
bool is_reserved_type(std::string_view word) {
  const auto type = position_among(word, names(ElementType{}));
  return type && static_cast<ElementType>(*type) <= ElementType::kFloat64;
}

}  // namespace

std::optional<std::size_t> position_among(std::string_view word,
                                          std::span<const char* const> words) {
  const auto found = std::ranges::find_if(words, [&](std::string_view other) {
    return std::ranges::equal(word, other, {},
                              [](unsigned char letter) { return std::tolower(letter); });
  });
  return found == words.end() ? std::nullopt : std::optional<std::size_t>(found - words.begin());
}

bool is_place_name(std::string_view word) {
  return position_among(word, names(PlaceKind{})).has_value();
}

bool is_register_name(std::string_view word) {
  return word.size() > 1 && (word[0] == 'r' || word[0] == 'R') &&
         word.find_first_not_of("0123456789", 1) == std::string_view::npos;
}

bool NameScope::is_free_name(std::string_view name) {
  const auto is_letter = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_';
  };
  return !name.empty() && std::ranges::all_of(name, is_letter) && std::isdigit(name[0]) == 0 &&
         !is_register_name(name) && !is_place_name(name) && !is_reserved_type(name) &&
         std::ranges::count(kKeywords, name) == 0;
}

void NameScope::require_new(const std::string& name) const {
  require(is_free_name(name),
          "'{}' cannot be a name: it must be letters, digits and _, and no register, place, type "
          "or keyword",
          name);
  require(!constants_.contains(name) && !buffers_.contains(name), "'{}' is already defined", name);
}

void NameScope::define(const std::string& name, const Number& number) {
  require_new(name);
  constants_.emplace(name, number);
  if (!blocks_.empty()) blocks_.back().push_back(name);
}

void NameScope::define(const std::string& name, const Buffer& buffer) {
  require_new(name);
  buffers_.emplace(name, buffer);
}

void NameScope::close_block() {
  for (const std::string& name : blocks_.back()) constants_.erase(name);
  blocks_.pop_back();
}

const Buffer* NameScope::buffer(std::string_view name) const {
  for (const auto* table : {&buffers_, &ports_}) {
    if (const auto found = table->find(name); found != table->end()) return &found->second;
  }
  return nullptr;
}

std::optional<Number> NameScope::find(std::string_view name) const {
  std::optional<Number> number;
  if (core != kLocal && (name == "row" || name == "column")) {
    number = {.value = name == "row" ? core.row : core.column, .varies = core != cores};
  } else if (const auto constant = constants_.find(name); constant != constants_.end()) {
    number = constant->second;
  } else if (const Buffer* const named = buffer(name)) {
    number = {.value = named->offset, .buffer = named};
  }
  if (number && number->varies) saw_varying = true;
  return number;
}

}  // namespace mlasim
