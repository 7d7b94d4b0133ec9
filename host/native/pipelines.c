#include "thumb.h"

#include "pipelines.h"

static uint32_t count_bits(uint64_t bits) {
    uint32_t count = 0;
    for (; bits != 0; bits &= bits - 1) {
        count++;
    }
    return count;
}

static uint32_t lowest_bit(uint64_t bits) {
    uint32_t place = 0;
    for (; (bits & 15) == 0; bits >>= 4) {
        place += 4;
    }
    return place + (bits & 1 ? 0 : bits & 2 ? 1 : bits & 4 ? 2 : 3);
}

static uint64_t later(uint64_t one, uint64_t other) {
    return one > other ? one : other;
}

static uint32_t words_moved(const thumb_instruction *in) {
    return count_bits(in->kind == THUMB_LOAD_MANY ? in->writes : in->late);
}

/* ---- The Cortex-M0+, from its Technical Reference Manual, with the fast multiplier ---- */

static uint32_t m0plus_cycles(uint32_t first, uint32_t second) {
    const thumb_instruction in = thumb_decode(first, second);
    switch (in.kind) {
    case THUMB_LOAD:
    case THUMB_LOAD_NARROW:
    case THUMB_STORE:
        return 2;
    case THUMB_LOAD_MANY:
    case THUMB_STORE_MANY:
        return 1 + words_moved(&in);
    default:
        return thumb_is_wide(first) ? 2 : 1; /* the wide one is BL */
    }
}

/* ---- The Cortex-M4, from its Technical Reference Manual ---- */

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

static uint32_t m4_cycles(pipeline *state, uint32_t first, uint32_t second) {
    const uint32_t cycles =
        thumb_is_wide(first) ? wide_cycles(first, second) : narrow_cycles(first);
    const uint32_t load = state->loading ? 1 : 2; /* neighbouring loads overlap */
    state->loading = cycles == 0;
    return cycles == 0 ? load : cycles;
}

/* ---- Cores that issue in order, as soon as the operands are ready ---- */

/* The first cycle in which all of a set can be read, if that is `offset` cycles after the issue. */
static uint64_t ready_at(const pipeline *state, thumb_registers set, int32_t offset) {
    uint64_t last = 0;
    for (; set != 0; set &= set - 1) {
        last = later(last, state->ready[lowest_bit(set)]);
    }
    return (int64_t)last > offset ? (uint64_t)((int64_t)last - offset) : 0;
}

static void set_ready(pipeline *state, thumb_registers set, uint64_t cycle) {
    for (; set != 0; set &= set - 1) {
        state->ready[lowest_bit(set)] = cycle;
    }
}

static uint32_t advance(pipeline *state, uint64_t cycle) {
    const uint64_t cycles = cycle - state->now;
    state->now = cycle;
    return (uint32_t)cycles;
}

/* ---- The Cortex-M33 ----
 *
 * Arm publishes no timings for it. Here it issues one instruction a cycle, and moves one word a
 * cycle. What it loads or multiplies arrives a cycle late, except for an accumulator or a store.
 * Division and the FPU are taken to be the Cortex-M4's. */

static uint32_t m33_cycles(pipeline *state, uint32_t first, uint32_t second) {
    const thumb_instruction in = thumb_decode(first, second);
    uint32_t busy = 1, delay = 0;
    switch (in.kind) {
    case THUMB_LOAD_MANY:
    case THUMB_STORE_MANY:
        busy = (uint32_t)later(1, words_moved(&in));
        delay = 1;
        break;
    case THUMB_LOAD:
    case THUMB_LOAD_NARROW:
    case THUMB_MULTIPLY:
        delay = 1;
        break;
    case THUMB_DIVIDE:
    case THUMB_FLOAT_ACCUMULATE:
    case THUMB_FLOAT_DIVIDE:
        busy = wide_cycles(first, second);
        break;
    default:
        break;
    }
    const uint64_t end = later(state->now, ready_at(state, in.early | in.reads, 0)) + busy;
    set_ready(state, in.writes, end + delay);
    return advance(state, end);
}

/* ---- The Cortex-M7 ----
 *
 * It issues up to two instructions a cycle, if they need different units, and writes their results
 * in order. The latencies and units are those that LLVM's scheduler has for it. Every branch is
 * taken to be predicted. */

enum {
    FIRST_SLOT = 1, /* every instruction takes this if it is free, or else the second */
    SECOND_SLOT = 2,
    BOTH_SLOTS = FIRST_SLOT | SECOND_SLOT,
    SHIFTER = 4,
    MULTIPLIER = 8,
    STORE_UNIT = 16,
    BRANCH_UNIT = 32,
    FPU = 64
};

static const struct {
    uint8_t units, latency;
} M7_KINDS[THUMB_KINDS] = {
    [THUMB_ALU] = {0, 1},
    [THUMB_SHIFT] = {SHIFTER, 1},
    [THUMB_SIMD] = {FIRST_SLOT, 1},
    [THUMB_FIELD] = {FIRST_SLOT | SHIFTER, 1},
    [THUMB_SATURATE] = {FIRST_SLOT | SHIFTER, 2},
    [THUMB_MULTIPLY] = {MULTIPLIER, 2},
    [THUMB_DIVIDE] = {BOTH_SLOTS, 7},
    [THUMB_LOAD] = {0, 1},
    [THUMB_LOAD_NARROW] = {0, 2},
    [THUMB_LOAD_MANY] = {BOTH_SLOTS, 1},
    [THUMB_STORE] = {STORE_UNIT, 2},
    [THUMB_STORE_MANY] = {BOTH_SLOTS, 2},
    [THUMB_BRANCH] = {BRANCH_UNIT, 2},
    [THUMB_FLOAT_MOVE] = {0, 3},
    [THUMB_FLOAT] = {FPU, 3},
    [THUMB_FLOAT_ACCUMULATE] = {FPU, 6},
    [THUMB_FLOAT_DIVIDE] = {FPU, 16},
};

static uint32_t m7_cycles(pipeline *state, uint32_t first, uint32_t second) {
    const thumb_instruction in = thumb_decode(first, second);
    const uint32_t units = M7_KINDS[in.kind].units, latency = M7_KINDS[in.kind].latency;
    const bool clashes = state->taken & (units | SECOND_SLOT);
    uint64_t issue = clashes ? state->now + 1 : state->now;
    issue = later(issue, ready_at(state, in.early, -1));
    issue = later(issue, ready_at(state, in.reads, 0));
    issue = later(issue, ready_at(state, in.late, in.kind == THUMB_FLOAT_ACCUMULATE ? 3 : 1));
    issue = later(issue + latency, state->done) - latency;
    const uint32_t beside = issue == state->now ? state->taken : 0;
    state->taken = beside | units | (beside ? SECOND_SLOT : FIRST_SLOT);
    set_ready(state, in.moved, issue);
    if (in.kind == THUMB_LOAD_MANY || in.kind == THUMB_STORE_MANY) { /* two words a cycle */
        issue += (later(1, words_moved(&in)) - 1) / 2;
    }
    state->done = issue + latency;
    set_ready(state, in.writes, state->done);
    return advance(state, issue);
}

uint32_t pipeline_issue(pipeline *state, uint32_t first, uint32_t second) {
    switch (state->core) {
    case PIPELINE_M0PLUS:
        return m0plus_cycles(first, second);
    case PIPELINE_M33:
        return m33_cycles(state, first, second);
    case PIPELINE_M7:
        return m7_cycles(state, first, second);
    default:
        return m4_cycles(state, first, second);
    }
}

uint32_t pipeline_branch(pipeline *state) {
    const uint32_t refill = state->core == PIPELINE_M4 ? 2 : state->core == PIPELINE_M7 ? 0 : 1;
    state->loading = 0;
    return advance(state, state->now + refill);
}
