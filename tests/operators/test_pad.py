import numpy as np
from cases import cases, encoding_of, moving

from arenite import Tensor


@cases("PAD PADV2", "any", suite={}, common=True)
def test_pad(make):
    """tools/record_suite.py sweeps ranks and widths for the built-in suite."""
    source = make.source(make.pick("shape", [make.shape(), make.shape(4, 4)]))
    paddings = np.reshape(make.between(0, 2, 2 * len(source.shape)), (-1, 2))
    if len(source.shape) == 4 and make.pick("spatial", [True, True, False]):
        paddings[[0, 3]] = 0
    fill, inputs = source.zero_point or 0, [source, np.int32(paddings)]
    if make.operator == "PADV2":
        least = {"int8": -128, "uint8": 0}.get(make.dtype, fill)
        fill = make.pick("fill", [fill, least, make.values([]).item()])
        inputs.append(Tensor.constant([fill], make.dtype, **encoding_of(source)))
    return moving(make, inputs, lambda x: np.pad(x, paddings, constant_values=fill))
