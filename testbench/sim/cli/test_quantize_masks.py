"""`mlasim quantize` on softmaxes whose scores are masked."""

import json

import numpy as np
import onnx
import pytest
from onnx import TensorProto

from harness import mlasim, report
from onnx_builder import MICROSOFT, Net

SMALL = ("--machine", "small")
STEPS, WIDTH = 6, 8
LEAST = float(np.finfo(np.float32).min)
CAUSAL = np.tril(np.ones((STEPS, STEPS), bool))
PADDED = np.array([[1, 1, 1, 1, 0, 0]])
PRECISIONS = pytest.mark.parametrize(
    ("precision", "least"), [("int8", 22), ("16x8", 36), ("bf16", 34)]
)


def held_out_snr(net, output, precision):
    """Only int8, which has no headroom, is calibrated on samples with padding."""
    onnx.save(net.model(output), "net.onnx")
    samples, inputs = {}, []
    for position, (name, array) in enumerate(net.inputs.items()):
        shown = np.full((128, *array.shape), array if precision == "int8" else array.max())
        samples[name] = shown if position else net.floats(128, *array.shape)
        np.save(f"{name}.npy", array)
        inputs.append(f"--input={name}.npy")
    np.savez("samples.npz", **samples)
    words = ["--calibrate=samples.npz", "--precision", precision, "-o", "q.graph", "--json=-"]
    layers = json.loads(mlasim("quantize", "net.onnx", *words, *SMALL).out)["layers"]
    assert all(one["type"] != "float32" for one in layers if one["kind"] in ("product", "matmul"))
    report("net.onnx", *inputs, "--mode=golden", "--out=float")
    assert report("q.graph", *inputs, *SMALL, "--out=ours")["bit_exact"]
    exact, ours = np.load("float/output_0.npy"), np.load("ours/output_0.npy")
    return 10 * np.log10(np.sum(exact**2) / np.sum((exact - ours) ** 2))


def projections(net, x):
    return [net("MatMul", x, net.floats(WIDTH, WIDTH, scale=0.7)) for _ in range(3)]


def additive(net, dtype=np.int64):
    flags = net("Cast", net.given(PADDED.astype(dtype)), to=TensorProto.FLOAT)
    return net("Mul", net("Sub", 1.0, net("Unsqueeze", flags, [1])), LEAST)


def filled(net):
    hidden = net("Equal", net.given(PADDED), 0)
    return lambda scores: net("Where", hidden, LEAST, scores)


def shared(net, dtype=np.int64):
    mask = additive(net, dtype)
    return lambda scores: net("Add", scores, mask)


def from_float_flags(net):
    return shared(net, np.float32)


def with_a_bias(net):
    mask = net("Add", additive(net), net.floats(STEPS, STEPS))
    return lambda scores: net("Add", scores, mask)


def two_masks(net):
    mask = additive(net)
    return lambda scores: net("Add", net("Where", CAUSAL, scores, -1e9), mask)


def from_the_host(net):
    mask = net("Unsqueeze", net.given(np.where(PADDED, 0, LEAST).astype(np.float32)), [1])
    return lambda scores: net("Add", scores, mask)


def reshaped_and_cast(net):
    fill = filled(net)

    def masked(scores):
        wide = net("Cast", fill(net("Reshape", scores, [2, 3, STEPS])), to=TensorProto.DOUBLE)
        return net("Reshape", net("Cast", wide, to=TensorProto.FLOAT), [1, STEPS, STEPS])

    return masked


@PRECISIONS
@pytest.mark.parametrize(
    "masking",
    [filled, shared, from_float_flags, with_a_bias, two_masks, from_the_host, reshaped_and_cast],
)
def test_masks_that_two_layers_share(masking, precision, least):
    net = Net()
    x = net.input(1, STEPS, WIDTH)
    masked = masking(net)
    for _ in range(2):
        q, k, v = projections(net, x)
        scores = net("MatMul", q, net("Transpose", k, perm=[0, 2, 1]))
        x = net("MatMul", net("Softmax", masked(scores)), v)
    assert held_out_snr(net, x, precision) > least


def causal(net, qkv):
    return net("Attention", *qkv, q_num_heads=2, kv_num_heads=2, is_causal=1)


def causal_and_padded(net, qkv):
    mask = net("Expand", additive(net), [1, 1, STEPS, STEPS])
    return net("Attention", *qkv, mask, q_num_heads=2, kv_num_heads=2, is_causal=1)


def multi_head(net, qkv):
    flags = net.given(PADDED.astype(np.int32))
    attributes = {"num_heads": 2, "unidirectional": 1, "domain": MICROSOFT}
    return net("MultiHeadAttention", *qkv, "", flags, **attributes)


@PRECISIONS
@pytest.mark.parametrize("attention", [causal, causal_and_padded, multi_head])
def test_masks_inside_an_attention_operator(attention, precision, least):
    net = Net(opset=23)
    output = attention(net, projections(net, net.input(1, STEPS, WIDTH)))
    assert held_out_snr(net, output, precision) > least
