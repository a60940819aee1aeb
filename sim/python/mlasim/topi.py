"""The operators and helpers of TVM's namespace tvm::topi, on NumPy arrays or in a graph."""

from mlasim import _topi_api, _topi_helpers, _topi_reducers
from mlasim._topi_helpers import *  # noqa: F403
from mlasim._topi_reducers import *  # noqa: F403

globals().update(_topi_api.operators)
__all__ = [*_topi_api.operators, *_topi_helpers.__all__, *_topi_reducers.__all__]
