"""The C API itself: loading, its refusals, and what follows one."""

import random
import zlib

import numpy as np
import pytest
from support.models import pad_golden

from arenite.compiler.emit.emitter import seal
from arenite.compiler.options import Harness, Options
from arenite.compiler.pipeline import compile_graph
from arenite.native import STATUS_NAMES, aligned_copy, ffi, lib, unpack

GOLDEN = pad_golden()
PROGRAM = compile_graph(GOLDEN.graph, Options())
UNPREPARED = compile_graph(GOLDEN.graph, harness=Harness(on_target=True))
ARENA = PROGRAM.layout.arena_bytes


class Model:
    def __init__(self, data=PROGRAM.data, arena=ARENA, skews=(0, 0), kernels=PROGRAM.kernels):
        self.c = ffi.new("arn_model *")
        self.data, self.arena = (
            aligned_copy(bytes(skews[0]) + data),
            aligned_copy(bytes(skews[1] + arena)),
        )
        self.table = ffi.new("arn_kernel *[]", [getattr(k, "pointer", k) for k in kernels])
        image = ffi.new("arn_image *", (self.data + skews[0], len(data), self.table, len(kernels)))
        self.status = STATUS_NAMES[lib.arn_load(self.c, image, self.arena + skews[1], arena)]

    @property
    def error(self):
        error = lib.arn_last_error(self.c)
        return STATUS_NAMES[error.status], error.found, error.needed


def unprepared(data=UNPREPARED.data):
    return Model(data, UNPREPARED.layout.arena_bytes, kernels=UNPREPARED.kernels)


def with_word(data, offset, value):
    return seal(data[:offset] + value.to_bytes(4, "little") + data[offset + 4 :])


def test_an_arena_of_exactly_the_stated_size_runs():
    model, (case,) = Model(), GOLDEN.cases
    ffi.memmove(lib.arn_input(model.c, 0), case.inputs[0].tobytes(), 6)
    assert lib.arn_invoke(model.c) == lib.ARN_OK
    assert ffi.buffer(lib.arn_output(model.c, 0), 20) == case.outputs[0].tobytes()
    assert lib.arn_input(model.c, 1) == lib.arn_output(model.c, 1) == ffi.NULL


def test_one_byte_less_is_refused_with_both_sizes_and_cannot_run():
    model = Model(arena=ARENA - 1)
    assert lib.arn_invoke(model.c) == lib.arn_prepare(model.c) == lib.ARN_NOT_READY
    assert model.error == ("arena_too_small", ARENA - 1, ARENA)  # the first failure is kept
    assert lib.arn_input(model.c, 0) == lib.arn_output(model.c, 0) == ffi.NULL


def test_a_model_that_was_never_loaded_cannot_run():
    assert lib.arn_invoke(ffi.new("arn_model *")) == lib.ARN_NOT_READY


@pytest.mark.parametrize("skews", [(4, 0), (0, 4), (0, 1)])
def test_a_misaligned_program_or_arena_is_refused_with_the_alignment(skews):
    assert Model(skews=skews).error == ("misaligned", max(skews), 8)


def test_every_changed_byte_and_every_cut_is_refused():
    for at in range(len(PROGRAM.data)):
        changed = bytearray(PROGRAM.data)
        changed[at] ^= 0x10
        assert Model(bytes(changed)).status in ("bad_checksum", "bad_program", "program_version")
        assert Model(PROGRAM.data[:at]).status == "bad_program"


def test_another_format_is_refused_with_both_versions():
    assert Model(with_word(PROGRAM.data, 4, 9)).error == ("program_version", 9, 3)


def test_a_missing_renamed_or_newer_kernel_is_refused():
    (tuned,) = PROGRAM.kernels
    names = [ffi.new("char[]", name) for name in (b"PAD.tune", b"PAD.tuned2", b"PAD.tuned")]
    others = [ffi.new("arn_kernel *", (n, 1 + (n is names[2]))) for n in names]
    for table in [[], *([other] for other in others)]:
        model = Model(kernels=table)
        assert (model.status, model.c.error.index) == ("missing_kernel", 0)
    assert Model(kernels=[tuned]).status == "ok"


def test_a_tensor_that_ends_past_the_arena_is_refused():
    at = ffi.offsetof("arn_header", "arena_bytes")
    assert Model(with_word(PROGRAM.data, at, ARENA - 1)).status == "bad_program"


def test_a_buffer_in_a_memory_that_was_not_given_is_refused():
    table = unpack("arn_header", PROGRAM.data).tables[lib.ARN_TABLE_BUFFERS]
    buffer = PROGRAM.buffer_of[PROGRAM.graph.main.outputs[0]]
    at = table.offset + buffer * ffi.sizeof("arn_buffer") + ffi.offsetof("arn_buffer", "memory")
    assert Model(with_word(PROGRAM.data, at, lib.ARN_IN_ARENA)).status == "ok"
    assert Model(with_word(PROGRAM.data, at, lib.ARN_IN_FAST_ARENA)).status == "bad_program"
    assert Model(with_word(PROGRAM.data, at, lib.ARN_IN_FAST_ARENA + 1)).status == "bad_program"


def test_node_ranges_are_checked():
    model = Model()
    for subgraph, first, count in (1, 0, 0), (0, 0, 2), (0, 2, 0), (0, 2**32 - 1, 2):
        assert lib.arn_invoke_nodes(model.c, subgraph, first, count) == lib.ARN_BAD_ARGUMENT


def test_an_unprepared_program_runs_only_after_prepare():
    model = unprepared()
    assert lib.arn_invoke(model.c) == lib.ARN_NOT_READY
    assert lib.arn_prepare(model.c) == lib.arn_invoke(model.c) == lib.ARN_OK


def with_field(buffer, field, value):
    """Of the unprepared program's header, or of one of its buffers."""
    at = ffi.offsetof("arn_header" if buffer is None else "arn_buffer", field)
    if buffer is not None:
        table = unpack("arn_header", UNPREPARED.data).tables[lib.ARN_TABLE_BUFFERS]
        at += table.offset + buffer * ffi.sizeof("arn_buffer")
    return with_word(UNPREPARED.data, at, value)


OUTPUT = UNPREPARED.buffer_of[GOLDEN.graph.main.outputs[0]]


@pytest.mark.parametrize(
    ("buffer", "field", "value"),
    [
        (OUTPUT, "offset", 0),  # over the parameters
        (OUTPUT, "memory", lib.ARN_IN_HEAP),
        (None, "views", lib.ARN_NO_BUFFER),
        (None, "heap", OUTPUT),
        (None, "state_bytes", 0),
        (None, "reset_bytes", 8),
    ],
)
def test_an_unprepared_program_cannot_put_its_parameters_in_harms_way(buffer, field, value):
    model = unprepared(with_field(buffer, field, value))
    lib.arn_prepare(model.c)
    assert (model.error[0], lib.arn_invoke(model.c)) == ("bad_program", lib.ARN_NOT_READY)


def test_load_and_prepare_survive_any_word_of_a_resealed_program():
    """Under the sanitizers, this shows that they stay inside the program and the arena."""
    outcomes = set()
    for at in range(12, len(UNPREPARED.data), 4):
        for value in 0, 1, 7, 8, 200, 2**31 - 1, 2**31, 2**32 - 8, 2**32 - 1:
            model = unprepared(with_word(UNPREPARED.data, at, value))
            status = (
                model.status if model.status != "ok" else STATUS_NAMES[lib.arn_prepare(model.c)]
            )
            outcomes.add(status)
    assert {"ok", "bad_program", "missing_kernel", "negative_padding", "data_size"} <= outcomes


def test_the_checksum_is_zlibs():
    data = random.Random(1).randbytes(1000)
    assert lib.arn_crc32(data, len(data)) == zlib.crc32(data)


def test_the_two_patterns_of_junk_differ_in_every_byte():
    arenas = [ffi.new("uint8_t[]", 4096) for _ in range(2)]
    for pattern, arena in enumerate(arenas):
        lib.arn_junk_fill(arena, (0, 4096), pattern)
    first, second = (np.frombuffer(ffi.buffer(arena), np.uint8) for arena in arenas)
    assert (first != second).all()
    assert all((first[shift:] != first[:-shift]).all() for shift in range(1, 65))
