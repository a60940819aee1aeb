"""Machines as objects, and sweeps over them."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import harness
import mlasim
from mlasim import Machine
from tiny_models import dense


def test_parameters_are_read_and_replaced():
    small = Machine("small")
    changed = small.replace({"mesh": {"rows": np.int64(3)}, "l1.bytes": "64KiB"})
    assert (changed["mesh.rows"], changed["l1.bytes"], small["mesh.rows"]) == (3, 65536, 2)
    assert Machine().name == "modalix"
    assert [Machine(name).name for name in Machine.presets()] == Machine.presets()
    assert small.replace(small.parameters) == small != changed
    assert str(small) == harness.mlasim("machines", "small").out


def test_a_machine_survives_each_way_of_keeping_it():
    machine = Machine("small", {"name": 'my "chip"', "compiler.fuse_chains": False})
    machine.save("mine.toml")
    copies = [pickle.loads(pickle.dumps(machine)), eval(repr(machine)), Machine("mine.toml")]
    assert set(copies) == {machine}
    assert repr(Machine("tile", {"clock_mhz": 5})) == "Machine('tile', {'clock_mhz': 5})"


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"mesh.rows": 0}, "mesh.rows is 0"),
        ({"rows": 2}, "did you mean mesh.rows"),
        ({"l1.bytes": "1KB"}, "ambiguous"),
        ({"l2.bytes": 0}, "l2.groups"),
        ({"mesh.rows": None}, "mesh.rows"),
        (["mesh.rows=2"], "a dict of values"),
    ],
)
def test_an_impossible_machine_is_refused(settings, words):
    with pytest.raises(mlasim.InputError, match=words):
        Machine("small", settings)


def test_a_sweep_gives_the_commands_points():
    vary = {"mesh.rows+mesh.columns": range(3), "l1.bytes": ["64KiB"], "batch": [1, 2]}
    sweep = mlasim.sweep(dense(), vary, machine="small", settings={"clock_mhz": 500})
    axes = ["--vary=mesh.rows+mesh.columns=0,1,2", "--vary=l1.bytes=64KiB", "--vary=batch=1,2"]
    shared = ["--machine=small", "--set=clock_mhz=500", "--json=sweep.json"]
    harness.mlasim("sweep", "dense.tflite", *axes, *shared)
    expected = pd.DataFrame(json.loads(Path("sweep.json").read_text())["points"])
    pd.testing.assert_frame_equal(pd.DataFrame(sweep.points), expected.drop(columns="report"))
    assert [point["status"] for point in sweep.points] == ["impossible"] * 2 + ["ok"] * 4


def test_a_sweep_finds_the_commands_cheapest_machine():
    goal = {"require": ["clock_mhz>=200", "fps>0"], "minimize": "clock_mhz"}
    sweep = mlasim.sweep(dense(), {"clock_mhz": [400, 100, 200]}, machine="small", **goal)
    options = ["--require=clock_mhz>=200", "--require=fps>0", "--minimize=clock_mhz"]
    shared = ["--vary=clock_mhz=400,100,200", "--machine=small", "--json=sweep.json"]
    harness.mlasim("sweep", "dense.tflite", *options, *shared)
    assert sweep.cheapest == json.loads(Path("sweep.json").read_text())["cheapest"]
    assert sweep.cheapest["clock_mhz"] == 200
    assert [point["passes"] for point in sweep.points] == [True, False, True]


def test_a_sweep_takes_an_area_table():
    Path("area.toml").write_text("chip = 10")
    vary = {"clock_mhz": [100]}
    plain = mlasim.sweep(dense(), vary, machine="small").points[0]
    padded = mlasim.sweep(dense(), vary, machine="small", area="area.toml").points[0]
    assert padded["area_mm2"] == pytest.approx(plain["area_mm2"] + 10)


def test_a_sweep_that_no_machine_passes_has_a_nearest():
    sweep = mlasim.sweep(dense(), {"clock_mhz": [100, 200]}, machine="small", require="fps>=1e12")
    assert sweep.cheapest is None
    assert sweep.report["nearest"]["clock_mhz"] == 200


def test_a_goal_needs_machines_of_different_names():
    machines = [Machine("small"), Machine("small", {"clock_mhz": 10})]
    with pytest.raises(mlasim.InputError, match="apart by name"):
        mlasim.sweep(dense(), {"machine": machines}, minimize="area")


def test_a_sweep_takes_machines_and_objectives():
    slow = Machine("small", {"name": "slow", "clock_mhz": 10})
    sweep = mlasim.sweep([dense()], {"machine": [slow, "small"]}, pareto=["latency_us"])
    assert [point["machine"] for point in sweep.points] == ["slow", "small"]
    assert [point["machine"] for point in sweep.front] == ["small"]


@pytest.mark.parametrize(
    ("vary", "options", "words"),
    [
        ({"mesh.row": [1]}, {}, "did you mean"),
        ({"rows": [1]}, {}, "taken for a dimension"),
        ({"n": [1], "dim.n": [1]}, {}, "varied twice"),
        (["mesh.rows"], {}, "a dict of lists"),
        ({"batch": [1.5]}, {}, "batch"),
        ({"mesh.rows": []}, {}, "needs a list"),
        ({"mesh.rows": 4}, {}, "needs a list"),
        ({"mesh.rows": [1], "mesh.rows+mesh.columns": [1]}, {}, "varied twice"),
        ({"clock_mhz": range(10**12)}, {}, "at most 10000"),
        ({"mesh.rows": [0]}, {}, "no point could run"),
        ({"mesh.rows": [1]}, {"mode": "golden"}, "needs cycles"),
        ({"mesh.rows": [1]}, {"pareto": ["speed"]}, "objective"),
        ({"mesh.rows": [1]}, {"require": "speed>1"}, "unknown figure"),
    ],
)
def test_a_wrong_sweep_is_refused(vary, options, words):
    with pytest.raises(mlasim.InputError, match=words):
        mlasim.sweep(dense(), vary, **options)


def test_a_sweep_varies_a_workloads_dimensions():
    vary = {"resolution": [32, 33, 64], "candidates": [5], "dram.channels": [1, 2]}
    sweep = mlasim.sweep("yolo", vary, dims={"classes": 2})
    axes = ["--vary=resolution=32,33,64", "--vary=candidates=5", "--vary=dram.channels=1,2"]
    harness.mlasim("sweep", "yolo", *axes, "--dim=classes=2", "--json=sweep.json")
    expected = pd.DataFrame(json.loads(Path("sweep.json").read_text())["points"])
    pd.testing.assert_frame_equal(pd.DataFrame(sweep.points), expected.drop(columns="report"))
    assert [point["status"] for point in sweep.points[::2]] == ["ok", "impossible", "ok"]


def test_a_loaded_model_has_no_dimensions_to_vary():
    with pytest.raises(mlasim.InputError, match="already loaded"):
        mlasim.sweep(mlasim.load(dense()), {"dim.n": [1, 2]})


def test_a_machine_lists_its_keys():
    assert list(Machine()) == list(Machine().parameters)
