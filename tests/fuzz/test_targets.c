/* The fuzzer's targets without libFuzzer. Each aborts on a leak or an unclean message. */
#include "support/fuzz_targets.h"

/* What the fuzzer finds goes here, once it is fixed. */
static const struct {
    const char *target, *input;
} inputs[] = {
    {"sql", "SELECT `\x1B[2J`, lag(k, ${v}) OVER (ORDER BY id ROWS 2 PRECEDING) FROM t"},
    {"sql", "SELECT count(*) FROM noop(ON range(99999999999999) PARTITION BY id % 3)"},
    {"sql", "WITH w AS (SELECT * FROM t) SELECT id FROM w UNION ALL BY NAME (VALUES (1, 2.5) v(id, "
            "k) UNION ALL SELECT id, k FROM w) LIMIT 3 OFFSET 1"},
    {"sql", "SELECT transform(a, (x, i) -> map(i, struct(x))[0].x), CAST(a AS ARRAY<INT>), "
            "collect_set(a) OVER (ORDER BY id ROWS id PRECEDING) FROM t LATERAL VIEW "
            "explode(array(array(k), sequence(1, 3))) e AS a"},
    {"sql", "SELECT get_json_object('{\"a\":[[1],{\"b\":2.0}]}', '$.a[*].b'), "
            "from_json('{\"a\":[1]}', 'a ARRAY<INT>'), format_string('%2$5.1f%s', s, x), "
            "to_number('<1,2>', '9,9PR'), parse_url('a://b:1/?c=d', 'QUERY', 'c') FROM t"},
    {"sql", "SET `hivevar:n` =  ; SET TIME ZONE  'UTC' ; SET m =  "},
    {"nested", "1\x02\\N\x01k\x03"
               "2024-01-31\x04\\N\x02j\x01x\x02"
               "1.5\x03"
               "2\n"},
    {"nested", "[1,null]\t{\"k\":[\"2024-01-31\"]}\t{\"s\":\"eA==\",\"n\":[1.5]}\n"},
    {"jsonl", "{\"a\":[{\"b\":[1]},{\"c\":{\"d\":\"\"}}]}\n{\"a\":[{\"b\":[2.5,null]}]}\n"},
    {"s3", "<ListBucketResult><Contents><Key>t/%41+</Key><Size>1</"
           "Size><LastModified>2024-01-31T10:00:00.5Z</LastModified></Contents><EncodingType>url</"
           "EncodingType></ListBucketResult>"},
    {"s3", "{\"AccessKeyId\":\"\\u0041\",\"SecretAccessKey\":\"b\",\"Expiration\":\"2024-01-31T10:"
           "00:00+01:00\"}"},
    {"csv", "a,\"b\x7F\"\r\n1,\"x\"\"y\"\n2024-01-02,\xC2\x9B,3\n"},
    {"jsonl", "{\"a\":[1,{\"b\":\"\\ud83d\"}],\"\\u001b\":-1e9}\n{\"a\":null}\n"},
    {"parquet", "PAR1\x15\x02\x19\x1C\x48\x01r\x15\x02\x01\x01\x01\x01PAR1"},
    {"schemas", "{\"fields\":[{\"name\":\"\\u0061\",\"type\":\"interval day\"},{\"name\":\"b\","
                "\"type\":\"string\",\"metadata\":{\"__COLLATIONS\":{\"b\":\"icu.\x1B\"}}}]}"},
    {"delta", "{\"add\":{\"path\":\"a\",\"partitionValues\":{\"k\":\"2024-01-31 "
              "12:00:00\"},\"stats\":\"{\\\"numRecords\\\":9,\\\"minValues\\\":{\\\"id\\\":1,"
              "\\\"s\\\":\\\"a\\\"},\\\"maxValues\\\":{\\\"id\\\":5,\\\"s\\\":\\\"b\\\"}}\","
              "\"deletionVector\":{\"storageType\":\"i\",\"sizeInBytes\":36,\"cardinality\":2,"
              "\"pathOrInlineDv\":\"^Bg9^0rr910000000000iXQKl0rr91000315c8Xg0rri4\"}}}"},
    {"delta", "{\"metaData\":{\"schemaString\":\"{\\\"type\\\":\\\"struct\\\",\\\"fields\\\":[{"
              "\\\"name\\\":\\\"id\\\",\\\"type\\\":\\\"decimal(20,1)\\\"},{\\\"name\\\":\\\"s\\\","
              "\\\"type\\\":{\\\"type\\\":\\\"map\\\",\\\"keyType\\\":\\\"date\\\","
              "\\\"valueType\\\":\\\"void\\\"}}]}\"}}\n{\"add\":{\"path\":\"%61\"}}"},
    {"delta", "\xD1\xD3\x39\x64 is how a deletion vector begins"},
    {"codec", "a record's header takes 32 bytes: \x01\x02\x03\x04\x05\x06"},
};

static void each_input_and_each_change_of_one_byte_ends_cleanly(void **state)
{
    (void)state;
    for (size_t i = 0; i < SPILL_COUNT(inputs); i++) {
        const fuzz_target *target = find_fuzz_target(inputs[i].target);
        assert_non_null(target);
        size_t size = strlen(inputs[i].input);
        for (size_t changed = 0; changed <= size; changed++) {
            uint8_t *bytes = must(strdup(inputs[i].input));
            bytes[changed] = (uint8_t)random_bits();
            target->run(bytes, size);
            free(bytes);
        }
    }
}

static void each_change_of_one_byte_of_arrow_ends_cleanly(void **state)
{
    (void)state;
    static const char *const paths[] = {FIXTURES "pyarrow_layouts.arrows",
                                        FIXTURES "pyarrow_lz4.arrow"};
    for (size_t i = 0; i < SPILL_COUNT(paths); i++) {
        uint8_t bytes[8192];
        FILE *file = must(fopen(paths[i], "rb"));
        size_t size = fread(bytes, 1, sizeof bytes, file);
        fclose(file);
        assert_in_range(size, 1, sizeof bytes - 1);
        for (size_t changed = 0; changed < size; changed++) {
            uint8_t original = bytes[changed];
            bytes[changed] = (uint8_t)random_bits();
            find_fuzz_target("arrow")->run(bytes, size);
            bytes[changed] = original;
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        in_scratch(each_input_and_each_change_of_one_byte_ends_cleanly),
        in_scratch(each_change_of_one_byte_of_arrow_ends_cleanly)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
