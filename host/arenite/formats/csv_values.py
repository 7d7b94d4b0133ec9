"""Reads a tensor's values, flat, from a CSV file."""

import csv
import math
import re
from pathlib import Path

import numpy as np

from arenite.arrays import Array, UnrepresentableError, convert
from arenite.errors import InputError
from arenite.graph import TensorSpec

_WORDS = {"true": 1, "false": 0}


def read_values(path: Path, tensor: TensorSpec) -> Array:
    """Commas, semicolons, white space and line ends all separate values.

    Lines before the first value that start with a word are headings.
    """
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path.name} is not UTF-8 text. Save it as CSV (UTF-8).") from None
    values: list[int | float] = []
    places: list[str] = []
    heading = ""
    for line_number, line in enumerate(text.splitlines(), 1):
        (cells,) = csv.reader([re.sub(r"[;\s]", ",", line)])
        fields = [cell.strip(",") for cell in cells if cell.strip(",")]
        numbers = [_number(field) for field in fields]
        if not values and numbers[:1] == [None]:
            heading = f" Line {line_number}, which starts with {fields[0]!r}, counts as a heading."
            continue
        if re.search(r"\d,\d", line) and re.search(r"[;\t]", line.strip()):
            raise InputError(
                f"{path.name}, line {line_number} has both commas and semicolons or tabs. "
                "Write decimals with a point, and thousands with no separator."
            )
        for column, (field, number) in enumerate(zip(fields, numbers, strict=True), 1):
            places.append(f"{path.name}, line {line_number}, value {column}")
            if number is None:
                raise InputError(f"{places[-1]} is {field!r}; it needs a number such as -1.5.")
            values.append(number)
    if len(values) != math.prod(tensor.shape):
        raise InputError(
            f"{path.name} has {len(values)} values; its tensor has shape {list(tensor.shape)}, "
            f"which needs {math.prod(tensor.shape)}.{heading}"
        )
    try:
        return convert(np.array(values, object), tensor.dtype).reshape(tensor.shape)
    except UnrepresentableError as error:
        raise InputError(f"{places[error.index]} is {error.reason}.") from None


def _number(field: str) -> int | float | None:
    try:
        real = float(field)
    except ValueError:
        return _WORDS.get(field.lower())
    exact = math.isfinite(real) and real != 0 and re.fullmatch(r"[-+]?\d+", field)
    return int(field) if exact else real
