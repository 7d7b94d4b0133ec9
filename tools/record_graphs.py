"""The part of the built-in suite with loops, branches and strings."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from arenite import SubgraphBuilder, Tensor, record_goldens
from arenite.arrays import Array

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
    model = g.while_model(g.less_equal_condition(3), g.pad_loop_body((1, 2)))
    return model.tflite(), [[limit], [5, 7]]


def branch(taken: bool) -> Built:
    g = SubgraphBuilder
    return g.if_model(g.pad(), g.add()).tflite(), [[taken], [5, 7], [[1, 2]]]


def history(row: int) -> Built:
    """It gives the sum of the last three rows."""
    start, main = SubgraphBuilder(), SubgraphBuilder()
    first, kept = (g.op("VAR_HANDLE", dtype="resource", shared_name="rows") for g in (start, main))
    start.ops("ASSIGN_VARIABLE", [first, start.constant([[1, 2], [3, 4]])], [])
    main.call_once(start.returns())
    older = main.op("READ_VARIABLE", kept, output=Tensor.empty([2, 2], "int32"))
    window = main.op("CONCATENATION", older, main.input("int32", (1, 2)), axis=0)
    newest = main.op("SLICE", window, main.constant([1, 0]), main.constant([2, 2]))
    main.ops("ASSIGN_VARIABLE", [kept, newest], [])
    return main.returns(main.op("SUM", window, main.constant([0]))).tflite(), [[[row, -row]]]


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
    record_goldens(folder, "history", {"row": [10, 200, 3000, 40000]}, history)
    texts = [["this is a test"], ["  two\u3000rows\t", "", "caf\u00e9\u00a0au\u2003lait"]]
    record_goldens(folder, "tokenizer", {"text": texts}, tokenizer, oracle=a_regular_expression)
