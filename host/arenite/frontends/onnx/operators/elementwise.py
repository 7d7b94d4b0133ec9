"""Arithmetic, comparisons, logic and casts."""

from functools import partial, reduce

import numpy as np

from arenite.errors import InputError
from arenite.frontends.onnx.building.arithmetic import (
    add,
    binary,
    cast,
    div,
    mul,
    select,
    sub,
    unary,
    uniform,
)
from arenite.frontends.onnx.building.functions import arc_tangent, product
from arenite.frontends.onnx.building.values import Value, expanded
from arenite.frontends.onnx.call import Call, lowers
from arenite.frontends.onnx.stored_tensors import type_name

_UNARY = {
    "Abs": "ABS", "Ceil": "CEIL", "Cos": "COS", "Exp": "EXP", "Floor": "FLOOR", "Log": "LOG",
    "Neg": "NEG", "Not": "LOGICAL_NOT", "Round": "ROUND", "Sign": "SIGN", "Sin": "SIN",
    "Sqrt": "SQRT", "Tanh": "TANH", "Sigmoid": "LOGISTIC", "HardSwish": "HARD_SWISH",
}  # fmt: skip
_BINARY = {
    "Less": "LESS", "LessOrEqual": "LESS_EQUAL", "Greater": "GREATER",
    "GreaterOrEqual": "GREATER_EQUAL", "And": "LOGICAL_AND", "Or": "LOGICAL_OR",
    "Xor": "NOT_EQUAL", "Max": "MAXIMUM", "Min": "MINIMUM",
}  # fmt: skip
_ARITHMETIC = {"Add": add, "Sum": add, "Sub": sub, "Mul": product, "Div": div}


@lowers(*_UNARY)
def _unary(call: Call) -> Value:
    return unary(_UNARY[call.operator], call.input())


@lowers(*_BINARY)
def _binary(call: Call) -> Value:
    return reduce(partial(binary, _BINARY[call.operator]), call.all_inputs())


@lowers("Equal")
def _equal(call: Call) -> Value:
    """Attention asks whether a maximum is -inf, where REDUCE_MAX gives the least finite number."""
    a, b = call.input(0), call.input(1)
    if (peak := a.tensor.made_by("REDUCE_MAX")) and b.size == 1 and uniform(b.tensor) == -np.inf:
        values, axes = peak.inputs
        each = binary("EQUAL", Value.of(values), -np.inf).tensor
        found = a.holding(call.draft.emit("REDUCE_ALL", [each, axes], a.tensor.shape, keep_dims=1))
        return expanded(found, b.shape)
    return binary("EQUAL", a, b)


@lowers(*_ARITHMETIC)
def _arithmetic(call: Call) -> Value:
    return reduce(_ARITHMETIC[call.operator], call.all_inputs())


@lowers("Mean")
def _mean(call: Call) -> Value:
    return div(reduce(add, call.all_inputs()), len(call.inputs))


@lowers("Reciprocal")
def _reciprocal(call: Call) -> Value:
    return div(1, call.input())


@lowers("Pow")
def _power(call: Call) -> Value:
    """The usual exponents need no POW, which is slow and which TensorFlow Lite Micro lacks."""
    x, exponent = call.input(0), call.input(1)
    shape, power = np.broadcast_shapes(x.shape, exponent.shape), uniform(exponent.tensor)
    if power in (1, 2, 3, 4):
        return expanded(reduce(mul, [x] * int(power)), shape)
    if power in (0.5, -0.5) and x.dtype == "float32":
        return expanded(unary("SQRT" if power > 0 else "RSQRT", x), shape)
    if power in (-1, -2) and x.dtype == "float32":
        return expanded(div(1, reduce(mul, [x] * int(-power))), shape)
    if x.data is not None and exponent.data is not None:
        return cast(binary("POW", cast(x, "float64"), cast(exponent, "float64")), x.dtype)
    if x.dtype == "int64":
        raise InputError("it raises int64 to a power, which arenite cannot. Cast it to float32.")
    dtype = "float32" if "float32" in (x.dtype, exponent.dtype) else "int32"
    return cast(binary("POW", cast(x, dtype), cast(exponent, dtype)), x.dtype)


@lowers("Mod")
def _remainder(call: Call) -> Value:
    x, divisor = call.input(0), call.input(1)
    if not call["fmod"]:
        return binary("FLOOR_MOD", x, divisor)
    size = binary("FLOOR_MOD", unary("ABS", x), unary("ABS", divisor))
    return mul(size, unary("SIGN", x))


@lowers("Tan")
def _tangent(call: Call) -> Value:
    return div(unary("SIN", call.input()), unary("COS", call.input()))


@lowers("Atan")
def _arc_tangent(call: Call) -> Value:
    return arc_tangent(call.input())


@lowers("Cosh", "Sinh")
def _hyperbolic(call: Call) -> Value:
    half = mul(unary("EXP", unary("ABS", call.input())), 0.5)
    cosh = add(half, div(0.25, half))
    return cosh if call.operator == "Cosh" else mul(cosh, unary("TANH", call.input()))


@lowers("IsNaN")
def _is_nan(call: Call) -> Value:
    return binary("NOT_EQUAL", call.input(), call.input())


@lowers("IsInf")
def _is_infinite(call: Call) -> Value:
    x, positive, negative = call.input(), call["detect_positive"], call["detect_negative"]
    if positive:
        return binary("EQUAL", unary("ABS", x) if negative else x, np.inf)
    return binary("EQUAL", x, -np.inf if negative else np.nan)  # nothing equals NaN


@lowers("Where")
def _where(call: Call) -> Value:
    return select(call.input(0), call.input(1), call.input(2))


@lowers("Cast", "CastLike")
def _cast(call: Call) -> Value:
    call.has_no_effect("saturate", "round_mode")  # they are for 8-bit floats, which are refused
    dtype = type_name(call["to"]) if call.operator == "Cast" else call.input(1).dtype
    return cast(call.input(), dtype)
