"""`arenite quantize`"""

from argparse import Namespace
from collections.abc import Iterable, Iterator
from typing import Any

from arenite.api.quantizing import Quantized, quantize
from arenite.cli import exit_codes
from arenite.cli.common import keywords, print_notes, table, write_json
from arenite.cli.progress import progress_bar
from arenite.errors import InputError
from arenite.reports.text import printable

_MOST_NAMES = 6  # of the tensors that share a reason


def run(args: Namespace) -> int:
    if args.json and args.json.absolute() == args.output_file.absolute():
        raise InputError("-o and --json have the same file. Give each its own.")
    bar = progress_bar()
    begun: set[str] = set()

    def progress(items: Iterable[Any], description: str, total: int | None) -> Iterator[Any]:
        """A bar on a terminal, and otherwise a line for each step."""
        if bar.disable and description not in begun:
            begun.add(description)
            print_notes([f"{description}..."])
        task = bar.add_task(description, total=total)
        for item in items:
            yield item
            bar.advance(task)
        bar.remove_task(task)

    with bar:
        result = quantize(**keywords(args), progress=progress)
    if not write_json(args, result.to_dict()):
        print(printable("\n".join(_lines(result))))
    print_notes(result.notes)
    return exit_codes.PASSED


def _lines(result: Quantized) -> Iterator[str]:
    samples = f"{result.samples:,} samples of {result.data}"
    yield f"Wrote {result.file} from {result.model}, with {samples}.\n"
    yield table(
        ("", "Name", "Type", "Shape", "Scale", "Zero point"),
        [
            (
                role,
                end.name,
                end.dtype,
                str(list(end.shape)),
                end.scale and f"{end.scale:.6g}",
                end.zero_point,
            )
            for role, found in (("input", result.inputs), ("output", result.outputs))
            for end in found
        ],
    )
    yield from _types(result)
    yield "\nAgainst the float model:"
    for error in result.errors:
        if error.sqnr_db is None:
            yield f"  {error.name} differs on {error.differing:,} samples."
        else:
            ratio = f"a signal-to-noise ratio (SQNR) of {error.sqnr_db:.1f} dB"
            yield f"  {error.name} has {ratio}, and is off by at most {error.largest_error:.4g}."
    yield _check(result)
    yield f"\n{_before_and_after(result)}"
    if result.flash_bytes is not None:
        yield f"With its code, it takes {result.flash_bytes:,} bytes of flash on {result.core}."


def _types(result: Quantized) -> Iterator[str]:
    narrow = [layer.name for layer in result.layers if layer.weights == "int4"]
    if narrow:
        names = "" if len(narrow) == len(result.layers) else f": {_some(narrow)}"
        yield f"\n{len(narrow)} of the {len(result.layers)} layers have int4 weights{names}."
    by_reason: dict[tuple[str, str], list[str]] = {}
    for each in result.wide_tensors:
        name = f"{each.name} ({each.operator or 'input'})"
        by_reason.setdefault((each.dtype, each.reason), []).append(name)
    if by_reason:
        yield "\nThese tensors have other types:"
    for (dtype, reason), tensors in by_reason.items():
        yield f"  {_some(tensors)}\n    {dtype}, since {reason}."


def _some(names: list[str]) -> str:
    rest = len(names) - _MOST_NAMES
    return ", ".join(names[:_MOST_NAMES]) + (f" and {rest} more" if rest > 0 else "")


def _check(result: Quantized) -> str:
    if not result.held_aside:
        return "There were too few samples to hold any aside, so it has plain minima and maxima."
    count, db = result.held_aside, result.held_aside_sqnr_db
    held = f"On {count:,} samples held aside, the SQNR is {db:.1f} dB"
    if not result.methods:
        return f"{held} with plain minima and maxima, which nothing improved on."
    return (
        f"{held}, where plain minima and maxima give {result.plain_sqnr_db:.1f} dB.\n"
        f"It has {', '.join(result.methods)}."
    )


def _before_and_after(result: Quantized) -> str:
    before, after = result.before, result.after
    rows: list[tuple[object, ...]] = [
        ("file", before.file_bytes, after.file_bytes, "bytes"),
        ("program", before.weights_bytes, after.weights_bytes, "bytes"),
        ("arena", before.arena_bytes, after.arena_bytes, "bytes"),
    ]
    if result.accuracy is not None:
        rows.insert(0, ("accuracy", f"{result.float_accuracy:.2%}", f"{result.accuracy:.2%}", ""))
    return table(("", "Float", "Quantized", ""), rows)
