#include "support/fuzz_targets.h"

#include "api/query.h"
#include "column/escape.h"
#include "delta/bitmap.h"
#include "format/parquet/embedded.h"
#include "spill/packing.h"
#include "storage/keys.h"
#include "storage/profile.h"
#include "support/blocks.h"
#include "support/random_table.h"

#include <isa-l/crc.h>
#include <unistd.h>
#include <xxhash.h>

/* A few bytes can ask for any number of rows, and under sanitizers a block of them may be slow. */
enum { MOST_POLLS = 400, MOST_NANOSECONDS = 2000000000 };

typedef struct {
    size_t polls;
    uint64_t started;
} effort;

static bool has_run_long(void *context)
{
    effort *spent = context;
    return ++spent->polls > MOST_POLLS || spill_nanoseconds() - spent->started > MOST_NANOSECONDS;
}

static void check_message(void *unused, const char *message)
{
    (void)unused;
    bool is_clean = *message;
    for (const char *at = message; *at; at++)
        is_clean &= ((unsigned char)*at >= ' ' && *at != 0x7F) || *at == '\n';
    if (!is_clean) {
        fprintf(stderr, "a message is empty or has a control character: %s\n", message);
        abort();
    }
}

/* `options` are pairs, then NULL. The size of the input picks the output's format and the sizes of
 * pieces, which leaves all its bytes to the parser. */
static void run_query(const char *sql, const char *const *options, size_t size)
{
    static const char *const formats[] = {"csv", "parquet", "table", "jsonl", "table"};
    const char *const common[] = {"memory",   "64MiB",     "threads",       "1",
                                  "spill-io", "sync",      "spill-dir",     ".",
                                  "output",   "/dev/null", "output-format", formats[size % 5],
                                  NULL};
    spillway_query *query = must(spillway_query_create());
    for (size_t i = 0; i < 2; i++)
        for (const char *const *pair = i ? options : common; *pair; pair += 2)
            if (spillway_query_set(query, pair[0], pair[1]) != SPILLWAY_OK)
                abort();
    if (size % 3 == 0)
        query->tuning.sizes = (sw_sizes){.morsel_bytes = 1500,
                                         .block_rows = 16,
                                         .io_bytes = 4096,
                                         .operator_memory = 20000,
                                         .reading = 1,
                                         .writing = 3000};
    query->tuning.refuses_paths = true;
    effort spent = {.started = spill_nanoseconds()};
    spillway_query_cancel_when(query, has_run_long, &spent);
    spillway_query_on_warning(query, check_message, NULL);
    if (spillway_query_run(query, sql) != SPILLWAY_OK)
        check_message(NULL, spillway_query_error(query));
    if (query->tuning.leaked)
        abort();
    spillway_query_destroy(query);
}

static void run_sql_bytes(const uint8_t *data, size_t size)
{
    if (access("t.csv", R_OK) != 0) {
        seed_random(1);
        write_random_table(24);
    }
    char *sql = must(strndup((const char *)data, size));
    run_query(sql,
              (const char *[]){"table", "t=t.csv", "schema", random_schema, "var", "v=7",
                               "warehouse", "warehouse", "time-zone",
                               size % 2 ? "UTC" : "Europe/Paris", NULL},
              size);
    free(sql);
    remove_tree("warehouse");
}

static void read_as(const char *format, const uint8_t *data, size_t size, const char *option,
                    const char *value)
{
    write_bytes("input", data, size);
    run_query("SELECT * FROM t",
              (const char *[]){"table", "t=input", "input-format", format, option, value, NULL},
              size);
}

static void run_csv(const uint8_t *data, size_t size)
{
    static const char *const ways[][3] = {
        {"csv"},
        {"csv"},
        {"csv", "rejects", "/dev/null"},
        {"csv", "no-header", "true"},
        {"csv", "date-format", "dd/MM/yy HH:mm"},
        {"csv", "escape", "\\"},
        {"csv", "quote", "none"},
        {"tsv", "null", "NA"},
        {"hive", "escape", "\\"},
        {"hive", "schema", "a INT, b BINARY, c TIMESTAMP, d DECIMAL(9,2)"}};
    const char *const *way = ways[size % SPILL_COUNT(ways)];
    read_as(way[0], data, size, way[1], way[2]);
}

static void run_jsonl(const uint8_t *data, size_t size)
{
    read_as("jsonl", data, size, size % 2 ? "rejects" : NULL, "/dev/null");
}

/* Declared types, in Hive text or as JSON in the fields of a TSV. */
static void run_nested(const uint8_t *data, size_t size)
{
    read_as(
        memchr(data, '\t', size) ? "tsv" : "hive", data, size, "schema",
        "a ARRAY<INT>, m MAP<STRING, ARRAY<DATE>>, r STRUCT<s: BINARY, n: ARRAY<DECIMAL(30,1)>>");
}

static spill_status check_key(void *user, const char *name, const sw_entry *entry, spill_error *err)
{
    (void)user, (void)err;
    if (strlen(name) > SW_LONGEST_KEY || !entry->kind)
        abort();
    return SPILL_OK;
}

/* As S3's listing, and as what a credential_process prints. No request is made. */
static void run_s3(const uint8_t *data, size_t size)
{
    spill_budget *budget;
    assert_ok(spill_budget_create(64 * SPILL_MIB, NULL, &budget, &test_error));
    spill_bytes text = {.budget = budget};
    memcpy(must(spill_bytes_room(&text, size + 1, &test_error)), data, size);
    text.size = size;
    sw_key_page page = {"s3://b/t", .visit = check_key};
    if (sw_read_page(&text, &page, &test_error) == SPILL_INTERNAL)
        abort();
    sw_take_credentials(text.buffer->data, size, &(sw_aws_profile){0});
    spill_buffer_release(text.buffer);
    spill_budget_destroy(budget);
}

static void run_parquet(const uint8_t *data, size_t size)
{
    read_as("parquet", data, size, NULL, NULL);
}

/* Half of the inputs are written as Arrow too, which alone holds every type that it reads. */
static void run_arrow(const uint8_t *data, size_t size)
{
    read_as("arrow", data, size, size / 8 % 2 ? "output-format" : NULL, "arrow");
}

/* Wraps the bytes as a property of a footer that has the columns `a`, an INT64, and `b`, a string,
 * and no rows. Mutations of a whole file would seldom get past its base64 and its lengths. */
static void run_property(const char *key, sw_text value, size_t size)
{
    static const char start[] = "PAR1\x15\x02\x19\x3C\x48\x01r\x15\x04\x00"
                                "\x15\x04\x25\x02\x18\x01"
                                "a\x00"
                                "\x15\x0C\x25\x02\x18\x01"
                                "b\x25\x00\x00"
                                "\x16\x00\x19\x0C\x19\x1C\x18";
    uint8_t *file = must(malloc(sizeof start + strlen(key) + sw_text_length(value) + 64));
    uint8_t *to = spill_put_varint(mempcpy(file, start, sizeof start - 1), strlen(key));
    to = spill_put_varint(mempcpy(mempcpy(to, key, strlen(key)), "\x18", 1), sw_text_length(value));
    to = mempcpy(mempcpy(to, value.at, sw_text_length(value)), "\0\0", 2);
    to = mempcpy(to, &(uint32_t){(uint32_t)(to - file - 4)}, sizeof(uint32_t));
    write_bytes("input", file, (size_t)((uint8_t *)mempcpy(to, "PAR1", 4) - file));
    free(file);
    run_query("SELECT * FROM t", (const char *[]){"table", "t=input", NULL}, size);
}

/* JSON is Spark's schema, and anything else Arrow's. */
static void run_schemas(const uint8_t *data, size_t size)
{
    sw_text bytes = {(const char *)data, (const char *)data + size};
    if (size && *data == '{') {
        run_property(memmem(data, size, "\"columns\"", 9) ? "pandas" : PQ_SPARK_KEY, bytes, size);
        return;
    }
    char *text = must(malloc(2 * size + 4));
    run_property(PQ_ARROW_KEY, (sw_text){text, sw_put_base64(text, bytes)}, size);
    free(text);
}

/* The record gets a true size and checksum, or nothing behind those would ever be tried. */
static void run_codec(const uint8_t *data, size_t size)
{
    spill_record_header header;
    if (size < sizeof header)
        return;
    spill_context *context =
        open_context((spill_options){.disk.mode = SPILL_IO_SYNC, .string_dictionary_bytes = 4096});
    spill_buffer *record = must(spill_buffer_create(context->budget, size, &test_error));
    memcpy(record->data, data, size);
    memcpy(record->data + offsetof(spill_record_header, size), &size, sizeof size);
    header.checksum =
        XXH3_64bits(record->data + sizeof header.checksum, size - sizeof header.checksum);
    memcpy(record->data, &header.checksum, sizeof header.checksum);
    spill_block *block;
    spill_bytes again = {.budget = context->budget};
    uint64_t plain = 0;
    if (spill_decode(*context->codecs, record, NULL, 0, &block, &test_error) != SPILL_OK ||
        spill_encode(*context->codecs,
                     &(spill_record_source){.compresses = true, .rows = {block, 0, block->rows}},
                     &again, &plain, &test_error) != SPILL_OK)
        check_message(NULL, test_error.message);
    spill_buffer_release(again.buffer);
    spill_block_release(block);
    spill_buffer_release(record);
    close_context(context);
}

#define DELTA_LOG "lake/_delta_log/0000000000000000000"

/* The bitmap gets a true checksum, and the log its true size and number of rows. */
static void write_deletion_vector(const uint8_t *data, size_t size)
{
    spill_context *context = open_context((spill_options){.disk.mode = SPILL_IO_SYNC});
    sw_arena arena = {.budget = context->budget};
    dl_bitmap bitmap;
    sw_text bytes = {(const char *)data, (const char *)data + size};
    if (dl_parse_bitmap(&arena, bytes, &bitmap, &test_error) == SPILL_OK && bitmap.count) {
        static uint8_t flags[70000]; /* From within the first container into the next. */
        dl_mark_rows(&bitmap, bitmap.containers->first_row + size, sizeof flags, flags);
    }
    sw_arena_clear(&arena);
    close_context(context);
    FILE *file = must(fopen("lake/vector", "w"));
    fwrite(&(uint32_t){__builtin_bswap32((uint32_t)size)}, sizeof(uint32_t), 1, file);
    fwrite(data, 1, size, file);
    fwrite(&(uint32_t){__builtin_bswap32(crc32_gzip_refl(0, data, size))}, sizeof(uint32_t), 1,
           file);
    fclose(file);
    file = must(fopen(DELTA_LOG "1.json", "w"));
    fprintf(
        file,
        "{\"add\":{\"path\":\"a\",\"partitionValues\":{},\"deletionVector\":{\"storageType\":\"p\","
        "\"pathOrInlineDv\":\"vector\",\"offset\":0,\"sizeInBytes\":%zu,\"cardinality\":%zu}}}",
        size, (size_t)bitmap.rows);
    fclose(file);
}

/* JSON is a table's second commit, Parquet its checkpoint, and anything else a deletion vector.
 * The log can name no file outside the table, since `run_query` refuses paths. */
static void run_delta(const uint8_t *data, size_t size)
{
    if (access("lake/a", R_OK) != 0) {
        copy_file(FIXTURES "duckdb_nested.parquet", "lake/a");
        write_file(
            DELTA_LOG "0.json",
            "{\"protocol\":{\"minReaderVersion\":1}}\n{\"metaData\":{\"schemaString\":\"{"
            "\\\"type\\\":\\\"struct\\\",\\\"fields\\\":[{\\\"name\\\":\\\"id\\\",\\\"type\\\":"
            "\\\"long\\\"},{\\\"name\\\":\\\"k\\\",\\\"type\\\":\\\"timestamp\\\"},{\\\"name\\\":"
            "\\\"s\\\",\\\"type\\\":\\\"string\\\"}]}\",\"partitionColumns\":[\"k\"]}}\n");
    }
    bool is_parquet = size >= 4 && memcmp(data, "PAR1", 4) == 0;
    if (is_parquet || (size && *data == '{'))
        write_bytes(is_parquet ? DELTA_LOG "1.checkpoint.parquet" : DELTA_LOG "1.json", data, size);
    else
        write_deletion_vector(data, size);
    run_query(size % 2 ? "SELECT * FROM t" : "SELECT * FROM t WHERE id > 1 OR s = 'x'",
              (const char *[]){"table", "t=lake", NULL}, size);
    remove(DELTA_LOG "1.checkpoint.parquet");
}

const fuzz_target *find_fuzz_target(const char *name)
{
    static const fuzz_target targets[] = {{"sql", run_sql_bytes},   {"csv", run_csv},
                                          {"jsonl", run_jsonl},     {"parquet", run_parquet},
                                          {"schemas", run_schemas}, {"codec", run_codec},
                                          {"nested", run_nested},   {"arrow", run_arrow},
                                          {"s3", run_s3},           {"delta", run_delta}};
    for (size_t i = 0; name && i < SPILL_COUNT(targets); i++)
        if (strcmp(targets[i].name, name) == 0)
            return &targets[i];
    return NULL;
}
