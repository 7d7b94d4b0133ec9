#include "arenite/ukernels/gemm_float32.h"

#include "arenite/ukernels/vectors.h"

/* A turn of a loop takes two inputs, since scalar code for more would crowd the flash's cache. With
 * vectors, most turns take four. */
#ifdef ARN_HAS_VECTORS
#define LONG_FLOAT32_TURNS true
#else
#define LONG_FLOAT32_TURNS false
#endif

#if !defined(ARN_HAS_FPU) || defined(ARN_HAS_VECTORS)

ARN_INLINE void add_float32_step(arn_f32x4 accs[ARN_FLOAT32_ROWS], const arn_f32 *first,
                                 uint32_t depth, const arn_f32 *weights, uint32_t k) {
    float a = first[k], b = (first + depth)[k], c = (first + 2 * depth)[k],
          d = (first + 3 * depth)[k];
    const arn_f32x4 own = arn_f32x4_load(weights + 4 * k);
    accs[0] = arn_f32x4_add(accs[0], arn_f32x4_scale(own, a));
    accs[1] = arn_f32x4_add(accs[1], arn_f32x4_scale(own, b));
    accs[2] = arn_f32x4_add(accs[2], arn_f32x4_scale(own, c));
    accs[3] = arn_f32x4_add(accs[3], arn_f32x4_scale(own, d));
}

ARN_HOT ARN_ONE_COPY ARN_OPTIMIZED void
arn_gemm_float32(const arn_f32 *rows, const arn_f32 *weights, uint32_t depth, arn_f32 *out) {
    const arn_f32x4 zeros = arn_f32x4_splat(0);
    arn_f32x4 accs[ARN_FLOAT32_ROWS] = {zeros, zeros, zeros, zeros};
    const arn_f32 *const end = rows + depth;
    for (uint32_t turns = LONG_FLOAT32_TURNS ? depth / 4 : 0; turns > 0;
         turns--, rows += 4, weights += 16) {
        add_float32_step(accs, rows, depth, weights, 0);
        add_float32_step(accs, rows, depth, weights, 1);
        add_float32_step(accs, rows, depth, weights, 2);
        add_float32_step(accs, rows, depth, weights, 3);
    }
    for (; rows != end; rows += 2, weights += 8) {
        add_float32_step(accs, rows, depth, weights, 0);
        add_float32_step(accs, rows, depth, weights, 1);
    }
    arn_f32x4_store(out, accs[0]);
    arn_f32x4_store(out + 4, accs[1]);
    arn_f32x4_store(out + 8, accs[2]);
    arn_f32x4_store(out + 12, accs[3]);
}

#endif

ARN_INLINE arn_f32x4 add_two_float32_products(arn_f32x4 acc, const arn_f32 *row,
                                              const arn_f32 *weights) {
    const float one = row[0], other = row[1];
    acc = arn_f32x4_add(acc, arn_f32x4_scale(arn_f32x4_load(weights), one));
    return arn_f32x4_add(acc, arn_f32x4_scale(arn_f32x4_load(weights + 4), other));
}

ARN_HOT ARN_ONE_COPY void arn_gemm_float32_row(const arn_f32 *row, const arn_f32 *weights,
                                               uint32_t depth, arn_f32 *out) {
    arn_f32x4 acc = arn_f32x4_splat(0);
    const arn_f32 *const end = row + depth;
    for (uint32_t turns = LONG_FLOAT32_TURNS ? depth / 4 : 0; turns > 0;
         turns--, row += 4, weights += 16) {
        acc = add_two_float32_products(add_two_float32_products(acc, row, weights), row + 2,
                                       weights + 8);
    }
    for (; row != end; row += 2, weights += 8) {
        acc = add_two_float32_products(acc, row, weights);
    }
    arn_f32x4_store(out, acc);
}

ARN_HOT ARN_ONE_COPY void arn_store_float32(const arn_float32_store *store, arn_f32 *accs,
                                            uint32_t rows, arn_f32 *out) {
    const float low = store->low, high = store->high;
    const uint32_t stride = store->stride, count = store->columns;
    const arn_f32x4 bias = arn_f32x4_load(store->biases);
    const bool raises = arn_float_bits(low) << 1 != ARN_INFINITY_BITS << 1;
    const bool lowers = arn_float_bits(high) != ARN_INFINITY_BITS;
    for (; rows > 0; rows--, accs += 4, out += stride) {
        arn_f32x4 results = arn_f32x4_add(arn_f32x4_load(accs), bias);
        if (raises) {
            results = arn_f32x4_max(results, arn_f32x4_splat(low));
        }
        if (lowers) {
            results = arn_f32x4_min(results, arn_f32x4_splat(high));
        }
        arn_f32x4_store(count >= 4 ? out : accs, results);
        for (uint32_t i = 0; count < 4 && i < count; i++) {
            out[i] = accs[i];
        }
    }
}
