import numpy as np
import oracles
from cases import Layer, cases

SUITE = {
    "layer_{op}_{type}": {"types": "int8 uint8 float32"},
    "layer_{op}_int8_long": {"types": "int8", "shape": [3, 101], "other": [3, 101]},
    "op_{op}_float32": {"types": "float32", "shape": [3, 11], "other": [3, 11], "activation": 0},
    "op_{op}_int32": {"types": "int32", "shape": [3, 11], "other": [3, 1]},
    **{
        f"width_{{op}}_float32_{n}": {"types": "float32", "shape": [3, n], "other": [3, n]}
        for n in (1, 4, 17)
    },
}


@cases("ADD SUB MUL", "int8 uint8 int32 int64 float32", SUITE, common=True)
def test_arithmetic(make):
    source = make.source(make.pick("shape", [make.shape(), make.shape(), [1, 5, 7, 9]]))
    shape = list(source.shape)
    other = make.input(make.pick("other", [shape, shape, shape, shape[-1:], [*shape[:-1], 1], [1]]))
    inputs = [source, other][:: make.pick("side", [1, -1])]
    options, oracle = make.activation(), None
    if make.dtype in ("int32", "int64"):
        function = {"ADD": np.add, "SUB": np.subtract, "MUL": np.multiply}[make.operator]
        bounds = [(-(2**31), 2**31 - 1), (0, None), (-1, 1), (0, 6)][
            options["fused_activation_function"]
        ]
        oracle = oracles.formula(lambda a, b: np.clip(function(a, b), *bounds))
    return Layer(inputs, [make.output(shape, make.near(source))], options, oracle)
