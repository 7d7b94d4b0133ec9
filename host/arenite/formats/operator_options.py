"""Built-in operators' options: their tables in the .tflite schema, and their order for C."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from arenite.arrays import convert
from arenite.errors import InputError
from arenite.graph import TYPES, Node

_ACTIVATION = "fused_activation_function"
_NAMED = {
    _ACTIVATION: ("NONE", "RELU", "RELU_N1_TO_1", "RELU6", "TANH", "SIGN_BIT"),
    "padding": ("SAME", "VALID"),
}


@dataclass(frozen=True)
class Schema:
    table: str
    fields: dict[str, Any]  # with defaults: an int, a float, a str, or a tuple, which goes last

    @property
    def number(self) -> int:
        from tflite.BuiltinOptions import BuiltinOptions

        return int(getattr(BuiltinOptions, self.table))


def _ints(table: str, *names: str) -> Schema:
    return Schema(table, dict.fromkeys(names, 0))


_WINDOW = {"padding": 0, "stride_w": 1, "stride_h": 1, _ACTIVATION: 0}
_CONV = _WINDOW | {"dilation_w_factor": 1, "dilation_h_factor": 1}
_POOL = Schema("Pool2DOptions", _WINDOW | {"filter_width": 1, "filter_height": 1})

SCHEMAS = {
    "ADD": _ints("AddOptions", _ACTIVATION),
    "AVERAGE_POOL_2D": _POOL,
    "CALL_ONCE": _ints("CallOnceOptions", "init_subgraph_index"),
    "CONCATENATION": _ints("ConcatenationOptions", "axis", _ACTIVATION),
    "CONV_2D": Schema("Conv2DOptions", _CONV),
    "DEPTHWISE_CONV_2D": Schema("DepthwiseConv2DOptions", _CONV | {"depth_multiplier": 1}),
    "FULLY_CONNECTED": _ints(
        "FullyConnectedOptions", _ACTIVATION, "weights_format", "keep_num_dims"
    ),
    "GATHER": _ints("GatherOptions", "axis", "batch_dims"),
    "IF": _ints("IfOptions", "then_subgraph_index", "else_subgraph_index"),
    "LEAKY_RELU": Schema("LeakyReluOptions", {"alpha": 0.0}),
    "MAX_POOL_2D": _POOL,
    "MEAN": _ints("ReducerOptions", "keep_dims"),
    "MUL": _ints("MulOptions", _ACTIVATION),
    "PACK": _ints("PackOptions", "values_count", "axis"),
    "RESHAPE": Schema("ReshapeOptions", {"new_shape": ()}),
    "RESIZE_NEAREST_NEIGHBOR": _ints(
        "ResizeNearestNeighborOptions", "align_corners", "half_pixel_centers"
    ),
    "SHAPE": Schema("ShapeOptions", {"out_type": TYPES.index("int32")}),
    "SOFTMAX": Schema("SoftmaxOptions", {"beta": 1.0}),
    "SPLIT": _ints("SplitOptions", "num_splits"),
    "SPLIT_V": _ints("SplitVOptions", "num_splits"),
    "SQUEEZE": Schema("SqueezeOptions", {"squeeze_dims": ()}),
    "STRIDED_SLICE": _ints(
        "StridedSliceOptions",
        *("begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask", "offset"),
    ),
    "SUB": _ints("SubOptions", _ACTIVATION),
    "SUM": _ints("ReducerOptions", "keep_dims"),
    "UNPACK": _ints("UnpackOptions", "num", "axis"),
    "VAR_HANDLE": Schema("VarHandleOptions", {"container": "", "shared_name": ""}),
    "WHILE": _ints("WhileOptions", "cond_subgraph_index", "body_subgraph_index"),
}


def camel_case(name: str) -> str:
    return name.title().replace("_", "")


def option(node: Node, name: str) -> Any:
    """With its default, if it is left out."""
    given = node.options if isinstance(node.options, Mapping) else {}
    return given.get(name, SCHEMAS[node.operator].fields[name])


def checked_options(
    operator: str, given: Mapping[str, Any] | bytes | None
) -> Mapping[str, Any] | bytes:
    """Options as a user wrote them, in the form that a file's are read into."""
    if isinstance(given, bytes) and operator not in SCHEMAS:
        return given
    fields = SCHEMAS[operator].fields if operator in SCHEMAS else {}
    if isinstance(given, bytes) or set(given or ()) - set(fields):
        takes = f"the options {', '.join(fields)}" if fields else "no named options"
        raise InputError(f"{operator} was given {given!r}; it takes {takes}.")
    try:
        return {n: _checked(n, (given or {}).get(n, d), type(d)) for n, d in fields.items()} or b""
    except (TypeError, ValueError):
        names = (f"; {n} is one of {', '.join(_NAMED[n])}" for n in fields if n in _NAMED)
        raise InputError(
            f"{operator} was given {given!r}; its options are numbers{''.join(names)}."
        ) from None


def _checked(name: str, value: Any, kind: type) -> Any:
    if isinstance(value, str) and value in _NAMED.get(name, ()):
        return _NAMED[name].index(value)
    if kind is str:
        return value
    return kind(convert(value, np.float32 if kind is float else np.int32).tolist())


def packed_options(node: Node) -> bytes:
    """What prepare is given: four bytes for each number, or a custom operator's own bytes."""
    if node.operator not in SCHEMAS:
        return node.options if isinstance(node.options, bytes) else b""
    return b"".join(
        np.array(option(node, name), "<f4" if isinstance(default, float) else "<i4").tobytes()
        for name, default in SCHEMAS[node.operator].fields.items()
        if not isinstance(default, str)
    )
