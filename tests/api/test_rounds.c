/* Running a query in rounds. window/test_random_queries.c has the random calls. */
#include "support/rounds.h"

#include <errno.h>

/* Nine rows in ten have k = 0. */
static const char table[] =
    "(SELECT id, if(id % 10 = 3, id % 97, 0) AS k, id % 5 AS g, id * 7919 % 1009 AS x, "
    "if(id % 1500 = 70, 'the value of row ' || id, NULL) AS rare FROM range(4000))";

static rounds_host eight_tasks(void)
{
    return (rounds_host){table, .limits = {8, 8, 3}};
}

static int compare_lines(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static size_t sort_lines(char *text, char **lines)
{
    size_t count = 0;
    for (char *rest = text; *rest;)
        lines[count++] = strsep(&rest, "\n");
    qsort(lines, count, sizeof *lines, compare_lines);
    return count;
}

/* Frees the host's output. */
static void assert_rows_of_one_machine(rounds_host *host, const char *sql)
{
    static char *lines[20000], *expected[SPILL_COUNT(lines)];
    char whole[2048];
    snprintf(whole, sizeof whole, "WITH t AS %s SELECT * FROM (%s)", host->table, sql);
    char *text = must(strdup(output_of(whole)));
    size_t count = sort_lines(text, expected);
    assert_int_equal(sort_lines(host->output, lines), count);
    for (size_t i = 0; i < count; i++)
        if (strcmp(lines[i], expected[i]) != 0)
            fail_msg("%s\ngave %s\nnot  %s", sql, lines[i], expected[i]);
    free(text);
    free(host->output);
}

static void check(rounds_host *host, const char *sql)
{
    if (run_in_rounds(host, sql) != SPILLWAY_OK)
        fail_msg("%s\n%s", sql, host->error);
    assert_rows_of_one_machine(host, sql);
}

static void each_kind_of_call_is_spread_evenly(void **state)
{
    (void)state;
    static const example calls[] = {
        {"row_number()", "ORDER BY g"}, /* Only positions can cut so few groups of ties. */
        {"rank()", "ORDER BY x"},
        {"dense_rank()", "ORDER BY x DESC"},
        {"percent_rank()", "ORDER BY x"},
        {"cume_dist()", "ORDER BY x"},
        {"ntile(7)", "ORDER BY x"},
        {"sum(x)", ""},
        {"count(*)", ""},
        {"max(rare)", "ORDER BY x"},
        {"avg(x)", "ORDER BY x ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING"},
        {"first_value(x)", "ORDER BY g ROWS UNBOUNDED PRECEDING"},
        {"last_value(rare)", "ORDER BY x ROWS BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING"},
        {"last_value(rare) IGNORE NULLS", "ORDER BY id"},
        {"lead(rare) IGNORE NULLS", "ORDER BY id"},
        {"lag(x, 300, -1)", "ORDER BY x"},
        {"min(x)", "ORDER BY id ROWS BETWEEN 200 PRECEDING AND 50 FOLLOWING"},
        {"sum(id)", "ORDER BY x RANGE BETWEEN 20 PRECEDING AND 30 FOLLOWING"},
        {"count(*)", "ORDER BY x GROUPS 40 PRECEDING"}};
    for (size_t i = 0; i < 2 * SPILL_COUNT(calls); i++) {
        const example *call = &calls[i / 2];
        char sql[256];
        snprintf(sql, sizeof sql, "SELECT id, %s OVER (%s %s) AS r FROM t", call->given,
                 i % 2 ? "PARTITION BY k" : "", call->expected);
        rounds_host host = eight_tasks();
        check(&host, sql);
        assert_string_equal(host.warnings, "");
        assert_int_equal(host.rows, 4000);
        assert_in_range(host.most_rows, 500, 700);
    }
}

static void a_stage_lasts_while_its_steps_share_a_key(void **state)
{
    (void)state;
    static const struct {
        const char *sql;
        size_t rounds;
    } queries[] = {
        {"SELECT id, lag(id) OVER (PARTITION BY x, g ORDER BY id) a, sum(id) OVER (PARTITION BY x) "
         "b FROM t",
         2},
        {"SELECT id, count(*) OVER (PARTITION BY x) a, lag(x) OVER (PARTITION BY id % 99) b, "
         "median(id) OVER (PARTITION BY x ORDER BY g) c FROM t",
         3},
        {"SELECT x, rank() OVER (ORDER BY sum(id)) r, lag(x) OVER (ORDER BY sum(id) % 3) l FROM t "
         "GROUP BY x",
         8},
        {"SELECT x, count(DISTINCT r % 3) n, first(r) f FROM (SELECT x, row_number() OVER (ORDER "
         "BY "
         "g) r FROM t) GROUP BY x",
         5},
        {"SELECT id, session FROM sessionize(TABLE(t) PARTITION BY k ORDER BY (x, g), 0)", 7},
        {"SELECT id, monotonically_increasing_id() m, row_number() OVER (PARTITION BY k ORDER BY "
         "x) "
         "r FROM t QUALIFY r < 900",
         4},
        {"SELECT id, e FROM (SELECT *, rank() OVER (ORDER BY x) r FROM t) LATERAL VIEW "
         "explode(array(r, -r)) v AS e",
         4},
        {"SELECT id, n, rank() OVER (PARTITION BY id % 99 ORDER BY n) r FROM matchpath(TABLE(t) "
         "PARTITION BY x ORDER BY id, 'A+', 'A', g > 1, 'id, size(tpath) AS n')",
         3}};
    for (size_t i = 0; i < SPILL_COUNT(queries); i++) {
        rounds_host host = eight_tasks();
        check(&host, queries[i].sql);
        assert_string_equal(host.warnings, "");
        assert_int_equal(host.rounds, queries[i].rounds);
    }
}

static void what_cannot_be_split_is_named(void **state)
{
    (void)state;
    static const example queries[] = {
        {"SELECT id, rank() OVER (ORDER BY x) a, median(x) OVER (ORDER BY x ROWS 9 PRECEDING) b "
         "FROM t",
         "one task runs median(x) OVER (ORDER BY x ROWS 9 PRECEDING) for all the rows, since it "
         "needs all its values at once"},
        {"SELECT id, count(DISTINCT g) OVER (PARTITION BY k) a FROM t",
         "(PARTITION BY k) for all the rows of a frequent key"},
        {"SELECT id, lag(x) OVER (ORDER BY id) a, sum(x) OVER (ORDER BY id RANGE 900 PRECEDING) b "
         "FROM t",
         "one task runs sum(x) OVER (ORDER BY id RANGE 900 PRECEDING) for all the rows, since it "
         "reaches over more rows than a range has"},
        {"SELECT id, lead(x, 900) OVER w a, max(x) OVER (w RANGE BETWEEN 1 PRECEDING AND 1 "
         "FOLLOWING) b FROM t WINDOW w AS (PARTITION BY k ORDER BY id)",
         "one task runs lead(x, 900) OVER w for all the rows of a frequent key"},
        {"SELECT max(r) m FROM (SELECT rank() OVER (ORDER BY x) r FROM t WHERE id < 0)",
         "one task runs an aggregate for all the rows"}};
    for (size_t i = 0; i < SPILL_COUNT(queries); i++) {
        rounds_host host = eight_tasks();
        check(&host, queries[i].given);
        assert_contains(host.warnings, queries[i].expected);
    }
}

static void another_tasks_rows_cannot_overflow_a_frame(void **state)
{
    (void)state;
    rounds_host host = eight_tasks();
    host.table = "(SELECT id, if(id % 3 = 0, -9223372036854775807, 4611686018427387904 + id % 3) "
                 "AS x FROM range(3000))";
    check(&host, "SELECT id, sum(x) OVER (ORDER BY id ROWS 2 PRECEDING) s FROM t");
}

static void long_rows_and_many_tasks_fit_the_least_cap(void **state)
{
    (void)state;
    rounds_host host = eight_tasks();
    host.table = "(SELECT id, id * 7 % 150 || repeat(md5(string(id)), 10000) AS s FROM range(150))";
    check(&host, "SELECT id, md5(max(s) OVER w) a, length(s) + rank() OVER w b FROM t WINDOW w AS "
                 "(ORDER BY s)");
    assert_string_equal(host.warnings, "");
    check(&host, "SELECT id, md5(lag(s, 15) OVER (ORDER BY id)) a FROM t");
    assert_contains(host.warnings, "than memory holds");

    host = (rounds_host){table, .limits = {300, 1000, 2}};
    check(&host, "SELECT id, lag(x) OVER (PARTITION BY k ORDER BY x) a, sum(x) OVER (PARTITION BY "
                 "id DIV 2) b FROM t");
    assert_string_equal(host.warnings, "");
}

static const char running_sum[] = "SELECT id, sum(x) OVER (ORDER BY g, id) s FROM t";
static size_t spoilt_round;
static host_piece spare;

static void lose_piece(rounds_host *host)
{
    if (host->rounds == spoilt_round)
        host->pieces->size = 0;
}

static void flip_bit(rounds_host *host)
{
    if (host->rounds == spoilt_round)
        host->pieces->bytes[host->pieces->size / 2] ^= 1;
}

static void misplace_piece(rounds_host *host)
{
    if (host->rounds == spoilt_round)
        host->pieces->label++;
}

static void keep_piece(rounds_host *host)
{
    if (host->rounds != spoilt_round)
        return;
    spare = *host->pieces;
    spare.bytes = memcpy(must(malloc(spare.size)), spare.bytes, spare.size);
}

static void swap_piece(rounds_host *host)
{
    if (host->rounds != spoilt_round)
        return;
    free(host->pieces->bytes);
    *host->pieces = spare;
}

static void assert_fails(rounds_host host, void (*spoil)(rounds_host *), const char *message)
{
    host.before_round = spoil;
    assert_int_not_equal(run_in_rounds(&host, running_sum), SPILLWAY_OK);
    assert_contains(host.error, message);
    free(host.output);
}

/* The other table has as many rows with the same keys, so only their values tell it apart. */
static void rows_that_change_between_rounds_stop_the_job(void **state)
{
    (void)state;
    for (spoilt_round = 2; spoilt_round <= 4; spoilt_round++) {
        rounds_host host = eight_tasks(), other = host;
        assert_fails(host, lose_piece, "the rows changed between two passes");
        assert_fails(host, flip_bit, "damaged on its way");
        if (spoilt_round == 3)
            assert_fails(host, misplace_piece, "not meant for it");
        other.table = "(SELECT id, id % 5 AS g, id + 1 AS x FROM range(4000))";
        host.table = "(SELECT id, id % 5 AS g, id AS x FROM range(4000))";
        other.before_round = keep_piece;
        check(&other, running_sum);
        assert_fails(host, swap_piece, "the rows changed between two passes");
    }
}

static spillway_query *numbered_query(void)
{
    spillway_query *producer = must(spillway_query_create()), *query = new_query(NULL);
    struct ArrowArrayStream stream;
    assert_int_equal(spillway_query_stream(producer, "SELECT 1 x, 0L, ''", &stream), SPILLWAY_OK);
    spillway_query_destroy(producer);
    assert_int_equal(spillway_query_add_stream(query, "s", &stream), SPILLWAY_OK);
    assert_int_equal(spillway_query_set(query, "numbered-input", "true"), SPILLWAY_OK);
    return query;
}

static void assert_refused(spillway_query *query, spillway_status status, const char *message)
{
    assert_int_equal(status, SPILLWAY_INVALID);
    assert_contains(spillway_query_error(query), message);
}

static void a_hosts_mistakes_are_named(void **state)
{
    (void)state;
    const char *sql = "SELECT rank() OVER (ORDER BY x) FROM s ORDER BY x LIMIT 3", *json;
    const char *other = "SELECT rank() OVER (ORDER BY x DESC) FROM s";
    spillway_query *query = numbered_query();
    assert_int_equal(spillway_query_split(query, sql, &json), SPILLWAY_OK);
    assert_contains(json, "\"order\": [], \"limit\": null, \"rounds\": {\"order\": [{");
    assert_int_equal(spillway_query_split(query, "SELECT x FROM s", &json), SPILLWAY_OK);
    assert_contains(json, "\"rounds\": null");

    spillway_round round;
    spillway_round_limits limits = {2, 2, 1};
    assert_refused(query, spillway_query_next_round(query, sql, NULL, 0, &round), "no next round");
    assert_refused(query, spillway_query_first_round(query, "SELECT x FROM s", &limits, &round),
                   "does not run in rounds");
    assert_refused(
        query, spillway_query_first_round(query, sql, &(spillway_round_limits){3, 2, 1}, &round),
        "must ascend");
    assert_int_equal(spillway_query_first_round(query, sql, &limits, &round), SPILLWAY_OK);
    spillway_text instructions = *round.instructions;
    assert_refused(query, spillway_query_next_round(query, other, NULL, 0, &round),
                   "another query");
    assert_refused(query, spillway_query_next_round(query, sql, &instructions, 1, &round),
                   "report is damaged");

    assert_int_equal(spillway_query_set_task(query, instructions, NULL), SPILLWAY_OK);
    assert_refused(query, spillway_query_run(query, other), "instructions are damaged");
    assert_refused(query, spillway_query_run(query, sql), "read it as a stream");
    assert_int_equal(spillway_query_next_round(query, sql, NULL, 0, &round), SPILLWAY_OK);
    assert_int_equal(spillway_query_set_task(query, *round.instructions, NULL), SPILLWAY_OK);
    assert_refused(query, spillway_query_run(query, sql), "needs an unread stream");
}

static spill_faults faults;

static void inject_faults(spillway_query *query)
{
    query->tuning.faults = &faults;
    query->tuning.sizes = (sw_sizes){.block_rows = 16, .io_bytes = 4096, .operator_memory = 3000};
}

/* SPILLWAY_FULL tries every failure point. */
static void every_failure_stops_the_job_cleanly(void **state)
{
    (void)state;
    static const char sql[] =
        "SELECT id, lag(s, 3) OVER w a, max(s) OVER w b, first_value(s) OVER w c, dense_rank() "
        "OVER w d, sum(id) OVER (w ROWS BETWEEN 2 FOLLOWING AND UNBOUNDED FOLLOWING) e, count(*) "
        "OVER (PARTITION BY id % 20) f FROM t WINDOW w AS (ORDER BY s)";
    static const spill_fault_site sites[] = {SPILL_FAULT_ALLOCATE, SPILL_FAULT_WRITE,
                                             SPILL_FAULT_READ};
    size_t failures = 0;
    for (size_t s = 0; s < SPILL_COUNT(sites); s++) {
        bool has_fired = true;
        size_t stride = getenv("SPILLWAY_FULL") ? 1 : s ? 7 : 61;
        for (size_t spared = 0; has_fired; spared += stride) {
            seed_random(1);
            faults = (spill_faults){sites[s], .error = EIO, .spared = spared};
            rounds_host host = {"(SELECT id, 'a long string, ' || id * 7 % 40 AS s FROM range(60))",
                                .limits = {3, 3, 1}, .prepare = inject_faults};
            spillway_status status = run_in_rounds(&host, sql);
            has_fired = spill_fault_fired(&faults);
            assert_true(status == SPILLWAY_OK || (status == SPILLWAY_FAILED && has_fired));
            failures += status != SPILLWAY_OK;
            if (status == SPILLWAY_OK)
                assert_rows_of_one_machine(&host, sql);
            else
                free(host.output);
        }
    }
    print_message("%zu failure points in rounds\n", failures);
    assert_true(failures > 30);
}

int main(void)
{
    const struct CMUnitTest tests[] = {with_query(each_kind_of_call_is_spread_evenly),
                                       with_query(a_stage_lasts_while_its_steps_share_a_key),
                                       with_query(what_cannot_be_split_is_named),
                                       with_query(another_tasks_rows_cannot_overflow_a_frame),
                                       with_query(long_rows_and_many_tasks_fit_the_least_cap),
                                       with_query(rows_that_change_between_rounds_stop_the_job),
                                       with_query(a_hosts_mistakes_are_named),
                                       with_query(every_failure_stops_the_job_cleanly)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
