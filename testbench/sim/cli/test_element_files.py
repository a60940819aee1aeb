"""Every element type on its way in and out, against NumPy and ml_dtypes."""

from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

from harness import mlasim, refusal
from small_floats import SMALL_FLOATS, bit_patterns

NATIVE = [
    "bool",
    "int8",
    "uint8",
    "int16",
    "uint16",
    "int32",
    "uint32",
    "int64",
    "float16",
    "float32",
    "float64",
]
NOT_IN_NUMPY = [name for name in SMALL_FLOATS if name not in NATIVE]


def identity(type_name, shape):
    Path("same.graph").write_text(f"input x: {type_name}{list(shape)}\noutput x\n")
    return ["run", "same.graph", "--mode=golden", "--out=out"]


def through(type_name, array, shape=None):
    np.save("x.npy", array)
    mlasim(*identity(type_name, shape or array.shape), "--input=x.npy")
    return np.load("out/output_0.npy")


@pytest.mark.parametrize("name", NATIVE)
def test_numpys_own_types_pass_unchanged(name):
    array = np.random.default_rng(0).integers(-(2**62), 2**62, (3, 5))
    array = array % 2 == 0 if name == "bool" else (array % 2000 if name[0] == "f" else array)
    np.testing.assert_array_equal(
        through(name, array.astype(name)), array.astype(name), strict=True
    )


@pytest.mark.parametrize("name", NOT_IN_NUMPY)
def test_every_value_of_a_small_float_comes_in_three_ways(name):
    bits = bit_patterns(name)
    typed = bits.view(SMALL_FLOATS[name])
    with np.errstate(invalid="ignore"):
        values = typed.astype(np.float32)
    for array in [values, typed, bits]:
        np.testing.assert_array_equal(through(name, array), values, strict=True)


@pytest.mark.parametrize("name", ["float4e2m1", "float6e2m3"])
def test_packed_bits_are_read_lowest_first(name):
    width = int(name[5])
    bits = np.resize(bit_patterns(name), (2, 32))
    stream = np.unpackbits(bits[..., None], axis=-1, count=width, bitorder="little")
    packed = np.packbits(stream.reshape(2, -1), axis=-1, bitorder="little")
    expected = bits.view(SMALL_FLOATS[name]).astype(np.float32)
    np.testing.assert_array_equal(through(name, packed, (2, 32)), expected)


def test_narrow_integers_have_stand_ins():
    for name, values in [("int4", np.int8(range(-8, 8))), ("uint4", np.uint8(range(16)))]:
        for array in [values, values.astype(getattr(ml_dtypes, name))]:
            np.testing.assert_array_equal(through(name, array), values, strict=True)
    wide = np.int64([-(2**47), 2**47 - 1])
    np.testing.assert_array_equal(through("int48", wide), wide, strict=True)


def test_rounding_is_noted():
    values = np.float32([1, 1.001, -3.14159])
    np.save("x.npy", values)
    outcome = mlasim(*identity("bfloat16", [3]), "--input=x.npy")
    assert "2 of 3 values rounded to bfloat16" in outcome.out
    assert list(np.load("out/output_0.npy")) == list(values.astype(ml_dtypes.bfloat16))


@pytest.mark.parametrize(
    ("name", "array", "complaint"),
    [
        ("int4", np.int8([7, 8, 9]), "element [1] is 8, which int4 cannot hold"),
        ("uint4", np.uint8([0, 1, 16]), "element [2] is 16"),
        ("int48", np.int64([2**47, 0, 0]), "element [0] is 140737488355328"),
        ("bool", np.uint8([0, 1, 2]).view(bool), "element [2] is 2"),
        ("float8e4m3", np.float32([448, 500, 0]), "element [1] is 500"),
        ("float8e5m2", np.float32([np.inf, 1e6, 0]), "element [1] is 1000000"),
        ("float4e2m1", np.float32([6, -7, 0]), "element [1] is -7"),
        ("float4e2m1", np.float32([6, np.nan, 0]), "element [1] is nan"),
        ("float4e2m1", np.uint8([15, 16, 0]), "element [1] is the bits 0x10"),
        ("float8e8m0", np.float32([1, 2, 0]), "element [2] is 0"),
        ("mxint8", np.float32([-2, 2, 0]), "element [1] is 2"),
        ("int8", np.zeros(3, ml_dtypes.int4), "ml_dtypes"),
        ("float16", np.float32([0, 0, 0]), "holds float32 [3] instead"),
        ("float32", np.complex64([0, 0, 0]), "its NumPy type is '<c8'"),
    ],
)
def test_what_a_type_cannot_hold_is_refused(name, array, complaint):
    np.save("x.npy", array)
    assert complaint in refusal(*identity(name, [3]), "--input=x.npy")


def test_raw_bytes_must_be_values_too():
    Path("x.bin").write_bytes(bytes([1, 0, 7]))
    assert "element [2] is 7" in refusal(*identity("bool", [3]), "--input=x.bin")


@pytest.mark.parametrize("name", ["bool", "int4", "uint4", "int48", "mxint8", *NOT_IN_NUMPY])
def test_seeded_data_is_of_its_type(name):
    mlasim(*identity(name, [200]))
    values = np.load("out/output_0.npy")
    assert len(set(values)) > 1
    assert np.isfinite(values).all()
    np.testing.assert_array_equal(through(name, values), values)


def test_seeded_indices_lie_in_their_table():
    Path("lookup.graph").write_text("""
        input ids: int64[40]
        const table = [[0, 0, 0, 0], [1, 1, 1, 1], [2, 2, 2, 2]]
        rows = topi.take(table, ids, axis=0)
        output ids, rows""")
    mlasim("run", "lookup.graph", "--mode=golden", "--strict", "--out=out")
    assert set(np.load("out/output_0.npy")) == {0, 1, 2}


def test_a_mismatch_shows_values_and_not_bits():
    np.save("x.npy", np.float32([1.5, 2]))
    np.save("y.npy", np.float32([-1.5, 2]))
    words = "op topi.negative --input x.npy --type x=bf16 --machine small --expect y.npy"
    assert "first at [1]: model -2, expected 2" in mlasim(*words.split(), status=1).err
