"""Decides from a model and its labels what the model is for, and so how it is scored."""

import math
from dataclasses import dataclass

import numpy as np

from arenite.arrays import Array
from arenite.errors import InputError
from arenite.ir.graph import Graph
from arenite.measure.evaluate.labels import (
    Labels,
    classes_for,
    normal_and_anomalous,
    require_count,
    require_order,
)
from arenite.measure.evaluate.scores import (
    AnomalyScores,
    ClassScores,
    ErrorScores,
    MultiLabelScores,
    Scores,
)

_KEEPING_VALUES = ("QUANTIZE", "DEQUANTIZE", "RESHAPE", "SQUEEZE", "CAST")
_MANY_OUTPUTS = 8  # for a classifier whose data has only two of its classes


@dataclass(frozen=True)
class Question:
    """What the user has said of the output."""

    output: int | None = None
    classes: tuple[str, ...] = ()
    threshold: float | None = None
    regression: bool = False


@dataclass(frozen=True)
class Output:
    """The one that is judged, for one sample."""

    position: int
    dims: tuple[int, ...]  # those over 1
    operator: str  # that gives it its values
    choices: int  # how many classes it can tell apart; 0 if it seems to be a quantity

    @staticmethod
    def of(graph: Graph, asked: Question, batch: int) -> "Output":
        outputs = graph.main.outputs
        if asked.output not in range(len(outputs)) and (len(outputs), asked.output) != (1, None):
            choices = ", ".join(f"{k} for {graph.label(t)}" for k, t in enumerate(outputs))
            raise InputError(f"it has {len(outputs)} output(s). Give --output: {choices}.")
        tensor = outputs[asked.output or 0]
        shape = graph.tensors[tensor].shape
        dims = tuple(n for n in (shape if batch == 1 else shape[1:]) if n != 1)
        producers = {t: node for node in graph.main.nodes for t in node.outputs}
        while (producer := producers.pop(tensor, None)) and producer.operator in _KEEPING_VALUES:
            tensor = producer.inputs[0] or 0
        operator, count = producer.operator if producer else "", math.prod(dims)
        if count == 1 and producer and operator == "ARG_MAX":
            count = math.prod(graph.tensors[producer.inputs[0] or 0].shape) // batch
        elif count == 1:
            count = 2 if operator == "LOGISTIC" or asked.threshold is not None else 0
        return Output(asked.output or 0, dims, operator, count)


@dataclass(frozen=True)
class Task:
    output: int  # its position among the outputs
    batch: int
    scores: Scores
    rebuilds: bool = False  # an autoencoder is scored by its reconstruction error

    def answer(self, output: Array, given: Array) -> Array:
        """What is scored, from the real values of the output and of the first input."""
        flat = output.ravel()[: output.size // self.batch]
        if self.rebuilds:
            return np.array([np.square(flat - given.ravel()[: flat.size]).mean()])
        return flat

    def require_consistent(self) -> None:
        """After the run: stops if the answers contradict what was guessed about the labels."""
        scores = self.scores
        if not (isinstance(scores, ClassScores | AnomalyScores) and scores.classes.guessed):
            return
        if self.rebuilds and scores.ranking and scores.ranking.is_upside_down():
            raise InputError(
                f"it rebuilds the samples labelled {scores.classes.names[1]} better than the "
                "others, so they seem to be the normal ones. List the two labels with --classes, "
                "the normal one first."
            )
        if isinstance(scores, ClassScores) and not self.rebuilds:
            require_order(scores.classes, scores.confusion)


def task_for(graph: Graph, batch: int, labels: Labels, asked: Question, notes: list[str]) -> Task:
    output = Output.of(graph, asked, batch)
    if asked.regression:
        if labels.names or labels.width != math.prod(output.dims):
            raise InputError("--regression needs labels with as many numbers as its output.")
        return Task(output.position, batch, ErrorScores())
    if _is_autoencoder(graph, batch, output, labels, asked):
        classes, threshold = normal_and_anomalous(labels, asked.classes, notes), asked.threshold
        scores = AnomalyScores(classes) if threshold is None else ClassScores(classes, threshold)
        return Task(output.position, batch, scores, rebuilds=True)
    return Task(output.position, batch, _scores(output, labels, asked, notes))


def _is_autoencoder(
    graph: Graph, batch: int, output: Output, labels: Labels, asked: Question
) -> bool:
    """A classifier may have as many classes as features, but its data then has most of them."""
    size, inputs = math.prod(output.dims), graph.main.inputs
    if [math.prod(graph.tensors[tensor].shape) for tensor in inputs] != [size * batch]:
        return False
    if size <= 2 or output.operator == "SOFTMAX" or not labels.kinds:
        return False
    if asked.classes:
        return len(asked.classes) == 2
    layers = (graph.tensors[t] for node in graph.main.nodes for t in node.outputs)
    narrows = any(math.prod(spec.shape) < size * batch and len(spec.shape) > 1 for spec in layers)
    is_wide = size >= _MANY_OUTPUTS and labels.kinds == 2
    return is_wide or (narrows and labels.kinds <= max(2, size // 4))


def _scores(output: Output, labels: Labels, asked: Question, notes: list[str]) -> Scores:
    size, threshold = math.prod(output.dims), asked.threshold
    if threshold is None and output.operator == "LOGISTIC":
        threshold = 0.5
    if size == 1 and output.operator == "ARG_MAX":
        return ClassScores(classes_for(output.choices, labels, asked.classes, notes), "index")
    is_a_pair = bool(labels.names or asked.classes) or labels.are_flags or labels.kinds == 2
    if size == 1 and threshold is not None and (is_a_pair or asked.threshold is not None):
        return ClassScores(classes_for(2, labels, asked.classes, notes), threshold)
    if size == 1 and (labels.names or asked.classes):
        raise InputError(
            "its output is one number. Give --threshold, above which it means class 1."
        )
    is_one_hot = size > 1 and labels.one_hot and asked.threshold is None
    if labels.width == size and not is_one_hot:
        is_a_mask = len(output.dims) > 1
        if labels.are_flags and not is_a_mask and threshold is not None:
            require_count(asked.classes, size)
            notes.append(
                f"Each output above {threshold:g} means that its label applies. The accuracy is "
                "the share of samples with every label right."
            )
            return MultiLabelScores(list(asked.classes or map(str, range(size))), threshold)
        if labels.are_flags and len(labels.numbers) == 2 and not is_a_mask:
            raise InputError(
                f"the labels are all {labels.least:g} or 1, as classes are, and its output does "
                "not come from LOGISTIC. Give --threshold, above which an output means 1, such as "
                "0 for logits; or --regression for the errors."
            )
        if asked.threshold is None:
            return ErrorScores()
    if asked.threshold is not None or len(output.dims) > 1:
        raise InputError(
            f"its output has the shape {list(output.dims)}, which suits neither these labels nor "
            "--threshold. A class needs one score for each, a threshold needs a label of 0 or 1 "
            "for each score, and a regression needs as many numbers as the output."
        )
    return ClassScores(classes_for(size, labels, asked.classes, notes), "best")
