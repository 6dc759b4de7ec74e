/* holistic/exact_sum.h: a sum of doubles with no rounding, so a value can be taken out again. */
#ifndef SW_HOLISTIC_EXACT_SUM_H
#define SW_HOLISTIC_EXACT_SUM_H

#include "spill/base.h"

/* Of 32 bits each: the whole range of a double, and 64 bits more. */
enum { SW_SUM_DIGITS = 72 };

/* Zeroed, it is 0. */
typedef struct {
    int64_t digits[SW_SUM_DIGITS]; /* Those from `low` up to `high` may be other than 0. */
    size_t low, high;
    size_t uncarried;
    int64_t nans, infinities[2];
} sw_exact_sum;

/* `sign` is 1, or -1 for a value that was added before. */
void sw_exact_sum_change(sw_exact_sum *sum, double value, int sign);

/* The nearest double. */
double sw_exact_sum_value(sw_exact_sum *sum);

#endif
