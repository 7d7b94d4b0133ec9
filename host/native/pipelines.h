/* Counts the cycles of a core's instructions, in memory that never waits. */

enum {
    PIPELINE_M0PLUS,
    PIPELINE_M4,
    PIPELINE_M33,
    PIPELINE_M7
};

typedef struct {
    uint32_t core; /* one of those; the rest start as zeros */

    uint32_t loading; /* whether the Cortex-M4's last instruction loaded a single register */

    /* For the cores that wait for operands. Each of these times is a cycle. */
    uint64_t now;       /* of the last issue */
    uint64_t done;      /* by which every result is written */
    uint64_t ready[64]; /* from which each register can be read, as thumb.h numbers them */
    uint32_t taken;     /* the units that are in use now */
} pipeline;

/* The cycles that a Thumb instruction adds, if it takes no branch. */
uint32_t pipeline_issue(pipeline *state, uint32_t first, uint32_t second);

/* The cycles that a branch adds when it is taken. */
uint32_t pipeline_branch(pipeline *state);
