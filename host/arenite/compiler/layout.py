"""Decides what is in the arena and for how long, and has it planned."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

from arenite.compiler.kernels import MAX_BYTES, Prepared, stored_bytes
from arenite.compiler.plan import Block, align, plan
from arenite.errors import InputError
from arenite.graph import Graph
from arenite.native import lib

Span = tuple[int, int]  # start and end


@dataclass(frozen=True)
class Layout:
    """Arena offsets. The state comes first: the parameters that the target prepares itself."""

    arena_bytes: int
    state_bytes: int
    tensors: dict[int, Span]
    scratch: tuple[Span, ...]  # by node
    params: tuple[Span, ...]  # by node; none unless the target prepares them
    views: Span | None  # arn_prepare's working space
    guards: tuple[Span, ...]  # what lies between the buffers of a guarded layout


def lay_out(
    graph: Graph, steps: Sequence[Prepared], *, keep_inputs: bool, guard_bytes: int, on_target: bool
) -> Layout:
    state_sizes = [len(step.params) for step in steps] if on_target else []
    if state_sizes:
        widest = max(len(node.inputs) + len(node.outputs) for node in graph.main.nodes)
        state_sizes.append(widest * lib.ARN_VIEW_BYTES)
    *starts, state_bytes = accumulate(map(align, state_sizes), initial=0)
    state = [(start, start + size) for start, size in zip(starts, state_sizes, strict=True)]

    tensors = _tensor_blocks(graph, steps, keep_inputs)
    blocks = [*tensors.values(), *(Block(s.scratch_bytes, i, i) for i, s in enumerate(steps))]
    if guard_bytes:  # nothing is shared, and a guard follows each buffer
        room = (align(block.size + guard_bytes) for block in blocks[:-1])
        offsets = list(accumulate(room, initial=align(guard_bytes)))
    else:
        offsets = plan(blocks)
    spans = [
        (state_bytes + offset, state_bytes + offset + block.size)
        for offset, block in zip(offsets, blocks, strict=True)
    ]
    arena_bytes = max([1, state_bytes, *(end for _, end in spans)])  # C has no empty arrays
    if arena_bytes > MAX_BYTES - 2 * lib.ARN_FENCE_BYTES:
        raise InputError(f"the model needs an arena of {arena_bytes} bytes; the limit is 2 GiB.")
    ends = [state_bytes, *(end for _, end in spans)]
    return Layout(
        arena_bytes,
        state_bytes,
        tensors=dict(zip(tensors, spans, strict=False)),
        scratch=tuple(spans[len(tensors) :]),
        params=tuple(state[:-1]),
        views=state[-1] if state else None,
        guards=tuple((e, s) for e, (s, _) in zip(ends, spans, strict=False)) if guard_bytes else (),
    )


def _tensor_blocks(graph: Graph, steps: Sequence[Prepared], keep_inputs: bool) -> dict[int, Block]:
    """A node is one step. The model's inputs are live before the first, outputs after the last."""
    main = graph.main
    kept = (*main.outputs, *(main.inputs if keep_inputs else ()))
    uses = [
        *((tensor, -1) for tensor in main.inputs),
        *((tensor, step) for step, node in enumerate(main.nodes) for tensor in node.tensors),
        *((tensor, len(main.nodes)) for tensor in kept),
    ]
    blocks: dict[int, Block] = {}
    for tensor, step in uses:
        if graph.tensors[tensor].data is None:
            first = blocks[tensor].first if tensor in blocks else step
            blocks[tensor] = Block(stored_bytes(graph.tensors[tensor]), first, step)

    position = {tensor: index for index, tensor in enumerate(blocks)}
    for step, (node, prepared) in enumerate(zip(main.nodes, steps, strict=True)):
        if prepared.lead is None:
            continue
        source, result = node.inputs[0], node.outputs[0]
        if source in blocks and blocks[source].last == step and node.inputs.count(source) == 1:
            blocks[result] = replace(blocks[result], over=position[source], lead=prepared.lead)
    return blocks
