"""The area under the ROC curve, in memory that does not grow with the number of samples."""

import math

import numpy as np

from arenite.arrays import Array

_MOST_SCORES = 16_384  # that differ. Up to here, the area is exact.
_GROUPS = 4096  # of equal size, into which neighbouring scores are then merged


class Ranking:
    """Counts the negative and the positive samples that have each score."""

    def __init__(self) -> None:
        self._counts: dict[float, list[int]] = {}

    def add(self, score: float, positive: bool) -> None:
        self._counts.setdefault(float(score), [0, 0])[1 if positive else 0] += 1
        if len(self._counts) > _MOST_SCORES:
            scores, counts = self._in_order()
            before = np.cumsum(counts.sum(1)) - counts.sum(1)
            _, starts = np.unique(before * _GROUPS // counts.sum(), return_index=True)
            middles = scores[(starts + np.append(starts[1:], len(scores))) // 2]
            merged = np.add.reduceat(counts, starts)
            self._counts = dict(zip(middles.tolist(), merged.tolist(), strict=True))

    def auc(self) -> float | None:
        """The chance that a positive outranks a negative, with a tie as half. It needs both."""
        negatives, positives = self._in_order()[1].T
        if not (pairs := int(negatives.sum()) * int(positives.sum())):
            return None
        return float(positives @ (np.cumsum(negatives) - negatives / 2) / pairs)

    def is_upside_down(self) -> bool:
        """Whether the area is three standard deviations below that of random scores."""
        if (area := self.auc()) is None:
            return False
        negatives, positives = map(int, self._in_order()[1].sum(0))
        return area < 0.5 - 3 * math.sqrt((negatives + positives + 1) / 12 / negatives / positives)

    def _in_order(self) -> tuple[Array, Array]:
        scores = sorted(self._counts)
        counts = np.array([self._counts[score] for score in scores], np.int64)
        return np.array(scores), counts.reshape(-1, 2)
