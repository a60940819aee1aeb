"""Writes the networks that the benchmarks need and the corpus lacks."""

import random
import struct
from pathlib import Path

from measuring import fastest
from peers import tosa_tool

# Input side, window, input channels, output channels, stride.
Convolution = tuple[int, int, int, int, int]


def write_topology(path: Path, layers: list[Convolution]) -> Path:
    """As SCALE-Sim has it, with the padding counted in the input's side."""
    rows = [
        "Layer name, IFMAP Height, IFMAP Width, Filter Height, Filter Width, "
        "Channels, Num Filter, Strides,"
    ]
    for number, (side, window, inputs, outputs, stride) in enumerate(layers):
        padded = (side // stride - 1) * stride + window
        rows.append(f"L{number},{padded},{padded},{window},{window},{inputs},{outputs},{stride},")
    path.write_text("\n".join(rows) + "\n")
    return path


def resnet50_layers() -> list[Convolution]:
    layers = [(224, 7, 3, 64, 2)]
    side, inputs = 56, 64
    for width, blocks in (64, 3), (128, 4), (256, 6), (512, 3):
        for block in range(blocks):
            stride = 2 if block == 0 and width > 64 else 1
            if block == 0:
                layers.append((side, 1, inputs, 4 * width, stride))
            layers += [(side, 1, inputs, width, 1), (side, 3, width, width, stride)]
            side, inputs = side // stride, 4 * width
            layers.append((side, 1, width, inputs, 1))
    return [*layers, (1, 1, inputs, 1000, 1)]


def bfloat16_bytes(count: int, scale: float, dice: random.Random) -> bytes:
    """The upper halves of float32 numbers."""
    return b"".join(struct.pack("<f", dice.uniform(-scale, scale))[2:] for _ in range(count))


def write_bfloat16_network(folder: Path) -> Path:
    """Eight 3x3 convolutions with ReLU, of 0.23 G MACs, as model.tosa, and an input.npy for it."""
    dice = random.Random(0)
    lines: list[str] = []

    def add(
        operator: str, operands: list[tuple[str, str]], fields: str, kind: str
    ) -> tuple[str, str]:
        names, kinds = (", ".join(operand[i] for operand in operands) for i in (0, 1))
        lines.append(
            f'%v{len(lines)} = "tosa.{operator}"({names}) <{{{fields}}}> : ({kinds}) -> {kind}'
        )
        return f"%v{len(lines) - 1}", kind

    def constant(shape: str, count: int, scale: float) -> tuple[str, str]:
        kind = f"tensor<{shape}xbf16>"
        values = bfloat16_bytes(count, scale, dice).hex() if scale else "0000"
        return add("const", [], f'values = dense<"0x{values}"> : {kind}', kind)

    side, channels = 64, 16
    first = value = "%input", f"tensor<1x{side}x{side}x{channels}xbf16>"
    zero = constant("1", 1, 0)
    header = (
        f"{{'descr': '<V2', 'fortran_order': False, 'shape': (1, {side}, {side}, {channels}), }}"
    )
    pixels = bfloat16_bytes(side * side * channels, 1, dice)
    (folder / "input.npy").write_bytes(b"\x93NUMPY\1\0v\0" + f"{header:117}\n".encode() + pixels)
    for layer, width in enumerate([32, 32, 64, 64, 128, 128, 256, 256]):
        stride = 2 if layer in (2, 4, 6) else 1
        side //= stride
        kind = f"tensor<1x{side}x{side}x{width}xbf16>"
        weights = constant(f"{width}x3x3x{channels}", 9 * width * channels, channels**-0.5)
        fields = (
            f"acc_type = f32, dilation = array<i64: 1, 1>, stride = array<i64: {stride}, {stride}>"
        )
        fields += f", pad = array<i64: 1, {2 - stride}, 1, {2 - stride}>"
        value = add(
            "conv2d", [value, weights, constant(f"{width}", width, 0.1), zero, zero], fields, kind
        )
        value = add("clamp", [value], "min_val = 0.0 : bf16, max_val = 0x7F80 : bf16", kind)
        channels = width
    body = "\n".join([*lines, f"return {value[0]} : {value[1]}"])
    text = f"func.func @main({first[0]}: {first[1]}) -> {value[1]} {{\n{body}\n}}\n"
    (folder / "model.mlir").write_text(text)
    translate = tosa_tool("tosa-translate")
    fastest(1, translate, "--serialize", "model.mlir", "-o", "model.tosa", folder=folder)
    return folder / "model.tosa"
