"""Circle files, onert-micro's operators, and what the TFLite runtimes cannot judge."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import random_states
from harness import check_cases, mlasim, refusal, report, shared
from runtimes import run_oracle
from tflite_builder import Encoding, table
from typed_layers import BOOL, FLOAT, INT32, TypedLayers


def saved(model, *outputs, path="model.tflite"):
    Path(path).write_bytes(model.finish(outputs, b"CIR0" if path.endswith("circle") else b"TFL3"))
    return path


def given(*arrays, names=None):
    options = []
    for position, array in enumerate(arrays):
        np.save(f"in{position}.npy", array)
        options += ["--input", f"{names[position] + '=' if names else ''}in{position}.npy"]
    return [*options, "--machine=small", "--out=."]


@pytest.mark.parametrize(
    ("suite", "sample"),
    [
        ("tflite", "_0_"),
        ("seanet", "[a-z]1$"),
        ("networks", "svdf_seeded0|lstm_sample3|int16x8_no_3"),
    ],
)
def test_published_cases_give_their_runtimes_outputs(suite, sample):
    check_cases(suite, sample)


def doubly_rounded(x, multiplier, shift):
    high = ((x << max(shift, 0)) * multiplier + 2**30) >> 31
    rest = max(-shift, 0)
    return np.sign(high) * ((abs(high) + (1 << rest >> 1)) >> rest)


FIELDS = {
    "input1_offset": 7,
    "input2_offset": -11,
    "left_shift": 9,
    "input1_multiplier": 1_234_567_890,
    "input2_multiplier": 2_000_000_001,
    "input1_shift": -1,
    "input2_shift": -3,
    "output_multiplier": 1_500_000_003,
    "output_shift": -7,
    "output_offset": 5,
    "quantized_activation_max": 100,
    "quantized_activation_min": -90,
}


@pytest.mark.parametrize("name", ["add", "sub", "mul"])
def test_onerts_twelve_fields_need_no_scales(name):
    a, b = np.arange(-128, 128).reshape(-1, 1), np.arange(-128, 128)
    options = [f"--attr={key}={value}" for key, value in FIELDS.items()]
    mlasim(
        "op",
        f"onert.{name}",
        *options,
        *given(a.astype(np.int8), b.astype(np.int8), names=["input1", "input2"]),
    )

    x, y = a + 7, b - 11
    if name == "mul":
        combined = x * y
    else:
        x, y = doubly_rounded(x << 9, 1_234_567_890, -1), doubly_rounded(y << 9, 2_000_000_001, -3)
        combined = x + y if name == "add" else x - y
    expected = np.clip(doubly_rounded(combined, 1_500_000_003, -7) + 5, -90, 100)
    np.testing.assert_array_equal(np.load("output_0.npy"), expected)


@pytest.mark.parametrize(
    ("first", "option", "message"),
    [
        ("int8[4]", "left_shift=3", "without 'input1_multiplier' and 'input1_shift'"),
        ("int8[1,1,1,1,1,1,4]:1:0", "left_shift=3", "has over 6 dimensions"),
        ("int8[4]:1:0", "quantized_activation_max=128", "must rise within int8"),
        ("int8[4]:1:0", "input1_shift=1", "must be from -31 to 0"),
        ("uint8[4]:1:0", "left_shift=3", "must be one of int8, int16, not uint8"),
    ],
)
def test_onert_refuses(first, option, message):
    assert message in refusal(
        "op", "onert.add", f"--type=input1={first}", "--type=input2=int8[4]:1:0", f"--attr={option}"
    )


@pytest.mark.parametrize(
    ("size", "option", "on_array"),
    [
        ((65, 33), "alignCorners", True),
        ((160, 12), "halfPixelCenters", True),
        ((4, 2), "halfPixelCenters", False),
        ((65, 32), "alignCorners", False),
    ],
)
def test_a_uint8_resize_by_64ths_uses_the_array_and_equals_literts(size, option, on_array):
    model = TypedLayers("resize", "uint8", False)
    x = model.random_input((2, 5, 3, 7))
    options = table("ResizeBilinearOptions", **{option: True})
    resized = model.like("RESIZE_BILINEAR", [x, model.integers(size)], (2, *size, 7), options)
    run = report(saved(model, resized), *given(*model.inputs))
    (expected,) = run_oracle(Path("model.tflite"), model.inputs, 1, on_micro=False)
    np.testing.assert_array_equal(np.load("output_0.npy"), expected, strict=True)
    assert (run["macs"] > 0) == on_array


def test_local_response_normalization_takes_the_whole_window():
    model = TypedLayers("response", "float32", False)
    x = model.random_input((1, 2, 3, 9))
    options = table("LocalResponseNormalizationOptions", radius=2, bias=0.5, alpha=0.25, beta=0.75)
    report(
        saved(model, model.like("LOCAL_RESPONSE_NORMALIZATION", [x], x.shape, options)),
        *given(*model.inputs),
    )
    near = abs(np.arange(9)[:, None] - np.arange(9)) <= 2
    expected = model.inputs[0] / (0.5 + 0.25 * model.inputs[0] ** 2 @ near) ** 0.75
    np.testing.assert_allclose(np.load("output_0.npy"), expected, 1e-5)


@pytest.mark.parametrize("scale", [1e6, 7.241038e33])
def test_a_masked_int16_softmax_with_a_huge_scale_equals_literts_with_a_large_one(scale):
    """At a scale of 16 one step already passes the table's end, and LiteRT does not overflow."""

    def masked(step):
        model = TypedLayers("mask", "int16", False)
        scores = np.where(np.tri(6), model.dice.integers((6, 6), -1, 1), -9999)
        x = model.input(scores, Encoding("int16", (step,)))
        options = table("SoftmaxOptions", beta=1)
        saved(model, model.apply("SOFTMAX", [x], x.shape, Encoding("int16", (2.0**-15,)), options))
        return model.inputs

    (expected,) = run_oracle(Path("model.tflite"), masked(16), 1, on_micro=False)
    assert report("model.tflite", *given(*masked(scale)), "--arithmetic=litert")["bit_exact"]
    np.testing.assert_array_equal(np.load("output_0.npy"), expected, strict=True)


def test_every_quantized_quotient_is_the_nearest():
    model = TypedLayers("quotients", "int8", True)
    steps = np.arange(-128, 128)
    a = model.input(steps.reshape(-1, 1), Encoding("int8", (0.3,)))
    b = model.input(steps[steps != 0], Encoding("int8", (0.1,)))
    quotient = model.apply("DIV", [a, b], (256, 255), Encoding("int8", (0.7,)))
    report(saved(model, quotient), *given(*model.inputs))
    exact = np.clip(model.inputs[0] * 0.3 / (model.inputs[1] * 0.1) / 0.7, -128, 127)
    assert abs(np.load("output_0.npy") - exact).max() < 0.501


def test_detections_past_the_count_are_zero_and_the_ev_finds_them():
    # The second box hides the first, and the fourth is under the threshold.
    anchors = np.float32([[1, 1, 2, 2], [1, 1.1, 2, 2], [5, 5, 2, 4], [9, 9, 1, 1]])
    scores = np.float32([[[0, 0.8, 0.1], [0, 0.2, 0.9], [1, 0.6, 0.3], [1, 0.1, 0.2]]])
    arrays = given(
        np.zeros((1, 4, 4), np.float32),
        scores,
        anchors,
        names=["box_encodings", "class_predictions", "anchors"],
    )
    options = ["--attr=num_classes=2", "--attr=max_detections=3", "--attr=score_threshold=0.3"]
    assert '"unit": "ev"' in mlasim(
        "op", "tflite.detection_postprocess", *arrays, *options, "--json=-"
    ).out.replace('":"', '": "')
    boxes, classes, kept, count = (np.load(f"output_{i}.npy") for i in range(4))
    np.testing.assert_allclose(boxes, [[[0, 0.1, 2, 2.1], [4, 3, 6, 7], [0, 0, 0, 0]]], atol=1e-6)
    np.testing.assert_allclose(kept, [[0.9, 0.6, 0]])
    assert (classes.tolist(), count.tolist()) == ([[1, 0, 0]], [2])


@pytest.mark.parametrize(
    ("scale", "spelled"), [(2.0**-16, "2^-16"), (2.0**-8, "2^-8"), (0.3, "0.3")]
)
def test_an_lstms_cell_scale_is_refused_as_a_power_of_two_if_it_is_one(scale, spelled):
    model = TypedLayers("cell", "int8", False)
    message = refusal("run", saved(model, random_states.lstm(model, "plain", scale)))
    assert f"the cell state's scale is {spelled}, but must be from 2^-15 to 2^-9" in message


def test_a_loop_drops_a_value_that_changes_shape_and_is_not_needed():
    report(
        shared("corpus/circle/while_000.circle"), *given(np.int32(10), np.ones((2, 3), np.float32))
    )
    assert np.load("output_0.npy") == 11


def rows_replaced(**changes):
    model = TypedLayers("rows", "int8", False)
    buffer = model.random_input((4, 3))
    item = model.random_input((1, 3), changes.pop("item", buffer.encoding))
    row = model.input(np.array(2), INT32)
    if changes.pop("other_row", False):
        changes["tail_row"] = model.input(np.array(2), INT32)
    if changes.pop("other_buffer", False):
        changes["tail_buffer"] = model.random_input(buffer.shape, buffer.encoding)
    return model, random_states.with_rows(model, buffer, item, row, **changes)


@pytest.mark.parametrize(("row", "written"), [(0, 0), (2, 2), (3, 3), (-5, 0), (9, 3)])
def test_slices_around_an_item_are_an_update_whose_row_is_clamped(row, written):
    model, result = rows_replaced()
    buffer, item, _ = model.inputs
    assert report(saved(model, result), *given(buffer, item, np.int32(row)))["bit_exact"]
    buffer[written] = item
    np.testing.assert_array_equal(np.load("output_0.npy"), buffer)


@pytest.mark.parametrize(
    "changes",
    [
        {"step": 2},
        {"other_row": True},
        {"other_buffer": True},
        {"swapped": True},
        {"head_start": [1, 0]},
        {"head_start": [0]},
        {"head_size": 2},
        {"tail_start": 1},
        {"tail_size": [4, -1]},
        {"tail_size": [-1, 2]},
        {"tail_size": [-1, -1, -1]},
        {"sum": {"fusedActivationFunction": 2}},
        {"join": {"axis": 1}},
        {"join": {"fusedActivationFunction": 1}},
        {"item": Encoding("int8", (7.0,))},
    ],
    ids=str,
)
def test_slices_that_only_resemble_an_update_are_refused(changes):
    message = refusal("run", saved(*rows_replaced(**changes)))
    assert "(SLICE" in message
    assert "the file leaves its shape open" in message


def test_a_slice_that_is_also_an_output_is_no_part_of_an_update():
    model, result = rows_replaced()
    tail = replace(result, index=result.index - 1)
    assert "the file leaves its shape open" in refusal("run", saved(model, result, tail))


def test_a_call_once_inside_another_gives_a_variable_its_first_value():
    model = TypedLayers("nested", "float32", False)

    def once(start):
        options = table("CallOnceOptions", initSubgraphIndex=model.subgraph([], start))
        return model.apply_all("CALL_ONCE", [], [], options)

    def assign():
        first = model.constant(np.float32([10, 20]), FLOAT)
        return model.apply_all("ASSIGN_VARIABLE", [random_states.handle(model, "v"), first], [])

    once(lambda: once(assign))
    total = random_states.accumulate(model, "v", model.random_input((2,)))
    assert report(saved(model, total), *given(np.float32([1, 2])))["bit_exact"]
    assert np.load("output_0.npy").tolist() == [11, 22]


def calls_itself(model):
    truth = model.input(np.array([1]), BOOL)
    options = table("IfOptions", thenSubgraphIndex=1, elseSubgraphIndex=1)
    model.subgraph([truth], lambda x: [model.apply("IF", [x, x], (1,), BOOL, options)])
    return model.apply("IF", [truth, truth], (1,), BOOL, options)


def calls_nothing(model):
    truth = model.input(np.array([1]), BOOL)
    return model.apply("IF", [truth], (1,), BOOL, table("IfOptions", thenSubgraphIndex=7))


def reads_a_number(model):
    return model.apply("READ_VARIABLE", [model.random_input((1,))], (1,), FLOAT)


def loops_on_no_variable(model):
    return random_states.repeat(model, model.some(), "unset")


def has_corrupt_options(model):
    return model.apply(
        "TFLite_Detection_PostProcess", [model.some()] * 3, (1,), FLOAT, b"\xff\xff\xff"
    )


def computes_its_axes(model):
    return model.like(
        "TRANSPOSE", [model.random_input((2, 2)), model.random_input((2,), INT32)], (2, 2)
    )


def counts_forever(model):
    return model.apply("RANGE", [model.integers(n) for n in (0, 5, 0)], (1,), INT32)


def spreads_a_volume(model, shape, channels=3):
    x, weights = model.random_input((1, 2, 2, 2, 3)), model.random_input((2, 2, 2, 4, channels))
    options = table("Conv3DOptions", strideD=2, strideH=2, strideW=2)
    return model.apply(
        "CONV_3D_TRANSPOSE", [model.integers(shape), weights, x], shape, FLOAT, options
    )


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (calls_itself, "subgraphs nest over 16 deep"),
        (calls_nothing, "there is no subgraph 7"),
        (reads_a_number, "its first input is no variable"),
        (loops_on_no_variable, 'the variable "unset" is not initialized'),
        (has_corrupt_options, "its options are corrupt"),
        (computes_its_axes, "'perm' must be constant"),
        (counts_forever, "it has inf elements"),
        (lambda model: spreads_a_volume(model, (1, 4, 4, 4)), "must have 5 dimensions"),
        (lambda model: spreads_a_volume(model, (1, 4, 9, 4, 4)), "an input of 2 gives from 3 to 4"),
        (lambda model: spreads_a_volume(model, (1, 4, -4, 4, 4)), "has an extent under 1"),
        (lambda model: spreads_a_volume(model, (1, 4, 4, 4, 4), 1), "but the weights have 1"),
    ],
)
def test_a_bad_model_is_refused(build, message):
    model = TypedLayers("bad", "float32", False)
    assert message in refusal("run", saved(model, build(model)))
