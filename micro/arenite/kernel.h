/* Writing a kernel: how to define one, and what its prepare and invoke can call. */
#ifndef ARENITE_KERNEL_H
#define ARENITE_KERNEL_H

#include <stdbool.h>

#include "arenite/program.h"

#ifdef __FAST_MATH__
#error "arenite's results are exact only without -ffast-math. Remove that flag for these files."
#endif

/* Defines the kernel "OPERATOR.variant" twice: whole, and as its invoke half. A firmware that names
 * only the second links no prepare. */
#define ARN_KERNEL(op, variant, layout, prepare, invoke)                                           \
    static const char op##_##variant##_name[] = #op "." #variant;                                  \
    const arn_kernel arn_kernel_##op##_##variant = {op##_##variant##_name, layout, prepare,        \
                                                    invoke};                                       \
    const arn_kernel arn_kernel_##op##_##variant##_invoke = {op##_##variant##_name, layout, NULL,  \
                                                             invoke}

/* Returns from the calling function if `call` fails. */
#define ARN_TRY(call)                                                                              \
    do {                                                                                           \
        const arn_status status_ = (call);                                                         \
        if (status_ != ARN_OK) {                                                                   \
            return status_;                                                                        \
        }                                                                                          \
    } while (0)

/* For code that runs once or on failure, which the compiler then makes small rather than fast. */
#ifdef __GNUC__
#define ARN_COLD __attribute__((cold))
#else
#define ARN_COLD
#endif

#define ARN_TYPE_BIT(type) (UINT32_C(1) << (type))

/* ---- For prepare: tensors ---- */

/* 0 for a type that no kernel takes. */
uint32_t arn_type_bytes(uint32_t type);

/* The range of an integer type. */
int64_t arn_type_min(uint32_t type);
int64_t arn_type_max(uint32_t type);

/* Scales on a float32 or bool tensor, which some converters leave behind, do not count. */
bool arn_is_quantized(const arn_tensor *tensor);

/* For a tensor whose type has passed arn_require_type. */
uint32_t arn_element_count(const arn_tensor *tensor);

/* An element of a constant int32 or int64 tensor. */
int64_t arn_constant_int(const arn_tensor *tensor, uint32_t index);

/* Input `index`, or NULL if it is left out. */
const arn_tensor *arn_optional_input(const arn_setup *setup, uint32_t index);

/* ---- For prepare: checks, which record what they found and what was needed ---- */

/* Records a refusal and returns `status`. `tensor` may be NULL, and `index` -1. */
arn_status arn_refuse(arn_setup *setup, arn_status status, const arn_tensor *tensor, int32_t index,
                      int64_t found, int64_t needed);

/* The same, where `needed` comes from the tensor `other`. */
arn_status arn_refuse_pair(arn_setup *setup, arn_status status, const arn_tensor *tensor,
                           const arn_tensor *other, int64_t found, int64_t needed);

arn_status arn_require_operands(arn_setup *setup, uint32_t inputs, uint32_t optional_inputs,
                                uint32_t outputs);
arn_status arn_require_type(arn_setup *setup, const arn_tensor *tensor, uint32_t type_bits);
arn_status arn_require_constant(arn_setup *setup, const arn_tensor *tensor);
arn_status arn_require_shape(arn_setup *setup, const arn_tensor *tensor, uint32_t rank,
                             const int64_t *dims);

/* An integer tensor with one positive, finite scale, and a zero point within its type. */
arn_status arn_require_quantized(arn_setup *setup, const arn_tensor *tensor);

/* Equal bytes mean equal values in both: the same type, and the same quantization or none. */
arn_status arn_require_same_encoding(arn_setup *setup, const arn_tensor *tensor,
                                     const arn_tensor *other);

/* ---- For prepare: answers ---- */

/* Gives an output its shape. Refuses a size that overflows, and a declared shape that binds and
 * differs. */
arn_status arn_set_shape(arn_setup *setup, arn_tensor *output, uint32_t rank, const int64_t *dims);

/* Gives output 0 the shape of input 0. */
arn_status arn_keep_shape(arn_setup *setup);

/* Lets output 0 overlap input 0, for an invoke that goes from front to back and reads each part of
 * the input before it writes that part's result. `overshoot` is how far its stores may run ahead.
 */
void arn_allow_overlap(arn_setup *setup, uint32_t overshoot);

/* Asks for a parameter block, which comes zeroed. NULL means that this call only sizes it, and that
 * prepare is done. */
void *arn_reserve_params(arn_setup *setup, size_t bytes);

/* ---- For invoke. Every address is a multiple of ARN_ALIGNMENT. ---- */

static inline const void *arn_call_params(const arn_call *call) {
    return arn_buffer_data(call->model, call->operands[ARN_OPERAND_PARAMS]);
}

static inline const void *arn_call_input(const arn_call *call, uint32_t index) {
    return arn_buffer_data(call->model, call->operands[ARN_OPERAND_INPUTS + index]);
}

static inline void *arn_call_output(const arn_call *call, uint32_t index) {
    return arn_arena_data(call->model,
                          call->operands[ARN_OPERAND_INPUTS + call->input_count + index]);
}

static inline void *arn_call_scratch(const arn_call *call) {
    return arn_arena_data(call->model, call->operands[ARN_OPERAND_SCRATCH]);
}

#endif
