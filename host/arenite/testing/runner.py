"""Runs one kernel on its own, and holds it to its contract."""

from collections.abc import Sequence
from dataclasses import replace

from arenite.arrays import Array
from arenite.compiler.program import Options, Program, compile_graph
from arenite.errors import KernelError
from arenite.targets.base import Target
from arenite.targets.host import HostTarget
from arenite.testing.builder import Operand, single_operator
from arenite.testing.compare import compare
from arenite.testing.tensor import Tensor

# For each junk pattern. They differ, so that the two runs have their buffers at other offsets.
_GUARD_BYTES = (32, 40)


class KernelRunner:
    """One operator with its tensors, on the host or on a board.

    An input that is not a Tensor is a constant, and None leaves an optional one out. With no
    `outputs` there is one, of the first input's type and quantization, in the kernel's shape.

    `kernels` is "tuned", "reference", or the name of one variant. The target prepares reference
    kernels itself; the others are prepared on the host, as they are for deployment.
    """

    def __init__(
        self,
        operator: str,
        inputs: Sequence[Operand],
        outputs: Sequence[Tensor] | None = None,
        *,
        target: Target | None = None,
        kernels: str = "tuned",
    ) -> None:
        self._graph, self._inputs = single_operator(operator, inputs, outputs)
        self._target = target or HostTarget()
        self._options = Options(self._target.core, kernels, on_target=kernels == "reference")
        self._guarded: list[Program] = []

    @property
    def variant(self) -> str:
        """The name of the kernel that takes the node, such as "PAD.tuned"."""
        if not self._guarded:
            self.prepare()
        return self._guarded[0].variants[0]

    def prepare(self) -> None:
        """Raises PrepareError if the kernel refuses the node."""
        guarded = [
            compile_graph(self._graph, replace(self._options, guard_bytes=n)) for n in _GUARD_BYTES
        ]
        if self._options.on_target:
            self._target.install(guarded[0])
        self._guarded = guarded

    def invoke(self) -> tuple[Tensor, ...]:
        """Prepares if need be, and returns the outputs.

        The kernel runs between guard bytes under two patterns of junk, and then over its own input
        if it says that it can. KernelError is raised unless all those runs give the same bytes and
        leave everything else alone.
        """
        if not self._guarded:
            self.prepare()
        first, second = (self._run(p, pattern) for pattern, p in enumerate(self._guarded))
        self._require_same(first, second, "skips part of {}, or reads memory that it has not set")
        if self._guarded[0].steps[0].lead is not None:
            overlapped = self._run(compile_graph(self._graph, self._options), 0)
            self._require_same(first, overlapped, "gets {} wrong when it overlaps the input")
        graph = self._guarded[0].graph
        specs = [
            replace(graph.tensors[tensor], name="", flexible=False) for tensor in graph.main.outputs
        ]
        return tuple(Tensor._of(spec, values) for spec, values in zip(specs, first, strict=True))

    def _run(self, program: Program, pattern: int) -> list[Array]:
        self._target.install(program)
        outputs, _ = self._target.run(self._inputs, pattern)
        for tensor, given in zip(program.graph.main.inputs, self._inputs, strict=True):
            if program.layout.guards and self._target.read(tensor).tobytes() != given.tobytes():
                raise KernelError(f"{self.variant} changed its input {self._graph.label(tensor)}.")
        return outputs

    def _require_same(self, first: list[Array], second: list[Array], fault: str) -> None:
        for tensor, one, other in zip(self._graph.main.outputs, first, second, strict=True):
            if one.tobytes() != other.tobytes():
                mismatch = compare(other, one, atol=0)
                detail = f" Between two runs, {mismatch.message}" if mismatch else ""
                raise KernelError(
                    f"{self.variant} {fault.format(self._graph.label(tensor))}.{detail}"
                )
