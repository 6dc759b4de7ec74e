/* Fails operations one after another. Each run must end with the right rows or a message, with no
 * leak, and with no output after a failure. */
#include "support/queries.h"

#include <errno.h>
#include <unistd.h>

static const char sql[] =
    "SELECT n, s || '!', max(s) OVER (ORDER BY n ROWS 60 PRECEDING), lead(x, 70) OVER (ORDER BY "
    "n), "
    "avg(x) OVER (PARTITION BY n % 2 ORDER BY x RANGE 9 PRECEDING), ntile(3) OVER (ORDER BY s) "
    "FROM t WHERE s RLIKE '^a' AND n IN (1, 2, n) ORDER BY n DESC LIMIT 90";

static void write_table(void)
{
    FILE *file = must(fopen("t.csv", "w"));
    fputs("n,x,s\n", file);
    for (size_t n = 0; n < 120; n++)
        fprintf(file, "%zu,%zu.5,\"a \"\"long\"\" string %zu\"\n", n, n * 37 % 101, n * 53 % 89);
    fclose(file);
}

static spillway_query *query_with(spill_faults *faults, const char *io)
{
    spillway_query *query =
        new_query("spill-io", io, "threads", "2", "no-sync",
                  faults && faults->site == SPILL_FAULT_SYNC ? "false" : "true", NULL);
    make_tiny(query);
    query->tuning.faults = faults;
    return query;
}

/* Tries at most `most` of the site's operations, spread evenly. Returns how many runs failed. */
static size_t fail_in_turn(spill_fault_site site, int error, const char *io, size_t most,
                           const char *message)
{
    write_table();
    spill_faults counting = {.site = site, .spared = UINT64_MAX};
    query_with(&counting, io);
    char *expected = must(strdup(output_of(sql)));
    size_t failures = 0;
    for (uint64_t spared = 0; spared < counting.seen; spared += counting.seen / most + 1) {
        spill_faults faults = {
            .site = site, .spared = spared, .error = error, .persistent = one_in(2)};
        spillway_query *query = query_with(&faults, io);
        unlink("out.csv");
        spillway_status status = run_sql(sql);
        char *output = read_file("out.csv");
        if (status == SPILLWAY_OK) {
            assert_string_equal(must(output), expected);
        } else {
            assert_int_equal(status, SPILLWAY_FAILED);
            assert_contains(spillway_query_error(query), message);
            assert_int_equal(count_entries("."), 1);
            failures++;
        }
        free(output);
    }
    free(expected);
    return failures;
}

static void a_failed_allocation_ends_cleanly(void **state)
{
    (void)state;
    assert_true(fail_in_turn(SPILL_FAULT_ALLOCATE, ENOMEM, "sync", 600, "out of memory") > 400);
}

static void a_failed_open_read_or_write_ends_cleanly_on_both_io_paths(void **state)
{
    (void)state;
    static const char *const modes[] = {"auto", "sync"};
    for (size_t i = 0; i < SPILL_COUNT(modes); i++) {
        assert_true(fail_in_turn(SPILL_FAULT_OPEN, EMFILE, modes[i], 20, "Too many open files") >
                    2);
        assert_true(fail_in_turn(SPILL_FAULT_READ, EIO, modes[i], 40, "Input/output error") > 10);
        assert_true(fail_in_turn(SPILL_FAULT_WRITE, ENOSPC, modes[i], 40, "free some space") > 10);
    }
}

static void a_failed_sync_or_rename_leaves_no_output(void **state)
{
    (void)state;
    assert_int_equal(fail_in_turn(SPILL_FAULT_SYNC, EIO, "sync", 5, "cannot sync out.csv"), 1);
    assert_int_equal(fail_in_turn(SPILL_FAULT_RENAME, EIO, "sync", 5, "cannot create out.csv"), 1);
}

static void a_flipped_bit_in_a_run_is_never_a_wrong_result(void **state)
{
    (void)state;
    assert_true(fail_in_turn(SPILL_FAULT_FLIP, EIO, "sync", 60, "damaged") > 10);
}

static void short_transfers_change_nothing(void **state)
{
    (void)state;
    write_table();
    query_with(NULL, "auto");
    char *expected = must(strdup(output_of(sql)));
    query_with(&(spill_faults){.max_transfer = 700}, "auto");
    assert_string_equal(output_of(sql), expected);
    free(expected);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        with_query(a_failed_allocation_ends_cleanly),
        with_query(a_failed_open_read_or_write_ends_cleanly_on_both_io_paths),
        with_query(a_failed_sync_or_rename_leaves_no_output),
        with_query(a_flipped_bit_in_a_run_is_never_a_wrong_result),
        with_query(short_transfers_change_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
