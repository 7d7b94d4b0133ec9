"""Layers with state, behind a CIRCULAR_BUFFER that stops two invokes in three."""

import json
from dataclasses import replace

import numpy as np
import oracles
import pytest
from cases import layer
from support import SANITIZERS, WARNINGS, run
from support.boards import board_flags, connected

import arenite
from arenite.arrays import to_bytes
from arenite.builders.draft import Draft
from arenite.ir.graph import TensorSpec
from arenite.testing.golden import Case, Golden, read_golden, write_golden

pytestmark = pytest.mark.oracle

LSTM, CYCLES, INVOKES = "UNIDIRECTIONAL_SEQUENCE_LSTM", 3, 10
BOARD = "mps2-an386"
# A user's kernel that is built on our CIRCULAR_BUFFER, given the body of its invoke and its name.
WRAPPER = """
#include "arenite/prepare/built_in.h"
extern const arn_kernel arn_kernel_circular_buffer_reference;
static arn_status prepare(arn_setup *setup) {
    return arn_kernel_circular_buffer_reference.prepare(setup);
}
static arn_status invoke(const arn_call *call) {%s}
ARN_KERNEL(CIRCULAR_BUFFER, %s, 1, prepare, invoke);
"""


def add_layer(draft, made, source):
    def operand(tensor):
        data = None if tensor._spec.variable else to_bytes(tensor.values)
        return draft.add(replace(tensor._spec, data=data), f"t{len(draft.tensors)}")

    inputs = [source, *(None if t is None else operand(t) for t in made.inputs[1:])]
    draft.outputs = [draft.add(made.outputs[0]._spec, "scores")]
    draft.add_node(made.operator, inputs, draft.outputs, made.options)


def streaming(operator, cycles=CYCLES):
    """Its answers are the oracle's for the layer alone, on windows that numpy cuts."""
    made, draft = layer(operator, "int8", seed=4), Draft()
    whole = made.inputs[0]._spec
    batches, count, *rest = whole.shape
    frame = (batches, 1, 1, *(rest or [1]))
    draft.inputs = [draft.add(replace(whole, shape=frame), "frame")]
    kept = draft.add(replace(whole, shape=(batches, count, *frame[2:])), "frames")
    draft.add_node("CIRCULAR_BUFFER", draft.inputs, [kept], {"cycles_max": cycles})
    shape = TensorSpec("", "int32", (len(whole.shape),), data=np.int32(whole.shape).tobytes())
    window = draft.add(whole, "window")
    draft.add_node("RESHAPE", [kept, draft.add(shape, "shape")], [window])
    add_layer(draft, made, window)

    frames = np.random.default_rng(0).integers(-128, 128, (INVOKES, *frame), "int8")
    history = np.concatenate([np.zeros(frame, "int8")] * count + list(frames), 1)
    through = range(cycles - 1, INVOKES, cycles)
    windows = [[history[:, n + 1 : n + 1 + count].reshape(whole.shape)] for n in through]
    answers = dict(zip(through, oracles.MICRO.answers(made.graph()[0], windows), strict=True))
    junk = [np.full(made.outputs[0].shape, 99, "int8")]
    cases = (Case(f"case{n}", (f,), tuple(answers.get(n, junk))) for n, f in enumerate(frames))
    return Golden(draft.graph(), tuple(cases))


@pytest.fixture(scope="module", params=[LSTM, "SVDF"])
def model(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("streaming") / "stream.tflite"
    write_golden(path, streaming(request.param))
    return path


@pytest.fixture(params=["host", BOARD])
def where(request):
    return [] if request.param == "host" else board_flags(BOARD)


def test_test_compares_the_cases_that_run_through(cli, model, where, tmp_path):
    assert f"{INVOKES} passed, 0 failed" in cli("test", model, *where).out
    golden = read_golden(model)
    golden.cases[5].outputs[0].flat[0] ^= 1
    write_golden(tmp_path / "wrong.tflite", golden)
    outcome = cli("test", tmp_path / "wrong.tflite", *where)
    assert (outcome.code, "wrong/case5" in outcome.out) == (1, True)
    assert f"{INVOKES - 1} passed, 1 failed" in outcome.out


def test_cases_that_all_stop_early_prove_nothing(cli, tmp_path):
    write_golden(tmp_path / "m.tflite", streaming("SVDF", cycles=5000))
    assert "nothing was compared" in cli("test", tmp_path / "m.tflite").out
    assert "Raise --cases" in cli("verify", tmp_path / "m.tflite").err
    outcome = cli("compile", tmp_path / "m.tflite", "--self-test", "-o", tmp_path / "out")
    assert "still needs more input after 4096 invokes" in outcome.err


def test_nor_does_one_such_case_that_is_picked_alone(cli, model):
    assert [cli("test", model, "-k", f"case{n}").code for n in (1, 2)] == [1, 0]


def test_verify_finds_a_buffer_that_stops_too_often(cli, tmp_path):
    write_golden(model := tmp_path / "m.tflite", streaming("SVDF"))
    invoke = """
        static int answers;
        ARN_TRY(arn_kernel_circular_buffer_reference.invoke(call));
        return answers++ ? ARN_NOT_YET : ARN_OK;
    """
    (tmp_path / "lazy.c").write_text(WRAPPER % (invoke, "lazy"))
    outcome = cli("verify", model, "--kernel-dir", tmp_path)
    assert (outcome.code, "run by CIRCULAR_BUFFER.lazy, in case 5" in outcome.out) == (1, True)


def test_verify_saves_a_golden_that_passes(cli, model, where, tmp_path):
    assert "agrees with" in cli("verify", model, "--save", tmp_path, *where).out
    assert f"{INVOKES + 3} passed, 0 failed" in cli("test", tmp_path).out


def test_verify_finds_a_buffer_that_does_not_stop(cli, model, tmp_path):
    invoke = """
        arn_kernel_circular_buffer_reference.invoke(call);
        return ARN_OK;
    """
    (tmp_path / "eager.c").write_text(WRAPPER % (invoke, "eager"))
    outcome = cli("verify", model, "--kernel-dir", tmp_path)
    assert "the reference stopped this invoke early" in outcome.out, outcome


def test_bench_times_every_layer(cli, model, where):
    found = json.loads(cli("bench", model, "--json", *where).out)
    key = "instructions" if where else "seconds"
    buffer, last = (row[key] for row in found["layers"])
    assert min(buffer, last, found[key]) > 0
    assert not where or found[key] == pytest.approx(buffer + last, rel=0.1)


def test_run_repeats_its_input(cli, model, where, tmp_path):
    np.save(tmp_path / "frame.npy", read_golden(model).cases[0].inputs[0])
    outcome = cli("run", model, tmp_path / "frame.npy", *where)
    assert f"answered after {CYCLES} invokes" in outcome.out


def test_the_generated_c(cli, model, tmp_path):
    """The self-test comes between two passes over the cases, so it must leave a fresh state."""
    cases = read_golden(model).cases
    assert cli("compile", model, "--self-test", "--core", "generic", "-o", tmp_path).code == 0
    frames = ", ".join(str(v) for case in cases for v in case.inputs[0].flat)
    (tmp_path / "main.c").write_text(f"""
#include <stdio.h>
#include <string.h>
#include "stream.h"
static const int8_t frames[] = {{{frames}}};
_Alignas(16) static uint8_t arena[STREAM_ARENA_BYTES];
int main(void) {{
    arn_model model;
    arn_status status = stream_init(&model, arena, sizeof arena);
    for (int pass = 0; pass < 2 && status == ARN_OK; pass++) {{
        for (size_t at = 0; at < sizeof frames; at += STREAM_INPUT0_BYTES) {{
            memcpy(arn_input(&model, 0), frames + at, STREAM_INPUT0_BYTES);
            status = arn_invoke(&model);
            for (int i = 0; status != ARN_NOT_YET && i < STREAM_OUTPUT0_BYTES; i++) {{
                printf("%d ", ((const int8_t *)arn_output(&model, 0))[i]);
            }}
        }}
        status = stream_self_test(&model);
    }}
    return (int)status;
}}
""")
    program = tmp_path / "main"
    run("gcc", *WARNINGS, *SANITIZERS, "-I", tmp_path, *tmp_path.glob("*.c"), "-o", program)
    expected = [str(v) for case in cases[CYCLES - 1 :: CYCLES] for v in case.outputs[0].flat]
    assert run(program).split() == expected * 2


def test_the_interpreter_keeps_the_last_outputs_until_a_reset(model, where):
    cases = read_golden(model).cases
    with connected(BOARD if where else None) as target:
        interpreter = arenite.Interpreter(model, target=target)
        interpreter.allocate_tensors()
        (frame,), (scores,) = interpreter.get_input_details(), interpreter.get_output_details()
        for _ in range(2):
            expected = np.zeros_like(cases[0].outputs[0])
            for number, case in enumerate(cases, 1):
                interpreter.set_tensor(frame["index"], case.inputs[0])
                assert interpreter.invoke() == (number % CYCLES == 0)
                expected = expected if number % CYCLES else case.outputs[0]
                np.testing.assert_array_equal(interpreter.get_tensor(scores["index"]), expected)
            interpreter.reset_all_variables()


def test_a_sequence_whose_length_is_known_only_at_run_time(cli, tmp_path):
    made, draft = layer(LSTM, "int8", seed=4, time_major=0), Draft()
    whole, values = made.inputs[0]._spec, made.inputs[0].values
    index = TensorSpec("", "int32", (3,))
    draft.inputs = [draft.add(whole, "sequence"), draft.add(index, "size")]
    start, part = draft.add(replace(index, data=bytes(12)), "start"), draft.add(whole, "part")
    draft.add_node("SLICE", [draft.inputs[0], start, draft.inputs[1]], [part])
    add_layer(draft, made, part)
    answer = oracles.micro(*made.graph())
    case = Case("case0", (values, np.int32([-1, 2, -1])), (answer[:, :2],))
    write_golden(tmp_path / "m.tflite", Golden(draft.graph(), (case,)))
    assert "1 passed, 0 failed" in cli("test", tmp_path / "m.tflite").out
