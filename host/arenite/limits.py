"""The most that arenite takes, which is far more than a microcontroller can. docs/formats.md lists
these. They keep a damaged file from asking for all of a machine's memory or time."""

MIB = 1 << 20

FILE_BYTES = 256 * MIB  # of a model, and of a .npz or .npy file once it is unpacked
TEXT_BYTES = 64 * MIB  # of a C, CSV or TOML file
TENSOR_BYTES = 64 * MIB
MEMORY_BYTES = 256 * MIB  # of an arena, and of a program
NODES = 100_000  # with a subgraph's counted once for each place that calls it
TENSORS = 400_000
WORK = 10**10  # multiply-accumulates, pooled values and operands' bytes, over all nodes
