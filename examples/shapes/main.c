/* Draws four shapes, and has the network name each. */
#include <stdalign.h>
#include <stdio.h>

#include "shapes.h"

enum {
    SIDE = 16,
    CLASSES = 4
};

static const char *const names[CLASSES] = {"bar", "post", "slope", "ring"};

alignas(16) static uint8_t arena[SHAPES_ARENA_BYTES];
static arn_model model;

static void draw(int8_t *image, int shape) {
    for (int i = 0; i < SIDE * SIDE; i++) {
        const int y = i / SIDE - 7, x = i % SIDE - 8, square = x * x + y * y;
        const int on[CLASSES] = {y == 0, x == 0, x == y, square > 12 && square <= 20};
        const float brightness = on[shape] ? 0.9f : 0.1f;
        image[i] = (int8_t)((int)(brightness / SHAPES_INPUT0_SCALE) + SHAPES_INPUT0_ZERO_POINT);
    }
}

int main(void) {
    arn_status status = shapes_init(&model, arena, sizeof arena);
    if (status == ARN_OK) {
        status = shapes_self_test(&model);
    }
    for (int shape = 0; shape < CLASSES && status == ARN_OK; shape++) {
        draw(arn_input(&model, 0), shape);
        if ((status = arn_invoke(&model)) == ARN_OK) {
            const int8_t *scores = arn_output(&model, 0);
            int best = 0;
            for (int i = 1; i < CLASSES; i++) {
                best = scores[i] > scores[best] ? i : best;
            }
            printf("drew a %s, saw a %s (%d%%)\n", names[shape], names[best],
                   (scores[best] - SHAPES_OUTPUT0_ZERO_POINT) * 100 / 256);
        }
    }
    if (status != ARN_OK) {
        printf("failed with status %d\n", (int)status);
    }
    return status != ARN_OK;
}
