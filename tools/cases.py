"""How an operator's test declares its cases.

A declaration is a function from a Maker, which is a seeded source of choices, to a Layer, which is
one node with its tensors. `@cases` makes it a test against an oracle. The built-in suite, the
manual's table and the random graphs are all made from the same declarations.
"""

import math
import runpy
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import oracles
import pytest
from hypothesis import settings
from oracles import Oracle

from arenite import DoesNotFitError, Tensor
from arenite.arrays import Array, integer_range
from arenite.builders.draft import single_operator
from arenite.compiler.options import Harness, Options
from arenite.ir.graph import Graph
from arenite.targets.compiling import compile_for
from arenite.testing.compare import compare
from arenite.testing.guards import GUARD_BYTES, run_checked

TESTS = Path(__file__).resolve().parents[1] / "tests/operators"
ANY_TYPE = ("float32", "int32", "int8", "uint8", "int16", "int64", "bool")  # what "any" is tried in

Encoding = dict[str, Any]  # `scale` and `zero_point`, or nothing


@dataclass(frozen=True)
class Layer:
    """`inputs` are as for KernelRunner. Outputs have their shapes, which some oracles trust."""

    inputs: list[Any]
    outputs: list[Tensor]
    options: dict[str, Any] = field(default_factory=dict)
    oracle: Oracle | None = None  # by default TensorFlow Lite Micro, or LiteRT for what it lacks
    # How far a real result may be off, times the largest of its tensor if that is over 1.
    tolerance: float = 1e-5
    steep: bool = False  # a last-bit change of a real input can make a large one in the output
    invokes: int = 2  # a layer with state needs more
    operator: str = ""  # these two are filled in
    redraw: Mapping[int, Callable[[], Array]] = field(default_factory=dict)  # by id of an input

    def graph(self) -> tuple[Graph, list[Array]]:
        return single_operator(self.operator, self.inputs, self.outputs, self.options)

    def turns(self) -> list[list[Array]]:
        """The inputs of each invoke."""
        given = [t for t in self.inputs if isinstance(t, Tensor) and not t._spec.constant]
        given = [t for t in given if not t._spec.variable]
        return [self.graph()[1]] + [
            [self.redraw.get(id(t), t.values.copy)() for t in given] for _ in range(1, self.invokes)
        ]

    def run(self) -> tuple[Graph, list[list[Array]], list[list[Array]]]:
        """The graph, those inputs, and the oracle's outputs."""
        graph, turns = self.graph()[0], self.turns()
        assert self.oracle is not None
        return graph, turns, self.oracle.answers(graph, turns)

    def atol(self, expected: Array) -> float:
        if expected.dtype.kind not in "fc":
            return 0
        return self.tolerance * float(np.abs(expected[np.isfinite(expected)]).max(initial=1))


def moving(
    make: "Maker",
    inputs: list[Any],
    function: Callable[..., Any],
    options: dict[str, Any] | None = None,
    micro: str = "int8 float32",
) -> Layer:
    """A layer that only moves elements, as `function` does with the inputs that are not constant.

    That is its oracle, but for the types in `micro`, which TensorFlow Lite Micro takes.
    """
    given = [t for t in inputs if isinstance(t, Tensor) and not t._spec.constant]
    results = function(*(tensor.values for tensor in given))
    outputs = [
        make.moved(given[0], np.shape(r))
        for r in (results if isinstance(results, list) else [results])
    ]
    oracle = oracles.MICRO if make.dtype in micro.split() else oracles.formula(function)
    return Layer(inputs, outputs, options or {}, oracle, tolerance=0)


def as_signed(layer: Layer) -> Oracle:
    """For a uint8 layer that no runtime has: TensorFlow Lite Micro gets its numbers as int8."""

    def encoding(tensor: Tensor) -> Encoding:
        assert isinstance(tensor.zero_point, int)
        return {"scale": tensor.scale, "zero_point": tensor.zero_point - 128}

    def signed(tensor: Tensor) -> Tensor:
        build = Tensor.constant if tensor._spec.constant else Tensor
        return build(tensor.values.astype(int) - 128, "int8", **encoding(tensor))

    (result,) = layer.outputs
    output = Tensor.empty(result.shape, "int8", **encoding(result))
    graph, _ = replace(layer, inputs=[*map(signed, layer.inputs)], outputs=[output]).graph()

    def run(_: Graph, turns: oracles.Turns) -> list[list[Array]]:
        given = [[(values ^ 128).view(np.int8) for values in turn] for turn in turns]
        return [[found.view(np.uint8) ^ 128] for (found,) in oracles.MICRO.answers(graph, given)]

    return replace(oracles.MICRO, run=run)


def encoding_of(tensor: Tensor) -> Encoding:
    return {} if tensor.scale is None else {"scale": tensor.scale, "zero_point": tensor.zero_point}


class Maker:
    """`fixed` overrides the choices of those names. A `harsh` one also has extreme values and
    scales, which other runtimes do not all take. It is for testing tuned kernels."""

    alone = True  # the layer is a whole model, and not part of a random graph

    def __init__(
        self,
        seed: int | np.random.Generator,
        operator: str,
        dtype: str,
        harsh: bool = False,
        **fixed: Any,
    ) -> None:
        self.random = np.random.default_rng(seed)
        self.operator, self.dtype, self.harsh, self.fixed = operator, dtype, harsh, fixed
        self.redraw: dict[int, Callable[[], Array]] = {}

    def pick(self, name: str, choices: Sequence[Any]) -> Any:
        return self.fixed.get(name, choices[int(self.random.integers(len(choices)))])

    def between(self, low: int, high: int, count: int | None = None) -> Any:
        """An int from `low` to `high`, both included, or a list of `count` of them."""
        return np.asarray(self.random.integers(low, high + 1, count)).tolist()

    def shape(self, least_rank: int = 1, most_rank: int = 4) -> list[int]:
        return list(self.pick("shape", [self.between(1, 5, self.between(least_rank, most_rank))]))

    def encoding(self, scale: float | None = None, dtype: str | None = None) -> Encoding:
        """A quantization, if the type takes one. That of int16 has no zero point."""
        dtype = dtype or self.dtype
        if dtype not in ("int8", "uint8", "int16"):
            return {}
        zero = self.pick("zero_point", [-128, -128, 127, 0, *self.between(-128, 127, 4)])
        scale = scale or math.exp(self.random.uniform(-5, -1)) / (256 if dtype == "int16" else 1)
        return {"scale": scale, "zero_point": {"int8": zero, "uint8": zero + 128}.get(dtype, 0)}

    def near(self, tensor: Tensor, low: float = -1, high: float = 2) -> Encoding:
        """A quantization whose scale is from e^low to e^high times that tensor's."""
        factor = math.exp(self.random.uniform(low, high))
        return self.encoding(tensor.scale * factor) if isinstance(tensor.scale, float) else {}

    def values(
        self, shape: Sequence[int], dtype: str | None = None, least: int | None = None
    ) -> Array:
        """Narrow integers span their type, from `least` if that is given. The rest are small."""
        dtype = dtype or self.dtype
        if dtype not in ("int8", "uint8", "int16"):
            real = np.asarray(self.random.normal(0, 1 if "float" in dtype else 40, shape))
            return np.asarray(real > 0 if dtype == "bool" else real, dtype)
        low, high = integer_range("int16" if dtype == "int16" else "int8")
        low = low if least is None else least
        codes = self.random.integers(low, high + 1, shape)
        ends = np.where(codes < 0, low, high)
        extreme = [ends, np.full(shape, low), codes // 64] if self.harsh else []
        codes = self.pick("values", [codes, codes, *extreme])
        return np.asarray(codes + 128 if dtype == "uint8" else codes, dtype)

    def source(
        self, shape: Sequence[int], encoding: Encoding | None = None, dtype: str | None = None
    ) -> Tensor:
        """The input that the layer is built around. In a graph it is another layer's output, so
        read its shape and quantization from the result: only the rank and the type are sure."""
        return self.input(shape, encoding, dtype)

    def input(
        self,
        shape: Sequence[int],
        encoding: Encoding | None = None,
        dtype: str | None = None,
        draw: Callable[[], Any] | None = None,
    ) -> Tensor:
        """An input of just this shape; and of this quantization, and with values from `draw`, where
        those are given."""
        kind = dtype or self.dtype

        def values() -> Array:
            return np.asarray(draw(), kind) if draw else self.values(shape, kind)

        tensor = Tensor(values(), **(self.encoding(dtype=kind) if encoding is None else encoding))
        self.redraw[id(tensor)] = values
        return tensor

    def variable(
        self, shape: Sequence[int], encoding: Encoding, dtype: str | None = None
    ) -> Tensor:
        """An input that the layer keeps its state in, and that starts at zero."""
        tensor = Tensor(np.zeros(shape), dtype or self.dtype, **encoding)
        tensor._spec = replace(tensor._spec, variable=True)
        return tensor

    def output(
        self, shape: Sequence[int], encoding: Encoding | None = None, dtype: str | None = None
    ) -> Tensor:
        return Tensor.empty(shape, dtype or self.dtype, **(encoding or {}))

    def moved(self, source: Tensor, shape: Sequence[int]) -> Tensor:
        """An output with the source's type and quantization."""
        return Tensor.empty(shape, source._spec.dtype, **encoding_of(source))

    def activation(self) -> dict[str, Any]:
        return {"fused_activation_function": self.pick("activation", [0, 0, 1, 1, 2, 3])}


@dataclass(frozen=True)
class Declaration:
    operator: str
    types: tuple[str, ...]  # of its first input; "any" stands for those of ANY_TYPE
    build: Callable[[Maker], Layer]
    suite: Mapping[str, Mapping[str, Any]]
    common: bool

    @property
    def dtypes(self) -> tuple[str, ...]:
        return ANY_TYPE if "any" in self.types else self.types

    def make(self, maker: Maker) -> Layer:
        made = self.build(maker)
        oracle = made.oracle or (oracles.LITERT if maker.dtype == "uint8" else oracles.MICRO)
        return replace(made, operator=self.operator, oracle=oracle, redraw=maker.redraw)


def cases(
    operators: str,
    types: str,
    suite: Mapping[str, Mapping[str, Any]] | None = None,
    common: bool = False,
) -> Callable[[Callable[[Maker], Layer]], Any]:
    """Declares the cases of these operators in these types, both separated by spaces.

    `suite` names the goldens of the built-in suite, each with the choices that it fixes. Its keys
    have `{op}` and `{type}` in them, and the choices `types` and `ops` narrow those. By default
    there is one for each type. The random graphs use a `common` operator more often.
    """

    def declare(build: Callable[[Maker], Layer]) -> Any:
        usual = {"op_{op}_{type}": {"types": "float32 int8"} if types == "any" else {}}
        named = usual if suite is None else suite
        declared = [
            Declaration(op, tuple(types.split()), build, named, common) for op in operators.split()
        ]
        pairs = [pytest.param(d, t, id=f"{d.operator}-{t}") for d in declared for t in d.dtypes]

        @pytest.mark.oracle
        @pytest.mark.parametrize(("declaration", "dtype"), pairs)
        def test(runner: Any, declaration: Declaration, dtype: str) -> None:
            _compare_with_the_oracle(runner, declaration, dtype)

        test.declarations = declared
        return test

    return declare


def _compare_with_the_oracle(runner: Any, declaration: Declaration, dtype: str) -> None:
    assert settings.default is not None
    options = Options(kernels=runner.kernels, skip_pass=("views",))
    harness, ran = Harness(GUARD_BYTES, on_target=runner.kernels == "reference"), 0
    for seed in range(max(2, settings.default.max_examples // 10)):
        made = declaration.make(Maker(seed, declaration.operator, dtype))
        graph, turns, expected = made.run()
        try:
            found = run_checked(
                runner.target, compile_for(runner.target, graph, options, harness), turns
            )
        except DoesNotFitError:
            continue
        ran += 1
        for outputs, answers in zip(found, expected, strict=True):
            for output, answer in zip(outputs, answers, strict=True):
                mismatch = compare(output, answer, made.atol(answer))
                assert mismatch is None, f"seed {seed}, {made.options}: {mismatch.message}"
    assert ran, "no case fits the board"


@cache
def catalogue() -> tuple[Declaration, ...]:
    """Every declaration in the operators' tests."""
    modules = (runpy.run_path(str(path)) for path in sorted(TESTS.glob("test_*.py")))
    tests = (
        item for module in modules for name, item in module.items() if name.startswith("test_")
    )
    return tuple(found for test in tests for found in getattr(test, "declarations", ()))


def layer(
    operator: str,
    dtype: str,
    seed: int | np.random.Generator = 0,
    harsh: bool = False,
    **fixed: Any,
) -> Layer:
    declaration = next(d for d in catalogue() if d.operator == operator and dtype in d.dtypes)
    return declaration.make(Maker(seed, operator, dtype, harsh, **fixed))
