"""Random layers of every type, and the table of which runtime can judge which of them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from dice import Dice
from random_layers import SPREAD, RandomLayers
from tflite_builder import Array, Encoding, Shape, Tensor

QUANTIZED = ("int8", "uint8", "int16")
FLOAT, BOOL, INT32 = Encoding("float32"), Encoding("bool"), Encoding("int32")


class TypedDice(Dice):
    def encoding(self, dtype: str, low: float = 0, high: float = 0) -> Encoding:
        if dtype not in QUANTIZED:
            return Encoding(dtype)
        finer = 256 if dtype == "int16" else 1
        return super().encoding(dtype, low or 0.005 / finer, high or 0.2 / finer)

    def values(self, shape: Shape, dtype: str) -> Array:
        if dtype == "float32":
            return self.integers(shape, -(2**20), 2**20) / 2**18
        if dtype in QUANTIZED:
            return super().values(shape, dtype)
        return self.integers(shape, *((0, 1) if dtype == "bool" else (-99, 99)))


class TypedLayers(RandomLayers):
    def __init__(self, seed: str, dtype: str, for_micro: bool) -> None:
        super().__init__(seed, dtype, for_micro)
        self.dice = TypedDice(seed)
        self.spread = SPREAD * (256 if dtype == "int16" else 1)
        self.quantized = dtype in QUANTIZED
        # The weights' type where it is not the usual one, and whether they are an input.
        self.weight_type = ""
        self.computed_weights = False

    def some(self, least_rank: int = 1, greatest_rank: int = 4) -> Tensor:
        return self.random_input(self.dice.shape(self.dice.randint(least_rank, greatest_rank), 7))

    def image(self) -> Tensor:
        return self.random_input((self.dice.pick(1, 1, 2), *self.dice.shape(3, 10)))

    def near(self, scale: float) -> Encoding:
        return self._near(scale)

    def activation(self, name: str, **fields: object) -> Any:
        return self._options(name, **fields)

    def broadcast_shape(self, shape: Shape) -> Shape:
        """One that broadcasts to `shape`."""
        if self.dice.one_in(3):
            return shape
        return tuple(self.dice.pick(n, 1) for n in shape)[self.dice.randint(0, len(shape) - 1) :]

    def like(
        self, name: str, inputs: Sequence[Tensor], shape: Sequence[int], options: Any = None
    ) -> Tensor:
        """An operator whose result is encoded as its first input is."""
        return self.apply(name, inputs, shape, inputs[0].encoding, options)

    def weighted(
        self, x: Tensor, shape: Shape, axis: int, per_channel: bool, biased: bool = True
    ) -> tuple[list[Tensor | None], Encoding]:
        dice, channels = self.dice, shape[axis]
        if self.dtype == "uint8":
            return super().weighted(x, shape, axis, per_channel, biased)
        add = self.input if self.computed_weights else self.constant
        kind = self.weight_type or ("int8" if self.quantized else "float32")
        limit = 7 if kind == "int4" else 127
        # Micro takes int4 rows only with one scale.
        per_channel &= not (self.for_micro and kind == "int4" and len(shape) == 2)
        scales = tuple(
            dice.scale(0.5 / limit, 1 / limit) for _ in range(channels if per_channel else 1)
        )
        if kind == "float32":
            weights = add(dice.values(shape, kind) / 4, FLOAT)
        else:
            weights = add(dice.integers(shape, -limit, limit), Encoding(kind, scales, 0, axis))
        if not self.quantized:
            return [
                x,
                weights,
                add(dice.values((channels,), "float32"), FLOAT) if biased else None,
            ], FLOAT
        spread = round(self.spread * limit * math.sqrt(math.prod(shape) / channels) / 2)
        units = Encoding(
            "int64" if self.dtype == "int16" else "int32",
            tuple(x.scale * scale for scale in scales),
        )
        bias = add(dice.integers((channels,), -spread, spread), units) if biased else None
        return [x, weights, bias], self.near(units.scales[0] * spread / self.spread)


Build = Callable[[TypedLayers, str], Tensor | list[Tensor]]


@dataclass(frozen=True)
class Layer:
    """`build` adds the operator of this name to a model, with inputs of its own."""

    name: str
    build: Build
    micro: tuple[str, ...]
    litert: tuple[str, ...]


LAYERS: dict[str, list[Layer]] = {}


def judged(
    names: str, both: str = "", micro: str = "", litert: str = ""
) -> Callable[[Build], Build]:
    """Lists a builder under its module, with the types that each runtime has a sound kernel for."""

    def register(build: Build) -> Build:
        types = tuple(f"{both} {micro}".split()), tuple(f"{both} {litert}".split())
        family = LAYERS.setdefault(build.__module__.removeprefix("random_"), [])
        family += [Layer(name, build, *types) for name in names.split()]
        return build

    return register


def spanning(model: TypedLayers, low: float, high: float) -> Encoding:
    """An encoding that holds about this range of real values."""
    if not model.quantized:
        return Encoding(model.dtype)
    limits = np.iinfo(model.dtype)
    if model.dtype == "int16":
        step = max(-low, high) / limits.max
        return Encoding("int16", (model.dice.scale(step * 0.8, step * 1.3),))
    step = model.dice.scale((high - low) / 300, (high - low) / 200)
    return Encoding(model.dtype, (step,), int(min(limits.min - round(low / step), limits.max)))
