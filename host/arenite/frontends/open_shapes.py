"""A Graph that holds for one shape of each input, from a model that may take others too."""

from collections.abc import Callable, Mapping, Sequence

from arenite.errors import InputError
from arenite.ir.graph import Graph, Shape

# The first input's shape, or shapes by their inputs' names.
InputShapes = Sequence[int] | Mapping[str, Sequence[int]] | Sequence[tuple[str, Sequence[int]]]


class ShapedGraph(Graph):
    """Resizing it imports the model again. Its first tensors are the inputs and then the outputs,
    so those keep their numbers. An edited copy has none of these attributes, and is a plain Graph.
    """

    for_shapes: Callable[[Sequence[Shape]], "ShapedGraph"] | None = None
    moved: frozenset[int] = frozenset()  # the inputs and outputs whose channels were moved last
    # In words. If there are any, it has no nodes until it is resized.
    open_axes: Sequence[str] = ()

    @staticmethod
    def of(
        graph: Graph,
        for_shapes: Callable[[Sequence[Shape]], "ShapedGraph"],
        moved: frozenset[int],
        open_axes: Sequence[str] = (),
    ) -> "ShapedGraph":
        shaped = ShapedGraph(graph.tensors, graph.subgraphs)
        shaped.for_shapes, shaped.moved, shaped.open_axes = for_shapes, moved, open_axes
        return shaped

    def resized(self, shapes: Mapping[int, Shape]) -> Graph:
        if self.for_shapes is None:
            return super().resized(shapes)
        if not shapes.keys() <= set(self.main.inputs):
            raise InputError("only the inputs of an ONNX model can be resized.")
        own = [self.tensors[tensor].shape for tensor in self.main.inputs]
        wanted = [shapes.get(tensor, shape) for tensor, shape in enumerate(own)]
        return self.for_shapes(wanted) if self.open_axes or wanted != own else self

    def with_named_shapes(self, shapes: Mapping[str, Shape]) -> Graph:
        """They are in the order of the file's axes. The first input may be named by ""."""
        numbers = {self.tensors[tensor].name: tensor for tensor in self.main.inputs}
        chosen = {}
        for name, shape in shapes.items():
            if (tensor := numbers.get(name or next(iter(numbers), ""))) is None:
                raise InputError(f"it has no input {name!r}. Its inputs are {list(numbers)}.")
            declared = self.tensors[tensor].signature or ()
            is_moved = tensor in self.moved and len(shape) == len(declared)
            chosen[tensor] = channels_last_shape(shape) if is_moved else shape
        return self.resized(chosen)


def require_shapes(graph: Graph) -> Graph:
    if axes := open_axes(graph):
        raise InputError(
            f"it leaves open the length of {' and of '.join(axes)}. Give --input-shape, as in "
            "--input-shape NAME=1,3,96,96, or put goldens beside it."
        )
    return graph


def open_axes(graph: Graph) -> Sequence[str]:
    return graph.open_axes if isinstance(graph, ShapedGraph) else ()


def channels_last_shape(shape: Shape) -> Shape:
    return (shape[0], *shape[2:], shape[1])
