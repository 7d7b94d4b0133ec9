/* Running a compiled model. The header that `arenite compile` writes for a model includes this. */
#ifndef ARENITE_H
#define ARENITE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#include "arenite/abi/status.h"
#include "arenite/abi/model.h"

#ifdef __cplusplus
}
#endif

#endif
