"""Small seeded ONNX models, written as formulas."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from onnx_runs import Array

MICROSOFT = "com.microsoft"


class Net:
    """Tensors are their names. An array or a list among a node's inputs becomes a constant."""

    def __init__(self, opset: int = 21, seed: int = 0, prefix: str = "t") -> None:
        self.opset = opset
        self.random = np.random.default_rng(seed)
        self.inputs: dict[str, Array] = {}
        self.functions: list[onnx.FunctionProto] = []
        self._prefix = prefix
        self._ports: list[onnx.ValueInfoProto] = []
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []
        self._count = 0

    def _name(self) -> str:
        self._count += 1
        return f"{self._prefix}{self._count}"

    def floats(self, *shape: int, scale: float = 1) -> Array:
        return np.asarray(self.random.uniform(-scale, scale, shape), np.float32)

    def given(self, array: Array, declared: Sequence[int | str | None] | None = None) -> str:
        name = self._name()
        element = helper.np_dtype_to_tensor_dtype(array.dtype)
        self._ports.append(helper.make_tensor_value_info(name, element, declared or array.shape))
        self.inputs[name] = array
        return name

    def input(self, *shape: int) -> str:
        return self.given(self.floats(*shape))

    def constant(self, value: Any) -> str:
        array = np.asarray(value)
        if array.dtype == np.float64 and not isinstance(value, np.ndarray):
            array = array.astype(np.float32)
        self._constants.append(numpy_helper.from_array(array, self._name()))
        return self._constants[-1].name

    def several(self, op: str, count: int, *inputs: Any, **attributes: Any) -> list[str]:
        names = [x if isinstance(x, str) else self.constant(x) for x in inputs]
        outputs = [self._name() for _ in range(count)]
        self._nodes.append(helper.make_node(op, names, outputs, **attributes))
        return outputs

    def __call__(self, op: str, *inputs: Any, **attributes: Any) -> str:
        return self.several(op, 1, *inputs, **attributes)[0]

    def conv(self, x: str, channels: int, outputs: int, size: int = 3, **attributes: Any) -> str:
        """Keeps the pixels, but for a stride."""
        each = channels // attributes.get("group", 1)
        weights = self.floats(outputs, each, size, size, scale=2 / size / each**0.5)
        bias = self.floats(outputs, scale=0.3)
        return self("Conv", x, weights, bias, pads=[size // 2] * 4, **attributes)

    def graph(self, *outputs: str) -> onnx.GraphProto:
        ports = [helper.make_empty_tensor_value_info(name) for name in outputs]
        return helper.make_graph(self._nodes, self._prefix, self._ports, ports, self._constants)

    def model(self, *outputs: str) -> onnx.ModelProto:
        domains = {node.domain: 1 for node in self._nodes} | {"": self.opset}
        model = helper.make_model(
            self.graph(*outputs),
            opset_imports=[helper.make_opsetid(*entry) for entry in domains.items()],
            functions=self.functions,
            ir_version=10,
        )
        return onnx.shape_inference.infer_shapes(model)
