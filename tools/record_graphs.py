"""The part of the built-in suite with loops, branches, strings and the operators around them."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from arenite import SubgraphBuilder, Tensor, record_goldens
from arenite.arrays import Array
from arenite.builders.draft import single_operator
from arenite.formats.tflite_writer import write_model

Built = tuple[bytes, Sequence[Any]]
WHITE_SPACE = (
    *range(0x09, 0x0E), 0x20, 0x85, 0xA0, 0x1680, *range(0x2000, 0x200B),
    0x2028, 0x2029, 0x202F, 0x205F, 0x3000,
)  # fmt: skip


def counting_loop(dtype: str, n: int) -> Built:
    """From (1, step, step), while counter < n: adds the step, or for strings fills from it."""

    def with_state() -> tuple[SubgraphBuilder, list[int]]:
        g = SubgraphBuilder()
        return g, [g.input(), g.input(dtype), g.input(dtype), g.input()]

    test, (counter, _, _, limit) = with_state()
    test.returns(test.op("LESS", counter, limit, dtype="bool"))
    body, (counter, value, step, limit) = with_state()
    if dtype == "string":
        scalar = body.op("RESHAPE", step, body.constant([], "int32"))
        value = body.op("FILL", body.constant([1]), scalar, dtype="string")
    else:
        value = body.op("ADD", value, step)
    body.returns(body.op("ADD", counter, body.constant([1])), value, step, limit)
    main = SubgraphBuilder()
    limit, step = main.input(), main.input(dtype)
    main.returns(*main.while_(test, body, main.constant([1]), step, step, limit)[:3])
    return main.tflite(), [[n], ["step" * (n % 3) + str(n)] if dtype == "string" else [n - 7]]


def growing_loop(limit: int) -> Built:
    g = SubgraphBuilder
    return g.while_model(g.less_equal_condition(3), g.pad_loop_body((1, 2))).tflite(), [
        [limit],
        [5, 7],
    ]


def branch(taken: bool) -> Built:
    g = SubgraphBuilder
    return g.if_model(g.pad(), g.add()).tflite(), [[taken], [5, 7], [[1, 2]]]


def operator(name: str, dtype: str, seed: int, width: int = 11) -> Built:
    random = np.random.default_rng(seed)

    def values(*shape: int) -> Tensor:
        numbers = random.normal(0, 3, shape)
        return Tensor(numbers > 0 if dtype == "bool" else numbers.astype(dtype))

    table: dict[str, tuple[list[Any], dict[str, Any]]] = {
        "FILL": ([[2, 5], values()], {}),
        "RESHAPE": ([values(2, 9), [3, -1]], {}),
        "SLICE": ([values(3, 4, 5), [1, 0, 2], [2, -1, 3]], {}),
        "STRIDED_SLICE": ([values(4, 7), [3, 1], [0, 7], [-2, 3]], {"end_mask": 1}),
        "SPLIT": ([1, values(2, 6, 3)], {"num_splits": 3}),
        "CONCATENATION": ([values(2, 3), values(2, 1), values(2, 9)], {"axis": -1}),
        "GATHER": ([values(3, 4, 2), Tensor([3, 0, 3])], {"axis": 1}),
        "PACK": ([values(2, 3), values(2, 3)], {"values_count": 2, "axis": 1}),
        "UNPACK": ([values(2, 3, 4)], {"num": 3, "axis": 1}),
        "SPLIT_V": ([values(2, 6), [1, -1], 1], {"num_splits": 2}),
        "SQUEEZE": ([values(1, 3, 1, 2)], {"squeeze_dims": [2]}),
        "EXPAND_DIMS": ([values(3, 2), 1], {}),
        "TRANSPOSE": ([values(2, 3, 4), [2, 0, 1]], {}),
        "SHAPE": ([values(2, 3, 4)], {}),
        "SUM": ([values(3, 4, 5), [0, 2]], {}),
        "FULLY_CONNECTED": (
            [values(2, width), values(5, width), values(5)],
            {"fused_activation_function": "RELU"},
        ),
    }
    unary, same = name in ("LOGISTIC", "TANH", "LOGICAL_NOT"), name in ("ADD", "SUB", "MUL")
    inputs, options = table.get(
        name, ([values(3, width), values(3, 1 if dtype == "int32" else width)][: 2 - unary], {})
    )
    output = Tensor.empty(None, dtype if name in table or unary or same else "bool")
    count = options.get("num_splits", options.get("num", 1))
    graph, given = single_operator(name, inputs, [output] * count, options)
    return write_model(graph), given


def tokens(text: bytes) -> list[bytes]:
    spaces = b"|".join(re.escape(chr(code).encode()) for code in WHITE_SPACE)
    return [token for token in re.split(spaces, text) if token]


def a_regular_expression(model: bytes, cases: Sequence[Sequence[Array]]) -> list[list[Any]]:
    rows = [[tokens(text) for text in inputs[0]] for inputs in cases]
    return [[[t for row in case for t in row], np.cumsum([0, *map(len, case)])] for case in rows]


def tokenizer(text: list[str]) -> Built:
    g = SubgraphBuilder()
    outputs = g.ops("tftext:WhitespaceTokenizer", [g.input("string")], ["string", "int64"])
    return g.returns(*outputs).tflite(), [text]


def record(folder: Path) -> None:
    record_goldens(folder, "while", {"dtype": ["int32", "string"], "n": range(20)}, counting_loop)
    record_goldens(folder, "while_growing", {"limit": [3, 0, 9]}, growing_loop)
    record_goldens(folder, "if_shapes_differ", {"taken": [True, False]}, branch)
    texts = [["this is a test"], ["  two\u3000rows\t", "", "caf\u00e9\u00a0au\u2003lait"]]
    record_goldens(folder, "tokenizer", {"text": texts}, tokenizer, oracle=a_regular_expression)
    families = {
        "ADD SUB MUL": ["float32", "int32"],
        "EQUAL NOT_EQUAL LESS LESS_EQUAL GREATER GREATER_EQUAL": ["int32"],
        "LOGICAL_AND LOGICAL_OR LOGICAL_NOT": ["bool"],
        "FILL RESHAPE SLICE STRIDED_SLICE SPLIT CONCATENATION GATHER SUM": ["float32"],
        "PACK UNPACK SPLIT_V SQUEEZE EXPAND_DIMS TRANSPOSE SHAPE": ["int32"],
        "FULLY_CONNECTED LOGISTIC TANH": ["float32"],
    }
    for names, dtypes in families.items():
        grid: dict[str, Any] = {"name": names.split(), "dtype": dtypes, "seed": [1, 2]}
        record_goldens(folder, "op", grid, operator)
    swept = ["ADD", "SUB", "MUL", "FULLY_CONNECTED", "TANH", "LOGISTIC"]
    grid = {"name": swept, "dtype": ["float32"], "width": [1, 4, 17], "seed": [1, 2]}
    record_goldens(folder, "width", grid, operator)
