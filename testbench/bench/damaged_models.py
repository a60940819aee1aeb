"""Runs cut and altered copies of the corpus's models, each under a cap on time and address space.

Each must run, bit-exact, or be refused with a message. Time is CPU time, so other work on the host
does not count. A copy depends only on the seed and its number, so --first and --count repeat one.
"""

import argparse
import os
import random
import re
import struct
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from locations import MLASIM, SHARED

CPU_SECONDS = 5
ADDRESS_SPACE_BYTES = 8 * 10**9
# What is asleep takes no CPU time.
WALL_SECONDS = 300
FORMATS = {".tflite": 8, ".onnx": 5, ".tosa": 4, ".circle": 1, ".mlir": 1}
EXTREMES = [0, 1, 2, 127, 128, 255, 256, 65_535, 65_536, 1 << 24, 2**31 - 1, 2**31, 2**32 - 1]
ACCEPTABLE = {"ran", "refused"}


@dataclass(frozen=True)
class Trial:
    number: int
    model: Path
    damage: str
    outcome: str
    seconds: float
    message: str


def corpus_models() -> list[Path]:
    """The corpus has few TOSA files, so the recorded cases lend theirs."""
    paths = [*(SHARED / "corpus").rglob("*"), *(SHARED / "cases/tosa").rglob("*")]
    return sorted(path for path in paths if path.suffix in FORMATS)


def choose_model(models: Sequence[Path], dice: random.Random) -> Path:
    """A format, then one of its collections, then a model. Small ones are somewhat likelier."""
    suffixes = sorted({path.suffix for path in models})
    (suffix,) = dice.choices(suffixes, [FORMATS.get(each, 1) for each in suffixes])
    collections = defaultdict(list)
    for path in models:
        if path.suffix == suffix:
            collections[path.parts[: len(SHARED.parts) + 2]].append(path)
    paths = dice.choice(list(collections.values()))
    return dice.choices(paths, [path.stat().st_size ** -0.25 for path in paths])[0]


def structure_offset(data: bytes, dice: random.Random) -> int:
    """Most of a model is weights. Shapes, offsets and names lie among zeros and letters."""

    def plainness(offset: int) -> int:
        return sum(byte < 20 or 96 < byte < 123 for byte in data[max(offset - 8, 0) : offset + 8])

    offset = 0
    for _ in range(200):
        offset = dice.randrange(len(data))
        if plainness(offset) >= 10:
            break
    return offset


def damaged(original: bytes, is_text: bool, dice: random.Random) -> tuple[bytes, str]:
    data = bytearray(original)
    kind = dice.choice(["cut", "bits", "bytes", "number", "number", "nudge", "nudge", "splice"])
    if kind == "cut":
        return original[: dice.randrange(len(original))], kind
    for _ in range(dice.choice([1, 1, 1, 2, 4])):
        at = structure_offset(original, dice)
        if kind == "bits":
            data[at] ^= 1 << dice.randrange(8)
        elif kind == "bytes":
            data[at] = dice.randrange(256)
        elif kind == "nudge":
            data[at] = (data[at] + dice.choice([-2, -1, 1, 2, 4])) % 256
        elif kind == "splice":
            piece = original[structure_offset(original, dice) :][: min(16, len(original) - at)]
            data[at : at + len(piece)] = piece
        elif is_text:
            number = dice.choice(list(re.finditer(rb"\d+", data)))
            data = data[: number.start()] + b"%d" % dice.choice(EXTREMES) + data[number.end() :]
            break
        else:
            data[at - at % 4 : at - at % 4 + 4] = struct.pack("<I", dice.choice(EXTREMES))
    return bytes(data), kind


def run_capped(model: Path, cpu_seconds: int) -> tuple[str, float, str]:
    """The outcome, the CPU seconds, and what was printed on standard error."""
    limits = [f"--as={ADDRESS_SPACE_BYTES}", f"--cpu={4 * cpu_seconds}", "--core=0"]
    command = ["timeout", str(WALL_SECONDS), "prlimit", *limits, str(MLASIM), "run", str(model)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        assert process.stderr is not None
        message = process.stderr.read().decode(errors="replace")
        _, wait_status, usage = os.wait4(process.pid, 0)
        process.returncode = status = os.waitstatus_to_exitcode(wait_status)
    seconds = usage.ru_utime + usage.ru_stime
    outcomes = {0: "ran", 1: "mismatch", 3: "fault", 124: "hang"}
    if status == 2 and message.startswith("error: "):
        outcomes[2] = "refused"
    return "slow" if seconds > cpu_seconds else outcomes.get(status, "crash"), seconds, message


def trial(
    models: Sequence[Path], seed: int, number: int, cpu_seconds: int, keep: Path | None = None
) -> Trial:
    dice = random.Random(f"{seed} {number}")
    model = choose_model(models, dice)
    data, damage = damaged(model.read_bytes(), model.suffix in (".mlir", ".graph"), dice)
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, f"{number}{model.suffix}")
        copy.write_bytes(data)
        result = Trial(number, model, damage, *run_capped(copy, cpu_seconds))
    if keep and result.outcome not in ACCEPTABLE:
        keep.mkdir(parents=True, exist_ok=True)
        (keep / copy.name).write_bytes(data)
    return result


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--keep", type=Path, help="a folder for the copies that fail")
    options = parser.parse_args()

    models = corpus_models()
    numbers = range(options.first, options.first + options.count)
    attempt = partial(trial, models, options.seed, cpu_seconds=CPU_SECONDS, keep=options.keep)
    trials = []
    with ThreadPoolExecutor(options.jobs) as pool:
        for done in pool.map(attempt, numbers):
            trials.append(done)
            if done.outcome not in ACCEPTABLE:
                print(f"{done.number}: {done.outcome} after {done.seconds:.1f} s, {done.damage}")
                print(f"  {done.model}\n  {done.message[:300].strip()}", flush=True)
    for suffix in sorted({each.model.suffix for each in trials}):
        outcomes = Counter(each.outcome for each in trials if each.model.suffix == suffix)
        print(f"{suffix:8}", ", ".join(f"{n} {name}" for name, n in sorted(outcomes.items())))
    slowest = max(trials, key=lambda each: each.seconds)
    print(f"slowest: copy {slowest.number}, of {slowest.model.name}, {slowest.seconds:.1f} s")
    return any(each.outcome not in ACCEPTABLE for each in trials)


if __name__ == "__main__":
    sys.exit(main())
