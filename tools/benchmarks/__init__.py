"""Measures speed and size. tools/benchmark is the command."""

import os
from collections.abc import Mapping
from pathlib import Path

import tomllib
from pages import rewritten

from arenite.testing.golden import Golden, read_golden

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
PAGE = ROOT / "docs/performance.md"
GOLDENS = Path(os.environ.get("ARENITE_GOLDENS", ROOT.parent / "shared" / "goldens"))
MLPERF = ("mlperf_kws", "mlperf_resnet", "mlperf_vww", "mlperf_anomaly")
# The baseline's figures, by the table that each model is in.
GROUPS: dict[str, dict[str, dict[str, int]]] = tomllib.loads(
    (HERE / "baseline.toml").read_text("utf-8")
)
BASELINE = {name: figures for group in GROUPS.values() for name, figures in group.items()}


def other_peoples(name: str) -> Golden:
    return read_golden(min(GOLDENS.glob(f"*/{name}.tflite")))


def write_sections(sections: Mapping[str, str]) -> None:
    print(*sections.values(), sep="\n")
    PAGE.write_text(rewritten(PAGE, sections), "utf-8")
