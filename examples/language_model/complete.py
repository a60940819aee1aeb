#!/usr/bin/env python3
"""Continues a text on the modelled chip. Needs mlasim, huggingface_hub and tokenizers."""

import argparse
import json
from pathlib import Path

from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

import mlasim

FILES = ["config.json", "model.safetensors", "tokenizer.json"]


def folder_of(model: str) -> Path:
    if Path(model).is_dir():
        return Path(model)
    downloads = [Path(hf_hub_download(model, name)) for name in FILES]
    return downloads[0].parent


def end_tokens(folder: Path) -> list[int]:
    ends = json.loads((folder / "config.json").read_bytes()).get("eos_token_id")
    return [ends] if isinstance(ends, int) else ends or []


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text")
    parser.add_argument(
        "--model",
        default="HuggingFaceTB/SmolLM2-135M-Instruct",
        help="a folder, or a name on the Hugging Face hub",
    )
    parser.add_argument("--tokens", type=int, default=10)
    parser.add_argument("--weights", choices=["bf16", "int8", "int4"], default="bf16")
    parser.add_argument("--mode", choices=["check", "timed"], default="timed")
    arguments = parser.parse_args()

    folder = folder_of(arguments.model)
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    if hasattr(tokenizer, "compile"):  # From version 1 on. transformers may hold it below that.
        tokenizer = tokenizer.compile()
    prompt = tokenizer.encode(arguments.text).ids
    result = mlasim.generate(
        folder,
        prompt,
        tokens=arguments.tokens,
        stop_tokens=end_tokens(folder),
        weights=arguments.weights,
        mode=arguments.mode,
        brief=True,
    )
    print(tokenizer.decode(prompt + (result.token_ids or [])))
    print(f"{result.time_to_first_token_us:.0f} us to the first token")
    if result.tokens_per_second is not None:
        print(f"{result.tokens_per_second:.1f} tokens/s")


if __name__ == "__main__":
    main()
