"""Checks `arenite bench`'s instructions, cycles, arena and code against a record."""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from itertools import chain
from pathlib import Path
from typing import Any

import cases

from arenite import DoesNotFitError, connect
from arenite.compiler.program import Program
from arenite.deploy.toolchains.cross import Toolchain, link_model, sizes
from arenite.measure.machine import MODEL_ROOM
from arenite.measure.timing import measure
from arenite.targets.compiling import compile_for
from arenite.testing.golden import Golden, read_golden
from arenite.testing.golden_runs import SUITE
from arenite.testing.inputs import first_inputs
from benchmarks import GOLDENS, GROUPS, HERE, MLPERF, ROOT, other_peoples, readme
from benchmarks.trace import trace

RECORD = HERE / "record.json"
BOARDS = {
    "cortex-m0plus": "mps2-an383",
    "cortex-m4": "mps2-an386",
    "cortex-m55": "mps3-an547",
    "rv32imac": "hifive1-revb",
}
ALLOWED_GROWTH = 0.02
_NOTABLE = 0.01  # a change that is printed as it is recorded
_DEMO = "examples/shapes/shapes.tflite"  # as in tools/demo

Figures = dict[str, dict[str, int]]  # by "CORE MODEL"

_USUAL: dict[str, Any] = {
    "batches": 1, "leading": [], "size": (10, 10), "groups": 1, "multiplier": 1,
    "taps": (3, 3), "strides": (1, 1), "dilations": (1, 1), "padding": 0, "activation": 1,
    "zero_point": -128, "least": -127, "dead": 0, "biased": True, "per_channel": True,
}  # fmt: skip
_LAYERS: dict[str, tuple[str, dict[str, Any]]] = {
    "first_layer": ("CONV_2D", {"depth": 3, "channels": 8, "size": (24, 24), "strides": (2, 2)}),
    "convolution": ("CONV_2D", {"depth": 16, "channels": 32}),
    "pointwise": ("CONV_2D", {"depth": 32, "channels": 64, "taps": (1, 1)}),
    "depthwise": ("DEPTHWISE_CONV_2D", {"depth": 32}),
    "wide_depthwise": ("DEPTHWISE_CONV_2D", {"depth": 16, "taps": (5, 5)}),
    "dense": ("FULLY_CONNECTED", {"depth": 256, "channels": 32}),
    "average": ("AVERAGE_POOL_2D", {"channels": 16}),
    "add": ("ADD", {"shape": [1000], "other": [1000]}),
}
_FILES = {
    "shapes": ROOT / _DEMO,
    **{name: SUITE / f"{name}.tflite" for name in ("pad_int8_width1025", "quantize_float32_int8")},
}
_ON_EVERY_CORE = (*MLPERF, *_FILES, *_LAYERS)


def _is_at_hand(name: str) -> bool:
    """Our own models always are, so that the check works anywhere."""
    return GOLDENS.is_dir() or name not in (*MLPERF, *GROUPS["float"])


def _model(name: str) -> Golden:
    if name in _LAYERS:
        operator, fixed = _LAYERS[name]
        return Golden(cases.layer(operator, "int8", 0, **(_USUAL | fixed)).graph()[0])
    return read_golden(_FILES[name]) if name in _FILES else other_peoples(name)


def _code(program: Program) -> int:
    """Functions alone, as in the baseline's figure."""
    with tempfile.TemporaryDirectory() as folder:
        return sizes(link_model(program, program.options.core, Path(folder))).code


def _counted(core: str) -> Figures:
    figures: Figures = {}
    with connect(BOARDS[core], emulate=True) as target:
        for name in filter(_is_at_hand, _ON_EVERY_CORE):
            golden = _model(name)
            program = compile_for(target, golden.graph)
            try:
                whole, _ = measure(target, program, first_inputs(golden), by_node=False)
                found = {"instructions": whole.instructions}
            except DoesNotFitError:  # the RV32 board has 16 KB, so unicorn counts instead
                found = {"instructions": trace(golden, core).costs.total()}
            if core != "cortex-m4":  # whose sizes come with its estimate
                found |= {"arena": program.arena_bytes, "code": _code(program)}
            figures[f"{core} {name}"] = {what: value or 0 for what, value in found.items()}
    return figures


def _estimated(name: str) -> Figures:
    found = trace(_model(name), "cortex-m4")
    figures = {"cycles": found.cycles, "arena": found.arena - MODEL_ROOM, "code": found.code}
    return {f"cortex-m4 {name}": figures}


def _measure() -> Figures:
    """With 0 for a figure that could not be had."""
    figures: Figures = defaultdict(dict)
    with ProcessPoolExecutor() as pool:
        estimated = filter(_is_at_hand, (*GROUPS["float"], *_ON_EVERY_CORE))
        for found in chain(pool.map(_counted, BOARDS), pool.map(_estimated, estimated)):
            for key, some in found.items():
                figures[key] |= some
    return dict(figures)


def _demo() -> list[str]:
    command = [sys.executable, "-m", "arenite", "bench", _DEMO, "--board", BOARDS["cortex-m4"]]
    return subprocess.check_output([*command, "--emulate"], cwd=ROOT, text=True).splitlines()


def _compiler() -> str:
    return Toolchain("cortex-m4").version()


def read() -> dict[str, Any]:
    record: dict[str, Any] = json.loads(RECORD.read_bytes())
    return record


def _measurable(recorded: Figures) -> Figures:
    return {key: figures for key, figures in recorded.items() if _is_at_hand(key.split()[1])}


def update() -> Figures:
    """Rewrites the record and the README's figures, and prints what has moved."""
    recorded, found = read()["figures"], _measure()
    if lacking := unmeasured(found, found):
        raise SystemExit("\n".join(lacking))
    for key, figures in found.items():
        for what, value in figures.items():
            if (before := recorded.get(key, {}).get(what)) and abs(value / before - 1) > _NOTABLE:
                print(f"{key}: {what} from {before:,} to {value:,} ({value / before - 1:+.1%})")
    found |= {key: recorded[key] for key in recorded.keys() - _measurable(recorded).keys()}
    lines = ",\n".join(f"  {json.dumps(key)}: {json.dumps(found[key])}" for key in sorted(found))
    RECORD.write_text(
        f'{{"compiler": {json.dumps(_compiler())}, "figures": {{\n{lines}\n}}, '
        f'"demo": {json.dumps(_demo(), indent=2)}}}\n'
    )
    readme.PAGE.write_text(readme.page(read()), "utf-8")
    return found


def unmeasured(recorded: Figures, found: Figures) -> list[str]:
    return [
        f"{key}: {what} was not measured"
        for key, figures in recorded.items()
        for what in figures
        if not found.get(key, {}).get(what)
    ]


def growths(recorded: Figures, found: Figures) -> list[str]:
    return [
        f"{key}: {what} grew from {before:,} to {value:,}"
        for key, figures in found.items()
        for what, value in figures.items()
        if value > (before := recorded.get(key, {}).get(what, 0)) * (1 + ALLOWED_GROWTH)
    ]


def _words(lines: list[str]) -> list[str]:
    """Without the numbers, which may move a little."""
    return re.findall(r"\b[A-Za-z]\w*", " ".join(lines))


def check() -> str | None:
    """What has grown or is missing, if anything."""
    if os.environ.get("CI") and not GOLDENS.is_dir():
        return "The MLPerf Tiny models are not here. Set ARENITE_GOLDENS to their folder."
    record, found = read(), _measure()
    recorded = _measurable(record["figures"])
    faults = [*unmeasured(found | recorded, found), *growths(recorded, found)]
    if _words(_demo()) != _words(record["demo"]):
        faults.append("The demo's table no longer reads as it does in the README.")
    if not faults:
        count = sum(map(len, found.values()))
        print(f"None of {count} figures has grown by more than {ALLOWED_GROWTH:.0%}.")
        if recorded != record["figures"]:
            print("Other people's models were left out. Set ARENITE_GOLDENS to their folder.")
        return None
    if record["compiler"] != _compiler():
        faults.append(f"The record was made with another compiler: {record['compiler']}")
    return "\n".join([*faults, "If that is meant, run tools/benchmark and commit its changes."])
