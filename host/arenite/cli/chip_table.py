"""`arenite bench` with several chips."""

from argparse import Namespace
from collections.abc import Iterator

from arenite.api.arguments import CompilerFlags
from arenite.api.comparing import ChipComparison, ComparedChip, compare_chips
from arenite.cli import exit_codes
from arenite.cli.common import keywords, one_setup, table, write_json
from arenite.errors import InputError
from arenite.reports.text import printable

_COLUMNS = ("Chip", "Core", "MHz", "Fits", "Arena", "Flash", "Cycles", "ms", "uJ", "Error")
_FIGURES = ("MHz", "ms", "uJ", "Error")


def run(args: Namespace) -> int:
    if not one_setup(args).is_host:
        raise InputError("--chip estimates with no board. Leave out --chip, or the board.")
    flags = keywords(args)
    for key in ("max_cycles", "against", "compare"):
        if flags[key]:
            raise InputError(f"--{key.replace('_', '-')} judges one result. Give one --chip.")
    compiling = {key: flags[key] for key in CompilerFlags.__annotations__}
    result = compare_chips(args.model, args.chip, single_bank=args.single_bank, **compiling)
    if not write_json(args, result.to_dict()):
        print("\n".join(map(printable, _lines(result))))
    return exit_codes.PASSED


def _row(found: ComparedChip) -> tuple[object, ...]:
    seconds, joules, error = found.estimated_seconds, found.estimated_joules, found.estimate_error
    return (
        found.chip,
        found.core,
        f"{found.clock_hz / 1e6:g}",
        "yes" if found.fits else "no",
        found.arena_bytes,
        found.flash_bytes,
        found.estimated_cycles,
        seconds and f"{seconds * 1e3:,.3f}",
        joules and f"{joules * 1e6:,.1f}",
        error and f"{error:.0%}",
    )


def _lines(result: ChipComparison) -> Iterator[str]:
    yield f"{result.model}, estimated for each chip\n"
    yield table(_COLUMNS, map(_row, result.chips), right=_FIGURES) + "\n"
    yield from (f"{found.chip}: {found.reason}" for found in result.chips if found.reason)
    checks = dict.fromkeys(filter(None, (found.estimate_checked for found in result.chips)))
    if checks:
        yield "Error is how far silicon's time may be from the estimate."
        yield from checks
        yield "Energy is that time at the chip's run current. Give one --chip for its source."
