#include "arenite/program.h"
#include "arenite/server.h"
#include "host.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>

static arn_status invoke_alone(arn_model *model, uint32_t subgraph, uint32_t index) {
    const arn_node *node = &model->nodes[model->subgraphs[subgraph].first_node + index];
    uint8_t *fenced = model->arena - ARN_FENCE_BYTES;
    const size_t fenced_bytes = arn_header_of(model)->arena_bytes + 2 * (size_t)ARN_FENCE_BYTES;
    ASAN_POISON_MEMORY_REGION(fenced, fenced_bytes);
    for (uint32_t i = 0; i < ARN_OPERAND_INPUTS + node->input_count + node->output_count; i++) {
        const uint32_t buffer = model->operands[node->operands + i];
        ASAN_UNPOISON_MEMORY_REGION(arn_buffer_data(model, buffer), model->buffers[buffer].bytes);
    }
    const arn_status status = arn_invoke_nodes(model, subgraph, index, 1);
    ASAN_UNPOISON_MEMORY_REGION(fenced, fenced_bytes);
    return status;
}

arn_status arn_host_invoke(arn_model *model, uint32_t subgraph, uint32_t first, uint32_t count) {
    /* An empty range at the far end has the arguments checked. */
    arn_status status = arn_invoke_nodes(model, subgraph, first + count, 0);
    for (uint32_t i = 0; i < count && status == ARN_OK; i++) {
        status = invoke_alone(model, subgraph, first + i);
    }
    return status;
}

#else

arn_status arn_host_invoke(arn_model *model, uint32_t subgraph, uint32_t first, uint32_t count) {
    return arn_invoke_nodes(model, subgraph, first, count);
}

#endif
