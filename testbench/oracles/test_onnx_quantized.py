"""Models that ONNX Runtime's quantizer makes run on integers, and give its results."""

from pathlib import Path

import numpy as np
import onnx
import pytest
from onnxruntime import quantization
from onnxruntime.quantization import QuantFormat, QuantType
from onnxruntime.transformers.float16 import convert_float_to_float16

from onnx_builder import MICROSOFT, Net
from onnx_runs import assert_close, run_mlasim, run_onnx_runtime


class OneSample(quantization.CalibrationDataReader):
    def __init__(self, inputs):
        self._samples = iter([inputs])

    def get_next(self):
        return next(self._samples, None)


def network(n: Net) -> onnx.ModelProto:
    x = n("Relu", n.conv(n.input(1, 3, 12, 12), 3, 8))
    x = n("Add", x, n("LeakyRelu", n.conv(x, 8, 8, group=8), alpha=0.1))
    x = n("Mul", x, n("Sigmoid", n.conv(n("GlobalAveragePool", x), 8, 8, 1)))
    pooled = n("MaxPool", x, kernel_shape=[2, 2], strides=[2, 2])
    x = n("Concat", pooled, n("Clip", n.conv(x, 8, 4, strides=[2, 2]), 0.0, 6.0), axis=1)
    x = n("Resize", n("Pad", x, [0, 0, 1, 0, 0, 0, 0, 1]), "", [1.0, 1.0, 2.0, 1.0])
    features = n("AveragePool", x, kernel_shape=[3, 3], strides=[2, 2])
    x = n("Gemm", n("Flatten", features), n.floats(16, 216, scale=0.2), n.floats(16), transB=1)
    return n.model(features, n("Softmax", n("MatMul", x, n.floats(16, 5))))


def quantized(net: Net, folder: Path, **options) -> Path:
    path = folder / "quantized.onnx"
    quantization.quantize_static(network(net), path, OneSample(net.inputs), **options)
    return path


def output_steps(path: Path) -> list[float]:
    graph = onnx.load(path).graph
    constants = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in graph.initializer}
    scales = {
        node.output[0]: node.input[1] for node in graph.node if node.op_type == "DequantizeLinear"
    }
    return [float(constants[scales[output.name]]) for output in graph.output]


@pytest.mark.parametrize(
    ("activations", "weights", "per_channel"),
    [
        (QuantType.QInt8, QuantType.QInt8, True),
        (QuantType.QUInt8, QuantType.QUInt8, False),
        (QuantType.QInt16, QuantType.QInt8, True),
        (QuantType.QUInt16, QuantType.QInt8, False),
    ],
)
def test_qdq_runs_on_integers(activations, weights, per_channel, tmp_path: Path) -> None:
    net = Net()
    options = {"activation_type": activations, "weight_type": weights, "per_channel": per_channel}
    path = quantized(net, tmp_path, quant_format=QuantFormat.QDQ, **options)
    run = run_mlasim(path, net.inputs, tmp_path)
    # A float sum near a tie may round the other way, and a step of 16 bits is near its error.
    wide = activations in (QuantType.QInt16, QuantType.QUInt16)
    steps = 8 if wide else 1
    expected = run_onnx_runtime(path, net.inputs)
    for ours, theirs, step in zip(run.outputs, expected, output_steps(path), strict=True):
        assert_close([ours], [theirs], 0, (steps + 0.01) * step)
    assert not {"Conv", "Gemm", "MatMul", "Add", "Mul", "AveragePool"} & set(run.ops)
    if not wide:
        assert (run.ops.count("QuantizeLinear"), run.ops.count("DequantizeLinear")) == (1, 2)


@pytest.mark.parametrize("activations", [QuantType.QInt8, QuantType.QUInt8])
def test_qoperator_gives_the_same_bits(activations, tmp_path: Path) -> None:
    net = Net()
    # ONNX Runtime's sums of uint8 by int8 saturate on some processors.
    options = {"activation_type": activations, "per_channel": True, "reduce_range": True}
    path = quantized(net, tmp_path, quant_format=QuantFormat.QOperator, **options)
    run = run_mlasim(path, net.inputs, tmp_path)
    assert_close(run.outputs, run_onnx_runtime(path, net.inputs), 0, 0)


@pytest.mark.parametrize(("dtype", "step"), [(np.int8, 1e-8), (np.int16, 1e-6)])
def test_a_sum_keeps_an_operand_that_is_far_finer_than_the_other(dtype, step, tmp_path) -> None:
    n = Net()
    fine = np.float32(step), dtype(0)
    x = n("DequantizeLinear", n.given(np.arange(-100, 100, dtype=dtype)), *fine)
    zeros = n("DequantizeLinear", np.zeros(200, dtype), np.float32(1), dtype(0))
    model = n.model(n("QuantizeLinear", n("Add", x, zeros), *fine))
    assert (run_mlasim(model, n.inputs, tmp_path).outputs[0] == np.arange(-100, 100)).all()


def test_dynamic_quantization(tmp_path: Path) -> None:
    n = Net()
    x = n("Relu", n.conv(n.input(1, 3, 6, 6), 3, 4))
    model = n.model(n("MatMul", n("Reshape", x, [1, 4, 36]), n.floats(36, 7)))
    path = tmp_path / "quantized.onnx"
    quantization.quantize_dynamic(model, path, weight_type=QuantType.QUInt8)
    run = run_mlasim(path, n.inputs, tmp_path)
    assert_close(run.outputs, run_onnx_runtime(path, n.inputs), 0, 0)
    assert {"ConvInteger", "MatMulInteger"} <= set(run.ops)


@pytest.mark.parametrize("per_channel", [False, True])
def test_dynamically_quantized_lstm_and_attention(per_channel, tmp_path: Path) -> None:
    n = Net()
    x = n.input(4, 2, 6)
    weights = n.floats(2, 12, 6), n.floats(2, 12, 3), n.floats(2, 24)
    y = n("LSTM", x, *weights, hidden_size=3, direction="bidirectional")
    attended = n("Attention", x, n.floats(6, 18), n.floats(18), num_heads=2, domain=MICROSOFT)
    path = tmp_path / "quantized.onnx"
    options = {"per_channel": per_channel, "reduce_range": True}
    quantization.quantize_dynamic(n.model(y, attended), path, **options)
    run = run_mlasim(path, n.inputs, tmp_path)
    assert_close(run.outputs, run_onnx_runtime(path, n.inputs), 1e-4, 1e-5)
    assert {"DynamicQuantizeLSTM", "QLinearMatMul"} <= set(run.ops)


def test_a_product_without_a_quantized_result_is_still_on_integers(tmp_path: Path) -> None:
    n = Net()
    x = n(
        "DequantizeLinear", n.given(n.random.integers(0, 256, (3, 9), np.uint8)), 0.1, np.uint8(7)
    )
    stored = n.random.integers(-127, 128, (4, 9), np.int8)
    weights = n("DequantizeLinear", stored, n.floats(4) + 2, np.zeros(4, np.int8), axis=0)
    products = n("MatMul", x, n("Transpose", weights)), n("Gemm", x, weights, n.floats(4), transB=1)
    model = n.model(*products)
    run = run_mlasim(model, n.inputs, tmp_path)
    assert_close(run.outputs, run_onnx_runtime(model, n.inputs), 1e-5, 1e-2)
    assert run.ops == ["QLinearMatMul"] * 2


def test_float16(tmp_path: Path) -> None:
    n = Net()
    half = n("Cast", n.input(1, 3, 5, 5), to=onnx.TensorProto.FLOAT16)
    x = n("Conv", half, n.floats(4, 3, 3, 3).astype(np.float16))
    model = n.model(n("Softmax", n("MatMul", x, n.floats(3, 6).astype(np.float16))))
    run = run_mlasim(model, n.inputs, tmp_path)
    assert_close(run.outputs, run_onnx_runtime(model, n.inputs), 1e-2, 1e-3)


def test_the_float16_converter_leaves_nodes_out_of_order(tmp_path: Path) -> None:
    n = Net()
    model = convert_float_to_float16(network(n), keep_io_types=True)
    assert model.graph.node[0].op_type != "Cast"
    run = run_mlasim(model, n.inputs, tmp_path)
    assert_close(run.outputs, run_onnx_runtime(model, n.inputs), 1e-2, 1e-2)


@pytest.mark.parametrize("stored", [np.int8, np.uint8])
def test_a_bilinear_resize_gives_the_same_bits(stored, tmp_path: Path) -> None:
    n = Net()
    x = n.given(n.random.integers(0, 256, (1, 4, 5, 7)).astype(stored))
    encoding = (0.0371, stored(9))
    outputs = []
    for image in (x, n("MaxPool", x, kernel_shape=[1, 1])):
        for mode, *pixels in [
            ("half_pixel", 10, 14),
            ("align_corners", 9, 4),
            ("asymmetric", 5, 20),
        ]:
            how = {"mode": "linear", "coordinate_transformation_mode": mode}
            to = ("", "", [1, 4, *pixels])
            real = n("Resize", n("DequantizeLinear", image, *encoding), *to, **how)
            outputs += [n("Resize", image, *to, **how), n("QuantizeLinear", real, *encoding)]
    model = n.model(*outputs)
    run = run_mlasim(model, n.inputs, tmp_path)
    assert_close(run.outputs, run_onnx_runtime(model, n.inputs), 0, 0)
