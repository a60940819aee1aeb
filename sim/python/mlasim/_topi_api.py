"""The operators' parameters as TVM's namespace tvm::topi has them."""

import inspect
from collections.abc import Callable
from typing import Any

from mlasim._api import REQUIRED, Api, Arguments, Call, Overload, Parameter
from mlasim._functions import define
from mlasim._table import Row
from mlasim.errors import InputError

# Where it is not the operands, the attributes, and then `name` and `tag`.
_ORDERS = {
    "einsum": "subscripts_str inputs name tag",
    "gather": "data axis indices name tag",
    "pad": "t pad_before pad_after pad_value name tag pad_mode dyn_output_shape",
    "sparse_to_dense": "sparse_indices output_shape sparse_values default_value name tag",
    "tensordot": "A B axes name tag",
}
_OVERLOADS = {
    "take": Overload(
        ("a", "indices", "batch_dims", "mode", "name", "tag"),
        lambda args, _: len(args) > 3 and isinstance(args[3], str),
    ),
    "tensordot": Overload(
        ("A", "B", "A_axes", "B_axes", "name", "tag"),
        lambda args, _: len(args) > 2 and isinstance(args[2], list | tuple),
    ),
}
_REDUCTIONS = ("sum", "prod", "min", "max", "all", "any", "argmin", "argmax", "collapse_sum")
_LISTS = ("split_indices_array", "split_n_sections", "meshgrid")

# Where the default `name` is not "T_" and the operator's.
_NAMES = {
    "adv_index": "advanced_index",
    "auto_scheduler_layout_transform": "T_auto_scheduler_layout_trans",
    "batch_to_space_nd": "batch_to_space_nd",
    "concatenate": "T_concat",
    "dyn_tile": "T_tile",
    "layout_transform": "T_layout_trans",
    "meta_schedule_layout_transform": "T_meta_schedule_layout_trans",
    "nll_loss": "nll_loss",
    "reinterpret": "tensor",
    "rsqrt": "tensor",
    "space_to_batch_nd": "space_to_batch_nd",
    "split_indices_array": "T_split",
    "split_n_sections": "T_split_sections",
    "tensor_size": "tensor_size",
    "unravel_index": "T_unravel",
}
# The default `tag`, where it is not "broadcast" for A and B, "elemwise" for a lone operand with no
# attribute, and "injective" for the rest.
_TAGGED = {
    "": "sliding_window",
    "broadcast": "broadcast_to prelu nll_loss expand_dims where repeat tile dyn_tile",
    "conv2d_hwcn": "conv2d_hwcn",
    "conv2d_nchw": "conv2d_nchw",
    "depthwise_conv2d_nchw": "depthwise_conv2d_nchw",
    "depthwise_conv2d_nhwc": "depthwise_conv2d_nhwc",
    "einsum": "einsum",
    "elemwise": "clip cast reinterpret full full_like relu leaky_relu pad",
    "group_conv2d": "group_conv2d_ngchw",
    "matmul": "matmul tensordot",
}
_TAGS = {stem: tag for tag, stems in _TAGGED.items() for stem in stems.split()}


def api_of(row: Row) -> Api:
    stem = row.stem
    own = list(dict.fromkeys([*(slot.name for slot in row.slots), *row.attributes]))
    if stem in _REDUCTIONS:
        return Api(row, own)
    usual_tag = "elemwise" if len(own) == 1 else "broadcast" if own == ["A", "B"] else "injective"
    extras = {
        "name": Parameter("str", _NAMES.get(stem, f"T_{stem}"), "the result's name in a graph"),
        "tag": Parameter("str", _TAGS.get(stem, usual_tag), "for TVM's scheduler; of no effect"),
    }
    if "index_map" in own:
        extras["index_map"] = Parameter(
            "str | Callable[..., Any]", REQUIRED, "such as lambda i, j: (i // 4, j, i % 4)"
        )
    return Api(
        row,
        _ORDERS[stem].split() if stem in _ORDERS else [*own, "name", "tag"],
        extras,
        _OVERLOADS.get(stem),
        returns="list[Tensor]" if stem in _LISTS else "Tensor",
        adapt=_adapt,
    )


def _adapt(given: Arguments, call: Call) -> Any:
    given.pop("tag", None)
    if type(given.get("A")) in (bool, int, float) and type(given.get("B")) in (bool, int, float):
        # Only one of the two may be an attribute.
        as_tensor = float(given["A"]) if isinstance(given["B"], float) else given["A"]
        return call(given | {"A": [as_tensor]}).reshape(())
    if callable(given.get("index_map")):
        given["index_map"] = _text_of(given["index_map"])
    return call(given)


def _infix(symbol: str, reflected: bool = False) -> Callable[[Any, Any], "_Index"]:
    def method(this: Any, other: Any) -> "_Index":
        left, right = (other, this) if reflected else (this, other)
        return _Index(f"({left} {symbol} {right})")

    return method


class _Index:
    """An index, which writes down what is done to it."""

    def __init__(self, text: str) -> None:
        self.text = text

    def __str__(self) -> str:
        return self.text

    def __neg__(self) -> "_Index":
        return _Index(f"(-{self})")

    def __bool__(self) -> bool:
        raise InputError("an index map cannot branch")

    __add__, __radd__ = _infix("+"), _infix("+", True)
    __sub__, __rsub__ = _infix("-"), _infix("-", True)
    __mul__, __rmul__ = _infix("*"), _infix("*", True)
    __floordiv__, __rfloordiv__ = _infix("//"), _infix("//", True)
    __mod__, __rmod__ = _infix("%"), _infix("%", True)


def _text_of(index_map: Callable[..., Any]) -> str:
    names = list(inspect.signature(index_map).parameters)
    place = index_map(*map(_Index, names))
    coordinates = place if isinstance(place, list | tuple) else [place]
    return f"lambda {', '.join(names)}: [{', '.join(map(str, coordinates))}]"


operators = define("topi", api_of)
