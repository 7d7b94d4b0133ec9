"""LSTM, GRU and RNN, each as one loop over time.

UNIDIRECTIONAL_SEQUENCE_LSTM would not do: it keeps its state from one invoke to the next, where
these start from a given state and hand back their last.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from arenite.errors import InputError
from arenite.frontends.onnx.building.arithmetic import add, mul, sub, unary, uniform
from arenite.frontends.onnx.building.control import Values, scan
from arenite.frontends.onnx.building.draft import Step
from arenite.frontends.onnx.building.functions import clipped, hard_sigmoid
from arenite.frontends.onnx.building.layouts import Layout
from arenite.frontends.onnx.building.movement import element, gathered, joined, sliced, stacked
from arenite.frontends.onnx.building.products import dense, require_real
from arenite.frontends.onnx.building.values import (
    Value,
    filled,
    moved_axis,
    reshaped,
    stored,
    transposed,
)
from arenite.frontends.onnx.call import Call, lowers

_Activation = Callable[[Value], Value]
_PLAIN_ACTIVATIONS = {"sigmoid": "LOGISTIC", "tanh": "TANH", "relu": "RELU"}


@dataclass(frozen=True)
class _Cell:
    """The parameters of one direction. Each has the rows of all the gates, in ONNX's order."""

    units: int
    weights: Value
    recurrent_weights: Value
    bias: Value
    recurrent_bias: Value
    peepholes: Value | None
    activations: Sequence[_Activation]

    def rows(self, x: Value, gates: range) -> Value:
        return sliced(x, {0: range(gates.start * self.units, gates.stop * self.units)})

    def of_input(self, x: Value, gates: range) -> Value:
        return add(dense(x, self.rows(self.weights, gates)), self.rows(self.bias, gates))

    def of_state(self, h: Value, gates: range) -> Value:
        product = dense(h, self.rows(self.recurrent_weights, gates))
        return add(product, self.rows(self.recurrent_bias, gates))

    def sums(self, x: Value, h: Value, gates: range) -> Value:
        """With one bias for both products."""
        bias = self.rows(add(self.bias, self.recurrent_bias), gates)
        first = add(dense(x, self.rows(self.weights, gates)), bias)
        return add(first, dense(h, self.rows(self.recurrent_weights, gates)))


def _parts(x: Value, count: int) -> Values:
    draft, tensor = x.draft, stored(x)
    outputs = [draft.tensor((x.shape[0], x.shape[1] // count), x.dtype) for _ in range(count)]
    step = Step("SPLIT", [draft.integers(1), tensor], outputs, {"num_splits": count})
    return list(map(Value.of, draft.add(step)))


def _rnn(call: Call, cell: _Cell, x: Value, state: Values) -> Values:
    return [cell.activations[0](cell.sums(x, state[0], range(1)))]


def _gru(call: Call, cell: _Cell, x: Value, state: Values) -> Values:
    (h,), (gate, squash), last = state, cell.activations, range(2, 3)
    update, reset = _parts(gate(cell.sums(x, h, range(2))), 2)
    if call["linear_before_reset"]:
        candidate = squash(add(cell.of_input(x, last), mul(reset, cell.of_state(h, last))))
    else:
        candidate = squash(cell.sums(x, mul(reset, h), last))
    return [add(candidate, mul(update, sub(h, candidate)))]


def _lstm(call: Call, cell: _Cell, x: Value, state: Values) -> Values:
    (h, c), (gate, squash, squash_cell) = state, cell.activations
    entry, out, forget, candidate = _parts(cell.sums(x, h, range(4)), 4)

    def peeping(total: Value, number: int, at: Value) -> Value:
        if cell.peepholes is None:
            return gate(total)
        return gate(add(total, mul(at, cell.rows(cell.peepholes, range(number, number + 1)))))

    entry = peeping(entry, 0, c)
    forget = sub(1, entry) if call["input_forget"] else peeping(forget, 2, c)
    c = add(mul(forget, c), mul(entry, squash(candidate)))
    return [mul(peeping(out, 1, c), squash_cell(c)), c]


# For each: its step, its count of gates, and its default activations.
_KINDS = {
    "RNN": (_rnn, 1, ["Tanh"]),
    "GRU": (_gru, 3, ["Sigmoid", "Tanh"]),
    "LSTM": (_lstm, 4, ["Sigmoid", "Tanh", "Tanh"]),
}


def _activations(call: Call, defaults: list[str], directions: int) -> Iterator[_Activation]:
    alphas, betas = (iter(call.get(name, ())) for name in ("activation_alpha", "activation_beta"))
    names, bound = call.get("activations") or defaults * directions, call.get("clip")
    for k, name in enumerate(names):
        function: _Activation
        if name.lower() in _PLAIN_ACTIVATIONS:
            function = partial(unary, _PLAIN_ACTIVATIONS[name.lower()])
        elif name.lower() == "hardsigmoid":
            function = partial(hard_sigmoid, alpha=next(alphas, 0.2), beta=next(betas, 0.5))
        elif name.lower() == "leakyrelu":
            function = partial(unary, "LEAKY_RELU", alpha=next(alphas, 0.01))
        else:
            raise InputError(
                f"it has the activation {name!r}; arenite takes Sigmoid, Tanh, Relu, HardSigmoid "
                "and LeakyRelu. Train the layer with one of those."
            )
        is_clipped = bound and k % len(defaults) < 2  # an LSTM's third, of its cell, never is
        yield partial(_after_clip, function, bound) if is_clipped else function


def _after_clip(function: _Activation, bound: float, x: Value) -> Value:
    return function(clipped(x, -bound, bound))


def _cells(call: Call, directions: int) -> Iterator[_Cell]:
    _, gates, defaults = _KINDS[call.operator]
    weights, recurrent, peepholes = call.input(1), call.input(2), call.optional(7)
    units = call.choice("hidden_size", recurrent.shape[-1:], "Export the model again.")
    biases = call.optional(3) or filled(call.draft, (directions, 2 * gates * units), 0, "float32")
    rows = (directions, gates * units)
    if weights.shape[:2] != rows or recurrent.shape[:2] != rows:
        raise InputError(f"its weights do not start with {list(rows)}. Export the model again.")
    biases = reshaped(biases, (directions, 2, gates * units))
    activations, count = list(_activations(call, defaults, directions)), len(defaults)
    for k in range(directions):
        bias = element(biases, 0, k)
        yield _Cell(
            units,
            element(weights, 0, k),
            element(recurrent, 0, k),
            element(bias, 0, 0),
            element(bias, 0, 1),
            peepholes and element(peepholes, 0, k),
            activations[k * count : (k + 1) * count],
        )


def _run(call: Call, cell: _Cell, x: Value, state: Values, times: range) -> tuple[Values, Value]:
    """The last state, and the sequence of outputs."""

    def turn(time: Value, current: Values) -> tuple[Values, Values]:
        inputs = reshaped(gathered(x, time, 0), x.shape[1:])
        following = _KINDS[call.operator][0](call, cell, inputs, current)
        return following, following[:1]

    last, (sequence,) = scan(call.draft, times, state, turn)
    if len(times) > 1:
        call.draft.final_states[sequence.tensor] = times[-1], last[0].tensor
    return last, sequence


@lowers(*_KINDS)
def _recurrent(call: Call) -> Values:
    is_batch_first = call.choice("layout", (0, 1))
    direction = call.choice("direction", ("forward", "reverse", "bidirectional"))

    def swapped(x: Value) -> Value:
        return moved_axis(x, 0, 1) if is_batch_first else x

    require_real(x := swapped(call.input()))
    layout = Layout.of(x, [0])
    x = layout.view(layout.store(x))  # here, and not in each turn of the loop
    steps, batch, _ = x.shape
    if (lengths := call.optional(4)) and uniform(lengths.tensor) != steps:
        raise InputError(
            "its sequences have lengths of their own. Export the model with padded sequences of "
            "one length, and not packed ones."
        )
    orders = [] if direction == "reverse" else [range(steps)]
    if direction != "forward":
        orders.append(range(steps)[::-1])
    given = [call.optional(k) for k in ((5, 6) if call.operator == "LSTM" else (5,))]
    lasts, sequences = [], []
    for k, (cell, times) in enumerate(zip(_cells(call, len(orders)), orders, strict=True)):
        zeros = filled(call.draft, (batch, cell.units), 0, x.dtype)
        state = [element(swapped(first), 0, k) if first else zeros for first in given]
        last, sequence = _run(call, cell, x, state, times)
        lasts.append(last)
        sequences.append(sequence)
    y = reshaped(joined(sequences, 2), (steps, batch, len(orders), sequences[0].shape[2]))
    y = transposed(y, (1, 0, 2, 3) if is_batch_first else (0, 2, 1, 3))
    return [y, *(swapped(stacked(parts, 0)) for parts in zip(*lasts, strict=True))]
