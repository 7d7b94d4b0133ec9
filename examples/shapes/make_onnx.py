"""Makes a float ONNX model like one from PyTorch, and data for it, in the current folder.

It tells the same four shapes apart as make_model.py's. Its convolutions keep their seeded random
weights, and its last layer is fitted by least squares. It needs only onnx, numpy and arenite.
"""

import make_model
import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

import arenite

random = np.random.default_rng(0)
nodes, weights = [], []


def draw(count):
    """Real values with the channel first, as PyTorch has them, and their classes."""
    images, classes = make_model.draw(count)
    real = arenite.quantization.dequantize(images, **make_model.IMAGE)
    return real.transpose(0, 3, 1, 2), classes


def layer(operator, *constants, **attributes):
    """Adds a node that reads the one before it."""
    name = f"{operator.lower()}{len(nodes)}"
    stored = [
        numpy_helper.from_array(np.float32(c), f"{name}.{k}") for k, c in enumerate(constants)
    ]
    inputs = [nodes[-1].output[0] if nodes else "image", *(each.name for each in stored)]
    nodes.append(helper.make_node(operator, inputs, [name], **attributes))
    weights.extend(stored)


def convolution(*shape, **attributes):
    deviation = np.sqrt(2 / np.prod(shape[1:]))
    layer(
        "Conv", random.normal(0, deviation, shape), random.normal(0, 0.05, shape[0]), **attributes
    )
    layer("Relu")


def model(outputs):
    """The layers so far."""
    image = helper.make_tensor_value_info("image", TensorProto.FLOAT, (1, 1, 16, 16))
    result = helper.make_tensor_value_info(nodes[-1].output[0], TensorProto.FLOAT, (1, outputs))
    graph = helper.make_graph(nodes, "shapes", [image], [result], weights)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)


def features(images):
    interpreter = arenite.Interpreter(
        model_content=arenite.load(model(32).SerializeToString()).content
    )
    interpreter.allocate_tensors()
    (given,), (made,) = interpreter.get_input_details(), interpreter.get_output_details()
    for image in images:
        interpreter.set_tensor(given["index"], image[None])
        interpreter.invoke()
        yield [*interpreter.get_tensor(made["index"])[0], 1]


convolution(8, 1, 3, 3, pads=[1] * 4)
convolution(8, 1, 3, 3, pads=[1] * 4, strides=[2, 2], group=8)
convolution(32, 8, 1, 1)
layer("MaxPool", kernel_shape=[2, 2], strides=[2, 2])
layer("GlobalAveragePool")
layer("Flatten")

images, classes = draw(800)
found, wanted = np.array([*features(images)], float), 8 * np.eye(make_model.CLASSES)[classes]
fitted = np.linalg.solve(found.T @ found + 1e-2 * np.eye(found.shape[1]), found.T @ wanted)
layer("Gemm", fitted[:-1], fitted[-1])
layer("Softmax")

onnx.save(model(make_model.CLASSES), "shapes.onnx")
np.savez("calibration.npz", x=images[:200], y=classes[:200])
images, classes = draw(400)
np.savez("test.npz", x=images, y=classes)
