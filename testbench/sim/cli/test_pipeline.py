"""The camera pipeline, against OpenCV and NumPy, and against itself one frame at a time."""

import json
import os
import random
import subprocess
from pathlib import Path

import cv2
import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from harness import TIMEOUT_SECONDS, mlasim, refusal, report, shared
from locations import MLASIM, ROOT

EXAMPLE = ROOT / "examples/camera"
SMALL = ("--machine", "small")
IMAGENET = ("--mean=123.675,116.28,103.53", "--std=58.395,57.12,57.375")


def model(text: str) -> str:
    Path("model.graph").write_text(text)
    return "model.graph"


def identity(kind: str, shape) -> str:
    """Gives its image back, so the output shows what the EV made of the frame."""
    name, _, quantization = kind.partition(" ")
    return model(f"input x: {name}{list(shape)} {quantization}\noutput x")


def convolution() -> str:
    return model("""
        input x: int8[1,24,24,3] scale 0.5
        const w: int8[16,5,5,3] scale 0.01 = 1
        const v: int8[16,3,3,16] scale 0.01 = 1
        a: int8 scale 1 = tflite.conv_2d(x, w, padding=same)
        b: int8 scale 2 zero 3 = tflite.conv_2d(a, v, stride=[4,4])
        output b""")


def noise(*shape) -> np.ndarray:
    return np.random.default_rng(7).integers(0, 256, shape, np.uint8)


def scenery(height: int, width: int) -> np.ndarray:
    """Smooth and not saturated, so that the order of resizing and colour hardly matters."""
    return cv2.resize(noise(3, 4, 3) // 2 + 64, (width, height), interpolation=cv2.INTER_CUBIC)


def yuv420(rgb: np.ndarray, name: str = "nv12") -> np.ndarray:
    planar = cv2.cvtColor(rgb, cv2.COLOR_RGB2YUV_I420)
    luma, chroma = planar[: len(rgb)].ravel(), planar[len(rgb) :].reshape(2, -1)
    order = {"yuv420": chroma, "nv12": chroma.T, "nv21": chroma[::-1].T}[name]
    return np.concatenate([luma, order.ravel()]).reshape(planar.shape)


def outputs(path: str, frames: np.ndarray, *options) -> list[np.ndarray]:
    """Of a run that is checked against the golden model."""
    frames.tofile("frames.raw")
    assert report(path, *SMALL, "--input=frames.raw", "--out=out", *options)["bit_exact"]
    return [np.load(file) for file in sorted(Path("out").iterdir())]


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("nv12", cv2.COLOR_YUV2RGB_NV12),
        ("nv21", cv2.COLOR_YUV2RGB_NV21),
        ("yuv420", cv2.COLOR_YUV2RGB_I420),
    ],
)
def test_a_yuv_frame_becomes_what_opencv_makes_of_it(name, code):
    frame = yuv420(scenery(60, 84), name)
    (image,) = outputs(identity("uint8", (1, 17, 20, 3)), frame, f"--camera={name}:84x60")
    expected = cv2.resize(cv2.cvtColor(frame, code), (20, 17))
    assert np.abs(image[0].astype(int) - expected).max() <= 2


@pytest.mark.parametrize("method", ["nearest", "linear", "area", "cubic"])
def test_each_method_resizes_as_opencv_does(method):
    frame = noise(37, 50, 3)
    path = identity("uint8", (1, 16, 12, 3))
    (image,) = outputs(path, frame, "--camera=rgb:50x37", "--resize", method, "--slice=5x7")
    expected = cv2.resize(frame, (12, 16), interpolation=getattr(cv2, f"INTER_{method.upper()}"))
    assert np.abs(image[0].astype(int) - expected).max() <= 1


@pytest.mark.parametrize(("where", "top"), [("topleft", 0), ("center", 4), ("bottomright", 8)])
def test_a_letterbox_has_exactly_its_pad_value(where, top):
    frame = yuv420(scenery(8, 16))
    path = identity("uint8", (1, 16, 16, 3))
    (image,) = outputs(path, frame, "--camera=nv12:16x8", "--letterbox", where, "--pad=115")
    inside = np.s_[top : top + 8]
    assert (np.delete(image[0], inside, 0) == 115).all()
    expected = cv2.cvtColor(frame, cv2.COLOR_YUV2RGB_NV12)
    assert np.abs(image[0, inside].astype(int) - expected).max() <= 1


@pytest.mark.parametrize(
    ("kind", "step"),
    [
        ("float32", 0),
        ("float16", 0.004),
        ("int8 scale 0.02 zero -9", 0.02),
        ("int16 scale 1e-4", 1e-4),
    ],
)
@pytest.mark.parametrize("channels_first", [False, True])
def test_pixels_are_normalized_for_each_type_and_layout(kind, step, channels_first):
    frames = noise(2, 10, 12, 3)
    expected = (frames[..., ::-1] - np.array([100, 120, 140])) / np.array([60, 70, 80])
    expected = expected.transpose(0, 3, 1, 2) if channels_first else expected
    options = ("--camera=rgb:12x10", "--bgr", "--mean=100,120,140", "--std=60,70,80", "--slice=8x4")
    (image,) = outputs(identity(kind, expected.shape), frames, *options)
    np.testing.assert_allclose(image, expected, atol=step / 2 + 1e-6)


@pytest.mark.parametrize(
    ("kind", "rule"),
    [("uint8", lambda x: x), ("int8", lambda x: x - 128.0), ("float32", lambda x: x / 255)],
)
def test_a_picture_is_a_frame_at_its_own_size(kind, rule):
    picture = noise(9, 14, 3)
    cv2.imwrite("picture.png", picture[..., ::-1])
    path = identity(kind, (9, 14, 3))
    mlasim("run", path, *SMALL, "--camera=rgb", "--input=picture.png", "--out=out")
    np.testing.assert_allclose(np.load("out/output_0.npy"), rule(picture), atol=1e-7)


@pytest.mark.parametrize("seed", range(12))
def test_bands_give_the_golden_image_whatever_the_evs_memory(seed):
    draw = random.Random(seed)
    width, height = (2 * draw.randint(2, 80) for _ in range(2))
    shape = [draw.randint(1, 2), draw.randint(4, 60), draw.randint(4, 60), draw.choice([1, 3])]
    run = report(
        identity(draw.choice(["uint8", "float32", "int8 scale 0.02"]), shape),
        *SMALL,
        f"--camera={draw.choice(['nv12', 'nv21', 'yuv420', 'yuyv', 'bgr'])}:{width}x{height}",
        f"--resize={draw.choice(['nearest', 'linear', 'area', 'cubic'])}",
        *draw.choice([[], ["--letterbox=center", "--pad=7", "--mean=100", "--std=50"]]),
        f"--set=ev.cores={draw.randint(1, 5)}",
        f"--set=ev.memory.bytes={draw.choice([16, 32, 128])}KiB",
    )
    assert run["bit_exact"]


def test_the_first_pass_keeps_its_temporaries_out_of_dram():
    path = identity("int8 scale 0.02", (1, 224, 224, 3))
    run = report(path, "--camera=nv12:1920x1080", *IMAGENET, "--mode=timing")
    first = run["layers"][0]
    # Each row of the result takes two rows of luma and two of chroma.
    sampled = 224 * 4 * 1920
    assert sampled < first["dram_read_bytes"] + first["dram_written_bytes"] < 2.5 * sampled


def test_one_channel_is_grey():
    frame = noise(8, 10, 3)
    (image,) = outputs(identity("uint8", (1, 8, 10, 1)), frame, "--camera=bgr:10x8")
    assert np.abs(image[0, ..., 0].astype(int) - cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY)).max() <= 1


@pytest.mark.parametrize("shape", [(1, 9, 11, 3), (1, 3, 9, 11)])
def test_peaks_are_the_maxima_of_their_windows(shape):
    frame = noise(9, 11, 3)
    (peaks,) = outputs(identity("uint8 scale 0.5", shape), frame, "--camera=rgb:11x9", "--peaks=3")
    expected = np.where(frame == cv2.dilate(frame, np.ones((3, 3))), frame / 2, 0)
    assert (peaks[0] == (expected if shape[3] == 3 else expected.transpose(2, 0, 1))).all()


def test_the_ev_takes_over_an_onnx_models_conversions():
    constants = {"s": np.float32(0.25), "z": np.int8(-100)}
    nodes = [
        helper.make_node("QuantizeLinear", ["x", "s", "z"], ["q"]),
        helper.make_node("MaxPool", ["q"], ["p"], kernel_shape=[2, 2], strides=[2, 2]),
        helper.make_node("DequantizeLinear", ["p", "s", "z"], ["y"]),
    ]
    x, y = (
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, 3, side, side])]
        for name, side in (("x", 8), ("y", 4))
    )
    weights = [numpy_helper.from_array(np.array(value), name) for name, value in constants.items()]
    graph = helper.make_graph(nodes, "pool", x, y, weights)
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)]), "pool.onnx")
    frame = noise(8, 8, 3) // 2
    (pooled,) = outputs("pool.onnx", frame, "--camera=rgb:8x8", "--std=4")
    assert (pooled[0] == frame.reshape(4, 2, 4, 2, 3).max((1, 3)).transpose(2, 0, 1) / 4).all()
    layers = report("pool.onnx", *SMALL, "--camera=rgb:8x8")["layers"]
    on_ev = [layer["op"] for layer in layers if layer["unit"] == "ev"]
    assert on_ev == ["pipeline.preprocess", "pipeline.postprocess"]


@pytest.mark.parametrize("count", [2, 3, 6])
def test_overlapped_frames_keep_their_order_their_state_and_their_other_inputs(count):
    path = model("""
        input gain: float32[1]
        input x: float32[1,4,4,3]
        state total: float32[1,4,4,3] = 1
        state before: float32[1] = 5
        sum = topi.add(total, x)
        scaled = topi.multiply(sum, before)
        next total = sum
        next before = gain
        output scaled, total""")
    frames = noise(count, 1, 4, 4, 3)
    gains = np.arange(count, dtype=np.float32).reshape(count, 1) + 2
    np.save("gains.npy", gains)
    scaled, total = outputs(
        path, frames, "--camera=rgb:4x4", "--std=1", "--input=gain=gains.npy", "--frames", count
    )
    sums = 1 + frames.astype(np.float32).cumsum(0)
    assert (total == sums - frames).all()
    assert (scaled == sums * np.append(5, gains[:-1]).reshape(-1, 1, 1, 1, 1)).all()


def test_overlap_saves_time_and_the_figures_count_real_frames():
    options = (convolution(), *SMALL, "--camera=nv12:64x48", "--mode=timed")
    one = report(*options)
    apart = report(*options, "--frames=8", "--no-overlap", "--out=apart")
    together = report(*options, "--frames=8", "--out=together")
    assert (np.load("apart/output_0.npy") == np.load("together/output_0.npy")).all()
    assert (together["frames"], together["macs"]) == (8, 8 * one["macs"])
    assert together["array_macs"] == apart["array_macs"]
    assert together["cycles"] == sum(layer["cycles"] for layer in together["layers"])
    assert (one["pipeline"]["overlapped"], together["pipeline"]["steps"]) == (False, 10)

    stages = together["pipeline"]["stages"]
    assert [(stage["name"], stage["unit"]) for stage in stages] == [
        ("preprocess", "ev"),
        ("network", "mla"),
        ("postprocess", "ev"),
    ]
    before, network, after = (stage["cycles_per_frame"] for stage in stages)
    slower, faster = sorted((before + after, network), reverse=True)
    assert together["pipeline"]["bottleneck"] == ("network" if slower == network else "preprocess")
    assert 8 * slower < together["cycles"] < apart["cycles"] - 5 * faster
    period = together["machine"]["clock_mhz"] * 1e6 / together["frames_per_second"]
    assert period == pytest.approx(slower, rel=0.1)
    assert one["latency_us"] < together["latency_us"] <= together["pipeline"]["longest_latency_us"]


def test_stages_contend_for_dram():
    options = (convolution(), *SMALL, "--camera=nv12:64x48", "--mode=timing", "--frames=6")
    options += ("--set=dram.channels=1",)
    apart, together = (
        sum(stage["cycles_per_frame"] for stage in report(*options, *more)["pipeline"]["stages"])
        for more in (["--no-overlap"], [])
    )
    assert together > apart


def test_a_machine_without_an_ev_runs_every_stage_on_its_tiles():
    run = report(convolution(), *SMALL, "--set=ev.cores=0", "--camera=nv12:32x32", "--frames=3")
    assert run["bit_exact"]
    assert {stage["unit"] for stage in run["pipeline"]["stages"]} == {"mla"}


def test_a_pipeline_can_be_converted_compiled_and_swept():
    path, camera = convolution(), ("--camera=yuyv:40x30", "--bgr", "--std=2")
    direct = report(path, *SMALL, *camera, "--frames=4")
    mlasim("convert", path, *camera, "-o", "piped.graph")
    assert report("piped.graph", *SMALL, "--frames=4")["cycles"] == direct["cycles"]
    assert "pipeline already" in refusal("run", "piped.graph", *camera)

    mlasim("compile", path, *SMALL, *camera, "-o", "piped.mla")
    compiled = report("piped.mla", "--against=piped.graph")
    assert compiled["bit_exact"]
    assert compiled["pipeline"] == report(path, *SMALL, *camera)["pipeline"]

    mlasim("sweep", path, *SMALL, *camera, "--mode=timed", "--vary=frames=4", "--json=sweep.json")
    (point,) = json.loads(Path("sweep.json").read_text())["points"]
    assert point["cycles"] == direct["cycles"]


def test_views_follow_the_first_frame_and_a_trace_follows_one_program():
    options = ("run", convolution(), *SMALL, "--camera=nv12:32x32", "--frames=3")
    text = mlasim(*options, "--timeline=t.json", "--report=r.html", "--json=r.json").out
    assert "3 frames overlap in 5 steps" in text
    run = json.loads(Path("r.json").read_text())
    ends = [layer["end_cycle"] for layer in run["layers"]]
    assert ends == sorted(ends)
    assert ends[-1] == round(run["latency_us"] * run["machine"]["clock_mhz"])
    assert "the frames do not overlap" in mlasim(*options, "--dram-trace=dram.txt").out


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--camera=nv13:8x8", "unknown format 'nv13'"),
        ("--camera=nv12", "needs a size"),
        ("--camera=nv12:8", "WIDTHxHEIGHT"),
        ("--camera=nv12:99999x8", "each from 1 to 8192"),
        ("--camera=nv12:8x7", "even width and height"),
        ("--camera=nv12:8x8 --input=picture.png", "is a picture"),
        ("--camera=rgb:8x8 --input=picture.png", "is 6x4"),
        ("--camera=rgb:8x8 --input=model.graph", "not the 192 of raw data"),
        ("--camera=rgb:8x8 --pad=3", "--pad needs --letterbox"),
        ("--camera=rgb:8x8 --full-range", "for YUV frames"),
        ("--camera=rgb:8x8 --std=0", "positive"),
        ("--camera=rgb:8x8 --mean=1,2", "mean"),
        ("--resize=area", "--resize needs --camera"),
    ],
)
def test_bad_options_are_refused(options, message):
    cv2.imwrite("picture.png", noise(4, 6, 3))
    assert message in refusal("run", convolution(), *options.split())


def test_a_network_must_take_an_image():
    assert "an image" in refusal("run", identity("int8", (1, 24)), "--camera=rgb:8x8")


def top_labels(labels: bytes, *options) -> list[str]:
    Path("labels.txt").write_bytes(labels)
    np.save("scores.npy", np.array([[3, 9, -4]], np.int8))
    path = identity("int8 scale 0.5 zero 1", (1, 3))
    run = report(path, "--mode=golden", "--input=scores.npy", "--labels=labels.txt", *options)
    (ranking,) = run["top_classes"]
    assert [(each["class"], each["score"]) for each in ranking["classes"]][:2] == [(1, 4), (0, 1)]
    return [each["label"] for each in ranking["classes"]]


@pytest.mark.parametrize(
    "labels",
    [
        b"ant\nbee, wild\ncat",
        b"\xef\xbb\xbfant \r\n\r\nbee, wild\r\ncat\r\n\r\n",
        b'"ant"\r"bee, wild"\r"cat"\r',
        b"Background\nant\nbee, wild\ncat\n",
        b"0 ant\n2  cat\n1\tbee, wild\n",
        b'0,__background__\n1,ant\n2,"bee, wild"\n3,cat\n',
        b'Animals,,\r\nid,name,\r\n0,ant,\r\n,,\r\n1,"bee, wild",\r\n2,cat,\r\n',
        b'"id";"name"\n"0";"ant"\n"1";"bee, wild"\n"2";"cat"\n',
        b'"0 ant"\n""\n"1 bee, wild"\n"2 cat"\n',
        b"{0: 'ant',\n 1: 'bee, wild',\n 2: 'cat'}\n",
        b'{\n  "0": "ant",\n  "1": "bee, wild",\n  "2": "cat"\n}\n',
        b"0. ant\n1. bee, wild\n2. cat\n",
    ],
)
def test_label_files_as_people_save_them(labels):
    assert top_labels(labels) == ["bee, wild", "ant", "cat"]


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (b"0 degrees\n90 degrees\n180 degrees", ["90 degrees", "0 degrees", "180 degrees"]),
        (b"0.5 kg\n1.5 kg\n2.5 kg", ["1.5 kg", "0.5 kg", "2.5 kg"]),
        (b",\n;\n'", [";", ",", "'"]),
        (b'a\n"12"" disc"\nc', ['12" disc', "a", "c"]),
        (b"id,name\n0,ant\n2,cat", ["", "ant", "cat"]),
    ],
)
def test_numbers_and_punctuation_are_told_from_labels(labels, expected):
    assert top_labels(labels) == expected


def test_labels_that_do_not_fit_are_refused():
    assert top_labels(b"a\nb\nc", "--top=2") == ["b", "a"]
    run = ("run", "model.graph", "--labels=labels.txt")
    assert "needs values" in refusal(*run, "--mode=timing")
    for labels, message in [
        (b"name\na\nb\nc", 'it has 4 labels, from "name" on, but the network has 3 classes'),
        ("a\nb\nc".encode("utf-16"), "not UTF-8"),
        (b"\n", "no labels"),
    ]:
        Path("labels.txt").write_bytes(labels)
        assert message in refusal(*run)


def test_a_label_cannot_steer_the_terminal():
    top_labels(b"a\n\x1b[2J\nc")
    assert "\x1b" not in mlasim("run", "model.graph", *SMALL, "--labels=labels.txt").out


def test_the_example_names_its_colours():
    done = subprocess.run(
        [EXAMPLE / "run", "--json=-"],
        env=os.environ | {"MLASIM": str(MLASIM)},
        capture_output=True,
        timeout=TIMEOUT_SECONDS,
        check=True,
    )
    run = json.loads(done.stdout)
    assert run["bit_exact"]
    assert run["pipeline"]["overlapped"]
    names = [ranking["classes"][0]["label"] for ranking in run["top_classes"]]
    assert names == ["red", "yellow", "green", "blue"]


def resnet(*options) -> dict:
    path = shared("corpus/imagenet/resnet50_int8.tflite")
    return report(path, *IMAGENET, "--brief", *options)


def resnet_names(*options) -> list[str]:
    labels = shared("corpus/coral/imagenet_labels.txt")
    run = resnet("--labels", labels, "--mode=functional", *options)
    return [ranking["classes"][0]["label"] for ranking in run["top_classes"]]


ANIMALS = {"cat": "cat", "dog": "pug", "tiger": "tiger, Panthera"}


@pytest.mark.parametrize("animal", ANIMALS)
def test_resnet_names_a_picture(animal):
    (name,) = resnet_names("--camera=rgb", "--input", shared(f"corpus/photos/224_{animal}.bmp"))
    assert ANIMALS[animal] in name


def test_resnet_names_1080p_frames():
    pictures = [cv2.imread(str(shared(f"corpus/photos/224_{animal}.bmp"))) for animal in ANIMALS]
    frames = [yuv420(cv2.resize(picture[..., ::-1], (1920, 1080))) for picture in pictures]
    np.stack(frames).tofile("frames.nv12")
    names = resnet_names("--camera=nv12:1920x1080", "--input=frames.nv12", "--frames=3")
    assert all(word in name for word, name in zip(ANIMALS.values(), names, strict=True))


def test_eight_frames_of_resnet_take_clearly_less_than_eight_times_one():
    options = ("--camera=nv12:1920x1080", "--mode=timing")
    assert resnet(*options, "--frames=8")["cycles"] < 0.9 * 8 * resnet(*options)["cycles"]
