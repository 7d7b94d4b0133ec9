"""Makes shapes.tflite, which tells a bar, a post, a slope and a ring apart in a 16 by 16 image.

The convolutions keep their seeded random weights, and the last layer is fitted by least squares.
It needs only arenite and numpy. usage: make_model.py [FILE [ZOOM [SEED]]]
"""

import sys
from pathlib import Path

import numpy as np

from arenite import Interpreter, SubgraphBuilder, Tensor, quantization

SIDE, CLASSES = 16, 4
IMAGE = {"scale": 1 / 255, "zero_point": -128}
random = np.random.default_rng(0)


def draw(count):
    """Noisy images with one shape each, anywhere near the middle, and their classes."""
    classes = np.arange(count) % CLASSES
    y, x = np.mgrid[:SIDE, :SIDE][:, None] - random.integers(5, 11, (2, count, 1, 1))
    strokes = np.choose(classes[:, None, None], [y, x, x - y, np.round(np.hypot(x, y)) - 4])
    images = random.uniform(0, 0.2, strokes.shape) + 0.8 * (strokes == 0)
    return quantization.quantize(images[..., None], "int8", **IMAGE), classes


def predict(model, images):
    """The model's real outputs."""
    interpreter = Interpreter(model_content=model)
    (given,), (made,) = interpreter.get_input_details(), interpreter.get_output_details()
    interpreter.resize_tensor_input(given["index"], images.shape)
    interpreter.allocate_tensors()
    interpreter.set_tensor(given["index"], images)
    interpreter.invoke()
    return quantization.dequantize(interpreter.get_tensor(made["index"]), *made["quantization"])


def make(zoom=1):
    """With a zoom, its images are that many times as wide and as tall."""
    net = SubgraphBuilder()
    tensor, scale = net.input("int8", (1, SIDE * zoom, SIDE * zoom, 1), **IMAGE), IMAGE["scale"]

    def result(low, high):
        nonlocal scale
        scale, zero_point = quantization.parameters(low, high, "int8")
        return Tensor.empty(None, "int8", scale=scale, zero_point=zero_point)

    def layer(operator, weights, bias, low, high, axis=0, **options):
        steps, scales = quantization.quantize_weights(weights, axis)
        weights = net.constant(steps, scale=scales, axis=axis)
        bias = net.constant(np.round(bias / scale / scales), "int32", scale=scale * scales)
        return net.op(operator, tensor, weights, bias, output=result(low, high), **options)

    def features(operator, shape, axis=0, **options):
        weights = random.normal(0, np.sqrt(2 * shape[axis] / np.prod(shape)), shape)
        bias = random.normal(0, 0.05, shape[axis])
        return layer(
            operator, weights, bias, 0, 3, axis, fused_activation_function="RELU", **options
        )

    if zoom > 1:
        window = dict.fromkeys(["filter_height", "filter_width", "stride_h", "stride_w"], zoom)
        tensor = net.op("AVERAGE_POOL_2D", tensor, **window)
    tensor = features("CONV_2D", (8, 3, 3, 1))
    tensor = features("DEPTHWISE_CONV_2D", (1, 3, 3, 8), axis=3, stride_h=2, stride_w=2)
    tensor = features("CONV_2D", (32, 1, 1, 8))
    tensor = net.op("MAX_POOL_2D", tensor, filter_height=2, filter_width=2, stride_h=2, stride_w=2)
    tensor = net.op("MEAN", tensor, net.constant([1, 2]), output=result(0, 1))

    images, classes = draw(800)
    images = images.repeat(zoom, 1).repeat(zoom, 2)
    found = np.c_[predict(net.returns(tensor).tflite(), images), np.ones(len(images))]
    ridge = 1e-2 * np.eye(found.shape[1])
    fitted = np.linalg.solve(found.T @ found + ridge, found.T @ (8 * np.eye(CLASSES)[classes]))
    tensor = layer("FULLY_CONNECTED", fitted[:-1].T, fitted[-1], -6, 14)
    return net.returns(net.op("SOFTMAX", tensor, output=result(0, 255 / 256))).tflite()


if __name__ == "__main__":
    path = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).with_name("shapes.tflite")
    zoom = int(sys.argv[2]) if sys.argv[2:] else 1
    random = np.random.default_rng(int(sys.argv[3]) if sys.argv[3:] else 0)
    path.write_bytes(make(zoom))
    images, classes = draw(400)
    images = images.repeat(zoom, 1).repeat(zoom, 2)
    right = predict(path.read_bytes(), images).argmax(1) == classes
    print(f"{path}: {right.sum()} of {right.size} new images right")
