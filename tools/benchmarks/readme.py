"""The README, with its figures as the record has them."""

from collections.abc import Iterable, Mapping
from statistics import geometric_mean
from typing import Any

from pages import rewritten

from arenite.measure.machine import MODEL_ROOM
from benchmarks import BASELINE, GROUPS, MLPERF, ROOT

PAGE = ROOT / "README.md"


def page(record: Mapping[str, Any]) -> str:
    def gain(what: str, names: Iterable[str]) -> str:
        extra = MODEL_ROOM if what == "arena" else 0
        ours = {name: record["figures"][f"cortex-m4 {name}"][what] + extra for name in names}
        return f"**{geometric_mean(BASELINE[name][what] / ours[name] for name in ours):.1f}x**"

    headline = (
        "Against TensorFlow Lite Micro with CMSIS-NN, on the four int8 MLPerf Tiny models and a "
        "Cortex-M4 whose flash is one bank with five wait\n"
        f"states: {gain('cycles', MLPERF)} fewer estimated cycles, {gain('arena', MLPERF)} less "
        f"arena and {gain('code', MLPERF)} less code, as geometric means. Float\n"
        f"networks take {gain('cycles', GROUPS['float'])} fewer cycles.\n"
    )
    demo = "\n".join(["```text", *record["demo"], "```\n"])
    return rewritten(PAGE, {"headline": headline, "demo": demo})
