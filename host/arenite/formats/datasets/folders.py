"""Samples from a folder that has a subfolder of images or WAV files for each class."""

import math
import warnings
import wave
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from arenite.arrays import Array
from arenite.errors import InputError
from arenite.formats.datasets.samples import Dataset, Labels, Sample, parse_label
from arenite.graph import Shape

_IMAGES = (".png", ".jpg", ".jpeg", ".bmp", ".gif", ".pgm", ".ppm", ".tif", ".tiff", ".webp")
_LITTER = ("thumbs.db", "desktop.ini", "__macosx")
_MODES = {1: "L", 3: "RGB", 4: "RGBA"}  # by channels


@dataclass
class Wanted:
    """What the files are to become."""

    shape: Shape  # of the model's input
    fit: str | None = None  # "crop" or "stretch", for a file of another size
    sample_rate: int | None = None


def read_folder(root: Path, wanted: Wanted) -> Dataset:
    labels, notes = Labels(), []
    others = 0
    for folder, file in _files(root):
        if folder and file.suffix.lower() in (*_IMAGES, ".wav"):
            labels.add(parse_label(folder), folder)
        elif (others := others + 1) == 1:
            notes.append(
                f"Files such as {file.relative_to(root)} are no samples, and were left out."
            )
    if not labels.count:
        raise InputError("it needs a subfolder for each class, with images or WAV files in it.")

    def samples() -> Iterator[Sample]:
        sounds = _Sounds(wanted, notes)
        for folder, file in _files(root):
            name, suffix = file.relative_to(root).as_posix(), file.suffix.lower()
            if folder and suffix in (*_IMAGES, ".wav"):
                try:
                    values = sounds.read(file) if suffix == ".wav" else _image(file, wanted, notes)
                except InputError as error:
                    raise InputError(f"{name} {error}") from None
                yield Sample(name, (values,), parse_label(folder))

    return Dataset(labels, samples, notes)


def _files(root: Path) -> Iterator[tuple[str, Path]]:
    """In the order of their names, each with its class's folder, or "" if it is in none."""
    for entry in sorted(root.iterdir()):
        below = sorted(map(str, entry.rglob("*"))) if entry.is_dir() else [str(entry)]
        for file in map(Path, below):
            parts = file.relative_to(root).parts
            if not (file.is_dir() or any(p.startswith(".") or p.lower() in _LITTER for p in parts)):
                yield entry.name * entry.is_dir(), file


def _note(notes: list[str], text: str) -> None:
    notes += [text] * (text not in notes)


# ---- Images ----


def picture_axes(shape: Shape) -> tuple[int, int, int] | None:
    """The height, width and channels of an input that can hold a picture."""
    dims = shape[1:] if len(shape) > 2 and shape[0] == 1 else shape
    if len(dims) == 3 and dims[2] in _MODES:
        return dims[0], dims[1], dims[2]
    if len(dims) == 3 and dims[0] in _MODES:
        return dims[1], dims[2], dims[0]
    return (dims[0], dims[1], 1) if len(dims) == 2 and dims[0] > 1 else None


def _image(file: Path, wanted: Wanted, notes: list[str]) -> Array:
    try:
        with warnings.catch_warnings(), Image.open(file) as opened:
            warnings.simplefilter("ignore")
            image = ImageOps.exif_transpose(opened)
    except Exception as error:  # each of Pillow's decoders has its own kinds
        raise InputError(f"cannot be read as an image ({error}).") from None
    axes = picture_axes(wanted.shape)
    if not axes:  # a flat input, which the picture must fill as it is
        depth, rest = divmod(math.prod(wanted.shape), image.width * image.height)
        if rest or depth not in _MODES:
            raise InputError(
                f"is {image.width}x{image.height} pixels, which do not fill an input of shape "
                f"{list(wanted.shape)}."
            )
        axes = image.height, image.width, depth
    height, width, channels = axes
    if image.mode.startswith("I;16"):
        image = Image.fromarray(np.rint(np.asarray(image) / 257).astype(np.uint8))
    elif image.mode in ("I", "F"):
        raise InputError("has 32 bits to a pixel, whose range is in doubt. Save it with 8 or 16.")
    image = image.convert("RGBA")
    if channels == 1 and np.ptp(np.asarray(image)[..., :3], axis=2).any():
        _note(notes, "Colour images were turned grey, since the model takes one channel.")
    image = image.convert(_MODES[channels])
    if image.size != (width, height):
        if not wanted.fit:
            raise InputError(
                f"is {image.width}x{image.height} pixels, and the model takes {width}x{height}. "
                "Give --fit crop or --fit stretch, as in training."
            )
        resize = ImageOps.fit if wanted.fit == "crop" else Image.Image.resize
        image = resize(image, (width, height), Image.Resampling.BILINEAR)
    pixels = np.asarray(image).reshape(axes)
    planar = len(wanted.shape) > 2 and wanted.shape[-3:] == (channels, height, width) != axes
    return (pixels.transpose(2, 0, 1) if planar else pixels).reshape(wanted.shape)


# ---- Sounds ----


class _Sounds:
    """Reads WAV files as int16, and sees that they share one rate."""

    def __init__(self, wanted: Wanted, notes: list[str]) -> None:
        self._wanted, self._notes, self._rate = wanted, notes, wanted.sample_rate

    def read(self, file: Path) -> Array:
        frames, rate = _frames(file)
        shape, given = self._wanted.shape, self._wanted.sample_rate
        if self._rate is None:
            self._rate = rate
            _note(
                self._notes, f"The sounds are at {rate:,} Hz. For another rate, give --sample-rate."
            )
        if rate != self._rate and not given:
            raise InputError(
                f"is at {rate:,} Hz, and earlier files are at {self._rate:,} Hz. "
                "Give the model's rate with --sample-rate."
            )
        if frames.shape[1] > 1 and shape[-1:] != frames.shape[1:]:
            frames = frames.mean(axis=1, keepdims=True)
            _note(self._notes, "Sounds with several channels were mixed into one.")
        frames = _resampled(frames, round(len(frames) * self._rate / rate))
        length = math.prod(shape) // frames.shape[1]
        if len(frames) != length and not self._wanted.fit:
            raise InputError(
                f"has {len(frames):,} samples at {self._rate:,} Hz, and the model takes "
                f"{length:,}. "
                "Give --sample-rate if the model's differs, or --fit crop to cut or pad the end. "
                "A model that takes features, such as a spectrogram, needs those in a .npz."
            )
        if self._wanted.fit == "crop":
            frames = np.pad(frames[:length], ((0, max(0, length - len(frames))), (0, 0)))
        codes = np.clip(np.rint(_resampled(frames, length)), -32768, 32767)
        return np.asarray(codes, np.int16).reshape(shape)


def _frames(file: Path) -> tuple[Array, int]:
    """By time and channel, in the steps of an int16; and their rate."""
    try:
        with file.open("rb") as opened, wave.open(opened) as sound:
            channels, width, rate, count, *_ = sound.getparams()
            data = sound.readframes(min(count, file.stat().st_size))
    except (wave.Error, EOFError, RuntimeError) as error:
        cause = str(error) or "it ends early"
        raise InputError(f"cannot be read ({cause}). Save it as a WAV of 16-bit PCM.") from None
    count = len(data) // (width * channels)
    if not (count and rate and width <= 4):
        raise InputError("holds no sound that can be read. Save it as a WAV of 16-bit PCM.")
    words = np.zeros((count * channels, 4), np.uint8)
    words[:, 4 - width :] = np.frombuffer(data, np.uint8, len(words) * width).reshape(-1, width)
    words[:, 3] ^= 0x80 * (width == 1)  # only 8-bit samples are unsigned
    return words.view("<i4").reshape(count, channels) / 65536, rate


def _resampled(frames: Array, count: int) -> Array:
    if count == len(frames):
        return frames
    count = max(count, 1)
    return np.fft.irfft(np.fft.rfft(frames, axis=0), count, axis=0) * (count / len(frames))
