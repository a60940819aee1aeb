"""Runs the node tests of the onnx package, and prints the share that passes.

A test that meets a stated limit or a known difference does not pass, and does not fail either.
"""

import argparse
import importlib
import json
import os
import pkgutil
import re
import subprocess
import sys
import tempfile
import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import onnx
from onnx.backend.test.case import node
from onnx.backend.test.case.test_case import TestCase

from locations import MLASIM
from onnx_runs import RefusedError, assert_close, run_mlasim, run_onnx_runtime

PASSED = "passed"
FAILED = "FAILED"
KNOWN = "known difference"

# The limits that docs/onnx.md states, by the words of their refusals.
LIMITS = {
    "operator": r"\((\w+) \"[^\"]*\"\): this operator (of domain \S+ )?is not supported",
    "element type": r"element type \w+ is not supported",
    "random numbers": r"draws random numbers",
    "Scan of opset 8": r"the Scan of opset 8",
}


@dataclass(frozen=True)
class Difference:
    """What mlasim is held to where it misses a test's own terms. A tolerance adds to the test's."""

    rtol: float = 0
    atol: float = 0
    judged_by_onnx_runtime: bool = False


# By the test's name. docs/onnx.md says why.
KNOWN_DIFFERENCES = {
    "test_dft_inverse": Difference(atol=2e-7),
    "test_dft_inverse_opset19": Difference(atol=2e-7),
    "test_attention_4d_causal_fp16": Difference(rtol=1e-3),
    "test_attention_4d_causal_fp16_expanded": Difference(rtol=1e-3),
    "test_averagepool_3d_dilations_large_count_include_pad_is_1_ceil_mode_is_True": Difference(
        judged_by_onnx_runtime=True
    ),
}


def modules() -> list[str]:
    prefix = f"{node.__name__}."
    return [m.name.removeprefix(prefix) for m in pkgutil.walk_packages(node.__path__, prefix)]


@cache
def cases_in(module: str) -> list[TestCase]:
    """Importing a module makes its tests, with seeded data, but only the first time."""
    before = len(node._NodeTestCases)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        importlib.import_module(f"{node.__name__}.{module}")
    return node._NodeTestCases[before:]


def cases_of(names: Iterable[str]) -> list[TestCase]:
    return [case for name in names for case in cases_in(name)]


@cache
def listed_operators() -> set[str]:
    done = subprocess.run([MLASIM, "ops", "--json", "-"], capture_output=True, check=True)
    return {row["name"] for row in json.loads(done.stdout)["operators"]}


def outcome_of(case: TestCase, options: Sequence[str]) -> tuple[str, str]:
    """PASSED, FAILED, KNOWN or the name of a limit, and the details."""
    assert case.model is not None and case.data_sets
    ports = [*case.model.graph.input, *case.model.graph.output]
    if not all(port.type.HasField("tensor_type") for port in ports):
        return "sequence or optional as input or output", ""
    inputs, outputs = (
        [
            onnx.numpy_helper.to_array(x) if isinstance(x, onnx.TensorProto) else np.asarray(x)
            for x in arrays
        ]
        for arrays in case.data_sets[0]
    )
    given = {port.name: x for port, x in zip(case.model.graph.input, inputs, strict=True)}
    # The package's own runner allows a bfloat16 two units in the last place.
    rtol = max(case.rtol, 2**-6) if outputs[0].dtype.name == "bfloat16" else case.rtol
    try:
        with tempfile.TemporaryDirectory() as folder:
            got = run_mlasim(case.model, given, Path(folder), options).outputs
        try:
            assert_close(got, outputs, rtol, case.atol)
        except AssertionError:
            if (known := KNOWN_DIFFERENCES.get(case.name)) is None:
                raise
            want = run_onnx_runtime(case.model, given) if known.judged_by_onnx_runtime else outputs
            assert_close(got, want, rtol + known.rtol, case.atol + known.atol)
            return KNOWN, ""
    except RefusedError as refusal:
        for limit, words in LIMITS.items():
            found = re.search(words, str(refusal))
            if found and not (limit == "operator" and f"onnx.{found[1]}" in listed_operators()):
                return limit, found[0]
        return FAILED, str(refusal)
    except AssertionError as difference:
        return FAILED, " ".join(str(difference).split())
    return PASSED, ""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="regular expression for a test's name")
    parser.add_argument("--mode", default="check")
    parser.add_argument("--machine", default="small")
    arguments = parser.parse_args()
    options = ["--machine", arguments.machine]
    options += [] if arguments.mode == "check" else ["--mode", arguments.mode]

    cases = [case for case in cases_of(modules()) if re.search(arguments.only, case.name)]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        outcomes = list(pool.map(lambda case: outcome_of(case, options), cases))
    for case, (outcome, details) in zip(cases, outcomes, strict=True):
        if outcome == FAILED:
            print(f"{case.name}: {details[:300]}")
    counts = Counter(outcome for outcome, _ in outcomes)
    for outcome, count in counts.most_common():
        print(f"{count:5} {count / len(cases):6.1%}  {outcome}")
    return 1 if counts[FAILED] else 0


if __name__ == "__main__":
    sys.exit(main())
