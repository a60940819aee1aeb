"""`mlasim quantize`, `mlasim evaluate` and `run --quantize`."""

import json
import re
from pathlib import Path

import cv2
import numpy as np
import onnx
import pytest

from harness import mlasim, refusal, report, shared
from onnx_builder import Net
from quantization import compare, crops, seeded_cnn, smooth

SMALL = ("--machine", "small")


def quantize(model, *options, calibrate="samples"):
    words = [model, "--calibrate", calibrate, "-o", "q.graph", "--json", "-", *SMALL, *options]
    return json.loads(mlasim("quantize", *words).out)


def refused(model, *options, calibrate="samples"):
    message = refusal("quantize", model, "--calibrate", calibrate, "-o", "q.graph", *options)
    assert not Path("q.graph").exists()
    return message


def saved(net, *outputs, count=16):
    """The model, and samples for it."""
    onnx.save(net.model(*outputs), "net.onnx")
    Path("samples").mkdir()
    arrays = {name: net.floats(count, *array.shape) for name, array in net.inputs.items()}
    np.savez_compressed("samples/all.npz", **arrays)
    return "net.onnx"


def written(text, samples):
    Path("net.graph").write_text(text)
    Path("samples").mkdir(exist_ok=True)
    np.save("samples/all.npy", np.asarray(samples, np.float32))
    return "net.graph"


def column(result, key):
    return [layer[key] for layer in result["layers"]]


def snr(result):
    return result["summary"][0]["snr_db"]


@pytest.fixture
def cnn():
    Path("samples").mkdir()
    np.save("samples/all.npy", smooth(np.random.default_rng(0), 12, 3, 32, 32))
    return seeded_cnn(0, Path("cnn.onnx"))


def attention():
    net = Net()
    x, y = net.input(1, 12, 16), net.input(1, 12, 16)
    normed = net("LayerNormalization", x, net.floats(16) + 2, net.floats(16))
    scores = net(
        "MatMul",
        net("MatMul", normed, net.floats(16, 16, scale=0.2)),
        net("Transpose", y, perm=[0, 2, 1]),
    )
    z = net("Add", x, net("MatMul", net("Softmax", net("Mul", scores, 0.25)), y))
    z = net("Add", net("MatMul", z, net.floats(16, 32, scale=0.4)), net.floats(32))
    gelu = net("Mul", net("Mul", z, net("Add", net("Erf", net("Div", z, 2**0.5)), 1.0)), 0.5)
    return saved(net, net("MatMul", gelu, net.floats(32, 8)))


def assorted():
    net = Net()
    x = net("Pad", net.input(1, 4, 8, 8), [0, 0, 1, 0, 0, 0, 1, 2], 0.5)
    x = net("PRelu", net.conv(x, 4, 6, strides=[2, 2]), net.floats(6, 1, 1))
    x = net("ConvTranspose", x, net.floats(6, 4, 2, 2), net.floats(4), strides=[2, 2])
    x = net("Resize", x, "", [1.0, 1.0, 2.0, 2.0], mode="linear")
    x = net("AveragePool", x, kernel_shape=[3, 3], pads=[1] * 4, count_include_pad=1)
    x = net("AveragePool", x, kernel_shape=[3, 3], pads=[1] * 4, strides=[2, 2])
    x = net("Sub", net.floats(4, 1, 1), net("Clip", net.conv(x, 4, 4), -0.7, 0.9))
    x = net("Conv", net("Reshape", x, [1, 4, -1]), net.floats(5, 4, 3), dilations=[2])
    return saved(net, net("ReduceMax", x, [2]), net("ReduceSum", x, [1]))


@pytest.mark.parametrize(("precision", "least"), [("int8", 22), ("16x8", 36), ("bf16", 36)])
@pytest.mark.parametrize("make", [attention, assorted])
def test_each_precision_is_accurate_and_runs_bit_exact(make, precision, least):
    result = quantize(make(), "--precision", precision)
    assert snr(result) > least
    assert result["summary"][0]["float_layers"] == 0
    run = report("q.graph", *SMALL)
    assert run["bit_exact"]
    assert run["cycles"] == result["summary"][0]["cycles"] == sum(column(result, "cycles"))
    assert run["layers"][0]["unit"] == run["layers"][-1]["unit"] == "ev"


def test_layers_are_found_however_they_are_spelled():
    kinds = [
        kind for kind in column(quantize(attention()), "kind") if kind not in ("move", "quantize")
    ]
    assert kinds == [
        "norm",
        "product",
        "matmul",
        "function",
        "softmax",
        "matmul",
        "add",
        "product",
        "function",
        "product",
        "dequantize",
    ]


@pytest.mark.parametrize("seed", [1, 2])
def test_it_is_as_accurate_as_onnx_runtime(seed):
    known, held = smooth(np.random.default_rng(seed), 128, 3, 32, 32).reshape(2, -1, 3, 32, 32)
    result = compare(seeded_cnn(seed, Path("cnn.onnx")), known, held, Path())
    assert result["int8"][0] > result["ONNX Runtime"][0] - 0.5
    assert result["16x8"][0] > result["int8 weights"][0] - 1


def test_the_reported_snr_is_that_of_the_outputs(cnn):
    result = quantize(cnn, "--measure", 12)
    for model, out in [(cnn, "float"), ("q.graph", "int8")]:
        report(model, "--mode=golden", "--frames=12", "--input=samples/all.npy", "--out", out)
    exact, ours = np.load("float/output_0.npy"), np.load("int8/output_0.npy")
    assert ours.dtype == np.float32
    assert snr(result) == pytest.approx(
        10 * np.log10(np.sum(exact**2) / np.sum((exact - ours) ** 2)), abs=0.01
    )


@pytest.mark.parametrize(
    "options", [["--requantize=shift"], ["--target=tflite"], ["--per-tensor"], ["--method=entropy"]]
)
def test_styles(cnn, options):
    assert snr(quantize(cnn, *options)) > 22
    assert report("q.graph", *SMALL)["bit_exact"]


def test_shifts_leave_no_multiplier(cnn):
    quantize(cnn, "--requantize=shift")
    mlasim("compile", "q.graph", "-o", "q.mla", *SMALL)
    text = Path("q.graph").read_text()
    Path("whole.graph").write_text(text.replace(", multiplier_bits=2", ""))
    assert text.count("multiplier_bits=2") == 6
    for name in ("q", "whole"):
        report(f"{name}.graph", "--mode=golden", "--out", name)
    shifted, whole = np.load("q/output_0.npy"), np.load("whole/output_0.npy")
    assert np.abs(shifted - whole).max() < 0.05 * np.abs(whole).max()


def test_calibration_methods():
    samples = np.random.default_rng(0).laplace(size=(20, 20000))
    model = written("input x: float32[20000]\ny = tflite.mean(x, axes=[0])\noutput y", samples)

    def width(*options):
        return 255 * quantize(model, *options)["layers"][0]["scale"]

    whole = np.ptp(samples)
    assert width("--method=min-max") == pytest.approx(whole, rel=1e-5)
    average = np.ptp(samples[0])
    for sample in samples[1:]:
        average = 0.9 * average + 0.1 * np.ptp(sample)
    assert width("--method=moving-average") == pytest.approx(average, rel=1e-5)
    central = np.ptp(np.percentile(samples, [1, 99]))
    assert width("--method=percentile", "--percentile=99") == pytest.approx(central, rel=0.01)
    assert 0.4 * whole < width("--method=entropy") < whole

    def error(span):
        return np.mean(
            (np.clip(np.round(samples * 255 / span), -128, 127) * span / 255 - samples) ** 2
        )

    assert error(width()) < 1.05 * min(map(error, whole * np.linspace(0.5, 1, 20)))
    assert error(width()) < error(whole)


def test_a_range_ends_where_its_reader_saturates():
    samples = np.random.default_rng(0).uniform(-60, 3, (4, 4000))
    model = written("input x: float32[4000]\ny = tflite.logistic(x)\noutput y", samples)
    assert snr(quantize(model)) > snr(quantize(model, "--method=min-max")) + 6


def test_scales_and_offsets_fold_into_the_weights():
    text = """input x: float32[4,2]
    const w: float32[3,2] = [[1, 2], [-3, 1], [0.5, 0.25]]
    const c: float32[3] = [0.5, -2, 4]
    a = tflite.fully_connected(x, w)
    b = tflite.sub(c, a); d = tflite.div(b, c); e = tflite.sub(d, c); f = tflite.mul(e, c)
    y = tflite.relu6(f)
    output y"""
    model = written(text, np.random.default_rng(0).normal(size=(32, 4, 2)))
    result = quantize(model)
    assert column(result, "kind") == ["quantize", "product", "dequantize"]
    assert snr(result) > 35
    told = mlasim("quantize", model, "--calibrate=samples", "-o", "q.graph", "--explain=b").out
    assert '"b" is folded into the product "y"' in told


def test_bias_correction_removes_the_mean_error():
    net = Net()
    model = saved(net, net.conv(net("Add", net.input(1, 16, 6, 6), 8.0), 16, 8))
    plain = snr(quantize(model, "--precision=16x8", "--no-bias-correction"))
    assert snr(quantize(model, "--precision=16x8")) > plain + 3


@pytest.mark.parametrize("precision", ["int8", "16x8"])
def test_dead_channels_and_constant_tensors(precision):
    net = Net()
    x = net.input(1, 8)
    weights = net.floats(8, 4) * np.float32([1, 0, 1e-12, 0])
    live = net("Gemm", x, weights, [0.1, 0.9, -0.8, 0.0])
    dead = net("Relu", net("Gemm", x, weights, [-50.0] * 4))
    constant = net("Gemm", dead, net.floats(4, 4), [3.0] * 4)
    result = quantize(saved(net, live, dead, constant), "--precision", precision)
    first, second, third = (output["snr_db"] for output in result["outputs"])
    assert first > 35
    assert second is None
    assert third is None or third > 60
    assert report("q.graph", *SMALL)["bit_exact"]


def test_an_operator_without_a_quantized_form_is_listed():
    net = Net()
    x = net("MatMul", net.input(4, 8), net.floats(8, 8))
    model = saved(net, net("MatMul", net.several("TopK", 2, x, [4])[0], net.floats(4, 4)))
    result = quantize(model)
    assert column(result, "kind") == [
        "quantize",
        "product",
        "dequantize",
        "opaque",
        "quantize",
        "product",
        "dequantize",
    ]
    assert result["notes"][-1]["note"] == "layers left in float: 1 (onnx.TopK)"
    assert report("q.graph", *SMALL)["bit_exact"]


def test_a_layer_of_another_precision_is_converted_and_explained(cnn):
    result = quantize(cnn, "--layer", "onnx.Gemm=16x8", "--layer", "relu2=bf16")
    types = dict(zip(column(result, "name"), column(result, "type"), strict=True))
    assert types["relu2"] == "bfloat16"
    assert column(result, "type")[-4:] == ["int8", "int16", "int16", "float32"]
    assert report("q.graph", *SMALL)["bit_exact"]
    words = [cnn, "--calibrate=samples", "-o", "q.graph", *SMALL, "--layer=relu2=bf16"]
    text = mlasim("quantize", *words, "--explain=relu2").out
    assert re.search(r"int8 is forbidden at .*onnx.Conv \"relu2\": bf16 is asked for", text)
    assert "it is converted from its producer's form: they have no type in common" in text


def test_the_mix_meets_an_snr_that_int8_misses(cnn):
    goal = snr(quantize(cnn, "--measure=2")) + 2
    result = quantize(cnn, "--snr", goal, "--measure=2")
    *uniform, mix = result["trials"]
    assert uniform[0]["snr_db"] < goal <= mix["snr_db"] == snr(result)
    assert mix["cycles"] == result["summary"][0]["cycles"]
    assert mix["cycles"] < min(one["cycles"] for one in uniform if one["snr_db"] >= goal)


def test_pictures_and_arrays_give_the_same_model(cnn):
    pixels = np.random.default_rng(0).integers(0, 256, (3, 32, 32, 3), np.uint8)
    for folder in ("pictures", "arrays"):
        Path(folder).mkdir()
    Path("pictures/notes.txt").touch()
    for i, picture in enumerate(pixels):
        cv2.imwrite(f"pictures/{i}.PNG", picture)
        np.save(f"arrays/{i}.npy", (picture.transpose(2, 0, 1) - 128.0) / 64)
    pictures = quantize(cnn, "--mean=128", "--std=64", "--bgr", calibrate="pictures")
    assert pictures["layers"] == quantize(cnn, calibrate="arrays")["layers"]


def test_an_array_of_bytes_is_pixels_once_they_have_a_scale(cnn):
    pixels = np.random.default_rng(0).integers(0, 256, (3, 3, 32, 32), np.uint8)
    np.save("pixels.npy", pixels)
    np.save("reals.npy", (pixels - np.reshape([100.0, 120, 140], (3, 1, 1)))[:, ::-1] / 64)
    assert "need a mean or a deviation" in refused(cnn, calibrate="pixels.npy")
    scaled = quantize(cnn, "--mean=100,120,140", "--std=64", "--bgr", calibrate="pixels.npy")
    assert scaled["layers"] == quantize(cnn, calibrate="reals.npy")["layers"]


def test_a_subfolder_for_each_input():
    model = attention()
    for name, array in np.load("samples/all.npz").items():
        Path("folders", name).mkdir(parents=True)
        np.save(f"folders/{name}/all.npy", array)
    assert quantize(model, calibrate="folders")["layers"] == quantize(model)["layers"]
    Path("q.graph").unlink()
    np.save("folders/t2/more.npy", array[0])
    assert "t2: 17 samples" in refused(model, calibrate="folders")


def test_bad_samples_name_their_file(cnn):
    Path("empty").mkdir()
    assert "empty: it holds no" in refused(cnn, calibrate="empty")
    assert "missing: No such file" in refused(cnn, calibrate="missing")
    np.save("samples/bad.npy", np.zeros((32, 32, 3), np.float32))
    assert "bad.npy: it holds float32 [32,32,3]" in refused(cnn)
    sample = np.zeros((1, 3, 32, 32), np.float32)
    sample[0, 1, 2, 3] = np.nan
    np.save("samples/bad.npy", sample)
    assert re.search(r"bad.npy: .* NaN at \[0,1,2,3\]", refused(cnn))
    np.savez_compressed("bad.npz", sample)
    whole = Path("bad.npz").read_bytes()
    for damaged in (whole[:-9], whole[:90] + b"\xff" * 8 + whole[98:], whole[40:]):
        Path("bad.npz").write_bytes(damaged)
        assert "bad.npz: " in refused(cnn, calibrate="bad.npz")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--precision=int4"], "int8, 16x8, bf16"),
        (["--layer=nothing=bf16"], "no layer has"),
        (["--explain=nothing"], "no layer has a tensor"),
        (["--snr=150", "--measure=1", *SMALL], "no precision reaches 150 dB"),
        (["--percentile=99"], "needs --method percentile"),
    ],
)
def test_bad_options(cnn, options, message):
    assert message in refused(cnn, *options)


def test_run_quantizes_in_one_step(cnn):
    quantize(cnn)
    run = report(cnn, "--quantize=int8", "--calibrate=samples", *SMALL, "--out=one")
    assert run["bit_exact"]
    report("q.graph", "--mode=golden", "--out=two")
    assert np.array_equal(np.load("one/output_0.npy"), np.load("two/output_0.npy"))
    assert "accuracy is meaningless" in mlasim("run", cnn, "--quantize=bf16", *SMALL).out
    assert "already quantized" in refusal("run", "q.graph", "--quantize=int8")


def test_evaluate():
    scores = np.random.default_rng(0).normal(size=(8, 20, 1, 8)).astype(np.float32)
    for label, samples in enumerate(scores):
        Path(f"data/{label}").mkdir(parents=True)
        np.save(f"data/{label}/all.npy", samples)
    for name, op in [("a", "abs"), ("b", "relu")]:
        Path(f"{name}.graph").write_text(f"input x: float32[1,8]\ny = tflite.{op}(x)\noutput y")
    words = ["evaluate", "a.graph", "--data=data", "--reference=b.graph"]
    ours, _ = json.loads(mlasim(*words, "--json=-").out)["models"]
    order = np.argsort(-np.abs(scores[:, :, 0]))
    right = order == np.arange(8)[:, None, None]
    assert ours["top1"] == pytest.approx(right[..., 0].mean())
    assert ours["top5"] == pytest.approx(right[..., :5].any(-1).mean())
    assert ours["agreement"] == pytest.approx(
        np.mean(order[..., 0] == np.maximum(scores[:, :, 0], 0).argmax(-1))
    )
    Path("data/7").rename("data/9")
    assert "only 8 classes" in refusal(*words)


def test_a_tflite_model():
    model = shared("corpus/mlperf_tiny/pretrainedResnet.tflite")
    np.save("crops.npy", crops(np.random.default_rng(0), 8, 32))
    result = quantize(model, calibrate="crops.npy")
    assert snr(result) > 20
    assert column(result, "kind").count("product") == 10
    assert report("q.graph", *SMALL)["bit_exact"]


@pytest.mark.parametrize(
    "masking",
    ["topi.add(x, far)", "topi.add(x, endless)", "topi.where(keep, x, far)"],
)
def test_a_mask_does_not_set_the_scale_of_its_scores(masking):
    text = f"""input x: float32[8,4]
        const far: float32[1,4] = [[0, 0, -1e4, -1e9]]
        const endless: float32[1,4] = [[0, 0, -inf, -inf]]
        const keep: bool[1,4] = [[true, true, false, false]]
        scores = {masking}
        y = onnx.Softmax(scores)
        output y"""
    assert snr(quantize(written(text, np.random.default_rng(0).normal(size=(8, 8, 4))))) > 35


def test_a_comparison_inside_an_operator_stays_bool():
    net = Net(opset=23)
    x = net.input(1, 2, 4, 8)
    assert snr(quantize(saved(net, net("Attention", x, x, x, net.input(4, 4))))) > 25
    assert report("q.graph", *SMALL)["bit_exact"]


def test_a_layer_whose_scales_fit_no_integer_form_goes_through_floats():
    net = Net()
    tiny = net("MatMul", net.input(4, 8), net.floats(8, 8, scale=1e-9))
    result = quantize(saved(net, net("Softmax", tiny)))
    notes = dict(zip(column(result, "kind"), column(result, "note"), strict=True))
    assert notes["softmax"] == "float32 inside"
    assert snr(result) is None or snr(result) > 35
    assert report("q.graph", *SMALL)["bit_exact"]


def test_a_concatenation_does_not_coarsen_what_others_read():
    net = Net()
    small = net("MatMul", net.input(4, 8), net.floats(8, 8, scale=0.01))
    large = net("MatMul", small, net.floats(8, 8, scale=100))
    result = quantize(saved(net, net("Concat", small, large, axis=1)))
    assert column(result, "kind").count("requantize") == 1
    assert snr(result) > 30
    assert report("q.graph", *SMALL)["bit_exact"]
