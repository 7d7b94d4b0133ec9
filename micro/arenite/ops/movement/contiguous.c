/* The `contiguous` variants, for nodes in which each part or slice is a single run. A model that
 * has no others then links none of the strided copy. */
#include "arenite/ops/movement/strided_copy.h"
#include "arenite/prepare/counts.h"

typedef struct {
    uint32_t from, bytes;
} one_run_params;

static arn_status one_run_invoke(const arn_call *call) {
    const one_run_params *params = arn_call_params(call);
    arn_copy(arn_call_output(call, 0), (const uint8_t *)arn_call_input(call, 0) + params->from,
             params->bytes);
    return ARN_OK;
}

static arn_status join_runs_invoke(const arn_call *call) {
    const uint32_t *bytes = (const uint32_t *)((const arn_parts_params *)arn_call_params(call) + 1);
    uint8_t *whole = arn_call_output(call, 0);
    for (uint32_t i = 0; i < call->input_count; whole += bytes[i++]) {
        arn_copy(whole, arn_call_input(call, i), bytes[i]);
    }
    return ARN_OK;
}

static arn_status split_runs_invoke(const arn_call *call) {
    const arn_parts_params *params = arn_call_params(call);
    const uint32_t *bytes = (const uint32_t *)(params + 1);
    const uint8_t *whole = arn_call_input(call, params->whole);
    for (uint32_t i = 0; i < call->output_count; whole += bytes[i++]) {
        arn_copy(arn_call_output(call, i), whole, bytes[i]);
    }
    return ARN_OK;
}

/* ---- Prepare ---- */

static arn_status prepare_one_run(arn_setup *setup, arn_status prepare(arn_setup *)) {
    arn_strided_copy copy;
    ARN_TRY(arn_check_selection(setup, prepare, &copy));
    const one_run_params params = {copy.from, copy.bytes};
    arn_count_loop(setup, copy.from % 4 == 0 ? "copy" : "copy_unaligned", 1, copy.bytes);
    return copy.rank == 0 ? arn_save_params(setup, &params, sizeof params) : ARN_DECLINED;
}

/* A part whose offset is aligned like a tensor is taken to be made in its place, with no copy. */
static arn_status prepare_single_runs(arn_setup *setup, arn_status prepare(arn_setup *)) {
    ARN_TRY(prepare(setup));
    const bool joining = setup->traits & ARN_JOINS;
    const arn_tensor *parts = joining ? setup->inputs : setup->outputs;
    const uint32_t count = joining ? setup->input_count : setup->output_count;
    uint32_t aligned = 0, unaligned = 0; /* the bytes to copy, by whether they start at a word */
    for (uint32_t i = 0, at = 0; i < count; at += parts[i++].bytes) {
        if (at % 4 != 0) {
            unaligned += parts[i].bytes;
        } else if (at % ARN_ALIGNMENT != 0) {
            aligned += parts[i].bytes;
        }
    }
    arn_count_loop(setup, "copy_part", count, 0);
    arn_count_loop(setup, "copy", aligned > 0, aligned);
    arn_count_loop(setup, "copy_unaligned", unaligned > 0, unaligned);
    return setup->traits & ARN_ONE_TURN ? ARN_OK : ARN_DECLINED;
}

ARN_BIND_PREPARE(slice_run_prepare, prepare_one_run, arn_slice_prepare);
ARN_BIND_PREPARE(strided_slice_run_prepare, prepare_one_run, arn_strided_slice_prepare);
ARN_BIND_PREPARE(concatenation_runs_prepare, prepare_single_runs, arn_concatenation_prepare);
ARN_BIND_PREPARE(pack_runs_prepare, prepare_single_runs, arn_pack_prepare);
ARN_BIND_PREPARE(split_runs_prepare, prepare_single_runs, arn_split_prepare);
ARN_BIND_PREPARE(split_v_runs_prepare, prepare_single_runs, arn_split_v_prepare);
ARN_BIND_PREPARE(unpack_runs_prepare, prepare_single_runs, arn_unpack_prepare);

ARN_KERNEL(SLICE, contiguous, 1, slice_run_prepare, one_run_invoke);
ARN_KERNEL(STRIDED_SLICE, contiguous, 1, strided_slice_run_prepare, one_run_invoke);
ARN_KERNEL(CONCATENATION, contiguous, 1, concatenation_runs_prepare, join_runs_invoke);
ARN_KERNEL(PACK, contiguous, 1, pack_runs_prepare, join_runs_invoke);
ARN_KERNEL(SPLIT, contiguous, 1, split_runs_prepare, split_runs_invoke);
ARN_KERNEL(SPLIT_V, contiguous, 1, split_v_runs_prepare, split_runs_invoke);
ARN_KERNEL(UNPACK, contiguous, 1, unpack_runs_prepare, split_runs_invoke);
