/* What the program says of its tensors, for preparing nodes on the target. */
#ifndef ARENITE_RUNTIME_DESCRIBE_H
#define ARENITE_RUNTIME_DESCRIBE_H

#include "arenite/kernel.h"

/* Whether there is such a buffer, with that storage. */
bool arn_is_stored(const arn_model *model, uint32_t buffer, uint32_t storage);

/* Whether a buffer is in the arena, and clear of the heap and of the parameters there. */
bool arn_is_writable(const arn_model *model, uint32_t index);

/* Fills in what prepare sees of a buffer. False if the program describes it wrongly. What it points
 * to is in the program, where nothing that prepare writes can change it. */
bool arn_describe(const arn_model *model, uint32_t index, arn_tensor *view);

#endif
