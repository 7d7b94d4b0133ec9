/* What the built-in kernels have beyond arenite/kernel.h and arenite/ops.h. It is all private. */
#ifndef ARENITE_PREPARE_BUILT_IN_H
#define ARENITE_PREPARE_BUILT_IN_H

#include "arenite/ops.h"
#include "arenite/ukernels/scalar.h"

/* ARN_KERNEL for a variant that only cores with ARN_CORE_<feature> get. The host finds it in
 * the sources, so it starts a line and is not inside another macro. */
#define ARN_KERNEL_FOR(feature, op, variant, layout, prepare, invoke)                              \
    ARN_DEFINE_(op##_##variant, #op "." #variant, layout, prepare, invoke)

/* For kernels whose halves differ only in a few constants. Each defines the half `name`, which
 * calls `function` with the node and then those constants. Its last line takes the semicolon. */
#define ARN_BIND_PREPARE(name, function, ...)                                                      \
    static arn_status name(arn_setup *setup) {                                                     \
        return function(setup, __VA_ARGS__);                                                       \
    }                                                                                              \
    struct arn_call
#define ARN_BIND_INVOKE(name, function, ...)                                                       \
    static arn_status name(const arn_call *call) {                                                 \
        return function(call, __VA_ARGS__);                                                        \
    }                                                                                              \
    struct arn_call

/* Sets of types, for arn_require_type. */
#define ARN_F32 ARN_TYPE_BIT(ARN_FLOAT32)
#define ARN_I8 ARN_TYPE_BIT(ARN_INT8)
#define ARN_U8 ARN_TYPE_BIT(ARN_UINT8)
#define ARN_I16 ARN_TYPE_BIT(ARN_INT16)
#define ARN_I32 ARN_TYPE_BIT(ARN_INT32)
#define ARN_I64 ARN_TYPE_BIT(ARN_INT64)
#define ARN_NETWORK_TYPES (ARN_F32 | ARN_I8 | ARN_U8)
#define ARN_NARROW_TYPES (ARN_I8 | ARN_U8 | ARN_I16) /* those that are quantized */
#define ARN_SIGNED_TYPES (ARN_I8 | ARN_I16 | ARN_INDEX_TYPES)
#define ARN_NUMBER_TYPES (ARN_F32 | ARN_INTEGER_TYPES)

/* The values of the option `padding`. */
enum {
    ARN_SAME_PADDING,
    ARN_VALID_PADDING
};

enum {
    ARN_LONGEST_REACH = 1 << 24 /* of an axis, a stride or a window, so no coordinate overflows */
};

/* As arn_set_shape, but a declared shape that binds may differ if it has as many elements. This is
 * for operators whose declared shapes TensorFlow Lite Micro takes as they are. */
arn_status arn_suggest_shape(arn_setup *setup, arn_tensor *output, uint32_t rank,
                             const int64_t *dims);

/* For an operator that only moves elements: `tensor` has the type of `other`. Converters leave the
 * two with slightly different scales, so their quantization may differ, and codes are copied. */
arn_status arn_require_movable(arn_setup *setup, const arn_tensor *tensor, const arn_tensor *other);

/* The length of the axis that is `back` before the last, or 1 if there is no such axis. */
static inline int32_t arn_length_from_end(const arn_tensor *tensor, uint32_t back) {
    return back < tensor->rank ? tensor->dims[tensor->rank - 1 - back] : 1;
}

/* Starts such an operator, if it has that many inputs, moves elements of input `source` to its one
 * output, and has indices that must be known in the others. */
arn_status arn_require_move(arn_setup *setup, uint32_t inputs, uint32_t source);

/* These two refuse as arn_require_rank and arn_require_shape do. */
arn_status arn_require_least_rank(arn_setup *setup, const arn_tensor *tensor, uint32_t rank);
arn_status arn_require_length(arn_setup *setup, const arn_tensor *tensor, uint32_t axis,
                              int64_t length);

/* `value` is the length of an axis of `tensor`, or another count of it if `axis` is -1. */
arn_status arn_require_multiple(arn_setup *setup, const arn_tensor *tensor, int32_t axis,
                                int64_t value, int64_t divisor);

/* As arn_require_axis, for the one element of the constant `where`, or the option axis if NULL. */
arn_status arn_read_axis(arn_setup *setup, const arn_tensor *where, uint32_t rank, uint32_t *axis);

/* Reads an option that must be from `low` to `high`, where `low` is not negative. */
arn_status arn_read_option(arn_setup *setup, arn_option_key key, int64_t low, int64_t high,
                           uint32_t *value);

/* The two steps of arn_broadcast: output 0 gets the shape that `count` tensors broadcast to, and a
 * walk over it follows two of them. */
arn_status arn_broadcast_shape(arn_setup *setup, const arn_tensor *inputs, uint32_t count);
arn_walk arn_broadcast_walk(const arn_tensor *output, const arn_tensor *a, const arn_tensor *b);

/* Whether the model marks one of the node's first 32 operands as a variable. */
static inline bool arn_is_variable(const arn_setup *setup, const arn_tensor *tensor) {
    return setup->variables >> (tensor - setup->inputs) & 1;
}

static inline bool arn_is_band(const arn_setup *setup, uint32_t axis) {
    return setup->band.outputs != 0 && setup->band.axis == axis;
}

/* Whether the core has all the ARN_CORE_* bits of `needed`, and none of `unwanted`. */
static inline bool arn_suits_core(const arn_setup *setup, uint32_t needed, uint32_t unwanted) {
    return (setup->core & (needed | unwanted)) == needed;
}

/* A core with no DSP extension may well have no FPU, and pay dearly for each idle product. So there
 * a float32 variant declines a node that does not fill its tiles. */
static inline bool arn_may_lack_fpu(const arn_setup *setup) {
    return !(setup->core & ARN_CORE_DSP);
}

/* As arn_reserve_params, for the packed weights of a variant that the host prepares. They are kept
 * apart from the parameters, so nodes that differ only in their geometry share them. */
void *arn_reserve_weights(arn_setup *setup, uint64_t bytes);

/* For the invoke of such a variant. */
static inline const void *arn_call_weights(const arn_call *call) {
    return arn_buffer_data(call->model, call->operands[ARN_OPERAND_WEIGHTS]);
}

#endif
