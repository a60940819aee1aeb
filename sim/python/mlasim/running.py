"""Runs a network."""

from collections.abc import Mapping, Sequence
from enum import Enum
from typing import Any

from mlasim import _core
from mlasim._inputs import Inputs, arrange, files_in
from mlasim._options import FilePath, Numbers, is_path, mode_name, words
from mlasim.custom import require_free_kernel
from mlasim.errors import InputError
from mlasim.machine import Machine, MachineLike, Settings, setting_texts
from mlasim.model import Model, ModelLike, as_model, load, refuse_options
from mlasim.program import Program, load_program
from mlasim.result import Result


def _open(
    network: ModelLike | Program,
    against: ModelLike | None,
    inputs: Inputs | None,
    frames: int,
    options: dict[str, Any],
) -> tuple[Model | Program, Model | None]:
    """What to run, and the model that it is or is checked against."""
    if is_path(network) and _core.names_program(network):
        network = load_program(network)
    if isinstance(network, Program):
        if against is not None:
            return network, as_model(against, **options)
        refuse_options(network.name, options)
        return network, network.model
    if against is not None:
        raise InputError("against is for a program, and this is a model")
    if isinstance(network, Model):
        model = as_model(network, **options)
    else:
        model = load(network, like=inputs, frames=frames, **options)
    return model, model


def run(
    network: ModelLike | Program,
    inputs: Inputs | None = None,
    *,
    machine: MachineLike | None = None,
    settings: Settings | None = None,
    mode: str | Enum = "check",
    frames: int = 1,
    seed: int = 0,
    against: ModelLike | None = None,
    expect: FilePath | Sequence[FilePath] | Mapping[str, FilePath] = (),
    raises: bool = True,
    brief: bool = False,
    keep_tensors: bool = True,
    overlap: bool = True,
    strict: bool = False,
    loop_limit: int | None = None,
    cycle_limit: int | None = None,
    mean: Numbers | None = None,
    std: Numbers | None = None,
    labels: FilePath | None = None,
    top: int | None = None,
    min_score: float | None = None,
    candidates: int | None = None,
    energy: FilePath | None = None,
    trace: FilePath | None = None,
    trace_reads: bool = False,
    timeline: FilePath | None = None,
    **options: Any,
) -> Result:
    """Runs a network on the modelled chip, and by default checks it against the golden model.

    Args:
        network: A Model, a Program, a file of either, or a workload's name.
        inputs: An array, a list of them in the network's order, or a dict by name; or files in the
            same forms, pictures too. An array holds one frame, which is repeated, or `frames` of
            them. With none, the data is random.
        machine: A Machine, a preset's name or a file. By default modalix, or a program's own.
        settings: Changes to that machine.
        mode: "check", "timed", "functional", "timing", "golden" or "float"; or an afe.RunMode.
        frames: How many to run, one after the other.
        seed: Of the random data.
        against: The model to check a program against, if it was not compiled here.
        expect: Files that a program's outputs or named buffers must equal.
        raises: If False, a mismatch or a fault is only told by the result's `failure`.
        brief: Leaves out the counters that cost a second simulation, and the page's timeline.
        keep_tensors: Whether the result has intermediate tensors.
        overlap: Whether a pipeline's stages work on consecutive frames at once.
        strict: Refuses a run with a result that its operator leaves unpredictable.
        loop_limit: A frame faults after so many more instructions than the program holds.
        cycle_limit: A frame faults after so many cycles.
        mean: What to subtract from the pixels of a picture, or of a camera's frames.
        std: What to divide them by then.
        labels: A file of class names, for the report's top classes or detections.
        top: How many of those it lists.
        min_score: The score that a detection needs.
        candidates: How many boxes timing mode takes to pass a suppression's threshold.
        energy: A file of picojoules for each action.
        trace: A file to write each instruction and its writes to.
        trace_reads: Whether that has the reads of DRAM too.
        timeline: A file to write for Perfetto.
        options: Those of load(), such as batch and dims.

    Raises:
        InputError: An argument is wrong, or the network cannot run on the machine.
        MismatchError: A tensor differs from the golden model's.
        FaultError: The program faulted.
    """
    require_free_kernel(mode_name(mode))
    for name, file in {"trace": trace, "timeline": timeline}.items():
        if file and not is_path(file):
            raise InputError(f"{name} takes a file's name, not {file!r:.60}")
    normalization = {"mean": mean, "std": std}
    if options.get("camera") is not None:
        scoring = {} if min_score is None else {"min_score": min_score}
        options, normalization = options | normalization | scoring, {}
    subject, model = _open(network, against, inputs, frames, options)
    program = subject if isinstance(subject, Program) else None
    files = files_in(inputs)
    finished = _core.run(
        model.graph if model else None,
        program._native if program else None,
        (program.machine if program and machine is None else Machine(machine))._native,
        None if inputs is None or files is not None else arrange(inputs, subject.inputs),
        words(
            subject.name,
            input=files,
            set=setting_texts(settings),
            mode=mode.name if isinstance(mode, Enum) else mode,
            frames=frames,
            seed=seed,
            against=model.name if model and against is not None else None,
            expect=expect,
            brief=brief,
            no_overlap=not overlap,
            strict=strict,
            loop_limit=loop_limit,
            cycle_limit=cycle_limit,
            labels=labels,
            top=top,
            min_score=min_score,
            candidates=candidates,
            energy=energy,
            trace=trace,
            trace_reads=trace_reads,
            timeline=timeline,
            **normalization,
        ),
        model.arithmetic if model else None,
        keep_tensors,
    )
    result = Result(finished, (model or subject).outputs, frames)
    if raises:
        result.raise_on_failure()
    return result


def set_threads(count: int | None) -> None:
    """Sets how many host threads each run may use, for the whole process.

    None, the default, is one for each core. Results never depend on it.
    """
    _core.set_threads(count or 0)
