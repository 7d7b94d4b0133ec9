"""Writes the files that users ask for. None replaces a file unless arenite wrote that one for the
same purpose, and an interruption leaves the old file or the new one, never a part."""

import os
import re
import uuid
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from arenite.errors import InputError

_ENDS_BYTES = 64 * 1024  # of each end of a file, which is where its signature lies


@dataclass(frozen=True)
class Purpose:
    """What a file is written for, and how to tell one that was written for that before."""

    name: str  # such as "a report of `arenite bench`"
    wrote: Callable[[Path], bool]
    way_out: str = "Name another file, or delete that one first."


def signed(name: str, *patterns: bytes) -> Purpose:
    """For files in whose start or end all these regular expressions are found."""

    def wrote(path: Path) -> bool:
        with path.open("rb") as file:
            start = file.read(_ENDS_BYTES)
            file.seek(max(len(start), path.stat().st_size - _ENDS_BYTES))
            ends = start + file.read()
        return all(re.search(pattern, ends) for pattern in patterns)

    return Purpose(name, wrote)


def require_replaceable(path: Path, purpose: Purpose) -> None:
    """Nothing is lost with an empty file, such as `mktemp` makes, or with a device."""
    if os.path.isdir(path):  # noqa: PTH112, since Path's own raises if the name is too long
        raise InputError(f"{path} is a folder, and a file's name is needed there.")
    if _is_file(path) and path.stat().st_size and not purpose.wrote(path):
        raise InputError(
            f"{path} is in the way: it is not {purpose.name}, so it was left alone. "
            f"{purpose.way_out}"
        )


def write_file(path: Path, content: bytes, purpose: Purpose) -> None:
    write_files({path: content}, purpose)


def write_files(files: Mapping[Path, bytes], purpose: Purpose, stale: Iterable[Path] = ()) -> None:
    """Writes all of them or none. Then deletes those `stale` ones that are ours."""
    path = Path()  # the one at hand, which an error names
    deletable: list[Path] = []
    aside: dict[Path, Path] = {}
    try:
        for path in files:
            if not _holds(path, files[path]):
                require_replaceable(path, purpose)
        for path in stale:
            if _is_file(path) and purpose.wrote(path):
                deletable.append(path)
        for path in files:  # the unchanged ones too, so that make sees them as up to date
            if path.exists() and not path.is_file():  # such as /dev/stdout
                path.write_bytes(files[path])
            else:
                aside[path] = _nearest_folder(path) / f".{uuid.uuid4().hex}.partial"
                aside[path].write_bytes(files[path])
        for path, partial in aside.items():
            path.resolve().parent.mkdir(parents=True, exist_ok=True)
            partial.replace(path.resolve())  # a symbolic link stays one
        for path in deletable:
            path.unlink()
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}.") from None
    finally:
        for partial in aside.values():
            with suppress(OSError):
                partial.unlink()


def _is_file(path: Path) -> bool:
    return os.path.isfile(path)  # noqa: PTH113, as above


def _holds(path: Path, content: bytes) -> bool:
    return _is_file(path) and path.stat().st_size == len(content) and path.read_bytes() == content


def _nearest_folder(path: Path) -> Path:
    """It is on the file's own file system, so a move from there cannot stop half way."""
    return next(filter(os.path.isdir, path.resolve().parents), path.parent)
