"""Runs one kernel on its own, and holds it to its contract."""

from collections.abc import Mapping, Sequence
from typing import Any

from arenite.arrays import Array, to_bytes
from arenite.builders.draft import Operand, single_operator
from arenite.compiler.program import Program
from arenite.errors import KernelError
from arenite.graph import Graph
from arenite.targets.base import Target
from arenite.targets.host import HostTarget
from arenite.tensor import Tensor
from arenite.testing.compare import compare

# For each junk pattern. They differ, so that the two runs have their buffers at other offsets.
_GUARD_BYTES = (32, 40)


class KernelRunner:
    """One operator with its tensors, on the host or on a board.

    An input that is not a Tensor is a constant, and None leaves an optional one out. With no
    `outputs` there is one, of the first input's type and quantization, in the kernel's shape.

    `options` are a built-in operator's, by their names in the .tflite schema, or a custom one's
    bytes. `kernels` is "tuned", "reference", or the name of one variant. The target prepares
    reference kernels itself; the others are prepared on the host, as they are for deployment.
    """

    def __init__(
        self,
        operator: str,
        inputs: Sequence[Operand],
        outputs: Sequence[Tensor] | None = None,
        *,
        options: Mapping[str, Any] | bytes | None = None,
        target: Target | None = None,
        kernels: str = "tuned",
    ) -> None:
        self._graph, self._inputs = single_operator(operator, inputs, outputs, options)
        self._target = target or HostTarget()
        self._choice: dict[str, Any] = {
            "kernels": kernels,
            "on_target": kernels == "reference",
            "skip_pass": ("views",),
        }
        self._program: Program | None = None

    @property
    def variant(self) -> str:
        """The name of the kernel that takes the node, such as "PAD.tuned"."""
        program = self._prepared()
        operator = self._graph.main.nodes[0].operator
        return next(step.kernel.name for step in program.steps if step.kernel.operator == operator)

    def prepare(self) -> None:
        """Raises PrepareError if the kernel refuses the node."""
        self._program = None
        self._prepared()

    def _prepared(self) -> Program:
        if self._program is None:
            program = self._target.compile(self._graph, guard_bytes=_GUARD_BYTES[0], **self._choice)
            if program.layout.views:
                self._target.install(program)
            self._program = program
        return self._program

    def invoke(self) -> tuple[Tensor, ...]:
        """Prepares if need be, and returns the outputs.

        The kernel runs between guard bytes under two patterns of junk, and then over its own input
        if it says that it can. KernelError is raised unless all those runs give the same bytes and
        leave everything else alone.
        """
        graph = self._prepared().graph
        outputs = run_checked(self._target, self._graph, self._inputs, **self._choice)
        specs = (graph.tensors[tensor] for tensor in graph.main.outputs)
        return tuple(Tensor._of(spec, values) for spec, values in zip(specs, outputs, strict=True))


def run_checked(
    target: Target, graph: Graph, inputs: Sequence[Array], **options: Any
) -> list[Array]:
    """The runs that KernelRunner.invoke describes, for any graph."""

    def run(pattern: int, guard_bytes: int) -> list[Array]:
        target.install(target.compile(graph, guard_bytes=guard_bytes, **options))
        outputs, _ = target.run(inputs, pattern)
        for tensor, given in zip(graph.main.inputs, inputs, strict=True):
            if guard_bytes and to_bytes(target.read(tensor)) != to_bytes(given):
                raise KernelError(f"{target.suspect} changed its input {graph.label(tensor)}.")
        return outputs

    def require_same(second: list[Array], fault: str) -> None:
        for tensor, one, other in zip(graph.main.outputs, first, second, strict=True):
            if to_bytes(one) != to_bytes(other):
                mismatch = compare(other, one, atol=0)
                detail = f" Between two runs, {mismatch.message}" if mismatch else ""
                raise KernelError(f"{target.suspect} {fault.format(graph.label(tensor))}.{detail}")

    first = run(0, _GUARD_BYTES[0])
    require_same(run(1, _GUARD_BYTES[1]), "skips part of {}, or reads memory that it has not set")
    if any(step.lead is not None for step in target.program.steps):
        require_same(run(0, 0), "gets {} wrong when it overlaps the input")
    return first
