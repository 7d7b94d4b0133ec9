#include "arenite/server/commands.h"

#include <string.h>

#include "arenite/runtime/describe.h"
#include "arenite/server/build.h"

enum {
    LONGEST_LABEL = 47 /* so that the handshake's four fit in one frame */
};

/* The part of a request's body that has not been read yet. */
typedef struct {
    const uint8_t *data;
    size_t bytes;
} arguments;

static arn_status take(arguments *from, void *field, size_t bytes) {
    if (bytes > from->bytes) {
        return ARN_BAD_ARGUMENT;
    }
    memcpy(field, from->data, bytes);
    from->data += bytes;
    from->bytes -= bytes;
    return ARN_OK;
}

static arn_status put(arn_server *server, const void *field, size_t bytes) {
    arn_frame *reply = &server->reply;
    if (bytes > ARN_MAX_BODY - reply->body_bytes) {
        return ARN_BAD_ARGUMENT;
    }
    memcpy(&reply->body[reply->body_bytes], field, bytes);
    reply->body_bytes += bytes;
    return ARN_OK;
}

static arn_status put_label(arn_server *server, const char *text) {
    for (unsigned i = 0; text != NULL && text[i] != '\0' && i < LONGEST_LABEL; i++) {
        ARN_TRY(put(server, &text[i], 1));
    }
    return put(server, "", 1);
}

static uint32_t registry_size(void) {
    uint32_t count = 0;
    while (arn_registry[count] != NULL) {
        count++;
    }
    return count;
}

static arn_status require_program(const arn_server *server) {
    return server->model.subgraphs != NULL ? ARN_OK : ARN_NOT_READY;
}

static arn_status hello(arn_server *server) {
    const arn_server_config *config = &server->config;
    const arn_hello reply = {
        .protocol = ARN_PROTOCOL_VERSION,
        .pool_bytes = (uint32_t)config->pool_bytes,
        .clock_hz = config->clock_hz,
        .counter_hz = config->counter_hz,
        .reset_cause = config->reset_cause,
        .emulated = config->emulated,
        .watched = config->watched,
        .stored_address = (uint32_t)(uintptr_t)config->stored,
        .stored_bytes = (uint32_t)config->stored_bytes,
    };
    server->allowance = 0;
    ARN_TRY(put(server, &reply, sizeof reply));
    ARN_TRY(put_label(server, config->build_id));
    ARN_TRY(put_label(server, config->board));
    ARN_TRY(put_label(server, config->core != NULL ? config->core : ARN_BUILD_CORE));
    return put_label(server, ARN_BUILD_COMPILER);
}

static arn_status list_kernels(arn_server *server, arguments *request) {
    uint32_t index;
    ARN_TRY(take(request, &index, sizeof index));
    for (const uint32_t count = registry_size(); index < count; index++) {
        const arn_kernel *kernel = arn_registry[index];
        if (sizeof kernel->layout + strlen(kernel->name) >=
            ARN_MAX_BODY - server->reply.body_bytes) {
            break;
        }
        const uint32_t layout = kernel->invoke != NULL ? kernel->layout : 0;
        ARN_TRY(put(server, &layout, sizeof layout));
        ARN_TRY(put(server, kernel->name, strlen(kernel->name) + 1));
    }
    return ARN_OK;
}

static arn_status store(arn_server *server, arguments *request) {
    uint32_t offset;
    ARN_TRY(take(request, &offset, sizeof offset));
    if ((uint64_t)offset + request->bytes > server->config.pool_bytes) {
        return ARN_BAD_ARGUMENT;
    }
    server->model = (arn_model){0};
    return take(request, (uint8_t *)server->config.pool + offset, request->bytes);
}

/* The offset from the arena's start at which a fast arena lies. */
static uint32_t fast_start(const arn_header *header) {
    return arn_aligned(header->arena_bytes) + ARN_FENCE_BYTES;
}

/* The pool holds the program, unless that is stored in flash; a fence; the arena; and a fence. A
 * fast arena and one more fence may follow. */
static arn_status load(arn_server *server, arguments *request, bool stored) {
    uint32_t program_bytes, checksum;
    server->model = (arn_model){0};
    ARN_TRY(take(request, &program_bytes, sizeof program_bytes));
    const uint32_t pooled = stored ? 0 : program_bytes;
    const uint64_t taken = (uint64_t)pooled + 2 * ARN_FENCE_BYTES;
    if (taken > server->config.pool_bytes) {
        return ARN_BAD_ARGUMENT;
    }
    arn_image image = {server->config.pool, program_bytes, server->kernels, 0};
    if (stored) {
        const arn_header *header = image.program = server->config.stored;
        ARN_TRY(take(request, &checksum, sizeof checksum));
        if (program_bytes < sizeof *header || program_bytes > server->config.stored_bytes ||
            header->checksum != checksum) {
            return ARN_BAD_CHECKSUM;
        }
    }
    while (request->bytes > 0) {
        uint16_t index;
        ARN_TRY(take(request, &index, sizeof index));
        if (index >= registry_size() || image.kernel_count == ARN_MAX_KERNELS) {
            return ARN_BAD_ARGUMENT;
        }
        server->kernels[image.kernel_count++] = arn_registry[index];
    }
    uint8_t *arena = (uint8_t *)server->config.pool + pooled + ARN_FENCE_BYTES;
    const size_t room = server->config.pool_bytes - (size_t)taken;
    ARN_TRY(arn_load(&server->model, &image, arena, room));
    const size_t start = fast_start(image.program), used = start < room ? start : room;
    ARN_TRY(arn_set_fast_arena(&server->model, arena + used, room - used));
    return arn_reset(&server->model);
}

static arn_span fenced_arena(const arn_server *server) {
    const arn_header *header = arn_header_of(&server->model);
    const uint32_t fast_bytes = header->fast_arena_bytes;
    const uint32_t end = fast_bytes > 0 ? fast_start(header) + fast_bytes : header->arena_bytes;
    return (arn_span){-ARN_FENCE_BYTES, (int32_t)end + ARN_FENCE_BYTES};
}

static arn_status take_span(const arn_server *server, arguments *request, arn_span *span) {
    ARN_TRY(take(request, span, sizeof *span));
    const arn_span all = fenced_arena(server);
    return span->start >= all.start && span->end <= all.end ? ARN_OK : ARN_BAD_ARGUMENT;
}

/* Junk must not reach the heap's books, or the parameters that the board has prepared. */
static bool is_between_buffers(const arn_model *model, arn_span span) {
    for (uint32_t i = 0; i < arn_header_of(model)->tables[ARN_TABLE_BUFFERS].count; i++) {
        const arn_buffer *buffer = &model->buffers[i];
        if ((buffer->memory == ARN_IN_ARENA || buffer->memory == ARN_IN_HEAP) &&
            buffer->bytes > 0 && span.end > (int64_t)buffer->offset &&
            span.start < (int64_t)buffer->offset + buffer->bytes) {
            return false;
        }
    }
    return true;
}

static arn_status fill_with_junk(arn_server *server, arguments *request) {
    uint32_t pattern;
    ARN_TRY(require_program(server));
    ARN_TRY(take(request, &pattern, sizeof pattern));
    const arn_header *header = arn_header_of(&server->model);
    const arn_span all = fenced_arena(server);
    arn_junk_fill(server->model.arena, (arn_span){all.start, 0}, pattern);
    arn_junk_fill(server->model.arena, (arn_span){(int32_t)header->state_bytes, all.end}, pattern);
    arn_heap_use_junk(&server->model, pattern);
    while (request->bytes > 0) {
        arn_span span;
        ARN_TRY(take_span(server, request, &span));
        if (!is_between_buffers(&server->model, span)) {
            return ARN_BAD_ARGUMENT;
        }
        arn_junk_fill(server->model.arena, span, pattern);
    }
    return ARN_OK;
}

static arn_status check_guards(arn_server *server, arguments *request) {
    uint32_t pattern;
    ARN_TRY(require_program(server));
    ARN_TRY(take(request, &pattern, sizeof pattern));
    while (request->bytes > 0) {
        arn_span span;
        ARN_TRY(take_span(server, request, &span));
        const int32_t damage = arn_junk_scan(server->model.arena, span, pattern);
        if (damage != span.end) {
            return put(server, &damage, sizeof damage);
        }
    }
    return ARN_OK;
}

static arn_status locate(const arn_server *server, arn_place place, size_t bytes,
                         const uint8_t **found) {
    uint32_t size = 0;
    ARN_TRY(require_program(server));
    if (place.buffer >= arn_header_of(&server->model)->tables[ARN_TABLE_BUFFERS].count) {
        return ARN_BAD_ARGUMENT;
    }
    const uint8_t *data = arn_locate(&server->model, place.buffer, &size);
    if (data == NULL || (uint64_t)place.offset + bytes > size) {
        return ARN_BAD_ARGUMENT;
    }
    *found = data + place.offset;
    return ARN_OK;
}

static arn_status write_tensor(arn_server *server, arguments *request) {
    arn_place place;
    const uint8_t *data = NULL;
    ARN_TRY(take(request, &place, sizeof place));
    ARN_TRY(locate(server, place, request->bytes, &data));
    const arn_model *model = &server->model;
    if (!arn_is_writable(model, place.buffer) &&
        !arn_is_stored(model, place.buffer, ARN_IN_FAST_ARENA) &&
        !arn_is_stored(model, place.buffer, ARN_IN_HEAP)) {
        return ARN_BAD_ARGUMENT;
    }
    return take(request, server->model.arena + (data - server->model.arena), request->bytes);
}

static arn_status read_tensor(arn_server *server, arguments *request, bool summed) {
    arn_place place;
    uint32_t bytes;
    const uint8_t *data = NULL;
    ARN_TRY(take(request, &place, sizeof place));
    ARN_TRY(take(request, &bytes, sizeof bytes));
    ARN_TRY(locate(server, place, bytes, &data));
    if (!summed) {
        return put(server, data, bytes);
    }
    const uint32_t crc = arn_crc32(data, bytes);
    return put(server, &crc, sizeof crc);
}

static arn_status resize(arn_server *server, arguments *request) {
    uint32_t buffer;
    arn_shape shape;
    ARN_TRY(take(request, &buffer, sizeof buffer));
    ARN_TRY(take(request, &shape, sizeof shape));
    return arn_resize(&server->model, buffer, &shape);
}

static arn_status read_slot(arn_server *server, arguments *request) {
    uint32_t buffer;
    ARN_TRY(require_program(server));
    ARN_TRY(take(request, &buffer, sizeof buffer));
    if (!arn_is_stored(&server->model, buffer, ARN_IN_HEAP)) {
        return ARN_BAD_ARGUMENT;
    }
    return put(server, arn_buffer_data(&server->model, buffer), sizeof(arn_slot));
}

static arn_status read_transcript(arn_server *server) {
    arn_transcript *transcript = &server->transcript;
    transcript->dynamic_peak = (uint32_t)arn_dynamic_peak(&server->model);
    return put(server, transcript, offsetof(arn_transcript, text) + transcript->length);
}

static arn_status invoke(arn_server *server, arguments *request) {
    arn_model *model = &server->model;
    arn_invocation run;
    ARN_TRY(require_program(server));
    ARN_TRY(take(request, &run, sizeof run));
    /* The whole model is timed through the call that a product makes. */
    const bool whole = run.subgraph == 0 && run.first == 0 && run.ticks == 0 &&
                       run.count == model->subgraphs->node_count;
    arn_caller host = {.transcript = run.supervised ? &server->transcript : NULL};
    model->caller = &host;
    model->ready = model->ready ? ARN_TIMED : 0;
    arn_status status = ARN_OK;
    server->transcript.length = server->transcript.stack_bytes = 0;
    model->supervisor = run.supervised ? server->config.supervisor : NULL;
    const uint64_t start = server->config.counter();
    for (uint32_t left = run.repeat; left > 0 && status == ARN_OK; left--) {
        if (whole) {
            status = arn_invoke(model);
        } else if (run.ticks > 0) {
            status = arn_invoke_stages(model, run.first, run.count, run.tick, run.ticks);
        } else {
            status = arn_invoke_nodes(model, run.subgraph, run.first, run.count);
        }
    }
    const uint64_t ticks = server->config.counter() - start;
    model->caller = NULL;
    ARN_TRY(status);
    return put(server, &ticks, sizeof ticks);
}

static arn_status spin(arn_server *server, arguments *request) {
    uint32_t turns;
    ARN_TRY(take(request, &turns, sizeof turns));
    const uint64_t start = server->config.counter();
    for (volatile uint32_t left = turns; left > 0; left--) {
    }
    const uint64_t ticks = server->config.counter() - start;
    return put(server, &ticks, sizeof ticks);
}

static arn_status dispatch(arn_server *server, uint16_t kind, arguments *request) {
    switch (kind) {
    case ARN_REQUEST_HELLO:
        return hello(server);
    case ARN_REQUEST_KERNELS:
        return list_kernels(server, request);
    case ARN_REQUEST_STORE:
        return store(server, request);
    case ARN_REQUEST_LOAD:
    case ARN_REQUEST_LOAD_STORED:
        return load(server, request, kind == ARN_REQUEST_LOAD_STORED);
    case ARN_REQUEST_PREPARE:
        return arn_prepare(&server->model);
    case ARN_REQUEST_JUNK:
        return fill_with_junk(server, request);
    case ARN_REQUEST_WRITE:
        return write_tensor(server, request);
    case ARN_REQUEST_READ:
    case ARN_REQUEST_CHECKSUM:
        return read_tensor(server, request, kind == ARN_REQUEST_CHECKSUM);
    case ARN_REQUEST_INVOKE:
        return invoke(server, request);
    case ARN_REQUEST_GUARDS:
        return check_guards(server, request);
    case ARN_REQUEST_RESET:
        return arn_reset(&server->model);
    case ARN_REQUEST_RESIZE:
        return resize(server, request);
    case ARN_REQUEST_SLOT:
        return read_slot(server, request);
    case ARN_REQUEST_TRANSCRIPT:
        return read_transcript(server);
    case ARN_REQUEST_ECHO:
        return put(server, request->data, request->bytes);
    case ARN_REQUEST_SPIN:
        return spin(server, request);
    case ARN_REQUEST_TRAP:
        ARN_BUILD_TRAP();
        return ARN_BAD_ARGUMENT;
    case ARN_REQUEST_DEADLINE:
        return take(request, &server->allowance, sizeof server->allowance);
    default:
        return ARN_BAD_ARGUMENT;
    }
}

void arn_server_execute(arn_server *server, const arn_frame *request) {
    arguments body = {request->body, request->body_bytes};
    server->model.error.status = ARN_OK; /* so that a failure is this request's own */
    server->reply.header.kind = ARN_REPLY_OK;
    server->reply.body_bytes = 0;
    const arn_status status = dispatch(server, request->header.kind, &body);
    if (status != ARN_OK) {
        arn_fail(&server->model.error, status, 0, 0);
        server->reply.header.kind = ARN_REPLY_ERROR;
        server->reply.body_bytes = 0;
        put(server, &server->model.error, sizeof server->model.error);
    }
}
