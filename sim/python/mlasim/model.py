"""A network as a graph of operators."""

import os
from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any, TypeAlias

from mlasim import _core
from mlasim._inputs import Inputs, files_in, match
from mlasim._options import FilePath, words
from mlasim._pickling import pack, unpack
from mlasim._views import Record
from mlasim.errors import InputError
from mlasim.tensors import TensorInfo

_PACKED_NAME = "model.graph"
_LOAD_OPTIONS = {name.replace("-", "_") for name in _core.load_option_names()} - {"output,o"}


class Model:
    """A network with its weights. It never changes, so threads may share one."""

    def __init__(self, graph: _core.Graph, name: str = "model") -> None:
        self.graph = graph
        self.name = name
        """What reports call it."""
        self.arithmetic: str | None = None
        """Whose rounding it was loaded with."""
        self._empty_outputs: dict[int, TensorInfo] = {}

    @cached_property
    def inputs(self) -> tuple[TensorInfo, ...]:
        return tuple(self.graph.inputs())

    @cached_property
    def outputs(self) -> tuple[TensorInfo, ...]:
        outputs = self.graph.outputs()
        for position, empty in sorted(self._empty_outputs.items()):
            outputs.insert(position, empty)
        return tuple(outputs)

    @property
    def layers(self) -> list[Record]:
        """Each operator's `name`, `op`, the names of its `inputs`, and its `type` and `shape`."""
        return [
            {
                "name": results[0].name if results else "",
                "op": op,
                "inputs": [operand.name for operand in operands],
                "type": results[0].type if results else None,
                "shape": results[0].shape if results else None,
            }
            for op, operands, results in self.graph.layers()
        ]

    def with_batch(self, batch: int) -> "Model":
        """The same network for `batch` samples at once."""
        if not hasattr(batch, "__index__") or not 1 <= batch <= 65_535:
            raise InputError(f"a batch is from 1 to 65535 samples, not {batch!r}")
        model = Model(_core.with_batch(self.graph, batch), self.name)
        model.arithmetic, model._empty_outputs = self.arithmetic, self._empty_outputs
        return model

    def save(self, path: FilePath) -> None:
        """Writes a .graph file, and beside it a .weights file if it needs one."""
        if Path(path).suffix.lower() != ".graph":
            raise InputError(f"{path}: the name must end in .graph")
        self.graph.save(path)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"graph": pack(self.save, _PACKED_NAME)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, graph=unpack(load, _PACKED_NAME, state["graph"]).graph)

    def __repr__(self) -> str:
        inputs, outputs = (", ".join(map(str, each)) for each in (self.inputs, self.outputs))
        return f"<Model {self.name}: {inputs} -> {outputs}>"


def load(
    model: FilePath,
    *,
    batch: int | None = None,
    dims: Mapping[str, int | str] | None = None,
    arithmetic: FilePath | None = None,
    custom: FilePath | Sequence[FilePath] = (),
    custom_cycles: Mapping[str, int] | None = None,
    like: Inputs | None = None,
    frames: int = 1,
    **pipeline: Any,
) -> Model:
    """Reads a model file of any format, or makes a built-in workload such as "resnet50".

    Args:
        model: The file's path, or the workload's name.
        batch: How many samples it takes at once.
        dims: The extents of an ONNX or TOSA model's open dimensions, or a workload's parameters.
        arithmetic: Whose rounding to follow: "tflite-micro", "litert", "onert-micro" or a file.
        custom: Libraries or C files of custom operators. They stay loaded for the whole process.
        custom_cycles: What a call to each custom operator costs, for the whole process.
        like: Inputs as run() takes them, whose shapes settle those that the model leaves open.
        frames: How many frames those may hold.
        pipeline: Puts the EV's pipeline around it: camera="nv12:1920x1080", and that option's
            companions, such as mean, std, letterbox and detect.
    """
    for name in pipeline.keys() - _LOAD_OPTIONS:
        raise TypeError(f"unexpected keyword argument {name!r}")
    if not isinstance(model, str | bytes | os.PathLike):
        raise InputError(f"a model is a file or a workload's name, not {model!r:.60}")
    if _core.names_program(model):
        raise InputError(f"{model} is a program, which load_program() reads")
    if pipeline.get("camera") is None and any(pipeline.get(n) is not None for n in ("mean", "std")):
        raise InputError("mean and std need a camera here; for a picture, give them to run()")
    files = files_in(like)
    graph, rounding, empty_outputs = _core.load_graph(
        words(
            model,
            batch=batch,
            dim=dims,
            arithmetic=arithmetic,
            custom=custom,
            custom_cycles=custom_cycles,
            input=files,
            frames=frames,
            **pipeline,
        ),
        None if like is None or files is not None else partial(match, like),
    )
    loaded = Model(graph, os.fspath(model))
    loaded.arithmetic, loaded._empty_outputs = rounding, empty_outputs
    return loaded


ModelLike: TypeAlias = Model | FilePath


def as_model(model: ModelLike, **options: Any) -> Model:
    """Loads a file with the `options` of load(). A model that is loaded takes only a batch."""
    if not isinstance(model, Model):
        return load(model, **options)
    batch = options.pop("batch", None)
    refuse_options(model.name, options)
    return model if batch is None else model.with_batch(batch)


def refuse_options(name: str, options: Mapping[str, Any]) -> None:
    for option, value in options.items():
        if option not in _LOAD_OPTIONS | {"dims", "custom_cycles"}:
            raise TypeError(f"unexpected keyword argument {option!r}")
        if value is not None:
            raise InputError(f"{option} cannot change {name}, which is already loaded")
