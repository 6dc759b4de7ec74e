#include "support/random_query.h"

#include <math.h>
#include <time.h>

enum { DAY = 86400 };

const char random_schema[] = "g INT, k BIGINT, e BIGINT, m DECIMAL(30,2), p DECIMAL(9,2), x "
                             "DOUBLE, s VARCHAR, d DATE, ts TIMESTAMP";

/* `e` holds extremes, so it is never summed. */
static model_column columns[] = {
    {.name = "g", .type = MODEL_INTEGER}, {.name = "k", .type = MODEL_INTEGER},
    {.name = "m", .type = MODEL_DECIMAL}, {.name = "p", .type = MODEL_DECIMAL},
    {.name = "x", .type = MODEL_REAL},    {.name = "e", .type = MODEL_INTEGER},
    {.name = "d", .type = MODEL_DATE},    {.name = "ts", .type = MODEL_TIMESTAMP},
    {.name = "s", .type = MODEL_STRING}};
enum { SUMMABLE = 5, MEASURABLE = 8 };

static model_value random_moment(model_type type, int64_t step)
{
    model_value value = {.exact = type == MODEL_DATE ? step * DAY
                                                     : 1700000000 + step * 7 * 3600 + (step & 1)};
    struct tm fields;
    gmtime_r(&(time_t){(time_t)value.exact}, &fields);
    strftime(value.text, sizeof value.text, type == MODEL_DATE ? "%F" : "%F %T", &fields);
    return value;
}

static model_value random_value(const model_column *column, size_t distinct)
{
    static const double specials[] = {NAN, INFINITY, -INFINITY, -0.0};
    static const char *const prefixes[] = {"", "a", "a long prefix that many share, \"quoted\"\n",
                                           "\xC3\xA9"};
    int64_t step = (int64_t)random_below(distinct) - (int64_t)distinct / 3;
    model_value value = {0};
    switch (column->type) {
    case MODEL_INTEGER:
        if (*column->name == 'e')
            return model_exact(step < 0 ? INT64_MIN - (step + 1) : INT64_MAX - step, 0);
        return model_exact(*column->name == 'g' ? step % 4 : step, 0);
    case MODEL_DECIMAL:
        return model_exact(
            step * 37 + (*column->name == 'm' ? (spill_int128)(step % 2) * INT64_MAX * 1000 : 0),
            2);
    case MODEL_REAL: /* Quarters, so that sums are exact in any order. */
        value = (model_value){.is_real = true,
                              .real = one_in(60) ? RANDOM_OF(specials) : (double)step / 4};
        snprintf(value.text, sizeof value.text, "%.2f", value.real);
        return value;
    case MODEL_STRING:
        snprintf(value.text, sizeof value.text, "%s%.0d", prefixes[step & 3], (int)step / 4);
        return value;
    default:
        return random_moment(column->type, step);
    }
}

static void write_field(FILE *file, const model_value *value, bool quoted)
{
    fputs(quoted && !value->is_null ? ",\"" : ",", file);
    for (const char *c = value->text; *c; c++)
        fprintf(file, *c == '"' ? "\"%c" : "%c", *c);
    if (quoted && !value->is_null)
        fputc('"', file);
}

void write_random_table(size_t rows)
{
    static const size_t distincts[] = {1, 3, 12, 60, 1000}, null_percents[] = {0, 0, 15, 90};
    FILE *file = must(fopen("t.csv", "w"));
    fputs("id", file);
    for (model_column *column = columns; column < columns + SPILL_COUNT(columns); column++) {
        size_t distinct = RANDOM_OF(distincts), null_percent = RANDOM_OF(null_percents);
        for (size_t row = 0; row < rows; row++)
            column->values[row] = random_below(100) < null_percent ? (model_value){.is_null = true}
                                                                   : random_value(column, distinct);
        fprintf(file, ",%s", column->name);
    }
    for (size_t row = 0; row < rows; row++) {
        fprintf(file, "\n%zu", row);
        for (size_t c = 0; c < SPILL_COUNT(columns); c++)
            write_field(file, &columns[c].values[row],
                        columns[c].type == MODEL_STRING || one_in(20));
    }
    assert_int_equal(fclose(file), 0);
}

static model_key random_key(size_t among)
{
    return (model_key){&columns[random_below(among)], one_in(3), one_in(2)};
}

static void print_keys(FILE *sql, const char *null_order, const model_key *keys, size_t count)
{
    for (const model_key *key = keys; key < keys + count; key++) {
        bool usual = !strcmp(null_order, "first") ||
                     !strcmp(null_order, key->descending ? "largest" : "smallest");
        fprintf(sql, "%s%s%s%s", key > keys ? ", " : " ORDER BY ", key->column->name,
                key->descending ? " DESC" : "",
                key->nulls_first == usual ? ""
                : key->nulls_first        ? " NULLS FIRST"
                                          : " NULLS LAST");
    }
}

size_t random_keys(FILE *sql, const char *null_order, model_key *keys, size_t most)
{
    size_t count = random_below(most + 1);
    for (size_t i = 0; i < count; i++)
        keys[i] = random_key(SPILL_COUNT(columns));
    print_keys(sql, null_order, keys, count);
    return count;
}

static int64_t random_distance(void)
{
    static const int64_t far[] = {INT32_MAX, (int64_t)UINT32_MAX + 2, INT64_MAX};
    return one_in(12) ? RANDOM_OF(far)
                      : (int64_t)random_below(one_in(2)   ? 4
                                              : one_in(2) ? 30
                                                          : 300);
}

static model_bound random_bound(FILE *sql, const model_call *call, bool is_end)
{
    bool measurable =
        !call->is_range || (call->order_count == 1 && call->order[0].column->type != MODEL_STRING);
    if (!measurable || one_in(2)) {
        bool unbounded = one_in(2);
        fputs(!unbounded ? "CURRENT ROW"
              : is_end   ? "UNBOUNDED FOLLOWING"
                         : "UNBOUNDED PRECEDING",
              sql);
        return (model_bound){unbounded ? MODEL_UNBOUNDED : MODEL_CURRENT, 0};
    }
    model_type type = call->is_range ? call->order[0].column->type : MODEL_INTEGER;
    int64_t amount = random_distance();
    spill_int128 quarters = 4 * (spill_int128)amount;
    if (type == MODEL_TIMESTAMP || (type == MODEL_DATE && one_in(2))) {
        bool days = one_in(2);
        fprintf(sql, "INTERVAL %d %s", (int)(amount % 1000), days ? "DAYS" : "HOURS");
        quarters = (spill_int128)(amount % 1000) * 4 * (days ? DAY : 3600);
    } else if (call->is_range && type != MODEL_DATE && one_in(3)) {
        quarters = amount % 1000;
        fprintf(sql, "%.2f", (double)quarters / 4);
    } else {
        fprintf(sql, "%lld", (long long)amount);
        quarters *= type == MODEL_DATE ? DAY : 1;
    }
    bool preceding = one_in(4) == is_end;
    fputs(preceding ? " PRECEDING" : " FOLLOWING", sql);
    return (model_bound){MODEL_OFFSET, preceding ? -quarters : quarters};
}

static void choose_keys(model_call *call, const model_call *earlier)
{
    if (earlier && !one_in(3)) { /* Some leading keys of the earlier call, split anew. */
        model_key keys[2 * MODEL_MAX_KEYS];
        memcpy(keys, earlier->partition, sizeof earlier->partition);
        memcpy(keys + earlier->partition_count, earlier->order, sizeof earlier->order);
        size_t count = earlier->partition_count + earlier->order_count;
        count -= count && one_in(3);
        call->partition_count =
            spill_min(one_in(3) ? random_below(MODEL_MAX_KEYS) : earlier->partition_count, count);
        call->order_count = spill_min(count - call->partition_count, MODEL_MAX_KEYS);
        memcpy(call->partition, keys, sizeof call->partition);
        memcpy(call->order, keys + call->partition_count, sizeof call->order);
        return;
    }
    call->partition_count = one_in(2) ? 0 : 1 + one_in(4);
    call->order_count = one_in(6) ? 0 : 1 + one_in(4);
    for (size_t i = 0; i < MODEL_MAX_KEYS; i++) {
        call->partition[i] = random_key(one_in(2) ? 1 : SPILL_COUNT(columns));
        call->order[i] = random_key(one_in(2) ? MEASURABLE : SPILL_COUNT(columns));
    }
}

static void random_function(FILE *sql, model_call *call)
{
    static const char *const rankings[] = {"row_number",   "rank",      "dense_rank",
                                           "percent_rank", "cume_dist", "ntile"};
    static const char *const others[] = {"lag",   "lead", "first_value", "last_value", "nth_value",
                                         "count", "sum",  "avg",         "min",        "max"};
    bool ranks = one_in(4);
    const char *name = call->function = ranks ? RANDOM_OF(rankings) : RANDOM_OF(others);
    bool shifts = !strcmp(name, "lag") || !strcmp(name, "lead"),
         sums = !strcmp(name, "sum") || !strcmp(name, "avg");
    if (!ranks && (strcmp(name, "count") != 0 || one_in(2)))
        call->argument = &columns[random_below(sums ? SUMMABLE : SPILL_COUNT(columns))];
    fprintf(sql, "%s(%s", name, call->argument ? call->argument->name : ranks ? "" : "*");
    call->n = shifts ? random_distance() * (one_in(8) ? -1 : 1)
                     : (int64_t)spill_max((size_t)random_distance(), 1);
    if (shifts || !strcmp(name, "nth_value") || !strcmp(name, "ntile"))
        fprintf(sql, "%s%lld", ranks ? "" : ", ", (long long)call->n);
    if (shifts && call->argument && one_in(3)) {
        call->fallback = call->argument;
        fprintf(sql, ", %s", call->fallback->name);
    }
    fputs(")", sql);
}

model_call random_call(FILE *sql, const char *null_order, const model_call *earlier)
{
    model_call call = {.is_range = true, .end.kind = MODEL_CURRENT};
    random_function(sql, &call);
    choose_keys(&call, earlier);
    fputs(" OVER (", sql);
    for (size_t i = 0; i < call.partition_count; i++)
        fprintf(sql, "%s%s", i ? ", " : "PARTITION BY ", call.partition[i].column->name);
    print_keys(sql, null_order, call.order, call.order_count);
    if (!one_in(6)) {
        call.is_range = one_in(2);
        fputs(call.is_range ? " RANGE BETWEEN " : " ROWS BETWEEN ", sql);
        call.start = random_bound(sql, &call, false);
        fputs(" AND ", sql);
        call.end = random_bound(sql, &call, true);
    }
    fputs(")", sql);
    return call;
}
