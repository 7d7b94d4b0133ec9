"""How `evaluate` scores each kind of model: two classes, several labels, anomalies, batches."""

import numpy as np
import pytest
from support.datasets import CONFUSION, REAL, archive, handing_on, sheet

from arenite import SubgraphBuilder, Tensor
from arenite.builders.draft import single_operator
from arenite.frontends.tflite.writer import write_model
from arenite.measure.evaluate.ranking import Ranking
from arenite.testing.golden import read_golden


def logistic(path, size):
    net = SubgraphBuilder()
    path.write_bytes(net.returns(net.op("LOGISTIC", net.input("float32", (1, size)))).tflite())
    return path


@pytest.mark.parametrize("pair", [(0, 1), (-1, 1), (1, 2), (False, True), ("no", "yes")])
def test_two_classes_by_any_names(evaluate, tmp_path, pair):
    """Of the six pairs of a negative and a positive, four are in order and one is a tie."""
    model = logistic(tmp_path / "m.tflite", 1)
    data = archive(tmp_path, [-2.0, 1, -1, 1, 3], np.array(pair)[[0, 0, 1, 1, 1]])
    found = evaluate(model, data)
    assert (found["confusion"], found["auc"]) == ([[1, 1], [1, 2]], 4.5 / 6)


def test_classes_may_start_with_a_minus(evaluate, tmp_path):
    model, data = logistic(tmp_path / "m.tflite", 1), archive(tmp_path, [-2.0, 1], [-1, 1])
    assert evaluate(model, data, "--classes", "-1,1")["accuracy"] == 1
    assert evaluate(model, data, "--classes", "1,-1")["accuracy"] == 0


def test_the_area_for_two_outputs(evaluate, tmp_path):
    model = handing_on(tmp_path / "m.tflite", "float32", (1, 2))
    assert evaluate(model, archive(tmp_path, [[5.0, 4], [0, 2], [0, 1]], [0, 0, 1]))["auc"] == 0.5


def test_the_area_of_more_scores_than_are_kept():
    random, ranking = np.random.default_rng(0), Ranking()
    negatives, positives = np.sort(random.normal(0, 1, 20_000)), random.normal(1, 1, 20_000)
    for positive, scores in enumerate((negatives, positives)):
        for score in scores:
            ranking.add(score, bool(positive))
    exact = np.searchsorted(negatives, positives).mean() / len(negatives)
    assert ranking.auc() == pytest.approx(exact, abs=1e-3)


def test_several_labels_to_a_sample(evaluate, tmp_path):
    model = logistic(tmp_path / "m.tflite", 3)
    x, y = [[1.0, 1, -1], [1, -1, -1], [-1, -1, -1]], [[1, 1, 0], [0, 1, 0], [0, 0, 0]]
    found = evaluate(model, archive(tmp_path, x, y), "--classes", "a,b,c", "--html", tmp_path / "p")
    figures = [(c["name"], c["precision"], c["recall"]) for c in found["classes"]]
    assert figures == [("a", 0.5, 1), ("b", 1, 0.5), ("c", None, None)]
    assert found["accuracy"] == 2 / 3
    assert found["worst"] == [{"sample": "sample 1", "expected": "b", "found": "a"}]
    assert evaluate(model, tmp_path / "data.npz", "--threshold", 0.9)["accuracy"] == 1 / 3


@pytest.fixture
def autoencoder(tmp_path):
    """It keeps the first of four values, so its error is a quarter of the others' squares."""
    net, first = SubgraphBuilder(), np.eye(4, dtype=np.float32)[:1]
    tensor = net.input("float32", (1, 4))
    for weights in first, first.T.copy():
        tensor = net.op("FULLY_CONNECTED", tensor, net.constant(weights, "float32"), None)
    (tmp_path / "m.tflite").write_bytes(net.returns(tensor).tflite())
    return tmp_path / "m.tflite"


def test_an_autoencoder_is_scored_by_its_error(cli, evaluate, autoencoder, tmp_path):
    x = np.array([[9.0, 0, 0, 0], [9, 4, 0, 0], [0, 2, 0, 0], [0, 0, 6, 0]])  # 0, 4, 1 and 9
    for labels in [0, 0, 1, 1], ["normal", "normal", "bent", "bent"]:
        found = evaluate(autoencoder, archive(tmp_path, x, labels), "--html", tmp_path / "p")
        assert (found["auc"], found["accuracy"]) == (3 / 4, None)
    data = archive(tmp_path, x, [1, 1, -1, -1])
    assert "--classes" in evaluate(autoencoder, data, code=2)["error"]
    assert "0.7500" in cli("evaluate", autoencoder, data, "--classes", "1,-1").out
    found = evaluate(autoencoder, data, "--classes", "1,-1", "--threshold", 5)
    assert found["confusion"] == [[2, 0], [1, 1]]


def test_an_autoencoder_whose_normal_label_seems_to_be_1(evaluate, autoencoder, tmp_path):
    data = archive(tmp_path, np.arange(20.0)[:, None] * [0, 1, 0, 0], np.arange(20) < 10)
    assert "normal one first" in evaluate(autoencoder, data, code=2)["error"]
    assert evaluate(autoencoder, data, "--classes", "1,0")["auc"] == 1


def test_a_map_of_outputs_is_no_list_of_classes(evaluate, tmp_path):
    net = SubgraphBuilder()
    model = tmp_path / "m.tflite"
    model.write_bytes(net.returns(net.op("RELU", net.input("float32", (1, 2, 2)))).tflite())
    assert "shape [2, 2]" in evaluate(model, archive(tmp_path), code=2)["error"]


def test_a_fixed_batch(evaluate, tmp_path):
    net, model = SubgraphBuilder(), tmp_path / "m.tflite"
    model.write_bytes(net.returns(net.op("RELU", net.input("float32", (3, 4)))).tflite())
    single = handing_on(tmp_path / "single.tflite", "float32", (1, 4))
    for data in archive(tmp_path), sheet(tmp_path):
        found = evaluate(model, data, "--against", single)
        assert found["confusion"] == found["against"]["confusion"] == CONFUSION
    whole = REAL[:6].reshape(2, 3, 4)
    assert evaluate(model, archive(tmp_path, whole, whole + 1))["errors"][
        "largest"
    ] == pytest.approx(1)


def test_a_layer_that_waits_gets_each_sample_once(evaluate, tmp_path):
    """It answers at every second invoke, with its last two inputs."""
    given, made = (
        Tensor(np.zeros((1, 1, 1, 1), np.int8), scale=1),
        Tensor.empty((1, 2, 1, 1), "int8", scale=1),
    )
    graph, _ = single_operator("CIRCULAR_BUFFER", [given], [made], {"cycles_max": 2})
    (model := tmp_path / "m.tflite").write_bytes(write_model(graph))
    data = archive(tmp_path, np.int8([1, 2, 3, 4]), [[0, 1], [1, 2], [2, 3], [3, 4]])
    assert "--keep-state" in evaluate(model, data, code=2)["error"]
    found = evaluate(model, data, "--keep-state")
    assert (found["samples"], found["errors"]["largest"]) == (2, 0)


@pytest.mark.parametrize(("name", "code"), [("models/wake_word_v2", 2), ("beyond/lstm_int8", 0)])
def test_only_state_that_is_meant_to_last_is_asked_about(cli, goldens, tmp_path, name, code):
    model = goldens / f"{name}.tflite"
    data = archive(tmp_path, read_golden(model).cases[0].inputs[0], [1])
    outcome = cli("evaluate", model, data)
    assert (outcome.code, "--keep-state" in outcome.err) == (code, True)
