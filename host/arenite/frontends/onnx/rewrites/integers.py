"""Makes integer layers of those that lie between a DEQUANTIZE and a QUANTIZE.

Each real tensor may gain a *twin*, which holds its values as integers. A step whose inputs all have
twins, and whose result has a known scale, runs on the twins. The real tensor is then its twin's
DEQUANTIZE, which is dropped later if nothing reads it.
"""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from arenite.frontends.onnx.building.arithmetic import uniform
from arenite.frontends.onnx.building.draft import Block, Step, Tensor
from arenite.frontends.onnx.rewrites import codes
from arenite.frontends.onnx.rewrites.codes import Grid
from arenite.frontends.onnx.rewrites.fusing import ACTIVATION
from arenite.ir.linear import LINEAR
from arenite.ir.operators import VALID

# These give the scale that they are given.
_MOVERS = (
    *("RESHAPE", "TRANSPOSE", "SLICE", "STRIDED_SLICE", "GATHER", "PAD", "PADV2", "MIRROR_PAD"),
    *("BROADCAST_TO", "DEPTH_TO_SPACE", "SPACE_TO_DEPTH", "RESIZE_NEAREST_NEIGHBOR"),
    *("MAX_POOL_2D", "REDUCE_MAX", "REDUCE_MIN"),
)
_AVERAGES = ("AVERAGE_POOL_2D", "RESIZE_BILINEAR")  # so do these, and they round
_JOINS = ("CONCATENATION", "MAXIMUM", "MINIMUM")  # whose inputs need the result's scale
_RESCALERS = (
    *("ADD", "SUB", "MUL", "SQUARED_DIFFERENCE", "PRELU", "BATCH_MATMUL", "MEAN", "SUM"),
    *("RELU", "RELU6", "RELU_N1_TO_1", "LEAKY_RELU", "HARD_SWISH", "ELU", "GELU", "ABS", "EXP"),
)
_FIXED_GRIDS = {
    "LOGISTIC": {"int8": (1 / 256, -128), "int16": (1 / 32768, 0)},
    "SOFTMAX": {"int8": (1 / 256, -128), "int16": (1 / 32768, 0)},
    "TANH": {"int8": (1 / 128, 0), "int16": (1 / 32768, 0)},
    "LOG_SOFTMAX": {"int8": (1 / 16, 127)},
}
_LEAST_FACTOR = 1e-6  # that may go into a scale, which must stay well within float32
_INT8_ONLY = ("HARD_SWISH", "ELU")


def use_integers(main: Block) -> None:
    if any(step.operator == "DEQUANTIZE" for step in main.steps):
        _Rewrite(main).run()


def _plain_factor(step: Step) -> float | None:
    """Of a step that only multiplies by one positive number."""
    if step.operator != "MUL" or step.inputs[1].shape or step.options.get(ACTIVATION):
        return None
    factor = uniform(step.inputs[1])
    return factor if factor and _LEAST_FACTOR < factor < 1 / _LEAST_FACTOR else None


def _wanted_grids(block: Block) -> dict[Tensor, Grid]:
    """For each tensor whose values will all be quantized alike, and read in no other way."""
    asked: dict[Tensor, set[Grid | None]] = defaultdict(set)
    for inner in block.nested():
        in_float = list(inner.outputs)
        if inner is not block:
            in_float += [tensor for step in inner.steps for tensor in step.inputs]
        for tensor in in_float:
            asked[tensor].add(None)
    wanted = {}
    for step in reversed(block.steps):
        result, grid = step.outputs[0], None
        if len(asked[result]) == 1 and (only := asked[result].pop()):
            wanted[result] = only
        if step.operator == "QUANTIZE":
            grid = Grid.of(result).signed()
        elif step.operator in (*_MOVERS, *_JOINS):
            grid = wanted.get(result)
        elif step.operator == "MUL" and result in wanted:  # as at the end of a hard sigmoid
            factor = _plain_factor(step)
            grid = wanted[result].times(1 / factor) if factor else None
            if step.inputs[0].made_by(*_AVERAGES):  # or after a pool, to correct its edges
                grid = wanted[result]
        for tensor in step.inputs:
            asked[tensor].add(grid)
    return wanted


class _Rewrite:
    def __init__(self, block: Block) -> None:
        self.block, self.wanted = block, _wanted_grids(block)
        self.twins: dict[Tensor, Tensor] = {}
        self.forms: dict[Tensor, dict[Grid, Tensor]] = {}  # those with the same values as a tensor
        self.steps: list[Step] = []

    def run(self) -> None:
        for step in self.block.steps:
            source, result = step.inputs[0], step.outputs[0]
            result.draft.name = result.name
            if step.operator == "DEQUANTIZE":
                self.twins[result] = self._on(source, Grid.of(source).signed())
                step.inputs = [self.twins[result]]
            elif step.operator == "QUANTIZE":
                step = self._quantize(source, result)
            elif result.dtype == "float32" and (twin := self._integer(step)):
                self.twins[result], step = twin, Step("DEQUANTIZE", [twin], [result])
            self.steps.append(step)
        self.block.steps = self.steps

    def _emit(self, like: Step, inputs: list[Tensor], grid: Grid) -> Tensor:
        result = grid.tensor_like(like.outputs[0])
        self.steps.append(Step(like.operator, inputs, [result], like.options))
        return result

    def _on(self, tensor: Tensor, grid: Grid) -> Tensor:
        """The tensor's values on that grid."""
        if tensor.data is not None:
            return codes.quantized(tensor, grid)
        tensor = self.twins.get(tensor, tensor)
        forms = self.forms.setdefault(
            tensor, {Grid.of(tensor): tensor} if tensor.quantization else {}
        )
        if grid not in forms:
            forms[grid] = grid.tensor_like(tensor)
            self.steps.append(Step("QUANTIZE", [tensor], [forms[grid]]))
            if tensor.quantization and Grid.of(tensor).signed() == grid.signed():
                self.forms[forms[grid]] = forms
        return forms[grid]

    def _quantize(self, source: Tensor, result: Tensor) -> Step:
        """Later steps read the signed form, so this one stays only if it gives an output."""
        grid = Grid.of(result)
        signed = self._on(source, grid.signed())
        self.forms[result] = {grid: result, grid.signed(): signed}
        if grid == grid.signed():
            return Step("RESHAPE", [signed, result.draft.integers(result.shape)], [result])
        return Step("QUANTIZE", [signed], [result])

    def _integer(self, step: Step) -> Tensor | None:
        """The twin of its result, or None if it must stay in float."""
        operator, wanted = step.operator, self.wanted.get(step.outputs[0])
        real = [t for t in step.inputs if t.dtype == "float32"]
        if operator == "GATHER" and real[0].scales is not None and wanted:  # an embedding
            return self._emit(
                step, [codes.on_its_own_grid(real[0]), step.inputs[1]], codes.own_grid(real[0])
            )
        if wanted and (layer := self._as_depthwise(step, wanted)):
            return layer
        twins = [self.twins.get(t) for t in real if t.data is None]
        if not twins or None in twins:
            return None
        given = Grid.of(next(filter(None, twins)))
        if operator in _MOVERS or (operator in _AVERAGES and wanted):
            fill = uniform(step.inputs[2]) if operator == "PADV2" else 0
            if step.options.get(ACTIVATION) and not wanted:
                return None
            if fill is None or not (fill == -np.inf or given.holds(fill) or wanted == given):
                return None
            return self._emit(step, self._inputs_on(step, given), given)
        if wanted is None and (factor := _plain_factor(step)):  # the same codes on another grid
            sizes = step.inputs[0].draft.integers(step.outputs[0].shape)
            view = Step("RESHAPE", [], [replace(step.outputs[0])])
            return self._emit(view, [self.twins[step.inputs[0]], sizes], given.times(factor))
        if wanted is None or wanted.dtype != given.dtype:
            return None
        if operator in LINEAR:
            return self._weighted(step, given, wanted)
        if operator in _JOINS:
            return self._emit(step, self._inputs_on(step, wanted), wanted)
        if fixed := _FIXED_GRIDS.get(operator, {}).get(given.dtype):
            return self._emit(step, self._inputs_on(step, given), Grid(given.dtype, *fixed))
        if operator not in _RESCALERS or (operator in _INT8_ONLY and given.dtype != "int8"):
            return None
        if not all(np.isfinite(t.data).all() for t in real if t.data is not None):
            return None
        inputs = [
            self._on(t, codes.own_grid(t, given.dtype)) if t in real and t.data is not None
            else self.twins.get(t, t)
            for t in step.inputs
        ]  # fmt: skip
        if len({t.dtype for t in inputs if t.quantization}) > 1:
            return None
        return self._emit(step, inputs, wanted)

    def _as_depthwise(self, step: Step, wanted: Grid) -> Tensor | None:
        """For a batch norm that stands alone, whose MUL has no scale of its own."""
        scaling = step.inputs[0].made_by("MUL") if step.operator == "ADD" else None
        if not scaling or step.inputs[0] in self.twins or scaling.options.get(ACTIVATION):
            return None
        (source, gain), bias, result = scaling.inputs, step.inputs[1], step.outputs[0]
        if gain.data is None or bias.data is None or source not in self.twins:
            return None
        if source.shape != result.shape or not gain.shape == bias.shape == result.shape[-1:]:
            return None
        weights = gain.data.reshape(1, 1, 1, -1)
        scales = np.where(weights == 0, 1, abs(weights)) / 127
        inputs = [source, source.draft.constant(weights, scales), bias]
        options = {"padding": VALID, ACTIVATION: step.options.get(ACTIVATION, 0)}
        layer = Step("DEPTHWISE_CONV_2D", inputs, [replace(result)], options)
        given = Grid.of(self.twins[source])
        is_image = len(result.shape) == 4 and given.dtype == wanted.dtype
        return self._weighted(layer, given, wanted) if is_image else None

    def _inputs_on(self, step: Step, grid: Grid) -> list[Tensor]:
        return [self._on(t, grid) if t.dtype == "float32" else t for t in step.inputs]

    def _weighted(self, step: Step, given: Grid, wanted: Grid) -> Tensor | None:
        layer = LINEAR[step.operator]
        may_be_unsigned = given.dtype == "int8" and step.operator != "TRANSPOSE_CONV"
        weights = codes.weights(step.inputs[1], layer.axis, may_be_unsigned)
        if weights is None:
            return None
        if weights.dtype == "uint8" and step.operator == "FULLY_CONNECTED":
            weights = codes.on_its_own_grid(step.inputs[1])  # whose int8 takes a zero point
        elif weights.dtype == "uint8":
            given, wanted = given.unsigned(), wanted.unsigned()
        inputs = list(step.inputs)
        inputs[1] = weights
        for k in range(layer.bias, len(inputs)):
            if (bias := codes.bias(inputs[k], given, weights)) is None:
                return None
            inputs[k] = bias
        inputs[layer.source] = self._on(inputs[layer.source], given)
        return self._on(self._emit(step, inputs, wanted), wanted.signed())
