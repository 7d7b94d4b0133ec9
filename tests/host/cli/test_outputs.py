"""No command replaces or deletes a file, unless arenite wrote it for that same purpose."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from support import ROOT, SHAPES, WARNINGS, need_board, run
from support.deployed import write
from support.models import pad_golden, save

from arenite import InputError, SubgraphBuilder, record_goldens
from arenite.deploy.manifest import NAME as MANIFEST
from arenite.outputs import signed, write_file
from arenite.targets.flash.drives import copy_to_drive

LICENCE = "// SPDX-License-Identifier: MIT\n"


@pytest.fixture(autouse=True)
def _workspace(tmp_path, monkeypatch):
    """It has a model with goldens, another model, an input and a data set."""
    monkeypatch.chdir(tmp_path)
    save(Path("pad.tflite"), pad_golden())
    shutil.copy(SHAPES, "net.tflite")
    np.save("input.npy", np.zeros((2, 3), np.int8))
    samples = np.random.default_rng(0).random((4, 16, 16, 1), np.float32)
    np.savez("data.npz", x=samples, y=[0, 1, 2, 3])


def everything():
    return {file: file.read_bytes() for file in Path().rglob("*") if file.is_file()}


@pytest.fixture
def stops(cli):
    """Runs a command that must exit with 2 and change no file. Returns what it said."""

    def check(*words):
        before, outcome = everything(), cli(*words)
        assert outcome.code == 2, outcome.out
        assert everything() == before
        return outcome.err

    return check


# ---- Single files ----

FLOAT_MODEL_AND_DATA = [ROOT / "tests/stored/v3" / n for n in ("float.tflite", "windows.npy")]
WRITERS = {
    "test.json": ["test", "pad.tflite", "--json"],
    "test.html": ["test", "pad.tflite", "--html"],
    "test.xml": ["test", "pad.tflite", "--junit"],
    "verify.json": ["verify", "pad.tflite", "--json"],
    "bench.json": ["bench", "pad.tflite", "--json"],
    "boards.json": ["boards", "--json"],
    "inspect.json": ["inspect", "pad.tflite", "--json"],
    "inspect.html": ["inspect", "pad.tflite", "--html"],
    "evaluate.json": ["evaluate", "net.tflite", "data.npz", "--json"],
    "evaluate.html": ["evaluate", "net.tflite", "data.npz", "--html"],
    "quantize.json": ["quantize", *FLOAT_MODEL_AND_DATA, "-o", "int8.tflite", "--json"],
    "outputs": ["run", "pad.tflite", "input.npy", "-o"],
    "image": ["compile", "pad.tflite", "--update", "firmware", "-o"],
}


def test_each_command_replaces_only_what_it_wrote_itself(cli, stops):
    assert cli("compile", "pad.tflite", "--updatable", "-o", "firmware").code == 0
    theirs = {"mine.json": '{"version": 1, "model": "x"}', "mine.html": "<title>a on b</title>"}
    write(Path(), theirs)
    for name, words in WRITERS.items():
        Path(name).touch()  # as mktemp leaves it
        assert cli(*words, name).code == 0
        with Path(name).open("ab") as file:  # so that the next run's differs from it
            file.write(b"\n")
        marked = Path(name).read_bytes()
        assert cli(*words, name).code == 0
        assert Path(name).read_bytes() != marked
    for name, words in WRITERS.items():
        for other in (*WRITERS.keys() - {name}, *theirs):
            assert f"{other} is in the way" in stops(*words, other)


@pytest.mark.parametrize("victim", ["pad.tflite", "pad.npz", "data.npz", "input.npy"])
def test_run_does_not_write_over_a_model_goldens_or_data(stops, victim):
    assert f"{victim} is in the way" in stops("run", "pad.tflite", "input.npy", "-o", victim)


@pytest.mark.parametrize(
    "report", sorted(ROOT.glob("tests/stored/v*/results/*.json")), ids=lambda p: p.stem
)
def test_an_earlier_releases_report_is_ours_too(cli, report):
    shutil.copy(report, "old.json")
    assert cli(*WRITERS[report.name], "old.json").code == 0
    assert Path("old.json").read_bytes() != report.read_bytes()


def test_the_report_of_a_failure_gives_way_to_the_next(cli):
    assert cli("verify", "missing.tflite", "--json", "r.json").code == 2
    assert cli("verify", "pad.tflite", "--json", "r.json").code == 0
    assert json.loads(Path("r.json").read_text())["passed"]


def test_a_link_to_a_report_stays_a_link(cli):
    Path("latest.json").symlink_to("kept/r.json")
    assert cli("boards", "--json", "latest.json").code == 0
    assert (Path("latest.json").is_symlink(), Path("kept/r.json").is_file()) == (True, True)


def test_verify_saves_over_only_its_own_cases_for_the_same_model(cli, stops):
    for seed in 1, 2:
        assert cli("verify", "net.tflite", "--seed", seed, "--save", "saved").code == 0
    Path("other").mkdir()
    shutil.copy("pad.tflite", "other/net.tflite")
    assert "saved/net.tflite is in the way" in stops(
        "verify", "other/net.tflite", "--save", "saved"
    )
    shutil.copy("data.npz", "saved/net.npz")
    assert "saved/net.npz is in the way" in stops("verify", "net.tflite", "--save", "saved")


def test_recording_goldens_replaces_only_those_that_it_recorded():
    def record(length):
        net = SubgraphBuilder()
        model = net.returns(net.op("NEG", net.input("float32", (length,)))).tflite()

        def negate(_, cases):
            return [[-values] for (values,) in cases]

        return record_goldens(".", "neg", {}, lambda: (model, [np.ones(length)]), oracle=negate)

    assert record(2) == record(3) == [Path("neg.tflite")]
    shutil.copy("net.tflite", "neg.tflite")
    before = everything()
    with pytest.raises(InputError, match=r"neg\.tflite is in the way"):
        record(2)
    assert everything() == before


def test_a_firmware_and_a_serial_log_leave_other_files_alone(cli, stops):
    board = ["--board", need_board("microbit").name]
    for baud in 9600, 115200:
        assert cli("build", *board, "--baud", baud, "-o", "out").code == 0
    Path("out/microbit.hex").write_text(":00000001FF\n")
    assert "microbit.hex is in the way" in stops("build", *board, "-o", "out")
    testing = ["test", "pad.tflite", *board, "--emulate", "--serial-log"]
    assert "net.tflite is in the way" in stops(*testing, "net.tflite")
    assert (cli(*testing, "log").code, cli(*testing, "log").code) == (0, 0)


def test_a_folder_that_is_no_boards_drive_keeps_its_firmware():
    write(Path(), {"new.bin": "new", "drive/firmware.bin": "the user's"})
    with pytest.raises(InputError, match="is in the way"):
        copy_to_drive(Path("new.bin"), Path("drive"))
    Path("drive/DETAILS.TXT").touch()
    copy_to_drive(Path("new.bin"), Path("drive"))
    assert Path("drive/firmware.bin").read_text() == "new"


# ---- Folders of sources ----


def compiling(name, model="pad.tflite"):
    return ["compile", model, "--name", name, "--core", "generic", "--self-test", "-o", "out"]


def require_self_tests_pass(*names):
    tests = " || ".join(f"{n}_init(&m, arena, sizeof arena) || {n}_self_test(&m)" for n in names)
    Path("main.c").write_text(f"""#include "arenite_models.h"
        ARN_ALIGNED static uint8_t arena[ARN_SHARED_ARENA_BYTES];
        int main(void) {{ arn_model m; return {tests}; }}\n""")
    run("gcc", *WARNINGS, "-Iout", "main.c", *Path("out").glob("*.c"))
    run("./a.out")


def add_licence(file):
    Path(file).write_text(LICENCE + Path(file).read_text())


@pytest.mark.parametrize("name", ["arenite.h", "arenite_models.h", "arenite_runtime.c", MANIFEST])
def test_a_users_file_with_one_of_our_names_stops_a_compile(stops, name):
    write(Path("out"), {name: "/* the user's */"})
    assert f"out/{name} is " in stops(*compiling("a"))


@pytest.mark.parametrize("listed", [True, False], ids=["manifest", "no manifest"])
def test_other_models_and_the_users_files_stay(cli, stops, listed):
    theirs = {"arenite/ops/pad.c": "", "mine.h": "", "CMakeLists.txt": "project(mine)"}
    write(Path("out"), theirs)
    assert cli(*compiling("a")).code == 0
    add_licence("out/a.c")
    if not listed:  # as release 0.2.0 left its folders
        Path("out", MANIFEST).unlink()
    kept = {name: Path("out", name).read_text() for name in (*theirs, "a.c", "a.h")}
    outcome = cli(*compiling("b", "net.tflite"))
    assert (outcome.code, "CMakeLists.txt is yours, and was left alone" in outcome.err) == (0, True)
    assert {name: Path("out", name).read_text() for name in kept} == kept
    require_self_tests_pass("a", "b")
    assert "out/a.c is in the way" in stops(*compiling("a"))


def test_a_file_of_ours_that_the_user_changed_is_neither_replaced_nor_deleted(cli, stops):
    assert cli("compile", "net.tflite", "--name", "a", "-o", "out").code == 0
    for name in "arenite_loops.S", "CMakeLists.txt":
        add_licence(f"out/{name}")
    assert cli(*compiling("a")).code == 0  # which needs no assembly
    assert Path("out/arenite_loops.S").read_text().startswith(LICENCE)
    assert Path("out/CMakeLists.txt").read_text().startswith(LICENCE)
    add_licence("out/arenite_runtime.c")
    assert "arenite_runtime.c is in the way" in stops(*compiling("b"))


def test_other_line_ends_are_no_change_and_a_deleted_model_is_forgotten(cli):
    assert (cli(*compiling("a", "net.tflite")).code, cli(*compiling("b")).code) == (0, 0)
    for file in Path("out").glob("*.*"):
        file.write_text(file.read_text(), "utf-8-sig", newline="\r\n")
    for name in "a.c", "a.h":
        Path("out", name).unlink()
    assert cli(*compiling("b")).err == ""
    assert "arn_kernel_CONV_2D" not in Path("out/arenite_runtime.c").read_text()
    require_self_tests_pass("b")


def test_a_record_is_erased_or_changed_only_on_request(cli, stops):
    updatable = ["compile", "pad.tflite", "--updatable", "-o", "out"]
    assert (cli(*updatable).code, cli(*updatable).code) == (0, 0)
    assert "would erase it" in stops("compile", "pad.tflite", "-o", "out")
    assert "would change it" in stops(*updatable, "--core", "cortex-m0plus")
    assert cli("compile", "net.tflite", "-o", "out").code == 0
    assert cli("compile", "pad.tflite", "--update", "out", "-o", "image").code == 0
    assert cli("compile", "pad.tflite", "--replace", "-o", "out").code == 0
    assert "--updatable" in stops("compile", "pad.tflite", "--update", "out", "-o", "image")


def test_compiles_at_the_same_time_take_turns():
    models = {"a": "pad.tflite", "b": "net.tflite", "c": "pad.tflite"}
    commands = ([sys.executable, "-m", "arenite", *compiling(*pair)] for pair in models.items())
    processes = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for command in commands]
    assert [process.wait(120) for process in processes] == [0, 0, 0]
    require_self_tests_pass(*models)


def test_a_folder_serves_one_command(cli, stops):
    assert (cli("library", "-o", "out").code, cli("library", "-o", "out").code) == (0, 0)
    assert "written by `arenite library`" in stops(*compiling("a"), "--arduino")
    add_licence("out/src/arenite.h")
    assert "arenite.h is in the way" in stops("library", "-o", "out")


@pytest.mark.parametrize(
    ("change", "said"),
    [({"version": 2}, "format version 2"), ({"files": {"../pad.npz": ""}}, "is damaged")],
)
def test_a_manifest_that_cannot_be_followed_stops_a_compile(cli, stops, change, said):
    assert cli(*compiling("a")).code == 0
    manifest = Path("out", MANIFEST)
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | change))
    assert said in stops(*compiling("b"))


def test_a_file_in_the_way_that_cannot_be_read_is_named(monkeypatch):
    def denied(path):
        raise PermissionError(13, "Permission denied")

    Path("kept.txt").write_bytes(b"old")
    monkeypatch.setattr(Path, "read_bytes", denied)
    with pytest.raises(InputError, match=r"^kept\.txt cannot be written: Permission denied"):
        write_file(Path("kept.txt"), b"new", signed("a note", b"note"))
