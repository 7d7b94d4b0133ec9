"""Changing an array's type without changing its values."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Array = NDArray[Any]


class UnrepresentableError(ValueError):
    """The element at flat `index` has no equal in the type asked for."""

    def __init__(self, index: int, reason: str) -> None:
        super().__init__(f"element {index} is {reason}")
        self.index = index
        self.reason = reason


def convert(values: ArrayLike, dtype: DTypeLike) -> Array:
    """A copy of `values` as `dtype`. Floats are rounded to it; nothing is cut or wrapped."""
    given, wanted = np.asarray(values), np.dtype(dtype)
    if given.dtype == wanted:
        return given.copy()
    if given.dtype.kind not in ("biufOc" if wanted.kind == "c" else "biufO"):
        raise ValueError(f"{given.dtype} values cannot be used as {wanted}")
    with np.errstate(all="ignore"):
        if wanted.kind in "fc":
            wrong = np.isinf(given.astype(wanted)) & np.isfinite(given.astype(complex))
            rule = f"too large for {wanted}"
        else:
            low, high = (0, 1) if wanted.kind == "b" else integer_range(wanted)
            wrong = np.asarray((given < low) | (given >= high + 1) | (given % 1 != 0))
            rule = f"but {wanted} takes whole numbers from {low} to {high}"
        if wrong.any():
            index = int(np.flatnonzero(wrong)[0])
            raise UnrepresentableError(index, f"{given.flat[index]}, {rule}")
        return given.astype(wanted)


def integer_range(dtype: DTypeLike) -> tuple[int, int]:
    limits = np.iinfo(np.dtype(dtype).name)
    return limits.min, limits.max
