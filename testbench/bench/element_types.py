"""Measures how fast the host computes one instruction of each element type, on one thread."""

import argparse
import os
import subprocess
import tempfile
from pathlib import Path

from locations import MLASIM

SIZES = {"int4": 1, "int8": 1, "float8e4m3": 1, "int16": 2, "bfloat16": 2, "float16": 2}
SIZES |= {"int32": 4, "float32": 4, "int48": 8, "int64": 8, "float64": 8}
SIDE, CHANNELS = 8, 64
ELEMENTS = SIDE * SIDE * CHANNELS
SHAPE = f"shape={SIDE},{SIDE},{CHANNELS}"
WINDOW = f"window.input={SIDE},{SIDE} window.size=3,3 window.pad=1,1"
INPUT, WEIGHTS, OUTPUT = 0, 0x10000, 0x60000
# These bytes are a number near 1 in every float type, so nothing is subnormal.
FILL = 0x3F3F3F3F


def image(kind: str, address: int) -> str:
    size = SIZES[kind]
    return f"{kind}:{address}[{SIDE * CHANNELS * size},{CHANNELS * size},{size}]"


def product(name: str, inputs: str, weights: str, sums: str, more: str = "") -> str:
    operands = f"input={image(inputs, INPUT)} output={image(sums, OUTPUT)}"
    return f"{name} {SHAPE} {operands} weight_type={weights} weights={WEIGHTS} {more}"


def cases() -> list[tuple[str, str, int]]:
    """A title, an instruction, and its MACs or elements."""
    rows = []
    depth = f"input_channels={CHANNELS}"
    for types in [
        ("int8", "int8", "int32"),
        ("int8", "int4", "int32"),
        ("int16", "int8", "int48"),
        ("int16", "int16", "int48"),
        ("float8e4m3", "float8e4m3", "float32"),
        ("bfloat16", "bfloat16", "float32"),
        ("float16", "float16", "float32"),
        ("float32", "float32", "float32"),
    ]:
        title = f"{types[0]} x {types[1]}"
        conv = product("conv", *types, f"{WINDOW} {depth}")
        rows.append((f"conv 3x3, {title}", conv, 9 * CHANNELS * ELEMENTS))
        if types[1] in ("int8", "bfloat16"):
            for order in ("by-output", "by-input"):
                more = f"window.input={SIDE},{SIDE} {depth} weight_order={order}"
                matmul = product("conv", *types, more)
                rows.append((f"matmul {order}, {title}", matmul, CHANNELS * ELEMENTS))
            rows.append((f"depthwise, {title}", product("depthwise", *types, WINDOW), 9 * ELEMENTS))
    for kind in ("int8", "int64", "bfloat16", "float16", "float32"):
        operands = f"a={image(kind, INPUT)} b={image(kind, WEIGHTS)} output={image(kind, OUTPUT)}"
        rows += [
            (f"{op}, {kind}", f"alu op={op} {SHAPE} {operands}", ELEMENTS) for op in ("add", "max")
        ]
    for function in ("abs", "sqrt", "exp"):
        operands = f"a={image('float32', INPUT)} output={image('float32', OUTPUT)}"
        alu = f"alu op=function function={function} {SHAPE} {operands}"
        rows.append((f"{function}, float32", alu, ELEMENTS))
    return rows


def seconds(instruction: str, repeats: int, options: list[str]) -> float:
    """The processor time of a run that repeats the instruction."""
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder) / "loop.s"
        source.write_text(
            ".machine tile\n.set l1.bytes=512KiB\n.core tile(0,0)\n"
            f"fill shape={OUTPUT} value={FILL} signal=s0\n"
            f"scalar result=r2 value={repeats} wait=s0\n"
            f"again: {instruction}\n"
            "scalar result=r1 a=r1 value=1\nbranch when=less a=r1 b=r2 target=again\n"
        )
        command = [str(MLASIM), "run", str(source), "--mode=functional", "--threads=1", *options]
        before = os.times()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return os.times().children_user - before.children_user


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--simd", help="as for mlasim run")
    parser.add_argument("--only", default="", help="the cases whose title has this text")
    arguments = parser.parse_args()
    options = [f"--simd={arguments.simd}"] if arguments.simd else []
    print("| Instruction | 10^9 MACs or elements a second |\n|---|---:|")
    for title, instruction, work in cases():
        if arguments.only not in title:
            continue
        repeats = 256
        while (spent := seconds(instruction, repeats, options)) < 0.2:
            repeats *= 3
        print(f"| {title} | {work * repeats / spent / 1e9:.2f} |", flush=True)


if __name__ == "__main__":
    main()
