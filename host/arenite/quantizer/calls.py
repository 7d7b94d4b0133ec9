"""One node's kernel on the host, prepared once and invoked many times."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate

import numpy as np

from arenite.arrays import Array, to_bytes
from arenite.compiler.alignment import align
from arenite.compiler.infer.validation import validate
from arenite.compiler.options import Options
from arenite.compiler.select.candidates import tuned_candidates
from arenite.errors import InputError
from arenite.ir.graph import Node, TensorSpec
from arenite.kernels.binding import Prepared, Refused, pack
from arenite.native import STATUS_NAMES, aligned_copy, ffi, lib

HOST = Options(core="generic")  # whose kernels are plain C, and so the fastest here


def alone(
    tensors: Sequence[TensorSpec], node: Node, inputs: Sequence[Array], fixed: Sequence[bool] = ()
) -> tuple[list[TensorSpec], Node]:
    """The node with tensors of its own, one for each position, in the shapes of these inputs.
    Those that are `fixed` become constants."""
    specs = []
    for position, (tensor, values) in enumerate(zip(node.inputs, inputs, strict=True)):
        spec = TensorSpec("", "bool", ()) if tensor is None else tensors[tensor]
        if fixed and fixed[position] and not spec.constant:
            spec = replace(spec, data=to_bytes(values))
        specs.append(spec if spec.data else replace(spec, shape=values.shape))
    positions = tuple(None if tensor is None else k for k, tensor in enumerate(node.inputs))
    outputs = tuple(range(len(specs), len(specs) + len(node.outputs)))
    specs += [replace(tensors[tensor], flexible=True) for tensor in node.outputs]
    return specs, replace(node, inputs=positions, outputs=outputs)


def prepared_reference(specs: Sequence[TensorSpec], node: Node) -> Prepared:
    """Raises Refused."""
    verdict = validate(specs, node, HOST)
    assert verdict, "the model was checked for missing operators"
    if isinstance(verdict[1], Refused):
        raise verdict[1]
    return pack(verdict[1], specs, node, HOST.chip)


def _prepared_fastest(specs: Sequence[TensorSpec], node: Node) -> Prepared:
    for candidate in tuned_candidates(specs, node, HOST):
        with suppress(Refused):
            return pack(candidate, specs, node, HOST.chip)
    return prepared_reference(specs, node)


class Call:
    """For a node from `alone`. Making one may raise Refused.

    It has an arena of its own, which holds the parameters, the scratch, the state, the packed
    weights and then each tensor, in the order in which a kernel expects its operands.
    """

    def __init__(self, specs: Sequence[TensorSpec], node: Node) -> None:
        prepared = _prepared_fastest(specs, node)
        count, reads = len(node.inputs), prepared.reads(node)
        made = [
            replace(spec, shape=s) for spec, s in zip(specs[count:], prepared.shapes, strict=True)
        ]
        specs = [*specs[:count], *made]
        parts = [
            prepared.params,
            bytes(prepared.scratch_bytes),
            bytes(prepared.state_bytes),
            prepared.weights,
        ]
        parts += [
            (spec.data or bytes(spec.nbytes)) if k >= count or k in reads else b""
            for k, spec in enumerate(specs)
        ]
        offsets = [*accumulate((align(len(part)) for part in parts), initial=0)]
        arena = aligned_copy(b"".join(part.ljust(align(len(part)), b"\0") for part in parts))
        buffers = [(lib.ARN_IN_ARENA, at, len(p), 0) for at, p in zip(offsets, parts, strict=False)]
        table = ffi.new("arn_buffer[]", buffers)
        operands = ffi.new("uint32_t[]", [*range(len(parts))])
        model = ffi.new("arn_model *", {"program": arena, "arena": arena, "buffers": table})
        self._call = ffi.new("arn_call *", (model, operands, count, len(made)))
        self._invoke, self._memory = prepared.kernel.pointer.invoke, (arena, table, operands, model)
        self._operator = node.operator
        views = [np.frombuffer(ffi.buffer(arena + at, n), np.uint8) for _, at, n, _ in buffers]
        self.state, views = views[2], views[-len(specs) :]

        def typed(k: int) -> Array:
            return views[k].view(specs[k].dtype).reshape(specs[k].shape)

        given = [k for k in reads if k is not None and not specs[k].constant]
        self._inputs = [(k, typed(k)) for k in given]
        self._variables = [(k, typed(k)) for k in given if specs[k].variable]
        self._outputs = [typed(k) for k in node.outputs]

    def __call__(self, inputs: Sequence[Array]) -> list[Array]:
        """Inputs that are variables are updated in place."""
        for position, view in self._inputs:
            view[...] = inputs[position]
        if (status := self._invoke(self._call)) != lib.ARN_OK:
            raise InputError(f"the model's {self._operator} stops with {STATUS_NAMES[status]}.")
        for position, view in self._variables:
            inputs[position][...] = view
        return [view.copy() for view in self._outputs]
