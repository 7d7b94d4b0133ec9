"""Runs compiled programs, in an arena that is filled with junk before each invoke."""

import numpy as np

from arenite.compiler.options import Options
from arenite.compiler.pipeline import compile_graph
from arenite.targets.host import HostTarget
from arenite.testing.guards import run_in_junk
from arenite.testing.inputs import random_inputs


def outputs_of(program, turns, target=None):
    """Of each invoke, whose inputs are in `turns`. The two patterns of junk alternate."""
    target = target or HostTarget()
    target.install(program)
    return [run_in_junk(target, inputs, n % 2)[0] for n, inputs in enumerate(turns)]


def bytes_of(program, turns, target=None):
    """The same as bytes, so that == compares every bit."""
    return [[values.tobytes() for values in turn] for turn in outputs_of(program, turns, target)]


def reference_outputs(graph, turns):
    """From the reference kernels on the host, with no pass."""
    return outputs_of(compile_graph(graph, Options(kernels="reference")), turns)


def checked_program(graph, invokes=2):
    """The usual program, once it has given the reference's outputs for random inputs."""
    program, turns = compile_graph(graph), random_inputs(graph, invokes)
    np.testing.assert_equal(outputs_of(program, turns), reference_outputs(graph, turns))
    return program


def operators_of(program):
    return [node.operator for node in program.graph.main.nodes]
