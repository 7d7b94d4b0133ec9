"""Runs labelled samples through a model, and through a second one to compare it with."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from arenite.analysis.feeding import Feeder, real_values
from arenite.analysis.layer_errors import LayerErrors
from arenite.analysis.scores import MOST_SHOWN, ClassScores, Scores
from arenite.arrays import Array
from arenite.errors import InputError, KernelError
from arenite.formats.datasets.samples import Sample
from arenite.targets.base import Target
from arenite.testing.guards import run_until_output


@dataclass
class Candidate:
    """A model that is installed on a target."""

    target: Target
    feeders: list[Feeder]  # by input
    output: int  # its position among the outputs
    scores: Scores
    keep_state: bool

    def answer(self, codes: Sequence[Array]) -> Array:
        """Flat, in real values."""
        target, program = self.target, self.target.program
        if program.layout.state_bytes and not self.keep_state:
            target.reset()
        outputs, _ = run_until_output(target, codes, guarded=False)
        spec = program.graph.tensors[program.graph.main.outputs[self.output]]
        output = real_values(spec, outputs[self.output]).ravel()
        if not np.isfinite(output).all():
            raise KernelError("the model's output holds NaN or infinity.")
        return output


@dataclass
class Comparison:
    other: Candidate
    layers: LayerErrors
    input_order: list[int]  # for each input of the other model, its position in ours
    _disagreements: int = 0
    _largest_gap: float = 0
    _examples: list[dict[str, str]] = field(default_factory=list)

    def add(self, sample: Sample, ours: Array, theirs: Array) -> None:
        scores = self.other.scores
        scores.add(sample, theirs)
        gap = float(np.abs(ours - theirs).max()) if ours.shape == theirs.shape else 0
        if isinstance(scores, ClassScores):
            notable = not scores.agree(ours, theirs)
            self._disagreements += notable
            notable &= len(self._examples) < MOST_SHOWN
        else:
            notable = gap > self._largest_gap
        if notable:
            answers = {"model": scores.describe(ours), "against": scores.describe(theirs)}
            kept = self._examples if isinstance(scores, ClassScores) else []
            self._examples = [*kept, {"sample": sample.name, **answers}]
        self._largest_gap = max(self._largest_gap, gap)

    def figures(self) -> dict[str, Any]:
        counted = isinstance(self.other.scores, ClassScores)
        return {
            "disagreements": self._disagreements if counted else None,
            "largest_difference": self._largest_gap,
            "examples": self._examples,
            "layers": self.layers.figures(),
        }


@contextmanager
def _naming(sample: Sample) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        error.args = (f"{sample.name} {error}",)
        raise
    except KernelError as error:
        error.args = (f"on {sample.name}, {error}",)
        raise


def evaluate(sample: Sample, model: Candidate, comparison: Comparison | None) -> None:
    """Both models get the same real values, each in its own codes."""
    with _naming(sample):
        real = tuple(f.real(v) for f, v in zip(model.feeders, sample.inputs, strict=True))
        codes = [f.codes(values) for f, values in zip(model.feeders, real, strict=True)]
        ours = model.answer(codes)
        sample = sample._replace(inputs=real)
        if comparison:
            pairs = zip(comparison.other.feeders, comparison.input_order, strict=True)
            other_codes = [feeder.codes(feeder.shaped(real[k])) for feeder, k in pairs]
            theirs = comparison.other.answer(other_codes)
            comparison.layers.add(codes, other_codes)
            comparison.add(sample, ours, theirs)
        model.scores.add(sample, ours)
