"""TOSA's operators, one at a time in check mode, against NumPy and Python's own integers."""

import json
from itertools import product
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

from harness import mlasim, refusal, report
from small_floats import SMALL_FLOATS, bit_patterns

CAST_FLOATS = ["float16", "bfloat16", "float8e4m3", "float8e5m2"]
BLOCK_FLOATS = ["float8e4m3", "float8e5m2", "float6e2m3", "float6e3m2", "float4e2m1"]
RESCALE = {"scale32": True, "per_channel": False, "input_unsigned": False, "output_unsigned": False}


def arguments(name, types=(), constant=False, **parameters):
    """Arrays are operands, and all but the first are constants if `constant`."""
    words = ["op", f"tosa.{name}", "--machine", "small"]
    for position, (key, value) in enumerate(parameters.items()):
        if isinstance(value, np.ndarray):
            np.save(f"{key}.npy", value)
            words += ["--input", f"{key}={key}.npy"]
            words += ["--constant", key] if constant and position > 0 else []
        else:
            words += ["--attr", f"{key}={json.dumps(value)}"]
    return words + [word for each in types for word in ("--type", each)]


def run(name, unpredictable=None, **parameters):
    """The outputs, or the only one. `unpredictable` is part of what must be reported."""
    words = [*arguments(name, **parameters), "--out", "out", "--json", "-"]
    done = json.loads(mlasim(*words).out)
    assert done["bit_exact"] is True
    assert (
        (unpredictable in done["unpredictable"][0]) if unpredictable else not done["unpredictable"]
    )
    outputs = [np.load(path) for path in sorted(Path("out").glob("output_*.npy"))]
    return outputs[0] if len(outputs) == 1 else outputs


def random(dtype, *shape):
    generator = np.random.default_rng(shape)
    if np.issubdtype(dtype, np.floating):
        return generator.uniform(-2, 2, shape).astype(dtype)
    return generator.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, True)


def i8(*values):
    return np.array(values, np.int8)


def i32(*values):
    return np.array(values, np.int32)


def test_typed_in_operands_have_the_types_that_tosa_gives_them():
    x = i32(40, -24)
    same(run("mul", input1=x, input2=3, shift=2), i32(30, -18))
    same(run("negate", input1=i8(5), input1_zp=3, output_zp=[1]), i8(-1))
    same(run("pad", input1=x, padding=[1, 0], pad_const=9), i32(9, 40, -24))
    halve = RESCALE | {"rounding_mode": "SINGLE_ROUND", "shift": 15, "multiplier": 2**14}
    halve |= {"input": x, "input_zp": 0, "output_zp": 0}
    same(run("rescale", **halve | {"output_zp": 3}), i8(23, -9))
    same(run("rescale", **halve | {"scale32": False}, types=["output=i16"]), np.int16([20, -12]))
    window = {"pad": [0] * 4, "stride": [1, 1], "dilation": [1, 1], "acc_type": "i48"}
    terms = {"weight": [[[[3]]]], "bias": 2**40, "input_zp": 0, "weight_zp": 1}
    same(run("conv2d", input=np.int16([[[[7]]]]), **terms, **window), np.int64([[[[2**40 + 14]]]]))


def test_a_graphs_values_have_those_types_too():
    Path("model.graph").write_text(
        """p = tosa.mul([40, -24], 3, 1)
        y: int16 = tosa.rescale(p, 16384, 15, 0, 0, scale32=false, rounding_mode=SINGLE_ROUND,
          per_channel=false, input_unsigned=false, output_unsigned=false)
        output y"""
    )
    mlasim("run", "model.graph", "--machine", "small", "--out", "out")
    same(np.load("out/output_0.npy"), np.int16([30, -18]))


CONVOLUTION_TWINS = {
    "tflite.graph": """
        input x: int8[1,28,28,32] scale 1 zero -3
        const w: int8[64,3,3,32] scale 1 = 1
        const b: int32[64] scale 1 = 5
        y: int8 scale 64 zero -7 = tflite.conv_2d(x, w, b, padding=same, activation=relu)
        output y""",
    "tosa.graph": """
        input x: int8[1,28,28,32]
        const w: int8[64,3,3,32] = 1
        const b: int32[64] = 5
        sums = tosa.conv2d(x, w, b, -3, 0, pad=[1,1,1,1], stride=[1,1], dilation=[1,1],
          acc_type=i32)
        scaled: int8 = tosa.rescale(sums, 0x40000000, 36, 0, -7, scale32=true, per_channel=false,
          rounding_mode=DOUBLE_ROUND, input_unsigned=false, output_unsigned=false)
        y = tosa.clamp(scaled, min_val=-7, max_val=127)
        output y""",
}


@pytest.mark.parametrize("machine", ["modalix", "small"])
def test_a_convolution_fuses_with_its_rescale_and_clamp_and_costs_what_tflites_does(machine):
    for name, text in CONVOLUTION_TWINS.items():
        Path(name).write_text(text)
    np.save("x.npy", random(np.int8, 1, 28, 28, 32))
    tflite, tosa = (
        report(f"{name}.graph", "--input=x.npy", "--machine", machine, "--out", name)
        for name in ["tflite", "tosa"]
    )
    same(np.load("tosa/output_0.npy"), np.load("tflite/output_0.npy"))
    assert tosa["bit_exact"] is True
    assert tosa["fused_tensors"] == ["sums", "scaled"]
    assert tosa["cycles"] == pytest.approx(tflite["cycles"], rel=0.1)


def test_results_and_types_have_the_dialects_names():
    same(run("cast", input=i8(0, 3), output="i1"), np.array([False, True]))
    same(run("yield_", inputs=i8(4)), i8(4))
    same(run("variable", sym_name="v", var_shape=[2], type_="si32"), i32(0, 0))
    same(run("variable", var_shape=[2], type_="i8", initial_value=[1, 2]), i8(1, 2))
    same(run("variable_read", types=["output1=i8[3]"]), i8(0, 0, 0))
    types = ["output_data=f4E2M1FN", "output_scale=f8E8M0FNU"]
    block = np.full(32, 12, np.float32)
    values, scales = run("cast_to_block_scaled", input_data=block, types=types)
    assert (values.tolist(), scales.tolist()) == ([6] * 32, [2])


def f32(*values):
    return np.array(values, np.float32)


def same(got, want):
    np.testing.assert_array_equal(got, want, strict=True)


both_ways = pytest.mark.parametrize("constant", [False, True])


def every_value(name):
    """As float32, with the list repeated to fill blocks of 32."""
    codes = bit_patterns(name)
    with np.errstate(invalid="ignore"):
        return np.resize(codes.view(SMALL_FLOATS[name]).astype(np.float32), max(codes.size, 32))


CASTS = [(source, "float32") for source in CAST_FLOATS]
CASTS += product(["float16", "bfloat16"], ["float8e4m3", "float8e5m2", "int8", "int16", "int32"])
CASTS += product(["float8e4m3", "float8e5m2"], ["float16", "bfloat16"])


@pytest.mark.parametrize(("source", "target"), CASTS)
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_cast_of_every_value_of_a_small_float(source, target):
    values = every_value(source)
    stored = values.astype(np.float16) if source == "float16" else values
    got = run("cast", input=stored, types=[f"input={source}", f"output={target}"])
    if target.startswith("int"):
        limits = np.iinfo(target)
        same(
            got,
            np.rint(np.nan_to_num(values).astype(float))
            .clip(limits.min, limits.max)
            .astype(target),
        )
    else:
        want = values.astype(SMALL_FLOATS.get(target, np.float32)).astype(got.dtype)
        same(got, want)
        same(np.signbit(got[want == 0]), np.signbit(want[want == 0]))


@pytest.mark.parametrize("name", [*BLOCK_FLOATS, "mxint8"])
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_every_block_element_times_every_scale(name):
    values = np.arange(-128, 128, dtype=np.float32) / 64 if name == "mxint8" else every_value(name)
    scales = every_value("float8e8m0")[:, None]
    got = run(
        "cast_from_block_scaled",
        input_data=np.tile(values, (256, 1)),
        input_scale=np.tile(scales, (1, values.size // 32)),
        types=[f"input_data={name}", "input_scale=float8e8m0"],
    )
    same(got, values * scales)


@pytest.mark.parametrize("name", BLOCK_FLOATS)
def test_a_block_gets_the_least_scale_that_holds_it(name):
    dtype = SMALL_FLOATS[name]
    blocks = random(np.float32, 60, 32) * np.geomspace(1e-20, 1e20, 60, dtype=np.float32)[:, None]
    values, scales = run("cast_to_block_scaled", input_data=blocks, types=[f"output={name}"])
    same(values, (blocks / scales).astype(dtype).astype(np.float32))
    peaks = np.abs(values).max(axis=1)
    greatest = float(ml_dtypes.finfo(dtype).max)
    assert (peaks > greatest / 2).all()
    assert (np.abs(blocks / scales).max(axis=1) < greatest * 7 / 6).all()


def test_a_block_scaled_product():
    a, b = (
        random(np.float32, n, 3, 64).astype(ml_dtypes.float8_e4m3fn).astype("f") for n in (2, 1)
    )
    a_scale, b_scale = (2 ** np.rint(random(np.float32, n, 3, 2)) for n in (2, 1))
    types = ["a_data=float8e4m3", "b_data=float8e4m3", "a_scale=float8e8m0", "b_scale=float8e8m0"]
    got = run(
        "matmul_t_block_scaled", a_data=a, a_scale=a_scale, b_data=b, b_scale=b_scale, types=types
    )
    want = (a * a_scale.repeat(32, 2)) @ (b * b_scale.repeat(32, 2)).transpose(0, 2, 1)
    np.testing.assert_allclose(got, want, atol=1e-3)


@both_ways
@pytest.mark.parametrize(
    ("mode", "want"),
    [
        # 7984 comes to 11.499, which the first of two roundings takes to 11.5.
        ("SINGLE_ROUND", [11, -11, 0, 1, -2, 3]),
        ("DOUBLE_ROUND", [12, -12, -1, 1, -3, 3]),
        ("INEXACT_ROUND", [11, -11, 0, 0, -2, 2]),
    ],
)
def test_each_rounding_of_a_rescale(mode, want, constant):
    got = run(
        "rescale",
        input=i32(7984, -7984, -2, 2, -10, 10),
        multiplier=i32(1583594044, 1583594044, *[1 << 30] * 4),
        shift=i8(40, 40, 32, 32, 32, 32),
        input_zp=i32(0),
        output_zp=i8(5),
        rounding_mode=mode,
        constant=constant,
        **RESCALE | {"per_channel": True},
    )
    same(got, i8(*want) + 5)


@both_ways
@pytest.mark.parametrize("stored", [np.uint8, np.int8])
def test_a_rescale_from_unsigned_values(stored, constant):
    values = np.arange(256, dtype=np.uint8)
    got = run(
        "rescale",
        input=values.view(stored),
        multiplier=i32(1 << 30),
        shift=i8(30),
        input_zp=np.array([200], np.uint8).view(stored),
        output_zp=i8(0),
        rounding_mode="SINGLE_ROUND",
        constant=constant,
        **RESCALE | {"input_unsigned": True},
    )
    same(got, (values.astype(int) - 200).clip(-128, 127).astype(np.int8))


@both_ways
@pytest.mark.parametrize("shift", [0, 31, 40, 63])
def test_a_shifted_product(shift, constant):
    a, b = random(np.int32, 5, 7), random(np.int32, 1, 7)
    want = (a.astype(object) * b.astype(object) + (1 << shift) // 2) >> shift
    got = run("mul", input1=a, input2=b, shift=i8(shift), constant=constant)
    same(got, want.astype(np.int64).astype(np.int32))


@pytest.mark.parametrize("dtype", [np.int8, np.int16, np.int32, np.int64])
def test_shifts_by_every_count(dtype):
    bits = np.iinfo(dtype).bits
    pair = {"input1": random(dtype, 9, 1), "input2": np.arange(bits, dtype=dtype)[None]}
    a, count = pair.values()
    unsigned = f"uint{bits}"
    same(run("logical_left_shift", **pair), a << count)
    same(run("logical_right_shift", **pair), (a.view(unsigned) >> count.view(unsigned)).view(dtype))
    rounded = (a.astype(object) + (1 << count.astype(object)) // 2) >> count.astype(object)
    same(run("arithmetic_right_shift", **pair, round=True), rounded.astype(dtype))


@both_ways
def test_tables(constant):
    x, table = random(np.int8, 40), random(np.int8, 256)
    same(run("table", input1=x, table=table, constant=constant), table[x.astype(int) + 128])
    x, table = (
        np.append(random(np.int16, 40), np.int16([-32768, 32767])),
        random(np.int16, 513) // 2,
    )
    want = 128 * np.interp(x, np.arange(-32768, 32769, 128), table)
    same(run("table", input1=x, table=table, constant=constant), want.astype(np.int32))


def windows(x, kernel, stride, pad, dilation=None, fill=0):
    """[N, outputs..., C, taps...]"""
    axes = tuple(range(1, x.ndim - 1))
    dilation = dilation or [1] * len(axes)
    x = np.pad(x, [(0, 0), *np.reshape(pad, (-1, 2)), (0, 0)], constant_values=fill)
    reach = [(k - 1) * d + 1 for k, d in zip(kernel, dilation, strict=True)]
    steps = [slice(None, None, step) for step in (1, *stride, 1, *dilation)]
    return np.lib.stride_tricks.sliding_window_view(x, reach, axes)[tuple(steps)]


def factors(dtype, input_shape, weight_shape, outputs):
    """A convolution's operands, and the first three as numbers."""
    is_float = dtype == np.float32
    x, w = random(dtype, *input_shape), random(dtype, *weight_shape)
    bias = random(np.float32, outputs) if is_float else random(np.int16, outputs).astype(np.int32)
    zeros = (f32(0), f32(0)) if is_float else (i8(-7), i8(100))
    operands = {"input": x, "weight": w, "bias": bias, "input_zp": zeros[0], "weight_zp": zeros[1]}
    operands["acc_type"] = "f32" if is_float else "i32"
    return operands, x.astype(float) - zeros[0], w.astype(float) - zeros[1], bias


each_sum = pytest.mark.parametrize(
    ("dtype", "constant"), [(np.int8, False), (np.int8, True), (np.float32, True)]
)


@each_sum
def test_convolutions(dtype, constant):
    slide = {"stride": [2, 1], "pad": [1, 1, 0, 3], "dilation": [1, 2]}
    operands, x, w, bias = factors(dtype, (2, 5, 6, 3), (4, 3, 2, 3), 4)
    want = np.einsum("nhwcij,oijc->nhwo", windows(x, (3, 2), **slide), w) + bias
    np.testing.assert_allclose(
        run("conv2d", **operands, **slide, constant=constant), want, atol=1e-4
    )

    operands, x, w, bias = factors(dtype, (2, 5, 6, 3), (3, 2, 3, 2), 1)
    want = (
        np.einsum("nhwcij,ijcm->nhwcm", windows(x, (3, 2), **slide), w).reshape(2, 3, 7, 6) + bias
    )
    got = run("depthwise_conv2d", **operands, **slide, constant=constant)
    np.testing.assert_allclose(got, want, atol=1e-4)

    slide = {"stride": [1, 2, 2], "pad": [1, 0, 1, 1, 6, 2], "dilation": [2, 1, 2]}
    operands, x, w, bias = factors(dtype, (2, 4, 5, 5, 3), (4, 2, 3, 3, 3), 4)
    want = np.einsum("ndhwcijk,oijkc->ndhwo", windows(x, (2, 3, 3), **slide), w) + bias
    np.testing.assert_allclose(
        run("conv3d", **operands, **slide, constant=constant), want, atol=1e-4
    )


@each_sum
def test_a_transposed_convolution(dtype, constant):
    operands, x, w, bias = factors(dtype, (2, 3, 4, 3), (5, 3, 2, 3), 5)
    spread = np.zeros((2, 7, 11, 5))
    for i, j in product(range(3), range(2)):
        spread[:, i : i + 5 : 2, j : j + 10 : 3] += x @ w[:, i, j].T
    want = np.pad(spread[:, 2:, :-1], [(0, 0), (0, 1), (2, 0), (0, 0)]) + bias
    got = run(
        "transpose_conv2d", **operands, out_pad=[-2, 1, 2, -1], stride=[2, 3], constant=constant
    )
    np.testing.assert_allclose(got, want, atol=1e-4)


@both_ways
@pytest.mark.parametrize("pad", [[0, 0, 0, 0], [1, 1, 1, 0]])
def test_a_mean_leaves_out_padding_and_rounds_ties_away(pad, constant):
    x, slide = random(np.int8, 1, 7, 6, 5), {"kernel": [3, 2], "stride": [2, 1], "pad": pad}
    means = np.nanmean(windows(x + 9.0, **slide, fill=np.nan), axis=(4, 5))
    got = run(
        "avg_pool2d",
        input=x,
        input_zp=i8(-9),
        output_zp=i8(4),
        **slide,
        acc_type="i32",
        constant=constant,
    )
    same(got, (np.trunc(means + np.copysign(0.5, means)) + 4).clip(-128, 127).astype(np.int8))


def test_both_nan_modes():
    x = f32([1, np.nan, 3], [np.nan] * 3, [np.nan, -np.inf, -np.inf])
    for mode, greater, positions in (
        ("PROPAGATE", np.maximum, [1, 0, 0]),
        ("IGNORE", np.fmax, [2, 0, 1]),
    ):
        same(run("maximum", input1=x, input2=x.T.copy(), nan_mode=mode), greater(x, x.T))
        same(run("reduce_max", input=x, axis=1, nan_mode=mode), greater.reduce(x, 1)[:, None])
        same(run("argmax", input=x, axis=1, nan_mode=mode), i32(*positions))
        same(
            run("clamp", input=x, min_val=0, max_val=2, nan_mode=mode), np.minimum(greater(x, 0), 2)
        )


def test_a_resize():
    x = random(np.int8, 1, 4, 3, 2)
    places = {
        "scale": np.array([4, 2, 3, 1]),
        "offset": np.array([-1, 0]),
        "border": np.array([1, 2]),
    }
    rows, columns = (np.arange(8) * 2 - 1) / 4, np.arange(9) / 3
    wide = np.apply_along_axis(lambda line: np.interp(columns, range(3), line), 2, x)
    want = np.apply_along_axis(lambda line: np.interp(rows, range(4), line), 1, wide)
    same(run("resize", input=x, **places, mode="BILINEAR"), np.rint(want * 12).astype(np.int32))
    nearest = x[:, (rows + 0.5).astype(int)][:, :, np.minimum(columns + 0.5, 2).astype(int)]
    same(run("resize", input=x, **places, mode="NEAREST_NEIGHBOR"), nearest)


@pytest.mark.parametrize("shape", [(2, 4, 8), (1, 1, 1), (1, 2, 512), (1, 256, 1)])
def test_fourier_transforms(shape):
    real, imaginary = random(np.float32, 2, *shape)
    z = real.astype(float) + 1j * imaginary
    for inverse, want in (False, np.fft.fft2(z)), (True, np.fft.ifft2(z, norm="forward")):
        got = run("fft2d", input_real=real, input_imag=imaginary, inverse=inverse)
        np.testing.assert_allclose(got[0] + 1j * got[1], want, atol=1e-3)
    got = run("rfft2d", input_real=real)
    np.testing.assert_allclose(got[0] + 1j * got[1], np.fft.rfft2(z.real), atol=1e-3)
    assert got[1][0, 0, 0] == 0


ROWS = i32([[10], [20], [30]])
MOST = 2**31 - 1
OPEN_RESULTS = {
    "overflows int32": ("add", {"input1": i32(MOST), "input2": i32(1)}, [-MOST - 1]),
    "7 is divided by 0": ("intdiv", {"input1": i32(7), "input2": i32(0)}, [0]),
    "and -1 overflows": ("intdiv", {"input1": i32(-MOST - 1), "input2": i32(-1)}, [-MOST - 1]),
    "the negative of": ("abs", {"input1": i32(-MOST - 1)}, [-MOST - 1]),
    "the shift 9 is outside 0 to 7": (
        "logical_left_shift",
        {"input1": i8(1, 1), "input2": i8(9, -1)},
        [-128, 1],
    ),
    "a sum overflows": ("reduce_sum", {"input": i32(MOST, 1, -5), "axis": 0}, [MOST - 4]),
    "the index 3 is outside 0 to 2": (
        "gather",
        {"values": ROWS, "indices": i32([3, -1])},
        [30, 10],
    ),
    "the index 1 is written twice": (
        "scatter",
        {"values_in": ROWS, "indices": i32([1, 1]), "input": i32([[5], [6]])},
        [10, 6, 30],
    ),
    "the shift 70 is outside 2 to 62": (
        "apply_scale",
        {"value": i32(5), "multiplier": i32(9), "shift": i8(70), "rounding_mode": "SINGLE_ROUND"},
        [0],
    ),
    "int32 cannot have the zero point 3": (
        "negate",
        {"input1": i32(5), "input1_zp": i32(3), "output_zp": i32(0)},
        [-5],
    ),
    "2147485647 overflows int32": (
        "conv2d",
        {
            "input": i8([[[50]]]),
            "weight": i8([[[40]]]),
            "bias": i32(MOST),
            "input_zp": i8(0),
            "weight_zp": i8(0),
            "pad": [0] * 4,
            "stride": [1, 1],
            "dilation": [1, 1],
            "acc_type": "i32",
        },
        [1999 - MOST - 1],
    ),
}


@pytest.mark.parametrize("why", OPEN_RESULTS)
def test_an_unpredictable_result_is_reported_and_with_strict_refused(why):
    name, parameters, want = OPEN_RESULTS[why]
    assert run(name, why, **parameters).ravel().tolist() == want
    assert why in refusal(*arguments(name, **parameters), "--strict")


IMAGE = np.zeros((1, 4, 4, 1), np.int8)
POOL = {"input": IMAGE, "kernel": [2, 2], "stride": [2, 2], "pad": [0] * 4}
SCALING = {"input": i32(1), "multiplier": i32(1), "shift": i8(9), "input_zp": i32(0)}
SCALING |= {"output_zp": i8(0), "rounding_mode": "SINGLE_ROUND", "constant": True, **RESCALE}
ILLEGAL = {
    "'input1' is int8, but the operator takes int32": ("add", {"input1": i8(1), "input2": i8(1)}),
    "one rank, but are [1] and [1,1]": ("add", {"input1": i32(1), "input2": i32([1])}),
    "'axis' is -1": ("reverse", {"input1": i8(1), "axis": -1}),
    "no cast from int8 to int48": ("cast", {"input": i8(1), "types": ["output=int48"]}),
    "the padded input of 4 in whole strides of 3": ("max_pool2d", POOL | {"stride": [3, 1]}),
    "less than the kernel [2,2]": ("max_pool2d", POOL | {"pad": [2, 0, 0, 0]}),
    "'input_zp' is 4, but int32 has no zero point": ("rescale", SCALING | {"input_zp": i32(4)}),
    "DOUBLE_ROUND needs 'scale32'": (
        "rescale",
        SCALING | {"scale32": False, "rounding_mode": "DOUBLE_ROUND"},
    ),
    "from int32 to uint8": ("rescale", SCALING | {"output_unsigned": True}),
    "[1,3,4] must be powers of two": ("rfft2d", {"input_real": np.zeros((1, 3, 4), np.float32)}),
    "once, but is [0,0]": ("transpose", {"input1": i8([1]), "perms": [0, 0]}),
    "the bound 200 is not a value of int8": (
        "clamp",
        {"input": i8(1), "min_val": 0, "max_val": 200},
    ),
}


@pytest.mark.parametrize("rule", ILLEGAL)
def test_an_illegal_use_is_refused_with_its_rule_and_values(rule):
    name, parameters = ILLEGAL[rule]
    message = refusal(*arguments(name, **parameters))
    assert f"tosa.{name}" in message
    assert rule in message
