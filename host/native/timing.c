/* The core's figures are from the Cortex-M4's Technical Reference Manual.
 *
 * The flash is as ST's manuals describe its accelerator: there is a cache for code and one for
 * data, each of which drops the line that was used longest ago; only code is prefetched; and
 * prefetched code is cached only if the core had to wait for it. They leave the rest open. Here the
 * flash does one read at a time and finishes each, it prefetches only when it is idle, and RAM
 * never waits. */
#include <stdbool.h>
#include <stdint.h>

#include "timing.h"

enum {
    REFILL_CYCLES = 2, /* of the pipeline, after a branch */
    IF_THEN_BITS = 0x0600FC00
};

static uint32_t count_bits(uint32_t bits) {
    uint32_t count = 0;
    for (; bits != 0; bits &= bits - 1) {
        count++;
    }
    return count;
}

/* The functions for each group of encodings give 0 for the load of a single register. */
static uint32_t narrow_cycles(uint32_t code) {
    if ((code & 0xF600) == 0xB400) { /* PUSH and POP */
        return 1 + count_bits(code & 0x1FF);
    }
    if (code >> 12 == 0xC) { /* STM and LDM */
        return 1 + count_bits(code & 0xFF);
    }
    const bool by_register = code >= 0x5600 && code < 0x6000;
    const bool by_offset = code >= 0x6000 && code < 0xA000 && (code & 0x0800) != 0;
    return by_register || by_offset || code >> 11 == 9 ? 0 : 1;
}

static uint32_t real_cycles(uint32_t first, uint32_t second) {
    if ((first & 0xFF20) == 0xED00) { /* VSTR and VLDR */
        return first & 0x10 ? 0 : 1;
    }
    if (first >> 9 == 0x76) { /* lists of registers, or a move of two */
        return (first & 0x0180) != 0 ? 1 + (second & 0xFF) : 1;
    }
    const uint32_t operation = (first >> 5 & 4) | (first >> 4 & 3);
    if (second & 0x10) { /* a move to or from the core */
        return 1;
    }
    if (operation == 4 || ((first & 0xBF) == 0xB1 && (second & 0xC0) == 0xC0)) { /* VDIV, VSQRT */
        return 14;
    }
    return operation == 2 || operation == 3 || operation == 7 ? 1 : 3; /* the rest accumulate */
}

static uint32_t wide_cycles(uint32_t first, uint32_t second) {
    if ((first & 0xFE40) == 0xE800) { /* STM and LDM */
        return 1 + count_bits(second);
    }
    if (first >> 9 == 0x74) { /* two registers, or else tables and exclusive access */
        return (first & 0x0120) != 0 ? 3 : 2;
    }
    if (first >> 10 == 0x3B) {
        return real_cycles(first, second);
    }
    if ((first & 0xFFD0) == 0xFB90) { /* SDIV and UDIV, which take from 2 to 12 */
        return 7;
    }
    return (first & 0xFE10) == 0xF810 ? 0 : 1;
}

static bool is_wide(uint32_t first) {
    return first >= 0xE800;
}

uint32_t timing_cycles(uint32_t first, uint32_t second, uint32_t *loading) {
    const uint32_t cycles = is_wide(first) ? wide_cycles(first, second) : narrow_cycles(first);
    const uint32_t load = *loading ? 1 : 2; /* neighbouring loads overlap */
    *loading = cycles == 0;
    return cycles == 0 ? load : cycles;
}

/* ---- The flash ---- */

static timing_line *line_of(timing_cache *cache, uint32_t number) {
    uint16_t *likely = &cache->likely[number % 1024];
    for (uint32_t tried = 0; tried < cache->count; tried++) {
        timing_line *line = &cache->lines[*likely];
        if (line->used != 0 && line->number == number) {
            return line;
        }
        *likely = (uint16_t)((*likely + 1u) % cache->count);
    }
    return 0;
}

static bool holds(timing *own, timing_cache *cache, uint32_t read) {
    const timing_line *line = line_of(cache, read / own->line_reads);
    return line && line->held >> read % own->line_reads & 1;
}

static void keep(timing *own, timing_cache *cache, uint32_t read) {
    timing_line *line = line_of(cache, read / own->line_reads);
    if (!line && cache->count > 0) {
        line = cache->lines;
        for (uint32_t i = 1; i < cache->count; i++) {
            line = cache->lines[i].used < line->used ? &cache->lines[i] : line;
        }
        *line = (timing_line){read / own->line_reads, 0, 0};
    }
    if (line) {
        line->held |= 1u << read % own->line_reads;
        line->used = ++own->uses;
    }
}

static void spend(timing *own, uint64_t cycles, uint64_t *account) {
    own->cycles += cycles;
    own->by_node[own->node] += cycles;
    *account += cycles;
}

/* Starts a read as soon as the flash is free, and gives the cycle in which it ends. */
static uint64_t start_read(timing *own) {
    const uint64_t end =
        (own->free_at > own->cycles ? own->free_at : own->cycles) + own->wait_states;
    own->free_at = end + 1;
    return end;
}

static void fetch(timing *own, uint32_t read) {
    if (own->fetched == read + 1 || own->wait_states == 0) {
        return;
    }
    own->fetched = read + 1;
    const bool cached = holds(own, &own->code, read);
    const uint64_t end = cached ? 0 : own->coming == read + 1 ? own->arrives : start_read(own);
    if (cached || end > own->cycles) {
        keep(own, &own->code, read);
    }
    spend(own, end > own->cycles ? end - own->cycles : 0, &own->code_stalls);
    if (own->prefetches && own->coming != read + 2 && own->free_at <= own->cycles + 1 &&
        !holds(own, &own->code, read + 1)) {
        own->coming = read + 2;
        own->arrives = start_read(own);
    }
}

/* ---- The hooks ---- */

/* Ends the instruction at hand, and starts each one before `end`. Unicorn does not report those
 * that an IT block skips, which take their time all the same. */
static void run_up_to(timing *own, uint32_t end) {
    while (own->next < end && own->next + 4 <= own->image_bytes) {
        const uint8_t *code = own->image + own->next;
        const uint32_t first = code[0] | (uint32_t)code[1] << 8, size = is_wide(first) ? 4 : 2;
        uint64_t unused = 0;
        spend(own, own->owed, &unused);
        fetch(own, own->next / own->read_bytes);
        fetch(own, (own->next + size - 1) / own->read_bytes);
        own->owed = timing_cycles(first, code[2] | (uint32_t)code[3] << 8, &own->loading);
        own->by_address[own->next / 2] += own->owed;
        own->next += size;
    }
}

void timing_block(void *cpu, uint64_t address, uint32_t size, void *own) {
    timing *state = own;
    (void)cpu;
    run_up_to(state, state->block_end);
    if (address != state->next && address < state->image_bytes) {
        spend(state, REFILL_CYCLES, &state->by_address[address / 2]);
        state->loading = 0;
    }
    state->next = (uint32_t)address;
    state->block_end = (uint32_t)address + size;
}

void timing_settle(timing *own) {
    uint64_t unused = 0;
    run_up_to(own, own->block_end);
    spend(own, own->owed, &unused);
    own->owed = 0;
}

void timing_instruction(void *cpu, uint64_t address, uint32_t size, void *own) {
    (void)cpu;
    run_up_to(own, (uint32_t)address + size);
}

void timing_access(void *cpu, int kind, uint64_t address, int size, int64_t value, void *own) {
    timing *state = own;
    (void)kind, (void)value;
    /* Unicorn 2.1 saves the state of an IT block for this hook, and would apply it to later code.
     */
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
        return;
    }
    if ((first - state->nodes) / state->node_bytes < state->node_count) {
        state->node = (first - state->nodes) / state->node_bytes;
    }
    if (state->wait_states == 0) {
        return;
    }
    for (uint32_t read = first / state->read_bytes; read <= (first + bytes - 1) / state->read_bytes;
         read++) {
        if (!holds(state, &state->data, read)) {
            spend(state, start_read(state) - state->cycles, &state->data_stalls);
        }
        keep(state, &state->data, read);
    }
}
