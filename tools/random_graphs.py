"""Seeded random graphs, made of the layers that the operators' tests declare.

They have branches, tensors with several readers, views, constants, dead channels and outputs in the
middle. Those with an odd seed also have all of that inside IF and WHILE, and variables. A third are
tall, and mostly of layers that can run in bands. `dead_channel_graph` puts dead channels before
each operator in turn.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import oracles
from cases import Declaration, Encoding, Layer, Maker, catalogue

from arenite import Tensor
from arenite.arrays import Array, to_bytes
from arenite.builders.draft import Draft
from arenite.ir.graph import Graph, TensorSpec

_MOST_ELEMENTS, _MOST_DEPTH, _INVOKES = 1200, 2, 3
_MOST_TALL_ELEMENTS = 12_000
_ROW_BY_ROW = (
    *["CONV_2D", "DEPTHWISE_CONV_2D"] * 4,
    *("MAX_POOL_2D", "AVERAGE_POOL_2D", "PAD", "PADV2", "CONCATENATION", "ADD", "ADD", "MUL"),
    *("RESIZE_BILINEAR", "RESIZE_NEAREST_NEIGHBOR", "RELU", "LOGISTIC", "MEAN", "FULLY_CONNECTED"),
)
_HANDLE = TensorSpec("", "resource", ())
_REAL_TYPES = ("float32", "complex64")


@dataclass(frozen=True)
class RandomGraph:
    graph: Graph
    turns: list[list[Array]]  # the inputs of each invoke
    suits_micro: bool  # whether TensorFlow Lite Micro is the oracle of all its layers
    inexact: tuple[bool, ...]  # of each output, whether its last bits may differ between runtimes


def random_graph(seed: int) -> RandomGraph:
    model = _Model(seed)
    main = _Scope(model, depth=0)
    usual = ["int8"] * 4 + ["float32"] * 2 + ["int16", "int8" if model.micro else "uint8"]
    dtype = model.choose(usual)
    for _ in range(model.choose([1, 1, 2])):
        main.add_image(dtype)
    if seed % 2:
        main.add_variables()
    layers, calls = model.choose(range(2, 11)), model.choose([1, 2])
    main.grow(layers, calls if seed % 2 else 0)
    extra = [model.choose(main.pool) for _ in range(model.choose([0, 1, 1, 3]))]
    main.draft.outputs = list(dict.fromkeys([main.pool[-1], *main.must_show, *extra]))
    turns = model.turns(_INVOKES)
    inexact = tuple(tensor in main.inexact for tensor in main.draft.outputs)
    return RandomGraph(main.draft.graph(), turns, model.micro, inexact)


def random_stack(seed: int) -> RandomGraph:
    """A tall graph with one output, whose layers are all of the kinds that bands are made for."""
    model = _Model(seed)
    model.tall, model.micro, model.stack = True, False, True
    main = _Scope(model, depth=0)
    main.add_image(model.choose(["int8", "int8", "int8", "int16", "float32", "uint8"]))
    main.grow(model.choose(range(2, 9)))
    main.draft.outputs = [main.pool[-1], *main.must_show]
    turns = model.turns(2)
    return RandomGraph(main.draft.graph(), turns, False, (False,) * len(main.draft.outputs))


def dead_channel_graph(seed: int, declaration: Declaration | None = None) -> RandomGraph:
    """A convolution with dead channels, one layer, and a dense layer that ignores some channels.

    Seeds take the 8-bit layers in turn, unless one is given.
    """
    layers = [d for d in catalogue() if "int8" in d.dtypes]
    declaration = declaration or layers[seed % len(layers)]
    model = _Model(seed)
    model.tall, model.micro = False, True
    main = _Scope(model, depth=0)
    dead = main.add_dead_filter("CONV_2D", main.add_image("int8"), 12)
    make = _GraphMaker(main, dead, declaration.operator)
    layer = declaration.make(make)
    results = [tensor._spec for tensor in layer.outputs]
    made = main.node(layer.operator, [*map(make.place, layer.inputs)], results, layer.options)
    for tensor, spec in zip(made, results, strict=True):
        if spec.dtype == "int8" and _is_usual(spec) and spec.nbytes:
            tensor = main.add_dead_filter("FULLY_CONNECTED", tensor, 5)
        main.draft.outputs.append(tensor)
    turns = model.turns(2)
    inexact = tuple(main.spec(tensor).dtype == "float32" for tensor in main.draft.outputs)
    return RandomGraph(main.draft.graph(), turns, _suits_micro(layer), inexact)


class _Model:
    """What all of a graph's subgraphs share."""

    def __init__(self, seed: int) -> None:
        self.random = np.random.default_rng(seed)
        self.micro, self.tall = self.chance(0.75), seed % 3 == 2
        self.stack = False
        self.draws: list[Callable[[], Array]] = []  # for each input of the model
        self.variables: dict[str, TensorSpec] = {}

    def choose(self, choices: Sequence[Any]) -> Any:
        return choices[int(self.random.integers(len(choices)))]

    def chance(self, share: float) -> bool:
        return bool(self.random.random() < share)

    def turns(self, count: int) -> list[list[Array]]:
        """The inputs of that many invokes."""
        return [[draw() for draw in self.draws] for _ in range(count)]


def _alike(a: TensorSpec, b: TensorSpec) -> bool:
    return (a.dtype, a.shape, a.quantization) == (b.dtype, b.shape, b.quantization)


def _is_usual(spec: TensorSpec) -> bool:
    """Whether declarations can read it: it has axes, and is quantized as by `Maker.encoding`."""
    if not spec.shape:
        return False
    if (found := spec.quantization) is None:
        return spec.dtype not in ("int8", "uint8", "int16")
    centred = spec.dtype == "int16" and found.zero_points == (0,)
    return len(found.scales) == 1 and (spec.dtype in ("int8", "uint8") or centred)


def _suits_micro(layer: Layer) -> bool:
    """In TensorFlow Lite Micro, a quantized SOFTMAX's sum may overflow along a row of 512, and an
    int8 CUMSUM's along an axis of 32."""
    if layer.oracle is not oracles.MICRO:
        return False
    result = layer.outputs[0]
    if layer.operator == "SOFTMAX" and result.dtype != "float32":
        return result.shape[-1] < 512
    if layer.operator == "CUMSUM" and result.dtype == "int8":
        return max(result.shape) < 32
    return True


class _Scope:
    """One subgraph as it grows. `pool` has the tensors that a new node may read."""

    def __init__(self, model: _Model, depth: int, inputs: Sequence[TensorSpec] = ()) -> None:
        self.model, self.depth, self.draft = model, depth, Draft()
        self.draft.inputs = [self.add(spec) for spec in inputs]
        self.pool = list(self.draft.inputs)
        self.inexact = {tensor for tensor in self.pool if self.spec(tensor).dtype == "float32"}
        self.must_show: list[int] = []  # results that would otherwise often go unseen
        self.counter: int | None = None  # in the body of a loop

    def spec(self, tensor: int) -> TensorSpec:
        return self.draft.tensors[tensor]

    def add(self, spec: TensorSpec, data: bytes | None = None) -> int:
        return self.draft.add(replace(spec, name="", data=data), f"t{len(self.draft.tensors)}")

    def constant(self, values: Any) -> int:
        tensor = values if isinstance(values, Tensor) else Tensor(values)
        spec = tensor._spec
        return self.add(spec, None if spec.variable else spec.data or to_bytes(tensor.values))

    def add_input(self, tensor: Tensor, make: Maker) -> int:
        self.draft.inputs.append(self.add(tensor._spec))
        self.model.draws.append(make.redraw[id(tensor)])
        self.pool.append(self.draft.inputs[-1])
        return self.pool[-1]

    def add_image(self, dtype: str) -> int:
        make, choose = Maker(self.model.random, "", dtype), self.model.choose
        shape = [choose([1, 1, 1, 2]), *make.between(1, 8, 2), choose([1, 3, 4, 8, 12])]
        if self.model.tall:
            shape[:2] = choose([[1, make.between(9, 48)]] * 4 + [[1, 1]])
            longer = make.between(16, 80)
            if shape[1] == 1:  # a signal
                shape[2] += longer
        return self.add_input(make.input(shape), make)

    def node(
        self,
        operator: str,
        inputs: Sequence[int | None],
        like: Sequence[TensorSpec],
        options: Any = None,
        exact: bool = True,
        **callees: Draft,
    ) -> list[int]:
        outputs = [self.add(spec) for spec in like]
        self.draft.add_node(operator, inputs, outputs, options, callees)
        if not exact or self.inexact.intersection(inputs):
            self.inexact.update(t for t in outputs if self.spec(t).dtype in _REAL_TYPES)
        return outputs

    def reshaped(self, tensor: int, shape: Sequence[int]) -> int:
        spec = replace(self.spec(tensor), shape=tuple(shape))
        return self.node("RESHAPE", [tensor, self.constant(np.array(shape, np.int32))], [spec])[0]

    def add_dead_filter(self, operator: str, source: int, channels: int) -> int:
        """A 1x1 CONV_2D or a FULLY_CONNECTED. Half of its filters are zeros, and a fifth of its
        input's channels have only zeros for weights."""
        spec, random = self.spec(source), self.model.random
        assert spec.quantization
        make, depth = Maker(random, operator, "int8"), spec.shape[-1]
        values = make.values([channels, depth], least=-127)
        values[random.permutation(channels)[: channels // 2]] = 0
        values[:, random.permutation(depth)[: depth // 5]] = 0
        options: dict[str, Any] = {"keep_num_dims": True}
        if operator == "CONV_2D":
            values = values.reshape(channels, 1, 1, depth)
            options = dict.fromkeys(("stride_h", "stride_w"), 1)
            options |= dict.fromkeys(("dilation_h_factor", "dilation_w_factor"), 1)
        # Powers of two, so that every runtime rounds their products alike.
        scale, step = 2**-7, spec.quantization.scales[0] * 2**-7
        weights = Tensor.constant(values, scale=scale, zero_point=0)
        biases = random.integers(-20_000, 20_000, channels).astype(np.int32)
        bias = Tensor.constant(biases, scale=step, zero_point=0)
        encoding = {"scale": step * 256, "zero_point": make.between(-40, 40)}
        result = make.output([*spec.shape[:-1], channels], encoding)._spec
        inputs = [source, self.constant(weights), self.constant(bias)]
        return self.node(operator, inputs, [result], options)[0]

    def some_tensor(self) -> int:
        found: int = self.pool[-1] if self.model.chance(0.7) else self.model.choose(self.pool)
        return found

    def grow(self, count: int, calls: int = 0) -> None:
        steps = [self.add_layer] * count
        steps += [self.model.choose([self.add_if, self.add_while]) for _ in range(calls)]
        uses = self.model.choose([0, 1, 2])
        if self.model.variables:
            steps += [self.use_variable] * uses
        for index in self.model.random.permutation(len(steps)):
            steps[index]()

    def source_and_declaration(self) -> tuple[int, Declaration]:
        """Now and then the layer is chosen first, and gets a new input if its type is not there."""
        share = 0 if self.model.stack else 0.2 if self.model.micro else 0.5
        if self.depth == 0 and self.model.chance(share):
            declaration = self.model.choose([d for d in catalogue() if d.types != ("string",)])
            dtype = self.model.choose(declaration.dtypes)
            kin = [tensor for tensor in self.pool if self.spec(tensor).dtype == dtype]
            return (kin[-1] if kin else self.add_image(dtype)), declaration
        source, common = self.some_tensor(), self.model.chance(0.6)
        suited = [d for d in catalogue() if self.spec(source).dtype in d.dtypes]
        if self.model.stack or (self.model.tall and self.model.chance(0.7)):
            operator, common = self.model.choose(_ROW_BY_ROW), False
            suited = [d for d in suited if d.operator == operator] or suited
        return source, self.model.choose([d for d in suited if d.common or not common] or suited)

    def add_layer(self) -> None:
        most = _MOST_TALL_ELEMENTS if self.model.tall else _MOST_ELEMENTS
        for _ in range(20):
            source, declaration = self.source_and_declaration()
            make = _GraphMaker(self, source, declaration.operator)
            layer = declaration.make(make)
            results = [tensor._spec for tensor in layer.outputs]
            rough = any(found in self.inexact for found in make.found.values())
            if (
                (_suits_micro(layer) or not self.model.micro)
                and all(0 < math.prod(s.shape) <= most for s in results)
                and not (rough and (layer.steep or any(s.dtype != "float32" for s in results)))
            ):
                inputs = [make.place(given) for given in layer.inputs]
                exact = not layer.tolerance
                for made in self.node(layer.operator, inputs, results, layer.options, exact):
                    (self.pool if _is_usual(self.spec(made)) else self.must_show).append(made)
                return

    def conforming(self, wanted: TensorSpec) -> int:
        """A tensor just like that one: of the pool, or made from one there, or a constant."""
        movable = wanted.dtype in ("int8", "int16", "float32") or not self.model.micro
        kin = [t for t in self.pool if self.spec(t).dtype == wanted.dtype and movable]
        alike = [t for t in self.pool if _alike(self.spec(t), wanted)]
        if alike and (not kin or self.model.chance(0.4)):
            return int(self.model.choose(alike))
        if not kin or self.model.chance(0.05):
            return self.add(
                wanted, to_bytes(Maker(self.model.random, "", wanted.dtype).values(wanted.shape))
            )
        tensor = kin[-1]
        spec, count = self.spec(tensor), math.prod(wanted.shape)
        if spare := math.prod(spec.shape) - count:
            flat, sized = self.reshaped(tensor, [count + spare]), replace(spec, shape=(count,))
            ends = [[spare], [count]] if spare > 0 else [[[-spare, 0]]]
            (tensor,) = self.node(
                "SLICE" if spare > 0 else "PAD", [flat, *map(self.constant, ends)], [sized]
            )
        if self.spec(tensor).shape != wanted.shape:
            tensor = self.reshaped(tensor, wanted.shape)
        if spec.quantization != wanted.quantization:
            (tensor,) = self.node("QUANTIZE", [tensor], [wanted])
        return tensor

    # ---- Control flow ----

    def inner(self, arguments: Sequence[int]) -> "_Scope":
        return _Scope(self.model, self.depth + 1, [self.spec(tensor) for tensor in arguments])

    def grow_inside(self) -> None:
        nested = self.depth < _MOST_DEPTH and self.model.chance(0.25)
        self.grow(self.model.choose([0, 1, 1, 2, 3, 5]), calls=1 if nested else 0)

    def small_number(self) -> int:
        """From 0 to 3: an input of the model, the counter of the loop, or else a constant."""
        make = Maker(self.model.random, "", "int32")
        if self.depth == 0:
            self.add_input(make.input([1], draw=lambda: make.between(0, 3, 1)), make)
            return self.pool.pop()
        return self.constant(make.between(0, 3, 1)) if self.counter is None else self.counter

    def add_if(self) -> None:
        arguments = [self.some_tensor() for _ in range(self.model.choose([1, 1, 2, 3]))]
        first, second = self.inner(arguments), self.inner(arguments)
        first.grow_inside()
        second.grow_inside()
        first.draft.outputs = [first.some_tensor() for _ in range(self.model.choose([1, 1, 2]))]
        results = [first.spec(tensor) for tensor in first.draft.outputs]
        second.draft.outputs = [second.conforming(spec) for spec in results]
        inputs = [self.is_less(self.small_number(), self.constant([2])), *arguments]
        branches = {"then_subgraph_index": first.draft, "else_subgraph_index": second.draft}
        self.show(self.node("IF", inputs, results, None, False, **branches))

    def add_while(self) -> None:
        state = [self.some_tensor() for _ in range(self.model.choose([1, 1, 2, 3]))]
        state = [self.constant([0]), self.small_number(), *state]
        test, body = self.inner(state), self.inner(state)
        test.draft.outputs = [test.is_less(test.pool.pop(0), test.pool.pop(0))]
        test.grow(self.model.choose([0, 0, 1]))
        counter, limit = body.pool.pop(0), body.pool.pop(0)
        body.counter = counter
        body.grow_inside()
        stepped = body.node("ADD", [counter, body.constant([1])], [body.spec(counter)])
        specs = [self.spec(tensor) for tensor in state]
        body.draft.outputs = [*stepped, limit, *map(body.conforming, specs[2:])]
        callees = {"cond_subgraph_index": test.draft, "body_subgraph_index": body.draft}
        self.show(self.node("WHILE", state, specs, None, False, **callees)[2:])

    def is_less(self, one: int, other: int) -> int:
        return self.node("LESS", [one, other], [TensorSpec("", "bool", (1,))])[0]

    def show(self, tensors: list[int]) -> None:
        self.pool += tensors
        if self.model.chance(0.7):
            self.must_show += tensors[:1]

    def add_variables(self) -> None:
        """They are like the model's inputs, and a CALL_ONCE gives them their first values."""
        first = _Scope(self.model, 1)
        for number in range(self.model.choose([0, 1, 2])):
            name, spec = f"variable{number}", self.spec(self.model.choose(self.pool))
            self.model.variables[name] = spec
            first.node("ASSIGN_VARIABLE", [first.handle(name), first.conforming(spec)], [])
        if self.model.variables:
            self.node("CALL_ONCE", [], [], None, True, init_subgraph_index=first.draft)

    def handle(self, name: str) -> int:
        return self.node("VAR_HANDLE", [], [_HANDLE], {"shared_name": name})[0]

    def use_variable(self) -> None:
        name, spec = self.model.choose(list(self.model.variables.items()))
        handle = self.handle(name)
        old = self.node("READ_VARIABLE", [handle], [spec], exact=False)
        if self.model.chance(0.7):
            self.node("ASSIGN_VARIABLE", [handle, self.conforming(spec)], [])
        self.show(old)


class _GraphMaker(Maker):
    """Gives a declaration the tensors of a graph for its inputs."""

    alone = False

    def __init__(self, scope: _Scope, source: int, operator: str) -> None:
        super().__init__(scope.model.random, operator, scope.spec(source).dtype)
        self.scope, self.tensor = scope, source
        self.found: dict[int, int] = {}  # from the id of a Tensor to the graph's
        self._alive: list[Tensor] = []  # so that those ids stay unique

    def shape(self, least_rank: int = 1, most_rank: int = 4) -> list[int]:
        own = self.scope.spec(self.tensor).shape
        if least_rank <= len(own) <= most_rank:
            return list(own)
        return super().shape(least_rank, most_rank)

    def _standing_for(self, tensor: int) -> Tensor:
        spec = self.scope.spec(tensor)
        self._alive.append(Tensor._of(spec, self.values(spec.shape, spec.dtype)))
        self.found[id(self._alive[-1])] = tensor
        return self._alive[-1]

    def source(
        self, shape: Sequence[int], encoding: Encoding | None = None, dtype: str | None = None
    ) -> Tensor:
        if dtype not in (None, self.dtype):
            return self.input(shape, encoding, dtype)
        own, rank = self.scope.spec(self.tensor).shape, len(shape)
        if rank == len(own):
            return self._standing_for(self.tensor)
        # The first axes are merged into one, or else axes of length 1 go before them.
        merged = max(len(own) - rank, 0) + 1
        ones = [1] * (rank - len(own))
        wanted = (*ones, math.prod(own[:merged]), *own[merged:])
        return self._standing_for(self.scope.reshaped(self.tensor, wanted))

    def input(
        self,
        shape: Sequence[int],
        encoding: Encoding | None = None,
        dtype: str | None = None,
        draw: Callable[[], Any] | None = None,
    ) -> Tensor:
        made = super().input(shape, encoding, dtype, draw)
        self._alive.append(made)
        if draw is not None:
            return made

        def suits(spec: TensorSpec) -> bool:
            if encoding is None:  # any will do
                spec = replace(spec, quantization=made._spec.quantization)
            return _alike(spec, made._spec)

        suitable = [tensor for tensor in self.scope.pool if suits(self.scope.spec(tensor))]
        if suitable and self.scope.model.chance(0.85):
            return self._standing_for(self.scope.model.choose(suitable))
        return made

    def place(self, given: Any) -> int | None:
        """The graph's tensor for an input of the layer. A new one is a constant or an input."""
        if given is None or id(given) in self.found:
            return self.found.get(id(given))
        if (
            id(given) in self.redraw
            and self.scope.depth == 0
            and given.shape
            and self.scope.model.chance(0.5)
        ):
            self.scope.add_input(given, self)
            return self.scope.pool.pop()
        return self.scope.constant(given)
