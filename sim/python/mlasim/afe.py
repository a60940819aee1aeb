"""The operators and helpers of afe.ir.operation_functions, on NumPy arrays or in a graph."""

from mlasim import _afe_api, _afe_helpers, _functions
from mlasim._afe_helpers import *  # noqa: F403

_operators = _functions.define("afe", _afe_api.api_of)
del _operators["init_custom_op"]  # The row only checks, and the helper loads code too.
globals().update(_operators)
__all__ = [*_operators, *_afe_helpers.__all__]
