"""Resize and Upsample. What our two operators cannot do is gathered, an axis at a time."""

import math
from collections.abc import Callable
from functools import reduce

import numpy as np

from arenite.arrays import Array
from arenite.errors import InputError
from arenite.frontends.onnx.building.arithmetic import add, mul
from arenite.frontends.onnx.building.draft import require_within_limits
from arenite.frontends.onnx.building.layouts import Layout
from arenite.frontends.onnx.building.movement import gathered
from arenite.frontends.onnx.building.products import require_real
from arenite.frontends.onnx.building.values import Value, constant
from arenite.frontends.onnx.call import Call, lowers

_TRANSFORMS = (
    *("asymmetric", "half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners"),
    "tf_half_pixel_for_nn",
)
_ROUNDINGS: dict[str, Callable[[Array], Array]] = {
    "floor": np.floor,
    "ceil": np.ceil,
    "round_prefer_floor": lambda x: np.ceil(x - 0.5),
    "round_prefer_ceil": lambda x: np.floor(x + 0.5),
}
_OUR_OPTIONS = (
    {"align_corners": 0, "half_pixel_centers": 0},
    {"align_corners": 0, "half_pixel_centers": 1},
    {"align_corners": 1, "half_pixel_centers": 0},
)


@lowers("Resize", "Upsample")
def _resize(call: Call) -> Value:
    x, mode = call.input(), call.choice("mode", ("nearest", "linear", "cubic"))
    transform = call.choice("coordinate_transformation_mode", _TRANSFORMS)
    scales, shape = _scales_and_shape(call, x)
    require_within_limits(shape, x.dtype)
    sources = {
        axis: _coordinates(transform, x.shape[axis], shape[axis], scale)
        for axis, scale in enumerate(scales)
        if scale != 1
    }
    call.has_no_effect("extrapolation_value")  # it is for the one transform that is refused
    if mode == "nearest":
        call.has_no_effect("antialias", "cubic_coeff_a", "exclude_outside")
        return _nearest(call, x, sources, scales)
    require_real(x)
    call.has_no_effect("nearest_mode")
    is_smoothed = call.get("antialias") and min(scales) < 1
    if mode == "linear" and not is_smoothed:
        call.has_no_effect("cubic_coeff_a", "exclude_outside")
        inside = {axis: at.clip(0, x.shape[axis] - 1) for axis, at in sources.items()}
        if found := _with_our_operator("RESIZE_BILINEAR", x, inside):
            return found
    for axis, at in sources.items():
        x = _filtered(call, x, axis, at, min(scales[axis], 1) if is_smoothed else 1)
    return x


def _scales_and_shape(call: Call, x: Value) -> tuple[list[float], list[int]]:
    is_old = call.version < 11
    call.has_no_effect(1)  # the region of interest, which is for the transform that is refused
    factors, sizes = call.numbers(1 if is_old else 2, "scales"), call.numbers(3, "sizes")
    axes = list(map(x.axis, call.get("axes") or range(x.rank)))
    policy = call.choice("keep_aspect_ratio_policy", ("stretch", "not_larger", "not_smaller"))
    lengths = [x.shape[axis] for axis in axes]
    if sizes:
        factors = [size / length for size, length in zip(sizes, lengths, strict=True)]
        if policy != "stretch":
            factors = [(min if policy == "not_larger" else max)(factors)] * len(axes)
            sizes = [int(factors[0] * length + 0.5) for length in lengths]
    elif factors:
        sizes = [int(np.float32(f) * np.float32(n)) for f, n in zip(factors, lengths, strict=True)]
    if not (factors and sizes and min(sizes) > 0):
        raise InputError("it has neither scales nor sizes, or an empty result. Export it again.")
    scales, shape = [1.0] * x.rank, list(x.shape)
    for axis, factor, size in zip(axes, factors, sizes, strict=True):
        scales[axis], shape[axis] = factor, size
    return scales, shape


def _coordinates(transform: str, inputs: int, outputs: int, scale: float) -> Array:
    """Where each output lies among the inputs. It is in float32, as in onnxruntime, since that
    decides which way a coordinate on the border between two inputs goes."""
    at: Array = np.arange(outputs, dtype="float32")
    factor = float(np.float32(scale))
    if transform == "asymmetric":
        return at / factor
    if transform == "align_corners":
        return np.asarray(at * (inputs - 1) / max(outputs - 1, 1))
    if transform == "tf_half_pixel_for_nn":
        return (at + 0.5) / factor
    if transform == "pytorch_half_pixel" and outputs == 1:
        return at
    shift = 0.0
    if transform == "half_pixel_symmetric":
        shift = inputs / 2 * (1 - outputs / (inputs * scale))
    return np.asarray(shift + (at + 0.5) / factor - 0.5)


def _nearest(call: Call, x: Value, sources: dict[int, Array], scales: list[float]) -> Value:
    indices = {}
    for axis, at in sources.items():
        before_opset_11 = "ceil" if scales[axis] < 1 else "floor"
        rounding = call.choice("nearest_mode", [before_opset_11, *_ROUNDINGS])
        indices[axis] = _ROUNDINGS[rounding](at).clip(0, x.shape[axis] - 1).astype(int)
    call.has_no_effect("nearest_mode")  # if no axis changes
    if found := _with_our_operator("RESIZE_NEAREST_NEIGHBOR", x, indices):
        return found
    for axis, chosen in indices.items():
        x = gathered(x, call.constant(chosen), axis)
    return x


def _our_coordinates(operator: str, inputs: int, outputs: int, options: dict[str, int]) -> Array:
    offset = 0.5 if options["half_pixel_centers"] else 0.0
    is_aligned = options["align_corners"] and outputs > 1
    step = np.float32((inputs - 1) / (outputs - 1) if is_aligned else inputs / outputs)
    at = (np.arange(outputs, dtype="float32") + offset) * step
    if operator == "RESIZE_BILINEAR":
        return np.asarray((at - offset).clip(0, inputs - 1))
    nearest = np.floor(at + 0.5 if options["align_corners"] else at)
    return np.asarray(nearest.clip(0, inputs - 1))


def _with_our_operator(operator: str, x: Value, sources: dict[int, Array]) -> Value | None:
    """None unless one of its three ways of sampling gives those very coordinates."""
    if not sources or x.rank not in (3, 4) or x.dtype != "float32":
        return None
    layout = Layout.channels_last(x.rank)
    if x.rank == 4 and 1 in sources:  # a model from TensorFlow, whose channels are last already
        layout = Layout.ordered(range(4), 4)
    if any(layout.places[axis] not in (1, 2) for axis in sources):
        return None
    shape = layout.shape([len(sources[k]) if k in sources else n for k, n in enumerate(x.shape)])
    for options in _OUR_OPTIONS:
        if all(
            np.allclose(at, _our_coordinates(operator, x.shape[axis], len(at), options), 1e-6, 1e-6)
            for axis, at in sources.items()
        ):
            inputs = [layout.store(x), x.draft.integers(shape[1:3])]
            return layout.view(x.draft.emit(operator, inputs, shape, x.dtype, None, **options))
    return None


def _filtered(call: Call, x: Value, axis: int, at: Array, narrowing: float) -> Value:
    """A weighted sum of the nearest inputs. Antialiasing widens the filter by 1 / `narrowing`."""
    is_cubic, a, length = call["mode"] == "cubic", call.get("cubic_coeff_a"), x.shape[axis]
    reach = math.ceil((2 if is_cubic else 1) / narrowing)
    call.draft.count(2 * reach)
    require_within_limits((2 * reach, len(at)), "int64")
    taps = np.floor(at).astype(int) + np.arange(1 - reach, reach + 1)[:, None]
    d = abs(taps - at) * narrowing
    if is_cubic:
        near, far = ((a + 2) * d - (a + 3)) * d * d + 1, ((d - 5) * d + 8) * d * a - 4 * a
        weights = np.where(d <= 1, near, np.where(d < 2, far, 0))
    else:
        weights = np.maximum(1 - d, 0)
    if call.get("exclude_outside"):
        weights = np.where((taps >= 0) & (taps < length), weights, 0)
    weights = (weights / weights.sum(axis=0)).reshape(*taps.shape, *[1] * (x.rank - 1 - axis))
    terms = (
        mul(gathered(x, constant(x.draft, indices), axis), constant(x.draft, factors, x.dtype))
        for indices, factors in zip(taps.clip(0, length - 1), weights, strict=True)
    )
    return reduce(add, terms)
