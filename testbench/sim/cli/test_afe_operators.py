"""AFE's operators from the command line: defaults, published sizes, and refusals."""

import json
from pathlib import Path

import numpy as np
import pytest

from harness import mlasim, refusal, shared

IMAGE = "data=int8[1,6,4,8]"


def result(op: str, *options: str) -> np.ndarray:
    report = mlasim("op", f"afe.{op}", *options, "--machine", "small", "--out", ".", "--json", "-")
    assert json.loads(report.out)["bit_exact"] is True
    return np.load("output_0.npy")


def attributes(*pairs: str) -> list[str]:
    return [word for pair in pairs for word in ("--attr", pair)]


def test_every_operator_of_the_api_is_listed_with_its_unit():
    rows = [line.split("\t") for line in shared("reference/operators.tsv").read_text().splitlines()]
    wanted = [name for name, kind in rows if name.startswith("afe.") and kind == "operator"]
    listed = {op["name"]: op for op in json.loads(mlasim("ops", "--json", "-").out)["operators"]}
    assert len(wanted) == 91
    assert [name for name in wanted if not (listed[name]["golden"] and listed[name]["unit"])] == []
    assert [listed[f"afe.{name}"]["unit"] for name in ("ev_resize", "softmax")] == ["ev", "mla"]


@pytest.mark.parametrize(
    ("frame", "flags", "size"),
    [
        ("int8[1,640,640,3]", ["slice_shape=[32,128,3]"], 1_228_800),
        ("int8[1,1,1,1000]", ["align_c16=true", "cblock=true"], 1008),
        ("bfloat16[1,213]", ["align_c16=true", "cblock=true"], 448),
        ("bfloat16[1,2,3,7]", ["align_c16=true", "cblock=true"], 192),
        ("bfloat16[1,10,7]", ["align_c16=true", "cblock=true"], 320),
    ],
)
def test_tessellation_has_the_published_sizes(frame, flags, size):
    assert result("tessellation", "--type", f"data={frame}", *attributes(*flags)).shape == (1, size)


def test_a_pixel_of_two_byte_elements_is_two_planes():
    np.save("x.npy", np.int16([[[[0x0201, 0x0403], [0x0605, 0x0807], [0x0A09, 0x0C0B]]]]))
    tiles = result("tessellation", "--input", "x.npy", *attributes("slice_shape=[1,2,2]"))
    assert tiles.tolist() == [[1, 3, 2, 4, 5, 7, 6, 8, *[0] * 8, 9, 11, 10, 12, *[0] * 12]]


@pytest.mark.parametrize(
    ("line", "quantization"),
    [
        ("afe.softmax(x)", "scale 0.00390625 zero -128"),
        ("afe.layer_norm(x)", "scale 0.0625"),
        ("afe.hard_sigmoid(x)", "scale 0.003921569 zero -128"),
        ("afe.ml_kernels_multiply(x, x)", "scale 32"),
        ('afe.ml_kernels_multiply(x, x, out_dtype="int32")', "scale 0.25"),
        ("afe.ml_kernels_add_sub(x, x)", "scale 0.5 zero 3"),
        ("afe.transpose(x)", "scale 0.5 zero 3"),
        ("afe.ev_quantize(x, scale=8, zero_point=-5)", "scale 0.125 zero -5"),
    ],
)
def test_an_undeclared_result_gets_a_quantization(line, quantization):
    text = f"mlasim-graph 1\ninput x: int8[4,4] scale 0.5 zero 3\ny = {line}\noutput y\n"
    Path("in.graph").write_text(text)
    mlasim("convert", "in.graph", "-o", "out.graph")
    assert f"[4,4] {quantization} = afe." in Path("out.graph").read_text()


@pytest.mark.parametrize(("op", "curve", "bound"), [("tanh", np.tanh, 4.1), ("exp", np.exp, 2)])
def test_an_int16_table_is_near_its_curve_at_every_input(op, curve, bound):
    """With entries h = 1/32 apart, a line strays by h^2 / 8 times the second derivative."""
    stored = np.arange(-32768, 32768).astype(np.int16)
    np.save("x.npy", stored)
    scale = 2.0**-15 if op == "tanh" else 0.5
    types = ["--type", f"data=int16:{2.0**-12}:0", "--type", f"output=int16:{scale}:0"]
    exact = np.clip(curve(stored / 4096) / scale, -32768, 32767)
    assert np.abs(result(op, "--input", "x.npy", *types) - exact).max() <= bound


def test_what_has_no_real_value_becomes_zero_or_saturates():
    np.save("x.npy", np.int8([-1, 0, 1]))
    assert result("log", "--input", "x.npy", "--type", "output=int8:1:5").tolist() == [5, -128, 5]
    np.save("x.npy", np.float32([np.nan, np.inf, -np.inf, 1e30]))
    assert result("cast", "--input", "x.npy", "--attr", "out_dtype=int8").tolist() == [
        0,
        127,
        -128,
        127,
    ]
    quantized = result("ev_quantize", "--input", "x.npy", "--attr", "zero_point=5")
    assert quantized.tolist() == [5, 127, -128, 127]


def test_a_value_to_fill_with_is_converted_as_numpy_does():
    pairs = attributes("fill_value=-2.7", "shape=[2]", "dtype=int8")
    assert result("full", *pairs).tolist() == [-2, -2]


@pytest.mark.parametrize("dtype", [np.uint32, np.int64])
def test_clip_takes_wide_integers(dtype):
    np.save("x.npy", np.array([1, 9, 2**32 - 1], dtype))
    assert result("clip", "--input", "x.npy", "--attr", "a_min=2").tolist() == [2, 9, 2**32 - 1]


@pytest.mark.parametrize("op", ["sum_op", "mean", "prod", "min_op", "max_op", "argmax"])
@pytest.mark.parametrize(
    ("x", "pairs"),
    [(np.int8(-7), ["axis=[]"]), (np.float32([[1.5, -2]]), ["axis=[0,1]", "exclude=true"])],
)
def test_a_reduction_may_have_no_axis(op, x, pairs):
    np.save("x.npy", x)
    expected = np.zeros(x.shape, np.int32) if op == "argmax" else x
    reduced = result(op, "--input", "x.npy", *attributes(*pairs))
    np.testing.assert_array_equal(reduced, expected, strict=True)


@pytest.mark.parametrize(
    ("op", "pairs"),
    [
        ("ev_quantize", ["scale=3", "zero_point=5"]),
        ("qnn_quantize", [f"output_scale={1 / 3}", "output_zero_point=5"]),
    ],
)
def test_a_declared_result_must_be_quantized_as_the_parameters_say(op, pairs):
    np.save("x.npy", np.float32([-1, 2]))
    options = ["--input", "x.npy", *attributes(*pairs), "--type"]
    assert result(op, *options, "output=int8:0.3333333:5").tolist() == [2, 11]
    for other in ("output=int8:3:5", "output=int8:0.3333333:0"):
        assert "another quantization" in refusal("op", f"afe.{op}", *options, other)


def test_a_small_operand_may_be_an_attribute():
    np.save("x.npy", np.int8([-100, 1, 7]))
    assert result("prelu", "--input", "x.npy", *attributes("alpha=0.25", "zp=4")).tolist() == [
        -22,
        3,
        7,
    ]
    padded = result("pad", "--input", "x.npy", *attributes("pad_width=[[1,0]]", "pad_value=9"))
    assert padded.tolist() == [9, -100, 1, 7]


@pytest.mark.parametrize(
    ("op", "operand", "pairs", "message"),
    [
        ("tessellation", IMAGE, ["cblock=true"], "needs 'align_c16'"),
        ("tessellation", IMAGE, ["slice_shape=[0,1,1]"], "an empty axis"),
        ("detessellation", "data=int8[1,32]", ["frame_shape=[1,7,7]"], "should be [1,64]"),
        ("unpack", "data=int8[1,32]", ["sizes=[16,17]"], "more than the buffer's 32 bytes"),
        ("unpack", "data=int8[1,32]", ["tensor_types=int8[1,32"], "'tensor_types'"),
        ("ev_resize", IMAGE, ["target_height=0"], "a side outside 1 to 65536"),
        ("chroma_upsample", "data=uint8[6,5]", [], "cannot be 4 high and 5 wide"),
        ("chroma_upsample", "data=uint8[25]", ["frame_height=4", "frame_width=4"], "24 elements"),
        ("yuv_rgb_conversion", IMAGE, [], "3 channels"),
        ("normalization", IMAGE, ["mean=[1,2,3]"], "3 entries for 8 channels"),
        ("normalization", IMAGE, ["std=0"], "may be 0"),
        ("ev_quantize", IMAGE, ["scale=-1"], "must be positive"),
        ("ev_quantize", IMAGE, ["zero_point=200"], "ev_quantize: zero point 200 does not fit"),
        ("avgpool", IMAGE, ["pool_size=[7,1]"], "does not fit"),
        ("avgpool", IMAGE, ["shift=63"], "'shift' must be from 0 to 62"),
        ("avgpool", IMAGE, ["shift=[1,2]"], "of 2 channels"),
        ("avgpool", "data=float32[1,2,2,1]", ["shift=1"], "floats are not requantized"),
        ("clip", IMAGE, ["a_min=2", "a_max=1"], "above 'a_max'"),
        ("mean", IMAGE, ["axis=[1,-3]"], "listed twice"),
        ("split", IMAGE, ["axis=1", "indices_or_sections=4"], "no 4 equal parts"),
        ("strided_slice", IMAGE, ["strides=0"], "the stride 0"),
        ("tanh", "data=int32[4]", [], "not int32"),
    ],
)
def test_refusals(op, operand, pairs, message):
    assert message in refusal("op", f"afe.{op}", "--type", operand, *attributes(*pairs))
