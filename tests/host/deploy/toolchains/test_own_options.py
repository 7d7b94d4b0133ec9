"""A user's kernel gets options by name, and one that asks by position is not built."""

import numpy as np
import pytest
from flatbuffers import flexbuffers
from support.boards import connected

from arenite import InputError, KernelRunner, PrepareError, Tensor, connect

# A kernel whose output is its parameter block, of eight words.
ECHO = """
#include <string.h>

#include "arenite/kernel.h"

static arn_status prepare(arn_setup *node) {
    int32_t words[8] = {0};
    ARN_TRY(arn_keep_shape(node));
    %s
    return arn_save_params(node, words, sizeof words);
}

static arn_status invoke(const arn_call *call) {
    memcpy(arn_call_output(call, 0), arn_call_params(call), 32);
    return ARN_OK;
}
"""
BUILT_IN = "ARN_KERNEL(%s, reference, 1, prepare, invoke);\n"
CUSTOM = 'ARN_CUSTOM_KERNEL(mine, "%s", 1, prepare, invoke);\n'
BY_NAME = """
    uint32_t length = 0; /* and not node->options */
    const int32_t *columns = arn_list_option(node, ARN_OPTION_NUM_COLUMNS_PER_CHANNEL, &length);
    memcpy(words, columns, 4 * length);
    words[3] = arn_list_option(node, ARN_OPTION_EMBEDDING_DIM_PER_CHANNEL, &length)[0];
    words[4] = (int32_t)length;
    words[5] = arn_int_option(node, ARN_OPTION_NUM_CHANNELS);
    words[6] = arn_int_option(node, ARN_OPTION_STRIDE_W);
    ARN_TRY(arn_require_option_up_to(node, ARN_OPTION_NUM_CHANNELS, 5));
"""


def echoed(target, operator, options):
    runner = KernelRunner(operator, [Tensor(np.zeros(8, "int32"))], options=options, target=target)
    return runner.invoke()[0].values


@pytest.mark.parametrize("board", [None, "microbit"])
def test_numbers_and_lists_are_read_by_name(tmp_path, board):
    (tmp_path / "mine.c").write_text(ECHO % BY_NAME + BUILT_IN % "CONCAT_EMBEDDINGS")
    lists = {"num_columns_per_channel": [7, 0, -9], "embedding_dim_per_channel": [4, 6]}
    with connected(board, kernel_dir=tmp_path) as on:
        found = echoed(on, "CONCAT_EMBEDDINGS", {"num_channels": 5, **lists})
        assert found.tolist() == [7, 0, -9, 4, 2, 5, 0, 0]
        with pytest.raises(PrepareError, match="num_channels is 6, which this kernel does not"):
            echoed(on, "CONCAT_EMBEDDINGS", {"num_channels": 6, **lists})


def test_a_variant_of_one_of_our_custom_operators_gets_names(tmp_path):
    body = "words[0] = arn_int_option(node, ARN_OPTION_SHIFT);"
    (tmp_path / "mine.c").write_text(ECHO % body + BUILT_IN % "SignalWindow")
    with connect(kernel_dir=tmp_path) as host:
        assert echoed(host, "SignalWindow", {"shift": 4})[0] == 4


def test_a_custom_kernel_of_the_same_name_gets_the_models_bytes(tmp_path):
    body = "memcpy(words, node->options, node->options_bytes);"
    (tmp_path / "mine.c").write_text(ECHO % body + CUSTOM % "SignalWindow")
    stored = bytes(flexbuffers.Dumps({"shift": 4}))
    with connect(kernel_dir=tmp_path) as host:
        assert echoed(host, "SignalWindow", stored).tobytes() == stored.ljust(32, b"\0")


@pytest.mark.parametrize(
    ("name", "body", "beside"),
    [
        ("mine.c", "words[0] = arn_option(node, 3);", ""),
        ("mine.cc", "words[0] = int(arn_real_option(node, 0));", ""),
        ("mine.c", "ARN_TRY(arn_require_option(node, 0, 1));", ""),
        ("mine.c", "words[0] = ((const int32_t *)node->options)[3];", ""),
        ("mine.c", "words[0] = (int32_t)(*node).options_bytes / 4;", ""),
        ("mine.c", "memcpy(words, node->options, 4);", CUSTOM % "Mine"),
    ],
)
def test_a_kernel_that_relies_on_positions_is_not_built(cli, tmp_path, name, body, beside):
    (tmp_path / name).write_text(ECHO % body + BUILT_IN % "CONV_2D" + beside)
    outcome = cli("test", "-k", "op_CONV_2D_float32", "--kernel-dir", tmp_path)
    assert outcome.code == (3 if "_option(" in body else 2)  # from the compiler, or from arenite
    assert name in outcome.err
    assert "arn_int_option(setup, ARN_OPTION_" in outcome.err


def test_nor_is_one_whose_header_does(tmp_path):
    (tmp_path / "stride.h").write_text(
        "static int stride(const arn_setup *s) { return ((const int *)s->options)[1]; }"
    )
    (tmp_path / "mine.c").write_text(ECHO % "" + BUILT_IN % "CONV_2D")
    with pytest.raises(InputError, match=r"stride\.h uses setup->options"):
        connect(kernel_dir=tmp_path)


def test_a_built_in_operator_takes_no_bytes_as_its_options():
    with pytest.raises(InputError, match="given bytes; it takes the options alpha, by name"):
        KernelRunner("LEAKY_RELU", [Tensor([1.0])], options=bytes(4))
