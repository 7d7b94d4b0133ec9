/* Classifies images of 160 by 160 pixels on a chip that has no room for one. The model asks for
 * each row as it needs it. In a product, read_row would wait for a camera; here it draws a shape.
 */
#include <stdalign.h>
#include <stdio.h>

#include "camera.h"

enum {
    CLASSES = 4,
    SIDE = CAMERA_INPUT0_ROWS,
    STROKE = SIDE / 16
};

static const char *const names[CLASSES] = {"bar", "post", "slope", "ring"};

alignas(16) static uint8_t arena[CAMERA_ARENA_BYTES];
static arn_model model;

typedef struct {
    int shape;
    uint32_t noise;
} scene;

static int is_lit(int shape, int x, int y) {
    const int squared = x * x + y * y;
    const int on[CLASSES] = {y == 0, x == 0, x == y, squared > 12 && squared <= 20};
    return on[shape];
}

static int read_row(void *context, uint32_t row, void *to) {
    scene *seen = context;
    int8_t *pixels = to;
    for (int x = 0; x < SIDE; x++) {
        seen->noise = seen->noise * 1664525 + 1013904223;
        const int light = is_lit(seen->shape, x / STROKE - 7, (int)row / STROKE - 7) ? 204 : 0;
        pixels[x] = (int8_t)(CAMERA_INPUT0_ZERO_POINT + light + (int)(seen->noise >> 24) / 5);
    }
    return 0;
}

int main(void) {
    printf("An image has %d bytes, and the arena %d.\n", CAMERA_INPUT0_BYTES, CAMERA_ARENA_BYTES);
    arn_status status = camera_init(&model, arena, sizeof arena);
    for (int shape = 0; status == ARN_OK && shape < CLASSES; shape++) {
        status = arn_invoke_rows(&model, read_row, &(scene){shape, 1});
        const int8_t *scores = arn_output(&model, 0);
        int best = 0;
        for (int i = 1; i < CLASSES; i++) {
            best = scores[i] > scores[best] ? i : best;
        }
        printf("a %s is taken for a %s\n", names[shape], status == ARN_OK ? names[best] : "fault");
    }
    return status != ARN_OK;
}
