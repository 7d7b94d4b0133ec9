"""Samples from numpy's files: a .npz with `x` and `y`, or a .npy with its labels beside it."""

import csv
import re
import zipfile
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from arenite.arrays import Array
from arenite.errors import InputError
from arenite.formats.datasets.samples import Dataset, Label, Labels, Sample, parse_label
from arenite.formats.datasets.tables import read_label_column
from arenite.formats.files import read_text
from arenite.formats.npy import decoding, read_rows


def array_names(inputs: int) -> list[str]:
    """Those of the arrays in a .npz that feed a model with so many inputs."""
    return ["x"] if inputs == 1 else [f"x{k}" for k in range(inputs)]


def read_archive(path: Path, inputs: int) -> Dataset:
    keys = array_names(inputs)
    with decoding("savez"), zipfile.ZipFile(path) as archive:
        members = {name.removesuffix(".npy"): name for name in archive.namelist()}
    by_letter = {key.lower(): name for key, name in members.items()}
    if not {*keys, "y"} <= set(by_letter):
        raise InputError(
            f"it has the arrays {', '.join(members) or '(none)'}; it needs {', '.join(keys)} and "
            f"y. Save it with numpy.savez(file, {'=samples, '.join(keys)}=samples, y=labels)."
        )

    def rows(key: str) -> Iterator[Array]:
        with decoding("savez"), zipfile.ZipFile(path) as zipped, zipped.open(by_letter[key]) as f:
            yield from read_rows(f)

    return _paired([partial(rows, key) for key in keys], lambda: map(_label, rows("y")))


def read_array(path: Path, labels: Path | None) -> Dataset:
    beside = labels or _labels_beside(path)

    def rows(file: Path) -> Iterator[Array]:
        with file.open("rb") as opened, decoding("save"):
            yield from read_rows(opened)

    def each_label() -> Iterator[Label]:
        try:
            if beside.suffix.lower() == ".npy":
                yield from map(_label, rows(beside))
            else:
                yield from read_label_column(beside) or _lines(beside)
        except InputError as error:
            raise InputError(f"its labels, {beside.name}: {error}") from None

    found = _paired([partial(rows, path)], each_label)
    found.notes.extend([f"The labels are from {beside.name}."] * (labels is None))
    return found


def _labels_beside(path: Path) -> Path:
    """x_test.npy goes with y_test.npy, and any file with NAME_labels or with labels."""
    stem = path.stem.lower()
    twin = re.sub(r"(?<![a-z])x(?![a-z])", "y", stem)
    stems = [twin] * (twin != stem) + [f"{stem}_labels", f"{stem}.labels", "labels", "y"]
    files = {file.name.lower(): file for file in path.parent.iterdir() if file != path}
    for name in (stem + suffix for stem in stems for suffix in (".npy", ".csv", ".txt")):
        if name in files:
            return files[name]
    raise InputError(
        f"there are no labels beside it, such as {stems[0]}.npy. Name their file with --labels."
    )


def _lines(path: Path) -> Iterator[Label]:
    """One label to a line, under an optional heading."""
    rows = (
        [cell for cell in row if cell.strip()] for row in csv.reader(read_text(path).splitlines())
    )
    for number, row in enumerate(rows, 1):
        if len(row) > 1:
            raise InputError(
                f"line {number} has {len(row)} values; it needs one label. Or put the heading "
                "label over the right column."
            )
        if row and not (number == 1 and row[0].strip().lower() in ("labels", "y")):
            yield parse_label(row[0])


def _label(row: Array) -> Label:
    if row.dtype.kind in "US" and row.size == 1:
        text = row.item()
        return parse_label(text if isinstance(text, str) else text.decode(errors="replace"))
    if row.dtype.kind not in "biuf":
        raise InputError(
            f"its labels are {row.dtype}{list(row.shape)}; they need numbers or names."
        )
    return row.astype(np.float64)


def _paired(
    inputs: Sequence[Callable[[], Iterator[Array]]], each: Callable[[], Iterator[Label]]
) -> Dataset:
    labels = Labels()
    for index, label in enumerate(each()):
        labels.add(label, f"sample {index}")
    for rows in inputs:  # to read them all also finds a damaged file before the run
        if (count := sum(1 for _ in rows())) != labels.count:
            raise InputError(
                f"it has {count:,} samples and {labels.count:,} labels. Each sample needs one. "
                "In an array, the first axis must count the samples."
            )

    def samples() -> Iterator[Sample]:
        values = zip(*(rows() for rows in inputs), strict=True)
        for index, (given, label) in enumerate(zip(values, each(), strict=True)):
            yield Sample(f"sample {index}", given, label)

    return Dataset(labels, samples)
