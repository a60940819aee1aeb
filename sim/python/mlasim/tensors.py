"""What is known of a tensor before it has values."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mlasim.errors import InputError

Array: TypeAlias = NDArray[Any]


@dataclass(frozen=True)
class TensorInfo:
    """A tensor's name, type and shape. If it is quantized, real = scale x (stored - zero point)."""

    name: str
    type: str
    """The element type, as in "int8" or "bfloat16"."""
    dtype: np.dtype[Any]
    """What its arrays have. For int48 that is int64, and for mxint8 float32."""
    shape: tuple[int, ...]
    scales: tuple[float, ...] = ()
    """None, one, or one for each index along `axis`."""
    zero_points: tuple[int, ...] = ()
    axis: int = 0

    def __str__(self) -> str:
        return f'"{self.name}" ({self.type} [{",".join(map(str, self.shape))}])'

    def dequantize(self, stored: ArrayLike) -> Array:
        """The real values of this tensor's stored ones, in float32. Frames may be stacked."""
        scales, zero_points = self._encoding()
        return np.asarray(
            (np.asarray(stored).astype(np.float64) - zero_points) * scales, np.float32
        )

    def quantize(self, reals: ArrayLike) -> Array:
        """The stored values nearest to real ones: ties go to even, and integers saturate."""
        scales, zero_points = self._encoding()
        steps = np.asarray(reals).astype(np.float64) / scales
        if "int" not in self.type or self.type == "mxint8":
            return np.asarray(steps + zero_points).astype(self.dtype)
        if np.isnan(steps).any():
            raise InputError(f"{self} cannot hold NaN")
        bits = int(self.type.partition("int")[2])
        end = 2.0 ** (bits if self.type.startswith("u") else bits - 1)
        least = 0 if self.type.startswith("u") else -end
        stored = np.clip(np.rint(steps) + zero_points, least, np.floor(np.nextafter(end, 0)))
        return np.asarray(stored).astype(np.int64).astype(self.dtype)

    def _encoding(self) -> tuple[Array, Array]:
        shape = (-1,) + (1,) * (len(self.shape) - self.axis - 1) if len(self.scales) > 1 else ()
        scales = np.array(self.scales or [1.0])
        zero_points = np.broadcast_to(self.zero_points or 0, scales.shape)
        return scales.reshape(shape), zero_points.reshape(shape)
