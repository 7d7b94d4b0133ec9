"""The rule that turns a user's values into a model's input, and its output into real values."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from arenite.arrays import Array, convert, integer_range, only_joins_or_splits
from arenite.errors import InputError
from arenite.ir.graph import Graph, Shape, TensorSpec
from arenite.measure.evaluate.data.durations import FEATURES
from arenite.measure.evaluate.data.images import picture_axes
from arenite.measure.evaluate.data.samples import Medium, Sample
from arenite.measure.evaluate.data.sounds import FULL_SCALE
from arenite.measure.evaluate.input_range import Spread
from arenite.quantization import quantize

QUANTIZED = ("int8", "uint8", "int16", "int32")
RAW = ("uint8", "int16")  # the types of pixels and of PCM, which training always scales


class Coding(NamedTuple):
    """A real value is scale * (code - zero_point)."""

    dtype: str
    scale: float
    zero_point: int

    @staticmethod
    def of(spec: TensorSpec) -> "Coding | None":
        found = spec.quantization
        if found and len(found.scales) == 1 and found.scales[0] > 0 and spec.dtype in QUANTIZED:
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

    scale: tuple[float, ...] | None = None  # one number, or one for each channel
    offset: tuple[float, ...] | None = None
    stored: bool = False

    def __post_init__(self) -> None:
        if self.stored and self.given:
            raise InputError(
                "--stored takes values as they are, so it cannot go with --scale or --offset."
            )

    @property
    def given(self) -> bool:
        return (self.scale, self.offset) != (None, None)

    @property
    def keeps_values(self) -> bool:
        return self.given and set(self.scale or [1]) == {1} and not any(self.offset or ())


# What pixels and PCM are commonly scaled by, as a scale, an offset and words.
_USUAL_SCALINGS = {
    "uint8": [(1 / 255, 0, "divided by 255"), (1 / 127.5, -1, "mapped to -1 to 1"), (1, 0, "kept")],
    "uint16": [
        (1 / 65535, 0, "divided by 65535"),
        (2 / 65535, -1, "mapped to -1 to 1"),
        (1 / 257, 0, "divided by 257"),
    ],
    "int16": [(1 / 32768, 0, "divided by 32768"), (1, 0, "kept")],
}
_LOUDEST_REAL = 4  # an input for sound that reaches further does not take it from -1 to 1
SHORTEST_SOUND = 160  # samples, which are 10 ms at 16 kHz
_MANY_SATURATED = 0.01


def sample_shapes(graph: Graph) -> tuple[Shape, ...]:
    """Those of the inputs. If the model was converted with a fixed batch, those of one sample."""
    inputs = [graph.tensors[tensor].shape for tensor in graph.main.inputs]
    ends = [*inputs, *(graph.tensors[tensor].shape for tensor in graph.main.outputs)]
    if all(len(shape) > 1 for shape in inputs) and len({shape[:1] for shape in ends}) == 1:
        return tuple((1, *shape[1:]) for shape in inputs)
    return tuple(inputs)


def batch_of(graph: Graph, first: Sample | None) -> int:
    """How many samples the model takes at once. A sample may also fill a whole batch."""
    shape = graph.tensors[graph.main.inputs[0]].shape
    if sample_shapes(graph)[0] == shape or (first and first.inputs[0].size == math.prod(shape)):
        return 1
    return shape[0]


def feeders_for(
    graph: Graph, scaling: Scaling, notes: list[str], medium: Medium = "numbers", batch: int = 1
) -> list["Feeder"]:
    inputs = graph.main.inputs
    if len(inputs) > 1 and scaling.given and not scaling.keeps_values:
        raise InputError(
            f"it has {len(inputs)} inputs, and --scale and --offset do not say which they are "
            "for. Save each input's samples as real values, in float32."
        )
    return [Feeder(graph, tensor, scaling, notes, medium, batch) for tensor in inputs]


class Feeder:
    """For one input of a model. An error's message reads on from a sample's name."""

    def __init__(
        self,
        graph: Graph,
        tensor: int,
        scaling: Scaling,
        notes: list[str],
        medium: Medium = "numbers",
        batch: int = 1,
    ) -> None:
        several = len(graph.main.inputs) > 1
        self.name = f"input {graph.label(tensor)}" if several else "input"  # for messages
        self.advice = "save real values" if several else "give --scale (such as 1/255) and --offset"
        self.spec, self._scaling, self._notes = graph.tensors[tensor], scaling, notes
        self._medium, self._batch = medium, batch
        self.shape = self.spec.shape if batch == 1 else (1, *self.spec.shape[1:])  # of a sample
        self._own = Coding.of(self.spec)
        # A float input that is quantized at once has that range too.
        readers = [node for node in graph.main.nodes if tensor in node.inputs]
        at_once = len(readers) == 1 and readers[0].operator == "QUANTIZE" and not self._own
        self._coding = Coding.of(graph.tensors[readers[0].outputs[0]]) if at_once else self._own
        self.spread = self._coding and Spread(*self._coding.reach, self._coding.scale)
        self._guesses: dict[str, tuple[float, float]] = {}  # by the data's type
        self._as_stored = False

    def real(self, values: Array) -> Array:
        """What a sample's values stand for, in the shape of the input."""
        said, dtype = self._scaling, values.dtype.name
        if values.dtype.kind not in "biuf":
            raise InputError(f"holds {values.dtype} values; it needs numbers.")
        if values.dtype.kind == "f" and not np.isfinite(values).all():
            raise InputError("holds NaN or infinity; it needs finite numbers.")
        own_shape, values = values.shape, self.shaped(values)
        if said.given:
            scaled = values.astype(np.float64) * self._by_channel(said.scale or (1,), own_shape)
            return np.asarray(scaled + self._by_channel(said.offset or (0,), own_shape))
        if self._medium == "sounds":
            return self._sound(values)
        if said.stored or dtype == self.spec.dtype:
            self._as_stored = self._own is not None
            codes = self._as_own_type(values)
            return self._own.real(codes) if self._own else codes
        is_raw = dtype in RAW or (self._medium == "images" and dtype != "float32")
        if is_raw and (self._coding or self.spec.dtype == "float32"):
            if dtype not in self._guesses:
                self._guesses[dtype] = self._usual_scaling(dtype)
            scale, offset = self._guesses[dtype]
            return values.astype(np.float64) * scale + offset
        return values

    def shaped(self, values: Array) -> Array:
        shape = self.shape
        if values.size != math.prod(shape):
            raise InputError(
                f"has {values.size:,} values, and the model's {self.name} of shape "
                f"{list(shape)} takes {math.prod(shape):,}. "
                "In a table, --skip-column leaves out a column."
            )
        if values.ndim > 1 and not only_joins_or_splits(values.shape, shape):
            raise InputError(
                f"has the shape {list(values.shape)}, and the model's {self.name} is "
                f"{list(shape)}. Its axes are in another order: transpose it, or save it flat if "
                "its order is already right."
            )
        return values.reshape(shape)

    def codes(self, real: Array) -> Array:
        """A model with a fixed batch gets the sample in each of its places."""
        codes = quantize(real, *self._own) if self._own else self._as_own_type(real)
        return codes if self._batch == 1 else codes.repeat(self._batch, axis=0)

    def observe(self, real: Array) -> None:
        if self.spread:
            self.spread.add(real)

    def require_plausible(self) -> None:
        """Stops if what was observed contradicts its scaling. The user's word counts for more."""
        spread, said = self.spread, self._scaling
        is_sound = self._medium == "sounds"  # which may well be quiet
        if not spread or said.stored or (said.keeps_values and not is_sound):
            return
        if self._may_be_pcm():
            raise self._in_doubt("int16 values, which may be PCM, as for --scale 1/32768")
        found = f"values from {spread.least:.4g} to {spread.most:.4g}"
        if said.given or self._guesses or self._as_stored:
            found += " once they are scaled"
        are_pixels = self._guesses.keys() - {"int16"} or (
            self._as_stored and self.spec.dtype == "uint8"
        )
        if spread.overflows(grossly=said.given or is_sound):
            raise self._in_doubt(f"{found}, of which {spread.saturated:.1%} saturate")
        if spread.is_dark() if are_pixels else self._fills_too_little(spread):
            raise self._in_doubt(f"only {found}")

    def _may_be_pcm(self) -> bool:
        """Whether int16 values may be a waveform, which would differ from the same as codes."""
        if not (self._own and self._own.dtype == "int16" and self._as_stored):
            return False
        loudest = self._own.reach[1]
        is_a_waveform = max(self.shape, default=0) == math.prod(self.shape) >= SHORTEST_SOUND
        return is_a_waveform and loudest <= _LOUDEST_REAL and abs(loudest - 1) > 0.02

    def _fills_too_little(self, spread: Spread) -> bool:
        if self._medium == "sounds" or self._guesses or self.spec.dtype == "int32":
            return False
        if self._as_stored:
            return spread.is_bunched()
        # An int16 input is symmetric about 0, whatever it was calibrated with.
        is_picture = len(self.shape) == 4 and self.spec.dtype != "int16"
        if is_picture and spread.lacks_negatives() and not self._scaling.given:
            return True
        return spread.is_narrow(grossly=self._scaling.given)

    def warnings(self, above: float = _MANY_SATURATED) -> Iterator[str]:
        if (spread := self.spread) and spread.saturated > above:
            yield (
                f"Warning: {spread.saturated:.1%} of the input values saturate, since the model's "
                f"{self.name} takes only {spread.low:.4g} to {spread.high:.4g}. If the data is not "
                f"yet scaled as in training, {self.advice}."
            )

    def _as_own_type(self, values: Array) -> Array:
        is_pcm = self._medium == "sounds" and self.spec.dtype == "int16"
        try:
            return convert(
                np.rint(values).clip(-32768, 32767) if is_pcm else values, self.spec.dtype
            )
        except ValueError as error:
            raise InputError(f"is no input for the model: its {error}.") from None

    def _by_channel(self, numbers: tuple[float, ...], own_shape: Shape) -> Array:
        """For a flat input, the sample's own last axis counts the channels."""
        count, shape, row = len(numbers), self.shape, np.array(numbers, np.float64)
        is_planar = len(shape) > 2 and (picture_axes(shape) or (0, 0, 0))[2] == count != shape[-1]
        if count == 1 or shape[-1:] == (count,):
            return row if count > 1 else row.reshape(())
        if is_planar or (len(shape) == 3 and shape[1] == count):
            return row[:, None, None] if is_planar else row[:, None]
        if [n for n in own_shape if n != 1][-1:] == [count]:
            return np.resize(row, shape)
        raise InputError(
            f"goes to an input of shape {list(shape)}, which does not have the {count} channels "
            "that --scale or --offset has numbers for."
        )

    def _sound(self, steps: Array) -> Array:
        """From -1 to 1, unless the input was made for the steps of 16-bit PCM."""
        loudest = max(map(abs, self._coding.reach)) if self._coding else 0
        if self._scaling.stored or not (self._coding or self.spec.dtype == "float32"):
            codes = self._as_own_type(steps)
            return self._own.real(codes) if self._own else codes
        if _LOUDEST_REAL < loudest < 1000:
            raise self._in_doubt("sound, which needs to go from -1 to 1 or from -32768 to 32767")
        ends = "-32768 to 32767" if loudest > _LOUDEST_REAL else "-1 to 1"
        note = f"The sounds' values go from {ends}. For another range, give --scale."
        if note not in self._notes:
            self._notes.append(note)
        return steps if loudest > _LOUDEST_REAL else steps / FULL_SCALE

    def _usual_scaling(self, dtype: str) -> tuple[float, float]:
        """The one that fills the range for which the input was calibrated, if any does."""
        coding = self._coding
        for scale, offset, words in _USUAL_SCALINGS.get(dtype, ()):
            # An int16 input reaches -1 even if it was calibrated from 0 to 1.
            if not coding or (offset and coding.dtype == "int16"):
                continue
            low, high = (end * scale + offset for end in integer_range(dtype))
            if np.allclose(coding.reach, (low, high), rtol=0, atol=(high - low) / 100):
                self._notes.append(
                    f"The {dtype} values were {words}, since the model's {self.name} spans "
                    f"{low:.4g} to {high:.4g}. If it was trained otherwise, {self.advice}."
                )
                return scale, offset
        raise self._in_doubt(f"{dtype} values")

    def _in_doubt(self, found: str) -> InputError:
        reach = self._coding and self._coding.reach
        takes = "from {:.4g} to {:.4g}".format(*reach) if reach else "of any size"
        others = "If they are real values as they stand, give --scale 1."
        if self._own:
            others += f" If they are already {self.spec.dtype} codes, give --stored."
        if self._medium == "sounds":
            others = FEATURES
        return InputError(
            f"holds {found}, and the model's {self.name} takes real values {takes}, so their "
            f"scaling is in doubt. To scale them as in training, {self.advice}. {others}"
        )
