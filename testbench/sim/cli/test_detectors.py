"""The yolo workload, and boxes at the end of the camera pipeline."""

import json
import subprocess
from pathlib import Path

import numpy as np
import onnx
import pytest
from PIL import Image

from harness import mlasim, refusal, report, shared
from locations import MLASIM
from onnx_builder import Net

SIDES = ("left", "top", "right", "bottom")
SMALL_YOLO = ("yolo", "--dim=resolution=64", "--machine=small", "--brief")


def box_of(detection):
    return [detection[side] for side in SIDES]


def operation(*arguments):
    return json.loads(mlasim("op", *arguments, "--brief", "--out=out", "--json=-").out)


def exported_yolo(rows):
    """A network of 64 x 64 pixels that gives these rows of a centre, a size and two scores."""
    net = Net(18)
    nothing = net("Mul", net("ReduceMax", net.input(1, 3, 64, 64), keepdims=0), 0.0)
    onnx.save(net.model(net("Add", nothing, np.array([np.transpose(rows)], np.float32))), "v8.onnx")
    return "v8.onnx"


def test_the_ssd_finds_the_cat_and_draws_its_box():
    photo = shared("corpus/photos/cat.bmp")
    run = report(
        shared("corpus/detect/ssd_mobilenet_v1/ssd.tflite"),
        *("--camera=rgb", f"--input={photo}", "--min-score=0.5"),
        *(f"--labels={shared('corpus/coral/coco_labels.txt')}", "--boxes=cat.png", "--brief"),
    )
    assert run["bit_exact"]
    (cat,) = run["detections"]
    assert cat["label"] == "cat"
    # As LiteRT finds it, in the picture that OpenCV has resized.
    assert box_of(cat) == pytest.approx([46.7, 44.6, 362.7, 333.2], abs=3)
    drawn, plain = (np.array(Image.open(path).convert("RGB")) for path in ("cat.png", photo))
    left, top, right, bottom = map(round, box_of(cat))
    changed = (drawn != plain).any(axis=2)
    assert changed[top:bottom, [left, right - 1]].mean() > 0.99
    assert not changed[top + 40 : bottom - 5, left + 5 : right - 5].any()


@pytest.mark.parametrize(("layout", "unit"), [("yolov8", 1), ("yolov8-normalized", 64)])
@pytest.mark.parametrize(("letterbox", "top"), [("topleft", 0), ("center", 16)])
def test_boxes_are_in_the_frames_pixels(layout, unit, letterbox, top):
    rows = np.array(
        [
            [20, top + 10, 8, 4, 0.6, 0.1],
            [21, top + 10, 8, 4, 0.5, 0.1],  # The first hides it.
            [21, top + 10, 8, 4, 0.1, 0.7],  # But not this one, of the other class.
            [62, top + 30, 10, 10, 0.3, 0.0],  # It reaches past the frame.
            [40, top + 10, 8, 4, 0.2, 0.2],
        ]
    ) / [unit, unit, unit, unit, 1, 1]
    Path("labels.txt").write_text("cat\ndog\n")
    command = [exported_yolo(rows), "--camera=nv12:256x128", f"--letterbox={letterbox}"]
    run = report(*command, f"--detect={layout}", "--labels=labels.txt", "--boxes=boxes.png")
    assert run["bit_exact"]
    assert [(each["label"], *box_of(each)) for each in run["detections"]] == [
        ("dog", 68, 32, 100, 48),
        ("cat", 64, 32, 96, 48),
        ("cat", 228, 100, 256, 128),
    ]
    assert Image.open("boxes.png").size == (256, 128)
    lenient = report(*command, f"--detect={layout}", "--iou=0.9", "--min-score=0.1")
    assert len(lenient["detections"]) == 5


@pytest.mark.parametrize("option", ["--watch=all", "--dump=all"])
def test_a_picture_on_standard_output_has_it_to_itself(option):
    model = exported_yolo([[20, 10, 8, 4, 0.6, 0.1]] * 5)
    words = ["run", model, "--camera=rgb:64x64", "--detect=yolov8", "--machine=small"]
    mlasim(*words, "--boxes=boxes.png")
    done = subprocess.run([MLASIM, *words, "--boxes=-", option], capture_output=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout == Path("boxes.png").read_bytes()
    assert done.stderr


def test_dfl_boxes_are_the_distributions_means_about_each_cell():
    logits = np.random.default_rng(0).normal(0, 3, (2, 14, 64)).astype(np.float32)
    np.save("logits.npy", logits)
    assert operation("detect.dfl_boxes", "--input=logits.npy", "--attr=grids=[3,4,1,2]")[
        "bit_exact"
    ]
    weights = np.exp(logits.astype(float).reshape(2, 14, 4, 16))
    distances = weights @ np.arange(16) / weights.sum(axis=-1) * [-1, -1, 1, 1]
    cells = [(x, y, w, h) for h, w in [(3, 4), (1, 2)] for y in range(h) for x in range(w)]
    corner, size = np.tile(np.reshape(cells, (14, 2, 2)), 2).transpose(1, 0, 2)
    expected = (corner + 0.5 + distances) / size
    np.testing.assert_allclose(np.load("out/output_0.npy"), expected, atol=1e-5)


def test_timing_mode_takes_as_long_as_a_run_with_that_many_candidates():
    corners = np.arange(200, dtype=np.float32).reshape(1, -1, 1) + np.float32([0, 0, 1, 1])
    np.save("boxes.npy", corners)
    np.save("scores.npy", (np.arange(600).reshape(1, 200, 3) < 90).astype(np.float32))
    command = ["detect.best_boxes", "--input=boxes.npy", "--input=scores.npy"]
    real = operation(*command)
    assert np.load("out/output_3.npy") == [30]
    assert real["assumed_candidates"] is None

    def timing(count):
        return operation(*command, "--mode=timing", f"--candidates={count}")

    assumed = timing(30)
    assert assumed["instructions"] == real["instructions"]
    assert assumed["cycles"] == pytest.approx(real["cycles"], rel=0.02)
    assert assumed["assumed_candidates"] == 30
    assert any("30 candidates" in caveat for caveat in assumed["caveats"])
    assert timing(0)["cycles"] < assumed["cycles"] < timing(200)["cycles"] == timing(999)["cycles"]


def test_yolo_takes_its_size_resolution_and_batch():
    options = ["--dim=size=S", "--dim=width=96", "--dim=classes=3", "--dim=detections=20"]
    run = report(*SMALL_YOLO, *options, "--batch=2", "--out=out")
    assert run["bit_exact"]
    assert run["macs"] / 2 == pytest.approx(14.3e9 * 64 * 96 / 640**2, rel=0.01)
    shapes = [np.load(f"out/output_{i}.npy").shape for i in range(4)]
    assert shapes == [(2, 20, 4), (2, 20), (2, 20), (2,)]
    assert np.load("out/output_3.npy").min() > 1
    assert run["pipeline"] is run["detections"] is None


def test_overlapped_frames_have_the_detections_of_frames_in_turn():
    command = [*SMALL_YOLO, "--camera=yuyv:96x64", "--frames=3", "--min-score=0.02"]
    overlapped, in_turn = report(*command), report(*command, "--no-overlap")
    assert overlapped["bit_exact"]
    assert overlapped["pipeline"]["overlapped"]
    assert {each["frame"] for each in overlapped["detections"]} == {0, 1, 2}
    assert overlapped["detections"] == in_turn["detections"]
    assert overlapped["frames_per_second"] > in_turn["frames_per_second"]
    assert report(*command, "--mode=timing", "--candidates=7")["assumed_candidates"] == 7


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ("yolo --dim size=xl", "the choices are n, s, m, l, x"),
        ("yolo --dim resolution=100", "a multiple of 32, such as 128"),
        ("yolo --dim depth=2", "no dimension 'depth'"),
        ("yolo --dim classes=0", "classes is 0"),
        ("yolo --candidates=-1", "--candidates takes a whole number"),
        ("yolo --boxes=out.png", "need --camera"),
        ("yolo --camera=rgb:64x64 --min-score=25", "from 0 to 1"),
        ("yolo --camera=rgb:64x64 --boxes=out.png --mode=timing", "need values"),
        ("yolo --camera=rgb:64x64 --labels=labels.txt", "has 2 labels"),
        ("yolo --camera=rgb:64x64 --detect=yolov8", "one output, but it has 4"),
        ("mobilenet_v2 --camera=rgb:64x64 --boxes=out.png", "gives no boxes"),
        ("mobilenet_v2 --camera=rgb:64x64 --iou=0.5", "does not have"),
    ],
)
def test_what_a_detector_refuses(words, complaint):
    Path("labels.txt").write_text("cat\ndog\n")
    assert complaint in refusal("run", *words.split())
    assert not Path("out.png").exists()
