/* The few operations that tuned loops are written on. The files in portable/ say what each does,
 * and the host runs those; a folder per architecture has faster ones with the same results. */
#ifndef ARENITE_ARCH_INTRINSICS_H
#define ARENITE_ARCH_INTRINSICS_H

#include <stdbool.h>

#include "arenite/arch/features.h"
#include "arenite/arch/scalar.h"

enum {
    ARN_BLOCK_BYTES = 32
};

#ifdef ARN_HAS_THUMB2
#include "arenite/arch/thumb2/integer.h"
#else
#include "arenite/arch/portable/integer.h"
#endif

#ifdef ARN_HAS_FPU
#include "arenite/arch/thumb2/real.h"
#else
#include "arenite/arch/portable/real.h"
#endif

#ifdef ARN_HAS_DSP
#include "arenite/arch/dsp/lanes.h"
#else
#include "arenite/arch/portable/lanes.h"
#endif

#if defined(ARN_HAS_DSP)
#include "arenite/arch/dsp/product.h"
#elif defined(ARN_HAS_THUMB1)
#include "arenite/arch/thumb1/product.h"
#else
#include "arenite/arch/portable/product.h"
#endif

#endif
