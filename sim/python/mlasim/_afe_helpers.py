"""AFE's functions that are not operators."""

from collections.abc import Mapping, MutableMapping, Sequence
from typing import Any

from numpy.typing import ArrayLike

from mlasim import _core
from mlasim._afe_api import fields_of
from mlasim._values import flag, integer, integers, number, text
from mlasim.custom import load_custom_operators, register_custom_operator
from mlasim.errors import InputError
from mlasim.execution import RunMode
from mlasim.tensor_types import TypeLike, as_type
from mlasim.tensors import Array

__all__ = [
    "RunMode",
    "calculate_tessellated_tensor_shape",
    "do_requantize",
    "expand_strided_slice_indices_to_shape_length",
    "get_channel_aligned_shape",
    "get_mla_padded_2d_shape",
    "get_strided_slice_out_shape",
    "init_custom_op",
    "prepare_weight_tensor",
]


def prepare_weight_tensor(weight: ArrayLike, do_transpose: bool) -> Array:
    """An HWIGO weight as HWIO, or transposed as OHWI."""
    return _core.prepare_weight_tensor(weight, flag("do_transpose", do_transpose))


def expand_strided_slice_indices_to_shape_length(
    begin: Sequence[int],
    end: Sequence[int],
    strides: Sequence[int],
    axes: Sequence[int] | None,
    input_shape: Sequence[int],
) -> tuple[list[int], list[int], list[int]]:
    """The slice with an entry for every axis. Without `axes` it is for the leading ones."""
    return _core.expand_strided_slice(
        integers("begin", begin),
        integers("end", end),
        integers("strides", strides),
        None if axes is None else integers("axes", axes),
        integers("input_shape", input_shape),
    )


def get_strided_slice_out_shape(attrs: object = None, **fields: Any) -> tuple[int, ...]:
    """The shape of a slice. `attrs` or the keywords have strided_slice's, and `input_shape`."""
    fields = fields_of(attrs or {}) | fields_of(fields)
    unknown = fields.keys() - {"begin", "end", "strides", "axes", "slice_mode", "input_shape"}
    if unknown - {"input_type", "scalar_type"} or "input_shape" not in fields:
        raise InputError(f"a slice has begin, end, strides, axes and input_shape, not {[*fields]}")
    shape = integers("input_shape", fields["input_shape"])
    mode = text("slice_mode", fields.get("slice_mode", "end"))
    strides = () if mode == "size" else fields.get("strides", ())
    bounds = expand_strided_slice_indices_to_shape_length(
        fields.get("begin", ()), fields.get("end", ()), strides, fields.get("axes"), shape
    )
    return tuple(_core.strided_slice_output_shape(shape, *bounds, list(range(len(shape))), mode))


def calculate_tessellated_tensor_shape(
    tensor_type: TypeLike, slice_shape: Sequence[int], align_c16: bool
) -> tuple[int, int]:
    """The samples and bytes that `tessellation` makes of a type such as "int8[1,8,8,3]"."""
    said = as_type(tensor_type)
    if said.type is None or said.shape is None:
        raise InputError("'tensor_type' needs an element type and a shape")
    samples, size = _core.calculate_tessellated_tensor_shape(
        said.type, said.shape, integers("slice_shape", slice_shape), flag("align_c16", align_c16)
    )
    return samples, size


def get_channel_aligned_shape(tensor_shape: Sequence[int], elem_size: int) -> tuple[int, ...]:
    """With the channels rounded up, so that a pixel is a multiple of 16 bytes."""
    shape = integers("tensor_shape", tensor_shape)
    return tuple(_core.get_channel_aligned_shape(shape, integer("elem_size", elem_size)))


def get_mla_padded_2d_shape(tensor_shape: Sequence[int], elem_size: int) -> tuple[int, int]:
    """The samples, and the bytes of each once its channels are aligned."""
    shape = integers("tensor_shape", tensor_shape)
    samples, size = _core.get_mla_padded_2d_shape(shape, integer("elem_size", elem_size))
    return samples, size


def do_requantize(in_scale: float, out_scale: float, in_zp: int, out_zp: int) -> bool:
    """Whether stored values change between the two quantizations."""
    scales = number("in_scale", in_scale), number("out_scale", out_scale)
    return _core.do_requantize(*scales, integer("in_zp", in_zp), integer("out_zp", out_zp))


def init_custom_op(
    attrs: Any,
    input_dict: Mapping[str, ArrayLike],
    output_shape: Sequence[int],
    force_compile: bool = True,
) -> None:
    """Readies the operator `attrs.func_name`, and notes `output_shape` in `attrs` for its calls.

    Its code is `attrs.file`, a C source or a shared library; or `attrs.function`, in Python; or
    else is registered already. Each call brings its own operands, so `input_dict` is not read.
    """
    fields = fields_of(attrs)
    name = text("func_name", fields.get("func_name"))
    if "file" in fields:
        load_custom_operators(fields["file"], flag("force_compile", force_compile))
    if "function" in fields:
        register_custom_operator(name, fields["function"])
    _core.require_custom_operator(name)
    if isinstance(attrs, MutableMapping):
        attrs["output_shape"] = integers("output_shape", output_shape)
    else:
        attrs.output_shape = integers("output_shape", output_shape)
