#include "support/queries.h"

static const char sales[] = "shop,day,amount\nb,1,5\na,1,\nb,2,7\n,2,1\na,3,4\nb,3,5\n,3,\n";

static void groups_are_named_by_expression_alias_position_or_all(void **state)
{
    (void)state;
    write_file("t.csv", sales);
    static const example examples[] = {
        {"shop, count(*), count(amount), sum(amount) FROM t GROUP BY shop ORDER BY 1",
         ",2,1,1\na,2,1,4\nb,3,3,17"},
        {"day % 2 + 1, max(shop) FROM t GROUP BY day % 2 ORDER BY 1", "1,b\n2,b"},
        {"upper(shop) AS s, count(*) FROM t GROUP BY s HAVING count(*) > 2", "B,3"},
        {"day, sum(amount) AS total FROM t GROUP BY 1 HAVING total > 5 ORDER BY total DESC",
         "3,9\n2,8"},
        {"day > 1, shop IS NULL, count(*) FROM t GROUP BY ALL ORDER BY ALL",
         "false,false,2\ntrue,false,3\ntrue,true,2"},
        {"shop FROM t GROUP BY shop ORDER BY min(amount) DESC", "b\na\n"},
    };
    assert_selects(examples);
}

static void without_keys_there_is_one_group_even_of_no_rows(void **state)
{
    (void)state;
    static const example examples[] = {
        {"count(*), sum(id), count(DISTINCT id), median(id), first(id), 7 FROM range(0)",
         "0,,0,,,7"},
        {"count(*) FROM range(0) GROUP BY id", ""},
        {"count(*) FROM range(0) GROUP BY 'constant'", ""},
        {"id DIV 10 AS id FROM range(40) GROUP BY id DIV 10 HAVING id DIV 10 > 1", "2\n3"},
        {"id DIV 10 AS id FROM range(40) GROUP BY 1 HAVING id + ID DIV 10 = 6", "3"},
        {"-id AS id FROM range(4) GROUP BY -id QUALIFY rank() OVER (ORDER BY -id) = 1", "-3"},
        {"-id AS id FROM range(3) GROUP BY -id ORDER BY -id", "0\n-1\n-2"},
        {"count(*) FROM range(5) HAVING max(id) > 9", ""},
        {"count(DISTINCT id % 3), sum(DISTINCT id % 4), median(id), last(id) FROM range(10)",
         "3,6,4.5,9"},
    };
    assert_selects(examples);
}

static void windows_stand_above_groups_and_groups_above_windows(void **state)
{
    (void)state;
    write_file("t.csv", sales);
    static const example examples[] = {
        {"shop, rank() OVER (ORDER BY sum(amount) DESC) r, sum(count(*)) OVER () FROM t GROUP BY "
         "shop QUALIFY r < 3 ORDER BY r",
         "b,1,7\na,2,7"},
        {"n, count(*) FROM (SELECT row_number() OVER (PARTITION BY shop ORDER BY day) n FROM t) "
         "GROUP BY n ORDER BY n",
         "1,3\n2,3\n3,1"},
        {"DISTINCT count(*) OVER (PARTITION BY shop) AS n FROM t ORDER BY n", "2\n3"},
    };
    assert_selects(examples);
}

static void a_group_takes_its_first_rows_place(void **state)
{
    (void)state;
    write_file("t.csv", sales);
    new_query("keep-order", "true", NULL);
    static const example examples[] = {
        {"DISTINCT shop FROM t", "b\na\n"},
        {"amount, row_number() OVER () FROM t GROUP BY amount LIMIT 3", "5,1\n,2\n7,3"},
        {"amount FROM t GROUP BY amount ORDER BY count(*)", "7\n1\n4\n5\n"},
        {"min_by(day, amount), max_by(day, shop) FROM t WHERE shop = 'b'", "1,1"},
    };
    assert_selects(examples);
}

static void groups_and_their_number_may_both_outgrow_memory(void **state)
{
    (void)state;
    make_tiny(new_query(NULL));
    assert_string_equal(
        rows_of("SELECT count(*), sum(n), max(different), max(middle) FROM (SELECT count(*) n, "
                "count(DISTINCT id % 500) different, median(id) middle FROM range(4000) GROUP BY "
                "if(id % 2 = 0, -1, id % 1000))"),
        "501,4000,250,2499.0");
    assert_true(stat_of("spill_runs") > 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        with_query(groups_are_named_by_expression_alias_position_or_all),
        with_query(without_keys_there_is_one_group_even_of_no_rows),
        with_query(windows_stand_above_groups_and_groups_above_windows),
        with_query(a_group_takes_its_first_rows_place),
        with_query(groups_and_their_number_may_both_outgrow_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
