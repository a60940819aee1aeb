"""NumPy's and ml_dtypes' arrays, on their way in and out."""

import ml_dtypes
import numpy as np
import pytest

import mlasim
import tiny_models
from small_floats import SMALL_FLOATS, bit_patterns
from small_graphs import graph, identity

INTEGERS = {name: name for name in ["int8", "uint8", "int16", "uint16", "int32", "uint32"]} | {
    "int4": ml_dtypes.int4,
    "uint4": ml_dtypes.uint4,
}


def golden(model, inputs, **options) -> np.ndarray:
    return mlasim.run(model, inputs, mode="golden", **options).outputs[0]


def widened(type_name: str, wide: str, array: np.ndarray) -> np.ndarray:
    """Through our own arithmetic, so that the bits must mean to us what they mean to NumPy."""
    text = f"input x: {type_name}[{array.size}]; y: {wide} = core.cast(x); output y"
    return golden(graph(text), array)


@pytest.mark.parametrize(("name", "dtype"), SMALL_FLOATS.items())
def test_each_bit_pattern_of_a_float_has_ml_dtypes_value(name, dtype):
    array = bit_patterns(name).view(dtype)
    np.testing.assert_array_equal(widened(name, "float32", array), array.astype(np.float32))
    back = golden(identity(name, array.size), array)
    assert (back.dtype, back.tobytes()) == (array.dtype, array.tobytes())


@pytest.mark.parametrize(("name", "dtype"), INTEGERS.items())
def test_an_integer_keeps_its_limits(name, dtype):
    limits = ml_dtypes.iinfo(dtype)
    array = np.array([limits.min, limits.min + 1, 1, limits.max]).astype(dtype)
    assert widened(name, "int64", array).tolist() == array.astype(np.int64).tolist()
    back = golden(identity(name), array)
    assert (back.dtype, back.tobytes()) == (array.dtype, array.tobytes())


def test_the_types_without_a_dtype_have_a_wider_one():
    assert golden(identity("int48"), [-(2**47), 0, 1, 2**47 - 1])[0] == -(2**47)
    assert golden(identity("mxint8"), [-2, 0.5, 1 / 64, 1.0]).tolist() == [-2, 0.5, 1 / 64, 1]


def test_strides_and_byte_order_do_not_matter():
    model = graph("input x: int32[2,3]; y = topi.negative(x); output y")
    x = np.arange(6, dtype=np.int32).reshape(2, 3)
    read_only = np.frombuffer(b"\0" + x.tobytes(), np.int32, offset=1).reshape(2, 3)
    forms = [np.asfortranarray(x), x.astype(">i4"), np.repeat(x, 2, 1)[:, ::2], x.tolist()]
    for form in [*forms, x[::-1].copy()[::-1], read_only]:
        np.testing.assert_array_equal(golden(model, form), -x)


def test_a_scalar_has_no_axes():
    output = golden(graph("input x: float32[]; y = topi.negative(x); output y"), 1.5)
    assert (output.shape, output) == ((), -1.5)


def test_other_floats_are_rounded():
    x = np.array([0.1, -1 / 3, 1e-3, 300.7])
    assert golden(identity("float32"), x).tobytes() == x.astype(np.float32).tobytes()
    assert golden(identity("bfloat16"), x).tobytes() == x.astype(ml_dtypes.bfloat16).tobytes()


@pytest.mark.parametrize(
    ("type_name", "array", "words"),
    [
        ("int8", np.zeros(4, np.float32), 'input "x": it holds float32, not int8'),
        ("int8", np.zeros(4, np.uint8), "it holds uint8, not int8"),
        ("int8", [0, 1, 128, 3], r"element \[2\] is 128, which int8 cannot hold"),
        ("int48", [0, 2**47, 0, 0], "int48 cannot hold"),
        ("float16", [0, 0, 0, 1e6], "float16 cannot hold"),
        ("int8", np.zeros(5, np.int8), r"\(int8 \[4\]\): it holds int8 \[5\]"),
        ("int8", np.zeros(0, np.int8), 'input "x"'),
        ("int8", np.zeros(4, complex), "complex128"),
        ("int8", np.array(["a"] * 4), "U1"),
        ("int8", [None] * 4, "object"),
        ("int8", [[1, 2], [3]], "no array"),
        ("int8", [], "too few inputs"),
    ],
)
def test_what_does_not_fit_is_refused(type_name, array, words):
    with pytest.raises(mlasim.InputError, match=words):
        golden(identity(type_name), array)


def test_inputs_go_by_position_or_by_name():
    model = mlasim.load(tiny_models.difference())
    a, b = tiny_models.random_int8((1, 5), 1), tiny_models.random_int8((1, 5), 2)
    np.save("a.npy", a)
    np.save("b.npy", b)
    for inputs in ([a, b], (a[0], b), {"b": b, "a": a}, ["a.npy", "b.npy"]):
        np.testing.assert_array_equal(golden(model, inputs), a - b)
    np.testing.assert_array_equal(golden(model, {"b": "a.npy", "a": "b.npy"}), b - a)
    for inputs, words in [
        (a, "too few inputs: 1 given"),
        ([a, b, a], "too many"),
        ({"a": a}, '"b" is missing'),
        ({"a": a, "c": b}, 'unknown input "c"; the network takes "a"'),
        ([a, "b.npy"], "all arrays or all files"),
    ]:
        with pytest.raises(mlasim.InputError, match=words):
            golden(model, inputs)


def test_a_tensors_description_quantizes_and_dequantizes():
    model = graph("input x: int8[2,2] axis 0 scale [0.5, 0.25] zero [0, 10]; output x")
    (info,) = model.inputs
    stored = info.quantize([[1.25, 1000], [1.25, -1000]])
    assert (stored.dtype, stored.tolist()) == (np.int8, [[2, 127], [15, -128]])
    assert info.dequantize(stored).tolist() == [[1, 63.5], [1.25, -34.5]]
