"""Measures the quantizer's accuracy on held-out inputs, beside ONNX Runtime's and MLPerf's."""

import argparse
import json
import logging
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import onnx
import onnxruntime as ort
from numpy.typing import NDArray
from onnx import helper, numpy_helper, version_converter
from onnxruntime import quantization

from locations import MLASIM, SHARED

Array = NDArray[Any]
Random = np.random.Generator
CORPUS = SHARED / "corpus"


def command(*arguments: object) -> str:
    words = [str(MLASIM), *map(str, arguments)]
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout


def crops(random: Random, count: int, side: int) -> Array:
    """RGB pixels of 0 to 255."""
    paths = sorted((CORPUS / "photos").iterdir())
    photos = [np.asarray(cv2.imread(str(path)))[..., ::-1] for path in paths]
    result = []
    for _ in range(count):
        photo = photos[random.integers(len(photos))]
        size = int(min(photo.shape[:2]) * random.uniform(0.3, 1))
        top, left = (random.integers(extent - size + 1) for extent in photo.shape[:2])
        part = np.ascontiguousarray(photo[top : top + size, left : left + size])
        result.append(cv2.resize(part, (side, side), interpolation=cv2.INTER_AREA))
    return np.array(result, np.float32)


def planar(pictures: Array) -> Array:
    return np.ascontiguousarray(pictures.transpose(0, 3, 1, 2), np.float32)


def digits(random: Random, count: int) -> Array:
    pictures = np.zeros((count, 1, 28, 28), np.uint8)
    for picture in pictures:
        corner = (int(random.integers(3, 9)), int(random.integers(20, 26)))
        digit, font = str(random.integers(10)), int(random.choice([0, 2, 6]))
        cv2.putText(picture[0], digit, corner, font, random.uniform(0.6, 0.9), 255, 2, cv2.LINE_AA)
    return np.asarray(pictures / 255, np.float32)


def smooth(random: Random, count: int, channels: int, rows: int, columns: int) -> Array:
    coarse = random.normal(size=(count * channels, 8, 8))
    planes = np.array([cv2.resize(plane, (columns, rows)) for plane in coarse])
    planes += random.normal(0, 0.2, planes.shape)
    return planes.reshape(count, channels, rows, columns).astype(np.float32)


def spectra(random: Random, count: int) -> Array:
    """In the range of TFLite Micro's audio features."""
    return np.asarray(np.clip(smooth(random, count, 1, 49, 40) * 8 + 6, 0, 26).reshape(count, -1))


def seeded_cnn(seed: int, path: Path) -> Path:
    """Batch norms, a residual, a depthwise layer, a gate and two branches, on [1,3,32,32]."""
    random = np.random.default_rng(seed)
    nodes: list[onnx.NodeProto] = []
    constants: list[onnx.TensorProto] = []

    def constant(values: Any) -> str:
        constants.append(numpy_helper.from_array(np.array(values, "f"), f"c{len(constants)}"))
        return constants[-1].name

    def node(op: str, *inputs: str, **attributes: Any) -> str:
        nodes.append(helper.make_node(op, inputs, [f"{op.lower()}{len(nodes)}"], **attributes))
        return str(nodes[-1].output[0])

    def conv(x: str, shape: tuple[int, int, int, int], **attributes: Any) -> str:
        weights = random.normal(0, np.sqrt(2 / np.prod(shape[1:])), shape)
        y = node("Conv", x, constant(weights), pads=[shape[2] // 2] * 4, **attributes)
        spans = [(0.3, 1.5), (-0.3, 0.3), (-0.3, 0.3), (0.5, 2)]
        return node(
            "BatchNormalization", y, *(constant(random.uniform(*s, shape[0])) for s in spans)
        )

    stem = node("Relu", conv("x", (16, 3, 3, 3), strides=[2, 2]))
    x = node("Clip", conv(stem, (16, 1, 3, 3), group=16), constant(0), constant(6))
    x = node("Mul", x, node("Sigmoid", conv(node("GlobalAveragePool", x), (16, 16, 1, 1))))
    x = node("Relu", node("Add", conv(x, (16, 16, 1, 1)), stem))
    left = node("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    right = node("LeakyRelu", conv(x, (24, 8, 3, 3), strides=[2, 2], group=2))
    x = node("Concat", left, right, axis=1)
    x = node("Flatten", node("AveragePool", x, kernel_shape=[4, 4], strides=[4, 4]))
    x = node(
        "Gemm", x, constant(random.normal(0, 0.1, (160, 20))), constant(random.normal(size=20))
    )
    ports = [
        [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)]
        for name, shape in [("x", [1, 3, 32, 32]), (x, [1, 20])]
    ]
    graph = helper.make_graph(nodes, "cnn", ports[0], ports[1], constants)
    onnx.save(
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8), path
    )
    return path


def ort_outputs(model: Path, samples: Array) -> list[Array]:
    options = ort.SessionOptions()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level = 3
    session = ort.InferenceSession(model, options)
    runs = [session.run(None, {session.get_inputs()[0].name: one[None]}) for one in samples]
    return [np.array(output) for output in zip(*runs, strict=True)]


def our_outputs(model: Path, inputs: Sequence[Array], folder: Path) -> list[Array]:
    files: list[object] = []
    for i, samples in enumerate(inputs):
        np.save(folder / f"held{i}.npy", samples)
        files += ["--input", folder / f"held{i}.npy"]
    with tempfile.TemporaryDirectory(dir=folder) as out:
        command("run", model, "--mode", "golden", "--frames", len(inputs[0]), "--out", out, *files)
        count = len(list(Path(out).iterdir()))
        return [np.load(Path(out) / f"output_{i}.npy") for i in range(count)]


def quantized(model: Path, inputs: Sequence[Array], folder: Path, *options: object) -> Any:
    """Writes folder/q.graph, and returns the report."""
    np.savez(folder / "samples.npz", *inputs)
    files = ["--calibrate", folder / "samples.npz", "-o", folder / "q.graph", "--json", "-"]
    return json.loads(command("quantize", model, *files, *options))


def snrs(exact: Sequence[Array], others: Sequence[Array]) -> list[float]:
    """Of all the outputs together, and then of each."""
    signals = [np.sum(np.square(a, dtype=float)) for a in exact]
    noises = [
        np.sum(np.square(a.ravel() - b.ravel(), dtype=float))
        for a, b in zip(exact, others, strict=True)
    ]
    pairs = [(sum(signals), sum(noises)), *zip(signals, noises, strict=True)]
    return [float(10 * np.log10(signal / noise)) for signal, noise in pairs]


def prepared(model: Path, folder: Path) -> Path:
    """In opset 13 or later, with its batch norms folded, as ONNX Runtime advises."""
    proto = onnx.load(model)
    if proto.opset_import[0].version < 13:
        proto.ir_version = 8
        weights = {tensor.name for tensor in proto.graph.initializer}
        inputs = [one for one in proto.graph.input if one.name not in weights]
        del proto.graph.input[:]
        proto.graph.input.extend(inputs)
        proto = version_converter.convert_version(proto, 13)
    onnx.save(proto, folder / "converted.onnx")
    options = ort.SessionOptions()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = str(folder / "prepared.onnx")
    options.log_severity_level = 3
    ort.InferenceSession(folder / "converted.onnx", options)
    # Its quantizer fails on a Gemm's bias of [1,N].
    proto = onnx.load(folder / "prepared.onnx")
    biases = {node.input[-1] for node in proto.graph.node if node.op_type == "Gemm"}
    for tensor in proto.graph.initializer:
        if tensor.name in biases and tensor.dims[:-1] == [1]:
            del tensor.dims[0]
    del proto.graph.value_info[:]
    onnx.save(proto, folder / "prepared.onnx")
    return folder / "prepared.onnx"


def ort_quantized(model: Path, samples: Array, folder: Path) -> Path:
    name = ort.InferenceSession(model).get_inputs()[0].name
    feeds = iter([{name: one[None]} for one in samples])
    reader = type("Reader", (), {"get_next": lambda _: next(feeds, None)})()
    logging.disable(logging.WARNING)
    quantization.quantize_static(model, folder / "ort.onnx", reader, per_channel=True)
    logging.disable(logging.NOTSET)
    return folder / "ort.onnx"


def with_rounded_weights(model: Path, folder: Path) -> Path:
    """int8 weights for each channel, and float activations."""
    proto = onnx.load(model)
    constants = {tensor.name: tensor for tensor in proto.graph.initializer}
    for node in proto.graph.node:
        if node.op_type not in ("Conv", "MatMul", "Gemm"):
            continue
        weights = numpy_helper.to_array(constants[node.input[1]])
        transposed = any(one.name == "transB" and one.i for one in node.attribute)
        axes = tuple(range(1, weights.ndim)) if node.op_type == "Conv" or transposed else (0,)
        scale = np.maximum(np.abs(weights).max(axes, keepdims=True) / 127, 1e-30)
        rounded = (np.round(weights / scale) * scale).astype(np.float32)
        constants[node.input[1]].CopyFrom(numpy_helper.from_array(rounded, node.input[1]))
    onnx.save(proto, folder / "weights.onnx")
    return folder / "weights.onnx"


def compare(model: Path, known: Array, held: Array, folder: Path) -> dict[str, list[float]]:
    peer = prepared(model, folder)
    exact = ort_outputs(peer, held)
    result = {
        "ONNX Runtime": snrs(exact, ort_outputs(ort_quantized(peer, known, folder), held)),
        "int8 weights": snrs(exact, ort_outputs(with_rounded_weights(peer, folder), held)),
    }
    for precision in ("int8", "16x8"):
        quantized(model, [known], folder, "--precision", precision, "--measure", 1)
        result[precision] = snrs(exact, our_outputs(folder / "q.graph", [held], folder))
    return result


def cnns(random: Random, folder: Path) -> None:
    cases: list[tuple[Path, Callable[[int], Array], int]] = [
        (CORPUS / "onnx/mnist.onnx", lambda n: digits(random, n), 128),
        (CORPUS / "onnx/micro_kws/micro_kws_m_static_fp32.onnx", lambda n: spectra(random, n), 128),
        (
            CORPUS / "onnx/yunet_n_320_320.onnx",
            lambda n: planar(crops(random, n, 320)[..., ::-1]),
            16,
        ),
        (
            seeded_cnn(int(random.integers(1000)), folder / "seeded.onnx"),
            lambda n: planar(crops(random, n, 32) / 64 - 2),
            128,
        ),
    ]
    for model, draw, count in cases:
        result = compare(model, draw(count), draw(count), folder)
        print(model.name, ", ".join(f"{name} {snr[0]:.1f} dB" for name, snr in result.items()))
        for ours, peer in [("int8", "ONNX Runtime"), ("16x8", "int8 weights")]:
            leads = np.subtract(result[ours], result[peer])[1:]
            print(
                f"  by output, {ours} leads {peer} by {leads.min():.1f} to {leads.max():.1f} dB",
                flush=True,
            )


def resnet(random: Random, folder: Path) -> None:
    model = CORPUS / "mlperf_tiny/pretrainedResnet.tflite"
    quantized(model, [crops(random, 200, 32)], folder)
    held = crops(random, 1000, 32)
    best = our_outputs(model, [held], folder)[0].argmax(-1)
    twin = model.with_stem("pretrainedResnet_quant")
    for name, other, inputs in [
        ("ours", folder / "q.graph", held),
        ("MLPerf's", twin, (held - 128).astype(np.int8)),
    ]:
        agreed = np.mean(our_outputs(other, [inputs], folder)[0].argmax(-1) == best)
        print(
            f"ResNet-8, {name}: agrees with float on {agreed:.1%} of {len(held)} crops", flush=True
        )


def transformer(random: Random, folder: Path) -> None:
    def draw(count: int) -> list[Array]:
        """A search area, with its middle as the template."""
        search = planar((crops(random, count, 256) - [124, 116, 104]) / [58, 57, 57])
        return [np.ascontiguousarray(search[..., 64:192, 64:192]), search]

    model = CORPUS / "transformer/vitTracker.onnx"
    report = quantized(model, draw(16), folder, "--snr", 30, "--measure", 4)
    for trial in report["trials"]:
        print(
            f"vitTracker, {trial['precision']}: {trial['snr_db']:.1f} dB, {trial['cycles']} cycles"
        )
    held = draw(16)
    each = snrs(our_outputs(model, held, folder), our_outputs(folder / "q.graph", held, folder))
    print(f"  the mix's worst output on held-out inputs: {min(each[1:]):.1f} dB")


def main() -> None:
    parts = {part.__name__: part for part in (cnns, resnet, transformer)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=list(parts))
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    for name in [arguments.only] if arguments.only else parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](np.random.default_rng(arguments.seed), Path(folder))


if __name__ == "__main__":
    main()
