"""For --hop: turns a model of a whole window into one with state, whose input is the newest rows.

As the window moves, most rows of each layer come again with the same bytes, further to the front.
So a step computes only the rows that are new, and those that depend on padding at either edge.

- rules.py says which rows a node reads, and layers.py follows them through the graph.
- plans.py decides which rows are computed, and which are kept.
- steps.py writes the nodes.
"""

from collections.abc import Sequence
from dataclasses import replace

from arenite.compiler.alignment import divide_up
from arenite.compiler.options import Harness, Options
from arenite.compiler.passes.editor import Editor
from arenite.compiler.passes.slide.layers import Layer, find_layers
from arenite.compiler.passes.slide.plans import Plan, best_plan
from arenite.compiler.passes.slide.steps import StepWriter
from arenite.errors import InputError
from arenite.ir.graph import ELEMENT_BYTES, Graph, Shape, Sliding

_MUCH_CHEAPER = 0.7  # of the state or of a step's work, for another hop to be worth a word


def step_shape(graph: Graph, options: Options) -> Shape:
    """That of input 0 with --hop. Raises InputError for a model that cannot take it."""
    hop, axis = options.hop or 0, options.hop_axis
    if not graph.main.inputs:
        raise InputError("it has no input. Leave out --hop.")
    spec, label = graph.tensors[graph.main.inputs[0]], graph.label(graph.main.inputs[0])
    if spec.dtype not in ELEMENT_BYTES or min(spec.shape, default=0) < 1:
        raise InputError(f"input {label} is {spec.dtype}{list(spec.shape)}. Leave out --hop.")
    if axis >= len(spec.shape):
        raise InputError(
            f"input {label} has the shape {list(spec.shape)}, and so no axis {axis}. Give its axis "
            "of time as --hop-axis."
        )
    if hop > spec.shape[axis]:
        raise InputError(
            f"--hop is {hop}, and input {label} of shape {list(spec.shape)} has a window of only "
            f"{spec.shape[axis]} on axis {axis}. Give a shorter hop, or the axis of time as "
            "--hop-axis."
        )
    return (*spec.shape[:axis], hop, *spec.shape[axis + 1 :])


def _require_no_state(graph: Graph) -> None:
    for site, node in graph.nodes.items():
        if node.report.stateful or any(graph.tensors[tensor].variable for tensor in node.tensors):
            raise InputError(
                f"{graph.node_label(site)} keeps state from one invoke to the next, so an answer "
                "depends on more than the latest window. Leave out --hop, and give the model each "
                "new input as it is."
            )


def slide(graph: Graph, options: Options, harness: Harness) -> Graph:
    assert options.hop
    shape, hop, axis = step_shape(graph, options), options.hop, options.hop_axis
    _require_no_state(graph)
    if len(harness.entries) > 1:
        raise InputError("it has several signatures, which would share no window. Leave out --hop.")
    newest = graph.main.inputs[0]
    length = graph.tensors[newest].shape[axis]
    if hop == length:
        first = next((node.origin for node in graph.main.nodes), None)
        return replace(graph, sliding=Sliding(length, 1, graph.macs, first))

    editor, window = _with_a_window_of_its_own(graph, options)
    editor.tensors[newest] = replace(editor.tensors[newest], shape=shape)
    layers = find_layers(editor, window, axis)
    plan = best_plan(editor, layers, hop, options.optimize, options.state_share)
    steps = divide_up(length, hop)
    sliding = {id(layer.node) for layer in plan.layers}
    rest = [node for node in editor.subgraph.nodes if id(node) not in sliding]
    nodes = (*StepWriter(editor, plan).write(newest, steps), *rest)

    tensors = [
        spec
        if spec.view_of is None
        else replace(spec, variable=editor.tensors[spec.view_of].variable)
        for spec in editor.tensors
    ]
    reusing = {id(layer.node) for layer, pieces in plan.pieces.items() if pieces.old}
    whole = (node for node in editor.subgraph.nodes if id(node) not in reusing)
    found = Sliding(
        length,
        steps,
        graph.macs,
        ends_at=next((node.origin for node in whole), None),
        cheaper_hop=_cheaper_hop(editor, layers, plan, options),
    )
    subgraphs = (replace(editor.subgraph, nodes=nodes), *graph.subgraphs[1:])
    variables: dict[object, int] = {
        index: index for index, spec in enumerate(tensors) if spec.variable
    }
    return Graph(tuple(tensors), subgraphs, graph.signatures, variables, found)


def _with_a_window_of_its_own(graph: Graph, options: Options) -> tuple[Editor, int]:
    """Input 0 keeps its number, and all that read it now read a new tensor."""
    newest, window = graph.main.inputs[0], len(graph.tensors)

    def moved(tensor: int) -> int:
        return window if tensor == newest else tensor

    tensors = [replace(s, view_of=window) if s.view_of == newest else s for s in graph.tensors]
    nodes = tuple(node.renumbered(moved) for node in graph.main.nodes)
    main = replace(graph.main, nodes=nodes, outputs=tuple(map(moved, graph.main.outputs)))
    editor = Editor(tensors, main, True, options)
    return editor, editor.rearranged(newest)


def _cheaper_hop(
    editor: Editor, layers: Sequence[Layer], plan: Plan, options: Options
) -> int | None:
    """A hop that is a multiple of a layer's stride needs only one history of it."""
    hop, length = options.hop or 1, layers[0].count
    strides = {layer.stride for layer in layers if hop % layer.stride}
    near = {hop // stride * stride + up for stride in strides for up in (0, stride)}
    for other in sorted(near, key=lambda other: (abs(other - hop), other)):
        if hop / 2 <= other <= min(2 * hop, length - 1):
            found = best_plan(editor, layers, other, options.optimize)
            shares = found.work / max(plan.work, 1), found.state_bytes / max(plan.state_bytes, 1)
            if min(shares) < _MUCH_CHEAPER and max(shares) < 1 / _MUCH_CHEAPER:
                return other
    return None
