"""--kernel-dir: the user's kernels, right and wrong."""

import json
import shutil
import sys

import pytest
from support import ARENITE, ROOT, WARNINGS, edit, need, need_board, run
from support.boards import connected

from arenite import SingleOpModel
from arenite.testing.golden_runs import SUITE

EXAMPLE = ROOT / "examples/kernels"
ADD = ["-k", "op_ADD_[fi]*32/"]
ON_BOARD = ["--board", "mps2-an386", "--emulate"]
TOTAL = """
#include "arenite/kernel.h"
#include "step.h"

static arn_status prepare(arn_setup *setup) {
    ARN_TRY(arn_require_operands(setup, 1, 0, 1));
    ARN_TRY(arn_keep_shape(setup));
    return arn_save_params(setup, setup->options, setup->options_bytes);
}

static arn_status invoke(const arn_call *call) {
    auto *total = static_cast<int32_t *>(arn_call_variable(call, 0));
    *total += STEP * FACTOR * *static_cast<const uint8_t *>(arn_call_params(call));
    *static_cast<int32_t *>(arn_call_output(call, 0)) = *total;
    arn_log(call, "%d %x %s %f 100%%", -int(*total), 255u, "text", -2.5);
    return ARN_OK;
}

ARN_CUSTOM_KERNEL(total, "my:Total", 1, prepare, invoke);
"""
NOT = """
#include "arenite/ops.h"
#ifdef __thumb__
arn_status careless(const arn_call *call);
#else
#define careless NULL
#endif
ARN_KERNEL(LOGICAL_NOT, careless, 1, arn_logical_not_prepare, careless);
"""
NOT_ASSEMBLY = """
.syntax unified
.thumb
.global careless
.type careless, %function
careless:
    mov r9, r0
    movs r0, #0
    bx lr
"""
MAIN = """
#include "m.h"
int main(void) {
    static _Alignas(8) char arena[M_ARENA_BYTES];
    arn_model model;
    return m_init(&model, arena, sizeof arena) || arn_invoke(&model);
}
"""


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(EXAMPLE, tmp_path / "my kernels")


@pytest.fixture
def custom(folder):
    (folder / "include").mkdir()
    (folder / "include/step.h").write_text("#define STEP 2\n")
    (folder / "total.cpp").write_text(TOTAL)
    (folder / "kernels.toml").write_text(
        'include = ["include"]\ndefines = ["FACTOR=5"]\nflags = ["-Wall", "-Werror"]\n'
    )
    return folder


@pytest.mark.parametrize(
    "where", [[], ["--sanitize"], ON_BOARD, ["--board", "hifive1-revb", "--emulate"]]
)
def test_a_variant_takes_its_cases_and_its_log_reaches_the_report(cli, where):
    on_board = "--board" in where and need_board(where[1])
    outcome = cli("test", *ADD, "--kernel-dir", EXAMPLE, *where, "--json")
    assert outcome.code == 0, outcome.err
    cases = json.loads(outcome.out)["runs"][0]["cases"]
    assert [case["kernels"] for case in cases] == [["ADD.flat"]] * 2 + [["ADD.s32x4"]] * 2
    assert cases[0]["log"] == "adding 33 elements\n"
    assert 16 < cases[0]["stack_bytes"] < 600 if on_board else cases[0]["stack_bytes"] is None


@pytest.mark.parametrize(
    ("old", "new", "flags", "words"),
    [
        ("a[i] + b[i]", "a[i] - b[i]", [], "log: adding 33 elements"),
        (
            "i < count",
            "i <= count",
            [],
            "ADD.flat wrote outside its buffers, 1 byte(s) past the end",
        ),
        ("i < count", "i + 1 < count", [], "ADD.flat skips part of"),
        (
            "a[i] + b[i]",
            "a[i] + b[i] + 0 * ((const volatile char *)a)[4 * count]",
            ["--sanitize"],
            "use-after-poison",
        ),
        ("? ARN_OK : ARN_DECLINED", "? ARN_DECLINED : ARN_DECLINED", [], "ADD.flat took no case"),
    ],
)
def test_a_wrong_variant_fails(cli, folder, old, new, flags, words):
    edit(folder / "add_flat.c", old, new)
    outcome = cli("test", *ADD, "--kernel-dir", folder, *flags)
    assert (outcome.code, words in outcome.out + outcome.err) == (1, True), outcome.out


def test_a_folder_that_does_not_build_or_defines_nothing(cli, folder, tmp_path):
    edit(folder / "add_flat.c", "return ARN_OK;", "return okay;")
    outcome = cli("test", "--kernel-dir", folder)
    assert (outcome.code, "add_flat.c" in outcome.err, "okay" in outcome.err) == (3, True, True)
    assert cli("test", "--kernel-dir", tmp_path).code == 2


def test_assembly_runs_on_the_board_alone_and_must_preserve_registers(cli, tmp_path):
    need_board("mps2-an386")
    (tmp_path / "not.c").write_text(NOT)
    (tmp_path / "not.S").write_text(NOT_ASSEMBLY)
    arguments = ["test", "-k", "LOGICAL_NOT", "--kernel-dir", tmp_path]
    assert "LOGICAL_NOT.careless took no case" in cli(*arguments).err
    outcome = cli(*arguments, *ON_BOARD)
    assert (outcome.code, "LOGICAL_NOT.careless changed r9" in outcome.out) == (1, True)


@pytest.mark.parametrize("board", [None, "microbit"])
def test_a_custom_operator_in_cpp_with_options_a_variable_and_its_own_settings(custom, board):
    with connected(board, kernel_dir=custom) as target:
        model = SingleOpModel("my:Total", b"\3", target=target)
        total, output = model.add_variable([1], "int32"), model.add_output([1], "int32")
        for expected in 30, 60:
            model.invoke()
            assert model.extract(total).tolist() == model.extract(output).tolist() == [expected]
        target.invoke(supervised=True)
        assert target.transcript().log == "-90 ff text -2.500000 100%\n"


def test_bench_compile_and_pytest_take_the_folder(cli, custom, tmp_path):
    model, own = SUITE / "op_ADD_float32.tflite", ["--kernel-dir", EXAMPLE]
    need_board("mps2-an386")
    mine, ours = (
        json.loads(cli("bench", model, *ON_BOARD, *extra, "--json").out)
        for extra in (own, ["--kernels", "reference"])
    )
    assert (mine["layers"][0]["kernel"], mine["instructions"] < ours["instructions"]) == (
        "ADD.flat",
        True,
    )

    out = tmp_path / "out"
    assert cli("compile", model, "--kernel-dir", custom, "--name", "m", "-o", out).code == 0
    (out / "main.c").write_text(MAIN)
    sources = [*out.rglob("*.c"), *out.rglob("*.cpp")]
    run("gcc", *WARNINGS, "-DARN_ANY_CORE", "-fno-exceptions", "-I", out, *sources, "-o", out / "a")
    assert (run(out / "a"), "flat_invoke" in run("nm", out / "a")) == ("", True)

    command = [sys.executable, "-m", "pytest", "--arenite-suite", f"--arenite-kernel-dir={EXAMPLE}"]
    assert "ADD.flat took 4 case" in run(*command, "-k", "op_ADD_float32 or op_ADD_int32", cwd=out)
    assert "ADD.flat took no case" in run(*command, "-k", "op_ADD_int32", cwd=out, code=1)


def test_gdb_stops_in_the_kernel_with_no_deadline():
    need("gdb-multiarch")
    need_board("mps2-an386")
    typed = "shell sleep 6\\ninfo symbol $pc\\ndelete\\ncontinue\\nquit\\n"
    flags = ["-k", "op_ADD_float32/case0", "--timeout", 0.001, *ON_BOARD, "--kernel-dir", EXAMPLE]
    command = [*ARENITE, "test", "--gdb", *flags]
    said = run("sh", "-c", f"printf '{typed}' | \"$@\"", "sh", *command)
    assert all(
        words in said for words in ("add_flat.c:", "flat_invoke in section", "case0: passed")
    ), said
