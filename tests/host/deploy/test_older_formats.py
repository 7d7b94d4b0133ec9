"""What a release with another format of program has left in a firmware's folder."""

import re
import shutil
import subprocess

from support import ROOT, SHAPES

from arenite.deploy.firmware_record import record_in

RECORD = ROOT / "tests/stored/v2/record.txt"


def test_an_update_names_the_firmwares_release_before_any_other_complaint(cli, tmp_path):
    shutil.copy(RECORD, tmp_path / "net.c")
    assert record_in(tmp_path / "net.c").version == 1
    outcome = cli("compile", SHAPES, "--update", tmp_path, "-o", tmp_path, "--optimize", "ram")
    assert (outcome.code, "Make the image with arenite 0.2.0" in outcome.err) == (2, True)


def test_another_model_of_an_older_format_does_not_build_until_it_is_compiled_again(cli, tmp_path):
    def build(name):
        command = ["cc", "-fsyntax-only", "-DARN_ANY_CORE", tmp_path / f"{name}.c"]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    def compile_as(name):
        outcome = cli("compile", SHAPES, "-o", tmp_path, "--name", name, "--core", "generic")
        assert outcome.code == 0
        return outcome.out + outcome.err

    compile_as("old")
    old = tmp_path / "old.c"
    old.write_text(re.sub(r"of format \d+", "of format 2", old.read_text()))
    (tmp_path / "arenite_manifest.json").unlink()  # as release 0.2.0 left its folders

    assert "old.c is from another release" in compile_as("new")
    assert (build("new").returncode, build("arenite_runtime").returncode) == (0, 0)
    refused = build("old")
    assert (refused.returncode, "Compile that model again" in refused.stderr) == (1, True)

    assert "another release" not in compile_as("old")
    assert build("old").returncode == 0
