"""Turns scores into detections at many thresholds at once, and holds those against the events."""

import math
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from arenite.arrays import Array
from arenite.measure.evaluate.events.event_tables import Event
from arenite.measure.evaluate.scores import MOST_SHOWN

_DIGITS = 9  # to which scores and times are rounded, so that sums of floats compare as they should
_MOST_THRESHOLDS = 200


class Span(NamedTuple):
    """When a detection finds an event."""

    opens: float
    closes: float
    time: float  # of the event

    @staticmethod
    def of(event: Event, tolerance: float) -> "Span":
        """A single time may be the event's start, its middle or its end."""
        opens = event.start - tolerance if event.end is None else event.start
        closes = (event.start if event.end is None else event.end) + tolerance
        return Span(round(opens, _DIGITS), round(closes, _DIGITS), event.start)


@dataclass(frozen=True)
class Mistake:
    recording: str
    seconds: float
    label: str
    score: float | None  # the highest during a missed event, or that of a false accept


def are_probabilities(least: float, most: float) -> bool:
    """Rounding may take one a little past 0 or 1."""
    return least > -0.01 and most < 1.01


def round_gap(least: float) -> float:
    """The smallest that is 1, 2 or 5 times a power of ten, and no less than that."""
    power = 10.0 ** math.floor(math.log10(least))
    return next(power * k for k in (1, 2, 5, 10) if power * k >= least)


def thresholds_for(least: float, most: float) -> Array:
    """Hundredths for probabilities, and otherwise round numbers that span the scores."""
    if are_probabilities(least, most):
        return np.arange(1, 100) / 100
    most = max(most, least + abs(least) / 100)  # in case they are all alike
    gap = round_gap((most - least) / _MOST_THRESHOLDS)
    return np.round(np.arange(math.floor(least / gap), math.ceil(most / gap) + 1) * gap, _DIGITS)


def smoothed(blocks: Iterable[tuple[Array, Array]], span: int) -> Iterator[tuple[Array, Array]]:
    """Each block has steps and their scores. Gives the means over the last `span` steps, from when
    there have been that many."""
    held, first = None, 0
    for new_steps, new_scores in blocks:
        if held is None:
            held, first = (new_steps[:0], new_scores[:0]), new_steps[0]
        steps, scores = np.r_[held[0], new_steps], np.r_[held[1], new_scores]
        sums = np.r_[np.zeros_like(scores[:1]), scores.cumsum(axis=0)]
        ends = np.arange(len(held[0]), len(steps))[new_steps >= first + span - 1] + 1
        starts = np.searchsorted(steps, steps[ends - 1] - span, side="right")
        means = (sums[ends] - sums[starts]) / (ends - starts)[:, None]
        yield steps[ends - 1], means.round(_DIGITS)
        kept = steps > steps[-1] - span
        held = steps[kept], scores[kept]


@dataclass
class _Open:
    span: Span
    found: Array  # at each threshold
    highest: float | None = None


class Tally:
    """One detector's counts at each threshold, and its first mistakes at the `chosen` one."""

    def __init__(self, name: str, thresholds: Array, chosen: int, refractory: float) -> None:
        self.name, self._thresholds = name, thresholds
        self._chosen, self._refractory = chosen, refractory
        self.events = 0
        self.missed, self.false_accepts = np.zeros((2, len(thresholds)), np.int64)
        self.first_missed: list[Mistake] = []
        self.first_false_accepts: list[Mistake] = []

    def begin(self, recording: str, spans: Sequence[Span]) -> None:
        self._recording, self._coming = recording, deque(sorted(spans))
        self._open: list[_Open] = []
        self._ready = np.full(len(self._thresholds), -math.inf)

    def add(self, times: Array, scores: Array) -> None:
        """Smoothed scores, in order. Most are under every threshold, and far from any event."""
        times, matters = times.round(_DIGITS), scores > self._thresholds[0]
        last = times.max(initial=-math.inf)
        coming = takewhile(lambda span: span.opens <= last, self._coming)
        for span in (*(event.span for event in self._open), *coming):
            matters |= (span.opens <= times) & (times <= span.closes)
        for time, score in zip(times[matters].tolist(), scores[matters].tolist(), strict=True):
            self._advance(time)
            for event in self._open:
                event.highest = score if event.highest is None else max(event.highest, score)
            fired = (score > self._thresholds) & (self._ready <= time)
            if fired.any():
                self._ready[fired] = round(time + self._refractory, _DIGITS)
                self._detect(time, score, fired)

    def end(self, time: float) -> None:
        """If the recording was cut short at that time, events that were not over do not count."""
        self._advance(time)

    def _detect(self, time: float, score: float, fired: Array) -> None:
        """A detection finds one event at most. During an event, it is never a false accept."""
        for event in self._open:
            finding = fired & ~event.found
            event.found |= finding
            fired = fired & ~finding
        if not self._open:
            self.false_accepts += fired
            if fired[self._chosen] and len(self.first_false_accepts) < MOST_SHOWN:
                self.first_false_accepts.append(Mistake(self._recording, time, self.name, score))

    def _advance(self, time: float) -> None:
        while self._coming and self._coming[0].opens <= time:
            self._open.append(_Open(self._coming.popleft(), np.zeros_like(self.missed, bool)))
        if any(event.span.closes < time for event in self._open):
            for event in self._open:
                if event.span.closes < time:
                    self._close(event)
            self._open = [event for event in self._open if event.span.closes >= time]

    def _close(self, event: _Open) -> None:
        self.events += 1
        self.missed += ~event.found
        if not event.found[self._chosen] and len(self.first_missed) < MOST_SHOWN:
            missed = Mistake(self._recording, event.span.time, self.name, event.highest)
            self.first_missed.append(missed)
