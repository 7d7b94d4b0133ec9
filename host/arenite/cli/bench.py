"""`arenite bench`"""

from argparse import Namespace
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from arenite.api.benching import Benchmark, bench
from arenite.chips.datasheet import EVERY_CHIP
from arenite.cli import chip_table, exit_codes
from arenite.cli.common import (
    LOOP_NOTE,
    code_row,
    has_control_flow,
    keywords,
    print_notes,
    table,
    write_json,
)
from arenite.errors import InputError
from arenite.measure.baselines import MEASURES, Baseline, TimedLayer, shared_measures
from arenite.measure.timing import Timing
from arenite.reports.text import printable
from arenite.targets.streaming import has_gates
from arenite.testing.counting import varying_kernels

_DATA = {
    "golden": "the inputs of a golden case beside the model",
    "random": "random inputs. Put a golden case beside the model, to time it on yours",
}


def run(args: Namespace) -> int:
    flags = keywords(args)
    earlier = flags.get("against")
    if earlier and args.json and earlier.resolve() == args.json.resolve():
        args.json = None  # or else the error would be written there
        raise InputError(
            f"--json would replace {earlier}, which --against reads. Name another file."
        )
    chip, *others = args.chip or [None]
    if others or chip == EVERY_CHIP:
        return chip_table.run(args)
    result = bench(**flags | {"chip": chip})
    if not write_json(args, result.to_dict()):
        print("\n".join(_lines(result)))
        if result.baseline:
            print(f"\nBeside {earlier or 'the same model with our kernels'}:\n")
            print(_comparison(result, result.baseline))
    print_notes(f"{result.model}: {failure}" for failure in result.failures)
    return exit_codes.PASSED if result.passed else exit_codes.FAILED


def _columns(timing: Timing) -> dict[str, object]:
    columns: dict[str, object] = {
        "Instructions": timing.instructions,
        "Cycles (least)": timing.cycles,
        "Cycles (median)": timing.cycles_median,
        "Time": timing.seconds and f"{timing.seconds * 1e6:,.1f} us",
        "Cycles (estimate)": timing.estimated_cycles,
        "Time (estimate)": timing.estimated_seconds and f"{timing.estimated_seconds * 1e3:,.3f} ms",
        "Energy (estimate)": timing.estimated_joules and f"{timing.estimated_joules * 1e6:,.2f} uJ",
    }
    return {title: value for title, value in columns.items() if value is not None}


def _lines(result: Benchmark) -> Iterator[str]:
    yield f"{result.model} on {printable(result.target)}\n"
    whole, program = _columns(result), result.program
    rows = [
        (layer.index, layer.kernel, layer.macs or None, *map(_columns(layer).get, whole))
        for layer in result.layers
    ]
    total = ("", "total", result.macs or None, *whole.values())
    yield table(("Op", "Kernel", "MACs", *whole), [*rows, total], right=tuple(whole))
    if has_control_flow(program.graph):
        yield LOOP_NOTE
    if has_gates(program.graph):
        yield "This is an invoke that runs every layer. CIRCULAR_BUFFER may end others early."
    if program.options.stream_input:
        yield "The time that your firmware takes to deliver each row is not counted."
    if result.time_varies:
        yield f"Its time depends on the data, in {', '.join(varying_kernels(program))}."
        yield f"It was timed on {_DATA[result.timed_on]}."
    yield from map(printable, result.notes)
    memory = result.weights_in.replace("ram", "RAM")
    sizes = [
        ("arena", result.arena_bytes, "bytes"),
        ("weights", result.weights_bytes, f"bytes, read from {memory} in this run"),
        code_row(result.code_bytes, "bytes"),
    ]
    if result.fast_arena_bytes:
        sizes.insert(1, ("fast arena", result.fast_arena_bytes, "bytes"))
    if result.dynamic_peak is not None:
        sizes.insert(1, ("dynamic", result.dynamic_peak, "bytes of that, at their peak"))
    yield f"\n{table(('', '', ''), sizes)}"


def _comparison(result: Benchmark, baseline: Baseline) -> str:
    """Passes may make several layers of one of the model's, or none. Those of an operator that
    serve the same one are paired in order."""
    measure = next(iter(shared_measures(result, baseline)), "seconds")

    def shown(timing: Timing | None) -> object:
        value = getattr(timing, measure, None)
        return f"{value:.7f}" if isinstance(value, float) else value

    def cells(new: Timing | None, old: Timing | None, kernels: Sequence[str]) -> list[object]:
        now, was = (getattr(timing, measure, None) for timing in (new, old))
        return [kernels[0], shown(new), kernels[1], shown(old), now and was and f"{was / now:.2f}x"]

    sides = defaultdict[tuple[int, str], list[list[TimedLayer]]](lambda: [[], []])
    for side, layers in enumerate((result.layers, baseline.layers)):
        for layer in layers:
            sides[layer.index, layer.operator][side].append(layer)
    rows: list[list[object]] = [
        [index, *cells(new, old, [layer.kernel if layer else "" for layer in (new, old)])]
        for (index, _), both in sorted(sides.items(), key=lambda item: item[0][0])
        for new, old in zip_longest(*both)
    ]
    rows.append(["", *cells(result, baseline, ["total", "total"])])
    rows.append(["", "arena bytes", result.arena_bytes, "arena bytes", baseline.arena_bytes, ""])
    title = MEASURES[measure].capitalize()
    return table(("Op", "Kernel", title, "Baseline", title, "Speed-up"), rows)
