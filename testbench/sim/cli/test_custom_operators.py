"""Users' C functions as operators."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from harness import TIMEOUT_SECONDS, mlasim, refusal, report
from locations import MLASIM, ROOT

EXAMPLE = ROOT / "examples/custom_operator"
MEDIAN = f"--custom={EXAMPLE / 'median.c'}"
SAMPLES = ROOT / "testbench/formats/v2"

# "divide" has operands and results of several sizes, so that they lie at odd addresses.
SOURCE = """
#include <mlasim/mlasim_custom.h>
#include "step.h"
static const char* divide(const mlasim_custom_call* call) {
  const int8_t divisor = *(int8_t*)call->inputs[0].data;
  if (divisor == 0) return "the divisor is 0";
  for (int64_t i = 0; i < call->inputs[1].elements; ++i) {
    const int32_t x = ((int32_t*)call->inputs[1].data)[i];
    ((uint8_t*)call->outputs[0].data)[i] = (uint8_t)(x % divisor);
    ((double*)call->outputs[1].data)[i] = (double)x / divisor;
  }
  return NULL;
}
static const char* step(const mlasim_custom_call* call) {
  *(int32_t*)call->outputs->data = *(int32_t*)call->inputs->data + STEP;
  return NULL;
}
static int64_t cost(const mlasim_custom_call* call) { return 1000 * call->input_count; }
MLASIM_CUSTOM_OPERATORS({"divide", divide, NULL}, {"step", step, cost})
"""

DIVIDE = """
input divisor: int8[]
input x: int32[5]
inexact: bool[5], quotient: float64[5] = afe.external(divisor, x, name="divide")
exact = core.binary(inexact, true, op="xor")
output exact, quotient
"""

STEP = 'input x: int32[]\ny = core.custom(x, name="step")\noutput y'

STEPS = """
input x: int32[]
y = core.while(x,
  condition={input x: int32[]; more: bool = core.binary(x, 100, op="less"); output more},
  body={input x: int32[]; y = core.custom(x, name="step"); output y})
output y
"""


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache/mlasim"


def write(name, text):
    Path(name).write_text(text)
    return name


def library(step=7):
    write("step.h", f"#define STEP {step}\n")
    return "--custom=" + write("my ops; $x.c", SOURCE)


def given(name, values, dtype):
    np.save(f"{name}.npy", np.array(values, dtype))
    return f"--input={name}={name}.npy"


def output(index=0):
    return np.load(f"out/output_{index}.npy")


def median(x, window):
    padded = np.pad(x, [(0, 0), (window // 2,) * 2], "edge")
    return np.median(sliding_window_view(padded, window, axis=1), axis=2).astype(np.int8)


def test_the_example_runs():
    image = np.random.default_rng(0).integers(-128, 127, (16, 16), np.int8)
    doubled = image.repeat(2, 0).repeat(2, 1)[None, ..., None]
    done = subprocess.run(
        [EXAMPLE / "run", given("image", doubled, np.int8), "--out=out"],
        env=os.environ | {"MLASIM": str(MLASIM)},
        capture_output=True,
        text=True,
        timeout=TIMEOUT_SECONDS,
        check=True,
    )
    assert "which the host runs: filtered\n" in done.stdout
    assert f"a call counts as {500 + 2 * 256 * 5} cycles" in done.stdout
    assert "bit-exact" in done.stdout
    peaks = median(image, 5).reshape(4, 4, 4, 4).max(axis=(1, 3))
    np.testing.assert_array_equal(output()[0, ..., 0], peaks)


@pytest.mark.parametrize(
    ("op", "operand", "attributes"),
    [
        (
            "tosa.custom",
            "input_list",
            ['domain_name="example"', 'operator_name="median"', 'implementation_attrs="window=3"'],
        ),
        ("afe.external", "input_dict", ['name="example.median"', 'attributes="window=3"']),
        (
            "afe.execute_custom_op",
            "input_dict",
            ['func_name="example.median"', 'custom_op_attrs="window=3"', "output_shape=[3,9]"],
        ),
    ],
)
def test_each_named_form_calls_the_function(op, operand, attributes):
    x = np.random.default_rng(1).integers(-128, 127, (3, 9), np.int8)
    words = [given(operand, x, np.int8), *(f"--attr={each}" for each in attributes), "--out=out"]
    assert "bit-exact" in mlasim("op", op, MEDIAN, *words).out
    np.testing.assert_array_equal(output(), median(x, 3))


@pytest.mark.parametrize("machine", ["tile", "small", "modalix"])
def test_several_operands_and_results_pass_through_the_host(machine):
    x = [0, 7, 9, -12, 20]
    arguments = [library(), given("divisor", 4, np.int8), given("x", x, np.int32), "--out=out"]
    run = report(write("divide.graph", DIVIDE), *arguments, f"--machine={machine}")
    assert output(0).tolist() == [each % 4 == 0 for each in x]
    assert output(1).tolist() == [each / 4 for each in x]
    assert run["tensors_checked"] == 3
    assert run["host_layers"] == ["inexact"]
    assert [layer["unit"] for layer in run["layers"]] == ["host", "mla"]
    assert "counts as 0 cycles" in run["caveats"][0]


def test_a_function_s_failure_ends_the_run():
    arguments = [library(), given("divisor", 0, np.int8), given("x", [1] * 5, np.int32)]
    for mode in ["check", "functional", "golden"]:
        message = refusal("run", write("divide.graph", DIVIDE), *arguments, f"--mode={mode}")
        assert "custom operator 'divide': the divisor is 0" in message


def test_a_call_costs_what_the_user_states_each_time_that_it_is_made():
    arguments = [write("steps.graph", STEPS), library(), given("x", 70, np.int32), "--machine=tile"]
    by_library = report(*arguments, "--out=out")["cycles"]
    assert output() == 105
    assert report(*arguments, "--custom-cycles=step=1300")["cycles"] == by_library + 5 * 300
    write("steps.graph", STEPS.replace('"step"', '"step", cycles=1100'))
    assert report(*arguments)["cycles"] == by_library + 5 * 100
    assert report(*arguments, "--custom-cycles=step=1000")["cycles"] == by_library


def test_a_model_alone_compiles_and_loads_nothing(cache):
    library()
    model = write("step.graph", STEP.replace('"step"', '"my ops; $x.c"'))
    for mode in ["check", "timed", "functional", "timing", "golden"]:
        assert "'my ops; $x.c' is not registered" in refusal("run", model, f"--mode={mode}")
    assert not cache.exists()
    assert "those that are: divide, step" in refusal("run", model, library())


def test_init_custom_op_insists_on_a_loaded_operator():
    model = write("step.graph", f'afe.init_custom_op(func_name="divide")\n{STEP}')
    assert "'divide' is not registered" in refusal("run", model, MEDIAN)
    assert report(model, library())["bit_exact"]


def test_a_model_that_states_the_cost_is_timed_without_the_code():
    model = write("step.graph", STEP.replace('"step"', '"step", cycles=5000'))
    assert report(model, "--mode=timing")["cycles"] == report(model, library())["cycles"]
    assert "'step' is not registered" in refusal("run", model)


def test_the_cache_goes_by_content_headers_included(cache):
    arguments = [write("step.graph", STEP), given("x", 1, np.int32), "--mode=golden", "--out=out"]
    stamps = []
    for step in [7, 8, 7]:
        report(*arguments, library(step))
        assert output() == 1 + step
        stamps.append({file: file.stat().st_mtime_ns for file in cache.iterdir()})
    assert [len(files) for files in stamps] == [1, 2, 2]
    assert stamps[1] == stamps[2]


def test_a_shared_library_is_loaded_as_it_is(cache):
    library()
    header = Path("mlasim/mlasim_custom.h")
    header.parent.mkdir()
    header.write_text((ROOT / "sim/run/mlasim_custom.h").read_text())
    command = ["c++", "-x", "c++", "-shared", "-fPIC", "-I.", "my ops; $x.c", "-o", "ops.so"]
    subprocess.run(command, check=True, timeout=TIMEOUT_SECONDS)
    report(write("step.graph", STEP), "--custom=ops.so", given("x", 1, np.int32), "--out=out")
    assert output() == 8
    assert not cache.exists()


LIBRARY = "#include <mlasim/mlasim_custom.h>\nconst mlasim_custom_library mlasim_custom_operators"


@pytest.mark.parametrize(
    ("name", "text", "complaint"),
    [
        ("ops.c", "int broken(", "ops.c: does not compile:\n"),
        ("ops.c", "int unrelated;", "lists no operators with MLASIM_CUSTOM_OPERATORS"),
        ("ops.c", LIBRARY + " = {2};", "has version 2 of the interface"),
        ("ops.c", LIBRARY + " = {1};", "lists no operators"),
        ("ops.so", "text", "cannot be loaded as a shared library"),
    ],
)
def test_a_file_that_is_no_library_of_operators_is_refused(name, text, complaint):
    assert complaint in refusal("run", write("step.graph", STEP), f"--custom={write(name, text)}")


@pytest.mark.parametrize(
    ("option", "complaint"),
    [
        ("--custom=missing.c", "missing.c"),
        (MEDIAN, "'example.median' is listed in"),
        ("--custom-cycles=example.median", "takes NAME=N"),
        ("--custom-cycles=example.median=1e3", "takes NAME=N"),
        ("--custom-cycles=example.median=-1", "must cost from 0 to 4294967295 cycles"),
        ("--custom-cycles=other=1", "'other' is not registered"),
    ],
)
def test_bad_options_are_refused(option, complaint):
    assert complaint in refusal("run", EXAMPLE / "model.graph", MEDIAN, option)


@pytest.mark.parametrize("program", ["program.mla", "program.s"])
def test_a_program_of_version_2_keeps_its_calls_and_states(program):
    x = np.array([[5, -3, 9, 0, 7, 7, -8, 1], [2, 2, 40, 3, -1, 6, 6, 0]], np.int8)
    arguments = [SAMPLES / program, given("x", x, np.int8), "--frames=2", "--out=out"]
    assert "'example.median' is not registered" in refusal("run", *arguments)
    assert report(*arguments, MEDIAN)["cycles"] > 2 * 600
    assert output().tolist() == [[1] * 8, median(x, 3)[0].tolist()]


def test_version_2_is_written_only_where_it_is_needed():
    listing = mlasim("disasm", SAMPLES / "program.mla").out
    assert listing.startswith(".version 2\n")
    assert "\n.tensor before int8 [8] state=true\n" in listing
    mlasim("asm", write("again.s", listing), "-o", "again.mla")
    assert mlasim("disasm", "again.mla").out == listing
    mlasim("asm", SAMPLES / "../v1/program.s", "-o", "plain.mla")
    assert [Path(name).read_bytes()[8] for name in ["again.mla", "plain.mla"]] == [2, 1]


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("call=0", "call=1", "refers to custom call 1, but there are 1"),
        ("operand_bytes=8", "operand_bytes=4", "has 4 bytes of operands, but its call has 8"),
        (".result int8", ".result int16", "has 8 bytes of results, but its call has 16"),
        (".result", "#", "needs a name and a result"),
        (".call", "#", "no .call comes before this line"),
    ],
)
def test_a_host_instruction_must_fit_its_call(old, new, complaint):
    source = write("bad.s", (SAMPLES / "program.s").read_text().replace(old, new))
    assert complaint in refusal("asm", source, "-o", "bad.mla")


def test_init_custom_op_takes_the_apis_parameters():
    words = ["op", "afe.init_custom_op", "--attr=output_shape=[4]", "--attr=force_compile=false"]
    assert "'absent' is not registered" in refusal(*words, "--attr=func_name=absent", MEDIAN)
