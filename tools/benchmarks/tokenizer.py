"""The tokenizer's latency from Python, beside TensorFlow Text's. Install tensorflow-text first."""

import timeit
from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf
import tensorflow_text

from arenite import InterpreterWithCustomOps, SubgraphBuilder

SENTENCES = [
    "this is a test",
    "extra   spaces    in     here",
    "a somewhat longer one, of nine words in all",
]


def microseconds(work: Callable[[], object]) -> float:
    timer = timeit.Timer(work)
    count = timer.autorange()[0]
    return min(timer.repeat(5, count)) / count * 1e6


def measure(sentence: str) -> list[float]:
    g = SubgraphBuilder()
    model = g.returns(
        *g.ops("tftext:WhitespaceTokenizer", [g.input("string")], ["string", "int64"])
    )
    ours = InterpreterWithCustomOps(
        ["AddWhitespaceTokenizerCustomOp"], model_content=model.tflite()
    )
    ours.allocate_tensors()
    text, constant = np.array([sentence]), tf.constant([sentence])
    outputs = [details["index"] for details in ours.get_output_details()]

    def whole() -> list[Any]:
        ours.set_tensor(0, text)
        ours.invoke()
        return [ours.get_tensor(index) for index in outputs]

    theirs = tensorflow_text.WhitespaceTokenizer().tokenize
    traced = tf.function(theirs)
    if list(whole()[0]) != theirs(constant).to_list()[0]:
        raise SystemExit("the tokens differ")
    works = [ours.invoke, whole, lambda: theirs(constant), lambda: traced(constant)]
    return [microseconds(work) for work in works]


if __name__ == "__main__":
    print("| Words | `invoke` | Set, invoke and get | TensorFlow Text | Under `tf.function` |")
    print("|--:|--:|--:|--:|--:|")
    for line in SENTENCES:
        print(f"| {len(line.split())} | {' | '.join(f'{us:.1f}' for us in measure(line))} |")
