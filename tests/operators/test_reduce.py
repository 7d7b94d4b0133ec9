import numpy as np
import oracles
from cases import Layer, cases, encoding_of


def reduced(make):
    source, keep = make.source(make.shape()), make.pick("keep", [False, True])
    some = make.random.permutation(len(source.shape))[: make.between(1, 2)].tolist()
    axes = make.pick("axes", [some, [1, 2] if len(source.shape) == 4 else some])
    shape = np.zeros(source.shape).sum(tuple(axes), keepdims=keep).shape
    result = make.pick("result", [encoding_of(source), make.near(source, -0.5, 0)])
    return [source, axes], [make.output(shape, result)], {"keep_dims": keep}


@cases("MEAN", "int8 uint8 float32", {"layer_{op}_{type}": {}})
def test_mean(make):
    return Layer(*reduced(make))


@cases("SUM", "int32 int64 float32", {"op_{op}_float32": {"types": "float32"}})
def test_sum(make):
    return Layer(*reduced(make), None if make.dtype == "float32" else oracles.LITERT)
