/* The `dwconv_direct` variant: an int8 depthwise convolution with any window. */
#include "arenite/drivers/dwconv_direct.h"
#include "arenite/drivers/dwconv_planar.h"

/* The assembly reads the first two words. */
typedef struct {
    uint32_t input_offsets, weight_offsets; /* from arn_byte_offsets */
    arn_direct_layer direct;
} dwconv_int8_params;

#ifdef ARN_HAS_DIRECT_DSP
#define write_int8_run arn_dwconv_int8_dsp
#else

typedef struct {
    int32_t accs[4];
    int32_t input_offset, weight_offset;
} dwconv_int8_sums;

ARN_INLINE ARN_OPTIMIZED void add_int8_tap(void *sums, const uint8_t *input,
                                           const uint8_t *weights) {
    dwconv_int8_sums *own = sums;
    const int32_t x = own->input_offset, w = own->weight_offset;
    own->accs[0] += ((int8_t)input[0] + x) * ((int8_t)weights[0] + w);
    own->accs[1] += ((int8_t)input[1] + x) * ((int8_t)weights[1] + w);
    own->accs[2] += ((int8_t)input[2] + x) * ((int8_t)weights[2] + w);
    own->accs[3] += ((int8_t)input[3] + x) * ((int8_t)weights[3] + w);
}

/* Negative ties go down wherever there is a right shift, which does no harm if they are clamped. */
ARN_INLINE uint8_t scale_int8_lane(const arn_tile_scaling *scaling, uint32_t lane, int32_t acc) {
    const int32_t shifts = scaling->shifts[lane];
    const uint32_t right = arn_tile_right(shifts);
    const uint32_t biased =
        (uint32_t)acc * (uint32_t)arn_tile_unit(shifts) + (uint32_t)scaling->bias[lane];
    const int32_t tie = (int32_t)(biased & (0 - right)) >> 31;
    return arn_requantize_biased((int32_t)biased, scaling->multiplier[lane],
                                 arn_tile_offset(shifts) + tie, 0, right);
}

ARN_INLINE ARN_OPTIMIZED void write_int8_tile(const arn_direct_run *run, const uint8_t *input,
                                              const uint8_t *scaling, const uint8_t *weights,
                                              uint8_t *out) {
    const dwconv_int8_params *params = run->params;
    dwconv_int8_sums sums = {
        {0, 0, 0, 0}, (int16_t)params->input_offsets, (int16_t)params->weight_offsets};
    arn_add_taps(&run->patch, input, weights, 4, add_int8_tap, &sums);
    out[0] = scale_int8_lane((const void *)scaling, 0, sums.accs[0]);
    out[run->places[0]] = scale_int8_lane((const void *)scaling, 1, sums.accs[1]);
    out[run->places[1]] = scale_int8_lane((const void *)scaling, 2, sums.accs[2]);
    out[run->places[2]] = scale_int8_lane((const void *)scaling, 3, sums.accs[3]);
}

ARN_HOT ARN_OPTIMIZED static void write_int8_run(const arn_direct_run *run) {
    arn_write_run(run, sizeof(int8_t), write_int8_tile);
}

#endif

ARN_HOT static arn_status dwconv_int8_invoke(const arn_call *call) {
    static const arn_direct_config config = {sizeof(int8_t), write_int8_run, arn_unpack_int4_tile};
    const dwconv_int8_params *params = arn_call_params(call);
    const arn_layer *layer = &params->direct.layer;
    arn_run_direct(call, &params->direct, &config);
    arn_clamp_tensor(arn_call_output(call, 0), layer->pixels * layer->channels, &layer->range);
    return ARN_OK;
}

/* ---- Prepare ---- */

static arn_status dwconv_int8_prepare(arn_setup *setup) {
    arn_packing node;
    ARN_TRY(arn_start_dwconv(&node, setup, ARN_INT8));
    /* A network of such layers has the planar kernel's code anyway, and gains little from this. */
    if (arn_fills_planes(&node)) {
        return ARN_DECLINED;
    }
    const dwconv_int8_params params = {
        .direct = arn_plan_direct(&node, sizeof(arn_tile_scaling), "dwconv_direct"),
        .input_offsets = arn_byte_offsets(node.filter.input_zero_point),
        .weight_offsets = arn_byte_offsets(node.filter.weight_zero_point)};
    arn_count_clamp(setup, node.layer.range.least, node.layer.range.most);
    const uint32_t count = arn_tile_count(&node, &params.direct.tiles);
    uint8_t *packed = arn_reserve_weights(setup, (uint64_t)count * params.direct.tiles.bytes);
    for (uint32_t tile = 0; tile < count; tile++) {
        arn_tile_scaling scaling;
        if (!arn_fit_int8_tile(&node, &params.direct.tiles, tile, -node.filter.input_zero_point,
                               &scaling)) {
            return ARN_DECLINED;
        }
        arn_pack_tile(&node, &params.direct.tiles, tile, &scaling, packed);
    }
    return arn_save_params(setup, &params, sizeof params);
}

ARN_KERNEL(DEPTHWISE_CONV_2D, dwconv_direct, 1, dwconv_int8_prepare, dwconv_int8_invoke);
