/* Which architecture's folders this build uses. For C and for assembly. */
#ifndef ARENITE_ARCH_FEATURES_H
#define ARENITE_ARCH_FEATURES_H

/* What the core can do, whether or not this compiler can build the assembly that does it. */
#if defined(__ARM_FEATURE_DSP) || defined(__ARM_ARCH_8M_MAIN__)
#define ARN_CORE_HAS_DSP
#endif

#ifdef __ARM_FEATURE_MVE
#define ARN_CORE_HAS_HELIUM
#endif

#if defined(__GNUC__) && defined(__ELF__) && defined(__thumb__)

#if !defined(__thumb2__)
#define ARN_HAS_THUMB1
#elif defined(__ARM_FEATURE_UNALIGNED)
#define ARN_HAS_THUMB2
#endif

#if defined(__thumb2__) && defined(__ARM_FP)
#define ARN_HAS_FPU
#endif

#if defined(__thumb2__) && defined(__ARM_FEATURE_SIMD32)
#define ARN_HAS_DSP
#endif

#if defined(ARN_HAS_DSP) && defined(__ARM_FEATURE_MVE)
#define ARN_HAS_HELIUM
#endif

#endif

#endif
