import math

from cases import Layer, cases

SUITE = {
    "op_{op}_{type}": {"shape": [3, 11]},
    "op_{op}_int8_long": {"types": "int8", "shape": [300]},
}


@cases("HARD_SWISH", "int8 uint8 float32", SUITE)
def test_hard_swish(make):
    """The scales reach well to each side of those at which the gate's shift changes direction."""
    encoding = make.encoding(math.exp(make.random.uniform(-8, 3)))
    source = make.source(make.pick("shape", [make.shape(), [4, 128]]), encoding)
    return Layer([source], [make.output(source.shape, make.near(source, -3, 2))])
