"""Runs the command as a user does."""

import json
import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

from locations import MLASIM, SHARED

TIMEOUT_SECONDS = 300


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


def mlasim(*arguments: object, status: int = 0) -> Outcome:
    command = [MLASIM, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, timeout=TIMEOUT_SECONDS)
    outcome = Outcome(done.stdout.decode(), done.stderr.decode())
    assert done.returncode == status, outcome.err
    assert (outcome.err == "") == (status == 0), outcome.err
    return outcome


def report(*arguments: object, status: int = 0) -> dict:
    """The JSON of `mlasim run`."""
    return json.loads(mlasim("run", *arguments, "--json", "-", status=status).out)


def refusal(*arguments: object) -> str:
    """The message of a command that must be refused, with one message and nothing else."""
    outcome = mlasim(*arguments, status=2)
    first, *others = outcome.err.splitlines()
    assert first.startswith("error: ")
    assert all(line.startswith(" ") for line in others)
    assert outcome.out == ""
    return outcome.err
