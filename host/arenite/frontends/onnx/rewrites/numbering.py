"""Turns a draft into a Graph, in which each subgraph has numbered tensors of its own."""

from collections import Counter

from arenite import limits
from arenite.arrays import to_bytes
from arenite.errors import InputError
from arenite.frontends.onnx.building.draft import Block, Step, Tensor
from arenite.ir.graph import ELEMENT_BYTES, Graph, Node, Subgraph, TensorSpec
from arenite.ir.operators import BUILT_IN

_CALLEES = {
    "WHILE": ("cond_subgraph_index", "body_subgraph_index"),
    "IF": ("then_subgraph_index", "else_subgraph_index"),
}


def numbered(main: Block) -> Graph:
    """The first tensors are the inputs, and then the outputs."""
    _pass_outer_tensors(main)
    blocks = {block: k for k, block in enumerate(main.nested())}
    read = ({t for step in block.steps for t in step.inputs} for block in blocks)
    size = sum(t.data.nbytes for tensors in read for t in tensors if t.data is not None)
    if size > limits.MEMORY_BYTES:
        raise InputError(
            f"the model needs {size:,} bytes of constants; the limit is {limits.MEMORY_BYTES:,}. "
            "Export a smaller model."
        )
    specs: list[TensorSpec] = []
    subgraphs = []
    for block in blocks:
        used = (t for step in block.steps for t in (*step.inputs, *step.outputs))
        tensors = dict.fromkeys([*block.inputs, *block.outputs, *used])
        owned = range(len(specs), len(specs) + len(tensors))
        numbers = dict(zip(tensors, owned, strict=True))
        names: Counter[str] = Counter()
        for tensor in tensors:
            if tensor.dtype not in (*ELEMENT_BYTES, "string"):
                raise InputError(f"tensor {tensor.name!r} is {tensor.dtype}. Dequantize it first.")
            names[tensor.name] += 1
            name = tensor.name if names[tensor.name] == 1 else f"{tensor.name}:{names[tensor.name]}"
            data = None if tensor.data is None else to_bytes(tensor.data)
            specs.append(
                TensorSpec(str(name), tensor.dtype, tensor.shape, tensor.quantization, data)
            )
        nodes = tuple(_node(step, numbers, blocks) for step in block.steps)
        inputs, outputs = (
            tuple(numbers[t] for t in ends) for ends in (block.inputs, block.outputs)
        )
        subgraphs.append(Subgraph(nodes, inputs, outputs, owned))
    return Graph(tuple(specs), tuple(subgraphs))


def _node(step: Step, numbers: dict[Tensor, int], blocks: dict[Block, int]) -> Node:
    callees = zip(_CALLEES.get(step.operator, ()), map(blocks.get, step.blocks), strict=True)
    defaults = BUILT_IN.get(step.operator)
    options = {**defaults, **step.options, **dict(callees)} if defaults else b""
    inputs, outputs = (tuple(numbers[t] for t in side) for side in (step.inputs, step.outputs))
    return Node(step.operator, inputs, outputs, options)


def _pass_outer_tensors(block: Block) -> list[Tensor]:
    """Gives subgraphs what they read from around them as inputs. Returns what this block reads."""
    own, outer = set(block.inputs), dict[Tensor, None]()
    for step in block.steps:
        passed = list(dict.fromkeys(t for inner in step.blocks for t in _pass_outer_tensors(inner)))
        step.inputs = [*step.inputs, *passed]
        for inner in step.blocks:
            inner.inputs = [*inner.inputs, *passed]
        if step.operator == "WHILE":  # which hands them on unchanged
            step.blocks[1].outputs += passed
            step.outputs += [t.draft.tensor(t.shape, t.dtype, like=t) for t in passed]
        outer.update({t: None for t in step.inputs if t.data is None and t not in own})
        own.update(step.outputs)
    return list(outer)
