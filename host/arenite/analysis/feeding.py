"""Turns a sample's values into a model's input, and its output into real values."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from arenite.arrays import Array, convert, integer_range, only_joins_or_splits
from arenite.errors import InputError
from arenite.graph import Graph, TensorSpec
from arenite.quantization import quantize

_QUANTIZED = ("int8", "uint8", "int16")


class Coding(NamedTuple):
    """A real value is scale * (code - zero_point)."""

    dtype: str
    scale: float
    zero_point: int

    @staticmethod
    def of(spec: TensorSpec) -> "Coding | None":
        found = spec.quantization
        if found and len(found.scales) == 1 and found.scales[0] > 0 and spec.dtype in _QUANTIZED:
            return Coding(spec.dtype, found.scales[0], found.zero_points[0])
        return None

    @property
    def reach(self) -> tuple[float, float]:
        low, high = integer_range(self.dtype)
        return self.scale * (low - self.zero_point), self.scale * (high - self.zero_point)

    def real(self, codes: Array) -> Array:
        return (codes.astype(np.float64) - self.zero_point) * self.scale


def real_values(spec: TensorSpec, values: Array) -> Array:
    coding = Coding.of(spec)
    return coding.real(values) if coding else values.astype(np.float64)


@dataclass(frozen=True)
class Scaling:
    """What the user has said that the data's values mean."""

    scale: float | None = None
    offset: float | None = None
    stored: bool = False


# What pixels and sound samples are commonly scaled by, as a scale, an offset and words.
_CUSTOMS = {
    "uint8": [(1 / 255, 0, "divided by 255"), (1 / 127.5, -1, "mapped to -1 to 1"), (1, 0, "kept")],
    "int16": [(1 / 32768, 0, "divided by 32768"), (1, 0, "kept")],
}


def feeders_for(graph: Graph, scaling: Scaling, notes: list[str]) -> list["Feeder"]:
    inputs = graph.main.inputs
    if not inputs:
        raise InputError("it has no input to feed the samples to.")
    if len(inputs) > 1 and (scaling.scale, scaling.offset) != (None, None):
        raise InputError(
            f"it has {len(inputs)} inputs, and --scale and --offset do not say which they are "
            "for. Save each input's samples as real values, in float32."
        )
    return [Feeder(graph, tensor, scaling, notes) for tensor in inputs]


class Feeder:
    """For one input of a model. It counts the values that saturate."""

    def __init__(self, graph: Graph, tensor: int, scaling: Scaling, notes: list[str]) -> None:
        several = len(graph.main.inputs) > 1
        self.name = f"input {graph.label(tensor)}" if several else "input"  # for messages
        self.advice = "save real values" if several else "give --scale (such as 1/255) and --offset"
        self.spec, self._scaling, self._notes = graph.tensors[tensor], scaling, notes
        if self.spec.dtype == "string":
            raise InputError(f"its {self.name} is text, and `evaluate` feeds numbers.")
        self._own = Coding.of(self.spec)
        # A float input that is quantized at once has that range too.
        readers = [node for node in graph.main.nodes if tensor in node.inputs]
        at_once = len(readers) == 1 and readers[0].operator == "QUANTIZE" and not self._own
        self.coding = Coding.of(graph.tensors[readers[0].outputs[0]]) if at_once else self._own
        self._rules: dict[str, tuple[float, float]] = {}
        self.saturated = self.values = 0

    def real(self, values: Array) -> Array:
        """What a sample's values stand for, in the shape of the input."""
        values, said, dtype = self.shaped(values), self._scaling, values.dtype.name
        if values.dtype.kind not in "biuf":
            raise InputError(f"holds {values.dtype} values; it needs numbers.")
        if values.dtype.kind == "f" and not np.isfinite(values).all():
            raise InputError("holds NaN or infinity; it needs finite numbers.")
        if said.scale is not None or said.offset is not None:
            scale = 1 if said.scale is None else said.scale
            return values.astype(np.float64) * scale + (said.offset or 0)
        if said.stored or dtype == self.spec.dtype:
            return real_values(self.spec, self._as_own_type(values))
        if dtype in _CUSTOMS and (self.coding or self.spec.dtype == "float32"):
            scale, offset = self._rules.get(dtype) or self._rules.setdefault(
                dtype, self._custom(dtype)
            )
            return values.astype(np.float64) * scale + offset
        if values.dtype.kind in "iu" and self._beyond(values):
            raise self._in_doubt(f"whole numbers from {values.min()} to {values.max()}")
        return values.astype(np.float64)

    def shaped(self, values: Array) -> Array:
        shape = self.spec.shape
        if values.size != math.prod(shape):
            raise InputError(
                f"has {values.size:,} values, and the model's {self.name} of shape "
                f"{list(shape)} takes {math.prod(shape):,}. "
                "In a CSV file, --skip-column leaves out a column."
            )
        if values.ndim > 1 and not only_joins_or_splits(values.shape, shape):
            raise InputError(
                f"has the shape {list(values.shape)}, and the model's {self.name} is "
                f"{list(shape)}. Transpose the samples, or save them flat if their order is "
                "already right."
            )
        return values.reshape(shape)

    def codes(self, real: Array) -> Array:
        self.values += real.size
        self.saturated += self._beyond(real)
        if self._own:
            return quantize(real, *self._own)
        return self._as_own_type(real)

    def _as_own_type(self, values: Array) -> Array:
        try:
            return convert(values, self.spec.dtype)
        except ValueError as error:
            raise InputError(f"is no input for the model: its {error}.") from None

    def _beyond(self, real: Array) -> int:
        """How many values lie more than a step outside the input's range."""
        if not self.coding:
            return 0
        (low, high), step = self.coding.reach, self.coding.scale
        return int(np.count_nonzero((real < low - step) | (real > high + step)))

    def _custom(self, dtype: str) -> tuple[float, float]:
        """The one that fills the range for which the input was calibrated, if any does."""
        for scale, offset, words in _CUSTOMS[dtype] if self.coding else ():
            assert self.coding
            low, high = (end * scale + offset for end in integer_range(dtype))
            if np.allclose(self.coding.reach, (low, high), rtol=0, atol=(high - low) / 100):
                self._notes.append(
                    f"The {dtype} values were {words}, since the model's {self.name} spans "
                    f"{low:.4g} to {high:.4g}. If it was trained otherwise, {self.advice}."
                )
                return scale, offset
        raise self._in_doubt(f"{dtype} values")

    def _in_doubt(self, found: str) -> InputError:
        takes = "from {:.4g} to {:.4g}".format(*self.coding.reach) if self.coding else "of any size"
        stored = f". If they are already {self.spec.dtype} codes, give --stored" * bool(self._own)
        return InputError(
            f"holds {found}, and the model's {self.name} takes real values {takes}, so their "
            f"scaling is in doubt. To scale them as in training, {self.advice}{stored}."
        )
