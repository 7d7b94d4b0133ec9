import pytest
from random_graphs import random_graph
from support import SHAPES, need_board

from arenite.formats.golden import read_golden
from arenite.formats.tflite_writer import write_model
from arenite.testing.golden_runs import SUITE

WRONG_POOL = """
#include "arenite/ops.h"
extern const arn_kernel arn_kernel_MAX_POOL_2D_reference;
static arn_status invoke(const arn_call *call) {
    ARN_TRY(arn_kernel_MAX_POOL_2D_reference.invoke(call));
    ((uint8_t *)arn_call_output(call, 0))[33] ^= 1;
    return ARN_OK;
}
ARN_KERNEL(MAX_POOL_2D, wrong, 1, arn_pool_prepare, invoke);
"""


@pytest.mark.parametrize(
    "where", [[], ["--board", "microbit", "--emulate"], ["--oracle", "tflite-micro"]]
)
def test_one_wrong_bit_is_traced_to_its_layer(cli, tmp_path, where):
    need_board("microbit")
    assert "agrees with" in cli("verify", SHAPES, *where).out
    (tmp_path / "pool.c").write_text(WRONG_POOL)
    outcome = cli("verify", SHAPES, "--kernel-dir", tmp_path, *where)
    assert outcome.code == 1
    assert "at MAX_POOL_2D (op 3), run by MAX_POOL_2D.wrong, in case 0" in outcome.out
    assert "1 of 512 elements differ:\n  at [0, 0, 1, 1]" in outcome.out


def test_layers_that_passes_have_rewritten_are_still_compared(cli, tmp_path):
    for seed in range(40):
        (tmp_path / "m.tflite").write_bytes(write_model(random_graph(seed).graph))
        outcome = cli("verify", tmp_path / "m.tflite", "--optimize", "ram")
        assert outcome.code == 0 or "the reference kernels fail" in outcome.err  # on a divisor of 0


@pytest.mark.parametrize("name", ["while_string", "while_growing", "tokenizer"])
def test_dynamic_graphs(cli, name):
    assert cli("verify", SUITE / f"{name}.tflite").code == 0


def test_saved_cases_are_goldens_that_name_their_oracle(cli, tmp_path):
    assert (
        cli("verify", SHAPES, "--oracle", "tflite-micro", "--cases", 2, "--save", tmp_path).code
        == 0
    )
    saved = tmp_path / SHAPES.name
    assert saved.read_bytes() == SHAPES.read_bytes()
    assert read_golden(saved).oracle.startswith("tflite-micro 0.dev")
    assert "2 passed" in cli("test", tmp_path).out
    again = cli("verify", saved, "--save", tmp_path)
    assert (again.code, "would replace its goldens" in again.err) == (2, True)


def test_an_oracle_that_refuses_or_crashes_is_a_message(cli, tmp_path):
    """TensorFlow Lite Micro has no uint8, and faults on a depthwise layer with no bias."""
    import cases

    for dtype in "uint8", "int8":
        graph, _ = cases.layer("DEPTHWISE_CONV_2D", dtype, 0, biased=False).graph()
        (tmp_path / "m.tflite").write_bytes(write_model(graph))
        outcome = cli("verify", tmp_path / "m.tflite", "--oracle", "tflite-micro")
        assert (outcome.code, "the oracle cannot run it" in outcome.err) == (2, True)
