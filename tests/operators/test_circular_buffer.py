from dataclasses import replace

import numpy as np
import oracles
import pytest
from cases import Layer, cases

from arenite import KernelError, SingleOpModel, Tensor


def last_frames(count):
    def run(graph, turns):
        frames = [np.zeros_like(turns[0][0])] * count + [inputs[0] for inputs in turns]
        return [[np.concatenate(frames[n + 1 : n + 1 + count], 1)] for n in range(len(turns))]

    return oracles.Oracle("numpy", "numpy", run)


@cases("CIRCULAR_BUFFER", "int8 int16 float32")
def test_circular_buffer(make):
    """TensorFlow Lite Micro keeps the history in the output, so there that must be a variable."""
    source = make.source(
        [make.pick("batches", [1, 1, 2]), 1, make.between(1, 3), make.between(1, 9)]
    )
    if source.shape[1] != 1:
        source = make.input([source.shape[0], 1, *source.shape[2:]])
    batches, _, width, depth = source.shape
    count = make.between(1, 5)
    output, oracle = make.moved(source, [batches, count, width, depth]), last_frames(count)
    if make.alone and (make.dtype, batches) == ("int8", 1) and make.pick("variable", [True, False]):
        output._spec, oracle = replace(output._spec, variable=True), oracles.MICRO
    return Layer([source], [output], {"cycles_max": 1}, oracle, tolerance=0, invokes=7)


def streaming(runner, cycles, verdict=False):
    model = SingleOpModel(
        "CIRCULAR_BUFFER", {"cycles_max": cycles}, target=runner.target, kernels=runner.kernels
    )
    model.add_input([1, 1, 1, 1], "int8"), model.add_output([1, 3, 1, 1], "int8")
    if verdict:
        model.add_output([1], "bool")
    return model


def test_it_also_takes_the_frames_of_invokes_that_it_stops(runner):
    model = streaming(runner, 2)
    for frame in 1, 3:
        model.populate(0, [frame])
        model.invoke()
        assert model.extract(1).ravel().tolist()[1:] == [frame - 1, frame]
        model.populate(0, [frame + 1])
        model.invoke()
        assert model.extract(1).ravel().tolist() == [frame - 1, frame, frame + 1]


def test_one_invoke_is_too_few_for_it(runner):
    frame, frames = (Tensor(np.zeros([1, count, 1, 1], "int8")) for count in (1, 3))
    with pytest.raises(KernelError, match="needs more input first"):
        runner.run("CIRCULAR_BUFFER", frame, output=frames, cycles_max=2)


def test_a_second_output_says_so_instead(runner):
    model, verdicts = streaming(runner, 3, verdict=True), []
    for _ in range(6):
        model.invoke()
        verdicts += model.extract(2).tolist()
    assert verdicts == [False, False, True] * 2
