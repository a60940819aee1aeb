"""Compares mlasim with TOSA's reference model, on tests from that model's own generator.

It needs tosa-tools, whose pins conflict with the other oracles', so give it its own environment:

    python3 -m venv build/tosa-venv && build/tosa-venv/bin/pip install tosa-tools==2026.11.0
    build/tosa-venv/bin/python testbench/oracles/tosa_generated.py --seed 1
"""

import argparse
import json
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import tosa_tools
from tosa_tools.tosa_serializer import numpy_utils

TOOLS = Path(next(iter(tosa_tools.__path__)))
MLASIM = Path(__file__).resolve().parents[2] / "build" / "mlasim"
# The reference model's exit statuses.
VALID, UNPREDICTABLE, ILLEGAL = range(3)
# mlasim reads and writes these as NumPy's own types.
PLAIN_TYPES = {"BOOL", "SHAPE", "INT4", "INT8", "INT16", "INT32", "INT48", "INT64", "FP16", "FP32"}
# All but those that carry their own block scales.
TYPES = [name.lower() for name in sorted(PLAIN_TYPES)]
TYPES += ["bf16", "fp8e4m3", "fp8e5m2", "fp6e2m3", "fp6e3m2", "fp4e2m1", "fp8ue8m0", "mxint8"]


def run(*command: object, cwd: Path | None = None) -> subprocess.CompletedProcess[str]:
    words = [str(word) for word in command]
    # With gdb on its path, the reference model would spend a second on each error's backtrace.
    plain = os.environ | {"PATH": os.devnull}
    return subprocess.run(
        words, cwd=cwd, env=plain, capture_output=True, text=True, errors="replace"
    )


def generator(*arguments: object) -> str:
    done = run(Path(sys.executable).with_name("tosa_verif_build_tests"), *arguments)
    if done.returncode != 0:
        sys.exit(f"error: the generator failed:\n{done.stderr}")
    return done.stdout


def operators(options: argparse.Namespace) -> list[str]:
    """Those that both the generator and mlasim have."""
    listed = json.loads(run(options.mlasim, "ops", "--json", "-").stdout)["operators"]
    ours = {row["name"] for row in listed}
    names = generator("--list-operators").split()
    return [name for name in names if f"tosa.{name}" in ours and re.search(options.only, name)]


def generate(name: str, folder: Path, options: argparse.Namespace) -> list[Path]:
    """A seeded sample of the legal tests of one operator, and one of the illegal ones."""
    # The generator drops a test of float sums that has under 1000 of them.
    extent = max(options.extent, 40) if "matmul" in name else options.extent
    common = [
        *("--target-dtype", *TYPES),
        *("-o", folder, "--filter", f"^{name}$", "--seed", options.seed),
        *("--tosa-version", "1.1.0-draft" if "block_scaled" in name else options.version),
        *("--tensor-dim-range", f"1,{extent}", "--max-resize-output-dim", 64),
        *("--test-selection-config", TOOLS / "conformance" / "cts-config_v1.0.json"),
        *("--maximum-tests", options.per_type),
        *("--generate-lib-path", TOOLS / "tosa_reference_model/libtosa_reference_generate_lib.so"),
    ]
    # The generator cannot give these two constant operands.
    if name not in ("cond_if", "while_loop"):
        common.append("--random-const-inputs")
    if "fft" in name:
        shapes = ["4,16,32", "1,2,1024", "3,512,1", "70,4,8"]
        generator(*common, "--test-type", "positive", "--target-shape", *shapes)
    generator(*common, "--test-type", "negative" if "fft" in name else "both")
    tests = sorted(path.parent for path in folder.rglob("desc.json"))
    # mlasim has no empty tensors, and no types that carry their own block scales (bs32).
    tests = [test for test in tests if not re.search("^const_shape_0|bs32", test.name)]
    random.Random(options.seed).shuffle(tests)
    illegal = [test for test in tests if "ERRORIF" in test.name]
    legal = [test for test in tests if test not in illegal]
    return legal[: options.tests] + illegal[: options.tests]


def tensor_types(test: Path, model: str) -> dict[str, str]:
    schema = TOOLS / "bin" / "tosa.fbs"
    run(TOOLS / "bin/flatc", "-t", "--strict-json", "--raw-binary", schema, "--", model, cwd=test)
    regions = json.loads((test / model).with_suffix(".json").read_text())["regions"]
    block = regions[0]["blocks"][0]
    return {each["name"]: each.get("type", "SHAPE") for each in block["tensors"] + block["shapes"]}


def to_ours(source: Path, kind: str, target: Path) -> None:
    values = np.load(source) if kind in PLAIN_TYPES else numpy_utils.load_npy(str(source), kind)
    if kind == "MXINT8":
        values = values.view(np.int8) / np.float32(64)
    elif kind not in PLAIN_TYPES:
        values = values.astype(np.float32)
    np.save(target, values)


def to_theirs(source: Path, kind: str, target: Path) -> None:
    values = np.load(source)
    if kind == "MXINT8":
        values = (values * 64).astype(np.int8).view(np.uint8)
    elif kind not in PLAIN_TYPES:
        values = values.astype(
            numpy_utils.dtype_to_compute_dtype(numpy_utils.ensure_valid_tosa_dtype(kind))
        )
    numpy_utils.save_npy(str(target), values, kind)


def compare(test: Path, about: dict[str, Any], types: dict[str, str]) -> str | None:
    """Has TOSA's verifier judge our outputs. Elements are judged together with their scales."""
    files = dict(zip(about["ofm_name"], about["ofm_file"], strict=True))
    for position, (name, file) in enumerate(files.items()):
        to_theirs(test / "out" / f"output_{position}.npy", types[name], test / f"our_{file}")
    rules = about.get("meta", {}).get("compliance", {}).get("tensors")
    if not rules:
        same = (
            np.array_equal(np.load(test / f), np.load(test / f"our_{f}")) for f in files.values()
        )
        return None if all(same) else "the outputs differ"
    scales = {rule.get("scale_tensor_name") for rule in rules.values()}
    for name in files.keys() - scales:
        group = [files[n] for n in (name, rules[name].get("scale_tensor_name")) if n in files]
        command = [TOOLS / "bin/tosa_verify", "--test_desc", "./desc.json", "--ofm_name", name]
        for role, prefix in ("imp", "our_"), ("ref", ""), ("bnd", "bounds_"):
            if (test / f"{prefix}{group[0]}").exists():
                command += [f"--{role}_result_file", ",".join(prefix + file for file in group)]
        done = run(*command, cwd=test)
        if done.returncode != 0:
            return " ".join((done.stderr + done.stdout).split())[-300:]
    return None


def judge(test: Path, options: argparse.Namespace) -> tuple[str, str | None]:
    """What kind of test it is, and how mlasim failed it."""
    about = json.loads((test / "desc.json").read_text())
    precise = ["--precise_mode=1"] if "compliance" in about.get("meta", {}) else []
    reference = TOOLS / "bin" / "tosa_reference_model"
    verdict = run(reference, "--test_desc", "./desc.json", *precise, cwd=test).returncode
    command = [options.mlasim, "run", about["tosa_file"], "--out", "out", "--json", "report.json"]
    command += ["--mode", options.mode, "--machine", options.machine, "--threads", 1]
    if about["expected_failure"]:
        if verdict == VALID:
            return "skipped", None
        done = run(*command, cwd=test)
        return "illegal", None if done.returncode == ILLEGAL else f"exit status {done.returncode}"
    if verdict not in (VALID, UNPREDICTABLE):
        return "skipped", None

    types = tensor_types(test, about["tosa_file"])
    for name, file in zip(about["ifm_name"], about["ifm_file"], strict=True):
        to_ours(test / file, types[name], test / f"our_{file}")
        command += ["--input", f"{name}=our_{file}"]
    done = run(*command, cwd=test)
    if done.returncode != 0:
        return "legal", f"exit status {done.returncode}: {done.stderr.strip()[-300:]}"
    reported = json.loads((test / "report.json").read_text()).get("unpredictable")
    if verdict == UNPREDICTABLE:
        return "unpredictable", None if reported else "nothing is reported as unpredictable"
    return "legal", f"reported {reported}" if reported else compare(test, about, types)


def check_operator(name: str, options: argparse.Namespace) -> Counter[str]:
    counts: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        for test in generate(name, Path(folder), options):
            kind, problem = judge(test, options)
            counts.update([kind, "failed"] if problem else [kind])
            if problem:
                print(f"FAIL {test.name}: {problem}", flush=True)
            if problem and options.keep:
                shutil.copytree(test, options.keep / test.name, dirs_exist_ok=True)
    print(f"{name}: {dict(counts)}", flush=True)
    return counts


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", default="", help="a regular expression for operators' names")
    parser.add_argument("--tests", type=int, default=30, help="legal, and illegal, per operator")
    parser.add_argument("--per-type", type=int, default=2, help="generated per rank and type")
    parser.add_argument("--extent", type=int, default=8, help="the longest axis")
    parser.add_argument("--version", default="1.0.2", help="of TOSA")
    parser.add_argument("--mode", default="check", choices=["check", "golden"])
    parser.add_argument("--machine", default="small")
    parser.add_argument("--mlasim", type=os.path.abspath, default=str(MLASIM))
    parser.add_argument("--keep", type=Path, help="a folder for the tests that fail")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    options = parser.parse_args()

    with ThreadPoolExecutor(options.jobs) as pool:
        counts = pool.map(lambda name: check_operator(name, options), operators(options))
        total = sum(counts, Counter[str]())
    print(", ".join(f"{count} {kind}" for kind, count in sorted(total.items())))
    return 1 if total["failed"] or not total["legal"] else 0


if __name__ == "__main__":
    sys.exit(main())
