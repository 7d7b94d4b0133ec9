"""Shows that the sanitized run can fail. tools/test runs this with the sanitized library."""

import os
import sys

import pytest
from support import ROOT, run

OVERREAD = """
import numpy as np
from support.models import pad_golden
from support.tamper import tampered
from arenite.targets.host import HostTarget
from arenite.testing.guards import run_in_junk

golden, target = pad_golden((2, 40)), HostTarget()
target.install(tampered(golden.graph, input_bytes=+2, run_bytes=+1, tail=-2))
run_in_junk(target, golden.cases[0].inputs, 0)
"""


@pytest.mark.skipif("libasan" not in os.environ.get("LD_PRELOAD", ""), reason="needs ASan")
def test_a_read_past_a_tensor_is_caught_inside_the_arena():
    env = {**os.environ, "PYTHONPATH": f"{os.environ['PYTHONPATH']}:{ROOT / 'tests'}"}
    said = run(sys.executable, "-c", OVERREAD, env=env, code=1)
    assert "use-after-poison" in said
    assert "READ of size" in said
