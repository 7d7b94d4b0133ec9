"""Reads long recordings in blocks: sounds, arrays and tables, or a folder of them."""

import math
import zipfile
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from numpy.typing import ArrayLike

from arenite.arrays import Array
from arenite.errors import InputError, about
from arenite.formats import npy, tables
from arenite.measure.evaluate.data import arrays, folders, naming, sounds
from arenite.measure.evaluate.data.durations import FEATURES, USUAL_RATES
from arenite.measure.evaluate.data.samples import Medium, Wanted
from arenite.measure.evaluate.events.logs import Log
from arenite.measure.evaluate.events.steps import Step
from arenite.measure.evaluate.feeding import SHORTEST_SOUND

_BLOCK_VALUES = 1 << 16
_MOST_RATE_RATIO = 1.25  # between the fastest and the slowest of the recordings in a folder
_KINDS = ("sounds", "arrays", "tables")


@dataclass(frozen=True)
class Recording:
    name: str  # its path in the folder, or else its file's name
    blocks: Callable[[], Iterator[Array]]  # of rows. Each call starts again.
    rate: float  # rows in a second
    start: float = 0  # the time of its first row


@dataclass
class Recordings:
    each: list[Recording] = field(default_factory=list)
    medium: Medium = "numbers"
    left_out: int = 0  # files


def is_sound_file(source: Path | ArrayLike) -> bool:
    return isinstance(source, Path) and source.is_file() and sounds.is_sound(source.suffix)


def has_no_labels(source: Path | ArrayLike, step: Step, wanted: Wanted) -> bool:
    """Whether nothing about the data says that it is labelled samples."""
    if wanted.labels is not None or wanted.label_column is not None:
        return False
    if not isinstance(source, Path):
        return True
    if source.is_dir():
        files = (file for file in folders.files_in(source) if folders.kind_of(file.suffix))
        has_classes = any(file.parts[1:] or "." in file.stem for file in files)
        return not (has_classes or (source / "info.labels").exists())
    with suppress(InputError):
        naming.labels_beside(source)  # which raises if there are none
        return False
    if source.suffix.lower() == ".npz":
        return len(_members(source)) == 1
    if tables.is_table(source):
        log = Log(source, wanted)
        return not log.has_labels and step.rows((len(log.columns),)) > 0
    return source.suffix.lower() == ".npy"


def open_recordings(
    source: Path | ArrayLike,
    step: Step,
    wanted: Wanted,
    notes: list[str],
    others: Collection[Path] = (),
) -> Recordings:
    """`others` are files that may lie among them. An error reads on from the data's name."""
    rate = wanted.sample_rate
    if not isinstance(source, Path):
        blocks = partial(_blocks_in_memory, arrays.as_array(source))
        return Recordings([Recording("data", blocks, _required(rate))])
    if not source.exists():
        raise InputError("there is no such file or folder.")
    found = Recordings()
    if source.is_dir():
        root, (files, found.left_out) = source, _recordings_in(source, others, notes)
    else:
        root, files = source.parent, [Path(source.name)]
    if sounds.is_sound(files[0].suffix):
        found.medium = "sounds"
        rate = rate or _rate_of_sounds([root / file for file in files], step, notes)
    for file in files:
        with about_one_of(files, file.as_posix()):
            found.each.append(_open(root / file, file.as_posix(), step, wanted, rate, notes))
    if max(rates := [each.rate for each in found.each]) > _MOST_RATE_RATIO * min(rates):
        raise InputError(
            f"its tables have from {min(rates):.4g} to {max(rates):.4g} rows a second. Save all at "
            "the model's rate."
        )
    return found


def about_one_of(several: Collection[object], name: str) -> AbstractContextManager[None]:
    """A single recording has been named already, as the data."""
    return about(name) if len(several) > 1 else nullcontext()


def _recordings_in(
    root: Path, others: Collection[Path], notes: list[str]
) -> tuple[list[Path], int]:
    """Tables beside sounds or arrays are no recordings. Also counts the files that are left out."""
    known = {path.resolve() for path in others}
    files = [file for file in folders.files_in(root) if (root / file).resolve() not in known]
    kinds = Counter(folders.kind_of(file.suffix) for file in files)
    kind = next((kind for kind in _KINDS if kinds[kind]), None)
    if kind is None:
        raise InputError("it holds no recording: no sound, no .npy file and no table.")
    if rest := [file for file in files if folders.kind_of(file.suffix) != kind]:
        notes.append(f"{len(rest):,} file(s) were left out, such as {rest[0].as_posix()}.")
    return [file for file in files if folders.kind_of(file.suffix) == kind], len(rest)


def _open(
    path: Path, name: str, step: Step, wanted: Wanted, rate: float | None, notes: list[str]
) -> Recording:
    if sounds.is_sound(path.suffix):
        channels, rate = _channels(path, step, notes), _required(rate)
        if rate < 1:
            raise InputError(f"--sample-rate is {rate:g}; a sound needs 1 or more.")
        return Recording(name, partial(_blocks_of_sound, path, rate, channels), rate)
    if path.suffix.lower() in (".npy", ".npz"):
        return Recording(name, partial(_blocks_of_array, path), _required(rate))
    if not tables.is_table(path):
        raise InputError("a recording needs to be a sound, a .npy, .npz, .csv or .xlsx file.")
    log = Log(path, wanted)
    rate, start = log.timing(rate)
    return Recording(name, log.blocks, _required(rate), start)


def _required(rate: float | None) -> float:
    if rate is None:
        raise InputError(
            "it is taken as a recording, and does not say how many rows make a second. Give that "
            "as --sample-rate, such as 100 for a row every 10 ms. If it is samples, give --labels."
        )
    return rate


def _blocks_in_memory(array: Array) -> Iterator[Array]:
    rows = array[0] if len(array) == 1 and array.ndim > 1 else array
    count = max(1, _BLOCK_VALUES // max(1, math.prod(rows.shape[1:])))
    return (rows[start : start + count] for start in range(0, len(rows), count))


def _members(path: Path) -> list[str]:
    with npy.decoding("savez"), zipfile.ZipFile(path) as archive:
        return archive.namelist()


def _blocks_of_array(path: Path) -> Iterator[Array]:
    if path.suffix.lower() == ".npy":
        with path.open("rb") as file, npy.decoding("save"):
            yield from npy.read_blocks(file, _BLOCK_VALUES)
        return
    if len(members := _members(path)) != 1:
        raise InputError(f"it has {len(members)} arrays. Save a recording alone, with numpy.save.")
    with npy.decoding("savez"), zipfile.ZipFile(path) as archive, archive.open(members[0]) as one:
        yield from npy.read_blocks(one, _BLOCK_VALUES)


def _rate_of_sounds(paths: list[Path], step: Step, notes: list[str]) -> int:
    """Their own, unless the length of the model's input speaks against it."""
    rates = {}
    for path in paths:
        with sounds.opened(path) as sound:
            rates[int(sound.samplerate)] = path.name
    (rate, name), *others = rates.items()
    way_out = "Give the model's rate with --sample-rate."
    if others:
        raise InputError(
            f"{name} is at {rate:,} Hz, and {others[0][1]} at {others[0][0]:,} Hz. {way_out}"
        )
    length = step.window or max(step.shape)
    is_odd = length * 1000 % rate or (length in USUAL_RATES and length != rate)
    if is_odd and step.extent >= SHORTEST_SOUND:
        raise InputError(
            f"at its {rate:,} Hz, the model's {length:,} samples would last {length / rate:.4g} s, "
            f"so the model may be for another rate. {way_out} {FEATURES}"
        )
    notes.append(f"The sounds are at {rate:,} Hz. For another rate, give --sample-rate.")
    return rate


def _channels(path: Path, step: Step, notes: list[str]) -> int:
    """How many of a sound's go to the model."""
    with sounds.opened(path) as sound:
        channels = int(sound.channels)
    if channels == math.prod(step.row) > 1:
        return channels
    if not step.takes_a_waveform:
        raise InputError(
            f"it is a sound, and a step of shape {list(step.shape)} is no waveform. {FEATURES}"
        )
    if channels > 1:
        notes.append(sounds.MIXED_NOTE)
    return 1


def _blocks_of_sound(path: Path, rate: float, channels: int) -> Iterator[Array]:
    import soxr

    with sounds.opened(path) as sound:
        count = max(1, int(_BLOCK_VALUES * min(1, sound.samplerate / rate)))
        resampler = soxr.ResampleStream(sound.samplerate, rate, channels, "float64")
        is_last = False
        while not is_last:
            frames = sound.read(count, always_2d=True) * sounds.FULL_SCALE
            is_last = len(frames) < count
            if channels < sound.channels:
                frames = frames.mean(axis=1, keepdims=True)
            yield frames if sound.samplerate == rate else resampler.resample_chunk(frames, is_last)
