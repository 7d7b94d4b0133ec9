import os
import shutil
import sys

from support import ROOT, need_board, run

NOT_SOURCE = shutil.ignore_patterns(".*", "build", "*.so", "*.egg-info", "__pycache__")


def test_an_installed_copy_has_the_module_the_sources_the_boards_and_the_suite(tmp_path):
    need_board("microbit")
    checkout = shutil.copytree(ROOT, tmp_path / "checkout", ignore=NOT_SOURCE)
    run(
        sys.executable, "-m", "pip", "install", "--no-deps", "--target", tmp_path / "site", checkout
    )
    shutil.rmtree(checkout)
    env = {**os.environ, "PYTHONPATH": str(tmp_path / "site"), "ARENITE_CACHE": str(tmp_path / "c")}

    def python(*arguments):
        return run(sys.executable, *arguments, env=env, cwd=tmp_path)

    assert str(tmp_path) in python("-c", "from arenite import paths; print(paths.SOURCES)")
    on_board = ["--board", "microbit", "--emulate", "--html", "r.html"]
    assert "2 passed" in python("-m", "arenite", "test", "-k", "worked_pad_int8", *on_board)
    python(
        "-m", "arenite", "compile", "site/arenite/testing/suite/worked_pad_int8.tflite", "-o", "c"
    )
    assert (tmp_path / "c/arenite/ops/pad.c").is_file()
