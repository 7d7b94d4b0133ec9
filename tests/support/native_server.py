"""Builds the Arduino sketch for this machine, from what `arenite library` writes."""

from pathlib import Path

from support import ARENITE, SANITIZERS, WARNINGS, run


def build(folder):
    library = folder / "arenite"
    run(*ARENITE, "library", "-o", library)
    flags = ["-O0", "-g", *WARNINGS, *SANITIZERS, "-I", library / "src"]
    run("gcc", "-std=c11", *flags, "-c", *library.rglob("*.c"), cwd=folder)
    (source,) = library.glob("examples/*/*.ino")
    includes = ["-I", Path(__file__).parent]
    objects = ["-x", "none", *folder.glob("*.o")]
    run("g++", *flags, *includes, "-x", "c++", source, *objects, "-o", folder / "sketch")
    return folder / "sketch"
