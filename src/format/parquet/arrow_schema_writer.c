#include "column/escape.h"
#include "column/zone.h"
#include "format/arrow/arrow.h"
#include "format/parquet/embedded_writer.h"
#include "format/parquet/flatbuffer.h"

#include <stdlib.h>

enum { IPC_VERSION_5 = 4, IPC_HALF = 0, IPC_SINGLE, IPC_DOUBLE, IPC_DAYS = 0 };

/* A member of the union of types, with the fields of its table. */
typedef struct {
    uint32_t id;
    size_t count;
    uint32_t fields[3];
    const char *extension;
} arrow_type;

static uint32_t unit_of_ticks(uint8_t ticks)
{
    static const uint8_t units[] = {[SW_WHOLE_SECONDS] = IPC_SECONDS,
                                    [SW_MILLIS] = IPC_MILLIS,
                                    [SW_MICROS] = IPC_MICROS,
                                    [SW_NANOS] = IPC_NANOS};
    return units[ticks];
}

static arrow_type timestamp_type(uint32_t unit, bool has_zone)
{
    return (arrow_type){
        .id = IPC_TIMESTAMP, .count = 2, .fields = {unit, has_zone ? FB_LINK : FB_ABSENT}};
}

static arrow_type physical_type(const pq_element *leaf)
{
    static const arrow_type types[] = {
        [PQ_BOOLEAN] = {.id = IPC_BOOL},
        [PQ_INT32] = {IPC_INT, 2, .fields = {32, true}},
        [PQ_INT64] = {IPC_INT, 2, .fields = {64, true}},
        [PQ_INT96] = {IPC_TIMESTAMP, 2, .fields = {IPC_NANOS, FB_ABSENT}},
        [PQ_FLOAT] = {IPC_FLOAT, 1, .fields = {IPC_SINGLE}},
        [PQ_DOUBLE] = {IPC_FLOAT, 1, .fields = {IPC_DOUBLE}},
        [PQ_BYTE_ARRAY] = {.id = IPC_BINARY}};
    if (leaf->physical != PQ_FIXED)
        return types[leaf->physical];
    return (arrow_type){.id = IPC_FIXED_BINARY,
                        .count = 1,
                        .fields = {(uint32_t)leaf->length},
                        .extension = leaf->annotation.kind == PQ_UUID ? "arrow.uuid" : NULL};
}

static arrow_type annotated_type(const pq_element *leaf)
{
    const pq_annotation *annotation = &leaf->annotation;
    uint32_t unit = (uint32_t)(annotation->unit - PQ_MILLIS + IPC_MILLIS);
    switch (annotation->kind) {
    case PQ_ALWAYS_NULL:
        return (arrow_type){.id = IPC_NULL};
    case PQ_STRING:
    case PQ_JSON:
        return (arrow_type){.id = IPC_STRING,
                            .extension = annotation->kind == PQ_JSON ? "arrow.json" : NULL};
    case PQ_INTEGER:
        return (arrow_type){.id = IPC_INT,
                            .count = 2,
                            .fields = {(uint32_t)annotation->bits, annotation->is_signed}};
    case PQ_FLOAT16:
        return (arrow_type){.id = IPC_FLOAT, .count = 1, .fields = {IPC_HALF}};
    case PQ_DECIMAL:
        return (arrow_type){.id = IPC_DECIMAL,
                            .count = 3,
                            .fields = {(uint32_t)leaf->precision,
                                       leaf->scale == PQ_ABSENT ? 0 : (uint32_t)leaf->scale,
                                       leaf->precision > SW_MAX_DIGITS ? 256 : 128}};
    case PQ_DATE:
        return (arrow_type){.id = IPC_DATE, .count = 1, .fields = {IPC_DAYS}};
    case PQ_TIME:
        return (arrow_type){
            .id = IPC_TIME, .count = 2, .fields = {unit, unit == IPC_MILLIS ? 32 : 64}};
    case PQ_TIMESTAMP:
        return timestamp_type(unit, annotation->is_utc);
    default:
        return physical_type(leaf);
    }
}

/* An interval of months stays an integer, since Arrow's readers of Parquet have no such type. */
static arrow_type type_of_leaf(const pq_element *leaf)
{
    const pq_type_hint *hint = leaf->hint;
    if (!hint || !pq_is_plain_integer(leaf, PQ_INT64) || sw_is_integer(hint->type))
        return annotated_type(leaf);
    uint32_t unit = unit_of_ticks(hint->origin.ticks);
    if (hint->type.id == SW_TIMESTAMP)
        return timestamp_type(unit, hint->type.is_instant);
    return (arrow_type){
        .id = hint->type.id == SW_DATE ? IPC_DATE : IPC_DURATION, .count = 1, .fields = {unit}};
}

/* Polars cannot open a file whose zone is one of Java's short names, or an offset other than the
 * database's whole hours. Any zone shows the same instants, so those give way to UTC. */
static const sw_zone *zone_that_all_know(const sw_zone *zone)
{
    enum { HOUR = 3600 };
    if (!zone)
        return NULL;
    if (sw_zone_changes(zone))
        return strchr(zone->name, '/') ? zone : NULL;
    return zone->standard % HOUR == 0 && abs(zone->standard) <= 12 * HOUR ? zone : NULL;
}

sw_arrow_zone pq_written_zone(const sw_zone *zone)
{
    return sw_arrow_zone_name(zone_that_all_know(zone));
}

static void put_zone(fb_builder *b, size_t link, const pq_type_hint *hint)
{
    sw_arrow_zone of_query = pq_written_zone(hint ? hint->type.zone : NULL);
    fb_put_string(b, link, hint && hint->origin.zone ? hint->origin.zone : of_query.name);
}

static void put_extension(fb_builder *b, size_t link, const char *name)
{
    const char *const pairs[][2] = {{"ARROW:extension:name", name},
                                    {"ARROW:extension:metadata", ""}};
    size_t vector = fb_put_vector(b, link, SPILL_COUNT(pairs));
    for (size_t i = 0; i < SPILL_COUNT(pairs); i++) {
        size_t pair = fb_put_table(b, fb_slot(vector, i), (uint32_t[]){FB_LINK, FB_LINK}, 2);
        fb_put_string(b, fb_slot(pair, 0), pairs[i][0]);
        fb_put_string(b, fb_slot(pair, 1), pairs[i][1]);
    }
}

static void put_field(fb_builder *b, size_t link, pq_node node)
{
    static const uint8_t nested[] = {
        [PQ_STRUCT_NODE] = IPC_STRUCT, [PQ_LIST_NODE] = IPC_LIST, [PQ_MAP_NODE] = IPC_MAP};
    size_t count = pq_child_count(node);
    arrow_type type =
        count ? (arrow_type){.id = nested[pq_kind_of(node)]} : type_of_leaf(node.element);
    const uint32_t fields[] = {
        [IPC_NAME] = FB_LINK,    [IPC_NULLABLE] = pq_is_nullable(node), [IPC_TYPE_ID] = type.id,
        [IPC_TYPE] = FB_LINK,    [IPC_DICTIONARY] = FB_ABSENT,          [IPC_CHILDREN] = FB_LINK,
        [IPC_METADATA] = FB_LINK};
    size_t field = fb_put_table(b, link, fields, SPILL_COUNT(fields) - !type.extension);
    fb_put_string(b, fb_slot(field, IPC_NAME), node.element->name);
    size_t table = fb_put_table(b, fb_slot(field, IPC_TYPE), type.fields, type.count);
    if (type.id == IPC_TIMESTAMP && type.fields[IPC_ZONE] == FB_LINK)
        put_zone(b, fb_slot(table, IPC_ZONE), node.element->hint);
    if (type.extension)
        put_extension(b, fb_slot(field, IPC_METADATA), type.extension);
    size_t children = fb_put_vector(b, fb_slot(field, IPC_CHILDREN), count);
    for (size_t i = 0; i < count; i++) {
        node = i ? pq_next_sibling(node) : pq_first_child(node);
        put_field(b, fb_slot(children, i), node);
    }
}

static void put_message(fb_builder *b, const pq_column_writer *columns, size_t count)
{
    const uint32_t message_fields[] = {[IPC_MESSAGE_VERSION] = IPC_VERSION_5,
                                       [IPC_MESSAGE_KIND] = IPC_KIND_SCHEMA,
                                       [IPC_MESSAGE_HEADER] = FB_LINK};
    fb_put_word(b, UINT32_MAX);
    size_t length = fb_put_word(b, 0), root = fb_put_word(b, FB_LINK);
    size_t message = fb_put_table(b, root, message_fields, SPILL_COUNT(message_fields));
    size_t schema = fb_put_table(b, fb_slot(message, IPC_MESSAGE_HEADER),
                                 (uint32_t[]){FB_ABSENT, [IPC_SCHEMA_FIELDS] = FB_LINK}, 2);
    size_t fields = fb_put_vector(b, fb_slot(schema, IPC_SCHEMA_FIELDS), count);
    for (size_t c = 0; c < count; c++)
        put_field(b, fb_slot(fields, c), pq_node_of(&columns[c]));
    if (b->out.size % 8)
        fb_put_word(b, 0);
    fb_set_word(b, length, (uint32_t)(b->out.size - root));
}

spill_status pq_put_arrow_schema(const pq_column_writer *columns, size_t count, spill_bytes *out,
                                 spill_error *err)
{
    fb_builder b = {.out.budget = out->budget, .err = err};
    put_message(&b, columns, count);
    char *to = b.status == SPILL_OK ? spill_bytes_room(out, (b.out.size + 2) / 3 * 4, err) : NULL;
    if (to) {
        const char *message = b.out.buffer->data;
        out->size += (size_t)(sw_put_base64(to, (sw_text){message, message + b.out.size}) - to);
    }
    spill_buffer_release(b.out.buffer);
    return to ? SPILL_OK : SPILL_NO_MEMORY;
}
