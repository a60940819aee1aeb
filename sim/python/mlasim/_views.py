"""What the reports of a run, a quantization and a sweep have in common."""

import html
import json
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from mlasim import _core
from mlasim._options import FilePath
from mlasim.errors import InputError

Record: TypeAlias = dict[str, Any]


class Views(NamedTuple):
    json: str
    text: str
    html: str
    csv: str


def viewer(views: Views) -> Callable[[str], str]:
    return partial(getattr, views)


def flattened(record: Record) -> Record:
    """With keys such as "outer.inner" in place of nested records."""
    flat: Record = {}
    for key, value in record.items():
        if isinstance(value, dict):
            flat |= {f"{key}.{inner}": each for inner, each in flattened(value).items()}
        else:
            flat[key] = value
    return flat


class Report:
    """What the command prints, and writes for --json, --report and --csv."""

    def __init__(self, view: Callable[[str], str]) -> None:
        self._view = view

    @cached_property
    def report(self) -> Record:
        """The command's JSON."""
        document: Record = json.loads(self._view("json"))
        return document

    @property
    def text(self) -> str:
        """The table that the command prints."""
        return self._view("text")

    @property
    def html(self) -> str:
        """A page that needs no other file. A notebook shows it inline."""
        return self._view("html")

    def save(self, path: FilePath) -> None:
        """Writes the report in the form that the name ends in: .json, .html, .csv or .txt."""
        forms = {".json": "json", ".html": "html", ".csv": "csv", ".txt": "text"}
        form = forms.get(Path(path).suffix.lower())
        if form is None:
            raise InputError(f"{path}: the name must end in one of {', '.join(forms)}")
        _core.write_text(path, self._view(form))

    def __str__(self) -> str:
        return self.text

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_view": viewer(Views(*map(self._view, Views._fields)))}

    def _repr_html_(self) -> str:
        # In a frame of another origin, the page's style and scripts cannot reach the notebook.
        return (
            f'<iframe srcdoc="{html.escape(self.html)}" sandbox="allow-scripts" '
            'title="mlasim report" style="width: 100%; height: 720px; border: 0"></iframe>'
        )
