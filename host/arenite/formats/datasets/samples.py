"""What every form of labelled data comes to."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from arenite.arrays import Array
from arenite.errors import InputError

Label = str | Array  # a class's name, or else one number or a row of them
_MOST_NAMES = 100_000


class Sample(NamedTuple):
    name: str  # by which a user can find it
    inputs: tuple[Array, ...]
    label: Label


@dataclass
class Labels:
    """What a first pass over the labels has found."""

    count: int = 0
    names: set[str] = field(default_factory=set)
    numbers: set[float] = field(default_factory=set)  # single whole ones, up to a limit
    width: int = 0  # of those that are numbers
    one_hot: bool = True  # whether each row has a single 1 among zeros
    whole: bool = True
    least: float = np.inf
    most: float = -np.inf

    def add(self, label: Label, place: str) -> None:
        self.count += 1
        if isinstance(label, str):
            if not label:
                raise InputError(f"{place} has no label.")
            self.names.add(label)
            if len(self.names) > _MOST_NAMES:
                raise InputError(f"it has over {_MOST_NAMES:,} different names as labels.")
            return
        row = label.ravel().tolist()
        if not (row and np.isfinite(label).all()):
            raise InputError(f"the label of {place} is {label}; it needs finite numbers.")
        self.width = len(row)
        self.one_hot &= row.count(1) == 1 and row.count(0) == len(row) - 1
        self.whole &= all(value % 1 == 0 for value in row)
        if self.whole and len(row) == 1 and len(self.numbers) <= _MOST_NAMES:
            self.numbers.add(row[0])
        self.least, self.most = min(self.least, *row), max(self.most, *row)


@dataclass(frozen=True)
class Dataset:
    labels: Labels
    samples: Callable[[], Iterator[Sample]]
    notes: list[str] = field(default_factory=list)  # for the user. Reading may add more.


def parse_label(text: str) -> Label:
    """A number if it is written as one, and otherwise a name."""
    name = text.strip()
    try:
        return np.array(float(name)) if name[-1:].isdigit() and "_" not in name else name
    except ValueError:
        return name
