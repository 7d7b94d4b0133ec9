/* The few operations that tuned loops are written on. The files in portable/ say what each does,
 * and the host runs those; a folder per architecture has faster ones with the same results. */
#ifndef ARENITE_ARCH_INTRINSICS_H
#define ARENITE_ARCH_INTRINSICS_H

#include "arenite/arch/scalar.h"

enum {
    ARN_BLOCK_BYTES = 32
};

#if defined(__GNUC__) && defined(__thumb2__) && defined(__ARM_FEATURE_UNALIGNED)
#include "arenite/arch/thumb2/integer.h"
#else
#include "arenite/arch/portable/integer.h"
#endif

#if defined(__GNUC__) && defined(__thumb2__) && defined(__ARM_FP)
#include "arenite/arch/thumb2/real.h"
#else
#include "arenite/arch/portable/real.h"
#endif

#endif
