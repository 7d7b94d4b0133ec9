"""The `channels` pass, on int4 weights. test_passes.py has the rest."""

from dataclasses import replace

import numpy as np
from support.networks import Network
from support.programs import checked_program

from arenite.arrays import from_bytes, pack_int4


def test_dead_channels_are_dropped_from_int4_layers():
    net = Network(1, "int8", (1, 6, 6, 3), zero_point=-128)
    fixed = {"taps": (3, 3), "strides": (1, 1), "activation": 0}
    first = net.window("CONV_2D", net.input, channels=15, **fixed)
    middle = net.window("DEPTHWISE_CONV_2D", first, padding=1, **fixed)
    last = net.window("CONV_2D", middle, channels=7, taps=(1, 1), activation=0)
    for number, (node, *_) in enumerate(net.draft.nodes):
        spec = net.spec(node.inputs[1])
        values = from_bytes(spec.data, "int8", spec.shape) >> 4
        if number == 0:
            values[np.arange(15) % 4 != 1] = 0
        scales = tuple(16 * scale for scale in spec.quantization.scales)
        found = replace(spec.quantization, scales=scales)
        narrow = replace(spec, dtype="int4", data=pack_int4(values), quantization=found)
        net.draft.tensors[node.inputs[1]] = narrow
    tuned = checked_program(net.finish(last))
    weights = [tuned.graph.tensors[node.inputs[1]] for node in tuned.graph.main.nodes]
    assert [spec.shape for spec in weights] == [(4, 3, 3, 3), (1, 3, 3, 4), (7, 1, 1, 4)]
    assert {spec.dtype for spec in weights} == {"int4"}
