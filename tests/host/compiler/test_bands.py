"""Chains, streamed inputs, and the plans that choose them."""

import json
import re
import sys
from dataclasses import replace

import numpy as np
import pytest
from graph_check import least_ram
from hypothesis import settings
from random_graphs import random_stack
from support import copy_examples, need_board, run, slow
from support.boards import board_flags, connected
from support.networks import Network
from support.programs import bytes_of

from arenite import Interpreter, SubgraphBuilder, Tensor
from arenite.compiler.emit import emitter as emit
from arenite.compiler.options import Harness, Options
from arenite.compiler.pipeline import compile_graph, with_guards
from arenite.compiler.schedule import band_params, goals
from arenite.compiler.schedule.scheduler import Plan, Scheduler
from arenite.compiler.schedule.streamed_input import StreamError
from arenite.errors import InternalError
from arenite.frontends.tflite.reader import parse_model
from arenite.measure.layer_by_layer import first_difference
from arenite.measure.traces import reference_traces
from arenite.targets.compiling import compile_for
from arenite.targets.host import HostTarget
from arenite.testing.guards import GUARD_BYTES
from arenite.testing.inputs import random_inputs

CORES = ("cortex-m4", "cortex-m0plus", "cortex-m55")


@pytest.fixture
def longest_chains(monkeypatch):
    """Gives a function that makes the scheduler chain all that it can, at one height."""

    def force(height):
        def within_reach(orders, goal, in_bands):
            scheduler, segments, at = Scheduler(orders[0], in_bands), [], 0
            while at < len(scheduler.nodes):
                found = [*scheduler.singles[at][:1], *(s for s, _, _ in scheduler.grow(at, height))]
                segments.append(found[-1])
                at = found[-1].end
            return [[Plan(scheduler, tuple(segments), 0, 0, 0)]]

        monkeypatch.setattr(goals, "_within_reach", within_reach)

    force.undo = monkeypatch.undo
    return force


def compare_with_whole_tensors(force, seeds, board=None):
    """Returns the operators that were in a chain."""
    chained = set()
    for seed in seeds:
        made, host = random_stack(seed), HostTarget(CORES[seed % 3])
        target = board or host
        whole = compile_for(host, made.graph, Options(optimize="speed"), Harness(GUARD_BYTES))
        expected = bytes_of(whole, made.turns, host)
        for height in (1, 2 + seed % 3):
            force(height)
            built = compile_for(target, made.graph)
            for each in (built, with_guards(built, GUARD_BYTES)):
                assert bytes_of(each, made.turns, target) == expected, (
                    f"seed {seed}, height {height}"
                )
            long = (chain for chain in built.layout.chains if chain.buffers)
            chained |= {built.graph.nodes[site].operator for chain in long for site in chain.sites}
        force.undo()
    return chained


def test_bands_give_the_bytes_of_whole_tensors(longest_chains):
    chained = compare_with_whole_tensors(longest_chains, range(settings.default.max_examples // 2))
    assert chained >= {"CONV_2D", "DEPTHWISE_CONV_2D", "MAX_POOL_2D", "PAD", "ADD", "CONCATENATION"}


@pytest.mark.slow
def test_they_do_for_many_more_stacks(longest_chains):
    chained = compare_with_whole_tensors(longest_chains, range(1000, 2500))
    assert chained >= {"MEAN", "RESIZE_BILINEAR", "RESIZE_NEAREST_NEIGHBOR", "FULLY_CONNECTED"}


@pytest.mark.parametrize("board", [slow("mps2-an383"), "mps2-an386", slow("mps3-an547")])
def test_they_do_on_an_emulated_board(longest_chains, board):
    with connected(board) as target:
        assert "CONV_2D" in compare_with_whole_tensors(longest_chains, range(8), target)


def network(rows=64, channels=16):
    """Its middle tensors, of rows * 32 * channels bytes, are far larger than its ends."""
    random, net = np.random.default_rng(0), SubgraphBuilder()
    tensor, depth = net.input("int8", (1, rows, 32, 1), scale=0.02), 1
    for _ in range(3):
        weights = net.constant(
            random.integers(-99, 99, (channels, 3, 3, depth)), "int8", scale=2e-3
        )
        result = Tensor.empty(None, "int8", scale=0.02)
        tensor, depth = net.op("CONV_2D", tensor, weights, output=result), channels
    result = Tensor.empty(None, "int8", scale=0.001)
    return net.returns(net.op("MEAN", tensor, net.constant([1, 2]), output=result)).tflite()


@pytest.fixture
def model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "net.tflite").write_bytes(network())
    return tmp_path / "net.tflite"


def test_a_streamed_network_needs_the_same_arena_however_tall_it_is():
    options = Options(optimize="ram", stream_input=True)
    short, tall = (least_ram(HostTarget(), parse_model(network(n)), options) for n in (64, 1024))
    rows_kept, scratch = 3 * 32 + (3 + 3 + 1) * 32 * 16, 1280
    assert rows_kept <= short.arena_bytes == tall.arena_bytes < rows_kept + scratch
    assert len(short.data) == len(tall.data)


def test_inspect_shows_chains_the_peak_and_flash(cli, cli_json, model):
    whole, banded = (cli_json("inspect", model, *flags) for flags in (["--optimize", "speed"], []))
    assert [node["chain"] for node in whole["operators"]] == [None] * 4
    assert [node["chain"] for node in banded["operators"]] == [0] * 4
    assert whole["arena_bytes"] > 64 * 32 * 16 > 3 * banded["arena_bytes"]
    unbanded = cli_json("inspect", model, "--skip-pass", "bands")["arena_bytes"]
    assert unbanded <= whole["arena_bytes"] <= unbanded + 8192 + 1280
    assert whole["operators"][whole["peak"]]["arena_bytes"] > 0.95 * whole["arena_bytes"]
    flash = [node["program_bytes"] for node in whole["operators"]]
    assert flash[1] > 16 * 9 * 16
    assert 0.9 * whole["program_bytes"] < sum(flash) < whole["program_bytes"]
    assert (whole["fits"]["microbit"], banded["fits"]["microbit"]) == (False, True)
    assert whole["would_fit"]["microbit"] == "--optimize ram"
    assert re.search(r"chain 0, peak\n", cli("inspect", model).out)
    assert ">chain 0<" in cli("inspect", model, "--html", "-").out


@pytest.mark.parametrize("flag", ["arena", "flash"])
def test_a_budget_that_is_too_small_is_told_the_least_that_does(cli, cli_json, model, flag):
    need_board("mps2-an386")
    refused = cli("compile", model, f"--max-{flag}", 100, "-o", "out")
    least = int(re.search(r"least that would do is (\d+) bytes", refused.err)[1])
    assert refused.code == 2
    assert cli_json("inspect", model, f"--max-{flag}", f"{least:,}")[f"{flag}_bytes"] == least
    assert cli("inspect", model, f"--max-{flag}", least - 1).code == 2
    fastest = cli_json("inspect", model, "--optimize", "speed")
    assert cli_json("inspect", model, f"--max-{flag}", 10**6)["operators"] == fastest["operators"]


def test_a_model_that_is_too_big_for_a_board_is_told_what_would_fit(cli, model):
    model.write_bytes(network(rows=1024))
    where = board_flags("microbit")
    refused = cli("bench", model, *where)
    assert "It would fit with --optimize ram --stream-input." in refused.err


@pytest.mark.parametrize("board", [None, "microbit"])
def test_a_streamed_model_is_verified_tested_and_timed_by_its_own_layers(cli, model, board):
    where = board_flags(board)
    flags = (*where, "--stream-input", "--optimize", "ram")
    assert "at all 4 layers" in cli("verify", model, "--cases", 1, "--save", "saved", *flags).out
    assert "1 passed" in cli("test", "saved", *flags).out
    bench = json.loads(cli("bench", model, *flags, "--json").out)
    assert [layer["index"] for layer in bench["layers"]] == [0, 1, 2, 3]
    if board:
        layers = sum(layer["instructions"] for layer in bench["layers"])
        assert layers == pytest.approx(bench["instructions"], rel=0.01)


def test_verify_names_the_layer_of_a_chain_that_is_wrong(monkeypatch):
    def with_wrong_weights(kernels, tensors, node, stage, chip):
        step = band_params.prepare_stage(kernels, tensors, node, stage, chip)
        return replace(step, weights=step.weights[::-1]) if node.origin == 1 else step

    monkeypatch.setattr("arenite.compiler.schedule.result.prepare_stage", with_wrong_weights)
    graph, host = parse_model(network()), HostTarget()
    cases = list(random_inputs(graph, 1, 0))
    traces = reference_traces(graph, cases, host)
    built = compile_for(host, graph, Options(kernels="tuned", stream_input=True))
    found = first_difference(host, built, cases, traces, 0)
    assert built.graph.node_label((0, found.node)) == "CONV_2D (op 1)"


def test_the_audit_finds_a_stage_that_starts_too_soon(monkeypatch):
    def early(chain, *rest):
        *before, last = chain.stages
        hasty = replace(chain, stages=(*before, replace(last, start=last.start - 1)))
        return band_params.stage_params(hasty, *rest)

    monkeypatch.setattr(emit, "stage_params", early)
    with pytest.raises(InternalError, match=r"MEAN \(op 3\) uses rows of .* that are not set"):
        compile_graph(parse_model(network()))


def test_a_layer_that_needs_the_whole_input_is_named():
    net = SubgraphBuilder()
    image = net.input("float32", (1, 32, 32, 1))
    turned = net.op("TRANSPOSE", net.op("RELU", image), net.constant([0, 2, 1, 3]))
    graph = parse_model(net.returns(net.op("ADD", turned, image)).tflite())
    with pytest.raises(StreamError, match=r"TRANSPOSE \(op 1\) needs all of it at once"):
        compile_graph(graph, Options(stream_input=True))


@pytest.mark.parametrize(("depth", "units", "chained"), [(72, 16, False), (18, 4, True)])
def test_a_dense_layer_is_in_a_chain_only_if_a_row_holds_whole_vectors(
    longest_chains, depth, units, chained
):
    """Its output declares the 24 rows of its input either way."""
    net = Network(0, "int8", (1, 24, 6, 4))
    image = net.window("CONV_2D", net.input, channels=6, strides=(1, 1))
    net.draft.tensors[image] = replace(net.spec(image), flexible=False)
    weights = Tensor.constant(net.maker.values((units, depth), least=-127), scale=0.01)
    result = net.draft.add(replace(net.spec(image), shape=(1, 24, 8)), "result")
    net.draft.add_node("FULLY_CONNECTED", [image, net.draft.add(weights._spec, "w")], [result], {})
    graph, host = net.finish(result), HostTarget()
    turns = random_inputs(graph, 1)
    expected = bytes_of(compile_for(host, graph, Options(kernels="reference")), turns, host)
    for goal in None, "ram":
        streamed = compile_for(host, graph, Options(stream_input=True, optimize=goal))
        assert bytes_of(streamed, turns, host) == expected
    longest_chains(2)
    built = compile_for(host, graph)
    assert any((0, 1) in chain.sites for chain in built.layout.chains) == chained
    assert bytes_of(built, turns, host) == expected


def test_the_interpreter_takes_a_goal():
    def output(goal):
        interpreter = Interpreter(model_content=network(), optimize=goal)
        interpreter.allocate_tensors()
        interpreter.set_tensor(0, np.arange(2048).astype(np.int8).reshape(1, 64, 32, 1))
        interpreter.invoke()
        return interpreter.get_tensor(interpreter.get_output_details()[0]["index"]).tolist()

    assert output("ram") == output("speed")
    with pytest.raises(ValueError, match="optimize is 'size'"):
        output("size")


def branches():
    """Two branches, each of which widens 64 floats to 1024 and then keeps 64 of them."""
    net = SubgraphBuilder()
    source = net.input("float32", (64,))
    wide = [net.op("TILE", source, net.constant([16])) for _ in range(2)]
    narrow = [net.op("SLICE", each, net.constant([0]), net.constant([64])) for each in wide]
    return parse_model(net.returns(net.op("ADD", *narrow)).tflite())


def test_independent_nodes_are_ordered_to_save_memory():
    sizes = [compile_graph(branches(), Options(skip_pass=s)).arena_bytes for s in ((), ["order"])]
    assert sizes == [4 * (1024 + 2 * 64), 4 * (2 * 1024 + 64)]


def test_the_parts_of_a_concatenation_share_its_memory():
    net = SubgraphBuilder()
    parts = [net.input("float32", (n, 8)) for n in (10, 20, 30)]
    graph = parse_model(net.returns(net.op("CONCATENATION", *parts)).tflite())
    assert compile_graph(graph).arena_bytes == 4 * 60 * 8


def test_a_compiled_model_reads_each_row_once_and_can_be_stopped(cli, model, tmp_path):
    assert (
        cli("compile", model, "--core", "generic", "--stream-input", "--self-test", "-o", "c").code
        == 0
    )
    (tmp_path / "main.c").write_text(r"""
        #include <stdio.h>
        #include <string.h>
        #include "net.h"
        _Alignas(16) static uint8_t arena[NET_ARENA_BYTES];
        static uint32_t next, last = 99;
        static int read_row(void *context, uint32_t row, void *to) {
            memset(to, 1, NET_INPUT0_ROW_BYTES);
            return context != arena || row != next++ || row == last;
        }
        int main(void) {
            arn_model model;
            printf("%d", net_init(&model, arena, sizeof arena) || net_self_test(&model));
            printf(" %d", arn_invoke_rows(&model, read_row, arena));
            printf(" %d", next == NET_INPUT0_ROWS && arn_input(&model, 0) == NULL);
            next = 0, last = 9;
            printf(" %d", arn_invoke_rows(&model, read_row, arena) == ARN_STOPPED && next == 10);
            printf(" %d %d", arn_invoke(&model) == ARN_BAD_ARGUMENT, net_self_test(&model));
        }""")
    sources = [*(tmp_path / "c").rglob("*.c")]
    run("cc", "-fsanitize=address,undefined", "-Ic", "main.c", *sources, cwd=tmp_path)
    assert run("./a.out", cwd=tmp_path) == "0 0 1 1 1 0"


def test_the_example_classifies_an_image_that_is_larger_than_its_board(tmp_path):
    board = need_board("microbit")
    copy_examples(tmp_path)
    said = run("make", "run", f"PYTHON={sys.executable}", cwd=tmp_path / "examples/camera")
    assert int(re.search(r"An image has (\d+) bytes", said)[1]) > board.manifest.ram.bytes
    assert re.findall(r"a (\w+) is taken for a \1\n", said) == ["bar", "post", "slope", "ring"]
