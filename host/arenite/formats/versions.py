"""Refuses a file that a later release wrote in a newer version of its format."""

from pathlib import Path

from arenite.errors import InputError


def require_known_version(
    file: Path | str, found: int, newest: int, way_out: str = "Upgrade arenite."
) -> None:
    if found > newest:
        raise InputError(
            f"{file} has format version {found}; this arenite reads up to version {newest}. "
            f"{way_out}"
        )
