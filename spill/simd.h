/* spill/simd.h: the kernels that compilers do not vectorize, each beside its plain twin. */
#ifndef SPILL_SIMD_H
#define SPILL_SIMD_H

#include "spill/base.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

/* Adds `base` to each of `count` packed values of `width` bits, from 1 to 56. They are followed by
 * SPILL_PADDING bytes. The first uses AVX2 where the processor has it. */
void spill_unpack_bits(const uint8_t *bits, unsigned width, uint64_t base, int64_t *out,
                       size_t count);
void spill_unpack_bits_plainly(const uint8_t *bits, unsigned width, uint64_t base, int64_t *out,
                               size_t count);

/* Conversions for numbers within 2^51 of 0 that, unlike casts, AVX2 can vectorize. Adding the
 * rounder leaves the nearest integer in the sum's low bits. */
#define SPILL_ROUNDER 0x1.8p52

SPILL_INLINE uint64_t spill_bits_of(double value)
{
    return *(uint64_t *)&value;
}

SPILL_INLINE double spill_round_small(double value)
{
    return value + SPILL_ROUNDER - SPILL_ROUNDER;
}

SPILL_INLINE int64_t spill_small_to_integer(double value)
{
    return (int64_t)(spill_bits_of(value + SPILL_ROUNDER) - spill_bits_of(SPILL_ROUNDER));
}

SPILL_INLINE double spill_small_to_double(int64_t value)
{
    uint64_t sum = (uint64_t)value + spill_bits_of(SPILL_ROUNDER);
    return *(double *)&sum - SPILL_ROUNDER;
}

/* A bit for each of 64 bytes that is `a` or `b`. */
SPILL_INLINE uint64_t spill_find_either_plainly(const char *text, char a, char b)
{
    uint64_t mask = 0;
    for (size_t i = 0; i < 64; i++)
        mask |= (uint64_t)(text[i] == a || text[i] == b) << i;
    return mask;
}

SPILL_INLINE uint64_t spill_find_either(const char *text, char a, char b)
{
#ifdef __SSE2__
    uint64_t mask = 0;
    for (size_t i = 0; i < 64; i += 16) {
        __m128i bytes = _mm_loadu_si128((const void *)(text + i));
        __m128i found = _mm_or_si128(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(a)),
                                     _mm_cmpeq_epi8(bytes, _mm_set1_epi8(b)));
        mask |= (uint64_t)(unsigned)_mm_movemask_epi8(found) << i;
    }
    return mask;
#else
    return spill_find_either_plainly(text, a, b);
#endif
}

/* How many of 64 bytes agree before the first that differs. */
SPILL_INLINE size_t spill_shared_prefix_plainly(const uint8_t *a, const uint8_t *b)
{
    size_t length = 0;
    while (length < 64 && a[length] == b[length])
        length++;
    return length;
}

SPILL_INLINE size_t spill_shared_prefix(const uint8_t *a, const uint8_t *b)
{
#ifdef __SSE2__
    for (size_t half = 0; half < 64; half += 32) {
        uint32_t same = 0;
        for (size_t i = 0; i < 32; i += 16)
            same |= (uint32_t)_mm_movemask_epi8(
                        _mm_cmpeq_epi8(_mm_loadu_si128((const void *)(a + half + i)),
                                       _mm_loadu_si128((const void *)(b + half + i))))
                    << i;
        if (~same)
            return half + (size_t)__builtin_ctz(~same);
    }
    return 64;
#else
    return spill_shared_prefix_plainly(a, b);
#endif
}

#endif
