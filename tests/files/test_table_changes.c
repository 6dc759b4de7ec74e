/* Changes to a table that keeps some of its files, which another program may have written. */
#include "files/paths.h"
#include "support/queries.h"

#include <errno.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *const modes[] = {"append", "overwrite-partitions"};

static spillway_query *new_writer(const char *mode, const char *format, const char *keys)
{
    return new_query("output", "out", "output-format", format, "partition-by", keys, "overwrite",
                     "false", mode, "true", NULL);
}

static const char *read_back(const char *columns)
{
    new_query(NULL);
    return rows_of(text_of("SELECT %s FROM 'out' ORDER BY ALL", columns));
}

static void a_type_that_other_readers_would_misread_is_refused_with_a_cast_that_works(void **state)
{
    (void)state;
    static const struct {
        const char *type, *old, *added;
        bool may_replace;
    } cases[] = {
        {"DECIMAL(2,1)", "1.5", "1.125", false},
        {"DECIMAL(2,1)", "1.5", "10.0 - 9", true},
        {"INT", "1", "2L", true},
        {"INT", "1", "2.5D", false},
        {"VARCHAR", "'a'", "NULL", true},
        {"INTERVAL DAY", "INTERVAL 1 DAY", "INTERVAL 48 HOURS", false},
        {"TIMESTAMP(3)", "CAST('2024-01-01' AS TIMESTAMP(0))", "TIMESTAMP '2024-01-01'", false},
        {"TIMESTAMP_NTZ(9)", "CAST('2024-01-01' AS TIMESTAMP_NTZ(9))", "TIMESTAMP '2024-01-01'",
         false},
    };
    for (size_t i = 0; i < SPILL_COUNT(cases); i++) {
        remove_tree("out");
        new_writer("append", "parquet", "k");
        for (int twice = 0; twice < 2; twice++)
            must_run(text_of("SELECT %s AS v, 0 AS k", cases[i].old));
        const char *message = error_of(
            text_of("SELECT %s AS v, 1 AS k FROM range(1) WHERE 1 / id > 0", cases[i].added),
            SPILLWAY_INVALID);
        assert_contains(message, text_of("CAST it to %s", cases[i].type));
        must_run(text_of("SELECT CAST(%s AS %s) AS v, 1 AS k", cases[i].added, cases[i].type));
        new_writer("overwrite-partitions", "parquet", "k");
        assert_int_equal(run_sql(text_of("SELECT %s AS v, 1 AS k", cases[i].added)),
                         cases[i].may_replace ? SPILLWAY_OK : SPILLWAY_INVALID);
    }
}

static void appended_instants_have_the_tables_zone(void **state)
{
    (void)state;
    static const char sql[] = "SELECT TIMESTAMP '2024-01-01' AS v, 0 AS k";
    for (int twice = 0; twice < 2; twice++) {
        assert_int_equal(
            spillway_query_set(new_writer("append", "parquet", "k"), "time-zone", "Asia/Tokyo"),
            SPILLWAY_OK);
        must_run(sql);
    }
    new_writer("append", "parquet", "k");
    assert_contains(error_of(sql, SPILLWAY_INVALID), "--time-zone Asia/Tokyo");

    new_query("output", "paris.parquet", "time-zone", "Europe/Paris", NULL);
    must_run(sql);
    spillway_query *query = new_writer("append", "parquet", "k");
    assert_contains(error_of("SELECT * FROM 'paris.parquet'", SPILLWAY_INVALID),
                    "--time-zone Asia/Tokyo");
    assert_int_equal(spillway_query_set(query, "time-zone", "Asia/Tokyo"), SPILLWAY_OK);
    must_run("SELECT * FROM 'paris.parquet'");
    must_run(sql);
}

static void hidden_files_are_left_alone_and_never_overwritten(void **state)
{
    (void)state;
    static const char *const kept[] = {"out/_schema.json", "out/k=1/_notes.csv",
                                       "out/k=1/.cache/a"};
    write_file("out/_metadata", "old");
    write_file("out/k=1/part-0.csv", "n\n1\n");
    for (size_t i = 0; i < SPILL_COUNT(kept); i++)
        write_file(kept[i], "mine");
    for (size_t m = 0; m < SPILL_COUNT(modes); m++) {
        new_writer(modes[m], "csv", "k");
        must_run("SELECT 2 AS n, 1 AS k");
    }
    assert_string_equal(read_back("n"), "2");
    assert_false(sw_has_entry("out", "_metadata"));
    remove_tree("out/k=1/.cache/a");
    for (size_t i = 0; i < SPILL_COUNT(kept); i++) {
        new_writer("overwrite", "csv", "k");
        assert_contains(error_of("SELECT 2 AS n, 1 AS k", SPILLWAY_INVALID), "not a table's file");
        assert_true(sw_has_entry("", i < 2 ? kept[i] : "out/k=1/.cache"));
        remove_tree(i < 2 ? kept[i] : "out/k=1/.cache");
    }
    write_file("out/_delta_log/0.json", "{}");
    new_writer("append", "csv", "k");
    assert_contains(error_of("SELECT 2 AS n, 1 AS k", SPILLWAY_INVALID), "is a Delta Lake table");
}

static void rejected_rows_of_a_run_that_did_not_commit_do_not_block_its_retry(void **state)
{
    (void)state;
    write_file("t.csv", "n,k\n1,1\n1,2,3\n");
    for (int step = 0, status = 1; status; step++) {
        remove_tree("out");
        unlink("r.csv");
        write_file("out/k=0/part-0.csv", "n\n0\n");
        spillway_query *query = new_writer("append", "csv", "k");
        assert_int_equal(spillway_query_set(query, "rejects", "r.csv"), SPILLWAY_OK);
        pid_t child = fork();
        if (!child) {
            query->tuning.faults = &(spill_faults){SPILL_FAULT_COMMIT, (uint64_t)step / 2, EIO,
                                                   .signal = step % 2 ? 0 : SIGKILL};
            _exit(spillway_query_run(query, "SELECT * FROM t") != SPILLWAY_OK);
        }
        assert_int_equal(waitpid(child, &status, 0), child);
        if (status)
            must_run("SELECT * FROM t");
        assert_false(sw_has_entry("", ".r.csv.unfinished"));
        assert_contains(error_of("SELECT * FROM t", SPILLWAY_INVALID), "a new name for each run");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        with_query(a_type_that_other_readers_would_misread_is_refused_with_a_cast_that_works),
        with_query(appended_instants_have_the_tables_zone),
        with_query(hidden_files_are_left_alone_and_never_overwritten),
        with_query(rejected_rows_of_a_run_that_did_not_commit_do_not_block_its_retry),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
