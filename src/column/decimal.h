/* column/decimal.h: exact arithmetic for DECIMAL, with room for any intermediate result. */
#ifndef SW_DECIMAL_H
#define SW_DECIMAL_H

#include "column/type.h"

/* A sign and a 256-bit magnitude. Overflow sticks, and surfaces in `sw_big_narrow`. */
typedef struct {
    spill_uint128 high, low;
    bool negative;
    bool overflowed;
} sw_big;

/* For exponents up to 38. */
spill_int128 sw_power_of_ten(unsigned exponent);

static inline spill_uint128 sw_magnitude(spill_int128 value)
{
    return value < 0 ? -(spill_uint128)value : (spill_uint128)value;
}

static inline sw_big sw_big_of(spill_int128 value)
{
    return (sw_big){.low = sw_magnitude(value), .negative = value < 0};
}

sw_big sw_big_add(sw_big a, sw_big b);
sw_big sw_big_multiply(sw_big a, spill_int128 b);
int sw_big_compare(sw_big a, sw_big b);

/* Towards zero; the remainder has the dividend's sign. `divisor` is not 0. */
sw_big sw_big_divide(sw_big dividend, sw_big divisor, sw_big *remainder);

/* Halves round away from zero. */
sw_big sw_big_divide_rounded(sw_big dividend, sw_big divisor);

/* Multiplies by a power of ten, rounding if it is negative. */
sw_big sw_big_shift(sw_big value, int exponent);

/* False if the value has more than `precision` digits. */
bool sw_big_narrow(sw_big value, unsigned precision, spill_int128 *out);

/* Stores a value of a DECIMAL or of a type held in 64 bits. False if it does not fit. */
bool sw_big_store(sw_big value, sw_type type, spill_vector *out, size_t row);

/* The nearest double. */
double sw_decimal_to_double(spill_int128 unscaled, unsigned scale);

unsigned sw_digit_count(spill_uint128 magnitude);

#endif
