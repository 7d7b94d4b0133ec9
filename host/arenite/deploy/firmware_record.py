"""What an updatable model's N.c says of itself, so that images can be made for it later.

It is JSON in a comment, and so can never be out of step with the code beside it.
"""

import json
import re
import zlib
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from arenite import limits
from arenite.errors import InputError
from arenite.formats.files import read_text
from arenite.formats.versions import require_known_version

VERSION = 2
_LINE_LENGTH, _LAYERS_DEPTH = 120, 5
_OPENING = "/* The record of this firmware, which `arenite compile --update` reads:"
_COMMENT = re.compile(rf"{re.escape(_OPENING)}(.*?)\*/", re.S)


@dataclass(frozen=True)
class Record:
    name: str
    release: str  # of the arenite that wrote it
    program_format: int
    arena_bytes: int
    state_bytes: int
    options: dict[str, Any]
    kernels: dict[str, int]  # the layout of each, in the order of the firmware's list
    architecture: dict[str, Any] | list[str]  # as architecture.py has it; lines in version 1

    @property
    def version(self) -> int:
        return 1 if isinstance(self.architecture, list) else VERSION

    @property
    def id(self) -> int:
        """What an image must carry. Firmwares that run the same images have the same."""
        return zlib.crc32(json.dumps(asdict(self) | {"release": None}).encode())

    def as_comment(self) -> str:
        fields = {"version": self.version, "id": self.id, **asdict(self)}
        return f"{_OPENING}\n{_indented(fields, 0)}\n*/\n"


def commented_json(value: object) -> str:
    """JSON that is safe inside a C comment, since it can neither end that nor form a trigraph."""
    return re.sub(r"[*?]", lambda m: f"\\u{ord(m[0]):04x}", json.dumps(value))


def _indented(value: object, depth: int) -> str:
    """With a line for each layer, and for each of the other parts that are too long for one."""
    if len(text := commented_json(value)) < _LINE_LENGTH or depth == _LAYERS_DEPTH:
        return text
    if isinstance(value, dict):
        items = [f"{commented_json(k)}: {_indented(item, depth + 1)}" for k, item in value.items()]
    elif isinstance(value, list):
        items = [_indented(item, depth + 1) for item in value]
    else:
        return text
    lines = ",\n".join(f"{' ' * (depth + 1)}{item}" for item in items)
    return f"{text[0]}\n{lines}\n{' ' * depth}{text[-1]}"


def find_record(folder: Path, name: str | None) -> Record:
    """The name may be left out if the folder has one updatable model."""
    if not folder.is_dir():
        raise InputError(f"{folder} is no folder. Give the one that the firmware was built from.")
    records = {file.stem: record_in(file) for file in sorted(folder.glob("*.c"))}
    found = {stem: record for stem, record in records.items() if record}
    if not found or (name in records and name not in found):
        raise InputError(
            f"{folder} has no model{f' {name}' if name else ''} that was compiled with "
            "--updatable. Only a firmware that was built from one can take an image."
        )
    if name not in found and (name or len(found) > 1):
        raise InputError(
            f"{folder} has these updatable models: {', '.join(found)}. Give one as --name."
        )
    return found[name or next(iter(found))]


def record_in(file: Path) -> Record | None:
    comment = file.is_file() and _COMMENT.search(read_text(file, limits.FILE_BYTES))
    return _parse(file, comment[1]) if comment else None


def _parse(file: Path, text: str) -> Record:
    with suppress(ValueError, KeyError, TypeError):
        fields = json.loads(text)
        way_out = f"Make the image with arenite {fields['release']}."
        require_known_version(f"the record in {file}", fields["version"], VERSION, way_out)
        record = Record(**{key: fields[key] for key in fields.keys() - {"version", "id"}})
        if record.id == fields["id"]:
            return record
    raise InputError(f"the record at the end of {file} has been changed. Restore that file.")
