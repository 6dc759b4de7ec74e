#include "support/model.h"

#include <math.h>
#include <time.h>

#define SIGN(a, b) (((a) > (b)) - ((a) < (b)))

enum { DAY = 86400 };

model_value model_exact(spill_int128 digits, int scale)
{
    model_value value = {.exact = digits};
    char reversed[MODEL_TEXT], *to = value.text;
    int count = 0;
    for (spill_int128 rest = digits < 0 ? -digits : digits; rest || count <= scale; rest /= 10)
        reversed[count++] = (char)('0' + (int)(rest % 10));
    if (digits < 0)
        *to++ = '-';
    while (count-- > 0) {
        *to++ = reversed[count];
        if (count == scale && scale)
            *to++ = '.';
    }
    return value;
}

static int compare_reals(double a, double b)
{
    return isnan(a) || isnan(b) ? SIGN(!!isnan(a), !!isnan(b)) : SIGN(a, b);
}

static int compare_values(model_type type, const model_value *a, const model_value *b)
{
    if (type == MODEL_STRING)
        return SIGN(strcmp(a->text, b->text), 0);
    return type == MODEL_REAL ? compare_reals(a->real, b->real) : SIGN(a->exact, b->exact);
}

int model_compare(const model_key *keys, size_t key_count, size_t a, size_t b)
{
    for (const model_key *key = keys; key < keys + key_count; key++) {
        const model_value *x = &key->column->values[a], *y = &key->column->values[b];
        int order = SIGN(x->is_null, y->is_null) * (key->nulls_first ? -1 : 1);
        if (!x->is_null && !y->is_null)
            order = compare_values(key->column->type, x, y) * (key->descending ? -1 : 1);
        if (order)
            return order;
    }
    return 0;
}

void model_sort(model_rows *rows, const model_key *keys, size_t key_count)
{
    for (size_t i = 1; i < rows->count; i++) {
        size_t row = rows->rows[i], at = i;
        for (; at > 0 && model_compare(keys, key_count, rows->rows[at - 1], row) > 0; at--)
            rows->rows[at] = rows->rows[at - 1];
        rows->rows[at] = row;
    }
}

/* In the zone that TZ names. */
static time_t offset_at(time_t moment)
{
    struct tm fields;
    return localtime_r(&moment, &fields)->tm_gmtoff;
}

/* A reading that the clock shows twice keeps its offset if it can; one that it skips moves on. */
static time_t move_in_calendar(const model_key *key, time_t moment, int months, int days)
{
    bool has_zone = key->column->type == MODEL_TIMESTAMP;
    time_t own = has_zone ? offset_at(moment) : 0, reading = moment + own;
    struct tm fields;
    gmtime_r(&reading, &fields);
    struct tm last = {.tm_year = fields.tm_year, .tm_mon = (fields.tm_mon += months) + 1};
    timegm(&last);
    fields.tm_mday = (fields.tm_mday < last.tm_mday ? fields.tm_mday : last.tm_mday) + days;
    reading = timegm(&fields);
    if (!has_zone)
        return reading;
    time_t offsets[] = {own, offset_at(reading - DAY), offset_at(reading + DAY)};
    for (size_t i = 0; i < SPILL_COUNT(offsets); i++)
        if (offset_at(reading - offsets[i]) == offsets[i])
            return reading - offsets[i];
    return reading - offsets[1];
}

/* A partition's rows in order, and the number of each one's peer group, from 1. */
typedef struct {
    model_rows sorted;
    size_t groups[MODEL_MAX_ROWS];
} partition;

/* Where row `i`'s bound lies on an exact key, in quarters. */
static spill_int128 exact_target(const model_call *call, const model_bound *bound,
                                 const partition *p, size_t i)
{
    const model_key *key = call->order;
    if (call->unit != MODEL_RANGE || bound->kind != MODEL_OFFSET)
        return 0;
    int direction = key->descending ? -1 : 1;
    spill_int128 own = key->column->values[p->sorted.rows[i]].exact;
    if (bound->months || bound->days)
        own =
            move_in_calendar(key, (time_t)own, direction * bound->months, direction * bound->days);
    return 4 * own + direction * bound->quarters * (key->column->type == MODEL_DECIMAL ? 100 : 1);
}

/* Whether the partition's row `j` lies before, at or after row `i`'s bound. */
static int side_of_bound(const model_call *call, const model_bound *bound, spill_int128 target,
                         const partition *p, size_t i, size_t j)
{
    if (call->unit == MODEL_ROWS)
        return SIGN(4 * (spill_int128)j, 4 * (spill_int128)i + bound->quarters);
    if (call->unit == MODEL_GROUPS || bound->kind == MODEL_CURRENT)
        return SIGN(4 * (spill_int128)p->groups[j],
                    4 * (spill_int128)p->groups[i] + bound->quarters);
    const model_key *key = call->order;
    const model_value *own = &key->column->values[p->sorted.rows[i]],
                      *other = &key->column->values[p->sorted.rows[j]];
    if (own->is_null || other->is_null)
        return SIGN(p->groups[j], p->groups[i]);
    int direction = key->descending ? -1 : 1;
    if (key->column->type == MODEL_REAL)
        return direction *
               compare_reals(other->real, own->real + direction * (double)bound->quarters / 4);
    return direction * SIGN(4 * other->exact, target);
}

static bool is_excluded(const model_call *call, const partition *p, size_t i, size_t j)
{
    if (i == j)
        return call->exclusion == MODEL_OWN_ROW || call->exclusion == MODEL_GROUP;
    return call->exclusion >= MODEL_GROUP && p->groups[i] == p->groups[j];
}

static bool counts(const model_call *call, size_t row)
{
    return (!call->filter || row % call->filter) &&
           !(call->ignores_nulls && call->argument->values[row].is_null);
}

static model_rows frame_of(const model_call *call, const partition *p, size_t i)
{
    model_rows frame = {.count = 0};
    spill_int128 start = exact_target(call, &call->start, p, i),
                 end = exact_target(call, &call->end, p, i);
    for (size_t j = 0; j < p->sorted.count; j++)
        if ((call->start.kind == MODEL_UNBOUNDED ||
             side_of_bound(call, &call->start, start, p, i, j) >= 0) &&
            (call->end.kind == MODEL_UNBOUNDED ||
             side_of_bound(call, &call->end, end, p, i, j) <= 0) &&
            !is_excluded(call, p, i, j) && counts(call, p->sorted.rows[j]))
            frame.rows[frame.count++] = p->sorted.rows[j];
    return frame;
}

static size_t bucket_of(size_t i, size_t rows, size_t buckets)
{
    size_t bucket = 0;
    for (size_t dealt = 0; dealt <= i; bucket++)
        dealt += rows / buckets + (bucket < rows % buckets);
    return bucket;
}

static model_value ranking(const model_call *call, const partition *p, size_t i)
{
    size_t before = 0, through = 0, rows = p->sorted.count;
    for (size_t j = 0; j < rows; j++) {
        before += p->groups[j] < p->groups[i];
        through += p->groups[j] <= p->groups[i];
    }
    if (model_is(call, "percent_rank"))
        return model_real(rows > 1 ? (double)before / (double)(rows - 1) : 0);
    if (model_is(call, "cume_dist"))
        return model_real((double)through / (double)rows);
    if (model_is(call, "ntile"))
        return model_exact((spill_int128)bucket_of(i, rows, (size_t)call->n), 0);
    return model_exact((spill_int128)(model_is(call, "rank")         ? before + 1
                                      : model_is(call, "dense_rank") ? p->groups[i]
                                                                     : i + 1),
                       0);
}

static model_value shifted(const model_call *call, const model_rows *rows, size_t i)
{
    int64_t left = model_is(call, "lag") ? -call->n : call->n, step = SIGN(left, 0);
    size_t j = i;
    while (left && (j += (size_t)step) < rows->count)
        left -= counts(call, rows->rows[j]) ? step : 0;
    if (!left)
        return call->argument->values[rows->rows[j]];
    return call->second ? call->second->values[rows->rows[i]] : model_null;
}

/* Each row of the frame lessens the weights of those before it, even if it has no value. */
static model_value weighted_mean(const model_call *call, const model_rows *frame)
{
    long double sum = 0, weights = 0, scale = 0, kept = 1 - (long double)call->n / 100;
    for (size_t i = 0; i < frame->count; i++) {
        const model_value *value = &call->argument->values[frame->rows[i]];
        long double real = value->is_null ? 0 : (long double)value->exact;
        sum = sum * kept + real;
        scale = scale * kept + fabsl(real);
        weights = weights * kept + !value->is_null;
    }
    return weights == 0 ? model_null
                        : (model_value){.is_real = true,
                                        .real = (double)(sum / weights),
                                        .tolerance = (double)(1e-11 * scale / weights)};
}

/* The call with the offsets that it has for one row. */
static model_call call_for(model_call call, size_t row)
{
    call.n += call.modulus ? (int64_t)(row % call.modulus) : 0;
    call.start.quarters *= call.start.modulus ? row % call.start.modulus : 1;
    call.end.quarters *= call.end.modulus ? row % call.end.modulus : 1;
    return call;
}

static model_value evaluate_row(const model_call *call, const partition *p, size_t i)
{
    if (!call->argument && !model_is(call, "count"))
        return ranking(call, p, i);
    if (call->argument && (model_is(call, "lag") || model_is(call, "lead")))
        return shifted(call, &p->sorted, i);
    model_rows frame = frame_of(call, p, i);
    if (call->argument && model_is(call, "ewma"))
        return weighted_mean(call, &frame);
    if (!call->argument || !strstr(call->function, "_value"))
        return model_aggregate(call, &frame);
    size_t n = model_is(call, "first_value")  ? 1
               : model_is(call, "last_value") ? frame.count
                                              : (size_t)call->n;
    return n && n <= frame.count ? call->argument->values[frame.rows[n - 1]] : model_null;
}

void model_evaluate(const model_call *call, const model_rows *rows, model_value *results)
{
    model_rows sorted = *rows;
    model_sort(&sorted, call->order, call->order_count);
    model_sort(&sorted, call->partition, call->partition_count);
    for (size_t first = 0, end; first < sorted.count; first = end) {
        partition p = {.sorted.count = 0};
        for (end = first;
             end < sorted.count && !model_compare(call->partition, call->partition_count,
                                                  sorted.rows[first], sorted.rows[end]);
             end++) {
            size_t i = p.sorted.count++;
            p.sorted.rows[i] = sorted.rows[end];
            p.groups[i] =
                !i ? 1
                   : p.groups[i - 1] + (model_compare(call->order, call->order_count,
                                                      sorted.rows[end - 1], sorted.rows[end]) != 0);
        }
        for (size_t i = 0; i < p.sorted.count; i++) {
            model_call own = call_for(*call, p.sorted.rows[i]);
            results[p.sorted.rows[i]] = evaluate_row(&own, &p, i);
        }
    }
}
