"""The pass that moves a stateful layer's history once."""

import numpy as np
import pytest
from support.programs import checked_program, operators_of

from arenite import Interpreter, SubgraphBuilder
from arenite.frontends.tflite.reader import parse_model


class Layer:
    """A model with a variable of `kept` rows, which start as 1, 2, 3 and so on."""

    def __init__(self, kept, new, dtype="int32", width=3):
        self.g, start, self.dtype = SubgraphBuilder(), SubgraphBuilder(), dtype
        self.handle, other = (
            each.op("VAR_HANDLE", dtype="resource", shared_name="kept") for each in (self.g, start)
        )
        self.first = np.arange(1, kept * width + 1).reshape(1, kept, width).astype(dtype)
        start.ops("ASSIGN_VARIABLE", [other, start.constant(self.first, dtype)], [])
        self.g.call_once(start.returns())
        self.rows = self.g.input(dtype, (1, new, width))

    def read(self):
        return self.g.op("READ_VARIABLE", self.handle, dtype=self.dtype)

    def assign(self, value):
        self.g.ops("ASSIGN_VARIABLE", [self.handle, value], [])

    def join(self, *parts):
        return self.g.op("CONCATENATION", *parts, axis=1, dtype=self.dtype)

    def cut(self, source, begin, end=1000):
        bounds = map(self.g.constant, ([0, begin, 0], [1, end, 1000], [1, 1, 1]))
        return self.g.op("STRIDED_SLICE", source, *bounds, dtype=self.dtype)

    def reversed(self, source):
        return self.g.op("REVERSE_V2", source, self.g.constant([1]), dtype=self.dtype)

    def operators(self, *outputs):
        """Those that are left, once the results have been checked against the reference's."""
        graph = parse_model(self.g.returns(*outputs).tflite())
        return operators_of(checked_program(graph, 5))[1:]


@pytest.mark.parametrize("dtype", ["int8", "int16", "float32"])
@pytest.mark.parametrize(("kept", "new"), [(4, 1), (2, 3), (30, 7)])
def test_rows_are_dropped_after_the_join(dtype, kept, new):
    layer = Layer(kept, new, dtype)
    window = layer.join(layer.read(), layer.rows)
    layer.assign(layer.cut(window, -kept))
    assert layer.operators(layer.reversed(window)) == ["APPEND_ROWS", "REVERSE_V2"]


@pytest.mark.parametrize(("kept", "new"), [(4, 1), (5, 3)])
def test_rows_are_dropped_before_the_join(kept, new):
    layer = Layer(kept, new, "int8")
    window = layer.join(layer.cut(layer.read(), new), layer.rows)
    layer.assign(window)
    assert layer.operators(layer.reversed(window)) == ["APPEND_ROWS", "REVERSE_V2"]


def test_a_window_that_is_an_output_is_still_copied():
    layer = Layer(4, 1)
    window = layer.join(layer.read(), layer.rows)
    layer.assign(layer.cut(window, 1))
    assert layer.operators(window) == ["APPEND_ROWS", "READ_VARIABLE"]


@pytest.mark.parametrize("change", ["start", "order", "old is read", "read again", "new is read"])
def test_other_patterns_are_left_alone(change):
    layer = Layer(4, 1)
    old = layer.read()
    window = layer.join(layer.rows, old) if change == "order" else layer.join(old, layer.rows)
    new = layer.cut(window, 0, 4) if change == "start" else layer.cut(window, 1)
    layer.assign(new)
    shown = {"old is read": old, "new is read": new}.get(change, window)
    shown = layer.read() if change == "read again" else shown
    assert "APPEND_ROWS" not in layer.operators(layer.reversed(shown), layer.reversed(window))


def test_a_history_outlasts_a_resize_of_its_rows():
    layer = Layer(4, 1)
    window = layer.join(layer.read(), layer.rows)
    layer.assign(layer.cut(window, -4))
    interpreter = Interpreter(model_content=layer.g.returns(layer.reversed(window)).tflite())
    given, made = interpreter.get_input_details()[0], interpreter.get_output_details()[0]
    history = layer.first
    for count in 1, 3, 2:
        rows = np.full((1, count, 3), 100 * count, np.int32)
        interpreter.resize_tensor_input(given["index"], rows.shape)
        interpreter.allocate_tensors()
        interpreter.set_tensor(given["index"], rows)
        interpreter.invoke()
        history = np.concatenate([history[:, -4:], rows], axis=1)
        np.testing.assert_array_equal(interpreter.get_tensor(made["index"]), history[:, ::-1])
