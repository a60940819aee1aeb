#include "sim/explore/named_files.hpp"

#include <algorithm>
#include <array>
#include <boost/locale/encoding_utf.hpp>
#include <charconv>
#include <climits>
#include <set>
#include <utility>

#include "kernels/core/file.hpp"
#include "kernels/core/text.hpp"

namespace mlasim {
namespace {

namespace fs = std::filesystem;
using Names = std::vector<std::string>;

/// The formats that name a file by a string in double quotes.
constexpr std::array kTextFormats{".graph", ".s", ".asm", ".toml", ".json", ".c", ".h"};
/// Deeper than any real chain of files or folders. It ends a loop of links.
constexpr int kDeepest = 32;

unsigned take_hex(std::string_view& text, std::size_t digits) {
  const std::string_view taken = text.substr(0, digits);
  text.remove_prefix(taken.size());
  unsigned number = 0;
  std::from_chars(taken.begin(), taken.end(), number, 16);
  return number;
}

/// Takes the escape that follows a backslash, and returns what it stands for.
std::string unescape(std::string_view& text) {
  const std::string_view kind = text.substr(0, 1);
  text.remove_prefix(1);
  if (kind == "x") return {static_cast<char>(take_hex(text, 2))};
  if (kind != "u") return std::string(kind);
  std::u16string units(1, take_hex(text, 4));
  for (; text.starts_with("\\u"); units += static_cast<char16_t>(take_hex(text, 4))) {
    text.remove_prefix(2);
  }
  return boost::locale::conv::utf_to_utf<char>(units);
}

/// Each quote is taken for the start of a string, so that a stray one in a comment hides none.
Names quoted_in(std::string_view text) {
  Names names;
  for (std::size_t at = 0; (at = text.find('"', at)) != std::string_view::npos;) {
    std::string_view rest = text.substr(++at, PATH_MAX);
    std::string name;
    while (rest.size() > 1 && rest.front() != '"' && rest.front() != '\n') {
      const char letter = rest.front();
      rest.remove_prefix(1);
      name += letter == '\\' ? unescape(rest) : std::string{letter};
    }
    if (rest.starts_with('"')) names.push_back(std::move(name));
  }
  return names;
}

/// Wherever a tensor lies in the model, its external data is a protobuf pair of the key "location"
/// and a value. The value's length is a varint, of two bytes at most for a path.
Names locations_in(std::string_view model) {
  constexpr std::string_view kKey = "\x0a\x08location\x12";
  Names names;
  for (std::size_t at = 0; (at = model.find(kKey, at)) != std::string_view::npos;) {
    at += kKey.size();
    if (at + 2 > model.size()) break;
    std::size_t length = static_cast<unsigned char>(model[at++]);
    if (length >= 0x80) length += (static_cast<unsigned char>(model[at++]) - 1) << 7;
    names.emplace_back(model.substr(at, length));
  }
  return names;
}

Names entries_of(const fs::path& folder) {
  Names names;
  std::error_code unreadable;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, unreadable)) {
    names.push_back(entry.path().filename());
  }
  return names;
}

/// What a Hugging Face model keeps beside its configuration.
bool is_of_language_model(const std::string& name) {
  return name.find(".safetensors") != std::string::npos || name == "generation_config.json";
}

/// Names that may be those of files, from the folder of `file`.
Names names_in(const fs::path& file) {
  const std::string extension = lower_case(file.extension().string());
  if (extension != ".onnx" && std::ranges::count(kTextFormats, extension) == 0) return {};
  const SharedBytes bytes = map_file(file);
  const std::string_view text = as_text(bytes.span());
  Names names = extension == ".onnx" ? locations_in(text) : quoted_in(text);
  if (extension == ".json") {
    std::ranges::copy_if(entries_of(file.parent_path().empty() ? "." : file.parent_path()),
                         std::back_inserter(names), is_of_language_model);
  }
  return names;
}

}  // namespace

const std::vector<fs::path>& NamedFiles::named_by(const fs::path& path) {
  const auto [known, is_new] = known_.try_emplace(path);
  if (!is_new) return known->second;
  std::error_code none;
  if (fs::is_directory(path, none)) {
    for (const std::string& name : entries_of(path)) known->second.push_back(path / name);
  } else if (fs::is_regular_file(path, none)) {
    const Names names = names_in(path);
    for (const std::string& name : std::set(names.begin(), names.end())) {
      const fs::path file = path.parent_path() / name;
      if (!name.starts_with('/') && name.find('\0') == std::string::npos &&
          fs::is_regular_file(file, none) && !fs::equivalent(file, path, none)) {
        known->second.push_back(file);
      }
    }
  }
  return known->second;
}

std::vector<std::string> NamedFiles::of(std::span<const std::string> paths) {
  std::set<fs::path> found(paths.begin(), paths.end());
  std::vector<fs::path> newest(found.begin(), found.end());
  for (int depth = 0; depth < kDeepest; ++depth) {
    for (const fs::path& path : std::exchange(newest, {})) {
      for (const fs::path& named : named_by(path)) {
        if (found.insert(named).second) newest.push_back(named);
      }
    }
  }
  std::vector<std::string> files;
  for (const fs::path& path : found) {
    if (std::error_code none; fs::is_regular_file(path, none)) files.push_back(path);
  }
  return files;
}

fs::path model_file(const fs::path& model) {
  std::error_code none;
  return fs::is_directory(model, none) ? model / "config.json" : model;
}

std::vector<std::string> paths_in(const std::string& word) {
  std::vector<std::string> paths{word};
  for (std::size_t at = 0; (at = word.find('=', at)) != std::string::npos;) {
    paths.push_back(word.substr(++at));
  }
  return paths;
}

}  // namespace mlasim
