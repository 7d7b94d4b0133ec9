"""Whole networks: the example, and other people's."""

import json
import re
import shutil
import sys

import pytest
from benchmarks import MLPERF
from support import SHAPES, need_board, run, slow
from support.boards import board_flags

FURTHER = ["operators", "networks", "beyond", "converted"]


def test_the_example_network_can_be_made_again_and_its_firmware_runs(tmp_path):
    need_board("mps2-an386")
    folder = shutil.copytree(SHAPES.parent, tmp_path / "shapes", ignore=lambda *_: ["build"])
    assert re.findall(r"drew a (\w+), saw a \1", run("make", "run", cwd=folder)) == [
        *("bar", "post", "slope", "ring")
    ]
    said = run(sys.executable, folder / "make_model.py")
    assert int(re.search(r"(\d+) of 400", said)[1]) >= 380


@pytest.mark.parametrize("kernels", ["tuned", "reference"])
@pytest.mark.parametrize("folder", ["models", *FURTHER])
def test_other_peoples_models_pass_on_the_host(cli, goldens, folder, kernels):
    assert cli("test", goldens / folder, "--kernels", kernels).code == 0


@pytest.mark.parametrize(
    ("board", "names"),
    [("mps2-an386", MLPERF), ("nucleo-f446re", MLPERF[::3])],
    ids=lambda v: v[:6],
)
def test_mlperf_tiny_passes_on_emulated_boards(cli, goldens, board, names):
    models = [goldens / "models" / f"{name}.tflite" for name in names]
    where = board_flags(board)
    assert cli("test", *models, *where, "--fail-on-skip").code == 0
    assert json.loads(cli("bench", models[-1], *where, "--json").out)["weights_in"] == "flash"


@pytest.mark.parametrize("folder", [f if f == "operators" else slow(f) for f in FURTHER])
def test_further_operators_and_networks_pass_on_an_emulated_board(cli, goldens, folder):
    where = board_flags("mps2-an386")
    assert cli("test", goldens / folder, *where, "--fail-on-skip").code == 0


def test_bench_takes_a_model_whose_repeats_would_overwrite_its_indices(cli, goldens):
    model = goldens / "models/text_classifier_float.tflite"
    outcome = cli("bench", model, *board_flags("mps2-an386"), "--json")
    assert json.loads(outcome.out)["instructions"] > 0
