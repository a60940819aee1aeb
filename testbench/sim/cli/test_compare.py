"""`run --trace` and `compare`, on traces."""

import gzip
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

import tiny_models
from harness import mlasim, refusal
from locations import MLASIM, ROOT
from trace_files import (
    HEADER,
    INPUT,
    OUTPUT,
    RESULTS,
    as_bus,
    as_rtl,
    compared,
    divergence,
    rescale_trace,
    save,
    spoil,
    verdicts,
    whole,
)

PRODUCTS = INPUT.astype(np.int64).ravel() * 3
UNCLAMPED = (PRODUCTS + 2) >> 2
Y = UNCLAMPED.clip(-128, 127)


def index(position) -> list[int]:
    return [int(i) for i in np.unravel_index(position, INPUT.shape)]


def looks_like(found: dict) -> str:
    (diagnosis,) = found["diagnoses"]
    return f"{diagnosis['kind']}; {diagnosis['message']}"


def test_the_trace_holds_the_bytes_that_numpy_computes():
    written = [line.split()[-1] for line in rescale_trace() if re.match("write .* dram ", line)]
    assert b"".join(bytes.fromhex(data)[::-1] for data in written) == Y.astype(np.int8).tobytes()


def test_beats_and_interleaving_do_not_matter():
    lines = as_rtl(rescale_trace(), beat=3)
    result = compared("model.trace", save(lines), "--tolerance", 0)
    assert verdicts(result) == ["pass"] * 3
    assert (result["instructions"], result["bytes"]) == (3, 512 + 128 + 128)
    by_unit = sorted(lines[1:-1], key=lambda line: line.split()[2], reverse=True)
    assert compared("model.trace", whole(*by_unit))["passed"]


@pytest.mark.parametrize("machine", ["small", "modalix"])
def test_an_untimed_run_is_a_legal_reordering(machine):
    for mode in ["timed", "functional", "timing"]:
        options = ["--machine", machine, "--frames", 2, "--mode", mode, "--trace-reads"]
        mlasim("run", tiny_models.dense(), *options, "--trace", f"{mode}.trace.gz")
    for pair in [("timed", "functional"), ("functional", "timed")]:
        result = compared(*(f"{mode}.trace.gz" for mode in pair), "--reads")
        assert verdicts(result) == ["pass", "pass", "not checked"]
    result = compared("timing.trace.gz", "timed.trace.gz", "--tolerance", 0)
    assert verdicts(result) == ["not checked", "pass", "pass"]


def test_a_write_may_follow_its_retire_within_the_cycle():
    lines = as_rtl(rescale_trace())[1:-1]
    lines.sort(key=lambda line: (int(line.split()[1]), line.startswith("write")))
    assert compared("model.trace", whole(*lines))["passed"]


def test_a_multicast_equals_a_write_to_each_tile():
    expected = whole("write 1 e 0 tile(0-1,0) 0 aa", "retire 1 e 0", path="a")
    first, second = (f"write 1 e 0 tile({row},0) 0 aa" for row in [0, 1])
    assert compared(expected, whole(first, second, "retire 1 e 0"))["bytes"] == 2
    assert divergence(expected, whole(first, "retire 1 e 0"))["memory"] == "tile(1,0)"


@pytest.mark.parametrize("view", [as_rtl, as_bus])
def test_a_wrong_rounding_is_placed_and_named(view):
    rescale_trace()
    found = divergence("model.trace", save(view(rescale_trace("other", "rounding=toward-zero"))))
    truncated = np.trunc(PRODUCTS / 4).clip(-128, 127)
    first = np.flatnonzero(truncated != Y)[0]
    assert (found["layer_name"], found["tensor"], found["element"]) == ("scale", "y", index(first))
    assert (int(found["expected"]), int(found["actual"])) == (Y[first], truncated[first])
    assert found["instruction"] == (1 if view is as_rtl else 2)
    assert looks_like(found) == "rounding; rounding: 'toward-zero' reproduces all 128 values"


def test_the_message_has_the_place_the_values_and_what_came_before():
    lines = as_rtl(rescale_trace())
    spoilt = spoil(lines, f" {RESULTS + 8:x} ", lambda at, data: (at, [data[0] ^ 0x55, *data[1:]]))
    outcome = mlasim("compare", "model.trace", save(spoilt), status=1)
    load, scale, _ = (line for line in lines if line.startswith("retire"))
    cycle = scale.split()[1]
    assert f"layer 0 (scale), tile(0,0).vector #0, instruction 1, cycle {cycle}:" in outcome.err
    assert f"[0,0,1,0] of y: expected {Y[8]}, actual {Y[8] ^ 0x55}\n" in outcome.err
    assert outcome.err.endswith(f"    {load}\n")
    assert re.match("values +FAIL.*\norder +pass\ntiming +not checked", outcome.out)


def replaced_by(values):
    content = values.astype(np.int8).tobytes()
    return lambda at, data: (at, content[at % OUTPUT :][: len(data)])


FAULTS = {
    "saturation; missing saturation: wrapping": replaced_by(UNCLAMPED),
    "saturation; .* held to -100..90": replaced_by(Y.clip(-100, 90)),
    "saturation; .* only values at a limit": replaced_by(Y.clip(-127, 127)),
    "offset; .* off by \\+3": replaced_by((UNCLAMPED + 3).clip(-128, 127)),
    "stuck-bit; .* bit 5 of each 8-bit word is always 0": replaced_by(Y & ~32),
    "stuck-bit; .* bit 18 of each 32-bit word is always 1": replaced_by(Y | [0, 0, 4, 0] * 32),
    "shifted-address; .* 16 bytes too high": lambda at, data: (at + 16, data),
    "shifted-address; .* 512 bytes too low": lambda at, data: (at - 512, data),
    "byte-order; .* word of 4": lambda at, data: (at, data[::-1]),
}


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize(("view", "where"), [(as_rtl, ".vector"), (as_bus, " dram ")])
def test_the_kind_of_fault_is_told(fault, view, where):
    spoilt = spoil(view(rescale_trace()), where, FAULTS[fault])
    assert re.match(fault, looks_like(divergence("model.trace", save(spoilt))))


def test_noise_is_given_no_diagnosis():
    noise = replaced_by(np.random.default_rng(1).integers(-128, 128, 128))
    spoilt = spoil(as_rtl(rescale_trace()), ".vector", noise)
    assert divergence("model.trace", save(spoilt))["diagnoses"] == []


def test_a_wrong_accumulator_is_followed_into_its_tensor():
    mlasim("run", tiny_models.dense(), "--machine", "tile", "--trace", "model.trace")
    lines = as_rtl(Path("model.trace").read_text().splitlines())
    sums = [i for i, line in enumerate(lines) if re.match(r"write \d+ \S+array", line)]
    lines[sums[5]] = re.sub(r"\w+$", "00012345", lines[sums[5]])
    found = divergence("model.trace", save(lines))
    assert (found["tensor"], found["element"], found["feeds_element"]) == ("hidden", [0, 5], True)
    assert found["actual"] == str(0x12345)


def last_result(lines: list[str]) -> int:
    return next(i for i, line in enumerate(lines) if f" {RESULTS + 124:x} " in line)


@pytest.mark.parametrize(
    ("edit", "kind", "element"),
    [
        (lambda line: line[:-1] + "x", "unknown", 124),
        (lambda line: line[:-3] + "Z" + line[-2:], "unknown", 125),
        (lambda line: line + " 7", "never-written", 127),
        (lambda line: line + " x", "unknown", None),
        (lambda line: line[:-8] + "00" + line[-8:], "stray-write", None),
    ],
)
def test_unknown_missing_and_stray_bytes_are_told_apart(edit, kind, element):
    lines = as_rtl(rescale_trace())
    lines[last_result(lines)] = edit(lines[last_result(lines)])
    found = divergence("model.trace", save(lines))
    assert (found["kind"], found["element"]) == (kind, element and index(element))


def test_x_under_a_low_strobe_is_harmless():
    expected = whole("write 1 - - m 10 0201", path="a")
    assert compared(expected, whole("write 1 - - m f xx0201xx 6"))["bytes"] == 2


def test_a_trace_cut_anywhere_is_cut_or_empty():
    text = Path(save(as_rtl(rescale_trace(), beat=64))).read_bytes()
    for size in [*range(0, len(text) - 1, 67), len(text) - 2]:
        Path("cut").write_bytes(text[:size])
        assert divergence("model.trace", "cut")["kind"] in ["cut", "empty"], size
    assert divergence("cut", "model.trace")["message"].startswith("the expected trace is cut")
    Path("cut.gz").write_bytes(gzip.compress(text)[:-200])
    assert divergence("model.trace", "cut.gz")["kind"] == "cut"


def test_a_wrong_value_is_not_hidden_by_a_later_cut():
    lines = spoil(as_rtl(rescale_trace()), ".vector", replaced_by(~Y))
    assert divergence("model.trace", save(lines[:-3]))["kind"] == "value"


def test_nothing_compared_never_passes():
    rescale_trace()
    assert divergence(whole(), whole())["kind"] == "empty"
    assert divergence("model.trace", save([]))["kind"] == "empty"
    assert divergence("model.trace", "model.trace", "--ignore", "*")["kind"] == "empty"
    assert not compared("model.trace", whole("write 1 - - sram 0 00"), status=1)["passed"]


def test_missing_and_surplus_instructions():
    lines = as_rtl(rescale_trace())[1:-1]
    found = divergence("model.trace", whole(*lines[:-1]))
    assert (found["kind"], found["instruction"]) == ("missing", 2)
    assert divergence("model.trace", whole(*lines, "retire 999 tile(0,0).dma -"))["sequence"] == 2
    assert "twice" in divergence("model.trace", whole(*lines, lines[-1]))["message"]


def test_another_program_or_input_is_refused():
    rescale_trace()
    mlasim("run", "p.mla", "--trace", "seeded")
    assert "different inputs" in refusal("compare", "model.trace", "seeded")
    rescale_trace("other", "rounding=floor")
    assert "different programs" in refusal("compare", "model.trace", "other")


def test_starting_before_a_signal_fails_order_alone():
    lines = [
        re.sub(r"(op=rescale start=)\d+", r"\g<1>10", line) for line in as_rtl(rescale_trace())
    ]
    result = compared("model.trace", save(lines), "--tolerance", 0, status=1)
    assert verdicts(result) == ["pass", "fail", "pass"]
    assert result["divergence"]["instruction"] == 1
    assert "before tile(0,0).dma #0" in result["divergence"]["message"]


@pytest.mark.parametrize(
    ("first", "second", "is_legal"),
    [
        ("retire 1 u 0", "retire 1 u 1", False),
        ("retire 1 u 0", "retire 1 v 0", True),
        ("write 1 - - m 0 01", "write 1 - - m 0 02", False),
        ("write 1 - - m 0 01", "write 1 - - m 1 02", True),
        ("item 1 s a=1 b=2", "item 1 s a=2 b=1", False),
        ("item 1 s a=1", "item 1 t a=2", True),
    ],
)
def test_order_matters_only_within_a_stream(first, second, is_legal):
    result = compared(
        whole(first, second, path="a"), whole(second, first), status=int(not is_legal)
    )
    assert verdicts(result)[:2] == ["pass", "pass" if is_legal else "fail"]


@pytest.mark.parametrize(
    ("options", "late"),
    [
        ("9", 0),
        ("10", 1),
        ("30", None),
        ("10%", 1),
        ("15%", None),
        ("10+10%", None),
        ("19 --align", 1),
    ],
)
def test_timing_is_held_to_its_tolerance(options, late):
    expected = whole("retire 100 u 0", "retire 200 u 1", path="a")
    arguments = [
        expected,
        whole("retire 110 u 0", "retire 230 u 1"),
        "--tolerance",
        *options.split(),
    ]
    result = compared(*arguments, status=int(late is not None))
    assert verdicts(result) == ["pass", "pass", "pass" if late is None else "fail"]
    assert (result["divergence"] or {}).get("sequence") == late
    assert result["drift_cycles"] == (20 if "align" in options else 30)


@pytest.mark.parametrize(
    ("expected", "actual", "enough", "too_little"),
    [
        ("item 1 s a=1 b=2", "item 1 s b=3 a=0x01", "--mask s.b", "--mask t.b"),
        ("retire 1 u 0 f=0x1f", "retire 1 u 0 f=17", "--mask f=0x0e", "--mask f=6"),
        ("write 1 - - m 4 0102", "write 1 - - m 4 ff02", "--mask m:5-9", "--mask m:0-4"),
        ("write 1 - - m 4 01", "write 1 - - m 4 00", "--mask data=1", "--mask data=2"),
        ("write 1 - - m 4 01", "write 1 - - m 84 01", "--mask address=0x80", "--mask address=1"),
        ("item 1 debug a=1", "item 1 debug a=2", "--ignore de*", "--ignore de"),
    ],
)
def test_masks(expected, actual, enough, too_little):
    files = [whole(expected, "item 2 z", path="a"), whole(actual, "item 2 z")]
    assert compared(*files, *enough.split())["passed"]
    assert not compared(*files, *too_little.split(), status=1)["passed"]


def test_faults_of_a_stream():
    def items(values, path="rtl.trace"):
        return whole(*(f"item - s data={value}" for value in values), path=path)

    values = [0x1000 + 77 * i for i in range(20)]
    expected = items(values, "a")
    found = divergence(expected, items(values[:7] + values[8:]))
    assert (found["sequence"], found["diagnoses"][0]["kind"]) == (7, "dropped")
    assert looks_like(divergence(expected, items([*values[:3], 5, *values[3:]]))).startswith(
        "inserted"
    )
    assert "bit 9 " in looks_like(divergence(expected, items(v | 512 for v in values)))


def test_a_bus_may_read_more_but_not_other_data():
    expected = whole("read 1 - - m 1 bb", "write 2 - - m 9 00", path="a")
    assert compared(expected, whole("read 1 - - m 0 ccbbaa", "write 2 - - m 9 00"), "--reads")[
        "passed"
    ]
    wrong = whole("read 1 - - m 0 ccb0aa", "write 2 - - m 9 00")
    assert compared(expected, wrong)["passed"]
    assert divergence(expected, wrong, "--reads")["actual"] == "0xb0"


def test_instructions_and_a_late_bus_in_one_trace():
    retires = [f"retire {i} u {i}" for i in range(11_000)]
    expected = whole(*retires[:-1], "write 10999 u 10999 dram 0 aa", retires[-1], path="a")
    actual = whole(*retires, "write 11000 - - dram 0 aa")
    assert "--bus dram" in refusal("compare", expected, actual)
    assert compared(expected, actual, "--bus", "dram")["bytes"] == 1


@pytest.mark.parametrize("ending", ["\r\n", "\r"])
def test_a_trace_as_other_tools_save_it(ending):
    lines = [
        line.upper().replace(" ", " \t").replace("=", "=  ") for line in as_rtl(rescale_trace())
    ]
    text = "\ufeff" + ending.join(["# last night's run", "", *lines])
    for content in [text.encode(), gzip.compress(text.encode())]:
        command = [MLASIM, "compare", "model.trace", "-", "--tolerance", "0"]
        assert subprocess.run(command, input=content, capture_output=True).returncode == 0


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["mlasim-trace 2"], "bad:1: the trace has version 2"),
        (["hello"], "not a trace"),
        ([HEADER, "retired 1 u 0"], "bad:2: unknown kind of line"),
        ([HEADER, "retire -1 u 0"], "the cycle must be"),
        ([HEADER, "retire 1 u"], "ends where the sequence number should be"),
        ([HEADER, "write 1 u 0 m 0 fg"], "the data must be hexadecimal"),
        ([HEADER, f"write 1 u 0 m {'f' * 17} 00"], "over 64 bits"),
        ([HEADER, "item 1 s loose"], "expected KEY=VALUE"),
        ([HEADER, "end 9 status=fatal"], "bad:2: the status must be"),
        ([HEADER, "end", "retire 1 u 0"], "goes on after"),
    ],
)
def test_a_malformed_trace_is_refused_by_line(lines, message):
    assert message in refusal("compare", whole("retire 1 u 0"), save(lines, "bad"))


@pytest.mark.parametrize(
    "options",
    ["--tolerance soon", "--tolerance 5", "--mask m:9-1", "--mask f=0", "--json rtl.trace"],
)
def test_bad_options_are_refused(options):
    assert refusal("compare", whole("retire - u 0"), "rtl.trace", *options.split())


def test_a_version_1_trace_still_reads():
    sample = ROOT / "testbench/formats/v1/run.trace"
    result = compared(sample, sample, "--reads", "--tolerance", 0)
    assert (result["instructions"], result["items"], result["bytes"]) == (2, 1, 13)
    mlasim("trace", "convert", sample, "-o", "copy.gz")
    assert compared(sample, "copy.gz", "--reads", "--tolerance", 0) == result
    wrong = sample.read_text().replace("04030201", "04090201")
    found = divergence(sample, save(wrong.splitlines()))
    assert (found["layer_name"], found["element"]) == ('a "layer"', [0, 2])


def test_a_machine_and_a_program_keep_the_checksums_of_the_first_release():
    Path("old.s").write_text(
        ".machine tile\n.core tile(0,0)\nfill shape=512 signal=s0\n"
        "conv input_channels=2 input=0[1] output=int32:512 wait=s0 signal=s1\n"
        "table output=int8:516 wait=s1\n"
    )
    mlasim("run", "old.s", "--trace=same.trace")
    assert "machine 8670b3fa name=tile\nprogram 6456f5fc\n" in Path("same.trace").read_text()
    mlasim("run", "old.s", "--set=array.int16_cycles=3", "--trace=other.trace")
    assert "machine 8670b3fa" not in Path("other.trace").read_text()


def test_a_program_that_reads_unwritten_memory_has_its_own_message():
    actual = save(as_rtl(rescale_trace()))
    Path("p.s").write_text(Path("p.s").read_text().replace("int32:0x0", "int32:0x100"))
    mlasim("asm", "p.s", "-o", "p.mla")
    mlasim("run", "p.mla", "--input", "x.npy", "--trace", "model.trace", status=3)
    found = divergence("model.trace", actual)
    assert (found["kind"], found["instruction"]) == ("never-written", 1)
    assert "reads data that was never written" in found["message"]


def test_a_memory_that_a_trace_cannot_show_is_pointed_out():
    actual = save([line for line in as_rtl(rescale_trace()) if " tile(0,0) " not in line])
    assert "--ignore" in compared("model.trace", actual, status=1)["notes"][0]
    assert compared("model.trace", actual, "--ignore", "tile(0,0)")["bytes"] == 128


@pytest.mark.parametrize(
    "words",
    ["0X000000 0011", "0x000000 0011", "0X1 0011", "0 0X11", "0 0x11", "0 0011 0X", "0 0011 0x"],
)
def test_an_unknown_second_digit_is_no_prefix(words):
    expected = whole("write 1 - - m 0 0011", path="a")
    assert divergence(expected, whole(f"write 1 - - m {words}"))["kind"] == "unknown"
    mlasim("trace", "convert", "rtl.trace", "-o", "copy")
    assert divergence(expected, "copy")["kind"] == "unknown"


def test_unknown_expected_data_is_not_counted_as_compared():
    expected = whole("write 1 - - m 0 xx11", path="a")
    result = compared(expected, whole("write 1 - - m 0 2211"))
    assert (result["bytes"], len(result["notes"])) == (1, 1)
    for lines in [
        ["write 1 - - m 0 {}"],
        ["write 1 u 0 m 0 {}", "retire 1 u 0"],
        ["item 1 s a=0x{}"],
    ]:
        expected = whole(*(line.format("xx") for line in lines), path="a")
        assert (
            divergence(expected, whole(*(line.format("11") for line in lines)))["kind"] == "empty"
        )


def test_a_stopped_run_does_not_pass_for_a_finished_one():
    stopped = save([*as_rtl(rescale_trace())[:-1], "end status=stopped"])
    found = divergence("model.trace", stopped)
    assert (found["kind"], "stopped early" in found["message"]) == ("cut", True)
    assert compared(stopped, stopped)["passed"]


def test_a_late_first_instruction_is_refused():
    writes = [f"write {i} - - m {i:x} 00" for i in range(11_000)]
    expected = whole("retire 0 u 0 pc=0", *writes, path="a")
    actual = whole(*writes, "retire 11000 u 0 pc=7")
    assert "actual trace's first instruction" in refusal("compare", expected, actual)
    assert "expected trace's first instruction" in refusal("compare", actual, expected)
    assert compared(expected, actual, "--ignore", "u")["bytes"] == 11_000


def test_a_tolerance_needs_a_cycle_on_every_event():
    expected = whole("retire 1 u 0", "retire 2 u 1", path="a")
    actual = whole("retire 1 u 0", "retire - u 1")
    assert "no cycle for 1 event" in refusal("compare", expected, actual, "--tolerance", 5)
