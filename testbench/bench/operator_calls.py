"""Times small golden operator calls from Python, in CPU time. Fails if one passes the aim."""

import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from mlasim import afe, execution, topi, tosa, typed

AIM_US = 100
CALLS, ROUNDS = 200, 15

dice = np.random.default_rng(0)
A = dice.integers(-99, 99, (4, 4), np.int32)
B = dice.integers(1, 9, (4, 4), np.int32)
X = dice.normal(size=(4, 4)).astype(np.float32)
IMAGE = dice.integers(-128, 128, (1, 4, 4, 2), np.int8)
FILTERS = dice.integers(-127, 128, (2, 3, 3, 2), np.int8)
BIAS = np.zeros(2, np.int32)
QUANTIZED = typed(IMAGE, scale=0.05)

CASES: dict[str, Callable[[], Any]] = {
    "topi.add": lambda: topi.add(A, B),
    "topi.floor_mod": lambda: topi.floor_mod(A, B),
    "topi.sum": lambda: topi.sum(X, axis=1),
    "topi.matmul": lambda: topi.matmul(X, X),
    "topi.transpose": lambda: topi.transpose(X, (1, 0)),
    "tosa.add": lambda: tosa.add(A, B),
    "tosa.rescale": lambda: tosa.rescale(
        "int8", A, 1 << 30, 32, 0, 3, True, "SINGLE_ROUND", False, False, False
    ),
    "tosa.conv2d": lambda: tosa.conv2d(
        IMAGE, FILTERS, BIAS, -3, 0, [0, 0, 0, 0], [1, 1], [1, 1], "i32"
    ),
    "afe.relu": lambda: afe.relu(X),
    "afe.gelu, int8": lambda: afe.gelu(QUANTIZED),
    "afe.softmax": lambda: afe.softmax({"axis": -1}, X),
    "afe.maxpool, int8": lambda: afe.maxpool({"pool_size": (2, 2), "strides": 2}, QUANTIZED),
}


def microseconds(call: Callable[[], Any], is_first: bool) -> float:
    """Of the best round. A first call is one whose graph has not been kept."""
    rounds = []
    for _ in range(ROUNDS):
        start = time.process_time()
        for _ in range(CALLS):
            if is_first:
                execution._plans.clear()
            call()
        rounds.append(time.process_time() - start)
    return min(rounds) / CALLS * 1e6


def main() -> int:
    print(f"{'operator':20}{'call, us':>10}{'first, us':>11}")
    slowest = 0.0
    for name, call in CASES.items():
        usual = microseconds(call, False)
        print(f"{name:20}{usual:10.0f}{microseconds(call, True):11.0f}")
        slowest = max(slowest, usual)
    return int(slowest >= AIM_US)


if __name__ == "__main__":
    sys.exit(main())
