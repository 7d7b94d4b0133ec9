"""Measures speed and size. tools/benchmark is the command."""

import os
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
GOLDENS = Path(os.environ.get("ARENITE_GOLDENS", ROOT.parent / "shared" / "goldens"))
MLPERF = ("mlperf_kws", "mlperf_resnet", "mlperf_vww", "mlperf_anomaly")
