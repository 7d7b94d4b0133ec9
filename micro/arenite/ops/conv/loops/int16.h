/* The inner loop of filters with int16 inputs and int8 weights. */
#ifndef ARENITE_OPS_CONV_LOOPS_INT16_H
#define ARENITE_OPS_CONV_LOOPS_INT16_H

#include "arenite/arch/scalar.h"

enum {
    ARN_INT16_BLOCK = 8 /* terms; the weights of four channels take turns by these */
};

/* Adds to the sums, which wrap. `terms` is a positive multiple of a block, and both the inputs and
 * the weights are word-aligned. */
void arn_add_int16_products(const arn_i16 *inputs, const int8_t *weights, uint32_t terms,
                            uint32_t sums[4]);

#endif
