"""Times published shapes of language models: on the chip, and on the host in timing mode."""

import argparse
import json
import tempfile
from pathlib import Path

from measuring import simulate

KEYS = ["hidden_size", "intermediate_size", "num_hidden_layers", "num_attention_heads"]
KEYS += ["num_key_value_heads", "vocab_size", "tie_word_embeddings"]
SHAPES = {
    "SmolLM2-135M": (576, 1536, 30, 9, 3, 49152, True),
    "SmolLM2-360M": (960, 2560, 32, 15, 5, 49152, True),
    "Qwen2.5-0.5B": (896, 4864, 24, 14, 2, 151936, True),
    "TinyLlama-1.1B": (2048, 5632, 22, 32, 4, 32000, False),
    "Llama-3.2-1B": (2048, 8192, 16, 32, 8, 128256, True),
}
COLUMNS = ["Model", "Weights", "Prompt", "Context", "First token, ms", "Prefill's MAC use"]
COLUMNS += ["Tokens/s", "Of the DRAM bound", "Host CPU, s", "Host MB"]


def row(model: str, weights: str, prompt: int, context: int, machine: str) -> list[str]:
    config = dict(zip(KEYS, SHAPES[model], strict=True))
    kind = "qwen2" if model.startswith("Qwen") else "llama"
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "config.json").write_text(json.dumps({"model_type": kind, **config}))
        options = ["--mode", "timing", "--machine", machine, "--weights", weights]
        sizes = ["--dim", f"prompt={prompt}", "--dim", f"context={context}"]
        run = simulate(1, folder, *options, *sizes)
    rate = run.report["tokens_per_second"]
    return [
        *map(str, (model, weights, prompt, context)),
        f"{run.report['time_to_first_token_us'] / 1000:.1f}",
        f"{run.report['prefill']['mac_utilization']:.0%}",
        f"{rate:.1f}",
        f"{rate / run.report['dram_bound_tokens_per_second']:.0%}",
        f"{run.cpu_seconds:.1f}",
        f"{run.peak_bytes / 1e6:.0f}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", choices=SHAPES, default=list(SHAPES))
    parser.add_argument("--weights", nargs="+", default=["int8"])
    parser.add_argument("--sizes", nargs="+", default=["64/128", "512/2048"], help="PROMPT/CONTEXT")
    parser.add_argument("--machine", default="modalix")
    options = parser.parse_args()
    print("|", " | ".join(COLUMNS), "|\n" + "|---" * len(COLUMNS) + "|")
    for model in options.models:
        for weights in options.weights:
            for prompt, context in (map(int, size.split("/")) for size in options.sizes):
                cells = row(model, weights, prompt, context, options.machine)
                print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
