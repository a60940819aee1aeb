"""Functions of one value, and of a row."""

import numpy as np

from tflite_builder import Array, Encoding, Tensor, table
from typed_layers import FLOAT, TypedLayers, judged, spanning


def sweep(model: TypedLayers, encoding: Encoding, positive: bool = False) -> Tensor:
    """Every 8-bit value, or a sample of the others."""
    values: Array
    if model.dtype in ("int8", "uint8"):
        values = np.arange(256) + np.iinfo(model.dtype).min
    else:
        values = model.dice.values((3000,), model.dtype)
    if positive:
        values = np.minimum(abs(values - encoding.zero_point), 32767) + encoding.zero_point
        values = np.minimum(values, np.iinfo(model.dtype).max) if model.quantized else values + 0.01
    return model.input(values, encoding)


@judged("RELU", "int8 int16 float32", litert="uint8")
@judged("RELU6", "float32", litert="int8 uint8 int16")
@judged("RELU_N1_TO_1 RELU_0_TO_1", litert="int8 uint8 float32")
@judged("ABS", "int8 int16 float32", litert="int32")
@judged("HARD_SWISH", "int8 float32", litert="uint8")
@judged("ELU", "int8 float32")
@judged("LEAKY_RELU", "int8 int16 float32", litert="uint8")
@judged("GELU", litert="int8 uint8 int16 float32")
@judged("NEG", "float32", litert="int32 int64")
@judged("SIGN", litert="float32 int32")
@judged("SQUARE SIN COS FLOOR CEIL ROUND", "float32")
@judged("LOGICAL_NOT", "bool")
def unary(model: TypedLayers, name: str) -> Tensor:
    dice = model.dice
    x = sweep(model, dice.encoding(model.dtype))
    options = {
        "LEAKY_RELU": table("LeakyReluOptions", alpha=dice.scale(0.01, 2) * dice.pick(1, 1, -1)),
        "GELU": table("GeluOptions", approximate=dice.one_in(2)),
    }
    result = x.encoding if dice.one_in(4) else model.near(x.scale * 0.7)
    return model.apply(name, [x], x.shape, result, options.get(name))


@judged("RELU6", micro="int8 int16")
def relu6_in_one_scale(model: TypedLayers, name: str) -> Tensor:
    """Micro ignores the result's quantization."""
    x = sweep(model, spanning(model, -3, 12))
    return model.like(name, [x], x.shape)


@judged("EXP", "float32", litert="int8 int16")
def exponential(model: TypedLayers, name: str) -> Tensor:
    x = sweep(model, spanning(model, -4, 3))
    return model.apply(name, [x], x.shape, spanning(model, 0, 20))


@judged("LOG SQRT", "float32", litert="int8 int16")
@judged("RSQRT", "int8 int16 float32")
def of_positives(model: TypedLayers, name: str) -> Tensor:
    x = sweep(model, spanning(model, 0, model.dice.scale(1, 30)), positive=True)
    return model.apply(name, [x], x.shape, spanning(model, -4 if name == "LOG" else 0, 4))


@judged("TANH", "int8 int16 float32", litert="uint8")
@judged("LOGISTIC", "int16 float32")
def curve(model: TypedLayers, name: str) -> Tensor:
    x = sweep(model, model.dice.encoding(model.dtype))
    step = 2.0**-15 if model.dtype == "int16" else 2.0**-7
    result = Encoding(model.dtype, (step,), 128 if model.dtype == "uint8" else 0)
    return model.apply(name, [x], x.shape, result if model.quantized else FLOAT)


@judged("SOFTMAX", "int16 float32")
@judged("LOG_SOFTMAX L2_NORMALIZATION", "int8 float32", litert="uint8")
def of_rows(model: TypedLayers, name: str) -> Tensor:
    dice, unsigned = model.dice, 128 if model.dtype == "uint8" else 0
    x = model.random_input((*dice.shape(dice.randint(1, 2)), dice.pick(1, 2, 10, 77)))
    step, zero_point, options = {
        "SOFTMAX": (2.0**-15, 0, table("SoftmaxOptions", beta=dice.pick(1, dice.scale(0.1, 4)))),
        "LOG_SOFTMAX": (2.0**-4, 127 + unsigned, None),
        "L2_NORMALIZATION": (2.0**-7, unsigned, table("L2NormOptions")),
    }[name]
    result = Encoding(model.dtype, (step,), zero_point) if model.quantized else FLOAT
    return model.apply(name, [x], x.shape, result, options)


@judged("CAST", "int8 int16 int32 float32 bool", litert="uint8 int64")
def cast(model: TypedLayers, name: str) -> list[Tensor]:
    x = sweep(model, Encoding(model.dtype))
    return [model.apply(name, [x], x.shape, Encoding(to)) for to in ("int16", "int32", "float32")]


@judged("BITCAST", litert="float32")
def bitcast(model: TypedLayers, name: str) -> Tensor:
    x = model.some()
    return model.apply(name, [x], x.shape, Encoding("int32"))


@judged("QUANTIZE", litert="int8 int16")
def per_channel(model: TypedLayers, name: str) -> list[Tensor]:
    dice = model.dice
    shape, axis = (3, 4, 5), dice.randrange(3)
    scales = tuple(dice.scale(0.01, 0.1) for _ in range(shape[axis]))
    x = model.input(dice.values(shape, "float32"), FLOAT)
    stored = model.apply(name, [x], shape, Encoding(model.dtype, scales, 0, axis))
    if model.dtype == "int16":
        return [stored]
    return [stored, model.apply("DEQUANTIZE", [stored], shape, FLOAT)]
