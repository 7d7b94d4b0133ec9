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

static void draw(float *image, int shape) {
    for (int i = 0; i < SIDE * SIDE; i++) {
        const int y = i / SIDE - 7, x = i % SIDE - 8, square = x * x + y * y;
        const int on[CLASSES] = {y == 0, x == 0, x == y, square > 12 && square <= 20};
        image[i] = on[shape] ? 0.9f : 0.1f;
    }
}

static arn_status classify(int shape) {
    float image[SIDE * SIDE], scores[CLASSES];
    draw(image, shape);
    arn_status status = arn_write_floats(&model, 0, image, SIDE * SIDE);
    if (status == ARN_OK) {
        status = arn_invoke(&model);
    }
    if (status == ARN_OK) {
        status = arn_read_floats(&model, 0, scores, CLASSES);
    }
    if (status == ARN_OK) {
        const int32_t best = arn_best_class(&model, 0);
        printf("drew a %s, saw a %s (%d%%)\n", names[shape], names[best],
               (int)(scores[best] * 100));
    }
    return status;
}

int main(void) {
    arn_status status = shapes_init(&model, arena, sizeof arena);
    if (status == ARN_OK) {
        status = shapes_self_test(&model);
    }
    for (int shape = 0; shape < CLASSES && status == ARN_OK; shape++) {
        status = classify(shape);
    }
    if (status != ARN_OK) {
        printf("failed: %s\n", arn_status_text(status));
    }
    return status != ARN_OK;
}
