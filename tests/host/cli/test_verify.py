"""`arenite verify`"""

import json
import re
from dataclasses import replace

import cases
import numpy as np
import pytest
from random_graphs import random_graph
from support import SHAPES, need_board, slow
from support.models import pad_golden, save, with_one_bit_changed

from arenite import Tensor
from arenite.builders.draft import Draft, single_operator
from arenite.frontends.tflite.writer import write_model
from arenite.ir.graph import TensorSpec
from arenite.testing.golden import Case, Golden, read_golden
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
# NEG of four floats, which forgets to negate them.
IDLE_NEG = """
#include "arenite/kernel.h"
static arn_status prepare(arn_setup *setup) { return arn_keep_shape(setup); }
static arn_status invoke(const arn_call *call) {
    for (int i = 0; i < 4; i++) {
        ((float *)arn_call_output(call, 0))[i] = ((const float *)arn_call_input(call, 0))[i];
    }
    return ARN_OK;
}
ARN_KERNEL(NEG, reference, 1, prepare, invoke);
"""


def written(path, graph):
    path.write_bytes(write_model(graph))
    return path


def floats(*layers, outputs=(-1,)):
    """Four floats through each layer in turn, which is an operator and perhaps a constant."""
    draft, spec = Draft(), TensorSpec("", "float32", (1, 4))
    tensors = [draft.add(spec, "x")]
    for operator, *constants in layers:
        operands = [draft.add(Tensor.constant([c], "float32")._spec, "c") for c in constants]
        tensors.append(draft.add(spec, f"t{len(tensors)}"))
        draft.add_node(operator, [tensors[-2], *operands], tensors[-1:])
    draft.inputs, draft.outputs = tensors[:1], [tensors[k] for k in outputs]
    return draft.graph()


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
    layers = []
    for seed in range(40):
        model = written(tmp_path / "m.tflite", random_graph(seed).graph)
        outcome = cli("verify", model, "--optimize", "ram")
        if "the reference kernels fail" not in outcome.err:  # as on a divisor of 0
            assert outcome.code == 0, outcome
            layers.append(int(re.search(r"at all (\d+) layers", outcome.out)[1]))
    assert len(layers) >= 32
    assert sum(layers) >= 150


@pytest.mark.parametrize("name", ["while_string", "while_growing", "tokenizer"])
def test_dynamic_graphs(cli, name):
    assert cli("verify", SUITE / f"{name}.tflite").code == 0


@pytest.mark.parametrize(
    "where", [[], ["--oracle", "litert"], slow(["--board=microbit", "--emulate"])]
)
def test_a_wrong_recorded_output_fails(cli, tmp_path, where):
    model = save(tmp_path / "m.tflite", with_one_bit_changed(pad_golden(cases=2), case=1))
    outcome = cli("verify", model, "--json", *where)
    document = json.loads(outcome.out)
    assert (outcome.code, document["against"]) == (1, "its recorded outputs")
    assert [document["difference"][key] for key in ("case", "node", "operator")] == [1, 0, "PAD"]


def test_so_does_one_of_a_case_that_resizes_the_model(cli, tmp_path):
    golden, other = pad_golden(), pad_golden((1, 7))
    model = save(tmp_path / "m.tflite", replace(golden, cases=(*golden.cases, *other.cases)))
    assert "the recorded ones in 2 case(s)" in cli("verify", model).out
    with_one_bit_changed(other)
    save(model, replace(golden, cases=(*golden.cases, *other.cases)))
    outcome = cli("verify", model)
    assert (outcome.code, "in case 1." in outcome.out) == (1, True)


def test_a_kernel_that_replaces_a_reference_is_checked_even_on_tiny_floats(cli, tmp_path):
    (tmp_path / "neg.c").write_text(IDLE_NEG)
    model = written(tmp_path / "m.tflite", floats(("MUL", 1e-7), ("NEG",)))
    outcome = cli("verify", model, "--kernel-dir", tmp_path)
    assert (outcome.code, "at NEG (op 1), run by NEG.reference" in outcome.out) == (1, True)


def test_it_fails_if_no_kernel_of_the_users_ran(cli, tmp_path):
    (tmp_path / "neg.c").write_text(IDLE_NEG)
    outcome = cli("verify", SHAPES, "--kernel-dir", tmp_path)
    assert (outcome.code, "NEG.reference took no layer" in outcome.out) == (1, True)
    assert "agrees" not in outcome.out


def test_rounding_that_is_all_that_a_difference_leaves_is_no_fault(cli, tmp_path):
    """2 * logistic(2x) - 1 - tanh(x) is 0, but for last bits that differ between runtimes."""
    draft, spec = Draft(), TensorSpec("", "float32", (1, 64))
    x, tanh, twice, logistic, doubled, shifted, rest = (draft.add(spec, f"t{k}") for k in range(7))
    two, one = (draft.add(Tensor.constant([c], "float32")._spec, "c") for c in (2, 1))
    for operator, inputs, output in (
        ("TANH", [x], tanh),
        ("MUL", [x, two], twice),
        ("LOGISTIC", [twice], logistic),
        ("MUL", [logistic, two], doubled),
        ("SUB", [doubled, one], shifted),
        ("SUB", [shifted, tanh], rest),
    ):
        draft.add_node(operator, inputs, [output])
    draft.inputs, draft.outputs = [x], [rest]
    model = written(tmp_path / "m.tflite", draft.graph())
    assert cli("verify", model, "--oracle", "litert").code == 0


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


def test_saved_cases_hold_a_tiny_output_closely_beside_a_large_one(cli, tmp_path):
    graph = floats(("MUL", 100), ("MUL", 1e-9), ("NEG",), outputs=(1, 3))
    assert cli("verify", written(tmp_path / "m.tflite", graph), "--save", tmp_path / "g").code == 0
    assert cli("test", tmp_path / "g").code == 0
    (tmp_path / "neg.c").write_text(IDLE_NEG)
    outcome = cli("test", tmp_path / "g", "--kernel-dir", tmp_path, "--sweep", 0)
    assert (outcome.code, "0 passed, 3 failed" in outcome.out) == (1, True)


@pytest.mark.parametrize("name", ["shapes.tflite", "shapes.npz"])
def test_save_stops_before_it_looks_for_the_board(cli, tmp_path, name):
    (tmp_path / name).write_text("the user's")
    outcome = cli("verify", SHAPES, "--save", tmp_path, "--board", "microbit")
    assert (outcome.code, f"{name} is in the way" in outcome.err) == (2, True)


def test_an_oracle_that_refuses_or_crashes_is_a_message(cli, tmp_path):
    """TensorFlow Lite Micro has no uint8, and faults on a depthwise layer with no bias."""
    for dtype in "uint8", "int8":
        graph, _ = cases.layer("DEPTHWISE_CONV_2D", dtype, 0, biased=False).graph()
        outcome = cli("verify", written(tmp_path / "m.tflite", graph), "--oracle", "tflite-micro")
        assert (outcome.code, "the oracle cannot run it" in outcome.err) == (2, True)
        assert ("a known difference: uint8" in outcome.err) == (dtype == "uint8")


def test_a_known_difference_is_named_and_is_neither_expected_nor_saved(cli, tmp_path):
    q = {"dtype": "int16", "scale": 1, "zero_point": 7}
    graph, _ = single_operator("PAD", [Tensor([5], **q), [[1, 0]]], [Tensor.empty([2], **q)])
    model = written(tmp_path / "m.tflite", graph)
    outcome = cli("verify", model, "--oracle", "tflite-micro", "--save", tmp_path / "g")
    assert (outcome.code, "expected" in outcome.out) == (1, False)
    assert "at [0]: tflite-micro 0, arenite 7\nThis is a known difference: int16 PAD" in outcome.out
    assert [case.outputs[0][0] for case in read_golden(tmp_path / "g/m.tflite").cases] == [7] * 3


def test_rows_past_a_detectors_count_are_ignored_in_a_golden_and_in_an_oracle(cli, tmp_path):
    recorded = read_golden(SUITE / "op_detection_regular.tflite")
    inputs = recorded.cases[0].inputs
    no_scores = (inputs[0], np.full_like(inputs[1], -1), *inputs[2:])
    *rows, count = (np.full_like(values, 9) for values in recorded.cases[0].outputs)
    for found, code in (0, 0), (1, 1):
        case = Case("case0", no_scores, (*rows, np.full_like(count, found)))
        model = save(tmp_path / "m.tflite", Golden(recorded.graph, (*recorded.cases, case)))
        assert cli("test", model).code == code
        assert code or cli("verify", model, "--oracle", "tflite-micro", "--cases", 0).code == 0
