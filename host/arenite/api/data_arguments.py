"""The keywords that describe a user's data, in the forms that its readers take."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from arenite.api.arguments import StrPath, require_at_most_one
from arenite.arrays import Array
from arenite.errors import require_choice
from arenite.measure.evaluate.data.arrays import as_array
from arenite.measure.evaluate.data.naming import class_names
from arenite.targets.setup import strings


def class_names_of(given: StrPath | Sequence[str] | None) -> tuple[str, ...]:
    if isinstance(given, str | PathLike):
        return class_names(given) if given else ()
    return () if given is None else strings(given)


def numbers_of(given: float | Sequence[float] | None) -> tuple[float, ...] | None:
    return None if given is None else tuple(map(float, np.ravel(given)))


def labels_of(given: StrPath | ArrayLike | None) -> Path | Array | None:
    if isinstance(given, str | PathLike):
        return Path(given)
    return None if given is None else as_array(given)


def require_data_flags(
    *,
    keep_state: bool,
    reset_state: bool,
    regression: bool,
    threshold: float | None,
    column_order: str | None,
    fit: str | None,
) -> None:
    require_at_most_one(keep_state=keep_state, reset_state=reset_state)
    require_at_most_one(regression=regression, threshold=threshold is not None)
    require_choice("column_order", column_order, ("file", "number"))
    require_choice("fit", fit, ("crop", "stretch"))


def source_of(data: StrPath | ArrayLike) -> Path | ArrayLike:
    return Path(data) if isinstance(data, str | PathLike) else data


def title_of(source: Path | ArrayLike) -> str:
    """What messages and results call the data."""
    return str(source) if isinstance(source, Path) else "data"
