/* Seeded random queries against the naive model, some also with a fault, and others in rounds.
 * SPILLWAY_SEEDS=FIRST:COUNT runs other seeds, all of them both ways. */
#include "support/queries.h"
#include "support/random_input.h"
#include "support/random_query.h"
#include "support/random_table.h"
#include "support/rounds.h"

#include <errno.h>
#include <math.h>
#include <time.h>

enum { MAX_CALLS = 5 };

typedef struct {
    char *sql;
    model_rows rows; /* Those expected, in order. */
    bool is_ordered;
    size_t call_count;
    model_value results[MAX_CALLS][MODEL_MAX_ROWS];
} expectation;

static void input_for(FILE *sql, const char *null_order, const model_call *calls, expectation *out)
{
    for (size_t i = 0; i < out->call_count; i++)
        random_input_has_windows &= !strstr(calls[i].function, "collect_");
    random_input(sql, null_order, &out->rows);
    random_input_has_windows = true;
}

static void make_window_query(FILE *sql, const char *null_order, expectation *out)
{
    model_call calls[MAX_CALLS] = {0};
    fputs("SELECT id", sql);
    out->call_count = 1 + random_below(MAX_CALLS);
    for (size_t i = 0; i < out->call_count; i++) {
        fputs(",\n  ", sql);
        calls[i] = random_call(sql, null_order, i ? &calls[i - 1] : NULL);
    }

    input_for(sql, null_order, calls, out);
    for (size_t i = 0; i < out->call_count; i++)
        model_evaluate(&calls[i], &out->rows, out->results[i]);
    if (one_in(4)) {
        fputs(" QUALIFY id % 5 <> 1", sql);
        keep_ids(&out->rows, 5, 1, false);
    } else if (calls->partition_count && one_in(3)) {
        fputs(" QUALIFY ", sql);
        random_condition(sql, calls->partition[0].column, &out->rows);
    }
    out->is_ordered = random_order_and_limit(sql, null_order, &out->rows);
}

/* A group goes by the id of its first row. */
static void make_grouped_query(FILE *sql, const char *null_order, expectation *out)
{
    model_call calls[MAX_CALLS];
    fputs("SELECT first(id) AS id", sql);
    out->call_count = 1 + random_below(MAX_CALLS);
    for (size_t i = 0; i < out->call_count; i++) {
        fputs(",\n  ", sql);
        calls[i] = random_aggregate(sql);
    }
    input_for(sql, null_order, calls, out);
    model_key keys[MODEL_MAX_KEYS] = {0};
    size_t key_count = random_below(MODEL_MAX_KEYS), kept = 0;
    for (size_t k = 0; k < key_count; k++) {
        keys[k].column = &RANDOM_OF(random_columns);
        fprintf(sql, "%s%s", k ? ", " : " GROUP BY ", keys[k].column->name);
    }
    fputs(" HAVING count(*) > 0", sql);
    for (size_t i = 0; i < out->call_count; i++) {
        memcpy(calls[i].partition, keys, sizeof keys);
        calls[i].partition_count = key_count;
        model_evaluate(&calls[i], &out->rows, out->results[i]);
    }
    if (key_count && one_in(3)) {
        fputs(" AND ", sql);
        random_condition(sql, keys[0].column, &out->rows);
    }
    for (size_t i = 0, limit = random_below(2 * out->rows.count + 1); i < out->rows.count; i++) {
        size_t earlier = 0;
        while (earlier < kept &&
               model_compare(keys, key_count, out->rows.rows[earlier], out->rows.rows[i]))
            earlier++;
        if (earlier == kept)
            out->rows.rows[kept++] = out->rows.rows[i];
        if (kept == limit) {
            fprintf(sql, " LIMIT %zu", limit);
            break;
        }
    }
    out->rows.count = kept;
    out->is_ordered = false;
}

/* If `is_plain`, it reads the table as it is and leaves the rows in any order. */
static void make_top_query_of(FILE *sql, const char *null_order, bool is_plain, expectation *out)
{
    static const char *const rankings[] = {"row_number", "rank", "dense_rank"};
    model_call call = {RANDOM_OF(rankings), .partition_count = random_below(MODEL_MAX_KEYS)};
    fprintf(sql, "SELECT id, %s() OVER (", call.function);
    for (size_t k = 0; k < call.partition_count; k++) {
        call.partition[k].column = &RANDOM_OF(random_columns);
        fprintf(sql, "%s%s", k ? ", " : "PARTITION BY ", call.partition[k].column->name);
    }
    call.order_count = random_keys(sql, null_order, call.order, 2);
    fputs(") AS r", sql);
    if (is_plain)
        fputs(" FROM t", sql);
    else
        random_input(sql, null_order, &out->rows);
    model_evaluate(&call, &out->rows, *out->results);
    size_t places = 1 + random_below(one_in(2) ? 2 : 20), least = one_in(3) ? places : 1, kept = 0;
    if (least == places)
        fprintf(sql, " QUALIFY r = %zu", places);
    else if (one_in(2))
        fprintf(sql, " QUALIFY %zu > r", places + 1);
    else
        fprintf(sql, " QUALIFY r BETWEEN 1 AND %zu", places);
    for (size_t i = 0; i < out->rows.count; i++) {
        size_t row = out->rows.rows[i], place = (size_t)out->results[0][row].exact;
        if (place >= least && place <= places)
            out->rows.rows[kept++] = row;
    }
    out->rows.count = kept;
    out->call_count = 1;
    out->is_ordered = !is_plain && random_order_and_limit(sql, null_order, &out->rows);
}

static void make_top_query(FILE *sql, const char *null_order, expectation *out)
{
    make_top_query_of(sql, null_order, false, out);
}

typedef void query_maker(FILE *sql, const char *null_order, expectation *out);

static void make_any_query(FILE *sql, const char *null_order, expectation *out)
{
    (one_in(6)   ? make_grouped_query
     : one_in(8) ? make_top_query
                 : make_window_query)(sql, null_order, out);
}

static void make_query(query_maker *make, const char *null_order, size_t rows, expectation *out)
{
    size_t size;
    FILE *sql = must(open_memstream(&out->sql, &size));
    for (out->rows.count = 0; out->rows.count < rows; out->rows.count++)
        out->rows.rows[out->rows.count] = out->rows.count;
    make(sql, null_order, out);
    fclose(sql);
}

/* Takes a field and the character before it. */
static model_value take_field(const char **at)
{
    bool quoted = *++*at == '"';
    model_value field = {.is_null = **at == ',' || **at == '\n'};
    char *to = field.text;
    for (*at += quoted; quoted ? **at != '"' || *++*at == '"' : **at != ',' && **at != '\n'; ++*at)
        *to++ = **at;
    return field;
}

static bool matches(const model_value *field, const model_value *expected)
{
    if (field->is_null || expected->is_null)
        return field->is_null == expected->is_null;
    if (!expected->is_real)
        return strcmp(field->text, expected->text) == 0;
    double real = strtod(field->text, NULL);
    return real == expected->real || fabs(real - expected->real) <= expected->tolerance ||
           (isnan(real) && isnan(expected->real));
}

static void check_output(uint64_t seed, const expectation *expected, const char *output)
{
    bool wanted[MODEL_MAX_ROWS] = {0};
    for (size_t i = 0; i < expected->rows.count; i++)
        wanted[expected->rows.rows[i]] = true;
    const char *at = must(strchr(output, '\n'));
    size_t count = 0;
    for (; at[1]; count++) {
        size_t id = strtoul(take_field(&at).text, NULL, 10);
        if (!wanted[id] || (expected->is_ordered && id != expected->rows.rows[count]))
            fail_msg("seed %llu: row %zu has id %zu\n%s", (unsigned long long)seed, count, id,
                     expected->sql);
        wanted[id] = false;
        for (size_t c = 0; c < expected->call_count; c++) {
            model_value field = take_field(&at);
            const model_value *value = &expected->results[c][id];
            if (!matches(&field, value))
                fail_msg("seed %llu: id %zu, call %zu gave '%s', not '%s' or %g\n%s",
                         (unsigned long long)seed, id, c + 1, field.text, value->text, value->real,
                         expected->sql);
        }
    }
    assert_int_equal(count, expected->rows.count);
}

static spillway_query *configure(const char *null_order)
{
    static const char *const threads[] = {"1", "2", "4"}, *const caps[] = {"32MiB", "64MiB",
                                                                           "1GiB"};
    static const size_t morsels[] = {300, 1500, 8000}, block_rows[] = {1, 2, 5, 16, 64},
                        operator_memories[] = {1, 3000, 20000, 200000};
    static const uint64_t origins[] = {0, (UINT64_C(1) << 31) - 100, (UINT64_C(1) << 32) - 100};
    bool is_parquet = one_in(3); /* Its dictionaries fill the string dictionary. */
    if (is_parquet) {
        new_query("schema", random_schema, "output", "t.parquet", NULL);
        must_run("SELECT * FROM t");
        assert_int_equal(rename("t.parquet", "t.csv"), 0);
    }
    spillway_query *query =
        new_query("time-zone", getenv("TZ"), is_parquet ? "input-format" : "schema",
                  is_parquet ? "parquet" : random_schema, "null-order", null_order, "threads",
                  RANDOM_OF(threads), "spill-io", one_in(4) ? "auto" : "sync", NULL);
    if (!one_in(8))
        query->tuning.sizes = (sw_sizes){.morsel_bytes = RANDOM_OF(morsels),
                                         .block_rows = RANDOM_OF(block_rows),
                                         .io_bytes = 4096,
                                         .string_dictionary_bytes = one_in(2) ? 2048 : 0,
                                         .operator_memory = RANDOM_OF(operator_memories),
                                         .first_position = RANDOM_OF(origins)};
    query->tuning.always_fetches = is_parquet && !one_in(3);
    assert_int_equal(spillway_query_set(query, "memory", RANDOM_OF(caps)), SPILLWAY_OK);
    return query;
}

static void check_with_a_fault(uint64_t seed, spillway_query *query, const expectation *expected)
{
    static const spill_fault_site sites[] = {SPILL_FAULT_ALLOCATE, SPILL_FAULT_ALLOCATE,
                                             SPILL_FAULT_OPEN,     SPILL_FAULT_READ,
                                             SPILL_FAULT_WRITE,    SPILL_FAULT_FLIP};
    spill_faults faults = {RANDOM_OF(sites), .error = EIO, .persistent = one_in(2)};
    faults.spared =
        random_below((size_t)1 << random_below(faults.site == SPILL_FAULT_ALLOCATE ? 15 : 7));
    query->tuning.faults = &faults;
    remove("out.csv");
    spillway_status status = run_sql(expected->sql);
    query->tuning.faults = NULL;
    char *output = read_file("out.csv");
    if (status == SPILLWAY_OK)
        check_output(seed, expected, must(output));
    else if (status != SPILLWAY_FAILED || output || !spill_fault_fired(&faults))
        fail_msg("seed %llu: status %d, %s\n%s", (unsigned long long)seed, status,
                 spillway_query_error(query), expected->sql);
    free(output);
}

/* Leaves `*count` unless SPILLWAY_SEEDS gives one. Returns whether that is set. */
static bool choose_seeds(uint64_t *first, uint64_t *count)
{
    char *seeds = getenv("SPILLWAY_SEEDS");
    *first = seeds ? strtoull(seeds, &seeds, 10) : 0;
    *count = seeds && *seeds ? strtoull(seeds + 1, NULL, 10) : *count;
    return seeds;
}

/* Writes the table. Returns the option null-order. */
static const char *begin_seed(uint64_t seed, size_t *rows)
{
    static const char *const null_orders[] = {"smallest", "largest", "first", "last"};
    seed_random(seed);
    *rows = random_below(one_in(8) ? 4 : one_in(4) ? MODEL_MAX_ROWS : 120);
    const char *null_order = RANDOM_OF(null_orders);
    setenv("TZ", one_in(2) ? "UTC" : "America/Los_Angeles", true);
    tzset();
    write_random_table(*rows);
    return null_order;
}

static void random_queries_agree_with_the_model(void **state)
{
    (void)state;
    static expectation expected;
    uint64_t first, count = 1500;
    bool seeds = choose_seeds(&first, &count);
    uint64_t multi_pass = 0, spilled = 0;
    for (uint64_t seed = first; seed < first + count; seed++) {
        size_t rows;
        const char *null_order = begin_seed(seed, &rows);
        make_query(make_any_query, null_order, rows, &expected);
        spillway_query *query = configure(null_order);
        if (one_in(5)) {
            assert_int_equal(spillway_query_set(query, "keep-order", "true"), SPILLWAY_OK);
            expected.is_ordered = true;
        }
        if (seeds || seed % 4 == 0)
            check_with_a_fault(seed, query, &expected);
        check_output(seed, &expected, output_of(expected.sql));
        free(expected.sql);
        spilled += stat_of("spill_runs") > 0;
        multi_pass += stat_of("merge_passes") > stat_of("sorts");
    }
    assert_true(spilled >= count / 3);
    assert_true(multi_pass >= count / 8);
}

/* One call that needs a whole partition keeps the others from ranges too, so such are made rare. */
static model_call call_for_ranges(FILE *sql, const char *null_order, const model_call *earlier)
{
    static const char *const holistic[] = {"DISTINCT", "median",   "percentile",
                                           "mode",     "collect_", "id %"};
    for (;;) {
        char *text;
        size_t size;
        FILE *own = must(open_memstream(&text, &size));
        model_call call = random_call(own, null_order, earlier);
        fclose(own);
        bool is_kept = true;
        for (size_t i = 0; i < SPILL_COUNT(holistic); i++)
            is_kept &= !strstr(text, holistic[i]) || one_in(10);
        if (is_kept)
            fputs(text, sql);
        free(text);
        if (is_kept)
            return call;
    }
}

static void make_query_for_rounds(FILE *sql, const char *null_order, expectation *out)
{
    if (one_in(10)) {
        make_top_query_of(sql, null_order, true, out);
        return;
    }
    model_call calls[MAX_CALLS] = {0};
    out->call_count = 1 + random_below(one_in(2) ? 2 : MAX_CALLS);
    fputs("SELECT id", sql);
    for (size_t i = 0; i < out->call_count; i++) {
        fputs(",\n  ", sql);
        calls[i] = call_for_ranges(sql, null_order, i ? &calls[i - 1] : NULL);
    }
    fputs(" FROM t", sql);
    if (one_in(4)) {
        fputs(" WHERE id % 7 <> 2", sql);
        keep_ids(&out->rows, 7, 2, false);
    }
    for (size_t i = 0; i < out->call_count; i++)
        model_evaluate(&calls[i], &out->rows, out->results[i]);
    if (calls->partition_count && one_in(4)) {
        fputs(" QUALIFY ", sql);
        random_condition(sql, calls->partition[0].column, &out->rows);
    }
}

static void vary_sizes(spillway_query *query)
{
    static const size_t block_rows[] = {1, 3, 16, 0}, operator_memories[] = {3000, 200000, 0};
    query->tuning.sizes = (sw_sizes){.block_rows = RANDOM_OF(block_rows),
                                     .io_bytes = 4096,
                                     .operator_memory = RANDOM_OF(operator_memories)};
    query->threads = one_in(8) ? 3 : 1;
}

static void random_queries_agree_in_rounds(void **state)
{
    (void)state;
    static expectation expected;
    uint64_t first, count = 400, ranged = 0, with_empty_ranges = 0;
    choose_seeds(&first, &count);
    for (uint64_t seed = first; seed < first + count; seed++) {
        size_t rows;
        const char *null_order = begin_seed(seed, &rows);
        make_query(make_query_for_rounds, null_order, rows, &expected);
        new_query("schema", random_schema, "time-zone", getenv("TZ"), "output", "t.parquet", NULL);
        must_run("SELECT * FROM t");
        size_t tasks = 1 + random_below(one_in(3) ? 50 : 8);
        rounds_host host = {
            "'t.parquet'",
            (const char *[]){"time-zone", getenv("TZ"), "null-order", null_order, NULL},
            {tasks, one_in(4) ? 3 * tasks + 1 : tasks, 1 + random_below(4)},
            .prepare = vary_sizes};
        if (run_in_rounds(&host, expected.sql) != SPILLWAY_OK)
            fail_msg("seed %llu: %s\n%s", (unsigned long long)seed, host.error, expected.sql);
        check_output(seed, &expected, host.output);
        ranged += host.summaries && !*host.warnings;
        with_empty_ranges += host.summaries && !*host.warnings && host.empty_tasks;
        free(host.output);
        free(expected.sql);
    }
    assert_true(ranged >= count / 4);
    assert_true(with_empty_ranges >= count / 20);
}

int main(void)
{
    const struct CMUnitTest tests[] = {with_query(random_queries_agree_with_the_model),
                                       with_query(random_queries_agree_in_rounds)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
