"""The type stubs of the modules whose functions are made from the operator table."""

import inspect
import re

from mlasim import _afe_api, _afe_helpers, _topi_api, _topi_helpers, _topi_reducers, _tosa_api
from mlasim._api import python_name
from mlasim._table import rows_of

SETS = {
    "afe": (_afe_api.api_of, [_afe_helpers]),
    "topi": (_topi_api.api_of, [_topi_helpers, _topi_reducers]),
    "tosa": (_tosa_api.api_of, []),
}

HEADER = """\
# Generated from the operator table: MLASIM_UPDATE_DOCS=1 pytest -k test_the_stubs_are_current
# fmt: off
# ruff: noqa
# mypy: disable-error-code="overload-cannot-match, overload-overlap"

from collections.abc import Callable, Mapping, Sequence
from enum import Enum
from typing import Any, SupportsFloat, SupportsIndex, overload

from numpy.typing import ArrayLike
from typing_extensions import TypeVar

from mlasim.builder import GraphBuilder, GraphLike, Symbol
from mlasim.execution import ModeLike
from mlasim.machine import MachineLike
from mlasim.tensor_types import ResultTypes, TypeLike
from mlasim.tensors import Array
{helpers}
# A symbol if any operand is one.
Tensor = TypeVar("Tensor", Array, Symbol, default=Array)
"""


class Spelled(str):
    """Shown in a signature without quotes."""

    __repr__ = str.__str__


def spelled(parameter):
    default = parameter.default
    if isinstance(default, _afe_helpers.RunMode) or parameter.name == "input_dict":
        default = Spelled("...")
    return parameter.replace(annotation=Spelled(parameter.annotation), default=default)


def definition(api, positional):
    signature = api.signature(positional)
    parameters = [spelled(parameter) for parameter in signature.parameters.values()]
    text = str(inspect.Signature(parameters))
    returns = api.returns if re.search(r"\bTensor\b", text) else "Array"
    summary = api.row.summary.replace("\\", "\\\\")
    return f'def {python_name(api.row.stem)}{text} -> {returns}:\n    """{summary}"""\n'


def stub(operator_set):
    api_of, modules = SETS[operator_set]
    text = HEADER.format(helpers="".join(f"from {m.__name__} import *\n" for m in modules))
    for stem, row in sorted(rows_of(operator_set).items()):
        if any(stem in module.__all__ for module in modules):
            continue
        api = api_of(row)
        text += "\n"
        if api.overload:
            text += f"@overload\n{definition(api, api.overload.positional)}@overload\n"
        text += definition(api, api.positional)
    return text
