"""A bit-accurate, cycle-approximate simulator of an edge ML chip.

>>> result = mlasim.run("net.tflite", image, machine="modalix")
>>> result.outputs, result.cycles, result.layers
"""

from mlasim import afe, onnx, tflite, topi, tosa
from mlasim._core import __version__
from mlasim.builder import GraphBuilder, Symbol, trace
from mlasim.comparison import Comparison, compare
from mlasim.custom import load_custom_operators, register_custom_operator
from mlasim.errors import Error, FaultError, InputError, InternalError, MismatchError, RunError
from mlasim.execution import Hardware, UnpredictableWarning, on_hardware
from mlasim.language import Generation, generate
from mlasim.machine import Machine
from mlasim.model import Model, load
from mlasim.program import Program, compile, load_program
from mlasim.quantization import Quantization, QuantizedModel, quantize
from mlasim.result import Result, Tensors
from mlasim.running import run, set_threads
from mlasim.sweeping import Sweep, sweep
from mlasim.tensor_types import TensorType, TypedArray, tensor_type, typed
from mlasim.tensors import TensorInfo

__all__ = [
    "Comparison",
    "Error",
    "FaultError",
    "Generation",
    "GraphBuilder",
    "Hardware",
    "InputError",
    "InternalError",
    "Machine",
    "MismatchError",
    "Model",
    "Program",
    "Quantization",
    "QuantizedModel",
    "Result",
    "RunError",
    "Sweep",
    "Symbol",
    "TensorInfo",
    "TensorType",
    "Tensors",
    "TypedArray",
    "UnpredictableWarning",
    "__version__",
    "afe",
    "compare",
    "compile",
    "generate",
    "load",
    "load_custom_operators",
    "load_program",
    "on_hardware",
    "onnx",
    "quantize",
    "register_custom_operator",
    "run",
    "set_threads",
    "sweep",
    "tensor_type",
    "tflite",
    "topi",
    "tosa",
    "trace",
    "typed",
]
