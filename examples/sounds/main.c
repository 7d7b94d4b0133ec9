/* Streams a WAV file through the front end, and has the network name the sound in each second.
 * In a product, the samples would come from a microphone instead. */
#include <stdalign.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "front_end.h"
#include "sounds.h"

enum {
    RATE = 16000,
    CLASSES = 5
};

static const char *const names[CLASSES] = {"background", "rising whistle", "falling whistle",
                                           "beeps", "knocks"};

alignas(16) static uint8_t front_end_arena[FRONT_END_ARENA_BYTES];
alignas(16) static uint8_t network_arena[SOUNDS_ARENA_BYTES];
static arn_model front_end, network;

/* Reads up to the first sample, and returns the samples' bytes. That is 0 unless they are 16-bit
 * mono PCM at RATE. The core is little-endian, like the file. */
static uint32_t find_samples(FILE *file) {
    struct {
        char name[4];
        uint32_t bytes;
    } chunk;
    struct {
        uint16_t encoding, channels;
        uint32_t rate, bytes_per_second;
        uint16_t bytes_per_sample, bits;
    } format = {0}, wanted = {1, 1, RATE, 2 * RATE, 2, 16};
    char riff[12];
    if (fread(riff, sizeof riff, 1, file) != 1 || memcmp(riff + 8, "WAVE", 4) != 0) {
        return 0;
    }
    while (fread(&chunk, sizeof chunk, 1, file) == 1) {
        if (memcmp(chunk.name, "data", 4) == 0) {
            return memcmp(&format, &wanted, sizeof format) == 0 ? chunk.bytes : 0;
        }
        if (memcmp(chunk.name, "fmt ", 4) == 0 && chunk.bytes >= sizeof format) {
            chunk.bytes -= fread(&format, 1, sizeof format, file);
        }
        if (chunk.bytes >= INT32_MAX || fseek(file, chunk.bytes + chunk.bytes % 2, SEEK_CUR) != 0) {
            break;
        }
    }
    return 0;
}

static arn_status name_sound(const void *features, int second) {
    memcpy(arn_input(&network, 0), features, SOUNDS_INPUT0_BYTES);
    const arn_status status = arn_invoke(&network);
    if (status == ARN_OK) {
        const int8_t *scores = arn_output(&network, 0);
        int best = 0;
        for (int i = 1; i < CLASSES; i++) {
            best = scores[i] > scores[best] ? i : best;
        }
        printf("%d s: %s (%d%%)\n", second, names[best],
               (scores[best] - SOUNDS_OUTPUT0_ZERO_POINT) * 100 / 256);
    }
    return status;
}

int main(int argc, char **argv) {
    FILE *file = argc == 2 ? fopen(argv[1], "rb") : NULL;
    uint32_t steps = file != NULL ? find_samples(file) / FRONT_END_INPUT0_BYTES : 0;
    if (steps == 0) {
        printf("give one WAV file, of 16-bit mono samples at %d Hz\n", RATE);
        return 2;
    }
    arn_status status = front_end_init(&front_end, front_end_arena, sizeof front_end_arena);
    if (status == ARN_OK) {
        status = sounds_init(&network, network_arena, sizeof network_arena);
    }
    for (int second = 0; status == ARN_OK && steps > 0; steps--) {
        if (fread(arn_input(&front_end, 0), FRONT_END_INPUT0_BYTES, 1, file) != 1) {
            break;
        }
        status = arn_invoke(&front_end);
        if (status == ARN_OK && *(const bool *)arn_output(&front_end, 1)) {
            status = name_sound(arn_output(&front_end, 0), second++);
        }
    }
    if (status != ARN_OK) {
        printf("failed with status %d\n", (int)status);
    }
    return status != ARN_OK;
}
