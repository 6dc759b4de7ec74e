/* sum and avg. Exact types accumulate 64 bits wider than their values, which no number of rows can
 * overflow, so only a result that does not fit is an error. */
#include "aggregate/aggregate.h"
#include "column/decimal.h"

typedef struct {
    double sum;
    int64_t count;
} real_total;

typedef struct {
    spill_int128 sum;
    int64_t count;
} narrow_total;

/* The two halves of each value are summed apart. */
typedef struct {
    spill_int128 high, low;
    int64_t count;
} wide_total;

#define ADD_TOTAL(state, value, rows) ((state)->sum += (value), (state)->count += (rows))

SPILL_INLINE bool finish_real(const real_total *total, bool average, spill_vector *out, size_t row)
{
    out->doubles[row] = average && total->count ? total->sum / (double)total->count : total->sum;
    out->nulls[row] = !total->count;
    return true;
}

static bool finish_big(sw_big sum, int64_t count, bool average, const sw_slide *slide,
                       spill_vector *out, size_t row)
{
    sw_type type = slide->result_type;
    if (average && count)
        sum = sw_big_divide_rounded(sw_big_shift(sum, type.scale - slide->argument_type.scale),
                                    sw_big_of(count));
    out->nulls[row] = !count;
    return sw_big_store(sum, type, out, row);
}

SPILL_INLINE bool finish_integer_sum(const narrow_total *total, spill_vector *out, size_t row)
{
    out->ints[row] = (int64_t)total->sum;
    out->nulls[row] = !total->count;
    return total->sum == (int64_t)total->sum;
}

SPILL_INLINE bool finish_integer_average(const narrow_total *total, spill_vector *out, size_t row)
{
    double sum =
        total->sum == (int64_t)total->sum ? (double)(int64_t)total->sum : (double)total->sum;
    return finish_real(&(real_total){sum, total->count}, true, out, row);
}

SPILL_INLINE void combine_wide(wide_total *total, const wide_total *other, int64_t sign)
{
    total->high += sign * other->high;
    total->low += sign * other->low;
    total->count += sign * other->count;
}

SPILL_INLINE void add_wide(wide_total *total, spill_int128 value)
{
    combine_wide(total, &(wide_total){value >> 64, (uint64_t)value, 1}, 1);
}

static sw_big wide_sum(const wide_total *total)
{
    return sw_big_add(sw_big_multiply(sw_big_of(total->high), (spill_int128)1 << 64),
                      sw_big_of(total->low));
}

#define SW_NAME real_sum
#define SW_STATE real_total
#define SW_ADD(state, values, row) ADD_TOTAL(state, (values)->doubles[row], 1)
#define SW_COMBINE(state, later) ADD_TOTAL(state, (later)->sum, (later)->count)
#define SW_FINISH(state, slide, out, row) finish_real(state, false, out, row)
#include "aggregate/aggregate_template.h"

#define SW_NAME real_average
#define SW_STATE real_total
#define SW_ADD(state, values, row) ADD_TOTAL(state, (values)->doubles[row], 1)
#define SW_COMBINE(state, later) ADD_TOTAL(state, (later)->sum, (later)->count)
#define SW_FINISH(state, slide, out, row) finish_real(state, true, out, row)
#include "aggregate/aggregate_template.h"

#define SW_NAME integer_sum
#define SW_STATE narrow_total
#define SW_ADD(state, values, row) ADD_TOTAL(state, (values)->ints[row], 1)
#define SW_SUBTRACT(state, earlier) ADD_TOTAL(state, -(earlier)->sum, -(earlier)->count)
#define SW_COMBINE(state, later) ADD_TOTAL(state, (later)->sum, (later)->count)
#define SW_FINISH(state, slide, out, row) finish_integer_sum(state, out, row)
#include "aggregate/aggregate_template.h"

#define SW_NAME integer_average
#define SW_STATE narrow_total
#define SW_ADD(state, values, row) ADD_TOTAL(state, (values)->ints[row], 1)
#define SW_SUBTRACT(state, earlier) ADD_TOTAL(state, -(earlier)->sum, -(earlier)->count)
#define SW_COMBINE(state, later) ADD_TOTAL(state, (later)->sum, (later)->count)
#define SW_FINISH(state, slide, out, row) finish_integer_average(state, out, row)
#include "aggregate/aggregate_template.h"

#define SW_NAME decimal_sum
#define SW_STATE wide_total
#define SW_ADD(state, values, row) add_wide(state, sw_exact_at(values, row))
#define SW_SUBTRACT(state, earlier) combine_wide(state, earlier, -1)
#define SW_COMBINE(state, later) combine_wide(state, later, 1)
#define SW_FINISH(state, slide, out, row) \
    finish_big(wide_sum(state), (state)->count, false, slide, out, row)
#include "aggregate/aggregate_template.h"

#define SW_NAME decimal_average
#define SW_STATE wide_total
#define SW_ADD(state, values, row) add_wide(state, sw_exact_at(values, row))
#define SW_SUBTRACT(state, earlier) combine_wide(state, earlier, -1)
#define SW_COMBINE(state, later) combine_wide(state, later, 1)
#define SW_FINISH(state, slide, out, row) \
    finish_big(wide_sum(state), (state)->count, true, slide, out, row)
#include "aggregate/aggregate_template.h"

/* Everything else that can be summed is summed as DOUBLE. */
static bool choose_real(const sw_aggregate *aggregate, sw_type argument, sw_aggregate_choice *out)
{
    *out = (sw_aggregate_choice){aggregate, sw_type_of(SW_DOUBLE), sw_type_of(SW_DOUBLE)};
    return sw_is_floating(argument) || argument.id == SW_VARCHAR || argument.id == SW_NULL;
}

bool sw_choose_sum(sw_type argument, sw_aggregate_choice *out)
{
    if (sw_is_integer(argument))
        *out = (sw_aggregate_choice){&integer_sum, argument, sw_type_of(SW_BIGINT)};
    else if (argument.id == SW_DECIMAL)
        *out = (sw_aggregate_choice){&decimal_sum, argument,
                                     sw_decimal_type(argument.precision + 10U, argument.scale)};
    else if (sw_is_interval(argument))
        *out = (sw_aggregate_choice){&decimal_sum, argument, argument};
    else
        return choose_real(&real_sum, argument, out);
    return true;
}

bool sw_choose_avg(sw_type argument, sw_aggregate_choice *out)
{
    if (sw_is_integer(argument))
        *out = (sw_aggregate_choice){&integer_average, argument, sw_type_of(SW_DOUBLE)};
    else if (argument.id == SW_DECIMAL)
        *out = (sw_aggregate_choice){&decimal_average, argument,
                                     sw_decimal_type(argument.precision + 4U, argument.scale + 4U)};
    else if (sw_is_interval(argument))
        *out = (sw_aggregate_choice){&decimal_average, argument, sw_type_of(argument.id)};
    else
        return choose_real(&real_average, argument, out);
    return true;
}
