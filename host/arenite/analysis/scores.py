"""Running figures of how right a model is. None of them grows with the number of samples."""

import heapq
import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from arenite.arrays import Array
from arenite.errors import InputError
from arenite.formats.datasets.samples import Label, Labels, Sample, parse_label
from arenite.graph import Graph

MOST_SHOWN = 24
_KEEPING_VALUES = ("QUANTIZE", "DEQUANTIZE", "RESHAPE", "SQUEEZE", "CAST")


@dataclass(order=True)
class Miss:
    """One of the worst samples."""

    size: float
    name: str
    expected: str = field(compare=False)
    found: str = field(compare=False)
    inputs: tuple[Array, ...] = field(compare=False)


class _Scores:
    def __init__(self) -> None:
        self._worst: list[Miss] = []

    @property
    def worst(self) -> list[Miss]:
        return sorted(self._worst, reverse=True)

    def _keep(self, miss: Miss) -> None:
        push = heapq.heappush if len(self._worst) < MOST_SHOWN else heapq.heappushpop
        push(self._worst, miss)

    def _worst_figures(self) -> list[dict[str, Any]]:
        return [{"sample": m.name, "expected": m.expected, "found": m.found} for m in self.worst]


class ClassScores(_Scores):
    """`reading` is how an output gives its class: "best", "index", or a threshold to pass."""

    def __init__(self, names: list[str], reading: str | float, numbered: dict[float, int]) -> None:
        super().__init__()
        self.names, self.reading, self._numbered = names, reading, numbered
        self._index = {name: i for i, name in enumerate(names)}
        self._confusion = np.zeros((len(names), len(names)), np.int64)  # by label, then answer

    def answer(self, output: Array) -> int:
        if isinstance(self.reading, str):
            return int(output.argmax() if self.reading == "best" else output[0])
        return int(output[0] > self.reading)

    def describe(self, output: Array) -> str:
        return self.names[self.answer(output)]

    def agree(self, one: Array, other: Array) -> bool:
        return self.answer(one) == self.answer(other)

    def expected(self, label: Label) -> int:
        if isinstance(label, str):
            return self._index[label]
        if label.size > 1:
            return int(label.argmax())
        return self._numbered[label.item()] if self._numbered else int(label.item())

    def add(self, sample: Sample, output: Array) -> None:
        right, found = self.expected(sample.label), self.answer(output)
        self._confusion[right, found] += 1
        if right != found:
            if self.reading == "best":
                margin = output[found] - output[right]
            else:
                margin = 0 if isinstance(self.reading, str) else abs(output[0] - self.reading)
            self._keep(
                Miss(margin, sample.name, self.names[right], self.names[found], sample.inputs)
            )

    def figures(self) -> dict[str, Any]:
        matrix = self._confusion
        right, labelled, answered = matrix.diagonal(), matrix.sum(1), matrix.sum(0)
        return {
            "samples": int(matrix.sum()),
            "accuracy": _share(right.sum(), matrix.sum()),
            "classes": [
                {
                    "name": name,
                    "samples": int(labelled[i]),
                    "precision": _share(right[i], answered[i]),
                    "recall": _share(right[i], labelled[i]),
                }
                for i, name in enumerate(self.names)
            ],
            "confusion": matrix.tolist(),
            "errors": None,
            "worst": self._worst_figures(),
        }


class ErrorScores(_Scores):
    """For a regression."""

    def __init__(self) -> None:
        super().__init__()
        self._samples = self._values = 0
        self._sizes = self._squares = self._largest = 0.0

    def describe(self, values: Array) -> str:
        return " ".join([*(f"{value:.5g}" for value in values[:4]), *["..."] * (values.size > 4)])

    def add(self, sample: Sample, output: Array) -> None:
        expected = np.ravel(sample.label)
        errors = np.abs(output - expected)
        largest = float(errors.max())
        self._samples, self._values = self._samples + 1, self._values + errors.size
        self._sizes += float(errors.sum())
        self._squares += float(errors @ errors)
        self._largest = max(self._largest, largest)
        if len(self._worst) < MOST_SHOWN or largest > self._worst[0].size:
            described = self.describe(expected), self.describe(output)
            self._keep(Miss(largest, sample.name, *described, sample.inputs))

    def figures(self) -> dict[str, Any]:
        values = max(self._values, 1)
        return {
            "samples": self._samples,
            **dict.fromkeys(("accuracy", "classes", "confusion")),
            "errors": {
                "mean_absolute": self._sizes / values,
                "root_mean_square": math.sqrt(self._squares / values),
                "largest": self._largest,
            },
            "worst": self._worst_figures(),
        }


Scores = ClassScores | ErrorScores


def _share(part: int, whole: int) -> float | None:
    return float(part / whole) if whole else None


@dataclass(frozen=True)
class Question:
    """What the user has said of the output."""

    output: int | None = None
    classes: tuple[str, ...] = ()
    threshold: float | None = None

    def tensor(self, graph: Graph) -> int:
        outputs = graph.main.outputs
        if self.output not in range(len(outputs)) and (len(outputs), self.output) != (1, None):
            choices = ", ".join(f"{k} for {graph.label(t)}" for k, t in enumerate(outputs))
            raise InputError(f"it has {len(outputs)} output(s). Give --output: {choices}.")
        return outputs[self.output or 0]


def scores_for(graph: Graph, labels: Labels, asked: Question, notes: list[str]) -> Scores:
    """Tells a classifier from a regression, and sees that the labels suit the output."""
    tensor = asked.tensor(graph)
    size = math.prod(graph.tensors[tensor].shape)
    numbered = _numbered_classes(labels, asked.classes)
    if labels.names and labels.width and not numbered:
        raise InputError(
            f"some of the data's labels are numbers, and others are names, such as "
            f"{min(labels.names)!r}. If each is a class, list them all in order with --classes."
        )
    makers = {t: node for node in graph.main.nodes for t in node.outputs}
    while (maker := makers.pop(tensor, None)) and maker.operator in _KEEPING_VALUES:
        tensor = maker.inputs[0] or 0
    binary = bool(labels.names or numbered) or (
        labels.whole and labels.least >= 0 and labels.most <= 1
    )
    reading: str | float = "best"
    count = size
    if size == 1 and maker and maker.operator == "ARG_MAX":
        reading, count = "index", math.prod(graph.tensors[maker.inputs[0] or 0].shape)
    elif size == 1 and asked.threshold is not None:
        reading, count = asked.threshold, 2
    elif size == 1 and binary and maker and maker.operator == "LOGISTIC":
        reading, count = 0.5, 2
    elif size == 1 and (labels.names or numbered):
        raise InputError(
            "its output is one number. Give --threshold, above which it means class 1."
        )
    elif labels.width == size and not (size > 1 and labels.one_hot):
        notes += ["For an accuracy in place of errors, give --threshold."] * (size == 1 and binary)
        return ErrorScores()
    if asked.threshold is not None and size > 1:
        raise InputError(f"--threshold is for an output of one number, and this has {size}.")
    if numbered:  # those labels are names like any others
        labels = Labels(names=labels.names | {asked.classes[k] for k in numbered.values()})
    return ClassScores(_class_names(count, labels, asked.classes, notes), reading, numbered)


def _numbered_classes(labels: Labels, given: tuple[str, ...]) -> dict[float, int]:
    """The positions of classes whose names are numbers, if every label that is a number is one."""
    parsed = enumerate(map(parse_label, given))
    found = {name.item(): position for position, name in parsed if not isinstance(name, str)}
    return found if labels.width == 1 and labels.whole and labels.numbers <= found.keys() else {}


def _class_names(count: int, labels: Labels, given: tuple[str, ...], notes: list[str]) -> list[str]:
    if (given and len(set(given)) != count) or len(given) > count:
        raise InputError(f"--classes has {len(given)} names; it needs {count} that all differ.")
    if labels.names:
        names = list(given) or sorted(labels.names)
        listed = ", ".join(names[:12]) + ", ..." * (len(names) > 12)
        if unknown := labels.names - set(names):
            raise InputError(f"the label {min(unknown)!r} is not among --classes: {listed}.")
        if len(names) != count:
            raise InputError(
                f"it tells {count} classes apart, and the labels have {len(names)} names: "
                f"{listed}. List the model's classes in order with --classes."
            )
        if not given:
            notes.append(
                f"The classes were taken in the order of their names: {listed}. If the model has "
                "another, give --classes."
            )
        return names
    if labels.width > 1 and (labels.width != count or not labels.one_hot):
        raise InputError(
            f"it tells {count} classes apart, and each label has {labels.width} numbers. A label "
            f"needs to be a class's number or name, or a row of {count} numbers."
        )
    if not (labels.whole and labels.least >= 0 and labels.most < count):
        raise InputError(
            f"its classes are the whole numbers from 0 to {count - 1}, and the labels go from "
            f"{labels.least:g} to {labels.most:g}. If those are names, list them with --classes."
        )
    return list(given) or [str(number) for number in range(count)]
