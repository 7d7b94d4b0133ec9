"""Finds golden files, and runs their cases on a target."""

import fnmatch
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice, takewhile
from pathlib import Path

from arenite.compiler.infer.check import check
from arenite.compiler.options import Harness, Options
from arenite.compiler.program import Program
from arenite.errors import (
    BoardError,
    DoesNotFitError,
    FaultError,
    InputError,
    InternalError,
    KernelError,
    PrepareError,
)
from arenite.ir.graph import Graph
from arenite.kernels.binding import Kernel
from arenite.targets.base import Target
from arenite.targets.compiling import compile_for
from arenite.targets.failures import RunError
from arenite.targets.station import Station
from arenite.testing.compare import Mismatch, compare
from arenite.testing.counting import count_installed, counted
from arenite.testing.golden import Case, Golden, model_for, read_golden
from arenite.testing.guards import run_checked, run_in_junk
from arenite.testing.inputs import blaming_resize
from arenite.testing.pictures import picture
from arenite.testing.results import CaseResult, Status
from arenite.testing.unset_values import cleared

SUITE = Path(__file__).parent / "suite"
_CHECKED_WITH_STATE = 8  # cases, in the runs that hold a user's kernel to its contract
_REFUSAL = "refusal"  # the name of the one case of a golden that expects one
_STOPPED = "a stateful layer stopped it early, so it has no outputs to compare."
_ALL_STOPPED = "a stateful layer stopped every case early, so nothing was compared. Add cases."


def find_models(paths: Iterable[Path]) -> list[Path]:
    """Folders are searched to any depth. A golden stands for its model, even a missing one."""
    models: dict[Path, Path] = {}
    for path in paths:
        if not path.exists():
            raise InputError(f"{path} does not exist.")
        found = [model_for(path) or path]
        if path.is_dir():
            found = sorted({*filter(None, map(model_for, path.rglob("*")))})
        if not found:
            raise InputError(f"{path} holds no .tflite file, and no .onnx file.")
        for model in found:
            models.setdefault(model.absolute(), model)
    return list(models.values())


def named_models(paths: Iterable[Path]) -> set[Path]:
    """Those that were asked for by name, and not by their folder. Skipping one fails a run."""
    return {(model_for(path) or path).absolute() for path in paths if not path.is_dir()}


def matches(name: str, pattern: str) -> bool:
    """Whether a case's name contains `pattern`, which may have wildcards."""
    return fnmatch.fnmatchcase(name.lower(), f"*{pattern.lower()}*")


@dataclass(frozen=True)
class GoldenFile:
    """A model's cases by name. If it cannot be used, its one name stands for the `problem`."""

    path: Path
    names: tuple[str, ...]
    golden: Golden | None = None
    problem: str = ""
    verdict: Status = "refused"  # for that problem

    @staticmethod
    def read(path: Path, own: Sequence[Kernel] = ()) -> "GoldenFile":
        unusable = GoldenFile(path, (path.stem,))
        try:
            if not path.exists():
                raise InputError(
                    "the model is missing, though it has a golden. Put it beside that."
                )
            golden = read_golden(path)
            if not golden.cases and not golden.refusal:
                check(golden.graph, Options(own=tuple(own))).require_accepted()
                raise InputError(
                    f"the model has no cases. Put {path.stem}.npz beside it, or CSV files."
                )
        except (InputError, OSError) as error:
            return replace(unusable, problem=str(error))
        except MemoryError:
            return replace(unusable, problem="there is not enough memory to read it.")
        except Exception as error:
            return replace(unusable, problem=str(InternalError.of(error)), verdict="failed")
        cases = [_REFUSAL] if golden.refusal else [case.name for case in golden.cases]
        return GoldenFile(path, tuple(f"{path.stem}/{case}" for case in cases), golden)

    def matching(self, pattern: str) -> "GoldenFile":
        return replace(self, names=tuple(name for name in self.names if matches(name, pattern)))

    @property
    def title(self) -> str:
        return f"built-in/{self.path.name}" if self.path.parent == SUITE else str(self.path)

    def result(self, name: str, status: Status, message: str = "") -> CaseResult:
        return CaseResult(name, self.title, status, message)

    def run(self, station: Station, options: Options, report: Callable[[CaseResult], None]) -> None:
        """Reports each name once. After a link failure the cases run again from the first, for the
        state that they leave, and a verdict that was already reached stands."""
        pending, replays = list(self.names), station.replays

        def work(target: Target) -> None:
            for result in self._results(target, options):
                if result.name in pending:
                    pending.remove(result.name)
                    report(replace(result, replays=station.replays - replays))
                if not pending:
                    return

        status, message = self.verdict, self.problem
        try:
            if self.golden and pending:
                station.attempt(work)
        except DoesNotFitError as error:
            status, message = "skipped", str(error)
        except (BoardError, InputError) as error:
            status, message = "not_run" if station.failure else "refused", str(error)
        except Exception as error:
            status, message = "failed", str(InternalError.of(error))
        for name in pending:
            report(self.result(name, status, message))

    def _results(self, target: Target, options: Options) -> Iterator[CaseResult]:
        assert self.golden is not None
        player = Player(self.golden, target, replace(options, own_first=True))
        cases: list[Case | None] = [None] if self.golden.refusal else list(self.golden.cases)
        stops = 0  # among the cases that were asked for
        for number, case in enumerate(cases):
            start, retries = time.perf_counter(), target.retries
            result = self.result(f"{self.path.stem}/{case.name if case else _REFUSAL}", "passed")
            try:
                if case:
                    result = player.observed(player.play(case, number, result))
                    result = player.with_counts(case, result)
                else:
                    result = player.refuse(result)
            except KernelError as error:
                result = replace(result, status="failed", message=str(error))
                if isinstance(error, FaultError):
                    player.loaded = None  # the board has restarted
                else:
                    result = player.observed(result)
                full = isinstance(error, RunError) and error.status == "dynamic_full"
                if full and target.where != "host" and target.options.dynamic_bytes is None:
                    result = replace(result, status="skipped")  # it had all the RAM that there is
            if result.message == _STOPPED and result.name in self.names:
                stops += 1
                if stops == len(self.names):
                    result = replace(result, status="failed", message=_ALL_STOPPED)
            yield replace(
                result,
                kernels=list(player.variants),
                seconds=time.perf_counter() - start,
                retries=target.retries - retries,
            )


class Player:
    """Keeps one golden's program on a target from case to case."""

    def __init__(self, golden: Golden, target: Target, options: Options) -> None:
        self.golden, self.target, self.options = golden, target, options
        self.loaded: Graph | None = None
        self.variants: tuple[str, ...] = ()

    def observed(self, result: CaseResult) -> CaseResult:
        """With what the target noted during the last invoke."""
        transcript = self.target.transcript()
        return replace(
            result,
            log=transcript.log,
            stack_bytes=transcript.stack_bytes or None,
            dynamic_peak=transcript.dynamic_peak or None,
        )

    def with_counts(self, case: Case, result: CaseResult) -> CaseResult:
        """A case that runs a user's kernel is watched, which takes time. So it is counted in one
        more invoke, unless that would change the model's state."""
        target, program = self.target, self.target.program
        if result.invoke_seconds is None or target.debugged:
            return result
        if not program.folders:
            return replace(result, **counted(target, result.invoke_seconds)._asdict())
        if program.graph.variables:
            return result
        return replace(result, **count_installed(target, case.inputs)._asdict())

    def refuse(self, passed: CaseResult) -> CaseResult:
        try:
            program = compile_for(self.target, self.golden.graph, harness=Harness(on_target=True))
            self.variants = program.layer_variants
            self.target.install(program)
            outcome = "prepare accepted the model."
        except PrepareError as error:
            if error.status == self.golden.refusal:
                return passed
            outcome = f"prepare gave {error.status}: {error}"
        message = f"expected the refusal {self.golden.refusal}, but {outcome}"
        return replace(passed, status="failed", message=message)

    def _compile(self, graph: Graph, case: Case) -> Program:
        """A case that resizes the model, and then does not suit it, is probably another model's."""
        with blaming_resize(self.golden.graph, graph, f"its golden's {case.name}"):
            program = compile_for(self.target, graph, self.options)
            for k, tensor in enumerate(graph.main.outputs if graph != self.golden.graph else ()):
                spec, found = program.graph.tensors[tensor], case.outputs[k].shape
                if not (spec.dynamic or spec.shape == found):
                    raise InputError(f"output {k} is {list(spec.shape)}, and not {list(found)}.")
        return program

    def _resized(self, case: Case) -> Graph:
        given = zip(self.golden.graph.main.inputs, case.inputs, strict=True)
        return self.golden.graph.resized({tensor: values.shape for tensor, values in given})

    def wrong_outputs(self, case: Case, number: int) -> tuple[dict[int, Mismatch], float | None]:
        """Runs a case. Also returns the invoke's seconds, or None if it was stopped early."""
        graph = self._resized(case)
        if graph != self.loaded:
            program = self._compile(graph, case)
            self.variants = program.layer_variants
            has_live_state = program.graph.variables and self.loaded
            if program.folders and not (has_live_state or self.target.debugged):
                # First between guard bytes, as under KernelRunner; with state, a few cases in turn.
                alike = takewhile(lambda c: self._resized(c) == graph, self.golden.cases[number:])
                turns = islice(alike, _CHECKED_WITH_STATE if program.graph.variables else 1)
                self.loaded = None
                run_checked(self.target, program, [turn.inputs for turn in turns])
            (self.target.carry_over if self.loaded else self.target.install)(program)
            self.loaded = graph
        outputs, seconds = run_in_junk(self.target, case.inputs, pattern=number % 2)
        expected = list(case.outputs)
        if len(set(graph.main.outputs)) == len(expected):
            recorded = dict(zip(graph.main.outputs, expected, strict=True))
            expected = list(cleared(graph, recorded, number).values())
        found = map(compare, outputs, expected, self.golden.tolerances)
        return {k: mismatch for k, mismatch in enumerate(found) if mismatch}, seconds

    def play(self, case: Case, number: int, passed: CaseResult) -> CaseResult:
        graph, (wrong, seconds) = self.golden.graph, self.wrong_outputs(case, number)
        if seconds is None:
            return replace(passed, message=_STOPPED)
        messages, pictures = [], []
        for k, mismatch in wrong.items():
            title = f"output {k} ({graph.label(graph.main.outputs[k])})"
            messages.append(f"{title}: {mismatch.message}")
            if mismatch.wrong is not None:
                pictures.append(picture(title, mismatch.wrong))
        status: Status = "failed" if messages else "passed"
        message = "\n".join(messages)
        return replace(
            passed, status=status, message=message, invoke_seconds=seconds, pictures=pictures
        )
