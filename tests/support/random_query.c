#include "support/random_query.h"

#include "support/random_table.h"
#include "support/testing.h"

enum { DAY = 86400 };

static model_key random_key(size_t among)
{
    return (model_key){&random_columns[random_below(among)], one_in(3), one_in(2)};
}

static const char *name_of(const model_key *key)
{
    return ((const model_column *)must((void *)key->column))->name;
}

/* A column, or else a nested value that is NULL and is ordered as the column is. */
static const char *nested_if(bool is_nested, const char *name)
{
    return !is_nested
               ? name
               : text_of("if(%s IS NULL, NULL, array(named_struct('a', 'text', 'v', %s), NULL))",
                         name, name);
}

static void print_keys(FILE *sql, const char *null_order, const model_key *keys, size_t count)
{
    for (const model_key *key = keys; key < keys + count; key++) {
        bool usual = !strcmp(null_order, "first") ||
                     !strcmp(null_order, key->descending ? "largest" : "smallest");
        fprintf(sql, "%s%s%s%s", key > keys ? ", " : " ORDER BY ",
                nested_if(count > 1 && one_in(6), name_of(key)), key->descending ? " DESC" : "",
                key->nulls_first == usual ? ""
                : key->nulls_first        ? " NULLS FIRST"
                                          : " NULLS LAST");
    }
}

size_t random_keys(FILE *sql, const char *null_order, model_key *keys, size_t most)
{
    size_t count = random_below(most + 1);
    for (size_t i = 0; i < count; i++)
        keys[i] = random_key(RANDOM_COLUMNS);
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

static model_bound random_interval(FILE *sql, model_type type, int sign)
{
    int amount = (int)(random_distance() % 1000);
    if (one_in(3)) {
        bool years = one_in(8);
        fprintf(sql, "INTERVAL %d %s", amount % 5, years ? "YEARS" : "MONTHS");
        return (model_bound){MODEL_OFFSET, .months = sign * (amount % 5) * (years ? 12 : 1)};
    }
    bool days = one_in(2);
    fprintf(sql, "INTERVAL %d %s", amount, days ? "DAYS" : "HOURS");
    int hours = sign * amount * (days ? 24 : 1), whole = type == MODEL_DATE ? 0 : hours / 24;
    return (model_bound){MODEL_OFFSET, (spill_int128)(hours - 24 * whole) * 4 * 3600,
                         .days = whole};
}

static bool takes_varying_frame(const model_call *call)
{
    return !call->is_distinct && !strstr(call->function, "percentile") &&
           !model_is(call, "median") && !model_is(call, "mode");
}

static model_bound random_offset(FILE *sql, const model_call *call, int sign, bool is_end)
{
    model_type type = call->unit == MODEL_RANGE ? call->order[0].column->type : MODEL_INTEGER;
    if (type == MODEL_TIMESTAMP || (type == MODEL_DATE && one_in(2)))
        return random_interval(sql, type, sign);
    if (type == MODEL_INTEGER && takes_varying_frame(call) && one_in(6)) {
        size_t modulus = 1 + (size_t)random_distance() % 300;
        fprintf(sql, "id %% %zu", modulus);
        return (model_bound){MODEL_OFFSET, .quarters = (spill_int128)4 * sign, .modulus = modulus};
    }
    int64_t amount = random_distance();
    spill_int128 quarters = 4 * (spill_int128)amount * (type == MODEL_DATE ? DAY : 1);
    /* Between integers, a fraction is refused unless it reaches away from the row. */
    bool takes_fraction = type != MODEL_INTEGER || (sign * (amount % 1000) > 0) == is_end;
    if (call->unit == MODEL_RANGE && type != MODEL_DATE && one_in(3) && takes_fraction)
        fprintf(sql, "%.2f", (double)(quarters = amount % 1000) / 4);
    else
        fprintf(sql, "%lld", (long long)amount);
    return (model_bound){MODEL_OFFSET, .quarters = sign * quarters};
}

static model_bound random_bound(FILE *sql, const model_call *call, bool is_end)
{
    bool measurable =
        call->unit != MODEL_RANGE ||
        (call->order_count == 1 && call->order[0].column < random_columns + RANDOM_MEASURABLE);
    if (!measurable || one_in(3)) {
        bool unbounded = one_in(2);
        fputs(!unbounded ? "CURRENT ROW"
              : is_end   ? "UNBOUNDED FOLLOWING"
                         : "UNBOUNDED PRECEDING",
              sql);
        return (model_bound){.kind = unbounded ? MODEL_UNBOUNDED : MODEL_CURRENT};
    }
    bool preceding = one_in(4) == is_end;
    model_bound bound = random_offset(sql, call, preceding ? -1 : 1, is_end);
    fputs(preceding ? " PRECEDING" : " FOLLOWING", sql);
    return bound;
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
        call->partition[i] = random_key(one_in(2) ? 1 : RANDOM_COLUMNS);
        call->order[i] = random_key(one_in(2) ? RANDOM_MEASURABLE : RANDOM_COLUMNS);
        if (one_in(5)) /* Calendars have the most special cases. */
            call->order[i].column = &random_columns[RANDOM_MEASURABLE - 1];
    }
}

enum {
    NEEDS_WINDOW = 1,
    OFFSET = 2,
    IGNORE_NULLS = 4,
    DISTINCT = 8,
    PERCENT = 16,
    WITHIN = 32,
    BOOLEAN = 64,
    PICKS = 128, /* Its result is one of its first argument's values. */
    LIST = 256,
};

static const struct function {
    const char *name;
    size_t first, second; /* How many of the columns each argument may be. */
    unsigned traits;
} functions[] = {
#define ANY RANDOM_COLUMNS
#define NUMBER RANDOM_SUMMABLE
    {"row_number", 0, 0, NEEDS_WINDOW},
    {"rank", 0, 0, NEEDS_WINDOW},
    {"dense_rank", 0, 0, NEEDS_WINDOW},
    {"percent_rank", 0, 0, NEEDS_WINDOW},
    {"cume_dist", 0, 0, NEEDS_WINDOW},
    {"ntile", 0, 0, NEEDS_WINDOW | OFFSET},
    {"lag", ANY, 0, NEEDS_WINDOW | OFFSET | IGNORE_NULLS | PICKS},
    {"lead", ANY, 0, NEEDS_WINDOW | OFFSET | IGNORE_NULLS | PICKS},
    {"nth_value", ANY, 0, NEEDS_WINDOW | OFFSET | IGNORE_NULLS | PICKS},
    {"first_value", ANY, 0, IGNORE_NULLS | PICKS},
    {"last_value", ANY, 0, IGNORE_NULLS | PICKS},
    {"count", 0, 0, 0},
    {"count", ANY, 0, DISTINCT},
    {"count", ANY, ANY, DISTINCT},
    {"count_if", ANY, 0, BOOLEAN},
    {"sum", NUMBER, 0, DISTINCT},
    {"avg", NUMBER, 0, DISTINCT},
    {"min", ANY, 0, PICKS},
    {"max", ANY, 0, PICKS},
    {"min_by", ANY, ANY, PICKS},
    {"max_by", ANY, ANY, PICKS},
    {"mode", ANY, 0, PICKS},
    {"collect_list", RANDOM_INTEGERS, 0, LIST},
    {"collect_set", RANDOM_INTEGERS, 0, LIST},
    {"ewma", RANDOM_INTEGERS, 0, NEEDS_WINDOW | PERCENT},
    {"skewness", RANDOM_INTEGERS, 0, 0},
    {"kurtosis", RANDOM_INTEGERS, 0, 0},
    {"bool_and", ANY, 0, BOOLEAN},
    {"bool_or", ANY, 0, BOOLEAN},
    {"bit_and", RANDOM_INTEGERS, 0, 0},
    {"bit_or", RANDOM_INTEGERS, 0, 0},
    {"bit_xor", RANDOM_INTEGERS, 0, 0},
    {"stddev_samp", NUMBER, 0, 0},
    {"stddev_pop", NUMBER, 0, 0},
    {"var_samp", NUMBER, 0, 0},
    {"var_pop", NUMBER, 0, 0},
    {"covar_samp", NUMBER, NUMBER, 0},
    {"covar_pop", NUMBER, NUMBER, 0},
    {"corr", NUMBER, NUMBER, 0},
    {"regr_slope", NUMBER, NUMBER, 0},
    {"regr_intercept", NUMBER, NUMBER, 0},
    {"median", RANDOM_NUMBERS, 0, 0},
    {"percentile", RANDOM_NUMBERS, 0, PERCENT},
    {"percentile_approx", RANDOM_NUMBERS, 0, PERCENT},
    {"percentile_cont", RANDOM_NUMBERS, 0, PERCENT | WITHIN},
    {"percentile_disc", RANDOM_NUMBERS, 0, PERCENT | WITHIN},
};

/* Those with options have more ways to go wrong, so they come up more often. */
static const struct function *choose_function(bool has_window)
{
    for (;;) {
        const struct function *f = &RANDOM_OF(functions);
        if ((has_window || !(f->traits & NEEDS_WINDOW)) &&
            (f->traits & (IGNORE_NULLS | DISTINCT | LIST) || one_in(3)))
            return f;
    }
}

static void print_arguments(FILE *sql, const struct function *f, const model_call *call,
                            bool is_nested)
{
    const char *first = call->argument ? nested_if(is_nested, call->argument->name)
                        : f->traits    ? ""
                                       : "*";
    fprintf(sql, "%s(%s%s", f->name, call->is_distinct ? "DISTINCT " : "",
            f->traits & WITHIN ? "" : first);
    const char *comma = call->argument && !(f->traits & WITHIN) ? ", " : "";
    if (f->traits & OFFSET)
        fprintf(sql, "%s%lld", comma, (long long)call->n);
    if (call->modulus)
        fprintf(sql, " + id %% %zu", call->modulus);
    if (f->traits & PERCENT)
        fprintf(sql, "%s%.2f", comma, (double)call->n / 100);
    if (call->second)
        fprintf(sql, ", %s", call->second->name);
    fputs(!call->ignores_nulls ? ")" : one_in(2) ? " IGNORE NULLS)" : ") IGNORE NULLS", sql);
    if (f->traits & WITHIN)
        fprintf(sql, " WITHIN GROUP (ORDER BY %s%s)", first, call->descends ? " DESC" : "");
    if (call->filter)
        fprintf(sql, " FILTER (WHERE id %% %zu > 0)", call->filter);
}

/* `*ending` must follow the call and its window. */
static model_call random_function(FILE *sql, bool has_window, const char **ending)
{
    static const int64_t percentages[] = {0, 10, 25, 50, 70, 99, 100};
    const struct function *f = choose_function(has_window);
    model_call call = {f->name, .n = f->traits & PERCENT ? RANDOM_OF(percentages) : 50,
                       .unit = MODEL_RANGE};
    if (f->first)
        call.argument =
            &random_columns[f->traits & BOOLEAN ? RANDOM_COLUMNS - 1 : random_below(f->first)];
    if (f->second)
        call.second = &random_columns[random_below(f->second)];
    if (model_is(&call, "lag") || model_is(&call, "lead")) {
        call.n = random_distance() * (one_in(8) ? -1 : 1);
        call.second = one_in(3) ? call.argument : NULL;
    } else if (f->traits & OFFSET) {
        call.n = (int64_t)spill_max((size_t)random_distance(), 1);
    }
    if (f->traits & OFFSET && f->first && call.n < INT32_MAX && one_in(4))
        call.modulus = 1 + random_below(40);
    if (model_is(&call, "ewma"))
        call.n = 1 + (int64_t)random_below(60);
    call.is_distinct = f->traits & DISTINCT && !one_in(3);
    call.ignores_nulls = f->traits & IGNORE_NULLS && one_in(2);
    call.descends = f->traits & WITHIN && one_in(2);
    call.filter =
        !(f->traits & (NEEDS_WINDOW | IGNORE_NULLS)) && one_in(5) ? 1 + random_below(4) : 0;
    bool is_nested = f->traits & PICKS && !call.second && one_in(4);
    fputs(f->traits & LIST ? "aggregate(" : is_nested ? "get(" : "", sql);
    *ending = f->traits & LIST ? ", " MODEL_DIGEST ")" : is_nested ? ", 0).v" : "";
    print_arguments(sql, f, &call, is_nested);
    return call;
}

model_call random_aggregate(FILE *sql)
{
    const char *ending;
    model_call call = random_function(sql, false, &ending);
    fputs(ending, sql);
    return call;
}

model_call random_call(FILE *sql, const char *null_order, const model_call *earlier)
{
    static const char *const units[] = {"ROWS", "RANGE", "GROUPS"};
    static const char *const exclusions[] = {"NO OTHERS", "CURRENT ROW", "GROUP", "TIES"};
    const char *ending;
    model_call call = random_function(sql, true, &ending);
    call.end.kind = MODEL_CURRENT;
    choose_keys(&call, earlier);
    fputs(" OVER (", sql);
    for (size_t i = 0; i < call.partition_count; i++)
        fprintf(sql, "%s%s", i ? ", " : "PARTITION BY ",
                nested_if(one_in(8), name_of(&call.partition[i])));
    print_keys(sql, null_order, call.order, call.order_count);
    if (model_is(&call, "ewma"))
        call.unit = MODEL_ROWS;
    if (call.order_count ? !one_in(6) : one_in(2)) {
        call.unit = one_in(4) ? MODEL_RANGE : random_below(SPILL_COUNT(units));
        fprintf(sql, " %s BETWEEN ", units[call.unit]);
        call.start = random_bound(sql, &call, false);
        fputs(" AND ", sql);
        call.end = random_bound(sql, &call, true);
        if (one_in(2)) {
            call.exclusion = random_below(SPILL_COUNT(exclusions));
            fprintf(sql, " EXCLUDE %s", exclusions[call.exclusion]);
        }
    }
    fprintf(sql, ")%s", ending);
    return call;
}
