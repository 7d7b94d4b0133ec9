/* A model in use: what a user's firmware calls. */

enum {
    ARN_ALIGNMENT = 8 /* of the arena, of a program, and so of every tensor */
};

/* Element types, numbered as in .tflite files. */
typedef enum {
    ARN_FLOAT32 = 0,
    ARN_INT32 = 2,
    ARN_UINT8 = 3,
    ARN_INT64 = 4,
    ARN_BOOL = 6,
    ARN_INT16 = 7,
    ARN_INT8 = 9
} arn_type;

/* Owned by the caller, and at most 128 bytes. The fields are private. */
typedef struct {
    const uint8_t *program;
    uint8_t *arena;
    const struct arn_kernel *const *kernels;
    const struct arn_buffer *buffers;
    const uint32_t *operands;
    const struct arn_node *nodes;
    const struct arn_subgraph *subgraphs; /* NULL unless a program is loaded */
    uint32_t ready;
    arn_error error;
} arn_model;

/* Where an input goes, or NULL if there is no such input or the model's init failed. The address
 * stays the same until the next init. */
void *arn_input(arn_model *model, size_t index);

/* Where an output is after arn_invoke, or NULL as above. It may share memory with an input, so read
 * it before writing the next inputs. */
const void *arn_output(const arn_model *model, size_t index);

/* Runs the model. May overwrite the inputs, unless the model was compiled with --keep-inputs. */
arn_status arn_invoke(arn_model *model);

/* The first failure since the model's init. Its status is ARN_OK if there has been none. */
const arn_error *arn_last_error(const arn_model *model);
