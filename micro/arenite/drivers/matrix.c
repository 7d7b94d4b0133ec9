#include "arenite/drivers/gemv_configs.h"
#include "arenite/drivers/packing.h"

#define CONFIG_ADDRESS(set) &(set),
static const arn_gemv_config *const gemv_configs[] = {&arn_gemv_config_portable,
                                                      ARN_FOR_EACH_GEMV(CONFIG_ADDRESS)};

const arn_gemv_config *arn_best_gemv(const arn_setup *setup) {
    size_t id = sizeof gemv_configs / sizeof *gemv_configs - 1;
    while (gemv_configs[id]->core & ~setup->core) {
        id--;
    }
    return gemv_configs[id];
}

arn_matrix arn_plan_matrix(const arn_gemv_config *config, uint32_t rows, uint32_t depth,
                           int32_t zero_point) {
    depth = arn_round_up(depth, config->depth_tile);
    return (arn_matrix){.config = (uint16_t)config->id,
                        .row_tile = (uint16_t)config->row_tile,
                        .rows = arn_round_up(rows, config->row_tile),
                        .depth = depth,
                        .row_bytes = config->weight_type == ARN_INT4 ? depth / 2 : depth,
                        .excess = {(int16_t)(zero_point + config->excess[0]),
                                   (int16_t)(zero_point + config->excess[1])}};
}

bool arn_suits_gemv(const arn_gemv_config *config, const arn_matrix *matrix,
                    const arn_gemv_source *source) {
    if (!config->symmetric) {
        return true;
    }
    for (uint32_t row = 0; row < matrix->rows; row++) {
        for (uint32_t k = 0; k < matrix->depth; k++) {
            if (source->weight(source, row, k) == INT8_MIN) {
                return false;
            }
        }
    }
    return matrix->excess[0] == 0;
}

void arn_pack_matrix(const arn_gemv_config *config, const arn_matrix *matrix,
                     const arn_gemv_source *source, uint8_t *packed) {
    for (uint32_t row = 0; row < matrix->rows; row++) {
        const uint32_t within = row % config->row_tile;
        uint8_t *tile = packed + (row - within) * matrix->row_bytes;
        for (uint32_t k = 0; k < matrix->depth; k++) {
            const uint32_t place = config->place(within, k, matrix->depth);
            const int32_t weight = source->weight(source, row, k) + matrix->excess[row % 2];
            if (config->store != NULL) {
                config->store(tile, place, weight);
            } else {
                tile[place] = (uint8_t)weight;
            }
        }
    }
}

uint32_t arn_row_sum(const arn_gemv_source *source, uint32_t row, uint32_t depth) {
    uint32_t sum = 0;
    for (uint32_t k = 0; k < depth; k++) {
        sum += (uint32_t)source->weight(source, row, k);
    }
    return sum;
}

void arn_count_gemv(arn_setup *setup, const arn_gemv_config *config, const arn_matrix *matrix,
                    uint64_t products) {
    const bool reads_inputs_twice = matrix->excess[0] != 0 || config->core == ARN_CORE_DSP;
    arn_count_loop(setup, "gemv_start", products, reads_inputs_twice ? matrix->depth : 0);
    arn_count_loop(setup, config->name, products * matrix->rows, matrix->depth);
}

void arn_count_products(arn_setup *setup, const arn_matrix *matrix, uint64_t products) {
    arn_count_gemv(setup, gemv_configs[matrix->config], matrix, products);
}
