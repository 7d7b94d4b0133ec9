/* The flash is as ST's manuals describe its accelerator: a cache drops the line that was used
 * longest ago; only code is prefetched; and prefetched code is cached only if the core had to wait
 * for it. They leave the rest open. Here the flash does one read at a time and finishes each, and
 * it prefetches only when it is idle. The core does nothing while it waits.
 *
 * A RAM that waits is behind the data cache, which fills a line for a store as for a load. */
#include <stddef.h>

#include "thumb.h"

#include "pipelines.h"

#include "timing.h"

enum {
    IF_THEN_BITS = 0x0600FC00 /* of the status register */
};

/* ---- The memories ---- */

static timing_line *set_of(timing_cache *cache, uint32_t number) {
    return cache->lines + number % cache->sets * cache->ways;
}

static timing_line *line_of(timing_cache *cache, uint32_t number) {
    uint16_t *likely = &cache->likely[number % TIMING_HINTS];
    for (uint32_t tried = 0; tried < cache->ways; tried++) {
        timing_line *line = &set_of(cache, number)[*likely];
        if (line->used != 0 && line->number == number) {
            return line;
        }
        *likely = (uint16_t)((*likely + 1u) % cache->ways);
    }
    return NULL;
}

static bool holds(timing *state, timing_cache *cache, uint32_t read) {
    const timing_line *line = line_of(cache, read / state->line_reads);
    return line && line->held >> read % state->line_reads & 1;
}

/* Empties the line that was used longest ago, of those that could be line `number`. */
static timing_line *replace_line(timing_cache *cache, uint32_t number) {
    timing_line *set = set_of(cache, number), *oldest = set;
    for (uint32_t i = 1; i < cache->ways; i++) {
        oldest = set[i].used < oldest->used ? &set[i] : oldest;
    }
    *oldest = (timing_line){.number = number};
    return oldest;
}

static void keep(timing *state, timing_cache *cache, uint32_t read) {
    if (cache->ways == 0) {
        return;
    }
    const uint32_t number = read / state->line_reads;
    timing_line *line = line_of(cache, number);
    if (line == NULL) {
        line = replace_line(cache, number);
    }
    line->held |= 1u << read % state->line_reads;
    line->used = ++state->uses;
}

static void elapse(timing *state, uint64_t cycles) {
    state->cycles += cycles;
    state->by_node[state->node] += cycles;
}

static void spend(timing *state, uint64_t cycles, uint64_t *account) {
    elapse(state, cycles);
    *account += cycles;
}

/* Starts a read as soon as the flash is free, and gives the cycle in which it ends. */
static uint64_t start_read(timing *state) {
    const uint64_t end =
        (state->free_at > state->cycles ? state->free_at : state->cycles) + state->wait_states;
    state->free_at = end + 1;
    return end;
}

static void fetch(timing *state, uint32_t read) {
    if (state->fetched == read + 1 || state->wait_states == 0) {
        return;
    }
    state->fetched = read + 1;
    const bool cached = holds(state, state->code, read);
    const uint64_t end = cached                      ? 0
                         : state->coming == read + 1 ? state->arrives
                                                     : start_read(state);
    if (cached || end > state->cycles) {
        keep(state, state->code, read);
    }
    spend(state, end > state->cycles ? end - state->cycles : 0, &state->code_stalls);
    if (state->prefetches && state->coming != read + 2 && state->free_at <= state->cycles + 1 &&
        !holds(state, state->code, read + 1)) {
        state->coming = read + 2;
        state->arrives = start_read(state);
    }
}

static void read_flash(timing *state, uint32_t first, uint32_t last) {
    for (uint32_t read = first / state->read_bytes; read <= last / state->read_bytes; read++) {
        if (!holds(state, state->data, read)) {
            spend(state, start_read(state) - state->cycles, &state->data_stalls);
            state->data_reads++;
        }
        keep(state, state->data, read);
    }
}

static void access_ram(timing *state, uint32_t first, uint32_t last) {
    const uint32_t line_bytes = state->read_bytes * state->line_reads;
    for (uint32_t line = first / line_bytes; line <= last / line_bytes; line++) {
        if (!line_of(state->data, line)) {
            spend(state, state->ram_wait_states, &state->ram_stalls);
        }
        keep(state, state->data, line * state->line_reads);
    }
}

/* ---- The hooks ---- */

/* Ends the instruction at hand, and starts each one before `end`. Unicorn does not report those
 * that an IT block skips, which take their time all the same. */
static void run_up_to(timing *state, uint32_t end) {
    while (state->next < end && state->next + 4 <= state->image_bytes) {
        const uint8_t *code = state->image + state->next;
        const uint32_t first = code[0] | (uint32_t)code[1] << 8,
                       size = thumb_is_wide(first) ? 4 : 2;
        elapse(state, state->owed);
        fetch(state, state->next / state->read_bytes);
        fetch(state, (state->next + size - 1) / state->read_bytes);
        state->owed = pipeline_issue(&state->core, first, code[2] | (uint32_t)code[3] << 8);
        state->by_address[state->next / 2] += state->owed;
        state->next += size;
    }
}

void timing_block(void *cpu, uint64_t address, uint32_t size, void *context) {
    timing *state = context;
    (void)cpu;
    run_up_to(state, state->block_end);
    if (address != state->next && address < state->image_bytes) {
        spend(state, pipeline_branch(&state->core), &state->by_address[address / 2]);
    }
    state->next = (uint32_t)address;
    state->block_end = (uint32_t)address + size;
}

void timing_settle(timing *state) {
    run_up_to(state, state->block_end);
    elapse(state, state->owed);
    state->owed = 0;
}

void timing_instruction(void *cpu, uint64_t address, uint32_t size, void *context) {
    (void)cpu;
    run_up_to(context, (uint32_t)address + size);
}

void timing_access(void *cpu, int kind, uint64_t address, int size, int64_t value, void *context) {
    timing *state = context;
    (void)kind, (void)value;
    /* Unicorn 2.1 saves an IT block's state for this hook, and would apply it to later code. */
    uint32_t status = 0;
    state->get_register(cpu, state->status_register, &status);
    if (status & IF_THEN_BITS) {
        status &= ~(uint32_t)IF_THEN_BITS;
        state->set_register(cpu, state->status_register, &status);
    }
    const uint32_t first = (uint32_t)address, bytes = (uint32_t)size;
    if (bytes <= 4 && first % bytes != 0) { /* which takes two accesses, or three */
        spend(state, bytes == 4 && first % 2 != 0 ? 2 : 1, &state->unaligned_stalls);
    }
    if (first >= state->image_bytes) {
        if (first < state->fast_ram && state->ram_wait_states > 0) {
            access_ram(state, first, first + bytes - 1);
        }
        return;
    }
    if ((first - state->nodes) / state->node_bytes < state->node_count) {
        state->node = (first - state->nodes) / state->node_bytes;
    }
    if (state->wait_states > 0) {
        read_flash(state, first, first + bytes - 1);
    }
}
