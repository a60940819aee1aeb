"""Arrays, raw bytes and images as inputs."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from harness import mlasim, refusal
from tflite_builder import Encoding
from tiny_models import (
    DENSE_SHAPE,
    FLOATS,
    PIXEL_VALUES,
    dense,
    dense_results,
    difference,
    identity,
    random_int8,
)

PIXELS = np.random.default_rng(0).integers(0, 256, (6, 8, 3), dtype=np.uint8)
IMAGE_SHAPE = (1, *PIXELS.shape)


def output(model: Path, *options: str) -> np.ndarray:
    mlasim("run", model, "--machine=small", "--out=.", *options)
    return np.load("output_0.npy")


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("dtype", ["<f4", ">f4"])
def test_every_npy_layout_is_read(version, order, dtype):
    x = np.arange(24, dtype=np.float32).reshape(2, 3, 4)
    with Path("x.npy").open("wb") as file:
        np.lib.format.write_array(file, x.astype(dtype, order=order), version)
    got = output(identity(x.shape, FLOATS), "--input=x.npy", "--mode=golden")
    np.testing.assert_array_equal(got, x, strict=True)


def test_raw_bytes_are_read():
    x = random_int8(DENSE_SHAPE)
    x.tofile("x.bin")
    np.testing.assert_array_equal(output(dense(), "--input=x.bin"), dense_results(x)[-1])


@pytest.mark.parametrize(
    "inputs", [["a.npy", "b.npy"], ["b=b.npy", "a=a.npy"], ["b.npy", "a=a.npy"]]
)
def test_inputs_go_by_name_or_order_and_outputs_by_the_models_order(inputs):
    a, b = random_int8((2, 1, 5), limit=50)
    np.save("a.npy", a)
    np.save("b.npy", b)
    np.testing.assert_array_equal(output(difference(), *(f"--input={x}" for x in inputs)), a - b)
    np.testing.assert_array_equal(np.load("output_1.npy"), a + b)


@pytest.mark.parametrize("held", [(3, 1, 5), (3, 5)])
def test_a_file_holds_every_frame_or_one_to_repeat(held):
    a, b = random_int8((3, 1, 5), 1, limit=50), random_int8((1, 5), 2, limit=50)
    np.save("a.npy", a.reshape(held))
    np.save("b.npy", b)
    got = output(difference(), "--input=a.npy", "--input=b.npy", "--frames=3")
    np.testing.assert_array_equal(got, a - b, strict=True)


@pytest.mark.parametrize("name", ["x.png", "x.BMP", "x.ppm", "x.tga"])
def test_an_images_pixels_are_stored(name):
    Image.fromarray(PIXELS).save(name)
    got = output(identity(IMAGE_SHAPE, PIXEL_VALUES), "--input", name)
    np.testing.assert_array_equal(got[0], PIXELS)
    got = output(identity(IMAGE_SHAPE), "--input", name)
    np.testing.assert_array_equal(got[0], PIXELS.astype(int) - 128)


def test_an_image_fills_an_input_whose_channels_come_first():
    pixels = np.arange(60, dtype=np.uint8).reshape(4, 5, 3)
    Image.fromarray(pixels).save("x.png")
    got = output(identity((1, 3, 4, 5), PIXEL_VALUES), "--input", "x.png")
    np.testing.assert_array_equal(got[0], pixels.transpose(2, 0, 1))


def test_an_image_is_normalized_and_quantized():
    Image.fromarray(PIXELS).save("x.png")
    model = identity(IMAGE_SHAPE, Encoding("int8", (1 / 64,), zero_point=-14))
    got = output(model, "--input=x.png", "--mean=123.7,116.3,103.5", "--std=57.1")
    real = (PIXELS - np.array([123.7, 116.3, 103.5])) / 57.1
    np.testing.assert_array_equal(got[0], np.clip(np.round(real * 64) - 14, -128, 127))


def test_a_photograph_is_resized_and_the_report_says_so():
    rows, columns = np.mgrid[:96, :128]
    photograph = Image.fromarray(np.dstack([2 * rows, columns, rows + columns]).astype(np.uint8))
    photograph.save("x.jpg", quality=95)
    outcome = mlasim("run", identity((1, 24, 16, 3), PIXEL_VALUES), "--input=x.jpg", "--out=.")
    assert "x.jpg: 128x96 read as RGB, resized to 16x24" in outcome.out
    expected = np.asarray(photograph.resize((16, 24)), dtype=int)
    np.testing.assert_allclose(np.load("output_0.npy")[0], expected, atol=4)


@pytest.mark.parametrize(
    ("array", "options", "complaint"),
    [
        (np.zeros((1, 23), np.int8), [], "int8 [1,23]"),
        (np.zeros((24, 1), np.int8), [], "int8 [24,1]"),
        (np.zeros((1, 24), np.uint8), [], "uint8 [1,24]"),
        (np.zeros((1, 24), np.float64), [], "float64 [1,24]"),
        (np.zeros((1, 24), np.complex64), [], "'<c8'"),
        (np.zeros((0, 24), np.int8), [], "[0,24]"),
        (np.zeros((2, 24), np.int8), ["--frames=3"], "neither one frame nor 3"),
    ],
)
def test_a_wrong_shape_or_type_is_refused_beside_the_right_one(array, options, complaint):
    np.save("x.npy", array)
    message = refusal("run", dense(), "--input=x.npy", *options)
    assert message.startswith('error: x.npy, for input "features" (int8 [1,24]): ')
    assert complaint in message


@pytest.mark.parametrize("name", ["x.npy", "x.bin", "x.png", "x.bmp", "x.ppm", "x.jpg"])
def test_a_cut_input_is_refused(name):
    np.save("x.npy", PIXELS[np.newaxis])
    PIXELS.tofile("x.bin")
    if not Path(name).exists():
        Image.fromarray(PIXELS).save(name)
    whole = Path(name).read_bytes()
    for size in [0, 5, 9, 40, len(whole) // 2, len(whole) - 30]:
        Path(name).write_bytes(whole[:size])
        assert name in refusal("run", identity(IMAGE_SHAPE, PIXEL_VALUES), "--input", name)


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (["--input=x.npy"], "too few inputs"),
        (["--input=x.npy"] * 3, "too many inputs"),
        (["--input=x.npy", "--input=c=x.npy"], 'unknown input "c"'),
        (["--input=a=x.npy"] * 2, '"a" is given twice'),
        (["--input=x.npy", "--input=gone.npy"], "gone.npy: cannot read"),
        (["--input=x.npy", "--input=."], "is a folder"),
        (["--input=x.npy", "--input=x.png"], "an image needs an input of rows"),
        (["--input=x.npy", "--input=x.npy", "--mean=1"], "need an image"),
    ],
)
def test_inputs_that_do_not_match_the_models_are_refused(options, complaint):
    np.save("x.npy", random_int8((1, 5)))
    Image.fromarray(PIXELS).save("x.png")
    assert complaint in refusal("run", difference(), *options)


@pytest.mark.parametrize(
    "option", ["--std=0", "--mean=1,2", "--mean=nan", "--mean=1,,2", "--std=x"]
)
def test_an_impossible_normalization_is_refused(option):
    Image.fromarray(PIXELS).save("x.png")
    refusal("run", identity(IMAGE_SHAPE), "--input=x.png", option)
