/* The test firmware: the test server on a board's port, with all spare RAM as its pool. */
#include "board.h"

/* From the linker script. */
extern uint8_t pool_start[], pool_end[];
extern const uint8_t stored_start[], stored_end[];

static arn_server server;

/* Room for a whole frame, in case one is sent again while the server is busy. */
static volatile uint8_t received[512];
static volatile uint32_t received_in, received_out;

void firmware_receive(uint8_t byte) {
    if (received_in - received_out < sizeof received) {
        received[received_in % sizeof received] = byte;
        received_in++;
    }
}

static int read_byte(void) {
    if (received_out == received_in) {
        return -1;
    }
    const uint8_t byte = received[received_out % sizeof received];
    received_out++;
    return byte;
}

static void write_bytes(const uint8_t *data, size_t bytes) {
    for (size_t i = 0; i < bytes; i++) {
        board_write(data[i]);
    }
}

bool firmware_tick(void) {
    return arn_server_watch(&server);
}

void firmware_main(const arn_fault *fault) {
    const board_info board = board_init();
    const arn_server_config config = {
        .pool = pool_start,
        .pool_bytes = (uintptr_t)pool_end - (uintptr_t)pool_start,
        .read = read_byte,
        .write = write_bytes,
        .counter = board_counter,
        .counter_hz = board.counter_hz,
        .clock_hz = board.clock_hz,
        .board = BOARD_NAME,
        .build_id = BUILD_ID,
        .core = BOARD_CORE,
        .stored = stored_start,
        .stored_bytes = (uintptr_t)stored_end - (uintptr_t)stored_start,
        .reset_cause = fault != NULL ? ARN_RESET_SOFTWARE : board.reset_cause,
        .emulated = board.emulated,
        .watched = true,
        .supervisor = board_supervise,
        .fault = fault,
    };
    arn_server_init(&server, &config);
    for (;;) {
        arn_server_poll(&server);
        const uint32_t state = cpu_mask_interrupts();
        if (received_in == received_out) {
            cpu_sleep();
        }
        cpu_restore_interrupts(state);
    }
}
