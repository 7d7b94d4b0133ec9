"""What several test files share."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SHAPES = ROOT / "examples/shapes/shapes.tflite"
ARENITE = [sys.executable, "-m", "arenite"]
WARNINGS = ["-Wall", "-Wextra", "-Wconversion", "-Wpedantic", "-Wshadow", "-Werror"]
SANITIZERS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]


def missing(reason):
    """Skips the test, except under CI."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def slow(*values):
    """A parameter that only tools/test --all runs."""
    return pytest.param(*values, marks=pytest.mark.slow)


def need(*programs):
    for program in programs:
        if not shutil.which(program):
            missing(f"{program} is not installed")


def need_board(name):
    from arenite.chips.boards import find_board
    from arenite.deploy.toolchains.cross import Toolchain

    board = find_board(name)
    need(Toolchain(board.manifest.core).gcc, *board.manifest.emulator[:1])
    return board


def run(*command, code=0, timeout=240, **options):
    """Returns all that it printed. With None for `code`, any exit code will do."""
    need(str(command[0]))
    done = subprocess.run(
        [str(word) for word in command],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=timeout,
        **options,
    )
    assert code in (done.returncode, None), done.stdout[-6000:]
    return done.stdout


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def edit(file, old, new):
    text = file.read_text()
    assert old in text
    file.write_text(text.replace(old, new))


def copy_examples(folder):
    """Without what a build has left among them. Returns the copy."""
    ignored = shutil.ignore_patterns("build")
    return shutil.copytree(ROOT / "examples", folder / "examples", ignore=ignored)


def copy_sources(folder):
    """All that a firmware is built from. Returns the folder, for `paths.SOURCES`."""
    for name in "micro", "firmware", "boards":
        shutil.copytree(ROOT / name, folder / name)
    return folder
