#include "support/queries.h"

static void write_parquet(const char *path, const char *sql)
{
    write_file(path, "");
    new_query("output", path, NULL);
    must_run(sql);
    new_query(NULL);
}

static void sparks_folder_gives_its_keys_as_columns(void **state)
{
    (void)state;
    assert_string_equal(output_of("SELECT * FROM '" FIXTURES "spark_table' ORDER BY id"),
                        "id,k,n\n1,a/b=c,7\n2,Zoë +%,7\n3,,10\n4,10:30,\n");
}

static void files_come_in_name_order_without_the_hidden_and_the_empty(void **state)
{
    (void)state;
    static const char *const junk[] = {"t/_SUCCESS", "t/.a.csv.crc", "t/_temporary/0/a.csv",
                                       "t/c.csv._COPYING_"};
    for (size_t i = 0; i < SPILL_COUNT(junk); i++)
        write_file(junk[i], "\x01\"");
    write_file("t/empty.csv", "");
    write_file("t/header.csv", "n\n");
    write_file("t/b.csv", "n\n2\n3\n");
    write_file("t/a.csv", "n\n1\n");
    write_file("t/sub/c.tsv", "n\n4\n");
    static const example cases[] = {
        {"n, monotonically_increasing_id(), input_file_name() FROM 't' WHERE n <> 2",
         "1,0,t/a.csv\n3,2,t/b.csv\n4,3,t/sub/c.tsv"},
        {"n FROM 't/*.csv'", "1\n2\n3"},
        {"n FROM 't/{b,a}.?sv'", "1\n2\n3"},
        {"n FROM 't/**/[b-c].*'", "2\n3\n4"},
        {"monotonically_increasing_id() FROM (SELECT n FROM 't' ORDER BY n DESC) WHERE n = 1", "3"},
    };
    assert_selects(cases);
    assert_contains(error_of("SELECT * FROM 't/*.parquet'", SPILLWAY_FAILED), "no file matches");
}

static void keys_are_typed_without_loss_and_prune_files_unread(void **state)
{
    (void)state;
    write_file("t/day=2024-01-01/zip=007/a.csv", "n\n1\n");
    write_file("t/day=2024-01-02/zip=7/a.csv", "n\n2\n");
    write_file("t/day=2024-01-03/zip=8/a.csv", "n\n\"never closed\n");
    assert_contains(plan_of("SELECT * FROM 't'"), "day DATE, zip VARCHAR");
    static const example cases[] = {
        {"n, zip FROM 't' WHERE day < '2024-01-03'", "1,007\n2,7"},
        {"n FROM (SELECT * FROM 't') WHERE n > 0 AND zip || 'x' = '7x'", "2"},
        {"n FROM 't' WHERE input_file_name() LIKE '%007%'", "1"},
        {"* FROM 't/day=2024-01-02'", "2,7"},
        {"n FROM 't' WHERE day IS NULL", ""},
    };
    assert_selects(cases);
    assert_contains(error_of("SELECT * FROM 't'", SPILLWAY_FAILED), "zip=8/a.csv: line 2");
    new_query("schema", "zip INT", NULL);
    assert_string_equal(rows_of("SELECT n FROM 't' WHERE zip = 7"), "1\n2");
}

static void columns_match_by_name_and_widen_where_files_differ(void **state)
{
    (void)state;
    write_file("t/a.csv", "a,b\n1,x\n");
    write_file("t/b.csv", "B;c;a\ny;true;2,5\n");
    new_query("decimal-mark", ",", NULL);
    assert_string_equal(output_of("SELECT * FROM 't'"), "a,b,c\n1.0,x,\n2.5,y,true\n");

    write_parquet("p/a.parquet", "SELECT 1Y AS a, 1.5 AS d, 'x' AS s, NULL AS late");
    write_parquet("p/b.parquet",
                  "SELECT 7 AS s, 100.25 AS D, 9999999999 AS a, 'z' AS late, 1 AS c");
    assert_string_equal(output_of("SELECT * EXCEPT (s) FROM 'p'"),
                        "a,d,late,c\n1,1.50,,\n9999999999,100.25,z,1\n");
    assert_contains(error_of("SELECT * FROM 'p'", SPILLWAY_FAILED),
                    "column s is VARCHAR in p/a.parquet, but INT in p/b.parquet");
}

static void tables_whose_files_hold_deleted_rows_are_refused_by_name(void **state)
{
    (void)state;
    static const example kinds[] = {{"t/_delta_log/0.json", "Delta Lake"},
                                    {"t/.hoodie/hoodie.properties", "Hudi"},
                                    {"t/metadata/v1.metadata.json", "Iceberg"},
                                    {"t/k=1/delta_0000001_0000001_0000/bucket_0", "Hive ACID"}};
    for (size_t i = 0; i < SPILL_COUNT(kinds); i++) {
        write_file("t/k=1/a.csv", "n\n1\n");
        write_file(kinds[i].given, "{}");
        assert_contains(error_of("SELECT * FROM 't'", SPILLWAY_INVALID), kinds[i].expected);
        assert_contains(error_of("SELECT * FROM 't/k=1'", SPILLWAY_INVALID), kinds[i].expected);
        assert_contains(error_of("SELECT * FROM 't/*/*.csv'", SPILLWAY_INVALID), kinds[i].expected);
        remove_tree("t");
    }
    write_file("t/part-0", "Obj\x01\x04\x16"
                           "avro.schema");
    static const example refused[] = {{"SELECT * FROM 't'", "Avro"},
                                      {"SELECT * FROM 's3a://bucket/t'", "URLs are not supported"}};
    assert_failures(refused, SPILLWAY_INVALID);
}

static void a_declared_order_saves_the_sort_and_is_verified(void **state)
{
    (void)state;
    static const char sql[] = "SELECT lag(n) OVER (PARTITION BY k ORDER BY n DESC) FROM 't'";
    write_file("t/a.csv", "k,n\n,1\na,2\na,1\n");
    write_file("t/b.csv", "k,n\nb,5\nb,4\n");
    make_tiny(new_query("sorted-by", "k, n DESC", NULL));
    assert_string_equal(rows_of(sql), "\n\n2\n\n5");
    assert_int_equal(stat_of("sorts"), 0);
    write_file("t/c.csv", "k,n\nb,6\n");
    assert_contains(error_of(sql, SPILLWAY_FAILED), "row 6");
    new_query("sorted-by", "q", NULL);
    assert_contains(error_of(sql, SPILLWAY_INVALID), "--sorted-by names the column q");
}

static void keep_order_undoes_every_windows_sort(void **state)
{
    (void)state;
    char *expected = must(strdup(rows_of("SELECT id FROM range(500) WHERE id > 6")));
    make_tiny(new_query("keep-order", "true", NULL));
    assert_string_equal(rows_of("SELECT id FROM range(500) QUALIFY "
                                "row_number() OVER (PARTITION BY id % 7) > 1 AND "
                                "rank() OVER (ORDER BY -id) > 0"),
                        expected);
    assert_string_equal(rows_of("SELECT id FROM range(4) ORDER BY id % 2 DESC"), "1\n3\n0\n2");
    free(expected);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        with_query(sparks_folder_gives_its_keys_as_columns),
        with_query(files_come_in_name_order_without_the_hidden_and_the_empty),
        with_query(keys_are_typed_without_loss_and_prune_files_unread),
        with_query(columns_match_by_name_and_widen_where_files_differ),
        with_query(tables_whose_files_hold_deleted_rows_are_refused_by_name),
        with_query(a_declared_order_saves_the_sort_and_is_verified),
        with_query(keep_order_undoes_every_windows_sort),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
