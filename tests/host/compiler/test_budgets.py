"""A budget accepts any size that some flags reach, and the least that it names is the least."""

import itertools
from contextlib import suppress
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from random_graphs import dead_channel_graph, random_graph, random_stack
from support import slow
from support.networks import Network
from support.programs import bytes_of

from arenite.compiler.memory import layout, markers
from arenite.compiler.options import GOALS, SKIPPABLE, Options
from arenite.compiler.schedule.streamed_input import StreamError
from arenite.deploy import budgets
from arenite.deploy.budget_advice import slow_note
from arenite.deploy.budgets import OverBudgetError, compile_within
from arenite.deploy.updates import compile_updatable

CORES = ("cortex-m4", "cortex-m0plus", "cortex-m55", "generic")


@pytest.fixture(autouse=True)
def remembered_layouts(monkeypatch):
    """Each budget lays out the same few plans again, which would take most of the time."""
    place = cache(layout.place)
    for module in layout, markers:
        monkeypatch.setattr(module, "place", lambda blocks: place(tuple(blocks)))


@pytest.fixture(autouse=True)
def no_linker(monkeypatch):
    monkeypatch.setattr(budgets, "linked_code_bytes", code_bytes)


def code_bytes(program):
    """In place of the linker, which takes seconds: each kernel has some size of its own."""
    return sum(97 * len(kernel.name) % 1500 for kernel in program.kernels)


def plain(graph, options):
    program = compile_within(graph, options)
    return program, {"arena": program.arena_bytes, "flash": len(program.data) + code_bytes(program)}


def updatable(graph, options):
    program, record = compile_updatable(graph, options, "model")
    return program, {"arena": record.arena_bytes, "flash": len(program.data) + code_bytes(program)}


def check(build, seed, made):
    """Returns whether the flags made any difference to the arena."""
    random = np.random.default_rng(seed)
    options = Options(core=str(random.choice(CORES)))
    with suppress(StreamError):
        if random.random() < 0.3:
            options = compile_within(made.graph, replace(options, stream_input=True)).options
    flags = [{"optimize": goal} for goal in (None, *GOALS)] + [{"kernels": "reference"}]
    for _ in range(3):
        skipped = tuple(name for name in SKIPPABLE if random.random() < 0.4)
        flags.append({"skip_pass": skipped, "optimize": random.choice([None, *GOALS])})
    reached = []
    for each in flags:
        with suppress(StreamError):
            reached.append(build(made.graph, replace(options, **each))[1])
    reference = compile_within(made.graph, Options(kernels="reference"))

    for what in "arena", "flash":

        def within(size, what=what):
            return build(made.graph, replace(options, **{f"max_{what}": size}))

        with pytest.raises(OverBudgetError) as refused:
            within(0)
        least = refused.value.least
        assert least <= min(sizes[what] for sizes in reached), f"seed {seed}, {what}"
        program, sizes = within(least)
        assert sizes[what] == least, f"seed {seed}, {what}"
        if not any(spec.dtype == "float32" for spec in made.graph.tensors):
            assert bytes_of(program, made.turns) == bytes_of(reference, made.turns), f"seed {seed}"
        with pytest.raises(OverBudgetError) as refused:
            within(least - 1)
        assert refused.value.least == least, f"seed {seed}, {what}"
        size = reached[random.integers(len(reached))][what]
        assert within(size)[1][what] <= size, f"seed {seed}, {what}"
    return len({sizes["arena"] for sizes in reached}) > 1


def graphs(first, count, most_nodes):
    """With their seeds. The time that a search takes grows quickly with the nodes."""
    makers = random_stack, random_graph, random_stack, dead_channel_graph
    made = ((seed, makers[seed % 4](seed)) for seed in itertools.count(first))
    small = (pair for pair in made if 2 <= len(pair[1].graph.nodes) <= most_nodes)
    return itertools.islice(small, count)


@pytest.mark.parametrize(
    ("build", "first", "count", "most_nodes"),
    [
        (plain, 0, 8, 4),
        slow(updatable, 100, 4, 3),
        slow(plain, 200, 40, 15),
        slow(updatable, 400, 15, 6),
    ],
)
def test_the_least_is_accepted_and_no_flags_reach_below_it(build, first, count, most_nodes):
    had_a_choice = [check(build, seed, made) for seed, made in graphs(first, count, most_nodes)]
    assert len(had_a_choice) == count
    assert sum(had_a_choice) >= count // 3


def test_a_kernel_that_only_a_budget_allows_does_not_keep_a_model_from_fitting():
    """`winograd` is the fastest for these layers, and needs more RAM than the usual kernel."""
    net = Network(0, "int8", (1, 24, 8, 8))
    fixed = {"taps": (3, 3), "strides": (1, 1), "dilations": (1, 1), "least": -127}
    wide = net.window("CONV_2D", net.input, channels=32, **fixed)
    graph = net.finish(net.window("CONV_2D", wide, channels=8, **fixed))
    assert "CONV_2D.winograd" in compile_within(graph, Options(max_arena=10**6)).variants
    usual = compile_within(graph)
    within = compile_within(graph, Options(max_arena=usual.arena_bytes))
    assert within.arena_bytes <= usual.arena_bytes
    assert not any(step.kernel.is_reference for step in within.steps)
    assert slow_note(within) is None

    with pytest.raises(OverBudgetError, match="many times slower") as refused:
        compile_within(graph, Options(max_arena=0))
    least = compile_within(graph, Options(max_arena=refused.value.least))
    assert "CONV_2D (op 0) and 1 more will run on reference kernels" in slow_note(least)
