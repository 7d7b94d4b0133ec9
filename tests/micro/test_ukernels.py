"""Each microkernel of an instruction set, under emulation, gives the bytes of its plain C twin.

The host runs the twin, on the very program that the emulated core gets. test_tuned.py holds the
twins against the reference kernels.
"""

import itertools
import re

import cases
import numpy as np
import pytest
import xtensa
from families import UKERNELS
from families.choices import Tile
from support import ROOT, need
from support.boards import connected

from arenite import PrepareError
from arenite.compiler.options import Options
from arenite.compiler.pipeline import with_guards
from arenite.targets.compiling import compile_for
from arenite.targets.host import HostTarget
from arenite.testing.guards import GUARD_BYTES, run_checked

FOLDERS = ROOT / "micro/arenite/ukernels"
BOARDS = {"thumb1": "mps2-an383", "dsp": "mps2-an386", "helium": "mps3-an547"}


def ukernels_of(folder):
    """The functions of its assembly, and those with which it replaces portable/vectors.h."""
    assembly = "".join(file.read_text() for file in folder.glob("*.S"))
    inline = "".join(file.read_text() for file in folder.glob("vectors.h"))
    return {
        *re.findall(r"^ *(?!bl )\w+ +arn_(\w+)", assembly, re.M),
        *re.findall(r"^#define arn_(\w+) arn_\1$", inline, re.M),
    }


def test_every_microkernel_is_in_the_table():
    folders = [f for f in FOLDERS.iterdir() if f.is_dir() and f.name != "portable"]
    assert {(folder.name, name) for folder in folders for name in ukernels_of(folder)} == {
        (row.instruction_set, name) for row in UKERNELS for name in row.ukernels.split()
    }


def test_few_shared_files_name_helium():
    naming = [
        file.name
        for file in (ROOT / "micro").rglob("*.[chS]")
        if file.parent != FOLDERS / "helium"
        and re.search(r"helium|(?<![a-z])mve", f"{file.name} {file.read_text()}", re.I)
    ]
    assert 0 < len(naming) <= 6, naming


@pytest.fixture(scope="module")
def board(request):
    with connected(BOARDS[request.param]) as target:
        yield target


def sizes_of(choice):
    """Below, at and above its tile, or else three times the same."""
    if isinstance(choice, Tile):
        return choice.around()
    if isinstance(choice, tuple):
        return list(zip(*map(sizes_of, choice), strict=True))
    return [choice] * 3


def sweep(choices, crossed):
    """Unless they are `crossed`, all sizes are below, at or above their tiles together."""
    sizes = [sizes_of(choice) for choice in choices.values()]
    if crossed:
        distinct = [[size for size, _ in itertools.groupby(each)] for each in sizes]
        combined = itertools.product(*distinct)
    else:
        combined = zip(*sizes, strict=True)
    return [dict(zip(choices, values, strict=True)) for values in combined]


def compiled(board, row, choices):
    """The program and the inputs of the first seeded layer that the row's kernel takes."""
    operator, variant = row.kernel.split(".")
    for seed in range(50):
        layer = cases.layer(operator, row.dtype, seed, least=-127, dead=0, **choices)
        try:
            program = compile_for(board, layer.graph()[0], Options(kernels=variant))
        except PrepareError:
            continue
        return with_guards(program, GUARD_BYTES), layer.turns()
    pytest.fail(f"{row.kernel} takes no layer with {choices}")


def programs_of(board, row, crossed):
    """Most microkernels have one path for outputs that can be negative, and one for the rest."""
    for number, choices in enumerate(sweep(row.choices, crossed)):
        if row.dtype == "int8":
            choices = {"zero_point": (-128, 5)[number % 2], "activation": 0} | choices
        yield choices, *compiled(board, row, choices)


ON_BOARDS = [row for row in UKERNELS if row.instruction_set != "xtensa"]


@pytest.mark.parametrize(
    ("board", "row"),
    [(row.instruction_set, row) for row in ON_BOARDS],
    indirect=["board"],
    ids=[f"{row.instruction_set}-{row.ukernels.split()[0]}" for row in ON_BOARDS],
    scope="module",
)
def test_it_equals_its_twin_around_its_tile(board, row, pytestconfig):
    twin = HostTarget(board.core)
    for choices, program, turns in programs_of(board, row, crossed=pytestconfig.option.all):
        found, expected = (run_checked(target, program, turns) for target in (board, twin))
        np.testing.assert_array_equal(found, expected, str(choices), strict=True)


@pytest.mark.slow
@pytest.mark.parametrize("abi", ["call0", "windowed"])
def test_so_does_each_of_xtensa_which_has_no_board(abi, tmp_path):
    need(xtensa.LLVM_MC, xtensa.QEMU)
    twin, rows = HostTarget("esp32"), [row for row in UKERNELS if row not in ON_BOARDS]
    swept = [each for row in rows for each in programs_of(twin, row, crossed=True)]
    kernels = [kernel for _, program, _ in swept for kernel in program.kernels]
    firmware = xtensa.Firmware(tmp_path, "esp32", kernels, windowed=abi == "windowed")
    for choices, program, turns in swept:
        found, expected = firmware.run(program, turns[0]), run_checked(twin, program, turns[:1])
        np.testing.assert_array_equal([found.outputs], expected, str(choices), strict=True)
