/* sum and avg. Exact types accumulate 64 bits wider than their values, which no number of rows can
 * overflow, so only a result that does not fit is an error. */
#include "aggregate/aggregate.h"
#include "column/decimal.h"

typedef struct {
    double sum;
    int64_t count;
} real_total;

/* So a hash table's entries need no padding, and are updated in place. */
typedef spill_int128 word_aligned_sum __attribute__((aligned(sizeof(uint64_t))));

typedef struct {
    word_aligned_sum sum;
    int64_t count;
} narrow_total;

/* The total is `sum` plus 2^128 times `wraps`. */
typedef struct {
    word_aligned_sum sum;
    int64_t wraps, count;
} wide_total;

#define ADD_TOTAL(state, value, rows) ((state)->sum += (value), (state)->count += (rows))

SPILL_INLINE bool finish_real(const real_total *total, bool average, spill_vector *out, size_t row)
{
    out->doubles[row] = average && total->count ? total->sum / (double)total->count : total->sum;
    out->nulls[row] = !total->count;
    return true;
}

static bool finish_big(sw_big sum, int64_t count, bool average, const sw_finishing *how,
                       spill_vector *out, size_t row)
{
    sw_type type = how->result_type;
    if (average && count)
        sum = sw_big_divide_rounded(sw_big_shift(sum, type.scale - how->argument_type.scale),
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

SPILL_INLINE bool finish_decimal_sum(spill_int128 sum, int64_t count, sw_type type,
                                     spill_vector *out, size_t row)
{
    if (type.id != SW_DECIMAL) /* An interval. */
        return finish_big(sw_big_of(sum), count, false, &(sw_finishing){.result_type = type}, out,
                          row);
    sw_exact_set(out, row, sum);
    out->nulls[row] = !count;
    return sw_magnitude(sum) < (spill_uint128)sw_power_of_ten(type.precision);
}

SPILL_INLINE bool finish_integer_average(const narrow_total *total, spill_vector *out, size_t row)
{
    double sum =
        total->sum == (int64_t)total->sum ? (double)(int64_t)total->sum : (double)total->sum;
    return finish_real(&(real_total){sum, total->count}, true, out, row);
}

SPILL_INLINE void combine_wide(wide_total *total, const wide_total *other, int64_t sign)
{
    if (sign > 0 ? __builtin_add_overflow(total->sum, other->sum, &total->sum)
                 : __builtin_sub_overflow(total->sum, other->sum, &total->sum))
        total->wraps += other->sum < 0 ? -sign : sign;
    total->wraps += sign * other->wraps;
    total->count += sign * other->count;
}

SPILL_INLINE void add_wide(wide_total *total, spill_int128 value)
{
    combine_wide(total, &(wide_total){.sum = value, .count = 1}, 1);
}

static sw_big wide_sum(const wide_total *total)
{
    spill_int128 word = (spill_int128)1 << 64;
    return sw_big_add(sw_big_multiply(sw_big_of(total->wraps * word), word), sw_big_of(total->sum));
}

SPILL_INLINE bool finish_wide_sum(const wide_total *total, const sw_finishing *how,
                                  spill_vector *out, size_t row)
{
    return total->wraps ? finish_big(wide_sum(total), total->count, false, how, out, row)
                        : finish_decimal_sum(total->sum, total->count, how->result_type, out, row);
}

/* The quick path sums fewer than 2^20 values of magnitude up to 2^40, on either side of a core
 * below 2^62, so no frame's sum can overflow 64 bits. */
enum { SMALL_COUNT_BITS = 20, SMALL_VALUE_BITS = 40, SMALL_CORE_BITS = 62 };

/* Spark's result types: the digits that sum adds to a DECIMAL, and the places that avg adds. */
enum { SUM_EXTRA_DIGITS = 10, AVERAGE_EXTRA_PLACES = 4 };

/* Gives each position of the stretch, its end included, `total` plus the values before it. Returns
 * whether there is no NULL, and the values are small enough for the quick path. */
SPILL_INLINE bool total_small_values(const sw_stretch *stretch, uint64_t total,
                                     uint64_t *restrict totals)
{
    const int64_t *restrict values = stretch->values.ints;
    size_t count = (size_t)(stretch->end - stretch->first);
    if (stretch->values.nulls || count >> SMALL_COUNT_BITS)
        return false;
    uint64_t sizes = 0;
    for (size_t row = 0; row < count; row++) {
        totals[row] = total;
        total += (uint64_t)values[row];
        sizes |= (uint64_t)values[row] + (UINT64_C(1) << SMALL_VALUE_BITS);
    }
    totals[count] = total;
    return !(sizes >> (SMALL_VALUE_BITS + 1));
}

SPILL_INLINE bool slide_small_sums(const sw_slide *slide, spill_vector *out)
{
    narrow_total core = {.count = 1};
    uint64_t *at_starts = slide->scratch, *at_ends = at_starts;
    if (slide->states || !total_small_values(&slide->leaving, 0, at_starts))
        return false;
    if (slide->core) {
        memcpy(&core, slide->core, sizeof core);
        at_ends += slide->leaving.end - slide->leaving.first + 1;
        if (!core.count || core.sum >> SMALL_CORE_BITS != core.sum >> 127 ||
            !total_small_values(&slide->entering, at_ends[-1] + (uint64_t)core.sum, at_ends))
            return false;
    }
    for (size_t i = 0; i < slide->rows; i++) {
        int64_t start = slide->starts[i], end = slide->ends[i];
        out->ints[i] = start < end ? (int64_t)(at_ends[end - slide->entering.first] -
                                               at_starts[start - slide->leaving.first])
                                   : 0;
        out->nulls[i] = start >= end;
    }
    return true;
}

#define SW_NAME real_sum
#define SW_STATE real_total
#define SW_ADD(state, values, row) ADD_TOTAL(state, (values)->doubles[row], 1)
#define SW_COMBINE(state, later) ADD_TOTAL(state, (later)->sum, (later)->count)
#define SW_FINISH(state, how, out, row) finish_real(state, false, out, row)
#include "aggregate/aggregate_template.h"

#define SW_NAME real_average
#define SW_STATE real_total
#define SW_ADD(state, values, row) ADD_TOTAL(state, (values)->doubles[row], 1)
#define SW_COMBINE(state, later) ADD_TOTAL(state, (later)->sum, (later)->count)
#define SW_FINISH(state, how, out, row) finish_real(state, true, out, row)
#include "aggregate/aggregate_template.h"

#define SW_NAME integer_sum
#define SW_QUICK_SLIDE(slide, out) slide_small_sums(slide, out)
#define SW_STATE narrow_total
#define SW_ADD(state, values, row) ADD_TOTAL(state, (values)->ints[row], 1)
#define SW_SUBTRACT(state, earlier) ADD_TOTAL(state, -(earlier)->sum, -(earlier)->count)
#define SW_COMBINE(state, later) ADD_TOTAL(state, (later)->sum, (later)->count)
#define SW_FINISH(state, how, out, row) finish_integer_sum(state, out, row)
#include "aggregate/aggregate_template.h"

#define SW_NAME integer_average
#define SW_STATE narrow_total
#define SW_ADD(state, values, row) ADD_TOTAL(state, (values)->ints[row], 1)
#define SW_SUBTRACT(state, earlier) ADD_TOTAL(state, -(earlier)->sum, -(earlier)->count)
#define SW_COMBINE(state, later) ADD_TOTAL(state, (later)->sum, (later)->count)
#define SW_FINISH(state, how, out, row) finish_integer_average(state, out, row)
#include "aggregate/aggregate_template.h"

#define SW_NAME narrow_decimal_sum
#define SW_STATE narrow_total
#define SW_ADD(state, values, row) ADD_TOTAL(state, (values)->ints[row], 1)
#define SW_SUBTRACT(state, earlier) ADD_TOTAL(state, -(earlier)->sum, -(earlier)->count)
#define SW_COMBINE(state, later) ADD_TOTAL(state, (later)->sum, (later)->count)
#define SW_FINISH(state, how, out, row) \
    finish_decimal_sum((state)->sum, (state)->count, (how)->result_type, out, row)
#include "aggregate/aggregate_template.h"

#define SW_NAME decimal_sum
#define SW_STATE wide_total
#define SW_ADD(state, values, row) add_wide(state, sw_exact_at(values, row))
#define SW_SUBTRACT(state, earlier) combine_wide(state, earlier, -1)
#define SW_COMBINE(state, later) combine_wide(state, later, 1)
#define SW_FINISH(state, how, out, row) finish_wide_sum(state, how, out, row)
#include "aggregate/aggregate_template.h"

#define SW_NAME decimal_average
#define SW_STATE wide_total
#define SW_ADD(state, values, row) add_wide(state, sw_exact_at(values, row))
#define SW_SUBTRACT(state, earlier) combine_wide(state, earlier, -1)
#define SW_COMBINE(state, later) combine_wide(state, later, 1)
#define SW_FINISH(state, how, out, row) \
    finish_big(wide_sum(state), (state)->count, true, how, out, row)
#include "aggregate/aggregate_template.h"

/* Everything else that can be summed is summed as DOUBLE. */
static bool choose_real(sw_builder *b, sw_aggregate_choice *choice, const sw_aggregate *aggregate)
{
    sw_type real = sw_type_of(SW_DOUBLE);
    return sw_acts_as_real(choice->args[0]->type) && sw_choose(b, choice, aggregate, real, real);
}

bool sw_choose_sum(sw_builder *b, sw_aggregate_choice *choice)
{
    sw_type type = choice->args[0]->type;
    if (sw_is_integer(type))
        return sw_choose(b, choice, &integer_sum, type, sw_type_of(SW_BIGINT));
    if (type.id == SW_DECIMAL)
        return sw_choose(b, choice,
                         sw_type_kind(type) == SPILL_INT64 ? &narrow_decimal_sum : &decimal_sum,
                         type, sw_decimal_type(type.precision + SUM_EXTRA_DIGITS, type.scale));
    return sw_is_interval(type) ? sw_choose(b, choice, &narrow_decimal_sum, type, type)
                                : choose_real(b, choice, &real_sum);
}

bool sw_choose_avg(sw_builder *b, sw_aggregate_choice *choice)
{
    if (choice->args[0]->type.id == SW_TIMESTAMP &&
        !(choice->args[0] = sw_expr_cast(b, choice->args[0], sw_type_of(SW_DOUBLE), SW_CAST)))
        return false; /* As seconds. */
    sw_type type = choice->args[0]->type;
    choice->variant = SW_AVERAGE;
    if (sw_is_integer(type))
        return sw_choose(b, choice, &integer_average, type, sw_type_of(SW_DOUBLE));
    if (type.id == SW_DECIMAL)
        return sw_choose(b, choice, &decimal_average, type,
                         sw_decimal_type(type.precision + AVERAGE_EXTRA_PLACES,
                                         type.scale + AVERAGE_EXTRA_PLACES));
    return sw_is_interval(type) ? sw_choose(b, choice, &decimal_average, type, sw_type_of(type.id))
                                : choose_real(b, choice, &real_average);
}
