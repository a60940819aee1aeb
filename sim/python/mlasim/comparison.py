"""Where one set of tensors, or one trace, first departs from another."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from mlasim import _core
from mlasim._options import FilePath, is_path, words
from mlasim._views import Record
from mlasim.errors import InputError
from mlasim.result import Result
from mlasim.tensors import Array

Comparable: TypeAlias = FilePath | Result | ArrayLike | Mapping[str, ArrayLike]


@dataclass(frozen=True, repr=False)
class Comparison:
    """True if the two agree, so `assert compare(a, b)` fails with the reason."""

    report: Record
    """For traces the command's JSON. For tensors `passed`, `divergence`, the names of all that are
    `differing`, and the count of `tensors`."""
    text: str

    @property
    def passed(self) -> bool:
        return bool(self.report["passed"])

    @property
    def divergence(self) -> Record | None:
        """The first, or None."""
        first: Record | None = self.report["divergence"]
        return first

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return self.text.rstrip()


def _numbers(array: Array) -> Array:
    """In a type that NumPy itself can compare."""
    if array.dtype.kind in "biu":
        return array
    return array.astype(np.float64)


def _differing(expected: Array, actual: Array, rtol: float, atol: float) -> Array:
    if rtol or atol:
        close = np.isclose(_numbers(actual), _numbers(expected), rtol, atol, equal_nan=True)
        return np.asarray(~close)
    if expected.dtype == actual.dtype and "float" in expected.dtype.name:
        bits = f"u{expected.itemsize}"
        return np.asarray(expected.view(bits) != actual.view(bits))
    expected, actual = _numbers(expected), _numbers(actual)
    return np.asarray((expected != actual) & ~(np.isnan(expected) & np.isnan(actual)))


def _divergence(expected: Array, actual: Array | None, rtol: float, atol: float) -> Record | None:
    if actual is None:
        return {"kind": "missing", "message": "only the expected side has it"}
    if expected.shape != actual.shape:
        message = f"its shape is {list(actual.shape)}, not {list(expected.shape)}"
        return {"kind": "shape", "message": message}
    wrong = _differing(expected, actual, rtol, atol)
    if not wrong.any():
        return None
    index = np.unravel_index(wrong.argmax(), wrong.shape)
    wanted, found = _numbers(expected)[index].item(), _numbers(actual)[index].item()
    element = [int(each) for each in index]
    return {
        "kind": "value",
        "message": f"{wrong.sum()} of {wrong.size} elements differ; first at {element}: "
        f"expected {wanted}, actual {found}",
        "elements_differing": int(wrong.sum()),
        "element": element,
        "expected": wanted,
        "actual": found,
    }


def _outputs(side: object) -> list[Array]:
    if isinstance(side, Result):
        return side.outputs
    if isinstance(side, list | tuple) and all(isinstance(each, np.ndarray) for each in side):
        return list(side)
    return [np.asarray(side)]


Pair: TypeAlias = tuple[str, Array, Array | None]


def _pairs_in_order(expected: object, actual: object) -> list[Pair]:
    wanted, found = _outputs(expected), _outputs(actual)
    if len(wanted) != len(found):
        raise InputError(f"{len(wanted)} arrays are expected, but there are {len(found)}")
    results = [side for side in (expected, actual) if isinstance(side, Result)]
    names = results[0].output_names if results else map(str, range(len(wanted)))
    return list(zip(names, wanted, found, strict=False))


def _pairs(expected: object, actual: object) -> list[Pair]:
    if isinstance(expected, Result) and isinstance(actual, Result):
        shared = [name for name in expected.tensors if name in actual.tensors]
        inner = [(name, expected.tensors[name], actual.tensors[name]) for name in shared]
        return [*inner, *_pairs_in_order(expected, actual)]
    if isinstance(expected, Result) and isinstance(actual, Mapping):
        for name in actual:
            if name not in expected:
                raise InputError(f'the expected result has no tensor "{name}"')
        return [(name, expected[name], np.asarray(value)) for name, value in actual.items()]
    if isinstance(expected, Mapping) and isinstance(actual, Result | Mapping):
        return [
            (name, np.asarray(value), np.asarray(actual[name]) if name in actual else None)
            for name, value in expected.items()
        ]
    if isinstance(expected, Mapping) or isinstance(actual, Mapping):
        raise InputError("arrays by name can be compared only with a Result or another mapping")
    return _pairs_in_order(expected, actual)


def _compare_tensors(expected: object, actual: object, rtol: float, atol: float) -> Comparison:
    pairs = _pairs(expected, actual)
    if not pairs:
        raise InputError("there are no values to compare")
    found: dict[str, Record] = {}
    for name, wanted, given in pairs:
        for array in (wanted, given):
            if array is not None and not np.can_cast(array.dtype, np.float64, "same_kind"):
                raise InputError(f"only real numbers can be compared, and {name} has {array.dtype}")
        if divergence := _divergence(wanted, given, rtol, atol):
            found.setdefault(name, {"tensor": name} | divergence)
    first = next(iter(found.values()), None)
    count = len({name for name, _, _ in pairs})
    report = {"passed": not found, "divergence": first, "differing": [*found], "tensors": count}
    if first is None:
        return Comparison(report, f"{count} of {count} tensors agree")
    return Comparison(
        report,
        f"mismatch in {len(found)} of {count} tensors, first {first['tensor']}: {first['message']}",
    )


def compare(
    expected: Comparable,
    actual: Comparable,
    *,
    rtol: float = 0,
    atol: float = 0,
    tolerance: int | str | None = None,
    map: FilePath | None = None,
    expected_map: FilePath | None = None,
    align: bool = False,
    mask: str | Sequence[str] = (),
    ignore: str | Sequence[str] = (),
    bus: str | Sequence[str] = (),
    reads: bool = False,
    context: int | None = None,
    tensor: str | None = None,
    memory: str | None = None,
    dump_base: int | str | None = None,
) -> Comparison:
    """Finds where `actual` first departs from `expected`. A difference is no exception.

    Two paths are compared as by the command `mlasim compare`, whose options are the keywords from
    `tolerance` on: they name traces, logs or waveforms, or an exported folder and a dump.

    Otherwise each side is a Result, an array, a list of arrays or a dict of them. Two results are
    compared in every tensor that both have, in layer order, and then in their outputs. A list goes
    with the outputs, and a dict with the tensors that it names. Arrays of one type must have the
    same bits, and others the same values, unless `rtol` or `atol` allow what numpy.isclose does.
    """
    options = {
        "tolerance": tolerance,
        "map": map,
        "expected_map": expected_map,
        "align": align,
        "mask": mask,
        "ignore": ignore,
        "bus": bus,
        "reads": reads,
        "context": context,
        "tensor": tensor,
        "memory": memory,
        "dump_base": dump_base,
    }
    if is_path(expected) and is_path(actual):
        if rtol or atol:
            raise InputError("rtol and atol are for tensors; a trace's values must be exact")
        document, text = _core.compare_files(words(expected, actual, **options))
        return Comparison(json.loads(document), text)
    if is_path(expected) or is_path(actual):
        raise InputError("a file can be compared only with a file; run(trace=...) writes one")
    if words(**options) != words():
        raise InputError("of the options, only rtol and atol are for tensors")
    return _compare_tensors(expected, actual, rtol, atol)
