"""LiteRT's Python Interpreter, on arenite: the same methods, keys, indices and exception types."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from arenite.arrays import Array, blank, convert, from_bytes, type_name
from arenite.compiler.options import Harness, Options
from arenite.compiler.passes.slide import step_shape
from arenite.compiler.program import Program
from arenite.errors import FaultError, InputError, KernelError, about
from arenite.frontends.open_shapes import ShapedGraph
from arenite.frontends.reading import parse_graph, read_graph
from arenite.ir.graph import ELEMENT_BYTES, Graph, Signature, TensorSpec
from arenite.targets.base import Target
from arenite.targets.compiling import compile_for
from arenite.targets.host import HostTarget
from arenite.targets.streaming import outputs_at_risk, try_invoke

Details = dict[str, Any]
_UNALLOCATED = "Tensors are not allocated. Call allocate_tensors() first."


@contextmanager
def _raising(kind: type[Exception]) -> Iterator[None]:
    """Our errors, as the type that LiteRT raises. The original is the __cause__."""
    try:
        yield
    except (InputError, KernelError) as error:
        raise kind(str(error)) from error


def _numpy_type(dtype: str) -> type:
    if dtype in ELEMENT_BYTES:
        return np.dtype(dtype).type
    return np.bytes_ if dtype == "string" else np.object_


def _unwrapped(values: Array) -> Any:
    """LiteRT gives a tensor of rank 0 as a scalar."""
    return values if values.ndim else values[()]


class Interpreter:
    """Runs a model on the host, or on `target`.

    `num_threads` and the experimental options that only tune LiteRT are accepted and ignored.
    """

    def __init__(
        self,
        model_path: str | PathLike[str] | None = None,
        model_content: bytes | None = None,
        experimental_delegates: Sequence[object] | None = None,
        num_threads: int | None = None,
        experimental_op_resolver_type: object = None,
        experimental_preserve_all_tensors: bool = False,
        *,
        target: Target | None = None,
        kernels: str = "tuned",
        optimize: str | None = None,
        hop: int | None = None,
        hop_axis: int = 1,
        **experimental: object,
    ) -> None:
        if unknown := [name for name in experimental if not name.startswith("experimental_")]:
            raise TypeError(f"Interpreter() got an unexpected keyword argument {unknown[0]!r}")
        if experimental_delegates:
            names = ", ".join(type(delegate).__name__ for delegate in experimental_delegates)
            raise ValueError(
                f"arenite runs no delegates ({names}). Leave out experimental_delegates."
            )
        if bool(model_path) == bool(model_content):
            raise ValueError("Give either `model_path` or `model_content`.")
        with _raising(ValueError), about(model_path or "model_content"):
            content = bytes(model_content or b"")
            self._original = read_graph(Path(model_path)) if model_path else parse_graph(content)
        self._graph = self._original  # with the shapes that its inputs were given
        self._target = target or HostTarget()
        entries = tuple(dict.fromkeys([0, *(s.subgraph for s in self._graph.signatures)]))
        with _raising(ValueError):
            self._options = Options(
                kernels=kernels, keep_inputs=True, optimize=optimize, hop=hop, hop_axis=hop_axis
            )
            if hop:
                step_shape(self._graph, self._options)
        if hop and experimental_preserve_all_tensors:
            raise ValueError(
                "With `hop`, a step computes only some rows of each tensor. Leave out either that "
                "or `experimental_preserve_all_tensors`."
            )
        self._harness = Harness(keep_all=experimental_preserve_all_tensors, entries=entries)
        self._inputs = {t for entry in entries for t in self._graph.subgraphs[entry].inputs}
        self._outputs = {t for entry in entries for t in self._graph.subgraphs[entry].outputs}
        self._owned = [self._graph.owned(index) for index in range(self.num_subgraphs())]
        self._program: Program | None = None  # the last that was allocated
        self._allocated = False
        self._held: dict[int, Array] = {}  # inputs, and whatever tensor() has shown
        self._shown: set[int] = set()
        self._unsent: set[int] = set()
        self._latest: dict[int, Array] = {}  # of the outputs that an early stop leaves unset
        self._invoked = False

    # ---- What the model is ----

    def _index(self, index: int, subgraph: int = 0) -> int:
        if not 0 <= subgraph < self.num_subgraphs():
            raise ValueError(f"subgraph_index is {subgraph}; the model has {self.num_subgraphs()}.")
        owned = self._owned[subgraph]
        if not 0 <= index < len(owned):
            raise ValueError(
                f"Invalid tensor index {index}; the subgraph has {len(owned)} tensors."
            )
        return owned[index]

    def _declared(self, tensor: int) -> TensorSpec:
        """As the model has it, but that with a hop, input 0 is only the newest rows."""
        spec = self._graph.tensors[tensor]
        if self._options.hop and tensor == self._graph.main.inputs[0]:
            return replace(spec, shape=step_shape(self._graph, self._options), signature=None)
        return spec

    def _details(self, tensor: int, subgraph: int = 0) -> Details:
        declared = self._declared(tensor)
        spec = self._ready().graph.tensors[tensor] if self._allocated else declared
        shape = spec.shape
        if spec.dynamic and (values := self._peek(tensor)) is not None:
            shape = values.shape
        found = spec.quantization
        scales, zero_points = (found.scales, found.zero_points) if found else ((), ())
        return {
            "name": spec.name,
            "index": tensor - self._owned[subgraph].start,
            "shape": np.array(shape, np.int32),
            "shape_signature": np.array(declared.signature or shape, np.int32),
            "dtype": _numpy_type(spec.dtype),
            "quantization": (scales[0], zero_points[0]) if len(scales) == 1 else (0.0, 0),
            "quantization_parameters": {
                "scales": np.array(scales, np.float32),
                "zero_points": np.array(zero_points, np.int32),
                "quantized_dimension": found.axis if found else 0,
                "block_size": 0,
            },
            "sparsity_parameters": {},
        }

    def num_subgraphs(self) -> int:
        return len(self._graph.subgraphs)

    def get_input_details(self) -> list[Details]:
        return [self._details(tensor) for tensor in self._graph.main.inputs]

    def get_output_details(self) -> list[Details]:
        return [self._details(tensor) for tensor in self._graph.main.outputs]

    def get_tensor_details(self, subgraph_index: int = 0) -> list[Details]:
        self._index(0, subgraph_index)
        return [self._details(tensor, subgraph_index) for tensor in self._owned[subgraph_index]]

    def is_dynamic(self, tensor_index: int, subgraph_index: int = 0) -> bool:
        """Whether a tensor's size is known only once it is computed. LiteRT has no such call."""
        tensor = self._index(tensor_index, subgraph_index)
        return self._ready().graph.tensors[tensor].dynamic

    def dynamic_peak(self) -> int:
        """The most bytes that dynamic tensors have needed. LiteRT has no such call."""
        self._claim()
        return self._target.transcript().dynamic_peak

    # ---- Allocating ----

    def resize_tensor_input(
        self, input_index: int, tensor_size: ArrayLike, strict: bool = False
    ) -> None:
        self._resize(self._index(input_index), tensor_size, strict)

    def _resize(self, tensor: int, size: ArrayLike, strict: bool = False) -> None:
        dims, spec = convert(size, np.int32), self._graph.tensors[tensor]
        if dims.ndim != 1:
            raise ValueError(f"tensor_size has {dims.ndim} dimensions; it needs to be a vector.")
        shape, signature = tuple(dims.tolist()), spec.signature or spec.shape
        fits = len(shape) == len(signature) and all(
            s in (-1, n) for s, n in zip(signature, shape, strict=True)
        )
        if strict and not fits:
            raise RuntimeError(
                f"{list(shape)} does not match the shape_signature {list(signature)}."
            )
        if shape != spec.shape:
            self._graph = Graph.resized(self._graph, {tensor: shape})  # other inputs may follow
            self._allocated = self._allocated and spec.dtype == "string"
            if self._allocated:  # a string input is dynamic, so the program still suits
                self._hold(tensor)

    def _hold(self, tensor: int) -> None:
        spec = self._declared(tensor)
        if tensor not in self._held or self._held[tensor].shape != spec.shape:
            self._held[tensor] = blank(spec.shape, spec.dtype)
        self._unsent.add(tensor)

    def allocate_tensors(self) -> None:
        if self._allocated:
            return
        with _raising(RuntimeError):
            if isinstance(self._original, ShapedGraph):
                shapes = {tensor: self._graph.tensors[tensor].shape for tensor in self._inputs}
                self._graph = self._original.resized(shapes)
                self._owned = [self._graph.owned(index) for index in range(self.num_subgraphs())]
            program = compile_for(self._target, self._graph, self._options, self._harness)
            mine = self._program is not None and self._target.program is self._program
            (self._target.carry_over if mine else self._target.install)(program)
        self._program, self._allocated, self._invoked = program, True, False
        self._held = {tensor: self._held[tensor] for tensor in self._inputs if tensor in self._held}
        self._latest = {}
        self._shown &= self._held.keys()
        for tensor in self._inputs:
            self._hold(tensor)

    def _ready(self, kind: type[Exception] = RuntimeError) -> Program:
        if self._program is None or not self._allocated:
            raise kind(_UNALLOCATED)
        return self._program

    def _claim(self) -> None:
        """Puts the program back, if someone else has used the target since."""
        program = self._ready()
        if self._target.program is not program:
            if program.graph.variables and self._invoked:
                raise RuntimeError(
                    "The target has run another model, so this one's variables are lost. Give each "
                    "its own target, or call reset_all_variables()."
                )
            self._target.install(program)
            self._unsent, self._invoked = set(self._inputs), False

    def reset_all_variables(self) -> None:
        """Unlike LiteRT's, it also resets resource variables, so CALL_ONCE runs again."""
        self._invoked, self._latest = False, {}
        if self._allocated:
            self._claim()
            self._target.reset()
            self._unsent = set(self._inputs)

    # ---- Values ----

    def set_tensor(self, tensor_index: int, value: ArrayLike) -> None:
        self._set(self._index(tensor_index), value)

    def _set(self, tensor: int, value: ArrayLike) -> None:
        spec, values = self._declared(tensor), np.asarray(value)
        if values.shape != spec.shape or type_name(values) != spec.dtype:
            raise ValueError(
                f"Cannot set tensor {self._graph.label(tensor)}: got {type_name(values)} of shape "
                f"{list(values.shape)}, but it needs {spec.dtype} of shape {list(spec.shape)}."
            )
        self._ready(ValueError)
        if spec.variable:
            self._claim()
            self._target.write(tensor, convert(value, spec.dtype))
        elif tensor in self._inputs:
            self._held[tensor][...] = convert(value, spec.dtype)
            self._unsent.add(tensor)
        else:
            raise ValueError(f"Tensor {self._graph.label(tensor)} is not an input or a variable.")

    def _peek(self, tensor: int) -> Array | None:
        """A copy of its value, if it can be read."""
        program = self._ready(ValueError)
        spec = program.graph.tensors[tensor]
        if spec.constant:
            return from_bytes(spec.data or b"", spec.dtype, spec.shape)
        if tensor in self._inputs:
            return self._held[tensor].copy()
        if tensor in self._latest:
            return self._latest[tensor].copy()
        kept = spec.variable or self._harness.keep_all or tensor in self._outputs
        if not kept or tensor not in program.buffer_of or self._target.program is not program:
            return None
        return self._target.read_if_set(tensor)

    def _get(self, tensor: int) -> Array:
        values = self._peek(tensor)
        if values is None:
            raise ValueError(
                f"Tensor {self._graph.label(tensor)} has no value now. Call invoke() first; for "
                "one that is not an output, pass experimental_preserve_all_tensors=True."
            )
        return values

    def get_tensor(self, tensor_index: int, subgraph_index: int = 0) -> Any:
        return _unwrapped(self._get(self._index(tensor_index, subgraph_index)))

    def tensor(self, tensor_index: int) -> Callable[[], Array]:
        """An input's array can be written to, and an output's follows invoke."""
        tensor = self._index(tensor_index)

        def view() -> Array:
            if tensor not in self._held:
                self._held[tensor] = self._get(tensor)
            self._shown.add(tensor)
            return self._held[tensor]

        return view

    def invoke(self) -> bool:
        """False if a stateful layer needs more input first. The outputs after that layer then keep
        their last values, which start as zeros."""
        return self._invoke(0)

    def _invoke(self, subgraph: int) -> bool:
        self._claim()
        inputs = self._graph.subgraphs[subgraph].inputs
        try:
            for tensor in inputs:
                if tensor in self._unsent or tensor in self._shown:
                    self._target.write(tensor, self._held[tensor])
                    self._unsent.discard(tensor)
            self._invoked = True
            finished = try_invoke(self._target, subgraph) is not None
        except KernelError as error:
            if isinstance(error, FaultError):  # the board has restarted, without the program
                self._program, self._allocated = None, False
            raise RuntimeError(str(error)) from error
        for tensor in outputs_at_risk(self._ready(), subgraph):
            spec = self._ready().graph.tensors[tensor]
            if finished:
                self._latest[tensor] = self._target.read(tensor)
            elif tensor not in self._latest:
                self._latest[tensor] = blank(spec.shape, spec.dtype)
        for tensor in self._shown.difference(inputs):
            values = self._get(tensor)
            if values.shape == self._held[tensor].shape:
                self._held[tensor][...] = values
            else:
                self._held[tensor] = values
        return finished

    # ---- Signatures ----

    def get_signature_list(self) -> dict[str, dict[str, list[str]]]:
        return {
            s.key: {"inputs": sorted(s.inputs), "outputs": sorted(s.outputs)}
            for s in self._graph.signatures
        }

    def get_signature_runner(self, signature_key: str | None = None) -> "SignatureRunner":
        matches = [s for s in self._graph.signatures if signature_key in (None, s.key)]
        if len(matches) != 1:
            keys = [signature.key for signature in self._graph.signatures]
            raise ValueError(
                f"signature_key is {signature_key!r}; the model's signatures are {keys}."
            )
        return SignatureRunner(self, matches[0])


class SignatureRunner:
    def __init__(self, interpreter: Interpreter, signature: Signature) -> None:
        self._owner, self._signature = interpreter, signature

    def __call__(self, **inputs: ArrayLike) -> dict[str, Array]:
        owner, signature = self._owner, self._signature
        if inputs.keys() != signature.inputs.keys():
            raise ValueError(
                f"Got the inputs {sorted(inputs)}; it needs {sorted(signature.inputs)}."
            )
        for name, value in inputs.items():
            owner._resize(signature.inputs[name], np.shape(value))
        owner.allocate_tensors()
        for name, value in inputs.items():
            owner._set(signature.inputs[name], value)
        owner._invoke(signature.subgraph)
        return {name: _unwrapped(owner._get(tensor)) for name, tensor in signature.outputs.items()}

    def get_input_details(self) -> dict[str, Details]:
        ends, subgraph = self._signature.inputs, self._signature.subgraph
        return {name: self._owner._details(tensor, subgraph) for name, tensor in ends.items()}

    def get_output_details(self) -> dict[str, Details]:
        ends, subgraph = self._signature.outputs, self._signature.subgraph
        return {name: self._owner._details(tensor, subgraph) for name, tensor in ends.items()}


class InterpreterWithCustomOps(Interpreter):
    """The tokenizer is built in. Other custom operators come with `connect(kernel_dir=...)`."""

    def __init__(
        self, custom_op_registerers: Sequence[object] | None = None, **kwargs: Any
    ) -> None:
        for registerer in custom_op_registerers or ():
            if registerer != "AddWhitespaceTokenizerCustomOp":
                raise ValueError(
                    f"arenite has no custom op registerer {registerer!r}. Write the operator in C, "
                    "and pass target=connect(kernel_dir=...)."
                )
        super().__init__(**kwargs)
