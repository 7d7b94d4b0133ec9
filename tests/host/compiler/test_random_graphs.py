"""Whole graphs, in which passes and the scheduler meet. tools/test --all runs thousands more."""

from dataclasses import replace

import pytest
from cases import catalogue
from graph_check import census, disagreement
from hypothesis import settings
from random_graphs import random_graph
from support import slow
from support.boards import connected

from arenite.compiler import pipeline
from arenite.compiler.emit.emitter import Emitter
from arenite.compiler.memory import layout, markers
from arenite.errors import InternalError

BATCH = 15


@pytest.mark.oracle
@pytest.mark.parametrize("first", [0, slow(BATCH), slow(2 * BATCH), slow(3 * BATCH)])
def test_tuned_and_reference_kernels_and_the_oracle_agree(first):
    assert [*filter(None, map(disagreement, range(first, first + BATCH)))] == []


def test_tuned_and_reference_kernels_agree():
    """With no oracle, so that it also runs under the sanitizers."""
    seeds = range(1000, 1000 + settings.default.max_examples // 10)
    assert [*filter(None, (disagreement(seed, micro=False) for seed in seeds))] == []


@pytest.mark.oracle
@pytest.mark.parametrize("board", ["mps2-an386", slow("mps2-an383")])
def test_they_agree_on_an_emulated_board(board):
    with connected(board) as target:
        assert [*filter(None, (disagreement(seed, target) for seed in range(200, 206)))] == []


@pytest.mark.slow
@pytest.mark.oracle
def test_half_have_control_flow_and_every_operator_appears():
    found = census(range(1200))
    assert found["control flow"] == 600
    flow = ["IF", "WHILE", "CALL_ONCE", "READ_VARIABLE", "ASSIGN_VARIABLE"]
    wanted = [d.operator for d in catalogue() if d.types != ("string",)]
    assert [name for name in (*flow, *wanted) if not found[name]] == []


@pytest.fixture
def without_the_fix_for_views(monkeypatch):
    """A subgraph that reads its input only through a view is then not given it."""
    monkeypatch.setattr(Emitter, "_owners", lambda self, tensors: set(tensors))


@pytest.mark.slow
def test_the_graphs_find_an_input_that_a_subgraph_is_not_given(
    without_the_fix_for_views, monkeypatch
):
    monkeypatch.setattr(pipeline, "audit", lambda *_: None)
    assert any(disagreement(seed, micro=False) for seed in range(1, 100, 2))


def first_complaint():
    for seed in range(1, 100, 2):
        try:
            pipeline.compile_graph(random_graph(seed).graph)
        except InternalError as error:
            return str(error)
    return ""


def test_so_does_the_audit(without_the_fix_for_views):
    assert "which is not set or was overwritten" in first_complaint()


@pytest.mark.parametrize(
    "mistake",
    [
        lambda block: replace(block, last=max(block.first, block.last - 1)),
        lambda block: replace(block, first=min(block.first + 1, block.last)),
        lambda block: replace(block, overlaps=tuple(o._replace(lead=0) for o in block.overlaps)),
    ],
    ids=["freed early", "placed late", "too much overlap"],
)
def test_the_audit_finds_a_wrong_plan(monkeypatch, mistake):
    place = layout.place
    for module in layout, markers:
        monkeypatch.setattr(module, "place", lambda blocks: place([*map(mistake, blocks)]))
    assert "this is a bug in arenite" in first_complaint()
