"""`mlasim sweep`, against single runs of its points."""

import csv
import io
import itertools
import json
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from onnx import TensorProto, helper

from harness import mlasim, refusal, report
from locations import MLASIM, ROOT

SLOW = "--vary=frames=1,1000000"  # Its second point would take minutes.


@pytest.fixture(autouse=True)
def _models(_in_empty_folder):
    Path("a.csv").write_text("conv,18,18,3,3,32,32,1\n")
    Path("b.csv").write_text("fc,8,256,512\n")


def rows(text: str | None = None) -> list[dict]:
    return list(csv.DictReader(io.StringIO(text or Path("mlasim-sweep/sweep.csv").read_text())))


def resumed(*arguments: str) -> int:
    return mlasim("sweep", *arguments).out.count("(resumed)")


def test_an_open_dimension_reaches_each_point():
    x, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, ["n", 64]) for name in "xy")
    graph = helper.make_graph([helper.make_node("Exp", ["x"], ["y"])], "exp", [x], [y])
    Path("open.onnx").write_bytes(helper.make_model(graph).SerializeToString())
    mlasim("sweep", "open.onnx", "--dim=n=900", "--vary=mesh.rows=10")
    cycles = [report("open.onnx", f"--dim=n={n}")["cycles"] for n in (900, 1)]
    assert int(rows()[0]["cycles"]) == cycles[0] != cycles[1]


def test_each_point_is_the_run_with_its_settings():
    shared = ["--machine=small", "--set=dram.latency_ns=90", "--frames=2"]
    axes = ["--vary=mesh.rows+mesh.columns=1,3", "--vary", " L1.bytes = 16KiB, 1MiB,"]
    out = mlasim("sweep", "a.csv", "b.csv", *shared, *axes, "--vary=batch=1,2").out
    assert all(f"[{done:2}/16] " in out for done in range(1, 17))
    points = itertools.product(["a.csv", "b.csv"], ["1", "3"], ["16384", "1048576"], ["1", "2"])
    for row, (model, side, l1, batch) in zip(rows(), points, strict=True):
        assert list(row.values())[:6] == [model, side, side, l1, batch, "ok"]
        settings = [f"--set=mesh.{axis}={side}" for axis in ["rows", "columns"]]
        run = report(model, *shared, *settings, f"--set=l1.bytes={l1}", "--batch", batch)
        for key in ["cycles", "latency_us", "samples_per_second", "estimated_energy_uj"]:
            assert float(row[key]) == pytest.approx(run[key], rel=1e-9)
        assert json.loads(Path(row["report"]).read_text())["machine"] == run["machine"]


def test_the_cost_of_a_machine_by_hand():
    settings = ["mesh.rows=2", "mesh.columns=3", "array.rows=8", "array.columns=16"]
    settings += ["clock_mhz=500", "l1.bytes=32KiB", "l2.bytes=1MiB", "ev.memory.bytes=16KiB"]
    settings += ["ev.cores=2", "dram.channels=2", "dram.channel_bits=32", "dram.megatransfers=1000"]
    mlasim("sweep", "a.csv", *(f"--set={each}" for each in settings))
    (row,) = rows()
    assert float(row["peak_tops"]) == 0.768
    assert int(row["sram_bytes"]) == (6 * 32 + 1024 + 2 * 16) * 1024
    assert float(row["dram_peak_gb_per_s"]) == 8


def test_results_do_not_depend_on_the_jobs():
    results = []
    for jobs in [1, 5]:
        shutil.rmtree("mlasim-sweep", ignore_errors=True)
        mlasim("sweep", "a.csv", "--vary=machine=tile,small,mlsoc", "--vary=batch=1,3", "-j", jobs)
        results.append(rows())
    assert results[0] == results[1]
    assert len({row["cycles"] for row in results[0]}) == 6


@pytest.mark.parametrize(
    "objectives", [None, "latency_us", "latency_us,sram_bytes", "mac_utilization,cycles"]
)
def test_the_front_is_the_points_that_none_beats(objectives):
    axes = ["mesh.rows=1,2,4", "l1.bytes=16KiB,64KiB", "mesh.hop_cycles=1,9"]
    options = [f"--vary={axis}" for axis in axes] + ["--machine=small", "--json=points.json"]
    mlasim("sweep", "a.csv", "b.csv", *options, *(["--pareto", objectives] if objectives else []))
    sweep = json.loads(Path("points.json").read_text())
    keys = (objectives or "latency_us,peak_tops,sram_bytes").split(",")

    def costs(point):
        return [-point[key] if key == "mac_utilization" else point[key] for key in keys]

    def beats(a, b):
        no_worse = all(x <= y for x, y in zip(costs(a), costs(b), strict=True))
        return a["model"] == b["model"] and no_worse and costs(a) != costs(b)

    front = [not any(beats(other, each) for other in sweep["points"]) for each in sweep["points"]]
    assert [point["pareto"] for point in sweep["points"]] == front
    assert [row["pareto"] == "true" for row in rows()] == front
    assert 2 <= sum(front) < len(front)


def test_an_impossible_point_is_recorded_and_the_sweep_goes_on():
    Path("big.csv").write_text("fc,1,2048,2048\n")
    axes = ["--vary=dram.bytes=1MiB,1GiB", "--vary=mesh.rows=0,=many,2"]
    assert "1 ok, 5 impossible" in mlasim("sweep", "big.csv", *axes).out
    assert [row["status"] for row in rows()] == ["impossible"] * 5 + ["ok"]
    assert [row["mesh.rows"] for row in rows()] == ["0", "'=many", "2"] * 2
    assert "mesh.rows is 0" in rows()[0]["message"]
    assert "DRAM" in rows()[2]["message"]
    assert all((row["cycles"], row["pareto"]) == ("", "false") for row in rows()[:5])


def test_a_sweep_with_no_possible_point_fails():
    assert "no point could run" in mlasim("sweep", "a.csv", "--vary=batch=0", status=2).err
    assert rows()[0]["status"] == "impossible"


def test_a_point_that_takes_too_long_is_given_up():
    """The quick point runs beforehand, so that nothing has to end within the short time."""
    mlasim("sweep", "a.csv", "--vary=frames=1", "--timeout=200")
    start = time.monotonic()
    mlasim("sweep", "a.csv", "--vary=frames=1000000,999999,1", "--timeout=1", "--jobs=1")
    assert time.monotonic() - start >= 2  # Each point has a second of its own.
    assert [row["status"] for row in rows()] == ["timeout", "timeout", "ok"]


def processes_in(folder: Path) -> list[Path]:
    """Not a glob, which looks into each process, and raises if one has just ended."""
    processes = [each for each in Path("/proc").iterdir() if each.name.isdigit()]
    return [each for each in processes if is_link_to(each / "cwd", folder)]


def is_link_to(link: Path, folder: Path) -> bool:
    try:
        return link.readlink() == folder
    except OSError:
        return False


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_a_killed_sweep_leaves_no_process_and_resumes(how):
    folder = Path("work").resolve()
    folder.mkdir()
    command = [MLASIM, "sweep", Path("a.csv").resolve(), SLOW, "--jobs=2"]
    default_interrupt = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
    with subprocess.Popen(
        command, cwd=folder, stdout=subprocess.PIPE, preexec_fn=default_interrupt
    ) as sweep:
        first_line, running = sweep.stdout.readline(), len(processes_in(folder))
        sweep.send_signal(how)
    assert first_line.startswith(b"[1/2] ")
    assert running > 1
    deadline = time.monotonic() + 30
    while processes_in(folder):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    assert resumed(command[2], "--vary=frames=1,2", "--out=work/mlasim-sweep") == 1


def test_only_what_is_unchanged_is_resumed():
    Path("m.toml").write_text(mlasim("machines", "small", "--toml").out)
    Path("prices.toml").write_text("array_macs = 0.5\n")
    Path("rounding.toml").write_text('base = "litert"\n')
    files = ["--machine=m.toml", "--energy=prices.toml", "--arithmetic=rounding.toml"]
    options = ["a.csv", "b.csv", *files]
    axes = ["--vary=mesh.rows=1,2", "--vary=l2.banks=2"]
    assert resumed(*options, *axes) == 0
    first = rows()
    assert resumed(*options, *axes) == 4
    assert rows() == first
    assert resumed(*options, "--vary=l2.banks=2", "--vary=mesh.rows=2,3") == 2
    for change in ["--batch=2", "--frames=2", "--set=clock_mhz=77", "--mode=timed"]:
        assert resumed(*options, *axes, change) == 0

    Path(first[0]["report"]).write_text('{"schema_version": 1, "cyc')
    assert resumed(*options, *axes) == 3
    assert rows() == first

    Path("a.csv").write_text("conv,18,18,3,3,32,64,1\n")
    assert resumed(*options, *axes) == 2
    assert rows()[0]["cycles"] != first[0]["cycles"]
    for path in map(Path, ["m.toml", "prices.toml", "rounding.toml"]):
        path.write_text(path.read_text() + "\n")
        assert resumed(*options, *axes) == 0


def test_another_build_resumes_nothing():
    mlasim("sweep", "a.csv")
    for tail, expected in [(b"", 1), (b"\0", 0)]:
        with Path(shutil.copy(MLASIM, "other")).open("ab") as program:
            program.write(tail)
        out = subprocess.check_output(["./other", "sweep", "a.csv"], text=True)
        assert out.count("(resumed)") == expected


def test_a_model_that_changes_under_a_sweep_stops_it():
    """Each point but the first lasts until its time-out, so there are minutes for the change."""
    frames = ",".join(map(str, [1, *range(999_800, 1_000_000)]))
    command = [MLASIM, "sweep", "a.csv", f"--vary=frames={frames}", "--timeout=1", "--jobs=1"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as sweep:
        sweep.stdout.readline()
        Path("b.csv").replace("a.csv")
        assert b"a.csv changed during the sweep" in sweep.communicate()[1]
    assert sweep.returncode == 2


def test_standard_output_can_take_the_csv_alone():
    done = subprocess.run([MLASIM, "sweep", "a.csv", "--csv=-"], capture_output=True, text=True)
    assert [row["status"] for row in rows(done.stdout)] == ["ok"]
    assert done.stderr.startswith("[1/1] a.csv: ")


def test_the_sample_of_version_1_has_no_key_that_is_gone():
    sample = json.loads((ROOT / "testbench/formats/v1/sweep.json").read_text())
    mlasim("sweep", "a.csv", "--vary=mesh.rows=1", "--json=now.json")
    now = json.loads(Path("now.json").read_text())
    assert now["schema_version"] == sample["schema_version"]
    assert set(sample["points"][0]) <= set(now["points"][0]) == set(rows()[0])
    assert set(sample["columns"][-1]) <= set(now["columns"][-1])


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (["--vary=mesh.row=1,2"], "did you mean mesh.rows?"),
        (["--vary=mesh.rows"], "is not KEY=A,B,C"),
        (["--vary=mesh.rows=,"], "is not KEY=A,B,C"),
        (["--vary=batch=1", "--vary=Batch=2"], "batch is varied twice"),
        (["--vary=machine=small,missing.toml"], "missing.toml"),
        ([f"--vary={key}={'1,' * 101}" for key in ["batch", "frames"]], "at most 10000 points"),
        (["--set=mesh.rows=0"], "mesh.rows is 0"),
        (["missing.tflite"], "missing.tflite"),
        (["--mode=golden"], "needs cycles"),
        (["--pareto=speed"], "latency_us"),
        (["--jobs=0"], "--jobs"),
        (["--csv=./a.csv"], "would replace an input"),
        (["--csv=x", "--json=x"], "both write to x"),
        (["--out=b.csv"], "cannot make the folder"),
    ],
)
def test_a_bad_request_is_refused_before_any_point_runs(options, complaint):
    assert complaint in refusal("sweep", "a.csv", *options)
    assert not Path("mlasim-sweep").exists()
