/* For builds that run on the host. No preprocessor lines, so that cffi reads it as it is. */

/* A supervisor for arn_model. Under AddressSanitizer, a kernel then cannot even read outside its
 * own operands in the arena. */
arn_status arn_invoke_sanitized(const arn_kernel *kernel, const arn_call *call);
