/* Late materialization. The random queries check its results too. */
#include "support/queries.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define LATEST "QUALIFY row_number() OVER (PARTITION BY k ORDER BY id DESC) = 1"

/* In several row groups, of which `id` lets a scan skip some. */
static void write_wide_table(const char *path, size_t rows)
{
    new_query("output", path, "overwrite", "true", NULL)->tuning.sizes.writing = SPILL_MIB;
    must_run(text_of("SELECT id, id * 7919 %% 1000 AS k, md5(string(id)) AS a, md5(string(-id)) || "
                     "md5(string(id + 1)) AS b, id * 3 AS c FROM range(%zu)",
                     rows));
}

static void only_wide_tables_that_can_be_read_again_are_fetched(void **state)
{
    (void)state;
    write_wide_table("w.parquet", 60000);
    write_wide_table("small.parquet", 1000);
    write_wide_table("w.csv", 60000);
    static const example examples[] = {
        {"*, lag(id) OVER (PARTITION BY k ORDER BY id) FROM 'w.parquet'",
         "w.parquet: id BIGINT, k BIGINT\n"},
        {"* FROM 'w.parquet' " LATEST, "w.parquet: id BIGINT, k BIGINT\n"},
        {"* FROM 'w.parquet' WHERE c > 5 " LATEST, "w.parquet: id BIGINT, k BIGINT, c BIGINT\n"},
        {"id, c, lag(id) OVER (PARTITION BY k ORDER BY id) FROM 'w.parquet'", NULL},
        {"*, lag(id) OVER (PARTITION BY k ORDER BY id) FROM 'w.parquet' ORDER BY k, id", NULL},
        {"*, lag(id) OVER () FROM 'w.parquet'", NULL},
        {"* FROM (SELECT *, 1 AS n FROM 'w.parquet' UNION ALL SELECT *, 2 FROM "
         "'small.parquet') " LATEST,
         "small.parquet: id BIGINT, k BIGINT\n"},
        {"* FROM (SELECT * FROM 'w.parquet' UNION ALL SELECT * FROM 'w.csv') " LATEST, NULL},
        {"* FROM 'small.parquet' " LATEST, NULL},
        {"* FROM 'w.csv' " LATEST, NULL},
    };
    new_query(NULL);
    for (const example *e = examples; e < examples + SPILL_COUNT(examples); e++) {
        const char *plan = plan_of(text_of("SELECT %s", e->given));
        assert_int_equal(strstr(plan, "fetch ") != NULL, e->expected != NULL);
        if (e->expected)
            assert_contains(plan, e->expected);
    }
}

static void wide_rows_meet_their_results_without_spilling(void **state)
{
    (void)state;
    write_wide_table("w.parquet", 200000);
    new_query("memory", "32MiB", "output", "out.parquet", NULL);
    must_run("SELECT *, lead(id) OVER (PARTITION BY k ORDER BY id) AS next FROM 'w.parquet'");
    assert_int_equal(stat_of("rows_in"), 200000);
    assert_true(stat_of("spill_bytes_raw") < 200000L * 32);
    new_query(NULL);
    assert_string_equal(
        rows_of(
            "SELECT count_if(a = md5(string(id))), count_if(next = id + 1000) FROM 'out.parquet'"),
        "200000,199000");
}

/* Both readings must skip the same row groups and files, and the second skips more. */
static void skipped_row_groups_and_files_leave_the_rows_in_step(void **state)
{
    (void)state;
    for (int p = 0; p < 3; p++) {
        assert_int_equal(mkdir(text_of(p ? "t/p=%d" : "t", p), 0700), 0);
        if (p)
            write_wide_table(text_of("t/p=%d/w.parquet", p), 60000);
    }
    static const char *const clauses[] = {"WHERE id > 30000 AND p = 2 " LATEST,
                                          "WHERE id < 900 OR id >= 59990 " LATEST,
                                          "QUALIFY rank() OVER (ORDER BY id % 25000, p) = 1"};
    for (size_t i = 0; i < SPILL_COUNT(clauses); i++) {
        const char *sql = text_of("SELECT count(*), count_if(a = md5(string(id)) AND "
                                  "input_file_name() LIKE '%%p=' || p || '%%'), "
                                  "min(id), min(p) FROM (SELECT * FROM 't' %s)",
                                  clauses[i]);
        new_query(NULL);
        char *plain = must(strdup(rows_of(sql)));
        assert_null(strstr(plan_of(sql), "fetch "));
        new_query(NULL)->tuning.always_fetches = true;
        assert_contains(plan_of(sql), "fetch ");
        assert_string_equal(rows_of(sql), plain);
        assert_true(*plain != '0');
        free(plain);
    }
}

static bool touch_input(void *user)
{
    struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, {.tv_sec = ++*(time_t *)user}};
    return utimensat(AT_FDCWD, "w.parquet", times, 0) != 0;
}

static void a_file_that_changes_between_the_readings_stops_the_query(void **state)
{
    (void)state;
    write_wide_table("w.parquet", 60000);
    spillway_query *query = new_query(NULL);
    query->should_cancel = touch_input;
    query->cancel_user = &(time_t){0};
    assert_contains(error_of("SELECT * FROM 'w.parquet' " LATEST, SPILLWAY_FAILED),
                    "w.parquet changed while it was read");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        with_query(only_wide_tables_that_can_be_read_again_are_fetched),
        with_query(wide_rows_meet_their_results_without_spilling),
        with_query(skipped_row_groups_and_files_leave_the_rows_in_step),
        with_query(a_file_that_changes_between_the_readings_stops_the_query),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
