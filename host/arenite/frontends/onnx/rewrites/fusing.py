"""Folds scales, offsets and activations into the layers beside them."""

from collections import Counter

import numpy as np

from arenite.arrays import Array
from arenite.frontends.onnx.building.draft import Block, Step, Tensor
from arenite.ir.linear import LINEAR
from arenite.ir.operators import ENUMERATIONS, VALID

_CONVOLUTIONS = ("CONV_2D", "DEPTHWISE_CONV_2D")
ACTIVATION = "fused_activation_function"
_ACTIVATIONS = ("RELU", "RELU6", "RELU_N1_TO_1")
_ACTIVATED = (*LINEAR, "ADD", "SUB", "MUL", "AVERAGE_POOL_2D", "MAX_POOL_2D")


def fuse(main: Block) -> None:
    blocks = list(main.nested())
    readers = Counter(t for block in blocks for step in block.steps for t in step.inputs)
    readers.update(t for block in blocks for t in block.outputs)
    for block in blocks:
        own = set(block.steps)
        block.steps = [step for step in block.steps if not _absorbed(step, readers, own)]
    learned: set[Tensor] = set()  # the tensors that a layer with weights has had a part in
    for step in main.steps:
        if step.operator in LINEAR:
            while _takes_over_input(step, readers, learned):
                pass
        if step.operator in LINEAR or step.blocks or not learned.isdisjoint(step.inputs):
            learned.update(step.outputs)


def _absorbed(step: Step, readers: Counter[Tensor], own: set[Step]) -> bool:
    """Whether an earlier layer has taken over its work, and its output."""
    if step.operator == "SLICE":
        return _crops_padding(step, readers, own)
    if step.operator not in (*_ACTIVATIONS, "ADD", "SUB", "MUL", "GATHER"):
        return False
    layer = last = _only_source(step, readers, own)
    while layer and step.operator != "GATHER" and _keeps_channels(layer):
        layer = _only_source(layer, readers, own)
    if not (layer and last) or layer.options.get(ACTIVATION) or layer.inputs[-1].dtype != "float32":
        return False
    if step.operator in _ACTIVATIONS:
        if layer.operator not in _ACTIVATED:
            return False
        layer.options[ACTIVATION] = ENUMERATIONS[ACTIVATION].index(step.operator)
    elif not (layer.operator in LINEAR and _folded(step, layer)):
        return False
    last.write(*step.outputs)
    return True


def _crops_padding(step: Step, readers: Counter[Tensor], own: set[Step]) -> bool:
    """For a causal convolution that is written as a padded one whose end is cut off."""
    layer = _only_source(step, readers, own)
    if not layer or layer.operator not in _CONVOLUTIONS or layer.options["padding"] != VALID:
        return False
    if not (pad := _only_source(layer, readers, own)) or pad.operator != "PAD":
        return False
    start, result = np.asarray(step.inputs[1].data), step.outputs[0]
    cropped = np.stack([start, np.subtract(layer.outputs[0].shape, result.shape) - start], axis=1)
    strides = [[1], [layer.options["stride_h"]], [layer.options["stride_w"]], [1]]
    pads = pad.inputs[1].data - cropped * strides
    if cropped[[0, 3]].any() or pads.min() < 0:
        return False
    pad.inputs[1] = result.draft.integers(pads)
    pad.outputs[0].shape = tuple((pad.inputs[0].shape + pads.sum(axis=1)).tolist())
    layer.write(result)
    return True


def _takes_over_input(layer: Step, readers: Counter[Tensor], learned: set[Tensor]) -> bool:
    """Folds in a scale or an offset that comes before it, as a batch norm after an activation does.
    One that normalises the model's input stays, since quantizing needs its even ranges."""
    is_unpadded = layer.operator == "CONV_2D" and layer.options["padding"] == VALID
    step = layer.inputs[0].made_by("ADD", "MUL")
    if not (step and (is_unpadded or layer.operator == "FULLY_CONNECTED")):
        return False
    (source, operand), weights, bias = step.inputs, layer.inputs[1], _bias(layer)
    if weights.data is None or operand.data is None or bias is None or weights.scales is not None:
        return False
    if (
        source not in learned
        or readers[step.outputs[0]] > 1
        or step.options.get(ACTIVATION)
        or source.shape != step.outputs[0].shape
        or operand.shape not in ((), source.shape[-1:])
        or weights.shape[-1] % operand.data.size
        or not np.isfinite(operand.data).all()
    ):
        return False
    products = weights.data * np.resize(operand.data, weights.shape[-1])
    if step.operator == "MUL":
        _replace(layer, products, None, bias)
    else:
        _replace(layer, weights.data, None, bias + products.reshape(len(bias), -1).sum(axis=1))
    layer.inputs[0] = source
    return True


def _bias(layer: Step) -> Array | None:
    """None if it is not constant."""
    given = layer.inputs[LINEAR[layer.operator].bias :]
    return given[0].data if given else np.zeros(layer.inputs[1].shape[0], "float32")


def _replace(layer: Step, weights: Array, scales: Array | None, bias: Array) -> None:
    """With new constants, since other layers may share the old ones."""
    old = layer.inputs[1]
    if weights is not old.data:
        old.draft.name = old.name
        layer.inputs[1] = old.draft.constant(weights, scales)
    old.draft.name = f"{old.name}:bias"
    layer.inputs[LINEAR[layer.operator].bias :] = [old.draft.constant(bias)]


def _only_source(step: Step, readers: Counter[Tensor], own: set[Step]) -> Step | None:
    """The step that writes its first input, if nothing else reads that."""
    tensor = step.inputs[0]
    return tensor.producer if readers[tensor] == 1 and tensor.producer in own else None


def _keeps_channels(step: Step) -> bool:
    is_view = step.operator in ("RESHAPE", "SLICE")
    return is_view and step.inputs[0].shape[-1:] == step.outputs[0].shape[-1:]


def _folded(step: Step, layer: Step) -> bool:
    """For a step that scales, offsets or reorders each channel by a constant."""
    weights, operand, bias = layer.inputs[1], step.inputs[1].data, _bias(layer)
    shape, axis = step.inputs[0].shape, LINEAR[layer.operator].axis
    if weights.data is None or operand is None or bias is None or operand.ndim > 1:
        return False
    data, scales = weights.data, weights.scales
    if step.operator == "GATHER":
        is_grouped = data.shape[-1] != layer.inputs[LINEAR[layer.operator].source].shape[-1]
        is_plain = axis == 0 and not (is_grouped and layer.operator == "CONV_2D")
        if not is_plain or step.options["axis"] != len(shape) - 1 or operand.size != shape[-1]:
            return False
        data, bias = data[operand], bias[operand]
        scales = None if scales is None else scales[operand]
    elif step.outputs[0].shape != shape or not np.isfinite(operand).all():
        return False
    elif step.operator == "MUL":
        factors = _along(operand, axis, data.ndim)
        data, bias = data * factors, bias * operand
        scales = None if scales is None else scales * np.where(factors == 0, 1, abs(factors))
    else:
        bias = bias + operand if step.operator == "ADD" else bias - operand
    _replace(layer, data, scales, bias)
    return True


def _along(vector: Array, axis: int, rank: int) -> Array:
    return vector.reshape([-1 if k == axis else 1 for k in range(rank)])
