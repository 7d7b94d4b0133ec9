"""`arenite test`"""

import sys
import textwrap
from argparse import Namespace
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from typing import Any, TextIO, cast

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn
from rich.text import Text

from arenite.api.arguments import compiler_options
from arenite.chips.boards import find_board
from arenite.cli import exit_codes
from arenite.cli.common import one_setup, setups, write_report
from arenite.cli.flag_types import STDOUT
from arenite.cli.gdb import debug
from arenite.cli.shell import discard_output
from arenite.compiler.options import Options
from arenite.deploy.toolchains import own_kernels
from arenite.errors import InputError
from arenite.kernels.binding import Kernel
from arenite.reports.text import printable
from arenite.reports.writing import write_each
from arenite.targets.setup import HOST_SETTINGS
from arenite.targets.station import Station
from arenite.testing.golden_runs import SUITE, GoldenFile, find_models, named_models
from arenite.testing.results import IDLE_ADVICE, CaseResult, Run, TargetInfo, idle_kernels
from arenite.testing.sweep.runs import Settings, Sweep, sweeps_of

_STYLES = {"failed": "bold red", "refused": "bold red", "skipped": "yellow"}


class _Screen:
    """A stream that may close or fill up, without ending the run and losing its reports."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        try:
            self._stream.write(text)
            self._stream.flush()
        except OSError:
            discard_output(self._stream)
        return len(text)


def _complain(message: str) -> None:
    _Screen(sys.stderr).write(f"arenite: {printable(message)}\n")


def run(args: Namespace) -> int:
    stations = [Station(setup) for setup in setups(args)]
    runs = [Run(TargetInfo(station.setup.label)) for station in stations]
    files: list[GoldenFile | Sweep] = []
    ending = "interrupted"
    to_stdout = STDOUT not in (args.junit, args.json, args.html)
    try:
        code = _run_all(args, stations, files, runs, to_stdout=to_stdout)
    except Exception as error:
        ending = str(error)
        runs = [replace(r, target=replace(r.target, error=r.target.error or ending)) for r in runs]
        raise
    finally:
        for results in runs:
            _add_the_rest(results, files, ending)
        problems = write_each(runs, write_report, junit=args.junit, json=args.json, html=args.html)
        for problem in problems:
            _complain(problem)
    return max(code, exit_codes.REFUSED) if problems else code


def _add_the_rest(results: Run, files: list[GoldenFile | Sweep], why: str) -> None:
    done = {(case.file, case.name) for case in results.cases}
    rest = (file.result(name, "not_run", why) for file in files for name in file.names)
    results.cases += [case for case in rest if (case.file, case.name) not in done]
    if not results.cases:  # so that no reader of a report takes the run for a success
        results.cases.append(CaseResult("arenite test", "", "not_run", why))


def _run_all(
    args: Namespace,
    stations: list[Station],
    files: list[GoldenFile | Sweep],
    runs: list[Run],
    to_stdout: bool,
) -> int:
    """Fills in `files` and `runs` as it goes, so that they hold what there is if it ends early."""
    for board in filter(None, (station.setup.board for station in stations)):
        find_board(board)
    models = find_models(args.paths or [SUITE])
    own = own_kernels.load(tuple(args.kernel_dir))
    goldens = [GoldenFile.read(path, own).matching(args.pattern) for path in models]
    files += goldens
    if not args.gdb and args.kernels != "reference":
        graphs = [file.golden.graph for file in goldens if file.golden and args.paths]
        files += sweeps_of(own, graphs, Settings.of(vars(args)), args.pattern)
    if not any(file.names for file in files):
        raise InputError(f"no case matches -k {args.pattern!r}. Names look like pad0/case0.")
    # Each target has its own limits, and knows which of the user's kernels it can run.
    options = compiler_options(vars(args) | dict.fromkeys(HOST_SETTINGS))
    if args.gdb:
        return debug(one_setup(args), goldens, options)

    screen = cast(TextIO, _Screen(sys.stdout if to_stdout else sys.stderr))
    console = Console(file=screen, soft_wrap=True, highlight=False)
    for station, results in zip(stations, runs, strict=True):
        try:
            _run_on(station, files, options, results, console)
        finally:
            results.target = TargetInfo.of(station)
            _add_the_rest(results, files, "interrupted")
            _summarise(results, own, console)
    asked = named_models(args.paths)
    named = {file.title for file in goldens if file.path.absolute() in asked}
    ended = zip(stations, runs, strict=True)
    code = max(_verdict(s, r, args.fail_on_skip, named) for s, r in ended)
    if code == exit_codes.PASSED and (idle := idle_kernels(own, runs)):
        _complain(f"{', '.join(idle)} took no case: {IDLE_ADVICE}")
        return exit_codes.FAILED
    return code


def _run_on(
    station: Station,
    files: list[GoldenFile | Sweep],
    options: Options,
    results: Run,
    console: Console,
) -> None:
    columns = [
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
    ]
    progress = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
    task = progress.add_task(station.setup.label, total=sum(len(file.names) for file in files))

    def report(case: CaseResult) -> None:
        repeated = any(c.file == case.file and c.status == "refused" for c in results.cases[-1:])
        results.cases.append(case)
        progress.advance(task)
        if case.status == "refused" and not repeated:
            _complain(f"{case.file}: {case.message}")
        elif case.status in ("failed", "skipped"):
            ran = f" [{', '.join(dict.fromkeys(case.kernels))}]" if case.kernels else ""
            text = f" {case.name}{ran}\n{textwrap.indent(case.message, '  ')}"
            text += "".join(f"\n  log: {line}" for line in case.log.splitlines())
            console.print(
                Text.assemble((case.status.upper(), _STYLES[case.status]), printable(text))
            )

    with closing(station), progress:
        for file in files:
            file.run(station, options, report)


def _summarise(results: Run, own: Sequence[Kernel], console: Console) -> None:
    target, counts = results.target, results.counts()
    notes = [f"{sum(case.seconds for case in results.cases):.1f} s of wall time"]
    if target.build_id:
        notes.append(f"build {target.build_id}")
    if resent := sum(case.retries for case in results.cases):
        notes.append(f"{resent} frames sent again")
    if peak := max((case.dynamic_peak or 0 for case in results.cases), default=0):
        notes.append(f"dynamic peak {peak:,} bytes")
    good = counts["passed"] and not (counts["failed"] or counts["refused"] or counts["not_run"])
    summary = (results.summary(), "green" if good else "red")
    console.print(Text.assemble(printable(f"{target.title}: "), summary, f" ({', '.join(notes)})"))
    for line in results.kernel_summary(own):
        console.print(Text(printable(f"  {line}")))


def _verdict(station: Station, results: Run, fail_on_skip: bool, named: set[str]) -> int:
    counts = results.counts()
    if station.failure:
        _complain(str(station.failure))
        return exit_codes.for_error(station.failure)
    if counts["refused"]:
        return exit_codes.REFUSED
    too_big = (c for c in results.cases if c.status == "skipped" and c.swept_layers is None)
    skipped = dict.fromkeys(case.file for case in too_big)
    if counts["failed"] or (fail_on_skip and skipped):
        return exit_codes.FAILED
    if skipped and not counts["passed"]:
        _complain(f"no case ran: all are too big for {results.target.name}.")
        return exit_codes.REFUSED
    if missed := [file for file in skipped if file in named]:
        _complain(f"{', '.join(missed)}: asked for by name, but too big for {results.target.name}.")
        return exit_codes.FAILED
    return exit_codes.PASSED
