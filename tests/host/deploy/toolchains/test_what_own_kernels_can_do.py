"""A user's kernels for operators and types that we lack, with state, and with names like ours."""

import numpy as np
import pytest
from support import run
from support.boards import connected

from arenite import KernelError, KernelRunner, SingleOpModel, Tensor, assert_close
from arenite.kernels import binding as kernels

SOURCE = """
#include <math.h>

#include "arenite/ops.h"

static arn_status plain(arn_setup *setup, uint32_t type) {
    ARN_TRY(arn_require_type(setup, &setup->inputs[0], ARN_TYPE_BIT(type)));
    ARN_TRY(arn_keep_shape(setup));
    const int32_t params[] = {(int32_t)arn_element_count(&setup->inputs[0]),
                              arn_int_option(setup, ARN_OPTION_RADIUS)};
    return arn_save_params(setup, params, sizeof params);
}
static arn_status real(arn_setup *setup) { return plain(setup, ARN_FLOAT32); }
static arn_status wide(arn_setup *setup) { return plain(setup, ARN_INT64); }

static arn_status logarithm(const arn_call *call) {
    const int32_t *params = arn_call_params(call);
    for (int32_t i = 0; i < params[0]; i++) {
        const float x = ((const float *)arn_call_input(call, 0))[i];
        ((float *)arn_call_output(call, 0))[i] = logf(x) + (float)params[1];
    }
    return ARN_OK;
}
static arn_status seven(const arn_call *call) {
    *(int64_t *)arn_call_output(call, 0) = 7;
    return ARN_OK;
}
ARN_KERNEL(LOCAL_RESPONSE_NORMALIZATION, mine, 1, real, logarithm);
ARN_KERNEL(SOFTMAX, wide, 1, wide, seven);
ARN_KERNEL(TANH, reference, 1, real, logarithm);
"""
CUSTOM = """
#include "arenite/kernel.h"

/* Its option is a bit of its scratch, which it never sets. */
static arn_status bit_prepare(arn_setup *setup) {
    setup->scratch_bytes = 8;
    ARN_TRY(arn_keep_shape(setup));
    return arn_save_params(setup, setup->options, 1);
}
static arn_status bit(const arn_call *call) {
    const uint64_t junk = *(const uint64_t *)arn_call_scratch(call);
    *(int32_t *)arn_call_output(call, 0) = junk >> *(const uint8_t *)arn_call_params(call) & 1;
    return ARN_OK;
}
ARN_CUSTOM_KERNEL(bit, "Bit", 1, bit_prepare, bit);

/* It sums its inputs in the word of its state that its option names. It has only one. */
static arn_status total_prepare(arn_setup *setup) {
    setup->state_bytes = 4;
    ARN_TRY(arn_keep_shape(setup));
    return arn_save_params(setup, setup->options, 1);
}
static arn_status total(const arn_call *call) {
    uint32_t *sum = (uint32_t *)arn_call_state(call) + *(const uint8_t *)arn_call_params(call);
    *(uint32_t *)arn_call_output(call, 0) = *sum += *(const uint32_t *)arn_call_input(call, 0);
    return ARN_OK;
}
ARN_CUSTOM_KERNEL(total, "Total", 1, total_prepare, total);
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kernels")
    (folder / "mine.c").write_text(SOURCE)
    (folder / "custom.c").write_text(CUSTOM)
    return folder


@pytest.fixture(scope="module", params=[None, "microbit", "hifive1-revb"])
def target(request, folder):
    with connected(request.param, kernel_dir=folder) as opened:
        yield opened


@pytest.fixture(params=["tuned", "reference"])
def kernel(request, target):
    def make(operator, source, options=None):
        return KernelRunner(
            operator, [source], options=options, target=target, kernels=request.param
        )

    return make


def test_a_variant_of_an_operator_that_we_lack_gets_its_options_and_libm(kernel):
    runner = kernel("LOCAL_RESPONSE_NORMALIZATION", Tensor([1.0, np.e]), {"radius": 5})
    assert_close(runner.invoke()[0], [5, 6])


def test_a_variant_adds_a_type_and_leaves_ours_alone(kernel):
    assert_close(kernel("SOFTMAX", Tensor([1], "int64")).invoke()[0], [7])
    assert_close(kernel("SOFTMAX", Tensor([1.0, 1.0])).invoke()[0], [0.5, 0.5])


def test_a_kernel_with_a_built_in_name_wins(kernel):
    assert_close(kernel("TANH", Tensor([np.e])).invoke()[0], [1])


def test_it_also_links_in_a_compiled_folder_beside_ours(cli, folder, tmp_path):
    model = SingleOpModel("TANH")
    model.add_input([1]), model.add_output([1])
    (tmp_path / "m.tflite").write_bytes(model.tflite())
    out, flags = tmp_path / "out", ["--core", "generic"]
    assert cli("compile", tmp_path / "m.tflite", *flags, "--name", "ours", "-o", out).code == 0
    assert (
        cli("compile", tmp_path / "m.tflite", *flags, "--kernel-dir", folder, "-o", out).code == 0
    )
    (out / "main.c").write_text("""
        #include "m.h"
        #include "ours.h"
        static float of_one(arn_status init(arn_model *, void *, size_t)) {
            static _Alignas(8) char arena[64];
            arn_model model;
            init(&model, arena, sizeof arena);
            *(float *)arn_input(&model, 0) = 1;
            return arn_invoke(&model) == ARN_OK ? *(const float *)arn_output(&model, 0) : -1;
        }
        int main(void) { return !(of_one(m_init) == 0 && of_one(ours_init) > 0.76f); }
    """)
    run("gcc", "-I", out, *out.rglob("*.c"), "-lm", "-o", tmp_path / "main")
    run(tmp_path / "main")


def test_every_unset_bit_of_scratch_shows(target):
    for bit in range(0, 64, 1 if target.where == "host" else 9):
        with pytest.raises(KernelError, match="reads memory that it has not set"):
            KernelRunner("Bit", [Tensor([0])], options=bytes([bit]), target=target).invoke()


def test_state_lasts_until_a_reset(target):
    model = SingleOpModel("Total", b"\0", target=target)
    source, total = model.add_input([1], "int32"), model.add_output([1], "int32")
    model.populate(source, [5])
    totals = []
    for reset in False, False, True:
        if reset:
            model._interpreter.reset_all_variables()
        model.invoke()
        totals += model.extract(total).tolist()
    assert totals == [5, 10, 5]


def test_state_has_guard_bytes(kernel):
    assert_close(kernel("Total", Tensor([5]), b"\0").invoke()[0], [5])
    with pytest.raises(KernelError, match=r'1 byte\(s\) past the end of tensor "state of Total'):
        kernel("Total", Tensor([5]), b"\1").invoke()


def test_a_kernel_is_prepared_once_for_all_the_runs_of_an_invoke(monkeypatch):
    calls, call = [], kernels._call
    monkeypatch.setattr(kernels, "_call", lambda *a: calls.append(a[0].name) or call(*a))
    KernelRunner("PAD", [Tensor([1]), [[1, 1]]]).invoke()
    assert calls == ["PAD.reference", "PAD.tuned", "PAD.tuned"]  # checked, priced, and filled
