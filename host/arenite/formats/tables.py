"""Reads a table from delimited text or from a workbook, as people and their programs save it.

An error's message reads on from the file's name and a colon.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from arenite import limits
from arenite.errors import InputError
from arenite.formats.files import read_bytes

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
SUFFIXES = (".csv", ".tsv", ".txt", ".data", ".dat", *WORKBOOKS)
_TOP_ROWS = 60  # which show the delimiter and the headings
_UNNAMED = re.compile(r"|unnamed: \d+")  # the headings of pandas' index
# A comma that cannot be one between thousands.
_DECIMAL_COMMA = re.compile(r"\d,(?!\d{3}(?![\deE]))\d|(?<![\d,.])(0|\d{4,}),\d")


class Row(NamedTuple):
    line: int
    cells: list[str]  # up to the last one that is filled


def is_table(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES


def number(cell: str) -> float | None:
    try:
        return float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return {"true": 1.0, "false": 0.0}.get(cell.lower())


def exact_number(cell: str) -> float | None:
    """An int if it is written as one, so that all of its 64 bits are kept."""
    return int(cell) if re.fullmatch(r"(?!-0+$)[-+]?\d{1,20}", cell) else number(cell)


def counts_up(cells: Sequence[str]) -> bool:
    """Whether the numbers among them are 0, 1, 2 and so on, which are pandas' own headings."""
    found = [value for value in map(number, cells) if value is not None]
    return found == list(range(len(found)))


class Table:
    """Its rows can be read many times. Those of a text file are not held, unless it is `whole`."""

    def __init__(self, path: Path, sheet: str | None = None, whole: bool = False) -> None:
        self.headings: list[str] = []
        self._path = path
        self._start = 0  # the last line that is passed over
        # What the numbers that have been read show of their decimal mark:
        self._comma_line: int | None = None  # the first with a comma inside one
        self._has_point = self._has_decimal_comma = False
        self._sheet = _read_sheet(path, sheet) if path.suffix.lower() in WORKBOOKS else None
        self._content = read_bytes(path, limits.TEXT_BYTES) if whole else None
        lines = islice(filter(str.strip, self._lines()), _TOP_ROWS) if self._sheet is None else ()
        self.delimiter = _delimiter([line[:2000] for line in lines])
        self.top = list(islice(self.rows(), _TOP_ROWS))
        widths = Counter(len(row.cells) for row in self.top)
        self.width = max(widths, key=lambda width: (widths[width], width), default=0)

    def rows(self) -> Iterator[Row]:
        """Those below the headings. Empty ones are left out."""
        lines = (line.strip() if self.delimiter == " " else line for line in self._lines())
        reader = csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True)
        text = ((reader.line_num, cells) for cells in reader)
        try:
            for line, found in text if self._sheet is None else enumerate(self._sheet, 1):
                cells = list(map(str.strip, found))
                while cells and not cells[-1]:
                    cells.pop()
                if cells and line > self._start:
                    yield Row(line, cells)
        except csv.Error as error:
            raise InputError(f"line {reader.line_num}: {error}.") from None
        if self._comma_line is not None and (self._has_point or not self._has_decimal_comma):
            raise InputError(
                f"line {self._comma_line} has a comma inside a number, which may mark decimals or "
                "thousands. Save it with one kind of decimal mark, and no thousands separator."
            )

    def skip_titles(self) -> None:
        """Passes over the rows above the first numbers. The last full one has the headings."""
        for row in self.top:
            filled = [number(cell) for cell in row.cells if cell]
            is_title = filled[0] is None and len(row.cells) < self.width and not self.headings
            if not (is_title or set(filled) == {None} or self._has_index(row)):
                return
            is_fuller = len(filled) >= sum(map(bool, self.headings))
            self.skip(row, as_headings=len(row.cells) >= self.width and is_fuller)

    def _has_index(self, row: Row) -> bool:
        """pandas leaves the corner empty, above its row numbers."""
        below = [other.cells[0] for other in self.top if other.line > row.line]
        return not row.cells[0] and bool(below) and all(below) and counts_up(row.cells)

    def skip(self, row: Row, as_headings: bool) -> None:
        self._start = max(self._start, row.line)
        if as_headings:
            self.headings = [row.cells[0].removeprefix("#").strip(), *row.cells[1:]]
            self.width = len(self.headings)

    def columns(self, skipped: Sequence[str] = ()) -> list[int]:
        """Those that have a heading. If none has, those that are not empty."""
        if self.headings:
            kept = {i for i, h in enumerate(self.headings) if not _UNNAMED.fullmatch(h.lower())}
        else:
            rows = [row.cells[: self.width] for row in self.top if row.line > self._start]
            kept = {i for cells in rows for i, cell in enumerate(cells) if cell}
        return sorted(kept - {self.column(name, "--skip-column") for name in skipped})

    def column(self, name: str, flag: str) -> int:
        """By its heading, by its position from 0, or as first or last."""
        if name.casefold() in (folded := [heading.casefold() for heading in self.headings]):
            return folded.index(name.casefold())
        try:
            return self.columns()[int({"first": "0", "last": "-1"}.get(name, name))]
        except (ValueError, IndexError):
            raise InputError(f"it has no column {name!r} for {flag}.") from None

    def numbers(self, row: Row, columns: Sequence[int]) -> list[float]:
        cells = [row.cells[i] if i < len(row.cells) else "" for i in columns]
        text = " ".join(cells)
        if "." in text:
            self._has_point = True
        if "," in text:
            self._comma_line = self._comma_line or row.line
            if _DECIMAL_COMMA.search(text):
                self._has_decimal_comma = True
        with suppress(ValueError):
            return list(map(float, cells))
        values = [value for value in map(number, cells) if value is not None]
        if len(values) < len(cells):
            i, cell = next(p for p in zip(columns, cells, strict=True) if number(p[1]) is None)
            place = f"column {self.headings[i]!r:.40}" if self.headings[i:] else f"value {i + 1}"
            raise InputError(
                f"line {row.line}, {place} is {cell!r:.40}; it needs a number such as -1.5. If "
                "the column is no input, name it with --skip-column."
            )
        return values

    def _lines(self) -> Iterator[str]:
        source = self._path.open("rb") if self._content is None else io.BytesIO(self._content)
        try:
            with io.TextIOWrapper(source, "utf-8-sig", newline="") as file:
                yield from file
        except UnicodeDecodeError:
            raise InputError("it is not UTF-8 text. Save it as CSV UTF-8.") from None


def _delimiter(lines: list[str]) -> str:
    """The one that sets the most numbers apart. A space only counts between numbers."""
    if any("\0" in line for line in lines):
        raise InputError("it is not UTF-8 text. Save it as CSV UTF-8.")

    def merit(mark: str) -> tuple[int, int]:
        cells = (line.replace('"', "").split(mark) for line in lines)
        counts = [sum(number(cell) is not None for cell in row) for row in cells]
        if mark == " ":
            return sum(count for count in counts if count > 1), 0
        return sum(counts), sum(mark in line for line in lines)

    return max("\t;|, ", key=merit)


def _read_sheet(path: Path, name: str | None) -> list[list[str]]:
    from python_calamine import CalamineWorkbook

    file = io.BytesIO(read_bytes(path, limits.TEXT_BYTES))
    try:
        book = CalamineWorkbook.from_filelike(file)
        found = (book.get_sheet_by_name(n, load_merged_cells=False) for n in book.sheet_names)
        sheets = {sheet.name: sheet.to_python(skip_empty_area=False) for sheet in found}
    except Exception as error:  # each format has its own kinds
        raise InputError(f"it cannot be read as a workbook ({error}).") from None
    numeric = [n for n in sheets if any(type(c) in (int, float) for r in sheets[n] for c in r)]
    if len(chosen := [n for n in sheets if n == name] if name else numeric or [*sheets]) != 1:
        raise InputError(f"its sheets are {[*sheets]}. Name the one to read with --sheet.")
    return [
        [str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell) for cell in row]
        for row in sheets[chosen[0]]
    ]
