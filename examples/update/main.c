/* Starts the model in the flash's slot for updates if that holds a good image, and otherwise the
 * built-in one. It then shows the model a horizontal bar, which is class 0. */
#include <stdalign.h>
#include <stdio.h>

#include "shapes.h"

enum {
    SIDE = 16,
    CLASSES = 4,
    SLOT_BYTES = 32 * 1024
};

alignas(16) static uint8_t arena[SHAPES_ARENA_BYTES];
static arn_model model;

static arn_status start(void) {
    const arn_status status =
        shapes_init_from(&model, (const void *)SLOT, SLOT_BYTES, arena, sizeof arena);
    if (status == ARN_OK) {
        printf("running the update\n");
        return ARN_OK;
    }
    printf("running the built-in model, since %s\n", arn_status_text(status));
    return shapes_init(&model, arena, sizeof arena);
}

int main(void) {
    float image[SIDE * SIDE], scores[CLASSES];
    for (int i = 0; i < SIDE * SIDE; i++) {
        image[i] = i / SIDE == 7 ? 0.7f : 0.1f;
    }
    arn_status status = start();
    if (status == ARN_OK) {
        status = arn_write_floats(&model, 0, image, SIDE * SIDE);
    }
    if (status == ARN_OK) {
        status = arn_invoke(&model);
    }
    if (status == ARN_OK) {
        status = arn_read_floats(&model, 0, scores, CLASSES);
    }
    if (status != ARN_OK) {
        printf("failed: %s\n", arn_status_text(status));
        return 1;
    }
    const int best = (int)arn_best_class(&model, 0);
    printf("class %d, with a score of %d in 1000\n", best, (int)(scores[best] * 1000));
    return 0;
}
