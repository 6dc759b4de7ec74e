#include "support/queries.h"

#include <errno.h>

/* ends(x) is 1000 times the first value, plus the last, plus a million for each. So it tells if
 * states were combined out of order, twice or not at all. */
typedef struct {
    int64_t first, last, count;
    char unused[SPILLWAY_MAX_AGGREGATE_STATE - 3 * sizeof(int64_t)];
} ends;

static void combine_ends(void *state, const void *later)
{
    ends *a = state;
    const ends *b = later;
    a->first = a->count ? a->first : b->first;
    a->last = b->count ? b->last : a->last;
    a->count += b->count;
}

static void add_to_ends(void *state, const spillway_value *arguments)
{
    combine_ends(state, &(ends){arguments->integer, arguments->integer, .count = 1});
}

static void add_length_to_ends(void *state, const spillway_value *arguments)
{
    int64_t value = (int64_t)arguments[0].text.length + (int64_t)arguments[1].decimal.low;
    add_to_ends(state, &(spillway_value){.integer = value});
}

static bool finish_ends(const void *state, spillway_value *result)
{
    const ends *e = state;
    *result = (spillway_value){.integer = e->first * 1000 + e->last + e->count * 1000000,
                               .is_null = !e->count};
    return e->last >= 0;
}

static const spillway_aggregate aggregates[] = {
    {"ends", "BIGINT", "BIGINT", offsetof(ends, unused), NULL, add_to_ends, combine_ends,
     finish_ends},
    {"wide_ends", "BIGINT", "BIGINT", sizeof(ends), NULL, add_to_ends, combine_ends, finish_ends},
    {"small_ends", "BIGINT", "SMALLINT", sizeof(ends), NULL, add_to_ends, combine_ends,
     finish_ends},
    {"text_ends", "VARCHAR, DECIMAL(5,1)", "BIGINT", sizeof(ends), NULL, add_length_to_ends,
     combine_ends, finish_ends}};

static int open_partitions;

static void repeat_rows(spillway_call *call, const spillway_batch *batch)
{
    bool *is_open = call->state;
    open_partitions += !*is_open;
    *is_open = true;
    for (uint64_t row = batch->first; row < batch->end; row++) {
        int64_t times = call->argument(batch, row, 0).integer;
        if (times < 0)
            call->set_error(call, "the count is negative");
        for (int64_t i = 0; i < times; i++) {
            const char *label =
                text_of("copy %lld of row %llu", (long long)i, (unsigned long long)row);
            if (!call->emit(call, batch, row, &(spillway_value){.text = {label, strlen(label)}}))
                return;
        }
    }
}

static void close_partition(void *state)
{
    open_partitions -= *(bool *)state;
}

/* Gives the rows last first, each with the argument of its mirror image. */
static void reverse_rows(spillway_call *call, uint64_t rows)
{
    for (uint64_t row = 0; row < rows; row++) {
        const spillway_batch *near = call->read(call, 0, row),
                             *far = call->read(call, 1, rows - 1 - row);
        spillway_value value = near && far ? call->argument(near, row, 0) : (spillway_value){0};
        if (!far || !call->emit(call, far, rows - 1 - row, &value))
            return;
    }
}

static void pass_over(spillway_call *call, const spillway_batch *batch)
{
    (void)call, (void)batch;
}

static void count_rows(spillway_call *call, uint64_t rows)
{
    call->emit(call, NULL, 0, &(spillway_value){.integer = (int64_t)rows});
}

static void read_too_far(spillway_call *call, uint64_t rows)
{
    assert_null(call->read(call, 0, rows));
}

static const spillway_table_function table_functions[] = {
    {"repeat_rows", "BIGINT", "label VARCHAR", true, true, sizeof(bool), repeat_rows, NULL,
     close_partition},
    {"reverse_rows", "VARCHAR", "mirror VARCHAR", true, .finish = reverse_rows},
    {"false_order", "VARCHAR", "mirror VARCHAR", true, true, .finish = reverse_rows},
    {"count_rows", NULL, "n TINYINT", false, true, .batch = pass_over, .finish = count_rows},
    {"count_held", NULL, "n BIGINT", false, true, .finish = count_rows},
    {"read_too_far", .keeps_columns = true, .finish = read_too_far}};

static const spillway_extension extension = {SPILLWAY_EXTENSION_VERSION, aggregates,
                                             SPILL_COUNT(aggregates), table_functions,
                                             SPILL_COUNT(table_functions)};

static spillway_query *extended_query(bool is_tiny)
{
    spillway_query *query = new_query(NULL);
    assert_int_equal(spillway_query_add_extension(query, &extension), SPILLWAY_OK);
    if (is_tiny)
        make_tiny(query);
    return query;
}

static void assert_same_results(const char *sql, const char *plain)
{
    char *copy = must(strdup(sql)), *expected = must(strdup(rows_of(plain)));
    assert_true(strlen(expected) > 0);
    assert_string_equal(rows_of(copy), expected);
    free(expected);
    free(copy);
}

static const char numbers[] =
    "(SELECT id, id % 3 k, id * 37 % 101 o, nullif(id * 53 % 997 % 11, 3) x FROM range(700))";

static void an_aggregate_gets_every_frame_in_order(void **state)
{
    (void)state;
    static const char *const frames[] = {
        "",
        "ROWS BETWEEN 3 PRECEDING AND 2 FOLLOWING",
        "ROWS BETWEEN 150 PRECEDING AND 20 PRECEDING",
        "ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING",
        "ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING",
        "ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING EXCLUDE CURRENT ROW",
        "RANGE BETWEEN 30 PRECEDING AND 5 FOLLOWING EXCLUDE TIES",
        "GROUPS BETWEEN 2 PRECEDING AND 40 FOLLOWING EXCLUDE GROUP"};
    static const char format[] =
        "SELECT %s FROM %s WINDOW w AS (PARTITION BY k ORDER BY o %s) ORDER BY id";
    for (size_t i = 0; i < 4 * SPILL_COUNT(frames); i++) {
        extended_query(i % 2);
        assert_same_results(
            text_of(format, i & 2 ? "wide_ends(x) OVER w" : "ends(x) OVER w", numbers,
                    frames[i / 4]),
            text_of(
                format,
                "first(x, true) OVER w * 1000 + last(x, true) OVER w + count(x) OVER w * 1000000",
                numbers, frames[i / 4]));
    }
}

static void an_aggregate_serves_groups_filters_and_several_arguments(void **state)
{
    (void)state;
    for (int is_tiny = 0; is_tiny < 2; is_tiny++) {
        extended_query(is_tiny);
        assert_same_results(
            text_of("SELECT o, ends(x) FILTER (WHERE id > 99) FROM %s GROUP BY o ORDER BY o",
                    numbers),
            text_of("SELECT o, first(x, true) * 1000 + last(x, true) + count(x) * 1000000 FROM %s "
                    "WHERE id > 99 GROUP BY o ORDER BY o",
                    numbers));
        assert_string_equal(
            rows_of("SELECT text_ends(nullif(id * 5, 0), nullif(id, 3)) FROM range(4)"), "2011022");
        assert_string_equal(rows_of("SELECT ends(id) FROM range(0)"), "");
    }
}

static void a_streaming_function_makes_any_number_of_rows(void **state)
{
    (void)state;
    extended_query(true);
    assert_string_equal(
        output_of("SELECT * FROM repeat_rows(TABLE(range(3)) ORDER BY (id DESC), id)"),
        "id,label\n2,copy 0 of row 0\n2,copy 1 of row 0\n1,copy 0 of row 1\n");
    assert_string_equal(
        rows_of("SELECT count(*), max(label), max(n) FROM (SELECT label, row_number() OVER "
                "(PARTITION BY id % 2 ORDER BY id) n FROM repeat_rows(ON range(4) "
                "PARTITION BY id % 2 ORDER BY id times(5000)))"),
        "20000,copy 999 of row 1,10000");
    assert_true(stat_of("spill_bytes_written") > 0);
    assert_int_equal(open_partitions, 0);
}

static void a_buffered_function_reads_a_spilled_partition_in_any_order(void **state)
{
    (void)state;
    for (int is_tiny = 0; is_tiny < 2; is_tiny++) {
        extended_query(is_tiny);
        assert_same_results(
            "SELECT id, mirror, lag(id) OVER () FROM reverse_rows(TABLE(range(900)), 'a long text, "
            "' || id)",
            "SELECT 899 - id, 'a long text, ' || id, nullif(900 - id, 900) FROM range(900)");
        assert_same_results(
            text_of("SELECT id, rank() OVER (PARTITION BY k ORDER BY o) FROM reverse_rows(TABLE %s "
                    "PARTITION BY k ORDER BY o, '') ORDER BY id",
                    numbers),
            text_of("SELECT id, rank() OVER (PARTITION BY k ORDER BY o) FROM %s ORDER BY id",
                    numbers));
    }
}

static void a_function_may_keep_only_the_keys(void **state)
{
    (void)state;
    extended_query(true);
    assert_string_equal(
        output_of(text_of("SELECT * FROM count_held(TABLE %s PARTITION BY k)", numbers)),
        "k,n\n0,234\n1,233\n2,233\n");
    assert_string_equal(
        rows_of("SELECT * FROM count_held(ON noop(ON (SELECT id % 2 a, id DIV 2 b FROM range(4)) s "
                "PARTITION BY b, a) PARTITION BY a, b) LIMIT 2"),
        "0,0,1\n0,1,1");
    assert_string_equal(rows_of("SELECT * FROM count_rows(ON range(100))"), "100");
    assert_string_equal(rows_of("SELECT count(*) FROM count_held(ON range(1000) PARTITION BY id)"),
                        "1000");
    assert_string_equal(rows_of("SELECT count(*) FROM count_rows(ON range(0))"), "0");
}

static void failures_and_misuse_are_named(void **state)
{
    (void)state;
    extended_query(false);
    static const example failures[] = {
        {"SELECT * FROM repeat_rows(TABLE(range(9)), 3 - id)",
         "in repeat_rows: the count is negative"},
        {"SELECT * FROM false_order(TABLE(range(9)), '')", "declares keeps_order"},
        {"SELECT * FROM count_rows(TABLE(range(128)))", "not a valid TINYINT"},
        {"SELECT * FROM read_too_far(TABLE(range(9)))", "row 9, which is out of range"},
        {"SELECT ends(-id) FROM range(9)", "ends(-id)"},
        {"SELECT small_ends(id) FROM range(9)", "SMALLINT"}};
    assert_failures(failures, SPILLWAY_FAILED);
    assert_int_equal(open_partitions, 0);
    static const example mistakes[] = {
        {"SELECT ends(id, id) FROM range(9)", "1 argument"},
        {"SELECT endz(id) FROM range(9)", "did you mean ends"},
        {"SELECT ends(DISTINCT id) FROM range(9)", "DISTINCT"},
        {"SELECT * FROM repeat_rows(TABLE(range(9)), DATE '2024-01-01')", "DATE"}};
    assert_failures(mistakes, SPILLWAY_INVALID);
}

static void a_bad_declaration_is_refused(void **state)
{
    (void)state;
    spillway_aggregate aggregate = aggregates[0];
    spillway_extension bad = {SPILLWAY_EXTENSION_VERSION + 1, &aggregate, .aggregate_count = 1};
    spillway_query *query = new_query(NULL);
    assert_int_equal(spillway_query_add_extension(query, &bad), SPILLWAY_INVALID);
    assert_contains(spillway_query_error(query), "version 2");
    assert_int_equal(spillway_query_set(query, "load", "absent.so"), SPILLWAY_INVALID);
    assert_contains(spillway_query_error(query), "./absent.so");
    bad.version--;
    assert_int_equal(spillway_query_add_extension(query, &bad), SPILLWAY_OK);
    aggregate.arguments = "BIGNIT";
    assert_contains(error_of("SELECT 1", SPILLWAY_INVALID), "the loaded aggregate ends");
    aggregate = aggregates[0];
    aggregate.combine = NULL;
    assert_contains(error_of("SELECT 1", SPILLWAY_INVALID), "add, combine and finish");
}

static void any_failure_ends_cleanly(void **state)
{
    (void)state;
    static const char sql[] =
        "SELECT ends(m) OVER (ORDER BY m ROWS 40 PRECEDING), z FROM matchpath(TABLE "
        "sessionize(TABLE "
        "reverse_rows(TABLE repeat_rows(TABLE noop(ON range(60) PARTITION BY id % 2 ORDER BY id), "
        "3), label), 1), "
        "'A+', 'A', id % 7 > 0, 'session + size(tpath) m, tpath[2].mirror z')";
    static const spill_fault_site sites[] = {SPILL_FAULT_ALLOCATE, SPILL_FAULT_READ,
                                             SPILL_FAULT_WRITE};
    for (size_t i = 0; i < SPILL_COUNT(sites); i++) {
        spill_faults counting = {.site = sites[i], .spared = UINT64_MAX};
        extended_query(true)->tuning.faults = &counting;
        char *expected = must(strdup(rows_of(sql)));
        size_t failures = 0;
        for (uint64_t spared = 0; spared < counting.seen;
             spared += counting.seen / (i ? 30 : 400) + 1) {
            spill_faults faults = {.site = sites[i], .spared = spared, .error = EIO};
            extended_query(true)->tuning.faults = &faults;
            remove("out.csv");
            spillway_status status = run_sql(sql);
            char *rows = read_file("out.csv");
            if (status == SPILLWAY_OK)
                assert_contains(must(rows), expected);
            failures += status == SPILLWAY_FAILED;
            assert_int_equal(open_partitions, 0);
            free(rows);
        }
        assert_true(failures > 5);
        free(expected);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        with_query(an_aggregate_gets_every_frame_in_order),
        with_query(an_aggregate_serves_groups_filters_and_several_arguments),
        with_query(a_streaming_function_makes_any_number_of_rows),
        with_query(a_buffered_function_reads_a_spilled_partition_in_any_order),
        with_query(a_function_may_keep_only_the_keys),
        with_query(failures_and_misuse_are_named),
        with_query(a_bad_declaration_is_refused),
        with_query(any_failure_ends_cleanly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
