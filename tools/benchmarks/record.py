"""Checks `arenite bench`'s instructions, arena and code on each core against a record."""

import json
import os
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import cases

from arenite import DoesNotFitError, connect
from arenite.analysis.timing import measure
from arenite.formats.golden import Golden, read_golden
from arenite.targets.compiling import compile_for
from arenite.testing.golden_runs import SUITE
from arenite.testing.inputs import first_inputs
from arenite.toolchains.cross import Toolchain, code_bytes
from benchmarks import GOLDENS, HERE, MLPERF, ROOT
from benchmarks.trace import trace

RECORD = HERE / "record.json"
BOARDS = {
    "cortex-m0plus": "mps2-an383",
    "cortex-m4": "mps2-an386",
    "cortex-m55": "mps3-an547",
    "rv32imac": "hifive1-revb",
}
ALLOWED_GROWTH = 0.02

Figures = dict[str, dict[str, int]]  # by "CORE MODEL"

_USUAL: dict[str, Any] = {
    **{"batches": 1, "groups": 1, "multiplier": 1, "padding": 0, "least": -127, "activation": 1},
    **{"dead": 0, "biased": True, "per_channel": True, "leading": []},
    **{
        "strides": (1, 1),
        "dilations": (1, 1),
        "taps": (3, 3),
        "size": (10, 10),
        "zero_point": -128,
    },
}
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


def _models() -> dict[str, Golden]:
    """Our own, so that the check works anywhere, and MLPerf Tiny's where they are at hand."""
    files = [ROOT / "examples/shapes/shapes.tflite"]
    files += [SUITE / f"{name}.tflite" for name in ("pad_int8_width1025", "quantize_float32_int8")]
    files += [GOLDENS / "models" / f"{name}.tflite" for name in MLPERF if GOLDENS.is_dir()]
    return {file.stem: read_golden(file) for file in files} | {
        name: Golden(cases.layer(operator, "int8", 0, **(_USUAL | fixed)).graph()[0])
        for name, (operator, fixed) in _LAYERS.items()
    }


def _on(core: str) -> Figures:
    figures = {}
    with connect(BOARDS[core], emulate=True) as target:
        for name, golden in _models().items():
            program = compile_for(target, golden.graph)
            try:
                instructions = measure(target, program, first_inputs(golden), by_node=False)[
                    0
                ].instructions
            except DoesNotFitError:  # the RV32 board has 16 KB, so unicorn counts instead
                instructions = trace(GOLDENS / "models" / f"{name}.tflite", core).costs.total()
            figures[f"{core} {name}"] = {
                "instructions": instructions or 0,
                "arena": program.layout.arena_bytes,
                "code": code_bytes(program, core) or 0,
            }
    return figures


def _measure() -> Figures:
    with ProcessPoolExecutor() as pool:
        return {key: value for found in pool.map(_on, BOARDS) for key, value in found.items()}


def _compiler() -> str:
    return Toolchain("cortex-m4").version()


def update() -> Figures:
    figures: Figures = json.loads(RECORD.read_bytes())["figures"] if RECORD.exists() else {}
    figures |= _measure()
    lines = ",\n".join(
        f"  {json.dumps(key)}: {json.dumps(figures[key])}" for key in sorted(figures)
    )
    RECORD.write_text(f'{{"compiler": {json.dumps(_compiler())}, "figures": {{\n{lines}\n}}}}\n')
    return figures


def growths(recorded: Figures, found: Figures) -> list[str]:
    return [
        f"{key}: {what} grew from {before:,} to {value:,}"
        for key, figures in found.items()
        for what, value in figures.items()
        if value > (before := recorded.get(key, {}).get(what, 0)) * (1 + ALLOWED_GROWTH)
    ]


def check() -> str | None:
    """What has grown, if anything has."""
    if os.environ.get("CI") and not GOLDENS.is_dir():
        return "The MLPerf Tiny models are not here. Set ARENITE_GOLDENS to their folder."
    recorded, found = json.loads(RECORD.read_bytes()), _measure()
    if not (grown := growths(recorded["figures"], found)):
        print(f"None of {3 * len(found)} figures has grown by more than {ALLOWED_GROWTH:.0%}.")
        return None
    if recorded["compiler"] != _compiler():
        grown.append(f"The record was made with another compiler: {recorded['compiler']}")
    return "\n".join([*grown, "If that is meant, run tools/benchmark and commit its changes."])
