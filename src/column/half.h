/* column/half.h: 16-bit floats, which widen on reading. */
#ifndef SW_HALF_H
#define SW_HALF_H

#include <math.h>
#include <stdint.h>

/* IEEE 754's binary16: a sign, five bits of exponent with a bias of 15, and ten of fraction. */
static inline double sw_half_to_double(uint16_t bits)
{
    int exponent = bits >> 10 & 31, fraction = bits & 1023;
    double size = exponent == 31 ? (fraction ? NAN : INFINITY)
                  : exponent     ? ldexp(1024 + fraction, exponent - 25)
                                 : ldexp(fraction, -24);
    return bits >> 15 ? -size : size;
}

/* The reverse, for a value that came from one. */
static inline uint16_t sw_half_of_exact(double value)
{
    int exponent = 31;
    double fraction = isfinite(value) ? frexp(fabs(value), &exponent) : 0;
    int size = !isfinite(value)        ? 31 << 10 | (isnan(value) ? 512 : 0)
               : fabs(value) < 0x1p-14 ? (int)ldexp(fabs(value), 24)
                                       : (exponent + 13) * 1024 + (int)ldexp(fraction, 11);
    return (uint16_t)((signbit(value) ? 1 << 15 : 0) | size);
}

#endif
