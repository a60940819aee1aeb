"""TopK and non-maximum suppression against ONNX's node tests, ONNX Runtime and LiteRT."""

from pathlib import Path

import numpy as np
import pytest

import runtimes
from onnx_builder import Net
from onnx_node_tests import PASSED, cases_of, outcome_of
from onnx_runs import Array, Run, assert_close, run_mlasim, run_onnx_runtime
from tflite_builder import Encoding, ModelBuilder

FLOAT = Encoding("float32")
INDEX = Encoding("int32")


def random_boxes(random: np.random.Generator, *shape: int) -> Array:
    """Crowded enough to overlap, and some with their corners the other way round."""
    first = random.uniform(0, 1, (*shape, 2))
    second = first + random.uniform(0.1, 0.4, (*shape, 2)) * random.choice([-1, 1], (*shape, 2))
    return np.concatenate([first, second], axis=-1).astype(np.float32)


def agreed(net: Net, outputs: list[str], folder: Path) -> Run:
    model = net.model(*outputs)
    run = run_mlasim(model, net.inputs, folder, ["--machine", "modalix", "--brief"])
    assert_close(run.outputs, run_onnx_runtime(model, net.inputs), 0, 0)
    assert run.report["layers"][0]["unit"] == "ev"
    return run


@pytest.mark.parametrize("module", ["nonmaxsuppression", "topk"])
def test_every_node_test_passes(module: str) -> None:
    outcomes = {case.name: outcome_of(case, ["--machine", "small"]) for case in cases_of([module])}
    assert len(outcomes) >= 7
    # mlasim has no uint64, which is refused by name.
    others = {name: why for name, (outcome, why) in outcomes.items() if outcome != PASSED}
    assert others.keys() <= {"test_top_k_uint64"}, others


@pytest.mark.parametrize(
    ("samples", "classes", "boxes", "most", "threshold"),
    [
        (1, 1, 300, 2**63 - 1, 0.8),
        (2, 3, 60, 20, 0.3),
        (1, 80, 8400, 100, 0.99995),
        (2, 9, 2000, 2, 0.999),
        (1, 20, 2000, 5, 2.0),
    ],
)
def test_suppression_keeps_what_onnx_runtime_keeps(
    samples: int, classes: int, boxes: int, most: int, threshold: float, tmp_path: Path
) -> None:
    net = Net(18)
    corners = net.given(random_boxes(net.random, samples, boxes))
    scores = net.given(net.random.random((samples, classes, boxes), np.float32))
    kept = net("NonMaxSuppression", corners, scores, [most], [0.2], [threshold])
    if threshold > 1:
        model = net.model(kept)
        assert run_mlasim(model, net.inputs, tmp_path).outputs[0].shape == (0, 3)
    else:
        assert len(agreed(net, [kept], tmp_path).outputs[0]) > 16


@pytest.mark.parametrize(
    ("shape", "axis", "count", "dtype"),
    [
        ((1, 24000), 1, 300, "float32"),
        ((2, 5001), 1, 3, "int32"),
        ((1500, 3), 0, 20, "float32"),
        ((3, 40), 1, 40, "int64"),
    ],
)
def test_top_k_breaks_ties_as_onnx_runtime_does(
    shape: tuple[int, ...], axis: int, count: int, dtype: str, tmp_path: Path
) -> None:
    net = Net(18)
    x = net.given(net.random.integers(-99, 99, shape).astype(dtype))
    agreed(net, net.several("TopK", 2, x, [count], axis=axis, largest=axis), tmp_path)


@pytest.mark.parametrize("most", [5, 40, 100])
@pytest.mark.parametrize("sigma", [None, 0.0, 0.4])
def test_suppression_keeps_what_litert_keeps(
    sigma: float | None, most: int, tmp_path: Path
) -> None:
    random = np.random.default_rng(most)
    model = ModelBuilder()
    operands = [
        model.input(random_boxes(random, 70), FLOAT),
        model.input(random.random(70), FLOAT),
        model.integers(most),
        model.constant(np.array(0.3), FLOAT),
        model.input(np.array(0.2), FLOAT),
    ]
    results: list[tuple[tuple[int, ...], Encoding]] = [((most,), INDEX), ((), INDEX)]
    if sigma is not None:
        operands.append(model.constant(np.array(sigma), FLOAT))
        results.insert(1, ((most,), FLOAT))
    operator = "NON_MAX_SUPPRESSION_V4" if sigma is None else "NON_MAX_SUPPRESSION_V5"
    path = tmp_path / "model.tflite"
    path.write_bytes(model.finish(model.apply_all(operator, operands, results)))

    theirs = runtimes.run_oracle(path, model.inputs, len(results), on_micro=False)
    assert 5 <= theirs[-1] < 70
    ours = runtimes.run_mlasim(path, model.inputs, len(results), "--machine", "small")
    assert_close(ours, theirs, 1e-6, 0)
