"""The RTL in lockstep with the model."""

import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import tiny_models
from harness import mlasim, refusal, report, shared
from locations import MLASIM
from rtl import cosim, needs_verilator

pytestmark = needs_verilator

MLPERF_TINY = ["anomaly", "kws", "resnet8", "vww"]


def program(text: str) -> Path:
    Path("program.s").write_text(f".machine tile\n.core tile(0,0)\n{text}")
    return Path("program.s")


@pytest.mark.parametrize("network", MLPERF_TINY)
def test_mlperf_tiny_gives_tflite_micros_outputs_within_3_percent_of_the_cycles(network):
    suite = shared("cases/networks")
    cases = map(json.loads, (suite / "cases.jsonl").read_text().splitlines())
    case = next(
        case
        for case in cases
        if case["name"].startswith(f"cnn_{network}_cfu") and case["name"].endswith("_micro")
    )
    _, model, _, data = case["args"]
    run = cosim(suite / model, "--input", suite / data, "--out=rtl")
    expected = np.load(suite / case["expect"][0])
    np.testing.assert_array_equal(np.load("rtl/output_0.npy"), expected, strict=True)
    assert run["bit_exact"]
    assert run["cycles"] == pytest.approx(run["rtl_cycles"], rel=0.03)


def test_generated_programs_agree_under_back_pressure():
    count = 25
    mlasim("generate", "--count", count, "--out=.")
    runs = [cosim(f"seed_{seed}.s", "--back-pressure", seed) for seed in range(count)]
    assert all(run["rtl_agrees"] for run in runs)
    classes = {kind["name"] for run in runs for kind in run["instruction_classes"]}
    assert len(classes) == 16  # All but convert.


@pytest.mark.parametrize(
    "instruction",
    [
        "rescale shape=3,300 input=int8:0x0[300,1] output=int32:0x4000[1200,4] per_channel=true"
        " factors=0x801",
        "conv shape=3,20,9,18 input=int8:0x0[600,30,3,1] output=int32:0x7001[12960,648,72,4]"
        " window.input=20,9 window.size=3,2 window.pad=1,1 input_channels=21 weights=0x803"
        " start=bias bias=0x7",
        "copy shape=100,5 from=dram:0x3[5] to=dram:0x4ff1[7]",
    ],
    ids=["more factors than the buffer", "more pixels than the array", "runs that share beats"],
)
def test_instructions_that_outgrow_a_buffer_agree(instruction):
    data = np.random.default_rng(0).bytes(8192).hex()
    load = f".data dram:0x0 hex {data}\ncopy shape=8192 from=dram:0x0 signal=s0"
    assert cosim(program(f"{load}\n{instruction} wait=s0"))["rtl_agrees"]


def test_frames_have_their_own_inputs_and_outputs():
    frames = tiny_models.random_int8((3, *tiny_models.DENSE_SHAPE))
    np.save("frames.npy", frames)
    run = cosim(tiny_models.dense(), "--frames=3", "--input=frames.npy", "--out=rtl")
    expected = [tiny_models.dense_results(frame)[-1] for frame in frames]
    np.testing.assert_array_equal(np.load("rtl/output_0.npy"), expected)
    assert run["rtl_cycles"] == 3 * cosim("dense.tflite")["rtl_cycles"]


@pytest.mark.parametrize(
    ("text", "cycles"),
    [
        (".data dram:0x0 hex" + " 00" * 1600 + "\ncopy shape=1600 from=dram:0x0", 4 + 100 + 26),
        ("scalar\nscalar", 2 * (4 + 1)),
        ("store\nload value=r1", 2 * (4 + 1 + 2)),
        ("store\nalu shape=100,1 immediate=b output=int8:0x8000[1,1]", 7 + 4 + 100 + 8),
    ],
    ids=["copy", "scalar", "load", "alu"],
)
def test_the_rtl_takes_the_cycles_that_the_manual_states(text, cycles):
    assert cosim(program(text))["rtl_cycles"] == cycles


def test_the_report_gives_each_class_its_error():
    run = cosim(tiny_models.dense())
    assert run["cycles"] == report("dense.tflite", "--machine=tile")["cycles"]
    assert run["cycle_error_percent"] == pytest.approx(
        100 * run["cycles"] / run["rtl_cycles"] - 100
    )
    classes = {kind["name"]: kind for kind in run["instruction_classes"]}
    assert sum(kind["instructions"] for kind in classes.values()) == run["instructions"]
    conv = classes["conv"]
    assert (conv["instructions"], conv["cycles"]) == (2, (2 * 2 + 32) + (1 * 2 + 32))
    assert conv["error_percent"] == pytest.approx(100 * conv["cycles"] / conv["rtl_cycles"] - 100)
    assert f"RTL: {run['rtl_cycles']} cycles" in mlasim("cosim", "dense.tflite").out


def test_back_pressure_slows_the_rtl_by_its_seed():
    tiny_models.dense()
    calm = cosim("dense.tflite")["rtl_cycles"]
    first, again, other = (
        cosim("dense.tflite", "--back-pressure", seed)["rtl_cycles"] for seed in (1, 1, 2)
    )
    assert calm < first == again != other


def test_the_rtls_trace_compares_clean_with_the_models():
    run = cosim(tiny_models.dense(), "--trace=rtl.trace", "--back-pressure=1")
    mlasim("run", "dense.tflite", "--machine=tile", "--trace=model.trace")
    mlasim("compare", "model.trace", "rtl.trace")
    assert Path("rtl.trace").read_text().splitlines()[-1].startswith(f"end {run['rtl_cycles']}")


def test_the_memorys_latency_follows_the_machine():
    fill = program("fill shape=16 to=dram:0x0")
    slow = cosim(fill, "--set=dram.latency_ns=120")
    assert slow["rtl_cycles"] == cosim(fill)["rtl_cycles"] + 100


@pytest.mark.parametrize(
    ("text", "kind"), [("copy shape=4 from=0x0 to=0x40", "unwritten"), ("sync wait=s1", "deadlock")]
)
def test_a_faulty_program_is_not_blamed_on_the_rtl(text, kind):
    run = cosim(program(text), status=3)
    assert kind in run["fault"]["kind"]
    assert run["rtl_agrees"] is None


def test_convert_is_refused_before_the_run():
    message = refusal("cosim", tiny_models.float_edges((1, 4), 0.5), "--trace=rtl.trace")
    assert "the RTL has no convert" in message
    assert not Path("rtl.trace").exists()


@pytest.mark.parametrize(
    ("option", "words"),
    [
        ("--machine=small", "implements the preset tile"),
        ("--set=vector.lanes=16", "vector.lanes = 16, but the RTL has 32"),
        ("--mode=timing", "check or timed"),
        ("--plugin=dense.tflite", "cannot load the plug-in"),
        ("--plusarg=bug", "must start with +"),
        ("--hang-cycles=0", "--hang-cycles"),
    ],
)
def test_bad_options_are_refused(option, words):
    assert words in refusal("cosim", tiny_models.dense(), option)


def test_a_missing_plugin_says_how_to_build_it():
    command = [shutil.copy(MLASIM, Path.cwd()), "cosim", tiny_models.dense()]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 2
    assert "only if Verilator is installed" in done.stderr


@pytest.mark.parametrize(
    ("line", "lack"),
    [
        ("alu op=move", "alu with op=move"),
        ("alu a=bfloat16:0", "alu with a=bfloat16"),
        ("alu wrap=true", "alu with wrap=true"),
        ("conv weight_type=int4", "conv with weight_type=int4"),
        ("depthwise weight_order=by-output", "depthwise with weight_order=by-output"),
        ("rescale input=int48:0", "rescale with input=int48"),
        ("table count=16", "table with count=16"),
        ("reduce op=product", "reduce with op=product"),
        ("pool skip_padding=true", "pool with skip_padding=true"),
        ("store type=uint16", "store with type=uint16"),
    ],
)
def test_what_is_beyond_the_base_subset_is_refused_by_name(line, lack):
    source = program(f"sync\n{line}")
    for command in (["cosim"], ["export", "--out=files"]):
        assert f"the RTL has no {lack}, which is instruction 1" in refusal(*command, source)
    assert not Path("files/expected.trace").exists()
