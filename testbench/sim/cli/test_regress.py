"""`mlasim regress`."""

import json
import shutil
import time
from pathlib import Path
from xml.etree import ElementTree

import pytest

import tiny_models
from harness import mlasim, refusal
from locations import ROOT
from trace_files import HEADER, as_rtl, rescale_program, rescale_trace, save, whole

COMMON = 'program = "p.mla"\ninput = "x.npy"\n'


def suite(*tests: dict, common: str = COMMON) -> str:
    tables = (
        "[[test]]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in test.items())
        for test in tests
    )
    Path("suite.toml").write_text(common + "".join(tables))
    return "suite.toml"


def regress(path: str, *options: object, status: int = 0) -> dict:
    tests = json.loads(mlasim("regress", path, *options, "--json", "-", status=status).out)["tests"]
    return {test["name"]: test for test in tests}


def test_failures_are_grouped_and_written_as_junit():
    save(as_rtl(rescale_trace("other", "rounding=floor")), "floor.trace")
    save(as_rtl(rescale_trace()), "good.trace")
    save(as_rtl(rescale_trace())[:-2], "cut.trace")
    path = suite(
        {"name": "cut", "actual": "cut.trace"},
        {"name": "good", "command": "cp good.trace {trace}", "tolerance": 0},
        {"name": "a", "actual": "floor.trace"},
        {"name": "b", "command": ["cp", "floor.trace", "{trace}"]},
        {"name": "lost", "actual": "nowhere.trace"},
    )
    out = mlasim("regress", path, "--junit", "r.xml", status=1).out
    assert (
        "\n\n2 tests: value in rescale, looks like rounding\n  a, b\n    mismatch: layer 0" in out
    )
    assert out.endswith("5 tests: 1 passed, 3 failed, 1 error\n")
    (junit,) = ElementTree.parse("r.xml").getroot()
    assert [junit.get(key) for key in ["tests", "failures", "errors"]] == ["5", "3", "1"]
    tags = [[child.tag for child in case] for case in junit]
    assert tags == [["failure"], [], ["failure"], ["failure"], ["error"]]
    assert sorted(p.name for p in Path("regress-out").iterdir()) == ["a", "b", "cut", "lost"]
    assert list(regress(path, "--only", "g*")) == ["good"]


def test_bless_stores_a_trace_that_later_runs_are_held_to():
    rescale_program()
    path = suite({"name": "t", "expected": "stored/{name}.trace.gz", "tolerance": 0})
    assert "--bless writes it" in regress(path, status=2)["t"]["detail"]
    assert regress(path, "--bless")["t"]["outcome"] == "blessed"
    assert regress(path)["t"]["outcome"] == "passed"
    Path(path).write_text(Path(path).read_text() + 'set = "l1.latency_cycles=9"')
    assert regress(path, status=1)["t"]["signature"] == "timing in copy"


def test_bless_spares_what_it_should():
    save(as_rtl(rescale_trace())[:-1], "cut.trace")
    kept = {name: Path(name).read_text() for name in ["model.trace", "cut.trace", "p.s"]}
    path = suite(
        {"name": "cut", "expected": "model.trace", "actual": "cut.trace"},
        {"name": "foreign", "expected": "p.s"},
        {"name": "rtl", "actual": "cut.trace"},
    )
    outcomes = [test["outcome"] for test in regress(path, "--bless", status=1).values()]
    assert outcomes == ["failed", "error", "failed"]
    assert kept == {name: Path(name).read_text() for name in kept}


def is_running(pid: int) -> bool:
    """A zombie has no command line."""
    try:
        return Path(f"/proc/{pid}/cmdline").read_bytes() != b""
    except (FileNotFoundError, ProcessLookupError):
        return False


def test_a_time_out_kills_the_commands_children():
    command = ["sh", "-c", "sleep 400 & echo $! > pid; mv pid child; wait"]
    for seconds in [1, 10, 100]:  # A busy host may not get as far as the child in the first.
        path = suite({"command": command, "self_checking": True, "timeout": seconds}, common="")
        assert regress(path, status=1)["test"]["signature"] == "the command timed out"
        if Path("child").exists():
            break
    deadline = time.monotonic() + 30
    while is_running(int(Path("child").read_text())):
        assert time.monotonic() < deadline, "the child outlived the test"
        time.sleep(0.01)


def test_tests_run_at_once():
    def meets(mine, other):
        script = f"touch {mine}; until [ -e {other} ]; do sleep 0.02; done"
        return {"name": mine, "command": ["sh", "-c", script]}

    path = suite(meets("a", "b"), meets("b", "a"), common="self_checking = true\ntimeout = 30\n")
    assert len(regress(path, "--jobs", 2)) == 2


def test_names_stay_text():
    name = "../$(touch x); {work} <&\"'>\x1b[2J\uffff"
    command = ["sh", "-c", 'printf %s "$0" > seen; printf "]]>\\001\\377"; exit 4', "{name}"]
    path = suite({"name": name, "command": command, "self_checking": True}, common="")
    out = mlasim("regress", path, "--junit", "r.xml", status=1).out
    assert Path("seen").read_text() == name
    assert "\x1b" not in out
    assert {p.name for p in Path().iterdir()} == {"suite.toml", "seen", "r.xml", "regress-out"}
    assert "status 4" in ElementTree.parse("r.xml").find(".//failure").get("message")


def test_a_command_gets_stimulus_and_may_print_its_trace():
    rescale_program()
    test = {"command": "cat expected.trace", "folder": "{stimulus}", "actual": "{log}"}
    assert regress(suite(test))["p"]["outcome"] == "passed"


def test_a_stale_trace_does_not_pass():
    rescale_trace()
    result = regress(suite({"command": "true", "actual": "model.trace"}), status=1)
    assert result["p"]["signature"] == "the command wrote no trace"


def test_a_folder_of_the_users_is_never_emptied():
    rescale_trace()
    Path("p").mkdir()
    whole(path="p/mine")
    assert (
        "left alone"
        in regress(suite({"actual": "model.trace"}), "--out", ".", status=2)["p"]["detail"]
    )
    assert Path("p/mine").exists()


@pytest.mark.parametrize("folder", ["examples/regression", "testbench/formats/v1"])
def test_the_example_and_the_suite_of_version_1(folder):
    shutil.copytree(ROOT / folder, "example")
    assert regress("example/suite.toml", "--bless")["stored-1"]["outcome"] == "blessed"
    assert [test["outcome"] for test in regress("example/suite.toml").values()] == ["passed"] * 5


@pytest.mark.parametrize(
    ("tests", "message"),
    [
        ([], "has no [[test]]"),
        ([{}], "suite.toml:3: there is nothing to compare"),
        ([{"command": "true"}], "must write {trace}"),
        ([{"command": "sim {trce}"}], "{trce} stands for nothing"),
        ([{"actual": "a", "timeuot": 1}], "unknown key 'timeuot'"),
        ([{"actual": "a", "timeout": 0}], "'timeout' is a number"),
        ([{"actual": "a"}, {"actual": "b"}], "already a test named 'p'"),
        ([{"actual": "a", "seeds": "5-1"}], "not a seed"),
        ([{"actual": "a", "seeds": "0-18446744073709551615"}], "limited to"),
    ],
)
def test_a_bad_suite_is_refused(tests, message):
    assert message in refusal("regress", suite(*tests))


def test_a_machine_is_a_preset_or_a_file_beside_the_suite():
    def suite_on(machine: str) -> Path:
        test = {"seeds": 1, "machine": machine, "command": "true", "self_checking": True}
        return Path(suite(test, common="")).rename("tests/suite.toml")

    Path("tests").mkdir()
    Path("tests/mine.toml").write_text(mlasim("machines", "tile", "--toml").out)
    for machine in ["Tile", "mine.toml"]:
        assert regress(suite_on(machine))["seed-1"]["outcome"] == "passed"
    assert "suite.toml:1: unknown machine 'tyle'" in refusal("regress", suite_on("tyle"))


@pytest.mark.parametrize(
    ("lines", "why"),
    [
        (["write 1 - - m 0 xx11", "end"], "X or Z"),
        (["write 1 - - m 0 xxxx", "end"], "empty"),
        (["retire 1 u 0 value=x", "end"], "X or Z"),
        (["item 1 s a=1 b=0x1z", "end"], "X or Z"),
        (["write 1 - - m 0 11", "end status=stopped"], "stopped early"),
    ],
)
def test_bless_refuses_a_reference_that_checks_too_little(lines, why):
    path = suite({"name": "t", "expected": "stored", "actual": save([HEADER, *lines])}, common="")
    assert why in regress(path, "--bless", status=1)["t"]["signature"]
    assert not Path("stored").exists()


def test_bless_takes_unknown_data_that_is_masked():
    test = {"name": "t", "expected": "stored", "actual": whole("write 1 - - m 0 xx11")}
    path = suite(test | {"mask": "m:1"}, common="")
    assert regress(path, "--bless")["t"]["outcome"] == "blessed"


def test_a_pass_says_what_it_left_out():
    rescale_trace()
    timing = {"actual": "model.trace", "options": "--mode timing"}
    path = suite({"name": "idle", **timing}, {"name": "timed", "tolerance": 0, **timing})
    results = regress(path, status=1)
    assert results["idle"]["signature"] == "neither values nor timing was judged"
    assert results["timed"]["outcome"] == "passed"
    notes = ["a trace is of timing mode, so has no values", "values: not checked"]
    assert results["timed"]["notes"] == notes
    out = mlasim("regress", path, status=1).out
    assert all(f"note on 1 test: {note}\n  timed\n" in out for note in notes)


def test_vectors_are_the_expected_side():
    def copying(role: str, **keys: object) -> dict:
        command = f"cp {{stimulus}}/{role}.hex {{work}}/d.hex"
        return {"name": role, "command": command, "actual": "{work}/d.hex", **keys}

    common = f'model = "{tiny_models.dense()}"\noptions = "--vectors --layer 0"\n'
    sums = copying("accumulators", tensor="accumulators", dump_base=0)
    results = regress(suite(copying("output"), sums, copying("input"), common=common), status=1)
    assert [test["outcome"] for test in results.values()] == ["passed", "passed", "failed"]
