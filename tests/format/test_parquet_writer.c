/* Round trips. tests/peers has other programs read these files. */
#include "support/queries.h"

#include "column/calendar.h"
#include "format/parquet/parquet.h"

static const char *const nested[] = {"pyarrow_nested", "duckdb_nested", "spark_nested"};

static void assert_same_bytes(const char *a, const char *b)
{
    size_t sizes[2] = {0};
    char *bytes[] = {must(read_bytes(a, &sizes[0])), must(read_bytes(b, &sizes[1]))};
    assert_int_equal(sizes[0], sizes[1]);
    assert_memory_equal(bytes[0], bytes[1], sizes[0]);
    free(bytes[0]);
    free(bytes[1]);
}

static size_t size_of(const char *path)
{
    size_t size = 0;
    free(must(read_bytes(path, &size)));
    return size;
}

static void every_type_comes_back_under_every_codec_and_budget(void **state)
{
    (void)state;
    static const char *const codecs[] = {"zstd", "snappy", "gzip", "none"};
    static const char source[] = "SELECT * FROM '" FIXTURES "pyarrow_plain.parquet'";
    char *expected = must(strdup(output_of(source)));
    char *types = must(strdup(must(strstr(plan_of(source), "id INT"))));
    types[strcspn(types, "\n")] = '\0';
    for (size_t i = 0; i < 2 * SPILL_COUNT(codecs); i++) {
        spillway_query *query = new_query("output", "t.parquet", "compression", codecs[i / 2],
                                          "parquet-version", i % 3 ? "1" : "2", NULL);
        if (i % 2)
            make_tiny(query);
        must_run(source);
        new_query(NULL);
        assert_string_equal(output_of("SELECT * FROM 't.parquet'"), expected);
        assert_contains(plan_of("SELECT * FROM 't.parquet'"), types);
    }
    free(expected);
    free(types);
}

static void a_column_may_outgrow_its_dictionary_and_a_footer_its_memory(void **state)
{
    (void)state;
    static const char rows[] =
        "SELECT if(id < 70000, 'few ' || id % 9, 'one of many, ' || id) AS s, "
        "if(id % 50000 < 40000, id * id % 1009, NULL) AS n FROM range(200000)";
    char *expected = must(strdup(output_of(rows)));
    for (size_t allowance = 0; allowance < 2; allowance++) {
        sw_sizes *sizes = &new_query("output", "t.parquet", NULL)->tuning.sizes;
        *sizes = (sw_sizes){.writing = allowance, .morsel_bytes = 300 * allowance};
        must_run(rows);
        assert_int_equal(stat_of("spill_bytes_written") > 0, allowance);
        new_query(NULL);
        assert_string_equal(output_of("SELECT * FROM 't.parquet'"), expected);
    }
    free(expected);
}

static void row_groups_that_are_encoded_at_once_keep_their_order(void **state)
{
    (void)state;
    static const char *const codecs[] = {"snappy", "zstd"};
    for (size_t i = 0; i < SPILL_COUNT(codecs); i++) {
        new_query("output", "t.parquet", "compression", codecs[i], "threads", "3", "memory", "2GiB",
                  NULL);
        must_run("SELECT id * 3 AS n FROM range(4500000)");
        new_query(NULL);
        assert_contains(plan_of("SELECT n FROM 't.parquet' WHERE n BETWEEN 4000000 AND 5000000"),
                        "1 of 5 row groups");
        assert_string_equal(output_of("SELECT count(*) AS n, count_if(n <> 3 * "
                                      "monotonically_increasing_id()) AS moved FROM 't.parquet'"),
                            "n,moved\n4500000,0\n");
    }
}

static void repeats_and_steps_take_few_bytes(void **state)
{
    (void)state;
    static const char rows[] =
        "SELECT 'a string of some length ' || id * id % 13 AS s, id * 5 AS n FROM range(100000)";
    new_query("output", "t.parquet", "compression", "none", "parquet-version", "2", NULL);
    must_run(rows);
    assert_true(size_of("t.parquet") < 50000);
    new_query("output", "t.parquet", "compression", "none", NULL);
    must_run(rows);
    assert_in_range(size_of("t.parquet"), 800000, 850000); /* The steps are plain. */
}

static void plain_integers_shrink_and_come_back_under_snappy(void **state)
{
    (void)state;
    static const char rows[] =
        "SELECT id, nullif(id * 2654435761 % 20000003, id % 999) AS mixed, "
        "if(id < 70000, -id, id * id * 7919 % 9000000011 * 999999937) AS late "
        "FROM range(150000)";
    char *expected = must(strdup(output_of(rows)));
    new_query("output", "t.parquet", "compression", "snappy", NULL);
    must_run(rows);
    assert_true(size_of("t.parquet") < (size_t)150000 * (4 + 6 + 7));
    for (size_t allowance = 0; allowance < 2; allowance++) {
        new_query(NULL)->tuning.sizes.reading = allowance;
        assert_string_equal(output_of("SELECT * FROM 't.parquet'"), expected);
    }
    free(expected);
}

static void a_copy_of_julian_dates_in_nested_columns_is_gregorian(void **state)
{
    (void)state;
    new_query("output", "t.parquet", "compression", "none", NULL);
    must_run("SELECT * FROM '" FIXTURES "spark_julian_nested.parquet'");
    size_t size = 0;
    char *bytes = must(read_bytes("t.parquet", &size));
    int32_t day = (int32_t)sw_days_from_civil((sw_civil_date){1000, 3, 1});
    assert_non_null(memmem(bytes, size, &day, sizeof day));
    free(bytes);
    new_query(NULL);
    char *expected =
        must(strdup(output_of("SELECT * FROM '" FIXTURES "spark_julian_nested.parquet'")));
    assert_contains(expected, "1000-03-01 ");
    assert_string_equal(output_of("SELECT * FROM 't.parquet'"), expected);
    free(expected);
}

static void nested_columns_come_unchanged_through_sorts_and_spills(void **state)
{
    (void)state;
    for (size_t i = 0; i < SPILL_COUNT(nested); i++) {
        copy_file(text_of(FIXTURES "%s.parquet", nested[i]), "in/a.parquet");
        copy_file("in/a.parquet", "in/b.parquet");
        make_tiny(new_query("output", "latest.parquet", NULL));
        must_run("SELECT * FROM 'in' QUALIFY row_number() OVER (PARTITION BY id * 37 % 151) = 2");
        assert_true(stat_of("spill_runs") > 0);
        new_query("output", "sorted.parquet", NULL);
        must_run("SELECT * FROM 'latest.parquet' ORDER BY id");
        new_query("output", "copy.parquet", NULL);
        must_run("SELECT * FROM 'in/a.parquet' ORDER BY id");
        assert_same_bytes("sorted.parquet", "copy.parquet");
    }
}

static void nested_columns_of_the_first_format_read_as_they_did(void **state)
{
    (void)state;
    new_query("output", "old.parquet", NULL);
    must_run("SELECT * FROM '" FIXTURES "format1/nested.parquet'");
    new_query("output", "new.parquet", NULL);
    must_run("SELECT * FROM '" FIXTURES "pyarrow_nested.parquet' WHERE id < 20");
    assert_same_bytes("old.parquet", "new.parquet");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        with_query(every_type_comes_back_under_every_codec_and_budget),
        with_query(a_column_may_outgrow_its_dictionary_and_a_footer_its_memory),
        with_query(row_groups_that_are_encoded_at_once_keep_their_order),
        with_query(repeats_and_steps_take_few_bytes),
        with_query(plain_integers_shrink_and_come_back_under_snappy),
        with_query(a_copy_of_julian_dates_in_nested_columns_is_gregorian),
        with_query(nested_columns_come_unchanged_through_sorts_and_spills),
        with_query(nested_columns_of_the_first_format_read_as_they_did),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
