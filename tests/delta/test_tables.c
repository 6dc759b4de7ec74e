/* What cases/delta.test cannot express: binary files, long logs and scripts without a result. */
#include "support/queries.h"

#include <isa-l/crc.h>

#define LOG "lake/_delta_log/0000000000000000000"
#define VECTOR "lake/deletion_vector_00000000-0000-0000-0000-000000000000.bin"

/* Version 0 has no files. Its one column is n, and lake/a holds the numbers below `rows`. */
static void create_table(int rows)
{
    new_query("output", "a.parquet", NULL);
    must_run(text_of("SELECT id AS n FROM range(%d)", rows));
    copy_file("a.parquet", "lake/a");
    write_file(LOG "0.json", "{\"protocol\":{\"minReaderVersion\":1}}\n"
                             "{\"metaData\":{\"schemaString\":\"{\\\"fields\\\":[{\\\"name\\\":"
                             "\\\"n\\\",\\\"type\\\":\\\"long\\\"}]}\"}}\n");
}

static void a_stored_vector_deletes_an_array_a_run_and_bits(void **state)
{
    (void)state;
    static const uint16_t start[] = {
        0xD3D1, 0x6439, 1, 0, 0, 0, 0, 0, /* The magic number; one bitmap, for the lowest rows. */
        12347,  2,                        /* Three containers. */
    };
    static const uint16_t containers[] = {
        0, 1,     1, 9, 2, 32767, /* Their keys, and their sizes less one. */
        5, 65535,                 /* The array. */
        1, 0,     9,              /* One run, of the first ten. */
    };
    enum { BITS_BYTES = 8192, SIZE = sizeof start + 1 + sizeof containers + BITS_BYTES };
    uint8_t file[1 + 4 + SIZE + 4] = {1, 0, 0, SIZE >> 8, SIZE & 0xFF}, *bitmap = file + 5;
    uint8_t *to = mempcpy(bitmap, start, sizeof start);
    *to++ = 1 << 1;                                                       /* Which are runs. */
    memset(mempcpy(to, containers, sizeof containers), 0x55, BITS_BYTES); /* The even rows. */
    memcpy(bitmap + SIZE, &(uint32_t){__builtin_bswap32(crc32_gzip_refl(0, bitmap, SIZE))}, 4);
    create_table(200000);
    write_bytes(VECTOR, file, sizeof file);
    write_file(LOG "1.json", text_of("{\"add\":{\"path\":\"a\",\"deletionVector\":{\"storageType\":"
                                     "\"u\",\"pathOrInlineDv\":\"%020d\","
                                     "\"offset\":1,\"sizeInBytes\":%d,\"cardinality\":32780}}}",
                                     0, SIZE));
    const char *sql = "SELECT count(*) AS kept, count_if(n = 5 OR n BETWEEN 65535 AND 65545 OR n "
                      "DIV 65536 = 2 AND n % 2 = 0) AS wrong FROM 'lake'";
    new_query(NULL);
    assert_string_equal(output_of(sql), "kept,wrong\n167220,0\n");

    bitmap[SIZE - 1] = 0xAA;
    write_bytes(VECTOR, file, sizeof file);
    new_query(NULL);
    assert_contains(error_of(sql, SPILLWAY_FAILED), "checksum");
}

static void a_log_that_exceeds_the_memory_is_reconciled(void **state)
{
    (void)state;
    enum { FILES = 150000 };
    create_table(3);
    FILE *adds = must(fopen(LOG "1.json", "w")), *removes = must(fopen(LOG "2.json", "w"));
    for (int i = 0; i < FILES; i++) {
        fprintf(adds, "{\"add\":{\"path\":\"%0200d\"}}\n%s", i,
                i == FILES / 2 ? "{\"add\":{\"path\":\"a\"}}\n" : "");
        fprintf(removes, "{\"remove\":{\"path\":\"%0200d\"}}\n", FILES - 1 - i);
    }
    fclose(adds);
    fclose(removes);
    new_query("memory", "32MiB", NULL);
    assert_string_equal(output_of("SELECT * FROM 'lake'"), "n\n0\n1\n2\n");
}

static void no_statement_changes_a_table(void **state)
{
    (void)state;
    static const char *const statements[] = {
        "INSERT INTO lake VALUES (1)",
        "INSERT OVERWRITE lake VALUES (1)",
        "INSERT INTO delta.`./lake` VALUES (1)",
        "CREATE OR REPLACE TABLE lake AS SELECT 1 AS n",
        "CREATE TABLE other USING DELTA AS SELECT 1 AS n",
        "CREATE TABLE d (n BIGINT) USING parquet LOCATION 'lake'; INSERT INTO d VALUES (1)",
        "INSERT OVERWRITE DIRECTORY 'lake/inner' USING parquet SELECT 1 AS n",
        "DROP TABLE lake"};
    create_table(1);
    for (size_t i = 0; i < SPILL_COUNT(statements); i++) {
        spillway_query *query = must(spillway_query_create());
        assert_int_equal(spillway_query_set(query, "warehouse", "."), SPILLWAY_OK);
        assert_int_equal(spillway_query_run(query, statements[i]), SPILLWAY_INVALID);
        assert_contains(spillway_query_error(query), "Delta Lake table");
        spillway_query_destroy(query);
        assert_int_equal(count_entries("lake"), 2);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        with_query(a_stored_vector_deletes_an_array_a_run_and_bits),
        with_query(a_log_that_exceeds_the_memory_is_reconciled),
        with_query(no_statement_changes_a_table),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
