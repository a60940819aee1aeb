"""The operators' functions on arrays, against NumPy and hand counts."""

import copy
import enum
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from types import SimpleNamespace

import ml_dtypes
import numpy as np
import pytest

import mlasim
from locations import ROOT
from mlasim import InputError, afe, topi, tosa, typed
from mlasim.afe import RunMode

dice = np.random.default_rng(7)
X = dice.normal(size=(2, 3, 4)).astype(np.float32)
A = dice.integers(-50, 50, (3, 4), np.int32)
B = dice.integers(1, 9, (3, 4), np.int32) * np.int32([1, -1, 1, -1])
IMAGE = dice.integers(-128, 128, (1, 4, 4, 2), np.int8)


class NanMode(enum.IntEnum):
    IGNORE = 2


@dataclass
class ReduceAttrs:
    axis: list
    keepdims: bool
    input_shape: tuple


def same(got, wanted):
    np.testing.assert_array_equal(np.asarray(got), wanted, strict=True)


def pooled(image):
    return image.reshape(1, 2, 2, 2, 2, 2).max((2, 4))


CALLS = {
    "two tensors": (lambda: topi.floor_mod(A, B), A % B),
    "keywords": (lambda: topi.floor_divide(B=B, A=A), A // B),
    "scalar second": (lambda: topi.multiply(A, 3), A * 3),
    "scalar first": (lambda: topi.subtract(1, X), 1 - X),
    "scalar fraction": (lambda: topi.add(A, 0.5), (A + 0.5).astype(np.float32)),
    "two scalars": (lambda: topi.floor_mod(a=-7, b=3), np.array(2, np.int32)),
    "past float64": (lambda: topi.add(np.int64([0]), 2**60 + 1), np.int64([2**60 + 1])),
    "list": (lambda: topi.add(A, [1, 2, 3, 4]), A + np.int32([1, 2, 3, 4])),
    "strided": (lambda: topi.negative(X[::-1, :, ::2].T), -X[::-1, :, ::2].T),
    "axis": (lambda: topi.sum(A, axis=1), A.sum(1, np.int32)),
    "every axis": (lambda: topi.max(A), np.array(A.max())),
    "no axis": (lambda: topi.sum(A, []), A),
    "numpy axes": (lambda: topi.min(X, np.array([0, 2]), np.True_), X.min((0, 2), keepdims=True)),
    "dtype": (lambda: topi.cast(X, ml_dtypes.bfloat16), X.astype(ml_dtypes.bfloat16)),
    "type's name": (lambda: topi.cast(A, "f16"), A.astype(np.float16)),
    "no operand": (lambda: topi.arange(1, 9, 3, np.dtype("int16")), np.int16([1, 4, 7])),
    "attribute first": (lambda: topi.einsum("ij,kj->ik", [A, B]), A @ B.T),
    "attribute between": (
        lambda: topi.gather(A, 1, np.abs(B) % 4),
        np.take_along_axis(A, np.abs(B) % 4, 1),
    ),
    "take along": (lambda: topi.take(A, [2, 5], 0, 1, "clip"), A[:, [2, 3]]),
    "take flat": (lambda: topi.take(A, [13], 0, "wrap"), A.ravel()[[1]]),
    "take one": (lambda: topi.take(A, 2, axis=0), A[2]),
    "tensordot count": (lambda: topi.tensordot(A, B.T, 1), A @ B.T),
    "tensordot pairs": (lambda: topi.tensordot(A, B, [0], [0]), A.T @ B),
    "listed bounds": (lambda: topi.dynamic_strided_slice(A, [1], [3], [1]), A[1:3]),
    "tensor bounds": (
        lambda: topi.dynamic_strided_slice(A, *np.int64([[0, 1], [3, 4], [2, 2]])),
        A[::2, 1::2],
    ),
    "labels": (lambda: topi.pad(A, [1, 0], [], None, "n", "t", "edge"), A[[0, 0, 1, 2, 2]]),
    "index map": (
        lambda: topi.meta_schedule_layout_transform(A, lambda i, j: (j // 2, 2 - i, j % 2)),
        A[::-1].reshape(3, 2, 2).transpose(1, 0, 2),
    ),
    "tosa without types": (lambda: tosa.add(A, B), A + B),
    "tosa with none": (lambda: tosa.sub(None, A, B), A - B),
    "tosa with MLIR's": (lambda: tosa.maximum("tensor<3x4xi32>", A, B), np.maximum(A, B)),
    "tosa keywords": (lambda: tosa.mul(input1=A, input2=B, shift=0), A * B),
    "tosa number first": (lambda: tosa.sub(1, X), 1 - X),
    "tosa cast": (lambda: tosa.cast(np.int16, A), A.astype(np.int16)),
    "tosa shapes": (lambda: tosa.slice(A, [1, 1], (2, 2)), A[1:, 1:3]),
    "tosa to a scalar": (lambda: tosa.reshape(A[:1, :1], []), np.array(A[0, 0])),
    "tosa pool": (lambda: tosa.max_pool2d(IMAGE, [2, 2], [2, 2], [0] * 4), pooled(IMAGE)),
    "tosa enum": (
        lambda: tosa.reduce_max(np.float32([1, np.nan]), 0, nan_mode=NanMode.IGNORE),
        np.float32([1]),
    ),
    "tosa rescale": (
        lambda: tosa.rescale(
            "int8", A, 1 << 30, 32, 0, 3, True, "SINGLE_ROUND", False, False, False
        ),
        ((A + 2) // 4 + 3).astype(np.int8),
    ),
    "afe dict": (lambda: afe.clip({"a_min": 0, "a_max": 1}, X), X.clip(0, 1)),
    "afe fields": (lambda: afe.clip(X, a_min=0, a_max=1), X.clip(0, 1)),
    "afe override": (lambda: afe.clip({"a_min": 0, "a_max": 9}, X, a_max=1), X.clip(0, 1)),
    "afe object": (
        lambda: afe.max_op(ReduceAttrs([1], True, X.shape), X),
        X.max(1, keepdims=True),
    ),
    "afe attrs last": (
        lambda: afe.batch_matmul(
            np.float32(A), np.float32(B), SimpleNamespace(transpose_b=True), RunMode.MLA_MODE
        ),
        np.float32(A @ B.T),
    ),
    "afe weights": (
        lambda: afe.float_convolution(
            {"weight": np.ones((1, 1, 2, 1), np.float32), "bias": [5]}, np.float32(IMAGE)
        ),
        np.float32(IMAGE).sum(3, keepdims=True) + 5,
    ),
    "afe requantization": (
        lambda: afe.maxpool({"pool_size": (2, 2), "strides": 2}, IMAGE, -128, {"shift": 1}),
        np.int8((np.int32(pooled(IMAGE)) + 1) >> 1),
    ),
    "afe zero point": (lambda: afe.relu(IMAGE, 5), np.maximum(IMAGE, 5)),
    "afe float's zero point": (lambda: afe.relu(X, 0), np.maximum(X, 0)),
    "afe pairs": (
        lambda: afe.pad({"pad_width": ((1, 0), (0, 2))}, A, 7),
        np.pad(A, ((1, 0), (0, 2)), constant_values=7),
    ),
    "afe qnn": (
        lambda: afe.qnn_dequantize(None, IMAGE, 0.5, 3),
        (np.float32(IMAGE) - 3) / 2,
    ),
    "onnx": (lambda: mlasim.onnx.Reshape(A, np.int64([2, -1])), A.reshape(2, 6)),
    "tflite": (lambda: mlasim.tflite.add(X, X), X + X),
}


@pytest.mark.parametrize("case", CALLS)
def test_a_call_gives_what_numpy_does(case):
    call, wanted = CALLS[case]
    same(call(), wanted)
    same(call(), wanted)  # This time with the graph that was kept.


@pytest.mark.parametrize("case", ["two tensors", "no operand", "tosa rescale", "afe weights"])
def test_and_so_does_the_hardware(case):
    call, wanted = CALLS[case]
    with mlasim.on_hardware("small") as hardware:
        same(call(), wanted)
    assert [result.bit_exact for result in hardware.results] == [True]
    assert hardware.cycles > 0


def test_several_results():
    parts = topi.split_n_sections(A, 2, 1)
    assert isinstance(parts, list)
    same(parts[1], A[:, 2:])
    assert [part.shape for part in afe.split(A, indices_or_sections=[1])] == [(1, 4), (2, 4)]
    assert isinstance(afe.split({"indices_or_sections": 1}, A), tuple)
    real, imaginary = tosa.rfft2d(X[:, :2])
    np.testing.assert_allclose(real + 1j * imaginary, np.fft.rfft2(X[:, :2]), atol=1e-5)
    types = [mlasim.tensor_type(part.dtype, part.shape) for part in (IMAGE, X)]
    image, x = afe.unpack(
        {"tensor_types": [types[0], "float32[1,6,4]"]}, afe.pack([IMAGE, X.reshape(1, 6, 4)])
    )
    same(image, IMAGE)
    same(x.reshape(types[1].shape), X)


def test_a_kept_graph_is_used_only_for_the_same_call():
    for value in (0.0, -0.0, 1, 2.5):
        assert topi.full([1], "float32", value).tobytes() == np.float32(value).tobytes()
    for shape in ([2, 6], [6, 2]):
        assert tosa.reshape(A, np.array(shape)).shape == tuple(shape)
    for scale in (0.5, 0.25):
        same(afe.ev_dequantize(typed(IMAGE, scale=scale)), np.float32(IMAGE) * scale)
    with ThreadPoolExecutor(4) as pool:
        for n, result in enumerate(pool.map(lambda n: topi.add(A, n), range(600))):
            same(result, A + n)


def test_quantization_goes_in_and_comes_out():
    x = typed(IMAGE, scale=0.03, zero_point=-5)
    y = afe.tanh(x, output="int8:0.0078125:0")
    assert (y.scale, y.zero_point) == (1 / 128, 0)
    real = np.tanh((IMAGE + 5.0) * 0.03)
    np.testing.assert_allclose(y.dequantized(), real, atol=1 / 128)
    chosen = afe.softmax(y[0])
    np.testing.assert_allclose(chosen.dequantized().sum(-1), 1, atol=0.01)
    assert type(y + 1) is np.ndarray and y.astype(np.int16).scale is None


def test_scales_lie_along_an_axis():
    weights = typed(A, "int8", scale=[1, 2, 4], zero_point=1)
    np.testing.assert_array_equal(weights.dequantized(), (A - 1) * [[1], [2], [4]])
    assert weights.copy().scale == (1, 2, 4) and weights.T.scale is None
    with pytest.raises(InputError, match="need an axis"):
        typed(A[:, :3], scale=[1, 2, 4])


def test_only_a_copy_keeps_several_scales():
    square = typed(A[:, :3], "int8", scale=[1, 2, 4], axis=0)
    assert copy.copy(square).scale == copy.deepcopy(square).scale == (1, 2, 4)
    for moved in (square.swapaxes(0, 1), square[[2, 0, 1]], np.roll(square, 1, 0)):
        assert moved.scale is None


@pytest.mark.parametrize("wrong", [{"axis": 1}, {"axis": 2}, {"axis": -3}, {"zero_point": [1, 2]}])
def test_scales_must_fit_their_array(wrong):
    with pytest.raises(InputError, match="3 scales"):
        typed(A, "int8", scale=[1, 2, 4], **wrong)


def test_a_mode_has_any_letter_case():
    with pytest.raises(InputError, match="timing mode lacks"):
        topi.add(A, B, mode="TIMING")


def test_a_split_takes_an_array_of_indices():
    parts = afe.split({"indices_or_sections": np.array([2]), "axis": 0}, A)
    assert [part.shape for part in parts] == [(2, 4), (1, 4)]


def test_int48_is_remembered():
    a = np.full((1, 1, 8), 30_000, np.int16)
    sums = tosa.matmul(a, a.transpose(0, 2, 1), 0, 0)
    same(sums, np.int64([[[7_200_000_000]]]))
    scaled = tosa.rescale("int32", sums, 1, 10, 0, 0, False, "SINGLE_ROUND", False, False, False)
    same(scaled, np.int32([[[7_031_250]]]))


def test_the_modes():
    with mlasim.on_hardware("tile") as hardware:
        same(topi.add(A, B, machine="small"), A + B)
        afe.sigmoid(X, RunMode.JAX)
        afe.ml_kernels_add_sub(None, X, X, True)
        afe.sigmoid(X, RunMode.FAST_MODE)
        same(topi.take(A, 1, axis=0, mode="clip", run_mode="timed"), A[1])
        topi.add(A, B, mode="golden")
    modes = [result.report["mode"] for result in hardware.results]
    assert modes == ["check", "functional", "functional", "float", "timed"]
    assert [result.machine.name for result in hardware.results[:2]] == ["small", "tile"]
    assert [mode.value for mode in RunMode] == [1, 2, 3]
    assert [mode for mode in RunMode if mode.is_fast_mode()] == [RunMode.FAST_MODE]
    assert [mode for mode in RunMode if mode.is_jax()] == [RunMode.JAX]


def test_constants_cost_less():
    table, indices = np.int32(np.arange(256).reshape(64, 4)), np.arange(0, 64, 2, dtype=np.int32)
    with mlasim.on_hardware("small") as hardware:
        same(topi.take(table, indices, axis=0), table[::2])
        same(topi.take(table, indices, axis=0, constants=["indices"]), table[::2])
    assert hardware.results[1].cycles < hardware.results[0].cycles


@pytest.mark.parametrize("machine", [None, "tile"])
def test_an_unpredictable_result_warns(machine):
    with pytest.warns(mlasim.UnpredictableWarning, match="overflows"):
        tosa.add(np.int32([2**31 - 1]), np.int32([1]), machine=machine)


def test_variables_last_from_call_to_call():
    same(tosa.variable("total", [3, 4], np.int32), np.zeros_like(A))
    for _ in range(2):
        tosa.variable_write("total", tosa.add(tosa.variable_read("total"), A))
    same(tosa.variable_read("tensor<3x4xi32>", "total"), 2 * A)


def test_a_custom_operator_in_python():
    mlasim.register_custom_operator(
        "test.roll", lambda x, attributes: np.roll(x, int(attributes)), cycles=5000
    )
    with mlasim.on_hardware("small") as hardware:
        same(tosa.custom([None], "roll", "test", "2", [A]), np.roll(A, 2))
    assert 5000 < hardware.cycles < 10_000
    same(afe.external({"name": "test.roll", "attributes": "1"}, {"x": A}), np.roll(A, 1))
    with pytest.raises(InputError, match=r"test\.roll.*ValueError: invalid literal"):
        tosa.custom("roll", "test", "far", [A], machine="small")


def test_a_custom_operator_never_waits_for_its_own_run():
    def call(name):
        with mlasim.on_hardware("small"):
            return tosa.custom(name, "test", "", [A])

    mlasim.register_custom_operator("test.golden", lambda x: topi.add(x, 1))
    mlasim.register_custom_operator("test.timed", lambda x: topi.add(x, 1, machine="small"))
    with ThreadPoolExecutor(1) as pool:
        same(pool.submit(call, "golden").result(), A + 1)
    with pytest.raises(InputError, match="cannot start a timed run"):
        call("timed")


def test_a_custom_operator_of_afe(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    attrs = SimpleNamespace(
        func_name="example.median",
        file=ROOT / "examples/custom_operator/median.c",
        custom_op_attrs="window=3",
    )
    inputs = {"x": np.int8([1, 9, 2, 3])}
    afe.init_custom_op(attrs, inputs, (4,))
    same(afe.execute_custom_op(attrs, inputs), np.int8([1, 2, 3, 3]))
    attrs = {"func_name": "total", "function": lambda x: x.sum(keepdims=True)}
    afe.init_custom_op(attrs, inputs, (1,))
    same(afe.execute_custom_op(attrs, inputs), np.int8([15]))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: topi.add(A), "missing the argument 'B'"),
        (lambda: topi.sum(A, axes=1), "unexpected keyword argument 'axes'"),
        (lambda: topi.sum(A, 1, axis=1), "multiple values"),
        (lambda: tosa.abs(A, A), "takes 1 positional"),
    ],
)
def test_a_wrong_call_is_a_type_error(call, message):
    with pytest.raises(TypeError, match=message):
        call()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: topi.add(A, A.T), r"topi\.add: .*\[3,4\].*\[4,3\]"),
        (lambda: topi.add(IMAGE, 300), "does not fit in int8"),
        (lambda: topi.sum(A, 1.5), "'axis' must be an integer"),
        (lambda: topi.sum(A, 2**70), "64 bits"),
        (lambda: topi.sum(A, keepdims="no"), "True or False"),
        (lambda: topi.abs("x"), "must be a tensor"),
        (lambda: topi.abs([[1], [2, 3]]), "not a tensor"),
        (lambda: topi.abs(np.zeros(0)), "extent"),
        (lambda: topi.abs(np.uint64([1])), "uint64"),
        (lambda: topi.full([1], "int64", 2**60 + 1), "float64 holds"),
        (lambda: topi.abs(A, mode="timing"), "timing"),
        (lambda: topi.abs(A, constants=["y"]), "not an operand"),
        (lambda: tosa.add("tensor<3x5xi32>", A, B), "declared as"),
        (lambda: tosa.negate(A, np.int32([1]), np.int32([0])), "no zero point"),
        (lambda: tosa.variable_read("never"), "no variable"),
        (lambda: afe.clip({"amin": 0}, X), "no attribute 'amin'"),
        (lambda: afe.maxpool({"layout": "NCHW"}, IMAGE), "no attribute 'layout'"),
        (lambda: afe.variance(IMAGE, IMAGE, None, {"shift": 1}), "only the result"),
        (lambda: afe.init_custom_op({"func_name": "absent"}, {}, [1]), "not registered"),
    ],
)
def test_a_wrong_value_is_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()
