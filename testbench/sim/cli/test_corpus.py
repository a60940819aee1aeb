"""The corpus's small models, most of which have no case of their own."""

import numpy as np

from harness import mlasim, report, shared

MODELS = {".tflite", ".circle", ".onnx", ".tosa"}


def test_every_small_model_runs():
    small = [path for path in shared("corpus").rglob("*") if path.stat().st_size < 300_000]
    models = [path for path in small if path.suffix in MODELS and "seanet" not in str(path)]
    assert len(models) > 40
    for model in models:
        assert report(model, "--machine=small")["bit_exact"], model


def test_a_tosa_loop_that_uses_the_tensors_around_it():
    folder = shared("corpus/tosa/test_lstm_stateful_13x21x3_f32")
    mlasim(
        "run", folder / f"{folder.name}.tosa", "--input", folder / "placeholder_0.npy", "--out=."
    )
    expected = np.load(folder / "tflite_result.npy")
    np.testing.assert_allclose(np.load("output_0.npy"), expected, atol=1e-6)
