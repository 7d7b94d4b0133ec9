"""Asks the plainest kernel of a node's operator whether the node is valid."""

from collections.abc import Sequence

from arenite.compiler.options import Options
from arenite.errors import InputError
from arenite.ir.graph import Graph, Node, TensorSpec
from arenite.kernels.binding import Kernel, Prepared, Refused, prepare, query, variants
from arenite.native import lib

# After one of these from a kernel, another may still take the node.
DECLINING = (
    lib.ARN_DECLINED,
    lib.ARN_UNSUPPORTED_TYPE,
    lib.ARN_TYPE_MISMATCH,
    lib.ARN_UNSUPPORTED_OPTION,
)


def require_runnable_kernels(graph: Graph, options: Options) -> None:
    """A user's kernel may have no invoke when it is built for some cores."""
    operators = {node.operator for node in graph.nodes.values()}
    for kernel in options.own:
        runnable = variants(kernel.operator, "tuned", options.runnable_own)
        if kernel.operator in operators and not runnable:
            raise InputError(
                f"the only kernel for {kernel.operator} is {kernel.name}, in "
                f"{kernel.definition.file}, and it has no invoke when it is built for "
                f"{options.core}. Give it one there, or choose another --core."
            )


def validate(
    tensors: Sequence[TensorSpec], node: Node, options: Options
) -> tuple[Kernel, Prepared | Refused] | None:
    """The plainest kernel that has a verdict on the node, or None if its operator has no kernel.

    That is a reference kernel, the user's before ours. The user's other variants stand in for one
    that is missing, or that lacks a type or an option.
    """
    every = variants(node.operator, "tuned", options.runnable_own)
    references = [k for k in every if k.pointer.prepare and k.is_reference]
    stand_ins = [k for k in every if k.pointer.prepare and k.folder and not k.is_reference]
    verdict: tuple[Kernel, Refused] | None = None
    for kernel in references + stand_ins:
        # A user's prepare may give some of its answers only as it writes its parameters.
        ask = prepare if kernel.folder else query
        try:
            return kernel, ask(kernel, tensors, node, options.chip)
        except Refused as refused:
            if refused.error.status not in DECLINING:
                return kernel, refused
            if verdict is None or verdict[1].error.status == lib.ARN_DECLINED:
                verdict = kernel, refused
    return verdict


def reference_kernel(tensors: Sequence[TensorSpec], node: Node, options: Options) -> Kernel:
    """The kernel that validates a node."""
    verdict = validate(tensors, node, options)
    return verdict[0] if verdict else variants(node.operator, "reference")[-1]
