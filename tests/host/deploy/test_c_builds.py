"""A compiled folder gives the same bits with any compiler, and any flags."""

import json
import re

import pytest
import xtensa
from support import SHAPES, WARNINGS, other_tools, run, slow
from support.deployed import CALLER, HARD, LINK, M0, M4, START, emulate

from arenite.chips.cores import CORES
from arenite.deploy.amalgamation import runtime_files
from arenite.registry import built_in_definitions


def build_and_run(folder, tmp_path, flags, gcc="arm-none-eabi-gcc"):
    """Under gnu11, and with a caller in C++. Returns the firmware's symbols."""
    (tmp_path / "main.cpp").write_text(CALLER)
    gcc = [gcc, *flags, *WARNINGS, "-I", folder, "-ffunction-sections"]
    assert not run(*gcc, "-std=c++17", "-fno-exceptions", "-c", "main.cpp", cwd=tmp_path)
    assert not run(*gcc, "-std=gnu11", "main.o", START, *folder.glob("*.[cS]"), *LINK, cwd=tmp_path)
    emulate(tmp_path / "a.out")
    return run("arm-none-eabi-nm", tmp_path / "a.out")


@pytest.mark.parametrize(
    "flags",
    [
        ["-O0", *HARD],
        ["-Os", "-mfloat-abi=soft"],
        ["-O2", "-flto", *HARD, '-DARN_CODE_SECTION=".text.fast"'],
    ],
    ids=lambda flags: flags[0],
)
def test_on_a_cortex_m4(compiled, tmp_path, flags):
    build_and_run(compiled("cortex-m4"), tmp_path, [*M4, *flags])


@pytest.mark.slow
@pytest.mark.parametrize(("core", "flags"), [("cortex-m4", [*M4, *HARD]), ("cortex-m0plus", M0)])
@pytest.mark.parametrize("level", ["-O0", "-Os", "-O2"])
@pytest.mark.parametrize("release", [8, 14])
def test_with_other_releases_of_gcc(compiled, tmp_path, core, flags, level, release):
    gcc = other_tools.arm_gcc(release)
    assert run(gcc, "-dumpversion").startswith(f"{release}.")
    build_and_run(compiled(core), tmp_path, [*flags, level], gcc)


@pytest.mark.slow
@pytest.mark.parametrize("board", ["mps2-an386", "microbit"])
def test_the_suite_passes_on_a_firmware_that_gcc_8_built(monkeypatch, board):
    monkeypatch.setenv("ARENITE_TOOLCHAIN", str(other_tools.gcc_8()))
    said = run("arenite", "test", "--board", board, "--emulate", "--json", timeout=900)
    (results,) = json.loads(said[said.index("{") :])["runs"]
    assert results["target"]["compiler"].startswith("gcc 8.")
    assert results["summary"]["passed"] > 0.9 * len(results["cases"])


@pytest.mark.parametrize(
    ("flags", "assembly"),
    [([], True), (["-fgnuc-version=0", "-Wgnu", "-DARN_NO_ASSEMBLY"], False)],
    ids=["as it is", "as a compiler with no extensions"],
)
def test_with_clang(compiled, tmp_path, flags, assembly):
    folder = compiled("cortex-m4")
    clang = ["clang", "--target=arm-none-eabi", *M4, *HARD, "-fshort-enums", "-O1", *flags]
    sources = folder.glob("*.[cS]" if assembly else "*.c")
    assert not run(*clang, "-std=c11", "-ffreestanding", *WARNINGS, "-c", *sources, cwd=tmp_path)
    (tmp_path / "main.c").write_text(CALLER)
    gcc = ["arm-none-eabi-gcc", *M4, *HARD, "-I", folder, "main.c", START]
    run(*gcc, *tmp_path.glob("*.o"), *LINK, cwd=tmp_path)
    emulate(tmp_path / "a.out")


@pytest.mark.parametrize("compiler", [["arm-none-eabi-gcc"], ["clang", "--target=arm-none-eabi"]])
def test_the_folder_builds_as_c99(compiled, tmp_path, compiler):
    """Freestanding, since a C library's headers may define C11's keywords as macros."""
    folder = compiled("cortex-m4")
    (tmp_path / "main.c").write_text(CALLER)
    flags = [*M4, *HARD, "-std=c99", "-ffreestanding", *WARNINGS, "-I", folder, "-fsyntax-only"]
    assert not run(*compiler, *flags, tmp_path / "main.c", *folder.glob("*.c"))


def test_a_compiler_that_cannot_have_the_assembly_says_so(compiled):
    clang = ["clang", "--target=arm-none-eabi", *M4, "-fgnuc-version=0", "-ffreestanding"]
    said = run(*clang, "-fsyntax-only", compiled("cortex-m4") / "arenite_runtime.c")
    assert "define ARN_NO_ASSEMBLY" in said


@pytest.mark.parametrize("core", ["cortex-m23", "cortex-m85", "rv32imc"])
def test_a_model_links_for_cores_that_no_board_has(cli, core):
    assert json.loads(cli("inspect", SHAPES, "--core", core, "--json").out)["code_bytes"] > 1000


@pytest.mark.slow
@pytest.mark.parametrize("core", ["xtensa", "esp32"])
def test_with_the_xtensa_compiler(compiled, tmp_path, core):
    """That compiler's libgcc has no float or division routines, so the link is partial. Its core
    has no MAC16, like an ESP32-S2's."""
    gcc, folder = xtensa.gcc(), compiled(core)
    flags = ["-std=c11", "-O2", "-ffreestanding", *WARNINGS, "-nostdlib", "-r"]
    assert not run(gcc, *flags, *folder.glob("*.[cS]"), "-o", tmp_path / "all.o")
    lacking = run(gcc.with_name("xtensa-lx106-elf-nm"), "-uj", tmp_path / "all.o").split()
    assert {name for name in lacking if not name.startswith("__")} <= {"memcpy", "memset"}


@pytest.mark.parametrize(
    ("core", "compiler"),
    [
        ("cortex-m55", "gcc"),
        slow("cortex-m0plus", "gcc"),
        slow("cortex-m4", "gcc 8"),
        slow("cortex-m55", "clang"),
    ],
)
def test_all_kernels_can_share_a_folder(tmp_path, core, compiler):
    """In one file their names must not clash, and nothing that they call may be left out."""
    symbols = [definition.symbol for definition in built_in_definitions().values()]
    files = runtime_files([*symbols, *(f"{symbol}_invoke" for symbol in symbols)], [core])
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    command = {
        "gcc": lambda: ["arm-none-eabi-gcc"],
        "gcc 8": lambda: [other_tools.arm_gcc(8)],
        "clang": lambda: ["clang", "--target=arm-none-eabi"],
    }[compiler]()
    flags = [*CORES[core].flags, "-std=c99", "-ffreestanding", "-Og", *WARNINGS]
    assert not run(*command, *flags, "-c", *tmp_path.glob("*.[cS]"), cwd=tmp_path)
    run("arm-none-eabi-ld", "-r", *tmp_path.glob("*.o"), "-o", tmp_path / "all")
    listed = run("arm-none-eabi-nm", tmp_path / "all")
    assert re.findall(r" U (arn_\w+)", listed) == []
    assert set(symbols) <= set(listed.split())


@pytest.mark.parametrize(
    ("compiler", "words"),
    [
        (["arm-none-eabi-gcc", *M0], "--core cortex-m0 or cortex-m0plus."),
        (["arm-none-eabi-gcc", "-mcpu=cortex-m3"], "--core cortex-m3."),
        (["arm-none-eabi-gcc", "-mcpu=cortex-m23"], "--core cortex-m23."),
        (["arm-none-eabi-gcc", "-mcpu=cortex-m33", *HARD], "--core cortex-m33."),
        (["arm-none-eabi-gcc", "-mcpu=cortex-m55", "-mfloat-abi=hard"], "cortex-m55 or cortex-m85"),
        (["riscv64-unknown-elf-gcc", "-march=rv32imc", "-mabi=ilp32"], "rv32imac or rv32imc."),
        (["gcc"], "--core generic, or define ARN_ANY_CORE."),
    ],
)
def test_a_wrong_build_is_an_error_that_names_the_way_out(compiled, compiler, words):
    source = compiled("cortex-m4") / "shapes.c"
    assert words in run(*compiler, "-ffreestanding", "-fsyntax-only", source, code=1)


def test_weights_and_hot_code_go_to_the_sections_named(compiled, tmp_path):
    folder = compiled("cortex-m4")
    names = {"ARN_WEIGHTS": ".qspi", "REAL_WEIGHTS": ".dtcm", "ARN_CODE": ".itcm"}
    defines = [f'-D{macro}_SECTION="{name}"' for macro, name in names.items()]
    sources = {"shapes.c": ".qspi", "real.c": ".dtcm"}
    sources |= {"arenite_runtime.c": ".itcm", "arenite_loops.S": ".itcm"}
    for source, section in sources.items():
        gcc = ["arm-none-eabi-gcc", *M4, *defines, "-I", folder, "-o", tmp_path / "a.o"]
        run(*gcc, "-c", folder / source)
        listed = run("arm-none-eabi-size", "-A", tmp_path / "a.o").split()
        assert [name for name in names.values() if name in listed] == [section]
