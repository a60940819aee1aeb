"""Measures how long Ctrl-C takes to stop each kind of call, wherever in the call it comes."""

import argparse
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from functools import partial

from locations import MLASIM

sys.path.insert(0, str(MLASIM.parent / "python"))
import mlasim

MODES = ("check", "timed", "functional", "timing", "golden", "float")


def seconds_to_stop(work: Callable[[], object], delay: float) -> float:
    timer = threading.Timer(delay, os.kill, [os.getpid(), signal.SIGINT])
    start = time.monotonic()
    try:
        timer.start()
        while True:
            work()
    except KeyboardInterrupt:
        return time.monotonic() - start - delay


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", default="resnet50")
    parser.add_argument("--delays", type=float, nargs="+", default=[0.1, 0.4, 0.8, 1.5])
    options = parser.parse_args()

    signal.signal(signal.SIGINT, signal.default_int_handler)
    model = mlasim.load(options.model)
    calls: dict[str, Callable[[], object]] = {"compile": partial(mlasim.compile, model)}
    calls |= {mode: partial(mlasim.run, model, mode=mode, frames=10) for mode in MODES}
    for name, work in calls.items():
        slowest = max(seconds_to_stop(work, delay) for delay in options.delays)
        print(f"{name:<12}stopped within {1000 * slowest:.0f} ms")


if __name__ == "__main__":
    main()
