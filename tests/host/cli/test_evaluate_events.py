"""`arenite evaluate` on long recordings. The models hand on made-up scores, ten in a second."""

import json
import tracemalloc

import numpy as np
import pytest
import soundfile
from support.boards import board_flags
from support.datasets import archive

import arenite
from arenite import InputError, SubgraphBuilder
from arenite.measure.evaluate.events import listening, recordings

RATE = {"sample_rate": 10}


def newest(shape=(1, 4, 1), axis=1):
    """Its scores are the window's last row."""
    net = SubgraphBuilder()
    begin = [n - 1 if k == axis else 0 for k, n in enumerate(shape)]
    size = [1 if k == axis else n for k, n in enumerate(shape)]
    bounds = (net.constant(each, "int32") for each in (begin, size))
    return net.returns(net.op("SLICE", net.input("float32", shape), *bounds)).tflite()


def loudness(window=1600):
    net = SubgraphBuilder()
    size = net.op("ABS", net.input("float32", (1, window)))
    return net.returns(net.op("MEAN", size, net.constant([1], "int32"))).tflite()


def scores(seconds, *bursts):
    """Each burst has the times of its first and last answers, and their score."""
    values = np.zeros(10 * seconds, np.float32)
    for first, last, score in bursts:
        values[round(10 * first) - 1 : round(10 * last)] = score
    return values


def judge(values, events=None, model=None, **flags):
    flags = {"hop": 1, "smoothing": 0, **RATE, **flags}
    return arenite.evaluate(model or newest(), values, events=events, **flags).detection


def counts(found, *thresholds):
    points = {point.threshold: point for point in found.curve}
    return [(points[each].missed, points[each].false_accepts) for each in thresholds]


@pytest.fixture
def evaluate(evaluate, tmp_path):
    """It takes a model's bytes."""

    def run(content, *words, code=0):
        (tmp_path / "model.tflite").write_bytes(content)
        return evaluate(tmp_path / "model.tflite", *words, code=code)

    return run


def test_misses_and_false_accepts_are_counted_at_each_threshold():
    values = scores(90, (10, 10.2, 0.875), (20, 20, 0.375), (30, 30, 0.625), (40, 40, 0.25))
    found = judge(values, [10, 20, 50])
    assert counts(found, 0.24, 0.25, 0.4, 0.7, 0.9) == [(1, 2), (1, 1), (2, 1), (2, 0), (3, 0)]
    assert (found.threshold, found.miss_rate, found.false_accepts_per_hour) == (0.5, 2 / 3, 40)
    assert [(each.seconds, each.score) for each in found.first_missed] == [(20, 0.375), (50, 0)]
    assert [(each.seconds, each.score) for each in found.first_false_accepts] == [(30, 0.625)]


@pytest.mark.parametrize(
    ("refractory", "expected"), [(None, 4), (0, 31), (0.5, 7), (3, 2), (3.1, 1)]
)
def test_a_class_rests_after_a_detection(refractory, expected):
    assert judge(scores(20, (5, 8, 1)), refractory=refractory).false_accepts == expected


@pytest.mark.parametrize(
    ("event", "time", "hit"),
    [(10, 8.4, 0), (10, 8.5, 1), (10, 11.5, 1), (10, 11.6, 0)]
    + [((10, 12), time, hit) for time, hit in ((9.9, 0), (10, 1), (13.5, 1), (13.6, 0))],
)
def test_a_detection_finds_an_event_within_the_tolerance(event, time, hit):
    assert counts(judge(scores(20, (time, time, 1)), [event]), 0.5) == [(1 - hit, 1 - hit)]


def test_a_detection_finds_one_event_and_a_repeat_is_no_mistake():
    assert counts(judge(scores(20, (10, 10, 1)), [9.5, 10.5]), 0.5) == [(1, 0)]
    assert counts(judge(scores(20, (10, 14, 1)), [(10, 13)]), 0.5) == [(0, 0)]
    assert judge(scores(20), model=newest((1, 42, 1))).tolerance == 4.2


def test_smoothing_is_a_moving_mean_across_blocks(monkeypatch):
    monkeypatch.setattr(listening, "_BLOCK_SCORES", 3)
    monkeypatch.setattr(recordings, "_BLOCK_VALUES", 7)
    values = scores(20, (0.4, 0.4, 1), (5, 5, 1), (10, 10.2, 1))
    found = judge(values, smoothing=0.5)
    assert counts(found, 0.19, 0.2, 0.59, 0.6) == [(0, 3), (0, 1), (0, 1), (0, 0)]
    assert [each.seconds for each in found.first_false_accepts] == [10.2]


@pytest.mark.parametrize(
    ("shape", "axis", "hop"), [((1, 4, 3), 1, 1), ((1, 3, 4), 2, 2), ((1, 5, 3, 1), 1, 5)]
)
def test_each_class_has_a_detector_but_for_the_background(shape, axis, hop):
    yes, no = scores(60, (10, 10, 1), (20, 20, 1)), scores(60, (30, 30, 1), (40, 40, 1))
    values, model = np.c_[1 - yes - no, yes, no], newest(shape, axis)
    flags = {"hop": hop, "hop_axis": axis, "classes": ["_silence_", "yes", "no"]}
    found = judge(values, [(10, "Yes"), (20, "no"), (30, "2"), (50, "silence")], model, **flags)
    assert [(c.name, c.events, *counts(c, 0.5)) for c in found.classes] == [
        ("yes", 1, (0, 1)),
        ("no", 2, (1, 1)),
    ]
    assert counts(judge(values, [30], model, detect="no", **flags), 0.5) == [(0, 1)]


def test_other_scores_than_probabilities_get_thresholds_that_suit_them():
    found = judge(scores(20, (5, 5, 17), (10, 10, -3)))
    assert (found.curve[0].threshold, found.curve[-1].threshold) == (-3, 17)
    assert len(judge(scores(20) + 2).curve) > 50
    logits = np.c_[scores(20) + 2, scores(20, (5, 5, 2 + np.log(3.1)))]
    assert counts(judge(logits, model=newest((1, 4, 2))), 0.75, 0.76) == [(0, 1), (0, 0)]


def stateful():
    """It answers at every second step, with the sum of those two inputs."""
    net, coding = SubgraphBuilder(), {"scale": 1 / 128, "zero_point": 0}
    pair = arenite.Tensor.empty((1, 2, 1, 1), "int8", **coding)
    x = net.op(
        "CIRCULAR_BUFFER", net.input("int8", (1, 1, 1, 1), **coding), output=pair, cycles_max=2
    )
    return net.returns(net.op("SUM", x, net.constant([1], "int32"))).tflite()


@pytest.mark.parametrize("board", [None, "mps2-an386"])
def test_a_stateful_model_starts_afresh_with_each_recording(evaluate, tmp_path, board):
    flags = board_flags(board)
    (folder := tmp_path / "data").mkdir()
    np.save(folder / "a.npy", np.r_[scores(4, (0.9, 1, 0.375)), 0.375])
    np.save(folder / "b.npy", scores(4, (0.1, 0.1, 0.375), (2.9, 3, 0.375))[None])
    (folder / "a.txt").write_text("0.5\t1.0\thello\n")
    found = evaluate(stateful(), folder, "--events", folder, "--sample-rate", 10, *flags)
    detection = found["detection"]
    assert (found["samples"], detection["seconds"], detection["missed"]) == (40, 8.1, 0)
    assert detection["first_false_accepts"] == [
        {"recording": "b.npy", "seconds": 3, "label": "hello", "score": 0.75}
    ]


def test_a_log_has_its_own_clock(evaluate, tmp_path):
    rows = (
        f"{5000 + 100 * k};{value:g}".replace(".", ",")
        for k, value in enumerate(scores(20, (3, 3, 0.75)))
    )
    (log := tmp_path / "log.csv").write_text(
        "\n".join(["Logger 2", "Time;gyro", "ms;°/s", *rows]), "utf-8"
    )
    (table := tmp_path / "events.csv").write_text("file,time\nLOG,0:08\nother.csv,3\n")
    flags = "--hop", 1, "--smoothing", 0
    found = evaluate(newest(), log, "--events", table, "--tolerance", 0, *flags)["detection"]
    assert (found["events"], found["missed"], found["false_accepts"]) == (1, 0, 0)
    assert evaluate(newest(), log, *flags)["detection"]["false_accepts"] == 1
    assert "gives 10 rows" in evaluate(newest(), log, *flags, "--sample-rate", 25, code=2)["error"]
    log.write_bytes(log.read_bytes() + b"\n99000;0")
    assert "jumps by 74.1 s at line 204" in evaluate(newest(), log, *flags, code=2)["error"]


def write_tones(path, seconds, rate):
    """A tone in every tenth second, with a mean size of 1 / pi once the channels are mixed."""
    tone = np.sin(2 * np.pi * 440 * np.arange(rate) / rate)
    with soundfile.SoundFile(path, "w", rate, 2) as file:
        for second in range(seconds):
            file.write(np.c_[tone if second % 10 == 5 else 0 * tone, 0 * tone])
    return path


def test_sounds_are_resampled_in_blocks_and_take_no_more_memory_when_long(tmp_path):
    def peak(seconds):
        path = write_tones(tmp_path / "tones.wav", seconds, 22050)
        tracemalloc.start()
        found = arenite.evaluate(
            loudness(), path, events=[(5, 6)], hop=800, sample_rate=8000, refractory=2
        )
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert (found.detection.seconds, found.samples) == (seconds, 10 * seconds - 1)
        assert counts(found.detection, 0.31, 0.33) == [(0, seconds // 10 - 1), (1, 0)]
        return most

    short = peak(20)
    assert peak(80) - short < 60 * 8000  # a byte for each further sample


def test_the_text_and_the_page_have_the_figures(cli, tmp_path):
    (model := tmp_path / "m.tflite").write_bytes(newest())
    np.save(data := tmp_path / "<b>.npy", scores(90, (10, 11, 0.625), (65, 65.5, 0.875)))
    (table := tmp_path / "events.txt").write_text("10\n20\n")
    words = "evaluate", model, data, "--events", table, "--hop", 1, "--sample-rate", 10
    for _ in range(2):  # the second time, it replaces its own reports
        said = cli(*words, "--html", tmp_path / "r.html", "--json", tmp_path / "r.json").out
    lines = [line.split() for line in said.splitlines()]
    assert ["0.6", "1", "50.00%", "1", "40.00"] in lines
    assert ["0.9", "2", "100.00%", "0", "0.00"] in lines
    page = (tmp_path / "r.html").read_text()
    assert "Above 0.7: 2 (100.0%) missed, 40.00 false accepts per hour" in page
    assert "<td>&lt;b&gt;.npy<td>1:05.10" in page
    assert len(json.loads((tmp_path / "r.json").read_text())["detection"]["curve"]) == 99


def test_ctrl_c_gives_the_figures_so_far():
    def interrupting(steps, total):
        yield from (next(steps) for _ in range(300))
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt) as stop:
        judge(scores(90, (10, 10, 1)), [20, 29.5, 50], progress=interrupting)
    found = stop.value.result.detection
    assert (found.seconds, found.events, found.missed, found.false_accepts) == (30, 1, 1, 1)


def test_labelled_windows_get_the_same_answers_with_a_hop(evaluate, tmp_path):
    x = np.random.default_rng(0).random((20, 5, 3), np.float32)
    data = archive(tmp_path, x, x[:, -1].argmax(axis=1))
    whole, sliding = (evaluate(newest((1, 5, 3)), data, *hop) for hop in ([], ["--hop", 2]))
    assert (whole["accuracy"], whole["detection"]) == (1, None)
    assert (sliding["confusion"], sliding["detection"]) == (whole["confusion"], None)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda x: judge(x, [], hop=None), "say with --hop how far"),
        (lambda x: judge(x, sample_rate=None), "how many rows make a second"),
        (lambda x: judge(x, [12500]), "event 0 is at 12500 s, and data goes from 0 to 20 s"),
        (lambda x: judge(x[:3]), "too short for the model's first answer"),
        (lambda x: judge(x + np.nan), "it holds NaN"),
        (lambda x: judge(x, [(1, "a"), (5, "b")]), "List those that it should detect"),
        (lambda x: judge(x, min_accuracy=0.5), "--min-accuracy is for labelled samples"),
        (lambda x: judge(x, refractory=-1), "refractory is -1"),
        (lambda x: judge(np.c_[x, x], model=newest((1, 4, 3)), detect="1"), r"rows of shape \[2\]"),
        (lambda x: judge(np.c_[x, x, x], model=newest((1, 4, 3))), "List those with --detect"),
        (lambda x: judge(np.c_[x, x, x], [(1, "up")], newest((1, 4, 3))), "with --classes"),
    ],
)
def test_it_stops_where_the_figures_would_be_in_doubt(call, words):
    with pytest.raises(InputError, match=words):
        call(scores(20))


def test_a_sound_must_suit_the_model(evaluate, tmp_path):
    sound = write_tones(tmp_path / "tones.wav", 2, 44100)
    assert "another rate" in evaluate(loudness(), sound, "--hop", 800, code=2)["error"]
    features = newest((1, 49, 1))
    assert "no waveform" in evaluate(features, sound, "--hop", 1, code=2)["error"]
