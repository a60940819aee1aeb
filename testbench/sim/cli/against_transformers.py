"""Compares with the `transformers` package. It needs that, PyTorch and a download, so it runs only
when it is named: pytest -s testbench/sim/cli/against_transformers.py
"""

from pathlib import Path

import numpy as np
import pytest
import torch
from huggingface_hub import hf_hub_download
from transformers import AutoModelForCausalLM, PreTrainedTokenizerFast

from harness import report
from tiny_llama import VARIANTS, configured, logits_of, random_weights, relative_error, save

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
PROMPTS = ["The capital of France is", "Once upon a time, there was a", "def fibonacci(n):"]
TOKENS = 10


def their_logits(model, tokens: list[int]) -> np.ndarray:
    with torch.no_grad():
        return model(torch.tensor([tokens])).logits[0].float().numpy()


@pytest.mark.parametrize("variant", VARIANTS)
def test_the_numpy_reference_is_what_transformers_computes(variant):
    config = configured(**VARIANTS[variant])
    weights = random_weights(config)
    model = AutoModelForCausalLM.from_pretrained(save(config, weights), dtype=torch.float32)
    tokens = list(range(0, 96, 8))
    assert relative_error(logits_of(config, weights, tokens), their_logits(model, tokens)) < 1e-4


@pytest.mark.parametrize("prompt", PROMPTS)
def test_smollm2_gives_the_same_greedy_tokens(prompt):
    files = ["config.json", "model.safetensors", "tokenizer.json"]
    config, _, vocabulary = (hf_hub_download(MODEL, file) for file in files)
    tokenizer = PreTrainedTokenizerFast(tokenizer_file=vocabulary)
    ids = tokenizer.encode(prompt)
    options = [f"--tokens={TOKENS}", f"--dim=context={len(ids) + TOKENS}", "--brief"]
    run = report(config, "--input=" + ",".join(map(str, ids)), *options)
    assert run["bit_exact"] is True
    ours = run["token_ids"]

    model = AutoModelForCausalLM.from_pretrained(Path(config).parent, dtype=torch.bfloat16)
    theirs = []
    while len(theirs) < TOKENS and theirs == ours[: len(theirs)]:
        logits = their_logits(model, ids + theirs)[-1]
        theirs.append(int(logits.argmax()))
    print(f"\n{prompt!r}: ours {tokenizer.decode(ours)!r}, theirs {tokenizer.decode(theirs)!r}")
    if theirs != ours:
        # Their logits are bfloat16. A near tie is within two of its steps.
        step = 2.0 ** (np.floor(np.log2(logits.max())) - 7)
        behind = logits.max() - logits[ours[len(theirs) - 1]]
        print(f"ours is {behind} below their best logit, {logits.max()}")
        assert behind <= 2 * step
