"""`arenite run`, and dynamic models in a user's own C."""

from pathlib import Path

import numpy as np
import pytest
from support import SANITIZERS, WARNINGS, run
from support.datasets import handing_on, workbook
from support.models import pad_golden, save

from arenite.testing.golden_runs import SUITE


@pytest.fixture
def model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "real.csv").write_text("0.5,1,1.5\n2,2.5,3\n")
    return save(tmp_path / "m.tflite", pad_golden())


def test_floats_are_real_values(cli, model):
    assert cli("run", model, "real.csv", "-o", "out.npz").code == 0
    with np.load("out.npz") as saved:
        np.testing.assert_array_equal(
            saved["output0"], np.pad([[-2, -1, 0], [1, 2, 3]], 1, constant_values=-3)
        )
    assert (
        "[0.  2.  2.5 3.  0. ]" in cli("run", model, "real.csv", "--quantize", "--dequantize").out
    )


@pytest.fixture
def codes(cli, model):
    """Those that an int8 input with a scale of 1/4 gets, or the refusal; and any remarks."""

    def given(content, *flags, shape=(1, 3, 2)):
        handing_on(model, shape=shape, quantization={"scale": 0.25})
        if isinstance(content, str):
            (path := Path("x.csv")).write_text(content, "utf-8")
        elif isinstance(content, np.ndarray):
            np.save(path := Path("x.npy"), content)
        else:
            path = workbook(Path("x.xlsx"), one=content)
        if (outcome := cli("run", model, path, "-o", "out.npz", *flags)).code:
            return outcome.code, outcome.err
        with np.load("out.npz") as saved:
            return saved["output0"].ravel().tolist(), outcome.err

    return given


@pytest.mark.parametrize(
    "content",
    [
        "0.5,-1.25\n1.75,0.25\n3,2\n",
        "0.5 -1.25 1.75 0.25 3 2",
        "0,5;-1,25;1,75;0,25;3;2\r\n",
        "0,5\n-1,25\n1,75\n0,25\n3,0\n2,0",
        "0,5\n-1,25\n1,75\n0,25\n3\n2",
        '"0,5","-1,25"\n"1,75","0,25"\n3,2',
        ",0,1,2,3,4,5\n0,0.5,-1.25,1.75,0.25,3,2",
        "0,1\n0.5,-1.25\n1.75,0.25\n3,2",
        "0\n0.5\n-1.25\n1.75\n0.25\n3\n2",
        "Run 3\n\ntimestamp,x,y\n0,0.5,-1.25\n16,1.75,0.25\n32,3,2",
        [["x", "y"], [0.5, -1.25], [1.75, 0.25], [3, 2]],
    ],
)
def test_tables_as_people_save_them(codes, content):
    assert codes(content) == ([2, -5, 7, 1, 12, 8], "")


@pytest.mark.parametrize(
    ("content", "shape", "words"),
    [
        ("0.5,1,2\n3,4,5", (1, 3, 2), "another order"),
        ("0,5\n-1,25\n1,75", (1, 6), "3 values with decimal commas"),
        ("0,5;-1,25;1,75", (1, 6), "it has 3 values"),
        ("0,1,2\n0.5,1.5,2.5", (1, 6), "it has 3 values"),
        ("1,234;2,500", (1, 2), "decimals or thousands"),
        ("nan", (1, 1), "NaN"),
        (np.float32([[np.inf]]), (1, 1), "infinity"),
        ("200", (1, 1), "--quantize"),
        (np.uint8([[100]]), (1, 1), "--scale"),
    ],
)
def test_inputs_that_are_in_doubt(codes, content, shape, words):
    code, said = codes(content, shape=shape)
    assert (code, words in said) == (2, True), said


def test_only_integers_are_codes(codes):
    for content, flags, expected in (
        ("3.0", [], 12),
        (np.float32([[3]]), [], 12),
        (np.int8([[3]]), [], 3),
        ("3", [], 3),
        ("3", ["--quantize"], 12),
        ("3.0", ["--stored"], 3),
        (np.uint8([[30]]), ["--scale", "1/10"], 12),
    ):
        assert codes(content, *flags, shape=(1, 1))[0] == [expected]


def test_saturation_is_reported(codes):
    found, said = codes("90.0,1", shape=(1, 2))
    assert (found, "50.0% of the input values saturate" in said) == ([127, 4], True)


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
    run("gcc", "-O2", "-nostartfiles", *flags, *tmp_path.glob("*.c"), cwd=tmp_path)
    symbols = run("nm", tmp_path / "a.out")
    assert "run_while_static" in symbols
    assert "heap" not in symbols
    assert "prepare" not in symbols
