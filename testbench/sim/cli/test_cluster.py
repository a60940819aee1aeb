"""`--scheduler` on a real Dask cluster, against the same commands on local processes."""

import json
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from PIL import Image

from dask_cluster import LOOPBACK, Cluster, Relay, wait_until
from harness import mlasim, refusal
from locations import MLASIM
from trace_files import as_rtl, rescale_trace, save


@pytest.fixture(autouse=True)
def _with_dask(_in_empty_folder, monkeypatch, home):
    monkeypatch.setenv("PYTHONPATH", str(home / "absent"))
    monkeypatch.setenv("MLASIM_PYTHON", sys.executable)
    Path("a.csv").write_text("conv,18,18,3,3,32,32,1\n")


@pytest.fixture(scope="module")
def home():
    """Outside pytest's folders. Its modules keep the hosts from using anything but Dask."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "absent").mkdir()
        for module in ["mlasim", "numpy", "pandas"]:
            Path(folder, "absent", f"{module}.py").write_text("raise ImportError")
        yield Path(folder)


@pytest.fixture(scope="module")
def cluster(home, tmp_path_factory):
    cluster = Cluster(home, hidden=tmp_path_factory.getbasetemp())
    yield cluster
    cluster.close()


def contents(*folders: str) -> dict[Path, bytes]:
    """Of their files, which are then removed."""
    paths = [path for folder in folders for path in Path(folder).rglob("*") if path.is_file()]
    found = {path: path.read_bytes() for path in paths}
    for folder in folders:
        shutil.rmtree(folder)
    return found


def model_with_external_data(path: Path) -> int:
    """Returns the size of that data."""
    weights = np.random.default_rng(0).normal(size=(1024, 512)).astype(np.float32)
    x = helper.make_tensor_value_info("x", TensorProto.FLOAT, [1, 1024])
    y = helper.make_tensor_value_info("y", TensorProto.FLOAT, [1, 512])
    node = helper.make_node("MatMul", ["x", "w"], ["y"])
    graph = helper.make_graph([node], "dense", [x], [y], [numpy_helper.from_array(weights, "w")])
    (path.parent / "blobs").mkdir(parents=True)
    onnx.save(helper.make_model(graph), path, save_as_external_data=True, location="blobs/w 1.bin")
    return weights.nbytes


def test_a_sweep_is_the_same_and_sends_a_model_once_though_a_worker_dies(cluster):
    model = Path("models/dense.onnx").resolve()
    size = model_with_external_data(model)
    np.save("b\U0001f600.npy", np.arange(8, dtype=np.float32))
    Path("add.graph").write_text(
        'input x: float32[1,8]\nconst b = "\\x62\\ud83d\\ude00.npy"\ny = tflite.add(x, b)\noutput y'
    )
    Path("m.toml").write_text(mlasim("machines", "small", "--toml").out)
    words = ["sweep", model, f"../{Path.cwd().name}/add.graph", "--machine", Path("m.toml")]
    words += ["--vary=mesh.rows=0,1,2", "--vary=dram.bytes=1MiB,8MiB,16MiB,32MiB"]
    assert "14 ok, 10 impossible" in mlasim(*words, "--json=mlasim-sweep/all.json").out
    local = contents("mlasim-sweep")

    cluster.reset(fatal_job=7)
    relay = Relay(int(json.loads(cluster.file.read_text())["address"].rpartition(":")[2]))
    mlasim(*words, "--json=mlasim-sweep/all.json", "--scheduler", relay.address)
    relay.server.close()
    assert contents("mlasim-sweep") == local
    assert len(cluster.alive()) == 1
    assert len({worker for worker, _, _ in cluster.jobs()}) == 2
    assert all(Path(folder).is_relative_to(cluster.home) for _, _, folder in cluster.jobs())
    assert relay.sent // size in [1, 2]  # Eight points read it.


def test_a_regression_is_the_same_and_leaves_the_same_files_though_a_worker_dies(cluster):
    Path("rtl/traces").mkdir(parents=True)
    save(as_rtl(rescale_trace("other", "rounding=floor")), "rtl/traces/floor.trace")
    save(as_rtl(rescale_trace()), "rtl/traces/good.trace")
    Path("simv").write_text('#!/bin/sh\necho "to ${2#+to=}"\ncp rtl/traces/$1.trace "${2#+to=}"\n')
    Path("simv").chmod(0o755)
    tests = [
        {"name": "good", "command": "./simv good +to={trace}", "files": ["rtl"]},
        {"name": "floor", "command": "./simv floor +to={trace}", "files": ["rtl"]},
        {"name": "script", "command": ["sh", "-c", "cat rtl/traces/good.trace >{trace}"]},
        {"name": "own", "command": "{mlasim} run {program} --input x.npy --trace {trace}"},
        {"name": "stored", "actual": str(Path("rtl/traces/floor.trace").resolve())},
        {"name": "blessed", "expected": "golden/new.trace"},
        {"name": "lost", "actual": "nowhere.trace"},
        {"name": "absent", "command": "./no-simv {stimulus} {trace}"},
        {"name": "mine", "actual": "rtl/traces/good.trace"},
    ]
    tables = [[f"{key} = {json.dumps(value)}" for key, value in test.items()] for test in tests]
    lines = [line for table in tables for line in ["[[test]]", *table]]
    save(['program = "p.mla"', 'input = "x.npy"', *lines], "suite.toml")

    def regress(*options):
        Path("regress-out/mine").mkdir(parents=True)
        Path("regress-out/mine/notes").write_text("not a test's")
        out = mlasim("regress", "suite.toml", "--bless", "--json=-", *options, status=1).out
        results = [test | {"seconds": 0} for test in json.loads(out)["tests"]]
        return results, contents("regress-out", "golden")

    local = regress()
    outcomes = "passed failed passed passed failed blessed error error error"
    assert [test["outcome"] for test in local[0]] == outcomes.split()
    cluster.reset(fatal_job=4)
    assert regress("--scheduler", cluster.file) == local
    assert len(cluster.alive()) == 1


def test_an_evaluation_is_the_same_though_a_worker_dies(cluster):
    random = np.random.default_rng(1)
    for name, pictures in zip("abcdef", [70, 1, 3, 2, 0, 5], strict=True):
        Path("data", name).mkdir(parents=True)
        np.save(f"data/{name}/stack.npy", random.normal(size=(7, 1, 1, 2, 3)).astype(np.float32))
        for i in range(pictures):
            Image.fromarray(random.integers(0, 256, (1, 2, 3), np.uint8)).save(
                f"data/{name}/{i}.png"
            )
    for op in ["abs", "relu"]:
        text = f"input x: float32[1,1,2,3]\ny = tflite.{op}(x)\nz = topi.reshape(y, newshape=[1,6])"
        Path(f"{op}.graph").write_text(f"{text}\noutput z")
    words = ["evaluate", "abs.graph", "--reference=relu.graph", "--data", Path("data").resolve()]
    words += ["--mean=128", "--bgr", "--json=-"]
    local = mlasim(*words).out
    assert json.loads(local)["models"][0]["samples"] == 6 * 7 + 81
    cluster.reset(fatal_job=4)
    assert mlasim(*words, "--scheduler", cluster.file).out == local
    assert len(cluster.alive()) == 1


def test_the_workers_cannot_see_the_files_of_these_tests(cluster):
    if not cluster.hiding:
        pytest.skip("this host gives a process no mounts of its own")
    cluster.reset()
    for worker in cluster.alive():
        assert Path(f"/proc/{worker.pid}/root{cluster.file}").exists()
        assert not Path(f"/proc/{worker.pid}/root{Path('a.csv').resolve()}").exists()


def test_ctrl_c_stops_the_workers_jobs_and_clears_their_disks(cluster):
    cluster.reset()
    before = cluster.leftovers()  # Those of workers that were killed.
    command = [MLASIM, "sweep", "a.csv", "--vary=frames=999997,999998,999999"]
    default_interrupt = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
    with subprocess.Popen(
        [*command, "--scheduler", cluster.file], preexec_fn=default_interrupt
    ) as sweep:
        try:
            wait_until(lambda: len(cluster.jobs()) == 2)
            assert set(cluster.leftovers()) - set(before)
        finally:
            sweep.send_signal(signal.SIGINT)
    wait_until(lambda: set(cluster.leftovers()) <= set(before))
    assert not any(Path("/proc", process).exists() for _, process, _ in cluster.jobs())


def test_a_worker_without_the_same_mlasim_is_named(cluster):
    cluster.reset()
    cluster.program.write_text("#!/bin/sh\necho mlasim 0.0.1\n")
    message = refusal("sweep", "a.csv", "--scheduler", cluster.file)
    assert f"worker tcp://{LOOPBACK}:" in message
    assert "has mlasim 0.0.1" in message
    cluster.program.unlink()
    assert "has no mlasim" in refusal("sweep", "a.csv", "--scheduler", cluster.file)


def test_what_keeps_a_cluster_out_of_reach_is_named(monkeypatch):
    with socket.socket() as deaf:
        deaf.bind((LOOPBACK, 0))
        words = ["sweep", "a.csv", "--scheduler", f"tcp://{LOOPBACK}:{deaf.getsockname()[1]}"]
        monkeypatch.setenv("DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT", "200ms")
        assert f"{words[-1]}: cannot reach a Dask scheduler" in refusal(*words)

        Path("bare").write_text(f'#!/bin/sh\nexec {sys.executable} -I -S "$@"\n')
        Path("bare").chmod(0o755)
        for python, complaint in [("./bare", "No module named 'dask'"), ("./none", "cannot start")]:
            monkeypatch.setenv("MLASIM_PYTHON", python)
            assert complaint in refusal(*words)
            assert "pip install 'mlasim[dask]'" in refusal(*words)
