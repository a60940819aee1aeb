"""The functions have their APIs' names, parameters and defaults, and stubs that say so."""

import ast
import inspect
import os
import pickle
import re

import pytest

import mlasim
from harness import shared
from locations import ROOT
from operator_stubs import SETS, stub

REQUIRED = inspect.Parameter.empty


def reference(name):
    return shared(f"reference/{name}").read_text()


def split_parameters(text):
    """At the commas that no bracket holds."""
    parts, depth = [""], 0
    for letter in text:
        depth += (letter in "([{<") - (letter in ")]}>")
        if letter == "," and depth == 0:
            parts.append("")
        else:
            parts[-1] += letter
    return [part.strip() for part in parts if part.strip()]


def python_api(text, prefix):
    """Each function's (name, default, is a keyword only) for each of its parameters."""
    for name, listed in re.findall(rf"^{prefix}\.([a-z]\w*)\((.*)\)(?: →.*|¶)?$", text, re.M):
        parameters, is_keyword = [], False
        for parameter in split_parameters(listed):
            if parameter == "*":
                is_keyword = True
                continue
            declaration, _, default = parameter.partition("=")
            value = eval(default, {"RunMode": mlasim.afe.RunMode}) if default else REQUIRED
            parameters.append((declaration.split(":")[0].strip(), value, is_keyword))
        yield name, parameters


def cpp_default(text, constants):
    text = text.replace('" "', "").removeprefix("topi::")
    known = constants | {"true": True, "false": False, "nullptr": None, "static_cast< T >(0)": 0}
    if text in known:
        return known[text]
    if "Array" in text or text == "{}":
        return ()
    return None if text.endswith("()") else ast.literal_eval(text)


def topi_api():
    """The same, but of each overload that takes tensors."""
    text = reference("api-tvm-topi.txt")
    constants = dict(re.findall(r'^constexpr auto\t(\w+) = "(\w+)"', text, re.M))
    for name, listed in re.findall(r"^\S.*\t(\w+) \((.*)\)$", text, re.M):
        if re.search(r"PrimExpr &[abAB]\b", listed):
            continue
        parameters = []
        for parameter in split_parameters(listed):
            declaration, _, default = parameter.partition("=")
            word = re.search(r"\w+$", declaration)[0]
            value = cpp_default(default, constants) if default else REQUIRED
            parameters.append(("in_" if word == "in" else word, value, False))
        yield name, parameters


def departures(function, wanted):
    own = inspect.signature(function).parameters
    positional = [name for name, p in own.items() if p.kind == p.POSITIONAL_OR_KEYWORD]
    order = [name for name, _, is_keyword in wanted if not is_keyword]
    if positional[: len(order)] != order:
        yield f"{positional} does not start with {order}"
    for name, default, _ in wanted:
        if name not in own:
            yield f"{name} is missing"
        elif default is not REQUIRED and own[name].default != default:
            yield f"{name} is {own[name].default!r} by default, not {default!r}"


@pytest.mark.parametrize(
    ("module", "file", "prefix", "count"),
    [
        (mlasim.afe, "api-afe-operation-functions.txt", "afe.ir.operation_functions", 99),
        (mlasim.tosa, "api-mlir-tosa.txt", "mlir.dialects._tosa_ops_gen", 80),
    ],
)
def test_python_apis_are_followed(module, file, prefix, count):
    api = dict(python_api(reference(file), prefix))
    assert len(api) == count
    found = {name: [*departures(getattr(module, name), wanted)] for name, wanted in api.items()}
    assert {name: wrong for name, wrong in found.items() if wrong} == {}


def test_topi_is_followed():
    found = {}
    for name, wanted in topi_api():
        found.setdefault(name, []).append([*departures(getattr(mlasim.topi, name), wanted)])
    assert len(found) == 155
    # One overload is the signature. test_operator_calls.py calls the others.
    assert {name: wrong for name, wrong in found.items() if all(wrong)} == {}


def test_every_operator_and_helper_is_a_documented_function():
    names = [line.split("\t")[0] for line in reference("operators.tsv").splitlines()[1:]]
    assert len(names) == 334
    for name in names:
        operator_set, stem = name.replace("tosa.yield", "tosa.yield_").split(".")
        module = getattr(mlasim, operator_set)
        function = getattr(module, stem)
        assert inspect.isfunction(function) and function.__doc__, name
        assert function.__name__ == stem and stem in module.__all__
        assert pickle.loads(pickle.dumps(function)) is function


def test_a_docstring_has_the_tables_help():
    assert "keepdims: keep them, with an extent of 1" in mlasim.topi.sum.__doc__


@pytest.mark.parametrize("operator_set", SETS)
def test_the_stubs_are_current(operator_set):
    file = ROOT / f"sim/python/mlasim/{operator_set}.pyi"
    expected = stub(operator_set)
    if "MLASIM_UPDATE_DOCS" in os.environ:
        file.write_text(expected)
    is_current = file.read_text() == expected
    assert is_current, f"{file.name} is out of date; run this test with MLASIM_UPDATE_DOCS=1"
