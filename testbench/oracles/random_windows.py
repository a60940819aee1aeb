"""Sums of products, pools and resizes."""

import math

import numpy as np
from ai_edge_litert.schema_py_generated import Padding

from tflite_builder import Encoding, Tensor, table
from typed_layers import FLOAT, TypedLayers, judged

PRODUCTS = "conv depthwise fully_connected"


@judged(PRODUCTS + " average_pool max_pool", "int16 float32")
def on_image(model: TypedLayers, name: str) -> Tensor:
    result: Tensor = getattr(model, name)(model.image())
    return result


def with_weights(model: TypedLayers, name: str, kind: str = "", computed: bool = False) -> Tensor:
    model.weight_type, model.computed_weights = kind, computed
    result: Tensor = getattr(model, name)(model.image())
    model.weight_type, model.computed_weights = "", False
    return result


@judged(PRODUCTS, "int8")
def int4_weights(model: TypedLayers, name: str) -> Tensor:
    return with_weights(model, name, "int4")


@judged(PRODUCTS, "int8 float32")
def computed_weights(model: TypedLayers, name: str) -> Tensor:
    return with_weights(model, name, computed=True)


@judged("FULLY_CONNECTED CONV_2D DEPTHWISE_CONV_2D", litert="float32")
def hybrid(model: TypedLayers, name: str) -> Tensor:
    dice, x = model.dice, model.image()
    channels, same = x.shape[3], {"strideH": 1, "strideW": 1, "padding": Padding.SAME}
    weights, axis, options = {
        "FULLY_CONNECTED": (
            (6, channels),
            0,
            model.activation(
                "FullyConnectedOptions", keepNumDims=True, asymmetricQuantizeInputs=dice.one_in(2)
            ),
        ),
        "CONV_2D": ((6, 3, 2, channels), 0, model.activation("Conv2DOptions", **same)),
        "DEPTHWISE_CONV_2D": (
            (1, 3, 2, 2 * channels),
            3,
            model.activation("DepthwiseConv2DOptions", depthMultiplier=2, **same),
        ),
    }[name]
    model.weight_type = "int8"
    inputs, _ = model.weighted(x, weights, axis, axis == 3 or dice.one_in(2))
    model.weight_type = ""
    return model.apply(name, inputs, (*x.shape[:3], weights[axis]), FLOAT, options)


@judged("FULLY_CONNECTED", litert="float32")
def float16_weights(model: TypedLayers, name: str) -> Tensor:
    x = model.random_input((3, 9))
    narrow = model.constant(model.dice.values((5, 9), "float32"), Encoding("float16"))
    weights = model.apply("DEQUANTIZE", [narrow], narrow.shape, FLOAT)
    return model.apply(name, [x, weights, None], (3, 5), FLOAT, table("FullyConnectedOptions"))


@judged("FULLY_CONNECTED CONV_2D", "int16")
def narrow_sums(model: TypedLayers, name: str) -> Tensor:
    """The options make the sums 32 bits wide, with or without a bias."""
    x = model.random_input((1, 20, 20, 4))
    dense = name == "FULLY_CONNECTED"
    inputs, result = model.weighted(x, (6, 4) if dense else (6, 1, 1, 4), 0, False, False)
    if not model.for_micro or model.dice.one_in(2):
        units = Encoding("int32", (x.scale * (inputs[1] or x).scale,))
        inputs[2] = model.constant(model.dice.integers((6,), -9999, 9999), units)
    options = (
        table("FullyConnectedOptions", keepNumDims=True)
        if dense
        else table("Conv2DOptions", strideH=1, strideW=1)
    )
    options.quantizedBiasType = 2
    return model.apply(name, [each for each in inputs if each], (1, 20, 20, 6), result, options)


@judged("TRANSPOSE_CONV", "int8 int16 float32", litert="uint8")
def transposed(model: TypedLayers, name: str) -> Tensor:
    dice, x = model.dice, model.image()
    taps, strides = dice.shape(2, 5), [dice.randint(1, 3) for _ in range(2)]
    padding, filters = dice.pick(Padding.SAME, Padding.VALID), dice.randint(1, 9)
    size = [
        (n - 1) * stride + (1 if padding == Padding.SAME else span) + dice.randrange(stride)
        for n, stride, span in zip(x.shape[1:3], strides, taps, strict=True)
    ]
    shape = (x.shape[0], *size, filters)
    (_, weights, bias), result = model.weighted(
        x, (filters, *taps, x.shape[3]), 0, dice.one_in(2), not dice.one_in(3)
    )
    options = model.activation(
        "TransposeConvOptions", padding=padding, strideH=strides[0], strideW=strides[1]
    )
    return model.apply(
        name, [model.integers(shape), weights, x] + ([bias] if bias else []), shape, result, options
    )


@judged("TRANSPOSE_CONV", litert="float32")
def hybrid_transposed(model: TypedLayers, name: str) -> Tensor:
    model.weight_type = "int8"
    result = transposed(model, name)
    model.weight_type = ""
    assert isinstance(result, Tensor)
    return result


@judged("BATCH_MATMUL", "int8 int16 float32")
def batch_matmul(model: TypedLayers, name: str) -> Tensor:
    dice = model.dice
    (rows, depth, columns), batch = dice.shape(3, 30), dice.shape(dice.randint(0, 3), 3)
    adj_x, adj_y = dice.one_in(2), dice.one_in(2)
    a = model.random_input((*batch, *((depth, rows) if adj_x else (rows, depth))))
    shape = (
        *(model.broadcast_shape(batch) if batch else ()),
        *((columns, depth) if adj_y else (depth, columns)),
    )
    b = dice.pick(model.input, model.constant)(dice.values(shape, a.dtype), dice.encoding(a.dtype))
    result = model.near(a.scale * b.scale * model.spread * math.sqrt(depth))
    return model.apply(
        name,
        [a, b],
        (*batch, rows, columns),
        result,
        table("BatchMatMulOptions", adjX=adj_x, adjY=adj_y),
    )


@judged("BATCH_MATMUL", litert="float32")
def hybrid_matmul(model: TypedLayers, name: str) -> Tensor:
    dice, a = model.dice, model.random_input((2, 5, 12))
    b = model.constant(dice.integers((12, 7), -127, 127), Encoding("int8", (0.01,)))
    options = table("BatchMatMulOptions", asymmetricQuantizeInputs=dice.one_in(2))
    return model.apply(name, [a, b], (2, 5, 7), FLOAT, options)


@judged("CONV_3D", litert="float32")
def volume(model: TypedLayers, name: str) -> Tensor:
    dice, x = model.dice, model.random_input((1, 5, 6, 7, 3))
    taps, strides, padding = (
        dice.shape(3, 3),
        dice.shape(3, 3),
        dice.pick(Padding.SAME, Padding.VALID),
    )
    starts = np.array(x.shape[1:4]) - (0 if padding == Padding.SAME else np.array(taps) - 1)
    inputs, _ = model.weighted(x, (*taps, 3, 4), 4, False)
    fields = dict(zip(("strideD", "strideH", "strideW"), strides, strict=True))
    shape = (1, *(-(-starts // strides)).tolist(), 4)
    return model.apply(
        name, inputs, shape, FLOAT, model.activation("Conv3DOptions", padding=padding, **fields)
    )


@judged("CONV_3D_TRANSPOSE", litert="float32")
def transposed_volume(model: TypedLayers, name: str) -> Tensor:
    dice = model.dice
    x = model.random_input((dice.randint(1, 2), *dice.shape(4, 4)))
    taps, strides, dilations = dice.shape(3, 3), dice.shape(3, 3), dice.shape(3, 2)
    padding, filters = dice.pick(Padding.SAME, Padding.VALID), dice.randint(1, 5)
    shape, fields = [x.shape[0]], dict[str, int]()
    for i, axis in enumerate("DHW"):
        span = 1 if padding == Padding.SAME else (taps[i] - 1) * dilations[i] + 1
        shape.append((x.shape[i + 1] - 1) * strides[i] + span + dice.randrange(strides[i]))
        fields |= {f"stride{axis}": strides[i], f"dilation{axis}Factor": dilations[i]}
    shape.append(filters)
    (_, weights, bias), _ = model.weighted(
        x, (*taps, filters, x.shape[4]), 3, False, not dice.one_in(3)
    )
    inputs = [model.integers(shape), weights, x] + ([bias] if bias else [])
    options = model.activation("Conv3DOptions", padding=padding, **fields)
    return model.apply(name, inputs, shape, FLOAT, options)


@judged("L2_POOL_2D", "float32")
def root_mean_square(model: TypedLayers, name: str) -> Tensor:
    x = model.image()
    fields = {"strideH": 1, "strideW": 1, "filterHeight": 2, "filterWidth": 3}
    return model.like(name, [x], x.shape, model.activation("Pool2DOptions", **fields))


@judged("RESIZE_BILINEAR", "int8 float32", litert="uint8 int16")
@judged("RESIZE_NEAREST_NEIGHBOR", "int8 int16 float32", litert="uint8")
def resize(model: TypedLayers, name: str) -> Tensor:
    dice, x = model.dice, model.image()
    size = [dice.pick(2 * n, dice.randint(1, 20)) for n in x.shape[1:3]]
    mode = dice.randrange(3)
    options = table(
        name.title().replace("_", "") + "Options",
        alignCorners=mode == 1,
        halfPixelCenters=mode == 2,
    )
    return model.like(name, [x, model.integers(size)], (x.shape[0], *size, x.shape[3]), options)
