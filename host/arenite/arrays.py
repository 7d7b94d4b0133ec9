"""Changing an array's type without changing its values."""

import math
import operator
import struct
from itertools import accumulate, pairwise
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
    if isinstance(dtype, str) and dtype == "string":
        return _strings(values)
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


def to_int4(values: ArrayLike) -> Array:
    """As `convert` does. numpy has no such type, so they are held as int8."""
    given = convert(values, "int8")
    if (wrong := np.flatnonzero((given < -8) | (given > 7))).size:
        reason = f"{given.flat[wrong[0]]}, but int4 takes whole numbers from -8 to 7"
        raise UnrepresentableError(int(wrong[0]), reason)
    return given


def pack_int4(values: Array) -> bytes:
    """Two to a byte, the low half first, with no padding between rows."""
    halves = np.append(values.ravel(), np.int8(0)).view(np.uint8) & 15
    return bytes(halves[:-1:2] | halves[1::2] << 4)


def integer_range(dtype: DTypeLike) -> tuple[int, int]:
    if isinstance(dtype, str) and dtype == "int4":
        return -8, 7
    limits = np.iinfo(np.dtype(dtype).name)
    return limits.min, limits.max


def only_joins_or_splits(given: tuple[int, ...], wanted: tuple[int, ...]) -> bool:
    """Whether each run of axes with a common size is a single axis in one shape or the other."""
    one, other = ({1, *accumulate(shape, operator.mul)} for shape in (given, wanted))
    return not any(
        all(any(low < cut < high for cut in cuts) for cuts in (one, other))
        for low, high in pairwise(sorted(one & other))
    )


def blank(shape: tuple[int, ...], dtype: str) -> Array:
    """Zeros, or empty strings."""
    return np.full(shape, b"", object) if dtype == "string" else np.zeros(shape, dtype)


def type_name(array: Array) -> str:
    return "string" if array.dtype.kind in "SUO" else array.dtype.name


def _strings(values: ArrayLike) -> Array:
    """As bytes objects, since numpy's own string types drop NULs from the end."""
    given = values if isinstance(values, np.ndarray) else np.array(values, object)
    items = [item.encode() if isinstance(item, str) else item for item in given.ravel().tolist()]
    if not all(isinstance(item, bytes) for item in items):
        raise ValueError(f"{given.dtype} values cannot be used as strings")
    return np.array(items, object).reshape(given.shape)


def to_bytes(array: Array) -> bytes:
    """Strings are an int32 count N, then N + 1 int32 offsets from the start, then the text."""
    if array.dtype.kind != "O":
        return array.tobytes()
    items = array.ravel().tolist()
    offsets = accumulate(map(len, items), initial=4 * (len(items) + 2))
    return struct.pack(f"<{len(items) + 2}i", len(items), *offsets) + b"".join(items)


def from_bytes(data: bytes, dtype: str, shape: tuple[int, ...]) -> Array:
    if dtype == "int4":
        pairs = np.frombuffer(data, np.int8)
        return (np.stack([pairs << 4, pairs], -1) >> 4).ravel()[: math.prod(shape)].reshape(shape)
    if dtype != "string":
        return np.frombuffer(bytearray(data), dtype).reshape(shape)
    offsets = struct.unpack_from(f"<{math.prod(shape) + 1}i", data, 4)
    return np.array([data[start:end] for start, end in pairwise(offsets)], object).reshape(shape)
