"""TFLite's operators, on NumPy arrays or in a graph. Their attributes are keywords."""

from mlasim import _functions

_operators = _functions.define("tflite", _functions.plain_api)
globals().update(_operators)
__all__ = [*_operators]
