"""Random programs, and the shrinking of those that fail."""

import json
import re
import shlex
from pathlib import Path

import pytest

from harness import mlasim, refusal, report
from locations import MLASIM
from tiny_models import dense

# Each edit to a program's text makes the model do what a wrong chip would.
BUGS = {
    "rounding": (r"rounding=ties-to-even", "rounding=ties-away"),
    "saturation": (r"(rescale .*) max=-?\d+", r"\1"),
    "sign": (r"(reduce .*input=)uint8", r"\1int8"),
    "zero point": (r"weight_zero_point=-128", "weight_zero_point=-127"),
    "padding": (r"(pool .*) pad_value=-?\d+", r"\1"),
    "stride": (r"(depthwise .*) window.stride=\d,\d", r"\1"),
    "accumulation": (r"(conv .*) start=output", r"\1"),
    "table index": (r"(table .*input=)uint8", r"\1int8"),
}


def coverage(*options: object) -> dict:
    return json.loads(mlasim("generate", *options, "--json=-").out)


def instructions(path: str | Path) -> list[str]:
    return re.findall(r"^  (\w+)", Path(path).read_text(), re.MULTILINE)


def outputs(program: Path, folder: str) -> list[bytes]:
    mlasim("run", program, "--mode=functional", "--out", folder)
    return [file.read_bytes() for file in sorted(Path(folder).iterdir())]


def script(text: str) -> str:
    Path("my test").write_text(f"#!/bin/sh\n{text}\n")
    Path("my test").chmod(0o755)
    return "'./my test' {}"


def has_line(pattern: str) -> str:
    return script(f'! grep -Eq {shlex.quote(pattern)} "$1"')


def test_a_seed_gives_one_program_however_it_is_asked_for():
    mlasim("generate", "--seed=7", "--count=3", "--out=many")
    assert sorted(file.name for file in Path("many").iterdir()) == [f"seed_{n}.s" for n in "789"]
    assert mlasim("generate", "--seed=8").out == Path("many/seed_8.s").read_text()
    assert Path("many/seed_7.s").read_text() != Path("many/seed_8.s").read_text()
    mlasim("generate", "--seed=8", "-o", "one.mla")
    assert mlasim("disasm", "one.mla").out == Path("many/seed_8.s").read_text()


@pytest.mark.parametrize("machine", ["tile", "small", "modalix"])
def test_programs_give_the_same_results_under_any_timing(machine):
    mlasim("generate", "--machine", machine, "--instructions=all", "--count=4", "--out=programs")
    programs = list(Path("programs").iterdir())
    assert len(programs) == 4
    for program in programs:
        expected = outputs(program, f"{program.stem}/untimed")
        slow = ["--set=vector.lanes=1", "--set=sequencer.queue_depth=1"]
        mlasim("run", program, *slow, "--out", f"{program.stem}/slow")
        assert [f.read_bytes() for f in sorted(Path(program.stem, "slow").iterdir())] == expected


@pytest.mark.parametrize(("machine", "count"), [("tile", 400), ("small", 400)])
def test_enough_programs_reach_every_instruction_and_corner(machine, count):
    found = coverage("--machine", machine, "--count", count)
    missed = [bin for bin in found["bins"] if bin["hits"] == 0]
    assert [bin for bin in missed if "sequencer" not in bin["name"]] == []
    assert sum(group["bins"] - group["hit"] for group in found["coverage"].values()) == len(missed)


def test_coverage_counts_what_ran():
    found = coverage("--seed=5", "--without=branch", "-o", "one.s")
    hits = {bin["name"]: bin["hits"] for bin in found["bins"] if bin["group"] == "instructions"}
    assert hits == {name: instructions("one.s").count(name) for name in hits}
    assert 0 in hits.values()
    run = report("one.s")
    assert (found["cycles"], found["instructions"]) == (run["cycles"], run["instructions"])


def test_only_the_chosen_instructions_are_used():
    mlasim("generate", "--cases=200", "-o", "default.s")
    assert "convert" not in instructions("default.s")
    assert "float" not in Path("default.s").read_text()
    mlasim("generate", "--instructions=Pool, table,alu", "--without=alu", "-o", "few.s")
    assert set(instructions("few.s")) - {"sync"} == {"pool", "table", "copy"}


@pytest.mark.parametrize("bug", BUGS)
def test_three_dozen_programs_show_a_bug_in_their_outputs(bug):
    mlasim("generate", "--count=36", "--out=programs")
    for program in sorted(Path("programs").iterdir()):
        wrong, edits = re.subn(*BUGS[bug], program.read_text())
        Path("wrong.s").write_text(wrong)
        name = program.stem
        if edits and outputs(program, f"{name}/right") != outputs(Path("wrong.s"), f"{name}/wrong"):
            return
    pytest.fail("no program shows it")


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (["--instructions=jump"], "unknown instruction 'jump'"),
        (["--without=all"], "no instruction is left"),
        (["--count=2", "-o", "one.s"], "--output takes one program"),
    ],
)
def test_what_cannot_be_generated_is_refused(options, complaint):
    assert complaint in refusal("generate", *options)


def test_a_rounding_bug_seen_only_in_outputs_shrinks_to_one_element():
    run = f"{shlex.quote(str(MLASIM))} run --mode=functional"
    command = script(
        'rm -rf right wrong; sed s/ties-to-even/ties-away/ "$1" > wrong.s\n'
        f'{run} "$1" --out right && {run} wrong.s --out wrong || exit 2\n'
        "[ ! -d right ] || diff -r right wrong"
    )
    mlasim("generate", "--instructions=rescale,conv,alu", "--cases=60", "-o", "big.s")
    mlasim("shrink", "big.s", "--command", command)
    assert len(instructions("big.shrunk.s")) <= 5
    (rescale,) = re.findall(r"^  rescale .*", Path("big.shrunk.s").read_text(), re.MULTILINE)
    assert "ties-to-even" in rescale
    assert "shape" not in rescale


def test_a_compiled_network_shrinks_to_the_same_with_any_number_of_jobs():
    mlasim("compile", dense(), "--machine=small", "-o", "dense.mla")
    Path("dense.s").write_text(mlasim("disasm", "dense.mla").out)
    for jobs in [1, 3]:
        mlasim("shrink", "dense.s", "--command", has_line("^  conv"), "-j", jobs, "-o", f"{jobs}.s")
    assert Path("1.s").read_text() == Path("3.s").read_text()
    assert set(instructions("1.s")) == {"copy", "conv"}
    assert len(instructions("1.s")) <= 5
    mlasim("run", "1.s")


def test_a_failure_that_needs_a_branch_keeps_it():
    mlasim("generate", "--instructions=branch,scalar,store,alu", "-o", "big.s")
    mlasim("shrink", "big.s", "--command", has_line("^  branch"), "-o", "small.s")
    assert "branch" in instructions("small.s")
    assert len(instructions("small.s")) <= 5
    mlasim("run", "small.s")


@pytest.mark.parametrize(
    ("first", "other", "options"),
    [
        ("exit 1", "exit 4", []),
        ('echo "line $(wc -l < "$1"): wrong sum" >&2; exit 1', "echo crash >&2; exit 1", []),
        ("echo FAILED", "echo passed", ["--match=FAILED"]),
    ],
)
def test_another_failure_does_not_count(first, other, options):
    mlasim("generate", "--instructions=pool,table", "-o", "big.s")
    command = script(f'if grep -q "^  pool" "$1"; then {first}; else {other}; fi')
    mlasim("shrink", "big.s", "--command", command, *options, "-o", "small.s")
    assert [name for name in instructions("small.s") if name != "copy"] == ["pool"]


def test_a_hang_is_a_failure_and_the_tests_are_bounded():
    mlasim("generate", "-o", "big.s")
    done = mlasim(
        "shrink", "big.s", "--command", script("sleep 60"), "--timeout=0.05", "--max-tests=3"
    )
    assert "after 3 tests, which is --max-tests; the command still timed out" in done.out


@pytest.mark.parametrize(
    ("text", "command", "complaint"),
    [
        ("sync", "true", "the command passes"),
        ("sync", "./missing {}", "./missing"),
        ("sync wait=s0", "false", "deadlock: "),
    ],
)
def test_what_cannot_be_shrunk_is_refused(text, command, complaint):
    Path("t.s").write_text(f".machine tile\n.core tile(0,0)\n{text}\n")
    assert complaint in refusal("shrink", "t.s", "--command", command)
    assert not Path("t.shrunk.s").exists()
