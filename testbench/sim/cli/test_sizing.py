"""`mlasim sweep --require --minimize`, against a search of the points by hand."""

import json
import operator
import re
import shlex
from pathlib import Path

import pytest
from onnx import TensorProto, helper

from harness import mlasim, refusal, report
from locations import ROOT

AXES = ["--machine=small", "--vary=mesh.rows=4,1,2", "--vary=dram.channels=2,1"]
RELATIONS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}


@pytest.fixture(autouse=True)
def _models(_in_empty_folder):
    Path("conv.csv").write_text("conv,34,34,3,3,32,32,1\n")
    Path("fc.csv").write_text("fc,1,256,512\n")


def sweep(*words: object, status: int = 0) -> tuple[dict, str]:
    out = mlasim("sweep", *words, "--json=sweep.json", status=status).out
    return json.loads(Path("sweep.json").read_text()), out


def label(point: dict) -> str:
    return f"mesh.rows={point['mesh.rows']} dram.channels={point['dram.channels']}"


def language_model() -> str:
    config = {"model_type": "llama", "hidden_size": 32, "intermediate_size": 64, "vocab_size": 64}
    config |= {"num_hidden_layers": 1, "num_attention_heads": 2, "num_key_value_heads": 1}
    config |= {"max_position_embeddings": 64, "rms_norm_eps": 1e-5, "rope_theta": 10000}
    Path("config.json").write_text(json.dumps(config))
    return "config.json"


@pytest.mark.parametrize(
    ("name", "key"),
    [
        ("sram", "sram_bytes"),
        ("Bandwidth", "dram_peak_gb_per_s"),
        ("energy", "estimated_energy_uj"),
        ("area", "area_mm2"),
        ("instructions", "instructions"),
    ],
)
def test_the_winner_is_the_cheapest_that_passes(name, key):
    points = sweep("conv.csv", *AXES, "--minimize", name)[0]["points"]
    bound = sorted(point["latency_us"] for point in points)[3]
    for sign, holds in RELATIONS.items():
        found, out = sweep(
            "conv.csv", *AXES, f"--require=latency_us{sign}{bound}", "--minimize", name
        )
        passing = [point for point in points if holds(point["latency_us"], bound)]
        winner = min(passing, key=lambda point: (point[key], point["area_mm2"]))
        assert (found["cheapest"]["label"], found["nearest"]) == (label(winner), None)
        assert found["cheapest"]["cost"] == winner[key]
        assert [each["passes"] for each in found["points"]] == [each in passing for each in points]
        assert [label(each) for each in found["points"] if each["cheapest"]] == [label(winner)]
        assert f"{len(passing)} of the 6 machines tried pass" in out
        assert f"the cheapest by {key}:\n  {label(winner)}\n" in out


def test_a_machine_must_pass_on_every_workload():
    models = ["conv.csv", "fc.csv"]
    points = sweep(*models, *AXES)[0]["points"]
    rate = {(point["model"], label(point)): point["frames_per_second"] for point in points}
    needs = {"conv.csv": "mesh.rows=2 dram.channels=1", "fc.csv": "mesh.rows=1 dram.channels=2"}
    bounds = {model: 0.98 * rate[model, each] for model, each in needs.items()}
    asked = [f"--require={model}: FPS \u2265 {bound}" for model, bound in bounds.items()]
    found, _ = sweep(*models, *AXES, *asked)
    assert {each["workload"]: each["cheapest"] for each in found["workloads"]} == needs
    assert found["cheapest"]["label"] == "mesh.rows=2 dram.channels=2"


def test_when_none_passes_the_nearest_is_named():
    axes = [*AXES[:2], "--vary=dram.channels=0,1,2"]
    found, out = sweep("conv.csv", *axes, "--require=fps>=1e6", "--require=sram<1GiB", status=1)
    fastest = max(found["points"], key=lambda point: point["frames_per_second"] or 0)
    assert (found["cheapest"], found["nearest"]["label"]) == (None, label(fastest))
    assert found["nearest"]["shortfall"] == pytest.approx(1e6 / fastest["frames_per_second"])
    assert f"none of the 9 machines tried passes; the nearest:\n  {label(fastest)}\n" in out
    assert "but must be >= 1000000" in out


def test_with_no_machine_varied_the_search_stops_at_the_cheapest_of_the_standard_ones():
    asked = ["conv.csv", "--set=dram.channels=1", "--require=latency_us<=12"]
    found, out = sweep(*asked, "--jobs=3")
    axes = out.splitlines()[0].partition(" trying ")[2].partition(", from")[0].split()
    whole, _ = sweep(*asked, *axes)
    assert found["cheapest"] == whole["cheapest"]
    cheaper = [each for each in whole["machines"] if each["cost"] <= whole["cheapest"]["cost"]]
    assert found["machines"] == sorted(cheaper, key=lambda each: each["cost"])
    assert 1 < len(found["machines"]) < len(whole["machines"]) == 14
    assert (
        sweep(*asked[:2], "--machine=small", "--require=fps>1")[0]["cheapest"]["label"] == "small"
    )


def test_area_by_hand_and_from_an_edited_table():
    settings = ["mesh.rows=2", "mesh.columns=3", "array.rows=8", "array.columns=16", "ev.cores=2"]
    settings += ["l1.bytes=128KiB", "l2.bytes=3MiB", "ev.memory.bytes=64KiB", "vector.lanes=8"]
    settings += ["ev.vector.lanes=4", "dma.engines=2", "dram.channels=2", "dram.channel_bits=32"]
    words = ["conv.csv", *(f"--set={each}" for each in settings)]
    parts = 768 * 0.0005 + 56 * 0.003 + 8 * 0.05 + 2 * 0.1 + 64 * 0.075
    assert sweep(*words)[0]["points"][0]["area_mm2"] == pytest.approx(parts + 0.875 * 1.25 + 2.7)
    sample = ROOT / "testbench/formats/v1/area.toml"
    edited = sweep(*words, "--area", sample)[0]["points"][0]
    assert edited["area_mm2"] == pytest.approx(parts + 0.875 * 2 + 3 * 1.5 + 10)


def test_dimensions_vary_and_go_only_to_the_models_that_have_them():
    x, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, [2, "N"]) for name in "xy")
    graph = helper.make_graph([helper.make_node("Exp", ["x"], ["y"])], "exp", [x], [y])
    Path("open.onnx").write_bytes(helper.make_model(graph).SerializeToString())
    cycles = [report("open.onnx", f"--dim=N={n}")["cycles"] for n in (8, 900)]
    for key in ["N", "dim.N"]:
        points = sweep("open.onnx", "fc.csv", f"--vary={key}=8,900")[0]["points"]
        assert [point[key] for point in points] == [8, 900, None]
        assert [point["cycles"] for point in points[:2]] == cycles
        assert all(point["pareto"] for point in points)


def test_a_language_model_and_a_detector_each_get_their_own_options():
    models = [language_model(), "yolo", "--dim=resolution=32", "--dim=context=32", "--cache=int8"]
    axes = ["--vary=prompt=4,8", "--vary=weights=int8,bf16", "--vary=size=n", "--vary=candidates=3"]
    found, out = sweep(*models, *axes, "--machine=mlsoc", "--require=tokens_per_second>1")
    assert "weight_type int8, kv_cache_type int8, prompt_tokens 4, context_tokens 32\n" in out
    assert "is timed with assumed_candidates 3\n" in out
    *language, yolo = found["points"]
    assert [each["network"] for each in language[:2]] == [
        f"config.json prompt=4 weights={weights}" for weights in ["int8", "bf16"]
    ]
    options = ["--mode=timing", "--machine=mlsoc", "--brief"]
    own = ["--dim=prompt=8", "--dim=context=32", "--cache=int8", "--weights=int8"]
    run = report("config.json", *own, *options)
    for key in ["time_to_first_token_us", "tokens_per_second", "kv_cache_bytes"]:
        assert language[2][key] == run[key] > 0
    run = report("yolo", "--dim=resolution=32", "--candidates=3", *options)
    assert (yolo["cycles"], yolo["tokens_per_second"]) == (run["cycles"], None)
    assert found["cheapest"]["label"] == "mlsoc"


def test_a_frame_rate_binds_a_language_model_only_if_it_is_alone():
    Path("fc.csv").write_text("fc,1,16,16\n")
    words = [language_model(), "--set=dram.channels=1", "--vary=machine=mlsoc"]
    network, language = (each["frames_per_second"] for each in sweep("fc.csv", *words)[0]["points"])
    assert network > language
    sweep("fc.csv", *words, f"--require=fps>={network * 0.999}")
    sweep(*words, f"--require=fps>={network * 0.999}", status=1)


@pytest.mark.parametrize(
    ("option", "complaint"),
    [
        ("--require=fps", "without the quotes a shell takes >"),
        ("--require=fps=30", "it needs >=, <=, > or <"),
        ("--require=fps>=many", "'many' is not a number"),
        ("--require=fps>=nan", "'nan' is not a number"),
        ("--require=latency_us<5ms", "a figure's name gives its unit"),
        ("--require=sram_bytes<5MB", "MiB"),
        ("--require=1<fps<2", "one comparison"),
        ("--require=speed>1", "unknown figure 'speed'"),
        ("--require=>1", "unknown figure ''"),
        ("--require=tokens_per_second>=20", "only a language model has"),
        ("--require=yolo:fps>1", "yolo is not one of the models"),
        ("--minimize=price", "--minimize: unknown figure 'price'"),
        ("--area=fc.csv", "not valid TOML"),
        ("--area=bad.toml", "bad.toml:1: l2_mib: takes square millimetres"),
        ("--vary=rows=1,2", "did you mean mesh.rows?"),
        ("--vary=weights=int8", "is for a language model"),
    ],
)
def test_a_bad_goal_is_refused_before_any_point_runs(option, complaint):
    Path("bad.toml").write_text("l2_mib = -1\n")
    assert complaint in refusal("sweep", "conv.csv", option)
    assert not Path("mlasim-sweep").exists()


def test_a_requirement_that_would_check_nothing_is_refused():
    outcome = mlasim("sweep", "fc.csv", "--machine=small", "--require=seed>1", status=2)
    assert "no point of this sweep has a number for seed" in outcome.err


MANUAL = re.findall(
    r"```console\n\$ (.*?[^\\])\n(.*?)```", (ROOT / "docs/sizing.md").read_text(), re.S
)


@pytest.mark.parametrize("example", range(2))
def test_the_manuals_commands_give_its_answers(example):
    command, shown = MANUAL[example]
    Path("examples").symlink_to(ROOT / "examples")
    out = mlasim(*shlex.split(command.replace("\\\n", ""))[1:]).out
    assert "the cheapest by" in shown
    assert all(f"{line}\n" in out for line in shown.splitlines() if line != "...")
