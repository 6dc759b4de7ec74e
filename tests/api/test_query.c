#include "support/queries.h"

#include <pthread.h>

static void sizes_are_powers_of_1024_and_bad_options_say_what_they_take(void **state)
{
    (void)state;
    static const char *const spellings[] = {"1G",       "1GiB",       "1gb",
                                            "1024 MiB", "1073741824", "0.0009765625T"};
    spillway_query *query = new_query(NULL);
    for (size_t i = 0; i < SPILL_COUNT(spellings); i++) {
        assert_int_equal(spillway_query_set(query, "memory", spellings[i]), SPILLWAY_OK);
        assert_int_equal(query->memory, 1024 * SPILL_MIB);
    }
    static const char *const wrong[][3] = {{"memory", "31MiB", "at least 32MiB"},
                                           {"memory", "lots", "such as 256MiB"},
                                           {"memory", "99999999P", "such as"},
                                           {"memory", "1GX", "such as"},
                                           {"threads", "0", "from 1"},
                                           {"threads", "2.5", "whole number"},
                                           {"spill-io", "fast", "auto|uring|sync"},
                                           {"table", "t.csv", "NAME=PATH"},
                                           {"table", "T=u.csv", "twice"},
                                           {"output", "", "is empty"},
                                           {"colour", "red", "unknown option"}};
    for (size_t i = 0; i < SPILL_COUNT(wrong); i++) {
        assert_int_equal(spillway_query_set(query, wrong[i][0], wrong[i][1]), SPILLWAY_INVALID);
        assert_contains(spillway_query_error(query), wrong[i][2]);
    }
}

static void cancel_on_progress(void *query, const spillway_progress *progress)
{
    assert_string_equal(progress->phase, "reading");
    spillway_query_cancel(query);
}

static void a_cancelled_run_leaves_nothing_and_the_query_can_run_again(void **state)
{
    (void)state;
    spillway_query *query = new_query(NULL);
    spillway_query_on_progress(query, cancel_on_progress, query);
    error_of("SELECT rank() OVER (ORDER BY -id) FROM range(1000000000000)", SPILLWAY_CANCELLED);
    assert_int_equal(count_entries("."), 0);
    spillway_query_on_progress(query, NULL, NULL);
    assert_string_equal(rows_of("SELECT 1"), "1");
}

static void statistics_describe_the_run(void **state)
{
    (void)state;
    make_tiny(new_query("spill-io", "sync", "stats", "stats.json", NULL));
    output_of("SELECT id FROM range(1000) QUALIFY row_number() OVER (PARTITION BY id < 300 ORDER "
              "BY id DESC) <= 2");
    assert_int_equal(stat_of("rows_in"), 1000);
    assert_int_equal(stat_of("rows_out"), 4);
    assert_int_equal(stat_of("largest_partition_rows"), 700);
    output_of("SELECT id FROM range(1000) QUALIFY ntile(2) OVER (PARTITION BY id < 300 ORDER BY id "
              "DESC) = 1");
    assert_int_equal(stat_of("largest_partition_rows"), 700);
    assert_true(stat_of("spill_bytes_raw") >= 9000);
    assert_in_range(stat_of("spill_bytes_peak"), 1, stat_of("spill_bytes_written"));
    assert_true(stat_of("spill_bytes_read") > 0);
    char *file = must(read_file("stats.json"));
    assert_contains(file, "\"spill_io\": \"sync\"");
    free(file);
}

static void *run_to(void *output)
{
    spillway_query *query = spillway_query_create();
    spillway_query_set(query, "output", output);
    spillway_query_set(query, "memory", "32MiB");
    spillway_query_set(query, "spill-dir", ".");
    spillway_query_run(
        query,
        "SELECT id FROM range(2000000) QUALIFY rank() OVER (ORDER BY id * 7919 % 2000003, id) = 2");
    spillway_query_destroy(query);
    return NULL;
}

static void queries_run_at_once_each_in_its_own_cap(void **state)
{
    (void)state;
    static char *const outputs[] = {"a.csv", "b.csv", "c.csv"};
    pthread_t threads[SPILL_COUNT(outputs)];
    for (size_t i = 0; i < SPILL_COUNT(outputs); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, run_to, outputs[i]), 0);
    const char *expected = output_of("SELECT id FROM range(2000000) WHERE id * 7919 % 2000003 = 1");
    for (size_t i = 0; i < SPILL_COUNT(outputs); i++) {
        pthread_join(threads[i], NULL);
        char *text = must(read_file(outputs[i]));
        assert_string_equal(text, expected);
        free(text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        with_query(sizes_are_powers_of_1024_and_bad_options_say_what_they_take),
        with_query(a_cancelled_run_leaves_nothing_and_the_query_can_run_again),
        with_query(statistics_describe_the_run),
        with_query(queries_run_at_once_each_in_its_own_cap),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
