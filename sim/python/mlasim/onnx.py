"""ONNX's operators, on NumPy arrays or in a graph. Their attributes are keywords."""

from mlasim import _functions

_operators = _functions.define("onnx", _functions.plain_api)
globals().update(_operators)
__all__ = [*_operators]
