"""Copes with pipes that close, and with what Windows' shells do differently."""

import errno
import glob
import os
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from arenite.errors import InputError


def expand_wildcards(args: Namespace) -> None:
    """In the files to read, since cmd and PowerShell leave * and ? to the program."""
    for name in ("paths", "inputs"):
        if name in args:
            setattr(args, name, [file for path in getattr(args, name) for file in _matches(path)])
    if "model" in args:
        first, *rest = _matches(args.model)
        if rest:
            raise InputError(
                f"{args.model} matches {1 + len(rest)} files, and `arenite {args.command}` takes "
                f"one model. Name one, such as {first}."
            )
        args.model = first


def _matches(path: Path) -> list[Path]:
    """The path itself if it exists or matches nothing. Brackets are no wildcards on Windows."""
    if os.path.lexists(path):
        return [path]
    found = glob.glob(str(path).replace("[", "[[]"), recursive=True)  # noqa: PTH207
    return sorted(map(Path, found)) or [path]


def discard_output(stream: TextIO) -> None:
    """For one that has closed or filled up, so that neither a later write nor the exit fails."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


@contextmanager
def naming_a_closed_pipe() -> Iterator[None]:
    """Windows calls a write to one an invalid argument."""
    try:
        yield
    except OSError as error:
        if sys.platform == "win32" and error.errno == errno.EINVAL and error.filename is None:
            raise BrokenPipeError(errno.EPIPE, os.strerror(errno.EPIPE)) from None
        raise
