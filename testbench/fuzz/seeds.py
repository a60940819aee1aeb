"""Writes each fuzz target's first inputs to FOLDER/corpus/TARGET, and FOLDER/TARGET.dict.

They are the samples of our formats, the examples, and small generated models. The corpus of real
files adds to them, where there is one.
"""

import argparse
import io
import json
import re
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from locations import MLASIM, ROOT, SHARED
from onnx_node_tests import cases_of, modules
from random_layers import RandomLayers
from random_models import KINDS

MOST_BYTES = 16_384
BETWEEN_FILES = b"\f"
OWN = ROOT / "testbench/fuzz"
# Where a target's words are, beside those of its seeds.
PAGES = {
    "assembly": "instructions.md",
    "graph": "operators.md",
    "json": "language-models.md",
    "machine": "machine.md",
    "settings": "regression.md",
    "trace": "traces.md",
    "vcd": "traces.md",
}
PATTERNS = {
    "assembly": ["*.s"],
    "graph": ["*.graph"],
    "json": ["config.json", "report.json", "manifest.json"],
    "labels": ["labels.txt"],
    "machine": ["machine.toml"],
    "npy": ["*.npy"],
    "program": ["*.mla"],
    "settings": ["area.toml", "arithmetic.toml", "energy.toml", "layout.toml", "suite.toml"],
    "topology": ["*.csv"],
    "trace": ["*.trace"],
}
REAL_PATTERNS = {
    "onnx": ["*.onnx"],
    "tflite": ["*.tflite", "*.circle"],
    "tosa": ["*.tosa"],
    "vcd": ["*.vcd"],
}
EXTREMES = [0, 1, 127, 255, 65_535, 65_536, 2**31 - 1, 2**31, 2**32 - 1, 2**63 - 1, -1, -(2**63)]

Seeds = Iterator[tuple[str, bytes]]


def output_of(*arguments: object, file: Path) -> bytes:
    """What mlasim writes to `file`; nothing if it refuses."""
    file.unlink(missing_ok=True)
    subprocess.run([MLASIM, *map(str, arguments), file], capture_output=True, check=False)
    return file.read_bytes() if file.exists() else b""


def files(patterns: dict[str, list[str]], *folders: Path) -> Seeds:
    for target, names in patterns.items():
        paths = (path for folder in folders for name in names for path in folder.rglob(name))
        for path in sorted(paths):
            if path.stat().st_size <= MOST_BYTES:
                yield target, path.read_bytes()


def kept() -> Seeds:
    for path in sorted([*OWN.glob("seeds/*/*"), *OWN.glob("found/*/*")]):
        yield path.parent.name, path.read_bytes()


def models() -> Seeds:
    for name, kind in KINDS.items():
        for dtype in ("int8", "uint8"):
            model = RandomLayers(f"{name} {dtype}", dtype, False)
            yield "tflite", model.finish(kind(model))
    for case in cases_of(modules()):
        if case.model is not None and "expanded" not in case.name:
            yield "onnx", case.model.SerializeToString()


def arrays() -> Seeds:
    for dtype in ("?", "i1", ">i2", "<u4", "<f2", ">f8", "V1", "V2"):
        array = np.zeros((2, 4), dtype, order="F" if dtype.startswith(">") else "C")
        for target, save in (("npy", np.save), ("npz", np.savez), ("npz", np.savez_compressed)):
            file = io.BytesIO()
            save(file, array)
            yield target, file.getvalue()


def programs(folder: Path) -> Seeds:
    for seed in range(12):
        source = folder / "program.s"
        options = ["--seed", seed, "--cases", 1, "--machine", "small"]
        yield "assembly", output_of("generate", *options, "-o", file=source)
        yield "program", output_of("asm", source, "-o", file=folder / "program.mla")
        trace = output_of("run", source, "--trace", file=folder / "run.trace")
        yield "trace", trace + BETWEEN_FILES + trace


def operator_uses(folder: Path) -> Seeds:
    """A guess at each operator's use, and the recorded cases' uses of TOPI's."""
    for row in json.loads(output_of("ops", "--json", file=folder / "ops.json"))["operators"]:
        inputs = "input a: float32[1,4,4,2]; input b: float32[1,4,4,2]"
        operands = "a, b" if len(row["name"]) % 2 else "a"
        yield "graph", f"{inputs}\ny = {row['name']}({operands})\noutput y\n".encode()
    for listing in SHARED.glob("cases/topi/cases.jsonl"):
        for line in listing.read_text().splitlines():
            _, name, *words = json.loads(line)["args"]
            lines: list[str] = []
            arguments: list[str] = []
            for option, value in zip(words[::2], words[1::2], strict=False):
                if option == "--input":
                    array = np.load(listing.parent / value.split("=")[-1])
                    lines.append(f"input x{len(lines)}: {array.dtype}{list(array.shape)}")
                    arguments.append(f"x{len(lines) - 1}")
                elif option == "--attr":
                    arguments.append(value)
            lines += [f"y = {name}({', '.join(arguments)})", "output y"]
            yield "graph", "\n".join(lines).encode()


def safetensors() -> Seeds:
    for dtype, size in {"BF16": 2, "F16": 2, "F32": 4}.items():
        header = {
            "__metadata__": {"format": "pt"},
            "a": {"dtype": dtype, "shape": [2, 3], "data_offsets": [0, 6 * size]},
            "b": {"dtype": dtype, "shape": [], "data_offsets": [6 * size, 7 * size]},
        }
        text = json.dumps(header).encode()
        yield "safetensors", len(text).to_bytes(8, "little") + text + bytes(range(7 * size))


def as_graphs(seeds: dict[str, list[bytes]], folder: Path) -> Seeds:
    """Every third model as text, with ones for the weights that would be in another file."""
    for target in ("tflite", "onnx", "tosa"):
        for model in seeds[target][::3]:
            path = folder / f"model.{target}"
            path.write_bytes(model)
            text = output_of("convert", path, "-o", file=folder / "model.graph")
            yield "graph", re.sub(rb"weights \d+", b"1", re.sub(rb'weights ".*', b"", text))


def dictionary(target: str, seeds: Iterable[bytes]) -> str:
    """In libFuzzer's format: the words of the seeds and of the manual, and extreme numbers."""
    page = (ROOT / "docs" / PAGES[target]).read_bytes() if target in PAGES else b""
    text = b" ".join([*seeds, *re.findall(rb"`[^`]+`", page)])
    words = set(re.findall(rb"[$.]?[A-Za-z][A-Za-z_.-]{2,30}\d{0,2}", text))
    for number in EXTREMES:
        words |= {str(number).encode(), (number % 2**32).to_bytes(4, "little")}
    return "".join('"\\x' + word.hex("-").replace("-", "\\x") + '"\n' for word in sorted(words))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    seeds: dict[str, list[bytes]] = defaultdict(list)

    def take(*sources: Seeds) -> None:
        for source in sources:
            for target, seed in source:
                if 0 < len(seed) <= MOST_BYTES:
                    seeds[target].append(seed)

    with tempfile.TemporaryDirectory() as scratch:
        take(files(PATTERNS, ROOT / "testbench/formats", ROOT / "examples"), kept())
        take(files(REAL_PATTERNS, SHARED / "corpus", SHARED / "cases"), models(), arrays())
        take(programs(Path(scratch)), operator_uses(Path(scratch)), safetensors())
        take(as_graphs(seeds, Path(scratch)))
    for target, inputs in seeds.items():
        corpus = folder / "corpus" / target
        corpus.mkdir(parents=True, exist_ok=True)
        for number, seed in enumerate(inputs):
            (corpus / f"seed-{number}").write_bytes(seed)
        (folder / f"{target}.dict").write_text(dictionary(target, inputs))


if __name__ == "__main__":
    main()
