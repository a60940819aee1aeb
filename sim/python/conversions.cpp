#include "sim/python/conversions.hpp"

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <array>
#include <vector>

#include "kernels/core/error.hpp"
#include "sim/import/npy.hpp"
#include "sim/import/operator_names.hpp"

namespace mlasim::python {
namespace {

using enum ElementType;

constexpr std::size_t kTypes = names(ElementType{}).size();

std::string_view dtype_name(ElementType type) {
  constexpr auto kOtherwiseNamed = std::to_array<std::pair<ElementType, std::string_view>>({
      {kInt48, "int64"},
      {kMxInt8, "float32"},
      {kFloat8E4M3, "float8_e4m3fn"},
      {kFloat8E5M2, "float8_e5m2"},
      {kFloat6E2M3, "float6_e2m3fn"},
      {kFloat6E3M2, "float6_e3m2fn"},
      {kFloat4E2M1, "float4_e2m1fn"},
      {kFloat8E8M0, "float8_e8m0fnu"},
  });
  for (const auto& [other, name] : kOtherwiseNamed) {
    if (other == type) return name;
  }
  return name_of(type);
}

/// What every conversion needs of NumPy. The references are never given back.
struct Numpy {
  nb::handle asarray, empty, dtype;
  std::array<nb::handle, kTypes> dtypes;
};
Numpy numpy;

/// An array's elements, which lie in row-major order.
class Elements {
 public:
  // Asking for no format is what lets NumPy export the types of ml_dtypes.
  Elements(nb::handle array, int flags) {
    if (PyObject_GetBuffer(array.ptr(), &view_, flags | PyBUF_ND) != 0) throw nb::python_error();
  }
  ~Elements() { PyBuffer_Release(&view_); }
  Elements(const Elements&) = delete;
  Elements& operator=(const Elements&) = delete;

  Shape shape() const { return {view_.shape, view_.shape + view_.ndim}; }
  std::span<std::byte> bytes() const {
    return {static_cast<std::byte*>(view_.buf), static_cast<std::size_t>(view_.len)};
  }

 private:
  Py_buffer view_{};
};

// A dtype that stands for two types belongs to the first.
std::optional<ElementType> find_type(nb::handle dtype) {
  auto* found = std::ranges::find_if(numpy.dtypes, [&](nb::handle d) { return d.is(dtype); });
  if (found == numpy.dtypes.end()) {
    found = std::ranges::find_if(numpy.dtypes, [&](nb::handle d) { return d.equal(dtype); });
  }
  if (found == numpy.dtypes.end()) return std::nullopt;
  return static_cast<ElementType>(found - numpy.dtypes.begin());
}

ElementType type_of(nb::handle dtype) {
  std::optional<ElementType> type = find_type(dtype);
  if (!type) type = find_type(dtype.attr("newbyteorder")("="));
  if (!type) refuse("NumPy's type {} is none of the element types", nb::str(dtype).c_str());
  return *type;
}

/// ml_dtypes and NumPy ignore the bits that a narrow type leaves spare, but we define them.
void fill_spare_bits(ElementType type, std::span<std::byte> bytes) {
  if (bits_of(type) >= 8) return;
  for (std::byte& byte : bytes) {
    const int stored = std::to_integer<int>(byte);
    byte = static_cast<std::byte>(is_float(type) ? stored % (1 << bits_of(type))
                                                 : wrap_to(type, stored));
  }
}

template <class Value, class Fits>
void require_each(const std::vector<Value>& values, const Shape& shape, ElementType type,
                  Fits fits) {
  const auto wrong = std::ranges::find_if_not(values, fits);
  if (wrong == values.end()) return;
  refuse("element {} is {}, which {} cannot hold",
         to_string(unflatten(wrong - values.begin(), shape)), *wrong, name_of(type));
}

}  // namespace

void import_numpy() {
  nb::module_::import_("ml_dtypes");  // This teaches NumPy the names of its types.
  const nb::module_ module = nb::module_::import_("numpy");
  numpy.asarray = nb::getattr(module, "asarray").release();
  numpy.empty = nb::getattr(module, "empty").release();
  numpy.dtype = nb::getattr(module, "dtype").release();
  for (std::size_t i = 0; i < kTypes; ++i) {
    numpy.dtypes[i] = numpy.dtype(to_str(dtype_name(static_cast<ElementType>(i)))).release();
  }
}

Tensor to_tensor(nb::handle array) {
  const nb::object any = numpy.asarray(array);
  const ElementType type = type_of(any.attr("dtype"));
  const Elements elements(numpy.asarray(any, dtype_of(type), "C"), PyBUF_SIMPLE);
  Shape shape = elements.shape();
  validate(shape);
  std::vector bytes(elements.bytes().begin(), elements.bytes().end());
  fill_spare_bits(type, bytes);
  return {type, std::move(shape), SharedBytes(std::move(bytes))};
}

Tensor to_tensor(nb::handle array, ElementType type) {
  Tensor given = to_tensor(array);
  if (given.type() == type) return given;
  if (is_float(type)) {
    const std::vector<double> values = given.reals();
    require_each(values, given.shape(), type, [&](double x) { return within_range(type, x); });
    return Tensor::of_reals(type, given.shape(), values);
  }
  // Pixels for a signed input would fit or not by the picture's brightness.
  const bool other_sign = bits_of(given.type()) == bits_of(type);
  require(!is_float(given.type()) && !other_sign, "it holds {}, not {}", name_of(given.type()),
          name_of(type));
  const std::vector<std::int64_t> values = given.integers();
  require_each(values, given.shape(), type, [&](std::int64_t x) { return wrap_to(type, x) == x; });
  return Tensor::of_integers(type, given.shape(), values);
}

Tensor to_input(nb::handle array, const TensorInfo& input) {
  return within(fmt::format("input \"{}\"", input.name),
                [&] { return to_tensor(array, input.type); });
}

nb::object to_array(const Tensor& tensor) {
  const ElementType type = tensor.type();
  if (type == kMxInt8) return to_array(Tensor::of_reals(kFloat32, tensor.shape(), tensor.reals()));
  nb::object array = numpy.empty(tensor.shape(), dtype_of(type));
  const Elements elements(array, PyBUF_WRITABLE);
  std::ranges::copy(tensor.bytes(), elements.bytes().begin());
  if (type == kInt4) fill_spare_bits(kUint4, elements.bytes());  // As ml_dtypes stores it.
  return array;
}

nb::handle dtype_of(ElementType type) { return numpy.dtypes.at(static_cast<std::size_t>(type)); }

ElementType to_element_type(nb::handle name_or_dtype) {
  if (nb::isinstance<nb::str>(name_or_dtype)) {
    return type_named(nb::cast<std::string>(name_or_dtype));
  }
  return type_of(numpy.dtype(name_or_dtype));
}

nb::object to_python(const TensorInfo& info) {
  const auto as_tuple = [](const auto& values) { return nb::tuple(nb::cast(values)); };
  const Quantization& quantization = info.quantization;
  return nb::module_::import_("mlasim.tensors")
      .attr("TensorInfo")(to_str(info.name), to_str(name_of(info.type)), dtype_of(info.type),
                          as_tuple(info.shape), as_tuple(quantization.scales),
                          as_tuple(quantization.zero_points), quantization.axis);
}

nb::str to_str(std::string_view text) {
  const auto size = static_cast<Py_ssize_t>(text.size());
  return nb::steal<nb::str>(PyUnicode_DecodeUTF8(text.begin(), size, "backslashreplace"));
}

}  // namespace mlasim::python
