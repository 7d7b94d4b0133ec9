/* PAD and PADV2: input, paddings[rank][2] and an optional fill value. Both variants move bytes, and
 * know nothing of a type but its size. */
#include "arenite/prepare/built_in.h"
#include "arenite/ukernels/intrinsics.h"
#include "arenite/prepare/counts.h"

enum {
    PAD_INPUT,
    PAD_PADDINGS,
    PAD_VALUE,
    COMPLEX128 = 11 /* the one type that is wider than a fill */
};

ARN_INLINE void repeat_element(uint32_t words[2], const void *element, uint32_t element_bytes) {
    for (uint32_t i = 0; i < 8; i++) {
        ((uint8_t *)words)[i] = ((const uint8_t *)element)[i & (element_bytes - 1)];
    }
}

/* ---- Reference: each output element in turn is the next input element, or the fill. ---- */

static uint32_t padded_length(const arn_pad_params *pad, uint32_t axis) {
    return pad->before[axis] + pad->dims[axis] + pad->after[axis];
}

static bool is_padding(const arn_pad_params *pad, uint32_t element) {
    for (uint32_t axis = pad->rank; axis-- > 0; element /= padded_length(pad, axis)) {
        const uint32_t at = element % padded_length(pad, axis);
        if (at < pad->before[axis] || at >= pad->before[axis] + pad->dims[axis]) {
            return true;
        }
    }
    return false;
}

static arn_status pad_reference_invoke(const arn_call *call) {
    const arn_pad_params *pad = arn_call_params(call);
    const uint8_t *in = arn_call_input(call, PAD_INPUT);
    const uint8_t *fill = pad->fill.from_input ? arn_call_input(call, PAD_VALUE) : pad->fill.words;
    uint8_t *out = arn_call_output(call, 0);
    uint32_t count = 1;
    for (uint32_t axis = 0; axis < pad->rank; axis++) {
        count *= padded_length(pad, axis);
    }
    for (uint32_t element = 0; element < count; element++) {
        const bool padding = is_padding(pad, element);
        for (uint32_t i = 0; i < pad->fill.element_bytes; i++) {
            *out++ = padding ? fill[i] : *in++;
        }
    }
    return ARN_OK;
}

/* ---- Tuned: the output is equal runs of input bytes, with gaps of fill between them. ----
 *
 * counts[0] runs, gaps[0] apart, make a group; counts[1] groups, gaps[1] apart, make the next
 * level; and so on. Axes with no padding between them merge, so most nodes have one level. */

typedef struct {
    arn_pad_fill fill;
    uint32_t input_bytes, head_bytes, run_bytes;
    uint32_t narrow_runs; /* how many at the start of each group go through copy_narrow */
    uint32_t levels;
    uint32_t counts[ARN_MAX_RANK];
    uint32_t gaps[ARN_MAX_RANK + 1]; /* in bytes; gaps[levels] follows the last run */
} pad_runs;

/* `out` is at the start of an element, so only an 8-byte one has two different words, and only a
 * 1-byte one can leave an odd byte. */
ARN_INLINE uint8_t *fill_gap(uint8_t *out, uint32_t bytes, uint32_t low, uint32_t high) {
    if (bytes >= 4) {
        if (bytes >= 16) {
            for (; (uintptr_t)out % 4 != 0; bytes--) {
                *out++ = (uint8_t)low;
                high = low = low >> 8 | low << 24;
            }
            for (; bytes >= 16; bytes -= 16, out += 16) {
                arn_word *words = (arn_word *)(void *)out;
                words[0] = words[2] = low;
                words[1] = words[3] = high;
            }
            if (bytes == 0) {
                return out;
            }
        }
        if (bytes & 8) {
            arn_store_word(out, low);
            arn_store_word(out + 4, high);
            out += 8;
        }
        if (bytes & 4) {
            arn_store_word(out, low);
            out += 4;
        }
    }
    if (bytes & 2) {
        *out++ = (uint8_t)low;
        *out++ = (uint8_t)(low >> 8);
    }
    if (bytes & 1) {
        *out++ = (uint8_t)low;
    }
    return out;
}

ARN_INLINE void copy_run(uint8_t **to, const uint8_t **from, uint32_t bytes) {
    uint8_t *out = *to;
    const uint8_t *in = *from, *end = in + bytes;
    if (bytes >= ARN_BLOCK_BYTES) {
        for (; (uintptr_t)in % 4 != 0; bytes--) {
            *out++ = *in++;
        }
        if (bytes >= ARN_BLOCK_BYTES) {
            arn_copy_blocks(&out, &in, bytes / ARN_BLOCK_BYTES);
        }
    }
    if (in != end) {
        for (; end - in >= 4; in += 4, out += 4) {
            arn_store_word(out, arn_load_word(in));
        }
        while (in != end) {
            *out++ = *in++;
        }
    }
    *to = out;
    *from = in;
}

/* Short runs, each with its gap. What a store writes too far, the next one overwrites. */
ARN_INLINE void copy_narrow(uint8_t **to, const uint8_t **from, const pad_runs *runs, uint32_t low,
                            uint32_t high) {
    const uint32_t run = runs->run_bytes, gap = runs->gaps[0];
    uint8_t *out = *to;
    const uint8_t *in = *from, *end = in + runs->narrow_runs * run;
    do {
        const uint32_t first = arn_load_word(in), second = arn_load_word(in + 4);
        in += run;
        arn_store_word(out, first);
        arn_store_word(out + 4, second);
        out += run;
        arn_store_word(out, low);
        arn_store_word(out + 4, high);
        out += gap;
    } while (in != end);
    *to = out;
    *from = in;
}

static arn_status pad_tuned_invoke(const arn_call *call) {
    const pad_runs *runs = arn_call_params(call);
    const uint8_t *in = arn_call_input(call, PAD_INPUT), *end = in + runs->input_bytes;
    uint8_t *out = arn_call_output(call, 0);
    uint32_t low = runs->fill.words[0], high = runs->fill.words[1];
    if (runs->fill.from_input) {
        uint32_t words[2];
        repeat_element(words, arn_call_input(call, PAD_VALUE), runs->fill.element_bytes);
        low = words[0];
        high = words[1];
    }
    uint32_t gap = runs->head_bytes;
    for (uint32_t groups = 0, left = 0;;) {
        out = fill_gap(out, gap, low, high);
        if (left == 0) {
            if (in == end) {
                return ARN_OK;
            }
            left = runs->counts[0] - runs->narrow_runs;
            if (runs->narrow_runs > 0) {
                copy_narrow(&out, &in, runs, low, high);
            }
        }
        copy_run(&out, &in, runs->run_bytes);
        uint32_t level = 0;
        if (--left == 0) {
            /* The gap is that of the first level that this group does not complete. */
            uint32_t done = ++groups;
            for (level = 1; level < runs->levels && done % runs->counts[level] == 0; level++) {
                done /= runs->counts[level];
            }
        }
        gap = runs->gaps[level];
    }
}

/* ---- Prepare ---- */

static arn_status check_fill(arn_setup *setup, arn_pad_fill *fill) {
    const arn_tensor *output = &setup->outputs[0], *value = arn_optional_input(setup, PAD_VALUE);
    fill->element_bytes = arn_type_bytes(output->type);
    if (value == NULL) {
        const int64_t zero = arn_is_quantized(output) ? output->zero_points[0] : 0;
        repeat_element(fill->words, &zero, fill->element_bytes);
        return ARN_OK;
    }
    ARN_TRY(arn_require_same_encoding(setup, value, output));
    ARN_TRY(arn_require_count(setup, value, 1));
    fill->from_input = value->data == NULL;
    if (value->data != NULL) {
        repeat_element(fill->words, value->data, fill->element_bytes);
        setup->absorbed |= 1u << PAD_VALUE;
    }
    return ARN_OK;
}

static arn_status read_padding(arn_setup *setup, uint32_t index, uint32_t *amount) {
    const arn_tensor *paddings = &setup->inputs[PAD_PADDINGS];
    const int64_t value = arn_constant_int(paddings, index);
    if (value < 0) {
        return arn_refuse(setup, ARN_NEGATIVE_PADDING, paddings, (int32_t)index, value, 0);
    }
    if (value > INT32_MAX) {
        return arn_refuse(setup, ARN_SIZE_OVERFLOW, paddings, (int32_t)index, value, INT32_MAX);
    }
    *amount = (uint32_t)value;
    return ARN_OK;
}

static arn_status check_pad(arn_setup *setup, arn_pad_params *pad) {
    ARN_TRY(arn_require_operands(setup, 2, 1, 1));
    const arn_tensor *input = &setup->inputs[PAD_INPUT], *paddings = &setup->inputs[PAD_PADDINGS];
    ARN_TRY(arn_require_type(setup, input, ARN_EVERY_TYPE & ~ARN_TYPE_BIT(COMPLEX128)));
    ARN_TRY(arn_require_same_encoding(setup, &setup->outputs[0], input));
    setup->traits = ARN_SAME_AS_INT8;
    *pad = (arn_pad_params){.rank = input->rank};
    ARN_TRY(check_fill(setup, &pad->fill));

    ARN_TRY(arn_require_type(setup, paddings, ARN_INDEX_TYPES));
    ARN_TRY(arn_require_shape(setup, paddings, 2, (const int64_t[]){input->rank, 2}));
    ARN_TRY(arn_require_constant(setup, paddings));
    setup->absorbed |= 1u << PAD_PADDINGS;
    int64_t padded[ARN_MAX_RANK] = {0};
    for (uint32_t axis = 0; axis < input->rank; axis++) {
        pad->dims[axis] = (uint32_t)input->dims[axis];
        ARN_TRY(read_padding(setup, 2 * axis, &pad->before[axis]));
        ARN_TRY(read_padding(setup, 2 * axis + 1, &pad->after[axis]));
        if (arn_is_band(setup, axis)) {
            const int64_t fill = setup->outputs[0].dims[axis] - input->dims[axis];
            const int64_t before = (int64_t)pad->before[axis] - setup->band.first_output;
            pad->before[axis] = (uint32_t)arn_clamp(before, 0, fill);
            pad->after[axis] = (uint32_t)fill - pad->before[axis];
        }
        if (axis == 1 || axis == 2) {
            setup->window[axis - 1] = (arn_reach){.span = 1,
                                                  .stride = 1,
                                                  .before = (int32_t)pad->before[axis],
                                                  .after = (int32_t)pad->after[axis],
                                                  .repeats = 1};
        }
        padded[axis] = (int64_t)pad->before[axis] + pad->dims[axis] + pad->after[axis];
    }
    return arn_set_shape(setup, &setup->outputs[0], input->rank, padded);
}

arn_status arn_pad_prepare(arn_setup *setup) {
    arn_pad_params pad;
    ARN_TRY(check_pad(setup, &pad));
    return arn_save_params(setup, &pad, sizeof pad);
}

enum {
    NARROW_BYTES = 8
};

static void merge_axes(const arn_pad_params *pad, pad_runs *runs) {
    uint32_t stride = pad->fill.element_bytes, head = 0, tail = 0, levels = 0;
    runs->run_bytes = stride;
    for (uint32_t axis = pad->rank; axis-- > 0;) {
        const uint32_t length = pad->dims[axis], gap = tail + head;
        if (gap == 0) {
            runs->run_bytes *= length;
        } else if (levels > 0 && gap == runs->gaps[levels - 1]) {
            runs->counts[levels - 1] *= length;
        } else if (length > 1) {
            runs->counts[levels] = length;
            runs->gaps[levels++] = gap;
        }
        head += pad->before[axis] * stride;
        tail += pad->after[axis] * stride;
        stride *= padded_length(pad, axis);
    }
    if (levels == 0) {
        runs->counts[levels++] = 1;
    }
    runs->head_bytes = head;
    runs->gaps[levels] = tail;
    runs->levels = levels;
}

/* copy_narrow moves NARROW_BYTES whatever the run and the gap are, so it stops while its group has
 * that much input and output left. */
static uint32_t count_narrow_runs(const pad_runs *runs) {
    if (runs->run_bytes > NARROW_BYTES || runs->gaps[0] > NARROW_BYTES) {
        return 0;
    }
    uint32_t exact = 1;
    while ((exact + 1) * runs->run_bytes < NARROW_BYTES ||
           exact * (runs->run_bytes + runs->gaps[0]) < NARROW_BYTES) {
        exact++;
    }
    return runs->counts[0] > exact ? runs->counts[0] - exact : 0;
}

static arn_status pad_tuned_prepare(arn_setup *setup) {
    arn_pad_params pad;
    ARN_TRY(check_pad(setup, &pad));
    pad_runs runs = {.fill = pad.fill, .input_bytes = setup->inputs[PAD_INPUT].bytes};
    if (runs.input_bytes == 0) {
        runs.head_bytes = setup->outputs[0].bytes;
    } else {
        merge_axes(&pad, &runs);
        runs.narrow_runs = setup->core & ARN_CORE_UNALIGNED ? count_narrow_runs(&runs) : 0;
        arn_allow_overlap(setup, runs.narrow_runs > 0 ? NARROW_BYTES : 0);
    }
    const uint32_t count = runs.input_bytes > 0 ? runs.input_bytes / runs.run_bytes : 0;
    arn_count_loop(setup, runs.narrow_runs > 0 ? "pad_narrow" : "pad_run", count, runs.run_bytes);
    arn_count_loop(setup, "pad_fill", 1, setup->outputs[0].bytes - runs.input_bytes);
    return arn_save_params(setup, &runs, sizeof runs);
}

ARN_KERNEL(PAD, reference, 1, arn_pad_prepare, pad_reference_invoke);
ARN_KERNEL(PADV2, reference, 1, arn_pad_prepare, pad_reference_invoke);
ARN_KERNEL(PAD, tuned, 1, pad_tuned_prepare, pad_tuned_invoke);
ARN_KERNEL(PADV2, tuned, 1, pad_tuned_prepare, pad_tuned_invoke);
