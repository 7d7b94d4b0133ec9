"""Reads a TOML settings file into dataclasses, and says exactly what is wrong with a bad one."""

import dataclasses
import difflib
import sys
import types
from pathlib import Path
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

from arenite.errors import InputError, about
from arenite.formats.files import read_text
from arenite.formats.versions import require_known_version

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

T = TypeVar("T")
_WORDS = {str: "text in quotes", int: "a whole number", float: "a number", bool: "true or false"}


def read_settings(path: Path, kind: type[T], version: int) -> T:
    """The file's keys are the fields of `kind`, and `version`, which is 1 if it is left out."""
    try:
        table = tomllib.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None
    with about(path):
        found = _convert(table.pop("version", 1), int, "version")
    require_known_version(path, found, version)
    with about(path):
        settings: T = _convert(table, kind, "")
    return settings


def _convert(value: Any, kind: Any, key: str) -> Any:
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is types.UnionType:  # X | None, where None means left out
        return _convert(value, arguments[0], key)
    if origin is tuple and isinstance(value, list):
        return tuple(_convert(item, arguments[0], f"{key}[{i}]") for i, item in enumerate(value))
    if origin is dict and isinstance(value, dict):
        return {name: _convert(item, arguments[1], f"{key}.{name}") for name, item in value.items()}
    if isinstance(kind, type) and dataclasses.is_dataclass(kind) and isinstance(value, dict):
        return _build(value, kind, f"{key}." if key else "")
    if type(value) is kind or (kind is float and type(value) is int):
        return value
    wanted = _WORDS.get(kind, "a list, in [ ]" if origin is tuple else "a table")
    raise InputError(f"{key} is {value!r}; it needs {wanted}.")


def _build(table: dict[str, Any], kind: type, prefix: str) -> Any:
    hints = get_type_hints(kind)
    if unknown := table.keys() - hints.keys():
        name = min(unknown)
        close = difflib.get_close_matches(name.lower(), hints, 1)
        way_out = f"Did you mean {close[0]}?" if close else f"The keys are: {', '.join(hints)}."
        raise InputError(f"{prefix}{name} is not a setting. {way_out}")
    for field in dataclasses.fields(kind):
        if field.name not in table and field.default is field.default_factory:  # both MISSING
            raise InputError(f"{prefix}{field.name} is missing.")
    values = {name: _convert(value, hints[name], prefix + name) for name, value in table.items()}
    try:
        return kind(**values)
    except InputError as error:
        raise InputError(f"in {prefix[:-1]}, {error}" if prefix else str(error)) from None
