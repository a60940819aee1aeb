"""mlasim.generate(), and the example that adds a tokenizer."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from tokenizers import Tokenizer, models, pre_tokenizers

import mlasim
from locations import ROOT
from tiny_llama import TINY, logits_of, random_weights, relative_error, save

WEIGHTS = random_weights(TINY)
PROMPT = [5, 6, 7]


def test_it_gives_tokens_logits_and_rates():
    folder = save(TINY, WEIGHTS)
    result = mlasim.generate(folder, np.array(PROMPT), tokens=4, machine="small")
    assert result.bit_exact
    assert result["tokens"].tolist() == result.token_ids
    expected = logits_of(TINY, WEIGHTS, PROMPT + result.token_ids[:-1])[2:]
    assert relative_error(result["logits"], expected) < 0.03
    assert result.time_to_first_token_us + 3e6 / result.tokens_per_second == pytest.approx(
        result.report["total_us"]
    )

    stop = result.token_ids[0]
    stopped = mlasim.generate(folder, PROMPT, stop_tokens=[99, stop], mode="golden")
    assert (stopped.token_ids, stopped.tokens_per_second) == ([stop], None)
    timing = mlasim.generate(folder, mode="timing", dims={"prompt": 2}, weights="int4", brief=True)
    assert (timing.token_ids, timing.outputs) == (None, [])
    with pytest.raises(mlasim.InputError, match="the id 100"):
        mlasim.generate(folder, [100])


def test_the_example_prints_text():
    folder = save(TINY, WEIGHTS)
    tokenizer = Tokenizer(models.WordLevel({f"w{i}": i for i in range(100)}, "w0"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.save(str(folder / "tokenizer.json"))
    example = ROOT / "examples" / "language_model" / "complete.py"
    text = subprocess.check_output(
        [sys.executable, example, "w5 w6 w7", "--model", folder, "--tokens=3"],
        env=os.environ | {"PYTHONPATH": str(Path(mlasim.__file__).parents[1])},
        text=True,
    )
    tokens = mlasim.generate(folder, PROMPT, tokens=3, mode="golden").token_ids
    assert text.splitlines()[0] == " ".join(f"w{token}" for token in PROMPT + tokens)
