"""Reads a user's file, up to a limit."""

from pathlib import Path

from arenite import limits
from arenite.errors import InputError, about


def read_bytes(path: Path, most: int = limits.FILE_BYTES) -> bytes:
    """The error's message reads on from the file's name."""
    try:
        with path.open("rb") as file:
            size = path.stat().st_size or most  # a pipe has none
            content = b"" if size > most else file.read(size + 1)
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}.") from None
    if max(size, len(content)) > most:
        raise InputError(f"is larger than {most // limits.MIB} MiB, the limit for such a file.")
    return content


def read_text(path: Path, most: int = limits.TEXT_BYTES) -> str:
    try:
        with about(path, " "):
            return read_bytes(path, most).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
