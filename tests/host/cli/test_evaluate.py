"""`arenite evaluate`, on models whose answers follow from arithmetic, and on a real one."""

import csv
import gc
import json
import tracemalloc
import wave

import numpy as np
import pytest
from cases import Maker
from PIL import Image
from support import need_board, slow

from arenite import SubgraphBuilder, Tensor
from arenite.analysis import evaluation
from arenite.builders.draft import single_operator
from arenite.formats.tflite_writer import write_model
from arenite.testing.recording import tflite_micro

PIXELS = {"scale": 1 / 255, "zero_point": -128}
NAMES = np.array(["ant", "bee", "cat", "dog"])
# A model that hands on its 2 by 2 image answers with the brightest pixel.
BRIGHTEST, LABELS = np.array([0, 0, 1, 1, 2, 3, 3, 0]), np.array([0, 0, 0, 1, 2, 2, 3, 3])
IMAGES = (np.eye(4)[BRIGHTEST] * 153 + 51).reshape(-1, 2, 2).astype(np.uint8)
REAL = IMAGES / 255
CONFUSION = [[2, 1, 0, 0], [0, 1, 0, 0], [0, 0, 1, 1], [1, 0, 0, 1]]


def handing_on(path, dtype="int8", shape=(1, 2, 2, 1), quantization=PIXELS):
    net = SubgraphBuilder()
    given = net.input(dtype, shape, **({} if dtype == "float32" else quantization))
    path.write_bytes(net.returns(net.op("RESHAPE", given, net.constant([1, -1]))).tflite())
    return path


@pytest.fixture
def model(tmp_path):
    return handing_on(tmp_path / "model.tflite")


@pytest.fixture
def evaluate(cli):
    def run(*words, code=0):
        outcome = cli("evaluate", *words, "--json")
        assert outcome.code == code, outcome.err
        return json.loads(outcome.out)

    return run


def archive(folder, x=REAL, y=LABELS):
    np.savez_compressed(folder / "data.npz", x=x, y=y)
    return folder / "data.npz"


def arrays(folder, x=REAL, y=LABELS):
    np.save(folder / "X_test.npy", x)
    np.save(folder / "y_test.npy", y)
    return folder / "X_test.npy"


def sheet(folder, x=REAL, y=LABELS, change=str, **dialect):
    with (path := folder / "data.csv").open("w", newline="") as file:
        rows = [[*values.ravel().tolist(), label] for values, label in zip(x, y, strict=True)]
        csv.writer(file, **dialect).writerows([[*range(x[0].size), "Label"], *rows])
    path.write_text(change(path.read_text()), "utf-8")
    return path


def pictures(folder, x=IMAGES, y=LABELS, mode="L", suffix="png", zoom=1):
    for index, (pixels, label) in enumerate(zip(x, y, strict=True)):
        (own := folder / "data" / str(label)).mkdir(parents=True, exist_ok=True)
        image = Image.fromarray(pixels.repeat(zoom, 0).repeat(zoom, 1))
        image.convert(mode).save(own / f"{index}.{suffix}")
        (own / "._0.png").write_text("what macOS leaves")
    return folder / "data"


def indexed(text):
    """As pandas writes it."""
    return "".join(f"{n - 1 if n else ''},{line}\n" for n, line in enumerate(text.splitlines()))


FORMS = {
    "real": archive,
    "codes": lambda f: archive(f, (IMAGES - 128).astype(np.int8)),
    "pixels": lambda f: archive(f, IMAGES),
    "flat, big-endian, by columns": lambda f: archive(
        f, np.asfortranarray(REAL.reshape(-1, 4), ">f4")
    ),
    "one-hot": lambda f: archive(f, y=np.eye(4)[LABELS]),
    "names": lambda f: archive(f, y=NAMES[LABELS]),
    "npy": lambda f: arrays(f, y=LABELS[:, None]),
    "csv": sheet,
    "csv with names, quoted": lambda f: sheet(f, y=NAMES[LABELS], quoting=csv.QUOTE_ALL),
    "csv in German": lambda f: sheet(
        f, y=LABELS * 1.0, delimiter=";", change=lambda t: t.replace(".", ",")
    ),
    "csv with a title and gaps": lambda f: sheet(
        f, change=lambda t: "\ufeffMy data\n,,\n" + t.replace("\n", ",,\r\n,,,,\r\n")
    ),
    "csv with an index": lambda f: sheet(f, change=indexed),
    "csv with its columns reversed": lambda f: sheet(
        f, change=lambda t: "\n".join(",".join(r.split(",")[::-1]) for r in t.split())
    ),
    "grey images": pictures,
    "colour images": lambda f: pictures(f, y=NAMES[LABELS], mode="RGB", suffix="BMP"),
    "palette images": lambda f: pictures(f, mode="P"),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_of_data_gives_the_same_figures(evaluate, model, tmp_path, form):
    found = evaluate(model, FORMS[form](tmp_path))
    assert (found["samples"], found["accuracy"], found["confusion"]) == (8, 5 / 8, CONFUSION)
    assert [c["precision"] for c in found["classes"]] == [2 / 3, 1 / 2, 1, 1 / 2]
    assert [c["recall"] for c in found["classes"]] == [2 / 3, 1, 1 / 2, 1 / 2]
    assert (found["saturated"], len(found["worst"])) == (0, 3)


DOUBTS = {
    "--scale 1/255": lambda f: sheet(f, IMAGES),
    "--stored": lambda f: sheet(f, IMAGES.astype(int) - 128),
    "--fit stretch": lambda f: pictures(f, zoom=3),
    "--skip-column id": lambda f: sheet(f, change=lambda text: f"id{indexed(text)}"),
}


@pytest.mark.parametrize("flags", DOUBTS)
def test_a_doubt_names_the_flag_that_settles_it(evaluate, model, tmp_path, flags):
    data = DOUBTS[flags](tmp_path)
    assert flags.split()[0] in evaluate(model, data, code=2)["error"]
    assert evaluate(model, data, *flags.split())["confusion"] == CONFUSION


def test_pixels_for_a_float_model_are_in_doubt(evaluate, tmp_path):
    model = handing_on(tmp_path / "real.tflite", "float32")
    assert "--scale" in evaluate(model, pictures(tmp_path), code=2)["error"]


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda f: archive(f, y=LABELS + 1), "labels go from 1 to 4"),
        (lambda f: archive(f, y=LABELS[:5]), "8 samples and 5 labels"),
        (lambda f: archive(f, y=NAMES[LABELS // 2]), "--classes"),
        (lambda f: archive(f, y=NAMES[LABELS].astype(object)), "Python objects"),
        (lambda f: archive(f, REAL * np.nan), "sample 0 holds NaN"),
        (lambda f: archive(f, REAL[:0], LABELS[:0]), "no samples"),
        (lambda f: sheet(f, change=lambda t: t.replace("Label", "class")), "no column named label"),
        (lambda f: sheet(f, change=lambda t: t + "1,2,3\n"), "line 10 has 3 cells"),
        (lambda f: sheet(f, change=lambda t: t + "1,,3,4,0\n"), "line 10, column '1' is ''"),
        (lambda f: sheet(f, change=lambda t: t + '"1,234",2,3,4,0\n'), "line 10 has a comma"),
        (lambda f: sheet(f, change=lambda t: t + "1,2,3,4,\n"), "line 10 has no label"),
    ],
)
def test_bad_data_is_refused_with_its_place(evaluate, model, tmp_path, make, words):
    assert words in evaluate(model, make(tmp_path), code=2)["error"]


def test_classes_put_names_in_the_models_order(evaluate, model, tmp_path):
    data = archive(tmp_path, y=NAMES[::-1][LABELS])
    assert evaluate(model, data, "--classes", "dog,cat,bee,ant")["confusion"] == CONFUSION


@pytest.mark.parametrize("names", ["1,2,3,4", "3,2,1,0", "0,1,2,other"])
def test_numbers_that_are_listed_as_classes_are_names(evaluate, model, tmp_path, names):
    data = pictures(tmp_path, y=np.array(names.split(","))[LABELS])
    assert evaluate(model, data, "--classes", names)["confusion"] == CONFUSION


def test_numbers_that_are_not_listed_as_classes_are_positions(evaluate, model, tmp_path):
    assert evaluate(model, archive(tmp_path), "--classes", "1,2,5,10")["confusion"] == CONFUSION


def test_an_empty_file_of_classes_is_refused(evaluate, model, tmp_path):
    (tmp_path / "classes").write_text("\n")
    refusal = evaluate(model, archive(tmp_path), "--classes", tmp_path / "classes", code=2)
    assert "has no names" in refusal["error"]


@pytest.mark.parametrize(
    ("heading", "row"),
    [("", "{}"), ("", "LABEL_{}"), ("Test set\n\nLabel\n", "{}"), ("file;label\n", "a,b.png;{}")],
)
def test_labels_in_a_text_file(evaluate, model, tmp_path, heading, row):
    (labels := tmp_path / "answers.csv").write_text(heading + "\n".join(map(row.format, LABELS)))
    assert evaluate(model, arrays(tmp_path), "--labels", labels)["confusion"] == CONFUSION


def test_saturation_is_warned_of(cli, model, tmp_path):
    outcome = cli("evaluate", model, archive(tmp_path, REAL * 2))
    assert "25.0% of the input values saturate" in outcome.err
    assert "62.50%" in outcome.out


def test_min_accuracy(evaluate, model, tmp_path):
    evaluate(model, archive(tmp_path), "--min-accuracy", 0.625)
    evaluate(model, archive(tmp_path), "--min-accuracy", 0.626, code=1)


def write_sound(path, codes, rate=8000, width=2, channels=1):
    path.parent.mkdir(parents=True, exist_ok=True)
    words = (np.repeat(codes, channels).astype("<i4") << 16).view(np.uint8).reshape(-1, 4)
    with wave.open(str(path), "wb") as sound:
        sound.setparams((channels, width, rate, 0, "NONE", ""))
        sound.writeframes((words[:, 4 - width :] ^ np.uint8(128 * (width == 1))).tobytes())


def test_sounds(evaluate, tmp_path):
    model = handing_on(tmp_path / "ear.tflite", "int16", (1, 4), {"scale": 2**-15})
    for index, (peak, label) in enumerate(zip(BRIGHTEST, LABELS, strict=True)):
        codes, how = np.eye(4, dtype=int)[peak] * 20480 - 5120, (8000, 1 + index % 4, 1 + index % 2)
        write_sound(tmp_path / f"data/{label}/{index}.wav", codes, *how)
    assert evaluate(model, tmp_path / "data")["confusion"] == CONFUSION
    write_sound(tmp_path / "data/3/long.wav", [0, 0, 0, 900, 9000])
    assert "3/long.wav has 5 samples" in evaluate(model, tmp_path / "data", code=2)["error"]
    assert evaluate(model, tmp_path / "data", "--fit", "crop")["accuracy"] == 6 / 9
    write_sound(tmp_path / "data/3/long.wav", [0, 0, 0, 0, 0, 450, 900, 450], 16000)
    assert "--sample-rate" in evaluate(model, tmp_path / "data", code=2)["error"]
    assert evaluate(model, tmp_path / "data", "--sample-rate", 8000)["accuracy"] == 6 / 9


def test_a_regression_and_a_threshold(evaluate, tmp_path):
    model = handing_on(tmp_path / "line.tflite", "float32", (1, 1))
    found = evaluate(model, archive(tmp_path, [1.0, 2, 3, 4], [1, 5, 3, 0.0]))
    assert found["errors"] == {"mean_absolute": 7 / 4, "root_mean_square": 2.5, "largest": 4}
    assert (found["accuracy"], found["worst"][0]["sample"]) == (None, "sample 3")
    evaluate(model, tmp_path / "data.npz", "--min-accuracy", 0.5, code=2)
    data = archive(tmp_path, [1.0, 2, 3, 4], [0, 1, 1, 1])
    assert evaluate(model, data, "--threshold", 2.5)["confusion"] == [[1, 0], [1, 2]]


def test_state_is_reset_unless_it_is_to_be_kept(evaluate, tmp_path):
    """With weights of 1, this SVDF adds up its last three inputs."""
    one, ones = np.ones((1, 1), np.float32), np.ones((1, 3), np.float32)
    operands = [Tensor(one), one, ones, None, Maker(0, "SVDF", "float32").variable([1, 3], {})]
    graph, _ = single_operator("SVDF", operands, [Tensor.empty((1, 1), "float32")], {"rank": 1})
    (model := tmp_path / "sum.tflite").write_bytes(write_model(graph))
    data = archive(tmp_path, [1.0, 1, 1, 1], [1.5, 1.5, 1.5, 1.5])
    assert evaluate(model, data)["errors"]["largest"] == 0.5
    assert evaluate(model, data, "--keep-state")["errors"]["largest"] == 1.5


def test_against_finds_the_disagreements_and_the_coarse_layer(evaluate, tmp_path):
    for name, dtype in ("coarse", "int8"), ("real", "float32"):
        net, quantized = SubgraphBuilder(), dtype == "int8"
        tensor = net.input(dtype, (1, 4), **PIXELS if quantized else {})
        for scale in 1 / 255, 1 / 2, 1 / 255:
            output = Tensor.empty(None, dtype, **PIXELS | {"scale": scale} if quantized else {})
            tensor = net.op("RELU", tensor, output=output)
        (tmp_path / f"{name}.tflite").write_bytes(net.returns(tensor).tflite())
    data = archive(tmp_path, [[0.4, 0.6, 0, 0], [0, 0, 0.8, 0.2]], [1, 2])
    found = evaluate(tmp_path / "coarse.tflite", data, "--against", tmp_path / "real.tflite")
    other = found["against"]
    assert (found["accuracy"], other["accuracy"], other["disagreements"]) == (0.5, 1, 1)
    assert other["examples"] == [{"sample": "sample 0", "model": "0", "against": "1"}]
    coarse = max(other["layers"], key=lambda layer: layer["added"])
    assert (coarse["index"], coarse["error"]) == (1, pytest.approx(np.sqrt(0.1 / 1.2), 1e-3))


def subtracting(path, dtype, order):
    """Its output is the input "signal" less the input "noise", whichever of them comes first."""
    net, quantization = SubgraphBuilder(), {"scale": 0.01} if dtype == "int8" else {}
    given = {name: net.input(dtype, (1, 4), name=name, **quantization) for name in order}
    path.write_bytes(net.returns(net.op("SUB", given["signal"], given["noise"])).tflite())
    return path


def test_several_inputs_come_from_an_array_each(evaluate, tmp_path):
    model = subtracting(tmp_path / "int8.tflite", "int8", ("signal", "noise"))
    other = subtracting(tmp_path / "float.tflite", "float32", ("noise", "signal"))
    noise, data = np.tile([0.8, 0, 0.4, 0], (8, 1)), tmp_path / "data.npz"
    np.savez(data, x0=0.4 * np.eye(4)[BRIGHTEST] + noise, x1=noise, y=LABELS)
    found = evaluate(model, data, "--against", other)
    assert found["confusion"] == found["against"]["confusion"] == CONFUSION
    assert 'x1 for the input "noise"' in found["notes"][0]
    for words, way_out in (
        ((sheet(tmp_path),), 'a .npz with x0 for the input "signal"'),
        ((data, "--scale", "2"), "as real values"),
        ((data, "--against", handing_on(tmp_path / "one.tflite")), "has 1 input(s)"),
    ):
        assert way_out in evaluate(model, *words, code=2)["error"]
    assert "it needs x0, x1 and y" in evaluate(model, archive(tmp_path), code=2)["error"]


def test_the_page_keeps_names_as_text(cli, model, tmp_path):
    data = archive(tmp_path, y=np.array(["<script>", "a&b", "c", "d"])[LABELS])
    assert cli("evaluate", model, data, "--against", model, "--html", tmp_path / "a.html").code == 0
    page = (tmp_path / "a.html").read_text()
    assert ("<script>" in page, "&lt;script&gt;" in page, page.count("<img")) == (False, True, 3)


def test_ctrl_c_keeps_the_figures_so_far(evaluate, model, tmp_path, monkeypatch):
    def until_the_fifth(sample, *rest):
        if sample.name == "sample 4":
            raise KeyboardInterrupt
        evaluation.evaluate(sample, *rest)

    monkeypatch.setattr("arenite.cli.evaluate.evaluate", until_the_fifth)
    found = evaluate(model, archive(tmp_path), code=130)
    assert (found["samples"], found["accuracy"], found["interrupted"]) == (4, 3 / 4, True)


@pytest.mark.parametrize("write", [archive, sheet])
def test_memory_does_not_grow_with_the_samples(evaluate, tmp_path, write):
    """Python's free lists, which a collection empties, fill up over the first 2,000 samples."""
    model, peaks = handing_on(tmp_path / "wide.tflite", shape=(1, 50)), []
    for count in 10, 2100, 3500:  # of which the first only loads modules
        data = write(tmp_path, np.full((count, 50), 0.5), np.ones(count, int))
        gc.collect()
        tracemalloc.start()
        evaluate(model, data)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] - peaks[1] < 1400 * 50 * 8 / 2


@pytest.mark.oracle
@pytest.mark.parametrize("board", [None, slow("nucleo-f446re")])
@pytest.mark.parametrize("write", [archive, arrays, sheet, pictures])
def test_digits_have_the_oracles_accuracy(evaluate, goldens, tmp_path, write, board):
    model = goldens.parent / "digits/int8.tflite"
    with np.load(model.with_name("data.npz")) as data:
        x, y = data["x"], data["y"]
    pixels = np.floor(x / np.float32(1 / 255) + 0.5).astype(np.uint8)
    answers = tflite_micro(model.read_bytes(), [[(p[None] - 128).view(np.int8)] for p in pixels])
    expected = np.zeros((10, 10), int)
    np.add.at(expected, (y, [output.argmax() for (output,) in answers]), 1)
    where = ["--board", need_board(board).name, "--emulate"] if board else []
    data = write(tmp_path, pixels[..., 0] if write is pictures else x, y)
    assert evaluate(model, data, *where)["confusion"] == expected.tolist()
