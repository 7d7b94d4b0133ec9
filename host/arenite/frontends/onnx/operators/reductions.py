"""Reductions, and the other operators that look along a whole axis."""

import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from arenite.errors import InputError
from arenite.frontends.onnx.building.arithmetic import (
    add,
    binary,
    cast,
    mul,
    reduce,
    sub,
    unary,
)
from arenite.frontends.onnx.building.draft import Step
from arenite.frontends.onnx.building.layouts import Layout
from arenite.frontends.onnx.building.movement import sliced
from arenite.frontends.onnx.building.values import Value, filled, reshaped, without_axes
from arenite.frontends.onnx.call import Call, lowers
from arenite.ir.graph import TYPES

_sum = partial(reduce, "SUM")


def _extreme(operator: str, for_bool: str, x: Value, axes: Sequence[int]) -> Value:
    return reduce(for_bool if x.dtype == "bool" else operator, x, axes)


def _log_sum_exp(x: Value, axes: Sequence[int]) -> Value:
    largest = float(np.finfo("float32").max)
    peak = binary("MINIMUM", binary("MAXIMUM", reduce("REDUCE_MAX", x, axes), -largest), largest)
    return add(unary("LOG", _sum(unary("EXP", sub(x, peak)), axes)), peak)


# Each with its result for no elements at all.
_REDUCTIONS: dict[str, tuple[Callable[[Value, Sequence[int]], Value], float]] = {
    "ReduceSum": (_sum, 0),
    "ReduceMean": (partial(reduce, "MEAN"), math.nan),
    "ReduceProd": (partial(reduce, "REDUCE_PROD"), 1),
    "ReduceMax": (partial(_extreme, "REDUCE_MAX", "REDUCE_ANY"), -math.inf),
    "ReduceMin": (partial(_extreme, "REDUCE_MIN", "REDUCE_ALL"), math.inf),
    "ReduceL1": (lambda x, axes: _sum(unary("ABS", x), axes), 0),
    "ReduceL2": (lambda x, axes: unary("SQRT", _sum(mul(x, x), axes)), 0),
    "ReduceSumSquare": (lambda x, axes: _sum(mul(x, x), axes), 0),
    "ReduceLogSum": (lambda x, axes: unary("LOG", _sum(x, axes)), -math.inf),
    "ReduceLogSumExp": (_log_sum_exp, -math.inf),
}


@lowers(*_REDUCTIONS)
def _reduce(call: Call) -> Value:
    x, (function, of_nothing) = call.input(), _REDUCTIONS[call.operator]
    everything = [] if call.get("noop_with_empty_axes") else range(x.rank)
    axes = sorted({x.axis(axis) for axis in call.numbers(1, "axes") or everything})
    if x.size:
        result = function(x, axes)
    else:
        shape = [1 if axis in axes else length for axis, length in enumerate(x.shape)]
        fill = of_nothing > 0 if x.dtype == "bool" else of_nothing
        result = filled(call.draft, shape, fill, x.dtype)
    return result if call["keepdims"] else without_axes(result, axes)


def position_of(operator: str, x: Value, axis: int) -> Value:
    """ARG_MAX or ARG_MIN, which keeps the axis. It is int32, as TensorFlow Lite Micro needs."""
    if x.dtype == "int64":
        raise InputError("it compares int64, which arenite cannot. Cast that to int32 first.")
    layout = Layout.of(x, [axis])
    tensor, place = layout.store(x), layout.places[axis]
    shape = tensor.shape[:place] + tensor.shape[place + 1 :]
    inputs = [tensor, x.draft.integers([place])]
    found = x.draft.emit(operator, inputs, shape, "int32", output_type=TYPES.index("int32"))
    return Value(found, (*shape[:place], 1, *shape[place:]), layout.view(tensor).axes)


@lowers("ArgMax", "ArgMin")
def _position(call: Call) -> Value:
    x, operator = call.input(), "ARG_MAX" if call.operator == "ArgMax" else "ARG_MIN"
    axis = x.axis(call["axis"])
    last = x.shape[axis] - 1
    if call.get("select_last_index"):
        found = sub(last, position_of(operator, sliced(x, {axis: range(last, -1, -1)}), axis))
    else:
        found = position_of(operator, x, axis)
    return cast(found if call["keepdims"] else without_axes(found, [axis]), "int64")


@lowers("Hardmax")
def _hardmax(call: Call) -> Value:
    x = rows = call.input()
    axis = x.axis(call["axis"])
    if call.version < 13:
        rows = reshaped(x, (*x.shape[:axis], math.prod(x.shape[axis:])))
    indices = np.arange(rows.shape[axis]).reshape(-1, *[1] * (rows.rank - 1 - axis))
    is_first = binary("EQUAL", position_of("ARG_MAX", rows, axis), call.constant(indices, "int32"))
    return reshaped(cast(is_first, x.dtype), x.shape)


@lowers("TopK")
def _top_k(call: Call) -> list[Value]:
    call.has_no_effect("sorted")  # since any order will do where it is 0
    x, (count,), is_largest = call.input(), call.numbers(1, "k") or [], call.get("largest", 1)
    if not (is_largest or x.dtype == "float32"):
        raise InputError("it takes the smallest integers. Cast them to float32 first.")
    x, layout = x if is_largest else unary("NEG", x), Layout.with_last(x, x.axis(call["axis"]))
    tensor, draft = layout.store(x), call.draft
    outputs = [draft.tensor((*tensor.shape[:-1], count), t, tensor) for t in (x.dtype, "int32")]
    step = Step("TOPK_V2", [tensor, draft.integers(count)], outputs)
    values, indices = map(layout.view, draft.add(step))
    return [values if is_largest else unary("NEG", values), cast(indices, "int64")]


@lowers("CumSum")
def _running_sum(call: Call) -> Value:
    x = call.input()
    axis = x.axis(call.known(1, "axis").item())
    if x.data is not None and not (call["exclusive"] or call["reverse"]):
        return call.constant(x.data.cumsum(axis), x.dtype)
    layout = Layout.of(x, [axis])
    inputs = [layout.store(x), call.draft.integers(layout.places[axis])]
    options = {name: call[name] for name in ("exclusive", "reverse")}
    return layout.view(call.draft.emit("CUMSUM", inputs, inputs[0].shape, **options))
