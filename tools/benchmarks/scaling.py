"""How the time and memory of `arenite compile` grow with a model's nodes."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from arenite import SubgraphBuilder

COUNTS = (100, 1_000, 10_000)
_SCRIPT = """
import sys
from arenite.cli.main import main
assert main(["compile", sys.argv[1], "-o", sys.argv[2]]) == 0
print(open("/proc/self/status").read())
"""


def model(count: int, wide: bool) -> bytes:
    """Convolutions in a chain, or side by side with all their results in use at once."""
    net, random = SubgraphBuilder(), np.random.default_rng(0)
    made = [net.input("int8", (1, 8, 8, 8), scale=0.1)]
    for _ in range(count - wide):
        weights = net.constant(random.integers(-127, 128, (8, 1, 1, 8)), "int8", scale=0.005)
        made.append(net.op("CONV_2D", made[0 if wide else -1], weights))
    return net.returns(net.op("CONCATENATION", *made[1:]) if wide else made[-1]).tflite()


def _compile(content: bytes) -> str:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.tflite")
        path.write_bytes(content)
        start = time.perf_counter()
        said = subprocess.check_output([sys.executable, "-c", _SCRIPT, path, folder], text=True)
    peak = int(said.partition("VmHWM:")[2].split()[0])
    return f"{time.perf_counter() - start:.1f} s, {peak / 1024:.0f} MiB"


def table() -> str:
    rows = (
        f"| {count:,} | {_compile(model(count, False))} | {_compile(model(count, True))} |\n"
        for count in COUNTS
    )
    return "| Nodes | In a chain | Side by side |\n|--:|--:|--:|\n" + "".join(rows)
