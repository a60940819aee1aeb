"""Random chains of operators agree with ONNX Runtime, whatever order their axes are stored in."""

import math
from pathlib import Path

import numpy as np

from dice import Dice
from onnx_builder import Net
from onnx_runs import assert_close, run_mlasim, run_onnx_runtime

MAX_ELEMENTS = 3000


class Chain:
    """Each step replaces `x`. The floats are small whole numbers, so that every sum is exact."""

    def __init__(self, seed: int) -> None:
        self.dice = Dice(f"layouts {seed}")
        self.net = Net(21, seed)
        self.shape = list(self.dice.shape(self.dice.randint(3, 5), 4))
        self.x = self.net.given(self.whole(*self.shape))

    def whole(self, *shape: int):
        return self.net.random.integers(-2, 3, shape).astype(np.float32)

    def axis(self) -> int:
        return self.dice.randrange(-len(self.shape), len(self.shape))

    def apply(self, op: str, *others, **attributes) -> None:
        self.x = self.net(op, self.x, *others, **attributes)
        (port,) = self.net.model(self.x).graph.output
        self.shape = [dimension.dim_value for dimension in port.type.tensor_type.shape.dim]

    def transpose(self) -> None:
        self.apply("Transpose", perm=self.dice.sample(range(len(self.shape)), len(self.shape)))

    def reshape(self) -> None:
        shape = []
        for extent in self.shape:
            factor = self.dice.choice([n for n in range(1, extent + 1) if extent % n == 0])
            for part in (factor, extent // factor):
                if len(shape) >= 5 or (len(shape) >= 2 and self.dice.one_in(2)):
                    shape[-1] *= part
                else:
                    shape.append(part)
        self.apply("Reshape", shape)

    def convolve(self) -> None:
        if 3 <= len(self.shape) <= 5:
            axes = len(self.shape) - 2
            weights = self.whole(self.dice.randint(1, 4), self.shape[1], *[2] * axes)
            self.apply("Conv", weights, auto_pad=self.dice.pick("SAME_UPPER", "SAME_LOWER"))
            self.apply("Clip", -9.0, 9.0)

    def add(self) -> None:
        shape = [self.dice.pick(1, n) for n in self.shape][self.dice.randint(0, 2) :]
        other = self.whole(*shape)
        self.apply("Add", self.dice.pick(other, self.net.given(other)))

    def multiply(self) -> None:
        self.apply("MatMul", self.net("Transpose", self.x, perm=self.swapped()))
        self.apply("Clip", -9.0, 9.0)

    def swapped(self) -> list[int]:
        *outer, rows, columns = range(len(self.shape))
        return [*outer, columns, rows]

    def join(self) -> None:
        self.apply("Concat", self.net.given(self.whole(*self.shape)), axis=self.axis())

    def cut(self) -> None:
        self.apply("Slice", [-1], [-99], [self.axis()], [self.dice.pick(-1, -2)])

    def pad(self) -> None:
        pads = [self.dice.pick(0, 0, 1) for _ in 2 * self.shape]
        self.apply("Pad", pads, mode=self.dice.pick("constant", "edge"))

    def gather(self) -> None:
        indices = self.dice.pick(np.array([0, -1, 0]), np.array(0 if len(self.shape) > 2 else [0]))
        self.apply("Gather", self.dice.pick(indices, self.net.given(indices)), axis=self.axis())

    def reduce(self) -> None:
        keeps = len(self.shape) <= 2 or self.dice.one_in(2)
        self.apply(self.dice.pick("ReduceSum", "ReduceMax"), [self.axis()], keepdims=keeps)

    def accumulate(self) -> None:
        self.apply("CumSum", self.axis(), reverse=self.dice.pick(0, 1))

    def requantize(self) -> None:
        self.apply("QuantizeLinear", 2.0, np.int8(3))
        self.apply("DequantizeLinear", 2.0, np.int8(3))


def test_a_random_chain(seed: int, tmp_path: Path) -> None:
    chain = Chain(seed)
    steps = [chain.transpose, chain.reshape, chain.convolve, chain.requantize] * 2
    steps += [chain.add, chain.multiply, chain.join, chain.cut, chain.pad, chain.gather]
    steps += [chain.reduce, chain.accumulate]
    outputs = []
    for step in chain.dice.choices(steps, k=14):
        if math.prod(chain.shape) <= MAX_ELEMENTS:
            step()
        if chain.dice.one_in(5):
            outputs.append(chain.x)
    model = chain.net.model(*dict.fromkeys([*outputs, chain.x]))
    run = run_mlasim(model, chain.net.inputs, tmp_path)
    assert_close(run.outputs, run_onnx_runtime(model, chain.net.inputs), 0, 0)
