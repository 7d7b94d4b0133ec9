"""Reads a tensor's values, flat, from a CSV file."""

import math
import re
from bisect import bisect
from pathlib import Path

import numpy as np

from arenite.arrays import Array, UnrepresentableError, convert
from arenite.errors import InputError
from arenite.formats.files import read_text
from arenite.graph import TensorSpec

_FIELD = re.compile(r'[^\s,;"]+')
_HEADING = re.compile(r"\D{2}|[^\W\d]|\D$")  # unlike a number that is only misspelt
_WORDS = {"true": 1, "false": 0}


def read_values(path: Path, tensor: TensorSpec) -> Array:
    """Commas, semicolons, white space and line ends all separate values.

    Lines before the first value that start with a word are headings.
    """
    values: list[int | float] = []
    starts: list[int] = []  # for each line, the count of values before it
    heading, wanted = "", math.prod(tensor.shape)

    def place(index: int) -> str:
        line = bisect(starts, index)
        return f"{path.name}, line {line}, value {index - starts[line - 1] + 1}"

    for line_number, line in enumerate(read_text(path).splitlines(), 1):
        starts.append(len(values))
        fields = _FIELD.findall(line)
        if not values and fields and _HEADING.match(fields[0]) and _number(fields[0]) is None:
            heading = (
                f" Line {line_number}, which starts with {fields[0]!r:.40}, counts as a heading."
            )
            continue
        if re.search(r"\d,\d", line) and re.search(r'[;\t]|"[^",]+,[^",]+"', line.strip()):
            raise InputError(
                f"{path.name}, line {line_number} has a comma inside a number. "
                "Write decimals with a point, and thousands with no separator."
            )
        for field in fields:
            if (number := _number(field)) is None:
                raise InputError(
                    f"{place(len(values))} is {field!r:.40}; it needs a number such as -1.5."
                )
            values.append(number)
    if len(values) != wanted:
        where = (
            f"The first extra is at {place(wanted)}"
            if 0 <= wanted < len(values)
            else f"It ends after {len(starts)} line(s)"
        )
        raise InputError(
            f"{path.name} has {len(values)} values; its tensor has shape {list(tensor.shape)}, "
            f"which needs {wanted}. {where}.{heading}"
        )
    try:
        return convert(np.array(values, object), tensor.dtype).reshape(tensor.shape)
    except UnrepresentableError as error:
        raise InputError(f"{place(error.index)} is {error.reason}.") from None


def _number(field: str) -> int | float | None:
    try:
        real = float(field)
    except ValueError:
        return _WORDS.get(field.lower())
    exact = math.isfinite(real) and real != 0 and re.fullmatch(r"[-+]?\d{1,400}", field)
    return int(field) if exact else real
