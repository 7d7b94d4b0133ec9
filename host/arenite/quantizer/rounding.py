"""Chooses a layer's integer weights so that its output is close to the float layer's.

The weights are first refitted to the quantized input by ridge regression. They are then rounded
one input at a time, and those not yet rounded make up for each error, as in GPTQ (Frantar and
others, 2022). Every array here has the layer's groups on its first axis.
"""

import numpy as np

from arenite.arrays import Array
from arenite.quantizer.constants import nearest_codes, weight_range

_MOST_DEPTH = 2048  # inputs to a sum, beyond which their covariance would take too long
_DAMPING = 0.01  # the share of the mean variance that is added to each, as in GPTQ
_SWEEPS = 2  # over all the codes, once they are rounded
_BATCH = 2**20  # values, which are gathered before they are multiplied
_CLIPPINGS = np.linspace(1, 0.3, 29)  # the shares of a channel's largest weight that are tried
_NEARBY = np.linspace(0.85, 1.3, 16).tolist()  # the multiples of the likely scale that are tried
_MOST_WORK = 2**25  # multiplications in rounding a layer, up to which it is done for each of those


class Moments:
    """Of the quantized patches that a layer gets, and of the error that they cause in its sums."""

    def __init__(self, weights: Array, with_covariances: bool) -> None:
        groups, outputs, depth = weights.shape
        self.weights, self.count = weights, 0
        self.has_covariances = with_covariances and depth <= _MOST_DEPTH
        self._inputs, self._errors = np.zeros((groups, 1, depth)), np.zeros((groups, 1, outputs))
        self._squares = self._products = np.zeros(1)
        self._waiting: list[tuple[Array, Array]] = []

    def add(self, exact: Array, quantized: Array) -> None:
        self._waiting.append((exact, quantized))
        self.count += exact.shape[1]
        if len(self._waiting) * exact.size >= _BATCH:
            self._gather()

    def _gather(self) -> None:
        if not self._waiting:
            return
        exact, inputs = (
            np.concatenate(each, 1, dtype=float) for each in zip(*self._waiting, strict=True)
        )
        errors, self._waiting = (exact - inputs) @ self.weights.transpose(0, 2, 1), []
        self._inputs += inputs.sum(1, keepdims=True)
        self._errors += errors.sum(1, keepdims=True)
        if self.has_covariances:
            self._squares = self._squares + inputs.transpose(0, 2, 1) @ inputs
            self._products = self._products + inputs.transpose(0, 2, 1) @ errors

    def covariances(self) -> tuple[Array, Array]:
        """Of the inputs with themselves, and with the errors."""
        self._gather()
        mean = self._inputs.transpose(0, 2, 1) / self.count
        squares = self._squares - mean * self._inputs
        return squares / self.count, (self._products - mean * self._errors) / self.count

    def mean_error(self, weights: Array) -> Array:
        """By output channel, what the bias must make up for if the layer has these weights."""
        self._gather()
        total = self._errors + self._inputs @ (self.weights - weights).transpose(0, 2, 1)
        return np.asarray(total.ravel() / self.count)


def best_scales(weights: Array, importance: Array, dtype: str, shared: bool) -> Array:
    """One for each output channel, all equal if they are `shared`. With only 16 codes, it pays to
    clip the largest weights. `importance` weighs each input's errors."""
    high = weight_range(dtype)[1]
    axes = (0, 1, 2) if shared else (2,)
    widest = np.abs(weights).max(axes, keepdims=True).clip(np.finfo(np.float32).tiny) / high
    if dtype == "int4":
        errors = []
        for share in _CLIPPINGS:
            scales = widest * share
            error = nearest_codes(weights, scales, dtype) * scales - weights
            errors.append((importance * error**2).sum(axes, keepdims=True))
        widest = widest * _CLIPPINGS[np.argmin(errors, 0)]
    return np.broadcast_to(widest, (*weights.shape[:2], 1))


def rounded(moments: Moments, dtype: str, floor: Array, shared: bool) -> tuple[Array, Array]:
    """The codes, and their scales, which are no finer than `floor`."""
    weights, floor = moments.weights, floor.max() if shared else floor
    if not moments.has_covariances:
        scales = np.maximum(best_scales(weights, np.ones(1), dtype, shared), floor).astype("f4")
        return nearest_codes(weights, scales, dtype), scales
    covariance, with_errors = moments.covariances()
    hessian = _damped(covariance, moments.count)
    weights = weights + np.linalg.solve(hessian, with_errors).transpose(0, 2, 1)
    likely = best_scales(weights, np.einsum("gii->gi", hessian)[:, None], dtype, shared)

    # Which scale is best shows only after the rounding, so int4 tries some on either side too.
    is_quick = weights.size * weights.shape[2] <= _MOST_WORK
    shares = _NEARBY if dtype == "int4" and is_quick else [1]
    scales = np.stack([np.maximum(likely * share, floor) for share in shares], 1).astype("f4")
    steps = (weights[:, None] / scales).reshape(len(weights), -1, weights.shape[2])
    codes = _compensated(steps, hessian, *weight_range(dtype))
    codes = _polished(codes, steps, hessian, *weight_range(dtype))
    costs = ((codes - steps) @ hessian * (codes - steps)).sum(2).reshape(scales.shape) * scales**2
    best = np.argmin(costs.sum(2, keepdims=True) if shared else costs, 1, keepdims=True)
    codes = codes.reshape(*scales.shape[:3], -1)
    return np.take_along_axis(codes, best, 1)[:, 0], np.take_along_axis(scales, best, 1)[:, 0]


def _damped(covariance: Array, count: int) -> Array:
    """With few rows for each input, most of their correlations are chance, and are not trusted."""
    variances, depth = np.einsum("gii->gi", covariance), covariance.shape[1]
    typical = variances.mean(1, keepdims=True)
    typical = np.where(typical > 1e-20, typical, 1)
    damping = _DAMPING * typical + depth / count * (variances + typical) / 4
    return np.asarray(covariance + damping[:, None] * np.eye(depth))


def _compensated(steps: Array, hessian: Array, low: int, high: int) -> Array:
    """Rounds the inputs that vary most first, while the most others are left to make up for it."""
    order = np.argsort(-np.einsum("gii->gi", hessian), kind="stable")
    hessian = np.take_along_axis(
        np.take_along_axis(hessian, order[:, None], 2), order[..., None], 1
    )
    factor = np.linalg.cholesky(np.linalg.inv(hessian))
    steps = np.take_along_axis(steps, order[:, None], 2).transpose(0, 2, 1)
    codes, errors = np.zeros(steps.shape), np.zeros(steps.shape)
    for k in range(steps.shape[1]):
        wanted = steps[:, k] - (factor[:, k : k + 1, :k] @ errors[:, :k])[:, 0]
        codes[:, k] = np.rint(wanted).clip(low, high)
        errors[:, k] = (wanted - codes[:, k]) / factor[:, k, k, None]
    return np.take_along_axis(codes.transpose(0, 2, 1), np.argsort(order)[:, None], 2)


def _polished(codes: Array, steps: Array, hessian: Array, low: int, high: int) -> Array:
    """Each code in turn becomes the best one, now that all the others are known."""
    errors = (codes - steps).transpose(0, 2, 1).copy()
    for k in [*range(steps.shape[2])] * _SWEEPS:
        slope = (hessian[:, k : k + 1] @ errors)[:, 0] / hessian[:, k, k, None]
        codes[..., k] = np.rint(codes[..., k] - slope).clip(low, high)
        errors[:, k] = codes[..., k] - steps[..., k]
    return codes
