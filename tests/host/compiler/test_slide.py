"""With --hop, each answer is the whole model's on the latest window."""

import json
import struct
from dataclasses import replace

import numpy as np
import pytest
import windowed_graphs
from support import SANITIZERS, WARNINGS, run, slow
from support.boards import connected

import arenite
from arenite import InputError, Interpreter, SubgraphBuilder, Tensor
from arenite.compiler.audit.data_flow import audit
from arenite.compiler.options import Harness, Options
from arenite.compiler.pipeline import compile_graph
from arenite.deploy.budgets import OverBudgetError, compile_within
from arenite.errors import InternalError
from arenite.frontends.tflite.reader import parse_model

INT8 = {"scale": 0.05, "zero_point": -3}


def stack(*layers, length=24, padding="VALID", seed=0, depth=4):
    """Convolutions in time, each of so many taps at some stride, and then a mean."""
    net, random = SubgraphBuilder(), np.random.default_rng(seed)
    x = net.input("int8", (1, length, 1, depth), **INT8)
    for taps, stride in layers:
        weights = random.integers(-127, 128, (depth, taps, 1, depth))
        weights = net.constant(weights, "int8", scale=0.004)
        output = Tensor.empty(None, "int8", **INT8)
        x = net.op("CONV_2D", x, weights, output=output, stride_h=stride, padding=padding)
    return net.returns(net.op("MEAN", x, net.constant([1, 2], "int32"))).tflite()


def answer(interpreter, values):
    interpreter.set_tensor(interpreter.get_input_details()[0]["index"], values)
    if not interpreter.invoke():
        return None
    return interpreter.get_tensor(interpreter.get_output_details()[0]["index"]).tolist()


@pytest.mark.oracle
def test_random_windowed_graphs_agree_with_tflite_micro(pytestconfig):
    seeds = range(1000 if pytestconfig.option.all else 50)
    assert [text for seed in seeds if (text := windowed_graphs.disagreement(seed))] == []


@pytest.mark.oracle
@pytest.mark.parametrize("board", ["mps2-an386", slow("mps2-an383")])
def test_they_agree_on_an_emulated_board(board, pytestconfig):
    with connected(board) as target:
        for seed in range(1000, 1040 if pytestconfig.option.all else 1003):
            assert windowed_graphs.disagreement(seed, target) is None


def test_the_interpreter_takes_hops_and_starts_again_after_a_reset():
    content = stack((3, 1), (3, 2), padding="SAME")
    whole, sliding = Interpreter(model_content=content), Interpreter(model_content=content, hop=5)
    assert sliding.get_input_details()[0]["shape"].tolist() == [1, 5, 1, 4]
    whole.allocate_tensors()
    sliding.allocate_tensors()
    for seed in range(2):
        rows = np.random.default_rng(seed).integers(-128, 128, (1, 50, 1, 4), np.int8)
        found = [answer(sliding, rows[:, end - 5 : end]) for end in range(5, 51, 5)]
        assert found == [None] * 4 + [answer(whole, rows[:, e - 24 : e]) for e in range(25, 51, 5)]
        sliding.reset_all_variables()


def test_a_step_computes_only_new_rows_and_keeps_only_those_that_are_read_again():
    """Each layer makes one row of 4 by 3 by 4 products, and reads three. The mean reads all 20."""
    graph = compile_graph(parse_model(stack((3, 1), (3, 1))), Options(hop=1)).graph
    assert (graph.macs, graph.sliding.window_macs) == (2 * 48, (22 + 20) * 48)
    kept = [s.nbytes for s in graph.tensors if s.variable and s.data and s.view_of is None]
    # The input's history holds the new row too.
    assert (sorted(kept), graph.sliding.ends_at) == ([2 * 4, 3 * 4, 20 * 4], 2)


def test_rows_that_no_output_needs_are_never_computed():
    net = SubgraphBuilder()
    weights = net.constant(np.ones((2, 3, 1, 2)), "float32")
    x = net.op("CONV_2D", net.input("float32", (1, 30, 1, 2)), weights, padding="SAME")
    bounds = (net.constant(each, "int32") for each in ([0, 20, 0, 0], [1, 1, 1, 2]))
    content = net.returns(net.op("SLICE", x, *bounds)).tflite()
    assert compile_graph(parse_model(content), Options(hop=10)).graph.macs == 2 * 3 * 2


def test_inspect_says_where_sliding_ends_and_suggests_a_hop(cli, tmp_path):
    (tmp_path / "m.tflite").write_bytes(stack((4, 4), (3, 1), length=96))
    said = cli("inspect", tmp_path / "m.tflite", "--hop", 7, "--core", "generic").out
    assert "takes 7 of the window's 96 rows, and invoke 14 gives the first answer" in said
    assert "Sliding ends at MEAN (op 2)" in said
    assert "--hop 8 would be much cheaper" in said


def test_a_budget_trades_state_for_work():
    """With a stride of 4 and a hop of 1, a history has four phases."""
    graph = parse_model(stack((3, 2), (3, 2), (3, 1), length=48, padding="SAME"))
    usual = compile_graph(graph, Options(hop=1))
    options, brief = Options(hop=1, max_arena=0), Harness(brief_search=True)
    with pytest.raises(OverBudgetError) as refusal:
        compile_within(graph, options, brief)
    lean = compile_within(graph, replace(options, max_arena=refusal.value.least), brief)
    assert lean.arena_bytes <= refusal.value.least < usual.arena_bytes
    assert lean.graph.macs > usual.graph.macs


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ({"hop": 25}, "has a window of only 24 on axis 1"),
        ({"hop": 0}, "hop is 0; it needs 1 or more"),
        ({"hop": 1, "hop_axis": 4}, "and so no axis 4"),
        ({"hop_axis": 2}, "--hop-axis says where --hop applies"),
        ({"hop": 1, "stream_input": True}, "cannot go together"),
    ],
)
def test_a_hop_that_does_not_suit_the_input_is_refused(flags, words):
    with pytest.raises(InputError, match=words):
        arenite.inspect(stack((3, 1)), **flags)


def test_a_model_that_has_state_is_refused():
    net = SubgraphBuilder()
    x = net.input("int8", (1, 1, 6, 2), **INT8)
    net.returns(net.op("CIRCULAR_BUFFER", x, output=Tensor.empty((1, 3, 6, 2), "int8", **INT8)))
    with pytest.raises(InputError, match=r"CIRCULAR_BUFFER \(op 0\) keeps state"):
        arenite.inspect(net.tflite(), hop=1, hop_axis=2)


def test_the_audit_notices_a_row_that_is_not_moved():
    program = compile_graph(parse_model(stack((3, 1), (3, 1))), Options(hop=1))
    gather = struct.pack("<5I", 1, 0, 5, 0, 8)  # the two old rows, to the first output
    assert program.data.count(gather) == 1
    shorter = program.data.replace(gather, struct.pack("<5I", 1, 0, 5, 0, 4))
    with pytest.raises(InternalError, match="does not set each row"):
        audit(replace(program, data=shorter))


def test_verify_test_and_bench_take_a_hop(cli, tmp_path):
    model, saved = tmp_path / "m.tflite", tmp_path / "saved"
    model.write_bytes(stack((3, 1), (3, 2), padding="SAME"))
    assert cli("verify", model, "--hop", 5, "--save", saved).code == 0
    for kernels in "tuned", "reference":
        assert cli("test", saved, "--hop", 3, "--kernels", kernels).code == 0
    whole, step = (
        json.loads(cli("bench", model, "--json", *flags).out) for flags in ([], ["--hop", 2])
    )
    assert step["macs"] < whole["macs"] / 2


MAIN = r"""
#include <stdio.h>
#include <string.h>
#include "m.h"

ARN_ALIGNED static uint8_t arena[M_ARENA_BYTES], image[1 << 14];

int main(void) {
    arn_model model;
    const size_t bytes = fread(image, 1, sizeof image, stdin);
    if (m_init(&model, arena, sizeof arena) || m_self_test(&model) ||
        m_init_from(&model, image, bytes, arena, sizeof arena)) {
        return 1;
    }
    for (int step = 1; step <= M_WINDOW_INVOKES; step++) {
        memset(arn_input(&model, 0), 9 * step, M_INPUT0_BYTES);
        if (arn_invoke(&model) != (step < M_WINDOW_INVOKES ? ARN_NOT_YET : ARN_OK)) {
            return 2;
        }
    }
    for (int i = 0; i < M_OUTPUT0_BYTES; i++) {
        printf("%d ", ((const int8_t *)arn_output(&model, 0))[i]);
    }
    return 0;
}
"""


def test_a_compiled_model_passes_its_self_test_and_takes_an_update(tmp_path):
    old, new = (stack((3, 1), (3, 2), padding="SAME", seed=seed) for seed in (0, 1))
    flags = {"name": "m", "core": "generic"}
    arenite.compile(old, tmp_path, hop=5, updatable=True, self_test=True, **flags)
    arenite.compile(new, tmp_path / "m.bin", update=tmp_path, **flags)
    (tmp_path / "main.c").write_text(MAIN)
    run("gcc", "-std=c11", *WARNINGS, *SANITIZERS, *tmp_path.glob("*.c"), cwd=tmp_path)
    found = run("sh", "-c", "./a.out < m.bin", cwd=tmp_path)

    whole = Interpreter(model_content=new)
    whole.allocate_tensors()
    window = np.repeat(np.int8([9, 18, 27, 36, 45]), 5 * 4)[4:].reshape(1, 24, 1, 4)
    assert [[*map(int, found.split())]] == answer(whole, window)
