#include "support/queries.h"

enum { ROWS = 300 };

static void write_days(void)
{
    write_file("t.csv",
               "k,day,delay\nb,1,20\na,3,30\na,1,20\na,2,16\na,4,0\nb,2,\na,5,50\nb,9,99\n");
}

static void both_spellings_partition_and_order(void **state)
{
    (void)state;
    write_days();
    static const char by_day[] = "a1\na2\na3\na4\na5\nb1\nb2\nb9";
    static const example examples[] = {
        {"k || day FROM noop(ON t PARTITION BY k ORDER BY day)", by_day},
        {"k || day FROM noopstreaming(ON t DISTRIBUTE BY k SORT BY day) x", by_day},
        {"k || x.day FROM NOOP(TABLE(t) PARTITION BY k ORDER BY day) AS x", by_day},
        {"k || day FROM noop(TABLE(SELECT * FROM t) PARTITION BY (k, 1 + 1) ORDER BY (day, k))",
         by_day},
        {"k || day FROM noop(ON (SELECT k, day FROM t) s CLUSTER BY k, day)", by_day},
        {"day FROM noop(TABLE(t) WITH SINGLE PARTITION ORDER BY (delay DESC)) LIMIT 2", "1\n3"},
        {"day FROM noop(ON t)", "1\n3\n1\n2\n4\n2\n5\n9"},
        {"count(*) FROM noop(ON noopstreaming(ON t))", "8"},
        {"count(*) FROM noop(ON (SELECT * FROM t WHERE day < 0) s PARTITION BY k)", "0"},
        {"1 FROM noop(ON range(2))", "1\n1"},
    };
    assert_selects(examples);
}

static void a_chain_with_windows_above_and_below_sorts_once(void **state)
{
    (void)state;
    static const char below[] =
        "(SELECT id % 3 k, id * 7 % 1000 x, label, lag(id) OVER (PARTITION BY "
        "id % 3 ORDER BY id * 7 % 1000) p FROM (SELECT id, 'some long text ' || id "
        "AS label FROM range(2000)))";
    static const char select[] = "SELECT *, sum(p) OVER (PARTITION BY k ORDER BY x) FROM %s";
    make_tiny(new_query(NULL));
    char *expected = must(strdup(output_of(text_of(select, below))));
    const char *chain =
        text_of("noop(ON noopstreaming(ON noop(ON %s s PARTITION BY k ORDER BY x)))", below);
    assert_string_equal(output_of(text_of(select, chain)), expected);
    assert_int_equal(stat_of("sorts"), 1);
    assert_true(stat_of("spill_bytes_written") > 0);
    free(expected);
}

static void a_function_with_other_keys_sorts_again(void **state)
{
    (void)state;
    write_days();
    assert_string_equal(rows_of("SELECT k || day FROM noop(ON noop(ON t PARTITION BY k ORDER BY "
                                "day) PARTITION BY day)"),
                        "b1\na1\na2\nb2\na3\na4\na5\nb9");
    assert_int_equal(stat_of("sorts"), 2);
}

static void a_gap_longer_than_the_interval_starts_a_session(void **state)
{
    (void)state;
    write_file("t.csv",
               "u,ts\n1,2024-01-01 10:30:00\n2,2024-01-01 00:00:00\n1,2024-01-01 10:00:00\n"
               "1,2024-01-01 11:00:01\n1,2024-01-01 11:00:01\n2,\n");
    static const char sessions[] = "1,1\n1,1\n1,2\n1,2\n2,1\n2,2";
    static const example examples[] = {
        {"u, session FROM sessionize(TABLE(t) PARTITION BY u ORDER BY (ts), INTERVAL 30 MINUTES)",
         sessions},
        {"u, session FROM sessionize(ON t PARTITION BY u ORDER BY ts arg1(INTERVAL 30 MINUTES))",
         sessions},
        {"u, session FROM sessionize(ON noop(ON t PARTITION BY u ORDER BY ts) gap(INTERVAL 1800 "
         "SECONDS))",
         sessions},
        {"u, session, count(*) FROM sessionize(TABLE(t) PARTITION BY u ORDER BY ts, INTERVAL 1 "
         "DAY) "
         "GROUP BY u, session ORDER BY ALL",
         "1,1,4\n2,1,1\n2,2,1"},
        {"max(session) FROM sessionize(TABLE(t) PARTITION BY u ORDER BY (u, ts), 0)", "1"},
        {"session FROM sessionize(TABLE(SELECT id * id x FROM range(5)) ORDER BY (x DESC), 4)",
         "1\n2\n3\n3\n3"},
    };
    assert_selects(examples);
}

static void sessions_agree_with_their_recipe(void **state)
{
    (void)state;
    static const char input[] = "(SELECT id, id % 4 k, id * id % 4999 x FROM range(1500))";
    make_tiny(new_query(NULL));
    char *expected = must(strdup(rows_of(text_of("SELECT id, count_if(starts) OVER (PARTITION BY k "
                                                 "ORDER BY x ROWS UNBOUNDED PRECEDING) FROM "
                                                 "(SELECT *, coalesce(x - lag(x) OVER (PARTITION "
                                                 "BY k ORDER BY x) > 20, true) starts FROM %s) "
                                                 "ORDER BY id",
                                                 input))));
    assert_string_equal(
        rows_of(text_of("SELECT id, session FROM sessionize(TABLE %s PARTITION BY k "
                        "ORDER BY x, 20) ORDER BY id",
                        input)),
        expected);
    free(expected);
}

static void matches_overlap_and_never_backtrack(void **state)
{
    (void)state;
    write_days();
    static const char format[] =
        "SELECT * FROM matchpath(ON t DISTRIBUTE BY k SORT BY day arg1('%s'), "
        "arg2('LATE'), arg3(delay > 15), arg4('%s'))";
    assert_string_equal(
        output_of(text_of(format, "LATE.late+", "k, size(tpath) AS n, tpath[0].day AS tpath")),
        "k,n,tpath\na,3,1\na,2,2\n");
    assert_string_equal(rows_of(text_of(format, "LATE+.LATE", "k")), "");
    assert_string_equal(
        output_of(
            text_of(format, "LATE+", "SELECT k, tpath[size(tpath) - 1].day * 10, tpath[1].delay")),
        "k,matchpath_col_1,matchpath_col_2\na,30,16\na,30,30\na,30,\na,50,\nb,10,\nb,90,\n");
}

typedef struct {
    size_t symbol;
    char repeat;
} term;

/* The size of the match at `start`, or -1. */
static int match_at(const term *terms, size_t count, const int *bits, size_t start, size_t end)
{
    size_t at = start;
    for (const term *t = terms; t < terms + count; t++) {
        size_t before = at;
        while (at < end && (bits[at] >> t->symbol & 1) && (t->repeat != ' ' || at == before))
            at++;
        if (at == before && t->repeat != '*')
            return -1;
    }
    return (int)(at - start);
}

static void check_random_pattern(void)
{
    int bits[ROWS];
    size_t span = 1 + random_below(ROWS), count = 1 + random_below(4), stay = 1 + random_below(30);
    FILE *file = must(fopen("t.csv", "w"));
    fputs("id,bits\n", file);
    for (size_t id = 0; id < ROWS; id++) {
        bits[id] = id && !one_in(stay) ? bits[id - 1] : (int)random_below(8);
        fprintf(file, bits[id] || one_in(2) ? "%zu,%d\n" : "%zu,\n", id, bits[id]);
    }
    fclose(file);
    term terms[4];
    char pattern[16] = "", *expected = NULL;
    for (size_t i = 0; i < count; i++) {
        terms[i] = (term){random_below(3), " *+"[random_below(3)]};
        snprintf(pattern + 3 * i, 4, "%c%c%c", (int)('A' + terms[i].symbol), terms[i].repeat,
                 i + 1 < count ? '.' : ' ');
    }
    size_t length;
    FILE *rows = must(open_memstream(&expected, &length));
    fputs("id,n,last,third\n", rows);
    for (size_t id = 0; id < ROWS; id++) {
        int size = match_at(terms, count, bits, id, spill_min((id / span + 1) * span, ROWS));
        if (size >= 0)
            fprintf(rows, "%zu,%d,%s,%s\n", id, size, size ? text_of("%zu", id + size - 1) : "",
                    size > 2 ? text_of("%zu", id + 2) : "");
    }
    fclose(rows);
    assert_string_equal(
        output_of(text_of(
            "SELECT * FROM matchpath(TABLE(t) PARTITION BY id DIV %zu ORDER BY id, '%s', 'a', "
            "bits %% 2 = 1, 'b', bits %% 4 > 1, 'c', bits > 3, 'id, size(tpath) n, "
            "tpath[size(tpath) - 1].id AS last, tpath[2].id third') ORDER BY id",
            span, pattern)),
        expected);
    free(expected);
}

static void random_patterns_agree_with_a_plain_matcher(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 150; seed++) {
        seed_random(seed);
        spillway_query *query = new_query("schema", "bits INT", NULL);
        if (seed % 3)
            make_tiny(query);
        check_random_pattern();
    }
}

static void mistakes_are_named(void **state)
{
    (void)state;
    write_days();
    static const example examples[] = {
        {"SELECT * FROM nop(ON t)", "did you mean noop?"},
        {"SELECT * FROM noop(t)", "a table function takes a table"},
        {"SELECT * FROM noop(TABLE(t), 1)", "argument"},
        {"SELECT * FROM noop(TABLE(t) PARTITION BY k, day ORDER BY day)",
         "several keys in parentheses"},
        {"SELECT * FROM noop(ON t PARTITION BY kk)", "did you mean `k`"},
        {"SELECT * FROM sessionize(TABLE(t) PARTITION BY k, 5)", "add ORDER BY"},
        {"SELECT * FROM sessionize(TABLE(t) ORDER BY k, 5)", "cannot measure"},
        {"SELECT * FROM sessionize(TABLE(t) ORDER BY day, -5)", "negative"},
        {"SELECT * FROM sessionize(TABLE(t) ORDER BY day, delay)", "constant"},
        {"SELECT * FROM matchpath(TABLE(t), 'A', 'A', true)", "3 arguments"},
        {"SELECT * FROM matchpath(TABLE(t), 'A.B', 'A', true, 'k')", "'B', which is no symbol"},
        {"SELECT * FROM matchpath(TABLE(t), 'A++', 'A', true, 'k')", "at most one"},
        {"SELECT * FROM matchpath(TABLE(t), 'A', 'A', true, 'tpath')", "there are no arrays"},
        {"SELECT * FROM matchpath(TABLE(t), 'A', 'A', true, 'lag(k) OVER ()')", "select list"},
        {"SELECT * FROM matchpath(TABLE(t), 'A', 'A', true, 'tpath[0].dya')", "did you mean `day`"},
    };
    assert_failures(examples, SPILLWAY_INVALID);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        with_query(both_spellings_partition_and_order),
        with_query(a_chain_with_windows_above_and_below_sorts_once),
        with_query(a_function_with_other_keys_sorts_again),
        with_query(a_gap_longer_than_the_interval_starts_a_session),
        with_query(sessions_agree_with_their_recipe),
        with_query(matches_overlap_and_never_backtrack),
        with_query(random_patterns_agree_with_a_plain_matcher),
        with_query(mistakes_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
