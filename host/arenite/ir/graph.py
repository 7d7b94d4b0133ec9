"""A model as plain data. Every front end makes a Graph, and the compiler takes nothing else."""

import json
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

Shape = tuple[int, ...]
Site = tuple[int, int]  # of a node: its subgraph, and its index there
NO_TENSOR = -1

# A type's position is its number in .tflite files and in the C library.
TYPES = (
    *("float32", "float16", "int32", "uint8", "int64", "string", "bool", "int16", "complex64"),
    *("int8", "float64", "complex128", "uint64", "resource", "variant", "uint32", "uint16"),
    *("int4", "bfloat16"),
)
ELEMENT_BYTES = {
    name: np.dtype(name).itemsize
    for name in TYPES
    if name not in ("string", "resource", "variant", "int4", "bfloat16")
}


@dataclass(frozen=True)
class Quantization:
    """One scale and zero point, or one of each per index of `axis`. Not checked here."""

    scales: tuple[float, ...]
    zero_points: tuple[int, ...]
    axis: int = 0


@dataclass(frozen=True)
class TensorSpec:
    name: str
    dtype: str
    shape: Shape
    quantization: Quantization | None = None
    data: bytes | None = None  # a constant's value, or a variable's first one
    flexible: bool = False  # the shape is only a placeholder, or was changed after it was declared
    variable: bool = False  # it keeps its value from one invoke to the next
    dynamic: bool = False  # its size is not known until it is computed; the compiler decides
    signature: Shape | None = field(default=None, compare=False)  # the file's, with -1 for any
    # The rest come from the compiler's passes.
    view_of: int | None = None  # the tensor whose memory it is...
    part_at: int | None = None  # ...or, if that is a variable, of which it is a part from this byte
    stands_for: int | None = None  # the model's tensor or NO_TENSOR, of which it is an encoding...
    channels: tuple[int, ...] | None = None  # ...or of whose last axis it keeps only these

    @property
    def constant(self) -> bool:
        return self.data is not None and not self.variable

    @property
    def per_channel(self) -> bool:
        """Whether it has several scales."""
        return self.quantization is not None and len(self.quantization.scales) > 1

    @property
    def zero_point(self) -> int:
        """The element that stands for zero."""
        return self.quantization.zero_points[0] if self.quantization and "int" in self.dtype else 0

    @property
    def nbytes(self) -> int:
        if self.dtype == "int4":
            return (math.prod(self.shape) + 1) // 2
        return math.prod(self.shape) * ELEMENT_BYTES.get(self.dtype, 0)


class Reach(NamedTuple):
    """A window along one axis, as in arn_reach."""

    span: int = 1
    stride: int = 1
    before: int = 0
    after: int = 0
    repeats: int = 1


@dataclass(frozen=True)
class Report:
    """What prepare said of a node. A dynamic node's counts are not known, and are 0."""

    traits: int = 0  # ARN_VIEW and its relatives
    work: int = 0
    macs: int = 0
    window: tuple[Reach, ...] = ()  # rows and columns, if it has one
    stateful: bool = False


@dataclass(frozen=True)
class Node:
    operator: str
    inputs: tuple[int | None, ...]  # None for an optional input that is left out
    outputs: tuple[int, ...]
    options: Mapping[str, Any] | bytes = b""  # by name, or the bytes of a custom operator
    # The rest come from the compiler's first two stages, and are part of what the node means.
    origin: int | None = None  # the index, in its subgraph, of the model's node that it serves
    lowered: bool = False  # from uint8 to int8
    padding: tuple[int, ...] = (0, 0, 0, 0)  # of a fused PAD: top, bottom, left, right
    report: Report = Report()

    def has(self, traits: int) -> bool:
        """Whether it has any of them."""
        return bool(self.report.traits & traits)

    @property
    def tensors(self) -> tuple[int, ...]:
        return tuple(t for t in (*self.inputs, *self.outputs) if t is not None)

    def renumbered(self, number: Callable[[int], int]) -> "Node":
        """The same node on other tensors."""
        inputs = tuple(None if tensor is None else number(tensor) for tensor in self.inputs)
        return replace(self, inputs=inputs, outputs=tuple(map(number, self.outputs)))


def node_label(operator: str, number: int, subgraph: int) -> str:
    """How a message refers to a node."""
    within = f" of subgraph {subgraph}" if subgraph else ""
    name = operator if operator.isprintable() else ascii(operator)
    return f"{name} (op {number}{within})"


@dataclass(frozen=True)
class Subgraph:
    nodes: tuple[Node, ...]
    inputs: tuple[int, ...]
    outputs: tuple[int, ...]
    tensors: range = field(default=range(0), compare=False)  # those that it owns; by default, all
    origin: int | None = None  # the subgraph that this is the compiler's copy of


@dataclass(frozen=True)
class Signature:
    key: str
    subgraph: int
    inputs: Mapping[str, int]
    outputs: Mapping[str, int]


@dataclass(frozen=True)
class Sliding:
    """Says that a graph is one step of a model whose window slides, as --hop makes it."""

    window: int  # its length
    steps: int  # until the first answer
    window_macs: int  # of the model on a whole window
    ends_at: int | None = None  # the first of the model's nodes that reuses no rows
    cheaper_hop: int | None = None


@dataclass(frozen=True)
class Graph:
    """Tensors are numbered across all subgraphs, so those of the first keep the file's numbers."""

    tensors: tuple[TensorSpec, ...]
    subgraphs: tuple[Subgraph, ...]
    signatures: tuple[Signature, ...] = ()
    # From the compiler: the tensors that hold state, by a key that outlasts a resize.
    variables: Mapping[object, int] = field(default_factory=dict, compare=False)
    sliding: Sliding | None = None

    @property
    def main(self) -> Subgraph:
        return self.subgraphs[0]

    @property
    def nodes(self) -> dict[Site, Node]:
        """All of them, in the order of a program's node table."""
        return {(s, i): n for s, sub in enumerate(self.subgraphs) for i, n in enumerate(sub.nodes)}

    def node_at(self, site: Site) -> Node:
        return self.subgraphs[site[0]].nodes[site[1]]

    def owned(self, subgraph: int) -> range:
        alone = len(self.subgraphs) == 1
        return range(len(self.tensors)) if alone else self.subgraphs[subgraph].tensors

    def node_number(self, site: Site) -> int:
        """As in the model's file."""
        origin = self.node_at(site).origin
        return site[1] if origin is None else origin

    def owner(self, tensor: int) -> int:
        """The tensor whose memory this one is in."""
        view_of = self.tensors[tensor].view_of
        return tensor if view_of is None else view_of

    @property
    def macs(self) -> int:
        """Multiply-accumulates, with those on padding. Each subgraph counts once for each call."""
        return sum(node.report.macs for node in self.nodes.values())

    @property
    def has_loops(self) -> bool:
        return any(node.operator == "WHILE" for node in self.nodes.values())

    def node_label(self, site: Site) -> str:
        subgraph = self.subgraphs[site[0]]
        number = site[0] if subgraph.origin is None else subgraph.origin
        return node_label(self.node_at(site).operator, self.node_number(site), number)

    def label(self, tensor: int) -> str:
        """How a message refers to a tensor."""
        name = self.tensors[tensor].name
        return json.dumps(name, ensure_ascii=not name.isprintable()) if name else f"#{tensor}"

    def resized(self, shapes: Mapping[int, Shape]) -> "Graph":
        tensors = list(self.tensors)
        for index, shape in shapes.items():
            if shape != tensors[index].shape:
                tensors[index] = replace(tensors[index], shape=shape, flexible=True)
        return replace(self, tensors=tuple(tensors))
