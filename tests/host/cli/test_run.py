"""`arenite run`, and dynamic models in a user's own C."""

import numpy as np
import pytest
from support import SANITIZERS, WARNINGS, run
from support.models import pad_golden, save

from arenite.testing.golden_runs import SUITE


@pytest.fixture
def model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "real.csv").write_text("0.5,1,1.5\n2,2.5,3\n")
    return save(tmp_path / "m.tflite", pad_golden())


def test_real_values_are_quantized_on_request(cli, model):
    refused = cli("run", model, "real.csv")
    assert (refused.code, "line 1, value 1 is 0.5" in refused.err, "--quantize" in refused.err) == (
        2,
        True,
        True,
    )
    assert cli("run", model, "real.csv", "--quantize", "-o", "out.npz").code == 0
    with np.load("out.npz") as saved:
        np.testing.assert_array_equal(
            saved["output0"], np.pad([[-2, -1, 0], [1, 2, 3]], 1, constant_values=-3)
        )
    assert (
        "[0.  2.  2.5 3.  0. ]" in cli("run", model, "real.csv", "--quantize", "--dequantize").out
    )


def test_npy_files_resize_and_hold_strings(cli, model):
    np.save("row.npy", [[1, 2]])
    assert "int8[3, 4]" in cli("run", model, "row.npy").out
    np.save("text.npy", ["to be", "or"])
    assert "[b'to' b'be' b'or']" in cli("run", SUITE / "tokenizer.tflite", "text.npy").out


@pytest.mark.parametrize(
    ("inputs", "words"),
    [([], "takes 1 input file(s), not 0"), (["no.npy"], "no.npy"), (["bad.npy"], "bad.npy: ")],
)
def test_bad_inputs_are_exit_2(cli, model, inputs, words):
    model.with_name("bad.npy").write_text("1,2")
    outcome = cli("run", model, *inputs)
    assert (outcome.code, words in outcome.err) == (2, True)


CALLER = r"""
#include <stdio.h>
#include "words.h"

int main(void) {
    static _Alignas(16) uint8_t arena[WORDS_ARENA_BYTES];
    struct { int32_t count, offsets[2]; char text[8]; } line = {1, {12, 19}, "to be c"};
    const arn_shape shape = {1, {1}, 19};
    arn_model model;
    printf("%d", words_init(&model, arena, sizeof arena));
    printf(" %d", arn_invoke(&model) == ARN_NO_VALUE && !arn_input(&model, 0));
    printf(" %d", arn_reset(&model) || arn_set_input(&model, 0, &shape, &line) || arn_invoke(&model));
    const int32_t *out = arn_output(&model, 0);
    printf(" %d %.*s", arn_output_shape(&model, 0)->dims[0], out[3] - out[2], (const char *)out + out[2]);
    line.offsets[1] = 20;
    arn_set_input(&model, 0, &shape, &line);
    printf(" %d %d", arn_invoke(&model) == ARN_BAD_STRINGS, arn_dynamic_peak(&model) < 1000);
}
"""  # noqa: E501


def test_a_compiled_model_with_dynamic_tensors(cli, tmp_path):
    arguments = ["--name", "words", "--dynamic-bytes", 1000, "--core", "generic", "-o", tmp_path]
    assert cli("compile", SUITE / "tokenizer.tflite", *arguments).code == 0
    assert "PUT0_BYTES" not in (tmp_path / "words.h").read_text()
    (tmp_path / "main.c").write_text(CALLER)
    run("gcc", *WARNINGS, *SANITIZERS, "-I", tmp_path, *tmp_path.rglob("*.c"), "-o", tmp_path / "a")
    assert run(tmp_path / "a") == "0 1 0 3 be 1 1"


def test_inspect_says_how_much_of_the_arena_is_for_dynamic_tensors(cli):
    model = SUITE / "while_growing.tflite"
    assert "with 16,384 for dynamic tensors" in cli("inspect", model, "--core", "generic").out
    small = cli("inspect", model, "--core", "generic", "--dynamic-bytes", 800).out
    assert ("with 800 for" in small, "Too big" in small) == (True, False)


def test_a_static_loop_links_no_heap(cli, tmp_path):
    arguments = ["--name", "m", "--core", "generic", "-o", tmp_path]
    assert cli("compile", SUITE / "while_int32.tflite", *arguments).code == 0
    flags = ["-ffunction-sections", "-fdata-sections", "-Wl,--gc-sections,-e,m_init,-u,arn_invoke"]
    run(
        "gcc",
        "-O2",
        "-nostartfiles",
        *flags,
        "-I",
        tmp_path,
        *tmp_path.rglob("*.c"),
        "-o",
        tmp_path / "a",
    )
    symbols = run("nm", tmp_path / "a")
    assert ("run_while_static" in symbols, "heap" in symbols, "prepare" in symbols) == (
        True,
        False,
        False,
    )
