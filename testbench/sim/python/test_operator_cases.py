"""Replays TVM's and TOSA's reference results through the operators' functions.

By default it takes a sample. MLASIM_ALL_CASES=1 takes them all.
"""

import json
import re

import numpy as np
import pytest

import mlasim
from harness import ALL_CASES, shared
from mlasim import tosa
from mlasim._api import python_name
from mlasim._table import rows_of

pytestmark = pytest.mark.filterwarnings("ignore::mlasim.UnpredictableWarning")

NODE = re.compile(r"(.*?) = tosa\.(\w+)\((.*)\)")
DECLARATION = re.compile(r"(\S+): (\w+\[[\d,]*\])")


def cases(suite):
    folder = shared(f"cases/{suite}")
    listed = [json.loads(line) for line in (folder / "cases.jsonl").read_text().splitlines()]
    valid = [case for case in listed if "status" not in case]
    return folder, valid if ALL_CASES else valid[::4]


def options(case, name):
    """The (key, value) of each use of the option."""
    arguments = case["args"]
    return [arguments[i + 1].split("=", 1) for i, word in enumerate(arguments) if word == name]


def is_as_expected(results, folder, case):
    results = results if isinstance(results, list | tuple) else [results]
    for i, (result, file) in enumerate(zip(results, case["expect"], strict=True)):
        wanted = np.load(folder / file)
        # The files widen the types that NumPy lacks.
        got = np.asarray(result, wanted.dtype if result.dtype.isbuiltin == 2 else None)
        if (got.shape, got.dtype) != (wanted.shape, wanted.dtype):
            return False
        size = np.abs(np.nan_to_num(np.float64(wanted), posinf=0, neginf=0))
        bound = case.get("abs", 0) + case.get("rel", 0) * size
        bound = np.load(folder / case["bound"][i]) if "bound" in case else bound
        with np.errstate(invalid="ignore"):
            near = (np.abs(np.float64(got) - np.float64(wanted)) <= bound) & (bound > 0)
        both_nan = (got != got) & (wanted != wanted)
        if not np.all((got == wanted) | both_nan | near | np.isposinf(bound)):
            return False
    return True


def call_topi(folder, case):
    stem = case["args"][1].removeprefix("topi.")
    lists = {slot.name for slot in rows_of("topi")[stem].slots if slot.is_list}
    keywords = {name: json.loads(value) for name, value in options(case, "--attr")}
    for name, file in options(case, "--input"):
        array = np.load(folder / file)
        keywords[name] = [*keywords.get(name, []), array] if name in lists else array
    return getattr(mlasim.topi, stem)(**{python_name(k): v for k, v in keywords.items()})


def test_topi():
    folder, chosen = cases("topi")
    assert len(chosen) > 100
    assert [c["name"] for c in chosen if not is_as_expected(call_topi(folder, c), folder, c)] == []


class Listing:
    """A block of a saved TOSA graph, as a Python function that calls each operator in turn."""

    def __init__(self, lines, weights):
        self.weights = weights
        self.statements = []
        for line in lines:
            line, blocks = line.strip(), {}
            while opening := re.search(r",? (\w+)=\{$", line):
                blocks[opening[1]] = Listing(lines, weights)
                line = line[: opening.start()] + next(lines).strip().removeprefix("}")
            self.statements.append((line, blocks))
            if line.startswith("output "):
                break

    def constant(self, declaration, text):
        said = mlasim.tensor_type(declaration)
        if text.startswith("weights"):
            stored = "int8" if said.type in ("int4", "mxint8") else said.type
            dtype = mlasim.typed(0, stored).dtype
            values = np.frombuffer(self.weights, dtype, int(np.prod(said.shape)), int(text[8:]))
            values = values / 64 if said.type == "mxint8" else values
        else:
            values = json.loads(re.sub("-?nan", "NaN", text).replace("inf", "Infinity"))
            values = np.asarray(values, np.float64 if "float" in said.type else None)
        return mlasim.typed(np.resize(values, said.shape), said)

    def __call__(self, *inputs):
        inputs, values = list(inputs), {}
        for line, blocks in self.statements:
            if node := NODE.fullmatch(line):
                names, types = zip(*DECLARATION.findall(node[1]), strict=True)
                results = call_tosa(node[2], types, node[3], values, blocks)
                values |= zip(names, results if len(names) > 1 else [results], strict=True)
            elif line.startswith("input "):
                values[DECLARATION.search(line)[1]] = inputs.pop(0)
            elif line.startswith("const "):
                name, declaration = DECLARATION.search(line).groups()
                values[name] = self.constant(declaration, line.split(" = ")[1])
        return [values[name] for name in line.removeprefix("output ").split(", ")]


def call_tosa(stem, types, arguments, values, blocks):
    """With the results' types and the operands by position, where the API has them so."""
    words = re.findall(r"(?:\[.*?\]|[^,\s])+", arguments)
    operands = [values[word] for word in words if "=" not in word]
    pairs = [word.replace("inf", "Infinity").split("=") for word in words if "=" in word]
    keywords = {name: json.loads(value) for name, value in pairs} | blocks
    slots = rows_of("tosa")[stem].slots
    if slots[-1].is_list:
        operands = [*operands[: len(slots) - 1], operands[len(slots) - 1 :]]
    function = getattr(tosa, python_name(stem))
    if "results" in function.__signature__.parameters:
        return function(*operands, results=types, **keywords)
    return function(*([types] if slots[-1].is_list else types), *operands, **keywords)


def test_tosa(tmp_path):
    folder, chosen = cases("tosa")
    # Networks take long, the text is the same cases again, and variables are a graph's states here.
    chosen = [case for case in chosen if not case["name"].startswith(("net", "mlir", "variable"))]
    assert len(chosen) > 100
    wrong = []
    for case in chosen:
        model = mlasim.load(folder / case["args"][1])
        graph = tmp_path / f"{case['name']}.graph"
        model.save(graph)
        weights = graph.with_suffix(".weights")
        listing = Listing(
            iter(graph.read_text().splitlines()), weights.read_bytes() if weights.exists() else b""
        )
        files = dict(options(case, "--input"))
        inputs = [mlasim.typed(np.load(folder / files[each.name]), each) for each in model.inputs]
        if not is_as_expected(listing(*inputs), folder, case):
            wrong.append(case["name"])
    assert wrong == []
