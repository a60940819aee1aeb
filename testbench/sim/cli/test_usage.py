"""Help, the listings, and what the command refuses."""

import json
import re
import subprocess
from pathlib import Path

import pytest

from harness import mlasim, refusal, report
from locations import MLASIM, ROOT
from tiny_models import chain, dense

PAGES = {
    "command.md": ["run", "op", "convert", "compile", "asm", "disasm", "machines", "ops"],
    "quantize.md": ["quantize", "evaluate"],
    "exploring.md": ["sweep", "diff"],
    "export.md": ["export"],
    "rtl.md": ["cosim"],
    "traces.md": ["compare", "trace"],
    "regression.md": ["regress"],
    "directed-tests.md": ["generate", "shrink"],
    "install.md": ["completion"],
}


def manual(*pages):
    return "".join((ROOT / "docs" / page).read_text() for page in ["command.md", *pages])


def test_version():
    assert re.fullmatch(r"mlasim \d+\.\d+\.\d+\n", mlasim("--version").out)


@pytest.mark.parametrize(
    ("page", "command"),
    [(page, command) for page, commands in PAGES.items() for command in commands],
)
def test_help_and_the_manual_cover_each_command(page, command):
    assert f"\n  {command} " in mlasim("--help").out
    text = mlasim(command, "--help").out
    assert text.startswith(f"usage: mlasim {command} ")
    assert f"| `{command}" in manual()
    assert set(re.findall(r"--[a-z-]+", text)) <= set(re.findall(r"--[a-z-]+", manual(page)))


def test_the_manual_covers_each_key_of_the_report():
    run = report(dense())
    assert {*run, *run["layers"][0]} <= set(re.findall(r"`(\w+)`", manual("counters.md")))


def test_machines_lists_presets_and_parameters():
    presets = [line.split()[0] for line in mlasim("machines").out.splitlines()[1:]]
    assert presets == ["modalix", "mlsoc", "small", "tile"]
    assert re.search(r"^mesh\.rows +10 +published", mlasim("machines", "modalix").out, re.MULTILINE)


def test_a_machine_written_as_toml_runs_the_same():
    Path("mine.toml").write_text(mlasim("machines", "small", "--set=mesh.rows=3", "--toml").out)
    mine = report(dense(), "--machine=mine.toml")
    assert mine["machine"]["mesh.rows"] == 3
    assert mine == report(dense(), "--machine=small", "--set=mesh.rows=3")


def test_ops_lists_each_operator_with_its_unit():
    mlasim("ops", "--json", "ops.json")
    assert Path("ops.json").read_text() == mlasim("ops", "--json").out
    operators = {op["name"]: op for op in json.loads(Path("ops.json").read_text())["operators"]}
    assert [line.split()[0] for line in mlasim("ops").out.splitlines()[1:]] == list(operators)
    assert operators["tflite.conv_2d"]["golden"] is True
    assert operators["tflite.conv_2d"]["unit"] == "mla"
    assert operators["tflite.dequantize"]["unit"] == "ev"


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ("", "a command is needed"),
        ("walk", "unknown command 'walk'"),
        ("run", "run needs a MODEL"),
        ("run dense.tflite surplus", "unexpected argument 'surplus'"),
        ("ops add surplus", "unexpected argument 'surplus'"),
        ("compile dense.tflite", "--output is required"),
        ("compile dense.tflite -o ./dense.tflite", "would replace the input"),
        ("machines nonesuch", "nonesuch"),
    ],
)
def test_bad_usage_is_refused(words, complaint):
    dense()
    assert complaint in refusal(*words.split())


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ("--mod timed", "'--mod'"),
        ("--mode", "--mode"),
        ("--mode quick", "the choices are check, timed"),
        ("--mode timed --mode check", "--mode is given twice"),
        ("--trace-reads", "--trace-reads needs --trace"),
        ("--frames 0", "--frames takes a whole number"),
        ("--frames 2.5", "--frames takes a whole number"),
        ("--batch 99999999999999999999", "--batch takes a whole number"),
        ("--seed=-1", "--seed takes a whole number"),
        ("--threads 0", "--threads takes a whole number"),
        ("--simd neon", "the choices are portable"),
        ("--arithmetic exact", "the choices are tflite-micro"),
        ("--machine nonesuch", "nonesuch"),
        ("--set mesh.depth=2", "mesh.depth"),
        ("--set mesh.rows=0", "mesh.rows"),
        ("--against dense.tflite", "--against is for a compiled program"),
    ],
)
def test_a_bad_option_is_refused_by_name(options, complaint):
    assert complaint in refusal("run", dense(), *options.split(), "--out=out", "--json=run.json")
    assert [path.name for path in Path().iterdir()] == ["dense.tflite"]


@pytest.mark.parametrize("command", [["run"], ["compile", "-o", "out.mla"]])
def test_a_missing_cut_or_foreign_model_is_refused(command):
    whole = dense().read_bytes()
    assert "gone.tflite" in refusal(*command, "gone.tflite")
    assert "folder" in refusal(*command, ".")
    for content in [b"", whole[:6], whole[:40], whole[: len(whole) // 2], b"%PDF-1.7\n" * 50]:
        Path("bad.tflite").write_bytes(content)
        assert refusal(*command, "bad.tflite").startswith("error: bad.tflite: ")
    assert not Path("out.mla").exists()


def test_all_unsupported_operators_are_named_at_once():
    operators = ["RFFT2D", "HASHTABLE_SIZE", "SKIP_GRAM"]
    message = refusal("run", chain(*operators))
    assert all(name in message for name in operators)


def test_a_message_cannot_steer_the_terminal():
    assert "\x1b" not in refusal("run", "\x1b[2J\nerror: none.tflite")


@pytest.mark.parametrize("option", ["--out", "--dump-tensors", "--json"])
def test_a_path_that_cannot_be_written_is_reported_after_the_table(option):
    outcome = mlasim("run", dense(), option, "dense.tflite/under", status=2)
    assert "bit-exact" in outcome.out
    assert outcome.err.startswith("error: dense.tflite/under")


def test_a_full_disk_is_reported():
    with Path("/dev/full").open("w") as full:
        done = subprocess.run([MLASIM, "ops"], stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (2, "error: cannot write to standard output\n")


def test_what_needs_compiling_is_refused_for_a_program():
    mlasim("compile", dense(), "-o", "dense.mla")
    for key in ["compiler.split", "Compiler.split"]:
        assert "already compiled" in refusal("run", "dense.mla", f"--set={key}=best")
    assert "needs the model" in refusal("sweep", "dense.mla", "--vary=dram.channels=1,2")
