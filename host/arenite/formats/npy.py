"""Reads numpy's files without believing the sizes that they claim. Nothing is unpickled.

An error's message reads on from the file's name.
"""

import io
import math
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from numpy.lib import format as npy

from arenite import limits
from arenite.arrays import Array
from arenite.errors import InputError
from arenite.formats.files import read_bytes


@contextmanager
def _decoding(writer: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    except Exception as error:  # zipfile and numpy raise a dozen kinds on damaged files
        cause = " ".join(str(error).split())[:200] or type(error).__name__
        raise InputError(f"cannot be read ({cause}). Save it again with numpy.{writer}.") from None


def _array(content: bytes) -> Array:
    file = io.BytesIO(content)
    short = npy.read_magic(file) == (1, 0)
    shape, _, dtype = (npy.read_array_header_1_0 if short else npy.read_array_header_2_0)(file)
    needed, held = math.prod(shape) * max(1, dtype.itemsize), len(content) - file.tell()
    if needed > held + 1024 * (dtype.itemsize == 0) and not dtype.hasobject:
        raise ValueError(f"{dtype} of shape {list(shape)} needs {needed} bytes, and it has {held}")
    return np.asarray(npy.read_array(io.BytesIO(content)))


def read_array(path: Path) -> Array:
    content = read_bytes(path)
    with _decoding("save"):
        return _array(content)


def read_archive(path: Path) -> dict[str, Array]:
    content = read_bytes(path)
    with _decoding("savez"), zipfile.ZipFile(io.BytesIO(content)) as archive:
        members = archive.infolist()
        if (size := sum(member.file_size for member in members)) > limits.FILE_BYTES:
            raise ValueError(f"it unpacks to {size:,} bytes; the limit is {limits.FILE_BYTES:,}")
        return {
            member.filename.removesuffix(".npy"): _array(
                archive.open(member).read(member.file_size)
            )
            for member in members
        }
