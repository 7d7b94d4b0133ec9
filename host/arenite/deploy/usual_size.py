"""Keeps tuned kernels from spending much flash, unless the user has asked for speed."""

from dataclasses import replace

from arenite.compiler.options import Harness, Options
from arenite.compiler.pipeline import compile_graph
from arenite.compiler.program import Program
from arenite.ir.graph import Graph

# A program may pass its size with reference kernels by this share, or else by these bytes. A few
# lookup tables make a small model many times faster, and take less flash than their kernels' code.
_SHARE, _BYTES = 0.1, 2048
_MOST_ATTEMPTS = 4


def compile_to_the_usual_size(source: Graph, options: Options, harness: Harness) -> Program:
    """Leaner variants may lead to another plan, so it can take a few attempts. If even the leanest
    do not reach that size, no speed is given up."""
    program = compile_graph(source, options, harness)
    if (
        len(program.data) <= _BYTES
        or all(step.kernel.is_reference for step in program.steps)
        or options.kernels != "tuned"
        or options.optimize == "speed"
        or program.folders
    ):
        return program
    plain = replace(
        options, kernels="reference", stream_input=False, optimize=None, fast_arena=None
    )
    size = len(compile_graph(source, plain, harness).data)
    most, saving, found = size + max(int(_SHARE * size), _BYTES), 0, program
    for _ in range(_MOST_ATTEMPTS):
        if len(found.data) > most:
            saving += len(found.data) - most
            found = compile_graph(source, replace(options, bytes_to_save=saving), harness)
    return found if len(found.data) <= most else program
