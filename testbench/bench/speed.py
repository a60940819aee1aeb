"""Times the whole mlasim process beside its peers, in single-threaded XNNPACK inferences."""

import argparse
import os
import sys
import tempfile
from pathlib import Path

import networks
import peers
from locations import RESNET50, SHARED
from measuring import fastest, simulate

MODES = ["timing", "functional", "timed", "golden", "check"]
FRAMES = 11
OTHERS = {
    "MobileNetV2": "coral/tf2_mobilenet_v2_1.0_224_ptq.tflite",
    "MiniLM, int8": "transformer/minilm_int8.tflite",
    "DS-CNN, 16x8": "arm_zoo/ds_cnn_s_int16x8.tflite",
}


def ms(seconds: float | None) -> str:
    return "-" if seconds is None else f"{seconds * 1e3:.{1 if seconds < 0.1 else 0}f}"


def further_frame(repeats: int, model: Path, one: float, *settings: object) -> float:
    many = simulate(repeats, model, *settings, "--mode", "timed", "--frames", FRAMES)
    return (many.seconds - one) / (FRAMES - 1)


def xnnpack_seconds(model: Path) -> float:
    seconds = peers.inference_seconds("xnnpack", model, 20)
    if seconds is None:
        sys.exit(f"error: LiteRT cannot run {model}")
    return seconds


def show_modes(options: argparse.Namespace, settings: list[object]) -> float:
    """Returns the unit. It and the modes take turns, so that a host's slow spells hit all alike."""
    runs: dict[str, list[object]] = {mode: ["--mode", mode] for mode in options.modes}
    if "timed" in runs:
        runs["frames"] = [*runs["timed"], "--frames", FRAMES]
    units, rounds = [], []
    for _ in range(options.repeats):
        units.append(xnnpack_seconds(options.model))
        rounds.append({name: simulate(1, options.model, *settings, *runs[name]) for name in runs})
    unit = min(units)
    best = {
        name: min((each[name] for each in rounds), key=lambda run: run.seconds) for name in runs
    }

    print(f"XNNPACK, one inference on one thread: {ms(unit)} ms")
    print(f"The whole mlasim process, best of {options.repeats}:\n")
    row = "{:<16}{:>9}{:>11}{:>9}{:>10}".format
    print(row("mode", "wall ms", "x XNNPACK", "CPU ms", "peak MB"))
    for mode in options.modes:
        run = best[mode]
        figures = ms(run.seconds), f"{run.seconds / unit:.1f}", ms(run.cpu_seconds)
        print(row(mode, *figures, round(run.peak_bytes / 1e6)))
        if mode == "timed":
            frame = (best["frames"].seconds - run.seconds) / (FRAMES - 1)
            print(row("a further frame", ms(frame), f"{frame / unit:.1f}", "", ""))
    return unit


def show_peers(options: argparse.Namespace, unit: float, folder: Path) -> None:
    row = "{:<22}{:>12}{:>11}{:>14}{:>11}".format
    print(row("peer", "process ms", "x XNNPACK", "inference ms", "x XNNPACK"))

    def show(timing: peers.Timing | None) -> None:
        if timing is None:
            return
        both = timing.process_seconds, timing.inference_seconds
        cells = [
            cell for time in both for cell in (ms(time), f"{time / unit:.1f}" if time else "-")
        ]
        print(row(timing.peer, *cells), flush=True)

    for name in peers.RUNTIMES:
        show(peers.runtime(name, options.model, 2))
    if options.all_peers:
        command = [sys.executable, Path(__file__).with_name("tosa_speed.py"), "--convert", folder]
        fastest(1, *command)
        show(peers.tosa_reference(folder, 2))
        show(peers.vela(RESNET50, folder))
        topology = networks.write_topology(folder / "resnet50.csv", networks.resnet50_layers())
        show(peers.scalesim(topology, folder))


def show_others(repeats: int, folder: Path, settings: list[object]) -> None:
    row = "{:<17}{:>9}{:>10}  {:<22}{:>11}{:>14}".format
    print(
        row("network", "timed ms", "frame ms", "fastest exact peer", "process ms", "inference ms")
    )

    def show(name: str, model: Path, peer: peers.Timing, *more: object) -> None:
        one = simulate(repeats, model, *settings, *more, "--mode", "timed").seconds
        frame = further_frame(repeats, model, one, *settings, *more)
        theirs = ms(peer.process_seconds), ms(peer.inference_seconds)
        print(row(name, ms(one), ms(frame), peer.peer, *theirs), flush=True)

    def exact_peer(model: Path) -> peers.Timing:
        timings = filter(None, (peers.runtime(name, model, 2) for name in ("litert", "micro")))
        return min(timings, key=lambda timing: timing.inference_seconds or 0)

    for name, path in OTHERS.items():
        model = SHARED / "corpus" / path
        show(name, model, exact_peer(model))
    model = networks.write_bfloat16_network(folder)
    show("CNN, bf16", model, peers.tosa_reference(folder, 2))
    if "avx2" in Path("/proc/cpuinfo").read_text():
        show("ResNet-50, AVX2", RESNET50, exact_peer(RESNET50), "--simd", "avx2")


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("model", nargs="?", type=Path, help="a .tflite file, to time no other")
    parser.add_argument("--repeats", type=int, default=5, help="the fastest counts")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--machine", default="modalix")
    parser.add_argument("--modes", nargs="+", choices=MODES, default=MODES)
    parser.add_argument(
        "--all-peers",
        action="store_true",
        help="also TOSA's reference model, Vela and SCALE-Sim, which takes minutes and 11 GB",
    )
    options = parser.parse_args()
    only_one = options.model is not None
    options.model = options.model or RESNET50
    if not options.model.is_file():
        parser.error(f"{options.model} is not a file; name a quantized .tflite model")
    if options.repeats < 1:
        parser.error("--repeats must be at least 1")
    if only_one and options.all_peers:
        parser.error("--all-peers times ResNet-50, so it takes no model")

    print(f"{options.model.name} on {options.machine}, host threads: {options.threads}")
    settings = ["--machine", options.machine, "--threads", options.threads]
    unit = show_modes(options, settings)
    with tempfile.TemporaryDirectory() as folder:
        print()
        show_peers(options, unit, Path(folder))
        if not only_one:
            print()
            show_others(options.repeats, Path(folder), settings)


if __name__ == "__main__":
    main()
