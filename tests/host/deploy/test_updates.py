"""A firmware runs images of retrained models, and refuses all others."""

import re
from dataclasses import replace

import numpy as np
import pytest
from support import SANITIZERS, SHAPES, WARNINGS, copy_examples, need_board, run, slow

from arenite.deploy import updates
from arenite.frontends.tflite.reader import read_model
from arenite.frontends.tflite.writer import write_model
from arenite.ir.graph import Quantization
from arenite.native import lib
from arenite.testing.golden_runs import SUITE
from arenite.testing.recording import tflite_micro

pytestmark = pytest.mark.oracle

FIRMWARE = r"""
#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include "net.h"

alignas(16) static uint8_t arena[NET_ARENA_BYTES], file[1 << 20];

static size_t slurp(const char *name) {
    FILE *opened = fopen(name, "rb");
    const size_t bytes = fread(file, 1, sizeof file, opened);
    fclose(opened);
    return bytes;
}

/* For the input in the first file, and each image after it: the status, a scale and the output. */
int main(int count, char **names) {
    for (int k = 2; k < count; k++) {
        arn_model model;
        memset(&model, 0xA5, sizeof model);
        const size_t bytes = slurp(names[k]);
        void *image = memcpy(malloc(bytes + !bytes), file, bytes);
        const arn_status status = net_init_from(&model, image, bytes, arena, sizeof arena);
        if (status != ARN_OK && (arn_last_error(&model)->status != status || arn_input(&model, 0) ||
            arn_invoke(&model) != ARN_NOT_READY || net_init(&model, arena, sizeof arena))) return 1;
        const size_t input_bytes = slurp(names[1]);
        memcpy(arn_input(&model, 0), file, input_bytes);
        if (arn_invoke(&model)) return 2;
        printf("%d %a ", (int)status, (double)arn_input_encoding(&model, 0)->scale);
        const uint8_t *output = arn_output(&model, 0);
        for (int i = 0; i < NET_OUTPUT0_BYTES; i++) printf("%02x", output[i]);
        puts("");
        free(image);
    }
}
"""


def retrained(source, path, seed, least=-127, alive=1.0, gain=1.0):
    """With every weight, bias and scale changed. Only the share `alive` of the filters work."""
    graph, random, factors = read_model(source), np.random.default_rng(seed), {}
    tensors, nodes = list(graph.tensors), graph.main.nodes
    fixed = {node.outputs[0] for node in nodes if node.operator == "SOFTMAX"}
    for index, spec in enumerate(tensors):
        if spec.quantization and spec.data is None and index not in fixed:
            scale = spec.quantization.scales[0]
            scale *= factors.setdefault(scale, random.uniform(0.8, 1.25))
            found = replace(spec.quantization, scales=(float(np.float32(scale)),))
            tensors[index] = replace(spec, quantization=found)
    for node in (n for n in nodes if n.operator.endswith(("CONV_2D", "CONNECTED"))):
        given, weights, bias, made = (tensors[t] for t in (*node.inputs, *node.outputs))
        axis = 3 if node.operator.startswith("DEPTHWISE") else 0
        codes = random.integers(least, 128, weights.shape, np.int8)
        codes.flat[0] = least
        np.moveaxis(codes, axis, 0)[round(alive * weights.shape[axis]) :] = 0
        reach = np.sqrt(codes.size / weights.shape[axis]) * 73
        usual = gain * made.quantization.scales[0] / given.quantization.scales[0] / reach
        scales = np.float32(usual * random.uniform(1, 1.5, len(weights.quantization.scales)))
        zeros = (0,) * len(scales)
        sums = np.float32(scales * given.quantization.scales[0])
        tensors[node.inputs[1]] = replace(
            weights,
            data=codes.tobytes(),
            quantization=Quantization(tuple(scales.tolist()), zeros, axis),
        )
        offsets = random.integers(-10 * reach, 10 * reach, bias.shape, np.int32)
        tensors[node.inputs[2]] = replace(
            bias, data=offsets.tobytes(), quantization=Quantization(tuple(sums.tolist()), zeros)
        )
    path.write_bytes(write_model(replace(graph, tensors=tuple(tensors))))
    return path


class Firmware:
    def __init__(self, cli, model, folder, *flags):
        self.cli, self.model, self.folder = cli, model, folder
        outcome = cli("compile", model, "--updatable", "--name", "net", "-o", folder, *flags)
        assert outcome.code == 0, outcome.err
        (folder / "main.c").write_text(FIRMWARE)
        flags = ["-std=c11", "-O1", "-DARN_ANY_CORE", *WARNINGS, *SANITIZERS]
        run("gcc", *flags, *folder.glob("*.c"), cwd=folder)
        spec = (graph := read_model(model)).tensors[graph.main.inputs[0]]
        self.input = np.random.default_rng(0).integers(-128, 128, spec.shape, np.int8)
        (folder / "input").write_bytes(self.input.tobytes())

    def image(self, model):
        outcome = self.cli("compile", model, "--update", self.folder, "-o", self.folder / "image")
        assert (outcome.code, outcome.err) == (0, "")
        return (self.folder / "image").read_bytes()

    def boot(self, *images):
        for number, image in enumerate(images):
            (self.folder / str(number)).write_bytes(image)
        said = run(self.folder / "a.out", "input", *range(len(images)), cwd=self.folder)
        lines = map(str.split, said.splitlines())
        return [(int(status), float.fromhex(scale), output) for status, scale, output in lines]

    def expected(self, model, status=0):
        graph = read_model(model)
        ((output,),) = tflite_micro(model.read_bytes(), [[self.input]])
        scale = graph.tensors[graph.main.inputs[0]].quantization.scales[0]
        return status, scale, output.tobytes().hex()


@pytest.fixture(scope="module")
def firmware(cli, tmp_path_factory):
    """Most of its first filters are dead, so its built-in program is smaller than any update's."""
    folder = tmp_path_factory.mktemp("updatable")
    return Firmware(cli, retrained(SHAPES, folder / "first.tflite", 0, alive=0.3), folder)


@pytest.mark.parametrize("how", [{}, {"least": -128}, {"alive": 0.5}, {"gain": 3000}], ids=str)
def test_an_image_of_any_weights_gives_the_oracles_bits(firmware, tmp_path, how):
    model = retrained(SHAPES, tmp_path / "new.tflite", 1, **how)
    image = firmware.image(model)
    assert firmware.expected(model) != firmware.expected(firmware.model)
    assert firmware.boot(image, image + b"\xff" * 999) == [firmware.expected(model)] * 2


@pytest.mark.parametrize("name", [slow("mlperf_vww"), slow("mlperf_resnet"), slow("mlperf_kws")])
def test_a_real_network(cli, goldens, tmp_path, name):
    firmware = Firmware(cli, next(goldens.glob(f"*/{name}.tflite")), tmp_path)
    model = retrained(firmware.model, tmp_path / "new.tflite", 1)
    assert firmware.boot(firmware.image(model)) == [firmware.expected(model)]


def test_the_last_resort_of_reference_kernels_fits_and_runs(cli, firmware, tmp_path, monkeypatch):
    monkeypatch.setattr(updates, "_attempts", lambda options, _: updates._last_resorts(options))
    model = retrained(SHAPES, tmp_path / "new.tflite", 2)
    outcome = cli("compile", model, "--update", firmware.folder, "-o", tmp_path / "image")
    assert (outcome.code, "run slowly" in outcome.err) == (0, True)
    assert firmware.boot((tmp_path / "image").read_bytes()) == [firmware.expected(model)]


def test_a_cut_damaged_or_foreign_image_leaves_the_built_in_model(cli, firmware, tmp_path):
    image = firmware.image(SHAPES)
    places = [*range(120), *range(120, len(image), 97), len(image) - 1]
    cut = [image[:place] for place in places]
    damaged = [image[:at] + bytes([image[at] ^ 16]) + image[at + 1 :] for at in places]
    found = firmware.boot(*cut, *damaged, b"\xff" * 4096)
    assert 0 not in [status for status, _, _ in found]
    assert {tuple(rest) for _, *rest in found} == {firmware.expected(firmware.model)[1:]}

    cli("compile", firmware.model, "--updatable", "--name", "other", "-o", tmp_path)
    cli("compile", SHAPES, "--update", tmp_path, "-o", tmp_path / "image")
    assert firmware.boot((tmp_path / "image").read_bytes()) == [
        firmware.expected(firmware.model, lib.ARN_FOREIGN_IMAGE)
    ]


@pytest.mark.parametrize(
    "words",
    [
        (SHAPES, "--stream-input"),
        (SHAPES, "--max-arena", 2600),
        (SUITE / "while_growing.tflite",),
        (SUITE / "tokenizer.tflite", "--dynamic-bytes", 4000),
    ],
    ids=["streamed", "budget", "loop", "strings"],
)
def test_any_kind_of_model_takes_its_own_weights_as_an_image(cli, tmp_path, words):
    flags = ["--name", "net", "--core", "generic", "--updatable", "--self-test", "-o", tmp_path]
    assert cli("compile", *words, *flags).code == 0
    assert cli("compile", words[0], "--update", tmp_path, "-o", tmp_path / "image").code == 0
    start = FIRMWARE[: FIRMWARE.index("/* For the input")]
    (tmp_path / "main.c").write_text(f"""{start}int main(void) {{
        arn_model model;
        return net_init_from(&model, file, slurp("image"), arena, sizeof arena) ||
               net_self_test(&model);
    }}""")
    run("gcc", "-std=c11", *WARNINGS, *tmp_path.glob("*.c"), cwd=tmp_path)
    run(tmp_path / "a.out", cwd=tmp_path)


def test_the_header_has_no_scale_that_an_update_would_outdate(firmware):
    assert not re.search("_SCALE|_ZERO_POINT", (firmware.folder / "net.h").read_text())


def test_what_cannot_be_an_update_is_refused_with_the_reason(cli, firmware, tmp_path, monkeypatch):
    def refusal(model, folder=firmware.folder, *flags):
        outcome = cli("compile", model, "--update", folder, "-o", tmp_path / "image", *flags)
        assert (outcome.code, (tmp_path / "image").exists()) == (2, False)
        return outcome.err

    assert "it is int8[1, 16, 16, 1]" in refusal(SUITE / "layer_CONV_2D_float32.tflite")
    assert "Leave out --core" in refusal(SHAPES, firmware.folder, "--core", "cortex-m0")
    assert "updatable models: net" in refusal(SHAPES, firmware.folder, "--name", "nett")
    cli("compile", SHAPES, "-o", tmp_path)
    assert "--updatable" in refusal(SHAPES, tmp_path)
    source = (firmware.folder / "net.c").read_text()
    (tmp_path / "net.c").write_text(source.replace('"arena_bytes": ', '"arena_bytes": 9'))
    assert "has been changed" in refusal(SHAPES, tmp_path)
    (tmp_path / "net.c").write_text(source.replace('"version": 2', '"version": 3'))
    release = re.search('"release": "(.*)"', source)[1]
    assert f"with arenite {release}" in refusal(SHAPES, tmp_path)
    monkeypatch.setattr("arenite.deploy.updates.variants", lambda *_: [])  # as in a later release
    assert f"with arenite {release}" in refusal(SHAPES)


def test_a_folder_that_git_gave_windows_line_ends_makes_the_same_image(cli, firmware, tmp_path):
    (tmp_path / "net.c").write_text(
        (firmware.folder / "net.c").read_text(), "utf-8-sig", newline="\r\n"
    )
    assert cli("compile", SHAPES, "--update", tmp_path, "-o", tmp_path / "image").code == 0
    assert (tmp_path / "image").read_bytes() == firmware.image(SHAPES)


def test_the_example(tmp_path):
    need_board("mps2-an386")
    copy_examples(tmp_path)
    said = run("make", "-s", "-C", tmp_path / "examples/update", "run")
    boots = re.findall(r"running the (update|built-in).*\nclass 0, with a score of (\d+)", said)
    assert [which for which, _ in boots] == ["built-in", "update", "built-in"]
    assert boots[0][1] == boots[2][1] != boots[1][1]
