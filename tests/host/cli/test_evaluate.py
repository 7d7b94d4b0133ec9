"""`arenite evaluate`, on models whose answers follow from arithmetic, and on a real one."""

import csv
import gc
import json
import re
import tracemalloc

import numpy as np
import pytest
from cases import Maker
from support import slow
from support.boards import board_flags
from support.datasets import (
    BRIGHTEST,
    CONFUSION,
    IMAGES,
    LABELS,
    NAMES,
    PIXELS,
    REAL,
    archive,
    arrays,
    handing_on,
    indexed,
    pictures,
    sheet,
    workbook,
)

from arenite import SubgraphBuilder, Tensor
from arenite.builders.draft import single_operator
from arenite.frontends.tflite.writer import write_model
from arenite.measure.evaluate import evaluation
from arenite.testing.recording import tflite_micro


@pytest.fixture
def model(tmp_path):
    return handing_on(tmp_path / "model.tflite")


def headed(*headings):
    """Gives a sheet other headings, or none."""
    return lambda text: "\n".join([",".join(headings), *text.splitlines()[1:]])


def reversing(text):
    return "\n".join(",".join(line.split(",")[::-1]) for line in text.split())


def named(folder, **arrays):
    np.savez(folder / "data.npz", **arrays)
    return folder / "data.npz"


def two_sheets(folder):
    np.savetxt(folder / "X_test.csv", REAL.reshape(-1, 4), delimiter=",", header="a,b,c,d")
    np.savetxt(folder / "y_test.txt", LABELS)
    return folder / "X_test.csv"


def book(folder, **others):
    rows = [[*values.ravel(), NAMES[label]] for values, label in zip(REAL, LABELS, strict=True)]
    return workbook(folder / "data.xlsx", **others, test=[["Run 3"], [*"abcd", "label"], *rows])


def files(folder, save, name="{label}/{index}.csv"):
    for index, (values, label) in enumerate(zip(REAL, NAMES[LABELS], strict=True)):
        path = folder / "data" / name.format(label=label, index=index)
        path.parent.mkdir(parents=True, exist_ok=True)
        save(path, values)
    return folder / "data"


def timed(path, values):
    np.savetxt(path, np.c_[[0, 16], values], delimiter=",", header="timestamp,x,y", comments="")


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
    "csv of lags": lambda f: sheet(f, change=headed("t-4", "t-3", "t-2", "t-1", "label")),
    "csv with a target": lambda f: sheet(f, change=headed(*"abcd", "Target")),
    "csv with a y that is an axis": lambda f: sheet(f, change=headed(*"wxyz", "activity")),
    "csv with pandas' own headings": lambda f: sheet(f, change=headed(*"01234")),
    "csv of wavelengths": lambda f: sheet(f, change=headed("400", "410", "420", "430", "kind")),
    "csv with no headings": lambda f: sheet(f, y=NAMES[LABELS], change=headed()),
    "spaces, with the label first and from 1": lambda f: sheet(
        f, REAL[:, ::-1, ::-1], LABELS + 1, lambda t: reversing(headed()(t)).replace(",", "  ")
    ),
    "csv with its labels beside it": two_sheets,
    "workbook": book,
    "workbook with notes": lambda f: book(f, notes=[["Read me"]]),
    "csv with a feature named class": lambda f: sheet(f, change=headed("a", "class", *"cde")),
    "keras' arrays": lambda f: named(
        f, x_train=REAL, y_train=0 * LABELS, x_test=REAL, y_test=LABELS
    ),
    "images and labels": lambda f: named(f, images=REAL, labels=LABELS),
    "unnamed arrays": lambda f: named(f, arr_0=REAL, arr_1=LABELS),
    "a csv for each sample": lambda f: files(f, timed),
    "classes in the files' names": lambda f: files(f, np.save, "{label}.{index}a.npy"),
    "16-bit images": lambda f: pictures(f, IMAGES.astype(np.uint16) * 257, mode="I;16"),
    "rare images": lambda f: pictures(f, suffix="tga"),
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
    "--scale 1/12": lambda f: archive(f, IMAGES // 17),
    "--scale 0.004": lambda f: archive(f, IMAGES * 1.0),
    "--scale 255": lambda f: archive(f, REAL / 255),
    "--scale 1/1023": lambda f: pictures(f, IMAGES.astype(np.uint16) * 4, mode="I;16"),
    "--column-order number": lambda f: sheet(f, change=reversing),
    "--column-order file": lambda f: sheet(f, change=headed("x4", "x3", "x2", "x1", "label")),
    "--label-column last --scale 1": lambda f: sheet(f, np.eye(4)[BRIGHTEST], change=headed()),
    "--label-column e --scale 1": lambda f: sheet(f, np.eye(4)[BRIGHTEST], change=headed(*"abcde")),
    "--sheet test": lambda f: book(f, train=[["a", "label"], [1, 2]]),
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
        (lambda f: archive(f, y=LABELS // 2 + 3), "labels go from 3 to 4"),
        (lambda f: archive(f, y=LABELS[:5]), "8 samples and 5 labels"),
        (lambda f: archive(f, y=NAMES[LABELS // 2]), "--classes"),
        (lambda f: archive(f, y=NAMES[LABELS].astype(object)), "Python objects"),
        (lambda f: archive(f, REAL * np.nan), "sample 0 holds NaN"),
        (lambda f: archive(f, REAL[:0], LABELS[:0]), "no samples"),
        (lambda f: sheet(f, change=lambda t: t.split()[0]), "no samples"),
        (lambda f: named(f, a=REAL, b=LABELS), "it has the arrays a, b"),
        (lambda f: files(f, timed, "t{index}/{label}/0.csv"), "the labels have 8 names"),
        (lambda f: files(f, lambda path, _: path.write_text("1,2"), "a/0.png"), "as an image"),
        (lambda f: sheet(f).rename(f / "data.xlsx"), "as a workbook"),
        (lambda f: sheet(f, change=lambda t: t + "1,2,3\n"), "line 10 has 3 cells"),
        (lambda f: sheet(f, change=lambda t: t + "1,,3,4,0\n"), "line 10, column '1' is ''"),
        (lambda f: sheet(f, change=lambda t: t + '"1,234",2,3,4,0\n'), "line 10 has a comma"),
        (lambda f: sheet(f, change=lambda t: t.encode("utf-16-le").decode()), "not UTF-8"),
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
    [
        ("", "{}"),
        ("", "LABEL_{}"),
        ("", "class {}"),
        ("Test set\n\nLabel\n", "{}"),
        ("label\n", "LABEL_{}"),
        ("file;label\n", "a,b.png;{}"),
        ("target\n", "{}"),
        ("species\n", "kind{}"),
        ("0\n", "{}"),
        (",0\n", "7,{}"),
        (",species\n", "7,{}"),
    ],
)
def test_labels_in_a_text_file(evaluate, model, tmp_path, heading, row):
    (labels := tmp_path / "answers.csv").write_text(heading + "\n".join(map(row.format, LABELS)))
    assert evaluate(model, arrays(tmp_path), "--labels", labels)["confusion"] == CONFUSION


def test_labels_from_a_file_outrank_those_in_the_data(evaluate, model, tmp_path):
    np.savetxt(labels := tmp_path / "right.txt", BRIGHTEST, "%d")
    for data in archive(tmp_path), sheet(tmp_path):
        assert evaluate(model, data, "--labels", labels)["accuracy"] == 1
        assert "none.txt" in evaluate(model, data, "--labels", "none.txt", code=2)["error"]
    assert "--labels" in evaluate(model, pictures(tmp_path), "--labels", labels, code=2)["error"]


def test_a_numbered_file_of_classes(evaluate, model, tmp_path):
    (classes := tmp_path / "labels.txt").write_text("0 dog\n1 cat\n2 bee\n3 ant\n")
    data = archive(tmp_path, y=NAMES[::-1][LABELS])
    assert evaluate(model, data, "--classes", classes)["confusion"] == CONFUSION


def test_numbered_folders_may_be_in_the_order_of_text(evaluate, tmp_path):
    model, names = (
        handing_on(tmp_path / "m.tflite", shape=(1, 3, 4, 1)),
        sorted(map(str, range(12))),
    )
    images = np.eye(12, dtype=np.uint8).reshape(-1, 3, 4) * 255
    data = pictures(tmp_path, images, names)
    assert f"--classes {','.join(names)}" in evaluate(model, data, code=2)["error"]
    assert evaluate(model, data, "--classes", ",".join(names))["accuracy"] == 1
    padded = pictures(tmp_path / "padded", images, [f"{n:02}" for n in range(12)])
    assert evaluate(model, padded)["accuracy"] == 1


@pytest.mark.parametrize("names", [["one", "two", "three", "four"], [4, 1, 2, 3]])
def test_an_order_of_classes_that_the_answers_contradict(evaluate, model, tmp_path, names):
    right, listed = np.arange(24) % 4, ",".join(map(str, names))
    data = archive(tmp_path, np.eye(4)[right], np.array(names)[right])
    assert f"suit {listed}." in evaluate(model, data, code=2)["error"]
    assert evaluate(model, data, "--classes", listed)["accuracy"] == 1


def test_splits_are_no_classes(evaluate, model, tmp_path):
    for split in "train", "test":
        pictures(tmp_path).rename(tmp_path / split)
    assert str(tmp_path / "test") in evaluate(model, tmp_path, code=2)["error"]
    assert evaluate(model, tmp_path / "test")["confusion"] == CONFUSION


def test_what_is_left_out_is_counted(evaluate, model, tmp_path):
    data = pictures(tmp_path)
    (data / "_background_noise_").mkdir()
    for name in "_background_noise_/pink.png", "0/a.heic", "1/b.heic", "README.md":
        (data / name).write_text("")
    found = evaluate(model, data)
    assert (found["confusion"], found["left_out"]) == (CONFUSION, 4)
    assert "4 file(s) were left out (2 .heic" in found["notes"][0]


def test_edge_impulses_list_outranks_the_files_names(evaluate, model, tmp_path):
    data = files(tmp_path, np.save, "old.{index}.npy")
    listed = [{"path": f"old.{k}.npy", "label": {"label": n}} for k, n in enumerate(NAMES[LABELS])]
    (data / "info.labels").write_text(json.dumps({"version": 1, "files": listed}))
    assert evaluate(model, data)["confusion"] == CONFUSION


def test_a_scale_that_the_data_contradicts(evaluate, model, tmp_path):
    refusal = evaluate(model, archive(tmp_path), "--scale", "1/255", code=2)
    assert "only values from 0.0007843 to 0.003137" in refusal["error"]


@pytest.mark.parametrize(
    ("dtype", "quantization", "peak"), [("int8", PIXELS, 16), ("int16", {"scale": 2e-5}, 9000)]
)
def test_readings_of_the_inputs_own_type(evaluate, tmp_path, dtype, quantization, peak):
    """Small counts, and PCM, are not the codes that their type suggests."""
    model = handing_on(tmp_path / "m.tflite", dtype, (1, 160), quantization)
    data = archive(tmp_path, (np.eye(160)[:20] * peak).astype(dtype), range(20))
    assert "--stored" in evaluate(model, data, code=2)["error"]
    assert evaluate(model, data, "--stored")["accuracy"] == 1


def test_pictures_from_0_to_1_for_a_model_from_minus_1(evaluate, tmp_path):
    model = handing_on(tmp_path / "m.tflite", quantization={"scale": 1 / 127.5, "zero_point": -1})
    data = archive(tmp_path, np.eye(4)[np.tile(BRIGHTEST, 3)], np.tile(LABELS, 3))
    assert "--offset" in evaluate(model, data, code=2)["error"]
    assert evaluate(model, data, "--scale", 2, "--offset", -1)["accuracy"] == 5 / 8


def test_outliers_and_data_that_is_said_to_be_real_only_warn(cli, evaluate, model, tmp_path):
    few = REAL.copy()
    few[0, 0, 0] = 1.5
    assert "3.1% of the input values" in evaluate(model, archive(tmp_path, few))["notes"][0]
    outcome = cli("evaluate", model, archive(tmp_path, REAL * 2), "--scale", 1)
    assert "25.0% of the input values saturate" in outcome.err
    assert "62.50%" in outcome.out


def test_min_accuracy(evaluate, model, tmp_path):
    evaluate(model, archive(tmp_path), "--min-accuracy", 0.625)
    evaluate(model, archive(tmp_path), "--min-accuracy", 0.626, code=1)


def test_a_regression_and_a_threshold(evaluate, tmp_path):
    model = handing_on(tmp_path / "line.tflite", "float32", (1, 1))
    found = evaluate(model, archive(tmp_path, [1.0, 2, 3, 4], [1, 5, 3, 0.0]))
    assert found["errors"] == {"mean_absolute": 7 / 4, "root_mean_square": 2.5, "largest": 4}
    assert (found["accuracy"], found["worst"][0]["sample"]) == (None, "sample 3")
    evaluate(model, tmp_path / "data.npz", "--min-accuracy", 0.5, code=2)
    data = archive(tmp_path, [1.0, 2, 3, 4], [0, 1, 1, 1])
    assert "--threshold" in evaluate(model, data, code=2)["error"]
    assert evaluate(model, data, "--regression")["errors"]["largest"] == 3
    assert evaluate(model, data, "--threshold", 2.5)["confusion"] == [[1, 0], [1, 2]]


def test_a_streaming_model_is_reset_or_not_as_the_user_says(evaluate, tmp_path):
    """With weights of 1, this SVDF adds up its last three inputs."""
    one, ones = np.ones((1, 1), np.float32), np.ones((1, 3), np.float32)
    operands = [Tensor(one), one, ones, None, Maker(0, "SVDF", "float32").variable([1, 3], {})]
    graph, _ = single_operator("SVDF", operands, [Tensor.empty((1, 1), "float32")], {"rank": 1})
    (model := tmp_path / "sum.tflite").write_bytes(write_model(graph))
    data = archive(tmp_path, [1.0, 1, 1, 1], [1.5, 1.5, 1.5, 1.5])
    assert "--keep-state" in evaluate(model, data, code=2)["error"]
    assert evaluate(model, data, "--reset-state")["errors"]["largest"] == 0.5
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


def test_a_page_on_stdout_is_all_that_goes_there(cli, model, tmp_path):
    data = archive(tmp_path)
    cli("evaluate", model, data, "--html", tmp_path / "a.html")
    page = (tmp_path / "a.html").read_text("utf-8")
    assert cli("evaluate", model, data, "--html", "-").out == page


def test_the_page_draws_a_sensors_window_as_lines(cli, tmp_path):
    model, window = handing_on(tmp_path / "m.tflite", "float32", (1, 4, 2)), np.zeros((1, 4, 2))
    window[0, :, 1] = 0, 1, 2, 3
    cli("evaluate", model, archive(tmp_path, window, [0]), "--html", tmp_path / "a.html")
    page = (tmp_path / "a.html").read_text()
    lines = re.findall(r'<polyline [^>]*points="([^"]*)"', page)
    heights = [[float(point.split(",")[1]) for point in line.split()] for line in lines]
    assert (heights, "<img" in page) == ([[93] * 4, [93, 63, 33, 3]], False)


def test_against_a_model_of_another_layout(evaluate, tmp_path):
    last = handing_on(tmp_path / "last.tflite", "float32", (1, 2, 4, 3))
    net = SubgraphBuilder()
    turned = net.op("TRANSPOSE", net.input("float32", (1, 3, 2, 4)), net.constant([0, 2, 3, 1]))
    first = tmp_path / "first.tflite"
    first.write_bytes(net.returns(net.op("RESHAPE", turned, net.constant([1, -1]))).tflite())
    images = np.eye(24).reshape(-1, 2, 4, 3)
    for model, other, x in (last, first, images), (first, last, images.transpose(0, 3, 1, 2)):
        found = evaluate(model, archive(tmp_path, x, range(24)), "--against", other)
        assert (found["accuracy"], found["against"]["accuracy"]) == (1, 1)
    narrow = handing_on(tmp_path / "narrow.tflite", shape=(1, 2, 4, 3))
    data = archive(tmp_path, images * 255, range(24))
    assert "second model" in evaluate(last, data, "--against", narrow, code=2)["error"]
    odd = handing_on(tmp_path / "odd.tflite", "float32", (1, 4, 2, 3))
    error = evaluate(last, archive(tmp_path, images, range(24)), "--against", odd, code=2)["error"]
    assert error.startswith(f"{odd}: its input is [1, 4, 2, 3], and the first model's is")


def test_ctrl_c_keeps_the_figures_so_far(evaluate, model, tmp_path, monkeypatch):
    def until_the_fifth(sample, *rest):
        if sample.name == "sample 4":
            raise KeyboardInterrupt
        evaluation.score(sample, *rest)

    monkeypatch.setattr("arenite.api.evaluating.score", until_the_fifth)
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
    where = board_flags(board)
    data = write(tmp_path, pixels[..., 0] if write is pictures else x, y)
    assert evaluate(model, data, *where)["confusion"] == expected.tolist()
