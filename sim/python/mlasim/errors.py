"""What goes wrong, as exceptions. Each kind is one exit status of the command."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mlasim.result import Result


class Error(Exception):
    """The base of all that mlasim raises."""


class InputError(Error, ValueError):
    """A file, array or option is wrong, or is beyond what mlasim can run."""


class InternalError(Error, RuntimeError):
    """A bug in mlasim."""


class RunError(Error):
    """A run ended badly. `result` has what it found until then."""

    result: "Result"


class MismatchError(RunError, AssertionError):
    """The modelled hardware departed from the golden model."""


class FaultError(RunError):
    """The program raced, deadlocked, read unwritten memory or passed a limit."""
