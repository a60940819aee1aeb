#include "sim/export/layout.hpp"

#include <algorithm>
#include <cctype>
#include <map>

#include "kernels/core/error.hpp"
#include "kernels/core/text.hpp"
#include "kernels/graph/parameters.hpp"

namespace mlasim::stimulus {
namespace {

constexpr std::int64_t kMaxBytes = std::int64_t{1} << 30;
constexpr std::int64_t kMaxBlock = 1 << 16;
constexpr std::int64_t kMaxBase = std::int64_t{1} << 60;
constexpr std::string_view kAxisLetters = "NGFEDHWCOI";

constexpr std::array kSections{"activations", "channels",     "input",       "weights",
                               "bias",        "folded_bias",  "multipliers", "shifts",
                               "factors",     "accumulators", "output",      "table"};
constexpr std::array kKeys{"order",      "strides",      "align", "base",
                           "word_bytes", "element_bits", "fill",  "byte_order"};

/// A part of an order: an axis, as "C", or a block of it, as "8c".
struct Part {
  char letter = 0;
  std::int64_t block = 0;

  auto operator<=>(const Part&) const = default;
};

std::vector<Part> parse_parts(std::string_view text) {
  std::vector<Part> parts;
  std::string digits;
  for (const unsigned char character : text) {
    if (std::isdigit(character) != 0) {
      digits += static_cast<char>(character);
    } else if (character != ' ' && character != ',') {
      const auto letter = static_cast<char>(std::toupper(character));
      require(kAxisLetters.find(letter) != std::string_view::npos,
              "\"{}\" may hold only the axes {} and blocks such as 8c", text, kAxisLetters);
      const std::int64_t block = to_number<std::int64_t>(digits).value_or(0);
      require(digits.empty() || (block >= 1 && block <= kMaxBlock),
              "\"{}\" has a block of {}, not of 1 to {}", text, digits, kMaxBlock);
      require(block > 0 || std::ranges::count(parts, Part{letter}) == 0, "\"{}\" has {} twice",
              text, letter);
      parts.push_back({letter, block});
      digits.clear();
    }
  }
  require(digits.empty(), "\"{}\" ends in a number; a block reads 8c", text);
  return parts;
}

std::string to_string(Part part) {
  return part.block == 0 ? std::string(1, part.letter)
                         : fmt::format("{}{}", part.block, part.letter);
}

/// All that the file says of one tensor.
struct Wishes {
  std::vector<Part> order;
  std::map<Part, std::int64_t> strides;
  std::map<Part, std::int64_t> align;
  std::int64_t base = 0;
  WordFormat word{.bytes = 0};
  int element_bits = 0;
  std::optional<std::int64_t> fill = 0;  ///< Or else the zero point.

  /// `first` is where the setting's path starts, after any section.
  void take(const Setting& setting, std::size_t first) {
    const std::string key = setting.key(first);
    choose("key", key, kKeys);
    const bool by_axis = key == "strides" || key == "align";
    require(setting.path.size() == first + (by_axis ? 2 : 1), "'{}' takes {}", key,
            by_axis ? "bytes for each axis, as in { H = 256 }" : "one value");
    if (by_axis) {
      const std::vector<Part> parts = parse_parts(setting.path.back());
      require(parts.size() == 1, "'{}' is not one axis", setting.path.back());
      (key == "align" ? align : strides)[parts.front()] = setting.integer(1, kMaxBytes);
    } else {
      take_value(key, setting);
    }
  }

 private:
  void take_value(std::string_view key, const Setting& setting) {
    if (key == "order") order = parse_parts(setting.text());
    if (key == "base") base = setting.integer(0, kMaxBase);
    if (key == "word_bytes") word.bytes = static_cast<int>(setting.integer(1, kMaxWordBytes));
    if (key == "byte_order") word.order = from_name<ByteOrder>(key, setting.text());
    if (key == "element_bits") element_bits = static_cast<int>(setting.integer(1, 64));
    if (key == "fill" && std::holds_alternative<std::string>(setting.value)) {
      choose(key, setting.text(), std::array{"zero-point"});
      fill.reset();
    } else if (key == "fill") {
      fill = setting.integer(IntegerRange{}.min, IntegerRange{}.max);
    }
  }
};

/// Empty above the first section.
std::string section_of(const Setting& setting) {
  const std::string first = setting.key(0);
  return setting.path.size() == 1 || first == "strides" || first == "align" ? "" : first;
}

/// "input" for "input_2" and "output" for "output_1"; empty for any role that has no number.
std::string_view numbered_role(std::string_view role) {
  for (const std::string_view prefix : {"input_", "output_"}) {
    if (role.starts_with(prefix) && role.size() > prefix.size() &&
        role.find_first_not_of("0123456789", prefix.size()) == std::string_view::npos) {
      return prefix.substr(0, prefix.size() - 1);
    }
  }
  return {};
}

/// Each overrides those before it.
std::vector<std::string_view> sections_for(std::string_view role) {
  if (!numbered_role(role).empty()) return {"", "activations", numbered_role(role), role};
  if (role == "weights" || role == "table") return {"", role};
  const bool is_activation = role == "input" || role == "accumulators" || role == "output";
  return {"", is_activation ? "activations" : "channels", role};
}

/// The position of a letter in a vector's axes; -1 if it has none. A list of channels answers to
/// both of the letters that they have elsewhere.
std::int64_t axis_called(const Vector& vector, char letter) {
  const std::size_t found = vector.axes.find(vector.axes == "C" && letter == 'O' ? 'C' : letter);
  return found == std::string::npos ? -1 : static_cast<std::int64_t>(found);
}

/// Refuses an order that does not give each element a place of its own.
void require_complete(const Vector& vector, const Wishes& wishes) {
  for (std::int64_t axis = 0; axis < std::ssize(vector.shape); ++axis) {
    const auto whole = [&](Part part) {
      return part.block == 0 && axis_called(vector, part.letter) == axis;
    };
    const auto count = std::ranges::count_if(wishes.order, whole);
    require(count == 1 || (count == 0 && vector.shape[axis] == 1),
            "the order must have {} once, as the axes are {} {}", vector.axes[axis], vector.axes,
            mlasim::to_string(vector.shape));
  }
  for (auto part = wishes.order.begin(); part != wishes.order.end(); ++part) {
    require(std::find(part + 1, wishes.order.end(), Part{part->letter}) == wishes.order.end(),
            "the block {} must come after its axis", to_string(*part));
  }
  for (const auto* by_axis : {&wishes.strides, &wishes.align}) {
    for (const auto& [part, bytes] : *by_axis) {
      const bool is_plain_axis = part.block == 0 && axis_called(vector, part.letter) < 0;
      require(is_plain_axis || std::ranges::count(wishes.order, part) == 1,
              "{} has a stride or an alignment, so the order must have it once", to_string(part));
    }
  }
}

/// Works outward: a loop's stride is what the loops inside it span, unless the file says more.
Placement placement_of(const Vector& vector, const Wishes& wishes) {
  Placement placement{wishes.base, 0, wishes.element_bits, wishes.word};
  std::map<char, std::int64_t> steps;
  std::int64_t span = placement.element_bytes();
  for (auto part = wishes.order.rbegin(); part != wishes.order.rend(); ++part) {
    const std::int64_t axis = axis_called(vector, part->letter);
    std::int64_t& step = steps.try_emplace(part->letter, 1).first->second;
    const std::int64_t extent =
        part->block > 0 ? part->block : ceil_div(axis < 0 ? 1 : vector.shape[axis], step);
    std::int64_t stride = wishes.strides.contains(*part) ? wishes.strides.at(*part) : span;
    require(stride >= span, "the stride of {} is {} bytes, but what lies inside it takes {}",
            to_string(*part), stride, span);
    if (wishes.align.contains(*part)) stride = round_up(stride, wishes.align.at(*part));
    placement.loops.insert(placement.loops.begin(), {axis, step, extent, stride});
    span = stride * extent;
    require(span <= kMaxBytes, "it would take more than {} bytes", kMaxBytes);
    step *= extent;
  }
  placement.bytes = round_up(span, placement.word.bytes);
  return placement;
}

}  // namespace

Layout::Layout(const std::filesystem::path& file) : settings_(read_settings(file)) {
  for (const Setting& setting : settings_) {
    within(setting.where, [&] {
      const std::string section = section_of(setting);
      if (!section.empty() && numbered_role(section).empty()) choose("section", section, kSections);
      Wishes().take(setting, section.empty() ? 0 : 1);
    });
  }
}

Layout::Choice Layout::choose_for(const Vector& vector) const {
  Wishes wishes{.order = parse_parts(vector.axes),
                .word = {word_bytes_},
                .element_bits = 8 * size_of(vector.type)};
  for (const std::string_view section : sections_for(vector.role)) {
    for (const Setting& setting : settings_) {
      if (section_of(setting) == section) wishes.take(setting, section.empty() ? 0 : 1);
    }
  }
  if (wishes.word.bytes == 0) wishes.word.bytes = (wishes.element_bits + 7) / 8;
  require(wishes.base % wishes.word.bytes == 0, "the base {:#x} is inside a word of {} bytes",
          wishes.base, wishes.word.bytes);
  require_complete(vector, wishes);
  return {placement_of(vector, wishes), wishes.fill.value_or(zero_point_of(vector))};
}

}  // namespace mlasim::stimulus
