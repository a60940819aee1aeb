"""libmlasim.so, called through its C functions."""

import ctypes
import re
import subprocess
from ctypes import byref, c_char_p, c_double, c_int, c_longlong, c_void_p
from pathlib import Path

import numpy as np
import pytest

import tiny_models
from exported import library
from harness import mlasim
from locations import ROOT

OK, MISMATCH, BAD_INPUT, FAULT, END = range(5)
DMA, VECTOR = "tile(0,0).dma", "tile(0,0).vector"
BRIGHTEN = ROOT / "examples/scoreboard/program.s"


@pytest.fixture
def call():
    """Calls mlasim_<name>, and returns the message of a status that was expected."""
    loaded = ctypes.CDLL(library())
    loaded.mlasim_message.restype = c_char_p

    def call(name: str, *arguments, status: int | None = OK):
        passed = [str(a).encode() if isinstance(a, str | Path) else a for a in arguments]
        returned = loaded[f"mlasim_{name}"](*passed)
        message = loaded.mlasim_message().decode()
        assert status in (returned, None), message
        return returned if status is None else message

    return call


@pytest.fixture
def load(call):
    models = []

    def load(file, machine="", arithmetic=""):
        models.append(c_void_p())
        call("load", file, machine, arithmetic, byref(models[-1]))
        return models[-1]

    yield load
    for model in models:
        call("free", model, status=None)


def read(call, model, memory: str, address: int, size: int) -> bytes:
    data = ctypes.create_string_buffer(size)
    call("read", model, memory, c_longlong(address), data, size)
    return data.raw


def test_a_network_steps_to_its_results_frame_after_frame(call, load):
    model = load(tiny_models.dense(), "small")
    address, size = c_longlong(), c_longlong()
    call("output_place", model, 0, byref(address), byref(size))
    for seed in range(3):
        x = tiny_models.random_int8(tiny_models.DENSE_SHAPE, seed)
        np.save("x.npy", x)
        call("input_file", model, 0, "x.npy")
        call("start_frame", model)
        while call("step", model, "", status=None) == OK:
            pass
        call("end_frame", model)
        expected = tiny_models.dense_results(x)[-1].tobytes()
        assert read(call, model, "dram", address.value, size.value) == expected


def test_a_circle_models_default_arithmetic_is_onerts(call, load):
    """Its sum has the same values as Micro's, but takes no more than six axes."""
    model = tiny_models.difference((1, 1, 1, 1, 1, 1, 5)).rename("difference.circle")
    load(model, arithmetic="tflite-micro")
    message = call("load", model, "", "", byref(c_void_p()), status=BAD_INPUT)
    assert "over 6 dimensions" in message


def test_a_timed_trace_passes_the_scoreboard(call, load):
    """Its order is not the one in which the library runs."""
    mlasim("export", tiny_models.dense(), "--machine", "small", "--seed", 7, "--out", "stim")
    model = load("stim/program.mla")
    call("seed", model, c_longlong(7))
    call("start_frame", model)
    pc, number = c_int(), c_longlong()
    for kind, *words in map(str.split, Path("stim/expected.trace").read_text().splitlines()):
        if kind == "start":
            call("step", model, words[1])
            call("retired", model, None, byref(number), byref(pc), None, None)
            assert [str(number.value), f"pc={pc.value}"] == words[2:4]
        elif kind == "write":
            _, unit, _, place, address, digits = words
            data = bytes.fromhex(digits)[::-1]
            for memory in each_memory(place):
                where = c_longlong(int(address, 16))
                call("check_write", model, unit, memory, where, data, None, len(data))
        elif kind == "retire":
            call("check_retire", model, words[1])
    call("end_frame", model)


def each_memory(place: str) -> list[str]:
    if not place.startswith("tile"):
        return [place]
    rows, columns = ([int(n) for n in part.split("-")] for part in place[5:-1].split(","))
    return [
        f"tile({row},{column})"
        for row in range(rows[0], rows[-1] + 1)
        for column in range(columns[0], columns[-1] + 1)
    ]


def test_each_kind_of_mismatch(call, load):
    model = load(BRIGHTEN)
    call("input_bytes", model, 0, c_longlong(1), bytes([1, 99]), 2)
    call("start_frame", model)
    call("step", model, VECTOR)
    assert read(call, model, "tile(0,0)", 0x20, 4) == bytes([100, 101, 127, 100])
    assert read(call, model, "tile(0,0)", 0, 4) == bytes(4), "the copy has not been stepped to"

    def write(address, data, strobe=None, status=OK):
        where = [VECTOR, "tile(0,0)", c_longlong(address)]
        return call("check_write", model, *where, bytes(data), strobe, len(data), status=status)

    write(0x1F, [0, 100, 101], bytes([0b110]))
    assert "tile(0,0):0x1f, which the model does not" in write(0x1F, [0], status=MISMATCH)
    assert "never wrote tile(0,0):0x22" in call("check_retire", model, VECTOR, status=MISMATCH)
    message = write(0x22, [199], status=MISMATCH)
    assert "instruction 1, layer 0 (brighten): wrote 0xc7 to tile(0,0):0x22" in message
    assert "no instruction left" in call("step", model, VECTOR, status=END)
    assert "instruction 0" in call("end_frame", model, status=MISMATCH)


@pytest.mark.parametrize(
    ("checked", "missed"), [([1, 2], "0x0"), ([0, 1], "0x2"), ([0, 1, 2], None)]
)
def test_a_frame_with_missing_writes_does_not_end_well(call, load, checked, missed):
    Path("p.s").write_text(
        ".core tile(0,0)\n" + "".join(f"fill shape=1 to={i}\n" for i in range(3))
    )
    model = load("p.s")
    call("start_frame", model)
    for i in range(3):
        call("step", model, DMA)
        if i in checked:
            call("check_write", model, DMA, "tile(0,0)", c_longlong(i), bytes(1), None, 1)
    message = call("end_frame", model, status=MISMATCH if missed else OK)
    assert not missed or f"never wrote tile(0,0):{missed}" in message


def test_a_fault_comes_after_the_instructions_before_it(call, load):
    Path("bad.s").write_text(".core tile(0,0)\nfill shape=4 to=0\ncopy shape=8 from=0 to=64")
    model = load("bad.s")
    call("start_frame", model)
    call("step", model, DMA)
    for _ in range(2):
        assert "unwritten read" in call("step", model, DMA, status=FAULT)


def test_misuse_is_a_status(call, load):
    model, handle = load(BRIGHTEN), c_void_p()
    for arguments, message in [
        (("load", "absent.mla", "", "", byref(handle)), "absent.mla"),
        (("load", None, None, None, byref(handle)), "cannot read"),
        (("step", None, DMA), "null"),
        (("step", model, DMA), "mlasim_start_frame"),
        (("step", model, "tile(0,1).dma"), "has no unit"),
        (("check_retire", model, DMA), "mlasim_step"),
        (("read", model, "l2", c_longlong(0), bytes(1), 1), "has no memory"),
        (("read", model, "dram", c_longlong(-1), bytes(1), 1), "leave a memory"),
        (("input_bytes", model, 0, c_longlong(23), bytes(2), 2), "leave an input"),
        (("input_file", model, 1, "x.npy"), "no input 1"),
        (("op_new", "conv", "", byref(handle)), "unknown operator"),
    ]:
        assert message in call(*arguments, status=BAD_INPUT)


def test_an_operator_with_no_program(call):
    x, weights = tiny_models.random_int8((3, 5), 1), tiny_models.random_int8((4, 5), 2)
    Path("floor.toml").write_text("rounding = 'floor'")
    op = c_void_p()
    call("op_new", "fully_connected", "floor.toml", byref(op))
    for name, array, encoding in [("input", x, "int8:1:2"), ("weights", weights, "int8:1")]:
        call("op_operand", op, name, encoding, str(list(array.shape)))
        for i, element in enumerate(array.flat):
            call("op_set", op, name, i, c_double(element))
    assert "cannot hold" in call("op_set", op, "input", 0, c_double(128), status=BAD_INPUT)

    def result(name):
        values = [c_double() for _ in range(12)]
        for i, value in enumerate(values):
            call("op_get", op, name, i, byref(value))
        return [value.value for value in values]

    sums = ((x.astype(int) - 2) @ weights.T).ravel()
    call("op_run", op, "int8:4:1")
    assert (result("accumulators"), result("output")) == (list(sums), list(sums // 4 + 1))
    call("op_attribute", op, "rounding", "ceiling")
    call("op_run", op, "int8:4:1")
    assert result("output") == list(-(-sums // 4) + 1)
    call("op_free", op, status=None)

    rounded = c_longlong()
    call("rescale", 7984, 1583594044, 40, "double", byref(rounded))
    assert rounded.value == 12


def test_the_header_is_c_and_all_three_declare_the_same_functions():
    def functions(text):
        return set(re.findall(r"\b(mlasim_\w+)(?:\(| =|$)", text, re.MULTILINE))

    header = ROOT / "sim/dpi/mlasim.h"
    subprocess.run(["cc", "-std=c99", "-pedantic-errors", "-fsyntax-only", header], check=True)
    symbols = subprocess.check_output(["nm", "-D", "--defined-only", library()], text=True)
    assert functions(symbols) == functions(header.read_text())
    assert functions(symbols) <= functions((ROOT / "sim/dpi/mlasim_pkg.sv").read_text())
