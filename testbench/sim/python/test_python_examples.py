"""The code of the README, the manual, the notebook and the cocotb example."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from locations import MLASIM, ROOT
from planted_bugs import WRONG_VALUES
from rtl import needs_icarus


def run_cells(cells: list[str], source: str) -> dict:
    assert cells
    names = {}
    for number, cell in enumerate(cells, 1):
        exec(compile(cell, f"{source}, block {number}", "exec"), names)
    return names


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_pages_blocks_run(page):
    Path("examples").symlink_to(ROOT / "examples")
    run_cells(re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL), page)


def test_the_notebook_runs_and_stores_no_outputs(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    notebook = json.loads((ROOT / "examples/tutorial.ipynb").read_text())
    cells = [cell for cell in notebook["cells"] if cell["cell_type"] == "code"]
    assert not any(cell["outputs"] or cell["execution_count"] for cell in cells)
    names = run_cells(["".join(cell["source"]) for cell in cells], "tutorial.ipynb")
    assert names["result"].bit_exact
    assert names["mixed"].quantization.snr_db > names["int8"].quantization.snr_db > 30
    assert {point["status"] for point in names["sweep"].points} == {"ok"}


def cocotb_example(*arguments: str) -> subprocess.CompletedProcess:
    environment = os.environ | {"MLASIM": str(MLASIM), "PYTHON": sys.executable}
    del environment["PYTEST_CURRENT_TEST"]  # Or cocotb's runner would act as a part of this test.
    command = [ROOT / "examples/cocotb/run", *arguments]
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)


@needs_icarus
def test_the_tile_passes_the_cocotb_example():
    done = cocotb_example()
    assert done.returncode == 0, done.stdout + done.stderr
    assert re.search(r"[1-9]\d* instructions agree", done.stdout)


@needs_icarus
def test_the_cocotb_example_finds_a_planted_bug():
    bug = WRONG_VALUES["table_index"]
    source = shutil.copytree(ROOT / "testbench/rtl", Path("rtl")) / bug.file
    source.write_text(source.read_text().replace(bug.context + bug.right, bug.context + bug.wrong))
    done = cocotb_example("--rtl=rtl", "--frames=1")
    assert done.returncode == 1
    assert "mismatch: layer 1 (chances), tile(0,0).vector" in done.stdout
    assert "the instruction: table" in done.stdout
