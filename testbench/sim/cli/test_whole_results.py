"""A full disk, a closed pipe or a kill leaves no half-written result."""

import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

from harness import mlasim, refusal
from locations import MLASIM, ROOT

SAMPLES = ROOT / "testbench/formats/v1"
# The first output fits under the limit on a file's size, and the second does not.
GRAPH = """
input x: int8[1,4] scale 1
const w: int8[400,4] scale 1 = "w.npy"
small: int8 scale 1 = tflite.relu(x)
large: int8 scale 8 = tflite.fully_connected(small, w)
output small, large
"""
FILE_LIMIT = 200
RUN = "run net.graph --machine tile"
COMMANDS = [
    *(f"{RUN} --{option} to/result" for option in ("out", "dump-tensors", "json", "report")),
    *(f"{RUN} --{option} to/result" for option in ("csv", "timeline", "dram-trace", "trace")),
    f"{RUN} --trace to/result.vcd.gz",
    "compile net.graph --machine tile -o to/result.mla",
    "convert net.graph -o to/result.graph",
    "asm program.s -o to/result.mla",
    "disasm program.mla -o to/result.s",
    "export net.graph --machine tile --out to/result",
    "export net.graph --vectors --out to/result",
    "generate --cases 1 --machine tile --out to/result",
    "trace convert run.trace -o to/result.trace",
    "ops --json to/result",
]
LONG_LOOP = ".machine tile\n.core tile(0,0)\ntop: branch target=top\n"


@pytest.fixture(autouse=True)
def _inputs():
    Path("net.graph").write_text(GRAPH)
    np.save("w.npy", np.random.default_rng(0).integers(-9, 9, (400, 4), dtype=np.int8))
    for name in ("machine.toml", "program.s", "program.mla", "run.trace"):
        shutil.copy(SAMPLES / name, name)


def tree() -> dict[Path, bytes | None]:
    return {path: path.read_bytes() if path.is_file() else None for path in Path().rglob("*")}


def fails_on_a_full_disk(command: str) -> None:
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (FILE_LIMIT, FILE_LIMIT))

    before = tree()
    done = subprocess.run([MLASIM, *command.split()], capture_output=True, preexec_fn=limit)
    assert done.returncode == 2
    assert b": File too large" in done.stderr
    assert tree() == before


@pytest.mark.parametrize("command", COMMANDS)
def test_a_full_disk_leaves_things_as_they_were(command):
    fails_on_a_full_disk(command)
    mlasim(*command.split())
    for path in Path("to").rglob("*"):
        if path.is_file():
            path.write_text("older")
    fails_on_a_full_disk(command)


def test_a_link_stays_one_and_its_file_is_replaced_whole():
    Path("kept.json").write_text("older")
    Path("kept.json").chmod(0o600)
    Path("link.json").symlink_to("kept.json")
    fails_on_a_full_disk("ops --json link.json")
    mlasim("ops", "--json", "link.json")
    assert Path("link.json").is_symlink()
    assert Path("kept.json").read_text().startswith("{")
    assert Path("kept.json").stat().st_mode & 0o777 == 0o600


def test_devices_are_written_in_place():
    assert "No space left" in refusal("compile", "net.graph", "-o", "/dev/full")
    with Path("redirected").open("w+") as file:
        subprocess.run([MLASIM, "disasm", "program.mla", "-o/dev/stdout"], stdout=file, check=True)
        assert ".core" in file.read()


def test_a_name_may_be_as_long_as_the_file_system_allows():
    mlasim("asm", "program.s", "-o", "n" * 251 + ".mla")
    assert Path("n" * 251 + ".mla").exists()


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGPIPE, signal.SIGKILL])
def test_a_signal_leaves_no_part_of_a_trace(how):
    Path("loop.s").write_text(LONG_LOOP)
    Path("out").mkdir()
    command = [MLASIM, "run", "loop.s", "--trace", "out/run.trace"]
    with subprocess.Popen(
        command, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as process:
        while process.poll() is None and not any(Path("out").iterdir()):
            time.sleep(0.005)
        process.send_signal(how)
    assert process.returncode == -how
    left = [path.name[:8] for path in Path("out").iterdir()]
    assert left == ([".mlasim-"] if how == signal.SIGKILL else [])
