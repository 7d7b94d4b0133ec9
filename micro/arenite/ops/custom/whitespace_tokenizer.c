/* tftext:WhitespaceTokenizer, which is written just as a custom operator of your own would be.
 *
 * With one output, that has the input's shape and one more axis, with short rows padded by "". With
 * more, they are the flat tokens and then an int64 vector of row splits for each axis of the input.
 */
#include "arenite/kernel.h"

typedef struct {
    uint32_t count;  /* of strings */
    uint32_t widest; /* the most tokens in one */
    uint32_t rank;
    int32_t dims[ARN_MAX_RANK];
} tokenizer_params;

/* The length of the Unicode White_Space character that starts here, or 0. A byte that can lead a
 * character cannot continue one, so text that is not valid UTF-8 needs no special care. */
static uint32_t space_at(const uint8_t *text, uint32_t left) {
    if (text[0] == ' ' || (text[0] >= '\t' && text[0] <= '\r')) {
        return 1;
    }
    if (left >= 2 && text[0] == 0xC2 && (text[1] == 0x85 || text[1] == 0xA0)) {
        return 2;
    }
    if (left < 3 || (text[0] & 0xF0) != 0xE0 || (text[1] & 0xC0) != 0x80 ||
        (text[2] & 0xC0) != 0x80) {
        return 0;
    }
    const uint32_t code = (text[0] & 0x0Fu) << 12 | (text[1] & 0x3Fu) << 6 | (text[2] & 0x3Fu);
    const bool space = code == 0x1680 || (code >= 0x2000 && code <= 0x200A) || code == 0x2028 ||
                       code == 0x2029 || code == 0x202F || code == 0x205F || code == 0x3000;
    return space ? 3 : 0;
}

/* Counts a string's tokens, and writes them too unless `tokens` is NULL. */
static uint32_t split_tokens(const arn_model *model, arn_string string, arn_string *tokens) {
    const uint8_t *text = arn_text(model, string);
    uint32_t count = 0;
    for (uint32_t at = 0, start = 0; at <= string.length;) {
        const uint32_t space = at < string.length ? space_at(&text[at], string.length - at) : 1;
        if (space == 0) {
            at++;
            continue;
        }
        if (at > start) {
            if (tokens != NULL) {
                tokens[count] = (arn_string){string.start + start, at - start};
            }
            count++;
        }
        at += space;
        start = at;
    }
    return count;
}

static arn_status tokenizer_invoke(const arn_call *call) {
    const tokenizer_params *params = arn_call_params(call);
    const arn_string *strings = arn_call_input(call, 0);
    arn_string *tokens = arn_call_output(call, 0);
    if (call->output_count == 1) {
        for (uint32_t i = 0; i < params->count; i++, tokens += params->widest) {
            for (uint32_t n = split_tokens(call->model, strings[i], tokens); n < params->widest;
                 n++) {
                tokens[n] = (arn_string){0, 0};
            }
        }
        return ARN_OK;
    }
    int64_t rows = 1;
    for (uint32_t axis = 0; axis < params->rank; axis++) {
        int64_t *splits = arn_call_output(call, axis + 1);
        rows *= params->dims[axis];
        splits[0] = 0;
        for (int64_t row = 0; row < rows; row++) {
            const bool innermost = axis + 1 == params->rank;
            splits[row + 1] = splits[row] + (innermost ? split_tokens(call->model, strings[row],
                                                                      &tokens[splits[row]])
                                                       : (uint32_t)params->dims[axis + 1]);
        }
    }
    return ARN_OK;
}

/* ---- Prepare ---- */

static arn_status tokenizer_prepare(arn_setup *setup) {
    ARN_TRY(arn_require_operands(setup, 1, 0, setup->output_count > 0 ? setup->output_count : 1));
    const arn_tensor *input = &setup->inputs[0];
    ARN_TRY(arn_require_type(setup, input, ARN_TYPE_BIT(ARN_STRING)));
    for (uint32_t i = 0; i < setup->output_count; i++) {
        ARN_TRY(arn_require_type(setup, &setup->outputs[i],
                                 ARN_TYPE_BIT(i == 0 ? ARN_STRING : ARN_INT64)));
    }
    ARN_TRY(arn_require_constant(setup, input)); /* the shapes depend on the text */
    if (setup->output_count > 1 && setup->output_count != input->rank + 1) {
        return arn_refuse(setup, ARN_RANK_MISMATCH, input, -1, input->rank,
                          setup->output_count - 1);
    }

    tokenizer_params params = {.count = arn_element_count(input), .rank = input->rank};
    int64_t total = 0, rows = 1, dims[ARN_MAX_RANK + 1];
    for (uint32_t i = 0; i < params.count; i++) {
        const uint32_t tokens =
            split_tokens(setup->model, ((const arn_string *)input->data)[i], NULL);
        params.widest = tokens > params.widest ? tokens : params.widest;
        total += tokens;
    }
    for (uint32_t axis = 0; axis < input->rank; axis++) {
        dims[axis] = params.dims[axis] = input->dims[axis];
        rows *= dims[axis];
        if (setup->output_count > 1) {
            ARN_TRY(
                arn_set_shape(setup, &setup->outputs[axis + 1], 1, (const int64_t[]){rows + 1}));
        }
    }
    dims[input->rank] = params.widest;
    ARN_TRY(setup->output_count > 1
                ? arn_set_shape(setup, &setup->outputs[0], 1, &total)
                : arn_set_shape(setup, &setup->outputs[0], input->rank + 1, dims));
    return arn_save_params(setup, &params, sizeof params);
}

ARN_CUSTOM_KERNEL(whitespace_tokenizer, "tftext:WhitespaceTokenizer", 1, tokenizer_prepare,
                  tokenizer_invoke);
