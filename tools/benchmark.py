"""Prints the table of docs/performance.md, from `arenite bench` on the emulated mps2-an386.

usage: benchmark.py FOLDER_OF_MODELS PEERS_JSON
"""

import json
import statistics
import subprocess
import sys
from pathlib import Path


def main(folder: Path, peers_file: Path) -> None:
    peers = json.loads(peers_file.read_bytes())["cortex-m4"]
    print("| Case | Kernel | Instructions | Baseline | Fewer by | Arena | Baseline | Code |")
    print("|---|---|--:|--:|--:|--:|--:|--:|")
    ratios = []
    for model in sorted(folder.glob("*.tflite")):
        command = ["bench", str(model), "--board", "mps2-an386", "--emulate", "--json"]
        ours = json.loads(subprocess.check_output([sys.executable, "-m", "arenite", *command]))
        peer = peers[model.stem]
        ratios.append(peer["instructions"] / ours["instructions"])
        print(
            f"| {model.stem} | {ours['layers'][0]['kernel']} | {ours['instructions']:,} "
            f"| {peer['instructions']:,} | {ratios[-1]:.1f}x | {ours['arena_bytes']:,} "
            f"| {peer['arena_bytes']:,} | {ours['code_bytes']:,} |"
        )
    print(f"| Geometric mean | | | | {statistics.geometric_mean(ratios):.1f}x | | | |")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]))
