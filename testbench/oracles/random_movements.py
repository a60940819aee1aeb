"""Operators that move values, and the arithmetic on shapes around them."""

from typing import Any

import numpy as np

from tflite_builder import Encoding, Tensor, table
from typed_layers import FLOAT, INT32, TypedLayers, judged


@judged("pad concatenation reshape", "int16 float32", litert="int32")
@judged("concatenation reshape", "bool")
def plain(model: TypedLayers, name: str) -> Tensor:
    result: Tensor = getattr(model, name)(model.some())
    return result


@judged("TRANSPOSE", "int8 int16 float32", litert="uint8 int32 int64 bool")
def transpose(model: TypedLayers, name: str) -> Tensor:
    x = model.some(1, 5)
    order = model.dice.sample(range(len(x.shape)), len(x.shape))
    return model.like(name, [x, model.integers(order)], [x.shape[axis] for axis in order])


@judged("SLICE", "int8 int16 float32", litert="int32 bool")
def box(model: TypedLayers, name: str) -> Tensor:
    dice, x = model.dice, model.some()
    begin = [dice.randrange(n) for n in x.shape]
    shape = [dice.randint(1, n - first) for n, first in zip(x.shape, begin, strict=True)]
    size = [-1 if first + k == n else k for n, first, k in zip(x.shape, begin, shape, strict=True)]
    start = dice.pick(model.input, model.constant)(np.array(begin), INT32)
    return model.like(name, [x, start, model.integers(size)], shape)


@judged("STRIDED_SLICE", "int8 int16 float32", litert="uint8 int32 bool")
def strided_slice(model: TypedLayers, name: str) -> Tensor:
    dice, x = model.dice, model.some()
    entries: list[Any] = []
    for n in x.shape:
        start, stop = (dice.pick(None, dice.randint(-n - 1, n + 1)) for _ in range(2))
        run = slice(start, stop, dice.pick(1, 1, 2, 3, -1, -2))
        entries.append(run if range(n)[run] else dice.randrange(-n, n))
    if not model.for_micro:
        entries[dice.randrange(len(entries))] = dice.pick(..., slice(None, None, 1))
        entries.insert(dice.randrange(len(entries)), None)
    runs = [
        e if isinstance(e, slice) else slice(e, e + 1, 1) if isinstance(e, int) else slice(0, 0, 1)
        for e in entries
    ]
    masks = {
        "beginMask": [run.start is None for run in runs],
        "endMask": [run.stop is None for run in runs],
        "ellipsisMask": [entry is ... for entry in entries],
        "newAxisMask": [entry is None for entry in entries],
        "shrinkAxisMask": [isinstance(entry, int) for entry in entries],
    }
    options = table(
        "StridedSliceOptions",
        **{key: sum(bit << i for i, bit in enumerate(bits)) for key, bits in masks.items()},
    )
    lists = [
        model.integers([getattr(run, key) or 0 for run in runs])
        for key in ("start", "stop", "step")
    ]
    return model.like(name, [x, *lists], np.zeros(x.shape)[tuple(entries)].shape, options)


@judged("STRIDED_SLICE", litert="int8 float32")
def computed_row(model: TypedLayers, name: str) -> Tensor:
    x = model.some(2, 2)
    row = model.dice.randrange(-x.shape[0], x.shape[0])
    bounds = [model.input(np.array([at, 0]), INT32) for at in (row, row + 1)]
    options = table("StridedSliceOptions", beginMask=2, endMask=2, shrinkAxisMask=1)
    return model.like(name, [x, *bounds, model.integers([1, 1])], x.shape[1:], options)


@judged("SPLIT SPLIT_V UNPACK", "int8 int16 float32", litert="uint8 int32")
def parts(model: TypedLayers, name: str) -> list[Tensor]:
    dice, shape = model.dice, list(model.dice.shape(model.dice.randint(2, 4), 5))
    axis, count = dice.randrange(-len(shape), len(shape)), dice.randint(1, 3)
    sizes = {"SPLIT": [2] * count, "SPLIT_V": list(dice.shape(count, 4)), "UNPACK": [1] * count}[
        name
    ]
    shape[axis] = sum(sizes)
    x = model.random_input(tuple(shape))
    pieces = np.split(np.zeros(shape), np.cumsum(sizes)[:-1], axis)
    results = [((p.squeeze(axis) if name == "UNPACK" else p).shape, x.encoding) for p in pieces]
    if name == "UNPACK":
        return model.apply_all(name, [x], results, table("UnpackOptions", num=count, axis=axis))
    if name == "SPLIT":
        return model.apply_all(
            name, [model.integers(axis), x], results, table("SplitOptions", numSplits=count)
        )
    sizes[dice.randrange(count)] = -1
    return model.apply_all(
        name,
        [x, model.integers(sizes), model.integers(axis)],
        results,
        table("SplitVOptions", numSplits=count),
    )


@judged("PACK", "int8 int16 int32 int64 float32", litert="uint8")
def pack(model: TypedLayers, name: str) -> Tensor:
    x = model.some(0, 3)
    inputs = [x] + [
        model.random_input(x.shape, x.encoding) for _ in range(model.dice.randint(0, 2))
    ]
    axis = model.dice.randint(-len(x.shape) - 1, len(x.shape))
    shape = np.stack([np.zeros(x.shape)] * len(inputs), axis).shape
    return model.like(name, inputs, shape, table("PackOptions", valuesCount=len(inputs), axis=axis))


@judged("TILE", litert="int8 uint8 int32 float32 bool")
def tile(model: TypedLayers, name: str) -> Tensor:
    x = model.some()
    counts = model.dice.shape(len(x.shape), 3)
    return model.like(name, [x, model.integers(counts)], np.multiply(x.shape, counts).tolist())


@judged("BROADCAST_TO", "int8 int16 float32")
def broadcast(model: TypedLayers, name: str) -> Tensor:
    shape = model.dice.shape(model.dice.randint(1, 5), 4)
    return model.like(
        name, [model.random_input(model.broadcast_shape(shape)), model.integers(shape)], shape
    )


@judged("REVERSE_V2", "int8 int16 float32")
def reverse(model: TypedLayers, name: str) -> Tensor:
    x = model.some()
    first = model.dice.randrange(len(x.shape))
    return model.like(
        name,
        [x, model.integers(range(first, model.dice.randint(first + 1, len(x.shape))))],
        x.shape,
    )


@judged("MIRROR_PAD", "int8 float32", litert="uint8 int16")
def mirror(model: TypedLayers, name: str) -> Tensor:
    x, mode = model.some(), model.dice.randrange(2)
    widths = [[model.dice.randrange(min(n + mode, 4)) for _ in range(2)] for n in x.shape]
    shape = (np.sum(widths, 1) + x.shape).tolist()
    return model.like(
        name, [x, model.integers(widths)], shape, table("MirrorPadOptions", mode=mode)
    )


@judged("DEPTH_TO_SPACE SPACE_TO_DEPTH", "int8 float32", litert="uint8")
def squares(model: TypedLayers, name: str) -> Tensor:
    (n, h, w, c), block = model.dice.shape(4, 4), model.dice.randint(2, 3)
    shapes = [(n, h, w, c * block * block), (n, h * block, w * block, c)]
    before, after = shapes if name == "DEPTH_TO_SPACE" else shapes[::-1]
    return model.like(
        name,
        [model.random_input(before)],
        after,
        table(name.title().replace("_", "") + "Options", blockSize=block),
    )


@judged("BATCH_TO_SPACE_ND", "int8 float32", litert="uint8 int16")
@judged("SPACE_TO_BATCH_ND", litert="int8 uint8 int16 float32")
def blocks(model: TypedLayers, name: str) -> Tensor:
    dice, axes = model.dice, model.dice.pick(1, 2, 2)
    block, grid = np.array(dice.shape(axes, 3)), np.array(dice.shape(axes, 3)) + 2
    widths, (n, c) = dice.integers((axes, 2), 0, 1), dice.shape(2, 3)
    shapes = [
        (n, *(grid * block - widths.sum(1)).tolist(), c),
        (n * int(block.prod()), *grid.tolist(), c),
    ]
    before, after = shapes if name == "SPACE_TO_BATCH_ND" else shapes[::-1]
    return model.like(
        name, [model.random_input(before), model.integers(block), model.integers(widths)], after
    )


@judged("GATHER", "int8 float32", litert="uint8 int16 int32 bool")
def gather(model: TypedLayers, name: str) -> Tensor:
    dice, x = model.dice, model.some()
    axis = dice.randrange(len(x.shape))
    batch, own = dice.pick(0, dice.randint(0, axis)), dice.shape(dice.randint(1, 2), 4)
    indices = dice.pick(model.input, model.constant)(
        dice.integers(x.shape[:batch] + own, 0, x.shape[axis] - 1), INT32
    )
    options = table("GatherOptions", axis=axis - dice.pick(0, len(x.shape)), batchDims=batch)
    return model.like(name, [x, indices], x.shape[:axis] + own + x.shape[axis + 1 :], options)


@judged("GATHER_ND", "int8 float32", litert="int16 int32")
def gather_nd(model: TypedLayers, name: str) -> Tensor:
    dice, x = model.dice, model.some()
    depth, own = dice.randint(1, len(x.shape)), dice.shape(dice.randint(1, 2), 4)
    coordinates = np.stack([dice.integers(own, 0, n - 1) for n in x.shape[:depth]], -1)
    indices = dice.pick(model.input, model.constant)(coordinates, INT32)
    return model.like(name, [x, indices], own + x.shape[depth:])


@judged("EMBEDDING_LOOKUP", "int8 float32")
def embedding(model: TypedLayers, name: str) -> list[Tensor]:
    dice = model.dice
    encoding = Encoding("int8", (dice.scale(0.01, 0.1),)) if model.quantized else FLOAT
    rows = model.constant(dice.values((9, 6), model.dtype), encoding)
    indices = model.input(dice.integers((4,), 0, 8), INT32)
    return [model.apply(name, [indices, rows], (4, 6), result) for result in (encoding, FLOAT)]


@judged("DYNAMIC_UPDATE_SLICE", "int8 int32 float32")
def update(model: TypedLayers, name: str) -> Tensor:
    dice, x = model.dice, model.some()
    patch = model.random_input(tuple(dice.randint(1, n) for n in x.shape), x.encoding)
    return model.like(
        name, [x, patch, model.input(dice.integers((len(x.shape),), -1, 6), INT32)], x.shape
    )


@judged("ONE_HOT", litert="int32 float32 bool")
def one_hot(model: TypedLayers, name: str) -> Tensor:
    dice = model.dice
    indices, axis = model.input(dice.integers((3, 4), -1, 5), INT32), dice.randint(-1, 2)
    on, off = model.random_input(()), model.random_input(())
    shape = np.moveaxis(np.zeros((5, 3, 4)), 0, axis).shape
    return model.apply(
        name,
        [indices, model.integers(5), on, off],
        shape,
        on.encoding,
        table("OneHotOptions", axis=axis),
    )


@judged("FILL ZEROS_LIKE", "int32 float32", micro="int8")
def constant_fill(model: TypedLayers, name: str) -> Tensor:
    x = model.some()
    inputs = (
        [model.integers(x.shape), model.random_input((), x.encoding)] if name == "FILL" else [x]
    )
    return model.apply(name, inputs, x.shape, x.encoding)


@judged("SHAPE", "float32")
def listed_shape(model: TypedLayers, name: str) -> list[Tensor]:
    x = model.some(3, 3)
    shape = model.apply(name, [x], (3,), INT32, table("ShapeOptions", outType=2))
    return [shape, model.like("BROADCAST_ARGS", [shape, model.integers([2, 1, 1, 1])], (4,))]


@judged("RANGE", litert="float32")
def shape_arithmetic(model: TypedLayers, name: str) -> list[Tensor]:
    """Flattens a tensor and numbers its elements, as a converter writes it for any shape."""
    x = model.some()
    size = int(np.prod(x.shape))
    shape = model.apply("SHAPE", [x], (len(x.shape),), INT32, table("ShapeOptions", outType=2))
    count = model.like("REDUCE_PROD", [shape, model.integers([0])], (), table("ReducerOptions"))
    flat = model.like(
        "RESHAPE",
        [x, model.like("PACK", [count], (1,), table("PackOptions", valuesCount=1))],
        (size,),
    )
    numbers = model.apply(
        "CAST",
        [model.like(name, [model.integers(0), count, model.integers(1)], (size,))],
        (size,),
        FLOAT,
    )
    return [
        model.like("ADD", [flat, numbers], (size,), table("AddOptions")),
        model.apply("RANK", [x], (), INT32),
    ]
