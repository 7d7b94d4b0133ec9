"""Finds the flags with which a program that is too big for a board would fit it."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from arenite.compiler.options import Options
from arenite.compiler.program import Program, compile_graph
from arenite.errors import InputError


def flags_that_fit(
    program: Program,
    fits: Callable[[Program], bool],
    build: Callable[[Options], Program] | None = None,
) -> str | None:
    """`build` may stand in for the compiler, to remember its results."""
    own = program.options
    build = build or (lambda options: compile_graph(program.source, options, program.harness))
    lean = replace(own, optimize="ram", max_arena=None, max_flash=None)
    for options in (lean, replace(lean, stream_input=True)):
        flags = ["--optimize ram"] * (own.optimize != "ram")
        flags += ["--stream-input"] * (options.stream_input > own.stream_input)
        with suppress(InputError):  # that it cannot be streamed
            if flags and not program.harness.guard_bytes and fits(build(options)):
                return " ".join(flags)
    return None
