"""Writes .tflite files with LiteRT's own schema, so that they owe nothing to our importer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from numpy.typing import NDArray

Array = NDArray[Any]
Shape = tuple[int, ...]


@dataclass(frozen=True)
class Encoding:
    """real = scale x (stored - zero point). Several scales lie along `axis`."""

    dtype: str
    scales: tuple[float, ...] = ()
    zero_point: int = 0
    axis: int = 0


@dataclass(frozen=True)
class Tensor:
    index: int
    shape: Shape
    encoding: Encoding

    @property
    def dtype(self) -> str:
        return self.encoding.dtype

    @property
    def scale(self) -> float:
        return self.encoding.scales[0] if self.encoding.scales else 1.0


def table(name: str, /, **fields: object) -> Any:
    """One of the schema's tables, with the fields that are not given at their defaults."""
    made = getattr(schema, name + "T")()
    assert fields.keys() <= vars(made).keys()
    vars(made).update(fields)
    return made


class ModelBuilder:
    def __init__(self) -> None:
        self.inputs: list[Array] = []
        self._graph = table("SubGraph", tensors=[], inputs=[], outputs=[], operators=[])
        self._model = table(
            "Model", version=3, subgraphs=[self._graph], operatorCodes=[], buffers=[table("Buffer")]
        )

    def _tensor(self, shape: Shape, encoding: Encoding, buffer: int = 0) -> Tensor:
        index = len(self._graph.tensors)
        kind = getattr(schema.TensorType, encoding.dtype.upper())
        stored = table("Tensor", shape=list(shape), type=kind, buffer=buffer, name=f"t{index}")
        if encoding.scales:
            stored.quantization = table(
                "QuantizationParameters",
                scale=list(encoding.scales),
                zeroPoint=[encoding.zero_point] * len(encoding.scales),
                quantizedDimension=encoding.axis,
            )
        self._graph.tensors.append(stored)
        return Tensor(index, shape, encoding)

    def input(self, value: Array, encoding: Encoding) -> Tensor:
        tensor = self._tensor(value.shape, encoding)
        self._graph.inputs.append(tensor.index)
        self.inputs.append(value.astype(encoding.dtype))
        return tensor

    def constant(self, value: Array, encoding: Encoding) -> Tensor:
        if encoding.dtype == "int4":
            halves = np.append(value, [0] * (value.size % 2)).astype(np.uint8) & 15
            data = halves[::2] | halves[1::2] << 4
        else:
            data = np.frombuffer(value.astype(encoding.dtype).tobytes(), np.uint8)
        self._model.buffers.append(table("Buffer", data=data))
        return self._tensor(value.shape, encoding, len(self._model.buffers) - 1)

    def integers(self, values: object, dtype: str = "int32") -> Tensor:
        return self.constant(np.array(values), Encoding(dtype))

    def variable(self, shape: Shape, encoding: Encoding) -> Tensor:
        tensor = self._tensor(shape, encoding)
        self._graph.tensors[-1].isVariable = True
        return tensor

    def leave_open(self, tensor: Tensor) -> Tensor:
        """Marks every extent of a tensor as one that may vary."""
        self._graph.tensors[tensor.index].shapeSignature = [-1] * len(tensor.shape)
        return tensor

    def subgraph(self, like: Sequence[Tensor], build: Callable[..., Sequence[Tensor]]) -> int:
        """The index of a new subgraph, which `build` makes from inputs like those given."""
        outer, index = self._graph, len(self._model.subgraphs)
        self._graph = table("SubGraph", tensors=[], inputs=[], outputs=[], operators=[])
        self._model.subgraphs.append(self._graph)
        inputs = [self._tensor(tensor.shape, tensor.encoding) for tensor in like]
        self._graph.inputs = [tensor.index for tensor in inputs]
        self._graph.outputs = [tensor.index for tensor in build(*inputs)]
        self._graph = outer
        return index

    def apply(
        self,
        operator: str,
        inputs: Sequence[Tensor | None],
        shape: Sequence[int],
        encoding: Encoding,
        options: Any = None,
    ) -> Tensor:
        """Adds an operator, and returns its result. None stands for an absent input."""
        return self.apply_all(operator, inputs, [(shape, encoding)], options)[0]

    def apply_all(
        self,
        operator: str,
        inputs: Sequence[Tensor | None],
        results: Sequence[tuple[Sequence[int], Encoding]],
        options: Any = None,
        intermediates: Sequence[Encoding] = (),
    ) -> list[Tensor]:
        """For any number of results. Options that are bytes make it a custom operator."""
        custom = isinstance(options, bytes)
        code = getattr(schema.BuiltinOperator, "CUSTOM" if custom else operator)
        outputs = [self._tensor(tuple(shape), encoding) for shape, encoding in results]
        stored = table(
            "Operator",
            opcodeIndex=len(self._model.operatorCodes),
            inputs=[tensor.index if tensor else -1 for tensor in inputs],
            outputs=[tensor.index for tensor in outputs],
            intermediates=[self._tensor((0,), each).index for each in intermediates] or None,
        )
        entry = table("OperatorCode", deprecatedBuiltinCode=min(code, 127), builtinCode=code)
        if operator == "BROADCAST_TO":
            entry.version = 2  # LiteRT has no version 1.
        if custom:
            entry.customCode, stored.customOptions = operator, list(options)
        elif options is not None:
            kind = type(options).__name__.removesuffix("T")
            stored.builtinOptionsType = getattr(schema.BuiltinOptions, kind)
            stored.builtinOptions = options
        self._graph.operators.append(stored)
        self._model.operatorCodes.append(entry)
        return outputs

    def finish(self, outputs: Sequence[Tensor], identifier: bytes = b"TFL3") -> bytes:
        self._graph.outputs = [tensor.index for tensor in outputs]
        builder = flatbuffers.Builder()
        builder.Finish(self._model.Pack(builder), file_identifier=identifier)
        return bytes(builder.Output())
