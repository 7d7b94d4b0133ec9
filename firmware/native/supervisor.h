/* For builds that run on the host. No preprocessor lines, so that cffi reads it as it is. */

/* A supervisor for arn_model. Under AddressSanitizer, a kernel then cannot even read outside its
 * own operands in the arena. */
arn_status arn_invoke_sanitized(const arn_kernel *kernel, const arn_call *call);

/* A transcript, with a flag that another thread sets to end the invoke. */
typedef struct {
    arn_transcript transcript;
    volatile uint32_t stop;
} arn_stoppable;

/* The same supervisor, for a model whose transcript is that of an arn_stoppable. */
arn_status arn_invoke_stoppable(const arn_kernel *kernel, const arn_call *call);
