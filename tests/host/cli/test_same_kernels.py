"""The commands that run a model run the kernels that `compile` picks."""

import json
import re

import numpy as np
import pytest
from support import SHAPES, need, need_board, slow
from support.boards import board_flags

from arenite.chips.cores import CORES
from arenite.frontends.tflite.reader import read_model
from arenite.targets.base import Target

POOL = """
#include "arenite/ops.h"
#if %s
extern const arn_kernel arn_kernel_MAX_POOL_2D_reference;
static arn_status invoke(const arn_call *call) {
    return arn_kernel_MAX_POOL_2D_reference.invoke(call);
}
#else
#define invoke NULL
#endif
ARN_KERNEL(MAX_POOL_2D, mine, 1, arn_pool_prepare, invoke);
"""
DSP_ONLY, NOT_ON_THUMB1 = "defined(__ARM_FEATURE_DSP)", "__ARM_ARCH != 6"


def own(folder, condition):
    need("arm-none-eabi-gcc")
    (folder / "kernels").mkdir()
    (folder / "kernels/pool.c").write_text(POOL % condition)
    return ["--kernel-dir", folder / "kernels"]


def compiled(cli, folder, core, *flags):
    """The kernels that the C file links."""
    assert cli("compile", SHAPES, "--core", core, "-o", folder / core, *flags).code == 0
    return set(re.findall(r"&arn_\w+?_([A-Z]\w+)_invoke", (folder / core / "shapes.c").read_text()))


def symbols(names):
    return {name.replace(".", "_") for name in names}


@pytest.fixture
def commands(tmp_path):
    graph = read_model(SHAPES)
    spec = graph.tensors[graph.main.inputs[0]]
    np.save(tmp_path / "x.npy", x := np.zeros(spec.shape, spec.dtype))
    np.savez(tmp_path / "data.npz", x=np.concatenate([x, x]), y=[0, 1])
    return {
        "verify": ["--cases", 1],
        "bench": [],
        "run": [tmp_path / "x.npy"],
        "evaluate": [tmp_path / "data.npz", "--stored"],
    }


@pytest.mark.parametrize(
    ("board", "condition", "taken"),
    [
        (None, NOT_ON_THUMB1, True),
        slow("microbit", DSP_ONLY, False),
        slow("mps2-an386", DSP_ONLY, True),
    ],
)
def test_each_command_installs_what_compile_links(
    cli, tmp_path, commands, monkeypatch, board, condition, taken
):
    flags = [*own(tmp_path, condition), "--optimize", "ram"]
    wanted = compiled(
        cli, tmp_path, need_board(board).manifest.core if board else "cortex-m4", *flags
    )
    assert (len(wanted) > 3, "MAX_POOL_2D_mine" in wanted) == (True, taken)
    installed, install = [], Target.install
    monkeypatch.setattr(Target, "install", lambda t, p: (installed.append(p), install(t, p))[1])
    where = board_flags(board)
    for command, arguments in commands.items():
        installed.clear()
        outcome = cli(command, SHAPES, *arguments, *flags, *where)
        assert outcome.code == int(command == "verify" and not taken), outcome
        assert symbols(kernel.name for kernel in installed[-1].kernels) == wanted, command


@pytest.mark.parametrize(
    "core", ["cortex-m0plus", "cortex-m55", *map(slow, ["rv32imc", "generic"])]
)
def test_verify_runs_the_program_of_any_core_on_the_host(cli, tmp_path, core):
    flags = own(tmp_path, NOT_ON_THUMB1)
    document = json.loads(cli("verify", SHAPES, "--core", core, *flags, "--json").out)
    assert symbols(document["kernels"]) == compiled(cli, tmp_path, core, *flags)
    has_invoke = "thumb1" not in CORES[core].assembly
    assert ("MAX_POOL_2D.mine" in document["kernels"]) == document["passed"] == has_invoke


def test_no_command_puts_another_kernel_in_place_of_one_that_the_host_lacks(
    cli, tmp_path, commands
):
    flags = own(tmp_path, DSP_ONLY)
    for command, arguments in commands.items():
        outcome = cli(command, SHAPES, *arguments, *flags)
        assert outcome.code == 1, command
        assert "picks MAX_POOL_2D.mine for cortex-m4, but host has no invoke" in outcome.err


def test_a_core_that_is_not_the_boards_is_refused(cli):
    outcome = cli("verify", SHAPES, "--board", "microbit", "--emulate", "--core", "cortex-m4")
    assert (outcome.code, "microbit is cortex-m0, and not cortex-m4" in outcome.err) == (2, True)
