"""`arenite evaluate`"""

from argparse import Namespace
from collections.abc import Iterator
from dataclasses import asdict
from functools import partial
from pathlib import Path

from arenite.api.evaluating import Against, Evaluation, Figures, Interrupted, evaluate
from arenite.cli import exit_codes
from arenite.cli.common import keywords, print_notes, table, write_html, write_json
from arenite.cli.flag_types import STDOUT
from arenite.cli.progress import progress_bar
from arenite.measure.evaluate.events.curves import Detection, Point
from arenite.reports.text import clock, printable

_MOST_LINES = 5
_USUAL_THRESHOLDS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.97, 0.99)


def run(args: Namespace) -> int:
    bar = progress_bar()
    try:
        with bar:
            progress = partial(bar.track, description="Evaluating")
            result = evaluate(**keywords(args), progress=progress)
    except Interrupted as interruption:
        result = interruption.result
    found = result.detection
    if args.html:
        write_html(args, result.to_html())
    if not write_json(args, result.to_dict()) and args.html != STDOUT:
        print(printable("\n".join(_detection_lines(result, found) if found else _lines(result))))
    print_notes(result.notes)
    if result.interrupted:
        return exit_codes.INTERRUPTED
    if not result.passed:
        print_notes([f"the accuracy is {result.accuracy:.6g}, below {args.min_accuracy:g}."])
        return exit_codes.FAILED
    return exit_codes.PASSED


def _percent(share: float | None) -> str:
    return "-".rjust(7) if share is None else f"{share:7.2%}"


def _lines(result: Evaluation) -> Iterator[str]:
    other = result.against
    both: list[Figures] = [result, other] if other else [result]
    yield f"{result.model} on {result.target}, with {result.samples:,} samples of {result.data}\n"
    columns = [_headline_figures(each) for each in both]
    titles = [title for title in columns[0] if title in columns[-1]]
    rows = [[title, *(column[title] for column in columns)] for title in titles]
    yield table(["", *(Path(each.model).name if other else "" for each in both)], rows)
    if result.classes:
        header = ["Class", "Samples", "Precision", "Recall"]
        if other:
            header += ["Precision (other)", "Recall (other)"]
        lines = (
            [
                found[0].name,
                found[0].samples,
                *(_percent(share) for each in found for share in (each.precision, each.recall)),
            ]
            for found in zip(*(each.classes or () for each in both), strict=True)
        )
        yield f"\n{table(header, lines)}"
    if other:
        yield from _differences(other)


def _headline_figures(figures: Figures) -> dict[str, str]:
    shown = {"accuracy": _percent(figures.accuracy).strip()} if figures.classes else {}
    if figures.auc is not None:
        shown["area under ROC"] = f"{figures.auc:.4f}"
    if figures.errors:
        for name, error in asdict(figures.errors).items():
            shown[f"{name.replace('_', ' ')} error"] = f"{error:.6g}"
    shown["arena"] = f"{figures.arena_bytes:,} bytes"
    return shown | {"program": f"{figures.weights_bytes:,} bytes"}


def _differences(other: Against) -> Iterator[str]:
    count = other.disagreements
    classes = "" if count is None else f"They choose different classes for {count:,} sample(s). "
    yield f"\n{classes}Their outputs differ by at most {other.largest_difference:.4g}."
    for example in other.examples[:_MOST_LINES]:
        yield f"  {example.sample}: {example.model}, against {example.against}"
    worst = sorted(other.layers, key=lambda layer: -layer.added)[:_MOST_LINES]
    rows = [
        (w.index, w.operator, _percent(w.added), _percent(w.error)) for w in worst if w.added > 0
    ]
    if rows:
        yield "\nThe layers that add most to the difference, as a share of the other's values:"
        yield table(("Op", "Operator", "Added", "In all"), rows)


def _detection_lines(result: Evaluation, found: Detection) -> Iterator[str]:
    yield (
        f"{result.model} on {result.target}, with {found.events:,} event(s) in "
        f"{clock(found.seconds)} of {result.data}\n"
    )
    times = {
        "step": found.step_seconds,
        "smoothing": found.smoothing,
        "refractory": found.refractory,
        "tolerance": found.tolerance,
    }
    rows = [(name, f"{seconds:.4g} s") for name, seconds in times.items()]
    yield table(("", ""), [*rows, *_headline_figures(result).items()])

    def mistakes(point: Point) -> list[object]:
        missed = [point.missed, _percent(point.miss_rate)] if found.events else []
        return [*missed, point.false_accepts, f"{point.false_accepts_per_hour:9,.2f}"]

    header = [*(["Missed", "  Share"] if found.events else []), "False accepts", " Per hour"]
    shown = _few_thresholds(found)
    points = ([f"{p.threshold:g}", *mistakes(p)] for p in found.curve if p.threshold in shown)
    yield f"\n{table(['Threshold', *header], points)}"
    if len(found.classes) > 1:
        classes = (
            [each.name, each.events, *mistakes(point)]
            for each in found.classes
            for point in each.curve
            if point.threshold == found.threshold
        )
        yield f"\n{table([f'Above {found.threshold:g}', 'Events', *header], classes)}"
    for title, listed in (
        ("misses", found.first_missed),
        ("false accepts", found.first_false_accepts),
    ):
        if listed:
            yield f"\nThe first {title} at {found.threshold:g}:"
        for each in listed[:_MOST_LINES]:
            score = "" if each.score is None else f", scoring {each.score:.3g}"
            yield f"  {each.recording} at {clock(each.seconds)}: {each.label}{score}"


def _few_thresholds(found: Detection) -> set[float]:
    each = [point.threshold for point in found.curve]
    are_hundredths = set(_USUAL_THRESHOLDS) <= set(each) and each[0] > -0.01 and each[-1] <= 1
    return {*(_USUAL_THRESHOLDS if are_hundredths else each[:: len(each) // 10]), found.threshold}
