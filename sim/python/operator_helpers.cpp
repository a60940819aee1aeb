// The helpers of AFE and TOPI. Those that add to a graph take a draft, and tensors by their ids.

#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "kernels/graph/compose/topi.hpp"
#include "kernels/graph/operators/afe/helpers.hpp"
#include "sim/python/bindings.hpp"
#include "sim/python/conversions.hpp"
#include "sim/python/draft.hpp"

namespace mlasim::python {
namespace {

using compose::Arg;
using compose::Expr;
using compose::Exprs;
using Ids = std::vector<TensorId>;

Exprs exprs_of(Graph& graph, const Ids& ids) {
  Exprs exprs;
  for (const TensorId id : ids) exprs.emplace_back(graph, id);
  return exprs;
}

Ids ids_of(const Exprs& exprs) {
  Ids ids;
  for (const Expr& expr : exprs) ids.push_back(expr.id());
  return ids;
}

struct Reducer {
  topi::CommReducer apply;
};

/// `combine` takes and gives ids, and `identity` takes dtypes and gives numbers.
Reducer comm_reducer(const nb::callable& combine, const nb::callable& identity) {
  return {topi::make_comm_reducer(
      [combine](const Exprs& lhs, const Exprs& rhs) {
        return exprs_of(lhs.front().graph(), nb::cast<Ids>(combine(ids_of(lhs), ids_of(rhs))));
      },
      [identity](const std::vector<ElementType>& types) {
        std::vector<Arg> numbers;
        for (const nb::handle number : identity(to_list(types, dtype_of))) {
          std::int64_t whole = 0;
          const bool is_whole = nb::try_cast(number, whole, false);
          numbers.push_back(is_whole ? Arg(whole) : Arg(nb::cast<double>(number)));
        }
        return numbers;
      })};
}

Ids reduce(const Reducer& reducer, Draft& draft, const Ids& sources, const Shape& axes,
           std::optional<TensorId> condition) {
  return ids_of(
      topi::comm_reduce(exprs_of(draft.graph, sources), axes, reducer.apply, true, false,
                        condition ? std::optional(Expr(draft.graph, *condition)) : std::nullopt));
}

void bind_reductions(nb::module_& module) {
  nb::class_<Reducer>(module, "Reducer")
      .def("reduce", reduce, nb::arg(), nb::arg(), nb::arg(), nb::arg().none());
  module.def("get_real_axis", topi::get_real_axis, nb::arg(), nb::arg().none())
      .def("make_reduce_target_shape", topi::make_reduce_target_shape)
      .def("make_comm_reducer", comm_reducer)
      .def("make_argmin_reducer",
           [](bool last) { return Reducer{topi::make_argmin_reducer(last)}; })
      .def("make_argmax_reducer",
           [](bool last) { return Reducer{topi::make_argmax_reducer(last)}; })
      .def("make_tuple_sum_reducer", [] { return Reducer{topi::make_tuple_sum_reducer()}; });
}

void bind_topi_indices(nb::module_& module) {
  module.def("infer_einsum_shape", topi::infer_einsum_shape)
      .def("is_broadcast", topi::is_broadcast)
      .def("is_injective", topi::is_injective)
      .def("static_canonicalize_index", topi::static_canonicalize_index)
      .def("dynamic_canonicalize_index",
           [](Draft& draft, const Ids& ids) {
             const Exprs x = exprs_of(draft.graph, ids);
             return topi::dynamic_canonicalize_index(x.at(0), x.at(1), x.at(2)).id();
           })
      .def("static_length",
           nb::overload_cast<std::int64_t, std::int64_t, std::int64_t, std::int64_t, bool>(
               topi::get_length))
      .def("dynamic_length",
           [](Draft& draft, const Ids& ids, bool inbound) {
             const Exprs x = exprs_of(draft.graph, ids);
             return topi::get_length(x.at(0), x.at(1), x.at(2), x.at(3), inbound).id();
           })
      .def("strided_slice_output_shape",
           [](const Shape& shape, const Shape& begin, const Shape& end, const Shape& strides,
              const Shape& axes, std::string_view mode) {
             return topi::strided_slice_output_shape(
                 shape, begin, end, strides, axes, from_name<topi::SliceMode>("slice_mode", mode));
           })
      .def("parse_auto_scheduler_layout", [](std::string_view text) {
        const topi::SchedulerLayout layout = topi::parse_auto_scheduler_layout(text);
        return nb::make_tuple(layout.shape, layout.axes);
      });
}

nb::tuple expand_slice(const Shape& begin, const Shape& end, const Shape& strides,
                       const std::optional<Shape>& axes, const Shape& shape) {
  const afe::StridedSlice whole =
      afe::expand_strided_slice_indices_to_shape_length({begin, end, strides}, axes, shape);
  return nb::make_tuple(whole.begin, whole.end, whole.strides);
}

void bind_afe_shapes(nb::module_& module) {
  module
      .def("prepare_weight_tensor",
           [](nb::handle weight, bool do_transpose) {
             return to_array(afe::prepare_weight_tensor(to_tensor(weight), do_transpose));
           })
      .def("expand_strided_slice", expand_slice, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(),
           nb::arg())
      .def("calculate_tessellated_tensor_shape",
           [](nb::handle type, const Shape& shape, const Shape& slice_shape, bool align_c16) {
             return afe::calculate_tessellated_tensor_shape({{}, to_element_type(type), shape},
                                                            slice_shape, align_c16);
           })
      .def("get_channel_aligned_shape", afe::get_channel_aligned_shape)
      .def("get_mla_padded_2d_shape", afe::get_mla_padded_2d_shape)
      .def("do_requantize", afe::do_requantize);
}

}  // namespace

void bind_operator_helpers(nb::module_& module) {
  bind_reductions(module);
  bind_topi_indices(module);
  bind_afe_shapes(module);
}

}  // namespace mlasim::python
