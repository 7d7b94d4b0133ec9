/* What a kernel is, and what its two halves are given. */

enum {
    ARN_NO_OVERLAP = -1,
    ARN_SAME_PLACE = -2 /* a lead: the output may start just where the input does, or be apart */
};

/* What prepare may assume of the core that will run invoke. These steer speed, never results. */
enum {
    ARN_CORE_UNALIGNED = 1, /* word loads and stores at any address */
    ARN_CORE_DSP = 2,       /* Arm's DSP extension */
    ARN_CORE_HELIUM = 4
};

/* To a kernel, each element of a string tensor is one of these; see arn_text. */
typedef struct {
    uint32_t start, length;
} arn_string;

/* A tensor as prepare sees it. */
typedef struct {
    int32_t id; /* its number in the model file, or -1 for an optional input that is left out */
    uint32_t type, rank;
    int32_t dims[ARN_MAX_RANK];
    uint32_t bytes;
    uint32_t channels; /* the number of scales and of zero points: 0 if it is not quantized */
    int32_t axis;      /* which they run along, if there are several */
    const float *scales;
    const int64_t *zero_points;
    const void *data; /* NULL unless it is constant, or the node is being prepared as it runs */
} arn_tensor;

/* One node, for prepare. */
typedef struct {
    const arn_model *model; /* for arn_text; NULL until the node runs */
    const arn_tensor *inputs;
    arn_tensor *outputs;
    uint32_t input_count, output_count;
    const void *options;
    uint32_t options_bytes;
    uint32_t core;        /* ARN_CORE_* bits */
    uint32_t shapes_bind; /* nonzero if the outputs' declared shapes must be the computed ones */
    /* These two are private: the compiler's passes set them, and leave alone the nodes of a user's
     * kernel. */
    uint32_t lowered;      /* nonzero if its int8 tensors are uint8 in the model */
    int32_t padding[2][2]; /* of a PAD before it: rows, then columns; before, then after */
    void *params;          /* reached through arn_reserve_params */
    uint32_t params_capacity;

    /* The answers. arn_prepare_node starts them at none. */
    uint32_t params_bytes, scratch_bytes;
    uint32_t absorbed; /* one bit per input that invoke does not read */
    int32_t lead; /* output 0 may overlap input 0 if it starts this many bytes before it, or more */
    arn_error error;
} arn_setup;

/* One node, for invoke. */
typedef struct arn_call {
    arn_model *model;
    const uint32_t *operands;
    uint32_t input_count, output_count;
} arn_call;

/* prepare checks the node, sets the outputs' shapes and writes a parameter block of fixed-width
 * numbers, which is valid on any little-endian target. invoke writes every byte of the outputs and
 * touches nothing but its operands. */
typedef struct arn_kernel {
    const char *name; /* "OPERATOR.variant" */
    uint32_t layout;  /* the version of its parameter block */
    arn_status (*prepare)(arn_setup *setup);
    arn_status (*invoke)(const arn_call *call);
} arn_kernel;

/* Checks that the inputs are well formed, then runs the kernel's prepare. Call it once with no room
 * for parameters to learn params_bytes, and again with that much to have them written. */
arn_status arn_prepare_node(const arn_kernel *kernel, arn_setup *setup);

/* Every kernel of this build, then NULL. An operator's variants are in order of preference. */
extern const arn_kernel *const arn_registry[];
