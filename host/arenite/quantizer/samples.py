"""The calibration samples, as the float model takes them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from arenite.arrays import Array
from arenite.quantizer.spool import Spool

Inputs = Sequence[Array]
Progress = Callable[..., Iterable[Any]]  # as tqdm: given an iterable, a description and `total`

MOST_FITTED = 400  # further samples only set the ranges
_LEAST_TRIED, _MOST_TRIED = 4, 32  # samples in a trial
_TRIALS = 16  # that share the cost of one pass
_MOST_CALLS = 400_000  # of kernels in one pass over the samples, which take a few seconds
_FOLDS = 4
_FEW = 64  # a quarter of fewer than this is too little to judge by


def quietly(items: Iterable[Any], description: str, total: int) -> Iterable[Any]:
    return items


@dataclass(frozen=True)
class Samples:
    """Some of those in a spool. With `keep_state`, they are one recording."""

    spool: Spool[Inputs]
    indices: Sequence[int]
    keep_state: bool

    @staticmethod
    def chosen(every: Iterable[Inputs], count: int, keep_state: bool, calls: int) -> "Samples":
        """At random but always alike, since data is often sorted by class; or else the first."""
        order = range(count) if keep_state else _shuffled(count)
        taken = set(order[: _affordable(calls, _FEW, MOST_FITTED)])
        spool = Spool(sample for index, sample in enumerate(every) if index in taken)
        return Samples(
            spool, range(len(spool)) if keep_state else _shuffled(len(spool)), keep_state
        )

    def __len__(self) -> int:
        return len(self.indices)

    def __iter__(self) -> Iterator[Inputs]:
        return (self.spool[index] for index in self.indices)

    def for_trials(self, calls: int) -> "Samples":
        """The few that are run again for each node or layer whose error is measured alone."""
        count = _affordable(calls * _TRIALS, _LEAST_TRIED, _MOST_TRIED)
        return replace(self, indices=self.indices[:count])

    def splits(self) -> list[tuple["Samples", "Samples"]]:
        """Pairs of those to fit and those to hold aside. If they are few, each has its turn."""
        parts = [part.tolist() for part in np.array_split(self.indices, min(_FOLDS, len(self)))]
        return [
            (
                replace(self, indices=[index for index in self.indices if index not in held]),
                replace(self, indices=held),
            )
            for held in (parts if len(self) < _FEW else parts[-1:])
        ]


def _affordable(calls: int, least: int, most: int) -> int:
    return min(max(_MOST_CALLS // calls, least), most)


def _shuffled(count: int) -> Sequence[int]:
    return [int(index) for index in np.random.default_rng(0).permutation(count)]
