from dataclasses import replace

import numpy as np
import oracles
import pytest
from cases import Layer, Maker, cases

from arenite import PrepareError, Tensor

OPERATOR = "TFLite_Detection_PostProcess"
SUITE = {
    "op_detection_fast": {"types": "float32", "regular": False, "each": 1},
    "op_detection_regular": {"types": "float32", "regular": True},
}


def with_zeros_past_the_count(oracle, rows_each, classes):
    """Other runtimes leave those rows as they were."""

    def run(graph, turns):
        answers = oracle.answers(graph, turns)
        for *outputs, count in answers:
            detection, rank = np.divmod(np.arange(outputs[0].shape[1]), rows_each)
            for output in outputs:
                output[:, (detection >= count) | (rank >= classes)] = 0
        return answers

    return replace(oracle, run=run)


def detector(make):
    """The boxes crowd each other, and many scores tie with each other or with the threshold."""
    boxes, classes, most = make.between(1, 30), make.between(1, 4), make.between(1, 8)
    regular = make.pick("regular", [False, True])
    each = 1 if regular else make.pick("each", [1, 1, 2, 3])
    real = make.dtype == "float32"

    def given(shape, low, high, scale, zero_point=0):
        def draw():
            codes = make.random.integers(low, high + 1, shape)
            return codes * scale if real else codes + zero_point

        return make.input(
            shape, {} if real else {"scale": scale, "zero_point": zero_point}, draw=draw
        )

    inputs = [
        given([1, boxes, make.pick("width", [4, 4, 6])], -100, 100, 0.0213, 120),
        given([1, boxes, classes + make.between(0, 1)], 0, 16, 1 / 16, 3),
        given([boxes, 4], 60, 160, 0.0041),
    ]
    options = {
        "max_detections": most,
        "max_classes_per_detection": each,
        "use_regular_nms": regular,
        "num_classes": classes,
        "nms_score_threshold": make.between(0, 14) / 16,
        "nms_iou_threshold": make.random.uniform(0.1, 0.7),
        **{f"{name}_scale": make.random.uniform(4, 12) for name in "yxhw"},
        **make.pick("per_class", [{}, {"detections_per_class": make.between(1, 3)}]),
    }
    shapes = [1, most * each, 4], [1, most * each], [1, most * each], [1]
    outputs = [make.output(shape, dtype="float32") for shape in shapes]
    # TensorFlow Lite Micro writes past its outputs if a box has several classes.
    oracle = oracles.MICRO if real and each == 1 else oracles.LITERT
    oracle = with_zeros_past_the_count(oracle, each, classes)
    return Layer(inputs, outputs, options, oracle, steep=True, operator=OPERATOR)


@cases(OPERATOR, "float32 uint8", SUITE)
def test_detector(make):
    return detector(make)


def detect(runner, scores, anchors, **changes):
    """Each box is just its anchor. The outputs are declared as converters declare them."""
    options = detector(Maker(0, OPERATOR, "float32")).options | {
        "max_detections": 2,
        "max_classes_per_detection": 1,
        "num_classes": 1,
        "nms_score_threshold": 0.5,
        "nms_iou_threshold": 0.5,
    }
    inputs = [np.zeros((1, len(scores), 4)), np.reshape(scores, (1, -1, 1)), anchors]
    inputs = [Tensor(values, "float32") for values in inputs]
    outputs = [Tensor.empty([], "float32") for _ in range(4)]
    found = runner.run_many(OPERATOR, inputs, outputs, options | changes)
    return [tensor.values[0].tolist() for tensor in found]


def test_a_score_and_an_overlap_may_equal_their_thresholds(runner):
    found = detect(runner, [0.5, 0.75], [[1, 1, 2, 2], [1, 0.5, 2, 1]])
    assert found == [[[0, 0, 2, 1], [0, 0, 2, 2]], [0, 0], [0.75, 0.5], 2]


def test_a_score_of_nan_is_passed_over(runner):
    found = detect(runner, [np.nan, 1], [[1, 1, 2, 2], [5, 5, 2, 2]])
    assert found == [[[4, 4, 6, 6], [0, 0, 0, 0]], [0, 0], [1, 0], 1]


@pytest.mark.parametrize(
    ("anchors", "changes", "message"),
    [
        (1, {"num_classes": 2}, "with 1 on axis 2; it needs 2"),
        (2, {}, "with 2 on axis 0; it needs 1"),
        (1, {"max_classes_per_detection": 0}, "max_classes_per_detection is 0; it needs 1 or more"),
        (1, {"max_detections": 2**30}, "would take more than"),
        (1, {"nms_iou_threshold": 1.5}, "nms_iou_threshold is"),
        (1, {"h_scale": 0}, "h_scale is 0"),
    ],
)
def test_refusals(runner, anchors, changes, message):
    with pytest.raises(PrepareError, match=message):
        detect(runner, [1], np.ones((anchors, 4)), **changes)
