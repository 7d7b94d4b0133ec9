"""What a benchmark is judged by: a limit, an earlier result, or a run with only our kernels."""

import json
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from arenite.errors import InputError
from arenite.formats.files import read_text
from arenite.formats.versions import require_known_version
from arenite.measure.results import JSON_VERSION
from arenite.measure.timing import Timing

_MOST_SLOWDOWN = 0.02
# The fields of a Timing that can be compared, the most telling first, with their names in words.
MEASURES = {
    "cycles": "cycles",
    "estimated_cycles": "estimated cycles",
    "instructions": "instructions",
    "seconds": "seconds",
}


@dataclass(frozen=True, kw_only=True)
class _Layer:
    index: int
    operator: str
    kernel: str
    macs: int


@dataclass(frozen=True, kw_only=True)
class TimedLayer(Timing, _Layer):
    """One layer of the main subgraph, with its share of the time."""

    time_varies: bool = False  # with the values of its inputs


@dataclass(frozen=True, kw_only=True)
class Baseline(Timing):
    """Its fields are those of a benchmark."""

    board: str | None
    chip: str | None = None
    core: str
    arena_bytes: int
    layers: tuple[TimedLayer, ...] = field(repr=False)

    @staticmethod
    def of(result: Mapping[str, Any]) -> "Baseline":
        """From a benchmark's JSON. Raises KeyError or TypeError for any other."""
        found = _fields(Baseline, result)
        found["layers"] = tuple(TimedLayer(**_fields(TimedLayer, each)) for each in found["layers"])
        return Baseline(**found)


def _fields(kind: type[Timing], given: Mapping[str, Any]) -> dict[str, Any]:
    """Those that a release lacked keep their defaults."""
    found = {each.name: given[each.name] for each in fields(kind) if each.name in given}
    for name in found.keys() & {*MEASURES, "index", "arena_bytes"}:
        if found[name] is not None and not 0 <= found[name] < math.inf:
            raise TypeError(name)
    return found


def read_baseline(path: Path) -> Baseline:
    try:
        result = json.loads(read_text(path))
        require_known_version(path, result["version"], JSON_VERSION)
        return Baseline.of(result)
    except (ValueError, KeyError, TypeError, RecursionError):
        raise InputError(
            f"{path} holds no result of `arenite bench`. Write one with --json FILE."
        ) from None


def shared_measures(one: Timing, other: Timing) -> list[str]:
    """Those that both have. Seconds count only where there is nothing else, as on the host."""
    shared = [name for name in MEASURES if getattr(one, name) and getattr(other, name)]
    return [name for name in shared if name != "seconds"] or shared


def _in_words(timing: Timing, measure: str) -> str:
    value = getattr(timing, measure)
    return f"{value:.3g} seconds" if measure == "seconds" else f"{value:,} {MEASURES[measure]}"


def over_limit(found: Timing, max_cycles: int | None) -> Iterator[str]:
    """Instructions stand in for cycles where those are neither measured nor estimated."""
    if max_cycles is None:
        return
    measure = next((name for name in MEASURES if getattr(found, name)), "seconds")
    if measure == "seconds":
        raise InputError(
            "this target counts neither cycles nor instructions, so --max-cycles cannot judge it. "
            "Use --emulate, or a board."
        )
    if getattr(found, measure) > max_cycles:
        yield f"it takes {_in_words(found, measure)}, and --max-cycles is {max_cycles:,}."


def slowdowns(found: Timing, earlier: Timing, file: str) -> Iterator[str]:
    measures = shared_measures(found, earlier)
    if not measures:
        raise InputError(
            f"{file} and this run have no measure of time in common. Run both on the chip, or "
            "both with --emulate."
        )
    for measure in measures:
        slowdown = getattr(found, measure) / getattr(earlier, measure) - 1
        if round(slowdown, 9) > _MOST_SLOWDOWN:
            yield (
                f"it takes {_in_words(found, measure)}, which is {slowdown:.1%} more than the "
                f"{_in_words(earlier, measure)} in {file}."
            )
