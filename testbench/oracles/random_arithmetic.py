"""Operators on two tensors that broadcast, and reductions."""

import numpy as np

from tflite_builder import Encoding, Tensor, table
from typed_layers import BOOL, INT32, TypedLayers, judged


def pair(model: TypedLayers, alike: bool = False) -> tuple[Tensor, Tensor]:
    a = model.some()
    b = model.random_input(model.broadcast_shape(a.shape), a.encoding if alike else None)
    return a, b


@judged("add mul", "int16 int32 float32", litert="int64")
@judged("sub", "int16 float32", litert="int32 int64")
def arithmetic(model: TypedLayers, name: str) -> Tensor:
    dice, (a, b) = model.dice, pair(model)
    a, b = dice.pick((a, b), (b, a))
    # Micro ignores the activation of an int32 sum.
    fields: dict[str, object] = (
        {} if model.dtype == "int32" else vars(model.activation("MulOptions"))
    )
    scale = a.scale * b.scale * model.spread if name == "mul" else max(a.scale, b.scale)
    if name != "mul":
        fields["potScaleInt16"] = False
    options = table(name.title() + "Options", **fields)
    return model.apply(
        name.upper(), [a, b], np.broadcast_shapes(a.shape, b.shape), model.near(scale), options
    )


@judged("ADD SUB", "int16")
def powers_of_two(model: TypedLayers, name: str) -> Tensor:
    coarse, fine = (Encoding("int16", (2.0**-n,)) for n in (10, model.dice.randint(10, 14)))
    a, b = model.random_input((500,), coarse), model.random_input((500,), fine)
    return model.like(name, [a, b], a.shape, model.activation(name.title() + "Options"))


@judged("SQUARED_DIFFERENCE", "int8 int32 float32", micro="int16")
def squared_difference(model: TypedLayers, name: str) -> Tensor:
    a, b = pair(model)
    return model.apply(
        name, [a, b], a.shape, model.near(max(a.scale, b.scale) ** 2 * model.spread * 2)
    )


@judged("DIV", "int8 int32 float32", litert="uint8 int16")
@judged("FLOOR_DIV FLOOR_MOD", "float32", litert="int32")
@judged("ATAN2", litert="float32")
def quotient(model: TypedLayers, name: str) -> Tensor:
    """Operands keep away from zero: for a tiny quotient the runtimes shift by over 31 bits."""
    dice, shape = model.dice, model.dice.shape(model.dice.randint(1, 4))
    operands: list[Tensor] = []
    for own in (shape, shape if name == "ATAN2" else model.broadcast_shape(shape)):
        encoding, values = dice.encoding(model.dtype), dice.values(own, model.dtype)
        away = encoding.zero_point + (-20 if encoding.zero_point > 0 else 20)
        margin = 17 if model.quantized and not operands else 1
        values = np.where(abs(values - encoding.zero_point) < margin, away, values)
        operands.append(model.input(values, encoding))
    result = model.near(operands[0].scale / operands[1].scale / model.spread * 4)
    options = model.activation("DivOptions") if name == "DIV" else None
    return model.apply(name, operands, shape, result, options)


@judged("MAXIMUM MINIMUM", "int8 int16 int32 int64 float32", litert="uint8")
@judged("LOGICAL_AND LOGICAL_OR", "bool")
@judged("BITWISE_XOR", litert="int8 uint8 int16 int32")
def of_stored_values(model: TypedLayers, name: str) -> Tensor:
    a, b = pair(model, alike=True)
    return model.like(name, [a, b], a.shape)


@judged("POW", litert="int32 float32")
@judged("RIGHT_SHIFT", litert="int8 uint8 int16 int32")
def by_small_numbers(model: TypedLayers, name: str) -> Tensor:
    a = model.some()
    b = model.input(model.dice.integers(model.broadcast_shape(a.shape), 1, 4), a.encoding)
    return model.like(name, [a, b], a.shape)


@judged(
    "EQUAL NOT_EQUAL LESS LESS_EQUAL GREATER GREATER_EQUAL",
    "int8 int32 int64 float32",
    litert="uint8",
)
def comparison(model: TypedLayers, name: str) -> Tensor:
    a, b = pair(model, alike=model.dice.one_in(2))
    return model.apply(name, [a, b], a.shape, BOOL)


@judged("PRELU", "int8 int16 float32", litert="uint8")
def prelu(model: TypedLayers, name: str) -> Tensor:
    x = model.image()
    shape = model.broadcast_shape(x.shape[1:])
    dtype = "int8" if x.dtype == "int16" else x.dtype
    slopes = model.constant(
        model.dice.values(shape, dtype), model.dice.encoding(dtype, 0.002, 0.02)
    )
    return model.apply(name, [x, slopes], x.shape, model.near(x.scale))


@judged("SELECT_V2", "int8 int16 float32", litert="uint8 int32 int64 bool")
@judged("SELECT", litert="int8 float32")
def choice(model: TypedLayers, name: str) -> Tensor:
    dice, a = model.dice, model.some()
    whole = name == "SELECT"
    b = model.random_input(a.shape if whole else model.broadcast_shape(a.shape), a.encoding)
    shape = dice.pick(a.shape, a.shape[:1]) if whole else model.broadcast_shape(a.shape)
    return model.apply(name, [model.random_input(shape, BOOL), a, b], a.shape, a.encoding)


@judged("ADD_N", "float32", micro="int8", litert="int32")
def add_n(model: TypedLayers, name: str) -> Tensor:
    x = model.some()
    others = [model.random_input(x.shape, x.encoding) for _ in range(model.dice.randint(1, 3))]
    return model.apply(name, [x, *others], x.shape, model.near(x.scale * 2))


@judged("MEAN", "int16 float32", litert="int32 int64")
@judged("SUM", "int8 int16 float32", litert="uint8 int32 int64")
@judged("REDUCE_MAX REDUCE_MIN", "int8 float32", litert="uint8 int16 int32 int64")
@judged("REDUCE_PROD", litert="float32")
@judged("REDUCE_ALL", micro="bool")
@judged("REDUCE_ANY", litert="bool")
def reduction(model: TypedLayers, name: str) -> Tensor:
    dice, x = model.dice, model.some(1, 2 if name == "REDUCE_PROD" else 4)
    rank, keep_dims = len(x.shape), dice.one_in(2)
    axes = [dice.randrange(-rank, rank) for _ in range(dice.randint(1, rank))]
    shape = np.zeros(x.shape).sum(tuple({axis % rank for axis in axes}), keepdims=keep_dims).shape
    result = (
        model.near(x.scale * (4 if name == "SUM" else 0.5))
        if name in ("SUM", "MEAN")
        else x.encoding
    )
    return model.apply(
        name, [x, model.integers(axes)], shape, result, table("ReducerOptions", keepDims=keep_dims)
    )


@judged("ARG_MAX ARG_MIN", "int8 float32", litert="uint8 int32 bool")
def position(model: TypedLayers, name: str) -> Tensor:
    x = model.some()
    axis = model.dice.randrange(-len(x.shape), len(x.shape))
    wide = not model.for_micro and model.dice.one_in(2)
    options = table(name.title().replace("_", "") + "Options", outputType=4 if wide else 2)
    shape = np.zeros(x.shape).sum(axis).shape
    return model.apply(
        name, [x, model.integers([axis])], shape, Encoding("int64") if wide else INT32, options
    )


@judged("TOPK_V2", litert="int8 uint8 int16 int32 int64 float32")
def top_k(model: TypedLayers, name: str) -> list[Tensor]:
    x = model.random_input((*model.dice.shape(model.dice.randint(0, 2), 4), 40))
    shape = (*x.shape[:-1], model.dice.pick(1, 3, 5, 25))
    return model.apply_all(
        name, [x, model.integers(shape[-1])], [(shape, x.encoding), (shape, INT32)]
    )


@judged("CUMSUM", "float32", micro="int8", litert="int32 int64")
def running_sum(model: TypedLayers, name: str) -> Tensor:
    dice, x = model.dice, model.some()
    axis = model.integers(dice.randrange(-len(x.shape), len(x.shape)))
    options = table("CumsumOptions", exclusive=dice.one_in(2), reverse=dice.one_in(2))
    return model.apply(name, [x, axis], x.shape, model.near(x.scale * 3), options)
