"""TOSA models as MLIR text and as flatbuffers."""

import json
import os
import resource
import shutil
import subprocess
from pathlib import Path

import flatbuffers
import numpy as np
import pytest

from harness import check_cases, mlasim, refusal, report, shared
from locations import MLASIM

needs_mlir = pytest.mark.skipif(
    not MLASIM.with_name("mlasim_mlir.so").exists() and not os.environ.get("CI"),
    reason="the MLIR plug-in is not built",
)


def outputs(model, *inputs, options=()):
    words = [model, "--machine", "small", "--out", "out", *options]
    for position, values in enumerate(inputs):
        np.save(f"in{position}.npy", values)
        words += ["--input", f"in{position}.npy"]
    assert report(*words)["bit_exact"] is True
    return [np.load(path).tolist() for path in sorted(Path("out").glob("output_*.npy"))]


def mlir(text):
    Path("model.mlir").write_bytes(text if isinstance(text, bytes) else text.encode())
    return "model.mlir"


CUSTOM_FORM = """\
// Twice the input, held to [-3, 5], in two rows.
func.func @main(%x: tensor<?x4xf32>) -> tensor<2x2xf32> {
  %shape = tosa.const_shape {values = dense<[2, -1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %0 = tosa.add %x, %x {note = "a tool's"} : (tensor<?x4xf32>, tensor<?x4xf32>) -> tensor<*xf32>
  %1 = tosa.clamp %0 {min_val = -3.0 : f32, max_val = 5.0 : f32, nan_mode = IGNORE}
      : (tensor<*xf32>) -> tensor<?x4xf32>
  %2 = tosa.reshape %1, %shape : (tensor<?x4xf32>, !tosa.shape<2>) -> tensor<2x2xf32>
  return %2 : tensor<2x2xf32>
}
"""
GENERIC_FORM = """\
"func.func"() <{function_type = (tensor<1x4xf32>) -> tensor<2x2xf32>, sym_name = "forward"}> ({
^bb0(%x: tensor<1x4xf32>):
  %s = "tosa.const_shape"() <{values = dense<2> : tensor<2xindex>}> : () -> !tosa.shape<2>
  %0 = "tosa.add"(%x, %x) : (tensor<1x4xf32>, tensor<1x4xf32>) -> tensor<1x4xf32>
  %1 = "tosa.clamp"(%0) <{min_val = -3.0 : f32, max_val = 5.0 : f32,
      nan_mode = #tosa.nan_mode<IGNORE>}> : (tensor<1x4xf32>) -> tensor<1x4xf32>
  %2 = "tosa.reshape"(%1, %s) : (tensor<1x4xf32>, !tosa.shape<2>) -> tensor<2x2xf32>
  "func.return"(%2) : (tensor<2x2xf32>) -> ()
}) : () -> ()
"""


@needs_mlir
@pytest.mark.parametrize(
    "text",
    [CUSTOM_FORM, GENERIC_FORM, "\ufeff" + CUSTOM_FORM.replace("\n", "\r\n")],
    ids=["custom", "generic", "from Windows"],
)
def test_mlir_in_each_form(text):
    assert outputs(mlir(text), np.float32([[1, -2, 4, np.nan]])) == [[[2, -3], [5, -3]]]


@needs_mlir
@pytest.mark.parametrize(
    ("kind", "values", "want"),
    [
        ("i1", "dense<[true, false, true]>", [True, False, True]),
        ("i1", "dense<true>", [True] * 3),
        ("i4", "dense<[-7, 0, 7]>", [-7, 0, 7]),
        ("i48", "dense<[-140737488355328, -1, 5]>", [-(2**47), -1, 5]),
        ("bf16", "dense<-1.5>", [-1.5] * 3),
        ("f4E2M1FN", "dense<[0.5, -6.0, 3.0]>", [0.5, -6, 3]),
        ("i16", 'dense<"0x0100FFFF0001">', [1, -1, 256]),
        ("i16", "dense_resource<blob>", [1, -1, 256]),
    ],
)
def test_constants_in_mlir(kind, values, want):
    tensor = f"tensor<3x{kind}>"
    text = f"""func.func @main() -> {tensor} {{
      %0 = "tosa.const"() <{{values = {values} : {tensor}}}> : () -> {tensor}
      return %0 : {tensor}
    }}
    {{-# dialect_resources: {{builtin: {{blob: "0x020000000100FFFF0001"}}}} #-}}"""
    assert outputs(mlir(text)) == [want]


# Each frame doubles the total `count` times, and adds the step each time that it is still small.
STATE_IN_BLOCKS = """\
tosa.variable @total = dense<1.0> : tensor<1xf32>
func.func @main(%count: I, %step: F) -> F {
  %zero = "tosa.const"() <{values = dense<0> : I}> : () -> I
  %one = "tosa.const"() <{values = dense<1> : I}> : () -> I
  %limit = "tosa.const"() <{values = dense<50.0> : F}> : () -> F
  %done = tosa.while_loop (%i = %zero) : (I) -> I {
    %more = tosa.greater %count, %i : (I, I) -> B
    tosa.yield %more : B
  } do {
  ^bb0(%i: I):
    %old = tosa.variable_read @total : F
    %twice = tosa.add %old, %old : (F, F) -> F
    tosa.variable_write @total, %twice : F
    %small = tosa.greater %limit, %twice : (F, F) -> B
    tosa.cond_if %small : B -> () {
      %sum = tosa.add %twice, %step : (F, F) -> F
      tosa.variable_write @total, %sum : F
      "tosa.yield"() : () -> ()
    } else {
      "tosa.yield"() : () -> ()
    }
    %next = tosa.add %i, %one : (I, I) -> I
    tosa.yield %next : I
  }
  %result = tosa.variable_read @total : F
  return %result : F
}
""".translate(str.maketrans({"I": "tensor<1xi32>", "F": "tensor<1xf32>", "B": "tensor<1xi1>"}))


@needs_mlir
@pytest.mark.parametrize(("frames", "want"), [(1, 29), (2, 232)])
def test_blocks_reach_outer_values_and_variables(frames, want):
    inputs = np.int32([3]), np.float32([3])
    (totals,) = outputs(mlir(STATE_IN_BLOCKS), *inputs, options=["--frames", frames])
    assert np.ravel(totals)[-1] == want


OPEN = """func.func @main(%x: T) -> T {
  %y = tosa.add %x, %x : (T, T) -> T
  return %y : T
}"""


@needs_mlir
@pytest.mark.parametrize("shape", ["?x?", "?x3", "2x?", "*"])
def test_an_array_settles_open_axes(shape):
    x = np.int32([[1, 2, 3], [4, 5, 6]])
    assert outputs(mlir(OPEN.replace("T", f"tensor<{shape}xi32>")), x) == [(2 * x).tolist()]


@needs_mlir
def test_open_axes_by_option_and_over_frames():
    model = mlir(OPEN.replace("T", "tensor<?x?xf32>"))
    assert np.shape(outputs(model, options=["--dim", "arg0:1=5"])[0]) == (1, 5)
    x = np.arange(24, dtype=np.float32).reshape(2, 3, 4)
    assert outputs(model, x, options=["--frames", 2]) == [(2 * x).tolist()]
    assert "--dim arg0:2" in refusal("run", model, "--dim", "arg0:1=5", "--dim", "arg0:2=5")


CALLS = """\
func.func private @step(%v: T) -> (T, T) {
  %one = arith.constant dense<[1, 10]> : T
  %sum = tosa.add %v, %one : (T, T) -> T
  return %sum, %v : T, T
}
func.func @forward(%x: T) -> (tensor<?xi32>, T, i32) {
  %a:2 = call @step(%x) : (T) -> (T, T)
  %b:2 = call @step(%a#0) : (T) -> (T, T)
  %y = tensor.cast %b#0 : T to tensor<?xi32>
  %k = arith.constant 7 : i32
  return %y, %b#1, %k : tensor<?xi32>, T, i32
}
""".replace("T", "tensor<2xi32>")


@needs_mlir
def test_the_public_function_calls_others():
    assert outputs(mlir(CALLS), np.int32([3, 4])) == [[5, 24], [4, 14], 7]


BAD_MLIR = {
    "@main calls itself": OPEN.replace("tosa.add %x, %x : (T, T)", "call @main(%x) : (T)").replace(
        "T", "tensor<i32>"
    ),
    "@step has no body": CALLS[: CALLS.index(" {")] + CALLS[CALLS.index("}") + 1 :],
    "one function that is public": CALLS.replace("private", ""),
    "has no rank": OPEN.replace("T", "tensor<*xi32>"),
    "line 4: custom op 'tosa.plus' is unknown": CUSTOM_FORM.replace("tosa.add", "tosa.plus"),
    "line 5: 'tosa.clamp' op": CUSTOM_FORM.replace("5.0", "-5.0"),
    "line 4 (tosa.add \"add_1\"): 'input1' is int8": GENERIC_FORM.replace(".0 :", " :").replace(
        "f32", "i8"
    ),
    "the type f64 is not supported": CUSTOM_FORM.replace("f32", "f64"),
    "use --dim arg0:1=N": CUSTOM_FORM.replace("?x4", "1x?"),
    "one function": "",
    "nested more than": "module attributes {a.b = " + "[" * 100_000,
    "more than 256 deep": "// a line that ends in CR\rmodule attributes {a.b = " + "[" * 100_000,
    "UTF-16": CUSTOM_FORM.encode("utf-16"),
}


@needs_mlir
@pytest.mark.parametrize("cause", BAD_MLIR)
def test_bad_mlir_is_refused(cause):
    assert cause in refusal("run", mlir(BAD_MLIR[cause]))


def test_mlir_without_the_plug_in_says_what_is_missing():
    alone = shutil.copy(MLASIM, Path.cwd())
    done = subprocess.run([alone, "run", mlir(CUSTOM_FORM)], capture_output=True, text=True)
    assert done.returncode == 2
    assert "mlasim_mlir.so" in done.stderr


# A flatbuffer's tables are written here as tuples of their fields, and these are its numbers.
ADD, CONST, IDENTITY, COND_IF, DIM = 15, 67, 68, 70, 79
BOOL, INT4, INT32, INT48, FP6E2M3 = 1, 2, 5, 6, 13
WRITES_VARIABLE, READS_VARIABLE = 73, 74


def put(builder, item):
    if isinstance(item, str):
        return builder.CreateString(item)
    if isinstance(item, np.ndarray):
        return builder.CreateNumpyVector(item)
    # Only a union's kind and a bool take one byte, but they read the low byte of an int32.
    places = [
        each if each is None or isinstance(each, int) else put(builder, each) for each in item
    ]
    if isinstance(item, list):
        builder.StartVector(4, len(item), 4)
        for place in reversed(places):
            builder.PrependUOffsetTRelative(place)
        return builder.EndVector()
    builder.StartObject(len(item))
    for slot, (each, place) in enumerate(zip(item, places, strict=True)):
        if isinstance(each, int):
            builder.PrependInt32Slot(slot, each, None)
        elif each is not None:
            builder.PrependUOffsetTRelativeSlot(slot, place, 0)
    return builder.EndObject()


def tensor(name, kind=INT32, count=1, data=b"", variable=False):
    return name, np.int32([count]), kind, np.frombuffer(data, np.uint8), variable


def operator(code, inputs, results, settings=(), kind=None):
    return code, kind or code, settings, list(inputs), list(results)


def tosa(operators, tensors, inputs="", results="y", version=(1, 0, 0)):
    """Each letter of `inputs` and `results` names a tensor."""
    builder = flatbuffers.Builder()
    block = ("main", operators, tensors, list(inputs), list(results))
    builder.Finish(put(builder, (version, [("main", [block])])), b"TOSA")
    Path("model.tosa").write_bytes(builder.Output())
    return "model.tosa"


@pytest.mark.parametrize(
    ("kind", "data", "want"),
    [
        (INT4, b"\x97\x01", [7, -7, 1]),
        (INT48, b"\xfe" + b"\xff" * 5 + b"\0\0\0\0\0\1", [-2, 2**40]),
        (FP6E2M3, bytes([0b00_001000, 0b0100_0100, 0b100001_01, 31]), [1, 2, 3, -0.125, 7.5]),
    ],
)
def test_packed_constants(kind, data, want):
    assert outputs(tosa([operator(CONST, "", "y")], [tensor("y", kind, len(want), data)])) == [want]


def test_operators_may_be_listed_in_any_order():
    operators = [operator(ADD, "tx", "y"), operator(ADD, "xx", "t")]
    assert outputs(tosa(operators, [*map(tensor, "xty")], "x"), np.int32([5])) == [[15]]


def counter():
    operators = [
        operator(IDENTITY, "v", "t", kind=READS_VARIABLE),
        operator(ADD, "tx", "y"),
        operator(IDENTITY, "y", "v", kind=WRITES_VARIABLE),
    ]
    return tosa(operators, [*map(tensor, "xty"), tensor("v", data=b"d\0\0\0", variable=True)], "x")


def test_a_variable_lasts_from_frame_to_frame():
    (totals,) = outputs(counter(), np.int32([5]), options=["--frames", 3])
    assert np.ravel(totals)[-1] == 115


def test_variables_without_values_take_no_memory():
    def limit():  # It counts only memory that can be written.
        resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))

    variables = [tensor(f"v{i}", count=1 << 26, variable=True) for i in range(8)]
    model = tosa([operator(ADD, "xx", "y")], [*map(tensor, "xy"), *variables], "x")
    command = [MLASIM, "run", model, "--mode=timing", "--threads=1"]
    done = subprocess.run(command, capture_output=True, text=True, preexec_fn=limit)
    assert done.returncode == 0, done.stderr


BAD_FLATBUFFERS = {
    'operator 0 (tosa.add "y"): 1 inputs': [operator(ADD, "x", "y")],
    'there is no tensor "q"': [operator(ADD, "xq", "y")],
    "depend on their own results": [operator(ADD, "xt", "y"), operator(ADD, "xy", "t")],
    '"y" is written twice': [operator(ADD, "xx", "y")] * 2,
    'nothing gives "t" a value': [operator(ADD, "xt", "y")],
    "is declared as bool [1], but is int32 [1]": [operator(ADD, "xx", "c")],
    "unknown operator 'tosa.dim'": [operator(DIM, "x", "y")],
    "no operator number 999": [operator(999, "x", "y", kind=ADD)],
    "nested more than": [operator(COND_IF, "cx", "y", ("main", "main"))],
}


@pytest.mark.parametrize("cause", BAD_FLATBUFFERS)
def test_a_bad_flatbuffer_is_refused(cause):
    model = tosa(BAD_FLATBUFFERS[cause], [*map(tensor, "xty"), tensor("c", BOOL)], "x")
    assert cause in refusal("run", model)


def test_an_old_flatbuffer_is_refused_by_its_version():
    assert "TOSA 0.80.0" in refusal("run", tosa([], [], version=(0, 80, 0)))


def test_a_damaged_flatbuffer_never_crashes():
    whole = Path(counter()).read_bytes()
    generator = np.random.default_rng(0)
    statuses = set()
    for _ in range(60):
        damaged = bytearray(whole)
        damaged[generator.integers(len(whole))] = generator.integers(256)
        Path("damaged.tosa").write_bytes(damaged)
        command = [MLASIM, "run", "damaged.tosa", "--mode", "golden"]
        statuses.add(subprocess.run(command, capture_output=True, timeout=60).returncode)
    assert statuses == {0, 2}


def test_every_operator_has_a_golden_function_and_a_unit():
    rows = json.loads(mlasim("ops", "--json", "-").out)["operators"]
    rows = [row for row in rows if row["name"].startswith("tosa.")]
    assert len(rows) == 80
    assert all(row["golden"] and row["unit"] for row in rows)


@pytest.mark.parametrize(
    "name",
    [
        "add_1x4x4x4_f32",
        "conv2d_1x1_1x32x32x8_f32_st11_padSAME_dilat11",
        "conv2d_1x1_1x32x32x8_qi8_st11_padSAME_dilat11",
    ],
)
def test_a_converted_model_gives_what_tflite_gave(name):
    folder = shared(f"corpus/tosa/test_{name}")
    inputs = [np.load(path) for path in sorted(folder.glob("placeholder_*.npy"))]
    (got,) = outputs(folder / f"test_{name}.tosa", *inputs)
    np.testing.assert_allclose(got, np.load(folder / "tflite_result.npy"), atol=1e-4)


@needs_mlir
def test_the_reference_models_cases():
    assert check_cases("tosa") > 600
