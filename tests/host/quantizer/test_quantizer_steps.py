"""The quantizer's steps, one at a time."""

import itertools
import json

import numpy as np
import pytest
from support import ROOT, float_nets
from support.float_nets import Net, answers, normal_samples

from arenite.frontends.tflite.reader import parse_model
from arenite.frontends.tflite.writer import write_model
from arenite.ir.linear import LINEAR
from arenite.quantizer import portability
from arenite.quantizer.design import Design
from arenite.quantizer.editing import compacted, values_of
from arenite.quantizer.equalising import equalised
from arenite.quantizer.layers import Patches, as_matrices, as_weights, group_count
from arenite.quantizer.machine import Machine
from arenite.quantizer.mixing import least_noise
from arenite.quantizer.observing import observe
from arenite.quantizer.ranges import Ranges
from arenite.quantizer.rounding import Moments, rounded
from arenite.quantizer.tidying import tidied, with_shapes


def design_of(model, inputs):
    graph = tidied(parse_model(model))
    return Design(graph, observe(graph, zip(*inputs, strict=True), False), "int8")


@pytest.mark.parametrize("name", ["inverted_residual", "unet", "attention", "recurrent"])
def test_tidying_and_equalising_keep_the_float_answers(name):
    model = getattr(float_nets, name)()
    inputs = normal_samples(model, 8)
    design, scaled = equalised(design_of(model, inputs))
    assert scaled or name in ("attention", "recurrent")
    found = answers(write_model(compacted(design.graph)), inputs)
    for ours, theirs in zip(found, answers(model, inputs), strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize(
    ("operator", "count", "options", "tied", "fixed"),
    [  # from TensorFlow Lite's specification of 8-bit quantization
        ("ADD", 2, {}, (), None),
        ("MUL", 2, {}, (), None),
        ("LEAKY_RELU", 1, {"alpha": 0.1}, (), None),
        ("MAXIMUM", 2, {}, ((0, 1, 2),), None),
        ("CONCATENATION", 2, {}, ((0, 1, 2),), None),
        ("MAX_POOL_2D", 1, {}, ((0, 1),), None),
        ("AVERAGE_POOL_2D", 1, {}, ((0, 1),), None),
        ("SPACE_TO_DEPTH", 1, {"block_size": 2}, ((0, 1),), None),
        ("LOGISTIC", 1, {}, (), (1 / 256, -128)),
        ("SOFTMAX", 1, {}, (), (1 / 256, -128)),
        ("TANH", 1, {}, (), (1 / 128, 0)),
        ("L2_NORMALIZATION", 1, {}, (), (1 / 128, 0)),
        ("LOG_SOFTMAX", 1, {}, (), (16 / 256, 127)),
    ],
)
def test_the_kernels_give_the_specifications_rules(operator, count, options, tied, fixed):
    net = Net()
    inputs = [net.real(1, 2, 2, 3) for _ in range(count)]
    model = net.returns(net.op(operator, *inputs, **options)).tflite()
    design = design_of(model, normal_samples(model, 1))
    rule = design.rule(design.nodes[0], "int8")
    assert (rule.tied, rule.fixed and rule.fixed[1:]) == (tied, fixed)


def test_no_type_is_used_that_tflite_micro_lacks_and_arenite_has():
    theirs = json.loads((ROOT / "tools/micro_coverage.json").read_text())
    only_int8 = {name for name, types in theirs.items() if "int8" in types and "int16" not in types}
    avoided = {*portability.NO_INT16, *portability.UNSAFE}
    # arenite has no int16 form of the first four either, and the last has state.
    assert only_int8 - avoided <= {
        *("ELU", "HARD_SWISH", "L2_NORMALIZATION", "LOG_SOFTMAX", "CIRCULAR_BUFFER")
    }
    assert [theirs[name] for name in portability.ONLY_FLOAT32] == [["float32"]] * 4


@pytest.mark.parametrize("padding", ["SAME", "VALID"])
@pytest.mark.parametrize(
    ("operator", "shape", "options"),
    [
        ("CONV_2D", (6, 3, 2, 2), {"stride_h": 2, "dilation_w_factor": 2}),
        ("DEPTHWISE_CONV_2D", (1, 2, 3, 8), {"stride_w": 3, "depth_multiplier": 2}),
        ("TRANSPOSE_CONV", (3, 4, 3, 4), {"stride_h": 2, "stride_w": 2}),
    ],
)
def test_matrices_times_patches_give_the_kernels_sums(operator, shape, options, padding):
    net = Net()
    inputs = [net.real(2, 5, 6, 4), net.floats(net.random.normal(size=shape))]
    if operator == "TRANSPOSE_CONV":
        size = [2, 10, 12, 3] if padding == "SAME" else [2, 12, 13, 3]
        inputs = [net.constant(size), *inputs[::-1]]
    model = net.returns(
        net.op(operator, *inputs, dtype="float32", padding=padding, **options)
    ).tflite()
    graph, ((source,),) = with_shapes(parse_model(model)), normal_samples(model, 1)
    (node,), machine = graph.main.nodes, Machine(graph)
    given = [machine.read(machine.start([source]), tensor) for tensor in node.inputs]
    weights, patches = values_of(graph.tensors[node.inputs[1]]), Patches(node, given)
    matrices = as_matrices(node, weights, group_count(node, shape, source.shape))
    rows = patches.of(given[LINEAR[operator].source], np.arange(len(patches)))
    sums = np.einsum("grd,god->rgo", rows, matrices)
    np.testing.assert_allclose(sums.ravel(), answers(model, [[source]])[0].ravel(), atol=1e-4)
    np.testing.assert_array_equal(as_weights(node, matrices, shape), weights)


def test_rounding_makes_up_for_its_errors_where_inputs_go_together():
    random = np.random.default_rng(0)
    weights = random.normal(size=(1, 8, 24))
    inputs = random.normal(size=(1, 2000, 6)) @ random.normal(size=(6, 24))
    inputs += 0.1 * random.normal(size=inputs.shape)
    errors = []
    for with_covariances in (False, True):
        moments = Moments(weights, with_covariances)
        moments.add(inputs, inputs)
        codes, scales = rounded(moments, "int4", np.zeros(1), shared=False)
        assert -8 <= codes.min() <= codes.max() <= 7
        errors.append(np.square(inputs[0] @ (codes * scales - weights)[0].T).mean())
    assert errors[1] < errors[0] / 5


def test_a_range_ends_where_its_reader_is_flat():
    net = Net()
    model = net.returns(net.op("LOGISTIC", net.real(1, 50))).tflite()
    design = design_of(model, [100 * each for each in normal_samples(model, 4)])
    # The function is a quarter of a step from its ends at the logarithm of 4 * 255.
    low, high = Ranges(design)[design.graph.main.inputs[0]]
    assert (low, high) == pytest.approx((-np.log(1020), np.log(1020)), abs=0.2)


def test_the_knapsack_finds_what_trying_every_mix_does():
    random = np.random.default_rng(0)
    noises, savings = (
        dict(enumerate(random.uniform(size=7))),
        dict(enumerate(random.integers(1, 500, 7))),
    )
    mixes = [mix for size in range(8) for mix in itertools.combinations(range(7), size)]
    for needed in (1, 300, 900):
        enough = [mix for mix in mixes if sum(map(savings.get, mix)) >= needed]
        assert tuple(least_noise(noises, savings, needed)) == min(
            enough, key=lambda mix: sum(map(noises.get, mix))
        )
    assert len(least_noise(noises, savings, 5000)) == 7
