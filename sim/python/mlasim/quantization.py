"""From a float model to a quantized one."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from mlasim import _core
from mlasim._inputs import Inputs, arrange
from mlasim._options import FilePath, Numbers, is_path, words
from mlasim._views import Record, Report, Views, viewer
from mlasim.machine import Machine, MachineLike, Settings
from mlasim.model import Model, ModelLike, as_model
from mlasim.tensors import Array


class Quantization(Report):
    """What each layer lost and costs."""

    @property
    def snr_db(self) -> float | None:
        """The worst output's, against the float model. None if it is not finite."""
        snr: float | None = self.report["summary"][0]["snr_db"]
        return snr

    @property
    def layers(self) -> list[Record]:
        """A record for each layer, as pandas.DataFrame takes them."""
        return list(self.report["layers"])

    def __repr__(self) -> str:
        return f"<Quantization {self.text.splitlines()[-1]}>"


class QuantizedModel(Model):
    """A Model, with the report of how it was made."""

    quantization: Quantization


def _stacks(samples: Any, model: Model) -> list[list[Array]]:
    """Groups of an array for each input, each with one sample or a stack of them."""
    one_group = isinstance(samples, Mapping) or hasattr(samples, "__array__")
    if not one_group and len(model.inputs) > 1:
        samples = list(samples)
        one_group = bool(samples) and all(hasattr(each, "__array__") for each in samples)
    return [arrange(each, model.inputs) for each in ([samples] if one_group else samples)]


def quantize(
    model: ModelLike,
    samples: FilePath | Inputs | Iterable[Inputs],
    precision: str | None = None,
    *,
    layers: Mapping[str, str] | None = None,
    snr: float | None = None,
    method: str | None = None,
    percentile: float | None = None,
    per_tensor: bool = False,
    bias_correction: bool = True,
    requantize: str | None = None,
    target: str | None = None,
    measure: int | None = None,
    explain: str | Sequence[str] = (),
    mean: Numbers | None = None,
    std: Numbers | None = None,
    bgr: bool = False,
    machine: MachineLike | None = None,
    settings: Settings | None = None,
    **options: Any,
) -> QuantizedModel:
    """Quantizes a float model. The result takes and gives floats as the model does.

    Args:
        model: A Model, or what load() takes.
        samples: What to calibrate on: inputs as run() takes them, with the samples stacked; any
            iterable of such inputs; a folder of arrays or pictures; or "random".
        precision: "int8", the default, "16x8" or "bf16".
        layers: Other precisions, by a pattern for a layer's name, operator or kind.
        snr: Mixes precisions for the fewest cycles that give every output so many decibels.
        method: Of choosing ranges: "mse", the default, "min-max", "moving-average", "percentile"
            or "entropy".
        percentile: For that method.
        per_tensor: One scale for a layer's weights, not one for each channel.
        bias_correction: Whether biases cancel the mean error of rounded weights.
        requantize: The style of rescaling, as the command's --requantize.
        target: Whose rules to follow: "mla", the default, or "tflite".
        measure: On how many samples to measure the SNR.
        explain: Tensors whose type and scale the report's text is to explain.
        mean: What to subtract from a picture's pixels.
        std: What to divide them by then.
        bgr: Whether the model takes a picture's blue first.
        machine: The one whose types and cycles count.
        settings: Changes to that machine.
        options: Those of load().
    """
    source = as_model(model, **options)
    graph, *views = _core.quantize(
        source.graph,
        Machine(machine, settings)._native,
        None if is_path(samples) else _stacks(samples, source),
        words(
            source.name,
            output=source.name,
            calibrate=samples if is_path(samples) else "arrays",
            precision=precision,
            layer=layers,
            snr=snr,
            method=method,
            percentile=percentile,
            per_tensor=per_tensor,
            no_bias_correction=not bias_correction,
            requantize=requantize,
            target=target,
            measure=measure,
            explain=explain,
            mean=mean,
            std=std,
            bgr=bgr,
        ),
    )
    quantized = QuantizedModel(graph, source.name)
    quantized.quantization = Quantization(viewer(Views(*views)))
    return quantized
