"""The operators' parameters as MLIR's Python builders for the TOSA dialect have them."""

import functools
from typing import Any

from mlasim._api import Api, Arguments, Call, Overload, Parameter, starts_with_operand
from mlasim._table import Row
from mlasim.builder import GraphBuilder, Symbol
from mlasim.errors import InputError
from mlasim.tensor_types import TensorType, as_type, type_of
from mlasim.tensors import Array

# The results' types come first, under these names if they are not one `output`.
_RESULTS = {
    "cast_from_block_scaled": "output_data",
    "cast_to_block_scaled": "output_data output_scale",
    "cond_if": "output_list",
    "custom": "output_list",
    "fft2d": "output_real output_imag",
    "matmul_t_block_scaled": "output_data",
    "rfft2d": "output_real output_imag",
    "scatter": "values_out",
    "variable_read": "output1",
    "while_loop": "output_list",
}
# But these take them as the keyword `results`, as the reductions do.
_INFERRED = ("concat", "const", "equal", "reshape", "variable_write", "yield")
# Where the rest is not the operands and then the attributes that must be given.
_ORDERS = {
    "custom": "operator_name domain_name implementation_attrs input_list",
    "variable": "sym_name var_shape type_",
    "variable_read": "name",
    "variable_write": "name input1",
}
# Without its extension for dynamic operands, TOSA has these known when a graph is compiled.
_CONSTANTS = ("multiplier", "shift", "table", "pad_const")
_PLACEMENT = {
    "loc": Parameter("object", None, "if it is a string, the result's name in a graph"),
    "ip": Parameter("GraphBuilder | None", None, "the graph to add to, if no operand is a symbol"),
}

_variables: dict[str, Array] = {}
"""Those that are in no graph."""


def api_of(row: Row) -> Api:
    stem = row.stem
    own = [slot.name for slot in row.slots]
    own += [name for name, a in row.attributes.items() if a.is_required or name == "block_size"]
    own = _ORDERS[stem].split() if stem in _ORDERS else own
    api = Api(row, own, adapt=functools.partial(_adapt, stem))
    for name, parameter in api.parameters().items():
        if name in ("nan_mode", "local_bound"):
            help = f"{parameter.help}; by default {parameter.default}"
            api.extras[name] = Parameter(f"{parameter.annotation} | None", None, help)
    if stem == "variable":
        api.result_names = ["type_"]
    elif stem in _INFERRED or stem.startswith("reduce_"):
        api.result_names = ["results"]
    else:
        api.result_names = _RESULTS.get(stem, "output").split()
        api.positional = [*api.result_names, *own]
        api.overload = Overload(own, _LACKS_RESULTS.get(stem, starts_with_operand))
    api.extras |= _PLACEMENT
    api.constants = [name for name in own if name.endswith("_zp")]
    if stem != "apply_scale":
        api.constants += _CONSTANTS
    if len(api.result_names) == 2:
        api.returns = "tuple[Tensor, Tensor]"
    if stem in ("cond_if", "custom", "while_loop", "yield"):
        api.returns = "Any"
    return api


_LACKS_RESULTS = {
    "custom": lambda args, _: isinstance(args[0], str),
    "variable_read": lambda args, keywords: len(args) == 1 and "name" not in keywords,
}


def _adapt(stem: str, given: Arguments, call: Call) -> Any:
    place = given.pop("loc", None)
    if not isinstance(given.get("ip"), GraphBuilder | None):
        raise InputError("'ip' must be a GraphBuilder")
    if stem.startswith("variable"):
        return _VARIABLE_OPERATORS[stem](given, call)
    if isinstance(place, str):
        given["name"] = place
    return call(given)


def _declare(given: Arguments, call: Call) -> Any:
    name, builder = given.get("sym_name", ""), given.pop("ip", None)
    given.pop("name", None)
    initial = call(given)
    if builder is None:
        _variables[name] = initial.copy()
        return initial
    if name in builder.variables:
        raise InputError(f"there is already a variable called {name!r}")
    state = builder.state(name, initial)
    builder.variables[name] = state, state
    return state


def _require_declared(name: str, variables: dict[str, Any]) -> None:
    if name not in variables:
        raise InputError(f"there is no variable called {name!r}; tosa.variable declares one")


def _read(given: Arguments, call: Call) -> Any:
    name, builder = given.get("name", ""), given.get("ip")
    if "state" not in given:
        variables = _variables if builder is None else builder.variables
        _require_declared(name, variables)
        given["state"] = variables[name] if builder is None else variables[name][1]
    return call(given)


def _write(given: Arguments, call: Call) -> Any:
    name = given.get("name", "")
    value = call(given)
    if not isinstance(value, Symbol):
        if name in _variables:
            _require_alike(name, type_of(_variables[name]), type_of(value))
        _variables[name] = value.copy()
        return value
    _require_declared(name, value.builder.variables)
    state, _ = value.builder.variables[name]
    _require_alike(name, as_type(state.info), as_type(value.info))
    value.builder.set_next(state, value)
    value.builder.variables[name] = state, value
    return value


def _require_alike(name: str, held: TensorType, given: TensorType) -> None:
    if (held.type, held.shape) != (given.type, given.shape):
        raise InputError(
            f"the variable {name!r} is {held.type} {held.shape}, not {given.type} {given.shape}"
        )


_VARIABLE_OPERATORS = {"variable": _declare, "variable_read": _read, "variable_write": _write}
