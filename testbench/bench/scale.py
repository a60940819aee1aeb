"""Shows how time and memory grow with ten times the pixels, layers, tiles or frames."""

import tempfile
from pathlib import Path

from measuring import simulate
from networks import write_topology

ROW = "{:<9}{:>10}{:>9}{:>15}{:>9}{:>9}{:>10}".format


def show(what: str, sizes: list[int], runs: list[list[object]]) -> None:
    for size, options in zip(sizes, runs, strict=True):
        run = simulate(2, *options, "--mode", "timed")
        work = f"{run.report['macs'] / 1e9:.1f}", run.report["instructions"]
        cost = f"{run.seconds:.2f}", f"{run.cpu_seconds:.2f}", round(run.peak_bytes / 1e6)
        print(ROW(what, size, *work, *cost), flush=True)


def main() -> None:
    print(ROW("", "size", "G MACs", "instructions", "wall s", "CPU s", "peak MB"))
    with tempfile.TemporaryDirectory() as name:

        def stack(side: int, layers: int) -> list[object]:
            path = Path(name) / f"{side}_{layers}.csv"
            return [write_topology(path, [(side, 3, 64, 64, 1)] * layers)]

        sides = [100, 316, 1000]
        show("pixels", [side**2 for side in sides], [stack(side, 4) for side in sides])
        show("layers", [10, 100, 1000], [stack(40, layers) for layers in (10, 100, 1000)])
    meshes = [["--set", f"mesh.rows={n}", "--set", f"mesh.columns={n}"] for n in (3, 10, 32)]
    show("tiles", [9, 100, 1024], [["resnet50", *mesh] for mesh in meshes])
    show("frames", [1, 10, 100], [["mobilenet_v2", "--frames", n] for n in (1, 10, 100)])


if __name__ == "__main__":
    main()
