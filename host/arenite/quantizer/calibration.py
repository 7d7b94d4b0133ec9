"""Reads a user's data for a float model, and refuses data that could not calibrate it."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from arenite.errors import InputError
from arenite.ir.graph import Graph
from arenite.measure.evaluate.data.opening import open_dataset
from arenite.measure.evaluate.data.samples import Dataset, Sample, Wanted
from arenite.measure.evaluate.evaluation import naming
from arenite.measure.evaluate.feeding import Scaling, batch_of, feeders_for
from arenite.measure.evaluate.labels import Labels
from arenite.quantizer.links import Links
from arenite.quantizer.machine import Machine
from arenite.quantizer.samples import Inputs, Progress
from arenite.quantizer.tidying import with_shapes

_VARIED = "Calibration needs varied samples, such as 200 from the training set."


class Calibration:
    """A stateful model may take its state as inputs. If the data leaves those out, or has only
    zeros for them, each sample gets the state that the one before it left."""

    def __init__(
        self, graph: Graph, source: Path | ArrayLike, wanted: Wanted, scaling: Scaling
    ) -> None:
        self.graph, self.notes, self.count = graph, list[str](), 0
        self._states, self._feeds_back = Links(graph).fed_back, False
        given = graph.main.inputs
        try:
            self.dataset = _opened(source, wanted)
        except InputError as error:  # perhaps since the data leaves out the state
            kept = [k for k, tensor in enumerate(given) if tensor not in self._states.values()]
            shapes = tuple(wanted.shapes[k] for k in kept)
            names = tuple(wanted.input_names[k] for k in kept)
            try:
                self.dataset = _opened(source, replace(wanted, shapes=shapes, input_names=names))
            except InputError:
                raise error from None
            given, self._feeds_back = tuple(given[k] for k in kept), True
        self.batch = batch_of(graph, next(self.dataset.samples(), None))
        fed = replace(graph, subgraphs=(replace(graph.main, inputs=given),))
        feeders = feeders_for(fed, scaling, self.notes, self.dataset.medium, self.batch)
        self._feeders = dict(zip(given, feeders, strict=True))
        self.labels = Labels() if self.dataset.has_labels else None

    def _read(self) -> Iterator[Sample]:
        for sample in self.dataset.samples():
            with naming(sample):
                pairs = zip(self._feeders.values(), sample.inputs, strict=True)
                inputs = tuple(feeder.codes(feeder.real(values)) for feeder, values in pairs)
            yield sample._replace(inputs=inputs)

    def samples(self) -> Iterator[Sample]:
        """With their inputs as the float model takes them."""
        if not self._feeds_back:
            yield from self._read()
            return
        machine, main = Machine(with_shapes(self.graph)), self.graph.main
        state = {t: np.zeros(self.graph.tensors[t].shape, "f4") for t in self._states.values()}
        for sample in self._read():
            known = dict(zip(self._feeders, sample.inputs, strict=True)) | state
            inputs = tuple(known[tensor] for tensor in main.inputs)
            yield sample._replace(inputs=inputs)
            (frame,) = machine.invokes([inputs], keep_state=False)
            state = {t: machine.read(frame, main.outputs[k]) for k, t in self._states.items()}

    def inputs(self) -> Iterator[Inputs]:
        return (sample.inputs for sample in self.samples())

    def survey(self, progress: Progress) -> None:
        """Counts the samples and their labels, and sees that they vary."""
        first: Inputs = ()
        differs = [False] * len(self._feeders)  # from the first sample, for each input
        for sample in progress(self._read(), "Reading the data", total=None):
            first, self.count = first or sample.inputs, self.count + 1
            pairs = zip(differs, first, sample.inputs, strict=True)
            differs = [known or not np.array_equal(one, other) for known, one, other in pairs]
            self._add_label(sample)
        if not self.count:
            raise InputError(f"it has no samples. {_VARIED}")
        flat = {
            tensor: values.flat[0]
            for tensor, values, varies in zip(self._feeders, first, differs, strict=True)
            if not varies and values.dtype.kind == "f" and len(np.unique(values)) == 1
        }
        if constant := flat.keys() - self._states.values():
            tensor = min(constant)
            found = f"every value for the {self._feeders[tensor].name} is {flat[tensor]:g}"
            raise InputError(f"it is constant: {found}. {_VARIED}")
        if self.count > 1 and not any(differs):
            raise InputError(f"it is constant: its {self.count:,} samples are alike. {_VARIED}")
        if self._states and all(flat.get(tensor) == 0 for tensor in self._states.values()):
            self._feeds_back = True
        if self._feeds_back:
            names = ", ".join(map(self.graph.label, sorted(self._states.values())))
            self.notes.append(
                f"The samples were taken as one recording, with the state in {names} handed from "
                "each to the next. If it goes otherwise, put its values in the data."
            )

    def _add_label(self, sample: Sample) -> None:
        try:
            if self.labels:
                self.labels.add(sample.label)
        except InputError as error:
            self.drop_labels(f"{sample.name} {error}")

    def drop_labels(self, reason: str) -> None:
        self.labels = None
        self.notes.append(f"The labels were not used: {reason}")


def _opened(source: Path | ArrayLike, wanted: Wanted) -> Dataset:
    """With labels if every sample has one. It is an error to lack them only if they were named."""
    if wanted.labels is not None or wanted.label_column:
        return open_dataset(source, wanted)
    bare = open_dataset(source, replace(wanted, labelled=False))
    with suppress(InputError):
        if (labelled := open_dataset(source, wanted)).left_out == bare.left_out:
            return labelled
    return bare
