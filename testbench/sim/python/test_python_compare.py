import json
import re
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

import harness
import mlasim
from mlasim import compare
from tiny_models import DENSE_SHAPE, dense, dense_results, dense_weights, random_int8

X = random_int8(DENSE_SHAPE)


def test_results_differ_first_in_the_layer_that_changed():
    result = mlasim.run(dense(), X, machine="small")
    assert compare(mlasim.run(dense(), X, mode="golden"), result).report["tensors"] == 3

    first, second = dense_weights()
    first[5] = -first[5]
    other = mlasim.run(dense(weights=[first, second]), X, mode="golden")
    comparison = compare(result, other)
    value = int(dense_results(X)[0][0, 5])
    assert not comparison
    assert comparison.report["differing"] == ["hidden", "logits"]
    assert f"1 of 16 elements differ; first at [0, 5]: expected {value}, actual {-value}" in repr(
        comparison
    )


def test_a_result_is_compared_with_arrays():
    result = mlasim.run(dense(), X, mode="golden")
    hidden, logits = dense_results(X)
    for arrays in (logits, [logits], logits.tolist(), {"hidden": hidden.astype(np.int64)}):
        assert compare(arrays, result)
        assert compare(result, arrays)
    assert compare({"hidden": hidden + 1}, result).divergence["elements_differing"] == 16
    assert compare({"other": hidden}, result).divergence["kind"] == "missing"
    assert compare(logits[0], result).divergence["kind"] == "shape"


def test_floats_are_compared_by_their_bits_or_within_a_tolerance():
    x = np.array([0, np.nan, 1], ml_dtypes.bfloat16)
    assert compare(x, x.copy())
    assert compare(x, x.astype(np.float32))
    assert compare(x, np.array([-0.0, np.nan, 1], x.dtype)).divergence["element"] == [0]
    assert compare(x, [0, np.nan, 1.01], rtol=0.02)
    assert not compare(x, [0, np.nan, 1.01], atol=0.005)
    assert not compare(np.array([2**62]), np.array([2**62 + 1]))


def test_nothing_to_compare_is_no_agreement():
    timing = mlasim.run(dense(), machine="small", mode="timing")
    for sides in [(timing, timing), ({}, {}), ([X, X], [X]), ("a.trace", X), ({"x": X}, X)]:
        with pytest.raises(mlasim.InputError):
            compare(*sides)
    with pytest.raises(mlasim.InputError, match="only rtol and atol"):
        compare(X, X, tolerance=0)


def test_traces_are_compared_as_by_the_command():
    program = mlasim.compile(dense(), "small")
    mlasim.run(program, X, trace="a.trace")
    mlasim.run(program, X, trace="b.trace", settings={"dram.latency_ns": 900})
    Path("c.trace").write_text(re.sub(r"(?m)^machine .*\n", "", Path("b.trace").read_text()))
    assert compare("a.trace", "c.trace")

    late = compare("a.trace", "c.trace", tolerance="3+1%", mask=["dram:0-0xf"])
    words = ["--tolerance=3+1%", "--mask=dram:0-0xf", "--json=-"]
    printed = harness.mlasim("compare", "a.trace", "c.trace", *words, status=1)
    assert (late.passed, late.divergence["kind"]) == (False, "timing")
    assert late.report == json.loads(printed.out)
    assert late.text.endswith(printed.err)

    mlasim.run(program, -X, trace="d.trace")
    with pytest.raises(mlasim.InputError, match="inputs"):
        compare("a.trace", "d.trace")


def test_an_exported_folder_is_compared_with_a_trace():
    harness.mlasim("export", dense(), "--machine=small", "--out=files")
    mlasim.run("dense.tflite", machine="small", seed=1, trace="other.trace")
    assert compare("files", "files/expected.trace")
    assert compare("files", "other.trace").divergence["kind"] == "value"


@pytest.mark.parametrize("value", [None, np.array([1j]), ["text"]])
def test_only_real_numbers_are_compared(value):
    with pytest.raises(mlasim.InputError, match="only real numbers"):
        mlasim.compare(value, value)
