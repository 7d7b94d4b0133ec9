"""Writes several reports so that none depends on another."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from arenite.errors import InputError
from arenite.testing.results import Run

Render = Callable[[Sequence[Run]], str]


def write_each(
    reports: Iterable[tuple[Path, Render]], runs: Sequence[Run], write: Callable[[Path, str], None]
) -> list[str]:
    """Returns what went wrong, with the name of each file that could not be written."""
    problems = []
    for path, render in reports:
        try:
            write(path, render(runs))
        except InputError as error:
            problems.append(str(error))
        except OSError as error:
            problems.append(f"{path} cannot be written: {error.strerror}.")
    return problems
