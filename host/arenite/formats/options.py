"""Built-in operators' options: their tables in the .tflite schema, and their order for C."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from arenite.arrays import convert
from arenite.errors import InputError
from arenite.graph import Node

ACTIVATIONS = ("NONE", "RELU", "RELU_N1_TO_1", "RELU6", "TANH", "SIGN_BIT")
_ACTIVATION = "fused_activation_function"


@dataclass(frozen=True)
class Schema:
    table: str
    fields: dict[str, type]  # int, str, or tuple for a vector, which goes last

    @property
    def number(self) -> int:
        from tflite.BuiltinOptions import BuiltinOptions

        return int(getattr(BuiltinOptions, self.table))


def _ints(table: str, *names: str) -> Schema:
    return Schema(table, dict.fromkeys(names, int))


SCHEMAS = {
    "ADD": _ints("AddOptions", _ACTIVATION),
    "CALL_ONCE": _ints("CallOnceOptions", "init_subgraph_index"),
    "CONCATENATION": _ints("ConcatenationOptions", "axis", _ACTIVATION),
    "FULLY_CONNECTED": _ints(
        "FullyConnectedOptions", _ACTIVATION, "weights_format", "keep_num_dims"
    ),
    "GATHER": _ints("GatherOptions", "axis", "batch_dims"),
    "IF": _ints("IfOptions", "then_subgraph_index", "else_subgraph_index"),
    "MUL": _ints("MulOptions", _ACTIVATION),
    "RESHAPE": Schema("ReshapeOptions", {"new_shape": tuple}),
    "SPLIT": _ints("SplitOptions", "num_splits"),
    "STRIDED_SLICE": _ints(
        "StridedSliceOptions",
        *("begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask", "offset"),
    ),
    "SUB": _ints("SubOptions", _ACTIVATION),
    "SUM": _ints("ReducerOptions", "keep_dims"),
    "VAR_HANDLE": Schema("VarHandleOptions", {"container": str, "shared_name": str}),
    "WHILE": _ints("WhileOptions", "cond_subgraph_index", "body_subgraph_index"),
}


def camel_case(name: str) -> str:
    return name.title().replace("_", "")


def option(node: Node, name: str) -> Any:
    """With the schema's default, if it is left out."""
    given = node.options if isinstance(node.options, Mapping) else {}
    return given.get(name, SCHEMAS[node.operator].fields[name]())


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
    options = {name: (given or {}).get(name, kind()) for name, kind in fields.items()}
    if options.get(_ACTIVATION) in ACTIVATIONS:
        options[_ACTIVATION] = ACTIVATIONS.index(options[_ACTIVATION])
    try:
        return {
            n: v if fields[n] is str else fields[n](convert(v, np.int32).tolist())
            for n, v in options.items()
        } or b""
    except (TypeError, ValueError):
        raise InputError(
            f"{operator} was given {given!r}; its options are whole numbers, and an activation is "
            f"one of {', '.join(ACTIVATIONS)}."
        ) from None


def packed_options(node: Node) -> bytes:
    """What prepare is given: an int32 for each number, or a custom operator's own bytes."""
    if isinstance(node.options, bytes):
        return b"" if node.operator in SCHEMAS else node.options
    values = [
        option(node, n) for n, kind in SCHEMAS[node.operator].fields.items() if kind is not str
    ]
    return b"".join(np.array(value, "<i4").tobytes() for value in values)
