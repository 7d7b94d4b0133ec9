"""`arenite test`"""

import sys
import textwrap
from argparse import Namespace
from contextlib import closing
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn
from rich.text import Text

from arenite.cli import main
from arenite.cli.common import kernel_options, one_setup, setups, write_report
from arenite.cli.gdb import debug
from arenite.cli.parser import STDOUT
from arenite.errors import InputError
from arenite.formats.board_manifest import find_board
from arenite.reports.html import to_html
from arenite.reports.json_and_junit import printable, to_json, to_junit
from arenite.targets.station import Station
from arenite.testing.golden_runs import SUITE, GoldenFile, find_models
from arenite.testing.results import IDLE_ADVICE, CaseResult, Run, TargetInfo, idle_kernels
from arenite.toolchains import own_kernels

_STYLES = {"failed": "bold red", "refused": "bold red", "skipped": "yellow"}


def run(args: Namespace) -> int:
    stations = [Station(setup) for setup in setups(args)]
    for board in args.board or ():
        find_board(board)
    own = own_kernels.load(tuple(args.kernel_dir))
    files = [
        GoldenFile.read(path, own).matching(args.pattern)
        for path in find_models(args.paths or [SUITE])
    ]
    if not any(file.names for file in files):
        raise InputError(f"no case matches -k {args.pattern!r}. Names look like pad0/case0.")

    if args.gdb:
        return debug(one_setup(args), files, kernel_options(args))

    reports = {args.json: to_json, args.junit: to_junit, args.html: to_html}
    console = Console(stderr=STDOUT in reports, soft_wrap=True, highlight=False)
    runs = [Run(TargetInfo(station.setup.label)) for station in stations]
    interrupted = False
    for station, results in zip(stations, runs, strict=True):
        try:
            if not interrupted:
                _run_on(station, files, kernel_options(args), results, console)
        except KeyboardInterrupt:
            interrupted = True
        results.target = TargetInfo.of(station)
        done = {(case.file, case.name) for case in results.cases}
        rest = (f.result(name, "not_run", "interrupted") for f in files for name in f.names)
        results.cases += [case for case in rest if (case.file, case.name) not in done]
        _summarise(results, [kernel.name for kernel in own], console)

    for path, render in reports.items():
        if path:
            write_report(path, render(runs))
    if interrupted:
        raise KeyboardInterrupt
    code = max(_verdict(s, r, args.fail_on_skip) for s, r in zip(stations, runs, strict=True))
    if code == main.PASSED and (idle := idle_kernels(own, runs)):
        print(f"arenite: {', '.join(idle)} took no case: {IDLE_ADVICE}", file=sys.stderr)
        return main.FAILED
    return code


def _run_on(
    station: Station,
    files: list[GoldenFile],
    options: dict[str, Any],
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
            print(f"arenite: {printable(f'{case.file}: {case.message}')}", file=sys.stderr)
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


def _summarise(results: Run, own: list[str], console: Console) -> None:
    target, counts = results.target, results.counts()
    notes = [f"{sum(case.seconds for case in results.cases):.1f} s"]
    notes += [f"build {target.build_id}"] if target.build_id else []
    if resent := sum(case.retries for case in results.cases):
        notes.append(f"{resent} frames sent again")
    if peak := max((case.dynamic_peak or 0 for case in results.cases), default=0):
        notes.append(f"dynamic peak {peak:,} bytes")
    good = counts["passed"] and not (counts["failed"] or counts["refused"] or counts["not_run"])
    summary = (results.summary(), "green" if good else "red")
    console.print(Text.assemble(printable(f"{target.title}: "), summary, f" ({', '.join(notes)})"))
    for name in own:
        if taken := [case for case in results.cases if name in case.kernels]:
            stack = max(case.stack_bytes or 0 for case in taken)
            taking = f", with at most {stack} bytes of stack" if stack else ""
            console.print(Text(printable(f"  {name} took {len(taken)} case(s){taking}")))


def _verdict(station: Station, results: Run, fail_on_skip: bool) -> int:
    counts = results.counts()
    if station.failure:
        print(f"arenite: {printable(str(station.failure))}", file=sys.stderr)
        return main.exit_code(station.failure)
    if counts["refused"]:
        return main.REFUSED
    if counts["failed"] or (fail_on_skip and counts["skipped"]):
        return main.FAILED
    if not counts["passed"]:
        print(f"arenite: no case ran: all are too big for {results.target.name}.", file=sys.stderr)
        return main.REFUSED
    return main.PASSED
