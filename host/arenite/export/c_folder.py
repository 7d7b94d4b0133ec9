"""Writes a program as a folder of C that stands alone in the user's firmware."""

import json
import re
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path

from arenite import paths
from arenite.compiler.program import Program
from arenite.errors import InputError
from arenite.export.c_model import MARK, KnownAnswer, model_files
from arenite.registry import built_in_definitions

# With the folder on the include path, N.h would hide a standard header of that name.
_STANDARD_HEADERS = re.compile(
    "assert|complex|ctype|errno|features|fenv|float|inttypes|limits|locale|math|setjmp|signal"
    "|std(align|arg|atomic|bool|def|int|io|lib)|strings?|threads|time|wchar|arm_(acle|mve)"
)
_CMAKE = """\
# Written by `arenite compile`. After add_subdirectory, link to the target arenite::models.
cmake_minimum_required(VERSION 3.13)
project(arenite_models LANGUAGES C)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS arenite/*.[cS]
    kernels/*.[cS] kernels/*.cc kernels/*.cpp)
if(sources MATCHES "[.](cc|cpp)(;|$)")
    enable_language(CXX)
endif()
# The assembly goes to the C compiler, since toolchain files often give only that the core's flags.
file(GLOB_RECURSE assembly arenite/*.S kernels/*.S)
set_source_files_properties(${{assembly}} PROPERTIES LANGUAGE C)
add_library(arenite_models STATIC {models} ${{sources}})
target_include_directories(arenite_models PUBLIC .)
target_compile_features(arenite_models PRIVATE c_std_11)
add_library(arenite::models ALIAS arenite_models)
"""


def write_folder(
    program: Program, core: str, name: str, folder: Path, answer: KnownAnswer | None = None
) -> None:
    """Adds N.c, N.h and the runtime files that they need. Other models in the folder stay."""
    _check_name(name)
    ours = {p for p in folder.glob("*.[ch]") if p.read_bytes().startswith(MARK.encode())}
    for existing in folder.glob("*.[ch]"):
        if existing.stem.lower() == name.lower() and (
            existing.stem != name or existing not in ours
        ):
            raise InputError(f"{existing} is in the way. Choose another --name or folder.")
    micro = paths.SOURCES / "micro"
    files = {p.relative_to(micro): p.read_bytes() for p in _runtime_files(micro, program, folder)}
    for own in program.folders:
        files |= own.standalone_files()
    texts = model_files(program, core, name, answer)
    texts |= _build_files(folder, {name, *(path.stem for path in ours if path.suffix == ".c")})
    paths.write_together(folder, files | {Path(n): text.encode() for n, text in texts.items()})


def _check_name(name: str) -> None:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", name):
        raise InputError(
            f"the name {name!r} cannot start a C identifier. "
            "Give --name a letter, then letters, digits and underscores."
        )
    if re.fullmatch(r"arenite|arn(_.*)?", name.lower()) or _STANDARD_HEADERS.fullmatch(
        name.lower()
    ):
        raise InputError(f"the name {name!r} belongs to arenite or to C. Choose another --name.")


def _build_files(folder: Path, models: Iterable[str]) -> dict[str, str]:
    """For CMake and PlatformIO. Files of those names that are the user's own are left alone."""
    manifest = {
        "name": "arenite-models",
        "version": version("arenite"),
        "build": {"srcDir": ".", "includeDir": "."},
    }
    texts = {
        "CMakeLists.txt": _CMAKE.format(models=" ".join(f"{name}.c" for name in sorted(models))),
        "library.json": json.dumps(manifest, indent=2) + "\n",
    }
    return {
        name: text
        for name, text in texts.items()
        if not (folder / name).exists()
        or (folder / name).read_bytes().startswith(text[:28].encode())
    }


def _runtime_files(micro: Path, program: Program, folder: Path) -> list[Path]:
    """All but the operators that no model in the folder uses."""
    every, built_in = sorted(micro.rglob("*.[chS]")), built_in_definitions()
    # A user's kernel may call any operator's prepare.
    names = built_in if program.folders else (kernel.name for kernel in program.kernels)
    used = [*{built_in[name].file for name in names}]
    for file in used:  # which grows by the headers that it includes, and their sources
        for stem in re.findall(r'#include "(arenite/ops/.*)\.h"', file.read_text("utf-8")):
            used += [p for p in every if p.with_suffix("") == micro / stem and p not in used]
    return [
        path
        for path in every
        if not path.is_relative_to(micro / "arenite/ops")
        or (path.parent.name == "loops" and any(file.parent.name == "conv" for file in used))
        or path in used
        or (folder / path.relative_to(micro)).exists()
    ]
