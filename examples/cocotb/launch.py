"""Compiles the RTL, and runs bench.py on it."""

import argparse
import sys
from pathlib import Path

from cocotb_tools.check_results import get_results
from cocotb_tools.runner import get_runner

HERE = Path(__file__).resolve().parent


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", type=Path, default=HERE / "model.graph")
    parser.add_argument("--rtl", type=Path, default=HERE.parents[1] / "testbench" / "rtl")
    parser.add_argument("--isa-package", type=Path, required=True)
    parser.add_argument("--frames", type=int, default=2)
    options = parser.parse_args()

    design = [options.rtl / name for name in (options.rtl / "tile.f").read_text().split()]
    runner = get_runner("icarus")
    runner.build(
        sources=[options.isa_package, *design],
        hdl_toplevel="tile",
        timescale=("1ns", "1ns"),
        always=True,
        log_file="icarus.log",
    )
    results = runner.test(
        test_module="bench",
        hdl_toplevel="tile",
        extra_env={"MODEL": str(options.model.resolve()), "FRAMES": str(options.frames)},
    )
    tests, failures = get_results(results)
    return 0 if tests > 0 and failures == 0 else 1


if __name__ == "__main__":
    sys.exit(main())
