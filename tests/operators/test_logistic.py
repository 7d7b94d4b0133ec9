import math

from cases import Layer, cases

REAL = {
    "op_{op}_float32": {"types": "float32", "shape": [3, 11]},
    **{f"width_{{op}}_float32_{n}": {"types": "float32", "shape": [3, n]} for n in (1, 4, 17)},
}
QUANTIZED = {"layer_{op}_{type}": {}, "layer_{op}_int8_long": {"types": "int8", "shape": [3, 101]}}


def probabilities(make):
    least = {"int8": -128, "uint8": 0}.get(make.dtype)
    return {} if least is None else {"scale": 1 / 256, "zero_point": least}


@cases("LOGISTIC", "int8 uint8 float32", REAL | QUANTIZED)
def test_logistic(make):
    source = make.source(make.pick("shape", [make.shape(), [1, 5, 7, 9]]))
    return Layer([source], [make.output(source.shape, probabilities(make))])


@cases("SOFTMAX", "int8 uint8 float32", QUANTIZED)
def test_softmax(make):
    source = make.source(make.shape(), make.encoding(math.exp(make.random.uniform(-6, 1))))
    options = {"beta": make.pick("beta", [1.0, 1.0, 0.3, 2.5])}
    return Layer([source], [make.output(source.shape, probabilities(make))], options)


@cases("TANH", "float32", REAL)
def test_tanh(make):
    source = make.source(make.shape())
    return Layer([source], [make.output(source.shape)])


@cases("LOGICAL_NOT", "bool")
def test_logical_not(make):
    source = make.source(make.shape())
    return Layer([source], [make.output(source.shape)])
