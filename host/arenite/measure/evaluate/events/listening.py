"""Runs a model over recordings, and keeps its answers in a file until they are counted."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import IO

import numpy as np

from arenite.arrays import Array
from arenite.errors import InputError, KernelError, about
from arenite.measure.evaluate.events.recordings import Recording, about_one_of
from arenite.measure.evaluate.events.steps import BlockFeeder, Step
from arenite.measure.evaluate.feeding import real_values
from arenite.targets.base import Target
from arenite.targets.streaming import try_invoke

_BLOCK_SCORES = 1024


@dataclass
class Track:
    """A recording, and how far the model has got in it."""

    recording: Recording
    seconds: float
    steps: int
    step_seconds: float
    steps_done: int = 0
    blocks: list[int] = field(default_factory=list)  # where its answers are in the file

    @property
    def seconds_done(self) -> float:
        return (
            self.seconds if self.steps_done == self.steps else self.steps_done * self.step_seconds
        )


def survey(recordings: list[Recording], step: Step, feeder: BlockFeeder) -> list[Track]:
    """Reads all of them before any runs, and stops if their scaling is not plausible."""
    tracks = []
    for recording in recordings:
        with about_one_of(recordings, recording.name):
            tracks.append(_measured(recording, step, feeder))
    with about("it", " "):
        feeder.require_plausible()
    return tracks


def _measured(recording: Recording, step: Step, feeder: BlockFeeder) -> Track:
    rows = rows_per_step = 0
    for block in recording.blocks():
        rows_per_step = step.require_rows(block.shape[1:])
        rows += len(block)
        with about("it", " "):
            real = feeder.real(block)
            feeder.codes(real)
        feeder.observe(real)
    if not rows:
        raise InputError("it has no rows.")
    rate = recording.rate
    return Track(recording, rows / rate, rows // rows_per_step, rows_per_step / rate)


def inputs(tracks: list[Track], step: Step, feeder: BlockFeeder) -> Iterator[tuple[Track, Array]]:
    for track in tracks:
        codes = (feeder.codes(feeder.real(block)) for block in track.recording.blocks())
        yield from ((track, each) for each in step.cut(codes))


class Listener:
    """The thresholds depend on the range of all the scores, so those are kept: in `file`."""

    def __init__(self, target: Target, output: int, file: IO[bytes]) -> None:
        graph = target.program.graph
        self._target, self._file = target, file
        self._input, self._output = graph.main.inputs[0], graph.main.outputs[output]
        self._shape, self._spec = graph.tensors[self._input].shape, graph.tensors[self._output]
        self._track: Track | None = None
        self._pending: list[tuple[int, Array]] = []
        self.outputs = math.prod(self._spec.shape)  # scores in an answer
        self.answers, self.least, self.most = 0, math.inf, -math.inf

    def hear(self, track: Track, codes: Array) -> None:
        """One step. The model starts afresh with each recording."""
        if track is not self._track:
            self.flush()
            self._track = track
            self._target.reset()
        self._target.write(self._input, codes.reshape(self._shape))
        if try_invoke(self._target) is not None:
            answer = self._target.read(self._output).ravel()
            self._pending.append((track.steps_done + 1, answer))
            if len(self._pending) * answer.size >= _BLOCK_SCORES:
                self.flush()
        track.steps_done += 1

    def flush(self) -> None:
        pending, self._pending = self._pending, []
        if not (self._track and pending):
            return
        steps, answers = map(np.array, zip(*pending, strict=True))
        scores = real_values(self._spec, answers)
        if not (finite := np.isfinite(scores).all(axis=1)).all():
            seconds = steps[finite.argmin()] * self._track.step_seconds
            raise KernelError(
                f"{seconds:g} s into {self._track.recording.name}, the model's output holds NaN or "
                "infinity."
            )
        place = self._file.tell()
        np.save(self._file, np.column_stack([steps, scores]))
        self._track.blocks.append(place)
        self.answers += len(steps)
        self.least, self.most = min(self.least, scores.min()), max(self.most, scores.max())

    def scores(self, track: Track) -> Iterator[tuple[Array, Array]]:
        """In blocks: how many steps each answer came after, and its scores."""
        for place in track.blocks:
            self._file.seek(place)
            block = np.load(self._file)
            yield block[:, 0], block[:, 1:]
