"""Subgraphs, variables and dynamic tensors, on the host and on the smallest board."""

from dataclasses import replace

import numpy as np
import pytest
from support import need_board

from arenite import Interpreter, connect
from arenite import SubgraphBuilder as G
from arenite.compiler.options import Options


@pytest.fixture(scope="module", params=[None, "microbit"])
def opened(request):
    board = request.param and need_board(request.param).name
    with connect(board, emulate=bool(board)) as target:
        yield target


@pytest.fixture
def target(opened):
    opened.options = Options()
    return opened


class Model:
    def __init__(self, builder, target):
        self.it = Interpreter(model_content=builder.tflite(), target=target)

    def __call__(self, *inputs):
        arrays = [
            np.asarray(v, d["dtype"])
            for v, d in zip(inputs, self.it.get_input_details(), strict=True)
        ]
        for details, values in zip(self.it.get_input_details(), arrays, strict=True):
            self.it.resize_tensor_input(details["index"], values.shape)
        self.it.allocate_tensors()
        for details, values in zip(self.it.get_input_details(), arrays, strict=True):
            self.it.set_tensor(details["index"], values)
        self.it.invoke()
        return [self.it.get_tensor(d["index"]).tolist() for d in self.it.get_output_details()]

    def dynamic(self):
        return [self.it.is_dynamic(details["index"]) for details in self.it.get_output_details()]


def test_the_six_subgraphs(target):
    assert Model(G.add(), target)([5, 7], [[1, 2]]) == [[[6, 9]]]
    assert Model(G.mul(), target)([5, 7], [[1, 2]]) == [[[5, 14]]]
    pad = Model(G.pad(), target)
    assert (pad([5, 7], [[1, 2]]), pad.dynamic()) == ([[0, 5, 7, 0, 0]], [True])
    condition = Model(G.less_equal_condition(3), target)
    assert condition([1, 2, 3, 4, 5], np.zeros((10, 10))) == [[True, True, True, False, False]]
    body = Model(G.accumulate_loop_body(), target)
    assert [body([a], [b]) for a, b in [(1, 1), (2, 3), (3, 6)]] == [
        [[2], [3]],
        [[3], [6]],
        [[4], [10]],
    ]
    body = Model(G.pad_loop_body((1, 2)), target)
    assert (body([1], [0, 5, 7, 0, 0]), body.dynamic()) == (
        [[2], [0, 0, 5, 7, 0, 0, 0, 0]],
        [False] * 2,
    )


def test_only_state_that_changes_shape_is_dynamic(target):
    steady = Model(G.while_model(G.less_equal_condition(3), G.accumulate_loop_body()), target)
    assert (steady([1], [1]), steady.dynamic()) == ([[4], [10]], [False, False])
    growing = Model(G.while_model(G.less_equal_condition(2), G.pad_loop_body((1, 2))), target)
    assert (growing([1], [5]), growing.dynamic()) == ([[3], [0, 0, 5, 0, 0, 0, 0]], [False, True])
    assert growing([9], [5]) == [[9], [5]]


def test_branches_whose_shapes_differ(target):
    model = Model(G.if_model(G.add(), G.pad()), target)
    assert [model([taken], [5, 7], [[1, 2]]) for taken in (True, False)] == [
        [[[6, 9]]],
        [[0, 5, 7, 0, 0]],
    ]
    alike = Model(G.if_model(G.add(), G.mul()), target)
    assert (alike([False], [5, 7], [2]), alike.dynamic()) == ([[10, 14]], [False])


def test_a_body_that_swaps_its_state(target):
    body, test = G(), G()
    n, a, b = (body.input() for _ in range(3))
    body.returns(body.op("SUB", n, body.constant(1)), b, a)
    n, _, _ = (test.input() for _ in range(3))
    test.returns(test.op("GREATER", n, test.constant(0), dtype="bool"))
    model = Model(G.while_model(test, body), target)
    assert (model([3], [1], [2]), model([3], [1], [2, 2])) == ([[0], [2], [1]], [[0], [2, 2], [1]])


def test_a_loop_with_no_inputs_gives_the_same_twice(target):
    main = G()
    state = main.while_(
        G.less_equal_condition(14), G.accumulate_loop_body(), main.constant([0]), main.constant([0])
    )
    model = Model(main.returns(state[1]), target)
    assert model() == model() == [[120]]


def nested(depth, shared):
    inner = shared
    for _ in range(depth):
        inner, callee = G(), inner
        inputs = inner.input(), inner.input()
        inner.returns(*inner.if_(inner.constant([True]), callee, shared, *inputs))
    return inner


def test_nesting_to_the_limit_and_one_subgraph_called_from_many_places(target):
    assert Model(nested(8, G.pad()), target)([5], [[1, 0]]) == [[0, 5]]
    with pytest.raises(RuntimeError, match="nested more than 8 deep"):
        Model(nested(9, G.add()), target)([5], [1])


def test_a_long_loop_needs_no_more_than_a_short_one_and_its_peak_is_enough(target):
    def loop(count):
        body = G()
        counter, values = body.input(), body.input()
        longer = body.op("CONCATENATION", values, counter)
        tail = body.op("SLICE", longer, body.op("SUB", counter, counter), body.constant([2]))
        body.returns(body.op("ADD", counter, body.constant([1])), tail)
        model = Model(G.while_model(G.less_equal_condition(count), body), target)
        assert model([1], [5, 7]) == model([1], [5, 7]) == [[count + 1], [5, 7]]
        return model.it.dynamic_peak()

    peak = loop(2)
    assert loop(20_000 if target.where == "host" else 2000) == peak
    target.options = replace(target.options, dynamic_bytes=peak)
    assert loop(50) == peak
    target.options = replace(target.options, dynamic_bytes=peak - 8)
    with pytest.raises(RuntimeError, match=f"has {peak - 8} bytes, and this run needs {peak}"):
        loop(50)


def test_an_endless_loop_and_an_endless_tensor_name_their_node_and_the_next_run_works(target):
    target.options = replace(
        target.options, max_iterations=1_000_000 if target.where == "host" else 500
    )
    endless = Model(
        G.while_model(G.less_equal_condition(2**31 - 2), G.accumulate_loop_body()), target
    )
    with pytest.raises(
        RuntimeError,
        match=rf"WHILE \(op 0\): .* limit of {target.options.max_iterations} iterations",
    ):
        endless([0], [0])
    assert endless([2**31 - 1 - target.options.max_iterations], [0])[0] == [2**31 - 1]

    target.options = replace(target.options, dynamic_bytes=2000)
    growing = Model(G.while_model(G.less_equal_condition(400), G.pad_loop_body((0, 9))), target)
    with pytest.raises(
        RuntimeError, match=r"\(op \d.*\): the dynamic part of the arena has 2000 bytes"
    ):
        growing([0], [1])
    assert growing([400], [1]) == [[401], [1] + [0] * 9]


def test_of_two_nested_loops_the_endless_one_is_named(target):
    target.options = replace(target.options, max_iterations=300)
    body = G()
    counter, total = body.input(), body.input()
    inner = body.while_(G.less_equal_condition(3), G.accumulate_loop_body(), total, total)
    body.returns(counter, body.op("SUB", inner[0], body.constant([3])))
    model = Model(G.while_model(G.less_equal_condition(0), body), target)
    for start, label in (1, r"WHILE \(op 0\)"), (-9999, r"WHILE \(op 0 of subgraph 2\)"):
        with pytest.raises(RuntimeError, match=label):
            model([0], [start])


def with_variable(operator, first):
    """Each run combines the variable with the input, and keeps and returns the result."""

    def handle(g):
        return g.ops("VAR_HANDLE", [], ["resource"], {"shared_name": "total"})[0]

    start, main = G(), G()
    start.ops("ASSIGN_VARIABLE", [handle(start), start.constant(first)], [])
    main.call_once(start)
    variable, given = handle(main), main.input()
    result = main.op(operator, main.op("READ_VARIABLE", variable, dtype="int32"), given)
    main.ops("ASSIGN_VARIABLE", [variable, result], [])
    return main.returns(result)


def test_variables_last_until_a_reset_and_through_a_resize(target):
    model = Model(with_variable("ADD", [10, 20]), target)
    assert [model([1]), model([1]), model([1, 2])] == [[[11, 21]], [[12, 22]], [[13, 24]]]
    model.it.reset_all_variables()
    assert (model([1, 2]), model.dynamic()) == ([[11, 22]], [False])


def test_a_variable_that_grows(target):
    model = Model(with_variable("CONCATENATION", [9]), target)
    assert [model([1]), model([2]), model([3, 4])] == [[[9, 1]], [[9, 1, 2]], [[9, 1, 2, 3, 4]]]


def test_a_model_that_loses_the_target_loses_no_state_silently(target):
    stateful, other = Model(with_variable("ADD", [1]), target), Model(G.add(), target)
    assert (other([1], [2]), stateful([1]), other([1], [3])) == ([[3]], [[2]], [[4]])
    with pytest.raises(RuntimeError, match="variables are lost"):
        stateful([1])


@pytest.mark.parametrize(
    ("condition", "body", "words"),
    [
        (G.add(), G.accumulate_loop_body(), "its condition is int32"),
        (G.less_equal_condition(1), G.add(), r"subgraph 2 has 2 input\(s\) and 1 output"),
    ],
)
def test_subgraphs_that_do_not_suit_their_node(condition, body, words):
    with pytest.raises(RuntimeError, match=rf"WHILE \(op 0\): {words}"):
        Model(G.while_model(condition, body), None)([1], [1])
