"""The operators of MLIR's TOSA dialect, on NumPy arrays or in a graph.

The results' types come first, as in MLIR's builders. They may be None, or be left out.
"""

from mlasim import _functions, _tosa_api

_operators = _functions.define("tosa", _tosa_api.api_of)
globals().update(_operators)
__all__ = [*_operators]
