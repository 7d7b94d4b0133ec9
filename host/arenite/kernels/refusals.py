"""Puts the C library's refusals into words: the tensor, what it has, what it needs, the way out."""

import math
from collections import defaultdict
from typing import Any

import numpy as np

from arenite.arrays import integer_range
from arenite.errors import PrepareError
from arenite.ir.graph import TYPES, Graph, Node, Site, TensorSpec
from arenite.ir.operators import defaults_of, option_key
from arenite.native import STATUS_NAMES

_REQUANTIZE = "Quantize it as that tensor is, or put a QUANTIZE between them."
_RESHAPE = "Correct its shape."

# The fields are those of arn_error; `dtype`, `shape` and `place` are the tensor's.
_TEMPLATES = {
    "input_count": "it has {found} input(s); it needs {needed}.",
    "output_count": "it has {found} output(s); it needs {needed}.",
    "unsupported_type": "tensor {tensor} is {found}; it needs {needed}. {advice}",
    "type_mismatch": "tensor {tensor} is {found}; it needs to be {needed}, like tensor {other}. "
    "Convert it to {needed}.",
    "rank_too_high": "tensor {tensor} has rank {found}; it needs {needed} or less. "
    "Merge neighbouring axes.",
    "rank_mismatch": "tensor {tensor} has shape {shape}, of rank {found}; it needs rank {needed}. "
    + _RESHAPE,
    "shape_mismatch": "tensor {tensor} has shape {shape}, with {found} on axis {index}; it needs "
    "{needed} there. " + _RESHAPE,
    "negative_dimension": "tensor {tensor} has shape {shape}, with {found} on axis {index}; it "
    "needs 0 or more. Give the model a fixed shape.",
    "size_overflow": "tensor {tensor} would take more than {needed} bytes, which is the limit. "
    "Make it smaller.",
    "data_size": "tensor {tensor} holds {found} bytes; as {dtype} of shape {shape} it needs "
    "{needed}. The model is damaged: convert it again.",
    "not_constant": "tensor {tensor} gets its values at run time; it needs to be a constant. "
    "Store them in the model, or use Tensor.constant.",
    "element_count": "tensor {tensor} has {found} elements; it needs {needed}. " + _RESHAPE,
    "negative_padding": "tensor {tensor} holds the negative padding {found} at {place}; it needs "
    "0 or more. Use SLICE to crop.",
    "not_quantized": "tensor {tensor} is {dtype} with no scale; it needs a scale and a zero point.",
    "per_channel": "tensor {tensor} has {found} scales; it needs 1. Quantize it per tensor.",
    "bad_scale": "tensor {tensor} has scale {found}; it needs a positive, finite one.",
    "zero_point_range": "tensor {tensor} has zero point {found}; as {dtype} it needs one from "
    "{low} to {high}.",
    "scale_mismatch": "tensor {tensor} has scale {found}; it needs {needed}, like tensor {other}. "
    + _REQUANTIZE,
    "zero_point_mismatch": "tensor {tensor} has zero point {found}; it needs {needed}, like "
    "tensor {other}. " + _REQUANTIZE,
    "quantization_mismatch": "tensor {tensor} is {found}, and tensor {other} is {needed}. Give "
    "both the same scale and zero point, or neither.",
    "scale_ratio": "tensor {tensor} has scale {found}, at least 2^30 times finer than the "
    "{needed} of tensor {other}. Use a coarser scale.",
    "unsupported_option": "{option} is {found}, which this kernel does not take. Convert "
    "the model without it.",
    "out_of_range": "{subject} is {found}; it needs {needed} or {bound}.",
    "broadcast": "tensor {tensor} has a length of {found} where tensor {other} has {needed}; to "
    "broadcast, they need to be equal or 1.",
    "indivisible": "tensor {tensor} has a length of {found}; it needs a multiple of {needed}.",
    "scale_axis": "tensor {tensor} has {found} scales along axis {axis}; it needs 1, or {needed} "
    "along axis {index}. Quantize it per tensor or per output channel.",
    "window_size": "the window spans {found} on axis {index} of tensor {tensor}, which has "
    "{needed} there; it needs 1 to 2^24, and within the input if the padding is VALID.",
    "repeated_axis": "tensor {tensor} names axis {found} twice; it needs each axis once.",
    "not_variable": "tensor {tensor} holds the layer's state; it needs to be marked as a variable, "
    "and to have a fixed shape. Convert the model again.",
    "not_power_of_two": "{subject} is {found}; it needs a power of two. Convert the model again.",
    "unsupported_input": "it has the optional input {tensor}{role}, which this kernel does not "
    "take. Build the layer without it.",
    "zero_divisor": "it divides an integer by zero. Keep 0 out of its divisor.",
    "dynamic_full": "the dynamic part of the arena has {found} bytes, and this run needs "
    "{needed} or more. Raise dynamic-bytes, unless a tensor grows without end.",
    "iteration_limit": "the loop was still running at the limit of {needed} iterations. If it does "
    "end, raise max-iterations.",
    "no_value": "tensor {tensor} has no value yet. Set the input, or assign the variable, first.",
    "bad_strings": "tensor {tensor} does not hold well-formed strings for its shape.",
    "declined": "the kernel variant asked for does not take this node. Choose 'tuned' to have "
    "one picked.",
}
_FIXED = (
    "tensor {tensor} has {what} {found}; this operator needs {needed}. Convert the model again."
)
_ELEMENT_OVERFLOW = (
    "tensor {tensor} holds {found} at {place}, so the size overflows; it needs {needed} or less."
)
_LEFT_OUT = (
    "it leaves out input {index}{role}, which this kernel needs. Build the layer with it, or write "
    "the kernel and give --kernel-dir."
)
# What the inputs at these positions are for, where a layer comes in forms with and without them.
_ROLES = {
    "UNIDIRECTIONAL_SEQUENCE_LSTM": {
        **dict.fromkeys(
            (1, 5, 12), "the input gate, which a CIFG layer couples to the forget gate"
        ),
        **dict.fromkeys((9, 10, 11), "peephole connections"),
        **dict.fromkeys((16, 17), "a projection"),
        **dict.fromkeys((20, 21, 22, 23), "layer normalisation"),
    }
}


def _float_of(bits: int) -> float:
    """The float32 with these bits, in as few digits as identify it."""
    return float(str(np.uint32(bits & 0xFFFFFFFF).view(np.float32)))


def _values(status: str, error: Any) -> tuple[Any, Any]:
    """`found` and `needed`, from their encodings in abi/status.h."""
    found, needed = error.found, error.needed
    if status == "unsupported_type":
        *others, last = [name for bit, name in enumerate(TYPES) if needed >> bit & 1]
        return TYPES[found], f"{', '.join(others)} or {last}" if others else last
    if status == "type_mismatch":
        return TYPES[found], TYPES[needed]
    if status == "quantization_mismatch":
        return ("not quantized", "quantized")[found], ("not quantized", "quantized")[needed]
    if status in ("bad_scale", "scale_mismatch", "scale_ratio"):
        return _float_of(found), _float_of(needed)
    return found, needed


def _type_advice(graph: Graph, node: Node, spec: TensorSpec | None, needed: str) -> str:
    """The way out depends on what kind of model this is."""
    real = any(graph.tensors[tensor].dtype == "float32" for tensor in node.tensors)
    if spec and spec.quantization and spec.constant and real:
        return (
            "This layer has no hybrid (dynamic-range) form: convert the model with full-integer "
            "quantization, or with none."
        )
    if spec and spec.quantization and "float32" in needed:
        return "Leave this layer in float32, or write the kernel and give --kernel-dir."
    return "Change the model to use such a type, or write the kernel and give --kernel-dir."


def _left_out(node: Node, error: Any) -> int | None:
    """The position of a gap among the inputs, which their count would not explain."""
    if error.index >= 0:
        return int(error.index)
    rest = node.inputs[error.found :]
    if error.found < error.needed and any(tensor is not None for tensor in rest):
        return int(error.found)
    return None


def _option_fields(node: Node, error: Any) -> dict[str, Any]:
    """For an error about no tensor, whose index may be the key of an option."""
    for name, default in defaults_of(node.operator).items():
        if option_key(name) == error.index:
            found = _float_of(error.found) if isinstance(default, float) else error.found
            return {"option": name, "subject": name, "found": found}
    return {}


def _tensor_fields(graph: Graph, status: str, error: Any) -> dict[str, Any]:
    spec, label = graph.tensors[error.tensor], graph.label(error.tensor)
    fields: dict[str, Any] = {
        "tensor": label,
        "subject": f"a value of tensor {label}",
        "dtype": spec.dtype,
        "shape": "[set at run time]" if spec.dynamic else list(spec.shape),
        "axis": spec.quantization and spec.quantization.axis,
    }
    if status == "not_power_of_two" and error.index < 0:
        fields |= {"subject": f"the scale of tensor {label}", "found": _float_of(error.found)}
    if status == "zero_point_range":
        fields["low"], fields["high"] = integer_range(spec.dtype)
    if _is_element(spec, error.index):
        fields["place"] = "".join(f"[{i}]" for i in np.unravel_index(error.index, spec.shape))
    return fields


def _is_element(spec: TensorSpec | None, index: int) -> bool:
    """Whether the index is that of an element of a constant."""
    return bool(spec and spec.data and 0 <= index < math.prod(spec.shape))


def _template(status: str, spec: TensorSpec | None, error: Any) -> str:
    if status == "element_count" and spec is None:
        return "its condition has {found} elements; it needs 1."
    if status == "size_overflow" and _is_element(spec, error.index):
        return _ELEMENT_OVERFLOW
    if status in ("scale_mismatch", "zero_point_mismatch") and error.other < 0:
        return _FIXED.replace("{what}", "scale" if status == "scale_mismatch" else "zero point")
    return _TEMPLATES.get(status, "it failed with {status} (found {found}, needed {needed}).")


def prepare_error(graph: Graph, site: Site, error: Any) -> PrepareError:
    """`error` is an arn_error, from any target's prepare, or from a node that was running."""
    node = graph.node_at(site)
    spec = graph.tensors[error.tensor] if error.tensor >= 0 else None
    status = STATUS_NAMES.get(error.status, f"status {error.status}")
    found, needed = _values(status, error)
    template, index = _template(status, spec, error), error.index
    if status == "input_count" and (gap := _left_out(node, error)) is not None:
        template, index = _LEFT_OUT, gap
    role = _ROLES.get(node.operator, {}).get(index)

    fields: dict[str, Any] = defaultdict(lambda: "?")
    fields.update(status=status, found=found, needed=needed, index=index)
    fields.update(option="an option", subject="an option or an index", place=f"element {index}")
    fields["role"] = f" (for {role})" if role else ""
    fields["bound"] = "more" if error.found < error.needed else "less"
    fields.update(_tensor_fields(graph, status, error) if spec else _option_fields(node, error))
    if error.other >= 0:
        fields["other"] = graph.label(error.other)
    if status == "unsupported_type":
        fields["advice"] = _type_advice(graph, node, spec, needed)
    message = f"{graph.node_label(site)}: {template.format_map(fields)}"
    name = spec.name if spec else None
    return PrepareError(message, status, graph.node_number(site), name, found, needed)
