#include "sim/import/npy.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <ostream>
#include <string_view>

#include "kernels/core/error.hpp"
#include "kernels/core/file.hpp"
#include "kernels/core/rounding.hpp"
#include "kernels/core/small_float.hpp"
#include "kernels/core/text.hpp"
#include "sim/import/packed.hpp"

namespace mlasim {
namespace {

static_assert(std::endian::native == std::endian::little);

// A file is the magic, two bytes of version, the header's length, the header, and the elements.
// The header is a Python literal: {'descr': '<f4', 'fortran_order': False, 'shape': (1, 3), }
constexpr std::string_view kMagic = "\x93NUMPY";
constexpr std::size_t kLengthOffset = kMagic.size() + 2;
constexpr std::int64_t kAlignment = 64;

using enum ElementType;

struct NumpyType {
  std::string_view code;
  ElementType type;
};
constexpr std::array<NumpyType, 11> kNumpyTypes{{{"b1", kBool},
                                                 {"i1", kInt8},
                                                 {"u1", kUint8},
                                                 {"i2", kInt16},
                                                 {"u2", kUint16},
                                                 {"i4", kInt32},
                                                 {"u4", kUint32},
                                                 {"i8", kInt64},
                                                 {"f2", kFloat16},
                                                 {"f4", kFloat32},
                                                 {"f8", kFloat64}}};
/// What ml_dtypes saves all its types of one byte as, but for float8e5m2.
constexpr std::string_view kUntypedByte = "V1";

/// The type that a file holds a tensor of `type` in.
ElementType stand_in(ElementType type) {
  if (type == kInt4) return kInt8;
  if (type == kUint4) return kUint8;
  if (type == kInt48) return kInt64;
  return is_small_float(type) && type != kFloat16 ? kFloat32 : type;
}

ElementType type_of(std::string_view descr, std::string_view code) {
  if (code == "V2") return kBfloat16;
  if (code == "f1") return kFloat8E5M2;
  if (code == kUntypedByte) return kUint8;
  const auto* found = std::ranges::find(kNumpyTypes, code, &NumpyType::code);
  if (found != kNumpyTypes.end()) return found->type;
  std::vector<std::string_view> known;
  known.reserve(kNumpyTypes.size());
  for (const NumpyType& numpy : kNumpyTypes) known.push_back(name_of(numpy.type));
  refuse("its NumPy type is '{:.20}', which is none of {}", descr, fmt::join(known, ", "));
}

/// `text` from its first character that is not one of `these`.
std::string_view skip(std::string_view text, std::string_view these) {
  return text.substr(std::min(text.find_first_not_of(these), text.size()));
}

/// The header, from the start of the value of `key`.
std::string_view value_of(std::string_view header, std::string_view key) {
  const std::size_t found = header.find(key);
  require(found != std::string_view::npos, "its .npy header has no '{}'", key);
  return skip(skip(header.substr(found + key.size()), "'\" "), ": ");
}

std::string_view parse_descr(std::string_view text) {
  require(text.find_first_of("'\"") == 0, "its NumPy type is not that of a plain array");
  return text.substr(1, text.find(text.front(), 1) - 1);
}

bool parse_order(std::string_view text) {
  require(text.starts_with("True") || text.starts_with("False"),
          "its .npy header has a malformed 'fortran_order'");
  return text.starts_with("True");
}

Shape parse_shape(std::string_view text) {
  require(text.starts_with('('), "its .npy header has a malformed 'shape'");
  Shape shape;
  for (text = skip(text.substr(1), " "); !text.starts_with(')'); text = skip(text, "L, ")) {
    const auto [end, error] =
        std::from_chars(text.data(), text.data() + text.size(), shape.emplace_back());
    require(error == std::errc{}, "its .npy header has a malformed 'shape'");
    text.remove_prefix(end - text.data());
  }
  return shape;
}

/// The tensor that `stored` would be, were its elements not big-endian or column-major.
Tensor rearranged(const Tensor& stored, bool big_endian, bool column_major) {
  const std::size_t size = size_of(stored.type());
  std::vector<std::byte> bytes(stored.bytes().size());
  for (std::int64_t i = 0, count = stored.size(); i < count; ++i) {
    std::int64_t position = i;
    if (column_major) {
      position = 0;
      std::int64_t rest = i;
      for (const std::int64_t extent : stored.shape()) {
        position = position * extent + rest % extent;
        rest /= extent;
      }
    }
    const std::span element = std::span(bytes).subspan(position * size, size);
    std::ranges::copy(stored.bytes().subspan(i * size, size), element.begin());
    if (big_endian) std::ranges::reverse(element);
  }
  return {stored.type(), stored.shape(), SharedBytes(std::move(bytes))};
}

struct Array {
  Tensor elements;
  bool untyped = false;  ///< They are given as uint8, but are the bits of some other type.
};

/// The header's text, and the elements after it.
std::pair<std::string_view, SharedBytes> parts_of(const SharedBytes& file) {
  require(is_npy(file), "not an .npy file");
  const int version = std::to_integer<int>(file.slice(kMagic.size(), 1).span().front());
  require(version >= 1 && version <= 3, ".npy version {}, but only 1 to 3 are known", version);

  const SharedBytes length_field = file.slice(kLengthOffset, version == 1 ? 2 : 4);
  std::size_t length = 0;
  std::ranges::copy(length_field.span(), std::as_writable_bytes(std::span(&length, 1)).begin());
  const std::size_t header_offset = kLengthOffset + length_field.size();
  const std::string_view header = as_text(file.slice(header_offset, length).span());
  const std::size_t offset = header_offset + length;
  return {header, file.slice(offset, file.size() - offset)};
}

Array read_array(const SharedBytes& file) {
  const auto [header, elements] = parts_of(file);
  const std::string_view descr = parse_descr(value_of(header, "descr"));
  const std::string_view code = descr.substr(descr.find_first_of("<>|=") == 0 ? 1 : 0);
  const ElementType type = type_of(descr, code);
  const bool big_endian = descr.starts_with('>');
  const bool column_major = parse_order(value_of(header, "fortran_order"));
  const Shape shape = parse_shape(value_of(header, "shape"));
  validate(shape);
  const Tensor stored(type, shape, elements);
  return {big_endian || column_major ? rearranged(stored, big_endian, column_major) : stored,
          code == kUntypedByte};
}

[[noreturn]] void refuse_element(const Tensor& tensor, std::int64_t position, ElementType type,
                                 std::string_view value) {
  refuse("element {} is {}, which {} cannot hold", to_string(unflatten(position, tensor.shape())),
         value, name_of(type));
}

Tensor retyped(const Tensor& tensor, ElementType type) {
  Tensor result(type, tensor.shape(), tensor.storage());
  require_valid_elements(result);
  return result;
}

Tensor narrowed(const Tensor& floats, ElementType type, std::string* note) {
  const std::vector<double> values = floats.reals();
  std::int64_t rounded = 0;
  for (std::int64_t i = 0; i < std::ssize(values); ++i) {
    const bool exact = std::isnan(values[i]) || round_to(type, values[i]) == values[i];
    if (!within_range(type, values[i]) || (!exact && note == nullptr)) {
      refuse_element(floats, i, type, fmt::to_string(static_cast<float>(values[i])));
    }
    if (!exact) ++rounded;
  }
  if (rounded > 0) {
    *note = fmt::format("{} of {} values rounded to {}", rounded, values.size(), name_of(type));
  }
  return Tensor::of_reals(type, floats.shape(), values);
}

Tensor small_floats(const Tensor& stored, const TensorInfo& wanted, std::string* note) {
  if (stored.type() == kFloat32) return narrowed(stored, wanted.type, note);
  const bool holds_bits = stored.type() == (size_of(wanted.type) == 1 ? kUint8 : kUint16) ||
                          (stored.type() == kInt8 && wanted.type == kMxInt8);
  if (!holds_bits) return stored;
  const int bits = bits_of(wanted.type);
  const bool packed = bits < 8 && !wanted.shape.empty() && !stored.shape().empty() &&
                      stored.shape().back() * 8 == wanted.shape.back() * bits;
  if (!packed) return retyped(stored, wanted.type);
  Shape shape = stored.shape();
  shape.back() = wanted.shape.back();
  return unpack_elements(wanted.type, shape, stored.storage());
}

void write_array(ElementType type, const Shape& shape, std::string_view elements,
                 const std::filesystem::path& path) {
  std::string header = fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                                   size_of(type) == 1 ? '|' : '<',
                                   std::ranges::find(kNumpyTypes, type, &NumpyType::type)->code,
                                   fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
  constexpr std::int64_t kHeaderOffset = kLengthOffset + 2;
  header.resize(round_up(kHeaderOffset + std::ssize(header) + 1, kAlignment) - kHeaderOffset, ' ');
  header.back() = '\n';

  write_file(path, [&](std::ostream& out) {
    out << kMagic << '\1' << '\0' << static_cast<char>(header.size() % 256)
        << static_cast<char>(header.size() / 256) << header << elements;
  });
}

}  // namespace

bool is_npy(const SharedBytes& file) { return as_text(file.span()).starts_with(kMagic); }

Tensor parse_npy(const SharedBytes& file) {
  const auto [elements, untyped] = read_array(file);
  require(!untyped, "it holds bytes of one of ml_dtypes' types, so that type must be stated");
  require_valid_elements(elements);
  return elements;
}

Tensor parse_npy(const SharedBytes& file, const TensorInfo& wanted, std::string* note) {
  const auto [elements, untyped] = read_array(file);
  const ElementType type = wanted.type;
  if (untyped) {
    require(size_of(type) == 1 && stand_in(type) != type,
            "it holds bytes of one of ml_dtypes' types, not {}", name_of(type));
  }
  if (untyped && type == kInt4) {
    return Tensor::of_integers(type, elements.shape(), retyped(elements, kUint4).integers());
  }
  if (is_float(type) && stand_in(type) != type) return small_floats(elements, wanted, note);
  return elements.type() == stand_in(type) ? retyped(elements, type) : elements;
}

void require_valid_elements(const Tensor& tensor) {
  const ElementType type = tensor.type();
  if (bits_of(type) == 8 * size_of(type)) return;
  const ElementType whole = is_float(type) || type == kBool ? kUint8 : stand_in(type);
  const std::vector<std::int64_t> stored =
      Tensor(whole, tensor.shape(), tensor.storage()).integers();
  const auto wrong = std::ranges::find_if(stored, [&](std::int64_t value) {
    return is_float(type) ? value >> bits_of(type) != 0 : wrap_to(type, value) != value;
  });
  if (wrong == stored.end()) return;
  refuse_element(tensor, wrong - stored.begin(), type,
                 is_float(type) ? fmt::format("the bits {:#x}", *wrong) : fmt::to_string(*wrong));
}

bool within_range(ElementType type, double value) {
  const double held = round_to(type, value);
  if (std::isnan(value)) return std::isnan(held);
  if (held == value) return true;
  if (type == kFloat8E8M0 && value <= 0) return false;
  // A type with no infinity or NaN saturates, so rounding does not show an overflow.
  const bool saturates = std::isfinite(round_to(type, HUGE_VAL));
  const double end = round_to(type, std::copysign(HUGE_VAL, value));
  return std::isfinite(held) && (!saturates || std::abs(value) <= std::abs(end));
}

void save_npy(const Tensor& tensor, const std::filesystem::path& path) {
  const ElementType type = stand_in(tensor.type());
  if (is_float(type) && type != tensor.type()) {
    return save_npy(Tensor::of_reals(type, tensor.shape(), tensor.reals()), path);
  }
  write_array(type, tensor.shape(), as_text(tensor.bytes()), path);
}

void save_empty_npy(const TensorInfo& array, const std::filesystem::path& path) {
  write_array(stand_in(array.type), array.shape, {}, path);
}

std::optional<Shape> empty_npy_shape(const SharedBytes& file) {
  if (!is_npy(file)) return std::nullopt;
  Shape shape = parse_shape(value_of(parts_of(file).first, "shape"));
  if (std::ranges::count(shape, 0) == 0) return std::nullopt;
  return shape;
}

}  // namespace mlasim
