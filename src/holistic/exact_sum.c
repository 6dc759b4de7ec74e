#include "holistic/exact_sum.h"

#include <math.h>
#include <string.h>

/* Digit 0 counts units of 2^-1138: two digits below the least double, so that every sum has three.
 */
enum { SPARE_DIGITS = 2, LEAST_EXPONENT = -1074 - 32 * SPARE_DIGITS, MOST_UNCARRIED = 1 << 30 };

/* Leaves each digit within 2^31 of 0, so the highest that is not 0 tells the sign and the size. */
static void carry(sw_exact_sum *sum)
{
    int64_t carried = 0;
    size_t i = sum->low;
    for (; i < sum->high || carried; i++) {
        int64_t value = sum->digits[i] + carried;
        sum->digits[i] = (int32_t)value;
        carried = (value - sum->digits[i]) >> 32;
    }
    for (sum->high = i; sum->high > sum->low && !sum->digits[sum->high - 1];)
        sum->high--;
    while (sum->low < sum->high && !sum->digits[sum->low])
        sum->low++;
    sum->uncarried = 0;
}

void sw_exact_sum_change(sw_exact_sum *sum, double value, int sign)
{
    if (!isfinite(value)) {
        *(isnan(value) ? &sum->nans : &sum->infinities[value < 0]) += sign;
        return;
    }
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    size_t exponent = bits >> 52 & 0x7FF, place = exponent - (exponent > 0),
           first = SPARE_DIGITS + place / 32;
    spill_uint128 shifted =
        (spill_uint128)((bits & ((UINT64_C(1) << 52) - 1)) | (uint64_t)(exponent > 0) << 52)
        << place % 32;
    for (size_t i = 0; i < 3; i++)
        sum->digits[first + i] +=
            (value < 0 ? -sign : sign) * (int64_t)(uint32_t)(shifted >> 32 * i);
    sum->low = sum->low < sum->high ? spill_min(sum->low, first) : first;
    sum->high = spill_max(sum->high, first + 3);
    if (++sum->uncarried == MOST_UNCARRIED)
        carry(sum);
}

double sw_exact_sum_value(sw_exact_sum *sum)
{
    if (sum->nans || (sum->infinities[0] && sum->infinities[1]))
        return NAN;
    if (sum->infinities[0] || sum->infinities[1])
        return sum->infinities[0] ? INFINITY : -INFINITY;
    carry(sum);
    if (sum->low == sum->high)
        return 0;
    size_t rest = sum->high - 3;
    spill_int128 leading = 0;
    for (size_t i = sum->high; i-- > rest;)
        leading = leading * ((spill_int128)1 << 32) + sum->digits[i];
    int exponent = LEAST_EXPONENT + 32 * (int)rest - 1;
    while (rest > sum->low && !sum->digits[rest - 1])
        rest--;
    int beyond = rest <= sum->low ? 0 : sum->digits[rest - 1] < 0 ? -1 : 1; /* It breaks a tie. */
    return ldexp((double)(2 * leading + beyond), exponent);
}
