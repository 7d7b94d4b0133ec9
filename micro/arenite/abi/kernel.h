/* What a kernel is, and what its two halves are given. */

enum {
    ARN_MAX_LOOPS = 12, /* private: the most loops that a kernel can count */
    ARN_NO_OVERLAP = -1,
    ARN_SAME_PLACE = -2 /* a lead: the output may start just where the input does, or be apart */
};

/* What prepare may assume of the core that will run invoke. These steer speed, never results. */
enum {
    ARN_CORE_UNALIGNED = 1, /* word loads and stores at any address */
    ARN_CORE_DSP = 2,       /* Arm's DSP extension */
    ARN_CORE_HELIUM = 4,
    ARN_CORE_MAC16 = 8 /* Xtensa's 16-bit multiply-accumulate unit, with its loop instructions */
};

/* A node's traits, which tell the compiler what it may do with the node. The two that start with
 * ARN_TAKES are for a user's kernel, which without them gets each node whole and unchanged. */
enum {
    ARN_ELEMENTWISE = 2,       /* each result comes from the inputs' elements at its own position */
    ARN_TIME_VARIES = 0x10000, /* its time depends much on its inputs' values */
    ARN_TAKES_BANDS = 0x20000, /* it may be given a few rows at a time, as `band` describes */
    ARN_TAKES_REWRITES = 0x40000 /* passes may change the node, and set `padding` and `lowered` */
};

/* Private: the other traits. */
enum {
    ARN_VIEW = 1, /* output 0 has the very bytes of input 0 */
    /* Each index of the last axis is worked on alone and alike, however many there are. */
    ARN_CHANNELWISE = 4,
    /* Sums of products of input 0 with the weights in input 1, plus a bias in input 2. The weights
     * have the output's channels on axis 0; or on their last axis, if the node is channelwise. */
    ARN_WEIGHTED = 8,
    ARN_WINDOWED = 16,           /* each output pixel comes from the input pixels in `window` */
    ARN_FUSES_ZERO_PADDING = 32, /* it takes `padding` in place of a PAD that fills with zero... */
    ARN_FUSES_LOW_PADDING = 64,  /* ...or with the type's least value */
    ARN_SAME_AS_INT8 = 128,   /* with `lowered` set, int8 gives the results that uint8 would... */
    ARN_FASTER_AS_INT8 = 256, /* ...and has tuned variants that uint8 lacks */
    ARN_JOINS = 512,     /* the output is a run of bytes from each input in turn, again and again */
    ARN_SPLITS = 1024,   /* the other way round, from the one input that it reads */
    ARN_ONE_TURN = 2048, /* with either of those: each part is a single run */
    /* It can take its input band by band, with running sums in its scratch. */
    ARN_ACCUMULATES = 4096,
    ARN_USES_ROOM = 8192, /* given `room`, it may be faster; its weights and its lead stay */
    /* Its weights are several times the model's, so it must be asked for. */
    ARN_SPENDS_FLASH = 16384
};

/* Private: along one axis, output i reads `span` inputs from i / repeats * stride - before on. Of
 * all that the outputs read, `before` lie before the first input and `after` past the last. */
typedef struct {
    int32_t span, stride, before, after, repeats;
} arn_reach;

/* Says that a node's tensors have been cut down to a band, which is a few indices of one
 * axis. Its output's shape is then given, and its constants and options are the whole node's. */
typedef struct {
    uint32_t axis;
    int32_t inputs, outputs;           /* that the whole node has; 0 if this is no band */
    int32_t first_input, first_output; /* of those, the band's */
    uint32_t unaligned; /* nonzero if rows are no multiple of 4 bytes, and so nor are addresses */
} arn_band;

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

/* Private: one invoke enters the loop of this name `runs` times, and goes round it `turns` times
 * in each. The host's chips/costs/ lists the names, with their prices. */
typedef struct {
    const char *name;
    uint64_t runs, turns;
} arn_loop_count;

/* Private: what a tuned variant's invoke does. The host prices it, and takes the cheapest. */
typedef struct {
    uint64_t cycles;      /* that a user's kernel counts, since its loops have no prices */
    uint64_t flash_bytes; /* of weights, each time that they are read and not found in the cache */
    uint32_t loop_count;
    arn_loop_count loops[ARN_MAX_LOOPS];
} arn_counts;

/* What prepare is told about a node, and where it leaves its answers. */
typedef struct {
    const arn_model *model; /* for arn_text; NULL until the node runs */
    const arn_tensor *inputs;
    arn_tensor *outputs;
    uint32_t input_count, output_count;
    const void *options;
    uint32_t options_bytes;
    uint32_t core;        /* ARN_CORE_* bits */
    uint32_t shapes_bind; /* nonzero if the outputs' declared shapes must be the computed ones */
    uint32_t variables;   /* private: a bit for each input, and then each output, that is one */
    /* The compiler's passes set these two; see ARN_TAKES_REWRITES. */
    uint32_t lowered;      /* nonzero if its int8 tensors are uint8 in the model */
    int32_t padding[2][2]; /* of a PAD before it: rows, then columns; before, then after */
    void *params;          /* reached through arn_reserve_params */
    uint32_t params_capacity;
    uint32_t weights_capacity; /* these two are private too */
    void *weights;

    /* These are prepare's answers. It need set only those that apply. */
    uint32_t params_bytes, scratch_bytes;
    uint32_t absorbed; /* one bit per input that invoke does not read */
    int32_t lead; /* output 0 may overlap input 0 if it starts this many bytes before it, or more */
    /* Memory of the node's own, which lasts from one invoke to the next. It starts as zeros, and
     * arn_reset makes it so again. The node's shapes must be static. */
    uint32_t state_bytes;
    /* The simple operations that invoke does, such as multiply-accumulates, if they are many more
     * than its operands have bytes. Deadlines follow it. */
    uint64_t work;
    uint32_t traits; /* add to those that our prepare has set, with |= */
    /* The rest are private, and only the compiler reads them. */
    uint32_t weights_bytes;
    uint64_t macs; /* of that work, the multiply-accumulates */
    /* With ARN_SAME_PLACE, the output may also start a multiple of this before the input. */
    uint32_t shift;
    arn_reach window[2]; /* rows, then columns */
    arn_error error;
    /* These are given to prepare, and are private but for `band`. */
    arn_counts *counts;    /* for prepare/counts.h to fill in; NULL on the target */
    uint32_t cached_bytes; /* the longest block of flash that the chip can read again for free */
    arn_band band;
    uint32_t room; /* bytes of scratch that would add nothing to the arena */
} arn_setup;

/* What invoke is told about a node. Use it through the arn_call_ functions of kernel.h. */
typedef struct arn_call {
    arn_model *model;
    const uint32_t *operands;
    uint32_t input_count, output_count;
} arn_call;

enum {
    ARN_OWN_LAYOUT = 0x40000000 /* private: set in the layout version of each of a user's kernels */
};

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

/* Every kernel of this build, then NULL. It is generated from the ARN_KERNEL lines. */
extern const arn_kernel *const arn_registry[];
