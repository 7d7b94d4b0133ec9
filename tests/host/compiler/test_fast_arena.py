"""What goes to a fast arena, and that the audit follows it there. The random graphs run in two RAMs
too."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from graph_check import SLOW_FLASH, least_ram
from support import SHAPES
from support.programs import bytes_of

from arenite import SubgraphBuilder
from arenite.chips.chip import ChipTiming
from arenite.compiler.audit.data_flow import audit
from arenite.compiler.emit.emitter import emit
from arenite.compiler.memory.allocation import Allocation
from arenite.compiler.options import Options
from arenite.compiler.pipeline import compile_graph, with_guards
from arenite.deploy.budgets import OverBudgetError, compile_within
from arenite.errors import InternalError, KernelError
from arenite.frontends.tflite.reader import parse_model, read_model
from arenite.native import ffi, lib, unpack
from arenite.targets.host import HostTarget
from arenite.testing.guards import GUARD_BYTES

NO_WAITS = ChipTiming(100_000_000)
GRAPH = read_model(SHAPES)
IMAGE = np.random.default_rng(0).integers(-128, 128, (1, 16, 16, 1)).astype(np.int8)


def answer(program):
    return bytes_of(program, [[IMAGE]])


EXPECTED = answer(compile_graph(GRAPH, Options(kernels="reference")))


@cache
def copying():
    """A program with a chain, whose weights are copied."""
    options = Options(fast_arena=1 << 16, timing=SLOW_FLASH, stream_input=True)
    return least_ram(HostTarget(), GRAPH, options)


@pytest.mark.parametrize("capacity", [0, 7, 100, 1000, 3000, 1 << 20])
def test_it_takes_no_more_than_it_is_given_and_leaves_the_ends_in_the_arena(capacity):
    program = compile_graph(GRAPH, Options(fast_arena=capacity))
    assert program.fast_arena_bytes <= capacity
    assert (program.fast_arena_bytes > 0) == (capacity > 0)
    assert program.arena_bytes <= compile_graph(GRAPH).arena_bytes
    assert {*GRAPH.main.inputs, *GRAPH.main.outputs} <= program.layout.tensors.keys()
    assert answer(program) == answer(with_guards(program, GUARD_BYTES)) == EXPECTED


def test_with_room_for_everything_the_arena_holds_only_the_input_and_the_output():
    program = compile_graph(GRAPH, Options(fast_arena=1 << 20))
    ends = [*GRAPH.main.inputs, *GRAPH.main.outputs]
    assert not program.layout.scratch
    assert program.arena_bytes <= sum(GRAPH.tensors[tensor].nbytes for tensor in ends)


def test_of_two_tensors_of_one_size_the_one_that_is_read_more_often_is_taken():
    graph = SubgraphBuilder()
    source = graph.input("float32", (1, 64))
    seldom, often = graph.op("NEG", source), graph.op("ABS", source)
    weights = graph.constant(np.ones((64, 64), np.float32))
    total = graph.op("ADD", seldom, graph.op("FULLY_CONNECTED", often, weights))
    model = parse_model(graph.returns(total).tflite())
    program = compile_graph(model, Options(kernels="reference", fast_arena=256))
    (taken,) = program.layout.fast.lives
    assert [n.operator for n in program.graph.main.nodes if taken in n.outputs] == ["ABS"]


def test_weights_are_copied_only_where_the_flash_waits_and_they_are_read_again():
    def copied(timing):
        options = Options(kernels="reference", fast_arena=1 << 16, timing=timing)
        program = compile_graph(GRAPH, options)
        assert answer(program) == EXPECTED
        return {program.graph.nodes[site].operator for site in program.layout.fast.copies}

    assert "CONV_2D" in copied(SLOW_FLASH)
    assert "FULLY_CONNECTED" not in copied(SLOW_FLASH)  # which reads each weight once
    assert not copied(NO_WAITS)


def test_the_stages_of_a_chain_keep_their_weights_through_all_their_bands():
    program = copying()
    assert program.layout.fast.copies.keys() & program.schedule.chained.keys()
    assert answer(program) == answer(with_guards(program, GUARD_BYTES)) == EXPECTED


def test_a_budget_is_for_the_arena_alone():
    def least(**options):
        with pytest.raises(OverBudgetError) as refusal:
            compile_within(GRAPH, Options(kernels="reference", max_arena=0, **options))
        return refusal.value.least

    budget = least(fast_arena=2000)
    assert budget < least()
    program = compile_within(GRAPH, Options(kernels="reference", max_arena=budget, fast_arena=2000))
    assert program.arena_bytes <= budget
    assert program.fast_arena_bytes <= 2000
    assert answer(program) == EXPECTED


def with_fast(program, **changes):
    """Emitted again, with these changes to its fast arena."""
    layout = replace(program.layout, fast=replace(program.layout.fast, **changes))
    allocation = Allocation(program.schedule, layout)
    return emit(program.source, allocation, program.options, program.harness)


def at_the_start(spans):
    return {key: (0, end - start) for key, (start, end) in spans.items()}


def test_the_audit_finds_tensors_that_collide_in_the_fast_arena():
    program = compile_graph(GRAPH, Options(kernels="reference", fast_arena=1 << 16))
    with pytest.raises(InternalError, match="writes over"):
        audit(with_fast(program, tensors=at_the_start(program.layout.fast.tensors)))


def test_the_audit_finds_a_copy_of_weights_that_is_overwritten():
    whole = compile_graph(
        GRAPH, Options("generic", "reference", fast_arena=9999, timing=SLOW_FLASH)
    )
    for program in whole, copying():
        fast = program.layout.fast
        site = min(fast.copies)
        output = fast.tensors[program.graph.nodes[site].outputs[0]]
        size = fast.copies[site][1] - fast.copies[site][0]
        copies = fast.copies | {site: (output[0], output[0] + size)}
        with pytest.raises(InternalError, match="the copy of its weights"):
            audit(with_fast(program, copies=copies))


def test_the_audit_finds_a_copy_of_the_wrong_bytes():
    program = copying()
    data = bytearray(program.data)
    tables, start = unpack("arn_header", program.data).tables, ffi.from_buffer(data)
    nodes, operands, buffers = (
        ffi.cast(f"{kind} *", start + tables[table].offset)
        for kind, table in (
            ("arn_node", lib.ARN_TABLE_NODES),
            ("uint32_t", lib.ARN_TABLE_OPERANDS),
            ("arn_buffer", lib.ARN_TABLE_BUFFERS),
        )
    )
    _, position = min(program.layout.fast.copies)
    params = buffers[operands[nodes[position].operands - 1]]
    ffi.cast("arn_fetch_params *", start + params.offset).source += 8
    with pytest.raises(InternalError, match="the copy of its weights"):
        audit(replace(program, data=bytes(data)))


def test_the_audit_finds_an_output_in_the_fast_arena():
    program = compile_graph(GRAPH, Options(fast_arena=1 << 16))
    (output,), fast = GRAPH.main.outputs, program.layout.fast
    with pytest.raises(InternalError, match="it is in the fast arena"):
        audit(with_fast(program, tensors=fast.tensors | {output: program.layout.tensors[output]}))


def test_a_write_between_the_buffers_of_the_fast_arena_is_noticed():
    program = with_guards(compile_graph(GRAPH, Options(fast_arena=1 << 16)), GUARD_BYTES)
    tensors = program.layout.fast.tensors
    moved = with_fast(program, tensors={t: (a - 8, b - 8) for t, (a, b) in tensors.items()})
    with pytest.raises(KernelError, match=r"8 byte\(s\) before the start of tensor"):
        answer(replace(program, data=moved.data))
