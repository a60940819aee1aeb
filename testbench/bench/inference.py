"""Prints the seconds of the fastest of several single-threaded inferences of a TFLite file.

inference.py xnnpack|litert|micro MODEL REPEATS
"""

import sys
import timeit
from collections.abc import Callable

import numpy as np


# Each imports only its own runtime, since the whole process is timed too.
def litert(model: str, reference: bool) -> Callable[[], object]:
    from ai_edge_litert.interpreter import Interpreter, OpResolverType

    kernels = OpResolverType.BUILTIN_REF if reference else OpResolverType.AUTO  # AUTO is XNNPACK.
    interpreter = Interpreter(model, num_threads=1, experimental_op_resolver_type=kernels)
    interpreter.allocate_tensors()
    random = np.random.default_rng(0)
    for tensor in interpreter.get_input_details():
        # An int32 input may be a mask or an index.
        values = random.integers(0, 2 if tensor["dtype"] == np.int32 else 128, tensor["shape"])
        interpreter.set_tensor(tensor["index"], values.astype(tensor["dtype"]))
    invoke: Callable[[], object] = interpreter.invoke
    return invoke


def micro(model: str) -> Callable[[], object]:
    from tflite_micro.python.tflite_micro import runtime

    invoke: Callable[[], object] = runtime.Interpreter.from_file(model, arena_size=64 << 20).invoke
    return invoke


if __name__ == "__main__":
    name, path, repeats = sys.argv[1:]
    infer = micro(path) if name == "micro" else litert(path, reference=name == "litert")
    print(min(timeit.repeat(infer, number=1, repeat=int(repeats))))
