"""What `run config.json` computes, how long it takes, and what it reports."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

from harness import mlasim, refusal_in_a_gibibyte, report
from locations import ROOT
from tiny_llama import (
    TINY,
    VARIANTS,
    configured,
    logits_of,
    quantized,
    random_weights,
    relative_error,
    save,
)

PROMPT = [3, 99, 41, 0, 17, 41, 68]
GIVEN = ["--input=" + ",".join(map(str, PROMPT)), "--dim=context=12", "--tokens=5"]
SMALL = [*GIVEN, "--machine=small", "--brief"]
# Activations are rounded to bfloat16's 8 bits some twenty times on the way.
TOLERANCE = 0.03


def generated(folder: Path, *options: str) -> tuple[dict, np.ndarray]:
    run = report(folder, *options, "--out=out")
    logits = np.load("out/output_1.npy")
    assert np.load("out/output_0.npy").tolist() == run["token_ids"] == list(logits.argmax(axis=1))
    return run, logits


def expected(config: dict, weights: dict, run: dict, cache: str = "bf16") -> np.ndarray:
    return logits_of(config, weights, PROMPT + run["token_ids"][:-1], cache)[len(PROMPT) - 1 :]


@pytest.mark.parametrize("cache", ["bf16", "int8", "fp16", "fp32"])
@pytest.mark.parametrize("kind", ["bf16", "int8", "int4"])
def test_each_type_agrees_with_numpy(kind, cache):
    weights = random_weights(TINY)
    run, logits = generated(save(TINY, weights), *SMALL, f"--weights={kind}", f"--cache={cache}")
    assert run["bit_exact"] is True
    assert (run["frames"], run["prompt_ids"], run["seed"]) == (5, PROMPT, None)
    assert relative_error(logits, expected(TINY, quantized(weights, kind), run, cache)) < TOLERANCE


@pytest.mark.parametrize("variant", VARIANTS)
def test_each_variant_agrees_with_numpy(variant):
    config = configured(**VARIANTS[variant])
    weights = random_weights(config)
    run, logits = generated(save(config, weights), *SMALL)
    assert run["bit_exact"] is True
    assert relative_error(logits, expected(config, weights, run)) < TOLERANCE
    if any(key.startswith(("rope", "rms")) for key in VARIANTS[variant]):
        assert relative_error(logits, expected(TINY, weights, run)) > 3 * TOLERANCE


def test_modes_machines_and_chunks_give_the_same_bits():
    folder = save(TINY, random_weights(TINY))
    common = [*GIVEN, "--weights=int4", "--cache=int8", "--brief"]
    exact = generated(folder, *common, "--mode=golden")[1]
    for options in [
        "--mode=float",
        "--mode=functional",
        "--mode=timed --machine=mlsoc",
        "--machine=tile",
        "--machine=small --dim=chunk=3",
        "--machine=small --dim=chunk=1",
    ]:
        assert np.array_equal(generated(folder, *common, *options.split())[1], exact), options


def test_a_stop_token_ends_the_run():
    folder = save(TINY, random_weights(TINY))
    tokens = report(folder, *SMALL)["token_ids"]
    for mode in ["check", "golden"]:
        for stop in tokens[0], tokens[2]:
            run = report(folder, *SMALL, f"--mode={mode}", f"--stop-token={stop}")
            assert run["token_ids"] == tokens[: tokens.index(stop) + 1]
            assert run["frames"] == len(run["token_ids"])


def test_without_files_the_weights_and_the_prompt_are_seeded():
    folder = save(TINY)
    text = mlasim("run", folder, "--machine=small", "--dim=prompt=4").out
    assert "using seeded weights, seed 0" in text
    assert "using random data, seed 0" in text
    assert "bit-exact against the golden model" in text
    first, again, other = (
        report(folder, *GIVEN, "--mode=golden", f"--seed={seed}")["token_ids"] for seed in [1, 1, 2]
    )
    assert first == again != other


def bytes_by_hand(config: dict, kind: str, cache: str, context: int) -> tuple[int, int, int]:
    """Of all weights, of those that each token reads, and of the cache. Rows are whole groups."""
    hidden, inner = config["hidden_size"], config["intermediate_size"]
    size = hidden // config["num_attention_heads"]
    keys = config["num_key_value_heads"] * size
    blocks = config["num_hidden_layers"]

    def rows(count, width):
        return count * {"bf16": 2 * width, "int8": width + 4, "int4": width * 17 // 32 + 4}[kind]

    block = rows(2 * hidden + 2 * keys + 2 * inner, hidden) + rows(hidden, inner) + 2 * 2 * hidden
    vocabulary = rows(config["vocab_size"], hidden)
    read = blocks * block + 2 * hidden + vocabulary
    row = {"bf16": 2 * size, "int8": size + 4}[cache]
    return (
        read + (0 if config["tie_word_embeddings"] else vocabulary),
        read,
        2 * blocks * config["num_key_value_heads"] * context * row,
    )


HEAVY_WEIGHTS = configured(hidden_size=256, intermediate_size=512, vocab_size=2000)
HEAVY_CACHE = configured(intermediate_size=64, num_key_value_heads=4, tie_word_embeddings=True)
# With one slow channel, nothing but DRAM matters, so any byte that went unread would show.
SLOW = "--set=dram.channels=1 --set=dram.megatransfers=100"


@pytest.mark.parametrize(("config", "context"), [(HEAVY_WEIGHTS, 16), (HEAVY_CACHE, 2048)])
@pytest.mark.parametrize(
    ("kind", "cache", "machine"),
    [
        ("bf16", "bf16", f"modalix {SLOW}"),
        ("int8", "bf16", "modalix"),
        ("int4", "int8", f"modalix {SLOW}"),
        ("int8", "int8", f"mlsoc {SLOW}"),
        ("int4", "bf16", "small"),
        ("bf16", "int8", "tile"),
    ],
)
def test_decoding_never_beats_the_dram(config, context, kind, cache, machine):
    options = f"--mode=timing --brief --dim=prompt=2 --tokens=3 --dim=context={context}"
    options += f" --weights={kind} --cache={cache} --machine={machine}"
    run = report(save(config), *options.split())
    stored, read, cached = bytes_by_hand(config, kind, cache, context)
    assert (run["weight_bytes"], run["weight_bytes_per_token"]) == (stored, read)
    assert run["kv_cache_bytes"] == cached

    dram = run["machine"]
    peak = dram["dram.channels"] * dram["dram.channel_bits"] / 8 * dram["dram.megatransfers"] * 1e6
    assert run["dram_bound_tokens_per_second"] == pytest.approx(peak / (read + cached))
    assert run["tokens_per_second"] <= peak / (read + cached)
    assert run["decode"]["dram_read_bytes"] >= 2 * (read + cached)
    if SLOW in machine:
        assert run["decode_bound"] == "dram"
        assert run["tokens_per_second"] > 0.6 * peak / (read + cached)


def test_the_example_decodes_at_40_percent_of_the_dram_bound_on_modalix():
    options = ["--machine=modalix", "--weights=int8", "--mode=timing", "--brief"]
    run = report(ROOT / "examples/language_model/config.json", *options)
    assert 0.4 <= run["tokens_per_second"] / run["dram_bound_tokens_per_second"] <= 1


def test_the_report_adds_up():
    run = report(save(TINY), *GIVEN, "--machine=small", "--dim=chunk=4")
    megahertz = run["machine"]["clock_mhz"]
    for phase in ["prefill", "decode"]:
        layers = [layer for layer in run["layers"] if layer["name"].startswith(f"{phase}/")]
        assert sum(layer["cycles"] for layer in layers) == run[phase]["cycles"]
    assert run["prefill"]["cycles"] + run["decode"]["cycles"] == run["cycles"]
    assert (
        run["time_to_first_token_us"] == run["latency_us"] == run["prefill"]["cycles"] / megahertz
    )
    assert run["tokens_per_second"] == pytest.approx(4e6 * megahertz / run["decode"]["cycles"])
    assert run["parameters"] == sum(values.size for values in random_weights(TINY).values())

    pages = ["command.md", "counters.md", "language-models.md"]
    manual = "".join((ROOT / "docs" / page).read_text() for page in pages)
    assert set(run) <= set(re.findall(r"`(\w+)`", manual))


def test_timing_mode_reads_no_weights_and_gives_the_same_time():
    folder = save(TINY, random_weights(TINY))
    options = [*SMALL[1:], "--input=0,1,2,3,4,5,6"]  # The rows that timing mode assumes.
    timed = report(folder, *options, "--mode=timed")
    (folder / "model.safetensors").write_text("not weights")
    timing = report(folder, *options, "--mode=timing")
    assert (timing["token_ids"], timing["weights_file"], timing["bit_exact"]) == (None, None, None)
    # The work is the same, but the cache's rows and the new tokens' lie in other banks.
    for key in ["macs", "dram_read_bytes", "dram_written_bytes"]:
        assert all(timing[phase][key] == timed[phase][key] for phase in ["prefill", "decode"])
    assert timing["prefill"]["cycles"] == pytest.approx(timed["prefill"]["cycles"], rel=0.01)


def test_a_tokens_energy_and_traffic_leave_out_the_prefill():
    run = report(save(TINY), *SMALL, "--mode=timing")
    step = report(save(TINY), "--phase=decode", "--dim=context=12", *SMALL[-2:], "--mode=timing")
    # Later steps find some of DRAM's rows open.
    assert run["energy_per_token_uj"] == pytest.approx(step["estimated_energy_uj"], rel=0.005)
    moved = step["dram_read_bytes"] + step["dram_written_bytes"]
    assert run["decode_gb_per_s"] == pytest.approx(moved * run["tokens_per_second"] / 1e9)


def test_the_table_does_not_grow_with_the_blocks():
    two, twenty = (
        mlasim("run", save(configured(num_hidden_layers=blocks)), *SMALL, "--mode=timing").out
        for blocks in [2, 20]
    )
    assert len(twenty.splitlines()) == len(two.splitlines())
    assert "decode/layers.*.mlp.up_proj" in twenty
    assert re.search(r"^decode: [\d.]+ tokens/s, [\d.]+% of .* limited by \w+$", twenty, re.M)


def test_a_model_past_the_drams_capacity_is_refused_before_it_is_made():
    huge = configured(hidden_size=16384, intermediate_size=53248, num_hidden_layers=126)
    assert "DRAM" in refusal_in_a_gibibyte("run", save(huge))
    assert "DRAM" in refusal_in_a_gibibyte("compile", save(huge), "--phase=decode", "-o", "a.mla")
    long_context = ["--dim=context=1000000", "--set=dram.bytes=64MiB"]
    assert "DRAM" in refusal_in_a_gibibyte("run", save(TINY), *long_context)


def test_the_decode_step_compiles_and_converts_on_its_own():
    folder = save(TINY, random_weights(TINY))
    decode = [folder, "--phase=decode", "--dim=context=12", "--weights=int8"]
    generated(folder, *GIVEN, "--weights=int8", "--mode=golden")
    np.save("tokens.npy", np.array(PROMPT, np.int32)[:, None])
    np.save("positions.npy", np.arange(len(PROMPT), dtype=np.int32)[:, None])
    mlasim("compile", *decode, "--machine=small", "-o", "decode.mla")
    mlasim("convert", *decode, "-o", "decode.graph")
    for network in [["decode.mla", "--against", *decode], ["decode.graph", "--machine=small"]]:
        steps = ["--input=tokens.npy", "--input=positions.npy", f"--frames={len(PROMPT)}"]
        assert report(*network, *steps, "--brief", "--out=steps")["bit_exact"] is True
        assert np.array_equal(np.load("steps/output_1.npy")[-1, 0], np.load("out/output_1.npy")[0])


def test_the_prefill_runs_on_its_own():
    run = report(save(TINY), "--phase=prefill", "--dim=prompt=5", "--machine=small")
    assert run["bit_exact"] is True
    assert "tokens_per_second" not in run


def test_the_timeline_has_both_phases():
    mlasim("run", save(TINY), *SMALL, "--mode=timing", "--timeline=t.json", "--csv=layers.csv")
    names = {event["name"] for event in json.loads(Path("t.json").read_text())["traceEvents"]}
    assert {"prefill/lm_head", "decode/lm_head"} <= names
    assert "decode/layers.1.mlp.up_proj" in Path("layers.csv").read_text()
