"""Rewrites of a checked graph that make it faster or smaller, and change no bit of its results."""

from arenite.compiler.options import Options
from arenite.compiler.passes import pads, uint8, views
from arenite.compiler.passes.editor import Editor
from arenite.graph import Graph

_PASSES = {"uint8": uint8.lower, "pads": pads.fuse, "views": views.make}


def run_passes(graph: Graph, options: Options) -> Graph:
    editor = Editor(graph, options)
    for name, rewrite in _PASSES.items():
        if name not in options.skip_pass:
            for index in range(len(graph.subgraphs)):
                editor.apply(index, rewrite)
    return editor.graph()
