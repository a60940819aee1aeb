"""Graphs that are built in Python run, save and quantize as loaded ones do."""

import re

import numpy as np
import pytest

import mlasim
from locations import ROOT
from mlasim import GraphBuilder, InputError, afe, topi, tosa

dice = np.random.default_rng(5)
X = dice.normal(size=(1, 6, 6, 3)).astype(np.float32)
FILTERS = dice.normal(size=(1, 1, 3, 8)).astype(np.float32)
WEIGHTS = dice.normal(size=(8, 4)).astype(np.float32)


def network(image):
    features = afe.relu(afe.float_convolution(image, weight=FILTERS), name="features")
    return topi.matmul(afe.mean(features, axis=[1, 2]), WEIGHTS, name="logits")


def test_a_network_runs_saves_and_quantizes(tmp_path):
    wanted = np.maximum(X @ FILTERS[0, 0], 0).mean((1, 2)) @ WEIGHTS
    model = mlasim.trace(network, X)
    result = mlasim.run(model, {"image": X}, machine="small")
    assert result.bit_exact
    np.testing.assert_allclose(result["logits"], wanted, rtol=1e-5)
    np.testing.assert_array_equal(result["logits"], network(X))

    model.save(tmp_path / "net.graph")
    again = mlasim.run(tmp_path / "net.graph", X, machine="small")
    assert again.cycles == result.cycles
    np.testing.assert_array_equal(again["logits"], result["logits"])

    quantized = mlasim.quantize(model, [X])
    assert "int8" in {layer["type"] for layer in quantized.layers}
    output = mlasim.run(quantized, X, machine="small").outputs[0]
    np.testing.assert_allclose(quantized.outputs[0].dequantize(output), wanted, atol=0.15)


def test_pythons_operators_are_numpys():
    def formula(a, b):
        return (2 - a * b) // 3 % b, (np.int32(5) + -a << 1) ^ abs(b), (a >= b) | ~(a != 1), a @ b

    a, b = dice.integers(1, 9, (2, 3, 3), np.int32)
    result = mlasim.run(mlasim.trace(formula, a, b), [a, b], machine="tile")
    for got, wanted in zip(result.outputs, formula(a, b), strict=True):
        np.testing.assert_array_equal(got, wanted, strict=True)


def test_a_symbol_knows_its_type_and_has_a_name_of_its_own():
    builder = GraphBuilder()
    x = builder.input("x", "int8:0.5:-3", (2, 4))
    first, second = afe.transpose(x), afe.transpose(x)
    assert (first.shape, first.dtype, first.info.scales) == ((4, 2), np.int8, (0.5,))
    assert [each.name for each in builder.build(first, second).outputs] == [
        "transpose",
        "transpose_1",
    ]


@pytest.mark.parametrize("machine", [None, "small"])
def test_branches_and_loops_take_functions_or_models(machine):
    x = np.int32([1, 2, 3])
    doubling = mlasim.trace(lambda v: v * 2, x)
    for condition, wanted in ((True, x * 2), (False, -x)):
        got = tosa.cond_if(np.array(condition), [x], doubling, lambda v: -v, machine=machine)
        np.testing.assert_array_equal(got, wanted)
    count, power = tosa.while_loop(
        [0, x],
        cond_graph=lambda i, v: i < 3,
        body_graph=lambda i, v: (i + 1, v * x),
        machine=machine,
    )
    assert count == 3
    np.testing.assert_array_equal(power, x**4)


def test_states_and_variables_last_from_frame_to_frame():
    builder = GraphBuilder()
    x = builder.input("x", "int32[2]")
    frames = builder.state("frames", np.int32(0))
    builder.set_next(frames, frames + 1)
    tosa.variable("total", [2], "i32", initial_value=[10, 20], ip=builder)
    tosa.variable_write("total", tosa.add(tosa.variable_read("total", ip=builder), x))
    model = builder.build(tosa.variable_read("total", ip=builder), frames + 0)
    totals, counts = mlasim.run(model, np.int32([1, 2]), frames=3, machine="tile").outputs
    assert (totals.tolist(), counts.tolist()) == ([[11, 22], [12, 24], [13, 26]], [0, 1, 2])


def test_misuse_is_refused():
    builder = GraphBuilder()
    x = builder.input("x", "int32[2]")
    for call, message in [
        (lambda: x + GraphBuilder().input("y", "int32[2]"), "another graph"),
        (lambda: tosa.cond_if(True, [x], lambda v: v + x, lambda v: v), "sees only its operands"),
        (lambda: topi.abs(x, machine="small"), "run the built model"),
        (lambda: tosa.reshape(x, x), "must be constant"),
        (lambda: builder.input("x", "int8[1]"), "already"),
        (lambda: builder.input("z", "int8"), "needs a type and a shape"),
        (builder.build, "needs an output"),
    ]:
        with pytest.raises(InputError, match=message):
            call()
    with pytest.raises(TypeError, match="no value to branch on"):
        bool(x > 0)


def test_the_manuals_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = (ROOT / "docs/python-operators.md").read_text()
    examples = re.findall(r"```python\n(.*?)```", page, re.S)
    assert len(examples) >= 5
    exec("\n".join(examples), {})
