"""AFE's MLA operators agree with the golden model, and come near NumPy and ONNX Runtime.

The errors of integers are the bounds of docs/afe.md, in steps of the result.
"""

import math
from fractions import Fraction

import numpy as np
import pytest

from afe_layers import (
    MACHINES,
    TYPES,
    Encoding,
    Layers,
    channels_last,
    onnx_op,
    spanning,
    verify_family,
)

erf = np.vectorize(math.erf)
ROUNDED = 0.52  # Once, from a value that float32 worked out.


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def requantized(layers: Layers, style: dict) -> float:
    """tflite rounds twice. sima's factor has 16 bits, which tells on a result of as many."""
    return ROUNDED + (0.25 if style["requant_mode"] == "tflite" else layers.dtype == "int16")


def interleaved(before, after):
    return [side for pair in zip(before, after, strict=True) for side in pair]


def filters_of(layers: Layers, shape, terms):
    """Weights and a bias for the data, as operands and as reals."""
    outputs = shape[-1]
    weights, bias = layers.reals(shape, -1, 1), layers.reals((outputs,), -1, 1)
    if layers.is_float:
        weights, bias = Encoding(layers.dtype).store(weights), bias.astype(np.float32)
        return layers.constant(weights, layers.dtype), layers.given(bias), weights, bias
    scales = np.float32([layers.scale(0.005, 0.01) for _ in range(outputs)])
    stored = layers.integers(shape, -127, 127)
    along = f"axis {len(shape) - 1} scale {scales.tolist()}"
    unit = scales.astype(np.float64) * terms.encoding.scale
    whole = np.rint(bias / unit).astype(np.int32)
    return (
        layers.constant(stored, "int8", along),
        layers.given(whole),
        stored * scales,
        whole * unit,
    )


def convolution(layers: Layers, axes: int, transposed: bool):
    groups, inputs, outputs = layers.pick(1, 1, 2, 3), layers.randint(1, 5), layers.randint(1, 6)
    taps, stride, dilation = ([layers.randint(1, n) for _ in range(axes)] for n in (3, 2, 2))
    before, after = ([layers.randrange(size) for size in taps] for _ in range(2))
    x = layers.tensor((layers.randint(1, 2), *layers.integers((axes,), 5, 7), groups * inputs))
    weight, bias, w, b = filters_of(layers, (*taps, inputs, groups * outputs), x)
    ours = {"stride": stride, "dilation": dilation, "padding": interleaved(before, after)}
    theirs = {"strides": stride, "dilations": dilation, "pads": before + after, "group": groups}
    w = np.moveaxis(w, (-1, -2), (0, 1))
    if transposed:
        theirs["output_padding"] = [layers.randrange(step) for step in stride]
        ours |= {"is_transposed": True, "output_padding": theirs["output_padding"]}
        w = np.concatenate([part.swapaxes(0, 1) for part in np.split(w, groups)])
    op = "ConvTranspose" if transposed else "Conv"
    sums = channels_last(op, x.reals, w, **theirs)
    if layers.is_float:
        layers.expect("conv_tensorflow", [x, weight], sums, 1, **ours)
    low, high, fused = layers.pick(
        (-np.inf, np.inf, {}),
        (0, np.inf, {"activation": "relu"}),
        (-1, 6, {"activation": "clip", "a_min": -1, "a_max": 6}),
    )
    name, style = "float_convolution", layers.style()
    if not layers.is_float:
        name, ours = "quantized_convolution", ours | style
    error = requantized(layers, style) + 0.05  # ONNX Runtime sums in float32.
    layers.expect(name, [x, weight, bias], np.clip(sums + b, low, high), error, **ours, **fused)


def convolutions(layers: Layers):
    for axes in (1, 2, 3):
        convolution(layers, axes, transposed=False)
        convolution(layers, axes, transposed=True)
    x, w = layers.tensor((1, 4, 5, 6)), layers.tensor((1, 1, 2, 3, 4))
    sums = np.einsum("nhwgi,igo->nhwgo", x.reals.reshape(1, 4, 5, 3, 2), w.reals[0, 0])
    name = "float_convolution" if layers.is_float else "quantized_convolution"
    layers.expect(name, [x, w], sums.reshape(1, 4, 5, 12), 1.52)


def matrix_products(layers: Layers):
    for flip_a, flip_b in ((False, False), (False, True), (True, False)):
        batch, (m, k, n), style = layers.shape(2, 3), layers.shape(3, 20), layers.style()
        a = layers.tensor((*batch, *((k, m) if flip_a else (m, k))))
        b = layers.tensor((*batch[layers.randrange(3) :], *((n, k) if flip_b else (k, n))))
        product = (a.reals.swapaxes(-1, -2) if flip_a else a.reals) @ (
            b.reals.swapaxes(-1, -2) if flip_b else b.reals
        )
        flags = {"transpose_a": flip_a, "transpose_b": flip_b}
        layers.expect("batch_matmul", [a, b], product, requantized(layers, style), **flags, **style)


def pools(layers: Layers):
    for axes in (1, 2, 3):
        x = layers.tensor((2, *layers.integers((axes,), 4, 8), layers.randint(1, 20)))
        size, strides = ([layers.randint(1, 3) for _ in range(axes)] for _ in range(2))
        before, after = ([layers.randrange(side) for side in size] for _ in range(2))
        ours = {"pool_size": size, "strides": strides, "padding": interleaved(before, after)}
        theirs = {"kernel_shape": size, "strides": strides, "pads": before + after}
        style = layers.style()
        error = requantized(layers, style)
        peaks = channels_last("MaxPool", x.reals, **theirs)
        layers.expect("maxpool", [x], peaks, error, **ours, **style)
        means = channels_last("AveragePool", x.reals, count_include_pad=1, **theirs)
        layers.expect("avgpool", [x], means, error, **ours, **style)
    x = layers.tensor((1, 6, 8, 3))
    peaks = channels_last("MaxPool", x.reals, kernel_shape=[3, 3], strides=[2, 2], ceil_mode=1)
    layers.expect("maxpool", [x], peaks, 0.01, x.encoding, pool_size=3, strides=2, ceil_mode=True)
    padded = np.pad(x.reals, [(0, 0), (1, 1), (1, 1), (0, 0)], constant_values=x.reals.max())
    filled = {"pool_size": [1, 2, 2, 1], "padding": 1, "pad_value": x.stored.max().item()}
    for op, theirs in (("maxpool", "MaxPool"), ("avgpool", "AveragePool")):
        pooled = channels_last(theirs, padded, kernel_shape=[2, 2])
        layers.expect(op, [x], pooled, ROUNDED, x.encoding, **filled)


def arithmetic(layers: Layers):
    shape = layers.shape(4)
    a = layers.tensor(shape)
    b = layers.tensor(tuple(layers.pick(side, side, 1) for side in shape[1:]), -2, 3)
    positive = layers.tensor(shape, 0.5, 3)
    for style in ({"requant_mode": "sima"}, {"requant_mode": "tflite"}):
        error = requantized(layers, style)
        rectified = np.maximum(a.reals + b.reals, 0)
        wide = spanning(layers.dtype, -8, 8)
        add = "ml_kernels_add_sub"
        layers.expect(add, [a, b], rectified, error, wide, activation="relu", **style)
        layers.expect(add, [b, a], b.reals - a.reals, error, wide, op="sub", **style)
        layers.expect("ml_kernels_multiply", [a, b], a.reals * b.reals, error, **style)
    for op, left, right, function in (
        ("float_add", a, b, np.add),
        ("subtract_tensorflow", a, b, np.subtract),
        ("multiply_tensorflow", a, b, np.multiply),
        ("divide", b, positive, np.divide),
        ("power", positive, b, np.power),
        ("maximum", a, b, np.maximum),
        ("minimum", a, b, np.minimum),
    ):
        layers.expect(op, [left, right], function(left.reals, right.reals), 0.55)
    line = layers.tensor((shape[1],), -1, 1)
    along = line.reals[:, None, None]
    layers.expect("float_add", [a, line], a.reals + along, 0.55, axis=1)
    sloped = np.where(a.reals < 0, a.reals * along, a.reals)
    layers.expect("prelu", [a, line], sloped, ROUNDED, a.encoding, axis=1)
    leaky = np.where(a.reals < 0, a.reals * 0.3, a.reals)
    layers.expect("leaky_relu", [a], leaky, ROUNDED, a.encoding, alpha=0.3)
    layers.moves("relu", [a], np.maximum(a.reals, 0))
    layers.expect("clip", [a], np.clip(a.reals, -1, 2.5), 0.5, a.encoding, a_min=-1, a_max=2.5)


CURVES = {
    "exp": np.exp,
    "erf": erf,
    "tanh": np.tanh,
    "sigmoid": sigmoid,
    "swish": lambda x: x * sigmoid(x),
    "quick_gelu": lambda x: x * sigmoid(1.702 * x),
    "gelu": lambda x: x * (1 + erf(x / math.sqrt(2))) / 2,
    "elu": lambda x: np.where(x < 0, np.expm1(x), x),
    "softplus": lambda x: np.logaddexp(x, 0),
    "hard_swish": lambda x: x * np.clip(x + 3, 0, 6) / 6,
    "hard_sigmoid": lambda x: np.clip(0.2 * x + 0.5, 0, 1),
}
CURVES_OF_POSITIVES = {
    "log": np.log,
    "log2": np.log2,
    "log10": np.log10,
    "sqrt": np.sqrt,
    "rsqrt": lambda x: x**-0.5,
    "reciprocal": np.reciprocal,
}


def activations(layers: Layers):
    for curves, low in ((CURVES, -4), (CURVES_OF_POSITIVES, 0.25)):
        x = layers.tensor((*layers.shape(2, 4), 150), low, 4)
        for op, curve in curves.items():
            y = curve(x.reals)
            encoding = spanning(layers.dtype, 0.95 * y.min(), 0.95 * y.max())
            error = 0.5 + 1e-6
            if layers.dtype == "int16":
                # Each entry is rounded, and so is the point on the line between two.
                first = x.reals - x.stored % 128 * x.encoding.scale
                rise = curve(first + 128 * x.encoding.scale) - curve(first)
                y, error = curve(first) + rise * (x.stored % 128) / 128, 1 + 1e-6
            layers.expect(op, [x], y, error, encoding)


def reductions(layers: Layers):
    x, near_one = layers.tensor(layers.shape(4)), layers.tensor(layers.shape(3, 4), 0.5, 1.5)
    for count in (1, 2):
        axes, keep, style = layers.sample(range(-4, 0), count), layers.one_in(2), layers.style()
        over, theirs = {"axis": axes, "keepdims": keep}, {"axis": tuple(axes), "keepdims": keep}
        error = requantized(layers, style)
        layers.expect("mean", [x], x.reals.mean(**theirs), error, **over, **style)
        layers.expect("sum_op", [x], x.reals.sum(**theirs), error, **over, **style)
        layers.moves("min_op", [x], x.reals.min(**theirs), **over)
        layers.moves("max_op", [x], x.reals.max(**theirs), **over)
    layers.moves("max_op", [x], x.reals.max())
    layers.moves("min_op", [x], x.reals.min((0, 2, 3)), axis=1, exclude=True)
    layers.expect("prod", [near_one], near_one.reals.prod(1), 0.55, axis=1)
    tied = layers.holding(np.rint(x.reals))
    layers.exactly("argmax", [tied], tied.reals.argmax(-1).astype(np.int32))
    last = x.stored.shape[1] - 1 - tied.reals[:, ::-1].argmax(1).astype(np.int32)
    layers.exactly("argmax", [tied], last, axis=1, select_last_index=True)
    lines = np.moveaxis(tied.reals, (0, 2), (2, 3)).reshape(*x.stored.shape[1::2], -1)
    layers.exactly("argmax", [tied], lines.argmax(-1).astype(np.int32), axis=[0, 2])


def normalizations(layers: Layers):
    x = layers.tensor((2, layers.randint(3, 6), layers.randint(3, 6), layers.randint(8, 40)))
    for axis, style in ((-1, {"requant_mode": "sima"}), (1, {"requant_mode": "tflite"})):
        shares = onnx_op("Softmax", x.reals, axis=axis)
        error = requantized(layers, style) + 0.02
        layers.expect(
            "softmax", [x], shares, error, spanning(layers.dtype, 0, 1), axis=axis, **style
        )
    ones = np.ones(x.stored.shape[-1])
    standard = onnx_op("LayerNormalization", x.reals, ones, epsilon=0.01)
    layers.expect("layer_norm", [x], standard, 0.55, epsilon=0.01)
    root = np.sqrt((x.reals**2).mean(-1, keepdims=True) + 1e-5)
    layers.expect("rms_norm", [x], x.reals / root, 0.55)
    window = {"size": layers.pick(3, 5), "alpha": 0.1, "beta": 0.6, "bias": 1.5}
    layers.expect("lrn", [x], channels_last("LRN", x.reals, **window), 0.55, **window)
    layers.expect("lrn", [x], onnx_op("LRN", x.reals, **window), 0.55, axis=1, **window)

    mean = layers.holding(x.reals.mean((1, 2), keepdims=True), x.encoding)
    spread, style = ((x.reals - mean.reals) ** 2).mean((1, 2), keepdims=True), layers.style()
    layers.expect("variance", [x, mean], spread, requantized(layers, style), **style)
    variance = layers.holding(spread)
    normal = (x.reals - mean.reals) / np.sqrt(variance.reals + 1e-5)
    layers.expect("instance_norm", [x, mean, variance], normal, 0.55)


def resizes(layers: Layers):
    x = layers.tensor((2, layers.pick(5, 7, 11), layers.pick(5, 7, 13), layers.randint(1, 9)))
    rows, columns, channels = x.stored.shape[1:]

    def expect(op, size, method, coordinates, /, **ours):
        theirs = {"coordinate_transformation_mode": coordinates, "cubic_coeff_a": -0.5}
        theirs["exclude_outside"] = ours.get("cubic_exclude", 0)
        theirs["nearest_mode"] = ours.get("rounding_method", "floor")
        sizes = np.array([2, channels, *size])
        y = channels_last("Resize", x.reals, None, None, sizes, mode=method, **theirs)
        error = {"nearest": 0.01, "linear": 0.63, "cubic": 0.8}[method]
        layers.expect(op, [x], y, error, x.encoding, method=method, **ours)

    for method, coordinates, more in (
        ("linear", "half_pixel", {}),
        ("linear", "align_corners", {}),
        ("linear", "pytorch_half_pixel", {}),
        ("cubic", "half_pixel", {"cubic_exclude": layers.randrange(2)}),
        ("nearest", "asymmetric", {}),
        ("nearest", "half_pixel", {"rounding_method": "round_prefer_ceil"}),
    ):
        # float32 cannot be relied on for a tie, but by powers of two it is exact.
        sides = (2, 4, 8, 16) if method == "nearest" else range(2, 20)
        size = [layers.choice(sides), layers.choice(sides)]
        more |= {"size": size, "coordinate_transformation_mode": coordinates}
        expect("image_resize2d", size, method, coordinates, **more)
    expect("upsample", (2 * rows, 4 * columns), "nearest", "asymmetric", scale_w=4)
    expect("upsample", (2 * rows, 2 * columns), "linear", "align_corners", align_corners=True)


def grid_samples(layers: Layers):
    x = layers.tensor((2, *layers.integers((3,), 2, 7)))
    grid = layers.given(layers.reals((2, 3, 4, 2), -2.5, 2.5).astype(np.float32))
    for padding in ("zeros", "border", "reflection"):
        for method in ("bilinear", "nearest"):
            flags = {"padding_mode": padding, "align_corners": layers.one_in(2)}
            y = channels_last("GridSample", x.reals, grid.stored, mode=method, **flags)
            layers.expect("gridsample", [x, grid], y, 0.6, x.encoding, method=method, **flags)


def movements(layers: Layers):
    n, h, w, c = 2, layers.randint(3, 7), layers.randint(3, 7), 4 * layers.randint(1, 4)
    x, thin, one = layers.tensor((n, h, w, c)), layers.tensor((1, w, 1)), layers.tensor((1,))
    r, order = x.reals, layers.sample(range(4), 4)
    layers.moves("placeholder", [x], r)
    layers.moves("constant", [x], r)
    layers.expect("tuple_get_item", [thin, x], r, 1e-6, x.encoding, index=1)
    layers.moves("transpose", [x], r.transpose(order), axes=order)
    layers.moves("transpose", [x], r.T)
    layers.moves("reshape", [x], r.reshape(n, -1, 2), newshape=[0, -1, 2])
    layers.moves("batch_flatten", [x], r.reshape(n, -1))
    layers.moves("expand_dims", [x], r[..., None, None, :], axis=-2, num_newaxis=2)
    layers.moves("squeeze", [thin], thin.reals.squeeze())
    layers.moves("squeeze", [thin], thin.reals[0], axis=0)
    layers.moves("broadcast_to", [thin], thin.reals + 0 * r, output_shape=r.shape)
    layers.moves("tile", [thin], np.tile(thin.reals, (2, 1, 2, 3)), reps=[2, 1, 2, 3])
    layers.moves("full", [one], np.full((h, 3), one.reals[0]), shape=[h, 3])
    layers.moves("strided_slice", [x], r[1:, -1:0:-2], begin=[1, -1], end=[9, 0], strides=[1, -2])
    sized = {"begin": [1, 2], "end": [2, -1], "axes": [-1, 1], "slice_mode": "size"}
    layers.moves("strided_slice", [x], r[:, 2:, :, 1:3], **sized)
    for mode in ("DCR", "CRD"):
        moved = channels_last("DepthToSpace", x.stored, blocksize=2, mode=mode)
        reals = (moved - x.encoding.zero) * (x.encoding.scale or 1)
        layers.moves("depth_to_space", [x], reals, mode=mode)
    widths = [(0, 0), (1, 2), (2, 0), (0, 3)]
    flat = [side for pair in widths for side in pair]
    for mode in ("constant", "edge", "reflect"):
        layers.moves("pad", [x], np.pad(r, widths, mode), pad_width=flat, pad_mode=mode)
    value = layers.holding(np.ones(1), x.encoding)
    layers.moves("pad", [x, value], np.pad(r, widths, constant_values=value.reals), pad_width=flat)
    indices = layers.given(layers.integers((2, 3), -9, 9).astype(np.int32))
    for mode in ("clip", "wrap"):
        layers.moves("take", [x, indices], r.take(indices.stored, 2, mode=mode), axis=2, mode=mode)
    for cuts, name in (
        (2, "indices_or_sections"),
        ([1, 3], "indices_or_sections"),
        ([3], "indices"),
    ):
        parts = [(part, x.encoding) for part in np.split(r, cuts, 3)]
        layers.expect_all("split", [x], parts, 1e-6, {name: cuts, "axis": 3})
    other, style = layers.tensor((n, 2, w, c), -3, 1), layers.style()
    joined, error = np.concatenate([r, other.reals], 1), requantized(layers, style)
    layers.expect("concatenate", [x, other], joined, error, x.encoding, axis=1, **style)


def qnn(layers: Layers):
    shape = layers.shape(3)
    a, b = layers.tensor(shape), layers.tensor(shape[1:], -1, 3)
    layers.expect("qnn_add", [a, b], a.reals + b.reals, 1)
    layers.expect("qnn_add", [a, b], a.reals - b.reals, 0.5 + 1e-3, a.encoding, op="sub")
    layers.expect("qnn_mul", [a, b], a.reals * b.reals, 0.5 + 1e-3)
    bare = [layers.given(a.stored), layers.given(b.stored)]
    stated = {"lhs_scale": 0.5, "lhs_zero_point": 3, "rhs_scale": 0.25, "rhs_zero_point": 2}
    total = (bare[0].reals - 3) / 2 + (bare[1].reals - 2) / 4
    stated |= {"output_scale": 2, "output_zero_point": 5}
    layers.expect("qnn_add", bare, total / 2 + 5, 1, Encoding(layers.dtype), **stated)

    # Quarters, by these scales, make ties.
    x = layers.given((layers.integers((3, 40), -300, 300) / 4).astype(np.float32))
    scales, zeros = np.float32([0.5, 1, 0.25]), np.int32([3, 0, 70])
    lists = [layers.constant(scales, "float32"), layers.constant(zeros, "int32")]
    exact = x.reals / scales[:, None]
    stored = Encoding(layers.dtype).store(
        np.trunc(exact + np.copysign(0.5, exact)) + zeros[:, None]
    )
    y = layers.exactly("qnn_quantize", [x, *lists], stored, axis=0)
    back = (stored.astype(np.float32) - zeros[:, None].astype(np.float32)) * scales[:, None]
    layers.exactly("qnn_dequantize", [y, *lists], back, axis=0)


ROUNDINGS = {
    "single": lambda x: math.floor(x + Fraction(1, 2)),
    "ties-to-even": round,
    "ties-away": lambda x: math.trunc(x + Fraction(1 if x > 0 else -1, 2)),
    "toward-zero": math.trunc,
    "floor": math.floor,
    "ceiling": math.ceil,
}


def stated_requantizations(layers: Layers):
    """Against the two formulas, in exact fractions."""
    a, b = (layers.given(layers.integers((40, 3), -40, 40).astype(layers.dtype)) for _ in range(2))
    products = a.stored.astype(object) * b.stored.astype(object)
    for rounding, rounded in ROUNDINGS.items():
        factors, shifts = layers.integers((3,), 1, 9).tolist(), layers.integers((3,), 0, 5).tolist()
        zeros = layers.pick(layers.integers((3,), -99, 99).tolist(), [3 << n for n in shifts], [0])
        stated = {"sc_correction": factors, "zp_correction": zeros, "shift": shifts}
        units, each = np.array([Fraction(1, 2**n) for n in shifts]), np.vectorize(rounded)
        for mode, whole in (
            ("sima", each((products * factors + zeros) * units)),
            ("tflite", each(products * factors * units) + zeros),
        ):
            stored = Encoding(layers.dtype).store(whole)
            more = {"requant_mode": mode, "rounding": rounding}
            layers.exactly("ml_kernels_multiply", [a, b], stored, **stated, **more)
    layers.exactly("batch_matmul", [a, b], np.int32(a.reals @ b.reals.T), transpose_b=True)
    total = Encoding(layers.dtype).store(np.floor((3 * a.reals + 5 * b.reals + 1) / 2))
    layers.exactly("ml_kernels_add_sub", [a, b], total, lhs_scale=3, rhs_scale=5, shift=1)


OF_EVERY_TYPE = [
    *(convolutions, matrix_products, pools, arithmetic, activations),
    *(reductions, normalizations, resizes, grid_samples, movements),
]
CASES = [(family, dtype) for family in OF_EVERY_TYPE for dtype in TYPES]
CASES += [(family, dtype) for family in (qnn, stated_requantizations) for dtype in TYPES[2:]]


@pytest.mark.parametrize("machine", MACHINES)
@pytest.mark.parametrize(("family", "dtype"), CASES)
def test_agrees(family, dtype, machine, tmp_path, pytestconfig):
    verify_family(family, dtype, machine, tmp_path, pytestconfig)
