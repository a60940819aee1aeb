"""The operators' parameters as afe.ir.operation_functions has them."""

import functools
import json
from collections.abc import Collection, Mapping
from typing import Any

from mlasim._api import Api, Arguments, Call, Overload, Parameter, is_operand, starts_with_operand
from mlasim._table import Row
from mlasim.errors import InputError
from mlasim.execution import RunMode
from mlasim.tensor_types import as_type, tensor_type

_QNN = "lhs rhs lhs_scale lhs_zero_point rhs_scale rhs_zero_point output_scale output_zero_point"
# Where it is not the operands, with `attrs` before them and the RunMode after, if there are such.
_ORDERS = {
    "avgpool": "attrs data pad_value output_type requant mode",
    "batch_matmul": "lhs rhs attrs run_mode",
    "float_add": "lhs rhs axis",
    "float_convolution": "attrs data mode",
    "hard_sigmoid": "data alpha beta",
    "image_resize2d": "attrs data rounding",
    "instance_norm": "data mean variance attrs",
    "leaky_relu": "data alpha",
    "maxpool": "attrs data pad_value requantization mode",
    "mean": "attrs data quantized",
    "ml_kernels_add_sub": "attrs lhs rhs use_jax",
    "prelu": "data alpha axis zp",
    "qnn_add": f"attrs {_QNN} op",
    "qnn_mul": f"attrs {_QNN}",
    "quantized_convolution": "attrs data mode",
    "relu": "data zp",
    "reshape_from_mla_padded_2d_shape": "tensor data_shape tensor_type",
    "rms_norm": "data attrs mode",
    "sigmoid": "data mode",
    "upsample": "attrs data rounding",
    "variance": "data mean requant requant_var",
}
_RETURNS = {"split": "tuple[Tensor, ...]", "unpack": "list[Tensor]", "external": "Any"}

_REQUANTIZATION = Parameter("object", None, "an object or dict with sc_correction, shift and so on")
_RUN_MODE = Parameter("ModeLike", RunMode.MLA_MODE, "how to compute: a RunMode, or any run's mode")
_EXTRAS = {
    "attrs": Parameter("object", None, "an object or dict with any of the other parameters"),
    "input_dict": Parameter("Mapping[str, ArrayLike | Tensor]", (), "the operands, in order"),
    "requant": _REQUANTIZATION,
    "requant_var": Parameter("None", None, "refused, since only the result is rounded"),
    "requantization": _REQUANTIZATION,
    "use_jax": Parameter("bool", False, "the same as the mode RunMode.JAX"),
    "zp": Parameter("SupportsIndex", 0, "the data's zero point; if it is left out, its own"),
}
# Fields that tell what the operands already do, or what only a helper needs.
_DESCRIPTIONS = (
    *("batch_size", "scalar_type", "weight_shape", "file", "function"),
    *("input_type", "input_types", "input_shape", "input_shapes", "input_spatial_shape"),
    *("lhs_input_shape", "rhs_input_shape"),
)
_SYNONYMS = {"weights": "weight", "out_dtype": "output_type"}


def api_of(row: Row) -> Api:
    stem = row.stem
    modes = [name for name, a in row.attributes.items() if "MLA_MODE" in a.choices]
    order = ["attrs"] * bool(row.attributes) + [slot.name for slot in row.slots] + modes
    order = _ORDERS[stem].split() if stem in _ORDERS else order
    extras = {name: _EXTRAS[name] for name in order if name in _EXTRAS}
    names = {*row.attributes, *(slot.name for slot in row.slots)}
    api = Api(
        row,
        order,
        extras | dict.fromkeys(modes, _RUN_MODE),
        returns=_RETURNS.get(stem, "Tensor"),
        constants=[name for name in ("weight", "bias") if name not in order],
        adapt=functools.partial(_adapt, names),
    )
    if order[0] == "attrs":
        api.overload = Overload(
            order[1:], _is_lone_dict if "input_dict" in order else starts_with_operand
        )
    return api


def _is_lone_dict(args: tuple[Any, ...], keywords: Arguments) -> bool:
    return is_operand(args[0]) or (len(args) == 1 and "input_dict" not in keywords)


def fields_of(record: object) -> Arguments:
    """Those of a dict or of any object that are not None, with those of its own `..._attrs`."""
    if isinstance(record, Mapping):
        items = list(record.items())
    elif is_operand(record) or isinstance(record, str | list):
        raise InputError(f"attributes come as an object or a dict, not as {record!r:.60}")
    else:
        names = (name for name in dir(record) if not name.startswith("_"))
        values = ((name, getattr(record, name)) for name in names)
        items = [item for item in values if item[0] == "function" or not _is_method(item[1])]
    fields: Arguments = {}
    for name, value in items:
        if value is None:
            continue
        if name in ("conv_attrs", "pool_attrs"):
            fields |= fields_of(value)
        elif name in ("weights_attrs", "bias_attrs"):
            fields[name.removesuffix("_attrs")] = fields_of(value).get("data")
        else:
            fields[name] = value
    return fields


def _is_method(value: object) -> bool:
    return callable(value) and not isinstance(value, type)


def _spread(record: object, names: Collection[str], given: Arguments) -> None:
    """Adds the record's fields, unless they were given on their own."""
    for field, value in fields_of(record).items():
        name = field if field in names else _SYNONYMS.get(field, field)
        if name in names or name in ("requant", "requantization"):
            given.setdefault(name, value)
        elif name not in _DESCRIPTIONS and (name, str(value)) != ("layout", "NHWC"):
            raise InputError(f"it has no attribute '{name}'; it has {', '.join(sorted(names))}")


def _adapt(names: Collection[str], given: Arguments, call: Call) -> Any:
    for name in ("attrs", "requant", "requantization"):
        if name in given:
            _spread(given.pop(name), names, given)
    if given.pop("requant_var", None) is not None:
        raise InputError("only the result is rounded, so 'requant' is all that it takes")
    if given.pop("use_jax", False):
        given.setdefault("mode", RunMode.JAX)
    if isinstance(given.get("input_dict"), Mapping):
        given["input_dict"] = list(given["input_dict"].values())
    if isinstance(given.get("custom_op_attrs"), Mapping):
        given["custom_op_attrs"] = json.dumps(dict(given["custom_op_attrs"]))
    cuts = given.get("indices_or_sections")
    if isinstance(cuts, list | tuple | range) or getattr(cuts, "ndim", 0) > 0:
        given["indices"] = given.pop("indices_or_sections")
    if isinstance(given.get("tensor_types"), list | tuple):
        given["output"] = [tensor_type(part) for part in given.pop("tensor_types")]
    if "frame_type" in given and (shape := as_type(given["frame_type"]).shape):
        given.setdefault("frame_shape", shape)
    return call(given)
