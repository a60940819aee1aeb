import json
from pathlib import Path

import numpy as np
import pytest

import harness
import mlasim
from small_graphs import float_network, float_network_by_hand, graph

SAMPLES = np.random.default_rng(1).normal(size=(6, 8)).astype(np.float32)


def saved(model: mlasim.Model) -> list[bytes]:
    model.save("copy/q.graph")
    return [path.read_bytes() for path in sorted(Path("copy").iterdir())]


def test_the_snr_is_what_numpy_measures():
    quantized = mlasim.quantize(float_network(), SAMPLES, machine="small")
    result = mlasim.run(quantized, SAMPLES, frames=len(SAMPLES), machine="small")
    exact = float_network_by_hand(SAMPLES)
    noise = np.sum((result.outputs[0][:, 0] - exact) ** 2)
    snr = 10 * np.log10(np.sum(exact**2) / noise)
    assert snr > 30
    assert quantized.quantization.snr_db == pytest.approx(snr, abs=0.01)
    assert result.tensors.info("hidden").type == "int8"


def test_each_form_of_samples_gives_the_commands_model():
    model = float_network()
    np.save("samples.npy", SAMPLES)
    words = ["--machine=small", "--layer=y=16x8", "--method=min-max", "--no-bias-correction"]
    files = ["--calibrate=samples.npy", "-oq.graph", "--json=q.json"]
    harness.mlasim("quantize", model.name, *words, *files)
    expected = saved(mlasim.load("q.graph"))
    options = {"layers": {"y": "16x8"}, "method": "min-max", "bias_correction": False}
    for samples in [
        "samples.npy",
        SAMPLES.astype(np.float64)[:, None],
        {"x": SAMPLES},
        [SAMPLES[:2], SAMPLES[2:]],
        ({"x": sample} for sample in SAMPLES),
    ]:
        quantized = mlasim.quantize(model, samples, machine="small", **options)
        assert saved(quantized) == expected
        assert quantized.quantization.layers == json.loads(Path("q.json").read_text())["layers"]


def test_several_inputs_come_as_stacks_or_as_samples():
    model = graph("input a: float32[1,8]; input b: float32[1,8]; y = tflite.add(a, b); output y")
    a, b = SAMPLES, 5 * SAMPLES[::-1]
    forms = [[a, b], {"b": b, "a": a}, zip(a, b, strict=True)]
    first, *others = (saved(mlasim.quantize(model, form, machine="small")) for form in forms)
    assert others == [first, first]
    with pytest.raises(mlasim.InputError, match='6 samples of "a", but 5 of "b"'):
        mlasim.quantize(model, [a, b[1:]])


@pytest.mark.parametrize(
    ("samples", "options", "words"),
    [
        ([], {}, "samples: there are none"),
        (SAMPLES[:, :7], {}, r"takes float32 \[1,8\]"),
        (SAMPLES * np.nan, {}, "NaN"),
        (SAMPLES, {"precision": "int3"}, "16x8"),
        (SAMPLES, {"layers": {"nothing": "bf16"}}, "no layer"),
    ],
)
def test_bad_samples_and_options_are_refused(samples, options, words):
    with pytest.raises(mlasim.InputError, match=words):
        mlasim.quantize(float_network(), samples, **options)
