#pragma once

// Between Python's values and ours. All of these need the GIL, and copy.

#include <string_view>

#include "kernels/core/tensor.hpp"
#include "sim/python/bindings.hpp"

namespace mlasim::python {

/// Call once, as the module loads.
void import_numpy();

/// Of anything that numpy.asarray takes, in any strides and byte order, in the array's own type.
/// Refuses a dtype that is none of ours, and a shape that no tensor has.
Tensor to_tensor(nb::handle array);
/// The same in `type`. Integers of another type must fit, and floats are rounded if they are in
/// range. Refuses floats for integers, since nothing says whether they are real or stored values.
Tensor to_tensor(nb::handle array, ElementType type);
/// The same in an input's type. A refusal names the input.
Tensor to_input(nb::handle array, const TensorInfo& input);

/// An array of dtype_of(tensor.type()).
nb::object to_array(const Tensor& tensor);
/// NumPy's or ml_dtypes' own. Neither has int48 or mxint8, so those are int64 and float32.
nb::handle dtype_of(ElementType type);
/// From one of our names, such as "bf16", or from anything that numpy.dtype takes.
ElementType to_element_type(nb::handle name_or_dtype);

/// A mlasim.TensorInfo.
nb::object to_python(const TensorInfo& info);
/// Names come from files, so bytes that are not UTF-8 become escapes and not an error.
nb::str to_str(std::string_view text);

template <class Items, class Convert>
nb::list to_list(const Items& items, Convert convert) {
  nb::list list;
  for (const auto& item : items) list.append(convert(item));
  return list;
}

}  // namespace mlasim::python
