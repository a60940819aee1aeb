"""Measures how much a Python process grows over many simulations. Fails past 30 MB for 1,000."""

import argparse
import gc
import os
import sys
import time
from pathlib import Path

from locations import MLASIM, ROOT

sys.path.insert(0, str(MLASIM.parent / "python"))
import mlasim

MOST_BYTES_PER_RUN = 30_000


def resident_bytes() -> int:
    gc.collect()
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", default=ROOT / "examples" / "cocotb" / "model.graph")
    parser.add_argument("--machine", nargs="+", default=["modalix", "small"])
    parser.add_argument("--runs", type=int, default=1000)
    options = parser.parse_args()

    model = mlasim.load(options.model)
    passed = True
    for machine in options.machine:
        mlasim.run(model, machine=machine)  # The first run also builds what all of them share.
        before, start = resident_bytes(), time.process_time()
        for seed in range(options.runs):
            assert mlasim.run(model, machine=machine, seed=seed).bit_exact
        growth, seconds = resident_bytes() - before, time.process_time() - start
        print(f"{machine}: {options.runs} runs grew it by {growth / 1e6:.1f} MB", end="")
        print(f", and took {1000 * seconds / options.runs:.1f} ms of CPU each")
        passed &= growth < MOST_BYTES_PER_RUN * options.runs
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
