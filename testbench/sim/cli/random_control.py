"""Random graphs of nested branches and loops, each with a NumPy function that means the same."""

import itertools
import random
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

Values = dict[str, np.ndarray]
BINARIES: dict[str, np.ufunc] = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "xor": np.bitwise_xor,
    "max": np.maximum,
}


@dataclass
class Block:
    """Every tensor in `names` is an int32 matrix of one shape."""

    inputs: list[str]
    names: list[str]
    outputs: list[str] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)
    steps: list[Callable[[Values], list[np.ndarray]]] = field(default_factory=list)
    results: list[list[str]] = field(default_factory=list)

    def add(self, names: list[str], line: str, step: Callable[[Values], list[np.ndarray]]) -> None:
        self.lines.append(line)
        self.steps.append(step)
        self.results.append(names)
        self.names += names

    def __call__(self, arguments: list[np.ndarray]) -> list[np.ndarray]:
        values = dict(zip(self.inputs, arguments, strict=True))
        for names, step in zip(self.results, self.steps, strict=True):
            values.update(zip(names, step(values), strict=True))
        return [values[name] for name in self.outputs]


def low_bits(x: np.ndarray, mask: int) -> int:
    return int(x.sum(dtype=np.int64)) & mask


class Generator:
    def __init__(self, seed: int, shape: tuple[int, int]) -> None:
        self.dice = random.Random(seed)
        self.arrays = np.random.default_rng(seed)
        self.shape = shape
        self.type = f"int32[{shape[0]},{shape[1]}]"
        self.counter = itertools.count()

    def name(self) -> str:
        return f"t{next(self.counter)}"

    def matrix(self) -> np.ndarray:
        return self.arrays.integers(-99, 99, self.shape, np.int32)

    def pick(self, block: Block, count: int) -> list[str]:
        """Mostly the latest, so that little of the graph is dead."""
        return self.dice.choices(block.names, range(1, len(block.names) + 1), k=count)

    def block(self, inputs: int, outputs: int, depth: int, statements: int) -> Block:
        names = [self.name() for _ in range(inputs)]
        block = Block(names, names.copy())
        plain = [self.binary, self.binary, self.constant, self.flip, self.product, self.rename]
        for _ in range(statements):
            if depth > 0 and self.dice.random() < 0.45:
                self.dice.choice([self.branch, self.loop])(block, depth - 1)
            else:
                self.dice.choice(plain)(block)
        block.outputs = self.pick(block, outputs)
        return block

    def text(self, block: Block, more_outputs: tuple[str, ...] = ()) -> str:
        inputs = [f"input {name}: {self.type}" for name in block.inputs]
        outputs = ", ".join([*block.outputs, *more_outputs])
        return "\n".join([*inputs, *block.lines, f"output {outputs}\n"])

    def binary(self, block: Block) -> None:
        (a, b), y, op = self.pick(block, 2), self.name(), self.dice.choice(list(BINARIES))
        line = f'{y} = core.binary({a}, {b}, op="{op}")'
        block.add([y], line, lambda v: [BINARIES[op](v[a], v[b])])

    def constant(self, block: Block) -> None:
        y, value = self.name(), self.matrix()
        block.add([y], f"const {y}: {self.type} = {value.tolist()}", lambda _: [value])

    def rename(self, block: Block) -> None:
        (x,), y = self.pick(block, 1), self.name()
        block.add([y], f"{y} = core.reshape({x}, shape={list(self.shape)})", lambda v: [v[x]])

    def flip(self, block: Block) -> None:
        (x,), y, (rows, columns) = self.pick(block, 1), self.name(), self.shape
        how = f"shape={[rows, columns]}, strides={[-columns, 1]}, offset={(rows - 1) * columns}"
        block.add([y], f"{y} = core.view({x}, {how})", lambda v: [v[x][::-1]])

    def product(self, block: Block) -> None:
        (x,), y = self.pick(block, 1), self.name()
        weights = self.arrays.integers(-9, 9, (self.shape[1],) * 2, np.int32)
        line = (
            f"{y}_bytes: int8 = core.cast({x})\n"
            f"{y}: int32 = core.matmul({y}_bytes, {weights.tolist()}: int8)"
        )
        block.add([y], line, lambda v: [v[x].astype(np.int8).astype(np.int32) @ weights])

    def low_bits(self, x: str, mask: int) -> tuple[str, str]:
        y = self.name()
        return y, (
            f"{y}_sum = core.reduce({x}, axes=[0,1])\n"
            f'{y} = core.binary({y}_sum, {mask}, op="and")\n'
        )

    def branch(self, block: Block, depth: int) -> None:
        x, *operands = self.pick(block, self.dice.randint(2, 4))
        ys = [self.name() for _ in range(self.dice.randint(1, 3))]
        then, otherwise = (
            self.block(len(operands), len(ys), depth, self.dice.randint(0, 3)) for _ in range(2)
        )
        bit, line = self.low_bits(x, 1)
        line += (
            f"{bit}_set: bool = core.cast({bit})\n"
            f"{', '.join(ys)} = core.if({bit}_set, {', '.join(operands)},\n"
            f"then={{{self.text(then)}}}, else={{{self.text(otherwise)}}})"
        )
        block.add(
            ys,
            line,
            lambda v: (then if low_bits(v[x], 1) else otherwise)([v[name] for name in operands]),
        )

    def loop(self, block: Block, depth: int) -> None:
        x, *operands = self.pick(block, self.dice.randint(2, 4))
        ys = [self.name() for _ in operands]
        body = self.block(len(ys), len(ys), depth, self.dice.randint(0, 4))
        if self.dice.random() < 0.5:
            body.outputs[0] = body.inputs[0]
        body.lines += ["input left: int32[1,1]", 'fewer = core.binary(left, 1, op="sub")']
        condition = "".join(f"input {name}: {self.type}\n" for name in body.inputs)
        condition += "input left: int32[1,1]\nmore: bool = core.cast(left)\noutput more"
        turns, line = self.low_bits(x, 3)
        line += (
            f"{', '.join(ys)} = core.while({', '.join(operands)}, {turns},\n"
            f"condition={{{condition}}}, body={{{self.text(body, ('fewer',))}}})"
        )

        def step(values: Values) -> list[np.ndarray]:
            carried = [values[name] for name in operands]
            for _ in range(low_bits(values[x], 3)):
                carried = body(carried)
            return carried

        block.add(ys, line, step)
