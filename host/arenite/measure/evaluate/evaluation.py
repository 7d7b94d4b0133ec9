"""Runs labelled samples through a model, and through a second one to compare it with."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from arenite.arrays import Array, only_joins_or_splits
from arenite.compiler.program import Program
from arenite.errors import InputError, KernelError, about
from arenite.ir.graph import Graph
from arenite.measure.evaluate.data.samples import Dataset, Sample
from arenite.measure.evaluate.feeding import Feeder, real_values
from arenite.measure.evaluate.labels import Labels, parse_label
from arenite.measure.evaluate.layer_errors import LayerErrors
from arenite.measure.evaluate.scores import MOST_SHOWN, ClassScores, MultiLabelScores, Scores
from arenite.measure.evaluate.tasks import Task
from arenite.targets.base import Target
from arenite.targets.streaming import try_invoke
from arenite.testing.guards import run_until_output


@dataclass
class Candidate:
    """A model that is installed on a target."""

    target: Target
    feeders: list[Feeder]  # by input
    task: Task
    keep_state: bool

    def answer(self, real: Sequence[Array], codes: Sequence[Array]) -> Array | None:
        """Flat, in real values. None while a stateful layer waits for the next sample."""
        target, graph = self.target, self.target.program.graph
        tensor = graph.main.outputs[self.task.output]
        if self.keep_state:
            target.write_inputs(codes)
            if try_invoke(target) is None:
                return None
            stored = target.read(tensor)
        else:
            if target.program.layout.state_bytes:
                target.reset()
            stored = run_until_output(target, codes, guarded=False)[0][self.task.output]
        answer = self.task.answer(real_values(graph.tensors[tensor], stored), real[0])
        if not np.isfinite(answer).all():
            raise KernelError("the model's output holds NaN or infinity.")
        return answer

    def figures(self) -> dict[str, Any]:
        """The fields of a result that do not depend on the other model."""
        scores, program = self.task.scores, self.target.program
        return scores.figures() | {
            "samples": scores.samples,
            "worst": tuple(scores.worst),
            "saturated": max(f.spread.saturated if f.spread else 0.0 for f in self.feeders),
            "arena_bytes": program.arena_bytes,
            "weights_bytes": len(program.data),
        }


def remembers(graph: Graph, program: Program) -> bool:
    """Whether its state is meant to last from one invoke to the next.

    That of an LSTM which is given a whole sequence is not: Keras starts each from zero.
    """
    for node in graph.nodes.values():
        specs = [graph.tensors[tensor] for tensor in node.inputs if tensor is not None]
        if node.operator == "UNIDIRECTIONAL_SEQUENCE_LSTM" and math.prod(specs[0].shape[:-1]) > 1:
            continue
        if any(spec.variable for spec in specs):
            return True
    nodes = graph.nodes.items()
    once = {
        n.options.get("init_subgraph_index") for _, n in nodes if isinstance(n.options, Mapping)
    }
    writes = any(n.operator == "ASSIGN_VARIABLE" and site[0] not in once for site, n in nodes)
    return writes or any(node.report.stateful for node in program.graph.nodes.values())


@dataclass(frozen=True)
class Pairing:
    """How an input of a second model is fed from the real values of ours."""

    feeder: Feeder
    position: int  # among our inputs
    move: tuple[int, int] | None  # of the channels' axis, from and to

    def real(self, ours: Sequence[Array]) -> Array:
        values = ours[self.position]
        moved = np.moveaxis(values.squeeze(), *self.move) if self.move else values
        return moved.reshape(self.feeder.shape)


def pair_inputs(ours: list[Feeder], theirs: list[Feeder], notes: list[str]) -> list[Pairing]:
    """Converters may reorder a model's inputs, so they are paired by name if the names agree."""
    if len(ours) != len(theirs):
        raise InputError(
            f"it has {len(theirs)} input(s), and the first model has {len(ours)}. "
            "--against needs a model for the same task."
        )
    names = [feeder.spec.name for feeder in ours]
    by_name = len(set(names)) == len(names) and set(names) == {f.spec.name for f in theirs}
    pairings = []
    for k, feeder in enumerate(theirs):
        position = names.index(feeder.spec.name) if by_name else k
        shape = ours[position].shape
        one, other = ([n for n in each if n != 1] for each in (shape, feeder.shape))
        shapes = f"{list(feeder.shape)}, and the first model's is {list(shape)}"
        move = None
        if math.prod(one) != math.prod(other) or not only_joins_or_splits(shape, feeder.shape):
            if other not in (one[1:] + one[:1], one[-1:] + one[:-1]):
                raise InputError(
                    f"its {feeder.name} is {shapes}. --against needs models whose inputs differ "
                    "only in whether the channels come first or last."
                )
            move = (0, -1) if other == one[1:] + one[:1] else (-1, 0)
            notes.append(
                f"The second model's {feeder.name} is {shapes}, so its data was transposed."
            )
        pairings.append(Pairing(feeder, position, move))
    return pairings


@dataclass(frozen=True)
class Example:
    """A sample on which two models differ, with each one's answer."""

    sample: str
    model: str
    against: str


@dataclass
class Comparison:
    other: Candidate
    layers: LayerErrors
    pairings: list[Pairing]
    _disagreements: int = 0
    _largest_gap: float = 0
    _examples: list[Example] = field(default_factory=list)

    def add(self, sample: Sample, ours: Array, theirs: Array) -> None:
        scores = self.other.task.scores
        scores.add(sample, theirs)
        gap = float(np.abs(ours - theirs).max()) if ours.shape == theirs.shape else 0
        example = Example(sample.name, scores.describe(ours), scores.describe(theirs))
        if _chooses(scores) and example.model != example.against:
            self._disagreements += 1
            if len(self._examples) < MOST_SHOWN:
                self._examples.append(example)
        elif not _chooses(scores) and gap > self._largest_gap:
            self._examples = [example]
        self._largest_gap = max(self._largest_gap, gap)

    def figures(self) -> dict[str, Any]:
        return self.other.figures() | {
            "disagreements": self._disagreements if _chooses(self.other.task.scores) else None,
            "largest_difference": self._largest_gap,
            "examples": tuple(self._examples),
            "layers": tuple(self.layers.figures()),
        }


def _chooses(scores: Scores) -> bool:
    return isinstance(scores, ClassScores | MultiLabelScores)


@contextmanager
def naming(sample: Sample) -> Iterator[None]:
    """Puts the sample's name into the message of an error."""
    try:
        with about(sample.name, " "):
            yield
    except KernelError as error:
        error.args = (f"on {sample.name}, {error}",)
        raise


def survey(data: Dataset, feeders: list[Feeder], pairings: Sequence[Pairing] = ()) -> Labels:
    """Reads all the data before any of it runs, and stops if its scaling is not plausible."""
    labels = Labels()
    for sample in data.samples():
        with naming(sample):
            real = [f.real(values) for f, values in zip(feeders, sample.inputs, strict=True)]
            labels.add(sample.label if data.has_labels else None)
        for feeder, values in zip(feeders, real, strict=True):
            feeder.observe(values)
        for pairing in pairings:
            pairing.feeder.observe(pairing.real(real))
    if not labels.count:
        raise InputError("it has no samples.")
    for feeder in (*feeders, *(pairing.feeder for pairing in pairings)):
        with about("it" if feeder in feeders else "as fed to the second model, it", " "):
            feeder.require_plausible()
    return labels


def score(sample: Sample, model: Candidate, comparison: Comparison | None) -> None:
    """Both models get the same real values, each in its own codes."""
    with naming(sample):
        real = tuple(f.real(v) for f, v in zip(model.feeders, sample.inputs, strict=True))
        codes = [f.codes(values) for f, values in zip(model.feeders, real, strict=True)]
        ours = model.answer(real, codes)
        sample = Sample(sample.name, real, parse_label(sample.label))
        if comparison:
            other_real = [pairing.real(real) for pairing in comparison.pairings]
            other_codes = [
                f.codes(v) for f, v in zip(comparison.other.feeders, other_real, strict=True)
            ]
            theirs = comparison.other.answer(other_real, other_codes)
            if ours is not None and theirs is not None:
                comparison.layers.add(codes, other_codes)
                comparison.add(sample, ours, theirs)
        if ours is not None:
            model.task.scores.add(sample, ours)
