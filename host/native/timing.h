/* Counts the cycles of a core and its memories, from the hooks of the unicorn emulator. */

enum {
    TIMING_HINTS = 1024
};

/* One line of a cache. It has a bit for each read of the flash that it holds. */
typedef struct {
    uint32_t number, held;
    uint64_t used; /* when, or 0 if it is empty */
} timing_line;

typedef struct {
    timing_line *lines;
    uint32_t sets, ways;
    /* The way where a line was last found, by the low bits of its number. */
    uint16_t likely[TIMING_HINTS];
} timing_cache;

typedef struct {
    /* The chip. */
    pipeline core;
    uint32_t wait_states, read_bytes, line_reads, prefetches;
    timing_cache *code, *data; /* which may be the same */
    uint32_t ram_wait_states;
    uint32_t fast_ram; /* the address from which RAM never waits */

    /* The firmware, which is in flash from address 0. */
    const uint8_t *image;
    uint32_t image_bytes;
    uint32_t nodes, node_bytes, node_count; /* the table of the model's own nodes */
    int (*get_register)(void *cpu, int number, uint32_t *value);
    int (*set_register)(void *cpu, int number, const uint32_t *value);
    int status_register;

    /* The results. Reading a node's entry in that table starts the count for that node. */
    uint64_t cycles;
    uint64_t *by_node;    /* with all stalls */
    uint64_t *by_address; /* for each halfword of the image, without them */
    uint64_t code_stalls, data_stalls, ram_stalls, unaligned_stalls;
    uint64_t data_reads; /* of a flash that waits, past the cache */

    /* The rest start as zeros. */
    uint32_t node, next, block_end;
    uint32_t owed;            /* the cycles of the instruction at hand */
    uint32_t fetched, coming; /* reads of the flash, plus 1: the core's, and the prefetched one */
    uint64_t arrives, free_at, uses;
} timing;

/* The hooks, whose last argument is the timing. */
void timing_block(void *cpu, uint64_t address, uint32_t size, void *context);
void timing_instruction(void *cpu, uint64_t address, uint32_t size, void *context);
void timing_access(void *cpu, int kind, uint64_t address, int size, int64_t value, void *context);

/* Counts what is left of the last block, once the emulator has stopped. */
void timing_settle(timing *state);
