"""Counts what compiling a graph asks for, and refuses it as soon as that passes a limit."""

import math
from collections.abc import Sequence

from arenite import limits
from arenite.compiler.kernels import stored_bytes
from arenite.errors import InputError
from arenite.formats.operator_options import option
from arenite.graph import Node, TensorSpec, macs_of


def require_at_most(what: str, found: int, most: int) -> None:
    if found > most:
        raise InputError(
            f"the model needs at least {found:,} {what}; the limit is {most:,}. If it is meant for "
            "a microcontroller, it is damaged: convert it again."
        )


def work_of(tensors: Sequence[TensorSpec], node: Node) -> int:
    """Of a node whose shapes have been checked."""
    specs = [tensors[tensor] for tensor in node.tensors]
    work = sum(map(stored_bytes, specs)) + macs_of(tensors, node)
    if node.operator.endswith("_POOL_2D") and len(specs[0].shape) == 4:
        sides = (option(node, f"filter_{side}") for side in ("height", "width"))
        work += stored_bytes(specs[-1]) * math.prod(map(min, sides, specs[0].shape[1:3]))
    return work


class Budget:
    def __init__(self) -> None:
        self.nodes = self.work = self.made_bytes = 0

    def add_node(self, tensors: int) -> None:
        self.nodes += 1
        require_at_most("nodes", self.nodes, limits.NODES)
        require_at_most("tensors", tensors, limits.TENSORS)

    def add_work(self, work: int) -> None:
        self.work += work
        require_at_most("operations", self.work, limits.WORK)

    def add_bytes(self, count: int) -> None:
        """Of parameters, or of folded constants."""
        self.made_bytes += count
        require_at_most("bytes of constants", self.made_bytes, limits.MEMORY_BYTES)
