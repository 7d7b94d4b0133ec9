"""The manifest of a folder of sources, which says what arenite wrote there. It is how a later
command knows which files it may replace or delete, and what the folder's other models need."""

import codecs
import hashlib
import json
import tempfile
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

from arenite.errors import InputError
from arenite.formats.files import read_text
from arenite.formats.versions import require_known_version
from arenite.outputs import Purpose, write_files

VERSION = 1
NAME = "arenite_manifest.json"


@dataclass(frozen=True)
class ModelEntry:
    cores: list[str]
    arena_bytes: int
    program_format: int
    symbols: list[str]  # the runtime's names that its files use
    files: list[str]  # those that the folder holds for its sake
    fast_arena_bytes: int = 0


@dataclass(frozen=True)
class Manifest:
    command: str  # that the folder is for, such as "arenite compile"
    files: dict[str, str] = field(default_factory=dict)  # each one's digest, by its place
    models: dict[str, ModelEntry] = field(default_factory=dict)

    def wrote(self, root: Path, place: str) -> bool:
        """Whether the file is there as it was written."""
        file = root / place
        return file.is_file() and self.files.get(place) == digest(file.read_bytes())


def digest(content: bytes) -> str:
    """It is the same after git or an editor has changed the line ends, or has added a BOM."""
    text = content.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")
    return hashlib.sha256(text).hexdigest()


@contextmanager
def locked(root: Path) -> Iterator[None]:
    """Makes commands take turns at one folder, as they must under `make -j`."""
    from filelock import FileLock

    key = hashlib.sha256(bytes(root.resolve())).hexdigest()[:16]
    with FileLock(Path(tempfile.gettempdir(), f"arenite-{key}.lock"), mode=0o666):
        yield


def read_manifest(root: Path, command: str) -> Manifest | None:
    file = root / NAME
    if not file.is_file():
        return None
    try:
        fields = json.loads(read_text(file))
        require_known_version(file, fields["version"], VERSION)
        models = {name: _entry(entry) for name, entry in fields["models"].items()}
        files = {_inside(place): str(found) for place, found in fields["files"].items()}
        manifest = Manifest(fields["command"], files, models)
    except (ValueError, KeyError, TypeError, AttributeError):
        raise InputError(
            f"{file} is damaged, so arenite cannot tell which files there are its own. "
            "Restore it, or name a new folder."
        ) from None
    if manifest.command != command:
        raise InputError(f"{root} was written by `{manifest.command}`. Name another folder.")
    return manifest


def _entry(fields: Mapping[str, Any]) -> ModelEntry:
    cores, symbols = ([*map(str, fields[key])] for key in ("cores", "symbols"))
    files = [*map(_inside, fields["files"])]
    arena, fast = int(fields["arena_bytes"]), int(fields.get("fast_arena_bytes", 0))
    return ModelEntry(cores, arena, int(fields["program_format"]), symbols, files, fast)


def _inside(place: str) -> str:
    if Path(place).anchor or ".." in Path(place).parts:
        raise ValueError(place)
    return place


def update_folder(
    root: Path,
    old: Manifest,
    files: Mapping[str, bytes],
    models: Mapping[str, ModelEntry] | None = None,
    kept: Collection[str] = (),
) -> None:
    """Writes these files and a new manifest. Of the other files in the `old` one, those that are
    not to be `kept` are deleted, unless the user has changed them."""
    digests = {place: old.files[place] for place in kept if place in old.files}
    digests |= {place: digest(content) for place, content in files.items()}
    new = Manifest(old.command, dict(sorted(digests.items())), dict(sorted((models or {}).items())))
    text = json.dumps({"version": VERSION, **asdict(new)}, indent=1) + "\n"
    stale = [place for place in old.files if place not in digests]
    purpose = Purpose(
        f"as `{old.command}` wrote it",
        lambda file: file == root / NAME or old.wrote(root, file.relative_to(root).as_posix()),
        "Move it away, or name another folder.",
    )
    contents = {root / place: content for place, content in {**files, NAME: text.encode()}.items()}
    write_files(contents, purpose, [root / place for place in stale])
    for place in stale:
        with suppress(OSError):  # at the first folder that is not empty
            for folder in PurePosixPath(place).parents[:-1]:
                (root / folder).rmdir()
