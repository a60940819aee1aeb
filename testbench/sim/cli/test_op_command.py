"""`mlasim op`, against NumPy."""

import json
from pathlib import Path

import numpy as np
import pytest

from harness import mlasim, refusal

X = np.arange(-12, 12, dtype=np.float32).reshape(2, 3, 4)


@pytest.fixture(autouse=True)
def _operands(_in_empty_folder):
    np.save("x.npy", X)
    np.save("y.npy", 2 * X)
    np.save("bytes.npy", X.astype(np.int8))


def op(words, *more):
    """The outputs and the report of a run that is bit-exact."""
    outcome = mlasim("op", *words.split(), *more, "--machine=small", "--out=out", "--json=-")
    report = json.loads(outcome.out)
    assert report["bit_exact"] is True
    return [np.load(path) for path in sorted(Path("out").iterdir())], report


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("topi.subtract --input B=x.npy --input A=y.npy", [X]),
        ("TOPI.Subtract --input y.npy --input x.npy", [X]),
        ("topi.subtract --input x.npy --input a=y.npy", [X]),
        ("topi.subtract --attr A=3 --input B=x.npy", [3 - X]),
        ("topi.stack --input inputs=x.npy --input inputs=y.npy", [np.stack([X, 2 * X])]),
        ("topi.stack --input inputs_1=x.npy --input inputs_0=y.npy", [np.stack([2 * X, X])]),
        ("topi.sum --input x.npy --attr axis=null", [X.sum()]),
        ("topi.sum --input x.npy --attr axis=[]", [X]),
        (
            "topi.sum --input x.npy --attr axis=0,-1 --attr keepdims=True",
            [X.sum((0, 2), keepdims=1)],
        ),
        ("topi.clip --input x.npy --attr a_min=-Infinity --attr a_max=1", [np.minimum(X, 1)]),
        ('topi.cast --input x.npy --attr type="int8"', [X.astype(np.int8)]),
        ("topi.cast --input x.npy --attr type=bool", [X != 0]),
        ("topi.einsum --input x.npy --attr subscripts_str=ijk->kj", [X.sum(0).T]),
        ("topi.full --attr shape=[2] --attr dtype=float32 --attr fill_value=NaN", [[np.nan] * 2]),
        (
            "topi.split_n_sections --input x.npy --attr num_sections=2 --attr axis=2",
            np.split(X, 2, 2),
        ),
        ("tosa.reshape --input x.npy --attr shape=[6,4] --type output=[6,4]", [X.reshape(6, 4)]),
        ("tosa.cast --input x.npy --type output=i16", [X.astype(np.int16)]),
        ("tosa.add --input x.npy --attr input2=[[[1,2,3,4]]]", [X + np.float32([1, 2, 3, 4])]),
        ("dequantize --input bytes.npy --type input=int8:0.5:2 --type output=f32", [(X - 2) / 2]),
    ],
)
def test_operands_attributes_and_types(words, expected):
    outputs, _ = op(words)
    for got, want in zip(outputs, expected, strict=True):
        np.testing.assert_array_equal(got, want, strict=isinstance(want, np.ndarray))


def test_a_type_for_a_list_is_for_all_of_it():
    np.save("x.npy", X + 0.001)
    (joined,), _ = op("tosa.concat --input x.npy --input y.npy --attr axis=0 --type input1=bf16")
    np.testing.assert_allclose(joined, np.concatenate([X, 2 * X]), atol=0.0011)
    assert joined[0, 0, 0] == -12


def test_an_operand_with_a_shape_and_no_file_is_seeded():
    words = "topi.add --input A=x.npy --type B=float32[4] --frames 2 --seed"
    (first,), report = op(words, 1)
    assert report["seed"] == 1
    noise = first - X
    assert noise.shape == (2, 2, 3, 4)
    assert 0 < np.abs(noise).max() <= 1
    assert (noise[0] != noise[1]).any()
    assert (op(words, 2)[0][0] != first).any()


def test_a_constant_operand_is_no_input():
    def inputs(*options):
        op("topi.add --input x.npy --input y.npy", *options, "--dump-tensors=all")
        return {
            entry["name"] for entry in json.loads(Path("all/tensors.json").read_text())["tensors"]
        }

    assert {"A", "B"} <= inputs()
    assert "B" not in inputs("--constant=B")


def test_a_layer_follows_the_arithmetic():
    np.save("w.npy", np.int8([[1, 0, 0, 0]]))
    Path("ours.toml").write_text("rounding = 'floor'")
    words = "tflite.fully_connected --input bytes.npy --input w.npy"
    words += " --type input=int8:1 --type weights=int8:0.2 --type output=int8:1"
    firsts = X.reshape(6, 4)[:, :1] / 5
    np.testing.assert_array_equal(op(words, "--arithmetic=litert")[0][0], np.round(firsts))
    np.testing.assert_array_equal(op(words, "--arithmetic=ours.toml")[0][0], np.floor(firsts))


@pytest.mark.parametrize(("condition", "expected"), [(True, -X), (False, abs(X))])
def test_a_graph_attribute_is_a_file(condition, expected):
    for name in ["negative", "abs"]:
        Path(f"{name}.graph").write_text(f"input x: f32[2,3,4]; y = topi.{name}(x); output y")
    np.save("c.npy", np.array([condition]))
    words = "tosa.cond_if --input c.npy --input x.npy"
    (got,), _ = op(words, "--attr=then_graph=negative.graph", '--attr=else_graph="abs.graph"')
    np.testing.assert_array_equal(got, expected)


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ("tosa.argmux", "the nearest are tosa.argmax"),
        ("qqqqqqq", "'mlasim ops' lists them"),
        ("tosa.add --input x.npy", "the operand 'input2' is missing"),
        ("tosa.abs --input x.npy --input y.npy", "too many inputs"),
        ("tosa.abs --input z=x.npy", "has no operand 'z'; it takes (input1)"),
        ("tosa.abs --input input1=x.npy --input input1=y.npy", "given twice"),
        ("tosa.abs --input gone.npy", "gone.npy"),
        ("tosa.abs --type input1=float32", "needs an --input"),
        ("tosa.abs --input x.npy --type input1=int8", "is said to be int8, but holds float32"),
        ("tosa.abs --input x.npy --type input1=real", "unknown type 'real'"),
        ("tosa.abs --type input1=f32[0]", "extent under 1"),
        ("tosa.abs --input x.npy --type output=[2]", "declared as float32 [2]"),
        ("tosa.abs --input x.npy --type output_1=f32", "2 results are declared"),
        ("tosa.abs --input x.npy --constant z", "no operand of that name"),
        ("tosa.argmax --input x.npy", "'axis' must be given"),
        ("tosa.argmax --input x.npy --attr axes=0", "no attribute 'axes'; it has axis"),
        ("tosa.argmax --input x.npy --attr axis", "needs a name and ="),
        ("tosa.argmax --input x.npy --attr axis=1.5", "not a whole number"),
        ("tosa.argmax --input x.npy --attr axis=[0,1]", "takes one value"),
        ("tosa.argmax --input x.npy --attr axis=[0", "expected ',' or ']'"),
        ("tosa.argmax --input x.npy --attr axis=0 --attr axis=1", "given twice"),
        ("topi.stack --input inputs_0=x.npy --input inputs_2=x.npy", "no operand 'inputs_2'"),
    ],
)
def test_refusals(words, complaint):
    assert complaint in refusal("op", *words.split(), "--out=out")
    assert not Path("out").exists()


def test_vectors_cover_every_result_of_any_operator():
    Path("net.graph").write_text("""
        input x: bfloat16[2,3,4]
        core.expect(true)
        a, b = topi.split_n_sections(x, num_sections=2, axis=2)
        output b""")
    mlasim("export", "net.graph", "--vectors", "--input=x.npy", "--out=all")
    for role, half in zip(["output", "output_1"], np.split(X, 2, 2), strict=True):
        np.testing.assert_array_equal(np.load(f"all/layer_1/{role}.npy"), half)
    mlasim("compare", "all/layer_1", "all/layer_1/output_1.bin", "--tensor=output_1")
    mlasim("compare", "all/layer_1", "all/layer_1/output.bin", "--tensor=output_1", status=1)

    words = "export topi.clip --vectors --input x=x.npy --attr a_min=-Infinity --attr a_max=0.5"
    mlasim(*words.split(), "--out=one")
    np.testing.assert_array_equal(np.load("one/output.npy"), np.minimum(X, 0.5))
