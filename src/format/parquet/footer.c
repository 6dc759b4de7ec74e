#include "format/parquet/footer.h"

#include "format/parquet/embedded.h"
#include "format/parquet/legacy_calendar.h"

#include <stdlib.h>

/* A file ends with its footer's length, in four bytes, and the magic again. */
enum { MAGIC_BYTES = 4, TAIL_BYTES = sizeof(uint32_t) + MAGIC_BYTES };

/* The longest property key, zone name or writer's name that is read. */
enum { SHORT_TEXT = 200 };

typedef struct {
    char text[SHORT_TEXT + 1];
} short_text;

/* The key-value pairs that matter. */
typedef struct {
    pq_calendar_properties calendar;
    short_text zone;
    pq_extent arrow_schema, spark_schema, pandas_schema;
} properties;

static short_text take_short_text(pq_input *input, thrift_field field)
{
    short_text copy = {""};
    sw_text text = thrift_binary(input, field, SHORT_TEXT);
    if (text.at)
        memcpy(copy.text, text.at, sw_text_length(text));
    return copy;
}

static long version_at(const char *text)
{
    char *rest; /* The remainders keep absurd numbers from overflowing. */
    long major = strtol(text, &rest, 10) % 1000;
    return PQ_VERSION(major, *rest == '.' ? strtol(rest + 1, NULL, 10) % 100 : 0);
}

static short_text load_short_text(pq_reader *reader, pq_extent extent)
{
    short_text copy = {""};
    pq_read(reader, extent, 0, copy.text, spill_min(extent.size, SHORT_TEXT));
    return copy;
}

static void read_property(pq_input *input, properties *out)
{
    short_text key = {""};
    pq_extent value = {0};
    for (thrift_field field = {0}; thrift_next(input, &field);) {
        if (field.id == PQ_PROPERTY_KEY)
            key = take_short_text(input, field);
        else if (field.id == PQ_PROPERTY_VALUE)
            value = thrift_extent(input, field);
        else
            thrift_skip(input, field.type);
    }
    if (strcmp(key.text, PQ_ARROW_KEY) == 0)
        out->arrow_schema = value;
    if (strcmp(key.text, PQ_SPARK_KEY) == 0)
        out->spark_schema = value;
    if (strcmp(key.text, "pandas") == 0)
        out->pandas_schema = value;
    if (strcmp(key.text, "org.apache.spark.version") == 0)
        out->calendar.spark_version = version_at(load_short_text(input->reader, value).text);
    if (strcmp(key.text, "org.apache.spark.timeZone") == 0) {
        out->zone = load_short_text(input->reader, value);
        out->calendar.zone = sw_text_from(out->zone.text);
    }
    out->calendar.legacy_dates |= strcmp(key.text, "org.apache.spark.legacyDateTime") == 0;
    out->calendar.legacy_int96 |= strcmp(key.text, "org.apache.spark.legacyINT96") == 0;
}

static bool is_early_arrow(const char *created_by)
{
    static const char *const names[] = {"parquet-cpp version ", "parquet-cpp-arrow version "};
    for (size_t i = 0; i < SPILL_COUNT(names); i++)
        if (strncmp(created_by, names[i], strlen(names[i])) == 0)
            return version_at(created_by + strlen(names[i])) < PQ_VERSION(3, 0);
    return false;
}

static bool read_embedded(pq_footer *footer, sw_arena *arena, pq_extent extent,
                          bool (*parse)(pq_reader *, sw_arena *, spill_buffer *, pq_schema *))
{
    if (!extent.size)
        return true;
    spill_buffer *value = pq_buffer(&footer->reader, extent.size + 1);
    bool is_read = value && pq_read(&footer->reader, extent, 0, value->data, extent.size) &&
                   parse(&footer->reader, arena, value, &footer->schema);
    spill_buffer_release(value);
    return is_read;
}

static bool apply_properties(pq_footer *footer, sw_arena *arena, const properties *found)
{
    if (!pq_mark_calendars(&footer->reader, &found->calendar, &footer->schema) ||
        !read_embedded(footer, arena, found->arrow_schema, pq_read_arrow_schema) ||
        (!found->arrow_schema.size &&
         !read_embedded(footer, arena, found->pandas_schema, pq_read_pandas_schema)) ||
        !read_embedded(footer, arena, found->spark_schema, pq_read_spark_schema))
        return false;
    return pq_settle_types(&footer->reader, arena, &footer->schema);
}

static void read_orders(pq_input *input, uint64_t count, pq_schema *schema)
{
    for (uint64_t leaf = 0; leaf < count; leaf++) {
        int order = thrift_choice(input, (thrift_field){.type = THRIFT_STRUCT});
        if (leaf < schema->leaf_count)
            schema->leaves[leaf].has_type_order =
                order == PQ_TYPE_ORDER || order == PQ_IEEE_754_TOTAL_ORDER;
    }
}

/* Leaves the input at the first row group. */
static bool read_metadata(pq_footer *footer, sw_arena *arena)
{
    pq_input *input = &footer->groups;
    properties found = {0};
    uint64_t groups_at = 0;
    for (thrift_field field = {0}; thrift_next(input, &field);) {
        if (field.id == PQ_FILE_SCHEMA) {
            pq_read_schema(input, thrift_structs(input, field), arena, &footer->schema);
        } else if (field.id == PQ_FILE_NUM_ROWS) {
            footer->rows = (uint64_t)thrift_integer(input, field);
        } else if (field.id == PQ_FILE_ROW_GROUPS) {
            footer->groups_left = thrift_structs(input, field);
            groups_at = pq_tell(input);
            for (uint64_t group = 0; group < footer->groups_left; group++)
                thrift_skip(input, THRIFT_STRUCT);
        } else if (field.id == PQ_FILE_KEY_VALUE_METADATA) {
            for (uint64_t left = thrift_structs(input, field); left; left--)
                read_property(input, &found);
        } else if (field.id == PQ_FILE_CREATED_BY) {
            footer->ignores_page_flags = is_early_arrow(take_short_text(input, field).text);
        } else if (field.id == PQ_FILE_COLUMN_ORDERS) {
            read_orders(input, thrift_structs(input, field), &footer->schema);
        } else {
            thrift_skip(input, field.type);
        }
    }
    if (footer->reader.status != SPILL_OK || !footer->schema.columns || !groups_at)
        return pq_damaged(&footer->reader, "it lacks its schema or its row groups");
    return apply_properties(footer, arena, &found) && pq_seek(input, groups_at);
}

static bool refuse(pq_reader *reader, const char *problem)
{
    return pq_check(reader,
                    spill_fail(reader->err, SPILL_BAD_DATA, "%s %s", reader->file, problem));
}

bool pq_footer_open(pq_footer *footer, pq_reader reader, pq_extent file, sw_arena *arena)
{
    *footer = (pq_footer){.reader = reader};
    char head[TAIL_BYTES] = "", tail[TAIL_BYTES] = "";
    size_t some = spill_min(file.size, TAIL_BYTES);
    if (!pq_read(&footer->reader, file, file.size - some, tail, some))
        return false;
    /* A remote file's start would cost a request, so its end vouches for it. */
    bool is_vouched_for = file.file && file.file->is_remote &&
                          memcmp(tail + sizeof(uint32_t), "PAR1", MAGIC_BYTES) == 0;
    if (is_vouched_for)
        memcpy(head, tail + sizeof(uint32_t), MAGIC_BYTES);
    if ((!is_vouched_for && !pq_read(&footer->reader, file, 0, head, some)) ||
        !pq_check(&footer->reader, sw_refuse_foreign(reader.file, head, some, reader.err)))
        return false;
    if (memcmp(head, "PARE", MAGIC_BYTES) == 0)
        return refuse(&footer->reader, "is encrypted, which is not supported; decrypt it first");
    if (memcmp(head, "PAR1", MAGIC_BYTES) != 0)
        return refuse(&footer->reader,
                      "is not a Parquet file, since it does not begin with PAR1; move it away, or "
                      "name its real format with --input-format");
    if (file.size < MAGIC_BYTES + TAIL_BYTES ||
        memcmp(tail + sizeof(uint32_t), "PAR1", MAGIC_BYTES) != 0)
        return refuse(&footer->reader, "is truncated, since it does not end with Parquet's footer; "
                                       "wait for its writer to finish, or copy it again");
    uint32_t size;
    memcpy(&size, tail, sizeof size);
    if (size > file.size - MAGIC_BYTES - TAIL_BYTES)
        return pq_damaged(&footer->reader, "it claims to be longer than the file");
    footer->data = pq_part(&footer->reader, file, 0, file.size - TAIL_BYTES - size);
    pq_input_open(&footer->groups, &footer->reader,
                  pq_part(&footer->reader, file, footer->data.size, size));
    return read_metadata(footer, arena);
}

void pq_footer_close(pq_footer *footer)
{
    pq_input_close(&footer->groups);
}
