"""Tiny decoders as Hugging Face saves them, and what they compute, in NumPy's float64."""

import json
import struct
from pathlib import Path

import ml_dtypes
import numpy as np

DTYPES = {"BF16": ml_dtypes.bfloat16, "F16": np.float16, "F32": np.float32}
TINY = {
    "architectures": ["LlamaForCausalLM"],
    "model_type": "llama",
    "vocab_size": 100,
    "hidden_size": 64,
    "intermediate_size": 80,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "rms_norm_eps": 1e-5,
    "rope_theta": 100.0,
    "tie_word_embeddings": False,
}
LLAMA3 = {
    "rope_type": "llama3",
    "factor": 8.0,
    "low_freq_factor": 1.0,
    "high_freq_factor": 4.0,
    "original_max_position_embeddings": 32,
}


def family(name: str) -> dict:
    return {"model_type": name.lower(), "architectures": [f"{name}ForCausalLM"]}


# Each changes the computation.
VARIANTS = {
    "tied": {"tie_word_embeddings": True},
    "a key for each head": {"num_key_value_heads": None},
    "one key, wide heads": {"num_key_value_heads": 1, "head_dim": 24},
    "biases": {"attention_bias": True, "mlp_bias": True},
    "a large epsilon": {"rms_norm_eps": 0.5},
    "linear scaling": {"rope_scaling": {"type": "linear", "factor": 4.0}},
    "llama3 scaling": {"rope_scaling": LLAMA3},
    "rope_parameters": {"rope_theta": None, "rope_parameters": LLAMA3 | {"rope_theta": 10.0}},
    "mistral": family("Mistral") | {"sliding_window": 16},
    "qwen2": family("Qwen2") | {"sliding_window": 4, "use_sliding_window": False},
    "qwen3": family("Qwen3") | {"head_dim": 32},
}


def configured(**changes: object) -> dict:
    """TINY, without the keys that are given as None."""
    return {key: value for key, value in (TINY | changes).items() if value is not None}


def heads_of(config: dict) -> tuple[int, int, int]:
    heads = config["num_attention_heads"]
    size = config.get("head_dim", config["hidden_size"] // heads)
    return heads, config.get("num_key_value_heads", heads), size


def random_weights(config: dict) -> dict[str, np.ndarray]:
    """Values that all of DTYPES hold exactly."""
    rng = np.random.default_rng(0)
    heads, kv_heads, size = heads_of(config)
    hidden, inner = config["hidden_size"], config["intermediate_size"]
    weights = {}

    def gain(name, width):
        weights[f"{name}.weight"] = rng.uniform(0.5, 1.5, width)

    def linear(name, outputs, inputs, bias=False):
        weights[f"{name}.weight"] = rng.normal(0, inputs**-0.5, (outputs, inputs))
        if bias:
            weights[f"{name}.bias"] = rng.normal(0, 0.5, outputs)

    linear("model.embed_tokens", config["vocab_size"], hidden)
    for block in range(config["num_hidden_layers"]):
        at = f"model.layers.{block}"
        gain(f"{at}.input_layernorm", hidden)
        gain(f"{at}.post_attention_layernorm", hidden)
        for part, count in [("q", heads), ("k", kv_heads), ("v", kv_heads)]:
            bias = config.get("attention_bias") or config["model_type"] == "qwen2"
            linear(f"{at}.self_attn.{part}_proj", count * size, hidden, bias)
            if config["model_type"] == "qwen3" and part != "v":
                gain(f"{at}.self_attn.{part}_norm", size)
        linear(f"{at}.self_attn.o_proj", hidden, heads * size, config.get("attention_bias"))
        linear(f"{at}.mlp.gate_proj", inner, hidden, config.get("mlp_bias"))
        linear(f"{at}.mlp.up_proj", inner, hidden, config.get("mlp_bias"))
        linear(f"{at}.mlp.down_proj", hidden, inner, config.get("mlp_bias"))
    gain("model.norm", hidden)
    if not config["tie_word_embeddings"]:
        linear("lm_head", config["vocab_size"], hidden)
    return {name: np.round(values * 128) / 128 for name, values in weights.items()}


def safetensors(weights: dict[str, np.ndarray], dtype: str = "BF16") -> tuple[dict, bytes]:
    """A file's header and data."""
    header, data = {"__metadata__": {"format": "pt"}}, b""
    for name, values in weights.items():
        begin = len(data)
        data += values.astype(DTYPES[dtype]).tobytes()
        header[name] = {"dtype": dtype, "shape": values.shape, "data_offsets": [begin, len(data)]}
    return header, data


def write_safetensors(path: str | Path, header: dict, data: bytes) -> None:
    text = json.dumps(header).encode()
    Path(path).write_bytes(struct.pack("<Q", len(text)) + text + data)


def save(config: dict, weights: dict[str, np.ndarray] | None = None, dtype: str = "BF16") -> Path:
    folder = Path("tiny")
    folder.mkdir(exist_ok=True)
    (folder / "config.json").write_text(json.dumps(config))
    if weights is not None:
        write_safetensors(folder / "model.safetensors", *safetensors(weights, dtype))
    return folder


def as_int8(matrix: np.ndarray) -> np.ndarray:
    scale = (abs(matrix).max(axis=-1, keepdims=True) / 127).astype(np.float32)
    return np.round(matrix / scale) * scale


def as_int4(matrix: np.ndarray) -> np.ndarray:
    size = max(size for size in range(2, 33, 2) if matrix.shape[1] % size == 0)
    groups = matrix.reshape(len(matrix), -1, size)
    peaks = np.take_along_axis(groups, abs(groups).argmax(axis=2, keepdims=True), axis=2)
    scale = (abs(peaks).max(axis=1, keepdims=True) / 8 / 15).astype(np.float32).astype(float)
    ideal = np.clip(peaks / -8 / scale, -15, 15)
    below, above = (
        np.clip(np.round(groups / np.where(step == 0, np.inf, step)), -8, 7) * step
        for step in [np.floor(ideal) * scale, np.ceil(ideal) * scale]
    )
    errors = [((each - groups) ** 2).sum(axis=2, keepdims=True) for each in [below, above]]
    return np.where(errors[0] <= errors[1], below, above).reshape(matrix.shape)


def quantized(weights: dict[str, np.ndarray], kind: str) -> dict[str, np.ndarray]:
    rounded = {"bf16": np.copy, "int8": as_int8, "int4": as_int4}[kind]
    return {name: rounded(each) if each.ndim == 2 else each for name, each in weights.items()}


def frequencies(config: dict) -> np.ndarray:
    rope = config.get("rope_scaling") or config.get("rope_parameters") or {}
    size = heads_of(config)[2]
    plain = (rope.get("rope_theta") or config["rope_theta"]) ** (-np.arange(0, size, 2) / size)
    if rope.get("rope_type") != "llama3":
        return plain / rope.get("factor", 1)
    waves = rope["original_max_position_embeddings"] / (2 * np.pi / plain)
    ends = [rope["low_freq_factor"], rope["high_freq_factor"]]
    return plain * np.interp(waves, ends, [1 / rope["factor"], 1])


def logits_of(config: dict, weights: dict, tokens: list[int], cache: str = "bf16") -> np.ndarray:
    """A row for each token. It keeps no cache, but rounds as an int8 one does."""
    heads, kv_heads, size = heads_of(config)
    turns = np.exp(1j * np.outer(np.arange(len(tokens)), frequencies(config)))

    def linear(name, x):
        return x @ weights[f"{name}.weight"].T + weights.get(f"{name}.bias", 0)

    def norm(name, x):
        squares = (x * x).mean(axis=-1, keepdims=True)
        return x / np.sqrt(squares + config["rms_norm_eps"]) * weights[f"{name}.weight"]

    def by_head(stem, x):
        x = linear(f"{stem}_proj", x).reshape(len(tokens), -1, size).swapaxes(0, 1)
        return norm(f"{stem}_norm", x) if f"{stem}_norm.weight" in weights else x

    def turned(x):
        pairs = (x[..., : size // 2] + 1j * x[..., size // 2 :]) * turns
        return np.concatenate([pairs.real, pairs.imag], axis=-1)

    def cached(x):
        return np.repeat(as_int8(x) if cache == "int8" else x, heads // kv_heads, axis=0)

    def attention(at, x):
        keys = cached(turned(by_head(f"{at}.k", x)))
        shares = np.tril(np.exp(turned(by_head(f"{at}.q", x)) @ keys.mT / np.sqrt(size)))
        mixed = shares / shares.sum(axis=-1, keepdims=True) @ cached(by_head(f"{at}.v", x))
        return linear(f"{at}.o_proj", mixed.swapaxes(0, 1).reshape(len(tokens), -1))

    def mlp(at, x):
        gate = linear(f"{at}.gate_proj", x)
        return linear(f"{at}.down_proj", gate / (1 + np.exp(-gate)) * linear(f"{at}.up_proj", x))

    x = weights["model.embed_tokens.weight"][tokens]
    for block in range(config["num_hidden_layers"]):
        at = f"model.layers.{block}"
        x = x + attention(f"{at}.self_attn", norm(f"{at}.input_layernorm", x))
        x = x + mlp(f"{at}.mlp", norm(f"{at}.post_attention_layernorm", x))
    vocabulary = "model.embed_tokens" if config["tie_word_embeddings"] else "lm_head"
    return linear(vocabulary, norm("model.norm", x))


def relative_error(actual: np.ndarray, expected: np.ndarray) -> float:
    """Of the worst row."""
    return (np.linalg.norm(actual - expected, axis=1) / np.linalg.norm(expected, axis=1)).max()
