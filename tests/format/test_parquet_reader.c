/* Other writers' files, from scripts/make_fixtures.py, against the CSV that it wrote beside them.
 */
#include "support/queries.h"

#include "format/parquet/bits.h"

#define COMMON "id, flag, tiny, medium, big, single, real, d5, d15, d38, day, moment, text"

static const char *const from_pyarrow[] = {"pyarrow_plain",    "pyarrow_dictionary",
                                           "pyarrow_fallback", "pyarrow_v2",
                                           "pyarrow_delta",    "pyarrow_split"};

static const char *select_from(const char *columns, const char *fixture)
{
    return text_of("SELECT %s FROM '" FIXTURES "%s.parquet'", columns, fixture);
}

/* With room for everything, and then with every page and dictionary in a scratch file. */
static void assert_reads_as(const char *columns, const char *fixture, const char *expected)
{
    for (int is_tiny = 0; is_tiny < 2; is_tiny++) {
        spillway_query *query = new_query(NULL);
        if (is_tiny)
            make_tiny(query);
        must_run(select_from(columns, fixture));
        assert_holds("out.csv", expected);
    }
}

static void every_writer_encoding_and_codec_gives_the_same_rows(void **state)
{
    (void)state;
    static const char *const others[] = {"duckdb_v1", "duckdb_v2", "spark_int96", "spark_v2_lz4"};
    char *common = must(read_file(FIXTURES "common.csv"));
    char *extra = must(read_file(FIXTURES "pyarrow_only.csv"));
    for (size_t i = 0; i < SPILL_COUNT(from_pyarrow); i++) {
        assert_reads_as(COMMON, from_pyarrow[i], common);
        assert_reads_as("* EXCEPT (" COMMON ")", from_pyarrow[i], extra);
    }
    for (size_t i = 0; i < SPILL_COUNT(others); i++)
        assert_reads_as("*", others[i], common);
    assert_reads_as("*", "spark_legacy", common);
    free(common);
    free(extra);
}

static void files_of_the_first_format_read_as_they_did(void **state)
{
    (void)state;
    char *types = must(read_file(FIXTURES "format1/types.csv"));
    char *table = must(read_file(FIXTURES "format1/table.csv"));
    assert_reads_as("*", "format1/types", types);
    assert_contains(plan_of(select_from("span, months, bytes", "format1/types")),
                    "span BIGINT, months INT, bytes BINARY");
    assert_string_equal(output_of("SELECT * FROM '" FIXTURES "format1/table' ORDER BY id"), table);
    free(types);
    free(table);
}

static void a_page_longer_than_its_allowance_is_decompressed_as_a_stream(void **state)
{
    (void)state;
    static const char *const codecs[] = {"snappy", "lz4", "zstd", "gzip", "brotli"};
    char *expected = must(strdup(output_of("SELECT id DIV 4000 + id % 7 AS n FROM range(48000)")));
    for (size_t i = 0; i < SPILL_COUNT(codecs); i++) {
        assert_reads_as("*", text_of("long_page_%s", codecs[i]), expected);
        assert_true(stat_of("spill_bytes_written") >= UINT64_C(48000) * 8);
    }
    free(expected);
}

static void the_alp_encoding_is_refused_by_name(void **state)
{
    (void)state;
    static const char header[] = "\x15\x40\x15\x00"; /* Of a data page: 32 values, PLAIN. */
    new_query("output", "t.parquet", NULL);
    must_run("SELECT id / 7 AS x FROM range(32)");
    size_t size = 0;
    char *bytes = must(read_bytes("t.parquet", &size));
    char *found = must(memmem(bytes, size, header, sizeof header - 1));
    found[3] = 2 * PQ_ALP;
    write_bytes("t.parquet", bytes, size);
    free(bytes);
    new_query(NULL);
    assert_contains(error_of("SELECT * FROM 't.parquet'", SPILLWAY_FAILED),
                    "column x uses the ALP encoding");
}

static void levels_packed_from_the_high_bit_are_read(void **state)
{
    (void)state;
    static const uint8_t bytes[SPILL_PADDING + 3] = {0x05, 0x39, 0x77}; /* 0 to 7, in three bits. */
    pq_page_budget room = {.window_bytes = 1024};
    pq_reader reader = {&room, .err = &test_error};
    pq_runs runs = {0};
    assert_true(pq_runs_open(&runs, &reader, (pq_extent){bytes, .size = 3}, 3));
    runs.is_high_bit_first = true;
    pq_runs_without_headers(&runs);
    uint32_t levels[8];
    assert_true(pq_take_runs(&runs, levels, 8));
    assert_memory_equal(levels, ((uint32_t[]){0, 1, 2, 3, 4, 5, 6, 7}), sizeof levels);
}

static void statistics_skip_row_groups_and_never_a_row_that_matches(void **state)
{
    (void)state;
    static const struct {
        const char *condition;
        bool skips;
    } cases[] = {
        {"id = 2500", true},
        {"id BETWEEN 10 AND 20 OR id > 4990", true},
        {"id IN (7, 4000)", true},
        {"100 > id AND s <> ''", true},
        {"s >= 'key 14900'", true},
        {"day = DATE '2020-01-03'", true},
        {"gap IS NULL", true},
        {"gap IS NOT NULL AND id < 0", true},
        {"x > 4000", true}, /* The first group holds a NaN. */
        {"id % 7 = 0", false},
        {"NOT (id < 0)", false},
        {"id < 10 OR s LIKE '%77'", false},
    };
    static const char rows[] =
        "SELECT id, 'key ' || (10000 + id) AS s, DATE '2020-01-01' + CAST(id AS INT) AS day, "
        "nullif(id, 4444) AS gap, if(id = 3, CAST('NaN' AS DOUBLE), id / 1) AS x FROM range(5000)";
    make_tiny(new_query("output", "t.parquet", NULL));
    must_run(rows);
    new_query(NULL);
    for (size_t i = 0; i < SPILL_COUNT(cases); i++) {
        char *expected = must(
            strdup(output_of(text_of("SELECT * FROM (%s) WHERE %s", rows, cases[i].condition))));
        assert_string_equal(
            output_of(text_of("SELECT * FROM 't.parquet' WHERE %s", cases[i].condition)), expected);
        if ((stat_of("rows_in") < 2500) != cases[i].skips)
            fail_msg("%s read %d rows", cases[i].condition, (int)stat_of("rows_in"));
        free(expected);
    }
}

static void a_file_that_cannot_be_read_is_named_with_the_cause(void **state)
{
    (void)state;
    assert_contains(error_of(select_from("*", "pyarrow_encrypted"), SPILLWAY_FAILED),
                    "pyarrow_encrypted.parquet is encrypted");
    assert_contains(error_of(select_from("*", "pyarrow_encrypted_column"), SPILLWAY_FAILED),
                    "column secret uses encryption");
    copy_file(FIXTURES "pyarrow.orc", "000000_0");
    assert_contains(error_of("SELECT * FROM '000000_0'", SPILLWAY_INVALID), "000000_0 is ORC");
    write_file("t.parquet", "a,b\n1,2\n");
    assert_contains(error_of("SELECT * FROM 't.parquet'", SPILLWAY_FAILED), "not a Parquet file");

    size_t size = 0;
    char *bytes = must(read_bytes(FIXTURES "pyarrow_plain.parquet", &size));
    for (size_t kept = 4; kept < size; kept += 997) {
        write_bytes("t.parquet", bytes, kept);
        assert_contains(error_of("SELECT * FROM 't.parquet'", SPILLWAY_FAILED),
                        "t.parquet is truncated");
    }
    bytes[120] ^= 1;
    write_bytes("t.parquet", bytes, size);
    assert_contains(error_of("SELECT * FROM 't.parquet'", SPILLWAY_FAILED),
                    "t.parquet: column id is damaged: a page's checksum is wrong");
    must_run("SELECT text FROM 't.parquet'");
    free(bytes);
}

static void random_damage_ends_with_rows_or_a_message(void **state)
{
    (void)state;
    static const char *const fixtures[] = {
        "pyarrow_delta",    "pyarrow_split",      "pyarrow_dictionary", "duckdb_v2",
        "spark_v2_lz4",     "pyarrow_nested",     "spark_nested",       "long_page_lz4",
        "long_page_snappy", "spark_julian_nested"};
    const char *asked = getenv("SPILLWAY_DAMAGES");
    size_t failures = 0;
    for (size_t seed = 0, count = asked ? strtoul(asked, NULL, 10) : 300; seed < count; seed++) {
        seed_random(seed);
        size_t size = 0;
        char *bytes = must(read_bytes(text_of(FIXTURES "%s.parquet", RANDOM_OF(fixtures)), &size));
        for (size_t n = 1 + random_below(3); n > 0; n--)
            bytes[size - 5 - random_below(one_in(3) ? 400 : size - 9)] = (char)random_bits();
        write_bytes("t.parquet", bytes, size);
        free(bytes);
        new_query("output", "out.parquet", NULL)->tuning.sizes.reading = seed % 2;
        failures += run_sql("SELECT * FROM 't.parquet'") != SPILLWAY_OK;
    }
    assert_true(failures > 100);
}

static void a_property_may_have_no_value(void **state)
{
    (void)state;
    static const char file[] = "PAR1\x15\x02"                /* The version. */
                               "\x19\x2C\x48\x01r\x15\x02\0" /* The schema's root... */
                               "\x15\x02\x25\x02\x18\x01x\0" /* ...and its column. */
                               "\x16\0\x19\x0C"              /* No rows or row groups. */
                               "\x19\x2C\x18\x18org.apache.spark.version\0"
                               "\x18\x19org.apache.spark.timeZone\0\0"
                               "\x50\0\0\0PAR1";
    write_bytes("bare.parquet", file, sizeof file - 1);
    assert_string_equal(output_of("SELECT * FROM 'bare.parquet'"), "x\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        with_query(every_writer_encoding_and_codec_gives_the_same_rows),
        with_query(files_of_the_first_format_read_as_they_did),
        with_query(a_page_longer_than_its_allowance_is_decompressed_as_a_stream),
        with_query(the_alp_encoding_is_refused_by_name),
        with_query(levels_packed_from_the_high_bit_are_read),
        with_query(statistics_skip_row_groups_and_never_a_row_that_matches),
        with_query(a_file_that_cannot_be_read_is_named_with_the_cause),
        with_query(a_property_may_have_no_value),
        with_query(random_damage_ends_with_rows_or_a_message),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
