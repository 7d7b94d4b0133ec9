"""Runs random graphs on tuned kernels, on reference kernels and on TensorFlow Lite Micro.

usage: graph_check.py COUNT [FIRST_SEED [BOARD]], where a board is emulated
"""

import sys
from collections import Counter
from collections.abc import Iterable

import numpy as np
import oracles
from random_graphs import RandomGraph, random_graph

from arenite import Target, connect
from arenite.arrays import Array
from arenite.compiler.options import PASSES, Harness, Options
from arenite.targets.compiling import compile_for
from arenite.targets.host import HostTarget
from arenite.testing.compare import compare
from arenite.testing.guards import GUARD_BYTES, run_in_junk

_CORES = ("cortex-m4", "cortex-m4", "cortex-m0plus", "cortex-m55", "generic")
_TOLERANCE = 1e-3  # for real results, times the largest of their tensor if that is over 1


def _answers(made: RandomGraph, target: Target, options: Options) -> list[list[Array]]:
    """The reference shares no memory, so that it does not depend on the planner."""
    harness = Harness(GUARD_BYTES if options.kernels == "reference" else 0)
    target.install(compile_for(target, made.graph, options, harness))
    return [run_in_junk(target, inputs, turn % 2)[0] for turn, inputs in enumerate(made.turns)]


def disagreement(seed: int, board: Target | None = None, micro: bool = True) -> str | None:
    """The seed also chooses the core that the host stands in for, and the compiler's options."""
    made, random = random_graph(seed), np.random.default_rng([seed, 1])
    skipped = tuple(name for name in PASSES if random.random() < 0.08)
    options = Options(skip_pass=skipped, keep_inputs=random.random() < 0.2)
    expected = _answers(made, HostTarget(), Options(kernels="reference"))
    others = {
        "tuned kernels": _answers(made, board or HostTarget(str(random.choice(_CORES))), options)
    }
    if micro and made.suits_micro:
        others[oracles.MICRO.name] = oracles.MICRO.answers(made.graph, made.turns)
    for name, found in others.items():
        for turn, pair in enumerate(zip(found, expected, strict=True)):
            for k, (output, wanted) in enumerate(zip(*pair, strict=True)):
                size = np.abs(wanted[np.isfinite(wanted)]).max(initial=1) if made.inexact[k] else 0
                if mismatch := compare(output, wanted, _TOLERANCE * float(size)):
                    return f"seed {seed}, {name}, invoke {turn}, output {k}: {mismatch.message}"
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
            if problem := disagreement(seed, target if board else None):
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
