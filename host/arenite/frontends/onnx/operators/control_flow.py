"""If, Loop and Scan. An If whose condition is known leaves only the branch that it takes."""

from onnx import GraphProto

from arenite.errors import InputError
from arenite.frontends.onnx.building.arithmetic import add, binary, cast, uniform
from arenite.frontends.onnx.building.control import Values, branch, loop, scan
from arenite.frontends.onnx.building.movement import gathered, sliced
from arenite.frontends.onnx.building.values import Value, moved_axis, reshaped
from arenite.frontends.onnx.call import Call, lowers
from arenite.frontends.onnx.dependencies import needed_nodes

_MOST_COUNTED = 4096  # turns that are followed to find how long a loop's sequences are
_MOST_TURNS = 2**31 - 1  # that an int32 counts


@lowers("If")
def _if(call: Call) -> Values:
    condition, then, other = call.input(), call["then_branch"], call["else_branch"]
    if condition.data is not None:
        return call.run(then if condition.data.item() else other, [])
    return branch(condition, lambda: call.run(then, []), lambda: call.run(other, []))


@lowers("Loop")
def _loop(call: Call) -> Values:
    body, state, true = call["body"], call.all_inputs(2), call.constant(True)
    most = call.optional(0) or call.constant(_MOST_TURNS, "int64")
    condition = reshaped(call.optional(1) or true, ())

    def turn(time: Value, current: Values) -> tuple[Value, Values, Values]:
        goes_on, *results = call.run(body, [reshaped(cast(time, "int64"), ()), true, *current])
        return goes_on, results[: len(state)], results[len(state) :]

    if any(call.wanted[len(state) :]):
        times = range(_count_turns(call, body, most, condition, state))
        last, sequences = scan(call.draft, times, state, lambda *given: turn(*given)[1:])
        return last + sequences

    def goes_on(carried: Values) -> Value:
        bound = cast(binary("MINIMUM", reshaped(most, ()), _MOST_TURNS), "int32")
        return binary("LOGICAL_AND", binary("LESS", carried[0], bound), carried[1])

    def next_turn(carried: Values) -> Values:
        again, following, _ = turn(carried[0], carried[2:])
        return [add(carried[0], 1), reshaped(again if call.optional(1) else true, ()), *following]

    return loop([call.constant([0], "int32"), condition, *state], goes_on, next_turn)[2:]


def _deciding_part(body: GraphProto, states: int) -> tuple[GraphProto, list[int], bool]:
    """The part of a loop's body that decides whether to go on. Also gives which of the body's
    outputs it has, and whether its decision is the same at every turn."""
    followed = [0]  # the condition. Output k is the next turn's input k + 1.
    while True:
        nodes, names = needed_nodes(body.node, [body.output[k].name for k in followed])
        read = [0, *(k for k in range(1, 1 + states) if body.input[k + 1].name in names)]
        if read == followed:
            break
        followed = read
    part = GraphProto(
        node=[node for _, node in nodes],
        input=body.input,
        output=[body.output[k] for k in followed],
        initializer=[tensor for tensor in body.initializer if tensor.name in names],
    )
    return part, followed, followed == [0] and body.input[0].name not in names


def _count_turns(call: Call, body: GraphProto, most: Value, condition: Value, state: Values) -> int:
    """It runs the deciding part of the body on constants, until that says to stop."""
    part, followed, is_steady = _deciding_part(body, len(state))
    bound, carried = uniform(most.tensor), [condition, *state]
    for count in range(_MOST_COUNTED + 1):
        goes_on = uniform(carried[0].tensor) if call.optional(1) else True
        if bound is None or goes_on is None or bound <= 0 or (count == 0 and not goes_on):
            break
        if count == bound or not goes_on:
            return count
        if count > 0 and (is_steady or not call.optional(1)):
            return int(bound)
        results = call.run(part, [call.constant(count, "int64"), *carried])
        for k, value in zip(followed, results, strict=True):
            carried[k] = value
    raise InputError(
        f"it collects a sequence whose length is not a constant from 1 to {_MOST_COUNTED:,}. "
        "Export the model with a fixed number of steps."
    )


@lowers("Scan")
def _scan(call: Call) -> Values:
    if call.version < 9:
        raise InputError("it is the Scan of opset 8. Export the model with a later opset.")
    body, inputs, count = call["body"], call.all_inputs(), call["num_scan_inputs"]
    state, scanned = inputs[: len(inputs) - count], inputs[len(inputs) - count :]

    def settings(side: str, length: int) -> list[tuple[int, int]]:
        lists = (call.get(f"scan_{side}_{name}") or [0] * length for name in ("axes", "directions"))
        return list(zip(*lists, strict=True))

    def turned(x: Value, is_backward: int) -> Value:
        return sliced(x, {0: range(x.shape[0])[::-1]}) if is_backward else x

    scanned = [
        turned(moved_axis(x, axis, 0), is_backward)
        for x, (axis, is_backward) in zip(scanned, settings("input", count), strict=True)
    ]

    def turn(time: Value, current: Values) -> tuple[Values, Values]:
        results = call.run(
            body, current + [reshaped(gathered(x, time, 0), x.shape[1:]) for x in scanned]
        )
        return results[: len(state)], results[len(state) :]

    last, sequences = scan(call.draft, range(scanned[0].shape[0]), state, turn)
    placed = zip(sequences, settings("output", len(sequences)), strict=True)
    return last + [moved_axis(turned(x, is_backward), 0, axis) for x, (axis, is_backward) in placed]
