"""Runs a TFLite network as TOSA, in mlasim and in TOSA's reference model, and compares the two."""

import argparse
import tempfile
from pathlib import Path

import numpy as np

from locations import RESNET50
from measuring import fastest, simulate
from peers import environment, tosa_reference, tosa_tool


def convert(model: Path, shape: list[int], folder: Path) -> None:
    """Writes model.mlir, model.tosa and a seeded input.npy."""
    converter = environment("tosa") / "bin" / "tosa-converter-for-tflite"
    # Only the generic form passes between MLIR's versions.
    generic = ["--tosa-convert-integer-type-to-signless", "--mlir-print-op-generic"]
    for command in (
        [converter, model, "--text", "-o", "model.mlir"],
        ["mlir-opt-22", *generic, "model.mlir", "-o", "generic"],
        [tosa_tool("tosa-translate"), "--serialize", "generic", "-o", "model.tosa"],
    ):
        fastest(1, *command, folder=folder)
    np.save(folder / "input.npy", np.random.default_rng(0).integers(-128, 128, shape, np.int8))


def compare(model: Path, folder: Path, repeats: int) -> None:
    peer = tosa_reference(folder, repeats).process_seconds
    expected = np.load(folder / "expected.npy")
    print(f"The reference model: {peer * 1e3:.0f} ms, best of {repeats}\n")
    row = "{:<9}{:>10}{:>10}{:>13}  {}".format
    print(row("file", "cycles", "timed ms", "x reference", "output"))
    for file in model, folder / "model.tosa", folder / "model.mlir":
        options = ["--mode", "timed", "--input", folder / "input.npy", "--out", folder / "out"]
        run = simulate(repeats, file, *options)
        same = np.array_equal(np.load(folder / "out" / "output_0.npy"), expected)
        times = f"{run.seconds * 1e3:.0f}", f"{run.seconds / peer:.2f}"
        verdict = "the reference model's" if same else "DIFFERENT"
        print(row(file.suffix, run.report["cycles"], *times, verdict))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", type=Path, default=RESNET50, help="int8, one input")
    parser.add_argument("--shape", type=int, nargs="+", default=[1, 224, 224, 3], help="its input")
    parser.add_argument("--repeats", type=int, default=5, help="the fastest counts")
    parser.add_argument("--convert", type=Path, metavar="FOLDER", help="only write the files there")
    options = parser.parse_args()

    model = options.model.resolve()
    with tempfile.TemporaryDirectory() as scratch:
        convert(model, options.shape, options.convert or Path(scratch))
        if not options.convert:
            compare(model, Path(scratch), options.repeats)


if __name__ == "__main__":
    main()
