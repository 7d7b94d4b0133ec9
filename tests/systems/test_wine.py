"""arenite as a Windows user has it: a wheel in a real Windows Python, which Wine runs."""

import re
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
from support import ROOT, SHAPES, need_board, run, wine
from support.models import from_suite, pad_golden, save

from arenite.targets.serial.emulator import LOOPBACK, emulator_command

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module", autouse=True)
def wheel():
    return wine.install()


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(SHAPES, "shapes.tflite")


def refusal(*arguments, code=2, **variables):
    return wine.arenite(*arguments, code=code, **variables).stderr.decode("cp1252").strip()


def counts(output):
    return re.search(r"\d+ passed, \d+ failed", output)[0]


def test_the_built_in_suite_passes_with_no_compiler(cli):
    no_gcc = {"WINEPATH": wine.windows_path(wine.PYTHON / "Library/bin")}
    said = run("wine", wine.SITE / "bin/arenite.exe", "test", env=wine.environment(**no_gcc))
    assert counts(said) == counts(cli("test").out)
    assert " 0 failed" in said


def test_the_wheel_suits_every_python_release(wheel):
    assert wheel.name.endswith("-cp310-abi3-win_amd64.whl")
    table = run("x86_64-w64-mingw32-objdump", "-p", wine.SITE / "arenite/_native.pyd")
    assert re.findall(r"DLL Name: ((?:python|lib).*)", table) == ["python3.dll"]


def test_a_model_compiles_to_the_same_files_as_on_linux(cli, tmp_path):
    def files(folder):
        found = (file for file in folder.rglob("*") if file.is_file())
        return {file.relative_to(folder): file.read_bytes() for file in found}

    assert cli("compile", "shapes.tflite", "--self-test", "-o", "linux").code == 0
    for _ in "a new folder", "and one that is there":
        wine.arenite("compile", "shapes.tflite", "--self-test", "-o", "windows")
        assert files(tmp_path / "windows") == files(tmp_path / "linux")


def test_the_pytest_plugin_runs_kernel_tests():
    shutil.copy(ROOT / "examples/test_pad.py", ".")
    assert b" passed" in wine.python("-m", "pytest", "test_pad.py").stdout


def test_a_board_is_tested_through_a_socket(cli, tmp_path):
    board = need_board("mps2-an386")
    assert cli("build", "--board", board.name, "-o", "firmware").code == 0
    command = emulator_command(board, LOOPBACK, next(tmp_path.glob("firmware/*.hex")))
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as qemu:
        try:
            address = re.search(r"127\.0\.0\.1:[1-9]\d*", qemu.stderr.readline())[0]
            done = wine.arenite("test", "-k", "layer_*int8_", "--port", f"socket://{address}")
        finally:
            qemu.kill()
    assert counts(done.stdout.decode()) == counts(cli("test", "-k", "layer_*int8_").out)


def test_own_kernels_build_in_folders_that_are_not_in_the_code_page(tmp_path):
    """Nor are the package, the cache and the temporary files. A warning would fail it."""
    folder = shutil.copytree(ROOT / "examples/kernels", tmp_path / "ядра")
    (folder / "more.cpp").write_text('extern "C" __declspec(dllexport) int more() { return 1; }\n')
    (folder / "kernels.toml").write_text('flags = ["-Wall", "-Werror"]\n')
    script = f"""if True:
        import os, runpy
        os.environ["TEMP"] = os.environ["TMP"] = {wine.windows_path(wine.TEMP)!r}
        runpy.run_module("arenite", run_name="__main__")
    """
    done = wine.python("-c", script, "test", "-k", "add", "--kernel-dir", "ядра")
    assert re.search(rb"ADD\.flat took [1-9]", done.stdout)


def test_a_source_whose_own_name_gcc_cannot_read_is_named(tmp_path):
    folder = shutil.copytree(ROOT / "examples/kernels", tmp_path / "kernels")
    (folder / "add_flat.c").rename(folder / "加.c")
    said = refusal("test", "--kernel-dir", "kernels", code=3)
    assert r"\u52a0.c, which is not all ASCII. Rename" in said


@pytest.mark.parametrize(
    "command",
    [("compile", "shapes.tflite", "-o"), ("library", "-o"), ("test", "-k", "pad", "--junit")],
    ids=lambda command: command[0],
)
def test_a_drive_that_does_not_exist(command):
    """The message names the first file that was to be written there."""
    assert re.match(r"arenite: Q:\\out\S* cannot be written: ", refusal(*command, r"Q:\out"))


def test_redirected_reports_are_utf8(tmp_path):
    save(tmp_path / "é山.tflite", pad_golden())
    junit = ElementTree.fromstring(wine.arenite("test", "é山.tflite", "--junit", "-").stdout)
    assert junit.find(".//testcase").get("name") == "é山/case0"
    assert "é山/case0" in wine.arenite("test", "é山.tflite", "--html", "-").stdout.decode()


def test_wildcards(tmp_path):
    for name in "a", "b":
        save(from_suite(tmp_path / "models") / f"{name}.tflite", pad_golden())
    assert b" 2 passed" in wine.arenite("test", r"models\*.tflite").stdout
    assert refusal("test", "*.nothing") == "arenite: *.nothing does not exist."


def test_advice_can_be_pasted():
    said = refusal("build", "--board", "microbit", code=3)
    assert said.endswith("winget install Arm.GnuArmEmbeddedToolchain")
    said = refusal("verify", "shapes.tflite", "--oracle", "tflite-micro")
    assert ("pip install tflite-micro" in said, "pip install ai-edge-litert" in said) == (0, 1)
    assert "the sanitizers do not run on Windows. Use WSL" in refusal("test", "--sanitize")


def test_an_absent_port():
    said = refusal("test", "--port", "COM7", code=3)
    assert said.startswith("arenite: COM7 ")
    assert not re.search(r"Error|\(2,", said)


@pytest.mark.parametrize(
    ("arguments", "ending"),
    [
        (["inspect", "shapes.tflite"], "130 "),
        (["test", "-k", "pad"], "0 "),
        (["test", "-k", "pad", "--json"], "2 arenite: - cannot be written: Broken pipe."),
    ],
)
def test_a_closed_pipe(arguments, ending):
    script = """if True:
        import os, subprocess, sys
        unread, pipe = os.pipe()
        os.close(unread)
        command = [sys.executable, "-m", "arenite", *sys.argv[1:]]
        done = subprocess.run(command, stdout=pipe, stderr=subprocess.PIPE, text=True)
        said = [line for line in done.stderr.splitlines() if not line.startswith("host: ")]
        print(done.returncode, "".join(said), end="")
    """
    assert wine.python("-c", script, *arguments).stdout.decode() == ending
