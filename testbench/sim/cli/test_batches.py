"""--batch gives what the samples give one by one, as frames."""

import json
from pathlib import Path

import numpy as np
import pytest

from harness import mlasim, refusal

SAMPLES = np.random.default_rng(0).normal(size=(3, 4, 6)).astype(np.float32)


def network(body, batch=1):
    Path("net.graph").write_text(f"input x: float32[{batch},4,6]\n{body}")
    return "net.graph"


def run(folder, *options):
    words = ["run", "net.graph", "--machine=small", "--input=x.npy", "--json=-", "--out", folder]
    report = json.loads(mlasim(*words, *options).out)
    assert report["bit_exact"] is True
    operators = [layer["op"] for layer in report["layers"]]
    return [np.load(path) for path in sorted(Path(folder).iterdir())], operators


def operators_for_a_batch_that_agrees(body):
    network(body)
    np.save("x.npy", SAMPLES)
    alone, _ = run("alone", "--frames=3")
    together, operators = run("together", "--batch=3")
    for got, want in zip(together, alone, strict=True):
        np.testing.assert_array_equal(got, want.reshape(-1, *want.shape[2:]), strict=True)
    return operators


@pytest.mark.parametrize(
    "body",
    [
        "y = tosa.reshape(x, [1, 24]) output y",
        "y = topi.reshape(x, newshape=[2, 12]) output y",
        "y = tosa.slice(x, [0, 1, 2], [1, 2, 3]) output y",
        "y = tosa.transpose(x, perms=[0, 2, 1]) output y",
        "y = tosa.tile(x, [1, 2, 1]) output y",
        "y = tosa.reduce_sum(x, axis=1) output y",
        "y = topi.multiply(x, [1, 2, 3, 4, 5, 6]) output y",
        "y, z = topi.split_n_sections(x, num_sections=2, axis=2) output y, z",
        "y = tosa.pad(x, [0, 0, 1, 0, 0, 2], [7]) output y",
    ],
)
def test_an_operator_takes_the_whole_batch(body):
    assert len(operators_for_a_batch_that_agrees(body)) == 1


@pytest.mark.parametrize(
    "body",
    [
        "y = tosa.transpose(x, perms=[1, 0, 2]) z = tosa.reverse(y, axis=0) output z",
        "y = tosa.reshape(x, [4, 6]) z = tosa.reduce_max(y, axis=0) output z",
        "y = tosa.reshape(x, [4, 6]) z = topi.matmul(y, y, trans_b=true) output z",
        "y = tosa.reshape(x, [4, 6]) z = topi.add(y, [[1], [2], [3], [4]]) output z",
        "y = tosa.reshape(x, [24]) z = topi.max(y) w = topi.subtract(x, z) output z, w",
        "y = tosa.tile(x, [2, 1, 1]) output y",
        "y = topi.shape(x, dtype=int32) output y",
    ],
)
def test_an_operator_that_would_cross_samples_takes_each_alone(body):
    assert "core.concat" in operators_for_a_batch_that_agrees(body)


def test_each_sample_has_its_own_state():
    network("""
        state total: float32[1,4,6] = 1
        sum = tosa.add(total, x)
        next total = sum
        output sum""")
    np.save("x.npy", SAMPLES)
    (sums,), _ = run("out", "--batch=3", "--frames=2")
    np.testing.assert_array_equal(sums, [1 + SAMPLES, 1 + SAMPLES + SAMPLES])


@pytest.mark.parametrize(
    ("batch", "body"),
    [
        (1, "y = tosa.reduce_sum(x, axis=0) output y"),
        (2, "y = tosa.reverse(x, axis=0) output y"),
        (2, "y = tosa.reshape(x, [1, 48]) output y"),
        (2, "y = topi.add(x, [[[1]], [[2]]]) output y"),
    ],
)
def test_a_network_that_mixes_its_samples_is_refused(batch, body):
    assert "mixes the samples" in refusal("run", network(body, batch), "--batch=4")
