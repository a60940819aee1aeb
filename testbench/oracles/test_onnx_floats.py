"""Float ONNX models agree with ONNX Runtime, and with the node tests of the onnx package."""

import random
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pytest
from onnx import TensorProto, helper

from onnx_builder import MICROSOFT, Net
from onnx_node_tests import FAILED, KNOWN, KNOWN_DIFFERENCES, PASSED, cases_of, outcome_of
from onnx_runs import Run, assert_close, run_mlasim, run_onnx_runtime

END = 2**63 - 1
MODELS: dict[str, tuple[int, Callable[[Net], list[str]]]] = {}


def at_opset(opset: int):
    def register(build):
        MODELS[build.__name__] = (opset, build)
        return build

    return register


def agreed(name: str, folder: Path) -> Run:
    opset, build = MODELS[name]
    net = Net(opset)
    model = net.model(*build(net))
    run = run_mlasim(model, net.inputs, folder)
    assert_close(run.outputs, run_onnx_runtime(model, net.inputs), 1e-4, 2e-5)
    return run


@at_opset(19)
def detector(n: Net):
    x = n.conv(n.input(1, 3, 12, 10), 3, 8)
    x = n("Relu", n("BatchNormalization", x, *n.floats(3, 8), n.floats(8) + 2))
    a, b = n.several("Split", 2, x, [3, 5], axis=1)
    down = n(
        "MaxPool",
        n.conv(b, 5, 4),
        kernel_shape=[3, 3],
        strides=[2, 2],
        ceil_mode=1,
        pads=[1, 1, 0, 0],
    )
    up = n("Resize", down, "", "", [1, 4, 12, 10], mode="linear")
    x = n("Concat", a, up, n("Slice", x, [1], [END], [1], [3]), axis=1)
    x = n("BatchNormalization", x, *n.floats(3, 10), n.floats(10) + 2)
    gate = n("HardSigmoid", n.conv(n("GlobalAveragePool", x), 10, 10, 1))
    x = n("PRelu", n("Mul", x, gate), n.floats(10, 1, 1))
    x = n("Pad", x, [0, 0, 1, 2, 0, 0, 1, 0], mode="reflect")
    x = n("AveragePool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1, 1, 1, 1])
    x = n("InstanceNormalization", x, n.floats(10), n.floats(10))
    x = n("ConvTranspose", x, n.floats(10, 3, 3, 2), n.floats(6), strides=[2, 2], group=2)
    x = n("Softmax", n("Clip", x, -1.0, 2.0), axis=1)
    return [n("Reshape", n("Transpose", x, perm=[0, 2, 3, 1]), [1, -1, 6])]


@at_opset(21)
def shuffles(n: Net):
    x = n.conv(n.input(2, 4, 6, 5), 4, 12, group=2)
    x = n("Transpose", n("Reshape", x, [2, 3, 4, 6, 5]), perm=[0, 2, 1, 3, 4])
    x = n.conv(n("Reshape", x, [2, 12, 6, 5]), 12, 12, group=12)
    wide = n("DepthToSpace", x, blocksize=2, mode="CRD")
    normal = n("GroupNormalization", x, n.floats(12), n.floats(12), num_groups=3)
    sampled = n("GridSample", normal, n.input(2, 3, 4, 2))
    return [
        n("SpaceToDepth", wide, blocksize=2),
        n("ReduceMean", x, [2, 3], keepdims=0),
        n("ArgMax", x, axis=1, keepdims=0),
        n("Gather", x, 2, axis=2),
        n("Flatten", n("LRN", sampled, size=3)),
        n("CumSum", x, -1),
        *n.several("TopK", 2, x, [3], axis=1),
        n("Add", x, n.input(6, 1)),
    ]


@at_opset(17)
def decoder(n: Net):
    tokens = n.given(n.random.integers(0, 20, (1, 6)), ["batch", "length"])
    length = n("Gather", n("Shape", tokens), 1)
    x = n(
        "Add",
        n("Gather", n.floats(20, 16), tokens),
        n("Gather", n.floats(9, 16), n("Range", 0, length, 1)),
    )
    by_head = n("Concat", [1], n("Unsqueeze", length, [0]), [3, 2, -1], axis=0)
    qkv = n("MatMul", n("LayerNormalization", x, n.floats(16), n.floats(16)), n.floats(16, 48))
    qkv = n("Transpose", n("Reshape", qkv, by_head), perm=[2, 0, 3, 1, 4])
    q, k, v = (n("Gather", qkv, i) for i in range(3))
    ones = n(
        "ConstantOfShape",
        n("Expand", length, [2]),
        value=helper.make_tensor("", TensorProto.BOOL, [1], [1]),
    )
    scores = n("MatMul", q, n("Transpose", k, perm=[0, 1, 3, 2]))
    weights = n("Softmax", n("Where", n("Trilu", ones, upper=0), n("Div", scores, 8.0), -1e9))
    mixed = n("Reshape", n("Transpose", n("MatMul", weights, v), perm=[0, 2, 1, 3]), [0, 0, -1])
    nothing = n("Slice", x, [0], [0], [1])
    return [
        n("Concat", nothing, n("Erf", mixed), axis=1),
        n("Einsum", x, mixed, equation="bik,bjk->bij"),
    ]


@at_opset(17)
def audio(n: Net):
    spectra = n("STFT", n.input(1, 72, 1), 8, n("HannWindow", 16), 16)
    x = n("Transpose", n("ReduceL2", spectra, axes=[3], keepdims=0), perm=[0, 2, 1])
    x = n("Conv", x, n.floats(5, 9, 3, scale=0.2), pads=[2, 0], dilations=[2])
    x = n("Transpose", x, perm=[2, 0, 1])
    weights = n.floats(2, 12, 5), n.floats(2, 12, 3), n.floats(2, 24)
    y, h, c = n.several(
        "LSTM", 3, x, *weights, "", n.input(2, 1, 3), direction="bidirectional", hidden_size=3
    )
    weights = n.floats(1, 12, 6), n.floats(1, 12, 4), n.floats(1, 24)
    lengths = np.array([4], np.int32)
    gru = n.several(
        "GRU",
        2,
        n("Reshape", y, [-1, 1, 6]),
        *weights,
        lengths,
        hidden_size=4,
        linear_before_reset=1,
    )
    return [h, c, *gru]


@at_opset(9)
def old_attributes(n: Net):
    x = n("Clip", n.conv(n.input(1, 2, 5, 4), 2, 6), min=-0.5, max=0.5)
    x = n("Pad", n("Upsample", x, [1.0, 1.0, 2.0, 3.0]), pads=[0, 0, 1, 0, 0, 0, 0, 2], value=1.5)
    a, b = n.several(
        "Split", 2, n("Slice", x, starts=[1], ends=[-1], axes=[2]), split=[2, 4], axis=1
    )
    summed = n("Squeeze", n("ReduceSum", b, axes=[1]), axes=[0, 1])
    return [
        n("Softmax", a, axis=2),
        n("LogSoftmax", n("Dropout", b, ratio=0.3)),
        *n.several("TopK", 2, n("Unsqueeze", summed, axes=[0]), k=2),
    ]


@at_opset(10)
def old_resizes(n: Net):
    x = n.input(1, 2, 7, 6)
    scales = [1.0, 1.0, 1.7, 2.0], [1.0, 1.0, 0.6, 0.5]
    return [n("Resize", x, s, mode=mode) for s in scales for mode in ("nearest", "linear")]


@at_opset(11)
def resize_with_empty_inputs(n: Net):
    nothing = np.zeros(0, np.float32)
    x = n.conv(n.input(1, 2, 5, 4), 2, 3)
    sizes = n("Concat", n("Slice", n("Shape", x), [0], [2]), [8, 7], axis=0)
    return [
        n("Resize", x, nothing, nothing, sizes, mode=mode, coordinate_transformation_mode=way)
        for mode in ("nearest", "linear", "cubic")
        for way in ("pytorch_half_pixel", "align_corners", "asymmetric")
    ]


@at_opset(19)
def scattering(n: Net):
    x = n.input(2, 4, 6, 6)
    window = {"kernel_shape": [2, 2], "strides": [2, 2]}
    pooled, places = n.several("MaxPool", 2, n.conv(x, 4, 3), **window)
    weights, offsets, mask = n.floats(6, 2, 2, 3), n.input(2, 24, 3, 4), n.input(2, 12, 3, 4)
    return [
        n("MaxUnpool", pooled, places, **window),
        n("Col2Im", n.input(2, 12, 6), [6, 5], [2, 3], strides=[2, 2], pads=[0, 1, 1, 0]),
        n(
            "DeformConv",
            x,
            weights,
            offsets,
            n.floats(6),
            mask,
            group=2,
            offset_group=2,
            strides=[2, 1],
        ),
    ]


@at_opset(18)
def selection(n: Net):
    corners = n.floats(2, 40, 2)
    boxes = n.given(np.concatenate([corners, corners + n.floats(2, 40, 2) + 0.5], axis=2))
    scores = n.input(2, 3, 40)
    kept = n("NonMaxSuppression", boxes, scores, [12], [0.3], [0.5])
    rounded = n("Round", n("Mul", n.input(3, 70), 4.0))
    return [
        n("GatherND", scores, kept),
        n("NonZero", n("Greater", scores, 0.9)),
        *n.several("TopK", 2, rounded, [11], largest=0),
    ]


@at_opset(18)
def control(n: Net):
    x = n.conv(n.input(1, 2, 3, 3), 2, 2)
    then, otherwise, body = (Net(prefix=prefix) for prefix in "abc")
    branches = {
        "then_branch": then.graph(then("Relu", x)),
        "else_branch": otherwise.graph(otherwise("Mul", x, 3.0)),
    }
    chosen = n("If", n("Greater", n("ReduceSum", x, keepdims=0), 0.0), **branches)
    known = n("If", n("Equal", n("Size", x), 5), **branches)
    body.given(np.array(0))
    body.given(np.array(True))
    grown = body("Add", body.input(1, 2, 3, 3), body("Abs", x))
    small = body("Less", body("ReduceMax", grown, keepdims=0), 9.0)
    return [known, n("Loop", 100, True, chosen, body=body.graph(small, grown))]


@at_opset(18)
def functions(n: Net):
    leaky = helper.make_node("LeakyRelu", ["x"], ["y"])
    leaky.attribute.append(helper.make_attribute_ref("alpha", helper.AttributeProto.FLOAT))
    opsets = [helper.make_opsetid("", 18)]
    default = [helper.make_attribute("alpha", 0.25)]
    n.functions.append(
        helper.make_function("own", "Leak", ["x"], ["y"], [leaky], opsets, attribute_protos=default)
    )
    x = n.input(3, 4)
    return [n("Leak", x, domain="own"), n("Leak", x, domain="own", alpha=0.5)]


@at_opset(18)
def fused(n: Net):
    def own(op, *inputs, count=1, **attributes):
        return n.several(op, count, *inputs, domain=MICROSOFT, **attributes)

    ids = n.given(n.random.integers(0, 7, (2, 5), np.int32))
    mask = n.given(np.array([[1, 1, 1, 1, 1], [1, 1, 1, 0, 0]], np.int32))
    tables = n.floats(7, 32), n.floats(5, 32), "", n.floats(32), n.floats(32)
    x, lengths = own("EmbedLayerNormalization", ids, "", *tables, mask, count=2)
    (y,) = own("Attention", x, n.floats(32, 96, scale=0.3), n.floats(96), lengths, num_heads=2)
    (x,) = own("SkipLayerNormalization", x, y, n.floats(32), n.floats(32), n.floats(32))
    (y,) = own("BiasGelu", *own("FastGelu", *own("QuickGelu", x)), n.floats(32))
    angles = n.floats(9, 8), n.floats(9, 8)
    (q,) = own("RotaryEmbedding", x, [2], *angles)
    (y,) = own("MultiHeadAttention", q, x, y, n.floats(96), mask, num_heads=2)
    (x,) = own("SkipSimplifiedLayerNormalization", x, y, n.floats(32), epsilon=1e-5)
    cache = n.input(1, 1, 3, 16), n.input(1, 1, 3, 16), np.array([3], np.int32), np.int32(4)
    step = n.input(1, 1, 32), n.input(1, 1, 16), n.input(1, 1, 16)
    packed = n.random.integers(0, 256, (6, 2, 8), np.uint8), n.floats(12, scale=0.1)
    return [
        *own("FusedMatMul", x, y, transB=1, alpha=0.5),
        *own("FusedMatMul", n.input(4, 2, 3, 5), n.input(2, 3, 5, 6), transBatchA=1),
        *own("FusedMatMul", n.input(2, 4, 5), n.input(6, 2, 5), transBatchB=1, transB=1),
        *own("MatMulNBits", x, *packed, K=32, N=6, bits=4, block_size=16),
        *own(
            "FusedConv",
            n.input(1, 2, 4, 4),
            n.floats(3, 2, 2, 2),
            activation="LeakyRelu",
            activation_params=[0.3],
        ),
        *own(
            "GroupQueryAttention",
            *step,
            *cache,
            *angles,
            count=3,
            num_heads=2,
            kv_num_heads=1,
            do_rotary=1,
        ),
    ]


@pytest.mark.parametrize("name", [name for name in MODELS if name != "detector"])
def test_agrees_with_onnx_runtime(name: str, tmp_path: Path) -> None:
    agreed(name, tmp_path)


def test_only_the_input_of_a_cnn_is_transposed(tmp_path: Path) -> None:
    ops = agreed("detector", tmp_path).ops
    assert [i for i, op in enumerate(ops) if op == "Transpose"] == [0]
    assert [ops.count(op) for op in ("Relu", "Clip", "BatchNormalization")] == [0, 0, 1]


def test_a_logarithm_of_a_sum_near_1_keeps_its_digits(tmp_path: Path) -> None:
    n = Net()
    x = n.given(np.array([[0, -20], [-30, 0]], np.float32))
    run = run_mlasim(n.model(n("Log", n("ReduceSum", n("Exp", x), [1]))), n.inputs, tmp_path)
    assert_close(run.outputs, [np.exp(np.array([[-20], [-30]], np.float32))], 1e-6, 0)


def test_a_detector_that_finds_nothing_goes_on(tmp_path: Path) -> None:
    n = Net()
    boxes = n.input(6, 4)
    found = n("Transpose", n("NonZero", n("Greater", n.input(6), 2.0)))
    kept = n("GatherND", boxes, found)
    classes = n("Softmax", n("Gemm", kept, n.floats(4, 3)))
    best = n.several("TopK", 2, classes, n("Shape", found, end=1), axis=0)[0]
    model = n.model(
        n("Add", boxes, n("Cast", n("Shape", n("Concat", kept, best, axis=1), start=1), to=1))
    )
    run = run_mlasim(model, n.inputs, tmp_path)
    assert_close(run.outputs, run_onnx_runtime(model, n.inputs), 0, 0)


def test_a_sample_of_the_node_tests() -> None:
    modules = (
        "averagepool cast convtranspose dft gemm gridsample lstm maxpool pad quantizelinear "
        "reduce_log_sum_exp resize roialign rotaryembedding scan scatternd slice"
    )
    cases = random.Random(0).sample(cases_of(modules.split()), 60)
    outcomes = {case.name: outcome_of(case, ["--machine", "small"]) for case in cases}
    assert {name: why for name, (outcome, why) in outcomes.items() if outcome == FAILED} == {}
    assert sum(outcome == PASSED for outcome, _ in outcomes.values()) >= 40


def test_the_known_differences_stay_within_their_own_terms() -> None:
    cases = {case.name: case for case in cases_of(["attention", "averagepool", "dft"])}
    for name in KNOWN_DIFFERENCES:
        outcome, why = outcome_of(cases[name], ["--machine", "small"])
        assert outcome in (KNOWN, PASSED), f"{name}: {why}"
