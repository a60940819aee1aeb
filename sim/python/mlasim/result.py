"""What came of a run."""

import difflib
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np

from mlasim import _core
from mlasim._views import Record, Report, flattened
from mlasim.errors import FaultError, MismatchError
from mlasim.machine import wrap
from mlasim.tensors import Array, TensorInfo


class Tensors(Mapping[str, Array]):
    """Arrays by name, in layer order. A second tensor that is called x is "x~2"."""

    def __init__(self, tensors: Sequence[tuple[TensorInfo, Array]], fused: Sequence[str]) -> None:
        self._fused = fused
        self._tensors: dict[str, tuple[TensorInfo, Array]] = {}
        for info, array in tensors:
            name, count = info.name, 1
            while name in self._tensors:
                count += 1
                name = f"{info.name}~{count}"
            self._tensors[name] = (info, array)

    def info(self, name: str) -> TensorInfo:
        """A tensor's type and quantization."""
        return self._find(name)[0]

    def real(self, name: str) -> Array:
        """A tensor's values, dequantized."""
        info, array = self._find(name)
        return info.dequantize(array)

    def __getitem__(self, name: str) -> Array:
        return self._find(name)[1]

    def __contains__(self, name: object) -> bool:
        return name in self._tensors

    def __iter__(self) -> Iterator[str]:
        return iter(self._tensors)

    def __len__(self) -> int:
        return len(self._tensors)

    def __repr__(self) -> str:
        return f"<Tensors {', '.join(self)}>"

    def _find(self, name: str) -> tuple[TensorInfo, Array]:
        if name in self._tensors:
            return self._tensors[name]
        if not self._tensors:
            raise KeyError(
                f"{name}: the run kept no tensors; it needs values, keep_tensors=True, and for a "
                "pipeline's frames overlap=False"
            )
        if name in self._fused:
            raise KeyError(f'{name}: it is fused away, so in no memory; mode="golden" has it')
        near = difflib.get_close_matches(str(name), self._tensors)
        raise KeyError(f"{name}: did you mean {' or '.join(near)}?" if near else name)


def _view(run: _core.Run, form: str) -> str:
    text: str = getattr(run, form)()
    return text


class Result(Report):
    """A run's values and its report. `result[name]` is an output or an intermediate tensor."""

    def __init__(self, run: _core.Run, outputs: Sequence[TensorInfo], frames: int) -> None:
        super().__init__(partial(_view, run))
        self._run = run
        self.machine = wrap(run.machine())
        self.failure = run.failure()
        """The mismatch or the fault in words; None if there was neither."""
        self.outputs: list[Array] = []
        """In the model's order, with any frames stacked on a new first axis. Empty in timing mode
        and after a fault."""
        self.output_names = [info.name for info in outputs]

        values = [] if run.faulted() else run.outputs()
        if values:
            stacked = values[0].shape[:1] if frames > 1 else ()
            self.outputs = [
                np.empty(stacked + info.shape, info.dtype) if 0 in info.shape else values.pop(0)
                for info in outputs
            ]

    @cached_property
    def tensors(self) -> Tensors:
        """The inputs and each layer's results in the last frame, but for those fused away."""
        return Tensors(self._run.tensors(), self.report["fused_tensors"] or [])

    @property
    def layers(self) -> list[Record]:
        """A flat record for each layer, as pandas.DataFrame takes them."""
        return [flattened(layer) for layer in self.report["layers"]]

    @property
    def cycles(self) -> int | None:
        """Of all frames. None in a mode without time."""
        cycles: int | None = self.report["cycles"]
        return cycles

    @property
    def latency_us(self) -> float | None:
        """Of the first frame. None in a mode without time."""
        latency: float | None = self.report["latency_us"]
        return latency

    @property
    def bit_exact(self) -> bool | None:
        """Whether every tensor equals the golden model's. None if nothing was compared."""
        exact: bool | None = self.report["bit_exact"]
        return exact

    def raise_on_failure(self) -> None:
        """Raises FaultError or MismatchError if the run had either."""
        if self.failure is not None:
            error = (FaultError if self.report["fault"] else MismatchError)(self.failure)
            error.result = self
            raise error

    def __getitem__(self, name: str) -> Array:
        if self.outputs and name in self.output_names:
            return self.outputs[self.output_names.index(name)]
        return self.tensors[name]

    def __contains__(self, name: str) -> bool:
        return (bool(self.outputs) and name in self.output_names) or name in self.tensors

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"tensors": self.tensors, "_run": None}

    def __repr__(self) -> str:
        return f"<Result of {self.report['network']}: {self.failure or self.text.splitlines()[-1]}>"
