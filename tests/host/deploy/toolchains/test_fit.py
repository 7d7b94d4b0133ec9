"""Flash is all that linking adds, and a board must also hold the stack and its own core's code."""

from dataclasses import replace

import numpy as np
import pytest
from support import SHAPES, need_board, run, slow
from support.deployed import HARD, M4

from arenite import Tensor
from arenite.builders.draft import single_operator
from arenite.chips.boards import Memory
from arenite.compiler.options import Options
from arenite.compiler.pipeline import compile_graph
from arenite.deploy.toolchains import cross, fit
from arenite.deploy.toolchains.fit import MODEL_BYTES, fits_board
from arenite.deploy.toolchains.object_cache import includes
from arenite.deploy.toolchains.programs import run_tool
from arenite.frontends.tflite.reader import read_model
from arenite.frontends.tflite.writer import write_model
from arenite.testing.golden_runs import SUITE


def negation(path, size):
    """A model that works in place, so its arena is about `size` bytes."""
    tensors = Tensor(np.zeros(size // 4, np.float32)), Tensor.empty([size // 4], "float32")
    path.write_bytes(write_model(single_operator("NEG", tensors[:1], tensors[1:])[0]))
    return path


@pytest.mark.parametrize("updatable", [False, slow(True)])
def test_flash_is_what_the_compiled_folder_links_to(cli, cli_json, tmp_path, updatable):
    need_board("mps2-an386")
    out, flags = tmp_path / "out", ["--name", "m", *(["--updatable"] if updatable else [])]
    model = negation(tmp_path / "m.tflite", 64)
    assert cli("compile", model, "-o", out, *flags).code == 0
    found = cli_json("inspect", model)
    (out / "size.c").write_text(
        f'#include "m.h"\n_Static_assert(sizeof(arn_model) == {found["model_bytes"]}, "");\n'
    )
    run(
        *("arm-none-eabi-gcc", *M4, *HARD, "-O2", "-ffunction-sections", "-fdata-sections"),
        *("--specs=nano.specs", "-nostartfiles", "-I", out, *out.rglob("*.[cS]"), "-o", out / "m"),
        "-Wl,--gc-sections,-e,m_init,-u,arn_input,-u,arn_invoke,-u,arn_output,-u,m_init_from",
    )
    text, data = map(int, run("arm-none-eabi-size", out / "m").splitlines()[1].split()[:2])
    linked, slack = text + data, 16  # for the order of the sections, which moves their padding
    if not updatable:
        assert found["flash_bytes"] == pytest.approx(linked, abs=slack)
    for budget, code in (linked + slack, 0), (linked - slack - 1, 2):
        again = cli("compile", model, "-o", tmp_path / "again", *flags, "--max-flash", budget)
        assert again.code == code, again.err


def test_a_board_must_have_room_for_the_stack_and_the_model(cli_json, tmp_path):
    ram = need_board("microbit").manifest.ram.bytes
    tight = cli_json("inspect", negation(tmp_path / "m.tflite", ram - 512))
    assert (tight["arena_bytes"] < ram, tight["fits"]["microbit"]) == (True, False)
    assert "microbit" not in tight["would_fit"]
    spare = tight["stack_bytes"] + tight["model_bytes"] + tight["arena_bytes"] - (ram - 512)
    for size, fits in (ram - spare, True), (ram - spare + 8, False):
        found = cli_json("inspect", negation(tmp_path / "m.tflite", size))
        assert (found["ram_bytes"], found["fits"]["microbit"]) == (size + spare, fits)


def test_a_board_is_judged_by_its_own_cores_code(tmp_path):
    """A Cortex-M0 has no FPU, so it links routines that a Cortex-M4 does not."""
    ones = Tensor(np.ones(4, np.float32))
    graph, _ = single_operator("MUL", [ones, Tensor(ones.values)], [Tensor.empty([4], "float32")])
    board, program = need_board("microbit"), compile_graph(graph, Options(core="cortex-m0"))
    other = cross.code_bytes(compile_graph(graph), "cortex-m4")
    needed = cross.sizes(cross.link_model(program, "cortex-m0", tmp_path)).flash
    assert len(program.data) + other < needed - 1
    for size in needed, needed - 1:
        small = replace(board, manifest=replace(board.manifest, flash=Memory(0, size)))
        assert fits_board(program, small, other) == (size == needed)


def test_with_no_compiler_only_what_is_surely_too_big_is_known(
    cli, cli_json, tmp_path, monkeypatch
):
    model = negation(tmp_path / "m.tflite", 20_000)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("PLATFORMIO_PACKAGES_DIR", str(tmp_path))
    found = cli_json("inspect", model)
    assert (found["code_bytes"], found["flash_bytes"]) == (None, None)
    assert (found["fits"]["microbit"], found["fits"]["pico"]) == (False, None)
    text = cli("inspect", model).out
    assert ("Fits:" in text, "Unknown, since no" in text) == (False, True)
    assert "Unknown, since no" in cli("inspect", model, "--html", "-").out


@pytest.mark.slow
def test_one_cores_code_bounds_anothers_as_the_shortcut_assumes():
    need_board("microbit"), need_board("hifive1-revb")
    for model in SHAPES, SUITE / "layer_CONV_2D_float32.tflite", SUITE / "while_growing.tflite":
        graph, cores = read_model(model), ("cortex-m0", "cortex-m4", "cortex-m55", "rv32imac")
        codes = [cross.code_bytes(compile_graph(graph, Options(core=c)), c) for c in cores]
        assert max(codes) <= fit._MOST_RATIO * min(codes) + fit._MOST_EXTRA // 2, model.name


def test_the_size_of_a_model_is_the_cross_compilers(tmp_path):
    source, toolchain = tmp_path / "size.c", cross.Toolchain("cortex-m4")
    source.write_text('#include "arenite.h"\narn_model model = {.ready = 1};\n')
    run_tool(toolchain.gcc, *toolchain.flags, *includes(), "-c", source, "-o", tmp_path / "size.o")
    assert cross.sizes(tmp_path / "size.o").ram == MODEL_BYTES
