"""Arduino libraries, built with the flags in each core's platform.txt. Arduino itself is a mock."""

import re

import pytest
from support import SHAPES, other_tools, run, slow
from support.deployed import HARD, LINK, M0, M4, START, emulate, write

from arenite.testing.golden_runs import SUITE

# The flags for C and C++, and then those for the assembler.
RENESAS = ["-mcpu=cortex-m4", *HARD]
CORES = {
    "samd21": (M0, []),
    "nrf52": ([*M4, *HARD], []),
    "adafruit nrf52": ([*M4, *HARD, "-Ofast", "-DUSE_TINYUSB"], [*M4, *HARD, "-Ofast"]),
    "due": (["-mthumb", "-mcpu=cortex-m3"], []),
    "uno r4": (RENESAS, RENESAS),
    "mbed rp2040": (M0, M0),
}
FAST = {"samd21": "thumb1", "nrf52": "dsp", "due": None, "uno r4": "dsp", "mbed rp2040": "thumb1"}
FAST["adafruit nrf52"] = "dsp"
ARDUINO = r"""
#pragma once
#include <stdio.h>
#include <stdlib.h>
struct Port {
    void begin(long) {}
    explicit operator bool() { return true; }
    void print(const char *text) { printf("%s", text); }
    void print(char letter) { putchar(letter); }
    void print(unsigned long number) { printf("%lu", number); }
    void print(int number) { printf("%d", number); }
    void print(float number, int) { printf("%d%%", int(number * 100 + 0.5f)); }
    template <class T> void println(T value) { print(value), println(); }
    void println() { putchar('\n'); }
    int read() { return -1; }
    void write(const void *, size_t) {}
};
#ifdef USE_TINYUSB // It is in a library, which is linked only if the sketch includes its header.
extern Port Serial;
#else
static Port Serial;
#endif
inline unsigned long millis() { return 0; }
inline unsigned long micros() { return 0; }
inline void delay(long) {}
#define F_CPU 48000000
void setup();
void loop();
int main() { setup(), loop(); }
"""


def build(library, sketch, core, folder, gcc="arm-none-eabi-gcc"):
    """As Arduino does, with every source under src/."""
    (flags, assembler), src = CORES[core], library / "src"
    flags = ["-Os", *flags, "-Wall", "-Wextra", "-Werror", "-ffunction-sections", "-fdata-sections"]
    write(folder, {"Arduino.h": ARDUINO, "Adafruit_TinyUSB.h": "Port Serial;\n"})
    cxx = ["-x", "c++", "-std=gnu++11", "-fno-exceptions", "-I.", "-include", "Arduino.h"]
    run(gcc, *flags, "-I", src, *cxx, "-c", sketch, "-o", "sketch.o", cwd=folder)
    run(gcc, *flags, "-I", src, "-std=gnu11", "-c", START, *src.rglob("*.c"), cwd=folder)
    assemble = [gcc, *assembler, "-g", "-x", "assembler-with-cpp", "-I", src, "-c"]
    assert not run(*assemble, *src.rglob("*.S"), cwd=folder)
    assert not run(gcc, *flags, *sorted(folder.glob("*.o")), *LINK, cwd=folder)
    return folder / "a.out"


def assembly_in(elf):
    """The lines at which the functions start that are linked from assembly."""
    listed = run("arm-none-eabi-nm", "-l", elf)
    return set(re.findall(r"^\w+ [TW] arn_\w+\t.*\.S:(\d+)", listed, re.M))


@pytest.fixture(scope="module")
def library(cli, tmp_path_factory):
    made = tmp_path_factory.mktemp("libraries") / "Shapes"
    assert cli("compile", SHAPES, "--arduino", "--self-test", "-o", made).code == 0
    return made


@pytest.mark.parametrize(
    ("core", "release"), [*((core, 12) for core in CORES), *(slow(core, 8) for core in CORES)]
)
def test_the_example_runs_and_keeps_its_fast_loops(library, tmp_path, core, release):
    gcc = other_tools.arm_gcc(release)
    elf = build(library, library / "examples/shapes/shapes.ino", core, tmp_path, gcc)
    passed, scores = emulate(elf, code=0).splitlines()
    assert passed == "The self-test passed."
    assert abs(sum(map(int, re.findall(r"(\d+)%", scores))) - 100) <= 3  # they are a softmax's
    lines = (library / "src/arenite_loops.S").read_text().splitlines()
    kinds = {
        re.findall(r"==== .*_(\w+)\.S", "\n".join(lines[: int(line)]))[-1]
        for line in assembly_in(elf)
    }
    assert kinds == {FAST[core]} - {None}


@pytest.mark.slow
@pytest.mark.parametrize("core", ["samd21", "nrf52", "adafruit nrf52", "uno r4"])
def test_the_test_server_links_and_fits_32_kb_of_ram(cli, tmp_path, core):
    library = tmp_path / "arenite"
    assert cli("library", "-o", library).code == 0
    elf = build(library, library / "examples/arenite_server/arenite_server.ino", core, tmp_path)
    _, data, zeroed = map(int, run("arm-none-eabi-size", elf).splitlines()[1].split()[:3])
    assert data + zeroed < 32768 - 8192 - 1024 - 4096  # an UNO R4's heap, stack and own variables
    assert assembly_in(elf)


def test_a_second_model_joins_the_library(cli, tmp_path):
    for name, model in ("shapes", SHAPES), ("words", SUITE / "tokenizer.tflite"):
        assert cli("compile", model, "--name", name, "--arduino", "-o", tmp_path / "N").code == 0
    assert "includes=shapes.h,words.h\n" in (tmp_path / "N/library.properties").read_text()
    build(tmp_path / "N", tmp_path / "N/examples/words/words.ino", "nrf52", tmp_path)
