"""The Signal operators that cut a stream into frames, and join frames again."""

import numpy as np
import oracles
import pytest
from cases import Layer, cases

from arenite import PrepareError, SingleOpModel, Tensor


def micro_with_zeros(unready):
    """TensorFlow Lite Micro leaves stale memory in a frame that is not ready, where we write zeros.

    `unready` takes the invoke's number and outputs, and gives an index of those frames.
    """

    def run(graph, turns):
        answers = oracles.MICRO.answers(graph, turns)
        for turn, outputs in enumerate(answers):
            outputs[0][unready(turn, outputs)] = 0
        return answers

    return oracles.Oracle(oracles.MICRO.name, oracles.MICRO.credit, run)


@cases("SignalFramer", "int16")
def test_framer(make):
    source = make.source([*make.shape(0, 2), make.between(1, 3) * make.between(1, 6)], {})
    *outer, length = source.shape
    step = make.pick("step", [n for n in range(1, length + 1) if length % n == 0])
    prefill, frames = make.pick("prefill", [False, True]), length // step
    size = make.between(step if prefill else 1, 4 * step)

    def unready(turn, _):
        arrived = (turn * frames + 1 + np.arange(frames)) * step
        return ..., (arrived < size) & (not prefill), slice(None)

    return Layer(
        [source],
        [make.moved(source, [*outer, frames, size]), make.output([], dtype="bool")],
        {"frame_size": size, "frame_step": step, "prefill": prefill},
        micro_with_zeros(unready),
        invokes=6,
    )


@cases("SignalDelay", "int16")
def test_delay(make):
    source = make.source(make.shape(1, 3), {})
    options = {"delay_length": make.between(0, 3 * source.shape[-1])}
    return Layer([source], [make.moved(source, source.shape)], options, invokes=6)


@cases("SignalStacker", "int16")
def test_stacker(make):
    source = make.source([make.between(1, 7)], {})
    (channels,), (left, right) = source.shape, make.between(0, 3, 2)
    return Layer(
        [source],
        [make.moved(source, [channels * (left + 1 + right)]), make.output([], dtype="bool")],
        {
            "num_channels": channels,
            "stacker_left_context": left,
            "stacker_right_context": right,
            "stacker_step": make.between(1, left + 1 + right),
        },
        micro_with_zeros(lambda _, outputs: ~outputs[1]),
        invokes=9,
    )


@cases("SignalOverlapAdd", "int16 float32")
def test_overlap_add(make):
    source = make.source([*make.shape(1, 3), make.between(1, 12)], {})
    *outer, frames, size = source.shape
    step = make.between(1, size)
    output = make.moved(source, [*outer, frames * step])
    return Layer([source], [output], {"T": make.dtype, "frame_step": step}, tolerance=0, invokes=5)


@cases("SignalWindow", "int16")
def test_window(make):
    source = make.source([*make.shape(0, 2), make.between(1, 20)], {})
    weights = make.input(source.shape[-1:], {})
    weights = make.pick("weights", [weights, Tensor.constant(weights.values)])
    options = {"shift": make.pick("shift", [0, 12, 14, 15, 31])}
    return Layer([source, weights], [make.moved(source, source.shape)], options)


def stacking(left, right, step, channels=1):
    return {
        "num_channels": channels,
        "stacker_left_context": left,
        "stacker_right_context": right,
        "stacker_step": step,
    }


def test_a_stacker_skips_frames_when_its_step_is_longer_than_its_context(runner):
    model = SingleOpModel(
        "SignalStacker", stacking(1, 0, 3), target=runner.target, kernels=runner.kernels
    )
    model.add_input([1], "int16"), model.add_output([2], "int16"), model.add_output([], "bool")
    stacks = []
    for frame in range(1, 8):
        model.populate(0, [frame])
        model.invoke()
        if model.extract(2):
            stacks.append(model.extract(1).tolist())
    assert stacks == [[1, 1], [3, 4], [6, 7]]


@pytest.mark.parametrize(
    ("operator", "shape", "options", "words"),
    [
        ("SignalFramer", [8], {"frame_size": 8}, "frame_step is 0; it needs 1 or more"),
        ("SignalFramer", [8], {"frame_size": 6, "frame_step": 3}, "needs a multiple of 3"),
        ("SignalFramer", [8], {"frame_size": 2, "frame_step": 4, "prefill": 1}, "frame_size is 2"),
        ("SignalFramer", [1] * 6, {"frame_size": 2, "frame_step": 1}, "it needs 6 or less"),
        ("SignalDelay", [], {"delay_length": 1}, "it needs rank 1"),
        ("SignalDelay", [4], {"delay_length": -1}, "delay_length is -1"),
        ("SignalDelay", [4, 1], {"delay_length": 2**30}, "would take more than"),
        ("SignalStacker", [4], stacking(1, 1, 1, channels=5), "4 elements; it needs 5"),
        ("SignalStacker", [1], stacking(1, 1, 0), "stacker_step is 0"),
        ("SignalStacker", [4], stacking(2**31 - 1, 2**31 - 1, 1, 4), "would take more than"),
        ("SignalOverlapAdd", [4], {"frame_step": 2}, "it needs rank 2"),
        ("SignalOverlapAdd", [1, 4], {"frame_step": 5}, "frame_step is 5; it needs 4 or less"),
    ],
)
def test_refusals(runner, operator, shape, options, words):
    model = SingleOpModel(operator, options, target=runner.target, kernels=runner.kernels)
    model.add_input(shape, "int16"), model.add_output(None, "int16")
    if operator in ("SignalFramer", "SignalStacker"):
        model.add_output([], "bool")
    with pytest.raises(PrepareError, match=words):
        model.invoke()


@pytest.mark.parametrize(
    ("weights", "shift", "words"),
    [(3, 0, "needs a multiple of 3"), (0, 0, "0 elements"), (4, 32, "shift is 32")],
)
def test_a_window_must_fit(runner, weights, shift, words):
    frame = Tensor(np.zeros(8, "int16"))
    with pytest.raises(PrepareError, match=words):
        runner.run("SignalWindow", frame, np.ones(weights, "int16"), shift=shift)
