from cases import Layer, cases, encoding_of

SUITE = {"layer_{op}_{type}": {}, "layer_{op}_int8_long": {"types": "int8", "shape": [3, 101]}}


@cases("RELU RELU6 LEAKY_RELU", "int8 uint8 float32", SUITE)
def test_relu(make):
    source = make.source(make.pick("shape", [make.shape(), [1, 5, 7, 9]]))
    result, options = make.near(source), {}
    if make.operator == "LEAKY_RELU":
        options = {"alpha": make.pick("alpha", [0.01, 0.1, 0.2, 1.5, -0.5])}
    elif make.operator == "RELU6" and make.dtype == "int8" and not make.harsh:
        result = encoding_of(source)  # TensorFlow Lite Micro does not requantize it
    return Layer([source], [make.output(source.shape, result)], options)
