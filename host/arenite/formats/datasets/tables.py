"""Samples from a CSV file, as a spreadsheet saves it: one to a row, under a row of headings."""

import csv
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import numpy as np

from arenite.arrays import Array
from arenite.errors import InputError
from arenite.formats.datasets.samples import Dataset, Label, Labels, Sample, parse_label

_LABEL = re.compile(r"label([ _.]?\d+)?", re.I)
_ROW_NUMBERS = re.compile(r"|Unnamed: \d+")  # the headings of pandas' index
_MOST_TITLE_LINES = 50
_COMMA_IN_NUMBER = re.compile(r"\d,\d")
# A comma that cannot be one between thousands.
_DECIMAL_COMMA = re.compile(r"\d,(?!\d{3}(?![\deE]))\d|(?<![\d,.])(0|\d{4,}),\d")


@dataclass
class _Table:
    path: Path
    delimiter: str
    heading_line: int
    headings: list[str]
    labels: list[int]  # of columns
    values: list[int]

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """With their line numbers. Empty ones are left out."""
        reader = csv.reader(
            islice(_lines(self.path), self.heading_line, None), delimiter=self.delimiter
        )
        try:
            for row in reader:
                line, width = self.heading_line + reader.line_num, len(self.headings)
                if not "".join(row).strip():
                    continue
                if len(row) < width or "".join(row[width:]).strip():
                    raise InputError(
                        f"line {line} has {len(row)} cells, and the headings in line "
                        f"{self.heading_line} have {width}."
                    )
                yield line, row
        except csv.Error as error:
            raise InputError(f"line {self.heading_line + reader.line_num}: {error}.") from None

    def numbers(self, line: int, row: list[str], columns: list[int]) -> Array:
        cells = [row[i].replace(",", ".").replace("\N{MINUS SIGN}", "-") for i in columns]
        try:
            return np.array(cells, np.float64)
        except ValueError:
            return np.array(
                [self._number(line, i, row[i], c) for i, c in zip(columns, cells, strict=True)]
            )

    def _number(self, line: int, column: int, cell: str, plain: str) -> float:
        try:
            return float({"true": "1", "false": "0"}.get(plain.strip().lower(), plain))
        except ValueError:
            raise InputError(
                f"line {line}, column {self.headings[column]!r:.40} is {cell!r:.40}; it needs a "
                "number such as -1.5. If the column is no input, name it with --skip-column."
            ) from None

    def label(self, line: int, row: list[str]) -> Label:
        if len(self.labels) > 1:
            return self.numbers(line, row, self.labels)
        cell = row[self.labels[0]]
        number = parse_label(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
        return cell.strip() if isinstance(number, str) else number


def read_table(path: Path, skipped: Collection[str]) -> Dataset:
    if table := _find_headings(path, skipped):
        return _dataset(table)
    raise InputError(
        "it has no column named label. Put a row of headings above the samples, with label over "
        "the column of right answers."
    )


def read_label_column(path: Path) -> Iterator[Label] | None:
    """None if the file has no column named label. Its other columns may hold anything."""
    if not (table := _find_headings(path, (), alone=True)):
        return None
    return (sample.label for sample in _dataset(replace(table, values=[])).samples())


def _dataset(table: _Table) -> Dataset:
    labels, whole = Labels(), True
    first: dict[str, int] = {}  # the line where each way of writing a number first shows
    for line, row in table.rows():
        values, label = table.numbers(line, row, table.values), table.label(line, row)
        whole = whole and bool((np.abs(values) < 2**53).all() and (values % 1 == 0).all())
        labels.add(label, f"line {line}")
        text = " ".join(row[i] for i in table.values + table.labels * (not isinstance(label, str)))
        if "." in text:
            first.setdefault("point", line)
        if "," in text and _COMMA_IN_NUMBER.search(text):
            first.setdefault("comma", line)
            first |= {"decimal": line} if "decimal" in first or _DECIMAL_COMMA.search(text) else {}
    if "comma" in first and ("point" in first or "decimal" not in first):
        raise InputError(
            f"line {first['comma']} has a comma inside a number, which may mark decimals or "
            "thousands. Save it with one kind of decimal mark, and no thousands separator."
        )

    def samples() -> Iterator[Sample]:
        for line, row in table.rows():
            values = table.numbers(line, row, table.values)
            values = values.astype(np.int64) if whole else values
            yield Sample(f"line {line}", (values,), table.label(line, row))

    moved = table.values != sorted(table.values)
    return Dataset(labels, samples, ["The columns were put in the order of their numbers."] * moved)


def _lines(path: Path) -> Iterator[str]:
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            yield from file
    except UnicodeDecodeError:
        raise InputError("it is not UTF-8 text. Save it as CSV UTF-8.") from None


def _by_number(headings: list[str], columns: list[int]) -> list[int]:
    """Columns that differ only in a number, such as p0 to p63, go in the order of those numbers."""
    parts = {i: m.groups() for i in columns if (m := re.fullmatch(r"(\D*)(\d{1,9})", headings[i]))}
    if len(parts) < len(columns) or len({stem for stem, _ in parts.values()}) > 1:
        return columns
    return sorted(columns, key=lambda i: int(parts[i][1]))


def _find_headings(path: Path, skipped: Collection[str], alone: bool = False) -> _Table | None:
    """They are the first line that has a cell named `label`, which also tells the delimiter.

    With `alone`, that may be the only cell, but then has no number: LABEL_0 is a class's name.
    """
    for line, text in enumerate(islice(_lines(path), _MOST_TITLE_LINES), 1):
        for delimiter in ",;\t|":
            cells = [cell.strip('" \r\n\xa0').lower() for cell in text.split(delimiter)]
            among_others = len(cells) > 1 and any(map(_LABEL.fullmatch, cells))
            if not (among_others or (alone and cells == ["label"])):
                continue
            row = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True))
            headings = [cell.strip() for cell in row]
            while not headings[-1]:
                headings.pop()
            folded, unwanted = [h.casefold() for h in headings], {s.casefold() for s in skipped}
            if missing := unwanted - set(folded):
                raise InputError(
                    f"it has no column {min(missing)!r} for --skip-column to leave out."
                )
            kept = [
                i
                for i, heading in enumerate(headings)
                if folded[i] not in unwanted and not _ROW_NUMBERS.fullmatch(heading)
            ]
            labels = [i for i in kept if _LABEL.fullmatch(headings[i])]
            if labels:
                values = [i for i in kept if i not in labels]
                labels, values = _by_number(headings, labels), _by_number(headings, values)
                return _Table(path, delimiter, line, headings, labels, values)
    return None
