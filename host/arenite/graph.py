"""A model as plain data. Every front end makes a Graph, and the compiler takes nothing else."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

Shape = tuple[int, ...]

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
    data: bytes | None = None  # for a constant
    flexible: bool = False  # the shape is only a placeholder, or was changed after it was declared

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * ELEMENT_BYTES.get(self.dtype, 0)


@dataclass(frozen=True)
class Node:
    operator: str
    inputs: tuple[int | None, ...]  # None for an optional input that is left out
    outputs: tuple[int, ...]
    options: bytes = b""

    @property
    def tensors(self) -> tuple[int, ...]:
        return tuple(t for t in (*self.inputs, *self.outputs) if t is not None)


@dataclass(frozen=True)
class Subgraph:
    nodes: tuple[Node, ...]
    inputs: tuple[int, ...]
    outputs: tuple[int, ...]


@dataclass(frozen=True)
class Graph:
    """Tensors are numbered across all subgraphs, so those of the first keep the file's numbers."""

    tensors: tuple[TensorSpec, ...]
    subgraphs: tuple[Subgraph, ...]

    @property
    def main(self) -> Subgraph:
        return self.subgraphs[0]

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
