"""Compares tensors, and shows where they differ."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from arenite.arrays import Array, convert, type_name

_SHOWN = 5


@dataclass(frozen=True)
class Mismatch:
    message: str
    wrong: Array | None = None  # True at each element that differs, if the shapes agree


def compare(actual: Array, expected: Array, atol: float) -> Mismatch | None:
    """Integers must be equal, and real or complex values within `atol`. NaN equals NaN."""
    if actual.shape != expected.shape:
        return Mismatch(f"the shape is {list(actual.shape)}; expected {list(expected.shape)}")
    inexact = actual.dtype.kind in "fc" or expected.dtype.kind in "fc"
    if inexact:
        with np.errstate(all="ignore"):
            wrong = ~np.isclose(actual, expected, rtol=0, atol=atol, equal_nan=True)
    else:
        wrong = actual != expected
    wrong = np.asarray(wrong)
    count = int(wrong.sum())
    if count == 0:
        return None
    beyond = f" by more than {atol:g}" if inexact and atol else ""
    lines = [f"{count} of {actual.size} elements differ{beyond}:"]
    for flat in np.flatnonzero(wrong)[:_SHOWN]:
        index = [int(i) for i in np.unravel_index(flat, actual.shape)]
        lines.append(
            f"  at {index}: expected {expected.flat[flat]!s}, actual {actual.flat[flat]!s}"
        )
    if count > _SHOWN:
        lines.append(f"  and {count - _SHOWN} more")
    return Mismatch("\n".join(lines), wrong)


def assert_close(actual: ArrayLike, expected: ArrayLike, atol: float = 1e-5) -> None:
    """Fails, showing where, unless the shapes are equal and the values match.

    Integers match exactly. Real and complex values match within `atol`, and NaN matches NaN.
    """
    __tracebackhide__ = True
    found, wanted = np.asarray(actual), np.asarray(expected)
    if type_name(found) == "string":
        found, wanted = convert(found, "string"), convert(expected, "string")
    if found.dtype.kind in "fc" and wanted.dtype.kind in ("biuf", "biufc")[found.dtype.kind == "c"]:
        with np.errstate(over="ignore"):
            wanted = wanted.astype(found.dtype)  # a literal such as 1000.1 is a float64
    if mismatch := compare(found, wanted, atol):
        raise AssertionError(mismatch.message)
