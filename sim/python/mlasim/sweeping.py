"""One network on many machines."""

import functools
import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

from mlasim import _core
from mlasim._options import FilePath, is_path, mode_name, spell, words
from mlasim._views import Record, Report, Views, viewer
from mlasim.errors import FaultError, InputError, RunError
from mlasim.machine import Machine, MachineLike, Settings, flat_settings
from mlasim.model import Model, ModelLike, as_model
from mlasim.running import run

_RUN_KEYS = ("frames", "candidates")
_LOAD_KEYS = ("batch", "camera", "weights", "cache", "phase")
_DIMENSION = "dim."
_MODELS_KEPT = 4

Workload: TypeAlias = tuple[tuple[str, str], ...]
"""The varied keys that change what is loaded, each with its value."""


class Sweep(Report):
    """What each point gave, with the columns of the command's CSV."""

    @property
    def points(self) -> list[Record]:
        """A record for each point, as pandas.DataFrame takes them. The last key changes fastest."""
        return list(self.report["points"])

    @property
    def front(self) -> list[Record]:
        """The points that no other of their network beats in every objective."""
        return [point for point in self.points if point["pareto"]]

    @property
    def cheapest(self) -> Record | None:
        """The machine that `require` and `minimize` ask for. None if no machine passes."""
        return self.report.get("cheapest")

    def __repr__(self) -> str:
        return f"<Sweep of {len(self.points)} points, {len(self.front)} on the front>"


@functools.cache
def _parameters() -> set[str]:
    return {"name", *Machine()}


def _full_key(key: str) -> str:
    """A key that is nothing else is a dimension."""
    is_named = key in _parameters() or key in ("machine", *_RUN_KEYS, *_LOAD_KEYS)
    return key if is_named else _DIMENSION + key.removeprefix(_DIMENSION)


def _label(value: object) -> str:
    return value.name if isinstance(value, Machine | Model) else spell(value)


def _grid(vary: Mapping[str, Iterable[Any]], models: int) -> Iterator[dict[str, Any]]:
    keys = [_core.varied_keys(joined) for joined in vary]
    every_key = [_full_key(key) for key in itertools.chain(*keys)]
    axes = []
    for joined, values in vary.items():
        is_list = isinstance(values, Iterable) and not isinstance(values, str)
        axes.append(list(itertools.islice(values, _core.MAX_POINTS + 1)) if is_list else [])
        if not axes[-1]:
            raise InputError(f"{joined} needs a list of values")
    for key in every_key:
        if every_key.count(key) > 1:
            raise InputError(f"{key} is varied twice")
    if models * math.prod(map(len, axes)) > _core.MAX_POINTS:
        raise InputError(f"a sweep has at most {_core.MAX_POINTS} points")
    for values in itertools.product(*axes):
        yield {key: value for own, value in zip(keys, values, strict=True) for key in own}


def _workload(choices: Mapping[str, Any]) -> Workload:
    return tuple(
        (_full_key(key), spell(value))
        for key, value in choices.items()
        if key in _LOAD_KEYS or _full_key(key).startswith(_DIMENSION)
    )


def _load(options: Mapping[str, Any], source: ModelLike, workload: Workload) -> Model:
    own = dict(options)
    for key, value in workload:
        if key.startswith(_DIMENSION):
            own["dims"] = {**(own.get("dims") or {}), key.removeprefix(_DIMENSION): value}
        else:
            own[key] = int(value) if key == "batch" and value.isdecimal() else value
    return as_model(source, **own)


def _require_loading(load: Callable[[Workload], Model], grid: Sequence[Mapping[str, Any]]) -> None:
    """A model must load with at least one combination of values."""
    failures = []
    for workload in dict.fromkeys(map(_workload, grid)):
        try:
            load(workload)
        except InputError as error:
            failures.append(str(error))
        else:
            return
    hints = [
        f"{key} is no parameter of a machine, so it was taken for a dimension"
        for key in grid[0]
        if _full_key(key) != key
    ]
    raise InputError("\n".join([failures[0], *hints]))


def _try_point(
    load: Callable[[Workload], Model],
    base: Machine,
    settings: Mapping[str, Any],
    options: Mapping[str, Any],
    choices: Mapping[str, Any],
) -> tuple[_core.Machine | None, str, str]:
    """The machine, the status, and the report or else the message."""
    # In the command's order, so that a point is the same whatever the order of the axes.
    varied = {key: choices[key] for key in sorted(choices) if key in _parameters()}
    fixed = {key: value for key, value in settings.items() if key not in varied}
    own = {**options, **{key: choices[key] for key in _RUN_KEYS if key in choices}}
    native = None
    try:
        machine = base.replace(fixed | varied)
        native = machine._native
        model = load(_workload(choices))
        result = run(model, machine=machine, brief=True, keep_tensors=False, **own)
    except InputError as error:
        return native, "impossible", str(error)
    except RunError as error:
        return native, "fault" if isinstance(error, FaultError) else "mismatch", str(error)
    return native, "ok", result._view("json")


def sweep(
    models: ModelLike | Sequence[ModelLike],
    vary: Mapping[str, Iterable[Any]],
    *,
    machine: MachineLike | None = None,
    settings: Settings | None = None,
    mode: str = "timing",
    frames: int = 1,
    seed: int = 0,
    candidates: int | None = None,
    pareto: Sequence[str] | None = None,
    require: str | Sequence[str] = (),
    minimize: str | None = None,
    energy: FilePath | None = None,
    area: FilePath | None = None,
    **options: Any,
) -> Sweep:
    """Compiles and times each model at every combination of values, in this process.

    A point that cannot run, mismatches or faults says so in its `status` and `message`.

    Args:
        models: One Model or file, or a list of them.
        vary: The values to try, by a machine's parameter, "machine", "batch", "frames" or
            "candidates"; or, if the models are not yet loaded, by "camera" or a dimension's name.
            "mesh.rows+mesh.columns" gives both keys each value together.
        machine: The one to start from.
        settings: Changes to it at every point.
        mode: "timing", "timed" or "check".
        frames: How many to run at each point.
        seed: Of the random data.
        candidates: How many boxes timing mode takes to pass a suppression's threshold.
        pareto: The columns that are the front's objectives.
        require: What a machine must reach on each workload, as in "fps>=30".
        minimize: The figure by which `cheapest` is chosen; by default "area".
        energy: A file of picojoules for each action.
        area: A file of square millimetres for each part.
        options: Those of load().

    Raises:
        InputError: An argument is wrong, or no point could run.
    """
    if mode_name(mode) not in ("timing", "timed", "check"):
        raise InputError(
            f'a sweep needs cycles, so its mode is timing, timed or check, not "{mode}"'
        )
    sources = [models] if isinstance(models, Model) or is_path(models) else models
    if not isinstance(sources, Sequence) or not sources:
        raise InputError("a sweep needs a model, or a list of them")
    goal = words(*map(_label, sources), require=require, minimize=minimize, area=area)
    record = _core.SweepRecord(None if pareto is None else spell(pareto), goal)
    if not isinstance(vary, Mapping):
        raise InputError(f"vary is a dict of lists of values, not {vary!r:.60}")
    grid = list(_grid(vary, len(sources)))
    bases = {each: Machine(each) for each in {choices.get("machine", machine) for choices in grid}}
    if (require or minimize) and len(set(map(_label, bases))) < len(bases):
        raise InputError("require and minimize tell machines apart by name, so each needs its own")
    fixed = flat_settings(settings)
    shared = {
        "mode": mode,
        "frames": frames,
        "seed": seed,
        "candidates": candidates,
        "energy": energy,
    }

    @functools.lru_cache(len(sources) + _MODELS_KEPT)
    def loaded(position: int, workload: Workload) -> Model:
        return _load(options, sources[position], workload)

    for position in range(len(sources)):
        _require_loading(functools.partial(loaded, position), grid)

    for position, source in enumerate(sources):
        load = functools.partial(loaded, position)
        for choices in grid:
            base = bases[choices.get("machine", machine)]
            spelled = [(key, _label(value)) for key, value in choices.items()]
            record.add(_label(source), spelled, *_try_point(load, base, fixed, shared, choices))

    swept = Sweep(viewer(Views(*record.views())))
    if all(point["status"] == "impossible" for point in swept.points):
        raise InputError(f"no point could run; the first: {swept.points[0]['message']}")
    return swept
