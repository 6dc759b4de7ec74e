/* The Arrow and Spark schemas in a footer. */
#include "support/queries.h"

#include "column/escape.h"
#include "format/parquet/embedded.h"

static void copy_to(const char *path, const char *sql)
{
    new_query("output", path, NULL);
    must_run(sql);
    new_query(NULL);
}

static void a_copy_means_what_its_source_meant(void **state)
{
    (void)state;
    static const example cases[] = {{"spark_intervals", "* EXCEPT (waits)"},
                                    {"pyarrow_duration_s", "span"},
                                    {"pyarrow_duration_ms", "span"},
                                    {"pyarrow_duration_ns", "span"},
                                    {"bare_times", "*"},
                                    {"spark_strings", "*"}};
    for (size_t i = 0; i < SPILL_COUNT(cases); i++) {
        copy_file(text_of(FIXTURES "%s.parquet", cases[i].given), "in/source.parquet");
        copy_to("copy.parquet", "SELECT * FROM 'in/source.parquet'");
        char *expected = must(
            strdup(output_of(text_of("SELECT %s FROM 'in/source.parquet'", cases[i].expected))));
        assert_string_equal(output_of(text_of("SELECT %s FROM 'copy.parquet'", cases[i].expected)),
                            expected);
        free(expected);
        copy_file("copy.parquet", "in/copy.parquet"); /* Nested types must agree too. */
        copy_to("both.parquet", "SELECT * FROM 'in'");
    }
    assert_contains(error_of("SELECT max(word) FROM 'copy.parquet'", SPILLWAY_INVALID),
                    "UTF8_LCASE");
    assert_contains(error_of("SELECT code = 'a' FROM 'copy.parquet'", SPILLWAY_INVALID), "CHAR(3)");
}

/* The value that follows a property's key, behind Thrift's marker and a length of two bytes. */
static sw_text property_in(const char *file, size_t size, const char *key)
{
    const uint8_t *marker = (uint8_t *)must(memmem(file, size, key, strlen(key))) + strlen(key);
    assert_true(marker[1] >= 0x80 && marker[2] < 0x80);
    const char *value = (const char *)marker + 3;
    return (sw_text){value, value + (marker[1] & 0x7F) + ((size_t)marker[2] << 7)};
}

/* Damage goes into the flatbuffer itself, since most bytes would only spoil its base64. */
static void damage_schema(char *file, size_t size, const char *key)
{
    sw_text value = property_in(file, size, key);
    char *text = file + (value.at - file), *bytes = must(malloc(size));
    bool is_arrow = strcmp(key, PQ_ARROW_KEY) == 0;
    sw_text plain = {bytes, is_arrow ? sw_undo_base64(bytes, value) : bytes};
    for (size_t n = 1 + random_below(4); n > 0; n--) {
        if (is_arrow)
            bytes[random_below(sw_text_length(plain))] =
                (char)(random_bits() % (one_in(2) ? 32 : 256));
        else
            text[random_below(sw_text_length(value))] = RANDOM_OF("{}[]\":,\\\n a1");
    }
    sw_put_base64(text, plain);
    free(bytes);
}

static void a_damaged_schema_ends_with_rows_or_a_message(void **state)
{
    (void)state;
    static const example files[] = {{"pyarrow_duration_ms", PQ_ARROW_KEY},
                                    {"pyarrow_meant", PQ_ARROW_KEY},
                                    {"spark_intervals", PQ_SPARK_KEY},
                                    {"spark_strings", PQ_SPARK_KEY}};
    const char *asked = getenv("SPILLWAY_DAMAGES");
    size_t refusals = 0;
    for (size_t seed = 0, count = asked ? strtoul(asked, NULL, 10) : 400; seed < count; seed++) {
        seed_random(seed);
        example file = RANDOM_OF(files);
        size_t size = 0;
        char *bytes = must(read_bytes(text_of(FIXTURES "%s.parquet", file.given), &size));
        damage_schema(bytes, size, file.expected);
        write_bytes("t.parquet", bytes, size);
        free(bytes);
        spillway_query *query = new_query("output", "out.parquet", NULL);
        if (run_sql("SELECT * FROM 't.parquet'") != SPILLWAY_OK)
            refusals += strstr(spillway_query_error(query), "schema cannot be parsed") != NULL;
    }
    assert_true(refusals > 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        with_query(a_copy_means_what_its_source_meant),
        with_query(a_damaged_schema_ends_with_rows_or_a_message),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
