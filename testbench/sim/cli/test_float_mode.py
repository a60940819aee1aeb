"""Float mode, against the same networks in NumPy's float64."""

from pathlib import Path

import numpy as np
import pytest

from harness import mlasim, refusal, report, shared

RNG = np.random.default_rng(3)
X = RNG.integers(-128, 128, (6, 24), np.int8)
W = RNG.integers(-127, 128, (16, 24), np.int8)
V = RNG.integers(-127, 128, (8, 16), np.int8)

# Each has x in steps of 1/2 around -3, weights in steps of 1/64, and results in steps of 4 and 8.
TFLITE = """
    input x: int8[6,24] scale 0.5 zero -3
    const w: int8 scale 0.015625 = "w.npy"
    const v: int8 scale 0.015625 = "v.npy"
    const b: int32[16] = 700
    hidden: int8 scale 4 zero -20 = tflite.fully_connected(x, w, b, activation=relu)
    y: int8 scale 8 zero 5 = tflite.fully_connected(hidden, v)
    output y"""
ONNX = """
    input x: int8[6,24]
    const w: int8 = "w.npy"
    const v: int8 = "v.npy"
    const b: int32[16] = 700
    const half: float32[] = 0.5; const fine: float32[] = 0.015625
    const four: float32[] = 4; const eight: float32[] = 8
    const zx: int8[] = -3; const zw: int8[] = 0; const zh: int8[] = -20; const zy: int8[] = 5
    hidden = onnx.QLinearMatMul(x, half, zx, w, fine, zw, four, zh, b, transB=1, min=-20)
    y = onnx.QLinearMatMul(hidden, four, zh, v, fine, zw, eight, zy, transB=1)
    output y"""


def saved(text: str) -> tuple[str, ...]:
    for name, values in {"x": X, "w": W, "v": V}.items():
        np.save(f"{name}.npy", values)
    Path("model.graph").write_text(text)
    return ("model.graph", "--input=x.npy")


@pytest.mark.parametrize("text", [TFLITE, ONNX], ids=["tflite", "onnx"])
def test_layers_clamp_but_do_not_round_and_say_how_far_that_is(text):
    model = saved(text)
    hidden = np.clip(((X + 3.0) @ W.T + 700) / 2 / 64 / 4 - 20, -20, 127)
    y = np.clip((hidden + 20) * 4 @ V.T / 64 / 8 + 5, -128, 127)
    mlasim("run", *model, "--mode=golden", "--dump-tensors=exact")
    run = report(*model, "--mode=float", "--out=out")

    output = np.load("out/output_0.npy")
    assert output.dtype == np.int8
    assert (output == np.rint(y)).all()
    for layer, twin, zero_point in zip(run["layers"], (hidden, y), (-20, 5), strict=True):
        (file,) = Path("exact").glob(f"*{layer['name']}.npy")
        exact = np.load(file).astype(float)
        signal = exact - (zero_point if text is TFLITE else exact.mean())
        snr = 10 * np.log10((signal**2).sum() / ((twin - exact) ** 2).sum())
        assert layer["deviation"] == {
            "form": "float",
            "snr_db": pytest.approx(snr, abs=0.01),
            "largest_error_steps": pytest.approx(np.abs(twin - exact).max(), abs=1e-3),
            "largest_error": None,
        }
    assert run["output_deviations"][0]["largest_error_steps"] == np.abs(output - exact).max() > 0
    assert (run["mode"], run["bit_exact"], run["cycles"]) == ("float", None, None)


def test_a_layer_with_no_float_form_runs_exactly_and_is_marked():
    model = saved(TFLITE.replace("output y", "z = topi.bitwise_not(y)\noutput y, z"))
    text = mlasim("run", *model, "--mode=float", "--out=out").out
    assert (np.load("out/output_1.npy") == ~np.load("out/output_0.npy")).all()
    forms = [line.split()[3] for line in text.splitlines() if line.endswith(" steps")]
    assert forms == ["float", "float", "exact"]
    assert "output 0 differs from the exact one by up to" in text


def test_a_float_network_is_its_own_twin_and_keeps_its_state():
    Path("sum.graph").write_text("""
        input x: float32[5]
        state total: float32[5] = 0
        sum = topi.add(total, x)
        next total = sum
        output sum""")
    for mode in ("golden", "float"):
        text = mlasim("run", "sum.graph", "--frames=3", "--mode", mode, "--out", mode).out
    assert "output 0 equals the exact one" in text
    assert (np.load("float/output_0.npy") == np.load("golden/output_0.npy")).all()


@pytest.mark.parametrize(
    ("name", "mode"), [("MLA_MODE", "golden"), ("jax", "functional"), ("FAST_MODE", "float")]
)
def test_the_vendors_names_for_modes(name, mode):
    assert report(*saved(TFLITE), "--machine=small", "--mode", name)["mode"] == mode


def test_float_mode_has_no_program():
    model = saved(TFLITE)
    mlasim("compile", "model.graph", "--machine=small", "-o", "model.mla")
    assert "runs a model, not a program" in refusal("run", "model.mla", "--mode=float")
    for option in ("--trace=t.txt", "--dram-trace=d.txt", "--timeline=t.json", "--watch=all"):
        assert "float mode" in refusal("run", *model, "--mode=float", option)


def test_a_real_network_stays_close_in_every_layer():
    path = shared("corpus/coral/mobilenet_v2_1.0_224_quant.tflite")
    labels = shared("corpus/coral/imagenet_labels.txt")
    picture = shared("corpus/photos/224_tiger.bmp")
    run = report(path, "--mode=float", "--input", picture, "--labels", labels)
    assert "tiger" in run["top_classes"][0]["classes"][0]["label"]
    assert {layer["deviation"]["form"] for layer in run["layers"]} == {"float"}
    assert all(10 < layer["deviation"]["snr_db"] < 60 for layer in run["layers"])
