"""Element-wise operators and reductions. What is constant is computed at once."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from arenite.arrays import Array
from arenite.errors import InputError
from arenite.frontends.onnx.building.draft import Tensor, require_within_limits
from arenite.frontends.onnx.building.layouts import Layout, factored, is_interleaved
from arenite.frontends.onnx.building.values import (
    Value,
    constant,
    expanded,
    reshaped,
    stored,
    with_rank,
    without_axes,
)

Operand = Value | float
_NARROW_INTEGERS = ("int8", "uint8", "int16")  # whose kernels compute on quantized values only


def _quotient(a: Array, b: Array) -> Array:
    return a / b if a.dtype.kind == "f" else (a - np.fmod(a, b)) // b


_COMPARISONS: dict[str, Callable[..., Any]] = {
    "EQUAL": np.equal, "NOT_EQUAL": np.not_equal, "LESS": np.less, "LESS_EQUAL": np.less_equal,
    "GREATER": np.greater, "GREATER_EQUAL": np.greater_equal,
}  # fmt: skip
_FOLDS: dict[str, Callable[..., Any]] = _COMPARISONS | {
    "ABS": np.abs, "CEIL": np.ceil, "COS": np.cos, "EXP": np.exp, "FLOOR": np.floor, "LOG": np.log,
    "LOGICAL_NOT": np.logical_not, "NEG": np.negative, "ROUND": np.round, "SIGN": np.sign,
    "SIN": np.sin, "SQRT": np.sqrt, "TANH": np.tanh, "RSQRT": lambda x: 1 / np.sqrt(x),
    "ADD": np.add, "SUB": np.subtract, "MUL": np.multiply, "DIV": _quotient, "POW": np.power,
    "FLOOR_MOD": np.mod, "MAXIMUM": np.maximum, "MINIMUM": np.minimum,
    "LOGICAL_AND": np.logical_and, "LOGICAL_OR": np.logical_or, "SELECT_V2": np.where,
    "MEAN": np.mean, "SUM": np.sum, "REDUCE_PROD": np.prod, "REDUCE_MAX": np.max,
    "REDUCE_MIN": np.min, "REDUCE_ANY": np.any, "REDUCE_ALL": np.all,
}  # fmt: skip


def uniform(tensor: Tensor) -> Any:
    """The one number that a constant holds throughout, or None."""
    data = tensor.data
    if data is None or not data.size or (data != data.flat[0]).any():
        return None
    return data.ravel()[:1].item()


def cast(x: Value, dtype: str) -> Value:
    if x.dtype == dtype:
        return x
    if "string" in (x.dtype, dtype):
        raise InputError("it converts text, which arenite cannot. Do that outside the model.")
    if x.data is not None:
        require_within_limits(x.shape, dtype)
        return constant(x.draft, x.data.astype(dtype))
    if dtype not in ("float32", "int32", "int64", "bool", *_NARROW_INTEGERS):
        raise InputError(f"it computes in {dtype}, which arenite cannot. Export it in float32.")
    x = _exactly(x)
    return x.holding(x.draft.emit("CAST", [x.tensor], x.tensor.shape, dtype))


def unary(operator: str, x: Value, **options: Any) -> Value:
    if x.data is not None and operator in _FOLDS:
        return constant(x.draft, _FOLDS[operator](x.data), x.dtype)
    if x.dtype in _NARROW_INTEGERS:
        return cast(unary(operator, cast(x, "int32"), **options), x.dtype)
    x = _exactly(x) if operator in ("FLOOR", "CEIL", "ROUND") else x
    return x.holding(x.draft.emit(operator, [x.tensor], x.tensor.shape, **options))


def binary(operator: str, first: Operand, second: Operand) -> Value:
    a, b = _as_values(first, second)
    dtype = "bool" if operator in _COMPARISONS else a.dtype
    if a.dtype in _NARROW_INTEGERS:
        return cast(binary(operator, cast(a, "int32"), cast(b, "int32")), dtype)
    return broadcasting(operator, [a, b], dtype)


def add(first: Operand, second: Operand) -> Value:
    a, b = _constant_last(first, second)
    return expanded(a, b.shape) if uniform(b.tensor) == 0 else binary("ADD", a, b)


def sub(first: Operand, second: Operand) -> Value:
    a, b = _as_values(first, second)
    return expanded(a, b.shape) if uniform(b.tensor) == 0 else binary("SUB", a, b)


def mul(first: Operand, second: Operand) -> Value:
    """Two factors in a row become one, if float32 holds their product with ease."""
    a, b = _constant_last(first, second)
    factor, step = uniform(b.tensor), a.tensor.made_by("MUL")
    if b.size == 1 and factor and step and not step.inputs[1].shape:
        earlier = uniform(step.inputs[1])
        if earlier and a.dtype == "float32" and 1e-30 < abs(factor * earlier) < 1e30:
            product = 1 if math.isclose(factor * earlier, 1, rel_tol=2e-7) else factor * earlier
            return expanded(mul(a.holding(step.inputs[0]), product), b.shape)
    return expanded(a, b.shape) if factor == 1 else binary("MUL", a, b)


def div(first: Operand, second: Operand) -> Value:
    """Multiplying is faster, and can be fused and quantized."""
    a, b = _as_values(first, second)
    if a.data is None and b.data is not None and a.dtype == "float32":
        inverse = 1 / b.data
        if np.isfinite(inverse).all():
            product = mul(a, constant(a.draft, inverse))
            if (step := product.tensor.made_by("MUL")) and step.inputs[0] is a.tensor:
                a.draft.quotients[product.tensor] = lambda: binary("DIV", a, b).tensor
            return product
    if a.dtype == "float32" and (step := b.tensor.made_by("SQRT")):
        return mul(a, unary("RSQRT", b.holding(step.inputs[0])))
    return binary("DIV", a, b)


def select(condition: Value, first: Operand, second: Operand) -> Value:
    a, b = _as_values(first, second)
    if (known := uniform(condition.tensor)) is not None:
        return expanded(a if known else b, np.broadcast_shapes(condition.shape, a.shape, b.shape))
    return broadcasting("SELECT_V2", [condition, a, b], a.dtype)


def broadcasting(operator: str, operands: Sequence[Value], dtype: str) -> Value:
    """It works in the layout of its largest operand."""
    draft, shape = operands[0].draft, np.broadcast_shapes(*(x.shape for x in operands))
    require_within_limits(shape, dtype)
    if 0 in shape:
        return constant(draft, np.zeros(shape, dtype))
    if operator in _FOLDS and all(x.data is not None for x in operands):
        return constant(draft, _FOLDS[operator](*(x.data for x in operands)), dtype)
    narrow = [x.unexpanded or x for x in operands]
    if np.broadcast_shapes(*(x.shape for x in narrow)) == shape:
        operands = narrow
    operands = [with_rank(x, len(shape)) for x in operands]
    lead = max(operands, key=lambda x: (x.data is None, x.size, not x.is_row_major))
    if all(x is lead or (x.data is not None and x.size == 1) for x in operands):
        inputs = [x.tensor if x is lead else stored(reshaped(x, ())) for x in operands]
        return lead.holding(draft.emit(operator, inputs, lead.tensor.shape, dtype))
    if is_interleaved(lead):
        lengths = factored(lead)[1]
        split = [factored(x)[0] if x is lead else _split_like(x, lengths) for x in operands]
        return reshaped(broadcasting(operator, split, dtype), shape)
    layout = Layout.of(lead, [axis for axis, length in enumerate(shape) if length > 1])
    inputs = [_without_leading_ones(layout.store(x)) for x in operands]
    return layout.view(draft.emit(operator, inputs, layout.shape(shape), dtype))


def reduce(operator: str, x: Value, axes: Sequence[int], keep: bool = True) -> Value:
    if x.data is not None:
        return constant(x.draft, _FOLDS[operator](x.data, tuple(axes), keepdims=keep), x.dtype)
    if x.dtype in _NARROW_INTEGERS:
        return cast(reduce(operator, cast(x, "int32"), axes, keep), x.dtype)
    shape = [1 if axis in axes else length for axis, length in enumerate(x.shape)]
    if is_interleaved(x):
        parts, lengths = factored(x)
        owners = [axis for axis, split in enumerate(lengths) for _ in split]
        result = reduce(operator, parts, [k for k, axis in enumerate(owners) if axis in axes])
        x = reshaped(result, shape)
    elif tuple(shape) != x.shape:
        layout = Layout.of(x)
        tensor, places = layout.store(x), {layout.places[k] for k in axes if x.shape[k] > 1}
        if layout.rank == 4 and layout.shape(shape)[1:3] == (1, 1) and places <= {1, 2}:
            places = {1, 2}  # the form of a global pool, which has the fastest kernels
        inputs = [tensor, x.draft.integers(sorted(places))]
        x = layout.view(x.draft.emit(operator, inputs, layout.shape(shape), keep_dims=1))
    return x if keep else without_axes(x, axes)


def _exactly(x: Value) -> Value:
    """For rounding, where 41 * (1 / 41) would fall short of 1."""
    divide = x.draft.quotients.get(x.tensor)
    return x.holding(divide()) if divide else x


def _as_values(first: Operand, second: Operand) -> tuple[Value, Value]:
    """A number takes the other operand's type."""
    like = first if isinstance(first, Value) else second
    assert isinstance(like, Value)
    a, b = (
        x if isinstance(x, Value) else constant(like.draft, x, like.dtype) for x in (first, second)
    )
    if a.dtype != b.dtype:
        raise InputError(f"it mixes {a.dtype} and {b.dtype}. Cast one of them to the other.")
    return a, b


def _constant_last(first: Operand, second: Operand) -> tuple[Value, Value]:
    a, b = _as_values(first, second)
    return (b, a) if a.data is not None and b.data is None else (a, b)


def _split_like(x: Value, lengths: Sequence[Sequence[int]]) -> Value:
    shape: list[int] = []
    for length, split in zip(x.shape, lengths, strict=True):
        shape += split if length == math.prod(split) else [length] + [1] * (len(split) - 1)
    return reshaped(x, shape)


def _without_leading_ones(tensor: Tensor) -> Tensor:
    """So that a constant for each channel is a plain vector."""
    if tensor.data is None or tensor.shape[-1:] != (tensor.data.size,):
        return tensor
    return stored(reshaped(Value.of(tensor), tensor.shape[-1:]))
