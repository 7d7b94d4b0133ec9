/* Runs a chain of nodes band by band, to the timetable that abi/program.h describes.
 *
 * Each kernel is given a buffer table that holds just the rows of its band, and parameters that the
 * host prepared for those rows. Nothing is kept from one tick to the next but the rows themselves.
 */
#include "arenite/ukernels/scalar.h"
#include "arenite/kernel.h"
#include "arenite/math/walk.h"
#include "arenite/runtime/fetch.h"

enum {
    OPERANDS = ARN_OPERAND_INPUTS + ARN_MAX_PARTS
};

static uint32_t turn_of(const arn_part *part, uint32_t band) {
    return (part->bias + band * part->step) % part->wrap;
}

static void narrow(arn_buffer *buffer, const arn_part *part, uint32_t band) {
    const int32_t start = part->first + (int32_t)(band * part->step), total = (int32_t)part->total;
    const int32_t first = arn_clamp32(start, 0, total);
    buffer->bytes = (uint32_t)(arn_clamp32(start + (int32_t)part->bytes, 0, total) - first);
    if (buffer->bytes > 0) {
        buffer->offset += (uint32_t)(part->at + first - start) + turn_of(part, band);
    }
}

/* Points `params` at a copy in the end of the scratch, with this band's patches. */
static void patch(const arn_model *model, const arn_patch *patches, uint32_t count, uint32_t band,
                  arn_buffer *params, const arn_buffer *scratch) {
    const uint32_t at = scratch->offset + scratch->bytes - params->bytes;
    uint8_t *copy = *(uint8_t *const *)arn_memory_field(model, scratch) + at;
    arn_copy(copy, model->program + params->offset, params->bytes);
    for (; count > 0; count--, patches++) {
        if (patches->band == band) {
            ((arn_i16 *)(void *)copy)[patches->index] = (int16_t)patches->value;
        }
    }
    params->memory = scratch->memory;
    params->offset = at;
}

static arn_status run_band(arn_model *model, const arn_node *node, const arn_stage *stage,
                           uint32_t band) {
    static const uint32_t in_order[OPERANDS] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11};
    const uint32_t *operands = &model->operands[node->operands], last = node->input_count;
    const arn_part *part = (const arn_part *)(stage + 1), *output = &part[stage->parts - 1];
    /* Rows move even after its last band, for its readers. */
    if (stage->cut >> last && output->at > 0 && turn_of(output, band) == 0) {
        uint8_t *rows = arn_writable_data(model, operands[ARN_OPERAND_INPUTS + last]);
        arn_copy(rows, rows + output->wrap, (uint32_t)output->at);
    }
    if (band >= stage->bands) {
        return ARN_OK;
    }
    const arn_buffer *whole = model->buffers;
    arn_buffer buffers[OPERANDS];
    for (uint32_t i = 0, cut = (uint32_t)stage->cut << ARN_OPERAND_INPUTS;
         i <= ARN_OPERAND_INPUTS + last; i++) {
        buffers[i] = whole[operands[i]];
        if (cut >> i & 1) {
            narrow(&buffers[i], part++, band);
        }
    }
    buffers[ARN_OPERAND_PARAMS].offset = stage->params;
    buffers[ARN_OPERAND_PARAMS].bytes = stage->params_bytes;
    if (band - stage->usual_first >= stage->usual_count) {
        patch(model, (const arn_patch *)(output + 1), stage->patches, band,
              &buffers[ARN_OPERAND_PARAMS], &buffers[ARN_OPERAND_SCRATCH]);
    }
    model->buffers = buffers;
    const arn_status status = arn_run_kernel(
        model->kernels[stage->kernel],
        &(arn_call){.model = model, .operands = in_order, .input_count = last, .output_count = 1});
    model->buffers = whole;
    return status;
}

static arn_status run_ticks(arn_model *model, uint32_t first, uint32_t count, uint32_t tick,
                            uint32_t ticks) {
    for (; ticks > 0; ticks--, tick++) {
        for (uint32_t i = first; i < first + count; i++) {
            const arn_node *node = &model->nodes[i];
            const uint32_t at = model->buffers[model->operands[node->operands]].offset;
            const arn_stage *stage = (const void *)(model->program + at);
            const uint32_t since = tick - stage->start;
            if (tick < stage->start || since % stage->period != 0) {
                continue;
            }
            const arn_status status = run_band(model, node, stage, since / stage->period);
            if (status != ARN_OK) {
                arn_fail(&model->error, status, 0, 0);
                if (model->error.node < 0) {
                    model->error.node = (int32_t)i;
                }
                return status;
            }
        }
    }
    return ARN_OK;
}

static arn_status bands_invoke(const arn_call *call) {
    const arn_stage *stage = arn_call_params(call);
    return run_ticks(call->model, stage->first_node, stage->stages, 0, stage->ticks);
}

/* Whether the node is a stage. If its weights are copied, the first tick does that. */
static bool enter_stage(const arn_model *model, const arn_node *node, uint32_t tick) {
    const uint32_t *operands = &model->operands[node->operands];
    const arn_kernel *kernel = model->kernels[node->kernel];
    if (kernel->invoke == arn_fetch_invoke) {
        kernel = model->kernels[arn_fetch_params_of(model, operands)->kernel];
        if (tick == 0) {
            arn_fetch_weights(model, operands);
        }
    }
    return kernel->invoke == bands_invoke;
}

arn_status arn_invoke_stages(arn_model *model, uint32_t first, uint32_t count, uint32_t tick,
                             uint32_t ticks) {
    bool valid = model->ready && (uint64_t)tick + ticks <= UINT16_MAX && count > 0 &&
                 (uint64_t)first + count <= model->subgraphs->node_count;
    for (uint32_t i = first; valid && i < first + count; i++) {
        valid = enter_stage(model, &model->nodes[i], tick);
    }
    return valid ? run_ticks(model, first, count, tick, ticks)
                 : arn_fail(&model->error, ARN_BAD_ARGUMENT, 0, 0);
}

ARN_KERNEL(BANDS, chain, 1, NULL, bands_invoke);
