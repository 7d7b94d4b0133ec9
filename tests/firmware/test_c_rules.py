"""The rules that the C keeps, on every compiler and core."""

import re
from collections import Counter
from pathlib import Path

import pytest
from support import ROOT, WARNINGS, need_board, run, slow

from arenite.chips.boards import shipped_boards
from arenite.chips.cores import CORES
from arenite.deploy.toolchains import cross
from arenite.deploy.toolchains.firmware import build_firmware

MICRO = sorted((ROOT / "micro").rglob("*.c"))
INCLUDES = ["-I", ROOT / "micro", "-I", ROOT / "firmware"]


@pytest.mark.slow
@pytest.mark.parametrize("board", [board.name for board in shipped_boards()])
def test_each_boards_firmware_builds_without_a_warning(board, monkeypatch):
    monkeypatch.setattr(cross, "_FLAGS", (*cross._FLAGS, *WARNINGS, "-Wl,--fatal-warnings"))
    firmware = build_firmware(need_board(board))
    assert firmware.build_id.encode() in firmware.file("bin").read_bytes()


@pytest.mark.slow  # the default tests build the test server's library with these warnings
@pytest.mark.parametrize("level", ["-O2", "-O0", "-Os"])
def test_the_host_sources_build_without_a_warning(level, tmp_path):
    sources = [*MICRO, *(ROOT / "firmware/native").glob("*.c")]
    assert not run("gcc", "-std=c11", level, *WARNINGS, *INCLUDES, "-c", *sources, cwd=tmp_path)


@pytest.mark.parametrize(
    ("core", "level"),
    [
        ("cortex-m0plus", "-O2"),
        slow("cortex-m7", "-Os"),
        slow("cortex-m3", "-O0"),
        slow("cortex-m33", "-O3"),
    ],
)
def test_micro_is_freestanding_with_no_mutable_globals(core, level, tmp_path):
    flags = ["-std=c11", level, "-ffreestanding", "-Wvla", "-fstack-usage", *CORES[core].flags]
    run("arm-none-eabi-gcc", *flags, *WARNINGS, *INCLUDES, "-c", *MICRO, cwd=tmp_path)
    for number, source in enumerate((ROOT / "micro").rglob("*.S")):
        run("arm-none-eabi-gcc", *flags, *INCLUDES, "-c", source, "-o", tmp_path / f"{number}.o")
    run("arm-none-eabi-ld", "-r", *tmp_path.glob("*.o"), "-o", tmp_path / "all")
    symbols = [line.split()[-2:] for line in run("arm-none-eabi-nm", tmp_path / "all").splitlines()]
    assert {kind.lower() for kind, _ in symbols} - {"a"} == {"t", "r", "u"}
    outside = {name for kind, name in symbols if kind == "U" and not name.startswith("__")}
    assert outside <= {"memcpy", "memset"}  # which any C compiler may call by itself
    frames = [line for file in tmp_path.glob("*.su") for line in file.read_text().splitlines()]
    assert frames
    assert all(line.endswith("\tstatic") for line in frames)


@pytest.mark.parametrize("core", ["cortex-m55", slow("cortex-m0plus"), slow("cortex-m4")])
def test_micro_builds_with_clang(core, tmp_path, pytestconfig):
    flags = ["--target=arm-none-eabi", "-ffreestanding", "-O1", *CORES[core].flags, *INCLUDES]
    how_far = "-c" if pytestconfig.option.all else "-fsyntax-only"
    assert not run("clang", "-std=c11", *flags, *WARNINGS, how_far, *MICRO, cwd=tmp_path)
    assert not run("clang", *flags, "-c", *(ROOT / "micro").rglob("*.S"), cwd=tmp_path)


def test_micro_needs_no_gnu_extension():
    """As a compiler that has none would see it."""
    flags = [
        "-std=c11",
        "-fgnuc-version=0",
        "-ffreestanding",
        "-Wvla",
        "-Wgnu",
        *WARNINGS,
        *INCLUDES,
    ]
    assert not run("clang", *flags, "-fsyntax-only", *MICRO)
    ours, inside = [], False
    for line in run("clang", *flags, "-E", *MICRO).splitlines():
        if line.startswith("# "):
            inside = str(ROOT) in line
        if inside:
            ours.append(line)
    assert set(re.findall(r"\b__\w+", "\n".join(ours))) <= {
        *("__builtin_offsetof", "__builtin_va_start", "__builtin_va_arg", "__builtin_va_end")
    }  # which the standard headers' macros turn into


def test_no_two_sources_of_a_build_have_one_name():
    """Vendors' makefiles put all objects in one folder."""
    shared = [*(ROOT / "micro").rglob("*.[cS]"), *(ROOT / "firmware/arenite").rglob("*.c")]
    for board in shipped_boards():
        names = [
            Path(p).stem for p in (*shared, *board.manifest.sources, "start", "supervise", "main")
        ]
        assert [name for name, count in Counter(names).items() if count > 1] == []


def test_a_firmware_has_no_kernel_for_another_core():
    image = build_firmware(need_board("microbit")).file("bin").read_bytes()
    assert b".gemv\0" in image
    assert b".gemm_strips\0" not in image
    assert b".gemv_helium\0" not in image
