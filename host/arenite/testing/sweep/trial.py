"""Runs one layer with a user's kernel on a target, and with the reference on the host."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from arenite.arrays import Array
from arenite.compiler.options import Options
from arenite.compiler.pipeline import compile_graph
from arenite.compiler.schedule.streamed_input import StreamError
from arenite.errors import DoesNotFitError, FaultError, InputError, KernelError, PrepareError
from arenite.kernels.binding import Kernel
from arenite.targets.base import Target, Transcript
from arenite.targets.compiling import compile_for
from arenite.targets.host import HostTarget
from arenite.testing.compare import compare
from arenite.testing.golden import Case, Golden, largest
from arenite.testing.guards import run_checked, run_in_junk
from arenite.testing.sweep.layer import Layer

_SHARE, _LEAST_ATOL = 1e-4, 1e-5  # how far a real value may be off: of the largest, and at least
_NUDGE = 2.0**-20  # of each real input, which is 8 to 16 units in its last place
_NUDGED_RUNS, _MARGIN = 3, 8


@dataclass(frozen=True)
class Outcome:
    layer: Layer
    golden: Golden
    fault: str = ""  # if the kernel was wrong
    transcript: Transcript = field(default_factory=Transcript)


def recorded(layer: Layer, reference: Options) -> Golden | None:
    """The layer with the reference's answers. None if there are none to
    hold a kernel to, as for an index that is out of range or a result that is not finite."""
    host, graph, turns = HostTarget(), layer.graph(), layer.turns()

    def answers(turns: Sequence[Sequence[Array]]) -> list[list[Array]]:
        host.reset()
        return [run_in_junk(host, inputs, None)[0] for inputs in turns]

    try:
        host.install(compile_graph(graph, reference))
        expected = answers(turns)
        if not all(outputs and all(np.isfinite(v).all() for v in outputs) for outputs in expected):
            return None
        real = any(values.dtype.kind in "fc" for values in expected[0])
        nudged = [answers(_nudged(turns, seed)) for seed in range(_NUDGED_RUNS if real else 0)]
    except (InputError, KernelError):
        return None
    atols = {
        k: _atol([outputs[k] for outputs in expected], [[o[k] for o in run] for run in nudged])
        for k, values in enumerate(expected[0])
        if values.dtype.kind in "fc"
    }
    pairs = enumerate(zip(turns, expected, strict=True))
    cases = tuple(Case(f"case{n}", tuple(given), tuple(made)) for n, (given, made) in pairs)
    return Golden(graph, cases, oracle="arenite's reference kernel", output_atols=atols)


def _nudged(turns: Sequence[Sequence[Array]], seed: int) -> list[list[Array]]:
    random = np.random.default_rng(seed)

    def nudge(values: Array) -> Array:
        if values.dtype.kind not in "fc":
            return values
        return np.asarray(
            values * (1 + random.uniform(-_NUDGE, _NUDGE, values.shape)), values.dtype
        )

    return [list(map(nudge, inputs)) for inputs in turns]


def _atol(expected: Sequence[Array], nudged: Sequence[Sequence[Array]]) -> float:
    """A sum may be added up in another order. Where large terms cancel, that moves it by far more
    than its own last place, and so does a nudge of the inputs."""
    moved = largest(np.subtract(run, expected) for run in nudged)
    return max(_LEAST_ATOL, _SHARE * largest(expected), _MARGIN * moved)


def tried(target: Target, own: tuple[Kernel, ...], layer: Layer, golden: Golden) -> Outcome | None:
    """None unless the layer fits the target, and the first of the user's kernels takes it."""
    options = replace(layer.bands or Options(), own=own, own_first=True)
    try:
        program = compile_for(target, golden.graph, options)
        if own[0] not in program.kernels:
            return None
        found = run_checked(target, program, [case.inputs for case in golden.cases])
    except (DoesNotFitError, PrepareError, StreamError):
        return None
    except FaultError as error:  # after which the board has restarted
        return Outcome(layer, golden, str(error))
    except KernelError as error:
        return Outcome(layer, golden, str(error), target.transcript())
    return Outcome(layer, golden, _difference(found, golden), target.transcript())


def _difference(found: Sequence[Sequence[Array]], golden: Golden) -> str:
    for case, outputs in zip(golden.cases, found, strict=True):
        when = f" of {case.name}" if len(golden.cases) > 1 else ""
        if not outputs:
            return f"it stops the invoke{when} early, and the reference does not."
        for k, (values, expected) in enumerate(zip(outputs, case.outputs, strict=True)):
            if mismatch := compare(values, expected, golden.tolerances[k]):
                return f"output {k}{when}: {mismatch.message}"
    return ""
