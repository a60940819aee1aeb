"""Runs the command as a user does."""

import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pytest

from locations import MLASIM, SHARED

TIMEOUT_SECONDS = 300
ALL_CASES = "MLASIM_ALL_CASES" in os.environ


def needs(*programs: str) -> pytest.MarkDecorator:
    """Without one of the programs a test skips, or in CI fails."""
    missing = [program for program in programs if shutil.which(program) is None]
    skips = bool(missing) and not os.environ.get("CI")
    return pytest.mark.skipif(skips, reason=f"not installed: {', '.join(missing)}")


def required(path: Path) -> Path:
    """Without the file a test skips, or in CI fails."""
    if not path.exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{path} is missing")
    return path


def shared(path: str) -> Path:
    """A file of the corpus."""
    return required(SHARED / path)


@dataclass(frozen=True)
class Outcome:
    out: str
    err: str


def mlasim(*arguments: object, status: int = 0, under: Sequence[str] = ()) -> Outcome:
    command = [*under, MLASIM, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, timeout=TIMEOUT_SECONDS)
    outcome = Outcome(done.stdout.decode(), done.stderr.decode())
    assert done.returncode == status, outcome.err
    assert (outcome.err == "") == (status == 0), outcome.err
    return outcome


def report(*arguments: object, status: int = 0) -> dict:
    """The JSON of `mlasim run`."""
    return json.loads(mlasim("run", *arguments, "--json", "-", status=status).out)


def refusal(*arguments: object, under: Sequence[str] = ()) -> str:
    """The message of a command that must be refused, with one message and nothing else."""
    outcome = mlasim(*arguments, status=2, under=under)
    first, *others = outcome.err.splitlines()
    assert first.startswith("error: ")
    assert all(line.startswith(" ") for line in others)
    assert outcome.out == ""
    return outcome.err


def refusal_in_a_gibibyte(*arguments: object) -> str:
    """For input so large that, without its limit, the command would take all the host's memory."""
    return refusal(*arguments, under=["prlimit", f"--as={1 << 30}"])


def check_cases(suite: str, sample: str = "", machine: str = "small") -> int:
    """Holds a suite of the corpus to its recorded outputs, and returns how many cases ran.

    Those are the ones whose names match `sample`, or all with MLASIM_ALL_CASES=1.
    """
    command = [sys.executable, shared("cases/run"), shared(f"cases/{suite}")]
    command += ["--mlasim", MLASIM, "--machine", machine, "--only", "" if ALL_CASES else sample]
    command += ["--timeout", str(TIMEOUT_SECONDS)]
    done = subprocess.run(command, capture_output=True, text=True)
    summary = re.fullmatch(r"(\d+) passed, 0 failed\n", done.stdout)
    assert done.returncode == 0 and summary, done.stdout + done.stderr
    return int(summary[1])
