"""The test server inside someone else's firmware."""

import json
from pathlib import Path

import pytest
from support import ROOT, run
from support.wire import Wire

SKETCH = ROOT / "firmware/arduino/arenite_server/arenite_server.ino"
AVR = Path("/usr/share/arduino/hardware/arduino/avr")


def test_the_sketch_compiles_against_real_arduino_headers(tmp_path):
    run(
        *("avr-g++", "-std=gnu++11", "-Os", "-mmcu=atmega2560", "-DF_CPU=16000000L"),
        *("-Wall", "-Werror", "-I", AVR / "cores/arduino"),
        *("-I", AVR / "variants/mega", "-I", ROOT / "micro", "-I", ROOT / "firmware"),
        *("-x", "c++", "-c", SKETCH, "-o", tmp_path / "sketch.o"),
    )
    assert "arn_server_poll" in run("avr-nm", tmp_path / "sketch.o")


def test_a_port_alone_is_enough_to_run_the_suite_on_the_sketch(cli, sketch):
    with Wire([sketch]) as wire:
        outcome = cli("test", "--port", wire.port, "--json")
    (results,) = json.loads(outcome.out)["runs"]
    assert (outcome.code, results["summary"]["passed"]) == (0, len(results["cases"]))
    target = results["target"]
    assert (target["board"], target["core"], target["pool_bytes"]) == ("arduino", "generic", 12288)


@pytest.mark.slow
def test_the_cmake_targets(cli, tmp_path):
    (tmp_path / "main.cpp").write_text(f'#include "{SKETCH}"\n')
    (tmp_path / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.13)
        project(mine C CXX)
        add_subdirectory("{ROOT}" arenite)
        add_executable(mine main.cpp)
        target_include_directories(mine PRIVATE "{ROOT}/tests/support")
        target_link_libraries(mine arenite::server)
    """)
    run("cmake", "-S", tmp_path, "-B", tmp_path / "build")
    run("cmake", "--build", tmp_path / "build")
    with Wire([tmp_path / "build/mine"]) as wire:
        assert cli("test", "-k", "worked", "--port", wire.port).code == 0
    symbols = run("nm", "--defined-only", "-g", tmp_path / "build/arenite/libarenite_server.a")
    assert all(" arn_" in line for line in symbols.splitlines() if line and not line.endswith(":"))
