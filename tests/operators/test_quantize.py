import oracles
from cases import Layer, cases


@cases("QUANTIZE", "float32 int8 uint8 int16 int32", suite={})
def test_quantize(make):
    """tools/record_suite.py sweeps the pairs of types for the built-in suite."""
    pairs = oracles.MICRO_QUANTIZES | oracles.LITERT_QUANTIZES
    result = make.pick("result", sorted(b for a, b in pairs if a == make.dtype and b != "int32"))
    shape = make.pick("shape", [make.shape(), [1, 5, 7, 9]])
    source = make.input(shape, {"scale": 1e-3}) if make.dtype == "int32" else make.source(shape)
    oracle = oracles.LITERT if (make.dtype, result) in oracles.LITERT_QUANTIZES else oracles.MICRO
    return Layer(
        [source], [make.output(source.shape, make.encoding(dtype=result), result)], oracle=oracle
    )


@cases("DEQUANTIZE", "int8 uint8 int16", suite={})
def test_dequantize(make):
    source = make.source(make.pick("shape", [make.shape(), [1, 5, 7, 9]]))
    return Layer(
        [source], [make.output(source.shape, dtype="float32")], oracle=oracles.MICRO, tolerance=0
    )
