#include "support/model.h"

#include <math.h>

#define SIGN(a, b) (((a) > (b)) - ((a) < (b)))

static const model_value null_value = {.is_null = true};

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

static model_value real_value(double real)
{
    return (model_value){.is_real = true, .real = real};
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

static int compare_rows(const model_key *keys, size_t count, size_t a, size_t b)
{
    for (const model_key *key = keys; key < keys + count; key++) {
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
        for (; at > 0 && compare_rows(keys, key_count, rows->rows[at - 1], row) > 0; at--)
            rows->rows[at] = rows->rows[at - 1];
        rows->rows[at] = row;
    }
}

/* Whether the partition's row `j` lies before, at or after row `i`'s bound. */
static int side_of_bound(const model_call *call, const model_bound *bound,
                         const model_rows *partition, size_t i, size_t j)
{
    if (!call->is_range)
        return SIGN(4 * (spill_int128)j, 4 * (spill_int128)i + bound->quarters);
    const model_key *key = call->order;
    size_t own_row = partition->rows[i], other_row = partition->rows[j];
    if (bound->kind == MODEL_CURRENT || key->column->values[own_row].is_null ||
        key->column->values[other_row].is_null)
        return compare_rows(call->order, call->order_count, other_row, own_row);
    const model_value *own = &key->column->values[own_row],
                      *other = &key->column->values[other_row];
    int direction = key->descending ? -1 : 1;
    if (key->column->type == MODEL_REAL)
        return direction *
               compare_reals(other->real, own->real + direction * (double)bound->quarters / 4);
    spill_int128 offset = bound->quarters * (key->column->type == MODEL_DECIMAL ? 100 : 1);
    return direction * SIGN(4 * other->exact, 4 * own->exact + direction * offset);
}

static model_rows frame_of(const model_call *call, const model_rows *partition, size_t i)
{
    model_rows frame = {.count = 0};
    for (size_t j = 0; j < partition->count; j++)
        if ((call->start.kind == MODEL_UNBOUNDED ||
             side_of_bound(call, &call->start, partition, i, j) >= 0) &&
            (call->end.kind == MODEL_UNBOUNDED ||
             side_of_bound(call, &call->end, partition, i, j) <= 0))
            frame.rows[frame.count++] = partition->rows[j];
    return frame;
}

static bool is(const model_call *call, const char *function)
{
    return strcmp(call->function, function) == 0;
}

static model_value total(const model_call *call, const model_rows *values)
{
    spill_int128 exact = 0, count = (spill_int128)values->count;
    double real = 0;
    for (size_t i = 0; i < values->count; i++) {
        exact += call->argument->values[values->rows[i]].exact;
        real += call->argument->values[values->rows[i]].real;
    }
    model_type type = call->argument->type;
    if (is(call, "sum"))
        return type == MODEL_REAL ? real_value(real)
                                  : model_exact(exact, type == MODEL_DECIMAL ? 2 : 0);
    if (type != MODEL_DECIMAL)
        return real_value((type == MODEL_REAL ? real : (double)exact) / (double)count);
    return model_exact((exact * 20000 + (exact < 0 ? -count : count)) / (2 * count), 6);
}

static model_value aggregate(const model_call *call, const model_rows *frame)
{
    model_rows values = {.count = 0};
    for (size_t i = 0; i < frame->count; i++)
        if (!call->argument || !call->argument->values[frame->rows[i]].is_null)
            values.rows[values.count++] = frame->rows[i];
    if (is(call, "count"))
        return model_exact((spill_int128)values.count, 0);
    if (!values.count || !call->argument)
        return null_value;
    if (is(call, "sum") || is(call, "avg"))
        return total(call, &values);
    const model_key key = {call->argument, is(call, "max"), false};
    size_t best = values.rows[0];
    for (size_t i = 1; i < values.count; i++)
        if (compare_rows(&key, 1, values.rows[i], best) < 0)
            best = values.rows[i];
    return call->argument->values[best];
}

static size_t bucket_of(size_t i, size_t rows, size_t buckets)
{
    size_t bucket = 0;
    for (size_t dealt = 0; dealt <= i; bucket++)
        dealt += rows / buckets + (bucket < rows % buckets);
    return bucket;
}

static model_value ranking(const model_call *call, const model_rows *partition, size_t i)
{
    size_t before = 0, through = 0, groups = 0, rows = partition->count;
    for (size_t j = 0; j < rows; j++) {
        int order =
            compare_rows(call->order, call->order_count, partition->rows[j], partition->rows[i]);
        before += order < 0;
        through += order <= 0;
        groups += order <= 0 && (!j || compare_rows(call->order, call->order_count,
                                                    partition->rows[j - 1], partition->rows[j]));
    }
    if (is(call, "percent_rank"))
        return real_value(rows > 1 ? (double)before / (double)(rows - 1) : 0);
    if (is(call, "cume_dist"))
        return real_value((double)through / (double)rows);
    if (is(call, "ntile"))
        return model_exact((spill_int128)bucket_of(i, rows, (size_t)call->n), 0);
    return model_exact((spill_int128)(is(call, "rank")         ? before + 1
                                      : is(call, "dense_rank") ? groups
                                                               : i + 1),
                       0);
}

static model_value evaluate_row(const model_call *call, const model_rows *partition, size_t i)
{
    if (!call->argument && !is(call, "count"))
        return ranking(call, partition, i);
    if (call->argument && (is(call, "lag") || is(call, "lead"))) {
        spill_int128 target = (spill_int128)i + (is(call, "lag") ? -call->n : call->n);
        if (target >= 0 && target < (spill_int128)partition->count)
            return call->argument->values[partition->rows[(size_t)target]];
        return call->fallback ? call->fallback->values[partition->rows[i]] : null_value;
    }
    model_rows frame = frame_of(call, partition, i);
    if (!call->argument || !strstr(call->function, "_value"))
        return aggregate(call, &frame);
    size_t n = is(call, "first_value") ? 1 : is(call, "last_value") ? frame.count : (size_t)call->n;
    return n && n <= frame.count ? call->argument->values[frame.rows[n - 1]] : null_value;
}

void model_evaluate(const model_call *call, const model_rows *rows, model_value *results)
{
    model_rows sorted = *rows;
    model_sort(&sorted, call->order, call->order_count);
    for (size_t r = 0; r < sorted.count; r++) {
        model_rows partition = {.count = 0};
        size_t own = 0;
        for (size_t j = 0; j < sorted.count; j++) {
            if (j == r)
                own = partition.count;
            if (compare_rows(call->partition, call->partition_count, sorted.rows[j],
                             sorted.rows[r]) == 0)
                partition.rows[partition.count++] = sorted.rows[j];
        }
        results[sorted.rows[r]] = evaluate_row(call, &partition, own);
    }
}
