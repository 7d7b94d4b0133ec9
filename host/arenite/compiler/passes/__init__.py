"""Rewrites of a checked graph that make it faster or smaller, and change no bit of its results."""

from collections.abc import Sequence
from importlib import import_module

from arenite.compiler.options import PASSES, Options
from arenite.compiler.passes.editor import Editor
from arenite.graph import Graph


def run_passes(graph: Graph, options: Options, entries: Sequence[int]) -> Graph:
    editor = Editor(graph, options, entries)
    for name in (name for name in PASSES if name not in options.skip_pass):
        for index in range(len(graph.subgraphs)):
            editor.apply(index, import_module(f"{__name__}.{name}").rewrite)
    return editor.graph()
