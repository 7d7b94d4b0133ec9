"""A model that is compiled with --fast-arena, in a firmware and under the commands."""

import json
import re
import sys

import pytest
from support import SANITIZERS, SHAPES, WARNINGS, copy_examples, need, need_board, run, slow
from support.boards import board_flags
from support.deployed import MODELS

import arenite

# The three blocks come from the heap, the stack and the data, and ASan guards each.
FIRMWARE = r"""
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include "net.h"

#define EXPECT(status, call) if ((call) != (status)) return printf("line %d\n", __LINE__)
#define ARENA arena, NET_ARENA_BYTES

ARN_ALIGNED static uint8_t both[NET_BOTH_ARENAS_BYTES], image[1 << 16];

static int runs(arn_model *model, uint8_t *fast) {
    memset(fast, 0x77, NET_FAST_ARENA_BYTES);
    return net_self_test(model);
}

int main(void) {
    ARN_ALIGNED uint8_t fast[NET_FAST_ARENA_BYTES];
    uint8_t *arena = malloc(NET_ARENA_BYTES);
    arn_model model;
    EXPECT(ARN_ARENA_TOO_SMALL, net_init(&model, ARENA));
    EXPECT(ARN_ARENA_TOO_SMALL, net_init_split(&model, ARENA, fast, 1));
    EXPECT(1, arn_last_error(&model)->found);
    EXPECT(ARN_NOT_READY, arn_invoke(&model));
    EXPECT(NULL, arn_input(&model, 0));
    EXPECT(ARN_MISALIGNED, net_init_split(&model, ARENA, fast + 1, sizeof fast));
    EXPECT(ARN_BAD_ARGUMENT, net_init_split(&model, ARENA, NULL, sizeof fast));
    EXPECT(ARN_BAD_ARGUMENT, net_init_split(&model, both, sizeof both, both + 8, sizeof fast));
    EXPECT(ARN_OK, net_init(&model, both, sizeof both));
    EXPECT(ARN_OK, runs(&model, fast));
    EXPECT(ARN_OK, net_init_split(&model, ARENA, fast, sizeof fast));
    EXPECT(ARN_OK, runs(&model, fast));
#ifdef UPDATE
    FILE *file = fopen("net.bin", "rb");
    const size_t bytes = fread(image, 1, sizeof image, file);
    fclose(file);
    EXPECT(ARN_ARENA_TOO_SMALL, net_init_split_from(&model, image, bytes, ARENA, fast, 1));
    EXPECT(ARN_OK, net_init_split_from(&model, image, bytes, ARENA, fast, sizeof fast));
    EXPECT(ARN_OK, runs(&model, fast));
    EXPECT(ARN_OK, net_init_from(&model, image, bytes, both, sizeof both));
    EXPECT(ARN_OK, runs(&model, fast));
#endif
    free(arena);
    return image[sizeof image - 1];
}
"""


@pytest.mark.parametrize(
    ("model", "options"),
    [
        (SHAPES, {"updatable": True, "kernels": "reference"}),
        slow(SHAPES, {"updatable": True}),
        slow(SHAPES, {"stream_input": True, "optimize": "ram"}),
        slow(SHAPES, {"hop": 4}),
        slow(MODELS["codes"], {"kernels": "reference"}),
    ],
)
def test_a_firmware_gives_it_two_blocks_anywhere_or_one_for_both(tmp_path, model, options):
    folder, flags = tmp_path / "c", [*WARNINGS, *SANITIZERS]
    arenite.compile(
        model, folder, name="net", core="generic", fast_arena=3000, self_test=True, **options
    )
    size = re.search(r"NET_FAST_ARENA_BYTES (\d+)", (folder / "net.h").read_text())[1]
    assert 1 < int(size) <= 3000
    assert f"ARN_SHARED_FAST_ARENA_BYTES {size}\n" in (folder / "arenite_models.h").read_text()
    if options.get("updatable"):
        arenite.compile(model, tmp_path / "net.bin", update=folder)
        flags.append("-DUPDATE")
    (tmp_path / "main.c").write_text(FIRMWARE)
    run("cc", *flags, "-Ic", "main.c", *folder.glob("*.c"), cwd=tmp_path)
    run(tmp_path / "a.out", cwd=tmp_path)


def test_a_model_without_the_flag_has_none_of_it(tmp_path):
    arenite.compile(SHAPES, tmp_path)
    for name in "shapes.h", "shapes.c", "arenite_models.h":
        assert not re.search(r"(?i)fast_arena|init_split|fetch", (tmp_path / name).read_text())


def test_the_example_has_its_fast_arena_in_the_small_ram(tmp_path):
    need_board("mps2-an500")
    copy_examples(tmp_path)
    said = run("make", "run", f"PYTHON={sys.executable}", cwd=tmp_path / "examples/two_rams")
    assert re.search(r"The arena has \d+ bytes at 0x6000", said)
    assert 4096 < int(re.search(r"fast arena has (\d+) bytes at 0x20000000", said)[1]) <= 8192
    assert re.findall(r"drew a (\w+), saw a \1\n", said) == ["bar", "post", "slope", "ring"]


def test_the_page_pictures_both_rams():
    found = arenite.inspect(SHAPES, fast_arena=9999, kernels="reference")
    _, arena, fast = found.to_html().split("over time</h2>")
    assert 'class="input" x=' in arena
    assert 'class="input" x=' not in fast
    assert 'class="tensor" x=' in fast
    assert f"<b>{found.fast_arena_bytes:,}</b> of fast arena" in found.to_html()


@pytest.mark.slow
@pytest.mark.parametrize("board", ["host", "mps2-an500"])
@pytest.mark.parametrize("flags", [[], ["--stream-input", "--optimize", "ram"]])
def test_verify_and_bench_run_it(cli, board, flags):
    where = ["--board", "host"] if board == "host" else board_flags(board)
    flags = [*flags, "--fast-arena", 3000, *where]
    assert cli("verify", SHAPES, *flags).code == 0
    result = json.loads(cli("bench", SHAPES, *flags, "--json").out)
    assert 0 < result["fast_arena_bytes"] <= 3000


@pytest.mark.slow
def test_inspect_says_what_lies_in_the_fast_arena(cli):
    flags = SHAPES, "--fast-arena", 3000, "--kernels", "reference"
    report = json.loads(cli("inspect", *flags, "--json").out)
    assert 0 < max(node["fast_arena_bytes"] for node in report["operators"]) <= 3000
    moved = [tensor for tensor in report["tensors"] if tensor["fast_arena_offset"] is not None]
    assert {tensor["arena_offset"] for tensor in moved} == {None}
    said = cli("inspect", *flags, "--tensors").out
    assert re.search(rf"fast arena +{report['fast_arena_bytes']:,} +bytes", said)
    assert said.count("fast + ") == len(moved)


@pytest.mark.slow
def test_a_chip_whose_large_ram_waits_gains_by_it():
    need("arm-none-eabi-gcc")
    one, two = (arenite.bench(SHAPES, chip="stm32h7a3", fast_arena=n) for n in (None, 16384))
    assert two.estimated_cycles < one.estimated_cycles
