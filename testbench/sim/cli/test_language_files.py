"""Configurations, weights and prompts as people save them, and those that are refused."""

import json
import struct
from pathlib import Path

import numpy as np
import pytest

from harness import refusal, report
from tiny_llama import (
    LLAMA3,
    TINY,
    configured,
    family,
    random_weights,
    safetensors,
    save,
    write_safetensors,
)
from tiny_models import dense

WEIGHTS = random_weights(TINY)
NORM = "model.norm.weight"
FILE = Path("tiny/model.safetensors")
INDEX = Path("tiny/model.safetensors.index.json")


def logits(model: object, prompt: str = "5,6,7", options: tuple[str, ...] = ()) -> bytes:
    report(model, f"--input={prompt}", "--tokens=2", "--mode=golden", "--out=out", *options)
    return Path("out/output_1.npy").read_bytes()


def save_shards(**homes: str) -> None:
    """Gains in one file and matrices in another, unless `homes` says otherwise."""
    save(TINY)
    shards = {name: f"{values.ndim}.safetensors" for name, values in WEIGHTS.items()}
    for shard in set(shards.values()):
        tensors = {name: WEIGHTS[name] for name in shards if shards[name] == shard}
        write_safetensors(f"tiny/{shard}", *safetensors(tensors))
    INDEX.write_text(json.dumps({"metadata": {}, "weight_map": shards | homes}))


def test_every_form_of_the_files_reads_alike():
    plain = logits(save(TINY, WEIGHTS))
    assert logits("tiny/config.json") == plain
    for dtype in ["F16", "F32"]:
        assert logits(save(TINY, WEIGHTS, dtype)) == plain
    inverse_frequencies = {"model.layers.0.self_attn.rotary_emb.inv_freq": np.ones(8)}
    assert logits(save(TINY, WEIGHTS | inverse_frequencies)) == plain

    FILE.unlink()
    save_shards()
    assert logits("tiny") == plain
    text = json.dumps(configured(architectures=None), indent=2).replace("\n", "\r\n")
    Path("tiny/Other.JSON").write_text(text, encoding="utf-8-sig")
    assert logits("tiny/Other.JSON") == plain

    np.save("wide.npy", np.array([[5, 6, 7]], np.int64))
    Path("lines.txt").write_text("5\r\n6\r\n\r\n7\r\n", encoding="utf-8-sig")
    Path("list.json").write_text("[5, 6, 7]")
    for prompt in ["wide.npy", "lines.txt", "input_ids=list.json", "5 6 7"]:
        assert logits("tiny", prompt) == plain


def test_a_cache_of_links_is_followed():
    save_shards()
    plain = logits("tiny")
    snapshot = Path("snapshots/main")
    snapshot.mkdir(parents=True)
    for file in Path("tiny").rename("blobs").iterdir():
        (snapshot / file.name).symlink_to(f"../../{file}")
    assert logits(snapshot) == plain


@pytest.mark.parametrize(
    "key",
    ["vocab_size", "hidden_size", "intermediate_size", "num_hidden_layers", "num_attention_heads"],
)
def test_a_missing_key_is_refused_by_name(key):
    assert f'"{key}" is missing' in refusal("run", save(configured(**{key: None})))


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        (family("Mamba"), "unknown model_type 'mamba'"),
        ({"architectures": ["LlamaForSequenceClassification"]}, "LlamaForSequenceClassification"),
        ({"architectures": ["Qwen2ForCausalLM"]}, "not of the model_type llama"),
        ({"architectures": None, "model_type": None}, '"model_type" is missing'),
        (family("Qwen3"), '"head_dim" is missing'),
        (family("Mistral") | {"num_key_value_heads": None}, '"num_key_value_heads" is missing'),
        (family("Mistral") | {"sliding_window": 8}, "sliding_window"),
        (family("Qwen2") | {"use_sliding_window": True}, "use_sliding_window"),
        ({"hidden_size": "64"}, '"hidden_size" must be a whole number'),
        ({"hidden_size": 66}, '"hidden_size", 66, is no multiple'),
        ({"num_hidden_layers": 10**9}, '"num_hidden_layers" must be'),
        ({"vocab_size": 2**20, "hidden_size": 2**12}, "past the limit"),
        ({"num_key_value_heads": 3}, "num_key_value_heads"),
        ({"head_dim": 15}, "head_dim"),
        ({"rms_norm_eps": -1}, "rms_norm_eps"),
        ({"tie_word_embeddings": "yes"}, "tie_word_embeddings"),
        ({"hidden_act": "relu"}, "hidden_act 'relu'"),
        ({"rope_scaling": {"type": "yarn", "factor": 4}}, "rope_scaling.type 'yarn'"),
        ({"rope_scaling": {"factor": 4}}, '"rope_scaling.rope_type" is missing'),
        ({"rope_scaling": {"rope_type": "linear"}}, '"rope_scaling.factor" is missing'),
        ({"rope_parameters": LLAMA3 | {"high_freq_factor": 1}}, "high_freq_factor"),
        ({"partial_rotary_factor": 0.5}, "partial_rotary_factor"),
        ({"layer_types": ["full_attention", "sliding_attention"]}, "sliding_attention"),
        ({"quantization_config": {"bits": 4}}, "quantization_config"),
        ({"num_local_experts": 8}, "num_local_experts"),
    ],
)
def test_a_configuration_that_we_would_get_wrong_is_refused_by_name(changes, complaint):
    message = refusal("run", save(configured(**changes)), "--mode=timing")
    assert message.startswith("error: tiny/config.json: ")
    assert complaint in message


@pytest.mark.parametrize("text", ["", "[]", '{"model_type": "llama"', "[" * 100_000])
def test_a_configuration_must_be_a_json_object(text):
    Path("config.json").write_text(text)
    assert "JSON" in refusal("run", "config.json")


@pytest.mark.parametrize(
    ("changes", "options", "complaint"),
    [
        ({NORM: None}, [], f'"{NORM}" is missing'),
        ({NORM: np.ones(65)}, [], "is [65], but the configuration makes it [64]"),
        ({"model.norm.bias": np.ones(64)}, [], 'no use for the tensor "model.norm.bias"'),
        ({"lm_head.weight": np.full((100, 64), np.nan)}, ["--weights=int8"], "not finite"),
    ],
)
def test_weights_must_be_those_of_the_configuration(changes, options, complaint):
    weights = {name: each for name, each in (WEIGHTS | changes).items() if each is not None}
    assert complaint in refusal("run", save(TINY, weights), *options)


def test_a_tied_vocabulary_may_be_saved_under_either_name_but_must_be_one():
    tied = configured(tie_word_embeddings=True)
    assert "tie_word_embeddings" in refusal("run", save(tied, WEIGHTS))
    both = WEIGHTS | {"lm_head.weight": WEIGHTS["model.embed_tokens.weight"]}
    untied = logits(save(TINY, both))
    for dropped in ["", "lm_head.weight", "model.embed_tokens.weight"]:
        assert logits(save(tied, {name: both[name] for name in both if name != dropped})) == untied


@pytest.mark.parametrize(
    ("entry", "complaint"),
    [
        ({"dtype": "I16"}, "dtype 'I16'"),
        ({"dtype": "F32"}, "takes 256"),
        ({"shape": [2**40, 2**40]}, "past the limit"),
        ({"shape": [-64]}, "shape"),
        ({"data_offsets": [0, 128]}, "begins at byte"),
        ({"data_offsets": [128, 0]}, "data_offsets"),
        ({"data_offsets": [2**63, 2**64 - 1]}, "data_offsets"),
    ],
)
def test_a_bad_header_is_refused(entry, complaint):
    header, data = safetensors(WEIGHTS)
    header[NORM] |= entry
    write_safetensors(save(TINY) / FILE.name, header, data)
    assert complaint in refusal("run", "tiny")


def test_a_cut_or_foreign_file_of_weights_is_refused():
    save(TINY, WEIGHTS)
    whole = FILE.read_bytes()
    pointer = b"version https://git-lfs.github.com/spec/v1\n"
    endless = struct.pack("<Q", 2**64 - 1) + whole[8:]
    for content in [b"", whole[:7], whole[:100], whole[:-1], whole + b"\0", pointer, endless]:
        FILE.write_bytes(content)
        assert f"{FILE}: " in refusal("run", "tiny")


def test_an_index_names_only_its_own_folders_files():
    save_shards()
    outside = Path("outside.safetensors").resolve()
    outside.write_bytes(Path("tiny/1.safetensors").read_bytes())
    Path("tiny/link.safetensors").symlink_to(outside)
    for home in ["../outside.safetensors", str(outside), "link.safetensors"]:
        save_shards(**{NORM: home})
        assert "folder" in refusal("run", "tiny")
    for home, complaint in [("gone.safetensors", "cannot read"), ("2.safetensors", "lacks")]:
        save_shards(**{NORM: home})
        assert complaint in refusal("run", "tiny")


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ("--weights=int3", "--weights 'int3'"),
        ("--cache=int4", "--cache 'int4'"),
        ("--dim=height=3", "dimension 'height'"),
        ("--dim=prompt=0", "prompt is 0"),
        ("--dim=prompt=8 --dim=context=8", "a context of 8 cannot hold"),
        ("--dim=prompt=8 --dim=context=10 --tokens=4", "a context of 10 cannot hold"),
        ("--dim=group=32", "group is for int4"),
        ("--dim=group=3 --weights=int4", "in pairs"),
        ("--input=1,2 --dim=prompt=3", "but 2 tokens are given"),
        ("--input=1,100", "the id 100"),
        ("--input=1 --input=2", "one prompt"),
        ("--input=,", "no token ids"),
        ("--input=words.txt", "'Once' is no token id"),
        ("--input=floats.npy", "integers"),
        ("--input=batch.npy", "one list"),
        ("--stop-token=eos", "--stop-token"),
        ("--tokens=2 --frames=2", "--tokens or --frames"),
        ("--trace=run.trace", "--phase"),
        ("--batch=2", "--batch does not apply"),
        ("--quantize=int8", "--weights"),
        ("--phase=both", "--phase 'both'"),
        ("--phase=decode --tokens=2", "--tokens does not apply"),
    ],
)
def test_a_bad_option_is_refused_by_name(options, complaint):
    Path("words.txt").write_text("Once upon a time")
    np.save("floats.npy", np.ones(3, np.float32))
    np.save("batch.npy", np.ones((2, 3), np.int32))
    assert complaint in refusal("run", save(TINY), *options.split())


def test_a_group_longer_than_any_row_is_the_whole_row():
    def grouped(size: int) -> bytes:
        return logits(save(TINY, WEIGHTS), options=("--weights=int4", f"--dim=group={size}"))

    assert grouped(1 << 23) == grouped(1024) != grouped(2)


def test_other_commands_and_models_say_what_they_need():
    assert "--phase" in refusal("compile", save(TINY), "-o", "out.mla")
    assert "--weights is for a language model" in refusal("run", dense(), "--weights=int8")
    assert "replace" in refusal("run", "tiny", "--mode=timing", "--json=tiny/config.json")


def test_weights_that_cannot_be_used_are_not_passed_over():
    weights = random_weights(TINY)
    weights[NORM][0] = np.nan
    folder = save(TINY, weights)
    assert "not numbers" in refusal("run", folder, "--machine=small")
    (folder / "model.safetensors").write_text("version https://git-lfs.github.com/spec/v1\n")
    assert "Git LFS pointer" in refusal("run", folder)
    (folder / "model.safetensors").rename(folder / "pytorch_model.bin")
    assert "pytorch_model.bin lies beside it" in refusal("run", folder)


def test_a_syntax_error_has_its_line():
    Path("config.json").write_text('{\n  "model_type": "llama",\n}\n')
    assert "in line 3" in refusal("run", "config.json")
