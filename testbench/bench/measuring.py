"""Times whole processes."""

import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from locations import MLASIM


@dataclass(frozen=True)
class Measurement:
    seconds: float
    cpu_seconds: float
    peak_bytes: int
    status: int
    output: bytes

    @property
    def report(self) -> Any:
        return json.loads(self.output)


def measure(*command: object, folder: Path | None = None) -> Measurement:
    """The caller must stay small, as a child's peak memory starts from its parent's."""
    words = [str(word) for word in command]
    start = time.perf_counter()
    with subprocess.Popen(
        words, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    cpu_seconds = usage.ru_utime + usage.ru_stime
    return Measurement(seconds, cpu_seconds, usage.ru_maxrss * 1024, status, output)


def fastest(repeats: int, *command: object, folder: Path | None = None) -> Measurement:
    runs = [measure(*command, folder=folder) for _ in range(repeats)]
    if any(run.status != 0 for run in runs):
        sys.exit(f"error: {' '.join(map(str, command))} failed")
    return min(runs, key=lambda run: run.seconds)


def simulate(repeats: int, model: object, *options: object) -> Measurement:
    return fastest(repeats, MLASIM, "run", model, *options, "--json", "-", "--brief")
