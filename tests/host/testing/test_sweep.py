"""The sweep of a user's kernels, and the traits that it checks."""

import json
import re
from itertools import islice

import numpy as np
import pytest
from support import ROOT, SHAPES, edit, slow
from support.boards import board_flags
from support.programs import outputs_of, reference_outputs

from arenite import Tensor
from arenite.builders.draft import single_operator
from arenite.compiler.options import Options
from arenite.compiler.pipeline import compile_graph
from arenite.deploy.toolchains import own_kernels
from arenite.frontends.tflite.reader import read_model
from arenite.kernels.binding import registry, variants
from arenite.testing.golden import Case, Golden, read_golden, write_golden
from arenite.testing.golden_runs import SUITE
from arenite.testing.inputs import random_inputs
from arenite.testing.sweep.generator import Generator, seeds_of

WRAPPED = ROOT / "examples/kernels/wrapped_conv/wrapped_conv.c"
CLAIMS = "ARN_TAKES_BANDS | ARN_TAKES_REWRITES"
# The padding of SAME, worked out from the shapes. That is wrong in a band and after a fused PAD.
SAME = "((({0}->outputs - 1) * {0}->stride + {0}->taps - {0}->inputs) & ~1) / 2"
COPY = """
#include "arenite/kernel.h"

static arn_status prepare(arn_setup *setup) {
    ARN_TRY(arn_require_operands(setup, 1, 0, 1));
    ARN_TRY(arn_require_type(setup, &setup->inputs[0], ARN_TYPE_BIT(ARN_INT8)));
    ARN_TRY(arn_keep_shape(setup));
    setup->traits |= ARN_ELEMENTWISE | ARN_TAKES_BANDS;
    return arn_save_params(setup, &setup->inputs[0].bytes, sizeof(uint32_t));
}

static arn_status invoke(const arn_call *call) {
    const uint32_t count = *(const uint32_t *)arn_call_params(call);
    for (uint32_t i = 0; i < count; i++) {
        ((int8_t *)arn_call_output(call, 0))[i] = ((const int8_t *)arn_call_input(call, 0))[INDEX];
    }
    return ARN_OK;
}

ARN_CUSTOM_KERNEL(copy, "my:Copy", 1, prepare, invoke);
"""


@pytest.fixture
def wrapped(tmp_path):
    """Makes a folder of the example, with some of its text replaced."""

    def make(*changes):
        (folder := tmp_path / f"kernels{len([*tmp_path.iterdir()])}").mkdir()
        (folder / "conv.c").write_text(WRAPPED.read_text())
        for old, new in changes:
            edit(folder / "conv.c", old, new)
        return folder

    return make


def sweep(cli, folder, *flags):
    models = SUITE / "op_ABS_int8.tflite"  # which is quick to read
    outcome = cli("test", models, "-k", "sweep", "--kernel-dir", folder, "--json", *flags)
    (case,) = json.loads(outcome.out)["runs"][0]["cases"]
    return outcome.code, case


def compiled(folder, **options):
    return compile_graph(read_model(SHAPES), Options(own=own_kernels.load([folder]), **options))


def guessing(axis):
    guess = SAME.format(axis)
    return f"- {axis}->before", f"- ({guess} > 0 ? {guess} : 0)"


def test_a_fault_at_the_extremes_is_found_shrunk_and_replayed(cli, wrapped, tmp_path):
    product = "(pixel[k] - conv->input_zero_point) * weights[k]"
    folder = wrapped((product, f"({product}) + (pixel[k] == -128 && weights[k] == -128) * 9999"))
    code, case = sweep(cli, folder, "--save", tmp_path / "saved")
    assert (code, case["status"]) == (1, "failed")
    for operand in "input0", "input1":  # one wrong product may be too little to change a code
        assert re.search(rf"{operand}: int8.* \[-128(, -128)?\]", case["message"]), case["message"]

    (saved,) = (tmp_path / "saved").glob("*.tflite")
    assert len(read_golden(saved).cases) == 1
    assert cli("test", saved).code == 0
    assert cli("test", saved, "--sweep", 0, "--kernel-dir", folder).code == 1


@pytest.mark.parametrize(
    ("claim", "axis", "words"),
    [
        ("ARN_TAKES_BANDS", "rows", "in bands"),
        slow("ARN_TAKES_BANDS", "columns", "in bands"),
        ("ARN_TAKES_REWRITES", "rows", "after a fused PAD"),
    ],
)
def test_a_trait_that_does_not_hold_is_caught(cli, wrapped, claim, axis, words):
    code, case = sweep(cli, wrapped(guessing(axis), (CLAIMS, claim)))
    assert (code, words in case["message"]) == (1, True), case["message"]


@pytest.mark.slow
def test_the_same_kernel_is_right_if_it_claims_nothing(cli, wrapped):
    code, case = sweep(cli, wrapped(guessing("rows"), (CLAIMS, "0")), "--sweep", 40)
    assert (code, case["swept_layers"]) == (0, 40), case["message"]


def test_a_right_kernel_that_the_suite_never_reaches_passes(cli, wrapped):
    folder = wrapped(("input->dims[0] != 1", "input->dims[0] != 1 || input->dims[3] != 77"))
    flags = ["test", SUITE / "layer_CONV_2D_int8.tflite", "--kernel-dir", folder]
    outcome = cli(*flags, "--sweep", 10)
    assert (outcome.code, "took 0 case(s) and 10 generated" in outcome.out) == (0, True)


@pytest.mark.slow
@pytest.mark.parametrize("board", ["mps2-an386", "microbit"])
def test_the_example_passes_on_a_board(cli, board):
    code, case = sweep(cli, WRAPPED.parent, *board_flags(board), "--sweep", 60)
    assert (code, case["swept_layers"]) == (0, 60), case["message"]


@pytest.mark.slow
def test_every_operator_gets_layers_of_several_shapes():
    reference = Options(kernels="reference")
    operators = {kernel.operator for kernel in registry() if kernel.pointer.prepare}
    from_passes = {"TABLE", "APPEND_ROWS", "MOVE_ROWS", "WINDOW_CLOCK"}  # so no model has them
    for operator in sorted(operators - from_passes - {"tftext:WhitespaceTokenizer"}):  # dynamic
        seeds = seeds_of(operator, [], reference, Options())
        generator = Generator(
            variants(operator, "reference")[-1], seeds, reference, reference.chip, 0
        )
        layers = [layer for layer, _ in filter(None, islice(generator.cases(), 40))]
        assert len({tuple(layer.slots.values()) for layer in layers}) > 1, operator


def test_only_a_kernel_that_claims_bands_runs_in_them(wrapped):
    for folder, banded in (WRAPPED.parent, True), (wrapped((CLAIMS, "0")), False):
        program = compiled(folder, optimize="ram")
        sites = [site for site, _, step in program.layers if step.kernel.folder]
        assert len(sites) == sum(n.operator == "CONV_2D" for n in program.graph.main.nodes) > 0
        assert any(site in program.schedule.chained for site in sites) == banded
        turns = random_inputs(program.source, 1)
        expected = reference_outputs(program.source, turns)
        np.testing.assert_equal(outputs_of(program, turns), expected)


@pytest.mark.parametrize(("cycles", "wins"), [(1, True), (10**9, False)])
def test_a_kernel_that_counts_its_cycles_competes_with_ours(wrapped, cycles, wins):
    counting = f"arn_count_cycles(setup, {cycles});"
    folder = wrapped(("setup->traits |=", f"{counting} setup->traits |="))
    assert ("CONV_2D.wrapped" in compiled(folder).variants) == wins
    assert "CONV_2D.wrapped" in compiled(folder, own_first=True).variants


@pytest.mark.slow
@pytest.mark.parametrize(("index", "code"), [("i", 0), ("count - 1 - i", 1)])
def test_a_custom_operator_in_bands_is_compared_with_its_whole(cli, tmp_path, index, code):
    (tmp_path / "copy.c").write_text(COPY.replace("INDEX", index))
    ones = np.ones((1, 9, 4), np.int8)
    graph, _ = single_operator("my:Copy", [Tensor(ones)], [Tensor(ones)])
    write_golden(tmp_path / "copy.tflite", Golden(graph, (Case("case0", (ones,), (ones,)),)))
    outcome = cli("test", tmp_path, "--kernel-dir", tmp_path, "--sweep", 15)
    assert (outcome.code, "in bands" in outcome.out) == (code, bool(code)), outcome.out
    assert "generated layer" in outcome.out
