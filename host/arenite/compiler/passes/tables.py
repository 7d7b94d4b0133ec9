"""Merges element-wise layers that all follow from one 8-bit tensor into a table of 256 results.

The reference kernels fill it, so whatever lies between, in any type, keeps its rounding.
"""

import math
from dataclasses import replace
from typing import NamedTuple

from arenite.compiler.infer.fold import computed
from arenite.compiler.passes.editor import Editor
from arenite.ir.graph import Node, TensorSpec
from arenite.native import lib

_CODES = bytes(range(256))
_FEWEST_ELEMENTS = 16  # that repay a table's flash
_MOST_NODES, _ROUNDS = 32, 4


class _Function(NamedTuple):
    """How a tensor follows from the source."""

    source: int
    table: bytes
    nodes: frozenset[int]  # the positions of those that compute it


def rewrite(editor: Editor) -> list[Node]:
    """A tensor that several layers read starts a table. If only that table reads it then, a
    further round merges the table with the layers before it."""
    for _ in range(_ROUNDS):
        if len(nodes := _merged(editor)) == len(editor.subgraph.nodes):
            break
        editor.look_at(nodes)
    return list(editor.subgraph.nodes)


def _merged(editor: Editor) -> list[Node]:
    nodes = editor.subgraph.nodes
    functions: dict[int | None, _Function] = {}
    for position, node in enumerate(nodes):
        if function := _function_of(editor, functions, node, position):
            functions[node.outputs[0]] = function
    kept: dict[int, Node] = {}
    merged: set[int] = set()
    for position, node in reversed(list(enumerate(nodes))):
        function = functions.get(node.outputs[0]) if node.outputs else None
        if position in merged:
            continue
        kept[position] = node
        if function and len(function.nodes) > 1 and _is_closed(editor, function, position):
            spec = editor.tensors[node.outputs[0]]
            table = editor.add(TensorSpec("", spec.dtype, (len(_CODES),), data=function.table))
            lookup = Node("TABLE", (function.source, table), node.outputs)
            if checked := editor.checked(replace(lookup, origin=node.origin)):
                kept[position] = checked
                merged |= function.nodes
    return [kept[position] for position in sorted(kept)]


def _is_closed(editor: Editor, function: _Function, last: int) -> bool:
    """Whether nothing else reads what its nodes make on the way."""
    own = [editor.subgraph.nodes[position] for position in function.nodes]
    between = (editor.subgraph.nodes[position].outputs[0] for position in function.nodes - {last})
    return all(
        tensor not in editor.subgraph.outputs
        and all(any(reader is node for node in own) for reader in editor.readers[tensor])
        for tensor in between
    )


def _function_of(
    editor: Editor, functions: dict[int | None, _Function], node: Node, position: int
) -> _Function | None:
    if not node.has(lib.ARN_ELEMENTWISE) or len(node.outputs) != 1 or None in node.inputs:
        return None
    specs = [editor.tensors[tensor] for tensor in node.tensors]
    varying = {t for t, spec in zip(node.tensors[:-1], specs, strict=False) if not spec.constant}
    shape, entries = specs[-1].shape, len(_CODES) if node.operator == "TABLE" else 1
    if (
        not editor.may_change(node)
        or math.prod(shape) < _FEWEST_ELEMENTS
        or any(math.prod(s.shape) != entries if s.constant else s.shape != shape for s in specs)
        or any(spec.per_channel for spec in specs)
    ):
        return None

    def itself(tensor: int) -> _Function | None:
        eight_bits = editor.tensors[tensor].dtype in ("int8", "uint8")
        return _Function(tensor, _CODES, frozenset()) if eight_bits else None

    # It goes on from its inputs' own source, unless others read the only one of them.
    shared = len(varying) == 1 and any(r is not node for t in varying for r in editor.readers[t])
    given = {t: (shared and itself(t)) or functions.get(t) or itself(t) for t in varying}
    if len({f and f.source for f in given.values()}) > 1:  # one input may be the other's source
        roots = {f.source for f in given.values() if f}
        given |= {tensor: itself(tensor) for tensor in varying & roots}
    known = [function for function in given.values() if function]
    if not known or len(known) < len(given) or len({f.source for f in known}) > 1:
        return None
    small = [
        replace(spec, shape=(entries,))
        if spec.constant
        else replace(spec, shape=(len(_CODES),), data=(f.table if (f := given.get(t)) else None))
        for t, spec in zip(node.tensors, specs, strict=True)
    ]
    nodes = frozenset({position}).union(*(function.nodes for function in known))
    table = computed(node, small)
    return _Function(known[0].source, table, nodes) if table and len(nodes) <= _MOST_NODES else None
