"""With the real `pio`, offline."""

import configparser
import json
import shutil
import sys

import offline_platformio
import pytest
from support import ROOT, need, need_board, run, slow
from support.models import from_suite, pad_golden, save, with_one_bit_changed
from support.wire import Wire, on_loopback

from arenite.chips.boards import shipped_boards
from arenite.deploy.toolchains.firmware import build_firmware


@pytest.fixture
def pio(tmp_path):
    def command(project, *arguments, code=0, **variables):
        env = {**offline_platformio.environment(tmp_path), **variables}
        return run(sys.executable, "-m", "platformio", *arguments, cwd=project, env=env, code=code)

    return command


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "checkout"
    for name in "pio", "firmware":
        shutil.copytree(ROOT / name, folder / name)
    shutil.copy(ROOT / "platformio.ini", folder)
    offline_platformio.use_local_scons(folder / "pio/platform", tmp_path)
    return folder


def cases(project):
    (suite,) = [
        s for s in json.loads((project / "r.json").read_text())["test_suites"] if s["test_cases"]
    ]
    return [(case["name"], case["status"]) for case in suite["test_cases"]]


def test_there_is_an_environment_for_each_board():
    ini = configparser.ConfigParser()
    ini.read(ROOT / "platformio.ini")
    assert [s for s in ini if s.startswith("env:")] == [f"env:{b.name}" for b in shipped_boards()]


def test_run_upload_and_test(pio, project):
    need("gdb-multiarch")
    board, env = need_board("nucleo-f446re"), ["-e", "nucleo-f446re"]
    pio(project, "run", *env)
    image = project / ".pio/build/nucleo-f446re/nucleo-f446re.bin"
    assert image.read_bytes() == build_firmware(board).file("bin").read_bytes()

    save(project / "cases/m.tflite", with_one_bit_changed(pad_golden(cases=2), case=1))
    save(project / "cases/huge.tflite", pad_golden((400, 400)))
    for command in ["run", "-t", "upload"], ["test", "-a", "cases", "--json-output-path", "r.json"]:
        with on_loopback(board, None, halted_for_gdb=True) as (_, url, server):
            said = pio(
                *(project, *command, *env, "--upload-port", url),
                PLATFORMIO_UPLOAD_FLAGS=f"--gdb-server {server}",
                code=int(command[0] == "test"),
            )
        assert command[0] == "test" or f"with build {build_firmware(board).build_id}" in said
    assert cases(project) == [
        ("huge/case0", "SKIPPED"),
        ("m/case0", "PASSED"),
        ("m/case1", "FAILED"),
    ]


def test_emulating_and_not_testing_and_a_port_that_does_not_open(pio, project):
    test = ["test", "-e", need_board("microbit").name, "--json-output-path", "r.json"]
    from_suite(project / "cases", "worked_pad_int8", "refuses_size")
    pio(project, *test, "--test-port", "emulate", "-a", "cases")
    assert [status for _, status in cases(project)] == ["PASSED"] * 3
    dead = [*test, "--without-uploading", "--test-port", project / "no-port"]
    assert "cannot be opened" in pio(project, *dead, code=1)
    pio(project, *dead, "--without-testing")


@pytest.mark.parametrize("source", [slow("the checkout"), "arenite library"])
def test_the_libraries_in_an_existing_project(pio, cli, tmp_path, source):
    folder, platform = tmp_path / "mine", offline_platformio.host_platform(tmp_path)
    (folder / "src").mkdir(parents=True)
    shutil.copy(ROOT / "tests/support/Arduino.h", folder / "src")
    shutil.copy(
        ROOT / "firmware/arduino/arenite_server/arenite_server.ino", folder / "src/main.cpp"
    )
    ini = f"[env:mine]\nplatform = symlink://{platform}\nbuild_flags = -Isrc\n"
    if source == "the checkout":
        ini += f"lib_deps =\n  symlink://{ROOT}/micro\n  symlink://{ROOT}/firmware\n"
    else:
        assert cli("library", "-o", folder / "lib/arenite").code == 0
    (folder / "platformio.ini").write_text(ini)
    pio(folder, "run")
    with Wire([folder / ".pio/build/mine/program"]) as wire:
        assert cli("test", "-k", "worked", "--port", wire.port).code == 0
