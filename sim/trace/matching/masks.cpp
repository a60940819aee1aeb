#include "sim/trace/matching/masks.hpp"

#include <algorithm>

#include "kernels/core/error.hpp"
#include "sim/trace/numbers.hpp"

namespace mlasim::trace {
namespace {

void clear_bits(std::span<const TraceByte> bits, std::string& value) {
  std::optional<std::vector<TraceByte>> number = field_number(value);
  if (!number || number->empty()) return;
  for (std::size_t i = 0; i < std::min(bits.size(), number->size()); ++i) {
    (*number)[i].value &= ~bits[i].value;
    (*number)[i].unknown &= ~bits[i].value;
  }
  value = "0x";
  append_hex(*number, value);
}

}  // namespace

Masks::Masks(const CompareOptions& options) : ignored_(options.ignored) {
  for (const std::string& mask : options.masks) {
    within(fmt::format("the mask '{}'", mask), [&] { add(lower_case(mask)); });
  }
}

void Masks::add(const std::string& mask) {
  if (const std::size_t colon = mask.rfind(':'); colon != std::string::npos) {
    const std::optional<Interval> range = to_interval(mask.substr(colon + 1));
    if (!range) refuse("a range reads as dram:0x100-0x1ff");
    ranges_.push_back({mask.substr(0, colon), *range});
    return;
  }
  const std::size_t equals = mask.find('=');
  const std::string path = mask.substr(0, equals);
  const std::size_t dot = path.rfind('.');
  FieldMask field{"*", path};
  if (dot != std::string::npos) field = {path.substr(0, dot), path.substr(dot + 1)};
  require(!field.key.empty(), "it names no field");
  if (equals != std::string::npos) {
    field.bits = field_number(mask.substr(equals + 1)).value_or(field.bits);
    require(!field.bits.empty() && !has_unknown(field.bits),
            "the bits to ignore must be a number above zero, as in flags=0x0f");
  }
  fields_.push_back(std::move(field));
}

bool Masks::ignores(std::string_view name) const {
  return std::ranges::any_of(ignored_, [&](const auto& pattern) { return matches(pattern, name); });
}

Masks::OfMemory Masks::of_memory(std::string_view memory) const {
  OfMemory result;
  for (const RangeMask& mask : ranges_) {
    if (matches(mask.memory, memory)) result.ranges.push_back(mask.range);
  }
  for (const FieldMask& mask : fields_) {
    if (!matches(mask.stream, memory)) continue;
    const std::uint64_t bits = mask.bits.empty() ? ~std::uint64_t{0} : low_bits(mask.bits);
    if (mask.key == "address") result.address_bits |= bits;
    if (mask.key == "data") result.data_bits |= bits;
  }
  return result;
}

void Masks::apply(std::string_view stream, std::vector<Field>& fields) const {
  for (const FieldMask& mask : fields_) {
    const auto field = std::ranges::find(fields, mask.key, &Field::key);
    if (field == fields.end() || !matches(mask.stream, stream)) continue;
    if (mask.bits.empty()) {
      fields.erase(field);
    } else {
      clear_bits(mask.bits, field->value);
    }
  }
}

}  // namespace mlasim::trace
