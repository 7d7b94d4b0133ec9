/* The serial protocol's messages; docs/formats.md has the rules around them.
 *
 * This file has no preprocessor lines, so that cffi reads it as it is. */

enum {
    ARN_PROTOCOL_VERSION = 2,
    ARN_MAX_DATA = 256,              /* of a tensor or a program, in one frame */
    ARN_MAX_BODY = ARN_MAX_DATA + 8, /* the data and the fields before it */
    ARN_MAX_KERNELS = 64,            /* in one program */
    ARN_FENCE_BYTES = 32             /* of guard before the arena, and after it */
};

/* A frame is this, a body, and the CRC-32 of both. */
typedef struct {
    uint16_t kind, sequence;
} arn_frame_header;

/* Requests. Each comment gives the body, and after "->" the body of its ARN_REPLY_OK. */
enum {
    /* -> arn_hello; then the build id, board, core and compiler, each ending in NUL */
    ARN_REQUEST_HELLO = 1,
    /* uint32_t first -> for as many kernels as fit: uint32_t layout, name, NUL. The layout is
     * 0 for one that has no invoke in this build. */
    ARN_REQUEST_KERNELS = 2,
    /* uint32_t offset in the program, data */
    ARN_REQUEST_STORE = 3,
    /* uint32_t program bytes; then, for each kernel that it lists, a uint16_t index */
    ARN_REQUEST_LOAD = 4,
    ARN_REQUEST_PREPARE = 5,
    /* uint32_t pattern, and the arn_spans of any guards within the state, which is otherwise kept
     */
    ARN_REQUEST_JUNK = 6,
    /* arn_place, data */
    ARN_REQUEST_WRITE = 7,
    /* arn_place, uint32_t bytes -> data */
    ARN_REQUEST_READ = 8,
    /* arn_invocation -> uint64_t ticks of the counter */
    ARN_REQUEST_INVOKE = 9,
    /* uint32_t pattern, arn_spans -> the int32_t offset of the first damage, if there is any */
    ARN_REQUEST_GUARDS = 10,
    /* data -> the same data */
    ARN_REQUEST_ECHO = 11,
    /* uint32_t turns of an idle loop -> uint64_t ticks of the counter */
    ARN_REQUEST_SPIN = 12,
    /* Executes an undefined instruction. */
    ARN_REQUEST_TRAP = 13,
    /* uint64_t ticks that each later request may take, or 0 for no limit, as after HELLO */
    ARN_REQUEST_DEADLINE = 14,
    ARN_REQUEST_RESET = 15,
    /* uint32_t buffer of a dynamic tensor, arn_shape */
    ARN_REQUEST_RESIZE = 16,
    /* uint32_t buffer of a dynamic tensor -> arn_slot */
    ARN_REQUEST_SLOT = 17,
    /* -> the arn_transcript of the last invoke, up to the end of its text */
    ARN_REQUEST_TRANSCRIPT = 18,
    /* As LOAD, of the program in flash, with its uint32_t checksum before the indices */
    ARN_REQUEST_LOAD_STORED = 19,
    /* arn_place, uint32_t bytes -> the uint32_t CRC-32 of that data */
    ARN_REQUEST_CHECKSUM = 20
};

enum {
    ARN_REPLY_OK = 0x80,
    ARN_REPLY_ERROR = 0x81,  /* arn_error */
    ARN_REPLY_RESEND = 0x82, /* a frame was damaged, or the board has just started; any sequence */
    ARN_REPLY_RESTARTED = 0x83, /* there has been no HELLO since the board started */
    ARN_REPLY_FAULT = 0x84      /* the same, and it restarted because of this arn_fault */
};

typedef enum {
    ARN_RESET_UNKNOWN = 0,
    ARN_RESET_POWER = 1,
    ARN_RESET_PIN = 2,
    ARN_RESET_SOFTWARE = 3,
    ARN_RESET_WATCHDOG = 4,
    ARN_RESET_LOCKUP = 5
} arn_reset_cause;

typedef struct {
    uint32_t protocol; /* first in every version */
    uint32_t pool_bytes;
    uint32_t clock_hz, counter_hz;
    uint32_t reset_cause;
    uint32_t emulated;
    uint32_t watched; /* nonzero if it keeps deadlines, and sends zero bytes while it is busy */
    uint32_t stored_address, stored_bytes; /* the flash that can hold a program */
} arn_hello;

typedef struct {
    uint32_t buffer, offset;
} arn_place;

/* From the start of the arena; the fence before it is at negative offsets. */
typedef struct {
    int32_t start, end;
} arn_span;

typedef struct {
    uint32_t subgraph, first, count;
    uint32_t tick, ticks; /* unless that is 0, the nodes are stages, as for arn_invoke_stages */
    uint32_t repeat;      /* how many times to run them, all in one timing */
    uint32_t supervised;  /* nonzero to keep a transcript and check each kernel, which takes time */
} arn_invocation;

enum {
    ARN_FAULT_EXCEPTION = 0,
    ARN_FAULT_ACCESS = 1, /* an exception, with the address of the data at fault */
    ARN_FAULT_DEADLINE = 2
};

typedef struct {
    uint32_t kind;
    uint32_t pc, caller; /* 0 if the stack overflowed, and they were lost */
    uint32_t cause;      /* the core's own record: CFSR, or mcause */
    uint32_t address;
} arn_fault;

/* Junk is a byte that depends on its offset, so that junk copied from elsewhere does not pass for
 * it. Patterns 0 and 1 are complements: a byte that a kernel skips is wrong under at least one. */
void arn_junk_fill(uint8_t *arena, arn_span span, uint32_t pattern);

/* The offset of the first byte that is no longer junk, or span.end. */
int32_t arn_junk_scan(const uint8_t *arena, arn_span span, uint32_t pattern);
