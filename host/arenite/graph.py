"""A model as plain data. Every front end makes a Graph, and the compiler takes nothing else."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

Shape = tuple[int, ...]
Site = tuple[int, int]  # of a node: its subgraph, and its index there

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

    @property
    def constant(self) -> bool:
        return self.data is not None and not self.variable

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * ELEMENT_BYTES.get(self.dtype, 0)


@dataclass(frozen=True)
class Node:
    operator: str
    inputs: tuple[int | None, ...]  # None for an optional input that is left out
    outputs: tuple[int, ...]
    options: Mapping[str, Any] | bytes = b""  # by name, or the bytes of a custom operator

    @property
    def tensors(self) -> tuple[int, ...]:
        return tuple(t for t in (*self.inputs, *self.outputs) if t is not None)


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
class Graph:
    """Tensors are numbered across all subgraphs, so those of the first keep the file's numbers."""

    tensors: tuple[TensorSpec, ...]
    subgraphs: tuple[Subgraph, ...]
    signatures: tuple[Signature, ...] = ()

    @property
    def main(self) -> Subgraph:
        return self.subgraphs[0]

    @property
    def nodes(self) -> dict[Site, Node]:
        """All of them, in the order of a program's node table."""
        return {(s, i): n for s, sub in enumerate(self.subgraphs) for i, n in enumerate(sub.nodes)}

    def owned(self, subgraph: int) -> range:
        alone = len(self.subgraphs) == 1
        return range(len(self.tensors)) if alone else self.subgraphs[subgraph].tensors

    def node_label(self, site: Site) -> str:
        subgraph = self.subgraphs[site[0]]
        operator = subgraph.nodes[site[1]].operator
        number = site[0] if subgraph.origin is None else subgraph.origin
        within = f" of subgraph {number}" if number else ""
        return f"{operator if operator.isprintable() else ascii(operator)} (op {site[1]}{within})"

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
