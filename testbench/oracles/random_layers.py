"""Each TFLite operator that mlasim runs, with random options, operands and scales.

The choices stay within what the runtime that judges the model accepts.
"""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from ai_edge_litert.schema_py_generated import Padding

from dice import Dice
from tflite_builder import Encoding, ModelBuilder, Shape, Tensor, table

SPREAD = 70  # About the root mean square of a stored value less its zero point.


def probabilities(dtype: str) -> Encoding:
    limits = np.iinfo(dtype)
    return Encoding(dtype, (2.0**-limits.bits,), int(limits.min))


class RandomLayers(ModelBuilder):
    spread = SPREAD

    def __init__(self, seed: str, dtype: str, for_micro: bool) -> None:
        super().__init__()
        self.dice = Dice(seed)
        self.dtype = dtype
        self.for_micro = for_micro

    def random_input(self, shape: Shape, encoding: Encoding | None = None) -> Tensor:
        encoding = encoding or self.dice.encoding(self.dtype)
        return self.input(self.dice.values(shape, encoding.dtype), encoding)

    def _operand(self, shape: Shape, encoding: Encoding) -> Tensor:
        add = self.dice.pick(self.input, self.constant)
        return add(self.dice.values(shape, encoding.dtype), encoding)

    def _near(self, scale: float) -> Encoding:
        return self.dice.encoding(self.dtype, scale / 2, scale * 2)

    def _options(self, name: str, **fields: object) -> Any:
        return table(name, fusedActivationFunction=self.dice.pick(0, 0, 0, 1, 2, 3), **fields)

    def _slide(self, x: Tensor, spans: Shape) -> tuple[list[int], dict[str, int]]:
        """The result's batch, rows and columns, and the options that give them."""
        fits = spans[0] <= x.shape[1] and spans[1] <= x.shape[2]
        padding = self.dice.pick(Padding.SAME, Padding.VALID) if fits else Padding.SAME
        strides = [self.dice.pick(1, 1, 2, 3, 5) for _ in spans]
        shape = [x.shape[0]]
        for extent, span, stride in zip(x.shape[1:3], spans, strides, strict=True):
            starts = extent if padding == Padding.SAME else extent - span + 1
            shape.append(math.ceil(starts / stride))
        return shape, {"padding": padding, "strideH": strides[0], "strideW": strides[1]}

    def weighted(
        self, x: Tensor, shape: Shape, axis: int, per_channel: bool, biased: bool = True
    ) -> tuple[list[Tensor | None], Encoding]:
        """The operands of a sum of products, and an encoding that suits the sum."""
        dice, channels = self.dice, shape[axis]
        # Small weights make small sums, whose factor may be over one.
        limit = dice.pick(127, 127, 127, 1)
        encoding = dice.encoding(self.dtype, 0.0005, 0.02)
        values = np.clip(dice.integers(shape, -limit, limit) + encoding.zero_point, 0, 255)
        if self.dtype == "int8":
            step = encoding.scales[0]
            scales = [dice.scale(step / 2, step) for _ in range(channels if per_channel else 1)]
            encoding = Encoding("int8", tuple(scales), 0, axis)
            values = dice.integers(shape, -limit, limit)
        spread = round(SPREAD * limit * math.sqrt(math.prod(shape) / channels) / 2)
        units = Encoding("int32", tuple(x.scale * scale for scale in encoding.scales))
        bias = self.constant(dice.integers((channels,), -spread, spread), units) if biased else None
        result = self._near(units.scales[0] * spread / SPREAD)
        return [x, self.constant(values, encoding), bias], result

    def _convolve(self, x: Tensor, filters: int, depth: int | None) -> Tensor:
        """Depthwise if there is no `depth`."""
        dice = self.dice
        rows, columns = dice.shape(2, 5)
        dilation = [dice.pick(1, 1, 2, 3) for _ in range(2)]
        shape, fields = self._slide(
            x, ((rows - 1) * dilation[0] + 1, (columns - 1) * dilation[1] + 1)
        )
        fields |= {"dilationHFactor": dilation[0], "dilationWFactor": dilation[1]}
        if depth:
            name, weights, axis = "CONV_2D", (filters, rows, columns, depth), 0
            options = self._options("Conv2DOptions", **fields)
        else:
            name, weights, axis = "DEPTHWISE_CONV_2D", (1, rows, columns, filters), 3
            fields["depthMultiplier"] = filters // x.shape[3]
            options = self._options("DepthwiseConv2DOptions", **fields)
        biased = not (self.for_micro and dice.one_in(4))
        inputs, result = self.weighted(x, weights, axis, not dice.one_in(3), biased)
        return self.apply(
            name, inputs if biased else inputs[:2], [*shape, filters], result, options
        )

    def conv(self, x: Tensor) -> Tensor:
        channels = x.shape[3]
        groups = self.dice.pick(1, 1, *(n for n in range(2, channels + 1) if channels % n == 0))
        return self._convolve(x, groups * self.dice.randint(1, 6), channels // groups)

    def depthwise(self, x: Tensor) -> Tensor:
        return self._convolve(x, x.shape[3] * self.dice.pick(1, 1, 2, 3), None)

    def fully_connected(self, x: Tensor) -> Tensor:
        dice = self.dice
        keep_dims, filters = dice.one_in(2), dice.randint(1, 40)
        first = -1 if keep_dims else dice.randrange(len(x.shape))
        depth = math.prod(x.shape[first:])
        rows = x.shape[:-1] if keep_dims else (math.prod(x.shape) // depth,)
        inputs, result = self.weighted(x, (filters, depth), 0, dice.one_in(2), not dice.one_in(4))
        options = self._options("FullyConnectedOptions", keepNumDims=keep_dims)
        return self.apply("FULLY_CONNECTED", inputs, [*rows, filters], result, options)

    def combine(self, name: str, a: Tensor, b: Tensor) -> Tensor:
        scale = a.scale * b.scale * self.spread if name == "Mul" else max(a.scale, b.scale)
        shape = np.broadcast_shapes(a.shape, b.shape)
        options = self._options(name + "Options")
        return self.apply(name.upper(), [a, b], shape, self._near(scale), options)

    def _binary(self, name: str, x: Tensor) -> Tensor:
        dice, shape = self.dice, x.shape
        if not dice.one_in(3):
            shape = tuple(dice.pick(n, 3 if n == 1 else 1) for n in shape)
            shape = shape[dice.pick(0, dice.randint(0, len(shape))) :]
        other = x if dice.one_in(10) else self._operand(shape, dice.encoding(self.dtype))
        return self.combine(name, *dice.pick((x, other), (other, x)))

    def add(self, x: Tensor) -> Tensor:
        return self._binary("Add", x)

    def sub(self, x: Tensor) -> Tensor:
        return self._binary("Sub", x)

    def mul(self, x: Tensor) -> Tensor:
        return self._binary("Mul", x)

    def _pool(self, name: str, x: Tensor) -> Tensor:
        window = x.shape[1:3] if self.dice.one_in(6) else self.dice.shape(2, 6)
        shape, fields = self._slide(x, window)
        fields |= {"filterHeight": window[0], "filterWidth": window[1]}
        options = self._options("Pool2DOptions", **fields)
        return self.apply(name, [x], [*shape, x.shape[3]], x.encoding, options)

    def average_pool(self, x: Tensor) -> Tensor:
        return self._pool("AVERAGE_POOL_2D", x)

    def max_pool(self, x: Tensor) -> Tensor:
        return self._pool("MAX_POOL_2D", x)

    def mean(self, x: Tensor) -> Tensor:
        dice, rank = self.dice, len(x.shape)
        axes = [dice.randrange(-rank, rank) for _ in range(dice.randint(1, rank))]
        if rank == 4 and dice.one_in(2):
            axes = [1, 2]
        keep_dims = dice.one_in(2)
        reduced = tuple({axis % rank for axis in axes})
        shape = np.zeros(x.shape).sum(reduced, keepdims=keep_dims).shape
        result = x.encoding if dice.one_in(3) else self._near(x.scale / 2)
        options = table("ReducerOptions", keepDims=keep_dims)
        return self.apply("MEAN", [x, self.integers(axes)], shape, result, options)

    def pad(self, x: Tensor) -> Tensor:
        dice = self.dice
        widths = [[dice.pick(0, 0, 1, 3), dice.pick(0, 0, 1, 2)] for _ in x.shape]
        shape = [extent + sum(pair) for extent, pair in zip(x.shape, widths, strict=True)]
        inputs = [
            x,
            self.integers(widths, "int32" if self.for_micro else dice.pick("int32", "int64")),
        ]
        if dice.one_in(2):
            return self.apply("PAD", inputs, shape, x.encoding)
        value = self.constant(dice.values(dice.pick((), (1,)), x.dtype), x.encoding)
        return self.apply("PADV2", [*inputs, value], shape, x.encoding)

    def concatenation(self, x: Tensor) -> Tensor:
        dice = self.dice
        axis = dice.randrange(-len(x.shape), len(x.shape))

        def encoding() -> Encoding:
            return self._near(x.scale) if x.dtype == "uint8" and dice.one_in(2) else x.encoding

        inputs, shape = [x], list(x.shape)
        for _ in range(dice.randint(0, 3)):
            shape[axis] = dice.randint(1, 5)
            inputs.append(x if dice.one_in(5) else self._operand(tuple(shape), encoding()))
        dice.shuffle(inputs)
        shape[axis] = sum(tensor.shape[axis] for tensor in inputs)
        options = table("ConcatenationOptions", axis=axis)
        return self.apply("CONCATENATION", inputs, shape, encoding(), options)

    def reshape(self, x: Tensor) -> Tensor:
        shape = self.dice.sample(x.shape, len(x.shape))
        wanted = [-1, *shape[1:]] if self.dice.one_in(2) else shape
        if self.dice.one_in(2):
            return self.apply("RESHAPE", [x, self.integers(wanted)], shape, x.encoding)
        options = table("ReshapeOptions", newShape=wanted)
        return self.apply("RESHAPE", [x], shape, x.encoding, options)

    def expand_dims(self, x: Tensor) -> Tensor:
        axis = self.dice.randint(-len(x.shape) - 1, len(x.shape))
        shape = np.expand_dims(np.zeros(x.shape), axis).shape
        return self.apply("EXPAND_DIMS", [x, self.integers([axis])], shape, x.encoding)

    def squeeze(self, x: Tensor) -> Tensor:
        ones = [axis for axis, extent in enumerate(x.shape) if extent == 1]
        axes = [axis - self.dice.pick(0, len(x.shape)) for axis in ones if self.dice.one_in(2)]
        shape = np.zeros(x.shape).squeeze(tuple(axes) or None).shape
        options = table("SqueezeOptions", squeezeDims=axes)
        return self.apply("SQUEEZE", [x], shape, x.encoding, options)

    def softmax(self, x: Tensor, dtype: str | None = None) -> Tensor:
        beta = 1.0 if self.dice.one_in(2) else self.dice.scale(0.05, 20)
        options = table("SoftmaxOptions", beta=beta)
        return self.apply("SOFTMAX", [x], x.shape, probabilities(dtype or x.dtype), options)

    def logistic(self, x: Tensor) -> Tensor:
        return self.apply("LOGISTIC", [x], x.shape, probabilities(x.dtype))

    def requantize(self, x: Tensor, dtype: str | None = None) -> Tensor:
        dtype = dtype or x.dtype
        scale = x.scale * 256.0 ** (np.dtype(x.dtype).itemsize - min(np.dtype(dtype).itemsize, 2))
        result = self.dice.encoding(dtype, scale / 4, scale * 4)
        if self.dice.one_in(4):
            result = replace(result, scales=x.encoding.scales)
        return self.apply("QUANTIZE", [x], x.shape, result)

    def dequantize(self, x: Tensor) -> Tensor:
        return self.apply("DEQUANTIZE", [x], x.shape, Encoding("float32"))
