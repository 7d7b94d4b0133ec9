"""Functions that take several operators, and those that exporters spell out and we have whole."""

import math
from collections.abc import Sequence

from arenite.frontends.onnx.building.arithmetic import (
    add,
    binary,
    div,
    mul,
    select,
    sub,
    unary,
    uniform,
)
from arenite.frontends.onnx.building.draft import Tensor
from arenite.frontends.onnx.building.values import Value

# erf(x) is tanh(x * P(x * x)) to within 3e-7 up to this bound, past which it rounds to 1. P is a
# least-squares fit, from its highest power down.
_ERF_BOUND = 4.0
_ERF_POLYNOMIAL = (
    1.60469241e-07,
    -6.00994265e-06,
    8.98474039e-05,
    -0.000626039344,
    -0.000184060668,
    0.102765361,
    1.12837972,
)
# Likewise, atan(x) is x * P(x * x) to within 3e-7 up to 1.
_ATAN_POLYNOMIAL = (
    -0.00501782686,
    0.0253215779,
    -0.0608621675,
    0.100014714,
    -0.140476003,
    0.199739977,
    -0.333322311,
    0.999999923,
)
_FUSED_CLIPS = ("CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED", "ADD", "SUB", "MUL")


def clipped(x: Value, low: float, high: float) -> Value:
    """With the activation that does the most of it, since that can be fused."""
    if x.dtype == "float32" and x.data is None:
        if (low, high) == (0, 6):
            return unary("RELU6", x)
        if (low, high) == (-1, 1) and x.tensor.made_by(*_FUSED_CLIPS):
            return unary("RELU_N1_TO_1", x)
        if low == 0:
            return clipped(unary("RELU", x), -math.inf, high)
    if low > -math.inf:
        x = binary("MAXIMUM", x, low)
    return binary("MINIMUM", x, high) if high < math.inf else x


def hard_sigmoid(x: Value, alpha: float, beta: float) -> Value:
    """By RELU6, since TensorFlow Lite Micro has no clip to 1."""
    slope = 1 if math.isclose(alpha, 1 / 6, rel_tol=1e-6) else 6 * alpha
    return mul(unary("RELU6", add(mul(x, slope), 6 * beta)), 1 / 6)


def _odd_polynomial(x: Value, coefficients: Sequence[float]) -> Value:
    square = mul(x, x)
    total = mul(square, coefficients[0])
    for coefficient in coefficients[1:-1]:
        total = mul(add(total, coefficient), square)
    return mul(add(total, coefficients[-1]), x)


def arc_tangent(x: Value) -> Value:
    size = unary("ABS", x)
    angle = _odd_polynomial(binary("MINIMUM", size, div(1, size)), _ATAN_POLYNOMIAL)
    angle = select(binary("GREATER", size, 1), sub(math.pi / 2, angle), angle)
    return select(binary("LESS", x, 0), unary("NEG", angle), angle)


def erf(x: Value) -> Value:
    result = unary("TANH", _odd_polynomial(clipped(x, -_ERF_BOUND, _ERF_BOUND), _ERF_POLYNOMIAL))
    x.draft.erf_arguments[result.tensor] = x.tensor
    return result


def product(a: Value, b: Value) -> Value:
    """As `mul`, and it finds the last step of a GELU or a hard swish."""
    if a.dtype == "float32" and (a.dims, a.axes) == (b.dims, b.axes):
        return _gated(a, b) or _gated(b, a) or mul(a, b)
    return mul(a, b)


def _gated(x: Value, gate: Value) -> Value | None:
    """For multiples of x * relu6(x + 3) and of x * (erf(x / sqrt(2)) + 1)."""
    source, factor, shift = _as_affine(x.tensor)
    function, scale, offset = _as_affine(gate.tensor)
    if shift:
        return None
    if (clip := function.made_by("RELU6")) and not offset:
        if _is_affine(clip.inputs[0], source, 1, 3):
            return mul(unary("HARD_SWISH", x.holding(source)), 6 * factor * scale)
    elif function in x.draft.erf_arguments and scale == offset:  # noqa: SIM102
        if _is_affine(x.draft.erf_arguments[function], source, math.sqrt(0.5), 0):
            return mul(unary("GELU", x.holding(source)), 2 * factor * scale)
    return None


def _as_affine(tensor: Tensor) -> tuple[Tensor, float, float]:
    """As source * scale + offset, through the last few steps that have one number as an operand."""
    scale, offset = 1.0, 0.0
    for _ in range(3):
        step = tensor.made_by("ADD", "MUL")
        if not step or step.inputs[1].shape or (number := uniform(step.inputs[1])) is None:
            break
        if step.operator == "ADD":
            offset += scale * number
        else:
            scale *= number
        tensor = step.inputs[0]
    return tensor, scale, offset


def _is_affine(tensor: Tensor, source: Tensor, scale: float, offset: float) -> bool:
    found = _as_affine(tensor)
    return found[0] is source and math.isclose(found[1], scale, rel_tol=1e-6) and found[2] == offset
