"""The floats of 16 bits or fewer: NumPy's or ml_dtypes' type for each of our names."""

import ml_dtypes
import numpy as np

SMALL_FLOATS = {
    "float16": np.float16,
    "bfloat16": ml_dtypes.bfloat16,
    "float8e4m3": ml_dtypes.float8_e4m3fn,
    "float8e5m2": ml_dtypes.float8_e5m2,
    "float6e2m3": ml_dtypes.float6_e2m3fn,
    "float6e3m2": ml_dtypes.float6_e3m2fn,
    "float4e2m1": ml_dtypes.float4_e2m1fn,
    "float8e8m0": ml_dtypes.float8_e8m0fnu,
}


def bit_patterns(name: str) -> np.ndarray:
    """Every one that the type has, as ascending unsigned integers."""
    dtype = np.dtype(SMALL_FLOATS[name])
    return np.arange(2 ** ml_dtypes.finfo(dtype).bits, dtype=f"u{dtype.itemsize}")
