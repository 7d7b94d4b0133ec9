"""Finds an operator's rules for scales by asking its kernel, so that they are written only in C.

The kernel is offered a node whose tensors all have different scales. Each refusal says that two
must match or what one must be, and is heeded until the kernel accepts. If its parameters then do
not depend on the output's scale, it can only be copying its inputs' codes.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from arenite.arrays import Array
from arenite.ir.graph import Graph, Node, TensorSpec
from arenite.kernels.binding import Prepared, Refused
from arenite.measure.evaluate.feeding import Coding
from arenite.native import lib
from arenite.quantizer.calls import alone, prepared_reference
from arenite.quantizer.constants import encoded
from arenite.quantizer.groups import Groups
from arenite.quantizer.layers import HIDDEN_STATE, LSTM, PRODUCTS, has_weights

_MISMATCHES = (lib.ARN_SCALE_MISMATCH, lib.ARN_ZERO_POINT_MISMATCH)


@dataclass(frozen=True)
class Rule:
    """For one node in one type. Positions count its inputs and then its outputs."""

    tied: tuple[tuple[int, ...], ...] = ()  # the positions of tensors that are quantized alike
    fixed: Coding | None = None  # that its output must have
    keeps_codes: bool = False  # all of its tensors are tied
    traits: int = 0


def rule_of(graph: Graph, node: Node, example: Sequence[Array], dtype: str) -> Rule | None:
    """None if no kernel takes the node in that type. `example` has values for its inputs."""
    if node.operator in PRODUCTS:
        tied = ((HIDDEN_STATE, len(node.inputs)),) if node.operator == LSTM else ()
        return Rule(tied) if has_weights(graph.tensors, node) else None
    is_size = [values.dtype.kind == "i" for values in example]
    return _Probe(*alone(graph.tensors, node, example, is_size), dtype).rule()


class _Probe:
    def __init__(self, specs: list[TensorSpec], node: Node, dtype: str) -> None:
        self.specs, self.node, self.groups = specs, node, Groups[int]()
        real = [position for position, spec in enumerate(specs) if spec.dtype == "float32"]
        # By the position that stands for a group. The scales are far enough apart to be refused.
        self.codings = {k: Coding(dtype, (3 + k % 50) / 64, 0) for k in real}
        self.fixed: set[int] = set()

    def rule(self) -> Rule | None:
        prepared = self._accepted()
        if prepared is None or prepared.state_bytes:
            return None
        output, real = self.node.outputs[0], tuple(self.codings)
        if self.fixed:
            return Rule(fixed=self.codings[output], traits=prepared.report.traits)
        if output in real and self._ignores_scale(output, prepared):
            self.groups.join(real)
        roots = dict.fromkeys(self.groups[position] for position in real)
        groups = [tuple(k for k in real if self.groups[k] == root) for root in roots]
        tied = tuple(group for group in groups if len(group) > 1)
        return Rule(tied, None, output in real and tied == (real,), prepared.report.traits)

    def _ask(self) -> Prepared:
        specs = [
            encoded(spec, self.codings[self.groups[k]]) if k in self.codings else spec
            for k, spec in enumerate(self.specs)
        ]
        return prepared_reference(specs, self.node)

    def _accepted(self) -> Prepared | None:
        for _ in range(len(self.codings) + 2):
            try:
                return self._ask()
            except Refused as refused:
                if not self._heed(refused.error):
                    break
        return None

    def _heed(self, error: Any) -> bool:
        if error.status not in _MISMATCHES or error.tensor not in self.codings:
            return False
        if error.other >= 0:
            self.groups.join([error.other, error.tensor])
            return True
        coding = self.codings[error.tensor]
        if error.status == lib.ARN_SCALE_MISMATCH:
            coding = coding._replace(scale=float(np.uint32(error.needed).view(np.float32)))
        else:
            coding = coding._replace(zero_point=error.needed)
        self.codings[error.tensor] = coding
        self.fixed.add(error.tensor)
        return self.fixed == {self.node.outputs[0]}

    def _ignores_scale(self, position: int, prepared: Prepared) -> bool:
        coding = self.codings[self.groups[position]]
        self.codings[self.groups[position]] = coding._replace(scale=coding.scale * 5)
        try:
            other = self._ask()
        except Refused:
            return False
        return replace(other, kernel=prepared.kernel) == prepared
