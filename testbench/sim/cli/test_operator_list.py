"""`mlasim ops`, `mlasim op NAME --help`, and the page that follows from the table."""

import itertools
import json
import os
import re

from harness import mlasim, refusal, shared
from locations import ROOT


def listed(*word):
    return json.loads(mlasim("ops", *word, "--json").out)["operators"]


def tables():
    text = ""
    for name, operators in itertools.groupby(listed(), lambda op: op["name"].split(".")[0]):
        text += f"\n## {name}\n\n| Operator | Types | Unit | Does |\n|---|---|---|---|\n"
        for op in operators:
            cells = [op["types"], op["unit"] or "none", op["summary"]]
            escaped = [re.sub(r"([|*\\]|<(?=\w))", r"\\\1", cell) for cell in cells]
            text += f"| `{op['name']}` | {' | '.join(escaped)} |\n"
    return text + "\n"


def test_the_page_of_operators_is_current():
    page = ROOT / "docs/operators.md"
    opening = "<!-- generated: operators -->\n"
    expected = page.read_text().split(opening)[0] + opening + tables() + "<!-- end -->\n"
    if "MLASIM_UPDATE_DOCS" in os.environ:
        page.write_text(expected)
    is_current = page.read_text() == expected
    assert is_current, "docs/operators.md is out of date; run this test with MLASIM_UPDATE_DOCS=1"


def test_every_operator_of_the_reference_has_a_golden_function_and_a_unit():
    rows = [line.split("\t") for line in shared("reference/operators.tsv").read_text().splitlines()]
    wanted = {name for name, kind in rows if kind == "operator"}
    assert len(wanted) == 303
    complete = {op["name"] for op in listed() if op["golden"] and op["unit"]}
    assert wanted - complete == set()


def test_every_row_is_described():
    assert [op["name"] for op in listed() if not op["summary"] or not op["types"]] == []


def test_only_users_code_runs_on_the_host():
    on_host = [op["name"] for op in listed() if op["unit"] == "host"]
    assert "tosa.custom" in on_host
    assert all("custom" in name or name == "afe.external" for name in on_host)


def test_a_word_narrows_the_list():
    names = [op["name"] for op in listed("ArgM")]
    assert {"tosa.argmax", "topi.argmin"} <= set(names)
    assert all("argm" in name.lower() for name in names)
    assert [line.split()[0] for line in mlasim("ops", "argm").out.splitlines()[1:]] == names
    assert "no operator has 'zzz'" in refusal("ops", "zzz")


def test_an_operators_help_has_its_operands_and_defaults():
    text = mlasim("op", "tflite.conv_2d", "--help").out
    assert "bias (optional)" in text
    assert re.search(r"^stride +integers +\[1, 1\]", text, re.MULTILINE)
    assert re.search(r'^padding +string +"valid" .*same, valid', text, re.MULTILINE)
    assert re.search(r"^axis +integer +\(required\)", mlasim("op", "tosa.argmax", "-h").out, re.M)
