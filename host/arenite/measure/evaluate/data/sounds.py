"""Reads sounds as a model's input."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from arenite.arrays import Array
from arenite.errors import InputError
from arenite.measure.evaluate.data.durations import Duration, choose_rate
from arenite.measure.evaluate.data.samples import Wanted

FULL_SCALE = 32768  # of the values that are read, as in 16-bit PCM, whatever a file's depth
MIXED_NOTE = "The channels were mixed to one."


def is_sound(suffix: str) -> bool:
    import soundfile

    names = {*soundfile.available_formats(), "AIF", "OGA", "OPUS", "WAVE"} - {"RAW"}
    return suffix[1:].upper() in names


@contextmanager
def opened(file: Path) -> Iterator[Any]:
    import soundfile

    try:
        with file.open("rb") as content, soundfile.SoundFile(content) as sound:
            if not sound.frames:
                raise InputError(f"{file} holds no sound.")
            yield sound
    except soundfile.LibsndfileError as error:
        raise InputError(f"{file} cannot be read as a sound: {error.error_string}") from None


def reader(files: Iterable[Path], wanted: Wanted, notes: list[str]) -> Callable[[Path], Array]:
    """It first sees that these files suit the model."""
    import soxr

    shape, counts, examples = wanted.shapes[0], Counter[Duration](), dict[Duration, str]()
    for file in files:
        with opened(file) as sound:
            kept = sound.channels if shape[-1:] == (sound.channels,) else 1
            duration = Duration(sound.frames, sound.samplerate, math.prod(shape) // kept)
            if kept < sound.channels and MIXED_NOTE not in notes:
                notes.append(MIXED_NOTE)
        counts[duration] += 1
        examples.setdefault(duration, f"{file.parent.name}/{file.name}")
    rate = choose_rate(counts, examples, wanted, notes)

    def read(file: Path) -> Array:
        with opened(file) as sound:
            source, is_kept = sound.samplerate, shape[-1:] == (sound.channels,)
            length = math.prod(shape) // (sound.channels if is_kept else 1)
            needed = -1 if wanted.fit == "stretch" else int((2 * length + 4096) * source / rate)
            frames = sound.read(min(needed, sound.frames), always_2d=True) * FULL_SCALE
        frames = frames if is_kept else frames.mean(axis=1, keepdims=True)
        old, new = (len(frames), length) if wanted.fit == "stretch" else (source, rate)
        frames = (frames if old == new else soxr.resample(frames, old, new))[:length]
        return np.pad(frames, ((0, length - len(frames)), (0, 0))).reshape(shape)

    return read
