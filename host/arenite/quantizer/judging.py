"""Measures how far a model's answers are from the float model's."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

import numpy as np

from arenite.arrays import Array
from arenite.errors import InputError
from arenite.ir.graph import Graph
from arenite.measure.evaluate.feeding import real_values
from arenite.quantizer.editing import activations
from arenite.quantizer.machine import Frame, Machine
from arenite.quantizer.samples import Samples
from arenite.quantizer.spool import Spool

_EXACT = 1e-15  # the share of noise that counts as none


def decibels(noise: float) -> float:
    """The signal-to-quantization-noise ratio (SQNR), from the noise as a share of the signal."""
    return -10 * math.log10(min(max(noise, _EXACT), 1 / _EXACT))


class Tally:
    """For each of some tensors, the sums of the squares of its values and of their errors."""

    def __init__(self, count: int) -> None:
        self.signals, self.errors = np.zeros(count), np.zeros(count)

    def add(self, exact: Sequence[Array], found: Sequence[Array]) -> None:
        for k, (wanted, given) in enumerate(zip(exact, found, strict=True)):
            self.signals[k] += np.square(wanted).sum()
            error = wanted - given if wanted.shape == given.shape else wanted
            self.errors[k] += np.square(np.where(np.isfinite(error), error, wanted)).sum()

    @property
    def noises(self) -> Array:
        return self.errors / np.where(self.signals > 0, self.signals, 1)

    @property
    def noise(self) -> float:
        """Each tensor counts alike, whatever its size."""
        return float(self.noises.mean()) if len(self.noises) else 0.0


def _judged_tensors(graph: Graph) -> list[int]:
    """The float outputs. For another, such as a class's index, the floats that it comes from."""
    wanted = {*graph.main.outputs}
    for node in reversed(graph.main.nodes):
        if wanted.intersection(node.outputs).difference(activations(graph, node.outputs)):
            wanted.update(tensor for tensor in node.inputs if tensor is not None)
    return activations(graph, sorted(wanted))


class Judge:
    """Holds the float model's answers to some samples."""

    def __init__(self, graph: Graph, samples: Samples) -> None:
        self.samples, self.tensors = samples, _judged_tensors(graph)
        self._outputs, machine = graph.main.outputs, Machine(graph)
        self._exact = Spool(self._answers(machine, machine.invokes(samples, samples.keep_state)))

    def _answers(self, machine: Machine, frames: Iterable[Frame]) -> Iterator[list[Array]]:
        converted = dict(zip(self._outputs, machine.graph.main.outputs, strict=True))
        tensors = [converted.get(tensor, tensor) for tensor in self.tensors]
        for frame in frames:
            yield [real_values(machine.tensors[t], machine.read(frame, t)) for t in tensors]

    def tally(self, machine: Machine, frames: Iterable[Frame], tally: Tally | None = None) -> Tally:
        """If a kernel fails on a sample, that one and the rest count as all noise."""
        tally, exact = tally or Tally(len(self.tensors)), iter(self._exact)
        with suppress(InputError):
            for found in self._answers(machine, frames):
                tally.add(next(exact), found)
        for wanted in exact:
            tally.add(wanted, [np.zeros_like(values) for values in wanted])
        return tally

    def of_graph(self, graph: Graph, tally: Tally | None = None) -> Tally:
        machine = Machine(graph)
        return self.tally(machine, machine.invokes(self.samples, self.samples.keep_state), tally)
