"""Loops and branches that are decided as the model runs."""

from collections.abc import Callable, Sequence

import numpy as np

from arenite.errors import InputError
from arenite.frontends.onnx.building.arithmetic import add, binary, mul
from arenite.frontends.onnx.building.draft import Block, Draft, Step, Tensor
from arenite.frontends.onnx.building.movement import updated
from arenite.frontends.onnx.building.values import Value, constant, copied, reshaped, stored

Values = list[Value]


def _as_outputs(block: Block, values: Sequence[Value]) -> list[Tensor]:
    """A subgraph's outputs are distinct, and each is written by one of its steps, or is the input
    at the same position."""
    results: list[Tensor] = []
    for k, tensor in enumerate(map(stored, values)):
        is_kept = block.inputs[k : k + 1] == [tensor]
        if not is_kept and (tensor in results or tensor.producer not in block.steps):
            tensor = copied(tensor)
        results.append(tensor)
    return results


def _like(tensors: Sequence[Tensor]) -> list[Tensor]:
    return [t.draft.tensor(t.shape, t.dtype, like=t) for t in tensors]


def _require_alike(first: Sequence[Tensor], second: Sequence[Tensor], what: str) -> None:
    one, other = (", ".join(f"{t.dtype}{list(t.shape)}" for t in side) for side in (first, second))
    if one != other:
        raise InputError(f"{what}: {one} and {other}. Give both the same fixed shapes.")


def branch(condition: Value, then: Callable[[], Values], other: Callable[[], Values]) -> Values:
    draft, blocks = condition.draft, (Block(), Block())
    for block, build in zip(blocks, (then, other), strict=True):
        with draft.inside(block):
            block.outputs = _as_outputs(block, build())
    _require_alike(blocks[0].outputs, blocks[1].outputs, "its branches' results differ")
    step = Step("IF", [stored(reshaped(condition, [1]))], _like(blocks[0].outputs), {}, blocks)
    return list(map(Value.of, draft.add(step)))


def loop(
    state: Values, goes_on: Callable[[Values], Value], body: Callable[[Values], Values]
) -> Values:
    """The body may append inputs to its block, and return their next values too."""
    draft, first = state[0].draft, list(map(stored, state))
    inputs = _like(first)
    test, turn = Block(inputs), Block(inputs)
    with draft.inside(test):
        condition = stored(goes_on(list(map(Value.of, inputs))))
        test.outputs = [condition if condition.producer in test.steps else copied(condition)]
    with draft.inside(turn):
        turn.outputs = _as_outputs(turn, body(list(map(Value.of, inputs))))
    _require_alike(first, turn.outputs[: len(first)], "a turn changes the shapes that it carries")
    for added in inputs[len(first) :]:  # these start as zeros
        fill = [draft.constant(np.zeros((), added.dtype)), draft.integers(added.shape)]
        first.append(draft.emit("BROADCAST_TO", fill, added.shape))
    return list(map(Value.of, draft.add(Step("WHILE", first, _like(first), {}, (test, turn)))))


def scan(
    draft: Draft,
    times: range,
    state: Values,
    turn: Callable[[Value, Values], tuple[Values, Values]],
) -> tuple[Values, Values]:
    """Calls `turn(time, state)`, which gives the next state and that time's results. Returns the
    last state, and each result as a sequence. The times are from 0 up, or down to 0."""
    start = constant(draft, [times[0]], "int32")
    if len(times) == 1:
        state, results = turn(start, state)
        return state, [reshaped(x, (1, *x.shape)) for x in results]

    def goes_on(carried: Values) -> Value:
        return binary("LESS" if times.step > 0 else "GREATER", carried[0], times.stop)

    def body(carried: Values) -> Values:
        time, *current = carried
        following, results = turn(time, current)
        for x in results:
            draft.block.inputs.append(draft.tensor((len(times), *x.shape), x.dtype))
            corner = mul(time, constant(draft, [1] + [0] * x.rank, "int32"))
            sequence = Value.of(draft.block.inputs[-1])
            following = [*following, updated(sequence, reshaped(x, (1, *x.shape)), corner)]
        return [add(time, times.step), *following]

    _, *last = loop([start, *state], goes_on, body)
    return last[: len(state)], last[len(state) :]
