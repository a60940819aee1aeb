"""The .graph format: written by hand, and by `mlasim convert`."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

from harness import mlasim, refusal, refusal_in_a_gibibyte, report, shared
from locations import ROOT
from tiny_models import dense

SAMPLE = ROOT / "testbench/formats/v1/network.graph"


def written(text, name="net.graph"):
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return name


def outputs(model, *options):
    mlasim("run", model, "--mode=golden", *options, "--out=out")
    arrays = [np.load(path) for path in sorted(Path("out").iterdir())]
    for path in Path("out").iterdir():
        path.unlink()
    return arrays


def assert_round_trip(model, *options, inputs=()):
    """Returns the text."""
    mlasim("convert", model, "-o", "a/net.graph", *options)
    mlasim("convert", "a/net.graph", "-o", "b/net.graph")
    first, second = ({path.name: path.read_bytes() for path in Path(f).iterdir()} for f in "ab")
    assert first == second
    mine, theirs = outputs("a/net.graph", *inputs), outputs(model, *options, *inputs)
    for got, want in zip(mine, theirs, strict=True):
        assert (got.dtype, got.shape, got.tobytes()) == (want.dtype, want.shape, want.tobytes())
    return first["net.graph"].decode()


def assert_same_cycles(model, inputs=()):
    mine, theirs = (report(m, "--mode=timed", "--brief", *inputs) for m in ["a/net.graph", model])
    assert mine["layers"] == theirs["layers"]
    assert mine["cycles"] == theirs["cycles"] > 0


def test_the_sample_of_version_1():
    x, gain = np.int8([[1, 2, 3, 4]]), np.float32([2, -0.5])
    np.save("x.npy", x)
    np.save("gain.npy", gain)
    sums = (x + 1) @ np.int32([[1, 2, 3, 4], [4, -3, 2, -1]]).T + [5, 6]
    once = sums * 0.5 * [0.5, 1] * gain / 4
    total, turns = outputs(SAMPLE, "--input=x.npy", "--input=gain.npy", "--frames=2")
    np.testing.assert_array_equal(total, [once, 2 * once])
    assert list(turns) == [2, 2]
    assert_round_trip(SAMPLE)


def test_the_manuals_examples_run():
    examples = re.findall(r"```\n(.*?)```", (ROOT / "docs/graph.md").read_text(), re.DOTALL)
    assert len(examples) == 2
    for text in examples:
        assert report(written(text), "--machine=small", "--frames=2")["bit_exact"] is True


@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace(" ", "\t").replace(",", " ,\n"),
        lambda text: "// caf\u00e9\n\n" + text.replace("\n", " # note\n\n"),
        lambda text: text.upper(),
    ],
)
def test_how_the_text_is_saved_does_not_matter(change):
    text = "const c: int8[2] = [1, -2]\ny = topi.cast(c, type=int16)\noutput y, c\n"
    assert [list(array) for array in outputs(written(change(text)))] == [[1, -2]] * 2


def test_odd_names_and_values_survive():
    np.save("payload.npy", np.uint32([0x7FC00123, 0xFFC00000]).view(np.float32))
    text = assert_round_trip(
        written(r"""
        input input: float64[2]
        const "a \"b\"\n\xff\u00e9\ud83d\ude00": float64[4] = [-0.0, 5e-324, -inf, nan]
        const "": float32[2] = "payload.npy"
        const ""~7: int64[2] = [-9223372036854775808, 0x7fffffffffffffff]
        const weights: float8e4m3[3,9] = 0.3
        const scale: uint4[2,1] scale [0.1, 0] zero [1, 2] = [3, 15]
        output, next = topi.split_n_sections(input, num_sections=2, axis=0)
        nan = topi.clip(next, a_min=-inf, a_max=-0.0)
        core.expect(true, message="null")
        output nan, output, "", ""~7, weights, scale, "a \"b\"\n\xffé😀"
        """)
    )
    assert (
        r'"a \"b\"\x0a\xff\xc3\xa9\xf0\x9f\x98\x80": float64[4] = [-0, 5e-324, -inf, nan]' in text
    )
    assert '""~2: int64[2] = [-9223372036854775808, 9223372036854775807]' in text
    assert "weights: float8e4m3[3,9] = 0.3125" in text
    assert "a_min=-inf, a_max=-0" in text
    assert 'core.expect(condition, message="null")' in text


def test_a_workload_keeps_its_outputs_and_cycles():
    assert_round_trip("mobilenet_v2")
    assert_same_cycles("mobilenet_v2")


@pytest.mark.parametrize(
    ("suite", "pattern"),
    [
        ("tosa", "while_loop|variable|rescale|matmul_t_block|transpose_conv2d"),
        ("tflite", "lstm|while|svdf|strided_slice|resize"),
        ("onnx", "qdq|qlinear|kws"),
    ],
)
def test_each_formats_models_keep_their_outputs_and_cycles(suite, pattern):
    folder = shared(f"cases/{suite}")
    cases = map(json.loads, (folder / "cases.jsonl").read_text().splitlines())
    chosen = {}
    for case in cases:
        if "status" not in case and (kind := re.search(pattern, case["name"])):
            chosen.setdefault(kind[0], case["args"])
    assert chosen
    for words in chosen.values():
        for stale in Path().glob("[ab]/*"):
            stale.unlink()
        files = [word.rpartition("=") for word in words if word.endswith(".npy")]
        inputs = [f"--input={name}{equals}{folder / file}" for name, equals, file in files]
        assert_round_trip(folder / words[1], inputs=inputs)
        assert_same_cycles(folder / words[1], inputs)


def test_the_options_of_convert_are_written_in():
    text = assert_round_trip(dense(), "--arithmetic=litert", "--batch=3")
    assert "input features: int8[3,24]" in text
    assert text.count('method="float"') == 2


def test_an_arithmetic_file_reaches_into_branches():
    branch = "{ input a: int8[2] scale 1; half: int8 scale 2 = tflite.quantize(a); output half }"
    choice = f"y = core.if(true, x, then={branch}, else={branch})"
    net = written(f"const x: int8[2] scale 1 = [3, -3]; {choice}; output y")
    Path("ours.toml").write_text("[layer.half]\nrounding = 'floor'")
    assert list(outputs(net, "--arithmetic=ours.toml")[0]) == [1, -2]


def test_a_conversion_that_fails_leaves_nothing():
    assert "must end in .graph" in refusal("convert", dense(), "-o", "net.txt")
    Path("net.weights").mkdir()
    assert "net.weights" in refusal("convert", dense(), "-o", "net.graph")
    assert sorted(path.name for path in Path().iterdir()) == ["dense.tflite", "net.weights"]
    assert "would replace" in refusal("convert", written("input x: i8[] output x"), "-o./net.graph")


@pytest.mark.parametrize("name", ["../w.npy", "link.npy", "{}/w.npy"])
def test_files_outside_the_folder_are_not_read(name):
    np.save("w.npy", np.int8([1]))
    Path("in").mkdir()
    Path("in/link.npy").symlink_to("../w.npy")
    net = written(f'const w = "{name.format(Path.cwd())}"\noutput w', "in/net.graph")
    assert "is not in the graph's folder" in refusal("run", net)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("y = tosa.abs(z)", '2: no tensor "z" is defined above'),
        ("x = tosa.abs(x)", '2: "x" is already defined'),
        ("\n\ny = tosa.abz(x)", "4: unknown operator 'tosa.abz'; the nearest"),
        ("y = tosa.add(x,\n\n[1, 2, 3])", "2: tosa.add: "),
        ("y = tosa.abs(x\noutput y", "3: expected ',' or ')', but found 'output'"),
        ("y: int8 = tosa.abs(x)", "declared as int8 [2], but is float32 [2]"),
        ("y, z = tosa.abs(x)", "2 results are declared"),
        ("y = tosa.argmax(x, axis=0, axis=0)", "'axis' is given twice"),
        ("y = tosa.argmax(x, axis={})", "must be an integer, not a graph"),
        ("y = core.if(true, x, then={ output x })", "within these braces"),
        ("core.if(true, then={" * 40, "nested more than 32 deep"),
        ("const c = " + "[" * 20, "nested more than 8 deep"),
        ("const c = [[1], [2, 3]]", "of different lengths"),
        ("const c = []", "extent under 1"),
        ("const c: int8[2,3] = [[1, 2], [3, 4], [5, 6]]", "the values are [3,2]"),
        ("const c: int8 = 128", "int8 cannot hold 128"),
        ("const c: float16 = 1e5", "float16 cannot hold 1e5"),
        ("const c: float32 = 1,5", "expected a statement"),
        ("const c: float64[1000000000] = 0", "past their limit"),
        ("const c: int8[9] = weights 0", "no line above names the weights file"),
        ('weights "net.graph" const c: int8[9000] = weights 0', "cut short"),
        ('weights "net.graph" const c: bool[4] = weights 0', "which bool cannot hold"),
        ('const c = "gone.npy"', "gone.npy: cannot read"),
        ('const "c = 1', "does not end on its line"),
        ('const "\\q" = 1', "unknown escape"),
        ("const \u201cc\u201d = 1", "found the byte 0xe2"),
        ("input z: int8", "an input needs a shape"),
        ("input z: int8[2] scale [1, 2, 3]", "3 scales along axis 0"),
        ("input z: int8[2] zero 1", "a zero point needs a scale"),
        ("next x = x", "is not a state"),
        ("state s = 0 next s = x", "cannot take float32 [2]"),
        ("}", "expected a statement, but found '}'"),
        ("", "the graph has no 'output'"),
    ],
)
def test_a_mistake_is_refused_with_its_line(text, complaint):
    message = refusal_in_a_gibibyte("run", written(f"input x: float32[2]\n{text}"))
    assert re.match(r"error: net\.graph:\d+: ", message)
    assert complaint in message


def test_a_later_version_is_refused():
    assert "of version 2" in refusal("run", written("mlasim-graph 2\nnew words"))
