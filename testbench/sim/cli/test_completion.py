"""Shell completion, with a Tab typed into each real shell, and the manual page."""

import contextlib
import os
import pty
import re
import subprocess
from pathlib import Path

import pytest

from harness import mlasim, needs, refusal
from locations import MLASIM

SHELLS = {
    "bash": (["--norc", "--noprofile"], "source <(mlasim completion bash)"),
    "zsh": (["-f"], "bindkey -e; autoload compinit; compinit -uD; source <(mlasim completion zsh)"),
    "fish": (["--no-config"], "mlasim completion fish | source"),
}
# What is typed before the Tab, and the words that the line then has, with an @ typed after it.
COMPLETED = {
    "swe": "sweep|@",
    "run resn": "run|resnet50|@",
    "run my": "run|my net.tflite|@",
    "run resnet50 --machi": "run|resnet50|--machine|@",
    "run resnet50 --mode fu": "run|resnet50|--mode|functional|@",
    "run resnet50 --machine=sm": "run|resnet50|--machine=small|@",
    "run resnet50 --set mesh.ro": "run|resnet50|--set|mesh.rows=@",
    "run resnet50 --input x=pi": "run|resnet50|--input|x=picture.png|@",
    "run resnet50 --out p": "run|resnet50|--out|plots/@",
    "run resnet50 --frames p": "run|resnet50|--frames|p@",
    "op topi.floor_m": "op|topi.floor_mod|@",
}


def offered(*words):
    """The kind of path, and the other candidates."""
    paths, *lines = mlasim("--complete", *words).out.splitlines()
    return paths, [line.split("\t")[0] for line in lines]


def commands():
    return re.findall(r"^  (\w+) ", mlasim("--help").out, re.M)


def options_of(command):
    return re.findall(r"^  (?:-\w \[ )?(--[\w-]+)", mlasim(command, "--help").out, re.M)


@pytest.mark.parametrize("shell", [pytest.param(name, marks=needs(name)) for name in SHELLS])
def test_a_tab_completes_the_line(shell):
    Path("plots").mkdir()
    Path("picture.png").touch()
    Path("my net.tflite").touch()
    options, start = SHELLS[shell]
    # Ctrl-A and Ctrl-E go to the ends of the line, to make it print itself instead of run.
    lines = [f"mlasim {typed}\t@\x01printf '|%s' \x05 >>lines" for typed in COMPLETED]
    ours, theirs = pty.openpty()
    environment = {"PATH": f"{MLASIM.parent}:/usr/bin:/bin", "HOME": Path.cwd(), "TERM": "xterm"}
    command = [
        "setsid",
        "--ctty",
        "timeout",
        "--foreground",
        "--signal=KILL",
        "60",
        shell,
        *options,
    ]
    with subprocess.Popen(command, env=environment, stdin=theirs, stdout=theirs, stderr=theirs):
        os.close(theirs)
        os.write(ours, "\n".join([start, *lines, "exit\n"]).encode())
        with contextlib.suppress(OSError):  # Which is how a terminal reports its end.
            while os.read(ours, 4096):
                pass
    os.close(ours)
    assert Path("lines").read_text().split("|mlasim|")[1:] == list(COMPLETED.values())


def test_every_command_and_option_is_offered():
    assert offered("") == ("none", commands())
    for command in commands():
        assert offered(command, "-") == ("none", options_of(command))


@pytest.mark.parametrize(
    ("typed", "paths", "candidates"),
    [
        ("run --mode ", "none", "check timed functional timing golden float"),
        ("sweep --mode ", "none", "timing timed check"),
        ("run --machine ", "file", "modalix mlsoc small tile"),
        ("run --letterbox=", "none", "topleft center bottomright"),
        ("run --json --bri", "none", "--brief"),
        ("run --set mesh.rows=", "none", ""),
        ("run resnet50 ", "none", ""),
        ("sweep resnet50 --mode timed mob", "file", "mobilenet_v2"),
        ("quantize --calibrate ", "directory", "random"),
        ("compile -o ", "file", ""),
        ("trace ", "none", "signals convert"),
        ("trace signals ", "file", ""),
        ("machines m", "file", "modalix mlsoc"),
        ("walk ", "none", ""),
    ],
)
def test_what_is_offered(typed, paths, candidates):
    assert offered(*typed.split(" ")) == (paths, candidates.split())


def test_an_unknown_shell_is_refused():
    assert "'tcsh'" in refusal("completion", "tcsh")


@needs("groff")
def test_the_manual_page_formats_cleanly_and_has_every_option():
    groff = ["groff", "-man", "-ww", "-Tascii", "-P-cbou"]
    done = subprocess.run(groff, input=mlasim("--manual").out, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    sections = re.split(r"^   mlasim (\w+)", done.stdout, flags=re.M)
    assert sections[1::2] == commands()
    for command, section in zip(sections[1::2], sections[2::2], strict=True):
        listed = re.findall(r"^ {7}(?:-\w, )?(--[\w-]+)", section, re.M)
        assert [*listed, "--help"] == options_of(command)
