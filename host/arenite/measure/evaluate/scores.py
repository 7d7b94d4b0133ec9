"""Running figures of how right a model is. None of them grows with the number of samples."""

import heapq
import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from arenite.arrays import Array
from arenite.measure.evaluate.data.samples import Label, Sample
from arenite.measure.evaluate.ranking import Ranking
from arenite.measure.results import NOT_IN_JSON

MOST_SHOWN = 24


@dataclass(frozen=True, order=True)
class Miss:
    """One of the worst samples."""

    size: float = field(repr=False, metadata=NOT_IN_JSON)
    sample: str
    expected: str = field(compare=False)
    found: str = field(compare=False)
    inputs: tuple[Array, ...] = field(repr=False, compare=False, metadata=NOT_IN_JSON)


@dataclass(frozen=True)
class ClassFigures:
    name: str
    samples: int
    precision: float | None
    recall: float | None


@dataclass(frozen=True)
class Errors:
    mean_absolute: float
    root_mean_square: float
    largest: float


class _Scores:
    def __init__(self) -> None:
        self.samples = 0
        self._worst: list[Miss] = []

    @property
    def worst(self) -> list[Miss]:
        return sorted(self._worst, reverse=True)


@dataclass(frozen=True)
class Classes:
    names: list[str]  # in the model's order
    positions: dict[str | float, int]  # by label
    guessed: bool = False  # whether the order is only the usual one, which answers may contradict

    def of(self, label: Label) -> int:
        if isinstance(label, str):
            return self.positions[label]
        return int(label.argmax()) if label.size > 1 else self.positions[label.item()]


class ClassScores(_Scores):
    """`reading` is how an output gives its class: "best", "index", or a threshold to pass."""

    def __init__(self, classes: Classes, reading: str | float) -> None:
        super().__init__()
        self.classes, self.reading, count = classes, reading, len(classes.names)
        self.confusion = np.zeros((count, count), np.int64)  # by label, then answer
        self.ranking = Ranking() if count == 2 and reading != "index" else None

    def answer(self, output: Array) -> int:
        if isinstance(self.reading, str):
            return int(output.argmax() if self.reading == "best" else output[0])
        return int(output[0] > self.reading)

    def describe(self, output: Array) -> str:
        return self.classes.names[self.answer(output)]

    def add(self, sample: Sample, output: Array) -> None:
        right, found, names = self.classes.of(sample.label), self.answer(output), self.classes.names
        self.samples += 1
        self.confusion[right, found] += 1
        if self.ranking:
            self.ranking.add(output[1] - output[0] if output.size == 2 else output[0], bool(right))
        if right != found:
            if self.reading == "best":
                margin = output[found] - output[right]
            else:
                margin = 0 if isinstance(self.reading, str) else abs(output[0] - self.reading)
            _keep(self._worst, Miss(margin, sample.name, names[right], names[found], sample.inputs))

    def figures(self) -> dict[str, Any]:
        matrix, names = self.confusion, self.classes.names
        return {
            "accuracy": _share(matrix.trace(), matrix.sum()),
            "auc": self.ranking and self.ranking.auc(),
            "classes": _by_class(names, matrix.diagonal(), matrix.sum(1), matrix.sum(0)),
            "confusion": tuple(map(tuple, matrix.tolist())),
        }


class AnomalyScores(_Scores):
    """For an autoencoder with no threshold. Its output here is the reconstruction error."""

    def __init__(self, classes: Classes) -> None:
        super().__init__()
        self.classes, self.ranking = classes, Ranking()
        self._easiest: list[Miss] = []  # the anomalies that it rebuilds best

    @property
    def worst(self) -> list[Miss]:
        """The normal samples with the greatest errors, and the anomalies with the least."""
        ends = (sorted(heap, reverse=True) for heap in (self._worst, self._easiest))
        return [miss for end in ends for miss in end[: MOST_SHOWN // 2]]

    def describe(self, output: Array) -> str:
        return f"an error of {output[0]:.5g}"

    def add(self, sample: Sample, output: Array) -> None:
        position, self.samples = self.classes.of(sample.label), self.samples + 1
        self.ranking.add(output[0], bool(position))
        size = -output[0] if position else output[0]
        described = self.classes.names[position], self.describe(output)
        _keep(
            self._easiest if position else self._worst,
            Miss(size, sample.name, *described, sample.inputs),
        )

    def figures(self) -> dict[str, Any]:
        return {"auc": self.ranking.auc()}


class MultiLabelScores(_Scores):
    """Each output says whether its label applies. A sample is right if all of them are."""

    def __init__(self, names: list[str], threshold: float) -> None:
        super().__init__()
        self._names, self._threshold, self._right = names, threshold, 0
        self._counts = np.zeros((3, len(names)), np.int64)  # right, labelled and answered

    def describe(self, output: Array) -> str:
        return self._listed(output > self._threshold)

    def _listed(self, applying: Array) -> str:
        return ", ".join(self._names[k] for k in np.flatnonzero(applying)) or "none"

    def add(self, sample: Sample, output: Array) -> None:
        expected, found = np.ravel(sample.label) > 0, output > self._threshold
        self._counts += expected & found, expected, found
        self.samples += 1
        if (wrong := expected != found).any():
            margin = np.abs(output - self._threshold)[wrong].sum()
            described = self._listed(expected), self._listed(found)
            _keep(self._worst, Miss(margin, sample.name, *described, sample.inputs))
        else:
            self._right += 1

    def figures(self) -> dict[str, Any]:
        classes = _by_class(self._names, *self._counts)
        return {"accuracy": _share(self._right, self.samples), "classes": classes}


class ErrorScores(_Scores):
    """For a regression."""

    def __init__(self) -> None:
        super().__init__()
        self._values = 0
        self._sizes = self._squares = self._largest = 0.0

    def describe(self, values: Array) -> str:
        shown = " ".join(f"{value:.5g}" for value in values[:4])
        return f"{shown} ..." if values.size > 4 else shown

    def add(self, sample: Sample, output: Array) -> None:
        expected = np.ravel(sample.label)
        errors = np.abs(output - expected)
        largest = float(errors.max())
        self.samples, self._values = self.samples + 1, self._values + errors.size
        self._sizes += float(errors.sum())
        self._squares += float(errors @ errors)
        self._largest = max(self._largest, largest)
        if len(self._worst) < MOST_SHOWN or largest > self._worst[0].size:
            described = self.describe(expected), self.describe(output)
            _keep(self._worst, Miss(largest, sample.name, *described, sample.inputs))

    def figures(self) -> dict[str, Any]:
        values = max(self._values, 1)
        mean, mean_square = self._sizes / values, self._squares / values
        return {"errors": Errors(mean, math.sqrt(mean_square), self._largest)}


Scores = ClassScores | AnomalyScores | MultiLabelScores | ErrorScores


def _keep(heap: list[Miss], miss: Miss) -> None:
    push = heapq.heappush if len(heap) < MOST_SHOWN else heapq.heappushpop
    push(heap, miss)


def _by_class(
    names: list[str], right: Array, labelled: Array, answered: Array
) -> tuple[ClassFigures, ...]:
    return tuple(
        ClassFigures(name, int(samples), _share(hits, answers), _share(hits, samples))
        for name, hits, samples, answers in zip(names, right, labelled, answered, strict=True)
    )


def _share(part: int, whole: int) -> float | None:
    return float(part / whole) if whole else None
