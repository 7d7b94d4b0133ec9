"""Where the C sources are, and how a file is replaced."""

import os
import uuid
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from arenite.errors import InputError

_PACKAGE = Path(__file__).resolve().parent

# Holds micro/, firmware/ and boards/: a copy in an installed package, or else the checkout.
SOURCES = _PACKAGE / "_sources" if (_PACKAGE / "_sources").is_dir() else _PACKAGE.parents[1]


def write_whole(path: Path, content: bytes) -> None:
    """Writes a file so that an interruption leaves the old one or the new one, never a part."""
    if path.exists() and not path.is_file():  # such as /dev/stdout
        try:
            path.write_bytes(content)
        except OSError as error:
            raise InputError(f"{path} cannot be written: {error.strerror}.") from None
    else:
        write_together(path.parent, {Path(path.name): content})


def write_together(folder: Path, files: Mapping[Path, bytes]) -> None:
    """Writes all the files aside, and only then moves them into the folder."""
    nearest = next(filter(os.path.isdir, (folder, *folder.absolute().parents)), folder)
    partials = {place: nearest / f".{uuid.uuid4().hex}.partial" for place in files}
    try:
        for place, partial in partials.items():
            partial.write_bytes(files[place])
        for place, partial in partials.items():
            (folder / place).parent.mkdir(parents=True, exist_ok=True)
            partial.replace(folder / place)
    except OSError as error:
        target = folder / next(iter(files)) if len(files) == 1 else folder
        raise InputError(f"{target} cannot be written: {error.strerror}.") from None
    finally:
        for partial in partials.values():
            with suppress(OSError):
                partial.unlink()
