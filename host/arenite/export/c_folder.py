"""Writes programs as a folder of C that stands alone in the user's firmware."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from arenite import paths
from arenite.compiler.program import Program
from arenite.errors import InputError
from arenite.export import first_release
from arenite.export.amalgamation import LOOPS, MARK, PROGRAM_HEADER, RUNTIME, runtime_files
from arenite.export.build_files import build_files
from arenite.export.c_model import KnownAnswer, cores_of, model_files, models_header
from arenite.formats.firmware_record import Record
from arenite.formats.kernel_dir import LANGUAGES
from arenite.registry import definitions_in

# With the folder on the include path, N.h would hide a standard header of that name.
_STANDARD_HEADERS = re.compile(
    "assert|complex|ctype|errno|features|fenv|float|inttypes|limits|locale|math|setjmp|signal"
    "|std(align|arg|atomic|bool|def|int|io|lib)|strings?|threads|time|wchar|arm_(acle|mve)"
)
_MARKED = f"{MARK}. Change the original, and compile the model again. */\n".encode()
_MODELS_HEADER = "arenite_models.h"
_RUNTIME_NAMES = [Path(name).stem for name in (_MODELS_HEADER, PROGRAM_HEADER, RUNTIME, LOOPS)]


def write_folder(
    program: Program,
    name: str,
    root: Path,
    answer: KnownAnswer | None = None,
    record: Record | None = None,
) -> list[str]:
    """Adds N.c and N.h, and what they need. Returns what the user should be told."""
    folder = Folder(root, Path())
    folder.add_model([program], name, answer, record)
    folder.add_unless_theirs(build_files(folder.sources))
    return folder.write()


class Folder:
    """The files that a folder is to hold. Models already there stay, and share its runtime.

    Each file of ours starts with a mark. Those that nothing needs any longer go, and no others.
    """

    def __init__(self, root: Path, within: Path) -> None:
        self._root, self._within, self._home = root, within, root / within
        self._files: dict[Path, bytes] = {}  # by their place under the root
        self._notes: list[str] = []
        top = [*self._home.glob("*.[chS]")]
        below = (file for name in ("arenite", "kernels") for file in (self._home / name).rglob("*"))
        self._old = {
            file.relative_to(self._home): file.read_bytes()
            for file in (*top, *below)
            if _starts_with(file, MARK)
        }
        self.models: list[str] = []

    @property
    def sources(self) -> list[str]:
        return sorted(
            p.relative_to(self._within).as_posix() for p in self._files if p.suffix in LANGUAGES
        )

    def add_model(
        self,
        programs: Sequence[Program],
        name: str,
        answer: KnownAnswer | None,
        record: Record | None = None,
    ) -> None:
        self._check_name(name)
        files = {
            Path(n): text.encode()
            for n, text in model_files(programs, name, answer, record).items()
        }
        others = {
            p: text
            for p, text in self._old.items()
            if len(p.parts) == 1 and p.suffix == ".c" and p.name != RUNTIME
        }
        others |= {h: self._old[h] for p in others if (h := p.with_suffix(".h")) in self._old}
        files = others | files
        models = {
            p.stem: text.decode(errors="replace") for p, text in files.items() if p.suffix == ".c"
        }
        self.models = sorted(models)
        own = {p.stem: t.decode(errors="replace") for p, t in files.items() if p.suffix == ".h"}
        files[Path(_MODELS_HEADER)] = models_header(own).encode()
        cores: set[str] = set()
        for model, text in models.items():
            cores.update(cores_of(text) or ())
            if cores_of(text) is None:
                self._notes.append(
                    f"{model}.c is from another release of arenite. "
                    "Compile that model again, or remove it."
                )
        files |= self._kernels(programs, "".join(models.values()))
        wanted = set(re.findall(r"\barn_\w+", b" ".join(files.values()).decode(errors="replace")))
        if any(place.parts[0] == "kernels" for place in files):  # which include our headers
            micro = paths.SOURCES / "micro"
            headers = {h.relative_to(micro): h.read_bytes() for h in micro.glob("arenite/**/*.h")}
            files |= {place: _MARKED + text for place, text in headers.items()}
        files |= {Path(n): text.encode() for n, text in runtime_files(wanted, cores).items()}
        self._files |= {self._within / place: text for place, text in files.items()}

    def _kernels(self, programs: Sequence[Program], models: str) -> dict[Path, bytes]:
        """Copies of the user's folders: this model's, and earlier ones that another names."""
        fresh = {
            place: _MARKED + text
            for program in programs
            for own in program.folders
            for place, text in own.standalone_files().items()
        }
        earlier = {place: text for place, text in self._old.items() if place.parts[0] == "kernels"}
        named = {
            place.parts[:2]
            for place in earlier
            if place.suffix in LANGUAGES
            and any(d.symbol in models for d in definitions_in([self._home / place]).values())
        } - {place.parts[:2] for place in fresh}
        kept = {place: text for place, text in earlier.items() if place.parts[:2] in named}
        # The headers of a folder's `include` setting lie at the top, where the include path is.
        kept |= {
            p: text
            for p, text in self._old.items()
            if named and len(p.parts) == 1 and text.startswith(_MARKED)
        }
        return kept | fresh

    def add_unless_theirs(self, texts: Mapping[str, str]) -> None:
        """A file of that name which does not start as ours do is the user's own."""
        for name, text in texts.items():
            if not (self._root / name).exists() or _starts_with(self._root / name, text[:28]):
                self._files[Path(name)] = text.encode()
            else:
                self._notes.append(
                    f"{self._root / name} is yours, and was left alone. "
                    f"It must build these files: {' '.join(self.sources)}"
                )

    def write(self) -> list[str]:
        stale = {*self._old, *(first_release.FILES if self._old else ())}
        paths.write_together(self._root, self._files)
        for place in (place for place in stale if self._within / place not in self._files):
            (self._home / place).unlink(missing_ok=True)
            with suppress(OSError):
                for parent in place.parents[:-1]:
                    (self._home / parent).rmdir()
        return self._notes

    def _check_name(self, name: str) -> None:
        if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", name):
            raise InputError(
                f"the name {name!r} cannot start a C identifier. "
                "Give --name a letter, then letters, digits and underscores."
            )
        if re.fullmatch(
            "|".join(["arenite|arn(_.*)?", *_RUNTIME_NAMES]), name.lower()
        ) or _STANDARD_HEADERS.fullmatch(name.lower()):
            raise InputError(
                f"the name {name!r} belongs to arenite or to C. Choose another --name."
            )
        for existing in self._home.glob("*.[ch]"):
            ours = existing.stem == name and Path(existing.name) in self._old
            if existing.stem.lower() == name.lower() and not ours:
                raise InputError(f"{existing} is in the way. Choose another --name or folder.")


def _starts_with(file: Path, text: str) -> bool:
    """Whatever git or an editor has done to its line ends, or has put a BOM before it."""
    if not file.is_file():
        return False
    with file.open(encoding="utf-8-sig", errors="replace") as opened:
        return opened.read(len(text)) == text
