/* Checks a real FFT, splits it into stages, and works out its twiddles. */
#include "arenite/ops/signal/fft_plan.h"

#include "arenite/ops/signal/front_end.h"

#define HALF_TURN 3.14159265358979323846

/* sin(twelfths * pi / 6), from -12 on. */
static double known_sine(int32_t twelfths) {
    static const double sines[] = {0, 0.5, 0.86602540378443864676, 1, 0.86602540378443864676, 0.5};
    const int32_t place = (twelfths + 12) % 12;
    return place < 6 ? sines[place] : -sines[place - 6];
}

/* sin(angle + twelfths * pi / 6), within 2^-51, for an angle of at most a turn either way.
 *
 * A sine of a half puts an integer twiddle on a tie, which the rounding error of the angle decides.
 * Taylor's series about the nearest twelfth of a turn rounds just those correctly, as libm does. */
static double twiddle_sine(double angle, int32_t twelfths) {
    const double high = 0x1.0C152382Dp-1, low = 0x1.CD961196ECCB8p-39; /* their sum is pi / 6 */
    const int32_t nearest = (int32_t)(angle / ARN_DIVISOR(high) + 12.5) - 12;
    const double rest = angle - nearest * high - nearest * low;
    double change = 0;
    for (int32_t n = 13; n > 0; n--) { /* each derivative is a quarter of a turn further on */
        change = (change + known_sine(nearest + twelfths + 3 * n)) * rest / ARN_DIVISOR((double)n);
    }
    return known_sine(nearest + twelfths) + change;
}

/* e^(i * angle). An integer type's largest value stands for 1, and ties round up. */
static void store_twiddle(void *twiddles, uint32_t index, uint32_t type, double angle) {
    for (uint32_t part = 0; part < 2; part++) {
        const double value = twiddle_sine(angle, part == 0 ? 3 : 0);
        if (type == ARN_FLOAT32) {
            ((arn_f32 *)twiddles)[2 * index + part] = (float)value;
        } else {
            const double raised = (double)arn_type_max(type) * value + 0.5;
            const int32_t whole = (int32_t)raised,
                          rounded_down = whole > raised ? whole - 1 : whole;
            arn_store_int(twiddles, 2 * index + part, type, rounded_down);
        }
    }
}

/* The order of the radices decides the results' last bits. */
bool arn_split_fft(arn_fft_plan *plan) {
    static const uint8_t radices[] = {4, 2, 3, 5};
    uint32_t span = plan->points;
    for (uint32_t i = 0; i < sizeof radices; i++) {
        for (; span % radices[i] == 0; span /= radices[i]) {
            plan->stages[plan->stage_count++] = (arn_fft_stage){
                .radix = radices[i],
                .span = (uint16_t)(span / radices[i]),
                .groups = (uint16_t)(plan->points / span),
            };
        }
    }
    return span == 1;
}

uint32_t arn_fft_plan_bytes(const arn_fft_plan *plan, uint32_t type) {
    return (uint32_t)sizeof *plan + 2 * (plan->points + plan->points / 2) * arn_type_bytes(type);
}

void arn_write_fft_plan(void *to, const arn_fft_plan *plan, uint32_t type) {
    arn_fft_plan *stored = to;
    const uint32_t points = plan->points;
    const double half_turn = plan->inverse ? HALF_TURN : -HALF_TURN;
    *stored = *plan;
    for (uint32_t i = 0; i < points + points / 2; i++) {
        const double angle =
            i < points ? 2 * half_turn * i / ARN_DIVISOR((double)points)
                       : half_turn * ((double)(i - points + 1) / ARN_DIVISOR((double)points) + 0.5);
        store_twiddle(stored + 1, i, type, angle);
    }
}

arn_status arn_fft_prepare(arn_setup *setup, uint32_t type, bool inverse) {
    ARN_TRY(arn_require_one_input(setup, ARN_TYPE_BIT(type), ARN_F32 | ARN_I16 | ARN_I32));
    const arn_tensor *input = &setup->inputs[0];
    ARN_TRY(arn_require_same_type(setup, &setup->outputs[0], input));
    arn_fft_plan plan = {.inverse = inverse};
    int64_t dims[ARN_MAX_RANK];
    uint32_t length = 0;
    ARN_TRY(arn_require_rows(setup, dims, &plan.rows, &plan.length));
    const uint32_t least = inverse || plan.length < 2 ? 2 : plan.length;
    ARN_TRY(arn_read_option(setup, ARN_OPTION_FFT_LENGTH, least, ARN_FFT_MAX_LENGTH, &length));
    plan.points = length / 2;
    if (length % 2 != 0 || !arn_split_fft(&plan)) {
        return arn_refuse(setup, ARN_UNSUPPORTED_OPTION, NULL, ARN_OPTION_FFT_LENGTH, length, 0);
    }
    dims[input->rank - 1] = length + 2;
    if (inverse) {
        ARN_TRY(arn_require_shape(setup, input, input->rank, dims));
        dims[input->rank - 1] = length;
    }
    ARN_TRY(arn_set_shape(setup, &setup->outputs[0], input->rank, dims));
    setup->work = (uint64_t)plan.rows * length * arn_significant_bits(length) * 2;

    void *params = arn_reserve_params(setup, arn_fft_plan_bytes(&plan, type));
    if (params != NULL) {
        arn_write_fft_plan(params, &plan, type);
    }
    return ARN_OK;
}
