"""The page that `arenite evaluate --html` writes for long recordings."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from arenite.measure.evaluate.events.counting import round_gap
from arenite.measure.evaluate.events.curves import Detection, Point
from arenite.reports.html import render
from arenite.reports.text import clock

_LEFT, _TOP, _WIDTH, _HEIGHT = 64, 14, 440, 280  # of a chart's plot, in pixels
_ZERO_WIDTH = 0.08  # of a logarithmic axis, between 0 and its first power of ten
_MOST_GAPS = 6  # between the ticks of a linear axis
_MOST_CURVES = 12  # of single classes

Scale = tuple[Callable[[float], float], Sequence[float]]  # from 0 to 1, and its ticks


def detection_page(document: dict[str, Any], found: Detection, target: str) -> str:
    named = [("all", found.curve)]
    if 1 < len(found.classes) <= _MOST_CURVES:
        named += [(each.name, each.curve) for each in found.classes]
    rates = _logarithmic([point.false_accepts_per_hour for _, curve in named for point in curve])
    thresholds = _linear(found.curve[0].threshold, found.curve[-1].threshold)
    axes = {
        "threshold": ("Threshold", thresholds, "{:g}"),
        "false_accepts_per_hour": ("False accepts per hour", rates, "{:,.10g}"),
        "miss_rate": ("Missed events", _linear(0, 1), "{:.0%}"),
    }
    pairs = [("threshold", "false_accepts_per_hour")]
    if found.events:
        pairs = [("false_accepts_per_hour", "miss_rate"), *pairs, ("threshold", "miss_rate")]
    return render(
        "detection.html",
        report=document,
        found=found,
        target=target,
        clock=clock,
        names=[name for name, _ in named],
        charts=[_chart(x, y, axes, [curve for _, curve in named], found) for x, y in pairs],
        box=(_LEFT, _TOP, _WIDTH, _HEIGHT),
    )


def _linear(low: float, high: float) -> Scale:
    gap = round_gap((high - low) / _MOST_GAPS)
    first, last = math.floor(low / gap), math.ceil(high / gap)
    return lambda v: (v / gap - first) / (last - first), [k * gap for k in range(first, last + 1)]


def _logarithmic(values: Sequence[float]) -> Scale:
    """With a place for 0 before it."""
    powers = [math.log10(value) for value in values if value] or [0]
    first = math.floor(min(powers))
    last = max(math.ceil(max(powers)), first + 1)

    def place(value: float) -> float:
        if not value:
            return 0
        return _ZERO_WIDTH + (1 - _ZERO_WIDTH) * (math.log10(value) - first) / (last - first)

    return place, [0, *(10.0**k for k in range(first, last + 1))]


def _chart(
    x: str,
    y: str,
    axes: dict[str, tuple[str, Scale, str]],
    curves: Sequence[Sequence[Point]],
    chosen: Point,
) -> dict[str, Any]:
    """`x` and `y` are fields of a Point."""
    (x_title, (across, x_ticks), x_form), (y_title, (up, y_ticks), y_form) = axes[x], axes[y]

    def left(value: float) -> float:
        return round(_LEFT + _WIDTH * across(value), 1)

    def top(value: float) -> float:
        return round(_TOP + _HEIGHT * (1 - up(value)), 1)

    def dots(curve: Sequence[Point]) -> list[tuple[float, float, Point]]:
        known = (point for point in curve if getattr(point, y) is not None)
        return [(left(getattr(point, x)), top(getattr(point, y)), point) for point in known]

    return {
        "titles": (x_title, y_title),
        "x_ticks": [(left(tick), x_form.format(tick)) for tick in x_ticks],
        "y_ticks": [(top(tick), y_form.format(tick)) for tick in y_ticks],
        "curves": [dots(curve) for curve in curves],
        "chosen": dots([chosen])[0],
    }
