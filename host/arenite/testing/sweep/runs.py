"""The sweep of one kernel, as a case of a test run."""

import re
import shlex
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

from arenite.compiler.options import Options
from arenite.errors import BoardError, InputError, InternalError
from arenite.ir.graph import Graph
from arenite.kernels.binding import Kernel, variants
from arenite.native import lib
from arenite.targets.station import Station
from arenite.testing.golden import Golden, write_golden
from arenite.testing.golden_runs import matches
from arenite.testing.results import CaseResult, Status
from arenite.testing.sweep.generator import Generator, answer_of, seeds_of
from arenite.testing.sweep.layer import Layer
from arenite.testing.sweep.shrinking import shrunk
from arenite.testing.sweep.trial import Outcome, recorded, tried

_ATTEMPTS_PER_LAYER = 4
_BYTES_PER_LAYER = 100_000  # on average, so that a kernel for large layers alone gets fewer


@dataclass(frozen=True)
class Settings:
    layers: int = 300
    seed: int = 0
    save: Path | None = None  # the folder for the goldens of failures

    @staticmethod
    def of(flags: Mapping[str, Any]) -> "Settings":
        """None stands for a flag that is not given."""
        names = {"sweep": "layers", "seed": "seed", "save": "save"}
        return Settings(**{names[k]: flags[k] for k in names if flags.get(k) is not None})


@dataclass(frozen=True)
class Sweep:
    """It runs and reports as a GoldenFile does, and has one name."""

    kernel: Kernel
    reference: Options  # that compile its operator's reference kernel
    seeds: Sequence[Layer]
    settings: Settings
    names: tuple[str, ...]
    title = "generated"

    def result(self, name: str, status: Status, message: str = "") -> CaseResult:
        return CaseResult(name, self.title, status, message, swept_layers=0)

    def run(self, station: Station, options: Options, report: Callable[[CaseResult], None]) -> None:
        """The options of the run play no part: each layer is compiled for the kernel's sake."""
        for name in self.names:
            start = time.perf_counter()
            try:
                result = self._sweep(station, self.result(name, "passed"))
            except (BoardError, InputError) as error:
                result = self.result(name, "not_run" if station.failure else "refused", str(error))
            except Exception as error:
                result = self.result(name, "failed", str(InternalError.of(error)))
            report(replace(result, seconds=time.perf_counter() - start))

    def _sweep(self, station: Station, result: CaseResult) -> CaseResult:
        target, settings = station.open(), self.settings
        if self.kernel not in target.options.own:
            return replace(result, status="skipped", message=f"it has no invoke on {target}.")
        chip = Options(core=target.core).chip
        generator = Generator(self.kernel, self.seeds, self.reference, chip, settings.seed)
        own = tuple(dict.fromkeys((self.kernel, *self.reference.own)))

        def run(layer: Layer, golden: Golden) -> Outcome | None:
            return station.attempt(lambda target: tried(target, own, layer, golden))

        def attempt(changed: Layer) -> Outcome | None:
            layer = generator.taken(changed)
            golden = layer and recorded(layer, self.reference)
            return run(layer, golden) if layer and golden else None

        count = stack = size = 0
        attempts = islice(generator.cases(), _ATTEMPTS_PER_LAYER * settings.layers)
        for layer, golden in filter(None, attempts):
            outcome = run(layer, golden)
            if outcome is None and layer.bands:  # which its shapes do not allow
                outcome = run(replace(layer, bands=None), golden)
            if outcome is None:
                continue
            count, size = count + 1, size + layer.size
            stack = max(stack, outcome.transcript.stack_bytes)
            result = replace(
                result, kernels=[self.kernel.name], swept_layers=count, stack_bytes=stack or None
            )
            if outcome.fault:
                small = shrunk(outcome, attempt)
                message = "\n".join(self._explanation(small, count))
                return replace(result, status="failed", message=message, log=small.transcript.log)
            if count == settings.layers or size > _BYTES_PER_LAYER * settings.layers:
                break
        if count == 0:
            message = (
                f"it took no generated layer that the reference takes and {target} has room for. "
                "Name a model with a layer that it takes, and the sweep will start from that."
            )
            return replace(result, status="skipped", message=message)
        return result

    def _explanation(self, failure: Outcome, count: int) -> Iterable[str]:
        yield failure.fault
        yield f"That is layer {count} of --seed {self.settings.seed}, made as small as still fails:"
        yield from failure.layer.describe()
        if not self.settings.save:
            yield "`arenite test --save DIR` writes it as a golden, to replay or to debug."
            return
        path = self.settings.save / f"{re.sub(r'[^A-Za-z0-9]', '_', self.kernel.name)}.tflite"
        flags = []
        if bands := failure.layer.bands:
            flags = ["--stream-input", *(["--optimize", bands.optimize] if bands.optimize else [])]
        try:
            write_golden(path, failure.golden)
        except (InputError, OSError) as error:
            yield f"It could not be saved: {error}"
        else:
            replay = shlex.join(["arenite", "test", str(path), *flags, "--sweep", "0"])
            yield f"To replay it, add this run's --kernel-dir and --board to: {replay}"


def sweeps_of(
    own: Sequence[Kernel], models: Sequence[Graph], settings: Settings, pattern: str = ""
) -> list[Sweep]:
    """One for each of the user's kernels that has something to be compared with."""
    found = []
    for kernel in own if settings.layers else ():
        name = f"sweep/{kernel.name}"
        reference = Options(kernels="reference", own=_own_reference(kernel.operator, own))
        if not matches(name, pattern):
            continue
        seeds = seeds_of(kernel.operator, models, reference, Options(own=tuple(own)))
        if kernel in reference.own:  # whose bands can still be compared with the whole
            answers = (answer_of(kernel, layer, reference.chip) for layer in seeds)
            if not any(answer and answer.has(lib.ARN_TAKES_BANDS) for answer in answers):
                continue
        if seeds:
            found.append(Sweep(kernel, reference, seeds, settings, (name,)))
    return found


def _own_reference(operator: str, own: Sequence[Kernel]) -> tuple[Kernel, ...]:
    """For an operator that we lack, the user's reference kernel if the host can run it."""
    if variants(operator, "tuned"):
        return ()
    return tuple(k for k in own if k.operator == operator and k.is_reference and k.pointer.invoke)
