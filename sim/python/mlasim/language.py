"""Runs a language model."""

from collections.abc import Mapping, Sequence
from enum import Enum

from mlasim import _core
from mlasim._options import FilePath, mode_name, words
from mlasim.custom import require_free_kernel
from mlasim.machine import Machine, MachineLike, Settings, setting_texts
from mlasim.result import Result
from mlasim.tensors import Array


class Generation(Result):
    """A language model's run. Its outputs are "tokens" and their "logits"."""

    @property
    def token_ids(self) -> list[int] | None:
        """Those that follow the prompt. None in timing mode."""
        ids: list[int] | None = self.report["token_ids"]
        return ids

    @property
    def time_to_first_token_us(self) -> float | None:
        """None in a mode without time."""
        return self.latency_us

    @property
    def tokens_per_second(self) -> float | None:
        """After the first. None in a mode without time, or if there was no other."""
        rate: float | None = self.report["tokens_per_second"]
        return rate


def generate(
    model: FilePath,
    prompt: Sequence[int] | Array | FilePath | None = None,
    *,
    tokens: int | None = None,
    stop_tokens: Sequence[int] = (),
    weights: str | None = None,
    cache: str | None = None,
    dims: Mapping[str, int] | None = None,
    machine: MachineLike | None = None,
    settings: Settings | None = None,
    mode: str | Enum = "check",
    seed: int = 0,
    raises: bool = True,
    brief: bool = False,
    energy: FilePath | None = None,
) -> Generation:
    """Runs a language model's prefill, and then a decode step for each further token.

    Args:
        model: A Hugging Face config.json, or its folder. The weights are the safetensors beside
            it, or else seeded.
        prompt: Token ids, or a file of them. With none, they are seeded.
        tokens: How many to generate, each the likeliest.
        stop_tokens: It ends early after any of these.
        weights: "bf16", the default, "int8" or "int4".
        cache: "bf16", the default, "int8", "fp16" or "fp32".
        dims: Any of "prompt", "context", "chunk" and "group".
        machine: As for run(), and so are the rest.

    Raises:
        InputError: An argument or a file is wrong, or the model does not fit the machine.
        MismatchError: A tensor differs from the golden model's.
        FaultError: The program faulted.
    """
    require_free_kernel(mode_name(mode))
    finished, outputs = _core.generate(
        Machine(machine)._native,
        words(
            model,
            input=None if prompt is None else [prompt],
            tokens=tokens,
            stop_token=stop_tokens or None,
            weights=weights,
            cache=cache,
            dim=dims,
            set=setting_texts(settings),
            mode=mode.name if isinstance(mode, Enum) else mode,
            seed=seed,
            brief=brief,
            energy=energy,
        ),
    )
    result = Generation(finished, outputs, frames=1)
    if raises:
        result.raise_on_failure()
    return result
