"""Runs random graphs under each plan, on reference kernels and on TensorFlow Lite Micro.

usage: graph_check.py COUNT [FIRST_SEED [BOARD]], where a board is emulated
"""

import sys
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

import numpy as np
import oracles
from random_graphs import RandomGraph, dead_channel_graph, random_graph

from arenite import Target, connect
from arenite.arrays import Array
from arenite.chips.chip import ChipTiming
from arenite.compiler.options import GOALS, SKIPPABLE, Harness, Options
from arenite.compiler.pipeline import finish, with_guards
from arenite.compiler.program import Program
from arenite.compiler.schedule.streamed_input import StreamError
from arenite.deploy.budgets import OverBudgetError
from arenite.ir.graph import Graph
from arenite.targets.compiling import compile_for
from arenite.targets.host import HostTarget
from arenite.testing.compare import compare
from arenite.testing.guards import GUARD_BYTES, run_in_junk

_CORES = ("cortex-m4", "cortex-m4", "cortex-m0plus", "cortex-m55", "generic")
SLOW_FLASH = ChipTiming(100_000_000, wait_states=20)
_TOLERANCE = 1e-3  # for real results, times the largest of their tensor if that is over 1


def _answers(made: RandomGraph, target: Target, program: Program) -> list[list[Array]]:
    target.install(program)
    return [run_in_junk(target, inputs, turn % 2)[0] for turn, inputs in enumerate(made.turns)]


def least_ram(target: Target, graph: Graph, options: Options) -> Program:
    """The plan that takes every chain that saves a byte, whatever it costs, on tuned kernels."""
    harness = Harness(brief_search=True)
    try:
        return compile_for(target, graph, replace(options, max_arena=0), harness)
    except OverBudgetError as error:
        return compile_for(target, graph, replace(options, max_arena=error.least), harness)


def plans(target: Target, graph: Graph, options: Options) -> dict[str, Program]:
    """Each distinct one. Those with chains come again with guard bytes round every buffer."""
    found = {
        f"optimize={goal}": compile_for(target, graph, replace(options, optimize=goal))
        for goal in (None, *GOALS)
    }
    found["the least RAM"] = least_ram(target, graph, options)
    with suppress(StreamError):
        streamed = replace(options, stream_input=True)
        found["streamed"] = compile_for(target, graph, streamed)
        found["streamed in the least RAM"] = least_ram(target, graph, streamed)
    found = dict({program.data: (name, program) for name, program in found.items()}.values())
    return found | {
        f"{name}, guarded": with_guards(program, GUARD_BYTES)
        for name, program in found.items()
        if program.layout.chains
    }


def split_plans(name: str, program: Program, random: np.random.Generator) -> dict[str, Program]:
    """Its schedule over two RAMs, also with guard bytes round every buffer. The fast one may be
    too small for most buffers, or hold them all. The flash is slow, so that weights are copied."""
    capacity = int((program.arena_bytes - program.layout.state_bytes) * 2 ** random.uniform(-3, 2))
    options = replace(program.options, fast_arena=capacity, timing=SLOW_FLASH)
    split = finish(program.source, program.schedule, options, program.harness)
    name = f"{name}, with --fast-arena {capacity}"
    return {name: split, f"{name}, guarded": with_guards(split, GUARD_BYTES)}


def disagreement(seed: int, board: Target | None = None, micro: bool = True) -> str | None:
    """The seed also chooses the core that the host stands in for, and the compiler's options."""
    made, random = random_graph(seed), np.random.default_rng([seed, 1])
    skipped = tuple(name for name in SKIPPABLE if random.random() < 0.08)
    options = Options(skip_pass=skipped, keep_inputs=random.random() < 0.2)
    host, target = HostTarget(), board or HostTarget(str(random.choice(_CORES)))
    # The reference shares no memory, so that it does not depend on the memory stage.
    plain = compile_for(host, made.graph, Options(kernels="reference"), Harness(GUARD_BYTES))
    expected = _answers(made, host, plain)
    programs = plans(target, made.graph, options)
    name = str(random.choice([name for name in programs if not name.endswith("guarded")]))
    programs |= split_plans(name, programs[name], random)
    others = {name: _answers(made, target, program) for name, program in programs.items()}
    if micro and made.suits_micro:
        others[oracles.MICRO.name] = oracles.MICRO.answers(made.graph, made.turns)
    return _first_mismatch(f"seed {seed}", made, expected, others)


def dead_channel_disagreement(made: RandomGraph, label: str) -> str | None:
    """Between the default program, the reference kernels with no pass, and the oracle."""
    host = HostTarget()
    expected = _answers(made, host, compile_for(host, made.graph, Options(kernels="reference")))
    others = {"tuned": _answers(made, host, compile_for(host, made.graph))}
    if made.suits_micro:
        others[oracles.MICRO.name] = oracles.MICRO.answers(made.graph, made.turns)
    return _first_mismatch(label, made, expected, others)


def _first_mismatch(
    label: str, made: RandomGraph, expected: list[list[Array]], others: dict[str, list[list[Array]]]
) -> str | None:
    for name, found in others.items():
        for turn, pair in enumerate(zip(found, expected, strict=True)):
            for k, (output, wanted) in enumerate(zip(*pair, strict=True)):
                size = np.abs(wanted[np.isfinite(wanted)]).max(initial=1) if made.inexact[k] else 0
                if mismatch := compare(output, wanted, _TOLERANCE * float(size)):
                    return f"{label}, {name}, invoke {turn}, output {k}: {mismatch.message}"
    return None


def census(seeds: Iterable[int]) -> Counter[str]:
    """In how many of these graphs each operator appears."""
    found: Counter[str] = Counter()
    for made in map(random_graph, seeds):
        operators = {node.operator for node in made.graph.nodes.values()}
        found.update(operators)
        found["control flow"] += bool(operators & {"IF", "WHILE"})
        found[oracles.MICRO.name] += made.suits_micro
    return found


def main(count: str, first: str = "0", board: str | None = None) -> int:
    seeds, failures = range(int(first), int(first) + int(count)), 0
    with connect(board, emulate=bool(board)) as target:
        for seed in seeds:
            dead = dead_channel_disagreement(dead_channel_graph(seed), f"dead channels {seed}")
            if problem := disagreement(seed, target if board else None) or dead:
                print(problem, flush=True)
                failures += 1
    found = census(seeds)
    print(
        f"{len(seeds) - failures:,} of {len(seeds):,} graphs agree on {target}. "
        f"{found['control flow']:,} have control flow, and {found[oracles.MICRO.name]:,} also ran "
        f"on {oracles.MICRO.name}."
    )
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
