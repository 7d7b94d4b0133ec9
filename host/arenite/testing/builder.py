"""Makes the Graph of a single operator from Tensors."""

from collections.abc import Sequence
from dataclasses import replace

from numpy.typing import ArrayLike

from arenite.arrays import Array
from arenite.graph import Graph, Node, Subgraph, TensorSpec
from arenite.testing.tensor import Tensor

Operand = Tensor | ArrayLike | None


def single_operator(
    operator: str, inputs: Sequence[Operand], outputs: Sequence[Tensor] | None = None
) -> tuple[Graph, list[Array]]:
    """The graph, and the values of its inputs.

    Anything but a Tensor is a constant, and None is an optional input left out. By default there is
    one output, with the first input's type and quantization and whatever shape the kernel gives it.
    """
    specs: list[TensorSpec] = []
    operands: list[int | None] = []
    values: dict[int, Array] = {}
    for position, given in enumerate(inputs):
        operands.append(None if given is None else len(specs))
        if given is not None:
            tensor = given if isinstance(given, Tensor) else Tensor.constant(given)
            spec = replace(
                tensor._spec, name=tensor._spec.name or f"input{position}", flexible=False
            )
            if spec.data is None:
                values[len(specs)] = tensor.values.copy()
            specs.append(spec)

    like_input = [replace(spec, name="", shape=(), flexible=True) for spec in specs[:1]]
    results = like_input if outputs is None else [tensor._spec for tensor in outputs]
    made = tuple(range(len(specs), len(specs) + len(results)))
    specs += [replace(s, name=s.name or f"output{i}", data=None) for i, s in enumerate(results)]
    subgraph = Subgraph((Node(operator, tuple(operands), made),), tuple(values), made)
    return Graph(tuple(specs), (subgraph,)), list(values.values())
