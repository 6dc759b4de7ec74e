/* The oracle's aggregates, each from its textbook definition. */
#include "support/model.h"

#include <math.h>

static double real_at(const model_column *column, size_t row)
{
    const model_value *value = &column->values[row];
    if (column->type == MODEL_REAL)
        return value->real;
    return (double)((long double)value->exact / (column->type == MODEL_DECIMAL ? 100 : 1));
}

static model_value near(long double real, long double scale)
{
    return (model_value){
        .is_real = true, .real = (double)real, .tolerance = (double)(1e-11 * fabsl(scale))};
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
    if (model_is(call, "sum"))
        return type == MODEL_REAL ? model_real(real)
                                  : model_exact(exact, type == MODEL_DECIMAL ? 2 : 0);
    if (type != MODEL_DECIMAL)
        return model_real((type == MODEL_REAL ? real : (double)exact) / (double)count);
    return model_exact((exact * 20000 + (exact < 0 ? -count : count)) / (2 * count), 6);
}

static model_value extreme(const model_call *call, const model_rows *values)
{
    const model_key key = {call->second ? call->second : call->argument,
                           strstr(call->function, "max") || model_is(call, "bool_or"), false};
    size_t best = values->rows[0];
    for (size_t i = 1; i < values->count; i++)
        if (model_compare(&key, 1, values->rows[i], best) < 0)
            best = values->rows[i];
    return call->argument->values[best];
}

static model_value bits(const model_call *call, const model_rows *values)
{
    spill_int128 result = -(spill_int128)model_is(call, "bit_and");
    for (size_t i = 0; i < values->count; i++) {
        spill_int128 value = call->argument->values[values->rows[i]].exact;
        result = model_is(call, "bit_and")  ? result & value
                 : model_is(call, "bit_or") ? result | value
                                            : result ^ value;
    }
    return model_exact(result, 0);
}

static long double mean_of(const model_column *column, const model_rows *values)
{
    long double origin = real_at(column, values->rows[0]), sum = 0;
    for (size_t i = 0; i < values->count; i++)
        sum += real_at(column, values->rows[i]) - origin;
    return origin + sum / (long double)values->count;
}

static long double products(const model_column *a, const model_column *b, const model_rows *values)
{
    long double mean_a = mean_of(a, values), mean_b = mean_of(b, values), sum = 0;
    for (size_t i = 0; i < values->count; i++)
        sum += (real_at(a, values->rows[i]) - mean_a) * (real_at(b, values->rows[i]) - mean_b);
    return sum;
}

static model_value spread(const model_call *call, const model_rows *values)
{
    const model_column *y = call->argument, *x = call->second ? call->second : y;
    long double xy = products(x, y, values), xx = products(x, x, values),
                yy = products(y, y, values);
    long double scale = sqrtl(xx * yy),
                divisor = (long double)(values->count - !strstr(call->function, "_pop"));
    if (model_is(call, "corr"))
        return xx == 0 || yy == 0 ? model_null : near(xy / scale, 1);
    if (strstr(call->function, "regr_") && xx == 0)
        return model_null;
    if (model_is(call, "regr_slope"))
        return near(xy / xx, scale / xx);
    if (model_is(call, "regr_intercept"))
        return near(mean_of(y, values) - xy / xx * mean_of(x, values),
                    fabsl(mean_of(y, values)) +
                        scale / xx * (fabsl(mean_of(x, values)) + sqrtl(xx)));
    if (divisor == 0)
        return model_null;
    return strstr(call->function, "stddev") ? near(sqrtl(xy / divisor), sqrtl(xy / divisor))
                                            : near(xy / divisor, scale / divisor);
}

static model_value quantile(const model_call *call, model_rows *values)
{
    model_sort(values, &(model_key){call->argument, call->descends, false}, 1);
    size_t rank = 0;
    while (100 * (rank + 1) < (size_t)call->n * values->count)
        rank++;
    if (model_is(call, "percentile_approx"))
        return call->argument->values[values->rows[rank]];
    if (model_is(call, "percentile_disc"))
        return near(real_at(call->argument, values->rows[rank]),
                    real_at(call->argument, values->rows[rank]));
    double position = (double)(values->count - 1) * ((double)call->n / 100),
           weight = position - floor(position);
    double low = real_at(call->argument, values->rows[(size_t)position]);
    double high = real_at(call->argument, values->rows[(size_t)ceil(position)]);
    return near(low == high ? low : (1 - weight) * low + weight * high, fabs(low) + fabs(high));
}

static model_value shape(const model_call *call, const model_rows *values)
{
    long double mean = mean_of(call->argument, values), count = (long double)values->count, sum = 0;
    long double deviation = sqrtl(products(call->argument, call->argument, values) / count);
    int power = model_is(call, "skewness") ? 3 : 4;
    if (deviation == 0)
        return model_null;
    for (size_t i = 0; i < values->count; i++)
        sum += powl((real_at(call->argument, values->rows[i]) - mean) / deviation, power);
    return near(sum / count - (power == 4 ? 3 : 0), 100 * count);
}

static model_value most_frequent(const model_call *call, model_rows *values)
{
    const model_key key = {.column = call->argument};
    size_t best = 0, most = 0;
    model_sort(values, &key, 1);
    for (size_t i = 0, run = 0; i < values->count; i++) {
        run = i && !model_compare(&key, 1, values->rows[i - 1], values->rows[i]) ? run + 1 : 1;
        if (run > most) {
            best = values->rows[i];
            most = run;
        }
    }
    return call->argument->values[best];
}

/* What MODEL_DIGEST makes of the list. */
static model_value digest(const model_call *call, const model_rows *values)
{
    const model_key key = {.column = call->argument};
    spill_int128 hash = 1;
    for (size_t i = 0; i < values->count; i++) {
        size_t first = model_is(call, "collect_set") ? 0 : i;
        while (model_compare(&key, 1, values->rows[first], values->rows[i]))
            first++;
        if (first == i)
            hash = (31 * hash + call->argument->values[values->rows[i]].exact % 1009) % 1000003;
    }
    return model_exact(hash, 0);
}

/* Keeps one row for each different value, or pair of values. */
static void deduplicate(const model_call *call, model_rows *values)
{
    const model_key keys[] = {{.column = call->argument}, {.column = call->second}};
    size_t key_count = call->second ? 2 : 1, kept = 0;
    model_sort(values, keys, key_count);
    for (size_t i = 0; i < values->count; i++)
        if (!kept || model_compare(keys, key_count, values->rows[kept - 1], values->rows[i]))
            values->rows[kept++] = values->rows[i];
    values->count = kept;
}

model_value model_aggregate(const model_call *call, const model_rows *frame)
{
    const char *name = call->function;
    model_rows values = {.count = 0};
    for (const size_t *row = frame->rows; row < frame->rows + frame->count; row++)
        if ((!call->argument || strstr(name, "_by") || !call->argument->values[*row].is_null) &&
            (!call->second || !call->second->values[*row].is_null) &&
            (!call->argument || !model_is(call, "count_if") || call->argument->values[*row].exact))
            values.rows[values.count++] = *row;
    if (call->argument && call->is_distinct)
        deduplicate(call, &values);
    if (strstr(name, "count"))
        return model_exact((spill_int128)values.count, 0);
    if (call->argument && strstr(name, "collect_"))
        return digest(call, &values);
    if (!values.count || !call->argument)
        return model_null;
    if (model_is(call, "mode"))
        return most_frequent(call, &values);
    if (model_is(call, "skewness") || model_is(call, "kurtosis"))
        return shape(call, &values);
    if (model_is(call, "sum") || model_is(call, "avg"))
        return total(call, &values);
    if (strstr(name, "bit_"))
        return bits(call, &values);
    if (strstr(name, "percentile") || model_is(call, "median"))
        return quantile(call, &values);
    return strstr(name, "min") || strstr(name, "max") || strstr(name, "bool_")
               ? extreme(call, &values)
               : spread(call, &values);
}
