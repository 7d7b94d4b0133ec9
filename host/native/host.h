/* What only the host adds to the library. No preprocessor lines, so that cffi reads it as it is. */

/* arn_invoke_nodes. Under AddressSanitizer, each node can reach only its own operands in the arena,
 * so a stray read is caught as well as a stray write. */
arn_status arn_host_invoke(arn_model *model, uint32_t subgraph, uint32_t first, uint32_t count);
